"""Writes canonical Arrow rows as the lines of JSONL, a column at a time."""

import pyarrow as pa
import pyarrow.compute as pc

from goldenspec.core import embedded
from goldenspec.core.shapes import Chunk, ListOf, Number, Object, Shape, Text
from goldenspec.formats.arrow.encode import text_array
from goldenspec.formats.arrow.schema import is_json, is_unused
from goldenspec.formats.arrow.texts import Piece, joined, scalar, text_bytes

# How the encoder writes each character that it escapes. The backslash has to be replaced first.
_ESCAPES = {
    character: written
    for character in ("\\", *map(chr, range(128)))
    if (written := embedded.write(character)[1:-1]) != character
}
_PLAIN_BYTES = bytes(byte for byte in range(256) if chr(byte) not in _ESCAPES)


def json_lines(kind: Object, rows: pa.RecordBatch) -> pa.Buffer:
    """The JSONL for rows that `is_canonical` has accepted."""
    return text_bytes(joined([*_object(kind, rows.to_struct_array()), "\n"]))


def _pieces(shape: Shape, array: pa.Array) -> list[Piece]:
    """The pieces that join to make each value's JSON. A null's pieces may be anything."""
    if is_json(shape):
        return [array]
    match shape:
        case Text():
            return ['"', _escaped(array), '"']
        case Number(whole=False):  # Arrow spells floats in another way
            return [text_array(list(map(embedded.write, array.to_pylist())))]
        case ListOf(item=item):
            items = joined(_pieces(item, array.values)) if len(array.values) else text_array([])
            lists = pa.ListArray.from_arrays(array.offsets, items)
            return ["[", pc.binary_join(lists, scalar(",")), "]"]
        case Chunk():
            return _chunk(shape, array)
        case Object():
            return _object(shape, array)
    return [array.cast(pa.string())]


def _escaped(texts: pa.Array) -> pa.Array:
    found = text_bytes(texts).to_pybytes().translate(None, _PLAIN_BYTES).decode()
    for character, written in _ESCAPES.items():
        if character in found:
            texts = pc.replace_substring(texts, character, written)
    return texts


def _object(shape: Object, objects: pa.Array) -> list[Piece]:
    pieces: list[Piece] = []
    for field, member in zip(shape.fields.values(), objects.flatten(), strict=False):
        if is_unused(member):
            continue
        entry = [",", f"{embedded.write(field.name)}:", *_pieces(field.shape, member)]
        if member.null_count > objects.null_count:
            entry = [pc.if_else(member.is_valid(), joined(entry), scalar(""))]
        pieces += entry
    if not pieces:
        return [pa.repeat(scalar("{}"), len(objects))]
    # The opening brace takes the place of the first comma.
    if isinstance(pieces[0], str):
        return ["{", *pieces[1:], "}"]
    return [pc.binary_replace_slice(joined(pieces), 0, 1, "{"), "}"]


def _chunk(shape: Chunk, chunks: pa.Array) -> list[Piece]:
    """A chunk with no source is plain text."""
    text = next(iter(shape.sourced.fields.values())).shape
    texts, sources = chunks.field(0), chunks.field(1)
    if not sources.null_count:
        return _object(shape.sourced, chunks)
    if is_unused(sources):
        return _pieces(text, texts)
    has_source = sources.is_valid()
    sourced = joined(_object(shape.sourced, chunks.filter(has_source)))
    return [pc.replace_with_mask(joined(_pieces(text, texts)), has_source, sourced)]
