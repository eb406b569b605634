"""Parses the cells of a sheet.

The cells come straight from expat because the workbook libraries change them: openpyxl deletes
"x005F_" from text and leaves `_x000D_` in it, and calamine has no number formats and allocates
the whole rectangle up to the last cell.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from goldenspec.core.limits import MAX_COLUMNS
from goldenspec.formats.xlsx.package import MAX_ROWS, Attributes, Package, unescape
from goldenspec.formats.xlsx.values import Typed, boolean, iso_date, number
from goldenspec.problems import printable

_NAMESPACES = (
    "http://schemas.openxmlformats.org/spreadsheetml/2006/main",
    "http://purl.oclc.org/ooxml/spreadsheetml/main",
)
_TAGS = {
    f"{namespace} {tag}": tag
    for namespace in _NAMESPACES
    for tag in ("worksheet", "row", "c", "v", "f", "t", "is", "si", "rPh", "mergeCell")
}
_DIGITS = "0123456789"
_UNCALCULATED = (
    "holds a formula that has not been calculated; recalculate and save the workbook in a "
    "spreadsheet program, or format the cell as Text and type it again"
)


class Fault(NamedTuple):
    """A cell that cannot be read. `message` follows the cell's name."""

    code: str
    message: str


Cell = str | Typed | Fault


class SheetRow(NamedTuple):
    """Only the cells that are not blank, by column from 0."""

    line: int
    cells: dict[int, Cell]


class Merge(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int


class _TextParser:
    """Collects the text of a cell (<c>) or of a shared string (<si>).

    The text comes in runs, each a <t> or a <v>. Phonetic guides (<rPh>) are left out.
    """

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._runs: list[str] = []
        self._kept_runs = 0

    def _parse(self, package: Package, part: str) -> Iterator[None]:
        return package.parse(
            part,
            StartElementHandler=self._start,
            EndElementHandler=self._end,
            CharacterDataHandler=self._pieces.append,
        )

    def _start(self, name: str, attributes: Attributes) -> None:
        tag = _TAGS.get(name)
        if tag == "t" or tag == "v":
            self._pieces.clear()
        elif tag == "is":  # some programs store the text in a <v> as well
            self._runs.clear()
        elif tag == "rPh":
            self._kept_runs = len(self._runs)
        elif tag:
            self._open(tag, attributes)

    def _end(self, name: str) -> None:
        tag = _TAGS.get(name)
        if tag == "t" or tag == "v":
            self._runs.append(unescape("".join(self._pieces)))
        elif tag == "c" or tag == "si":
            self._close("".join(self._runs))
            self._runs.clear()
        elif tag == "rPh":
            del self._runs[self._kept_runs :]

    def _open(self, tag: str, attributes: Attributes) -> None:
        """Called at the start of an element that is not part of a text."""

    def _close(self, text: str) -> None:
        """Called at the end of a cell or a shared string, with its whole text."""


class SharedStrings(_TextParser):
    """Parses all the shared strings into `texts`."""

    def __init__(self, package: Package) -> None:
        super().__init__()
        self.texts: list[str] = []
        if part := package.part_of_kind("sharedStrings"):
            for _ in self._parse(package, part):
                pass

    def _close(self, text: str) -> None:
        self.texts.append(text)


class SheetCells(_TextParser):
    """Parses a sheet only as far as it is asked to. The size that the sheet states is ignored."""

    def __init__(
        self, package: Package, part: str, strings: list[str], formats: list[str | int]
    ) -> None:
        super().__init__()
        self.rows: list[SheetRow] = []
        self.merges: list[Merge] = []
        self.first_formula: tuple[int, int] | None = None  # line and column
        self.is_worksheet = False
        self._package = package
        self._strings = strings
        self._formats = formats
        self._chunks = self._parse(package, part)
        self._line = 0
        self._column = -1
        self._cells: dict[int, Cell] = {}
        self._attributes: Attributes = {}
        self._is_formula = False

    def parse_until(self, line: int) -> None:
        """Parse until `rows` has every row up to this line, and at least one whole row."""
        for _ in self._chunks:
            if self.rows and self._line > max(line, self.rows[0].line):
                return

    def _open(self, tag: str, attributes: Attributes) -> None:
        if tag == "c":
            name = attributes.get("r")
            column = _column_index(name.rstrip(_DIGITS)) if name else self._column + 1
            if not self._column < column < MAX_COLUMNS or not self._line:
                raise ValueError(f"a cell of row {self._line} is out of order or out of range")
            self._column, self._attributes, self._is_formula = column, attributes, False
        elif tag == "row":
            line = int(attributes.get("r", self._line + 1))
            if not self._line < line <= MAX_ROWS:
                raise ValueError(f"row {line} is out of order or out of range")
            self._line, self._column, self._cells = line, -1, {}
        elif tag == "f":
            self._is_formula = True
            self.first_formula = self.first_formula or (self._line, self._column)
        elif tag == "mergeCell":
            self.merges.append(_merge(attributes["ref"]))
        elif tag == "worksheet":
            self.is_worksheet = True

    def _close(self, text: str) -> None:
        kind = self._attributes.get("t", "n")
        cell = text if kind == "inlineStr" else self._value(kind, text)
        if cell:
            if not self._cells:
                self.rows.append(SheetRow(self._line, self._cells))
            self._cells[self._column] = cell

    def _value(self, kind: str, text: str) -> Cell:
        if self._is_formula and self._lacks_result(kind, text):
            return Fault("invalid-value", _UNCALCULATED)
        if not text or kind == "str":
            return text
        if kind == "s" and text.isdigit():
            return self._strings[int(text)]
        if kind == "n":
            format = self._formats[int(self._attributes.get("s", 0))]
            from_1904 = self._package.dates_from_1904
            return number(text, format, calculated=self._is_formula, from_1904=from_1904)
        if kind == "b":
            return boolean(text)
        if kind == "d":
            return iso_date(text)
        if kind == "e":
            advice = "correct it, or format the cell as Text and type it again"
            return Fault("invalid-value", f"holds the error {printable(text[:20])}; {advice}")
        raise ValueError(f"cell {cell_name(self._line, self._column)} has no known type")

    def _lacks_result(self, kind: str, text: str) -> bool:
        if not text:  # an empty <v> is a result if the formula gives text
            return kind != "str" or not self._runs
        # Libraries that cannot calculate store 0, and ask the spreadsheet program to do it.
        return text == "0" and kind == "n" and self._package.awaits_calculation


def shown(cell: Cell) -> str:
    """The cell as a spreadsheet program shows it."""
    if isinstance(cell, Fault):
        return "#ERROR"
    return cell.shown if isinstance(cell, Typed) else cell


def cell_name(line: int, column: int) -> str:
    letters = ""
    while column >= 0:
        letters = chr(ord("A") + column % 26) + letters
        column = column // 26 - 1
    return f"{letters}{line}"


@cache
def _column_index(letters: str) -> int:
    if not (len(letters) <= 3 and letters.isascii() and letters.isalpha()):
        raise ValueError(f"{letters} is not a column")
    position = 0
    for letter in letters.upper():
        position = position * 26 + ord(letter) - ord("A") + 1
    return position - 1


def _merge(reference: str) -> Merge:
    """Parse a range such as A2:B5, or a single cell."""
    corners = reference.split(":")
    return Merge(*_column_and_line(corners[0]), *_column_and_line(corners[-1]))


def _column_and_line(name: str) -> tuple[int, int]:
    letters = name.rstrip(_DIGITS)
    return _column_index(letters), int(name.removeprefix(letters))
