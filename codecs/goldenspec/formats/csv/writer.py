"""Writes CSV and TSV. pyarrow's writer is not used: it quotes every cell, and imports pandas."""

from operator import ne
from typing import IO

from goldenspec.core import RecordWriter
from goldenspec.core.columns import Column
from goldenspec.formats.csv.syntax import RISKY_STARTS, guard
from goldenspec.formats.table.writer import Cells

_RISKY_STARTS = frozenset(RISKY_STARTS.encode())
# `in` finds a number in bytes faster than it finds bytes, and than a pattern finds any of these.
_QUOTE, _COMMA, _SEMICOLON, _TAB, _CR, _LF = b'",;\t\r\n'


def write_table(stream: IO[bytes], writer: RecordWriter, separator: str) -> int:
    """Returns how many cells took a form that DeepEval does not know."""
    formulas = writer.options.guard_formulas
    with Cells(writer) as table:
        header = [[heading.encode()] for heading in table.header]
        unusual = table.array_cells + _write_rows(stream, header, separator, formulas)
        for columns in table.encoded_batches():
            unusual += _write_rows(stream, columns, separator, formulas)
    return unusual


def _write_rows(stream: IO[bytes], columns: list[Column], separator: str, formulas: bool) -> int:
    """Returns how many cells got a formula guard."""
    guarded = 0
    for number, cells in enumerate(columns):
        if not _RISKY_STARTS.isdisjoint([cell[0] for cell in cells if cell]):
            safe = [_guarded(cell, formulas) for cell in cells]
            guarded += sum(map(ne, safe, cells))
            cells = safe
        columns[number] = quoted(cells)
    rows = map(separator.encode().join, zip(*columns, strict=True))
    stream.write(b"\n".join([*rows, b""]))
    return guarded


def _guarded(cell: bytes | None, formulas: bool) -> bytes | None:
    if cell and cell[0] in _RISKY_STARTS:
        return guard(cell.decode(), formulas=formulas).encode()
    return cell


def quoted(cells: Column) -> list[bytes]:
    texts = []
    for cell in cells:
        if not cell:
            texts.append(b"")
        elif _QUOTE in cell:
            texts.append(b'"%b"' % cell.replace(b'"', b'""'))
        elif _COMMA in cell or _LF in cell or _SEMICOLON in cell or _CR in cell or _TAB in cell:
            texts.append(b'"%b"' % cell)
        else:
            texts.append(cell)
    return texts
