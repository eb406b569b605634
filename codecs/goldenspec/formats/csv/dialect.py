"""Works out a CSV file's separator and header from its first lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from goldenspec.core import RecordReader
from goldenspec.core.shapes import KINDS, field_named
from goldenspec.core.text_lists import WHITESPACE
from goldenspec.formats.csv.syntax import Syntax, syntax_for, unguard
from goldenspec.formats.table.header import (
    HEADER_LINES,
    Row,
    accept_header,
    best_header,
    has_answer,
    header_score,
    is_plain_header,
)
from goldenspec.formats.table.reader import Table
from goldenspec.formats.window import Window
from goldenspec.problems import show

_SEP_LINE = re.compile(rb'("?)sep=([\t -!#-~])\1[,;\t]*(?:\r\n?|\n|\Z)', re.IGNORECASE)
_OUR_HEADING = re.compile(rb"input(?<![a-z]input)(?![a-z])|scenario(?![a-z])")
_UNPAIRED = "the quotes in the header do not pair up; correct them"
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n|\Z)")
_BLANK_LINES = re.compile(rb"(?:[,;\t\r\n]*(?:\n|\r(?=[^\n])))?")


class _Candidate(NamedTuple):
    """The start of the file as one separator splits it."""

    separator: bytes
    header: Row | None
    rows: list[Row]  # the first rows that are not blank
    header_end: int  # the offset after the header, or 0 if there is none


def open_table(window: Window, reader: RecordReader, usual: bytes) -> tuple[Table, Syntax] | None:
    """Consume everything up to the first record. Returns None if the file has no rows.

    `usual` is the format's own separator.
    """
    separators = _separators(window, usual)
    _reach_first_row(window, separators[0])
    if window.ended and not any(_first_rows(window, separators[0])):
        return None
    find = _given_header if reader.options.header else _find_header
    separator, header, rows, header_end = find(window, reader, separators)
    if header is None:
        window.require_utf8(len(window.data))
        if not syntax_for(separator).row.match(window.data):
            window.abort("invalid-csv", _UNPAIRED)
        if not rows:
            return None
    else:
        window.require_utf8(header_end)
        _refuse_possible_heading(rows[0], header, reader)
    header = accept_header(header, rows, reader)
    window.consume(header_end)
    if len(header.cells) == 1:
        separator = b""
    elif separator != usual:
        message = f"cells are separated by {show(separator.decode())}, not {show(usual.decode())}"
        reader.report.add("dialect", message, header.line)
    if spaced := _is_spaced(header, reader):
        reader.report.add("dialect", "a space follows each separator", header.line)
        header = Row(header.line, [header.cells[0], *(cell[1:] for cell in header.cells[1:])])
    table = Table(header, reader, decimal_comma=separator == b";")
    return table, syntax_for(separator, spaced=spaced)


def _refuse_possible_heading(first: Row, header: Row, reader: RecordReader) -> None:
    """In a table of one column, a question that holds a comma can look like a wider header."""
    if first.line < header.line and len(first.cells) == 1 and header_score(first, reader):
        message = (
            f"{show(first.cells[0])} may be the header of one column, or a title above the "
            f"header on line {header.line}; write it in lower case, or delete it"
        )
        reader.report.abort("ambiguous", message, first.line)


def _is_spaced(header: Row, reader: RecordReader) -> bool:
    later = [cell for cell in header.cells[1:] if cell]
    names_a_field = any(field_named(kind, cell) for cell in later for kind in KINDS)
    is_from_other_tool = bool(later) and not header_score(header, reader)
    return (names_a_field or is_from_other_tool) and all(cell[0] == " " for cell in later)


def _separators(window: Window, usual: bytes) -> list[bytes]:
    """The separators to try, the likeliest first."""
    if declared := _SEP_LINE.match(window.data):
        window.report.add("dialect", "the sep= line is only for Excel; other tools misread it", 1)
        window.consume(declared.end())
        return [declared[2]]
    return list(dict.fromkeys([usual, b",", b";", b"\t"]))


def _reach_first_row(window: Window, separator: bytes) -> None:
    """Skip blank lines, and read on until the first row is whole or is known to be broken."""
    while blank := _BLANK_LINES.match(window.data).end():  # type: ignore[union-attr]
        window.consume(blank)
        window.fill()
    syntax = syntax_for(separator)
    while not window.ended:
        if row := syntax.row.match(window.data):
            if row.end() < len(window.data):
                return
        elif syntax.broken_quote(window.data):
            return
        window.grow()


def _find_header(window: Window, reader: RecordReader, separators: list[bytes]) -> _Candidate:
    # Usually the first row is the header, and no other row has to be read.
    for separator in separators:
        row, end = next(_first_rows(window, separator), (None, 0))
        if row and (is_plain_header(row, reader) or _is_the_only_header(row, window, reader)):
            return _Candidate(separator, row, [row], end)
    candidates = [_try_separator(window, reader, separator) for separator in separators]
    best = max(candidates, key=lambda candidate: _rank(candidate, reader))
    if not (best.header and best.header is best.rows[0] and header_score(best.header, reader)):
        for separator in separators:
            _refuse_broken_header(window, reader, separator)
    return best


def _is_the_only_header(row: Row, window: Window, reader: RecordReader) -> bool:
    """Whether a row is another tool's header, and no cell below it could start one of ours."""
    if reader.layout.sources or not has_answer(row, reader) or not best_header([row], reader):
        return False
    start = b"\n".join(window.data.split(b"\n", HEADER_LINES)[:HEADER_LINES]).lower()
    return _OUR_HEADING.search(start.translate(None, b" _-")) is None


