"""Turns any Arrow array into a column of JSON values.

A `shape` here is only a hint of what the values are meant to be. `core` checks them afterwards.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, pairwise, starmap
from typing import Any, NamedTuple

import pyarrow as pa
from pyarrow import types

from goldenspec.core import DictFrame, Location, embedded, json_text
from goldenspec.core.columns import Column, is_absent, present, scatter
from goldenspec.core.limits import MAX_DEPTH, TOO_DEEP
from goldenspec.core.shapes import Chunk, ListOf, MapOf, Object, OneOrMany, Shape, field_named
from goldenspec.core.text_lists import may_hold_markers
from goldenspec.formats.arrow.scalars import abandon, is_text, refuse_all, to_scalars
from goldenspec.formats.arrow.schema import ENTRY, EXACT, EXTRA, is_json, restore
from goldenspec.problems import show

Hints = Callable[[str], Shape | None]  # gives the expected shape of a column, by its name

_LIST_TYPES = (
    pa.ListType,
    pa.LargeListType,
    pa.FixedSizeListType,
    pa.ListViewType,
    pa.LargeListViewType,
    pa.MapType,
)


class Members(NamedTuple):
    """The columns of a table or of a struct array, and the unknown keys that `extra` held."""

    columns: dict[str, Column]
    extras: Column | None

    def dicts(self, size: int, at: Location) -> Column:
        """A dict for each row. Arrow cannot tell null from absent, so a null member is left out."""
        frame = DictFrame([{} for _ in range(size)])
        for name, values in self.columns.items():
            if not is_absent(values):
                frame.put(name, values)
        extras = self.extras or []
        for index in present(extras):
            _add_unknown_keys(frame.holders[index], extras[index], index, at)
        return frame.holders


def has_our_schema(shape: Object, names: Iterable[str]) -> bool:
    """Only the column names are compared, because other tools drop the schema's metadata."""
    names = set(names)
    return EXACT in names or names >= {*shape.fields, EXTRA}


def to_members(arrays: dict[str, pa.Array], hints: Hints, at: Location, *, ours: bool) -> Members:
    """Convert the columns. If they have our schema (`ours`), apply EXACT and set EXTRA apart."""
    columns = {
        name: to_values(array, hints(name), at.key(name), ours=ours)
        for name, array in arrays.items()
    }
    if not ours:
        return Members(columns, None)
    if notes := _take_objects(columns, EXACT, at):
        _apply_notes(columns, notes, hints)
    return Members(columns, _take_objects(columns, EXTRA, at))


def to_values(array: pa.Array, shape: Shape | None, at: Location, *, ours: bool) -> Column:
    """`ours` says that the nearest table or struct around the array has our schema."""
    kind = array.type
    if array.null_count == len(array):
        return [None] * len(array)
    if isinstance(kind, pa.BaseExtensionType):
        return _from_extension(array, shape, at, ours)
    if types.is_dictionary(kind) or types.is_run_end_encoded(kind):
        return to_values(_expanded(array), shape, at, ours=ours)
    if kind.num_fields and at.depth >= MAX_DEPTH:
        return refuse_all("too-deep", TOO_DEEP, array, at)
    if types.is_struct(kind):
        return _from_structs(array, shape, at, ours)
    if isinstance(kind, _LIST_TYPES):
        return _with_nulls_of(array, _from_lists(array, shape, at, ours))
    values = to_scalars(array, shape, at)
    return _parsed(values, at) if ours and is_json(shape) and is_text(kind) else values


def repeated(names: Iterable[Any]) -> Column:
    return [name for name, count in Counter(names).items() if count > 1]


def _with_nulls_of(source: pa.Array, values: Column) -> Column:
    """The values, with None wherever `source` is null."""
    if not source.null_count:
        return values
    bits: list[Any] = [None, source.buffers()[0]]
    flags = pa.Array.from_buffers(pa.bool_(), len(source), bits, offset=source.offset).to_pylist()
    return [value if valid else None for value, valid in zip(values, flags, strict=True)]


