"""What a CSV or TSV file would lose if it were rewritten in canonical form."""

from collections.abc import Iterator, Sequence
from typing import IO

from goldenspec.core import ReadOptions, RecordReader, Report
from goldenspec.core.shapes import KINDS, field_named, normalize_key
from goldenspec.formats.csv.dialect import open_table
from goldenspec.formats.csv.reader import blocks
from goldenspec.formats.csv.syntax import guard, unguard
from goldenspec.formats.registry import Comparison
from goldenspec.formats.table.header import (
    EMPTY_FIELDS,
    JSON_SUFFIX,
    Row,
    is_empty_fields,
    is_key,
)
from goldenspec.formats.table.writer import names_in_cell
from goldenspec.formats.window import Window
from goldenspec.problems import show, show_all


def read_headings(stream: IO[bytes], reader: RecordReader, usual: bytes) -> Sequence[str]:
    header = next(_typed_rows(stream, reader, usual), None)
    return [unguard(cell) for cell in header.cells] if header else ()


def compare_tables(files: Comparison, usual: bytes) -> Iterator[str]:
    """Yield the columns that the rewrite drops, and report the rows that it changes."""
    old_rows = _typed_rows(files.old, files.reader, usual)
    new_rows = _typed_rows(files.new, RecordReader(Report(None), ReadOptions()), usual)
    if (header := next(old_rows, None)) is None:
        return
    new_header = next(new_rows)
    yield from _dropped_columns(header, new_header, files.records)
    if not files.may_add_guards:
        _check_guards(header, new_header, files.report)
    keys = set(map(normalize_key, _keys(header)))
    empty_fields = [index for index, cell in enumerate(header.cells) if is_empty_fields(cell)]
    for old, new in zip(old_rows, new_rows, strict=True):
        for index in empty_fields:
            _check_empty_fields(old, index, keys, files.report)
        if not files.may_add_guards:
            _check_guards(old, new, files.report)


def _typed_rows(stream: IO[bytes], reader: RecordReader, usual: bytes) -> Iterator[Row]:
    """The header and then each record's row, as they are typed: with their formula guards."""
    window = Window(stream, reader)
    start = window.data
    if (opened := open_table(window, reader, usual)) is None:
        return
    table, syntax = opened
    yield Row(table.header.line, [_as_typed(heading, start) for heading in table.header.cells])
    for block in blocks(window, table, syntax):
        yield from block.typed_rows()


def _as_typed(heading: str, text: bytes) -> str:
    """The reader takes the guards off the header, so look for each one in the text."""
    guarded = guard(heading, formulas=True)
    return guarded if guarded.replace('"', '""').encode() in text else heading


def _dropped_columns(old: Row, new: Row, count: int) -> Iterator[str]:
    kept = set(_keys(new))
    dropped = [key for key in _keys(old) if key not in kept]
    if not count and set(map(normalize_key, dropped)) - set(map(normalize_key, kept)):
        yield "the header, as there are no goldens under it"
    elif blank := [key for key in dropped if not any(field_named(kind, key) for kind in KINDS)]:
        yield f"the columns that are still blank ({show_all(blank)})"


def _check_empty_fields(row: Row, index: int, keys: set[str], report: Report) -> None:
    """Reading ignores a name in `empty_fields` that is no column's, so a rewrite drops it."""
    if index >= len(row.cells):
        return
    names = names_in_cell(unguard(row.cells[index]))
    if stray := [name for name in names if normalize_key(name) not in keys]:
        message = (
            f"a rewrite would drop {show(stray[0])} from {EMPTY_FIELDS}, where only the "
            "names of columns belong; move it to another column, or delete it"
        )
        _report_row("stray", message, row, report)


def _check_guards(old: Row, new: Row, report: Report) -> None:
    after = _guarded(new.cells)
    if not after:
        return
    before = _guarded(old.cells)
    if len(after) <= len(before):
        return
    cell = next((cell for cell in after if cell not in before), after[0])
    message = (
        f"a rewrite would put a ' before {show(cell[1:])}, so that no spreadsheet runs it, but "
        "DeepEval would read the ' as text; choose with --formula-guard or --no-formula-guard, "
        "or the formula-guard setting (guard_formulas= in Python)"
    )
    _report_row("guard", message, old, report)


def _report_row(cause: str, message: str, row: Row, report: Report) -> None:
    code = "lossy-rewrite"
    report.add_each(code, cause, [row.line], lambda line: report.problem(code, message, line))


def _guarded(cells: Sequence[str]) -> list[str]:
    return [cell for cell in cells if cell[:1] == "'" and unguard(cell) != cell]


def _keys(header: Row) -> list[str]:
    headings = (cell for cell in header.cells if is_key(cell))
    return [unguard(heading).removesuffix(JSON_SUFFIX) for heading in headings]
