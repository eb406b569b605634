"""Reads a file once, and runs every check on it."""

import heapq
import os
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack, cast, get_args

from goldenspec.core import (
    LISTED_APART,
    Batch,
    Location,
    ReadKeywords,
    Report,
    as_standard,
    gc_paused,
    purposes,
)
from goldenspec.core.shapes import Object
from goldenspec.datasets.duplicates import Duplicates, encode_lines, near_hashes, normal_inputs
from goldenspec.datasets.fields import location_of
from goldenspec.datasets.sources import (
    Dataset,
    GoldenList,
    Source,
    dataset_of,
    is_file,
    options_for_each,
)
from goldenspec.formats import File
from goldenspec.io import files_of, is_folder, to_dicts
from goldenspec.lints.checks import BATCH_CHECKS, DATASET_CHECKS, Summary, ValidBatch
from goldenspec.lints.core_level import Level, hold_to_core
from goldenspec.lints.late import Case, LateProblem, duplicate_problems, report_late
from goldenspec.lints.overlaps import Overlaps
from goldenspec.lints.requirements import Requirement, WrongRule
from goldenspec.model import AnyGolden
from goldenspec.problems import WARNINGS, DatasetError, Problem, show, show_all

if TYPE_CHECKING:
    from goldenspec.lints.team_schema import TeamSchema, Violation

Schema = str | os.PathLike[str] | Mapping[str, Any]


def lint(
    source: File | Iterable[AnyGolden],
    *,
    require: Iterable[str] = (),
    schema: Schema | None = None,
    ignore: Iterable[str] = (),
    level: Level = "any",
    against: File | Iterable[File] | Iterable[AnyGolden] = (),
    **options: Unpack[ReadKeywords],
) -> list[Problem]:
    """Check a dataset as the `validate` command does, and return a list of `Problem`.

    It finds what the function `validate` finds, and also duplicates, blanks and the like. `source`
    is a file, a folder or some goldens. Each file's problems are in the order of their lines. For
    goldens, a problem has a `record` and no line, and if `save` would refuse them, only those
    errors are returned.

    - `require` names paths that every golden must have filled in.
    - `schema` is a JSON Schema, or its path, that the records must meet.
    - `ignore` names the codes of warnings to leave out.
    - `level="core"` makes an error of whatever a reader of only the core level may read
      differently.
    - `against` is some files, folders or goldens. An input that is also there is a `leak` error.
    - `options` are those of `load`, except `where`.

    Errors in the data are returned, not raised. Raises `ValueError` if `require`, `schema`,
    `ignore`, `level` or `against` cannot be used, and `OSError` if a file cannot be opened.
    """
    folder = is_file(source) and is_folder(source)
    try:
        given = files_of(source, options) if is_file(source) else [source]
        datasets = [dataset_of(each, options) for each in given]
    except DatasetError as error:  # a format that is not known, or goldens that `save` would refuse
        return error.problems
    linter = Linter(require, schema, ignore, level=level)
    with Overlaps() as overlaps:
        others: list[Any] = [against] if is_file(against) else list(cast(Iterable[Any], against))
        try:
            if all(map(is_file, others)):
                reads = options_for_each([*filter(is_file, given), *others], options)
                for other, read in zip(others, reads[len(reads) - len(others) :], strict=True):
                    overlaps.against_files(other, read)
            else:
                overlaps.against(GoldenList(others, None))
        except DatasetError as error:
            return error.problems
        found: dict[Dataset, list[Problem]] = {}
        for dataset in datasets:
            overlaps.keep(dataset, in_folder=folder)
            found[dataset] = linter.check(dataset, overlaps)
            dataset.release()
        overlaps.require_another()
        for dataset, shared in overlaps.problems(linter.ignored):
            found[dataset] = list(heapq.merge(found[dataset], shared, key=lambda p: p.line or 0))
    return [problem for problems in found.values() for problem in problems]


