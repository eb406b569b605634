"""Finds the golden that each row is for, and edits the dataset."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Unpack, cast

from msgspec.structs import asdict, replace

from goldenspec.attachments import check_for
from goldenspec.core import LIST_DELIMITER, Batch, FileKeywords, ReadKeywords, Report, placeholders
from goldenspec.core.paths import blank, with_value
from goldenspec.core.shapes import golden_shape
from goldenspec.datasets.editing import Document, Entry, editing
from goldenspec.datasets.fields import COLLECTIONS, question_field, question_of
from goldenspec.datasets.identity import ASKING_FIELDS, NONE, IdMaker, Keys, Pairs, id_of, repeated
from goldenspec.datasets.rewriting import replace_file
from goldenspec.datasets.sources import is_file, options_for_each
from goldenspec.formats import name_of
from goldenspec.io import to_dicts
from goldenspec.layouts import name_in
from goldenspec.model import AnyGolden, Golden, Kind
from goldenspec.ops.convert import is_same_file
from goldenspec.ops.diff import Change, Version, field_changes
from goldenspec.ops.update.changes import (
    Changes,
    Headings,
    Row,
    Rows,
    read_base,
    read_changes,
    require_like_base,
)
from goldenspec.ops.update.misplaced import list_misplaced
from goldenspec.ops.update.values import Patcher
from goldenspec.problems import DatasetError, show, warn

_MOST_EXAMPLES = 1000
# The other options, such as a sheet or a column map, are for the changes.
_DATASET_OPTIONS = (
    *("format", "layout", "records", "max_bytes"),
    *("list_delimiter", "tool_delimiter", "delimiters"),
)


class WrongUpdate(ValueError):
    """The arguments make no update."""


def update(
    dataset: str | os.PathLike[str],
    changes: Rows,
    *,
    fields: Collection[str] | None = None,
    base: Rows | None = None,
    add: bool = False,
    overwrite: bool = False,
    clear_blanks: bool = False,
    dry_run: bool = False,
    guard_formulas: bool | None = None,
    dataset_columns: Mapping[str, str] | None = None,
    kind: type[Kind] | None = None,
    **options: Unpack[FileKeywords],
) -> list[Change[Kind]]:
    """Apply changes to the matching goldens of a dataset file, in place and atomically.

    `changes` is a file, or some dicts or goldens. A row matches a golden by its id, or else by what
    it asks. Dicts and goldens replace the dataset's values. A file may be out of date, so by itself
    it only fills blanks. Whatever is not applied gives a `DatasetWarning`.

    - `fields` lists the only paths to take, and lets them replace values.
    - `base` is the file as it was sent out. Values that were edited since then replace the
      dataset's.
    - `add` appends the rows that match no golden.
    - `overwrite` replaces any value that differs. With `base`, unedited values still change
      nothing.
    - `clear_blanks` lets a blank or a null remove a value, where the row may replace it.
    - `dry_run` returns the changes, and writes nothing.
    - `guard_formulas=False` writes a table's cells without formula guards.
    - `dataset_columns` is the `columns` option for the dataset. `columns` itself is for the
      changes.
    - `kind` and `options` are those of `load`, except `where`. Of the `options`, only `format`,
      `layout`, `records`, `max_bytes` and the delimiters apply to the dataset.

    Returns a list of `Change`, as `diff` does, with the line numbers from before the update. Raises
    `DatasetError`, and changes nothing, if a file has errors or a row cannot be applied. Raises
    `ValueError` if `dataset` is a folder, `base` is `changes`, or `fields` is empty or a string.
    """
    if not isinstance(dataset, str | os.PathLike):
        raise TypeError("update rewrites a dataset in place, so it needs a path")
    if os.path.isdir(dataset):
        raise WrongUpdate(f"{show(os.fspath(dataset))} is a folder; update its files one by one")
    if isinstance(fields, str) or (fields is not None and not fields):
        raise ValueError("fields is a list of names, such as ['expected_output']")
    if is_file(base) and is_file(changes) and is_same_file(base, changes):
        raise WrongUpdate(
            "the base and the changes are one file, so no edit can show; give a copy of the file "
            "as it was sent, or name the columns to take with --fields"
        )
    model = cast("type[AnyGolden] | None", kind)
    if not is_file(changes):  # run a generator before locking, in case it updates the dataset too
        changes = list(cast(Any, changes))
    files = [dataset, *(rows for rows in (changes, base) if is_file(rows))]
    each = options_for_each(files, {**options, "kind": None})
    own = cast(ReadKeywords, {k: v for k, v in each[0].items() if k in _DATASET_OPTIONS})
    example: dict[str, Any] = {name: {} for name in COLLECTIONS}
    with (
        _clarify_map_hints(dataset),
        editing(
            dataset, {**own, "columns": dataset_columns, "kind": model}, writes=not dry_run
        ) as source,
        Document(source, guard_formulas, lambda some: _note_keys(some, example)) as document,
    ):
        shape = golden_shape(model) if model else document.reader.kind
        headings = Headings(shape, example, document.names)
        given = read_changes(changes, headings, fields, each[1] if is_file(changes) else own)
        sent = (
            None if base is None else read_base(base, headings._replace(kind=given.kind), each[-1])
        )
        if sent:
            require_like_base(given, sent)
        patcher = Patcher(
            given,
            {value.column.keys for row in (sent.rows if sent else ()) for value in row.values},
            options.get("list_delimiter") or LIST_DELIMITER,
            replaces=overwrite or bool(fields) or not is_file(changes),
            overwrite=overwrite,
            clear_blanks=clear_blanks,
        )
        job = _Update(document, patcher, sent, add=add)
        _check_attachments(dataset, changes, job.changes)
        if job.changes:
            content = document.written(job.entries)
            if not dry_run:
                replace_file(dataset, source, content)
    for problem in sorted(
        given.warnings, key=lambda p: (p.file != given.report.file, p.record or 0)
    ):
        warn(problem)
    return cast(list[Change[Kind]], job.changes)


def _check_attachments(dataset: str | os.PathLike[str], changes: Rows, made: list[Change]) -> None:
    """Goldens from another folder must lead to the same images in the dataset's, as in `save`."""
    if not (check := check_for(dataset, [changes] if is_file(changes) else [], force=False)):
        return
    if is_file(changes):
        goldens = [
            _with_gained_paths(c.new.golden, c.old.golden) if c.old else c.new.golden
            for c in made
            if c.new
        ]
    else:
        rows = cast(Iterable[Any], changes)  # a dict may lack fields, so only its texts are checked
        goldens = [r if isinstance(r, AnyGolden) else Golden("", extra=dict(r)) for r in rows]
    report = Report(name_of(changes) if is_file(changes) else None)
    check(goldens, Batch(report, 0).records)
    report.raise_errors()
    report.emit_warnings()


