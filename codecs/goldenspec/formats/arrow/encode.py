"""Checked goldens to Arrow record batches, a column at a time."""

from collections.abc import Iterator
from functools import cache
from types import NoneType
from typing import Any

import pyarrow as pa

from goldenspec.core import DictFrame, RecordWriter, json_text
from goldenspec.core.columns import Column, flatten, getter, is_absent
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
from goldenspec.formats.arrow import buffers, exact
from goldenspec.formats.arrow.schema import arrow_type, inexact_fields, is_json, schema_of


def record_batches(writer: RecordWriter) -> Iterator[pa.RecordBatch]:
    for checked in writer:
        batches = [_record_batch(writer.kind, checked.objects)]
        if _size(batches[0]) > MAX_RECORD_BYTES:
            batches = [_record_batch(writer.kind, [golden]) for golden in checked.objects]
            writer.refuse_large(map(_size, batches))
        yield from batches
        writer.adapt(sum(map(_size, batches)))


def _record_batch(kind: Object, goldens: Column) -> pa.RecordBatch | None:
    """None if a column is too large for Arrow's 32-bit offsets."""
    try:
        return pa.RecordBatch.from_arrays(_members(kind, goldens), schema=schema_of(kind))
    except OverflowError:
        return None


def _size(batch: pa.RecordBatch | None) -> int:
    return 2**31 if batch is None else int(batch.get_total_buffer_size())


def _array(shape: Shape, values: Column) -> pa.Array:
    """None is null."""
    if is_absent(values):
        return pa.nulls(len(values), arrow_type(shape))
    validity = None
    if NoneType in set(map(type, values)):
        validity = buffers.bitmap([value is not None for value in values])
    data, children = _contents(shape, values)
    return pa.Array.from_buffers(
        arrow_type(shape), len(values), [validity, *data], children=children
    )


def _contents(shape: Shape, values: Column) -> tuple[list[pa.Buffer], list[pa.Array] | None]:
    """An array's buffers after the first, and its children."""
    if is_json(shape):
        encode = json_text.encode
        return buffers.binary([b"" if value is None else encode(value) for value in values]), None
    match shape:
        case Flag():
            return [buffers.bitmap([value is True for value in values])], None
        case Number():
            return [_numbers(shape, [0 if value is None else value for value in values])], None
        case Object():
            return [], _members(shape, values)
        case Chunk():
            return [], _chunk_members(shape.sourced, values)
        case OneOrMany(many=many):
            return _contents(many, [v if v is None else exact.as_list(shape, v) for v in values])
        case ListOf(item=item):
            lists = [value or () for value in values]
            return [buffers.offsets(lists)], [_array(item, flatten(lists))]
        case MapOf():
            dicts = [value or {} for value in values]
            return [buffers.offsets(dicts)], [_entries(shape, dicts)]
    return buffers.utf8([value or "" for value in values]), None


def _numbers(shape: Number, numbers: Column) -> pa.Buffer:
    try:
        return buffers.numbers("q" if shape.whole else "d", numbers)
    except OverflowError:
        return buffers.numbers("d", list(map(exact.as_float, numbers)))


def _entries(shape: MapOf, dicts: Column) -> pa.Array:
    keys = flatten(dicts)
    members = [
        pa.Array.from_buffers(pa.string(), len(keys), [None, *buffers.utf8(keys)]),
        _array(shape.value, flatten(map(dict.values, dicts))),
    ]
    return pa.StructArray.from_arrays(members, fields=list(arrow_type(shape).value_type))


def _chunk_members(sourced: Object, chunks: Column) -> list[pa.Array]:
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
    """Stands under a null struct."""
    model: Any = shape.model
    return model(**dict.fromkeys(shape.fields))


def _notes(shape: Object, columns: dict[str, Column], size: int) -> Column:
    names = [name for name in inexact_fields(shape) if not is_absent(columns[name])]
    if not names:
        return [None] * size
    notes = DictFrame([{} for _ in range(size)])
    for name in names:
        notes.put(name, exact.notes_for(shape.fields[name].shape, columns[name]))
    return notes.holders


def _json_objects(dicts: Column) -> pa.Array:
    """Null for an empty one."""
    if not any(dicts):
        return pa.nulls(len(dicts), pa.string())
    return _array(ANY_VALUE, [keys or None for keys in dicts])
