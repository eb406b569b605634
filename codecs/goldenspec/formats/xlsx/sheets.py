"""Chooses the sheet that holds the dataset, and reports what the workbook holds besides."""

from itertools import takewhile

from goldenspec.core import RecordReader, Report
from goldenspec.formats.table.header import HEADER_LINES, Row, best_header
from goldenspec.formats.xlsx.cells import Cell, Fault, SharedStrings, SheetCells, cell_name
from goldenspec.formats.xlsx.package import Link, Package, SheetEntry
from goldenspec.formats.xlsx.rules import MAX_ROWS
from goldenspec.formats.xlsx.values import Typed
from goldenspec.problems import show

_ATTACHMENTS = {
    "comments": "notes or comments",
    "drawing": "pictures or charts",
    "hyperlink": "the targets of links",
}
_CONTENT_PARENTS = {"comments": "commentList", "drawing": "wsDr"}
_SHEETS_NAMED = 20


class Sheet:
    """`head` is the rows among which a header may be, without their blank cells."""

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


def shown(cell: Cell) -> str:
    return "#ERROR" if isinstance(cell, Fault) else cell.shown if isinstance(cell, Typed) else cell


def open_sheet(package: Package, reader: RecordReader) -> Sheet:
    """The sheet to read, parsed to its end."""
    strings, formats = SharedStrings(package).texts, package.number_formats()
    sheets = [
        Sheet(entry, SheetCells(package, entry.part, strings, formats), package)
        for entry in package.sheets
    ]
    name = reader.options.sheet
    sheet = _only_dataset(sheets, reader) if name is None else _named(name, sheets, reader.report)
    sheet.cells.parse_until(MAX_ROWS)
    if not sheet.cells.is_worksheet:
        reader.report.abort("invalid-file", f"the sheet {show(sheet.name)} is not one of cells")
    _report_the_rest(sheet, sheets, reader.report)
    return sheet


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
        reader.report.abort("ambiguous", f"the sheets {_names(datasets)} hold datasets; {choose}")
    if not datasets or datasets[0].hidden:
        message = (
            f"no visible sheet has a column named input or scenario, among {_names(filled)}; "
            f"{choose}, and name its input column with --map input=NAME"
        )
        reader.report.abort("ambiguous", message)
    return datasets[0]


def _report_the_rest(chosen: Sheet, sheets: list[Sheet], report: Report) -> None:
    if others := [s for s in sheets if s is not chosen and (s.head or s.attachments)]:
        message = f"the sheet {show(chosen.name)} is read; not part of the records: "
        report.add("outside-data", message + _names(others))
    for words in chosen.attachments:
        report.add("outside-data", f"the sheet has {words}: not part of the records")
    if place := chosen.cells.first_formula:
        message = f"formulas, the first in {cell_name(*place)}, are not part of the records"
        report.add("outside-data", f"{message}: only their results are", place[0])


def _names(sheets: list[Sheet]) -> str:
    names = [show(sheet.name) + " (hidden)" * sheet.hidden for sheet in sheets[:_SHEETS_NAMED]]
    more = len(sheets) - len(names)
    return ", ".join(names) + f" and {more} more" * bool(more)
