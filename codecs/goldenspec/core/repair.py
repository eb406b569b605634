"""Reads a column of parsed values as a shape: repairs what is tolerated, reports the rest.

`read` takes plain JSON values. `settle` takes what a typed decoder made, and does the little
that is left. Each may hand the other a string that holds more JSON.
"""

from collections.abc import Mapping
from functools import cache, partial
from itertools import repeat
from types import NoneType
from typing import Any

from goldenspec.core import embedded, scalars, text_lists
from goldenspec.core.any_values import check_depth
from goldenspec.core.batch import Location
from goldenspec.core.columns import (
    Column,
    Rule,
    apply_by_type,
    apply_to_items,
    apply_to_values,
    flatten,
    getter,
    is_absent,
    scatter,
    set_all,
    unchanged,
)
from goldenspec.core.frames import DictFrame
from goldenspec.core.json_text import decoder
from goldenspec.core.objects import read_frame
from goldenspec.core.shapes import (
    AnyValue,
    Chunk,
    Flag,
    ListOf,
    MapOf,
    Number,
    Object,
    OneOrMany,
    Shape,
    Text,
    is_joinable,
)
from goldenspec.core.text_lists import WHITESPACE, has_marker_key, may_hold_markers, read_marker
from goldenspec.core.typed import decode_first, twin_annotation
from goldenspec.model import RetrievedContextData, ToolCall
from goldenspec.problems import show


def read(shape: Shape, values: Column, at: Location, *, nullable: bool = True) -> Column:
    if isinstance(shape, AnyValue):
        return check_depth(shape, values, at)
    return apply_by_type(_rules(shape), shape, values, at, nullable=nullable)


_read_required = partial(read, nullable=False)


@cache
def _rules(shape: Shape) -> Mapping[type, Rule]:
    """What to do with each type of value that may stand for this shape."""
    match shape:
        case Text(choices=()):
            as_text = scalars.read_numbers_as_text
            return {str: unchanged, int: as_text, float: as_text}
        case Text():
            return {str: scalars.read_words}
        case Number(whole=whole):
            floats = scalars.read_whole_floats if whole else scalars.check_bounds
            return {int: scalars.check_bounds, float: floats, str: _read_number_texts}
        case Flag():
            return {bool: unchanged}
        case Chunk():
            as_text = scalars.read_numbers_as_text
            return {str: _read_markers, dict: _read_chunk_objects, int: as_text, float: as_text}
        case ListOf() if is_joinable(shape):
            return {list: _read_lists, str: _read_joined}
        case ListOf(item=Object()):  # bytes are JSON that a table has left undecoded, for speed
            return {list: _read_lists, str: _read_array_texts, bytes: _read_json_texts}
        case ListOf():
            return {list: _read_lists, str: _read_array_texts}
        case MapOf():
            return {dict: _read_maps, str: _read_object_texts}
        case OneOrMany(one=one):
            return {**dict.fromkeys(_rules(one), _read_one), list: _read_many}
    return {dict: _read_objects, str: _read_object_texts}


@cache
def _rules_without_text(shape: Shape) -> Mapping[type, Rule]:
    return {kind: rule for kind, rule in _rules(shape).items() if kind is not str}


def _read_parsed(shape: Shape, values: Column, at: Location, *, nullable: bool = True) -> Column:
    """Read values among which text stands for nothing: it has been unpacked once, or is an item."""
    return apply_by_type(_rules_without_text(shape), shape, values, at, nullable=nullable)


def _read_one(shape: OneOrMany, values: Column, at: Location) -> Column:
    return read(shape.one, values, at)


def _read_many(shape: OneOrMany, lists: Column, at: Location) -> Column:
    return _read_lists(shape.many, lists, at)


def _read_objects(shape: Object, dicts: Column, at: Location) -> Column:
    frame = DictFrame(dicts)
    return read_frame(shape, frame, frame.keys(), at, read)


def _read_maps(shape: MapOf, dicts: Column, at: Location) -> Column:
    if isinstance(shape.value, AnyValue):
        return check_depth(shape, dicts, at)
    return apply_to_values(_read_required, shape.value, dicts, at)


def _read_lists(shape: ListOf, lists: Column, at: Location) -> Column:
    scalars.check_lengths(shape, lists, at)
    return apply_to_items(_read_items, shape.item, lists, at)


def _read_items(shape: Shape, items: Column, at: Location) -> Column:
    if isinstance(shape, Text | Chunk):
        return _read_required(shape, items, at)
    if shape.annotation is ToolCall and str in set(map(type, items)):
        names = [index for index, item in enumerate(items) if type(item) is str]
        message = 'a bare name is read as a tool call; write {"name": ...}'
        at.report("bare-tool", names, message)
        items = scatter([{"name": items[index]} for index in names], names, list(items))
    return _read_parsed(shape, items, at, nullable=False)


def _read_markers(shape: Chunk, texts: Column, at: Location) -> Column:
    if not may_hold_markers(texts):
        return texts
    chunks = list(map(read_marker, texts))
    broken = (i for i, chunk in enumerate(chunks) if type(chunk) is str and has_marker_key(chunk))
    message = (
        "this is read as plain text, not as a chunk with a source; a marker is "
        "deepeval_source=S,deepeval_context=C, with no spaces"
    )
    at.report("broken-marker", broken, message)
    return chunks


