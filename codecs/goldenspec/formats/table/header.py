"""Finds a table's header among its first rows, for every table format."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from goldenspec.core import Doubt, RecordReader, hints
from goldenspec.core.json_text import CONFLICT_MESSAGE, CONFLICT_START, FENCE_MESSAGE
from goldenspec.core.shapes import KINDS, field_named, normalize_key
from goldenspec.core.text_lists import WHITESPACE
from goldenspec.problems import show

HEADER_LINES = 50  # the header is looked for in this many lines
_LONGEST_HEADING = 40  # a longer cell suggests a record, not a header. It only affects a hint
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
    score = header_score(best, reader) if best else 0
    other = _other_tools_header(rows, reader)
    if best is None or not score:
        return other
    if other and other.line > best.line and score <= 2 and has_answer(other, reader):
        return other  # a title such as "Scenario | Lost card" is above it
    # Under another tool's header, a lone cell such as "scenario" is data.
    if other and other.line < best.line and score <= 2 and _look_like_records([other], best):
        return other
    return best


def _other_tools_header(rows: Sequence[Row], reader: RecordReader) -> Row | None:
    """The first row that has another name for the input, with nothing but a title above it."""
    named = [
        (index, row)
        for index, row in enumerate(rows)
        if any(reader.layout.may_start_record(cell) for cell in row.filled if len(cell) < 1000)
    ]
    # A row with both names is the header, even below a title such as "Prompt | Be brief".
    both = next((row for _, row in named if has_answer(row, reader)), None)
    if both and len(both.filled) > 1 and len(rows[0].filled) > 1:
        return both
    if len(named) > 1 and named[1][0] == named[0][0] + 1 and len(named[0][1].filled) == 1:
        named = named[len(named[1][1].filled) > 1 :]  # a title such as "Questions"
    if named and not _look_like_records(rows[: named[0][0]], named[0][1]):
        return named[0][1]
    return _widest(rows) if rows and reader.layout.is_named else None


def has_answer(row: Row, reader: RecordReader) -> bool:
    return any(reader.layout.may_answer(cell) for cell in row.filled if 1 < len(cell) < 1000)


def _widest(rows: Sequence[Row]) -> Row:
    return max(rows[:5], key=lambda row: len(row.filled))


def _no_header(rows: Sequence[Row], reader: RecordReader) -> Doubt:
    widest = _widest(rows)
    if rows[0].filled[0].lstrip().startswith(("[", "{")):
        return Doubt("missing-field", "this looks like JSON", [{"format": "json"}], widest.line)
    pieces = Row(0, re.split("[,;\t|]", widest.filled[0]))
    if len(widest.filled) == 1 and best_header([pieces], reader):
        message = (
            f"the header {show(widest.filled[0])} is all in one cell; separate the cells with "
            "commas that are outside quotes, or name the separator in a first line sep=X"
        )
        return Doubt("missing-field", message, [], widest.line)
    below = next((row.cells for row in rows if row.line > widest.line), ())
    first = {name: cell for name, cell in zip_longest(widest.cells, below) if name}
    doubt, unnamed = hints.no_input(first, widest.line), _column_names(widest)
    if any(field_named(kind, cell) for kind in KINDS for cell in widest.cells):
        return doubt  # a row that names a field is the header
    # Taking a record for the header would drop it.
    if any(hints.asks(cell) or len(cell) > _LONGEST_HEADING for cell in widest.cells):
        message = f"line {widest.line} looks like a record, and no header names the input"
        return Doubt("missing-field", message, unnamed, widest.line)
    doubt.message += f", unless line {widest.line} is a record and the file has no header"
    doubt.hints = [*doubt.hints[:2], *unnamed]
    return doubt


def _column_names(row: Row) -> list[hints.Hint]:
    """Hints for a table with no header: which column is the input, and which the answer."""
    cells = list(row.cells)
    question = cells.index(max(cells, key=lambda cell: (hints.asks(cell), len(cell))))
    answers = [question + 1, max(question + 1, len(cells) - 1)]
    if len(cells[-1]) == 1:  # the letter of a choice
        answers.reverse()
    each = ({question: "input", answer: "expected_output"} for answer in dict.fromkeys(answers))
    return [
        {"header": [names.get(i, f"column_{i + 1}") for i in range(len(cells))]} for names in each
    ]


def accept_header(header: Row | None, rows: Sequence[Row], reader: RecordReader) -> Row:
    """Report what stands above the header. Stops the reading if it is missing or in doubt."""
    report = reader.report
    if header is None:
        raise _no_header(rows, reader)
    if above := [row for row in rows if row.line < header.line]:
        if above[0].filled[0].startswith("```"):
            report.abort("ambiguous", FENCE_MESSAGE, above[0].line)
        for row in above:
            if row.filled[0].startswith(CONFLICT_START):
                report.abort("ambiguous", CONFLICT_MESSAGE, row.line)
        if _look_like_records(above, header):
            message = (
                f"line {header.line} looks like the header, but rows above it look like data; "
                "delete them, unless the first is the header"
            )
            first = {
                name: cell for name, cell in zip_longest(*(row.cells for row in rows[:2])) if name
            }
            raise Doubt("ambiguous", message, hints.no_input(first, None).hints, above[0].line)
        message = f"{show(above[0].filled[0])} stands above the header: not part of the records"
        report.add("outside-data", message, above[0].line)
    return header


def _look_like_records(above: Sequence[Row], header: Row) -> bool:
    """Whether the rows above a header look like records and not like a title.

    A title is narrower than the header. Over one column, it is at most one adjacent line.
    """
    # The column of row numbers that pandas writes has no name, so the true header lacks a cell.
    width = len(header.filled) - header.filled[0].isdigit()
    if any(len(row.filled) >= max(width, 2) for row in above):
        return True
    return width == 1 and [row.line for row in above[-2:]] == [header.line - 2, header.line - 1]
