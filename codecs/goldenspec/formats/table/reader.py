"""The cell rules for reading: from a table's text cells to records, for every table format."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from msgspec import UNSET

from goldenspec.core import (
    LIST_DELIMITER,
    Batch,
    ColumnFrame,
    Location,
    Locator,
    Position,
    RecordReader,
    embedded,
    text_lists,
)
from goldenspec.core.columns import Column, is_absent, present, scatter
from goldenspec.core.limits import MAX_COLUMNS, TOO_WIDE
from goldenspec.core.shapes import SINGLE_TURN, ListOf, Object, normalize_key
from goldenspec.core.text_lists import WHITESPACE
from goldenspec.formats.table.header import EMPTY_FIELDS, JSON_SUFFIX, Row, is_empty_fields
from goldenspec.problems import Path, show

# Gives the position of a cell, from its row in the batch and its column (None for the whole row).
Locate = Callable[[int, int | None], Position]

_CELLS_IN_BATCH = 2**18
_AMOUNT = re.compile(r"[-+0-9.,%$€£ ]*|=.*")
_BOOLEAN = re.compile("TRUE|FALSE|True|False")
_TOTAL = re.compile(
    r"(?:(?:grand |sub-?)?total[se]?|sum|summe|gesamt|итого|合计|合計|总计|합계)[:0-9., ]*",
    re.IGNORECASE,
)


class Table:
    """Reads the rows under one header."""

    def __init__(self, header: Row, reader: RecordReader, *, decimal_comma: bool = False) -> None:
        self.header = header
        self.width = len(header.cells)
        self.reader = reader
        self.decimal_comma = decimal_comma
        if self.width > MAX_COLUMNS:
            reader.report.abort("too-large", TOO_WIDE, header.line)
        named = [(i, cell) for i, cell in enumerate(header.cells) if cell.strip(WHITESPACE)]
        self._named = {index for index, _ in named}
        self.indices: dict[str, int] = {}
        self._empty_fields: int | None = None
        for index, heading in named:
            self._add_column(index, heading)
        self.json_keys = {
            key for key, index in self.indices.items() if header.cells[index].endswith(JSON_SUFFIX)
        }
        reader.headings = list(self.indices)
        self._by_normal_key = {normalize_key(key): key for key in self.indices}

    def _add_column(self, index: int, heading: str) -> None:
        report, line = self.reader.report, self.header.line
        key = heading.removesuffix(JSON_SUFFIX)
        is_reserved = is_empty_fields(heading)
        is_repeated = self._empty_fields is not None if is_reserved else key in self.indices
        if is_repeated:
            message = f"two columns are named {show(key)}; rename or delete one"
            report.abort("duplicate-column", message, line)
        if not is_reserved:
            self.indices[key] = index
            return
        self._empty_fields = index
        if heading != EMPTY_FIELDS:
            report.add("spelling", f"the column {show(heading)} is read as {EMPTY_FIELDS}", line)

    def holds_objects(self, index: int) -> bool:
        """Whether a column is sure to be read as arrays of objects. Its JSON may then be bytes."""
        kind = self.reader.kind
        if kind is None or self.reader.layout.translates or index >= self.width:
            return False
        field = kind.fields.get(self.header.cells[index])
        if field is None:
            return False
        return isinstance(field.shape, ListOf) and isinstance(field.shape.item, Object)

    def is_blank(self, cells: Sequence[str]) -> bool:
        if len(cells) == 1 and self.width > 1:  # a line of spaces is blank too
            return not cells[0].strip(WHITESPACE)
        return not any(cells)

    def read_rows(
        self, rows: Sequence[Sequence[str]], locate: Locate, broken: Collection[int] = ()
    ) -> Iterator[Batch]:
        """Read rows of any width, none of them blank. A blank cell is an empty string.

        The `broken` ones have been reported, and are checked for nothing else.
        """
        step = max(1, _CELLS_IN_BATCH // self.width)
        for first in range(0, len(rows), step):
            skipped = [row - first for row in broken if first <= row < first + step]
            yield self._read_some_rows(rows[first : first + step], _shifted(locate, first), skipped)

    def _read_some_rows(
        self, rows: Sequence[Sequence[str]], locate: Locate, broken: Collection[int]
    ) -> Batch:
        width = self.width
        ragged = [index for index, row in enumerate(rows) if len(row) != width]
        if ragged:
            rows = [_padded(row, width) for row in rows]
        columns = [[cell or None for cell in cells] for cells in zip(*rows, strict=True)]
        return self.read_columns(columns, locate, ragged, broken)

    def read_columns(
        self,
        cells: list[Column],
        locate: Locate,
        ragged: Sequence[int] = (),
        broken: Collection[int] = (),
    ) -> Batch:
        """Read columns, at least as many as the header has. A blank cell is None."""
        batch = self.reader.start(_Cells(self, cells, locate))
        batch.invalid.update(broken)
        batch.abandoned.update(broken)
        at = batch.records
        self.check_cells(at)
        for index, column in enumerate(cells):
            if index not in self._named and not is_absent(column):
                self._check_unnamed(index, column, at)
        at.report("dialect", ragged, f"the row does not have the header's {self.width} cells")
        self._check_repeated_header(cells, at)
        self._note_total_row(cells, batch)
        columns = {key: cells[index] for key, index in self.indices.items()}
        for key in self.json_keys:
            columns[key] = _parse_json_cells(columns[key], at.key(key))
        if self._empty_fields is not None:
            self._mark_empty(cells[self._empty_fields], columns, at)
        frame = ColumnFrame(columns, len(cells[0]), self.header.line, self.json_keys)
        return self.reader.from_frame(batch, frame)

    def check_cells(self, at: Location) -> None:
        """A format overrides this to report the cells that it could not turn into text."""

    def _check_repeated_header(self, cells: list[Column], at: Location) -> None:
        """Joining files, or appending to one, leaves a header among the rows."""
        named = [(cells[index], self.header.cells[index]) for index in sorted(self._named)]
        if len(named) < 2:
            return
        # Try the second column first, because a cell of the first may have a byte order mark.
        second_column, second_name = named[1]
        if second_name in second_column:
            rows = (
                row
                for row in range(len(cells[0]))
                if all((column[row] or "").strip('\ufeff"') == name for column, name in named)
            )
            at.report("odd-row", rows, "the row repeats the header, but is a record; delete it")

    def _note_total_row(self, cells: list[Column], batch: Batch) -> None:
        """Spreadsheets often close with a row of sums. Only the file's last row counts."""
        if not cells[0]:
            return
        label, *rest = [column[-1] for column in cells if column[-1]] or [""]
        self.reader.total_row = None
        if _fits(_TOTAL, label) and all(_fits(_AMOUNT, cell) for cell in rest):
            message = f"the last row, {show(label)}, looks like a sum, but is a record; delete it"
            self.reader.total_row = batch.problem("odd-row", message, len(cells[0]) - 1)

    def _check_unnamed(self, index: int, cells: Column, at: Location) -> None:
        rows = list(present(cells))
        if index == 0:
            numbered = {row for row in rows if cells[row].isascii() and cells[row].isdigit()}
            message = "the first column has no name: its row numbers are not part of the records"
            at.report("outside-data", sorted(numbered), message)
            rows = [row for row in rows if row not in numbered]
        advice = "put a cell that holds the separator in quotes, or give the column a name"
        at.report(
            "extra-cell", rows, lambda r: f"{show(cells[r])} is under no column name; {advice}"
        )
        at.batch.abandoned.update(rows)  # their other cells have probably shifted

    def _mark_empty(self, cells: Column, columns: dict[str, Column], at: Location) -> None:
        """Turn the blank cells that `empty_fields` names into "". A list field reads that as []."""
        rows = list(present(cells))
        texts: Any = SINGLE_TURN.fields["context"].shape  # any list of texts would do
        at = at.key(EMPTY_FIELDS).only(rows)
        lists = text_lists.split_texts(texts, [cells[row] for row in rows], at, LIST_DELIMITER)
        respelled: dict[int, str] = {}
        for index, (row, names) in enumerate(zip(rows, lists, strict=True)):
            for name in names:
                key = name if name in columns else self._by_normal_key.get(normalize_key(name))
                if key in columns and key not in self.json_keys and columns[key][row] is None:
                    columns[key][row] = ""
                    if name != key:
                        respelled[index] = f"{show(name)} is read as the column {show(key)}"
        at.report("spelling", respelled, respelled.__getitem__)


