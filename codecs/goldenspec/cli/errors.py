"""What every command prints when something is wrong."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import click

from goldenspec.cli.progress import clear_progress
from goldenspec.cli.terminal import safe, say_wrapped, style
from goldenspec.io import on_note
from goldenspec.problems import DatasetError, DatasetWarning, MissingExtra, Problem

COLOURS = {"error": "red", "warning": "yellow"}

_ADVICE: dict[type, str] = {
    FileNotFoundError: "check the path",
    IsADirectoryError: "name a file in it",
    PermissionError: "check its permissions",
}


class Failure(click.ClickException):
    """The command could not do its work, for a reason outside the data."""

    exit_code = 2

    def show(self, file: IO[Any] | None = None) -> None:
        say_wrapped(f"{style('Error:', 'red', bold=True)} {safe(self.message)}", err=True)


def headline(problem: Problem) -> str:
    """The problem as `str` gives it, in colour."""
    label = f"{problem.severity}[{problem.code}]"
    location = f"{problem.location}: "
    rest = str(problem).removeprefix(location + label)
    label = style(label, COLOURS[problem.severity], bold=True)
    return f"{style(safe(problem.location), bold=True)}: {label}{safe(rest)}"


def print_problems(problems: Iterable[Problem]) -> None:
    for problem in problems:
        say_wrapped(headline(problem), err=True)


def explain(error: OSError | MissingExtra) -> str:
    advice = _ADVICE.get(type(error))
    return f"{getattr(error, 'strerror', None) or error}{f'; {advice}' if advice else ''}"


def report_failure(error: OSError | DatasetError | MissingExtra) -> int:
    """Print why a file could not be dealt with, and return the exit status for it."""
    if isinstance(error, DatasetError):
        print_problems(error.problems)
        return exit_status(error.problems)
    file = getattr(error, "filename", None)
    Failure(f"{file}: {explain(error)}" if file else explain(error)).show()
    return Failure.exit_code


def exit_status(problems: Iterable[Problem], *, strict: bool = False) -> int:
    status = 0
    for problem in problems:
        if problem.code in ("unknown-format", "unreadable"):
            return 2
        if strict or problem.severity == "error":
            status = 1
    return status


@contextmanager
def usage_errors_escaped() -> Iterator[None]:
    """Escape click's messages. They repeat a wrong argument, which may be any file's name."""
    try:
        yield
    except (click.exceptions.NoArgsIsHelpError, click.MissingParameter):
        raise  # these repeat nothing, and have line breaks of their own
    except click.UsageError as error:
        raise click.UsageError(safe(error.format_message()), error.ctx) from error


@contextmanager
def notes_printed() -> Iterator[None]:
    """Print how each file was read, once, however many passes a command makes over it."""
    printed: set[str] = set()

    def show(file: str | None, note: str) -> None:
        if (line := f"{file or '<data>'}: {note}") not in printed:
            printed.add(line)
            clear_progress()
            say_wrapped(safe(line), err=True)

    token = on_note.set(show)
    try:
        yield
    finally:
        on_note.reset(token)


@contextmanager
def warnings_printed(is_ignored: Callable[[str], bool]) -> Iterator[None]:
    """Print each DatasetWarning as a problem, and leave other warnings to Python."""
    with warnings.catch_warnings():
        warnings.simplefilter("always", DatasetWarning)
        show_other = warnings.showwarning

        def show(message: Warning | str, *rest: Any, **keywords: Any) -> None:
            if not isinstance(message, DatasetWarning):
                show_other(message, *rest, **keywords)
            elif not is_ignored(message.problem.code):
                clear_progress()
                print_problems([message.problem])

        warnings.showwarning = show
        yield
