"""Works out a CSV file's separator and header from its first lines."""

import re
from collections.abc import Iterator

from goldenspec.core import RecordReader
from goldenspec.core.shapes import KINDS, field_named
from goldenspec.formats.csv.guards import unguard
from goldenspec.formats.csv.syntax import Syntax, syntax
from goldenspec.formats.table.header import (
    HEADER_LINES,
    Row,
    accept_header,
    best_header,
    header_score,
    is_plain_header,
)
from goldenspec.formats.table.reader import Table
from goldenspec.formats.window import Window
from goldenspec.problems import show

_SEP_LINE = re.compile(rb'("?)sep=([\t -!#-~])\1[,;\t]*(?:\r\n?|\n|\Z)', re.IGNORECASE)
_UNPAIRED = "the quotes in the header do not pair up; correct them"
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n|\Z)")
_BLANK_LINES = re.compile(rb"(?:[,;\t\r\n]*(?:\n|\r(?=[^\n])))?")


def open_table(window: Window, reader: RecordReader, usual: bytes) -> tuple[Table, Syntax] | None:
    """Consume everything up to the first record. Returns None if the file has no rows."""
    separators = _separators(window, usual)
    _reach_first_row(window, separators[0])
    header, rows, separator = _find_header(window, reader, separators)
    if header is None:
        window.require_utf8(len(window.data))
        if not syntax(separator).row.match(window.data):
            window.abort("invalid-csv", _UNPAIRED)
        if not rows:
            return None
    end = rows[header.line][1] if header else 0
    window.require_utf8(end)
    if header:
        _refuse_possible_heading(next(iter(rows.values()))[0], header, reader)
    header = accept_header(header, [row for row, _ in rows.values()], reader)
    window.consume(end)
    if len(header.cells) == 1:
        separator = b""
    elif separator != usual:
        message = f"cells are separated by {show(separator.decode())}, not {show(usual.decode())}"
        reader.report.add("dialect", message, header.line)
    if spaced := _is_spaced(header):
        reader.report.add("dialect", "a space follows each separator", header.line)
        header = Row(header.line, [header.cells[0], *(cell[1:] for cell in header.cells[1:])])
    return Table(header, reader, decimal_comma=separator == b";"), syntax(separator, spaced=spaced)


def _refuse_possible_heading(first: Row, header: Row, reader: RecordReader) -> None:
    """In a table of one column, a question that holds a comma can look like a wider header."""
    if first.line < header.line and len(first.cells) == 1 and header_score(first, reader):
        message = (
            f"{show(first.cells[0])} may be the header of one column, or a title above the "
            f"header on line {header.line}; write it in lower case, or delete it"
        )
        reader.report.abort("ambiguous", message, first.line)


def _is_spaced(header: Row) -> bool:
    later = [cell for cell in header.cells[1:] if cell]
    names_a_field = any(field_named(kind, cell) for cell in later for kind in KINDS)
    return names_a_field and all(cell[0] == " " for cell in later)


def _separators(window: Window, usual: bytes) -> list[bytes]:
    if declared := _SEP_LINE.match(window.data):
        window.report.add("dialect", "the sep= line is only for Excel; other tools misread it", 1)
        window.consume(declared.end())
        return [declared[2]]
    return list(dict.fromkeys([usual, b",", b";", b"\t"]))


def _reach_first_row(window: Window, separator: bytes) -> None:
    while blank := _BLANK_LINES.match(window.data).end():  # type: ignore[union-attr]
        window.consume(blank)
        window.fill()
    while not window.ended:
        row = syntax(separator).row.match(window.data)
        if row.end() < len(window.data) if row else syntax(separator).broken_quote(window.data):
            return
        window.grow()


_Rows = dict[int, tuple[Row, int]]  # by line: the row, and the offset of its end


def _find_header(
    window: Window, reader: RecordReader, separators: list[bytes]
) -> tuple[Row | None, _Rows, bytes]:
    for separator in separators:  # the usual case, in which no other row need be looked at
        first = next(_first_rows(window, separator), None)
        if first and is_plain_header(first[0], reader):
            return first[0], {first[0].line: first}, separator
    for separator in separators:  # or a broken header would pass for a title
        line = _LINE.match(window.data)[0].rstrip()  # type: ignore[index]
        cells = [cell.decode(errors="replace").strip('"') for cell in line.split(separator)]
        if is_plain_header(Row(0, cells), reader) and not syntax(separator).row.match(window.data):
            window.abort("invalid-csv", _UNPAIRED)
    readings = []
    for separator in separators:
        rows = {row.line: (row, end) for row, end in _first_rows(window, separator)}
        readings.append((best_header([row for row, _ in rows.values()], reader), rows, separator))

    def merit(reading: tuple[Row | None, _Rows, bytes]) -> tuple[int, int]:
        header, rows, _ = reading
        if header:
            return header_score(header, reader), -header.line
        return 0, max((len(row.filled) for row, _ in list(rows.values())[:1]), default=0)

    return max(readings, key=merit)


def _first_rows(window: Window, separator: bytes) -> Iterator[tuple[Row, int]]:
    """Rows that are not blank, each with its end. A title with odd quotes is taken as one cell."""
    data, cursor, start, seen = window.data, window.cursor, 0, False
    while start < len(data) and (cursor.line <= HEADER_LINES or not seen):
        row = syntax(separator).row.match(data, start)
        end = (row or _LINE.match(data, start)).end()  # type: ignore[union-attr]
        if end == len(data) and not window.ended:
            return
        cells = (
            syntax(separator).cells(row[1]) if row else [data[start:end].decode(errors="replace")]
        )
        if any(cells) and (len(cells) > 1 or cells[0].strip()):
            seen = True
            yield Row(cursor.line, [unguard(cell) for cell in cells]), end
        cursor, start = cursor.after(data[start:end]), end
