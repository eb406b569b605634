"""Reads the rows of a sheet as records, by the rules that all tables share."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter
from typing import IO

from goldenspec.core import Batch, Location, Position, RecordReader
from goldenspec.core.columns import Column
from goldenspec.core.limits import MAX_RECORD_BYTES, TOO_LARGE
from goldenspec.core.shapes import KINDS, Number, normalize_key
from goldenspec.core.text_lists import WHITESPACE
from goldenspec.formats.table.header import JSON_SUFFIX, Row, accept_header, best_header
from goldenspec.formats.table.reader import Table
from goldenspec.formats.xlsx.cells import Cell, Fault, Merge, SheetRow, cell_name, shown
from goldenspec.formats.xlsx.package import Package, damage_reported
from goldenspec.formats.xlsx.sheets import ALL_SHEETS, Sheet, choose_sheets, parse_rest
from goldenspec.formats.xlsx.values import Typed
from goldenspec.problems import show

_SHEET_KEY = "sheet"  # the unknown key that says which of several sheets a golden is from
_CELLS_IN_BATCH = 2**15
_CHARACTERS_IN_BATCH = 2**21
_line = attrgetter("line")


def read_workbook(stream: IO[bytes], reader: RecordReader) -> Iterator[Batch]:
    most = reader.options.max_bytes
    # A zip archive is read from its end, and a pipe cannot seek.
    data = stream.read() if most is None else stream.read(most + 1)
    reader.add_size(len(data))
    with damage_reported(reader.report):
        sheets = choose_sheets(Package(data, reader), reader)
    if reader.options.sheet != ALL_SHEETS:
        yield from _read_sheet(sheets[0], reader)
        return
    while sheets:
        sheet = sheets.pop(0)  # so that its cells are freed once it is read
        reader.start_sheet(sheet.name)
        for batch in _read_sheet(sheet, reader):
            key = _SHEET_KEY
            while key in reader.headings:
                key = f"source_{key}"
            for golden in batch.goldens:
                golden.extra = {**golden.extra, key: sheet.name}
            yield batch
    reader.start_sheet(None)


def _read_sheet(sheet: Sheet, reader: RecordReader) -> Iterator[Batch]:
    with damage_reported(reader.report):
        parse_rest(sheet, reader.report)
    if not sheet.head:
        return
    if names := reader.options.header:
        header_row, rows = SheetRow(sheet.head[0].line, dict(enumerate(names))), sheet.cells.rows
    else:
        header = accept_header(best_header(sheet.head, reader), sheet.head, reader)
        start = bisect_left(sheet.cells.rows, header.line, key=_line)
        header_row, *rows = sheet.cells.rows[start:]
    with damage_reported(reader.report):
        _fill_merged(rows, sheet.cells.merges)
    if reader.options.max_bytes is not None:  # one stored text may stand in any number of cells
        reader.add_size(sum(len(cell) for row in rows for cell in row.cells.values()))
    table = _SheetTable(header_row, reader)
    yield from map(table.read, _batches(rows, max(1, _CELLS_IN_BATCH // table.width)))


def _batches(rows: list[SheetRow], most_rows: int) -> Iterator[list[SheetRow]]:
    """A batch's text is limited too, since a small file can repeat a long string in every row."""
    first = size = 0
    for end, row in enumerate(rows, 1):
        size += sum(map(len, row.cells.values()))
        if size >= _CHARACTERS_IN_BATCH or end - first == most_rows or end == len(rows):
            yield rows[first:end]
            first, size = end, 0


def _fill_merged(rows: list[SheetRow], merges: list[Merge]) -> None:
    """A cell that is merged down several records belongs to each of them."""
    for above, below in pairwise(sorted(merges)):
        if above.left == below.left and above.bottom >= below.top:
            raise ValueError(f"merged cells overlap at {cell_name(below.top, below.left)}")
    for merge in merges:
        start = bisect_left(rows, merge.top, key=_line)
        spanned = rows[start : bisect_right(rows, merge.bottom, key=_line)]
        starts_here = spanned and spanned[0].line == merge.top
        seen = spanned[0].cells.get(merge.left) if starts_here else None
        for row in spanned:
            _flag_hidden(row, merge, seen)
            if seen:
                row.cells.setdefault(merge.left, seen)


