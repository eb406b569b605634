"""Validation, and the checks that make a valid dataset a good one."""

import heapq
import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import closing
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from goldenspec.core import LISTED_APART, Batch, Location, ReadKeywords, Report, gc_paused
from goldenspec.core.shapes import Object
from goldenspec.formats import File
from goldenspec.io import Reading, to_dicts
from goldenspec.lints.content_checks import check_blanks, check_placeholders
from goldenspec.lints.requirements import Requirement, WrongRule
from goldenspec.ops.duplicates import Duplicates
from goldenspec.ops.repeats import encode_lines
from goldenspec.ops.roles import ROLES
from goldenspec.ops.sources import Source
from goldenspec.ops.walk import location_of
from goldenspec.problems import WARNINGS, DatasetError, Path, Problem, show_all

if TYPE_CHECKING:
    from goldenspec.lints.team_schema import TeamSchema, Violation

Schema = str | os.PathLike[str] | Mapping[str, Any]

FEWEST_GOLDENS = 10


def lint(
    source: File,
    *,
    require: Iterable[str] = (),
    schema: Schema | None = None,
    ignore: Iterable[str] = (),
    **options: Unpack[ReadKeywords],
) -> list[Problem]:
    """What `validate` finds, and also duplicates, blanks and the like, in the order of their lines.

    `require` names fields that every golden must have, `schema` is a JSON Schema or its path, and
    `ignore` names warnings to leave out.
    """
    linter = Linter(require, schema, ignore)
    try:
        dataset = Source(source, options)
    except DatasetError as unknown_format:
        return unknown_format.problems
    with dataset:
        return linter.check(dataset)


class _Late(NamedTuple):
    """A problem that shows only at the end, when its record is gone. `other` is one it names."""

    number: int
    path: Path
    message: str
    other: int | None = None


_Cases = dict[tuple[str, Hashable], tuple[list[_Late], int]]  # by cause: the first, and the count


class Linter:
    """One set of rules, for any number of files. Raises WrongRule for a rule that is wrong."""

    def __init__(
        self, require: Iterable[str], schema: Schema | None, ignore: Iterable[str]
    ) -> None:
        self._required = list(map(Requirement, _names(require)))
        self._ignored = frozenset(_names(ignore))
        if unknown := self._ignored - WARNINGS:
            raise WrongRule(
                f"cannot ignore {show_all(sorted(unknown))}; only warnings can be ignored: "
                + ", ".join(sorted(WARNINGS))
            )
        self._schema: TeamSchema | None = None
        if schema is not None:
            from goldenspec.lints import team_schema

            self._schema = team_schema.TeamSchema(schema)

    def check(self, source: Source) -> list[Problem]:
        reading = source.reading()
        records: list[Any] = []  # kept only for a schema of the whole dataset
        valid = 0
        with closing(Duplicates()) as duplicates:
            for batch in reading.scan():
                if batch.goldens and (kind := reading.reader.kind):
                    valid += len(batch.goldens)
                    with gc_paused():
                        self._check_batch(kind, batch, duplicates)
                    records += self._apply_schema(batch)
            late = dict(_repeats(duplicates, reading.reader.kind, self._ignored))
        errors = {p.code for p in reading.report.problems() if p.severity == "error"}
        if errors <= {"required", "schema"}:  # otherwise the true count is not known
            self._check_whole(reading, valid)
            late |= self._apply_dataset_schema(records, reading.report)
        _report_late(late, source, reading.report)
        return [p for p in reading.report.problems() if p.code not in self._ignored]

    def _check_batch(self, kind: Object, batch: Batch, duplicates: Duplicates) -> None:
        at, lines = location_of(batch), encode_lines(batch.goldens)
        duplicates.add(kind, batch, lines)
        check_blanks(kind, batch.goldens, at)
        check_placeholders(batch.goldens, lines, at)
        for requirement in self._required:
            if kind in requirement.kinds:
                requirement.check(kind, batch.goldens, at)

    def _check_whole(self, reading: Reading, size: int) -> None:
        if size < FEWEST_GOLDENS:
            message = (
                f"{size} golden{'s are' if size != 1 else ' is'} too few for a score to mean much; "
                "30 to 50 is a good first set"
            )
            reading.report.add("few-goldens", message)
        kind = reading.reader.kind
        if kind and self._required and not any(kind in r.kinds for r in self._required):
            names = show_all(requirement.name for requirement in self._required)
            message = (
                f"goldens of this kind cannot have {names}, so nothing was required of them; "
                f"also require a field of theirs, such as {ROLES[kind].answer}"
            )
            reading.report.add("unused-require", message)

    def _apply_schema(self, batch: Batch) -> list[Any]:
        """Returns the records that have to wait for the end."""
        if self._schema is None:
            return []
        records = to_dicts(batch.goldens)
        if self._schema.is_for_dataset:
            return records
        at = location_of(batch)
        for index, record in enumerate(records):
            for violation in self._schema.violations(record):
                _report_violation(violation, index, at)
        return []

    def _apply_dataset_schema(self, records: list[Any], report: Report) -> _Cases:
        by_rule: dict[Hashable, list[_Late]] = defaultdict(list)
        if self._schema and self._schema.is_for_dataset:
            for path, rule, message in self._schema.violations(records):
                if path:
                    by_rule[rule].append(_Late(int(path[0]), path[1:], message))
                else:
                    report.add("schema", message.replace("an array", "the dataset", 1))
        return {("schema", rule): (all[:LISTED_APART], len(all)) for rule, all in by_rule.items()}