class Linter:
    """One set of rules, for any number of files. Raises WrongRule for a rule that is wrong."""

    def __init__(
        self,
        require: Iterable[str],
        schema: Schema | None,
        ignore: Iterable[str],
        *,
        level: Level = "any",
    ) -> None:
        if level not in get_args(Level):
            raise WrongRule(f"{show(level)} is not a level; choose core or any")
        self._level = level
        self._required = list(map(Requirement, _names(require)))
        self.ignored = frozenset(_names(ignore))
        if unknown := self.ignored - WARNINGS:
            raise WrongRule(
                f"cannot ignore {show_all(sorted(unknown))}; only warnings can be ignored: "
                + ", ".join(sorted(WARNINGS))
            )
        self._schema: TeamSchema | None = None
        if schema is not None:
            from goldenspec.lints import team_schema

            self._schema = team_schema.TeamSchema(schema)

    def check(self, source: Dataset, overlaps: Overlaps) -> list[Problem]:
        """The problems within one dataset. Call `overlaps.keep` with that dataset first."""
        reading = source.reading(purposes.LINT)
        records: list[Any] = []  # kept only for a schema of the whole dataset
        valid = 0
        with closing(Duplicates()) as duplicates:
            for batch in reading.scan():
                if batch.goldens and (kind := reading.reader.kind):
                    valid += len(batch.goldens)
                    batch.goldens = as_standard(batch.goldens)
                    with gc_paused():
                        self._check_batch(kind, batch, duplicates, overlaps)
                    records += self._apply_schema(batch)
            kind = reading.reader.kind
            late = list(duplicate_problems(duplicates, kind, self.ignored)) if kind else []
        errors = {p.code for p in reading.report.problems() if p.severity == "error"}
        if errors <= {"required", "schema"}:  # otherwise the true count is not known
            for check in DATASET_CHECKS:
                check(Summary(kind, valid, self._required, reading.report))
            late += self._apply_dataset_schema(records, reading.report)
        report_late(late, source, reading.report)
        problems = reading.report.problems()
        if self._level == "core" and isinstance(source, Source):  # a list has no file to judge
            problems = hold_to_core(source, problems)
        return [p for p in problems if p.code not in self.ignored]

    def _check_batch(
        self, kind: Object, batch: Batch, duplicates: Duplicates, overlaps: Overlaps
    ) -> None:
        at, lines = location_of(batch), encode_lines(batch.goldens)
        inputs = normal_inputs(kind, batch.goldens)
        near = near_hashes(kind, batch.goldens, inputs)
        duplicates.add(kind, batch, lines, near)
        overlaps.add(kind, batch, inputs, near)
        for check in BATCH_CHECKS:
            check(ValidBatch(kind, batch.goldens, at, lines))
        for requirement in self._required:
            if kind in requirement.kinds:
                requirement.check(batch.goldens, at)

    def _apply_schema(self, batch: Batch) -> list[Any]:
        """Check each record, or return them all if the schema is for the whole dataset."""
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

    def _apply_dataset_schema(self, records: list[Any], report: Report) -> list[LateProblem]:
        by_rule: dict[Hashable, list[Case]] = defaultdict(list)
        if self._schema and self._schema.is_for_dataset:
            for path, rule, message in self._schema.violations(records):
                if path:
                    by_rule[rule].append(Case(int(path[0]), path[1:], message))
                else:
                    report.add("schema", message.replace("an array", "the dataset", 1))
        return [
            LateProblem("schema", rule, cases[:LISTED_APART], len(cases))
            for rule, cases in by_rule.items()
        ]


def _names(names: Iterable[str]) -> list[str]:
    """Split names at commas, and drop blanks and repeats."""
    groups = [names] if isinstance(names, str) else names
    found = (name.strip() for group in groups for name in group.split(","))
    return list(dict.fromkeys(filter(None, found)))


def _report_violation(violation: "Violation", index: int, at: Location) -> None:
    row, batch = at.resolve(index)[0], at.batch
    describe = partial(batch.problem, "schema", violation.message, path=violation.path)
    batch.report.add_each("schema", violation.rule, [row], describe)
