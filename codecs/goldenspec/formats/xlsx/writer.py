"""Writes a workbook of one sheet, in which every cell is text."""

import shutil
from collections.abc import Sequence
from contextlib import closing
from datetime import datetime
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any
from zipfile import ZipFile, ZipInfo

from goldenspec.core import Batch, Locator, ReadOptions, RecordWriter, Report
from goldenspec.core.columns import Column
from goldenspec.core.limits import MAX_COLUMNS
from goldenspec.formats.table.header import JSON_SUFFIX
from goldenspec.formats.table.writer import Cells
from goldenspec.formats.xlsx.layout import NARROWEST, column_width, row_height
from goldenspec.formats.xlsx.rules import MAX_CELL_UNITS, MAX_ROWS, escape, is_zip_bomb
from goldenspec.problems import needs_extra, show

with needs_extra("xlsx"):
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError
    from xlsxwriter.worksheet import Worksheet

SHEET_NAME = "goldens"

_TEXT = {"num_format": "@", "text_wrap": True, "valign": "top"}
_HEADING = _TEXT | {"bold": True, "bg_color": "#E7ECF3", "bottom": 1}
_SPARE_COLUMNS = 16  # formatted as text too, for the columns that a person adds
_CREATED = datetime(1980, 1, 1)  # the real time would make each file differ


class _Sheet(Worksheet):  # type: ignore[misc]
    # XlsxWriter's own escaping changes text in which escapes overlap, such as "_x0041_x0042_".
    _escape_control_characters = staticmethod(escape)

    def __init__(self) -> None:
        super().__init__()
        self._heights: dict[int, int] = {}

    def write_texts(self, row: int, cells: Sequence[str | None], height: int, style: Any) -> None:
        self._heights[row] = height
        for column, cell in enumerate(cells):
            if cell:
                self.write_string(row, column, cell, style)  # `write` makes formulas and links

    def _write_row(self, row: int, *_: object) -> None:
        # With no height, LibreOffice shows one line. With `set_row`, the row would never grow.
        self._xml_start_tag_unencoded("row", [("r", row + 1), ("ht", self._heights.pop(row))])

    def close(self) -> None:
        self._opt_close()


def write_workbook(stream: IO[bytes], writer: RecordWriter) -> None:
    with Cells(writer) as table, TemporaryDirectory(prefix="goldenspec-") as folder:
        _refuse_what_does_not_fit(table, writer)
        path = Path(folder, "packed.xlsx")
        _build(table, path)
        with _readable(path).open("rb") as finished:
            shutil.copyfileobj(finished, stream)


def _refuse_what_does_not_fit(table: Cells, writer: RecordWriter) -> None:
    report = writer.report
    if writer.count >= MAX_ROWS:
        message = f"a sheet holds at most {MAX_ROWS - 1:,} records; split the dataset, or use JSONL"
        _batch(report, MAX_ROWS - 1).records.report("unwritable", [0], message)
        report.raise_errors()
    first = 0
    for columns in table.batches():
        for heading, cells in zip(table.header, columns, strict=True):
            _refuse_long_cells(heading, cells, _batch(report, first))
        first += len(columns[0])
    for heading in filter(_is_too_long, table.header):
        report.add("unwritable", _too_long(f"the key {show(heading)}", heading))
    report.raise_errors()


def _batch(report: Report, first: int) -> Batch:
    return Batch(report, first, Locator(), ReadOptions())


def _refuse_long_cells(heading: str, cells: Column, batch: Batch) -> None:
    if max(map(len, filter(None, cells)), default=0) * 2 > MAX_CELL_UNITS:
        batch.records.key(heading.removesuffix(JSON_SUFFIX)).report(
            "unwritable",
            (row for row, cell in enumerate(cells) if cell and _is_too_long(cell)),
            lambda row: _too_long("the cell", cells[row]),
        )


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _is_too_long(text: str) -> bool:
    return _units(text) > MAX_CELL_UNITS


def _too_long(what: str, text: str) -> str:
    return (
        f"{what} has {_units(text):,} characters as Excel counts them, and Excel holds at most "
        f"{MAX_CELL_UNITS:,}; shorten it, or use JSONL or CSV"
    )


def _build(table: Cells, path: Path) -> None:
    book = Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True})
    book.set_properties({"created": _CREATED})
    with closing(book.add_worksheet(SHEET_NAME, _Sheet)) as sheet:
        text, heading = book.add_format(_TEXT), book.add_format(_HEADING)
        sample: list[Column] = next(table.batches(), [[] for _ in table.header])
        widths = list(map(column_width, table.header, sample))
        _lay_out(sheet, widths, text)
        records = chain.from_iterable(zip(*columns, strict=True) for columns in table.batches())
        for row, cells in enumerate(chain([table.header], records)):
            sheet.write_texts(row, cells, row_height(cells, widths), text if row else heading)
        try:
            book.close()
        except FileCreateError as wrapped:  # a full disk, for instance
            raise wrapped.args[0] from None


def _lay_out(sheet: _Sheet, widths: list[int], text: Any) -> None:
    for column, width in enumerate([*widths, *[NARROWEST] * _SPARE_COLUMNS][:MAX_COLUMNS]):
        sheet.set_column(column, column, width, text)
    sheet.freeze_panes(1, 0)
    # Or Excel would flag 007, and offer to make it 7.
    sheet.ignore_errors({"number_stored_as_text": f"A1:XFD{MAX_ROWS}"})


def _readable(path: Path) -> Path:
    """The workbook, uncompressed if its data is so repetitive that it looks like a zip bomb."""
    with ZipFile(path) as packed:
        if not is_zip_bomb(packed, path.stat().st_size):
            return path
        path = path.with_stem("stored")
        with ZipFile(path, "w") as stored:
            for part in packed.infolist():
                entry = ZipInfo(part.filename)
                entry.file_size = part.file_size  # tells whether ZIP64 is needed
                with packed.open(part) as source, stored.open(entry, "w") as target:
                    shutil.copyfileobj(source, target)
    return path
