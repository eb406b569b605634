"""Finds the rows that our reader accepts with no warning, but a core reader need not (SPEC.md)."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import IO

from goldenspec.formats.csv.syntax import syntax_for
from goldenspec.formats.table.header import JSON_SUFFIX

_STRICT = syntax_for(b",", strict=True)
_BLANK_ROW = re.compile(rb'(?:"")?(?:,(?:"")?)*+')


def first_irregular_row(stream: IO[bytes]) -> tuple[str, int] | None:
    """Why a row is not core, and its line. The file must be one that reads with no error."""
    text = io.TextIOWrapper(stream, encoding="utf-8-sig", newline="")
    try:
        return next(_irregular_rows(map(str.encode, text)), None)
    finally:
        text.detach()  # the caller closes its own file


def _irregular_rows(lines: Iterable[bytes]) -> Iterator[tuple[str, int]]:
    width = 0
    for line, row in _rows(lines):
        if not _STRICT.row.fullmatch(row):
            yield 'a cell that is not in quotes holds a "; quote it, and write "" inside', line
        elif _BLANK_ROW.fullmatch(row):
            if width == 1 and b"," in row:
                yield "a core reader skips a row of only commas; put it in quotes", line
        elif not width:
            headings = _STRICT.cells(row)
            width = len(headings)
            if {"input", "scenario"}.isdisjoint(h.removesuffix(JSON_SUFFIX) for h in headings):
                yield "a core reader takes this row for the header; delete it", line
            elif not all(heading.strip(" \t\r\n") for heading in headings):
                yield "a column has no name; delete it, or name it", line
        elif (count := len(_STRICT.cells(row))) > width:
            yield f"a core reader cuts this row into {count} cells at its commas; quote it", line
        elif count < width:
            yield f"the row lacks some of the header's {width} cells; fill or delete it", line


def _rows(lines: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each row's first line, and its text without the line ending. A bare quote ends a row."""
    parts: list[bytes] = []
    for number, line in enumerate(lines, 1):
        # A line that goes on with a quoted cell is matched as if that cell opened on it.
        leaves_cell_open = _STRICT.row.fullmatch((b'"' if parts else b"") + line + b'"')
        parts.append(line)
        if not leaves_cell_open:
            yield number - len(parts) + 1, b"".join(parts).rstrip(b"\r\n")
            parts = []
    if parts:
        yield number - len(parts) + 1, b"".join(parts)
