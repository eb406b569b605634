"""A title above a table's header, and a first column of row numbers."""

import csv
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import IO

from goldenspec.core import ReadOptions, RecordReader, Report, Unreadable
from goldenspec.formats.csv.dialect import open_table
from goldenspec.formats.streams import as_utf8
from goldenspec.formats.table.header import HEADER_LINES, Row, best_header
from goldenspec.formats.window import Window
from goldenspec.problems import show

ROW_NUMBERS = "the row numbers in the column that has no name"

_HEAD_BYTES = 2**16
_NOT_A_TABLE = re.compile(r'[\x00-\x08]|\A\s*\[?\s*\{\s*"')  # binary data, or JSON
_SEP_LINE = re.compile(r'\A"?sep=.*\n', re.IGNORECASE)


def in_csv(stream: IO[bytes]) -> str | None:
    return _in_text(stream, ",")


def in_tsv(stream: IO[bytes]) -> str | None:
    return _in_text(stream, "\t")


def new_reader() -> RecordReader:
    """A reader with the default options, whose report notes `outside-data`."""
    return RecordReader(Report(None, detailed=True), ReadOptions())


def in_rows(rows: Sequence[Row]) -> str | None:
    """`rows` are the first of a table that are not blank."""
    header = best_header(rows, new_reader()) or _header_by_shape(rows)
    if header is None:
        return None
    if header is not rows[0]:
        return f"the rows above the header, from {show(rows[0].filled[0])} on"
    if not header.cells[0] and any(row.cells[0].isdigit() for row in rows[1:]):
        return ROW_NUMBERS
    return None


def _header_by_shape(rows: Sequence[Row]) -> Row | None:
    """Where no field is named, the header is the first of the widest rows."""
    if len(rows) < 2:
        return None
    widths = list(map(_width, rows))
    widest = max(widths)
    if widest == 1:  # in a single column, only a blank line sets a title apart
        return rows[1] if rows[1].line > rows[0].line + 1 else rows[0]
    if widths[0] > 1 and widths.count(widest) == 1:  # a row with a cell too many
        return rows[0]
    return rows[widths.index(widest)]


def _width(row: Row) -> int:
    """The filled cells. The first counts in any case: above row numbers it is blank."""
    return 1 + sum(map(bool, row.cells[1:]))


def _in_text(stream: IO[bytes], usual: str) -> str | None:
    head = as_utf8(stream.read(_HEAD_BYTES))
    reader = new_reader()
    with suppress(Unreadable):
        opened = open_table(Window(io.BytesIO(head), reader), reader, usual.encode())
        if any(problem.code == "outside-data" for problem in reader.report.problems()):
            return "the rows above the header"
        if opened is None or opened[0].header.cells[0]:
            return None
    # The columns have other names, or the first has none.
    text = _SEP_LINE.sub("", head.decode())
    if _NOT_A_TABLE.search(text):
        return None
    readings = [_first_rows(text, separator) for separator in (usual, ",", ";", "\t")]
    return in_rows(max(readings, key=lambda rows: sum(len(row.cells) > 1 for row in rows)))


def _first_rows(text: str, separator: str) -> list[Row]:
    parsed = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    rows = (Row(number, cells) for number, cells in enumerate(parsed) if any(cells))
    return list(islice(rows, HEADER_LINES))
