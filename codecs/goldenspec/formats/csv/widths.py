"""Tells a row with a harmless surplus or lack of cells from a damaged one (tolerate.ragged).

An unquoted comma pushes a row's last cell beyond the header. If that cell is blank, nothing else
shows that the others are now under the wrong names. So only a surplus that every row has is safe.

An unquoted line break spreads a row's separators over several rows. So a short row is safe only if
no run of rows around it has just the header's number of separators.
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from goldenspec.core import RecordReader
from goldenspec.core.columns import Column
from goldenspec.core.json_text import CONFLICT_MESSAGE, CONFLICT_START
from goldenspec.problems import Problem, show

LineOf = Callable[[int], int]  # gives the line of a row of the block

_TOO_WIDE = (
    "the row has more cells than the header and than other rows; put a cell that holds the "
    "separator in quotes, or delete the separator at the row's end"
)
_PADDING = "the row is only padding, as a crash or a copy leaves it; delete it, and check the rest"
_UNSPLIT = (
    "the whole row is read as one cell; check its quotes and separators, or end it with the "
    "separators of its blank cells"
)
_BROKEN = (
    "the row lacks cells, and may be part of a row with a line break in it. If it is a row of its "
    "own, add the comma (or other separator) of each blank cell, or use --pad-short-rows; if not, "
    "put the text that holds the line break in quotes"
)
_CUT_OFF = (
    "the last row lacks cells and a line ending, so the file may be cut off. If the row is whole, "
    "add the comma (or other separator) of each blank cell, or use --pad-short-rows; if it goes "
    "on with the row above, put that text in quotes"
)


def report_rows(
    reader: RecordReader, code: str, rows: list[int], line_of: LineOf, message: str
) -> None:
    """Report rows of the block that is about to be read."""
    report = reader.report
    report.add_each(
        code,
        message,
        rows,
        lambda row: report.problem(code, message, line_of(row), record=reader.count + row),
    )


class RowWidths:
    """Checks the blocks of one table, in order."""

    def __init__(self, header_width: int, reader: RecordReader) -> None:
        self._header_width = header_width
        self._reader = reader
        self._short_rows = _ShortRows(header_width, reader)
        self._allowed: int | None = None  # the narrowest row so far, or the header if wider
        self._first_line = 0

    def check_rows(self, rows: Sequence[Sequence[str]], line_of: LineOf, *, unended: bool) -> None:
        """`unended` says that the last row has no line ending."""
        if not rows:
            return
        narrowest = min(map(len, rows))
        if narrowest < self._header_width:
            refused = self._check_lone_cells(rows, line_of)
            if not self._reader.options.pad_short_rows:
                self._short_rows.check(rows, refused, line_of, unended)
        else:
            self._short_rows.add_full_row()
        allowed = self._allowed_width(narrowest, line_of)
        wider = [row for row, cells in enumerate(rows) if len(cells) > allowed]
        self._refuse([row for row in wider if not any(rows[row][self._header_width :])], line_of)

    def check_columns(self, columns: list[Column], line_of: LineOf) -> None:
        if not columns[0]:
            return
        self._short_rows.add_full_row()
        if len(columns) > self._allowed_width(len(columns), line_of):
            surplus = zip(*columns[self._header_width :], strict=True)
            self._refuse([row for row, cells in enumerate(surplus) if not any(cells)], line_of)

    def _check_lone_cells(self, rows: Sequence[Sequence[str]], line_of: LineOf) -> set[int]:
        """A stray line, such as a merge conflict marker, would pass for a record of one cell.

        Returns the rows that are refused.
        """
        lone = {row: cells[0] for row, cells in enumerate(rows) if len(cells) == 1}
        conflicts = [row for row, cell in lone.items() if cell.startswith(CONFLICT_START)]
        padding = [row for row, cell in lone.items() if not cell.strip("\0\x1a")]
        separators = self._header_width - 1
        unsplit = [row for row, cell in lone.items() if max(map(cell.count, ",;\t")) >= separators]
        report_rows(self._reader, "ambiguous", conflicts, line_of, CONFLICT_MESSAGE)
        report_rows(self._reader, "ambiguous", padding, line_of, _PADDING)
        report_rows(self._reader, "odd-row", unsplit, line_of, _UNSPLIT)
        return {*conflicts, *padding}

    def _allowed_width(self, narrowest: int, line_of: LineOf) -> int:
        """The most cells a row may have. A narrower row shows that earlier ones were too wide."""
        allowed = max(narrowest, self._header_width)
        if self._allowed is None and allowed > self._header_width:
            self._first_line = line_of(0)
        elif self._allowed is not None and allowed < self._allowed:
            self._reader.report.add("extra-cell", _TOO_WIDE, self._first_line)
        self._allowed = min(allowed, self._allowed or allowed)
        return self._allowed

    def _refuse(self, rows: list[int], line_of: LineOf) -> None:
        """Report rows whose extra cells are blank. `Table` reports extra cells that hold text."""
        report_rows(self._reader, "extra-cell", rows, line_of, _TOO_WIDE)


class _ShortRow(NamedTuple):
    first_cell: str
    line: int
    record: int


class _ShortRows:
    """Finds short rows that may be damage. They are reported only if the file has a full row."""

    def __init__(self, header_width: int, reader: RecordReader) -> None:
        self._full = header_width - 1  # the separators of a full row
        self._reader = reader
        # The latest rows that together have no more separators than a full one. Each is its
        # number of separators and, if it is short and has not been reported, its location.
        self._run: deque[tuple[int, _ShortRow | None]] = deque()
        self._separators = 0
        self._has_full_row = False
        self._held: Problem | None = None  # the first problem waits here for a full row

    def check(
        self, rows: Sequence[Sequence[str]], skipped: set[int], line_of: LineOf, unended: bool
    ) -> None:
        for row, cells in enumerate(rows):
            if len(cells) > self._full:
                self.add_full_row()
            elif row not in skipped:
                where = _ShortRow(cells[0], line_of(row), self._reader.count + row)
                found = self._add(len(cells) - 1, where)
                if unended and row == len(rows) - 1 and not found:
                    self._report(_CUT_OFF, where)

    def add_full_row(self) -> None:
        self._has_full_row = True
        if held := self._held:
            self._held = None
            self._reader.report.add_each("ambiguous", _BROKEN, [0], lambda _: held)
        self._add(self._full, None)

    def _add(self, separators: int, where: _ShortRow | None) -> bool:
        """Add a row to the run. Returns whether the run could then be one broken row."""
        run = self._run
        # Of consecutive rows that have no separator, keep the first, so the run stays short.
        if separators or not run or run[-1][0]:
            run.append((separators, where))
        self._separators += separators
        while self._separators > self._full:
            self._separators -= run.popleft()[0]
        if self._separators < self._full or len(run) == 1:
            return False
        if first := next((short for _, short in run if short), None):
            self._report(_BROKEN, first)
            self._run = deque((count, None) for count, _ in run)
        return True

    def _report(self, why: str, row: _ShortRow) -> None:
        report = self._reader.report

        def describe(_: int) -> Problem:
            message = f"{show(row.first_cell)}: {why}"
            return report.problem("ambiguous", message, row.line, record=row.record)

        if self._has_full_row:
            report.add_each("ambiguous", why, [0], describe)
        elif self._held is None:
            self._held = describe(0)
