"""The cell rules for writing: from records to a table's text cells, for every table format."""

import marshal
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from tempfile import TemporaryFile
from types import NoneType
from typing import IO, Any, NamedTuple, Self

from goldenspec.core import LIST_DELIMITER, EncodedBatch, RecordWriter, embedded, json_text
from goldenspec.core.columns import Column, flatten, present, scatter
from goldenspec.core.limits import MAX_COLUMNS, MAX_RECORD_BYTES, TOO_WIDE
from goldenspec.core.shapes import (
    KINDS,
    Object,
    Shape,
    Text,
    field_named,
    is_joinable,
    normalize_key,
)
from goldenspec.core.text_lists import WHITESPACE, looks_like_array, looks_like_table, write_marker
from goldenspec.formats.table.header import EMPTY_FIELDS, JSON_SUFFIX, is_empty_fields, is_key
from goldenspec.model import RetrievedContextData

_HELD_IN_MEMORY = 2**25
_BRACKET, _LINE_BREAK = b"[\n"  # `in` finds a number in bytes faster than it finds bytes


class _Part(NamedTuple):
    """One batch's cells by key, in UTF-8. None is absent, and b"" is an empty text or list."""

    size: int
    cells: dict[str, Column]
    json_keys: set[str]


class Cells:
    """The whole table. Any record may add a column, so the rows are held, on disk if large.

    Entering the context reads all the goldens; then `header` is set and `batches` can be called.
    """

    def __init__(self, writer: RecordWriter) -> None:
        self.header: list[str] = []
        self.array_cells = 0  # lists that could not be joined
        self._writer = writer
        self._keys: dict[str, None] = {}
        self._json_keys: set[str] = set()
        self._keys_with_empties: set[str] = set()
        self._held: list[_Part] = []
        self._held_size = 0
        self._spill: IO[bytes] | None = None
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        with self._cleanup:
            for batch in self._writer:
                self._keep(self._render(batch))
            self._make_header()
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def batches(self) -> Iterator[list[Column]]:
        """The rows, in batches of columns that match the header. A blank cell is None or ""."""
        for columns in self.encoded_batches():
            yield [[cell if cell is None else cell.decode() for cell in cells] for cells in columns]

    def encoded_batches(self) -> Iterator[list[Column]]:
        """Like `batches`, with the cells in UTF-8."""
        for part in self._parts():
            columns = {key: self._column(key, part) for key in self._keys}
            if EMPTY_FIELDS in self.header:
                columns[EMPTY_FIELDS] = _empty_fields(columns, part.size)
            yield list(columns.values())

    def _render(self, batch: EncodedBatch) -> _Part:
        fields = self._writer.kind.fields
        cells = {
            name: self._field_cells(fields[name].shape, values)
            for name, values in batch.columns.items()
        }
        part = _Part(len(batch.objects), cells, set())
        unknown = dict.fromkeys(flatten(batch.extras))
        self._keys |= dict.fromkeys(cells) | unknown
        self._require_room(len(self._keys))
        for key in unknown:
            self._add_unknown(key, batch.extras, part)
        self._json_keys |= part.json_keys
        self._keys_with_empties.update(key for key, column in cells.items() if _has_empty(column))
        return part

    def _field_cells(self, shape: Shape, values: Column) -> Column:
        if isinstance(shape, Text):
            return _encoded(values)
        if not is_joinable(shape):
            return _where_present(_json_cells, values)
        delimiter = self._writer.options.list_delimiter
        cells = _where_present(partial(_joined_cells, delimiter=delimiter), values)
        arrays = [row for row, cell in enumerate(cells) if cell is None and values[row]]
        self.array_cells += len(arrays)
        return scatter(_json_texts([values[row] for row in arrays]), arrays, cells)

    def _add_unknown(self, key: str, extras: list[dict[str, Any]], part: _Part) -> None:
        rows = [row for row, extra in enumerate(extras) if key in extra]
        if is_empty_fields(key):
            message = "a table keeps this column name for itself; rename the key, or use JSONL"
            self._writer.at.key(key).report("reserved-key", rows, message)
        values = [extras[row][key] for row in rows]
        if set(map(type, values)) != {str} or needs_suffix(key):
            part.json_keys.add(key)
            values = _json_texts(values)
        else:
            values = _encoded(values)
        part.cells[key] = scatter(values, rows, [None] * part.size)

    def _keep(self, part: _Part) -> None:
        """Hold a batch until the header is known: in memory, or else in a temporary file."""
        size = sum(
            sum(map(len, filter(None, cells))) + 8 * part.size for cells in part.cells.values()
        )
        if size * 4 > MAX_RECORD_BYTES:  # with room to spare for the quotes
            self._writer.refuse_large(map(_row_size, zip(*part.cells.values(), strict=True)))
        self._writer.adapt(size)
        self._held_size += size
        if self._held_size <= _HELD_IN_MEMORY:
            self._held.append(part)
            return
        self._spill = self._spill or self._cleanup.enter_context(TemporaryFile())  # noqa: SIM115
        data = marshal.dumps(tuple(part))
        self._spill.write(len(data).to_bytes(8))
        self._spill.write(data)

    def _parts(self) -> Iterator[_Part]:
        yield from self._held
        if self._spill:
            self._spill.seek(0)
            while size := self._spill.read(8):
                yield _Part(*marshal.loads(self._spill.read(int.from_bytes(size))))

    def _make_header(self) -> None:
        old_header = filter(is_key, self._writer.purpose.header)
        headings = {heading.removesuffix(JSON_SUFFIX): heading for heading in old_header}
        kind = self._writer.kind if self._writer.count else self._kind_of_header(headings)
        self._keep_blank_columns(kind, headings)
        fields = [name for name in kind.fields if name in self._keys]
        self._keys = dict.fromkeys(fields or _required(kind)) | self._keys
        self.header = [key + JSON_SUFFIX if key in self._json_keys else key for key in self._keys]
        if self._keys_with_empties - self._json_keys:
            self.header.append(EMPTY_FIELDS)
        self._require_room(len(self.header))

    def _kind_of_header(self, keys: Iterable[str]) -> Object:
        """With no records, the kind is the first whose required fields the old header names."""
        named = set(map(normalize_key, keys))
        for kind in (self._writer.kind, *KINDS):
            if named.issuperset(map(normalize_key, _required(kind))):
                return kind
        return self._writer.kind

    def _keep_blank_columns(self, kind: Object, headings: dict[str, str]) -> None:
        """Add the old header's columns that no record fills. `headings` has them all, by key."""
        fields = [field.name for key in headings if (field := field_named(kind, key))]
        unknown = [key for key in headings if not field_named(kind, key)]
        blank = {key for key in unknown if key not in self._keys}
        self._json_keys.update(key for key in blank if key != headings[key] or needs_suffix(key))
        # Unknown keys are ordered as the records first use them. No record uses a blank column,
        # so it stays at its old position, and the filled ones take the positions around it.
        filled = (key for key in self._keys if key not in kind.fields)
        unknown = [key if key in blank else next(filled, key) for key in unknown]
        self._keys = dict.fromkeys(fields + unknown) | self._keys

    def _require_room(self, columns: int) -> None:
        if columns > MAX_COLUMNS:
            self._writer.report.add("too-large", TOO_WIDE)
            self._writer.report.raise_errors()

    def _column(self, key: str, part: _Part) -> Column:
        """If any batch needs JSON for a key, the plain text of the others becomes JSON too."""
        cells = part.cells.get(key) or [None] * part.size
        if key in self._json_keys and key not in part.json_keys:
            return _json_strings(cells)
        return cells


