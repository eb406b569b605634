"""Reads a column of parsed JSON values as a shape: repairs what is tolerated, reports the rest.

This path can read anything. Records come here when they do not suit `typed.py`, and
so do the cells of a table.
"""

from collections.abc import Mapping
from functools import cache, partial
from typing import get_origin

from goldenspec.core import embedded, scalars, text_lists, typed
from goldenspec.core.any_values import check_depth
from goldenspec.core.batch import Location
from goldenspec.core.by_type import apply_by_type
from goldenspec.core.columns import (
    Column,
    Rule,
    apply_to_items,
    apply_to_values,
    scatter,
    unchanged,
)
from goldenspec.core.frames import DictFrame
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
    bare_type,
    is_joinable,
)
from goldenspec.core.text_lists import WHITESPACE
from goldenspec.model import ToolCall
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
            return {str: unchanged, int: as_text, float: as_text, bool: scalars.read_flags_as_text}
        case Text():
            return {str: scalars.read_words}
        case Number(whole=whole):
            floats = scalars.read_whole_floats if whole else scalars.check_bounds
            is_float = bare_type(shape.annotation) is float  # our own fields keep 1 and 1.0 apart
            integers = scalars.read_integers_as_floats if is_float else scalars.check_bounds
            return {int: integers, float: floats, str: _read_number_texts}
        case Flag():
            return {bool: unchanged, str: scalars.read_flag_cells}
        case Chunk():
            as_text = scalars.read_numbers_as_text
            return {
                str: text_lists.read_markers,
                dict: _read_chunk_objects,
                int: as_text,
                float: as_text,
                bool: scalars.read_flags_as_text,
            }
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
    """Like `read`, but text is not parsed as JSON: it was parsed once, or is a list's item."""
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
    if isinstance(shape, AnyValue):
        return check_depth(shape, items, at)
    if isinstance(shape, Text | Chunk):
        return _read_required(shape, items, at)
    if shape.annotation is ToolCall and str in set(map(type, items)):
        names = [index for index, item in enumerate(items) if type(item) is str]
        message = 'a bare name is read as a tool call; write {"name": ...}'
        at.report("bare-tool", names, message)
        items = scatter([{"name": items[index]} for index in names], names, list(items))
    return _read_parsed(shape, items, at, nullable=False)


def _read_chunk_objects(shape: Chunk, dicts: Column, at: Location) -> Column:
    return text_lists.unwrap_plain_chunks(shape, _read_objects(shape.sourced, dicts, at), at)


def _read_joined(shape: ListOf, texts: Column, at: Location) -> Column:
    delimiter = text_lists.own_delimiter(at) or at.batch.options.list_delimiter
    lists = text_lists.split_texts(shape, texts, at, delimiter)
    if isinstance(shape.item, Chunk) and [text for text in texts if "=" in text or "[" in text]:
        lists = _read_lists(shape, lists, at)  # there may be markers or objects
    return lists


def _read_number_texts(shape: Number, texts: Column, at: Location) -> Column:
    numbers = scalars.parse_numbers(shape, texts, at)
    _report_text_as_value(shape, texts, at)
    return _read_parsed(shape, numbers, at)


def _read_object_texts(shape: Object | MapOf, texts: Column, at: Location) -> Column:
    objects = _read_json_texts(shape, [text or "null" for text in texts], at)
    _report_text_as_value(shape, texts, at)
    return objects


def _read_array_texts(shape: ListOf, texts: Column, at: Location) -> Column:
    others = [index for index, text in enumerate(texts) if text[:1] != "["]
    arrays = scatter([_as_array(shape, texts[i], i, at) for i in others], others, list(texts))
    lists = _read_json_texts(shape, arrays, at)
    if not isinstance(shape.item, Object):
        _report_text_as_value(shape, texts, at)
    return lists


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
    encoded = [text.encode() if type(text) is str else text for text in texts]
    # The fast path does not check the bounds of a list, which would make it Annotated.
    is_unbounded = get_origin(shape.annotation) is list
    item = shape.item if isinstance(shape, ListOf) and is_unbounded else None
    if isinstance(item, Object) and (lists := typed.decode_lists(item, encoded)):
        return lists
    return _read_parsed(shape, embedded.parse_all(encoded, at), at)


def _report_text_as_value(shape: Shape, texts: Column, at: Location) -> None:
    """Warn of text that stands for another type. Call it after reading, to skip refused texts."""
    locator, refused = at.batch.locator, at.batch.refused
    if not (locator.is_table and at.depth == 1) or at.keys[0] in locator.json_keys:
        at.report(
            "text-as-value",
            (i for i in range(len(texts)) if not refused or at.resolve(i) not in refused),
            lambda index: f"the text {show(texts[index])} stands for {shape.noun}; unquote it",
        )
