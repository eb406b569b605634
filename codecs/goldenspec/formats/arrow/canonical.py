"""Proves that Arrow rows are just what `encode.py` would make of valid goldens.

False means only that there is no proof. Unknown keys, maps with typed values and exact notes are
left to the ordinary reader.
"""

from functools import cache
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from goldenspec.core import fits, is_shallow, json_text
from goldenspec.core.limits import MAX_RECORD_BYTES
from goldenspec.core.shapes import MULTI_TURN, Chunk, Flag, ListOf, Number, Object, Shape, Text
from goldenspec.core.text_lists import has_marker_key
from goldenspec.formats.arrow.schema import is_json, is_unused
from goldenspec.formats.arrow.texts import joined, text_bytes

_LARGEST_BYTES = MAX_RECORD_BYTES // 8  # so that no record is too large, even with escapes


def is_canonical(kind: Object, rows: pa.RecordBatch) -> bool:
    """`rows` has the kind's schema."""
    if rows.get_total_buffer_size() > _LARGEST_BYTES:
        return False
    try:
        rows.validate(full=True)  # which finds text that is not UTF-8
    except pa.ArrowInvalid:
        return False
    # If these two differ, reading would fill one in from the other, or refuse the pair.
    if kind is MULTI_TURN and not rows["user_description"].equals(
        pc.struct_field(rows["persona"], "characteristics")
    ):
        return False
    return _is_valid(kind, rows.to_struct_array(), 0)


def _is_valid(shape: Shape, array: pa.Array, depth: int) -> bool:
    """`depth` counts the containers around the values."""
    if is_unused(array):
        return True
    if is_json(shape):
        return _is_canonical_json(shape, array.drop_null(), depth)
    match shape:
        case Flag():
            return True
        case Text(choices=(), min_length=0):
            return True
        case Text(choices=()):
            return bool(pc.min(pc.utf8_length(array)).as_py() >= shape.min_length)
        case Text():
            return set(array.unique().to_pylist()) <= {None, *shape.choices}
        case Number():
            extremes = pc.min_max(array).as_py().values()
            return pc.all(pc.is_finite(array)).as_py() and all(
                fits(n, shape.annotation) for n in extremes
            )
        case ListOf(item=item, length=None):
            return not array.values.null_count and _is_valid(item, array.values, depth + 1)
        case Chunk(sourced=sourced):
            return _is_valid(sourced, array, depth) and not _may_hold_markers(array.field(0))
        case Object():
            return _are_valid_objects(shape, array, depth)
    return False


def _are_valid_objects(shape: Object, objects: pa.Array, depth: int) -> bool:
    members = objects.flatten()
    for field, member in zip(shape.fields.values(), members, strict=False):
        if field.required and member.null_count > objects.null_count:
            return False
        if not _is_valid(field.shape, member, depth + 1):
            return False
    return all(map(is_unused, members[len(shape.fields) :]))


def _may_hold_markers(texts: pa.Array) -> bool:
    whole = str(text_bytes(texts), "latin-1")
    return "=" in whole and has_marker_key(whole)


def _is_canonical_json(shape: Shape, texts: pa.Array, depth: int) -> bool:
    """Whether each text encodes back to itself, and so has no repeated key and needs no repair."""
    lines = text_bytes(joined([texts, "\n"])).to_pybytes()
    try:
        values = _decoder(shape).decode_lines(lines)
    except json_text.PARSE_ERRORS:
        return False
    if len(values) != len(texts) or None in values or json_text.encode_lines(values) != lines:
        return False
    return is_shallow(values, depth)


@cache
def _decoder(shape: Shape) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(shape.annotation)
