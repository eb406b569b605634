"""Finds a table's header among its first rows, for every table format."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from goldenspec.core import RecordReader, missing_field_message
from goldenspec.core.json_text import FENCE_MESSAGE
from goldenspec.core.shapes import KINDS, field_named, normalize_key
from goldenspec.core.text_lists import WHITESPACE
from goldenspec.problems import show

HEADER_LINES = 50  # the header is looked for in this many lines
JSON_SUFFIX = ":json"  # ends the heading of a column whose cells are JSON
EMPTY_FIELDS = "empty_fields"  # the column that names a row's empty, rather than absent, values


class Row(NamedTuple):
    """Blank cells are empty strings."""

    line: int
    cells: Sequence[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def is_empty_fields(heading: str) -> bool:
    return normalize_key(heading) == normalize_key(EMPTY_FIELDS)


def is_key(heading: str) -> bool:
    """Whether a column with this heading holds a key of the records."""
    return bool(heading.strip(WHITESPACE)) and not is_empty_fields(heading)


def header_score(row: Row, reader: RecordReader) -> int:
    """Higher the more fields a row names. It is 0 if the row names no required field."""
    keys = [cell.removesuffix(JSON_SUFFIX) for cell in row.filled if len(cell) < 1000]
    if not any(map(reader.layout.starts_record, keys)):
        return 0
    return 1 + sum(any(field_named(kind, key) for kind in KINDS) for key in keys)


def is_plain_header(row: Row, reader: RecordReader) -> bool:
    """Whether a row has the exact name of a required field, and so is surely the header."""
    return not reader.layout.record_names.isdisjoint(row.cells)


def best_header(rows: Sequence[Row], reader: RecordReader) -> Row | None:
    """The likeliest header among rows that are not blank."""
    if rows and is_plain_header(rows[0], reader):
        return rows[0]
    best = max(rows, key=lambda row: header_score(row, reader), default=None)
    return best if best and header_score(best, reader) else None


def accept_header(header: Row | None, rows: Sequence[Row], reader: RecordReader) -> Row:
    """Report what stands above the header. Stops the reading if it is missing or in doubt."""
    report = reader.report
    if header is None:
        widest = max(rows[:5], key=lambda row: len(row.filled))
        message = missing_field_message("input", widest.filled, is_record=True)
        if rows[0].filled[0].lstrip().startswith(("[", "{")):
            message = "this looks like JSON; name the file .json, or use --from json"
        elif header_score(Row(0, re.split("[,;\t|]", widest.filled[0])), reader):
            message = (
                f"the header {show(widest.filled[0])} is all in one cell; separate the cells with "
                "commas that are outside quotes, or name the separator in a first line sep=X"
            )
        report.abort("missing-field", message, widest.line)
    if above := [row for row in rows if row.line < header.line]:
        if above[0].filled[0].startswith("```"):
            report.abort("ambiguous", FENCE_MESSAGE, above[0].line)
        if _look_like_records(above, header):
            message = (
                f"line {header.line} looks like the header, but rows above it look like data; "
                "delete them, or name the input column with --map input=NAME"
            )
            report.abort("ambiguous", message, above[0].line)
        message = f"{show(above[0].filled[0])} stands above the header: not part of the records"
        report.add("outside-data", message, above[0].line)
    return header


def _look_like_records(above: Sequence[Row], header: Row) -> bool:
    """A title is narrower than the header. In a single column, it is at most one adjacent line."""
    width = len(header.filled)
    if any(len(row.filled) >= max(width, 2) for row in above):
        return True
    return width == 1 and [row.line for row in above[-2:]] == [header.line - 2, header.line - 1]
