"""The model's annotations as a tree, from which every codec learns what a field holds."""

import re
from functools import cache, lru_cache, reduce
from operator import or_
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec

from goldenspec.model import (
    DEEPEVAL_KEYS,
    ConversationalGolden,
    Golden,
    Model,
    RetrievedContextData,
)

_UNSUPPORTED = (
    "{} is not a type that a file can hold; use str, int, float, bool, a Literal of texts, Any, "
    "one of goldenspec's classes, or a list or dict of these"
)


class Shape(msgspec.Struct, eq=False):
    """`annotation` is the type as msgspec checks it, without None; `noun` names it in messages."""

    annotation: Any
    noun: str


class AnyValue(Shape):
    """Any JSON value."""


class Flag(Shape):
    """True or false."""


class Text(Shape):
    choices: tuple[str, ...] = ()
    min_length: int = 0


class Number(Shape):
    whole: bool
    bounds: msgspec.Meta | None


class ListOf(Shape):
    item: Shape
    length: int | None = None


class MapOf(Shape):
    value: Shape


class OneOrMany(Shape):
    one: Shape
    many: ListOf


class Field(msgspec.Struct, frozen=True):
    name: str
    shape: Shape
    required: bool
    deepeval_key: str | None
    default: Any = None  # NODEFAULT if it is required, or a factory makes it


class Object(Shape):
    """A model class. `fields` is in canonical order and leaves out `extra`."""

    model: type[Model]
    fields: dict[str, Field]
    base: "Object | None" = None  # for a user's subclass of a golden, the golden's shape
    has_defaults: bool = False  # whether some field is not None when its key is absent
    has_hook: bool = False  # whether a user's `__post_init__` runs on each object

    @property
    def kind(self) -> "Object":
        return self.base or self

    @property
    def own_fields(self) -> list[str]:
        """The fields that a subclass adds. In a file they are ordinary unknown keys."""
        return [name for name in self.fields if name not in self.kind.fields]


class Chunk(Shape):
    """Plain text, or text with a source."""

    sourced: Object


@cache
def object_shape(model: type[Model]) -> Object:
    """Raises TypeError for a subclass with a field that a file could not hold."""
    declared = {
        field.name: field for field in msgspec.structs.fields(model) if field.name != "extra"
    }
    aliases = DEEPEVAL_KEYS.get(model, {})
    bases = [base for base in (Golden, ConversationalGolden) if base in model.__mro__[1:]]
    base = object_shape(bases[0]) if bases else None
    fields = {}
    for name in [*(base.fields if base else ()), *declared]:
        field = declared[name]
        try:
            shape = _shape(field.type)
        except TypeError as error:
            raise TypeError(f"{model.__name__}.{name}: {error}") from None
        if field.encode_name != name:
            raise TypeError(f"{model.__name__}.{name}: a field's key is its name; do not rename it")
        fields[name] = Field(name, shape, field.required, aliases.get(name), field.default)
    if base and _has_clashing_names(fields):
        raise TypeError(f"{model.__name__} has a field that a reader would take for another")
    has_defaults = any(
        not field.required and field.default is not None for field in declared.values()
    )
    has_hook = getattr(model, "__post_init__", None) not in (
        None,
        ConversationalGolden.__post_init__,
    )
    return Object(model, "an object", model, fields, base, has_defaults, has_hook)


def _has_clashing_names(fields: dict[str, Field]) -> bool:
    names = set(map(normalize_key, fields))
    return len(names) < len(fields) or {"input", "scenario"} <= names or "emptyfields" in names


def golden_shape(kind: object) -> Object:
    """The shape of a class that a caller has given. Raises TypeError if it is no golden's."""
    if not (isinstance(kind, type) and issubclass(kind, Golden | ConversationalGolden)):
        raise TypeError("kind is goldenspec.Golden, goldenspec.ConversationalGolden or a subclass")
    return object_shape(kind)


def is_joinable(shape: Shape) -> bool:
    """Whether this is a list that may be written as one joined string."""
    return isinstance(shape, ListOf) and isinstance(shape.item, Text | Chunk)


def bare_type(annotation: Any) -> Any:
    """The type without its constraints."""
    return get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation


def _shape(annotation: Any) -> Shape:
    if get_origin(annotation) not in (Union, UnionType):
        return _single_shape(annotation)
    members = [member for member in get_args(annotation) if member is not NoneType]
    annotation = reduce(or_, members)
    match [_single_shape(member) for member in members]:
        case [only]:
            return only
        case [Number(), Number() as real]:
            return Number(annotation, real.noun, False, real.bounds)
        case [Text(), Object() as sourced] if sourced.model is RetrievedContextData:
            return Chunk(annotation, "text or an object with a context", sourced)
        case [one, ListOf() as many]:
            return OneOrMany(annotation, f"{one.noun} or {many.noun}", one, many)
    raise TypeError(_UNSUPPORTED.format(annotation))


