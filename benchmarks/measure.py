"""Times one piece of work in a process of its own, so that no side inherits another's heap."""

import gc
import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from typing import Any, NamedTuple

_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
_SECONDS_EACH = 0.08
_SECONDS_EACH_PROCESS = 0.8
_LONG_RUN = 0.25  # seconds, past which a run is not repeated
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(f"\\n{os.waitstatus_to_exitcode(status)}", time.perf_counter() - start, usage.ru_maxrss)
"""


class Work(NamedTuple):
    """`run` is timed, and `is_right` judges what it returned."""

    run: Callable[[], Any]
    is_right: Callable[[Any], bool]


class Process(NamedTuple):
    """A whole run of Python. `is_right` is given its output, and `reset` runs before it."""

    arguments: list[str]
    is_right: Callable[[str], bool]
    status: int = 0
    reset: Callable[[], object] = lambda: None


class Finished(NamedTuple):
    seconds: float
    peak: int
    output: str


class Measured(NamedTuple):
    """`peak`, in bytes, is known for whole processes only."""

    seconds: float
    is_right: bool
    peak: int = 0


def in_child(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


def measure(prepare: Callable[[Any], Work | Process], warm_up: Any, subject: Any) -> Measured:
    """The best wall time of as many runs as fit in the time."""
    # A full collection over what the parent imported takes 0.3 s, and would fall on either side.
    gc.freeze()
    with open(os.devnull, "w") as quiet, redirect_stdout(quiet):
        work = prepare(subject)
        if isinstance(work, Process):
            return _measure_process(work)
        small = prepare(warm_up)
        assert isinstance(small, Work)
        small.run()
        seconds, result = _timed(work.run)
        is_right = work.is_right(result)
        del result
        repeats = max(seconds < _LONG_RUN, int(_SECONDS_EACH / seconds))
        return Measured(min([seconds, *(_timed(work.run)[0] for _ in range(repeats))]), is_right)


def _timed(run: Callable[[], Any]) -> tuple[float, Any]:
    gc.collect(1)
    start = time.perf_counter()
    result = run()
    gc.collect(0)  # charges a side that paused the collector for the pass that it put off
    return time.perf_counter() - start, result


def run_process(arguments: list[str], status: int = 0) -> Finished:
    """One run of Python, which must exit with `status`."""
    # A small launcher, since a child's peak memory starts at its parent's.
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, *arguments]
    finished = subprocess.run(command, capture_output=True, text=True, check=True)
    output, _, last_line = finished.stdout.rstrip().rpartition("\n")
    found, seconds, peak = last_line.split()
    if int(found) != status:
        raise RuntimeError(f"{arguments} exited with {found}: {output[:2000]}{finished.stderr}")
    return Finished(float(seconds), int(peak) * _RSS_UNIT, output)


def _measure_process(process: Process) -> Measured:
    def run() -> Finished:
        process.reset()
        return run_process(process.arguments, process.status)

    first = run()
    is_right = process.is_right(first.output)
    best = min([first, *(run() for _ in range(int(_SECONDS_EACH_PROCESS / first.seconds)))])
    return Measured(best.seconds, is_right, best.peak)