def _with_gained_paths(new: AnyGolden, old: AnyGolden) -> AnyGolden:
    """A stand-in without the paths that the golden had, or the folder that those are from."""
    had = {target for _, target in placeholders.targets(old)}
    fields = placeholders.with_targets(asdict(new), lambda target: "" if target in had else target)
    return Golden("", extra=fields)


@contextmanager
def _clarify_map_hints(dataset: str | os.PathLike[str]) -> Iterator[None]:
    """Add a note to errors that advise --map for the dataset: here, --map is for the changes."""
    try:
        yield
    except DatasetError as error:
        note = ". For update's dataset, give that --map as the setting map, or as dataset_columns="
        raise DatasetError(
            replace(p, message=p.message + note)
            if p.file == os.fspath(dataset) and "use --map" in p.message
            else p
            for p in error.problems
        ) from None


def _note_keys(goldens: list[AnyGolden], example: dict[str, Any]) -> None:
    for name in ("extra", *COLLECTIONS):
        known = example if name == "extra" else example[name]
        for golden in goldens:
            if (members := getattr(golden, name)) and len(known) < _MOST_EXAMPLES:
                known.update(members)


def _as_goldens(changes: Changes, patcher: Patcher) -> list[AnyGolden]:
    """Each row as a new golden, for matching. The goldens are unchecked, and may lack an input."""
    quiet = patcher._replace(changes=changes._replace(report=Report(None), warnings=[]))
    goldens = []
    for row in changes.rows:
        goldens.append(quiet.apply(blank(changes.kind), row))
        goldens[-1].id = row.id
    return goldens


