"""Applies a partial file to a dataset, by id."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator
from decimal import Decimal
from typing import Any, Unpack, cast

from goldenspec.core import Batch, FileKeywords, ReadKeywords
from goldenspec.core.shapes import Object, golden_shape
from goldenspec.io import to_dicts
from goldenspec.model import AnyGolden, Kind
from goldenspec.ops.changes_file import Partial, Row, Rows, read_partial
from goldenspec.ops.diff import Change, Version, field_changes
from goldenspec.ops.fmt import edited, replace_with, rewritten
from goldenspec.ops.ids import IdMaker
from goldenspec.ops.patch import Patcher, blank
from goldenspec.ops.sources import Source, is_file, options_for_each
from goldenspec.problems import DatasetError, show, show_all

_MOST_EXAMPLES = 1000
_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]{1,4})?")
_FREE_OBJECTS = ("additional_metadata", "custom_column_key_values", "expected_labels")
# A dataset that needs any other option could not be rewritten, so the others are for the changes.
_DATASET_OPTIONS = ("format", "layout", "list_delimiter", "tool_delimiter", "delimiters")


def update(
    dataset: str | os.PathLike[str],
    changes: Rows,
    *,
    fields: Collection[str] | None = None,
    base: Rows | None = None,
    add: bool = False,
    clear_blanks: bool = False,
    dry_run: bool = False,
    guard_formulas: bool | None = None,
    kind: type[Kind] | None = None,
    **options: Unpack[FileKeywords],
) -> list[Change[Kind]]:
    """Apply a file, dicts or goldens to the goldens with the same ids, and return what changed.

    Only `fields` are taken, if they are given, and only values that differ from those of `base`,
    the file as it was before it was edited. A blank or null removes a value only with
    `clear_blanks`. With `add`, a row with a new id, or none, is appended. The lines in the result
    are those before the update. Raises DatasetError, and changes nothing, if a row cannot be
    applied or if rewriting the dataset would lose something.
    """
    if not isinstance(dataset, str | os.PathLike):
        raise TypeError("update rewrites a dataset in place, so it needs a path")
    if isinstance(fields, str) or (fields is not None and not fields):
        raise ValueError("fields is a list of names, such as ['expected_output']")
    model = cast("type[AnyGolden] | None", kind)
    files = [dataset, *(rows for rows in (changes, base) if is_file(rows))]
    each = options_for_each(files, {**options, "kind": None})
    own = cast(ReadKeywords, {k: v for k, v in each[0].items() if k in _DATASET_OPTIONS})
    with Source(dataset, {**own, "kind": model}) as source:
        survey = _Survey()
        with rewritten(source, guard_formulas, keep_blank_columns=True, watch=survey.note):
            pass

        def read(rows: Rows, shape: Object | None, read_options: ReadKeywords) -> Partial:
            return read_partial(rows, shape, survey.examples, fields, read_options)

        shape = golden_shape(model) if model else survey.kind
        partial = read(changes, shape, each[1] if is_file(changes) else own)
        rows, new_rows = _match(partial, survey.ids, add)
        sent = {}
        if base is not None:
            sent = _base_rows(read(base, partial.kind, each[-1]), partial, rows)
        job = _Update(Patcher(partial, clear_blanks), rows, sent)
        job.prepare_additions(new_rows, survey.ids)
        with edited(source, guard_formulas, job.edit) as rewrite:
            if job.changes and not dry_run:
                replace_with(rewrite, source, dataset)
        partial.emit_warnings()
        return cast(list[Change[Kind]], job.changes)


class _Survey:
    """The dataset's kind and ids, and an example of each key of the user's own."""

    def __init__(self) -> None:
        self.kind: Object | None = None
        self.ids: Counter[str] = Counter()
        self.examples: dict[str, Any] = {name: {} for name in _FREE_OBJECTS}

    def note(self, goldens: list[AnyGolden]) -> None:
        self.kind = golden_shape(type(goldens[0])) if goldens else self.kind
        self.ids.update(golden.id for golden in goldens if golden.id)
        for name in ("extra", *_FREE_OBJECTS):
            examples = self.examples if name == "extra" else self.examples[name]
            for golden in goldens:
                if (members := getattr(golden, name)) and len(examples) < _MOST_EXAMPLES:
                    examples.update(members)


def _match(partial: Partial, ids: Counter[str], add: bool) -> tuple[dict[str, Row], list[Row]]:
    """The rows by the dataset's ids, and the rows to add. Raises DatasetError."""
    alike = _alike_ids(partial.rows, ids)
    given = {row.id for row in partial.rows}
    rows: dict[str, Row] = {}
    for row in partial.rows:
        if row.id is None:
            if not add:
                message = "the row has no id; fill it in, or add the row as a golden with --add"
                partial.add_problem("missing-field", row, "id", message)
            continue
        others = alike.get(_loosely(row.id), []) if row.id_may_differ else []
        others = [id for id in others if id not in given]
        if row.id in ids:  # it may still be what a spreadsheet made of 007, or of 1.10
            others = [id for id in others if _NUMBER.fullmatch(id) and len(id) > len(row.id)]
        found = [row.id] * (row.id in ids) + others
        id = found[0] if found else row.id
        if len(found) > 1 or (add and others):
            message = (
                f"a spreadsheet may have made {show(row.id)} of {show_all(others)}; write the id "
                "as the dataset has it, in JSONL if it is meant as it stands"
            )
            partial.add_problem("ambiguous", row, "id", message)
        elif not found and not add:
            message = f"no golden has the id {show(id)}; correct it, or add the row with --add"
            advice = "" if ids else ". The dataset has no ids; give it some with fmt --add-ids"
            partial.add_problem("unknown-id", row, "id", message + advice)
        elif ids[id] > 1:
            message = f"{ids[id]} goldens of the dataset have the id {show(id)}; make them differ"
            partial.add_problem("repeated-id", row, "id", message)
        elif (first := rows.setdefault(id, row)) is not row:
            where = f"line {first.line}" if first.line else f"row {first.record + 1}"
            message = f"{where} has the id {show(id)} too; keep one of the rows"
            partial.add_problem("repeated-id", row, "id", message)
    partial.report.raise_errors()
    known = {id: row for id, row in rows.items() if id in ids}
    matched = {row.record for row in known.values()}
    return known, [row for row in partial.rows if row.record not in matched]


