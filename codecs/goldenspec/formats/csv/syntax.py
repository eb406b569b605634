"""CSV's quoting, checked strictly.

pyarrow parses fast, but lets an unclosed quote swallow rows, mangles a CRLF on a block's edge,
and counts records instead of lines. So it is only ever given whole rows that passed this check.
"""

import re
from collections.abc import Iterator
from functools import cache

_QUOTED = rb'"[^"]*+(?:""[^"]*+)*+"'


class Syntax:
    """The patterns for one separator. A table of one column has none: `separator` is empty.

    If it is `spaced`, one space after a separator is part of the separator. If it is `strict`,
    a cell that does not start with a quote may hold none.
    """

    def __init__(self, separator: bytes, spaced: bool, strict: bool) -> None:
        self.separator = separator
        self.spaced = spaced
        edge = re.escape(separator) + rb"\r\n"
        between = re.escape(separator) or rb"(?!)"
        cell_start, inside = rb"(?<![^%s])" % edge, rb"(?<=[^%s])" % edge
        if spaced:
            cell_start = rb"(?:%s|(?<=%s ))" % (cell_start, between)
            inside += rb"(?<!%s )" % between
            between += rb" ?+"
        if strict:
            inside = rb"(?!)"
        cell = rb'(?>%s|(?!")[^%s%s]*+)' % (_QUOTED, b'"' * strict, edge)
        cells = rb"%s(?:(?>%s%s))*+" % (cell, between, cell)
        self.row = re.compile(rb"(%s)(?:\r\n?|\n|\Z)" % cells)
        self._rest_of_row = re.compile(rb'(?:%s|(?!"))%s' % (cell_start, self.row.pattern))
        self._cut_quotes = re.compile(
            rb'(?:%s%s)+? +"[^"%s]*+%s[^"]*+" *(?:%s|\Z)' % (cell, between, edge, between, between)
        )
        self._ended_rows = re.compile(rb"(?:(?>%s(?:\r?\n|\r(?=[^\n]))))*+" % cells)
        # Hops from quote to quote, several times faster than matching every cell.
        quotes = rb'%s%s(?![^%s])|%s"' % (cell_start, _QUOTED, edge, inside)
        self._sound_quotes = re.compile(rb'[^"]*+(?:(?>(?:%s)[^"]*+))*+' % quotes)
        self._cell = re.compile(rb"(%s)(?:%s|\Z)" % (cell, between))
        self._text_cell = re.compile(self._cell.pattern.decode("latin-1"))

    def whole_rows(self, data: bytes, *, ended: bool) -> int:
        """The size of some whole, sound rows at the start of the data: 0 if there are none."""
        target = len(data) if ended else data.rfind(b"\n", 0, len(data) * 15 // 16) + 1
        stop = _end(self._sound_quotes, data, target) if b'"' in data else target
        if stop == target > 0:
            return stop
        rest = self._rest_of_row.match(data, stop)
        if target and rest and (ended or rest.end() < len(data)):
            return rest.end()
        return _end(self._ended_rows, data, len(data))

    def broken_quote(self, data: bytes) -> int | None:
        """In a first row that is not whole: the offset of text that follows a closing quote."""
        closed = re.compile(_QUOTED).match(data, _end(self._sound_quotes, data, len(data)))
        return closed.end() if closed and closed.end() < len(data) else None

    def cuts_quotes(self, row: bytes) -> bool:
        """Whether a space before an opening quote lets a separator cut the quoted text in two."""
        return self._cut_quotes.match(row) is not None

    def rows(self, data: bytes) -> Iterator[tuple[int, bytes]]:
        """The offset and text of each row of sound data, except for empty lines."""
        return ((row.start(), row[1]) for row in self.row.finditer(data) if row[1])

    def cells(self, row: bytes) -> list[str]:
        text, separator = row.decode(errors="replace"), self.separator.decode()
        if '"' not in text and not self.spaced:
            return text.split(separator) if separator else [text]
        cells = self._text_cell.findall(text)
        if not (separator and text.endswith((separator, separator + " " * self.spaced))):
            cells.pop()  # the pattern also matches the nothing after the last cell
        return [cell[1:-1].replace('""', '"') if cell[:1] == '"' else cell for cell in cells]

    def cell_offset(self, row: bytes, index: int) -> int:
        starts = [cell.start() for cell in self._cell.finditer(row)]
        return starts[min(index, len(starts) - 1)]


@cache
def syntax(separator: bytes, *, spaced: bool = False, strict: bool = False) -> Syntax:
    return Syntax(separator, spaced, strict)


def _end(pattern: re.Pattern[bytes], data: bytes, limit: int) -> int:
    match = pattern.match(data, 0, limit)
    return match.end() if match else 0