def _read_chunk_objects(shape: Chunk, dicts: Column, at: Location) -> Column:
    return _unwrap_plain_chunks(shape, _read_objects(shape.sourced, dicts, at), at)


def _unwrap_plain_chunks(shape: Chunk, chunks: Column, at: Location) -> Column:
    if NoneType not in set(map(type, getter("source")(chunks))):
        return chunks
    return [
        chunk.context if chunk.source is None and not chunk.extra else chunk for chunk in chunks
    ]


def _read_joined(shape: ListOf, texts: Column, at: Location) -> Column:
    delimiter = text_lists.own_delimiter(at) or at.batch.options.list_delimiter
    lists = text_lists.split_texts(shape, texts, at, delimiter)
    if isinstance(shape.item, Chunk) and [text for text in texts if "=" in text or "[" in text]:
        lists = _read_lists(shape, lists, at)  # there may be markers or objects
    if at.batch.keeps_spaced_text and delimiter is None:
        return text_lists.keep_spaced_texts(texts, lists, at)
    return lists


def _read_number_texts(shape: Number, texts: Column, at: Location) -> Column:
    _report_text_as_value(shape, texts, at)
    return _read_parsed(shape, scalars.parse_numbers(shape, texts, at), at)


def _read_object_texts(shape: Object | MapOf, texts: Column, at: Location) -> Column:
    _report_text_as_value(shape, texts, at)
    if "" in texts:
        texts = [text or "null" for text in texts]
    return _read_json_texts(shape, texts, at)


def _read_array_texts(shape: ListOf, texts: Column, at: Location) -> Column:
    if not isinstance(shape.item, Object):
        _report_text_as_value(shape, texts, at)
    others = [index for index, text in enumerate(texts) if text[:1] != "["]
    if others:
        texts = scatter([_as_array(shape, texts[i], i, at) for i in others], others, list(texts))
    return _read_json_texts(shape, texts, at)


def _as_array(shape: ListOf, text: str, index: int, at: Location) -> str:
    """JSON text for a string that does not simply start with a bracket."""
    bare = text.strip(WHITESPACE)
    if not text:
        return "[]"
    if bare == "null":
        _report_text_as_value(shape, [text], at.only([index]))
    if shape.item.annotation is not ToolCall or bare.startswith(("[", "{")) or bare == "null":
        return text
    at.report("bare-tool", [index], "text is read as the names of tools; write a JSON array")
    delimiter = text_lists.own_delimiter(at) or at.batch.options.tool_delimiter
    names = text_lists.split_tool_names(text, delimiter)
    return embedded.write([{"name": name} for name in names])


def _read_json_texts(shape: Shape, texts: Column, at: Location) -> Column:
    typed = decode_first(
        (shape.annotation, twin_annotation(shape)), lambda form: list(map(decoder(form), texts))
    )
    if typed is None:
        texts = [text.decode() if type(text) is bytes else text for text in texts]
        return _read_parsed(shape, embedded.parse_all(texts, at), at)
    embedded.check_repeated_keys(texts, typed[1], at)
    return settle(shape, typed[1], at)


def _report_text_as_value(shape: Shape, texts: Column, at: Location) -> None:
    if not (at.batch.locator.is_table and at.depth == 1):
        at.report(
            "text-as-value",
            range(len(texts)),
            lambda index: f"the text {show(texts[index])} stands for {shape.noun}; unquote it",
        )


def settle(shape: Shape, values: Column, at: Location) -> Column:
    """Finish typed values: markers, lists that came as strings, twins, and the depth limit."""
    match shape:
        case Object() if values:
            _settle_objects(shape, values, at)
        case ListOf(item=Chunk()):
            return apply_to_items(settle, shape.item, values, at)
        case ListOf(item=item) if _needs_settling(item):
            settle(item, flatten(values), at.items(values))
        case Chunk():
            return apply_by_type(_SETTLE_CHUNKS, shape, values, at, nullable=False)
        case AnyValue() | MapOf(value=AnyValue()):
            check_depth(shape, values, at)
    return values


_SETTLE_CHUNKS: Mapping[type, Rule] = {
    str: _read_markers,
    RetrievedContextData: _unwrap_plain_chunks,
}


def _settle_objects(shape: Object, objects: Column, at: Location) -> None:
    form: Any = type(objects[0])
    for name, key, inner in _unsettled_fields(shape, form):
        values = getter(name)(objects)
        if is_absent(values):
            continue
        if isinstance(inner, AnyValue | MapOf):
            check_depth(inner, values, at.key(key))
            continue
        rules = {**dict.fromkeys(set(map(type, values)), settle), str: read}
        if (
            settled := apply_by_type(rules, inner, values, at.key(key), nullable=True)
        ) is not values:
            set_all(objects, name, settled)
    if form is not shape.model:
        set_all(objects, "__class__", repeat(shape.model))  # a twin has the model's own slots


@cache
def _unsettled_fields(shape: Object, form: Any) -> list[tuple[str, str, Shape]]:
    keys = dict(zip(form.__struct_fields__, form.__struct_encode_fields__, strict=True))
    return [
        (name, keys[name], field.shape)
        for name, field in shape.fields.items()
        if _needs_settling(field.shape)
        or (form is not shape.model and isinstance(field.shape, ListOf))
    ]


def _needs_settling(shape: Shape) -> bool:
    match shape:
        case ListOf(item=inner) | MapOf(value=inner):
            return _needs_settling(inner)
    return isinstance(shape, AnyValue | Chunk | Object)