def _flag_hidden(row: SheetRow, merge: Merge, seen: Cell | None) -> None:
    """Mark as faults any values hidden under a merged cell, which LibreOffice can keep."""
    covered = range(merge.left, merge.right + 1)
    for column in min(covered, row.cells, key=len):  # either may be very long
        if column in covered and row.cells.get(column, seen) != seen:
            name = cell_name(merge.top, merge.left)
            message = f"has a value that is hidden under the merged {name}; unmerge them"
            row.cells[column] = Fault("ambiguous", message)


class _SheetTable(Table):
    """A table of the first column and the named ones. Blank columns between them cost nothing."""

    def __init__(self, header: SheetRow, reader: RecordReader) -> None:
        for column, cell in header.cells.items():
            if isinstance(cell, Fault):
                message = f"cell {cell_name(header.line, column)} {cell.message}"
                reader.report.abort(cell.code, message, header.line)
        headings = {column: shown(cell) for column, cell in header.cells.items()}
        self._column_names = {
            c: heading for c, heading in headings.items() if heading.strip(WHITESPACE)
        }
        self._headings = {0: ""} | self._column_names
        self._value_columns = {c for c, h in self._column_names.items() if _holds_values(h, reader)}
        self._rows: Sequence[SheetRow] = ()
        self._faults: list[tuple[int, int, Fault]] = []  # row of the batch, column, fault
        super().__init__(Row(header.line, list(self._headings.values())), reader)

    def read(self, rows: Sequence[SheetRow]) -> Batch:
        self._rows, self._faults = rows, []
        self._find_unnamed_cells()
        columns = [self._texts(column) for column in self._headings]
        self._require_small_rows(columns)
        return self.read_columns(columns, lambda row, _: Position(rows[row].line))

    def check_cells(self, at: Location) -> None:
        for row, column, fault in self._faults:
            heading = self._column_names.get(column)
            location = at.key(heading.removesuffix(JSON_SUFFIX)) if heading else at
            name = cell_name(self._rows[row].line, column)
            location.report(fault.code, [row], f"cell {name} {fault.message}")
        at.batch.abandoned.update(row for row, _, _ in self._faults)

    def _find_unnamed_cells(self) -> None:
        """A cell under no column name is a fault, unless it is a row number as pandas writes."""
        named = self._column_names.keys()
        for index, row in enumerate(self._rows):
            if row.cells.keys() <= named:
                continue
            for column in sorted(row.cells.keys() - named):
                text = shown(row.cells[column])
                is_row_number = column == 0 and text.isascii() and text.isdigit()
                if not is_row_number:
                    del row.cells[column]
                    advice = f"name the column in row {self.header.line}, or clear the cell"
                    message = f"({show(text)}) is under no column name; {advice}"
                    self._faults.append((index, column, Fault("extra-cell", message)))

    def _texts(self, column: int) -> Column:
        cells = [row.cells.get(column) for row in self._rows]
        if set(map(type, cells)) <= {str, type(None)}:
            return cells
        return [cell and self._text(cell, row, column) for row, cell in enumerate(cells)]

    def _text(self, cell: Cell, row: int, column: int) -> str | None:
        if isinstance(cell, Fault):
            self._faults.append((row, column, cell))
            return None
        if isinstance(cell, Typed) and column in self._value_columns:
            return cell.json
        return shown(cell)

    def _require_small_rows(self, columns: list[Column]) -> None:
        if sum(map(_text_length, columns)) > MAX_RECORD_BYTES:
            for row, cells in zip(self._rows, zip(*columns, strict=True), strict=True):
                if _text_length(cells) > MAX_RECORD_BYTES:
                    self.reader.report.abort("too-large", TOO_LARGE, row.line)


def _text_length(cells: Sequence[str | None]) -> int:
    return sum(map(len, filter(None, cells)))


def _holds_values(heading: str, reader: RecordReader) -> bool:
    """Whether a column takes a cell's value (0.5, true) and not the text shown (50%, TRUE)."""
    return heading.endswith(JSON_SUFFIX) or any(
        normalize_key(heading) == normalize_key(reader.layout.sources.get(name, name))
        for kind in KINDS
        for name, field in kind.fields.items()
        if isinstance(field.shape, Number)
    )
