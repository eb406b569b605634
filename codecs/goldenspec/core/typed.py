"""The fast path: records that msgspec can decode with their types checked.

There are two such types for each kind of object. One is the model's own class. The other is for
DeepEval's files, which have explicit nulls, lists joined into text, and `inputParameters`.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, Literal

import msgspec
from msgspec import UNSET

from goldenspec.core.any_values import check_depth, measure
from goldenspec.core.batch import Location
from goldenspec.core.columns import (
    Column,
    Rule,
    apply_by_type,
    columns_of,
    flatten,
    getter,
    is_absent,
    of_type,
    regroup,
    set_all,
)
from goldenspec.core.json_text import PARSE_ERRORS, encode_lines, most_keys
from goldenspec.core.limits import MAX_DEPTH
from goldenspec.core.objects import build_objects
from goldenspec.core.shapes import (
    MULTI_TURN,
    AnyValue,
    Chunk,
    Flag,
    ListOf,
    MapOf,
    Number,
    Object,
    Shape,
    Text,
)
from goldenspec.core.text_lists import read_markers, unwrap_plain_chunks
from goldenspec.model import RetrievedContextData, ToolCall

Decode = Callable[[Any], Column]  # decodes all the values as a type, or raises PARSE_ERRORS

# The fields of a model object to take: those that the first objects use, all of them, or, where
# keys need no counting, just those that may need finishing.
Scope = Literal["sampled", "all", "nested"]

_SCALARS = (Text, Number, Flag)
_SAMPLE = 4  # the objects that suggest which fields a batch uses
_START = 2**13  # the bytes in which an explicit null suggests a file of DeepEval's


def decode_typed(shapes: list[Shape], decode: Decode, text: bytes | None) -> "Typed | None":
    """The values as the first of these shapes that they all fit. `text` is their JSON, if any."""
    for shape, annotation in _attempts(shapes, text):
        try:
            values = decode(annotation)
        except PARSE_ERRORS:
            continue
        if text is None or _is_as_we_write(values, text):
            typed = Typed(shape, values, "nested")
            typed.keys_are_distinct = True
            return typed
        return _counted(shape, values, text)
    return None


def _is_as_we_write(values: Column, text: bytes) -> bool:
    """The cheapest proof that no key is repeated. A few values are tried first."""
    first = encode_lines(values[:_SAMPLE])
    return text.startswith(first) and text == encode_lines(values)


def _counted(shape: Shape, values: Column, text: bytes) -> "Typed":
    """Count the keys of the values and of their text. Equal counts rule out a repeated key."""
    if isinstance(shape, Object) and shape.has_defaults:  # a default would be counted as a key
        return Typed(shape, values, "all")
    # If the fields of the first objects account for every key, the others need no check.
    typed = Typed(shape, values, "sampled")
    most = most_keys(text, typed.key_count)
    if typed.key_count != most:
        typed = Typed(shape, values, "all")
    typed.keys_are_distinct = typed.key_count == most
    return typed


def _attempts(shapes: list[Shape], text: bytes | None) -> Iterator[tuple[Shape, Any]]:
    makers: list[Callable[[Shape], Any]] = [lambda shape: shape.annotation, _deepeval_annotation]
    if text and text.find(b"null", 0, _START) >= 0:
        makers.reverse()  # the model would hide the nulls, and so spoil the count of keys
    return ((shape, make(shape)) for make in makers for shape in shapes)


@cache
def _deepeval_annotation(shape: Shape) -> Any:
    if isinstance(shape, ListOf):
        return list[_deepeval_annotation(shape.item)]  # type: ignore[misc]
    if not isinstance(shape, Object):
        return shape.annotation
    fields: list[Any] = []
    for field in shape.fields.values():
        annotation = _deepeval_annotation(field.shape)
        if isinstance(field.shape, ListOf):
            annotation |= str
        if field.required:
            fields.append((field.name, annotation))
            continue
        # DeepEval reads other keys for other objects too, but this is the one that it writes.
        key = field.deepeval_key if shape.model is ToolCall else None
        fields.append((field.name, annotation | None, msgspec.field(default=UNSET, name=key)))
    return msgspec.defstruct(
        shape.model.__name__, fields, forbid_unknown_fields=True, gc=False, kw_only=True
    )


@cache
def _nested_fields(shape: Object) -> tuple[str, ...]:
    """The fields that may hold a chunk, an object or a value of any depth."""

    def is_flat(shape: Shape) -> bool:
        return isinstance(shape.item if isinstance(shape, ListOf) else shape, _SCALARS)

    return tuple(name for name, field in shape.fields.items() if not is_flat(field.shape))


class Typed:
    """A column of decoded values, with those inside them as columns of their own.

    msgspec keeps the last of two equal keys without a word. So the keys are counted here: if the
    text has no more than `key_count`, none is repeated.
    """

    def __init__(self, shape: Shape, values: Column, scope: Scope) -> None:
        self.shape = shape
        self.values = values
        self.key_count = 0
        self.keys_are_distinct = False  # whether the count has proved it
        self._depth = 0  # of a value that may be anything
        self._items: Typed | None = None
        self._objects: Column = []
        self._columns: dict[str, Column] = {}
        self._fields: dict[str, Typed] = {}  # those of the columns that hold more than scalars
        match shape:
            case AnyValue() | MapOf():
                self.key_count, self._depth = measure(values)
            case ListOf(item=item) if not isinstance(item, _SCALARS):
                self._items = Typed(item, flatten(of_type(list, values)), scope)
                self.key_count = self._items.key_count
            case Chunk(sourced=sourced):
                self._take_apart(sourced, of_type(RetrievedContextData, values), scope)
            case Object():
                self._take_apart(shape, list(filter(None, values)), scope)

    def _take_apart(self, shape: Object, objects: Column, scope: Scope) -> None:
        self._objects = objects
        if not objects:
            return
        if type(objects[0]) is shape.model:
            self._columns = self._model_columns(shape, scope)
        else:
            self._columns = self._deepeval_columns()
        for name, values in self._columns.items():
            if not isinstance(inner := shape.fields[name].shape, _SCALARS):
                self._fields[name] = Typed(inner, values, scope)
                self.key_count += self._fields[name].key_count

    def _model_columns(self, shape: Object, scope: Scope) -> dict[str, Column]:
        objects = self._objects
        if scope == "nested":
            return columns_of(objects, _nested_fields(shape))
        sampled = scope == "sampled"
        columns = columns_of(objects[:_SAMPLE] if sampled else objects)
        del columns["extra"]
        if sampled and len(objects) > _SAMPLE:
            columns = {name: getter(name)(objects) for name in columns}
        for name, values in columns.items():
            self.key_count += len(values) - (
                0 if shape.fields[name].required else values.count(None)
            )
        if shape.kind is MULTI_TURN and "persona" in columns:
            # The model makes either of these from the other, which adds up to two keys.
            made = [
                g for g in objects if g.persona and g.persona.characteristics is g.user_description
            ]
            self.key_count -= 2 * len(made)
        return columns

    def _deepeval_columns(self) -> dict[str, Column]:
        columns = {}
        self.key_count += len(self._objects) * len(self._objects[0].__struct_fields__)
        for name, values in columns_of(self._objects).items():
            missing = values.count(UNSET)
            self.key_count -= missing
            if missing == len(values):
                continue
            values = [None if value is UNSET else value for value in values] if missing else values
            if not is_absent(values):
                columns[name] = values
        return columns

    def finish(self, at: Location, repair: Rule) -> Column:
        """The values as the model holds them. `repair` reads text that stands for a list."""
        match self.shape:
            case AnyValue() | MapOf() if at.depth + self._depth > MAX_DEPTH:
                return check_depth(self.shape, self.values, at)
            case ListOf():
                rules: dict[type, Rule] = {
                    list: lambda _, lists, at: self._finish_lists(lists, at, repair),
                    str: repair,
                }
            case Chunk():
                rules = {str: read_markers, RetrievedContextData: unwrap_plain_chunks}
            case Object() if self._objects:
                rules = {
                    type(self._objects[0]): lambda _, same, at: self._finish_objects(
                        same, at, repair
                    )
                }
            case _:
                return self.values
        return apply_by_type(rules, self.shape, self.values, at, nullable=True)

    def _finish_lists(self, lists: Column, at: Location, repair: Rule) -> Column:
        if self._items is None:
            return lists
        items = self._items.finish(at.items(lists), repair)
        return lists if items is self._items.values else regroup(items, lists)

    def _finish_objects(self, objects: Column, at: Location, repair: Rule) -> Column:
        assert isinstance(self.shape, Object)
        first = objects[0]
        keys = dict(zip(first.__struct_fields__, first.__struct_encode_fields__, strict=True))
        columns = {
            name: field.finish(at.key(keys[name]), repair) for name, field in self._fields.items()
        }
        if type(first) is not self.shape.model:
            return build_objects(
                self.shape, self._columns | columns, len(objects), at.key("user_description")
            )
        for name, values in columns.items():
            if values is not self._fields[name].values:
                set_all(objects, name, values)
        return objects
