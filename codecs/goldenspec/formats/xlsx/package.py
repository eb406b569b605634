"""The .xlsx file: a zip archive of XML parts, its limits, and the escapes in its text.

`Package` opens the archive and reads the parts that list the sheets and the number formats.
"""

import io
import posixpath
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, NoReturn
from xml.parsers import expat
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from goldenspec.core import RecordReader, Report
from goldenspec.problems import printable

Attributes = dict[str, str]

_CHUNK = 2**16
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
# What zipfile, expat, and the lookups and conversions of their output raise on bad bytes.
_DAMAGE = (
    BadZipFile,
    zlib.error,
    expat.ExpatError,
    ArithmeticError,
    EOFError,
    LookupError,
    RuntimeError,
    ValueError,
)

MAX_ROWS = 1_048_576
MAX_CELL_UNITS = 32_767  # Excel counts a cell's length in UTF-16 code units
MAX_INFLATION = 200  # how many times its own size an archive may unpack to
_HARMLESS_BYTES = 2**22  # any archive may unpack to this much

_NOT_IN_XML = r"\x00-\x08\x0b-\x1f\ufffe\uffff"
# An underscore is escaped if it starts text that would be read as an escape. The closing underscore
# may come from the next character's escape, and LibreOffice accepts fewer than four digits.
_UNSAFE = re.compile(rf"[{_NOT_IN_XML}]|_(?=x[0-9A-Fa-f]{{1,4}}[_{_NOT_IN_XML}])")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")


class SheetEntry(NamedTuple):
    name: str
    part: str
    hidden: bool


class Link(NamedTuple):
    kind: str
    part: str


@contextmanager
def damage_reported(report: Report) -> Iterator[None]:
    """Turn the exceptions that a damaged workbook causes into an `invalid-file` problem."""
    try:
        yield
    except _DAMAGE as error:
        detail = printable(str(error)[:120]) or "it ends too soon"
        advice = "open it in a spreadsheet program and save it as .xlsx"
        report.abort("invalid-file", f"this is not a sound .xlsx workbook ({detail}); {advice}")


