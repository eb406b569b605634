"""Collects the problems of one file, with each repeated cause as one problem."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NoReturn

from msgspec.structs import replace

from goldenspec.problems import CODES, DatasetError, Problem, show, warn

LISTED_APART = 20
_LINES_NAMED = 5
_Cause = tuple[str | None, str, Hashable]  # a sheet, a code, and what tells its causes apart


class Unreadable(Exception):
    """Nothing after the problem just reported can be read."""


class Report:
    """A `detailed` report also collects the tolerated forms, and what is outside the records."""

    def __init__(self, file: str | None, *, detailed: bool = False) -> None:
        self.file = file
        self.detailed = detailed
        self.failed = False
        self.sheet: str | None = None  # the one being read, if the dataset is spread over several
        self.hints: Sequence[Any] = ()  # the options that the last doubt offered
        self._examples: dict[_Cause, list[Problem]] = {}
        self._counts: dict[_Cause, int] = {}

    def on_sheet(self, message: str) -> str:
        return message if self.sheet is None else f"on the sheet {show(self.sheet)}, {message}"

    def wants(self, code: str) -> bool:
        return self.detailed or not CODES[code].detailed_only

    def problem(
        self,
        code: str,
        message: str,
        line: int | None = None,
        column: int | None = None,
        record: int | None = None,
    ) -> Problem:
        message = self.on_sheet(message)
        return Problem(code, CODES[code].severity, message, self.file, line, record, column=column)

    def add(
        self, code: str, message: str, line: int | None = None, column: int | None = None
    ) -> None:
        """Report something about the file rather than about a record, once."""
        if self.wants(code) and (self.sheet, code, message) not in self._examples:
            self.add_each(code, message, [0], lambda _: self.problem(code, message, line, column))

    def abort(
        self, code: str, message: str, line: int | None = None, column: int | None = None
    ) -> NoReturn:
        self.add(code, message, line, column)
        raise Unreadable

    def add_each(
        self, code: str, cause: Hashable, cases: Sequence[int], describe: Callable[[int], Problem]
    ) -> None:
        """Count all the cases, but describe only the first few: locating one is slow."""
        if not cases:
            return
        self.failed |= CODES[code].severity == "error"
        key = (self.sheet, code, cause)
        examples = self._examples.setdefault(key, [])
        room = LISTED_APART if CODES[code].listed else _LINES_NAMED
        examples += map(describe, cases[: room - len(examples)])
        self._counts[key] = self._counts.get(key, 0) + len(cases)

    def problems(self) -> list[Problem]:
        by_sheet: dict[str | None, list[Problem]] = {}
        for cause, examples in self._examples.items():
            count = self._counts[cause]
            by_sheet.setdefault(cause[0], []).extend(
                [summarize(sorted(examples, key=_position), count)]
                if _should_summarize(examples, count)
                else examples
            )
        return [problem for found in by_sheet.values() for problem in sorted(found, key=_position)]

    def raise_errors(self) -> None:
        if self.failed:
            raise DatasetError(p for p in self.problems() if p.severity == "error")

    def emit_warnings(self) -> None:
        for problem in self.problems():
            if CODES[problem.code].emitted:
                warn(problem)


def summarize(examples: Sequence[Problem], count: int) -> Problem:
    """One problem that stands for `count` of them, of which `examples` are the first."""
    lines = tuple(dict.fromkeys(p.line for p in examples if p.line is not None))[:_LINES_NAMED]
    where = f", first on line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}" if lines else ""
    message = f"{examples[0].message} ({count:,} times{where})"
    return replace(examples[0], message=message, count=count, lines=lines)


def _should_summarize(examples: Sequence[Problem], count: int) -> bool:
    """Whether the cases of a cause are better told as one problem than one by one."""
    if not CODES[examples[0].code].listed:
        return count > 1
    # If a field is missing from the first record on, it likely has another name: one thing to fix.
    from_the_first = [problem.record for problem in examples] == list(range(len(examples)))
    if examples[0].code == "missing-field" and from_the_first:
        return count > _LINES_NAMED
    return count > LISTED_APART


def _position(problem: Problem) -> tuple[int, int, int]:
    return problem.line or 0, problem.record or 0, problem.column or 0
