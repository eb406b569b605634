"""Turns checked records into Arrow record batches, a column at a time.

Arrays are built from their buffers, because `pyarrow.array` is slower for text, silently converts
values of the wrong type, and imports pandas if that is installed.
"""

import struct
from array import array
from collections.abc import Iterator, Sequence, Sized
from functools import cache
from itertools import accumulate, repeat
from types import NoneType
from typing import Any

import msgspec
import pyarrow as pa

from goldenspec.core import DictFrame, EncodedBatch, RecordWriter, json_text
from goldenspec.core.columns import Column, columns_of, flatten, is_absent, set_all
from goldenspec.core.limits import MAX_RECORD_BYTES
from goldenspec.core.shapes import (
    ANY_VALUE,
    Chunk,
    Flag,
    ListOf,
    MapOf,
    Number,
    Object,
    OneOrMany,
    Shape,
)
from goldenspec.formats.arrow.schema import (
    arrow_type,
    as_float,
    as_list,
    has_notes,
    inexact_fields,
    is_json,
    notes_for,
    schema_of,
)

_DIGITS = bytes.maketrans(b"\0\1", b"01")
_NO_JSON = msgspec.Raw(b"")


def record_batches(writer: RecordWriter) -> Iterator[pa.RecordBatch]:
    for checked in writer:
        goldens = _with_unknown_keys(writer.kind, checked)
        batches = [_record_batch(writer.kind, goldens)]
        if _size(batches[0]) > MAX_RECORD_BYTES:
            batches = [_record_batch(writer.kind, [record]) for record in goldens]
            writer.refuse_large(map(_size, batches))
        yield from batches
        writer.adapt(sum(map(_size, batches)))


def unchecked_batch(kind: Object, goldens: Column) -> pa.RecordBatch | None:
    """Arrow rows for goldens that a reader has just checked. None if one may be too large."""
    batch = _record_batch(kind, goldens)
    return batch if _size(batch) <= MAX_RECORD_BYTES else None


def text_array(texts: list[str]) -> pa.Array:
    return pa.Array.from_buffers(pa.string(), len(texts), [None, *_utf8(texts)])


def _with_unknown_keys(kind: Object, checked: EncodedBatch) -> Column:
    """The batch's goldens. A subclass's are copied, with its own fields put in `extra`."""
    if type(checked.objects[0]) is kind.model:
        return checked.objects
    copies = [golden.__copy__() for golden in checked.objects]
    set_all(copies, "extra", checked.extras)
    return copies


def _record_batch(kind: Object, records: Column) -> pa.RecordBatch | None:
    """None if a column is too large for Arrow's 32-bit offsets."""
    try:
        return pa.RecordBatch.from_arrays(_members(kind, records), schema=schema_of(kind))
    except struct.error:
        return None


def _size(batch: pa.RecordBatch | None) -> int:
    """In bytes. A batch that was too large to build counts as the limit of Arrow's offsets."""
    return 2**31 if batch is None else int(batch.get_total_buffer_size())


def _array(shape: Shape, values: Column) -> pa.Array:
    """An array of the shape's Arrow type, with null for each None."""
    if is_absent(values):
        return _nulls(shape, len(values))
    validity = None
    if _has_none(values):
        validity = _bitmap([value is not None for value in values])
    data, children = _contents(shape, values, has_none=validity is not None)
    return pa.Array.from_buffers(
        arrow_type(shape), len(values), [validity, *data], children=children
    )


def _nulls(shape: Shape, size: int) -> pa.Array:
    return pa.nulls(size, arrow_type(shape))


def _has_none(values: Column) -> bool:
    return not all(values) and NoneType in set(map(type, values))  # the first test is faster


