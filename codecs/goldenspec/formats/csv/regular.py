"""The fast way to split CSV, for regular rows: those that all have the same number of cells.

One pattern both checks the quotes and lifts the quoted cells out. What is left has no separator or
line break inside a cell, so it is split whole, with no loop over its rows.
"""

from itertools import repeat
from typing import NamedTuple

from goldenspec.formats.csv.syntax import Syntax

_LIFTED = b"\xff"  # stands where a quoted cell was; UTF-8 never has this byte
_QUOTE = ord('"')  # `in` finds a number in bytes faster than it finds bytes


class RegularRows(NamedTuple):
    size: int  # in bytes
    columns: list[list[bytes]]
    has_bare_quote: bool  # whether a cell that is not in quotes holds one


def split_regular(data: bytes, syntax: Syntax, widths: range, *, ended: bool) -> RegularRows | None:
    """The whole rows at the start of the data, or None unless they are regular and most of it."""
    if syntax.spaced or _LIFTED in data:
        return None
    pieces = syntax.quoted_cell.split(data)
    outline, quoted = _LIFTED.join(pieces[::2]), pieces[1::2]
    size = len(data)
    # A quote that still opens a cell is broken, or is closed beyond the end of the data.
    unclosed = syntax.opening_quote.search(outline) if _QUOTE in outline else None
    if unclosed or not ended:
        limit = unclosed.start() if unclosed else len(outline)
        # A CR at the very end may be half of a CRLF.
        end = max(outline.rfind(b"\n", 0, limit), outline[:-1].rfind(b"\r", 0, limit)) + 1
        outline, rest = outline[:end], outline[end:]
        # In the data, each lifted cell has its text and two quotes in place of the one byte.
        size -= len(rest) + sum(len(quoted.pop()) + 1 for _ in range(rest.count(_LIFTED)))
    if size * 2 < len(data):  # taking a few rows at a time would split the rest again and again
        return None
    rows = list(filter(None, outline.splitlines()))
    separator = syntax.separator or b"\n"  # no row holds a line break, so it stays one cell
    counts = set(map(bytes.count, rows, repeat(separator)))
    if len(counts) != 1 or (width := counts.pop() + 1) not in widths:
        return None
    cells = separator.join(rows).split(separator)
    position = -1
    for text in quoted:
        position = cells.index(_LIFTED, position + 1)
        cells[position] = text.replace(b'""', b'"') if _QUOTE in text else text
    columns = [cells[column::width] for column in range(width)]
    return RegularRows(size, columns, has_bare_quote=_QUOTE in outline)
