"""Pairs our classes and fields with those of the installed DeepEval."""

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
from goldenspec.model import BackgroundNoise, Model, RetrievedContextData
from goldenspec.problems import needs_extra

_CLASS_NAMES: dict[type[Model], str] = {BackgroundNoise: "BackgroundNoiseSettings"}
_TEST_CASES = {SINGLE_TURN: "LLMTestCase", MULTI_TURN: "ConversationalTestCase"}
_TEST_CASE_KEYS = {"metadata": "additional_metadata"}  # a test case's attribute -> our field


class FieldInfo(msgspec.Struct, frozen=True):
    """One field of one of DeepEval's classes."""

    key: str  # the name of our field, or of the unknown key that stands for it
    attribute: str
    keyword: str  # its name in DeepEval's constructor
    default: Any  # None if the field is required
    required: bool
    is_ours: bool  # whether our class has this field too
    inner: Object | None  # the objects that it holds, such as tool calls or turns
    is_text: bool
    is_list: bool


class ClassInfo(msgspec.Struct, frozen=True):
    """One of DeepEval's classes."""

    cls: Any
    fields: dict[str, FieldInfo]
    # The keys for which a value that DeepEval filled in cannot be told from a user's.
    filled_by_deepeval: tuple[str, ...]


def deepeval_module(name: str) -> Any:
    with needs_extra("deepeval"):
        return import_module(f"deepeval.{name}")


@cache
def deepeval_class(shape: Object, test_case: bool = False) -> Any:
    name = _TEST_CASES[shape] if test_case else _class_name(shape)
    module = deepeval_module("dataset")
    if not hasattr(module, name):
        module = deepeval_module("test_case")
    return getattr(module, name)


def shape_of(value: object) -> Object | None:
    """What an object of ours or of DeepEval's stands for. This does not import DeepEval."""
    return _class_shape(cast(Any, type(value)))


def kind_of(value: object) -> Object | None:
    """The kind of a golden or a test case, and None for anything else."""
    shape = shape_of(value)
    return shape if shape is SINGLE_TURN or shape is MULTI_TURN else None


@cache
def _class_shape(cls: Any) -> Object | None:
    for base in cls.__mro__:
        for shape in object_shapes():
            names = (_class_name(shape), _TEST_CASES.get(shape))
            if base is shape.model or (_is_deepevals(base) and base.__name__ in names):
                return shape
    return None


def is_test_case(cls: type) -> bool:
    names = _TEST_CASES.values()
    return any(_is_deepevals(base) and base.__name__ in names for base in cls.__mro__)


@cache
def class_info(cls: Any) -> ClassInfo:
    shape = _class_shape(cls)
    assert shape is not None
    renamed = _TEST_CASE_KEYS if is_test_case(cls) else {}
    fields = {}
    for attribute, keyword, default, required in _declared_fields(cls):
        key = renamed.get(attribute, attribute)
        ours = shape.fields[key].shape if key in shape.fields else ANY_VALUE
        fields[key] = FieldInfo(
            key,
            attribute,
            keyword,
            default,
            required,
            is_ours=key in shape.fields,
            inner=object_in(ours),
            is_text=isinstance(ours, Text),
            is_list=isinstance(ours, ListOf | OneOrMany),
        )
    if dataclasses.is_dataclass(cls):  # it does not record which fields were given
        return ClassInfo(cls, fields, tuple(fields))
    only_theirs = tuple(key for key, field in fields.items() if not field.is_ours)
    # DeepEval requires the source of a chunk, which may have none.
    return ClassInfo(cls, fields, only_theirs + ("source",) * (shape.model is RetrievedContextData))


@cache
def object_shapes() -> list[Object]:
    """Both kinds of golden, and every kind of object inside them."""
    found = list(KINDS)
    for shape in found:
        for field in shape.fields.values():
            inner = object_in(field.shape)
            if inner is not None and inner not in found:
                found.append(inner)  # the outer loop reaches it later
    return found


def object_in(shape: Shape) -> Object | None:
    """The kind of object that a field of this shape can hold, alone or in a list."""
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
    declared = []
    for name, field in cls.model_fields.items():
        required = field.is_required()
        default = None if required else field.get_default(call_default_factory=True)
        declared.append((name, field.alias or name, default, required))
    return declared


def _class_name(shape: Object) -> str:
    return _CLASS_NAMES.get(shape.model, shape.model.__name__)


def _is_deepevals(cls: type) -> bool:
    return cls.__module__.startswith("deepeval.")
