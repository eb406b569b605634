"""Writes CSV and TSV. pyarrow's writer is not used: it quotes every cell, and imports pandas."""

from typing import IO

from goldenspec.core import RecordWriter
from goldenspec.core.columns import Column
from goldenspec.formats.csv.syntax import RISKY_STARTS, guard
from goldenspec.formats.table.writer import Cells


def write_table(stream: IO[bytes], writer: RecordWriter, separator: str) -> int:
    """Returns how many cells took a form that DeepEval does not know."""
    formulas = writer.options.guard_formulas
    with Cells(writer) as table:
        header = [[heading] for heading in table.header]
        unusual = table.array_cells + _write_rows(stream, header, separator, formulas)
        for columns in table.batches():
            unusual += _write_rows(stream, columns, separator, formulas)
    return unusual


def _write_rows(stream: IO[bytes], columns: list[Column], separator: str, formulas: bool) -> int:
    """Returns how many cells got a formula guard."""
    guarded = 0
    for number, cells in enumerate(columns):
        if risky := [row for row, cell in enumerate(cells) if cell and cell[0] in RISKY_STARTS]:
            cells = list(cells)
            for row in risky:
                safe = guard(cells[row], formulas=formulas)
                guarded += safe != cells[row]
                cells[row] = safe
        # Encode before joining: one emoji makes Python store a whole string at 4 bytes a character.
        columns[number] = list(map(str.encode, _quoted(cells)))
    rows = map(separator.encode().join, zip(*columns, strict=True))
    stream.write(b"\n".join([*rows, b""]))
    return guarded


def _quoted(cells: Column) -> list[str]:
    # These `in` tests are faster than one regular expression on all but the shortest cells.
    texts = []
    for cell in cells:
        if not cell:
            texts.append("")
        elif '"' in cell:
            texts.append('"' + cell.replace('"', '""') + '"')
        elif "," in cell or "\n" in cell or ";" in cell or "\r" in cell or "\t" in cell:
            texts.append(f'"{cell}"')
        else:
            texts.append(cell)
    return texts