def _alike_ids(rows: list[Row], ids: Collection[str]) -> dict[object, list[str]]:
    """The dataset's ids that the rows may stand for, by their loose form."""
    alike: dict[object, list[str]] = {
        _loosely(row.id): []
        for row in rows
        if row.id and row.id_may_differ and (row.id not in ids or _NUMBER.fullmatch(row.id))
    }
    for id in ids if alike else ():
        if (found := alike.get(_loosely(id))) is not None:
            found.append(id)
    return alike


def _loosely(id: str) -> object:
    """What a spreadsheet leaves of an id: 007 becomes 7, and q1 may become Q1."""
    text = id.strip().casefold()
    return Decimal(text) if _NUMBER.fullmatch(text) else text


def _base_rows(base: Partial, changes: Partial, rows: dict[str, Row]) -> dict[str, Row]:
    """The base's row for each changed one. It may have goldens that were deleted since."""
    by_id = {row.id: row for row in base.rows}
    sent = {}
    for id, row in rows.items():
        if found := by_id.get(id) or by_id.get(row.id):
            sent[id] = found
        else:
            message = f"the base has no row with the id {show(id)}; is it the file that was sent?"
            changes.add_problem("unknown-id", row, "id", message)
    changes.report.raise_errors()
    return sent


class _Update:
    """One pass over the dataset. Afterwards `changes` says what it did."""

    def __init__(self, patcher: Patcher, rows: dict[str, Row], sent: dict[str, Row]) -> None:
        self.changes: list[Change] = []
        self._patcher = patcher
        self._partial = patcher.changes
        self._rows = rows
        self._sent = sent
        self._additions: list[AnyGolden] = []

    def prepare_additions(self, rows: list[Row], ids: Collection[str]) -> None:
        for row in rows:
            golden = self._patcher.apply(blank(self._partial.kind), row)
            golden.id = row.id
            self._additions.append(golden)
        self._records(self._additions, rows)
        self._partial.report.raise_errors()
        if any(row.id is None for row in rows):
            maker = IdMaker(ids)
            maker.note(self._additions)
            maker.fill(self._additions)

    def edit(self, batches: Iterator[Batch]) -> Iterator[list[AnyGolden]]:
        count = 0
        for batch in batches:
            count += len(batch.goldens)
            goldens = self._edit_batch(batch)
            if not self._partial.report.failed:
                yield goldens
        self._partial.report.raise_errors()
        for record, golden in enumerate(self._additions, count):
            self.changes.append(Change("added", None, Version(golden, record, None)))
        yield self._additions

    def _edit_batch(self, batch: Batch) -> list[AnyGolden]:
        old, new = batch.goldens, list(batch.goldens)
        rows = {}
        for index, golden in enumerate(old):
            if golden.id and (row := self._rows.get(golden.id)):
                new[index] = self._patcher.apply(golden, row, self._sent.get(golden.id))
                if new[index] is not golden:
                    rows[index] = row
        after = self._records([new[index] for index in rows], list(rows.values()))
        before = to_dicts([old[index] for index in rows])
        for index, was, now in zip(rows, before, after, strict=False):
            if fields := tuple(field_changes(was, now)):
                where = batch.first + index, batch.locator.locate(index, ()).line
                versions = Version(old[index], *where), Version(new[index], *where)
                self.changes.append(Change("changed", *versions, fields))
        return new

    def _records(self, goldens: list[AnyGolden], rows: list[Row]) -> list[dict[str, Any]]:
        """The goldens as records. There are none if one is not valid, and its row is reported."""
        try:
            return to_dicts(goldens)
        except DatasetError as error:
            for problem in error.problems:
                row = rows[problem.record or 0]
                if problem.message.endswith("found null"):
                    message = "is required, so it cannot be left blank or removed"
                    self._partial.add_problem("missing-field", row, problem.path, message)
                else:
                    self._partial.add_problem(problem.code, row, problem.path, problem.message)
            return []
