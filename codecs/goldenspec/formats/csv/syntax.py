"""CSV's syntax: where rows and cells end, and the apostrophe that guards a formula.

The `csv` module splits cells, but only of whole rows whose quotes were checked here. It does not
say where a cell starts, which a problem's location needs.
"""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from goldenspec.core.columns import Column

RISKY_STARTS = "'=+-@\t\r"  # a cell that starts with one of these may need a guard

_GUARDED = re.compile(r"'+[=+\-@\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-][0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
_IN_QUOTES = rb'[^"]*+(?:""[^"]*+)*+'
_QUOTED = rb'"%s"' % _IN_QUOTES
_UNUSED_SEPARATOR = b"\x1f"
_LONG_LINE = 800  # longer lines are split faster by the patterns than by the `csv` module


class Syntax:
    """The patterns for one separator. A table of one column has none: `separator` is empty.

    If it is `spaced`, one space after a separator is part of the separator. If it is `strict`,
    a cell that does not start with a quote must not hold one.
    """

    def __init__(self, separator: bytes, spaced: bool, strict: bool) -> None:
        self.separator = separator
        self.spaced = spaced
        edge = re.escape(separator) + rb"\r\n"  # the bytes that end a cell
        between = re.escape(separator) or rb"(?!)"  # (?!) never matches
        cell_start = rb"(?<![^%s])" % edge
        inside_cell = rb"(?<=[^%s])" % edge
        if spaced:
            cell_start = rb"(?:%s|(?<=%s ))" % (cell_start, between)
            inside_cell += rb"(?<!%s )" % between
            between += rb" ?+"
        if strict:
            inside_cell = rb"(?!)"
        cell = rb'(?>%s|(?!")[^%s%s]*+)' % (_QUOTED, b'"' if strict else b"", edge)
        cells = rb"%s(?:(?>%s%s))*+" % (cell, between, cell)
        self.row = re.compile(rb"(%s)(?:\r\n?|\n|\Z)" % cells)
        opening = rb'"(?<![^%s]")' % edge  # with the quote first, a search for it is fast
        self.opening_quote = re.compile(opening)
        self.quoted_cell = re.compile(rb'%s(%s)"(?![^%s])' % (opening, _IN_QUOTES, edge))
        self._rest_of_row = re.compile(rb'(?:%s|(?!"))%s' % (cell_start, self.row.pattern))
        self._cut_quotes = re.compile(
            rb'(?:%s%s)+? +"[^"%s]*+%s[^"]*+" *(?:%s|\Z)' % (cell, between, edge, between, between)
        )
        self._ended_rows = re.compile(rb"(?:(?>%s(?:\r?\n|\r(?=[^\n]))))*+" % cells)
        # A quote is valid around a whole cell, or in the middle of an unquoted one. Skipping from
        # quote to quote is several times faster than matching every cell.
        quotes = rb'%s%s(?![^%s])|%s"' % (cell_start, _QUOTED, edge, inside_cell)
        self._valid_quotes = re.compile(rb'[^"]*+(?:(?>(?:%s)[^"]*+))*+' % quotes)
        self._cell = re.compile(rb"(%s)(?:%s|\Z)" % (cell, between))

    def whole_rows(self, data: bytes, *, ended: bool) -> int:
        """The size of some whole, valid rows at the start of the data: 0 if there are none."""
        # Aim at a line break a little before the end. If it turns out to be inside a quoted cell,
        # the rest of that row is probably in the data too.
        target = len(data) if ended else data.rfind(b"\n", 0, len(data) * 15 // 16) + 1
        stop = _end(self._valid_quotes, data, target) if b'"' in data else target
        if stop == target > 0:
            return stop
        rest = self._rest_of_row.match(data, stop)
        if target and rest and (ended or rest.end() < len(data)):
            return rest.end()
        return _end(self._ended_rows, data, len(data))

    def broken_quote(self, data: bytes) -> int | None:
        """The offset of the text that follows a closing quote in the first row, if any does."""
        closed = re.compile(_QUOTED).match(data, _end(self._valid_quotes, data, len(data)))
        return closed.end() if closed and closed.end() < len(data) else None

    def cuts_quotes(self, row: bytes) -> bool:
        """Whether a space before an opening quote lets a separator cut the quoted text in two."""
        return self._cut_quotes.match(row) is not None

    def _delimiter(self, data: bytes) -> str | None:
        """The delimiter with which the `csv` module splits this data rightly, if there is one."""
        if self.spaced or (not self.separator and _UNUSED_SEPARATOR in data):
            return None
        return (self.separator or _UNUSED_SEPARATOR).decode()

    def split(self, data: bytes) -> list[list[str]]:
        """The cells of each row of valid data, except for empty lines."""
        delimiter = self._delimiter(data)
        if delimiter and b"\n" in data[:_LONG_LINE]:
            lines = io.StringIO(data.decode(errors="replace"), newline="")
            # The module refuses a cell over its field limit. We leave that limit alone, because
            # the whole process shares it.
            with suppress(csv.Error):
                return list(filter(None, csv.reader(lines, delimiter=delimiter)))
        return [self.cells(row) for _, row in self.rows(data)]

    def rows(self, data: bytes) -> Iterator[tuple[int, bytes]]:
        """The offset and text of each row that `split` gives."""
        return ((row.start(), row[1]) for row in self.row.finditer(data) if row[1])

    def cells(self, row: bytes) -> list[str]:
        """The cells of one row, of any length and in any dialect."""
        text, separator = row.decode(errors="replace"), self.separator.decode()
        if '"' not in text and not self.spaced:
            return text.split(separator) if separator else [text]
        cells = (cell.decode(errors="replace") for cell in self.typed_cells(row))
        return [cell[1:-1].replace('""', '"') if cell[:1] == '"' else cell for cell in cells]

    def typed_cells(self, row: bytes) -> list[bytes]:
        """The cells of one row, with their quotes."""
        cells = self._cell.findall(row)
        endings = (self.separator, self.separator + b" ") if self.spaced else (self.separator,)
        if row and not (self.separator and row.endswith(endings)):
            cells.pop()  # the pattern also matches the empty string after the last cell
        return cells

    def cell_offset(self, row: bytes, index: int) -> int:
        starts = [cell.start() for cell in self._cell.finditer(row)]
        return starts[min(index, len(starts) - 1)]


@cache
def syntax_for(separator: bytes, *, spaced: bool = False, strict: bool = False) -> Syntax:
    return Syntax(separator, spaced, strict)


def _end(pattern: re.Pattern[bytes], data: bytes, limit: int) -> int:
    match = pattern.match(data, 0, limit)
    return match.end() if match else 0


def guard(cell: str, *, formulas: bool) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run (SPEC.md, write.guard).

    A cell that only looks guarded gets one even without `formulas`, as reading removes one.
    """
    runs = formulas and cell[:1] in RISKY_STARTS[1:] and not _PLAIN_NUMBER.fullmatch(cell)
    return "'" + cell if cell and (runs or _GUARDED.match(cell)) else cell


def unguard(cell: str) -> str:
    return cell[1:] if _GUARDED.match(cell) else cell


def unguard_all(cells: Column) -> Column:
    if not [cell for cell in cells if cell and cell[0] == "'"]:  # faster than any()
        return cells
    return [cell and unguard(cell) for cell in cells]
