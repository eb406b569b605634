"""What writing a file again would drop or change."""

import codecs
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO

from msgspec.structs import replace

from goldenspec.core import (
    LIST_DELIMITER,
    Batch,
    ReadOptions,
    RecordReader,
    Report,
    Unreadable,
    embedded,
)
from goldenspec.core.shapes import KINDS, field_named, normalize_key
from goldenspec.core.text_lists import looks_like_array
from goldenspec.formats.csv.guards import unguard
from goldenspec.formats.csv.losses import SEPARATORS, typed_rows
from goldenspec.formats.table.header import EMPTY_FIELDS, JSON_SUFFIX, Row
from goldenspec.formats.table.writer import is_key
from goldenspec.ops.rounding import rounded_numbers
from goldenspec.ops.sources import Source
from goldenspec.problems import CODES, Path, Problem, show, show_all

_CODE = "lossy-rewrite"
_ADVICE = "convert the file to a new one"


def losses(source: Source, rewrite: IO[bytes], *, may_add_guards: bool) -> list[Problem]:
    """An error for each thing that the source has and its canonical form, `rewrite`, has not."""
    reading, found = source.reading(), Report(source.name)
    options = reading.reader.options
    mapped: dict[str, None] = {}
    for batch in reading.batches(warn=False):
        mapped |= dict.fromkeys(batch.renamed.values())
        if source.format.is_text:
            for row, path, number in rounded_numbers(batch):
                _report_rounding(batch, row, path, number, found)
    if source.format.rewrite_drops:
        _report_dropped(source.format.rewrite_drops, found)
    elif codecs.lookup(options.encoding).name not in ("utf-8", "utf-8-sig"):
        _report_dropped(f"the original bytes, which may not be {show(options.encoding)}", found)
    if not reading.reader.count:  # so no batch has told which names of the map are in use
        names = {name for field, name in (options.columns or {}).items() if name != field}
        mapped = dict.fromkeys(name for name in headings(source) if name in names)
    if mapped:
        _report_dropped(f"the file's own names for fields ({show_all(mapped)})", found)
    elif source.format.name in SEPARATORS:
        _compare_tables(source, rewrite, reading.reader.count, may_add_guards, found)
    return [*_erased_warnings(reading.report), *found.problems()]


def headings(source: Source) -> Sequence[str]:
    """The header of a CSV or TSV file. It is empty for other files, and if it cannot be read."""
    if source.format.name in SEPARATORS:
        reader = source.reading().reader
        with suppress(Unreadable), source.content() as content:
            for header in typed_rows(content, reader, source.format.name):
                return list(map(unguard, header.cells))
    return ()


def _compare_tables(
    source: Source, rewrite: IO[bytes], count: int, may_add_guards: bool, found: Report
) -> None:
    rewrite.seek(0)
    reader = source.reading().reader
    with source.content() as content:
        old = typed_rows(content, reader, source.format.name)
        new = typed_rows(rewrite, RecordReader(Report(None), ReadOptions()), source.format.name)
        if (header := next(old, None)) is None:
            return
        new_header = next(new)
        _check_header(header, new_header, count, found)
        if not may_add_guards:
            _check_guards(header, new_header, found)
        _check_rows(header, old, new, may_add_guards, found)


def _erased_warnings(report: Report) -> Iterator[Problem]:
    for problem in report.problems():
        if CODES[problem.code].erased:
            message = f"{problem.message}. A rewrite would erase this; mend it, or {_ADVICE}"
            yield replace(problem, code=_CODE, severity="error", message=message)


def _report_dropped(what: str, found: Report) -> None:
    found.add(_CODE, f"a rewrite would drop {what}; {_ADVICE}")


def _report_rounding(batch: Batch, row: int, path: Path, number: str, found: Report) -> None:
    message = (
        f"a rewrite would round the number {show(number)}, which a 64-bit float cannot hold; "
        "round it yourself, or keep it as text"
    )
    found.add_each(_CODE, "rounding", [row], lambda _: batch.problem(_CODE, message, row, path))


def _report_row(cause: str, message: str, row: Row, found: Report) -> None:
    found.add_each(_CODE, cause, [row.line], lambda line: found.problem(_CODE, message, line))


def _check_header(old: Row, new: Row, count: int, found: Report) -> None:
    kept = set(_keys(new))
    dropped = [key for key in _keys(old) if key not in kept]
    if not count and set(map(normalize_key, dropped)) - set(map(normalize_key, kept)):
        _report_dropped("the header, as there are no goldens under it", found)
    elif blank := [key for key in dropped if not any(field_named(kind, key) for kind in KINDS)]:
        _report_dropped(f"the columns that are still blank ({show_all(blank)})", found)


def _check_rows(
    header: Row, old: Iterator[Row], new: Iterator[Row], may_add_guards: bool, found: Report
) -> None:
    columns = set(map(normalize_key, _keys(header)))
    empty_fields = [
        i
        for i, cell in enumerate(header.cells)
        if normalize_key(cell) == normalize_key(EMPTY_FIELDS)
    ]
    for row, new_row in zip(old, new, strict=True):
        for cell in (row.cells[index] for index in empty_fields if index < len(row.cells)):
            if stray := [
                name for name in _names(unguard(cell)) if normalize_key(name) not in columns
            ]:
                message = (
                    f"a rewrite would drop {show(stray[0])} from {EMPTY_FIELDS}, where only the "
                    "names of columns belong; move it to another column, or delete it"
                )
                _report_row("stray", message, row, found)
        if not may_add_guards:
            _check_guards(row, new_row, found)


def _check_guards(old: Row, new: Row, found: Report) -> None:
    guarded = _guarded(new.cells)
    if not guarded or len(guarded) <= len(already := _guarded(old.cells)):
        return
    cell = next((cell for cell in guarded if cell not in already), guarded[0])
    message = (
        f"a rewrite would put a ' before {show(cell[1:])}, so that no spreadsheet runs it, but "
        "DeepEval would read the ' as text; choose with --formula-guard or --no-formula-guard, "
        "or the formula-guard setting (guard_formulas= in Python)"
    )
    _report_row("guard", message, old, found)


def _guarded(cells: Sequence[str]) -> list[str]:
    return [cell for cell in cells if cell[:1] == "'" and unguard(cell) != cell]


def _keys(header: Row) -> list[str]:
    headings = (cell for cell in header.cells if is_key(cell))
    return [unguard(heading).removesuffix(JSON_SUFFIX) for heading in headings]


def _names(cell: str) -> list[str]:
    array = embedded.parse(cell) if looks_like_array(cell) else None
    names = map(str, array.value) if array else cell.split(LIST_DELIMITER)
    return [name for name in names if name.strip()]