def _names(names: Iterable[str]) -> list[str]:
    """Each of the names may be several, between commas."""
    groups = [names] if isinstance(names, str) else names
    found = (name.strip() for group in groups for name in group.split(","))
    return list(dict.fromkeys(filter(None, found)))


def _report_violation(violation: "Violation", index: int, at: Location) -> None:
    row, batch = at.resolve(index)[0], at.batch
    describe = partial(batch.problem, "schema", violation.message, path=violation.path)
    batch.report.add_each("schema", violation.rule, [row], describe)


def _repeats(
    duplicates: Duplicates, kind: Object | None, ignored: frozenset[str]
) -> Iterator[tuple[tuple[str, Hashable], tuple[list[_Late], int]]]:
    if kind is None:
        return
    question, answer = ROLES[kind]
    wording: dict[str, tuple[Path, str]] = {
        "duplicate-golden": ((), "repeats {other}; delete one, or use convert --drop-duplicates"),
        "duplicate-id": (("id",), "is also the id of {other}; give each golden its own"),
        "conflicting-outputs": (
            (answer,),
            f"differs from that of {{other}}, which has the same {question}; keep the right one",
        ),
    }
    for code, pairs in duplicates.found():
        if code in ignored:
            continue
        counter = count()
        first = heapq.nsmallest(LISTED_APART, zip(pairs, counter, strict=False))
        cases = [_Late(number, *wording[code], other) for (number, other), _ in first]
        yield (code, ()), (cases, next(counter))


def _report_late(late: _Cases, source: Source, report: Report) -> None:
    """Read the file again, only as far as the records that have to be located."""
    by_number: dict[int, list[tuple[str, _Late]]] = defaultdict(list)
    for (code, _), (cases, _) in late.items():
        for case in cases:
            by_number[case.number].append((code, case))
    others = {case.other for cases, _ in late.values() for case in cases if case.other is not None}
    names: dict[int, str] = {}
    located: dict[_Late, Problem] = {}
    for number, batch, row in source.revisit([*by_number, *others]):
        line = batch.locator.locate(row, ()).line
        names[number] = f"goldens[{number}]" if line is None else f"the golden on line {line}"
        for code, case in by_number.get(number, ()):
            text = (
                case.message if case.other is None else case.message.format(other=names[case.other])
            )
            located[case] = batch.problem(code, text, row, case.path)
    source.require_unchanged()
    for (code, cause), (cases, total) in late.items():
        describe: Callable[[int], Problem] = [located[case] for case in cases].__getitem__
        report.add_each(code, cause, range(total), describe)