def _from_extension(array: pa.Array, shape: Shape | None, at: Location, ours: bool) -> Column:
    match array.type.extension_name:
        case "arrow.json":
            return _parsed(to_scalars(array.storage, None, at), at)
        case "arrow.uuid":
            return [uuid and str(uuid) for uuid in array.to_pylist()]
        case "arrow.bool8":
            return list(array.to_pylist())
        case "pandas.period":  # its storage is a count that would mean nothing alone
            return refuse_all("wrong-type", "JSON has no periods; cast it to text", array, at)
    return to_values(array.storage, shape, at, ours=ours)


def _expanded(array: pa.Array) -> pa.Array:
    if types.is_run_end_encoded(array.type):
        from pyarrow.compute import run_end_decode

        return run_end_decode(array)
    words = array.dictionary
    # take() does not support the view types.
    if types.is_string_view(words.type) or types.is_binary_view(words.type):
        words = words.cast(pa.large_string() if is_text(words.type) else pa.large_binary())
    return words.take(array.indices)


def _parsed(texts: Column, at: Location) -> Column:
    if None not in texts:
        return embedded.parse_all(texts, at)
    rows = list(present(texts))
    return scatter(embedded.parse_all([texts[row] for row in rows], at.only(rows)), rows, texts)


def _from_structs(array: pa.Array, shape: Shape | None, at: Location, ours: bool) -> Column:
    names = array.type.names
    if twice := repeated(names):
        return refuse_all("duplicate-key", json_text.REPEATED_KEY_MESSAGE, array, at.key(twice[0]))
    if _is_variant(array):
        message = "this is a VARIANT, which goldenspec does not decode; cast it to JSON"
        return refuse_all("wrong-type", message, array, at)
    inner = shape.sourced if isinstance(shape, Chunk) else shape
    if isinstance(inner, Object):
        ours = (ours and EXTRA in names) or has_our_schema(inner, names)
    else:
        ours = False
    arrays = dict(zip(names, array.flatten(), strict=True))
    members = to_members(arrays, lambda name: _hint(inner, name), at, ours=ours)
    if isinstance(shape, Chunk) and (texts := _plain_chunks(shape, members)):
        return texts
    return _with_nulls_of(array, members.dicts(len(array), at))


def _is_variant(array: pa.StructArray) -> bool:
    """pyarrow gives a VARIANT as a plain struct of its parts, so it is known by their names."""
    names = set(array.type.names)
    if not {"metadata"} < names <= {"metadata", "value", "typed_value"}:
        return False
    header = next((row["metadata"].as_py() for row in array if row.is_valid), None)
    # The low bits of the first byte are the encoding's version, which is 1.
    return isinstance(header, bytes) and len(header) > 1 and header[0] & 0x0F == 1


def _hint(shape: Shape | None, key: str) -> Shape | None:
    if isinstance(shape, Object) and (field := field_named(shape, key)):
        return field.shape
    return shape.value if isinstance(shape, MapOf) else None


def _plain_chunks(shape: Chunk, members: Members) -> Column | None:
    """The chunks' texts, if no chunk has a source and no text looks like a source marker."""
    text_field = next(iter(shape.sourced.fields))
    used = [name for name, values in members.columns.items() if not is_absent(values)]
    if used != [text_field] or members.extras:
        return None
    texts = members.columns[text_field]
    return texts if set(map(type, texts)) == {str} and not may_hold_markers(texts) else None


