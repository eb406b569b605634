"""A progress bar that appears on a terminal once a command has taken a while."""

import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from goldenspec.cli.terminal import safe, shorten
from goldenspec.io import on_progress

if TYPE_CHECKING:
    from rich.progress import Progress

DELAY = 0.5  # seconds before the bar appears


class _Bar:
    def __init__(self) -> None:
        self._due = time.monotonic() + DELAY
        self._progress: Progress | None = None
        self._position: tuple[str | None, int] | None = None

    def __call__(self, name: str | None, done: int, total: int | None) -> None:
        if self._progress is None:
            if time.monotonic() < self._due:
                return
            self._progress, self._position = _make_progress(), None
            self._progress.start()
        progress = self._progress
        if self._position is None or name != self._position[0] or done < self._position[1]:
            for task in progress.task_ids:  # another file, or another pass over this one
                progress.remove_task(task)
            label = shorten(safe(os.path.basename(name or "")), 30)
            progress.add_task(label, total=total, completed=done)
        self._position = name, done
        # Short of the end, so that the spinner turns while the last of the work is done.
        progress.update(progress.task_ids[0], completed=min(done, total - 1) if total else done)

    def clear(self) -> None:
        if self._progress:
            self._progress.stop()
            self._progress = None


@contextmanager
def progress_bar(*, wanted: bool = True) -> Iterator[None]:
    """Print nothing inside the block without calling `clear_progress` first."""
    if not (wanted and sys.stderr.isatty()) or _is_piped() or os.environ.get("TERM") == "dumb":
        yield
        return
    token = on_progress.set(_Bar())
    try:
        yield
    finally:
        clear_progress()
        on_progress.reset(token)


def clear_progress() -> None:
    if isinstance(bar := on_progress.get(None), _Bar):
        bar.clear()


def _is_piped() -> bool:
    """Whether standard output is a pipe, whose reader, such as a pager, may use the terminal."""
    with suppress(OSError, ValueError):
        return stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
    return False


def _make_progress() -> "Progress":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.SpinnerColumn("line"),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(28),  # short of the edge, or an echoed ^C would wrap the line
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(compact=True),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
