"""Edits CSV and TSV in place, a cell at a time."""

import codecs
import re
from array import array
from collections.abc import Iterable
from itertools import chain
from typing import IO, Any, NamedTuple

from msgspec import UNSET

from goldenspec.core import json_text
from goldenspec.core.shapes import normalize_key
from goldenspec.formats.csv.dialect import open_table
from goldenspec.formats.csv.reader import blocks
from goldenspec.formats.csv.syntax import guard, unguard
from goldenspec.formats.csv.writer import quoted
from goldenspec.formats.editor import CannotEdit, Editor, Frame, Outline, Piece, Record
from goldenspec.formats.table.header import EMPTY_FIELDS, JSON_SUFFIX, is_key
from goldenspec.formats.table.writer import list_cell, names_in_cell, needs_suffix
from goldenspec.formats.window import Window

_EMPTY_FIELDS = "\0" + EMPTY_FIELDS  # the NUL keeps it apart from a record's key


class _Cell(NamedTuple):
    """A cell as it is typed, quotes and all. `is_json` is true under a heading NAME:json."""

    text: bytes
    is_json: bool


class TableEditor(Editor):
    """Treats a row as a cell for each key.

    `_headings` is the header as it was read, and `_columns` is the header after the edits.
    """

    _SEPARATOR = re.compile(rb"\r\n?|\n")

    def __init__(self, text: IO[bytes], outline: Outline, usual: bytes) -> None:
        window = Window(text, outline.reader)
        if (opened := open_table(window, outline.reader, usual)) is None:
            raise CannotEdit
        table, self._syntax = opened
        header_end, starts, ends = window.offset, array("q"), array("q")
        for block in blocks(window, table, self._syntax):
            for offset, row in block.texts:
                starts.append(window.offset + offset)
                ends.append(starts[-1] + len(row))
        super().__init__(text, starts, ends)
        self._outline = outline
        self._between = (self._syntax.separator or usual) + b" " * self._syntax.spaced
        # Blank lines may stand above the header, and between it and the first row.
        head = self._read(0, starts[0] if starts else None)
        title = b"".join(head.splitlines(keepends=True)[: table.header.line - 1])
        title = title or codecs.BOM_UTF8 * head.startswith(codecs.BOM_UTF8)
        self._header = head[len(title) : header_end].rstrip(b"\r\n")
        self._after_header = head[len(title) + len(self._header) :]
        self.frame = Frame(title, self.frame.tail)
        typed = self._syntax.typed_cells(self._header) + [b""] * table.width
        self._headings = {
            self._key(heading, index): _Cell(typed[index], heading.endswith(JSON_SUFFIX))
            for index, heading in enumerate(table.header.cells)
        }
        self._columns, self._is_as_read = self._headings, True
        self._known_places: dict[TableEditor, list[int]] = {}
        widest = len(self._syntax.typed_cells(self.piece(0).text)) if starts else 0
        self._surplus = self._between * (widest - table.width)  # every row must have it

    @property
    def header(self) -> bytes:
        if self._is_as_read or not self._header:
            return self._header
        return self._between.join(self._fitted(cell.text) for cell in self._columns.values())

    def write(self, stream: IO[bytes], frame: Frame, pieces: Iterable[Piece]) -> int:
        head = frame.head + self.header + (self._after_header or self.newline * bool(self._header))
        pieces = iter(pieces)
        if (first := next(pieces, None)) is None:
            stream.write(head)
            return 0
        return super().write(stream, Frame(head, frame.tail), chain([first], pieces))

    def keys(self, text: bytes | None) -> list[str]:
        return list(self._headings)

    def edited(self, text: bytes, origin: Editor, old: Record, new: Record) -> bytes:
        if not isinstance(origin, TableEditor):
            raise CannotEdit
        if old is new and self._is_as_read and (origin is self or origin._header == self._header):
            return text
        if old is new and origin._between == self._between and (places := self._places(origin)):
            typed = origin._syntax.typed_cells(text) + [b""] * (len(origin._headings) + 1)
            return self._between.join([typed[place] for place in places]) + self._surplus
        return self._row(self._changed(self._cells(text, origin), old, new))

    def added(self, record: Record) -> bytes:
        return self._row(self._changed({}, {}, record))

    def has_style_of(self, other: Editor) -> bool:
        if not isinstance(other, TableEditor):
            return False
        shared = self._headings.keys() & other._headings.keys()
        styles = [
            (each.newline, each._between, [c for k, c in each._headings.items() if k in shared])
            for each in (self, other)
        ]
        return styles[0] == styles[1]

    def cut(self, text: bytes, origin: Editor) -> list[Any]:
        cells = self._cells(text, origin).items()
        return sorted((key, cell) for key, cell in cells if cell.text)

    def rejoined(self, parts: list[Any]) -> bytes:
        if len(cells := dict(parts)) < len(parts):
            raise CannotEdit
        return self._row(cells)

    def take_columns(self, base: Editor, other: Editor) -> None:
        """A column that is removed comes back if a row still has a value in it."""
        if not isinstance(other, TableEditor):
            return
        before = base._headings if isinstance(base, TableEditor) else {}
        for key, heading in other._headings.items():
            if key not in before and key not in self._columns:
                self._add_column(key, heading)
        if removed := self._columns.keys() & before.keys() - other._headings.keys():
            self._use_columns({k: cell for k, cell in self._columns.items() if k not in removed})

    def _cells(self, text: bytes, origin: Editor) -> dict[str, _Cell]:
        if not isinstance(origin, TableEditor):
            raise CannotEdit
        pairs = zip(origin._headings.items(), origin._syntax.typed_cells(text), strict=False)
        return {key: _Cell(cell, heading.is_json) for (key, heading), cell in pairs}

    def _places(self, origin: "TableEditor") -> list[int]:
        """Each column's index in a row of `origin`. Empty if its cells cannot just be copied."""
        if origin not in self._known_places:
            old, new = origin._headings, self._columns
            places = {key: place for place, key in enumerate(old)}
            fit = len(old) > 1 and all(k in new and new[k].is_json == old[k].is_json for k in old)
            self._known_places[origin] = [places.get(key, -1) for key in new] if fit else []
        return self._known_places[origin]

    def _use_columns(self, columns: dict[str, _Cell]) -> None:
        self._columns, self._is_as_read, self._known_places = columns, False, {}

    def _key(self, heading: str, index: int) -> str:
        if not is_key(heading):
            return _EMPTY_FIELDS if heading.strip() else f"\0{index}"
        key = heading.removesuffix(JSON_SUFFIX)
        fields = self._outline.fields
        return next((name for name in fields if normalize_key(name) == normalize_key(key)), key)

    def _changed(self, cells: dict[str, _Cell], old: Record, new: Record) -> dict[str, _Cell]:
        listed = names_in_cell(self._text_of(cells.get(_EMPTY_FIELDS, _Cell(b"", False))))
        empty = dict.fromkeys(self._key(name, 0) for name in listed)
        before = set(empty)
        for key in new | old:
            value = new.get(key, UNSET)
            if not json_text.is_same(value, old.get(key, UNSET)):
                cells[key] = self._cell(key, value)
                empty.pop(key, None)
                if value is not UNSET and not cells[key].text:
                    empty[key] = None
        if set(empty) != before:
            names = [key for key in new | empty if key in empty]
            cells[_EMPTY_FIELDS] = _Cell(self._typed(list_cell(names, "|")), False)
        return {key: cell for key, cell in cells.items() if cell.text or key in empty}

    def _cell(self, key: str, value: Any) -> _Cell:
        """The cell for a value, by the rules of SPEC.md, section 6."""
        is_json = key in self._columns and self._columns[key].is_json
        if value is UNSET:
            return _Cell(b"", is_json)
        if key not in self._outline.fields:
            is_json |= type(value) is not str or needs_suffix(key)
        if not is_json and type(value) is str:
            return _Cell(self._typed(value.encode()), False)
        if not is_json and type(value) is list:
            return _Cell(self._typed(list_cell(value, self._outline.list_delimiter)), False)
        return _Cell(self._typed(json_text.encode(value)), is_json)

    def _row(self, cells: dict[str, _Cell]) -> bytes:
        for key, cell in cells.items():
            if key not in self._columns or cell.is_json > self._columns[key].is_json:
                name = key.removeprefix("\0") if key == _EMPTY_FIELDS else key
                typed = self._typed((name + JSON_SUFFIX * cell.is_json).encode())
                self._add_column(key, _Cell(typed, cell.is_json))
        row = []
        for key, heading in self._columns.items():
            cell = cells.get(key, heading._replace(text=b""))
            if heading.is_json > cell.is_json:
                cell = _Cell(self._typed(json_text.encode(self._text_of(cell))), True)
            row.append(self._fitted(cell.text))
        return self._between.join(row) + self._surplus

    def _add_column(self, key: str, heading: _Cell) -> None:
        """Add a column at its canonical place: fields, then unknown keys, then empty_fields."""
        fields, keys = self._outline.fields, list(self._columns)
        if key not in keys:
            earlier = fields[: fields.index(key)] if key in fields else set(keys) - {_EMPTY_FIELDS}
            keys.insert(max((keys.index(k) + 1 for k in earlier if k in keys), default=0), key)
        self._use_columns({each: heading if each == key else self._columns[each] for each in keys})

    def _typed(self, content: bytes) -> bytes:
        guarded = guard(content.decode(), formulas=self._outline.guard_formulas).encode()
        return quoted([guarded])[0]

    def _text_of(self, cell: _Cell) -> str:
        text = cell.text.decode()
        return unguard(text[1:-1].replace('""', '"') if text.startswith('"') else text)

    def _fitted(self, text: bytes) -> bytes:
        """A cell from a table with another separator, or with none, may need quotes here."""
        if text.startswith(b'"') or self._between[:1] not in text:
            return text
        return b'"%b"' % text.replace(b'"', b'""')
