"""What is wrong with a dataset, and where."""

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

import msgspec

from goldenspec.model import JsonValue

Path = tuple[str | int, ...]

_PLAIN_KEY = re.compile(r"[\w -]{1,40}")
_LEFT_OUT = {"pyarrow": "pyarrow", "yaml": "pyyaml", "backports": "backports.zstd"}
_LONGEST_SHOWN = 60
_PROBLEMS_IN_MESSAGE = 10


class Category(NamedTuple):
    """How the problems of a code are treated."""

    severity: Literal["error", "warning"]
    emitted: bool = False  # load and save issue it as a DatasetWarning
    detailed_only: bool = False  # looked for by validate and fmt, say, but not by load
    listed: bool = False  # each case is a problem of its own, while the cases are few
    erased: bool = False  # after a rewrite, nothing would show what the warning was about


ERROR = Category("error", listed=True)
DOUBT = Category("warning", emitted=True)  # the data may not mean what its author meant
ERASED_DOUBT = DOUBT._replace(erased=True)
TOLERATED = Category("warning", detailed_only=True)  # the meaning is certain, the form is not ours
LINT = Category("warning")
LISTED_LINT = LINT._replace(listed=True)

# Every code. Each has an entry in docs/reference/problems.md.
CODES = {
    "ambiguous": ERROR,
    "duplicate-column": ERROR,
    "duplicate-key": ERROR,
    "extra-cell": ERROR,
    "invalid-csv": ERROR,
    "invalid-encoding": ERROR,
    "invalid-file": ERROR,
    "invalid-json": ERROR,
    "invalid-value": ERROR,
    "invalid-yaml": ERROR,
    "leak": ERROR,
    "lossy-rewrite": ERROR,
    "merge-conflict": ERROR,
    "missing-field": ERROR,
    "mixed-kinds": ERROR._replace(listed=False),
    "not-core": ERROR,
    "persona-conflict": ERROR,
    "repeated-id": ERROR,
    "required": ERROR,
    "reserved-key": ERROR,
    "schema": ERROR,
    "too-deep": ERROR,
    "too-large": ERROR,
    "unknown-format": ERROR,
    "unknown-id": ERROR,
    "unreadable": ERROR,
    "unwritable": ERROR,
    "wrong-type": ERROR,
    "both-kinds": DOUBT,
    "broken-marker": DOUBT,
    "deepeval-differs": DOUBT,
    "left-behind": DOUBT,
    "merge-mark": DOUBT,
    "near-miss": DOUBT,
    "not-held": DOUBT,
    "passed-over": DOUBT,
    "service-edit": DOUBT,
    "skipped": DOUBT,
    "spaced-pipe": DOUBT,
    "unsplit-pipe": DOUBT,
    "unused-answer": DOUBT,
    "unused-map": DOUBT,
    "broken-array": ERASED_DOUBT,
    "cut-table": ERASED_DOUBT,
    "nan": ERASED_DOUBT,
    "odd-row": ERASED_DOUBT,
    "outside-data": ERASED_DOUBT._replace(detailed_only=True),
    "bare-tool": TOLERATED,
    "container": TOLERATED,
    "dialect": TOLERATED,
    "number-as-text": TOLERATED,
    "other-layout": TOLERATED,
    "python-literal": TOLERATED,
    "spelling": TOLERATED,
    "text-as-value": TOLERATED,
    "wrapper": TOLERATED,
    "blank-chunk": LINT,
    "blank-input": LINT,
    "few-goldens": LINT,
    "placeholder": LINT,
    "unused-require": LINT,
    "unused-path": LINT,
    "no-id": LINT,
    "no-match": LINT,
    "not-a-number": LINT,
    "unknown-path": ERROR,
    "conflicting-outputs": LISTED_LINT,
    "duplicate-golden": LISTED_LINT,
    "duplicate-id": LISTED_LINT,
    "missing-attachment": LISTED_LINT,
    "near-duplicate": LISTED_LINT,
    "out-of-bounds": LISTED_LINT,
}
WARNINGS = frozenset(code for code, category in CODES.items() if category.severity == "warning")


