"""Writes a workbook of one sheet, in which every cell is text."""

import re
import shutil
from collections.abc import Iterable, Sequence
from contextlib import closing
from datetime import datetime
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any
from zipfile import ZipFile, ZipInfo

from goldenspec.core import Batch, RecordWriter
from goldenspec.core.columns import Column
from goldenspec.core.limits import MAX_COLUMNS
from goldenspec.formats.table.header import JSON_SUFFIX
from goldenspec.formats.table.writer import Cells
from goldenspec.formats.xlsx.package import MAX_CELL_UNITS, MAX_ROWS, escape, is_zip_bomb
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

_NARROWEST = 12  # characters
_WIDEST = 60
_LINE_HEIGHT = 15  # points
_TALLEST = 409  # Excel's limit
_DOUBLE_WIDTH = re.compile("[\u2e80-\ud7ff\uff00-\uff60\U0001f300-\U0003ffff]")


class _Sheet(Worksheet):  # type: ignore[misc]
    """The only code that uses XlsxWriter's private methods. No public one does these three jobs.

    tests/formats/xlsx/test_xlsx_private_api.py fails if they change.
    """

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
        # LibreOffice shows one line of a row that has no height. The public `set_row` marks the
        # height as fixed, so the row would not grow when someone types more.
        self._xml_start_tag_unencoded("row", [("r", row + 1), ("ht", self._heights.pop(row))])

    def close(self) -> None:
        """Close the temporary file of rows, which XlsxWriter leaves open after a failure."""
        self._opt_close()


def write_workbook(stream: IO[bytes], writer: RecordWriter) -> None:
    with Cells(writer) as table, TemporaryDirectory(prefix="goldenspec-") as folder:
        _refuse_what_does_not_fit(table, writer)
        path = Path(folder, "packed.xlsx")
        _build(table, path)
        with _stored_if_too_compressed(path).open("rb") as finished:
            shutil.copyfileobj(finished, stream)


def _refuse_what_does_not_fit(table: Cells, writer: RecordWriter) -> None:
    report = writer.report
    if writer.count >= MAX_ROWS:
        message = f"a sheet holds at most {MAX_ROWS - 1:,} records; split the dataset, or use JSONL"
        Batch(report, MAX_ROWS - 1).records.report("unwritable", [0], message)
        report.raise_errors()
    first = 0
    for columns in table.batches():
        for heading, cells in zip(table.header, columns, strict=True):
            _refuse_long_cells(heading, cells, Batch(report, first))
        first += len(columns[0])
    for heading in filter(_is_too_long, table.header):
        report.add("unwritable", _too_long(f"the key {show(heading)}", heading))
    report.raise_errors()


def _refuse_long_cells(heading: str, cells: Column, batch: Batch) -> None:
    longest = max(map(len, filter(None, cells)), default=0)
    if longest * 2 > MAX_CELL_UNITS:  # a character is at most two units
        batch.records.key(heading.removesuffix(JSON_SUFFIX)).report(
            "unwritable",
            (row for row, cell in enumerate(cells) if cell and _is_too_long(cell)),
            lambda row: _too_long("the cell", cells[row]),
        )


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _is_too_long(text: str) -> bool:
    return _utf16_length(text) > MAX_CELL_UNITS


def _too_long(what: str, text: str) -> str:
    return (
        f"{what} has {_utf16_length(text):,} characters as Excel counts them, "
        f"and Excel holds at most {MAX_CELL_UNITS:,}; shorten it, or use JSONL or CSV"
    )


def _build(table: Cells, path: Path) -> None:
    book = Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True})
    book.set_properties({"created": _CREATED})
    with closing(book.add_worksheet(SHEET_NAME, _Sheet)) as sheet:
        text, heading = book.add_format(_TEXT), book.add_format(_HEADING)
        sample: list[Column] = next(table.batches(), [[] for _ in table.header])
        widths = list(map(_column_width, table.header, sample))
        _format_columns(sheet, widths, text)
        records = chain.from_iterable(zip(*columns, strict=True) for columns in table.batches())
        for row, cells in enumerate(chain([table.header], records)):
            sheet.write_texts(row, cells, _row_height(cells, widths), text if row else heading)
        try:
            book.close()
        except FileCreateError as wrapped:  # it wraps an OSError, such as a full disk
            raise wrapped.args[0] from None


def _format_columns(sheet: _Sheet, widths: list[int], text: Any) -> None:
    with_spares = widths + [_NARROWEST] * _SPARE_COLUMNS
    for column, width in enumerate(with_spares[:MAX_COLUMNS]):
        sheet.set_column(column, column, width, text)
    sheet.freeze_panes(1, 0)
    # Without this, Excel flags text such as 007 and offers to make it 7.
    sheet.ignore_errors({"number_stored_as_text": f"A1:XFD{MAX_ROWS}"})


def _stored_if_too_compressed(path: Path) -> Path:
    """The workbook, or an uncompressed copy if it packs so well that reading would refuse it."""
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


def _column_width(heading: str, cells: Column) -> int:
    """Room for the heading, and for nine cells in ten to fit on one line."""
    lengths = sorted(map(_length, filter(None, cells))) or [0]
    usual = lengths[len(lengths) * 9 // 10]
    return min(max(usual + 2, _length(heading) + 4, _NARROWEST), _WIDEST)


def _row_height(cells: Iterable[str | None], widths: Iterable[int]) -> int:
    """An estimate of the height at which every cell of the row shows all its text."""
    lines = (_lines(cell, width) for cell, width in zip(cells, widths, strict=True) if cell)
    return min(max(lines, default=1) * _LINE_HEIGHT, _TALLEST)


def _lines(text: str, width: int) -> int:
    if "\n" in text:
        return sum(_lines(line, width) for line in text.split("\n"))
    return _length(text) // (width - 1) + 1


def _length(text: str) -> int:
    """The width on screen, where an East Asian character or an emoji takes two columns."""
    return len(text) if text.isascii() else len(text) + len(_DOUBLE_WIDTH.findall(text))
