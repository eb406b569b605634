"""Pairs each of our fields with its place in the installed DeepEval's class."""

import dataclasses
from functools import cache
from importlib import import_module
from typing import Any, cast

import msgspec

from goldenspec.core.shapes import (
    ANY_VALUE,
    KINDS,
    MULTI_TURN,
    SINGLE_TURN,
    Chunk,
    ListOf,
    Object,
    OneOrMany,
    Shape,
    Text,
)
from goldenspec.model import BackgroundNoise, Model
from goldenspec.problems import needs_extra

_CLASS_NAMES: dict[type[Model], str] = {BackgroundNoise: "BackgroundNoiseSettings"}
_TEST_CASES = {SINGLE_TURN: "LLMTestCase", MULTI_TURN: "ConversationalTestCase"}
_TEST_CASE_ATTRIBUTES = {"additional_metadata": "metadata"}


class Slot(msgspec.Struct, frozen=True):
    """A field of DeepEval's. `key` is our field, or else the unknown key that stands for it."""

    key: str
    attribute: str
    keyword: str
    default: Any
    required: bool
    is_ours: bool
    nested: bool
    is_text: bool
    is_list: bool


class Layout(msgspec.Struct, frozen=True):
    """`self_filled` names the slots in which DeepEval's own value cannot be told from a user's."""

    cls: Any
    slots: dict[str, Slot]
    self_filled: tuple[str, ...]


def deepeval_module(name: str) -> Any:
    with needs_extra("deepeval"):
        return import_module(f"deepeval.{name}")


@cache
def deepeval_class(shape: Object, test_case: bool = False) -> Any:
    name = _TEST_CASES[shape] if test_case else _class_name(shape)
    modules = map(deepeval_module, ("dataset", "test_case"))
    return next(getattr(module, name) for module in modules if hasattr(module, name))


def shape_of(value: object) -> Object | None:
    """What an object of ours or of DeepEval's stands for. This does not import DeepEval."""
    return _class_shape(cast(Any, type(value)))


def kind_of(value: object) -> Object | None:
    """The kind of a golden or a test case, and None for anything else."""
    return shape if (shape := shape_of(value)) is SINGLE_TURN or shape is MULTI_TURN else None


@cache
def _class_shape(cls: Any) -> Object | None:
    for base in cls.__mro__:
        for shape in object_shapes():
            names = (_class_name(shape), _TEST_CASES.get(shape))
            if base is shape.model or (_is_deepevals(base) and base.__name__ in names):
                return shape
    return None


def is_test_case(cls: type) -> bool:
    return any(_is_deepevals(b) and b.__name__ in _TEST_CASES.values() for b in cls.__mro__)


@cache
def layout_of(cls: Any) -> Layout:
    shape = _class_shape(cls)
    assert shape is not None
    renamed = {v: k for k, v in _TEST_CASE_ATTRIBUTES.items()} if is_test_case(cls) else {}
    slots = {}
    for attribute, keyword, default, required in _declared_fields(cls):
        key = renamed.get(attribute, attribute)
        ours = shape.fields[key].shape if key in shape.fields else ANY_VALUE
        slots[key] = Slot(
            key,
            attribute,
            keyword,
            default,
            required,
            is_ours=key in shape.fields,
            nested=object_in(ours) is not None,
            is_text=isinstance(ours, Text),
            is_list=isinstance(ours, ListOf | OneOrMany),
        )
    self_filled = (s.key for s in slots.values() if dataclasses.is_dataclass(cls) or not s.is_ours)
    return Layout(cls, slots, tuple(self_filled))


@cache
def object_shapes() -> list[Object]:
    """Both kinds of golden, and every kind of object inside them."""
    found = list(KINDS)
    for shape in found:
        inner = dict.fromkeys(object_in(field.shape) for field in shape.fields.values())
        found += [each for each in inner if each is not None and each not in found]
    return found


def object_in(shape: Shape) -> Object | None:
    match shape:
        case Object():
            return shape
        case Chunk(sourced=sourced):
            return sourced
        case ListOf(item=item):
            return object_in(item)
    return None


def _declared_fields(cls: Any) -> list[tuple[str, str, Any, bool]]:
    """The attribute, keyword and default of each field, and whether it is required."""
    if dataclasses.is_dataclass(cls):
        return [(field.name, field.name, field.default, False) for field in dataclasses.fields(cls)]
    return [
        (
            name,
            field.alias or name,
            field.get_default(call_default_factory=True),
            field.is_required(),
        )
        for name, field in cls.model_fields.items()
    ]


def _class_name(shape: Object) -> str:
    return _CLASS_NAMES.get(shape.model, shape.model.__name__)


def _is_deepevals(cls: type) -> bool:
    return cls.__module__.startswith("deepeval.")
