"""Reads CSV and TSV a block of whole rows at a time."""

import codecs
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import compress
from operator import attrgetter
from typing import IO, Any

from goldenspec.core import Batch, Position, RecordReader
from goldenspec.core.columns import Column, flatten
from goldenspec.core.limits import MAX_RECORD_BYTES, TOO_LARGE
from goldenspec.formats.csv import syntax as csv_syntax
from goldenspec.formats.csv.dialect import open_table
from goldenspec.formats.csv.guards import unguard, unguard_all
from goldenspec.formats.csv.syntax import Syntax
from goldenspec.formats.csv.widths import RowWidths, report_rows
from goldenspec.formats.table.reader import Table
from goldenspec.formats.window import Cursor, Window, cursors_at, encoding_message
from goldenspec.problems import Problem

SMALL_BLOCK = 2**17  # below this, importing and calling pyarrow costs more than it saves
_UNUSED_SEPARATOR = b"\x1f"
_SPARE_COLUMNS = 16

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
    window = Window(stream, reader, blocks=4)  # each call to pyarrow has a fixed cost
    if (opened := open_table(window, reader, separator)) is None:
        return
    table, syntax = opened
    strict = csv_syntax.syntax(syntax.separator, spaced=syntax.spaced, strict=True)
    widths = RowWidths(table.width, reader)
    window.fill()
    while window.data:
        plain = strict.whole_rows(window.data, ended=window.ended)
        if size := plain or syntax.whole_rows(window.data, ended=window.ended):
            if size > MAX_RECORD_BYTES:
                _require_small_rows(window, syntax, size)
            block = _Block(window.data[:size], window.later_cursor(), table, syntax)
            if not plain:
                block.check_bare_quotes()
            yield from block.read(widths)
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


class _Block:
    """Whole rows with sound quoting."""

    def __init__(
        self, data: bytes, cursor: Callable[[], Cursor], table: Table, syntax: Syntax
    ) -> None:
        self._data = data
        self._cursor = cursor
        self._table = table
        self._syntax = syntax

    def read(self, widths: RowWidths) -> Iterator[Batch]:
        columns = self._columns() if len(self._data) >= SMALL_BLOCK else None
        if columns is None:
            self._check_encoding()
            rows = [cells for _, _, cells in self._rows]
            offset, last, _ = self._rows[-1] if rows else (0, b"", [])
            widths.check_rows(rows, self._line, unended=offset + len(last) == len(self._data))
            if b"'" in self._data:
                rows = [list(map(unguard, cells)) for cells in rows]
            yield from self._table.read_rows(rows, self._locate)
            return
        if not all(columns[0]):
            filled = list(map(any, zip(*columns, strict=True)))
            columns = [list(compress(cells, filled)) for cells in columns]
        widths.check_columns(columns, self._line)
        ragged = range(len(columns[0]) if len(columns) != self._table.width else 0)
        yield self._table.read_columns(columns, self._locate, ragged)

    def check_bare_quotes(self) -> None:
        if b' "' not in self._data:
            return
        cut = [
            row
            for row, (_, text, cells) in enumerate(self._rows)
            if len(cells) <= self._table.width and self._syntax.cuts_quotes(text)
        ]
        report_rows(self._table.reader, "ambiguous", cut, self._line, _CUT_QUOTES)

    def _columns(self) -> list[Column] | None:
        """The cells as pyarrow parses them, or None if the rows are not fit for it."""
        import pyarrow
        from pyarrow import csv

        data, separator = self._data, self._syntax.separator
        first = next(self._syntax.rows(data), (0, b""))[1]
        width = len(self._syntax.cells(first))
        if (
            not 0 <= width - self._table.width <= _SPARE_COLUMNS
            or data.startswith(codecs.BOM_UTF8)  # pyarrow would drop it from the cell
            or self._syntax.spaced
            or (not separator and _UNUSED_SEPARATOR in data)
        ):
            return None
        try:
            parsed = csv.read_csv(
                pyarrow.BufferReader(data),
                csv.ReadOptions(
                    use_threads=False,
                    block_size=len(data) + 1,
                    column_names=list(map(str, range(width))),
                ),
                csv.ParseOptions(
                    delimiter=(separator or _UNUSED_SEPARATOR).decode(), newlines_in_values=True
                ),
                csv.ConvertOptions(
                    default_column_type=pyarrow.string(),
                    strings_can_be_null=True,
                    null_values=[""],
                    check_utf8=False,  # making the Python strings checks it
                ),
            )
            return [self._values(index, cells) for index, cells in enumerate(parsed.columns)]
        except (pyarrow.ArrowInvalid, UnicodeDecodeError):
            return None

    def _values(self, index: int, cells: Any) -> Column:
        if cells.null_count == len(cells):
            return [None] * len(cells)
        if self._table.holds_objects(index):  # msgspec would only encode the text again
            encoded = flatten(chunk.view("binary").to_pylist() for chunk in cells.chunks)
            if all(cell.startswith(b"[") for cell in encoded if cell):
                cells.validate(full=True)  # the UTF-8
                return encoded
        values: Column = cells.to_pylist()
        return unguard_all(values) if b"'" in self._data else values

    @cached_property
    def _rows(self) -> list[tuple[int, bytes, list[str]]]:
        """The offset, text and cells of each row that is not blank."""
        rows = (
            (offset, row, self._syntax.cells(row)) for offset, row in self._syntax.rows(self._data)
        )
        return [row for row in rows if not self._table.is_blank(row[2])]

    @cached_property
    def _starts(self) -> list[Cursor]:
        return cursors_at(self._data, [offset for offset, _, _ in self._rows], self._cursor())

    def _line(self, row: int) -> int:
        return self._starts[row].line

    def _locate(self, row: int, column: int | None) -> Position:
        start, text = self._starts[row], self._rows[row][1]
        cell = start.after(text[: self._syntax.cell_offset(text, column)]) if column else start
        return Position(start.line, cell.column if cell.line == start.line else None)

    def _check_encoding(self) -> None:
        if _first_bad_byte(self._data) is None:
            return
        lines = self._data.splitlines()
        bad = [index for index, line in enumerate(lines) if _first_bad_byte(line) is not None]
        reader = self._table.reader

        def describe(index: int) -> Problem:
            line, column = self._cursor().line + index, (_first_bad_byte(lines[index]) or 0) + 1
            row = bisect_right(self._starts, line, key=attrgetter("line")) - 1
            message = encoding_message("utf-8")
            return reader.report.problem(
                "invalid-encoding", message, line, column, reader.count + row
            )

        reader.report.add_each("invalid-encoding", (), bad, describe)


def _first_bad_byte(data: bytes) -> int | None:
    try:
        data.decode()
    except UnicodeDecodeError as error:
        return error.start
    return None
