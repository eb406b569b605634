"""Finds what a table holds besides its records: a title, or a first column of row numbers."""

from collections.abc import Sequence

from goldenspec.core import ReadOptions, RecordReader, Report
from goldenspec.formats.table.header import Row, best_header
from goldenspec.problems import show

ROW_NUMBERS = "the row numbers in the column that has no name"


def new_reader() -> RecordReader:
    """A reader with the default options, whose report notes `outside-data`."""
    return RecordReader(Report(None, detailed=True), ReadOptions())


def in_rows(rows: Sequence[Row]) -> str | None:
    """A few words that name it, or None. `rows` are the table's first that are not blank."""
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
    if widths[0] > 1 and widths.count(widest) == 1:  # the widest row just has a cell too many
        return rows[0]
    return rows[widths.index(widest)]


def _width(row: Row) -> int:
    """The number of filled cells. The first always counts, as it is blank above row numbers."""
    return 1 + sum(map(bool, row.cells[1:]))