def _from_lists(array: pa.Array, shape: Shape | None, at: Location, ours: bool) -> Column:
    items, spans = _items(array)
    if types.is_map(array.type) or (isinstance(shape, MapOf) and _are_entries(items.type)):
        return _from_entries(items, spans, _hint(shape, ""), at)
    many = shape.many if isinstance(shape, OneOrMany) else shape
    item = many.item if isinstance(many, ListOf) else None
    values = to_values(items, item, at.items(spans), ours=ours)
    lists = [values[span.start : span.stop] for span in spans]
    # pandas cannot tell what a column of nothing but empty lists held.
    return [value or {} for value in lists] if isinstance(shape, MapOf) else lists


def _items(array: pa.Array) -> tuple[pa.Array, list[range]]:
    """The items of all the lists, end to end, and which of them each list has."""
    if isinstance(array, pa.ListViewArray | pa.LargeListViewArray):
        lengths = array.value_lengths().fill_null(0).to_pylist()
        return array.flatten(), _spans(accumulate(lengths, initial=0))
    # flatten() would do, but it fails on an extension type, and imports pyarrow.compute.
    if isinstance(array, pa.FixedSizeListArray):
        size = array.type.list_size
        ends = [(array.offset + row) * size for row in range(len(array) + 1)]
    else:
        ends = array.offsets.to_pylist()
    first = ends[0]
    items = array.values[first : ends[-1]]
    if first:  # the array is a slice of a longer one
        ends = [end - first for end in ends]
    return items, _spans(ends)


def _spans(ends: Iterable[int]) -> list[range]:
    return list(starmap(range, pairwise(ends)))


def _are_entries(kind: pa.DataType) -> bool:
    return types.is_struct(kind) and tuple(kind.names) == ENTRY


def _from_entries(
    entries: pa.Array, spans: Sequence[range], shape: Shape | None, at: Location
) -> Column:
    key_array, value_array = entries.flatten()
    keys = _key_texts(to_values(key_array, None, at.items(spans), ours=False), at.items(spans))
    values = to_values(value_array, shape, at.items(spans), ours=False)
    pairs = list(zip(keys, values, strict=True))
    dicts = [dict(pairs[span.start : span.stop]) for span in spans]
    for index, span in enumerate(spans):
        if len(dicts[index]) < len(span):
            twice = repeated(keys[span.start : span.stop])[0]
            at.report_inside("duplicate-key", index, (twice,), json_text.REPEATED_KEY_MESSAGE)
    return dicts


def _key_texts(keys: Column, at: Location) -> Column:
    if set(map(type, keys)) <= {str}:
        return keys
    odd = [index for index, key in enumerate(keys) if key is None or type(key) in (list, dict)]
    abandon("wrong-type", odd, "a key has to be text or a number", at)
    return [key if type(key) is str else embedded.write(key) for key in keys]


def _take_objects(columns: dict[str, Column], name: str, at: Location) -> Column | None:
    """Take the JSON objects out of a column. Whatever else is in it stays, as an unknown key."""
    values = columns.pop(name, [])
    if is_absent(values):
        return None
    texts = [value if type(value) is str and value[:1] == "{" else None for value in values]
    rest = [
        None if text or type(value) is dict else value
        for text, value in zip(texts, values, strict=True)
    ]
    if not is_absent(rest):
        columns[name] = rest
    parsed = _parsed(texts, at.key(name))
    return [
        value if type(value) is dict else keys for value, keys in zip(values, parsed, strict=True)
    ]


def _apply_notes(columns: dict[str, Column], notes: Column, hints: Hints) -> None:
    noted = {name for note in notes if note for name in note}
    for name in columns.keys() & noted:
        shape = hints(name)
        columns[name] = [
            restore(shape, stored, note.get(name)) if note else stored
            for stored, note in zip(columns[name], notes, strict=True)
        ]


def _add_unknown_keys(
    record: dict[str, Any], extra: dict[str, Any], index: int, at: Location
) -> None:
    for key, value in extra.items():
        if (kept := record.setdefault(key, value)) is not value and kept != value:
            message = f"is {show(kept)} in its column but {show(value)} in {EXTRA}; keep one"
            at.key(key).report("duplicate-key", [index], message)