class Package:
    """An open workbook. Any method may meet damage, so use it inside `damage_reported`."""

    def __init__(self, data: bytes, reader: RecordReader) -> None:
        self._archive = _open_archive(data, reader.report)
        reader.add_size(sum(part.file_size for part in self._archive.infolist()) - len(data))
        self._parts = {part.filename.lower(): part for part in self._archive.infolist()}
        books = [link.part for link in self.links("").values() if link.kind == "officeDocument"]
        if not books:
            raise ValueError("the archive holds no workbook")
        self._links = self.links(books[0])
        book = self._elements(books[0])
        self.sheets = self._sheets(book.get(("sheets", "sheet"), []))
        self.dates_from_1904 = _flag(book, "workbookPr", "date1904")
        self.awaits_calculation = _flag(book, "calcPr", "fullCalcOnLoad")

    def part_of_kind(self, kind: str) -> str | None:
        return next((link.part for link in self._links.values() if link.kind == kind), None)

    def links(self, part: str) -> dict[str, Link]:
        """The parts that this one refers to, by id."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        if listing.lower() not in self._parts:
            return {}
        return {
            link["Id"]: Link(
                posixpath.basename(link["Type"]),
                posixpath.normpath(posixpath.join(folder, link["Target"])).lstrip("/"),
            )
            for link in self._elements(listing).get(("Relationships", "Relationship"), [])
        }

    def number_formats(self) -> list[str | int]:
        """For each cell style, the code of its number format or the id of a built-in one."""
        part = self.part_of_kind("styles")
        styles = self._elements(part) if part else {}
        codes = {f["numFmtId"]: f["formatCode"] for f in styles.get(("numFmts", "numFmt"), [])}
        ids = [style.get("numFmtId", "0") for style in styles.get(("cellXfs", "xf"), [])]
        return [codes.get(id, int(id)) for id in ids] or [0]  # 0 is General

    def has_children(self, part: str, parent: str) -> bool:
        """Whether an element named `parent` has a child. A damaged part counts as having one."""
        path, found = [""], []

        def start(name: str, attributes: Attributes) -> None:
            if path[-1] == parent:
                found.append(name)
            path.append(_local(name))

        chunks = self.parse(part, StartElementHandler=start, EndElementHandler=lambda _: path.pop())
        try:
            for _ in chunks:
                if found:
                    return True
        except _DAMAGE:
            return True
        return False

    def parse(self, part: str, **handlers: Any) -> Iterator[None]:
        """Feed a part to expat's handlers, pausing after each chunk."""
        if (entry := self._parts.get(part.lower())) is None:
            raise ValueError(f"{part} is missing")
        # zipfile puts no limit on the memory that it uses to unpack the other methods.
        if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise ValueError(f"{part} is compressed in an unknown way")
        parser = expat.ParserCreate(namespace_separator=" ")
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = _refuse_doctype
        for name, handler in handlers.items():
            setattr(parser, name, handler)
        with self._archive.open(entry.filename) as source:
            while chunk := source.read(_CHUNK):
                parser.Parse(chunk)
                yield
        parser.Parse(b"", True)
        yield

    def _elements(self, part: str) -> dict[tuple[str, str], list[Attributes]]:
        """The attributes of each element of a small part, by its parent's name and its own."""
        found: dict[tuple[str, str], list[Attributes]] = {}
        path = [""]

        def start(name: str, attributes: Attributes) -> None:
            path.append(_local(name))
            named = {_local(key): value for key, value in attributes.items()}
            found.setdefault((path[-2], path[-1]), []).append(named)

        for _ in self.parse(
            part, StartElementHandler=start, EndElementHandler=lambda _: path.pop()
        ):
            pass
        return found

    def _sheets(self, listed: list[Attributes]) -> list[SheetEntry]:
        sheets = [
            SheetEntry(
                unescape(sheet["name"]),
                self._links[sheet["id"]].part,
                sheet.get("state", "visible") != "visible",
            )
            for sheet in listed
        ]
        if not sheets or len({sheet.part.lower() for sheet in sheets}) < len(sheets):
            raise ValueError("it has no proper list of sheets")
        return sheets


def _open_archive(data: bytes, report: Report) -> ZipFile:
    if data.startswith(_OLE_SIGNATURE):
        message = (
            "this is an old .xls workbook, or one that is encrypted; "
            "save it as .xlsx with no password"
        )
        report.abort("invalid-file", message)
    archive = ZipFile(io.BytesIO(data))
    if is_zip_bomb(archive, len(data)):
        message = (
            f"the workbook unpacks to over {MAX_INFLATION} times its size, as a zip bomb does; "
            "if you trust it, save the sheet as CSV"
        )
        report.abort("too-large", message)
    return archive


def _flag(book: dict[tuple[str, str], list[Attributes]], element: str, name: str) -> bool:
    return any(found.get(name) in ("1", "true") for found in book.get(("workbook", element), []))


def _local(name: str) -> str:
    """An XML name without its namespace."""
    return name.rpartition(" ")[2]


def _refuse_doctype(*declaration: object) -> NoReturn:
    """A document type can declare entities that expand to a huge size."""
    raise ValueError("a part declares a document type")


def escape(text: str) -> str:
    """Write as `_xHHHH_` what XML would lose, and what would be taken for such an escape."""
    if "_x" not in text and text.isprintable():
        return text
    return _UNSAFE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def unescape(text: str) -> str:
    """Undo `escape`. Raises ValueError for half a surrogate pair."""
    if "_x" not in text:
        return text
    units = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
    return units.encode("utf-16", "surrogatepass").decode("utf-16")


def is_zip_bomb(archive: ZipFile, size: int) -> bool:
    unpacked = sum(part.file_size for part in archive.infolist())
    return unpacked > max(_HARMLESS_BYTES, size * MAX_INFLATION)