def _single_shape(annotation: Any) -> Shape:
    bare, meta = get_args(annotation) if get_origin(annotation) is Annotated else (annotation, None)
    origin, arguments = get_origin(bare), get_args(bare)
    if bare is Any:
        return AnyValue(annotation, "a JSON value")
    if bare is bool:
        return Flag(annotation, "true or false")
    if bare is str:
        return Text(annotation, "text", min_length=(meta and meta.min_length) or 0)
    if origin is Literal and set(map(type, arguments)) == {str}:
        return Text(annotation, " or ".join(f'"{word}"' for word in arguments), arguments)
    if bare in (int, float):
        return Number(
            annotation, "a whole number" if bare is int else "a number", bare is int, meta
        )
    if list in (bare, origin):
        length = meta.max_length if meta and meta.min_length == meta.max_length else None
        return ListOf(annotation, "an array", _shape(arguments[0] if arguments else Any), length)
    if bare is dict or (origin is dict and arguments[0] is str):
        return MapOf(annotation, "an object", _shape(arguments[1] if arguments else Any))
    if isinstance(bare, type) and issubclass(bare, Model):
        return object_shape(bare)
    raise TypeError(_UNSUPPORTED.format(annotation))


ANY_VALUE = _shape(Any)
SINGLE_TURN = object_shape(Golden)
MULTI_TURN = object_shape(ConversationalGolden)
KINDS = (SINGLE_TURN, MULTI_TURN)
KindName = Literal["single-turn", "multi-turn"]
KIND_NAMES: dict[Object, KindName] = {SINGLE_TURN: "single-turn", MULTI_TURN: "multi-turn"}


_NORMALIZED = str.maketrans(
    "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz", " \t\r\n\u00a0_-"
)
_LONGEST_MISSPELLING = 40
_CLOSE_LIKENESS, _FAIR_LIKENESS, _LIKE_WORD = 0.9, 0.85, 0.75
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+|[0-9]+")


def normalize_key(key: str) -> str:
    """What all the spellings of a key have in common."""
    return key.translate(_NORMALIZED)


def field_named(shape: Object, key: str) -> Field | None:
    return shape.fields.get(key) or _folded_fields(shape).get(normalize_key(key))


def resembles(key: str, name: str, *, cutoff: float) -> bool:
    """Whether a key could be a slip of the fingers for a field's name."""
    return (
        len(key) <= _LONGEST_MISSPELLING
        and _similarity(normalize_key(key), normalize_key(name)) >= cutoff
    )


@lru_cache(maxsize=1024)
def nearly_named(shape: Object, key: str) -> tuple[str, ...]:
    """The optional fields that an unknown key may have been meant as."""
    if key.startswith("x_"):  # the prefix that says that a key is the user's own
        return ()
    optional = (name for name, field in shape.fields.items() if not field.required)
    return tuple(name for name in optional if _is_near_miss(key, name))


def _is_near_miss(key: str, name: str) -> bool:
    """Whether a key misspells a name.

    Unrelated keys can share a long word, so a loose match must also hold word by word.
    """
    if not resembles(key, name, cutoff=_FAIR_LIKENESS):
        return False
    words, meant = _WORD.findall(key), name.split("_")
    return resembles(key, name, cutoff=_CLOSE_LIKENESS) or (
        len(words) == len(meant)
        and all(resembles(a, b, cutoff=_LIKE_WORD) for a, b in zip(words, meant, strict=True))
    )


def shell_word(text: str) -> str:
    """Quote an argument that a message suggests, so that it can be pasted."""
    return text if re.fullmatch(r"[\w=.-]+", text) else "'" + text.replace("'", "'\\''") + "'"


def _similarity(key: str, name: str) -> float:
    if abs(len(key) - len(name)) > 3 or len(set(key) ^ set(name)) > 3:
        return 0
    if sorted(key) == sorted(name) and sum(a != b for a, b in zip(key, name, strict=True)) == 2:
        return 1  # two letters swapped
    from difflib import SequenceMatcher

    return SequenceMatcher(None, key, name).ratio()


@cache
def _folded_fields(shape: Object) -> dict[str, Field]:
    return {
        normalize_key(key): field
        for field in shape.fields.values()
        for key in (field.name, field.deepeval_key or field.name)
    }
