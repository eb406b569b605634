"""Collects the problems of one file, folding each repeated cause into one."""

import warnings
from collections.abc import Callable, Hashable, Sequence
from typing import Literal, NoReturn

from msgspec.structs import replace

from goldenspec.problems import DatasetError, DatasetWarning, Problem

# Forms whose meaning is certain: only validation speaks of them.
TOLERATED = frozenset(
    {
        "bare-tool",
        "container",
        "dialect",
        "number-as-text",
        "outside-data",
        "python-literal",
        "spelling",
        "text-as-value",
        "wrapper",
    }
)
# Forms that may not mean what their author meant: loading warns of them too.
DOUBTFUL = frozenset(
    {
        "both-kinds",
        "broken-array",
        "broken-marker",
        "cut-table",
        "deepeval-differs",
        "nan",
        "near-miss",
        "odd-row",
        "service-edit",
        "spaced-pipe",
        "unsplit-pipe",
        "unused-map",
    }
)
# What only lint looks for. A repeat names a second line, so each is listed while they are few.
REPEATS = frozenset({"conflicting-outputs", "duplicate-golden", "duplicate-id"})
ADVICE = frozenset({"blank-chunk", "blank-input", "few-goldens", "placeholder", "unused-require"})
WARNINGS = TOLERATED | DOUBTFUL | REPEATS | ADVICE

_ALWAYS_FOLDED = (WARNINGS - REPEATS) | {"mixed-kinds"}
LISTED_APART = 20
_LINES_NAMED = 5


class Unreadable(Exception):
    """Nothing after the problem just reported can be read."""


class Report:
    """A `thorough` report also wants the tolerated forms."""

    def __init__(self, file: str | None, *, thorough: bool = False) -> None:
        self.file = file
        self.thorough = thorough
        self.failed = False
        self._examples: dict[Hashable, list[Problem]] = {}
        self._counts: dict[Hashable, int] = {}

    def wants(self, code: str) -> bool:
        return self.thorough or code not in TOLERATED

    def problem(
        self,
        code: str,
        message: str,
        line: int | None = None,
        column: int | None = None,
        record: int | None = None,
    ) -> Problem:
        severity: Literal["error", "warning"] = "warning" if code in WARNINGS else "error"
        return Problem(code, severity, message, self.file, line, record, column=column)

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
        self.failed |= code not in WARNINGS
        examples = self._examples.setdefault((code, cause), [])
        room = _LINES_NAMED if code in _ALWAYS_FOLDED else LISTED_APART
        examples += map(describe, cases[: room - len(examples)])
        self._counts[code, cause] = self._counts.get((code, cause), 0) + len(cases)

    def problems(self) -> list[Problem]:
        found: list[Problem] = []
        for cause, examples in self._examples.items():
            count = self._counts[cause]
            found += (
                [fold(sorted(examples, key=_position), count)]
                if _is_one(examples, count)
                else examples
            )
        return sorted(found, key=_position)

    def raise_errors(self) -> None:
        if self.failed:
            raise DatasetError(p for p in self.problems() if p.severity == "error")

    def emit_warnings(self, stacklevel: int) -> None:
        for problem in self.problems():
            if problem.code in DOUBTFUL:
                warnings.warn(DatasetWarning(problem), stacklevel=stacklevel + 1)


def fold(examples: Sequence[Problem], count: int) -> Problem:
    """One problem that stands for `count` of them, of which `examples` are the first."""
    lines = tuple(dict.fromkeys(p.line for p in examples if p.line is not None))[:_LINES_NAMED]
    where = f", first on line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}" if lines else ""
    message = f"{examples[0].message} ({count:,} times{where})"
    return replace(examples[0], message=message, count=count, lines=lines)


def _is_one(examples: Sequence[Problem], count: int) -> bool:
    """Whether the cases of a cause are better told as one problem than one by one."""
    if examples[0].code in _ALWAYS_FOLDED:
        return count > 1
    # Records that all lack a field from the first on have another name for it: one thing to fix.
    from_the_first = [problem.record for problem in examples] == list(range(len(examples)))
    if examples[0].code == "missing-field" and from_the_first:
        return count > _LINES_NAMED
    return count > LISTED_APART


def _position(problem: Problem) -> tuple[int, int, int]:
    return problem.line or 0, problem.record or 0, problem.column or 0