def _contents(
    shape: Shape, values: Column, *, has_none: bool
) -> tuple[list[pa.Buffer], list[pa.Array] | None]:
    """The buffers that follow an array's validity bitmap, and its child arrays."""

    def filled(blank: Any) -> Column:
        return [blank if value is None else value for value in values] if has_none else values

    if is_json(shape):
        return _binary(list(map(json_text.encode, filled(_NO_JSON)))), None
    match shape:
        case Flag():
            return [_bitmap(filled(False))], None
        case Number():
            return [_numbers(shape, filled(0))], None
        case Object():
            return [], _members(shape, filled(_blank(shape)))
        case Chunk():
            return [], _chunk_members(shape.sourced, values)
        case OneOrMany(many=many):
            widened = [None if value is None else as_list(shape, value) for value in values]
            return _contents(many, widened, has_none=has_none)
        case ListOf(item=item):
            lists = filled(())
            return [_offsets(lists)], [_array(item, flatten(lists))]
        case MapOf():
            dicts = filled({})
            return [_offsets(dicts)], [_entries(shape, dicts)]
    return _utf8(filled("")), None


def _numbers(shape: Number, numbers: Column) -> pa.Buffer:
    try:
        return pa.py_buffer(array("q" if shape.whole else "d", numbers))
    except OverflowError:  # an integer that is beyond the range of floats
        return pa.py_buffer(array("d", map(as_float, numbers)))


def _entries(shape: MapOf, dicts: Column) -> pa.Array:
    keys = flatten(dicts)
    values = flatten(map(dict.values, dicts))
    members = [text_array(keys), _array(shape.value, values)]
    return pa.StructArray.from_arrays(members, fields=list(arrow_type(shape).value_type))


def _chunk_members(sourced: Object, chunks: Column) -> list[pa.Array]:
    """A chunk that is plain text is stored as one with no source."""
    text, *others = *sourced.fields, "extra"
    columns = {name: list(map(getattr, chunks, repeat(name), repeat(None))) for name in others}
    columns[text] = list(map(getattr, chunks, repeat(text), chunks))
    return _members_from(sourced, columns)


def _members(shape: Object, objects: Column) -> list[pa.Array]:
    return _members_from(shape, columns_of(objects))


def _members_from(shape: Object, columns: dict[str, Column]) -> list[pa.Array]:
    size = len(columns["extra"])
    members = [
        _array(field.shape, columns[name]) if name in columns else _nulls(field.shape, size)
        for name, field in shape.fields.items()
    ]
    members.append(_json_objects(columns["extra"]))
    if has_notes(shape):
        members.append(_json_objects(_notes(shape, columns, size)))
    return members


@cache
def _blank(shape: Object) -> Any:
    """An object with no field set. Arrow needs a value in each child array of a null struct."""
    model: Any = shape.model
    return model(**dict.fromkeys(shape.fields))


def _notes(shape: Object, columns: dict[str, Column], size: int) -> Column:
    names = [name for name in inexact_fields(shape) if name in columns]
    if not names:
        return [None] * size
    notes = DictFrame([{} for _ in range(size)])
    for name in names:
        notes.put(name, notes_for(shape.fields[name].shape, columns[name]))
    return notes.holders


def _json_objects(dicts: Column) -> pa.Array:
    """Each dict as JSON text, or null if it is empty."""
    if not any(dicts):
        return pa.nulls(len(dicts), pa.string())
    return _array(ANY_VALUE, [keys or None for keys in dicts])


def _bitmap(flags: Sequence[bool]) -> pa.Buffer:
    """One bit for each flag, lowest bit first. Parsing binary digits packs them quickly."""
    digits = bytes(flags).translate(_DIGITS)[::-1]
    return pa.py_buffer(int(digits, 2).to_bytes((len(flags) + 7) // 8, "little"))


def _offsets(items: Sequence[Sized]) -> pa.Buffer:
    """Where each item starts, and where the last ends. Raises struct.error past 2**31."""
    ends = accumulate(map(len, items), initial=0)
    return pa.py_buffer(struct.pack(f"{len(items) + 1}i", *ends))  # twice as fast as `array`


def _binary(items: list[bytes]) -> list[pa.Buffer]:
    return [_offsets(items), pa.py_buffer(b"".join(items))]


def _utf8(texts: list[str]) -> list[pa.Buffer]:
    if all(map(str.isascii, texts)):
        return [_offsets(texts), pa.py_buffer("".join(texts).encode())]
    return _binary(list(map(str.encode, texts)))
