"""The fast path: msgspec makes parsed objects into the model's, if no rule has a word to say.

It repairs nothing and reports nothing. Whatever it gives up is read by `repair.py`, which can read
anything, and which gives the same result for all that is read here.
"""

from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

from msgspec import ValidationError, convert

from goldenspec.core.columns import Column
from goldenspec.core.objects import is_plain_unknown
from goldenspec.core.shapes import Chunk, ListOf, MapOf, Object, OneOrMany, Shape
from goldenspec.core.text_lists import has_marker_key, read_marker
from goldenspec.model import Model

MOST_KEYS = 200  # what is known of a set of keys is cached, so the sets must stay small
_NO_KEYS: frozenset[str] = frozenset()


class Keys(NamedTuple):
    """What becomes of the keys that are not a field's name."""

    moves: Mapping[str, str]  # the field that each gives
    unknown: frozenset[str]


def keys_in(dicts: Column) -> frozenset[str] | None:
    keys = _NO_KEYS.union(*dicts)
    return keys if len(keys) <= MOST_KEYS else None


@lru_cache(maxsize=256)
def sort_keys(shape: Object, keys: frozenset[str]) -> Keys | None:
    """None if a rule must look at one of them, as at another spelling of a field."""
    fields = shape.fields.values()
    moves = {field.deepeval_key: field.name for field in fields if field.deepeval_key in keys}
    unknown = keys.difference(shape.fields, moves)
    is_plain = keys.isdisjoint(moves.values()) and all(is_plain_unknown(shape, k) for k in unknown)
    return Keys(moves, unknown) if is_plain and _suits(shape) else None


def to_objects(shape: Object, dicts: Column, keys: Keys | None) -> Column | None:
    """For plain JSON values that are not too deep. The dicts are left as they are."""
    if keys is None or (shape.has_defaults and any(None in each.values() for each in dicts)):
        return None  # null is absent, but msgspec would put it in the place of the default
    moves, unknown = keys
    extras: Column = []
    if moves or unknown:
        given, dicts = dicts, list(map(dict.copy, dicts))
        for key, name in moves.items():
            for fields in dicts:
                if key in fields:
                    fields[name] = fields.pop(key)
        if unknown:
            extras = [
                {key: fields.pop(key) for key in record if key in unknown}
                for record, fields in zip(given, dicts, strict=True)
            ]
    many, with_chunks = _facts(shape)
    try:
        objects: Column = (
            [convert(dicts[0], shape.model)] if len(dicts) == 1 else convert(dicts, many)
        )
    except ValidationError:
        return None
    if extras:
        for each, extra in zip(objects, extras, strict=True):
            each.extra = extra
    return objects if _read_chunks(with_chunks, objects) else None


# The list fields that hold chunks, each with the fields of its items that do. A chunk has none.
_WithChunks = list[tuple[str, "_WithChunks"]]


@cache
def _facts(shape: Object) -> tuple[Any, _WithChunks]:
    items = {n: f.shape.item for n, f in shape.fields.items() if isinstance(f.shape, ListOf)}
    inner = {name: _facts(item)[1] for name, item in items.items() if isinstance(item, Object)}
    chunks: _WithChunks = [(name, []) for name, item in items.items() if isinstance(item, Chunk)]
    return list[shape.model], chunks + [each for each in inner.items() if each[1]]  # type: ignore[name-defined]


def _read_chunks(fields: _WithChunks, objects: Iterable[Any]) -> bool:
    """Read the markers, in place. False for a broken one, or for an object with no source."""
    for name, inner in fields:
        for owner in objects:
            if not (items := getattr(owner, name)):
                continue
            if inner:
                if not _read_chunks(inner, items):
                    return False
                continue
            for index, chunk in enumerate(items):
                if type(chunk) is not str:
                    if chunk.source is None:
                        return False
                elif "=" in chunk and has_marker_key(chunk):
                    items[index] = read_marker(chunk)
                    if items[index] is chunk:
                        return False
    return True


def _suits(shape: Object) -> bool:
    """Objects inside a field that a user has declared may hold defaults and chunks anywhere."""
    if shape.base is None:
        return shape.model.__module__ == Model.__module__
    standard = {name: field.shape.annotation for name, field in shape.base.fields.items()}
    own = (f.shape for name, f in shape.fields.items() if f.shape.annotation != standard.get(name))
    return not any(map(_holds_objects, own))


def _holds_objects(shape: Shape) -> bool:
    match shape:
        case ListOf(item=inner) | MapOf(value=inner):
            return _holds_objects(inner)
        case OneOrMany(one=one, many=many):
            return _holds_objects(one) or _holds_objects(many)
    return isinstance(shape, Object | Chunk)
