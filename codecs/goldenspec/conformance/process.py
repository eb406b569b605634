"""Asks an external adapter: one process for each case, or in batch mode one for many."""

import asyncio
import json
import os
import signal
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from goldenspec.conformance.cases import Case
from goldenspec.conformance.protocol import NoReply, Response, parse_reply

MAX_REPLY_BYTES = 2**24
MAX_LOG_BYTES = 4096
_STDIN, _STDOUT = 0, 1

Ask = Callable[[Case], Response]


@contextmanager
def asking(command: Sequence[str], *, timeout: float, batch: bool = False) -> Iterator[Ask]:
    """Like `ask_command`, but gives a function that asks about one case at a time."""
    with TemporaryDirectory() as folder, asyncio.Runner() as runner:
        adapter = _BatchAdapter(command, Path(folder)) if batch else _Adapter(command)
        try:
            yield lambda case: runner.run(adapter.ask(case, timeout))
        finally:
            runner.run(adapter.stop())


def ask_command(
    command: Sequence[str], cases: Sequence[Case], *, timeout: float, jobs: int, batch: bool = False
) -> Generator[Response, None, None]:
    """The command's response to each case, in order. Closing the generator ends its processes.

    Raises OSError if the command cannot be started.
    """
    with TemporaryDirectory() as folder, asyncio.Runner() as runner:
        loop = runner.get_loop()
        responses: list[asyncio.Future[Response]] = [loop.create_future() for _ in cases]
        waiting = zip(cases, responses, strict=True)  # each worker takes the next one from here

        async def work(adapter: _Adapter) -> None:
            for case, response in waiting:
                response.set_result(await adapter.ask(case, timeout))

        adapters = [
            _BatchAdapter(command, Path(folder)) if batch else _Adapter(command)
            for _ in range(jobs)
        ]
        workers = [loop.create_task(work(adapter)) for adapter in adapters]
        all_done: asyncio.Future[Any] = asyncio.gather(*workers)
        try:
            for response in responses:
                either = asyncio.wait([response, all_done], return_when=asyncio.FIRST_COMPLETED)
                runner.run(either)
                if all_done.done():
                    all_done.result()  # raises the error that stopped a worker, if any did
                yield response.result()
        finally:
            for worker in workers:
                worker.cancel()
            runner.run(asyncio.wait(workers))
            for adapter in adapters:
                runner.run(adapter.stop())
            with suppress(asyncio.CancelledError):
                all_done.exception()  # or asyncio would log it


class _Process(asyncio.SubprocessProtocol):
    """A running adapter, with a bounded part of what it has printed."""

    transport: asyncio.SubprocessTransport

    def __init__(self, *, replies_by_line: bool) -> None:
        self.replies_by_line = replies_by_line
        self.output = bytearray()
        self.log = b""
        self.exited = asyncio.Event()
        self.finished = asyncio.Event()  # there is nothing more to wait for in this case

    @property
    def overflowed(self) -> bool:
        return len(self.output) > MAX_REPLY_BYTES

    @property
    def stdin(self) -> asyncio.WriteTransport:
        pipe = self.transport.get_pipe_transport(_STDIN)
        assert isinstance(pipe, asyncio.WriteTransport)
        return pipe

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd != _STDOUT:
            self.log = (self.log + data)[-MAX_LOG_BYTES:]
        elif not self.overflowed:
            self.output += data
            if self.overflowed or (self.replies_by_line and b"\n" in data):
                self.finished.set()

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.finished.set()

    async def response(self, timeout: float) -> Response:
        try:
            async with asyncio.timeout(timeout):
                await self.finished.wait()
        except TimeoutError:
            late = NoReply(f"did not finish in {timeout:g} s", timed_out=True)
            return Response(late, self._log())
        if self.overflowed:
            return Response(NoReply(f"printed more than {MAX_REPLY_BYTES:,} bytes"), self._log())
        status = self.transport.get_returncode()
        if status and not (self.replies_by_line and self.output.endswith(b"\n")):
            how = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
            return Response(NoReply(how), self._log(with_output=True))
        reply = parse_reply(bytes(self.output))
        return Response(reply, self._log(with_output=isinstance(reply, NoReply)))

    def forget_case(self) -> None:
        self.output.clear()
        self.log = b""
        self.finished.clear()

    async def kill_with_children(self) -> None:
        with suppress(ProcessLookupError, PermissionError):  # nothing of it is left to kill
            if sys.platform == "win32":
                self.transport.kill()
            else:
                os.killpg(self.transport.get_pid(), signal.SIGKILL)
        await self.exited.wait()
        self.transport.close()

    def _log(self, *, with_output: bool = False) -> str:
        parts = (self.output[:MAX_LOG_BYTES] if with_output else b"", self.log)
        return "\n".join(part.decode(errors="backslashreplace").rstrip() for part in parts if part)


class _Adapter:
    """Starts `COMMAND OPERATION FORMAT` for each case."""

    def __init__(self, command: Sequence[str]) -> None:
        self.command = command
        self.process: _Process | None = None

    async def ask(self, case: Case, timeout: float) -> Response:
        process = await self.start(case.operation, case.format, replies_by_line=False)
        process.stdin.write(case.input)
        process.stdin.write_eof()
        response = await process.response(timeout)
        await self.stop()
        return response

    async def start(self, *arguments: str, replies_by_line: bool) -> _Process:
        process = _Process(replies_by_line=replies_by_line)
        spawn = asyncio.get_running_loop().subprocess_exec(
            lambda: process, *self.command, *arguments, start_new_session=True
        )
        starting = asyncio.create_task(spawn)
        try:
            await asyncio.shield(starting)
        finally:  # even a process that starts as the run is cancelled has to be stopped
            process.transport, _ = await starting
            self.process = process
        return process

    async def stop(self) -> None:
        if self.process:
            await self.process.kill_with_children()
            self.process = None


class _BatchAdapter(_Adapter):
    """Keeps `COMMAND batch` running, and starts it again after a case that it did not answer."""

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        super().__init__(command)
        self.folder = folder

    async def ask(self, case: Case, timeout: float) -> Response:
        path = self.folder / case.input_name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)  # some file systems wait for the disk to overwrite a file
        path.write_bytes(case.input)
        request = {"operation": case.operation, "format": case.format, "path": str(path)}
        process = self.process or await self.start("batch", replies_by_line=True)
        process.stdin.write(f"{json.dumps(request)}\n".encode())
        response = await process.response(timeout)
        process.forget_case()
        if isinstance(response.reply, NoReply) or process.exited.is_set():
            await self.stop()
        return response
