"""Parses the lines of JSONL straight into Arrow rows, with `pyarrow.json`.

That parser refuses unknown and repeated keys and wrong types. It cannot keep free-form JSON as
text, or read a list that mixes text and objects, so such lines are left to the ordinary reader.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import repeat
from operator import itemgetter

import pyarrow as pa
import pyarrow.json as pj

from goldenspec.core import Batch, RecordReader
from goldenspec.core.columns import flatten
from goldenspec.core.limits import MAX_RECORD_BYTES
from goldenspec.core.shapes import Chunk, Flag, ListOf, Number, Object, Shape, Text
from goldenspec.formats.arrow.schema import arrow_type, is_unused, schema_of
from goldenspec.formats.json.records import SeparateTexts, read_run
from goldenspec.formats.json.stream import line_runs
from goldenspec.formats.shortcut import Block, Finish, read_blocks
from goldenspec.formats.window import Window

_BLOCK_BYTES = 2**20
_SAMPLE = 16


class _Unsure(Exception):
    """The parser has dropped something that the ordinary reader keeps."""


def read_lines(finish: Finish, window: Window, reader: RecordReader) -> Iterator[Batch]:
    return read_blocks(_blocks(window, reader), reader, finish)


def _blocks(window: Window, reader: RecordReader) -> Iterator[Block]:
    """Several runs make a block, but the first is alone, since it never takes the shortcut."""

    def block(runs: list[SeparateTexts], size: int) -> Block:
        return Block(size, lambda: (read_run(run, reader) for run in runs), partial(_parse, runs))

    runs, size, wanted = [], 0, 0
    try:
        for run in line_runs(window):
            runs.append(run)
            size += sum(map(len, run.texts))
            if size >= wanted:
                yield block(runs, size)
                runs, size, wanted = [], 0, _BLOCK_BYTES
    except Exception:
        yield block(runs, size)  # the lines before the damage
        raise
    yield block(runs, size)


def _parse(runs: list[SeparateTexts], kind: Object) -> pa.RecordBatch | None:
    lines = flatten(run.texts for run in runs)
    for sourced in (False, True):
        # A few lines show whether the block may suit, and which fields it seems to use. The
        # parser spends time on every field of its schema, so those alone are tried first.
        whole = _parsed_type(kind, sourced)
        if (sample := _records(lines[:_SAMPLE], whole)) is None:
            continue
        if records := _records(lines, _used_type(sample)) or _records(lines, whole):
            with suppress(_Unsure):
                members = _widened(kind, records).flatten()
                return pa.RecordBatch.from_arrays(members, schema=schema_of(kind))
    return None


def _records(lines: Sequence[bytes], type: pa.StructType) -> pa.StructArray | None:
    """A record for each line, or None if the lines do not all fit the type."""
    text = b"".join(lines)
    if len(text) > MAX_RECORD_BYTES or b"\0" in text or not _are_braced(lines):
        return None
    one_block = pj.ReadOptions(use_threads=False, block_size=len(text) + 1)
    strict = pj.ParseOptions(explicit_schema=pa.schema(type), unexpected_field_behavior="error")
    try:
        batches = pj.read_json(pa.BufferReader(text), one_block, strict).to_batches()
    except pa.ArrowException:
        return None
    return batches[0].to_struct_array() if list(map(len, batches)) == [len(lines)] else None


def _used_type(array: pa.Array) -> pa.DataType:
    """The array's type, without the members that are null throughout."""
    if isinstance(array, pa.StructArray):
        members = zip(array.type.names, array.flatten(), strict=True)
        return pa.struct({name: _used_type(each) for name, each in members if not is_unused(each)})
    return pa.list_(_used_type(array.values)) if isinstance(array, pa.ListArray) else array.type


def _are_braced(lines: Sequence[bytes]) -> bool:
    """No JSON value has } just before {, so a record cannot span two lines such as these."""
    return set(map(itemgetter(0), lines)) == set(b"{") and all(
        map(bytes.endswith, lines, repeat((b"}\n", b"}\r\n")))
    )


@cache
def _parsed_type(shape: Shape, sourced: bool) -> pa.DataType | None:
    """None if the parser cannot read the shape. `sourced` says whether chunks are objects."""
    match shape:
        case Text() | Number() | Flag():
            return arrow_type(shape)
        case Chunk():
            return _parsed_type(shape.sourced, sourced) if sourced else pa.string()
        case ListOf(item=item) if (inner := _parsed_type(item, sourced)) is not None:
            return pa.list_(inner)
        case Object(fields=fields):
            types = {name: _parsed_type(field.shape, sourced) for name, field in fields.items()}
            return pa.struct({name: type for name, type in types.items() if type is not None})
    return None


def _widened(shape: Shape, array: pa.Array) -> pa.Array:
    """The parsed values in the shape's own Arrow type, with nulls for the members they lack."""
    wanted = arrow_type(shape)
    if is_unused(array):
        return array if array.type == wanted else pa.nulls(len(array), wanted)
    match shape:
        case Number(whole=False) if any(
            n is not None and n.is_integer() for n in array.to_pylist()
        ):
            raise _Unsure  # whether it was written as 1 or as 1.0
        case ListOf(item=item):
            items = [_widened(item, array.values)]
            return pa.Array.from_buffers(wanted, len(array), array.buffers()[:2], children=items)
        case Chunk(sourced=sourced) if array.type == pa.string():
            names = list(sourced.fields)[:1]
            return _widened(sourced, pa.StructArray.from_arrays([array], names))
        case Chunk(sourced=inner) | (Object() as inner):
            given = {
                name: _widened(inner.fields[name].shape, member)
                for name, member in zip(array.type.names, array.flatten(), strict=True)
            }
            members = [given.get(f.name) or pa.nulls(len(array), f.type) for f in wanted]
            return pa.Array.from_buffers(wanted, len(array), array.buffers()[:1], children=members)
    return array
