"""Reads CSV and TSV a block of whole rows at a time.

A regular block is split straight into columns. Any other is split into rows.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import compress, filterfalse
from operator import attrgetter
from typing import IO

from goldenspec.core import Batch, Position, RecordReader
from goldenspec.core.columns import Column
from goldenspec.core.limits import MAX_RECORD_BYTES, TOO_LARGE
from goldenspec.formats.csv.dialect import open_table
from goldenspec.formats.csv.regular import RegularRows, split_regular
from goldenspec.formats.csv.syntax import Syntax, unguard_all
from goldenspec.formats.csv.widths import RowWidths, report_rows
from goldenspec.formats.table.header import Row
from goldenspec.formats.table.reader import Table
from goldenspec.formats.window import Cursor, Window, cursors_at, encoding_message
from goldenspec.problems import Problem

_SPARE_COLUMNS = 16  # rows that are wider than the header by more do not count as regular

_UNCLOSED = 'a quote opens in this row and never closes; close it, and write "" for a " inside'
_CUT_QUOTES = (
    "a space stands before an opening quote, so the quoted text is cut at its separator; "
    "delete the space, or put each of the cells in quotes"
)
_STRAY = (
    "a quoted cell that opens in this row ends on line {line} with text after the quote; "
    'close the cell where it ends, and write "" for a " inside'
)


def read_table(stream: IO[bytes], reader: RecordReader, separator: bytes) -> Iterator[Batch]:
    window = Window(stream, reader, blocks=2)  # each batch has a fixed cost
    if (opened := open_table(window, reader, separator)) is None:
        return
    table, syntax = opened
    widths = RowWidths(table.width, reader)
    for block in blocks(window, table, syntax):
        yield from block.read(widths)


def blocks(window: Window, table: Table, syntax: Syntax) -> Iterator["Block"]:
    """Cut the rest of the file between rows. A broken quote stops the reading."""
    widths = range(table.width, table.width + _SPARE_COLUMNS + 1)
    window.fill()
    while window.data:
        regular = split_regular(window.data, syntax, widths, ended=window.ended)
        if size := regular.size if regular else syntax.whole_rows(window.data, ended=window.ended):
            if size > MAX_RECORD_BYTES:
                _require_small_rows(window, syntax, size)
            yield Block(window.data[:size], window.later_cursor(), table, syntax, regular)
            window.consume(size)
            window.fill()
        elif (stray := syntax.broken_quote(window.data)) is not None:
            line = window.cursor.after(window.data[:stray]).line
            window.abort("invalid-csv", _STRAY.format(line=line))
        elif window.ended:
            window.abort("invalid-csv", _UNCLOSED)
        else:
            window.grow(advice=f"{TOO_LARGE}, or look for a quote that never closes")


def _require_small_rows(window: Window, syntax: Syntax, size: int) -> None:
    for offset, row in syntax.rows(window.data[:size]):
        if len(row) > MAX_RECORD_BYTES:
            window.abort("too-large", TOO_LARGE, offset)


class Block:
    """Whole rows with valid quotes. If they are `regular`, they come already split."""

    def __init__(
        self,
        data: bytes,
        cursor: Callable[[], Cursor],
        table: Table,
        syntax: Syntax,
        regular: RegularRows | None,
    ) -> None:
        self._data = data
        self._cursor = cursor
        self._table = table
        self._syntax = syntax
        self._regular = regular

    def read(self, widths: RowWidths) -> Iterator[Batch]:
        regular = self._regular
        if (not regular or regular.has_bare_quote) and b' "' in self._data:
            self._check_spaces_before_quotes()
        columns = self._decoded(regular.columns) if regular else None
        if columns is None:
            yield from self._read_rows(widths)
        else:
            yield self._read_columns(columns, widths)

    def typed_rows(self) -> Iterator[Row]:
        """The rows that are not blank, as a person typed them: formula guards are still on."""
        return (Row(self._line(row), cells) for row, cells in enumerate(self._rows))

    def _read_rows(self, widths: RowWidths) -> Iterator[Batch]:
        undecoded = self._check_encoding()
        rows = self._rows
        ends_in_row = bool(rows) and rows[-1] is self._all_rows[-1]
        unended = ends_in_row and not self._data.endswith((b"\n", b"\r"))
        widths.check_rows(rows, self._line, unended=unended)
        if b"'" in self._data:
            rows = list(map(unguard_all, rows))
        return self._table.read_rows(rows, self._locate, undecoded)

    def _read_columns(self, columns: list[Column], widths: RowWidths) -> Batch:
        if not all(columns[0]):  # some rows may be blank
            filled = list(map(any, zip(*columns, strict=True)))
            columns = [list(compress(cells, filled)) for cells in columns]
        widths.check_columns(columns, self._line)
        ragged = () if len(columns) == self._table.width else range(len(columns[0]))
        return self._table.read_columns(columns, self._locate, ragged)

    def _check_spaces_before_quotes(self) -> None:
        """Report quoted text that a space before its quote has cut into several cells.

        If that makes the row wider than the header, it is reported as an extra cell instead.
        """
        cut = [
            row
            for row, (_, text) in enumerate(self.texts)
            if len(self._rows[row]) <= self._table.width and self._syntax.cuts_quotes(text)
        ]
        report_rows(self._table.reader, "ambiguous", cut, self._line, _CUT_QUOTES)

    def _decoded(self, columns: list[list[bytes]]) -> list[Column] | None:
        """The columns as text, or None if a cell is not UTF-8. Reading by rows then reports it."""
        try:
            return [self._values(index, cells) for index, cells in enumerate(columns)]
        except UnicodeDecodeError:
            return None

    def _values(self, index: int, cells: list[bytes]) -> Column:
        if not any(cells):
            return [None] * len(cells)
        starts = {cell[0] for cell in cells if cell}
        if starts == {ord("[")} and self._table.holds_objects(index):
            for cell in filterfalse(bytes.isascii, cells):
                cell.decode()  # only a check, as msgspec parses the bytes
            return [cell or None for cell in cells]
        texts = [cell.decode() if cell else None for cell in cells]
        return unguard_all(texts) if ord("'") in starts else texts

    @cached_property
    def _all_rows(self) -> list[list[str]]:
        return self._syntax.split(self._data)

    @cached_property
    def _rows(self) -> list[list[str]]:
        """The cells of each row that is not blank."""
        return [cells for cells in self._all_rows if not self._is_blank(cells)]

    @cached_property
    def texts(self) -> list[tuple[int, bytes]]:
        """The offset and text of each of `_rows`. Only a problem or an edit needs them."""
        rows = zip(self._syntax.rows(self._data), self._all_rows, strict=True)
        return [text for text, cells in rows if not self._is_blank(cells)]

    @cached_property
    def _starts(self) -> list[Cursor]:
        return cursors_at(self._data, [offset for offset, _ in self.texts], self._cursor())

    def _is_blank(self, cells: list[str]) -> bool:
        return self._table.is_blank(unguard_all(cells) if len(cells) == 1 else cells)

    def _line(self, row: int) -> int:
        return self._starts[row].line

    def _locate(self, row: int, column: int | None) -> Position:
        start, text = self._starts[row], self.texts[row][1]
        cell = start.after(text[: self._syntax.cell_offset(text, column)]) if column else start
        return Position(start.line, cell.column if cell.line == start.line else None)

    def _check_encoding(self) -> set[int]:
        """Report the lines that are not UTF-8, and return their rows."""
        if _first_bad_byte(self._data) is None:
            return set()
        lines = self._data.splitlines()
        bad = [index for index, line in enumerate(lines) if _first_bad_byte(line) is not None]
        reader = self._table.reader

        def describe(index: int) -> Problem:
            line = self._cursor().line + index
            column = (_first_bad_byte(lines[index]) or 0) + 1
            row = bisect_right(self._starts, line, key=attrgetter("line")) - 1
            message = encoding_message("utf-8")
            return reader.report.problem(
                "invalid-encoding", message, line, column, reader.count + row
            )

        reader.report.add_each("invalid-encoding", (), bad, describe)
        return {
            row for row, (_, text) in enumerate(self.texts) if _first_bad_byte(text) is not None
        }


def _first_bad_byte(data: bytes) -> int | None:
    try:
        data.decode()
    except UnicodeDecodeError as error:
        return error.start
    return None
