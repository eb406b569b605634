"""A workbook's other sheets, and a sheet's title, formulas, comments, pictures and links."""

from itertools import takewhile
from typing import IO, cast
from zipfile import ZipFile

from goldenspec.core import Report
from goldenspec.formats.table.header import HEADER_LINES, Row
from goldenspec.formats.table.outside_data import in_rows
from goldenspec.formats.xlsx.cells import SheetCells
from goldenspec.formats.xlsx.package import Package, damage_reported
from goldenspec.formats.xlsx.sheets import Sheet, shown
from goldenspec.problems import show_all

_BLOCK = 2**20
_OUR_PARTS = {
    "[Content_Types].xml",
    "_rels/.rels",
    "docProps/app.xml",
    "docProps/core.xml",
    "xl/_rels/workbook.xml.rels",
    "xl/styles.xml",
    "xl/theme/theme1.xml",
    "xl/workbook.xml",
    "xl/worksheets/sheet1.xml",
}
_OUR_SAVE_TIME = b">1980-01-01T00:00:00Z</dcterms:modified>"
_FORMULA_ENDS = (b"</f>", b":f>")  # with no namespace prefix, and with one


def in_xlsx(stream: IO[bytes]) -> str | None:
    report = Report(None)
    with damage_reported(report), ZipFile(stream) as archive:
        if _is_as_we_wrote_it(archive):
            return None
        stream.seek(0)
        package = Package(stream.read(), report)
        strings = cast(list[str], _StringsOnNeed(package))
        formats = package.number_formats()
        sheets = {
            entry.part: Sheet(entry, SheetCells(package, entry.part, strings, formats), package)
            for entry in package.sheets
        }
        used = {part: sheet for part, sheet in sheets.items() if sheet.head or sheet.attachments}
        if len(used) > 1:
            return f"all but one of the sheets {show_all(sheet.name for sheet in used.values())}"
        for part, sheet in used.items():
            if sheet.attachments:
                return f"{' and '.join(sheet.attachments)} on the sheet"
            if found := in_rows(_first_rows(sheet)):
                return found
            if _has_formula(archive, part):
                return "the sheet's formulas"
    return None


def _is_as_we_wrote_it(archive: ZipFile) -> bool:
    """A program that edits a workbook stores the time, and most add parts of their own."""
    if set(archive.namelist()) != _OUR_PARTS:
        return False
    with archive.open("docProps/core.xml") as properties:
        return _OUR_SAVE_TIME in properties.read(_BLOCK)


def _first_rows(sheet: Sheet) -> list[Row]:
    """Each row with its cell in column A, even if that is blank, and its other filled ones."""
    early = takewhile(lambda row: row.line <= HEADER_LINES, sheet.cells.rows)
    rows = [(row.line, {0: ""} | row.cells) for row in early]
    if all(not cells[0] for _, cells in rows):  # the table starts further right
        rows = [(line, {c: cell for c, cell in cells.items() if c}) for line, cells in rows]
    texts = (Row(line, list(map(shown, cells.values()))) for line, cells in rows)
    return [row for row in texts if "".join(row.cells).strip()]


def _has_formula(archive: ZipFile, part: str) -> bool:
    """Only Excel lists a workbook's formulas, so the sheet is searched, but not parsed."""
    name = next(name for name in archive.namelist() if name.lower() == part.lower())
    with archive.open(name) as source:
        text = b""
        while block := source.read(_BLOCK):
            text = text[-3:] + block
            if any(end in text for end in _FORMULA_ENDS):
                return True
    return False


class _StringsOnNeed:
    """The workbook's shared strings, parsed only as far as the last one that is asked for."""

    def __init__(self, package: Package) -> None:
        self._texts: list[str] = []
        self._pieces: list[str] = []
        self._chunks = package.parse(
            package.part_of_kind("sharedStrings") or "",
            EndElementHandler=self._end,
            CharacterDataHandler=self._pieces.append,
        )

    def _end(self, name: str) -> None:
        if name.endswith(" si"):
            self._texts.append("".join(self._pieces).strip())
            self._pieces.clear()

    def __getitem__(self, index: int) -> str:
        if index >= len(self._texts):
            for _ in self._chunks:
                if index < len(self._texts):
                    break
        return self._texts[index]
