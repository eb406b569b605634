"""The fast path: records that msgspec can decode with their types checked.

There are two such types for each kind of object. One is the model's own class. The other is for
DeepEval's files, which have explicit nulls, lists joined into text, and `inputParameters`.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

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
from goldenspec.core.json_text import PARSE_ERRORS, count_colons, has_escaped_colon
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
        return (
            Typed(shape, values, sampled=False) if text is None else _counted(shape, values, text)
        )
    return None


def _counted(shape: Shape, values: Column, text: bytes) -> "Typed":
    """Every key has a colon. If the values account for all the colons, no key was repeated."""
    colons = count_colons(text)
    # If the fields of the first objects already account for them, no other field is in use.
    for sampled in (True, False):
        typed = Typed(shape, values, sampled=sampled)
        if typed.key_count == colons or (
            typed.key_count + typed.colons_in_texts() == colons and not has_escaped_colon(text)
        ):
            typed.keys_are_distinct = typed.is_countable
            if typed.is_countable:
                break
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


class Typed:
    """A column of decoded values, with those inside them as columns of their own.

    msgspec keeps the last of two equal keys without a word, so the keys are counted here. If it
    is `sampled`, it has only the fields that the first few objects use.
    """

    def __init__(self, shape: Shape, values: Column, *, sampled: bool) -> None:
        self.shape = shape
        self.values = values
        self.key_count = 0
        self.is_countable = True  # false if a class has filled in values that the text lacks
        self.keys_are_distinct = False  # whether the count has proved it
        self._depth = 0  # of a value that may be anything
        self._texts: list[Column] = []  # columns of text and None
        self._items: Typed | None = None
        self._objects: Column = []
        self._columns: dict[str, Column] = {}
        self._fields: dict[str, Typed] = {}  # those of the columns that hold more than scalars
        match shape:
            case Object():
                self._take_apart(shape, list(filter(None, values)), sampled)
            case ListOf(item=item):
                self._texts = [of_type(str, values)]
                self._items = self._inside(item, flatten(of_type(list, values)), sampled)
            case Chunk(sourced=sourced):
                self._texts = [texts := of_type(str, values)]
                if len(texts) < len(values):
                    self._take_apart(sourced, of_type(RetrievedContextData, values), sampled)
            case _:
                self.key_count, self._depth, self._texts = measure(values)

    def colons_in_texts(self) -> int:
        inner = [*self._fields.values(), *filter(None, [self._items])]
        return sum(map(Typed.colons_in_texts, inner)) + sum(
            sum([text.count(":") for text in column if text and ":" in text])
            for column in self._texts
        )

    def _inside(self, shape: Shape, values: Column, sampled: bool) -> "Typed | None":
        """Count in the values of a field or of the items. Scalars need nothing more."""
        if isinstance(shape, Text) and not shape.choices:
            self._texts.append(values)
        if isinstance(shape, _SCALARS):
            return None
        inner = Typed(shape, values, sampled=sampled)
        self.key_count += inner.key_count
        self.is_countable &= inner.is_countable
        return inner

    def _take_apart(self, shape: Object, objects: Column, sampled: bool) -> None:
        self._objects = objects
        if not objects:
            return
        if type(objects[0]) is shape.model:
            self._columns = self._model_columns(shape, sampled)
        else:
            self._columns = self._deepeval_columns(shape)
        for name, values in self._columns.items():
            if inner := self._inside(shape.fields[name].shape, values, sampled):
                self._fields[name] = inner

    def _model_columns(self, shape: Object, sampled: bool) -> dict[str, Column]:
        objects = self._objects
        columns = columns_of(objects[:_SAMPLE] if sampled else objects)
        del columns["extra"]
        if sampled and len(objects) > _SAMPLE:
            columns = {name: getter(name)(objects) for name in columns}
        for name, values in columns.items():
            absent = 0 if shape.fields[name].required else values.count(None)
            self.key_count += len(values) - absent
        self.is_countable = not shape.has_defaults
        if shape.kind is MULTI_TURN and "persona" in columns:  # the model makes either of the two
            self.is_countable &= not any(
                g.persona and g.persona.characteristics is g.user_description for g in objects
            )
        return columns

    def _deepeval_columns(self, shape: Object) -> dict[str, Column]:
        columns = {}
        self.key_count += len(self._objects) * len(shape.fields)  # a null is a key too
        for name, values in columns_of(self._objects).items():
            missing = 0 if shape.fields[name].required else values.count(UNSET)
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