def _required(kind: Object) -> list[str]:
    return [field.name for field in kind.fields.values() if field.required]


def needs_suffix(key: str) -> bool:
    """Whether an unknown key, as a heading, would be read as something else."""
    # After a comma, " turns" looks like the field in a file with a space after each separator.
    looks_spaced = key.startswith(" ") and any(field_named(kind, key) for kind in KINDS)
    return looks_spaced or key.endswith(JSON_SUFFIX) or not key.strip(WHITESPACE)


def _encoded(texts: Column) -> Column:
    return [text if text is None else text.encode() for text in texts]


def _joined_cells(lists: Column, delimiter: str) -> Column:
    if set(map(type, flatten(lists))) - {str}:
        lists = [
            [write_marker(i) if type(i) is RetrievedContextData else i for i in items]
            for items in lists
        ]
    encoded = delimiter.encode()
    return [_join(items, encoded) for items in lists]


def _join(items: Column, delimiter: bytes) -> bytes | None:
    """The items as one cell, or None if that would not read back as them."""
    if not items:
        return b""
    try:
        # Encode before joining: one emoji makes Python store a whole string at 4 bytes a character.
        pieces = list(map(str.encode, items))
    except TypeError:  # a chunk that has no marker
        return None
    cell = delimiter.join(pieces)
    if _BRACKET in cell or _LINE_BREAK in cell:
        text = cell.decode()
        if looks_like_array(text) or looks_like_table(text):
            return None
    if len(delimiter) == 1:
        splits_back = delimiter[0] not in b"".join(pieces)
    else:
        splits_back = cell.split(delimiter) == pieces
    return cell if cell and splits_back else None


def _json_texts(values: Column) -> Column:
    return list(map(json_text.encode, values))


def _json_cells(values: Column) -> Column:
    return [b"" if text == b"[]" else text for text in _json_texts(values)]


def _json_strings(cells: Column) -> Column:
    return [cell if cell is None else json_text.encode(cell.decode()) for cell in cells]


def _where_present(render: Callable[[Column], Column], values: Column) -> Column:
    if NoneType not in set(map(type, values)):
        return render(values)
    rows = list(present(values))
    return scatter(render([values[row] for row in rows]), rows, list(values))


def _has_empty(cells: Column) -> bool:
    return not all(cells) and b"" in cells  # the first test is much the faster


def _empty_fields(columns: dict[str, Column], size: int) -> Column:
    names: list[list[str]] = [[] for _ in range(size)]
    for key, cells in columns.items():
        if _has_empty(cells):
            for row, cell in enumerate(cells):
                if cell == b"":
                    names[row].append(key)
    return [list_cell(row, LIST_DELIMITER) if row else None for row in names]


def list_cell(items: list[Any], delimiter: str | None) -> bytes:
    """One list of plain JSON values: joined if that reads back the same, and otherwise an array."""
    chunks = [
        RetrievedContextData(**item)
        if type(item) is dict and [*item] == ["context", "source"]
        else item
        for item in items
    ]
    joined = _joined_cells([chunks], delimiter)[0] if delimiter else None
    return json_text.encode(items) if items and joined is None else joined or b""


def names_in_cell(cell: str) -> list[str]:
    """The column names that a cell of `empty_fields` lists."""
    array = embedded.parse(cell) if looks_like_array(cell) else None
    names = map(str, array.value) if array else cell.split(LIST_DELIMITER)
    return [name for name in names if name.strip()]


def _row_size(cells: tuple[bytes | None, ...]) -> int:
    """An upper bound on the row's bytes, once it is quoted."""
    return MAX_COLUMNS + sum(len(cell) + cell.count(b'"') + 4 for cell in cells if cell)
