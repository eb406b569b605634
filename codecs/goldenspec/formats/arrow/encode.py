"""Turns checked records into Arrow record batches, a column at a time.

Arrays are built from their buffers, because `pyarrow.array` is slower for text, silently converts
values of the wrong type, and imports pandas if that is installed.
"""

from array import array
from collections.abc import Iterable, Iterator, Sequence, Sized
from functools import cache
from itertools import accumulate
from types import NoneType
from typing import Any

import pyarrow as pa

from goldenspec.core import DictFrame, EncodedBatch, RecordWriter, json_text
from goldenspec.core.columns import Column, flatten, getter, is_absent, set_all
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
    inexact_fields,
    is_json,
    notes_for,
    schema_of,
)

_DIGITS = bytes.maketrans(b"\0\1", b"01")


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
    """For goldens that a reader has just checked. None if one of them may be too large."""
    batch = _record_batch(kind, goldens)
    return batch if _size(batch) <= MAX_RECORD_BYTES else None


def text_array(texts: list[str]) -> pa.Array:
    return pa.Array.from_buffers(pa.string(), len(texts), [None, *_utf8(texts)])


def _with_unknown_keys(kind: Object, checked: EncodedBatch) -> Column:
    """The objects. Those of a subclass are copied, to hold their own fields in `extra`."""
    if type(checked.objects[0]) is kind.model:
        return checked.objects
    copies = [golden.__copy__() for golden in checked.objects]
    set_all(copies, "extra", checked.extras)
    return copies


def _record_batch(kind: Object, records: Column) -> pa.RecordBatch | None:
    """None if a column is too large for Arrow's 32-bit offsets."""
    try:
        return pa.RecordBatch.from_arrays(_members(kind, records), schema=schema_of(kind))
    except OverflowError:
        return None


def _size(batch: pa.RecordBatch | None) -> int:
    """In bytes. A batch that was too large to build counts as the limit of Arrow's offsets."""
    return 2**31 if batch is None else int(batch.get_total_buffer_size())


def _array(shape: Shape, values: Column) -> pa.Array:
    """An array of the shape's Arrow type, with null for each None."""
    if is_absent(values):
        return pa.nulls(len(values), arrow_type(shape))
    validity = None
    if NoneType in set(map(type, values)):
        validity = _bitmap([value is not None for value in values])
    data, children = _contents(shape, values)
    return pa.Array.from_buffers(
        arrow_type(shape), len(values), [validity, *data], children=children
    )


def _contents(shape: Shape, values: Column) -> tuple[list[pa.Buffer], list[pa.Array] | None]:
    """The buffers that follow an array's validity bitmap, and its child arrays."""
    if is_json(shape):
        encode = json_text.encode
        return _binary([b"" if value is None else encode(value) for value in values]), None
    match shape:
        case Flag():
            return [_bitmap([value is True for value in values])], None
        case Number():
            return [_numbers(shape, [0 if value is None else value for value in values])], None
        case Object():
            return [], _members(shape, values)
        case Chunk():
            return [], _chunk_members(shape.sourced, values)
        case OneOrMany(many=many):
            widened = [None if value is None else as_list(shape, value) for value in values]
            return _contents(many, widened)
        case ListOf(item=item):
            lists = [value or () for value in values]
            return [_offsets(lists)], [_array(item, flatten(lists))]
        case MapOf():
            dicts = [value or {} for value in values]
            return [_offsets(dicts)], [_entries(shape, dicts)]
    return _utf8([value or "" for value in values]), None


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
    model: Any = sourced.model
    return _members(sourced, [model(chunk) if type(chunk) is str else chunk for chunk in chunks])


def _members(shape: Object, objects: Column) -> list[pa.Array]:
    if NoneType in set(map(type, objects)):
        objects = [_blank(shape) if owner is None else owner for owner in objects]
    columns = {name: getter(name)(objects) for name in shape.fields}
    members = [_array(shape.fields[name].shape, values) for name, values in columns.items()]
    members.append(_json_objects(getter("extra")(objects)))
    if inexact_fields(shape):
        members.append(_json_objects(_notes(shape, columns, len(objects))))
    return members


@cache
def _blank(shape: Object) -> Any:
    """An object with no field set. Arrow needs a value in each child array of a null struct."""
    model: Any = shape.model
    return model(**dict.fromkeys(shape.fields))


def _notes(shape: Object, columns: dict[str, Column], size: int) -> Column:
    names = [name for name in inexact_fields(shape) if not is_absent(columns[name])]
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


def _offsets(items: Iterable[Sized]) -> pa.Buffer:
    """Where each item starts, and where the last ends. Raises OverflowError past 2**31."""
    return pa.py_buffer(array("i", list(accumulate(map(len, items), initial=0))))


def _binary(items: list[bytes]) -> list[pa.Buffer]:
    return [_offsets(items), pa.py_buffer(b"".join(items))]


def _utf8(texts: list[str]) -> list[pa.Buffer]:
    if all(map(str.isascii, texts)):
        return [_offsets(texts), pa.py_buffer("".join(texts).encode())]
    return _binary(list(map(str.encode, texts)))
