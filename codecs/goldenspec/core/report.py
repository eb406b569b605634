"""Collects the problems of one file, with each repeated cause as one problem."""

from collections.abc import Callable, Hashable, Sequence
from typing import NoReturn

from msgspec.structs import replace

from goldenspec.problems import CODES, DatasetError, Problem, warn

LISTED_APART = 20
_LINES_NAMED = 5


class Unreadable(Exception):
    """Nothing after the problem just reported can be read."""


class Report:
    """A `detailed` report also collects the tolerated forms, and what is outside the records."""

    def __init__(self, file: str | None, *, detailed: bool = False) -> None:
        self.file = file
        self.detailed = detailed
        self.failed = False
        self._examples: dict[Hashable, list[Problem]] = {}
        self._counts: dict[Hashable, int] = {}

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
        return Problem(code, CODES[code].severity, message, self.file, line, record, column=column)

    def add(
        self, code: str, message: str, line: int | None = None, column: int | None = None
    ) -> None:
        """Report something about the file rather than about a record, once."""
        if self.wants(code) and (code, message) not in self._examples:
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
        examples = self._examples.setdefault((code, cause), [])
        room = LISTED_APART if CODES[code].listed else _LINES_NAMED
        examples += map(describe, cases[: room - len(examples)])
        self._counts[code, cause] = self._counts.get((code, cause), 0) + len(cases)

    def problems(self) -> list[Problem]:
        found: list[Problem] = []
        for cause, examples in self._examples.items():
            count = self._counts[cause]
            found += (
                [summarize(sorted(examples, key=_position), count)]
                if _is_one(examples, count)
                else examples
            )
        return sorted(found, key=_position)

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


def _is_one(examples: Sequence[Problem], count: int) -> bool:
    """Whether the cases of a cause are better told as one problem than one by one."""
    if not CODES[examples[0].code].listed:
        return count > 1
    # Records that all lack a field from the first on have another name for it: one thing to fix.
    from_the_first = [problem.record for problem in examples] == list(range(len(examples)))
    if examples[0].code == "missing-field" and from_the_first:
        return count > _LINES_NAMED
    return count > LISTED_APART


def _position(problem: Problem) -> tuple[int, int, int]:
    return problem.line or 0, problem.record or 0, problem.column or 0
