"""Problems that show only at the end of a file, and need a second pass to be located."""

import heapq
from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import count
from typing import NamedTuple

from goldenspec.core import LISTED_APART, Batch, Report
from goldenspec.core.shapes import Object
from goldenspec.datasets.duplicates import Duplicates
from goldenspec.datasets.fields import ROLES
from goldenspec.datasets.sources import Dataset
from goldenspec.problems import Path, Problem, show

DUPLICATE_ID = "is also the id of {other}; give each golden its own"
NEAR_DUPLICATE = (
    "matches that of {other}, ignoring case, spacing and punctuation; "
    "delete one, or use convert --drop-near-duplicates"
)


class Case(NamedTuple):
    """A problem in record `number`. If there is an `other` record, `{other}` names it."""

    number: int
    path: Path
    message: str
    other: int | None = None


class LateProblem(NamedTuple):
    """The first cases of one cause, and how many there are in all."""

    code: str
    cause: Hashable
    cases: list[Case]
    total: int


def duplicate_problems(
    duplicates: Duplicates, kind: Object, ignored: frozenset[str]
) -> Iterator[LateProblem]:
    question, answer = ROLES[kind]
    wording: dict[str, tuple[Path, str]] = {
        "duplicate-golden": ((), "repeats {other}; delete one, or use convert --drop-duplicates"),
        "duplicate-id": (("id",), DUPLICATE_ID),
        "conflicting-outputs": (
            (answer,),
            f"differs from that of {{other}}, which has the same {question}; keep the right one",
        ),
        "near-duplicate": ((question,), NEAR_DUPLICATE),
    }
    for code, pairs in [*duplicates.found(), ("near-duplicate", duplicates.near_duplicates())]:
        if code in ignored:
            continue
        # There may be millions of pairs, so they are counted as they pass and few are kept.
        counter = count()
        first = heapq.nsmallest(LISTED_APART, zip(pairs, counter, strict=False))
        path, message = wording[code]
        cases = [Case(number, path, message, other) for (number, other), _ in first]
        yield LateProblem(code, (), cases, total=next(counter))


def report_late(problems: list[LateProblem], source: Dataset, report: Report) -> None:
    located = _locate(problems, source)
    source.require_unchanged()
    for code, cause, cases, total in problems:
        examples = [located[case] for case in cases]
        report.add_each(code, cause, range(total), examples.__getitem__)


def golden_name(batch: Batch, row: int) -> str:
    line, sheet = batch.locator.locate(row, ()).line, batch.report.sheet
    name = f"goldens[{batch.first + row}]" if line is None else f"the golden on line {line}"
    return name if sheet is None else f"{name} of the sheet {show(sheet)}"


def _locate(problems: list[LateProblem], source: Dataset) -> dict[Case, Problem]:
    """Read the file again, only as far as the last record that a case names."""
    by_number: dict[int, list[tuple[str, Case]]] = defaultdict(list)
    others = set()
    for problem in problems:
        for case in problem.cases:
            by_number[case.number].append((problem.code, case))
            if case.other is not None:
                others.add(case.other)
    names: dict[int, str] = {}
    located: dict[Case, Problem] = {}
    for number, batch, row in source.revisit([*by_number, *others]):
        names[number] = golden_name(batch, row)
        for code, case in by_number.get(number, ()):
            message = case.message
            if case.other is not None:  # an earlier record, so it already has a name
                message = message.format(other=names[case.other])
            located[case] = batch.problem(code, message, row, case.path)
    return located