class _Cells(Locator):
    is_table = True

    def __init__(self, table: Table, cells: list[Column], locate: Locate) -> None:
        self.decimal_comma = table.decimal_comma
        self.json_keys = table.json_keys
        self._indices = table.indices
        self._cells = cells
        self._locate = locate

    def locate(self, row: int, path: Path) -> Position:
        return self._locate(row, self._indices.get(str(path[0])) if path else None)

    def as_spelled(self, row: int) -> Any:
        return {key: self._cells[index][row] for key, index in self._indices.items()}


def _fits(pattern: re.Pattern[str], cell: str | bytes) -> bool:
    return isinstance(cell, str) and pattern.fullmatch(cell.strip()) is not None


def _padded(row: Sequence[str], width: int) -> list[str]:
    """Exactly `width` cells, and then one more: the first filled cell beyond them, if any."""
    padding = [""] * (width - len(row))
    beyond = next(filter(None, row[width:]), "")
    return [*row[:width], *padding, beyond]


def _shifted(locate: Locate, first: int) -> Locate:
    return lambda row, column: locate(first + row, column)


def _parse_json_cells(cells: Column, at: Location) -> Column:
    rows = list(present(cells))
    texts, at = [cells[row] for row in rows], at.only(rows)
    # Spreadsheets save true as TRUE, and pandas as True.
    respelled = [i for i, text in enumerate(texts) if len(text) < 6 and _BOOLEAN.fullmatch(text)]
    for index in respelled:
        texts[index] = texts[index].lower()
    at.report("dialect", respelled, "this is read as a boolean; write it in lower case")
    values = embedded.parse_all(texts, at)
    return scatter([UNSET if value is None else value for value in values], rows, list(cells))
