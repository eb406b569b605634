"""Chooses the sheets that hold the dataset, and finds what else the workbook holds."""

from itertools import takewhile
from typing import IO
from zipfile import ZipFile

from goldenspec.core import RecordReader, Report
from goldenspec.formats.table.header import HEADER_LINES, Row, best_header
from goldenspec.formats.table.outside_data import in_rows
from goldenspec.formats.xlsx.cells import (
    LazyStrings,
    SharedStrings,
    SheetCells,
    cell_name,
    shown,
)
from goldenspec.formats.xlsx.package import MAX_ROWS, Link, Package, SheetEntry, damage_reported
from goldenspec.problems import show, show_all

ALL_SHEETS = "*"  # Excel allows no * in a sheet's name
_ATTACHMENTS = {
    "comments": "notes or comments",
    "drawing": "pictures or charts",
    "hyperlink": "the targets of links",
}
# The element that holds the content of each kind of attachment.
_CONTENT_PARENTS = {"comments": "commentList", "drawing": "wsDr"}
_MOST_SHEETS_NAMED = 20

_BLOCK = 2**20
# The parts and the save time of every workbook that writer.py writes.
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


class Sheet:
    """`head` has the first rows, where the header is looked for, without their blank cells."""

    def __init__(self, entry: SheetEntry, cells: SheetCells, package: Package) -> None:
        self.name = entry.name
        self.hidden = entry.hidden
        self.cells = cells
        self.head = _head(cells)
        links = package.links(entry.part).values()
        kinds = {link.kind for link in links if not _is_empty(link, package)}
        self.attachments = [words for kind, words in _ATTACHMENTS.items() if kind in kinds]


def _is_empty(link: Link, package: Package) -> bool:
    """Google Sheets exports a drawing with every sheet, even if nothing is drawn."""
    parent = _CONTENT_PARENTS.get(link.kind)
    return parent is not None and not package.has_children(link.part, parent)


def _head(cells: SheetCells) -> list[Row]:
    cells.parse_until(HEADER_LINES)
    early = list(takewhile(lambda row: row.line <= HEADER_LINES, cells.rows)) or cells.rows[:1]
    rows = [Row(row.line, list(map(shown, row.cells.values()))) for row in early]
    return [row for row in rows if "".join(row.cells).strip()] or rows


def choose_sheets(package: Package, reader: RecordReader) -> list[Sheet]:
    """The sheets to read, of which only the first rows are parsed yet."""
    strings, formats = SharedStrings(package).texts, package.number_formats()
    sheets = [
        Sheet(entry, SheetCells(package, entry.part, strings, formats), package)
        for entry in package.sheets
    ]
    name = reader.options.sheet
    if name == ALL_SHEETS:
        return _all_datasets(sheets, reader)
    sheet = _only_dataset(sheets, reader) if name is None else _named(name, sheets, reader.report)
    if others := [s for s in sheets if s is not sheet and (s.head or s.attachments)]:
        message = f"the sheet {show(sheet.name)} is read; not part of the records: "
        reader.report.add("outside-data", message + _names(others))
    return [sheet]


def parse_rest(sheet: Sheet, report: Report) -> None:
    sheet.cells.parse_until(MAX_ROWS)
    if not sheet.cells.is_worksheet:
        report.abort("invalid-file", f"the sheet {show(sheet.name)} is not one of cells")
    _report_outside_data(sheet, report)


def _all_datasets(sheets: list[Sheet], reader: RecordReader) -> list[Sheet]:
    """If no sheet has a header, all are chosen, so that the reader says what the first lacks."""
    filled = [sheet for sheet in sheets if sheet.head]
    visible = [sheet for sheet in filled if not sheet.hidden] or filled
    chosen = [s for s in visible if reader.options.header or best_header(s.head, reader)] or visible
    for sheet in filled:
        if sheet not in chosen:
            reason = "it is hidden" if sheet.hidden else "no column is known to hold the input"
            message = f"the sheet {show(sheet.name)} is not read, because {reason}"
            reader.report.add("skipped", f"{message}; if it holds goldens, name it with --sheet")
    if others := [sheet for sheet in sheets if sheet.attachments and not sheet.head]:
        reader.report.add("outside-data", f"not part of the records: {_names(others)}")
    return chosen


def _named(name: str, sheets: list[Sheet], report: Report) -> Sheet:
    named = [sheet for sheet in sheets if sheet.name.lower() == name.lower()]  # as in Excel
    if not named:
        report.abort("invalid-value", f"no sheet is named {show(name)}; there are {_names(sheets)}")
    return named[0]


def _only_dataset(sheets: list[Sheet], reader: RecordReader) -> Sheet:
    filled = [sheet for sheet in sheets if sheet.head]
    if len(filled) <= 1:
        return (filled or sheets)[0]
    datasets = [sheet for sheet in filled if best_header(sheet.head, reader)]
    choose = "choose one with --sheet NAME (sheet= in Python)"
    if len(datasets) > 1:
        message = f"the sheets {_names(datasets)} hold datasets; {choose}, or all with --sheet '*'"
        reader.report.abort("ambiguous", message)
    if not datasets or datasets[0].hidden:
        message = (
            f"no visible sheet has a column named input or scenario, among {_names(filled)}; "
            f"{choose}, and name its input column with --map input=NAME"
        )
        reader.report.abort("ambiguous", message)
    return datasets[0]


def _report_outside_data(chosen: Sheet, report: Report) -> None:
    for words in chosen.attachments:
        report.add("outside-data", f"the sheet has {words}: not part of the records")
    if chosen.cells.first_formula:
        line, column = chosen.cells.first_formula
        message = f"formulas, the first in {cell_name(line, column)}, are not part of the records"
        report.add("outside-data", f"{message}: only their results are", line)


def _names(sheets: list[Sheet]) -> str:
    names = ", ".join(
        f"{show(sheet.name)} (hidden)" if sheet.hidden else show(sheet.name)
        for sheet in sheets[:_MOST_SHEETS_NAMED]
    )
    more = len(sheets) - _MOST_SHEETS_NAMED
    return f"{names} and {more} more" if more > 0 else names


def find_outside_data(stream: IO[bytes]) -> str | None:
    """Name any other sheet, or the only sheet's title, formulas, comments, pictures or links."""
    report = Report(None)
    with damage_reported(report), ZipFile(stream) as archive:
        if _is_as_we_wrote_it(archive):
            return None
        stream.seek(0)
        package = Package(stream.read(), report)
        strings = LazyStrings(package)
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
    """Search the sheet's bytes: parsing is slow, and only Excel keeps a list of the formulas."""
    name = next(name for name in archive.namelist() if name.lower() == part.lower())
    with archive.open(name) as source:
        text = b""
        while block := source.read(_BLOCK):
            text = text[-3:] + block  # a tag may be split between two blocks
            if any(end in text for end in _FORMULA_ENDS):
                return True
    return False
