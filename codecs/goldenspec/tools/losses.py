"""What writing a file again would drop or change."""

import codecs
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO

from msgspec.structs import replace

from goldenspec.formats import TEXT_FORMATS
from goldenspec.formats.csv_cells import SEPARATORS, typed_rows
from goldenspec.formats.formulas import unguard
from goldenspec.formats.table_header import EMPTY_FIELDS, JSON_SUFFIX, Row
from goldenspec.formats.table_writer import is_key
from goldenspec.options import LIST_DELIMITER, ReadOptions
from goldenspec.problems import Path, Problem, show, show_all
from goldenspec.records import embedded
from goldenspec.records.batch import Batch
from goldenspec.records.conventions import looks_like_array
from goldenspec.records.keys import field_named, fold
from goldenspec.records.reader import RecordReader
from goldenspec.report import Report, Unreadable
from goldenspec.shapes import KINDS
from goldenspec.tools.rounding import rounded_numbers
from goldenspec.tools.sources import Source, sound_batches

_CODE = "lossy-rewrite"
_ADVICE = "convert the file to a new one"
# After a rewrite, nothing would show what these warnings were about.
_ERASED = frozenset({"broken-array", "cut-table", "nan", "odd-row", "outside-data"})
_BESIDE_RECORDS = {
    "xlsx": "the workbook's own formatting, formulas and comments",
    "parquet": "the file's own column types and metadata",
}


def losses(source: Source, rewrite: IO[bytes], *, may_add_guards: bool) -> list[Problem]:
    """An error for each thing that the source has and its canonical form, `rewrite`, has not."""
    reading, found = source.reading(), Report(source.name)
    options = reading.reader.options
    mapped: dict[str, None] = {}
    for batch in sound_batches(reading):
        mapped |= dict.fromkeys(batch.renamed.values())
        if source.format in TEXT_FORMATS:
            for row, path, number in rounded_numbers(batch):
                _report_rounding(batch, row, path, number, found)
    if source.format not in TEXT_FORMATS:
        _report_dropped(_BESIDE_RECORDS[source.format], found)
    elif codecs.lookup(options.encoding).name not in ("utf-8", "utf-8-sig"):
        _report_dropped(f"the original bytes, which may not be {show(options.encoding)}", found)
    if not reading.reader.count:  # so no batch has told which names of the map are in use
        names = {name for field, name in (options.columns or {}).items() if name != field}
        mapped = dict.fromkeys(name for name in headings(source) if name in names)
    if mapped:
        _report_dropped(f"the file's own names for fields ({show_all(mapped)})", found)
    elif source.format in SEPARATORS:
        _compare_tables(source, rewrite, reading.reader.count, may_add_guards, found)
    return [*_erased_warnings(reading.report), *found.problems()]


def headings(source: Source) -> Sequence[str]:
    """The header of a CSV or TSV file. It is empty for other files, and if it cannot be read."""
    if source.format in SEPARATORS:
        reader = source.reading().reader
        with suppress(Unreadable), source.content() as content:
            for header in typed_rows(content, reader, source.format):
                return list(map(unguard, header.cells))
    return ()


def _compare_tables(
    source: Source, rewrite: IO[bytes], count: int, may_add_guards: bool, found: Report
) -> None:
    rewrite.seek(0)
    reader = source.reading().reader
    with source.content() as content:
        old = typed_rows(content, reader, source.format)
        new = typed_rows(rewrite, RecordReader(Report(None), ReadOptions()), source.format)
        if (header := next(old, None)) is None:
            return
        new_header = next(new)
        _check_header(header, new_header, count, found)
        if not may_add_guards:
            _check_guards(header, new_header, found)
        _check_rows(header, old, new, may_add_guards, found)


def _erased_warnings(report: Report) -> Iterator[Problem]:
    for problem in report.problems():
        if problem.code in _ERASED:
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
    if not count and set(map(fold, dropped)) - set(map(fold, kept)):
        _report_dropped("the header, as there are no goldens under it", found)
    elif blank := [key for key in dropped if not any(field_named(kind, key) for kind in KINDS)]:
        _report_dropped(f"the columns that are still blank ({show_all(blank)})", found)


def _check_rows(
    header: Row, old: Iterator[Row], new: Iterator[Row], may_add_guards: bool, found: Report
) -> None:
    columns = set(map(fold, _keys(header)))
    empty_fields = [i for i, cell in enumerate(header.cells) if fold(cell) == fold(EMPTY_FIELDS)]
    for row, new_row in zip(old, new, strict=True):
        for cell in (row.cells[index] for index in empty_fields if index < len(row.cells)):
            if stray := [name for name in _names(unguard(cell)) if fold(name) not in columns]:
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
