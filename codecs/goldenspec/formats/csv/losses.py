"""A CSV or TSV file's cells as they are typed, for a tool that must not lose any of them."""

from collections.abc import Iterator
from typing import IO

from goldenspec.core import RecordReader
from goldenspec.formats.csv.dialect import open_table
from goldenspec.formats.csv.guards import guard
from goldenspec.formats.table.header import Row
from goldenspec.formats.window import Window

SEPARATORS = {"csv": b",", "tsv": b"\t"}


def typed_rows(stream: IO[bytes], reader: RecordReader, format: str) -> Iterator[Row]:
    """The header, and then each record's row, all with their guards. A broken quote ends them."""
    window = Window(stream, reader)
    start = window.data
    if (opened := open_table(window, reader, SEPARATORS[format])) is None:
        return
    table, syntax = opened
    yield Row(table.header.line, [_as_typed(heading, start) for heading in table.header.cells])
    window.fill()
    while window.data:
        if size := syntax.whole_rows(window.data, ended=window.ended):
            line = window.cursor.line
            for row in syntax.row.finditer(window.data[:size]):
                if not table.is_blank(cells := syntax.cells(row[1])):
                    yield Row(line, cells)
                line += len(row[0].splitlines())
            window.consume(size)
            window.fill()
        elif window.ended:
            return
        else:
            window.grow()


def _as_typed(heading: str, text: bytes) -> str:
    """The reader takes the guards off the header, so look for each one in the text."""
    guarded = guard(heading, formulas=True)
    return guarded if guarded.replace('"', '""').encode() in text else heading
