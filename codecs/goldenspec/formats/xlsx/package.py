"""Opens a workbook: its zip archive, and the parts that list its sheets and number formats."""

import io
import posixpath
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, NoReturn
from xml.parsers import expat
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from goldenspec.core import Report
from goldenspec.formats.xlsx.rules import MAX_INFLATION, is_zip_bomb, unescape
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


class SheetEntry(NamedTuple):
    name: str
    part: str
    hidden: bool


class Link(NamedTuple):
    kind: str
    part: str


@contextmanager
def damage_reported(report: Report) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        detail = printable(str(error)[:120]) or "it ends too soon"
        advice = "open it in a spreadsheet program and save it as .xlsx"
        report.abort("invalid-file", f"this is not a sound .xlsx workbook ({detail}); {advice}")


class Package:
    """Use it under `damage_reported`."""

    def __init__(self, data: bytes, report: Report) -> None:
        self._archive = _open_archive(data, report)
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
        return [codes.get(id, int(id)) for id in ids] or [0]

    def has_children(self, part: str, parent: str) -> bool:
        """Whether an element of this name holds another. A part that is damaged may have."""
        path, found = [""], []

        def start(name: str, attributes: Attributes) -> None:
            if path[-1] == parent:
                found.append(name)
            path.append(_local(name))

        chunks = self.parse(part, StartElementHandler=start, EndElementHandler=lambda _: path.pop())
        try:
            return any(found for _ in chunks)
        except _DAMAGE:
            return True

    def parse(self, part: str, **handlers: Any) -> Iterator[None]:
        """Feed a part to expat's handlers, pausing after each chunk."""
        if (entry := self._parts.get(part.lower())) is None:
            raise ValueError(f"{part} is missing")
        if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # the others unpack unbounded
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
    return name.rpartition(" ")[2]


def _refuse_doctype(*declaration: object) -> NoReturn:
    raise ValueError("a part declares a document type")  # whose entities could expand hugely