def _given_header(window: Window, reader: RecordReader, separators: list[bytes]) -> _Candidate:
    """The user has named the columns. The separator is the one that gives that many cells."""
    header = Row(window.cursor.line, list(reader.options.header or ()))
    for separator in separators:
        row, _ = next(_first_rows(window, separator), (None, 0))
        if row and len(row.cells) == len(header.cells):
            return _Candidate(separator, header, [header], 0)
    return _Candidate(separators[0], header, [header], 0)


def _refuse_broken_header(window: Window, reader: RecordReader, separator: bytes) -> None:
    """A header with an unpaired quote would otherwise be skipped as a title."""
    line = _LINE.match(window.data)[0].rstrip()  # type: ignore[index]
    cells = [cell.decode(errors="replace").strip('"') for cell in line.split(separator)]
    if is_plain_header(Row(0, cells), reader) and not syntax_for(separator).row.match(window.data):
        window.abort("invalid-csv", _UNPAIRED)


def _try_separator(window: Window, reader: RecordReader, separator: bytes) -> _Candidate:
    found = list(_first_rows(window, separator))
    rows = [row for row, _ in found]
    header = best_header(rows, reader)
    header_end = next((end for row, end in found if row is header), 0)
    return _Candidate(separator, header, rows, header_end)


def _rank(candidate: _Candidate, reader: RecordReader) -> tuple[int, int]:
    """The best header wins, and then the earliest. With no header, the widest first row wins."""
    if candidate.header:
        # Another tool's header counts for as much as one that names just `input`.
        score = header_score(candidate.header, reader) or min(len(candidate.header.filled), 2)
        return score, -candidate.header.line
    return 0, len(candidate.rows[0].filled) if candidate.rows else 0


def _first_rows(window: Window, separator: bytes) -> Iterator[tuple[Row, int]]:
    """The first rows that are not blank, each with the offset of its end."""
    syntax, data, cursor = syntax_for(separator), window.data, window.cursor
    start, found_one = 0, False
    while start < len(data) and (cursor.line <= HEADER_LINES or not found_one):
        row = syntax.row.match(data, start)
        end = (row or _LINE.match(data, start)).end()  # type: ignore[union-attr]
        if end == len(data) and not window.ended:
            return  # the row may go on beyond the window
        # A line with unpaired quotes, as a title may have, counts as one cell.
        cells = syntax.cells(row[1]) if row else [data[start:end].decode(errors="replace")]
        if any(cells) and (len(cells) > 1 or cells[0].strip(WHITESPACE)):
            found_one = True
            yield Row(cursor.line, [unguard(cell) for cell in cells]), end
        cursor, start = cursor.after(data[start:end]), end