class _Update:
    """Works out every change when it is made. Raises DatasetError if a row cannot be applied."""

    def __init__(
        self, document: Document, patcher: Patcher, sent: Changes | None, *, add: bool
    ) -> None:
        self._document, self._patcher, self._given = document, patcher, patcher.changes
        rows, index = self._given.rows, document.index
        keys = Keys(goldens := _as_goldens(self._given, patcher))
        self._check_questions(goldens)
        base = Keys(_as_goldens(sent, patcher) if sent else ())
        # As in a merge, a row that was sent is matched to its golden through the base's row.
        to_rows, to_dataset = Pairs(base, keys), Pairs(base, index)
        in_dataset = Pairs(index, keys, (to_dataset.added, to_rows.added)).in_old
        sent_rows = {}
        for number, first in enumerate(to_rows.in_old):
            if sent and first != NONE:
                in_dataset[number], sent_rows[number] = to_dataset.in_new[first], sent.rows[first]
        self._check_ids(keys, in_dataset)
        doubtful = self._list_deleted(sent, to_rows) if sent else set()
        doubtful |= list_misplaced(patcher, index, in_dataset, sent, sent_rows, add=add)
        targets = [
            (n, row) for n, row in zip(in_dataset, rows, strict=True) if row.record not in doubtful
        ]
        new_rows = [
            row
            for number, row in targets
            if number == NONE and self._is_added(row, row.record in sent_rows, add=add)
        ]
        self._given.report.raise_errors()
        self.changes: list[Change] = []
        self._edit(dict(targets), sent_rows)
        self._edits = list(self.changes)
        self._add(new_rows)
        self._given.report.raise_errors()

    def entries(self) -> Iterator[Entry]:
        document = self._document
        old, new = ([getattr(c, side).golden for c in self._edits] for side in ("old", "new"))
        numbers = [change.old.record for change in self._edits if change.old]
        changed = dict(zip(numbers, document.changed(numbers, old, new), strict=True))
        for number in range(len(document.index)):
            yield changed.get(number) or document.entry(number)
        yield from document.added(self._additions)

    def _list_deleted(self, sent: Changes, pairs: Pairs) -> set[int]:
        """Warn of rows deleted since the base, and return the new rows that may be edits of them.

        Without ids, an edited row can look like one row deleted and another added.
        """
        rows = self._given.rows
        for number in pairs.removed:
            message = "the row was deleted, but update deletes no golden; delete it in the dataset"
            self._given.warnings.append(sent.problem("passed-over", sent.rows[number], "", message))
        lost = not self._patcher.overwrite and not all(sent.rows[n].id for n in pairs.removed)
        doubtful = {number for number in pairs.added if lost and not rows[number].id}
        for number in doubtful:
            message = "has no id, and may be an edit of a row that is gone; use --add --overwrite"
            self._given.pass_over(rows[number], "", message)
        return doubtful

    def _check_questions(self, goldens: list[AnyGolden]) -> None:
        """Refuse a row with no id if matching it may need a column that its file lacks."""
        given = self._given
        columns = {value.column.keys[0] for row in given.rows for value in row.values}
        columns |= {"user_description"} if "persona" in columns else set()
        lacking = [field for field in ASKING_FIELDS if field not in columns]
        if given.is_exact or not lacking or all(row.id for row in given.rows):
            return
        dataset = (golden for part in self._document.index.parts() for golden in part.goldens)
        needed = {
            question_of(g): field for g in dataset for field in lacking if getattr(g, field, None)
        }
        for row, golden in zip(given.rows, goldens, strict=True):
            if not row.id and (field := needed.get(question_of(golden))):
                message = (
                    f"the row has no id, and may be for a golden that has this "
                    f"{question_field(golden)} and a {field}; fill in its id, or give the file a "
                    f"{field} column"
                )
                given.refuse("ambiguous", row, "id", message)

    def _check_ids(self, keys: Keys, in_dataset: Sequence[int]) -> None:
        """Refuse ids that are repeated, or that a spreadsheet may have respelled."""
        index, first = self._document.index, dict[str, Row]()
        in_two, doubtful = repeated(index.ids), defaultdict[float | str, list[Row]](list)
        for row, id, number in zip(self._given.rows, keys.ids, in_dataset, strict=True):
            if row.id is None:
                continue
            if (other := first.setdefault(row.id, row)) is not row and id not in in_two:
                where = f"line {other.line}" if other.line else f"row {other.record + 1}"
                self._given.refuse(
                    "repeated-id",
                    row,
                    "id",
                    f"{where} has the id {show(row.id)} too; keep one of the rows",
                )
            elif number == NONE and id in in_two:
                message = (
                    f"several goldens of the dataset have the id {show(row.id)}; make them differ"
                )
                self._given.refuse("repeated-id", row, "id", message)
            elif row.is_in_table and (number == NONE or type(_loose_id(row.id)) is float):
                doubtful[_loose_id(row.id)].append(row)
        for _, golden, _ in index.find(range(len(index)) if doubtful else ()):
            for row in (
                doubtful.get(_loose_id(golden.id), ())
                if golden.id and golden.id not in first
                else ()
            ):
                if in_dataset[row.record] == NONE or len(golden.id or "") > len(row.id or ""):
                    message = (
                        f"a spreadsheet may have made {show(row.id)} of {show(golden.id)}; write "
                        "the id as the dataset has it, in JSONL if it is meant as it stands"
                    )
                    self._given.refuse("ambiguous", row, "id", message)
        self._given.report.raise_errors()

    def _is_added(self, row: Row, was_sent: bool, *, add: bool) -> bool:
        """Whether a row that matches no golden becomes one."""
        if was_sent and not (add and self._patcher.overwrite):
            message = "its golden has been deleted or reworded since; add it with --add --overwrite"
            self._given.pass_over(row, "", message)
        elif add:
            return True
        elif row.id:
            message = f"no golden has the id {show(row.id)}; correct it, or add the row with --add"
            advice = ". The dataset has no ids; give it some with fmt --add-ids"
            self._given.refuse(
                "unknown-id", row, "id", message + advice * (not any(self._document.index.ids))
            )
        else:
            message = (
                "the row has no id, and no one golden asks its question; if it is new, add it with "
                "--add, or else fill in its id, or name that column with --map id=NAME"
            )
            self._given.refuse("missing-field", row, "id", message)
        return False

    def _edit(self, rows: dict[int, Row], sent_rows: dict[int, Row]) -> None:
        versions, edited = [], []
        for number, old, part in self._document.index.find(rows):
            row = rows[number]
            new = self._patcher.apply(old, row, sent_rows.get(row.record))
            if row.id and not id_of(old):
                new = with_value(new, ("id",), row.id)
            if new is not old:
                versions.append([Version(each, number, part.line(number)) for each in (old, new)])
                edited.append(row)
        before = to_dicts([old.golden for old, _ in versions])
        after = self._records([new.golden for _, new in versions], edited)
        for (was, now), first, second in zip(versions, before, after, strict=False):
            if fields := tuple(field_changes(first, second)):
                self.changes.append(Change("changed", was, now, fields))

    def _add(self, rows: list[Row]) -> None:
        index = self._document.index
        self._additions = [self._patcher.apply(blank(self._given.kind), row) for row in rows]
        for golden, row in zip(self._additions, rows, strict=True):
            golden.id = row.id
        if not self._records(self._additions, rows):
            return
        ids, keys = IdMaker(), Keys(self._additions)
        ids.start_file(
            index, Keys([change.new.golden for change in self._edits if change.new]), keys
        )
        for record, golden in enumerate(self._additions):
            if not golden.id and name_in(self._document.layout, "id", "g-"):
                golden.id = ids.new_id(golden, keys.contents[record])
            self.changes.append(Change("added", None, Version(golden, len(index) + record, None)))

    def _records(self, goldens: list[AnyGolden], rows: list[Row]) -> list[dict[str, Any]]:
        """The goldens as records. If any is invalid, report its row and return an empty list."""
        try:
            return to_dicts(goldens)
        except DatasetError as error:
            for problem in error.problems:
                code, message = problem.code, problem.message
                if message.endswith(("found null", "is required")):
                    code, message = (
                        "missing-field",
                        "is required, so it cannot be blank, removed or left out of --fields",
                    )
                self._given.refuse(code, rows[problem.record or 0], problem.path, message)
            return []


def _loose_id(id: str) -> float | str:
    """A key that is equal for ids that a spreadsheet may confuse: 007 and 7, or q1 and Q1."""
    try:
        return float(id)
    except ValueError:
        return id.strip().casefold()
