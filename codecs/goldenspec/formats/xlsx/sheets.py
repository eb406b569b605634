"""Chooses the sheets that hold the dataset, and finds what else the workbook holds."""

from itertools import takewhile

from goldenspec.core import Doubt, RecordReader, Report
from goldenspec.core.hints import Hint
from goldenspec.formats.table.header import HEADER_LINES, Row, best_header, header_score
from goldenspec.formats.xlsx.cells import (
    SharedStrings,
    SheetCells,
    cell_name,
    shown,
)
from goldenspec.formats.xlsx.package import MAX_ROWS, Link, Package, SheetEntry
from goldenspec.problems import show

ALL_SHEETS = "*"  # Excel allows no * in a sheet's name
_ATTACHMENTS = {
    "comments": "notes or comments",
    "drawing": "pictures or charts",
    "hyperlink": "the targets of links",
}
# The element that holds the content of each kind of attachment.
_CONTENT_PARENTS = {"comments": "commentList", "drawing": "wsDr"}
_MOST_SHEETS_NAMED = 20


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
    if reader.layout.is_named:  # then any row could be a header, so prefer one that shows it
        datasets = [s for s in datasets if any(header_score(r, reader) for r in s.head)] or datasets
    each: list[Hint] = [{"sheet": sheet.name} for sheet in datasets or filled]
    if len(datasets) > 1:
        message = f"the sheets {_names(datasets)} hold datasets"
        raise Doubt("ambiguous", message, [{"sheet": "*"}, *each])
    if not datasets or datasets[0].hidden:
        message = f"no visible sheet has a column named input or scenario, among {_names(filled)}"
        raise Doubt("ambiguous", message, each)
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