class Problem(msgspec.Struct, frozen=True):
    """One error or warning, with its `code`, `severity` and `message`, and where it is.

    `file` names the file, and `path` the field. `line` and `column` (in bytes) count from 1, and
    `record` from 0. In XLSX and Parquet, the line is the row. A cause that repeats is one problem:
    `count` says how often, and `lines` has its first lines. `to_dict()` gives these as JSON values.
    """

    code: str
    severity: Literal["error", "warning"]
    message: str
    file: str | None = None
    line: int | None = None
    record: int | None = None
    path: str = ""
    column: int | None = None
    count: int = 1
    lines: tuple[int, ...] = ()

    @property
    def location(self) -> str:
        file = printable(self.file or "<data>")
        if self.line is not None:
            return f"{file}:{self.line}"
        return file if self.record is None else f"{file}: goldens[{self.record}]"

    def to_dict(self) -> dict[str, JsonValue]:
        """Every field, as plain JSON values."""
        return {**msgspec.structs.asdict(self), "lines": list(self.lines)}

    def __str__(self) -> str:
        path = f" {self.path}:" if self.path else ""
        return f"{self.location}: {self.severity}[{self.code}]{path} {self.message}"


class DatasetError(ValueError):
    """A `ValueError`: a dataset could not be read or written. `problems` holds every error."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        lines = [str(problem) for problem in self.problems[:_PROBLEMS_IN_MESSAGE]]
        if hidden := len(self.problems) - len(lines):
            lines.append(f"... and {hidden} more")
        return "\n".join(lines)


class DatasetWarning(UserWarning):
    """The data was read or written, but may not mean what its author meant. See its `problem`."""

    @property
    def problem(self) -> Problem:
        problem: Problem = self.args[0]
        return problem


def warn(problem: Problem) -> None:
    """Emit a DatasetWarning that points at the line of the user's code that called us."""
    from inspect import currentframe

    level, frame = 1, currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith(("goldenspec.", "contextlib")):
        level, frame = level + 1, frame.f_back
    warnings.warn(DatasetWarning(problem), stacklevel=level)


def printable(text: str) -> str:
    """Escape whatever a terminal would act on or hide."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def show(value: Any, longest: int = _LONGEST_SHOWN) -> str:
    """A value as a message names it: short, and safe to print."""
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case dict():
            return "an object"
        case list():
            return "an array"
        case int() if value.bit_length() > 128:
            return "a very long number"
    if type(value) is str:
        ellipsis = "..." if len(value) > longest else ""
        return f'"{printable(value[:longest])}{ellipsis}"'
    if type(value) in (int, float):
        return str(value)
    kind = type(value)
    return f"a {kind.__module__}.{kind.__qualname__}".replace("builtins.", "Python ")


def show_all(values: Iterable[Any], most: int = 12) -> str:
    values = list(values)
    more = f" and {len(values) - most} more" if len(values) > most else ""
    return ", ".join(map(show, values[:most])) + more


def plural(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def format_path(path: Path) -> str:
    """Write a path as `tools_called[0].name`."""
    steps = (
        f".{step}" if isinstance(step, str) and _PLAIN_KEY.fullmatch(step) else f"[{show(step)}]"
        for step in path
    )
    return "".join(steps).removeprefix(".")


def parse_path(text: str) -> Path:
    """The steps that `format_path` has written. A key that it has shortened stays so."""
    steps = re.findall(r'\[([0-9]+)\]|\["(.*?)"\]|([^.[]+)', text)
    return tuple(int(index) if index else quoted or plain for index, quoted, plain in steps)


class MissingExtra(ModuleNotFoundError):
    """A feature needs a package that is not installed."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports of an extra's packages, to say how to get them."""
    try:
        yield
    except ModuleNotFoundError as error:
        message = (
            f"this needs the package {error.name}; install goldenspec with its {extra} extra, "
            f'as in: pip install ".[{extra}]"'
        )
        raise MissingExtra(message, name=error.name) from error


@contextmanager
def needs_package() -> Iterator[None]:
    """Wrap the imports of packages that the small install leaves out."""
    try:
        yield
    except ModuleNotFoundError as error:
        if isinstance(error, MissingExtra) or not (package := _LEFT_OUT.get(error.name or "")):
            raise
        message = f"this needs the package {package}; run: pip install {package}"
        raise MissingExtra(message, name=error.name) from error
