"""Reads a file of changes: rows that name a golden, and have any of its values."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, cast

from msgspec import UNSET
from msgspec.structs import replace

from goldenspec.core import (
    Batch,
    Frame,
    Layout,
    ReadKeywords,
    Report,
    Whole,
    embedded,
    purposes,
    repair,
)
from goldenspec.core.paths import EXTRA_PREFIX, Found, find
from goldenspec.core.shapes import (
    ANY_VALUE,
    KINDS,
    MULTI_TURN,
    SINGLE_TURN,
    ListOf,
    Object,
    field_named,
    normalize_key,
    shell_word,
)
from goldenspec.datasets.fields import ROLES
from goldenspec.datasets.sources import is_file
from goldenspec.formats import File, read_dicts
from goldenspec.formats.table.header import EMPTY_FIELDS, JSON_SUFFIX
from goldenspec.io import InMemory, Reading, to_dicts
from goldenspec.layouts import OWN_LAYOUT, ColumnMap, is_sure_answer, is_sure_question, open_object
from goldenspec.model import AnyGolden, Model
from goldenspec.problems import CODES, DatasetError, Path, Problem, printable, show_all

Rows = File | Iterable[Mapping[str, Any] | AnyGolden]

_ID = ("id",)
# The formats of a family spell blanks, lists and unknown keys alike.
_TABLE_FAMILIES = ("xlsx", "csv", "tsv"), ("parquet",)
# Matches text that starts like a JSON array, or that ends like one whose start is damaged.
_ARRAY_FRAGMENT = re.compile(
    r"""\A\W{0,4}\[\W{0,4}["'{]|\A(?=[^\[]*+\Z|.*?", ?").*"\]\W{0,4}\Z""", re.DOTALL
)


class Headings(NamedTuple):
    """What the dataset knows that helps to read the headings of a file of changes.

    `kind` is None for an empty dataset, and is then taken from the rows.
    """

    kind: Object | None
    example: dict[str, Any]  # one record with the unknown keys and metadata keys of all goldens
    names: dict[str, str]  # path -> the dataset's own name for it


class Value(NamedTuple):
    """One value of a row. `value` is UNSET if blank. `is_cell` marks text from a table."""

    path: str
    column: Found  # where the path leads in the dataset's example
    value: Any
    is_cell: bool
    is_broken_array: bool


class Row(NamedTuple):
    id: str | None
    values: list[Value]
    unread: list[Value]  # left out by `fields`; unchecked, and used only to check the match
    record: int
    line: int | None
    sheet: str | None
    is_in_table: bool


class Changes(NamedTuple):
    rows: list[Row]
    kind: Object
    report: Report
    warnings: list[Problem]
    format: str | None  # None for Python objects

    @property
    def is_exact(self) -> bool:
        """No spreadsheet has altered Python objects."""
        return self.format is None

    def problem(self, code: str, row: Row, path: str, message: str) -> Problem:
        self.report.sheet = row.sheet
        return replace(self.report.problem(code, message, row.line, record=row.record), path=path)

    def refuse(self, code: str, row: Row, path: str, message: str) -> None:
        self.report.add_each(code, path, [0], lambda _: self.problem(code, row, path, message))

    def pass_over(self, row: Row, path: str, message: str) -> None:
        """Warn that a row or value is not applied. These warnings are never grouped."""
        self.warnings.append(self.problem("passed-over", row, path, message))


def read_changes(
    rows: Rows,
    headings: Headings,
    fields: Collection[str] | None,
    options: ReadKeywords,
    *,
    is_base: bool = False,
) -> Changes:
    """Read the rows of changes. If `fields` is given, only those columns are decoded."""
    source = rows if is_file(rows) else _in_memory(cast(Iterable[Any], rows))
    options = {**options, "layout": OWN_LAYOUT, "records": None, "kind": None}
    reader = _AsRows(options.get("columns") or {}, headings, fields, exact=not is_file(rows))
    reading = Reading(source, purposes.INSPECT._replace(layout=reader), **options)
    for _ in reading.batches(warn=False):
        pass
    report, found = reading.report, reader.rows
    if found and (missing := reader.missing_fields()):
        report.add("missing-field", f"no row has {show_all(missing)}; check the spelling")
        report.raise_errors()
    format = reading.format.name if is_file(rows) else None
    if format == "parquet" and not (fields or is_base):
        # Our Parquet files have a column for every field, so a blank one asks for nothing.
        filled = {value.path for row in found for value in row.values if value.value is not UNSET}
        found = [row._replace(values=[v for v in row.values if v.path in filled]) for row in found]
    # This file is only read, so a title or a comment needs no warning. A workbook's notes and
    # other sheets (problems with no line) do get one, since they may hold a reviewer's remarks.
    warnings = [
        problem
        for problem in report.problems()
        if (CODES[problem.code].emitted and not CODES[problem.code].detailed_only)
        or (format == "xlsx" and problem.code == "outside-data" and not problem.line)
    ]
    return Changes(found, reader.shape, report, warnings, format)


def require_like_base(changes: Changes, base: Changes) -> None:
    """Refuse a table that returns in a format in which its blanks and columns would be edits."""
    for formats in _TABLE_FAMILIES:
        if base.format in formats and not (changes.is_exact or changes.format in formats):
            message = (
                f"the base is {base.format}, whose untouched values may look edited in "
                f"{changes.format}; save the changes as {' or '.join(formats)}"
            )
            changes.report.add("ambiguous", message)
            changes.report.raise_errors()


def read_base(rows: Rows, headings: Headings, options: ReadKeywords) -> Changes:
    """Read the file as it was sent. The `encoding` and `sheet` of the changes may not fit it."""
    for name in ("encoding", "sheet") if isinstance(rows, str | os.PathLike) else ():
        if options.get(name):
            # First try the choice that fails if it is wrong: UTF-8, or the named sheet.
            without = cast(ReadKeywords, {k: v for k, v in options.items() if k != name})
            first, options = (without, options) if name == "encoding" else (options, without)
            with suppress(DatasetError):
                return read_changes(rows, headings, None, first, is_base=True)
    return read_changes(rows, headings, None, options, is_base=True)


def _in_memory(rows: Iterable[Any]) -> InMemory:
    given = list(rows)
    goldens = iter(to_dicts(cast(AnyGolden, row) for row in given if isinstance(row, Model)))
    records = [next(goldens) if isinstance(row, Model) else row for row in given]
    return InMemory(lambda reader: read_dicts(records, reader))


class _AsRows(Layout):
    """Decodes each column by the usual rules, but gathers `rows` in place of goldens.

    A header or a record is recognised by an id, as well as by an input or a scenario.
    """

    is_named = translates = True
    makes_goldens = False

    def __init__(
        self,
        columns: Mapping[str, str],
        headings: Headings,
        fields: Collection[str] | None,
        *,
        exact: bool,
    ) -> None:
        super().__init__()
        self._map = ColumnMap(columns)
        names = headings.names | self._map.moves
        self.record_names = {"id", *self.record_names}
        self.record_names |= {names[key] for key in self.record_names & names.keys()}
        self.rows: list[Row] = []
        self.shape = headings.kind or SINGLE_TURN
        self._headings, self._exact = headings, exact
        self._own_names = {normalize_key(name): path for path, name in headings.names.items()}
        self._fields = list(fields or ())
        self._seen: set[Path] = set()

    def missing_fields(self) -> list[str]:
        seen = {keys[:end] for keys in self._seen for end in range(1, len(keys) + 1)}
        return [name for name in self._fields if self._column(name)[1].keys not in seen]

    def open(self, members: Mapping[str, Any], *, is_line: bool) -> str | Whole:
        return open_object(members, self.starts_record, recognizes=False, is_line=is_line).holder

    def end(self, report: Report, count: int) -> None:
        self._map.end(report)

    def read(self, frame: Frame, batch: Batch) -> Frame:
        keys = set(frame.keys())
        self._map.rename(frame, batch)
        for key in set(frame.keys()) - keys - batch.renamed.keys():
            frame.take(key)  # a column whose place a mapped one has taken
        if not (self._headings.kind or batch.first) and "scenario" in map(
            normalize_key, frame.keys()
        ):
            self.shape = MULTI_TURN
        locator = batch.locator
        ids: list[str | None] = [None] * frame.size
        values: list[list[Value]] = [[] for _ in ids]
        columns = self._columns(frame, batch)
        unread = self._unread(frame, columns, locator.is_table)
        for key, (path, column) in columns.items():
            is_cell = locator.is_table and key not in locator.json_keys
            given, at = frame.peek(key), batch.records.key(key)
            if is_cell:  # a cell of spaces looks blank to the person who left it
                given = [None if type(v) is str and v.isspace() else v for v in given]
            read = repair.read(column.shape, list(given), at)
            is_list = isinstance(column.shape, ListOf)
            for row in frame.having(key):
                # Only JSON can tell null from a blank, and only a free-form value can be null.
                is_null = frame.value(key, row) is UNSET and column.shape is ANY_VALUE
                value = UNSET if read[row] is None and not is_null else read[row]
                if column.keys != _ID:
                    is_broken = is_list and _is_broken_array(given[row])
                    values[row].append(Value(path, column, value, is_cell, is_broken))
                elif value and str(value).strip():
                    ids[row] = value
        for row in range(frame.size):
            where = batch.first + row, locator.locate(row, ()).line, batch.report.sheet
            self.rows.append(Row(ids[row], values[row], unread[row], *where, locator.is_table))
        return frame

    def _unread(self, frame: Frame, read: Collection[str], is_table: bool) -> list[list[Value]]:
        rows: list[list[Value]] = [[] for _ in range(frame.size)]
        for key in (key for key in frame.keys() if key not in read):  # noqa: SIM118
            path, column = self._column(key)
            for row, value in zip(rows, frame.peek(key), strict=True):
                if value is not None:
                    row.append(Value(path, column, value, is_table, False))
        return rows

    def _column(self, heading: str) -> tuple[str, Found]:
        path = self._map.paths.get(heading) or self._own_names.get(normalize_key(heading), heading)
        return path, find(path, self._headings.example, self.shape, exact=self._exact)

    def _columns(self, frame: Frame, batch: Batch) -> dict[str, tuple[str, Found]]:
        """The wanted keys, with whole objects before their members."""
        wanted = [_ID, *(self._column(name)[1].keys for name in self._fields)]
        columns: dict[str, tuple[str, Found]] = {}
        spellings: dict[Path, list[str]] = {}
        for key in frame.keys():  # noqa: SIM118
            path, column = self._column(key)
            if self._fields and not any(column.keys[: len(start)] == start for start in wanted):
                continue
            if column.unwritable:
                message = f"{column.unwritable}, or leave it out with --fields"
                frame.report_key("invalid-value", key, frame.having(key), message, batch.records)
                continue
            if (
                path == key
                and key not in self._map.paths
                and (advice := self._heading_advice(key, column, batch))
            ):
                as_key = printable(shell_word(f"{EXTRA_PREFIX}{key}={key}"))
                message = f"is no field of these goldens; {advice}, or use --map {as_key} to add it"
                frame.report_key("ambiguous", key, frame.having(key), message, batch.records)
            columns[key] = path, column
            spellings.setdefault(column.keys, []).append(key)
        for keys in spellings.values():
            if len(keys) > 1:
                frame.report_two_spellings(keys, batch.records)
        self._seen.update(spellings)
        return dict(sorted(columns.items(), key=lambda item: len(item[1][1].keys)))

    def _heading_advice(self, key: str, column: Found, batch: Batch) -> str | None:
        """Advice for a heading that looks like a mistake for a field, or else None.

        Its values would otherwise be added as an unknown key, and the field left uncorrected.
        """
        # A sheet writes a key that really has such a name under a `:json` heading.
        is_doubtful = column.value is UNSET and key not in batch.locator.json_keys
        if is_doubtful and (key == EMPTY_FIELDS or key.endswith(JSON_SUFFIX)):
            return "only a sheet has such a heading, so save the sheet as CSV or XLSX"
        if column.value is UNSET and key == "extra" and not self._exact:
            return (
                "a Parquet file's unknown keys are there, so keep its goldenspec_exact column too"
            )
        meant, roles = column.meant, ROLES[self.shape.kind]
        if column.keys == (key,) and not column.is_field and column.value is UNSET and not meant:
            if any(field_named(kind, key) for kind in KINDS):
                return "it belongs to the other kind of golden, so check the file"
            meant = (
                roles.answer
                if is_sure_answer(key)
                else roles.question
                if is_sure_question(key)
                else None
            )
        return meant and f"use --map {printable(shell_word(f'{meant}={key}'))} if you meant that"


def _is_broken_array(value: Any) -> bool:
    """Whether text looks like a JSON array but does not parse. Splitting it would give junk."""
    return (
        type(value) is str
        and bool(_ARRAY_FRAGMENT.search(value))
        and type(embedded.unpacked(value)) is not list
    )
