"""The fast path: msgspec decodes JSON straight into goldens, by classes made for a file's keys.

It repairs nothing and reports nothing. Whatever it gives up is read by `repair.py`, which can read
anything, and which gives the same result for all that is read here.

Each class is a subclass of the model's with the same slots. It differs only in how it is decoded
and encoded, so once an object has been checked, it is given the model's own class.
"""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from operator import attrgetter
from typing import Annotated, Any, NamedTuple, TypedDict, cast, get_args, get_origin

import msgspec

from goldenspec.core import json_text
from goldenspec.core.columns import Column, flatten
from goldenspec.core.objects import is_plain_unknown
from goldenspec.core.shapes import AnyValue, Chunk, Field, ListOf, MapOf, Object, OneOrMany, Shape
from goldenspec.core.text_lists import has_marker_key, read_marker

MOST_KEYS = 200  # what is known of a set of keys is cached, so the sets must stay small
_FREE_DEPTH = 4  # a free-form value that is nested deeper is given up, so none is too deep
# msgspec would round a larger integer, in a subclass's field of floats.
_EXACT_FLOAT = Annotated[float, msgspec.Meta(gt=-(2**53), lt=2**53)]
_NONE: frozenset[str] = frozenset()


class Keys(NamedTuple):
    """How the objects at one place in a file differ from canonical ones."""

    names: frozenset[tuple[str, str]] = frozenset()  # fields, each with its other name
    unknown: frozenset[str] = _NONE
    absent: frozenset[str] = _NONE  # the fields that no object may have
    always: frozenset[str] = _NONE  # the keys that every object must have, if only as null
    sometimes: frozenset[str] = _NONE  # the keys that one may lack where another has null
    joined: frozenset[str] = _NONE  # the list fields that may be text
    inside: frozenset[tuple[str, "Keys"]] = frozenset()


_CANONICAL = Keys()


class _Unsuited(Exception):
    """The fast path cannot read such objects."""


def keys_in(dicts: Column) -> frozenset[str]:
    """Empty unless all are objects, with not too many keys."""
    keys = _NONE.union(*dicts) if set(map(type, dicts)) == {dict} else _NONE
    return keys if len(keys) <= MOST_KEYS else _NONE


@lru_cache(maxsize=256)
def sort_keys(shape: Object, keys: frozenset[str]) -> Keys | None:
    """None if a rule must look at one of them, as at another spelling of a field."""
    fields = shape.fields.values()
    names = {field.name: field.deepeval_key for field in fields if field.deepeval_key in keys}
    unknown = keys.difference(shape.fields, names.values())
    if keys.isdisjoint(names) and all(is_plain_unknown(shape, key) for key in unknown):
        return Keys(frozenset(names.items()), unknown)
    return None


def decoder_for(shape: Object, sample: Column, keys: Keys | None) -> "Decoder | None":
    """For objects like these parsed ones, whose keys have been sorted."""
    try:
        return _decoder(shape, _with_values(shape, sample, keys)) if keys else None
    except _Unsuited:
        return None


@cache
def canonical_decoder(shape: Object) -> "Decoder | None":
    return decoder_for(shape, [{}], _CANONICAL)


def decode_lists(shape: Object, texts: Sequence[bytes]) -> Column | None:
    """For texts that each hold an array of objects, as the cells of a table do."""
    try:
        sample = next((items for items in map(json_text.decode, texts) if items), None)
        keys = _keys_inside(shape, sample) if type(sample) is list else None
        return _decoder(shape, keys).decode(texts, in_arrays=True) if keys else None
    except (_Unsuited, *json_text.PARSE_ERRORS):
        return None


def _with_values(shape: Object, sample: Column, keys: Keys) -> Keys:
    """Add what the sample's values show."""
    names, joined, inside = dict(keys.names), [], []
    for name, item in _containers(shape):
        key = names.get(name, name)
        if not (values := [each[key] for each in sample if each.get(key) is not None]):
            continue
        if str in map(type, values) and isinstance(shape.fields[name].shape, ListOf):
            joined.append(name)
        elif isinstance(item, Object):
            objects = flatten(value if type(value) is list else [value] for value in values)
            if objects and (inner := _keys_inside(item, objects)) != _CANONICAL:
                inside.append((name, inner))
    # The model would leave a null or a default out when it is encoded, and so spoil the proof.
    if shape.has_defaults or any(None in each.values() for each in sample):
        always = frozenset(sample[0]).intersection(*sample)
        keys = keys._replace(always=always, sometimes=_NONE.union(*sample) - always)
    return (
        keys._replace(joined=frozenset(joined), inside=frozenset(inside))
        if joined or inside
        else keys
    )


def _keys_inside(shape: Object, objects: Column) -> Keys:
    found = keys_in(objects)
    keys = sort_keys(shape, found) if found else None
    if not keys or keys.unknown or (keys := _with_values(shape, objects, keys)).joined:
        raise _Unsuited
    return keys


@cache
def _containers(shape: Object) -> list[tuple[str, Shape]]:
    """The fields that hold a list or an object, each with the shape of that object or the items."""
    shapes = ((name, field.shape) for name, field in shape.fields.items())
    return [
        (n, s.item if isinstance(s, ListOf) else s)
        for n, s in shapes
        if isinstance(s, ListOf | Object)
    ]


class Decoder:
    """Makes objects of one shape from JSON that has certain keys."""

    def __init__(self, shape: Object, keys: Keys) -> None:
        self.keys, self._model = keys, shape.model
        self._after = getattr(shape.model, "__post_init__", None)
        inside = dict(keys.inside)
        # The fields that hold objects. Chunks need no decoder, as the model's class reads them.
        self._nested = {
            name: _decoder(item, inside.get(name, _CANONICAL)) if isinstance(item, Object) else None
            for name, item in _containers(shape)
            if isinstance(item, Object | Chunk) and name not in keys.absent
        }
        self._nested_values = attrgetter(*self._nested, "extra")
        self._no_nested_values: Any = (*[None] * len(self._nested), {}) if self._nested else {}
        self._defaults: list[tuple[str, Any]] = []  # for the fields that are decoded as UNSET
        self._class = self._make_class(shape)
        # The class skips unknown keys. This skips all the others, and keeps the keys' order.
        members = dict.fromkeys(keys.unknown, _free_form())
        self._extra = members and cast(Any, TypedDict)("Extra", members, total=False)
        self._known = frozenset(self._class.__struct_encode_fields__) | keys.unknown
        self._decoders: dict[bool, tuple[Any, Any]] = {}

    def decode(
        self, texts: Sequence[bytes], in_arrays: bool = False, keeps: bool = False
    ) -> Column | None:
        """An object for each text, or with `in_arrays` a list of them.

        Encoding a text that is not ASCII leaves a copy of it, as UTF-8, in the `str`. For a caller
        that `keeps` many objects, they are decoded once more.
        """
        decode, decode_extra = self._decoders.get(in_arrays) or self._make_decoders(in_arrays)
        try:
            values = list(map(decode, texts))
            extras = list(map(decode_extra, texts)) if decode_extra else []
        except json_text.PARSE_ERRORS:
            return None
        again = json_text.encode_lines(values + extras if extras else values)
        if json_text.may_lack_keys(again, b"".join(texts)):
            return None
        if keeps and not again.isascii():
            values = list(map(decode, texts))
        objects = flatten(values) if in_arrays else values
        if not self.finish(objects):
            return None
        for each, extra in zip(objects, flatten(extras) if in_arrays else extras) if extras else ():  # noqa: B905
            each.extra = extra
        return values

    def convert(self, record: dict[str, Any]) -> Column | None:
        """`decode` for one record of plain JSON values, which shares no container with it."""
        if not self._known.issuperset(record):
            return None
        try:
            objects = [msgspec.convert(record, self._class)]
        except json_text.PARSE_ERRORS:
            return None
        if not self.finish(objects):
            return None
        if unknown := self.keys.unknown:
            objects[0].extra = msgspec.to_builtins({k: record[k] for k in record if k in unknown})
        return objects

    def finish(self, objects: Column) -> bool:
        """Make them the model's, and read their markers. False if a rule must look at one."""
        model, after = self._model, self._after
        for name, default in self._defaults:
            for each in objects:
                if getattr(each, name) is msgspec.UNSET:
                    setattr(each, name, default)
        nested_values, no_nested_values = self._nested_values, self._no_nested_values
        for each in objects:
            each.__class__ = model
            if nested_values(each) != no_nested_values and not self._finish_nested(each):
                return False
            if after:
                try:
                    after(each)
                except (ValueError, TypeError):
                    return False
        return True

    def _finish_nested(self, owner: Any) -> bool:
        for name, inner in self._nested.items():
            if (value := getattr(owner, name)) and type(value) is not str:
                items = value if type(value) is list else [value]
                if not (inner.finish(items) if inner else _read_chunks(items)):
                    return False
        return True

    def _make_decoders(self, in_arrays: bool) -> tuple[Any, Any]:
        decode, decode_extra = (
            each and msgspec.json.Decoder(list[each] if in_arrays else each).decode  # type: ignore[valid-type]
            for each in (self._class, self._extra)
        )
        return self._decoders.setdefault(in_arrays, (decode, decode_extra))

    def _make_class(self, shape: Object) -> Any:
        config, names = shape.model.__struct_config__, dict(self.keys.names)
        if config.frozen or config.tag is not None or config.array_like:
            raise _Unsuited
        return msgspec.defstruct(
            shape.model.__name__,
            [self._declare(field, names.get(name, name)) for name, field in shape.fields.items()],
            bases=(shape.model,),
            # The model's own would fill in values, which the proof would count as read.
            namespace={"__post_init__": lambda _: None} if self._after else None,
            kw_only=True,
            omit_defaults=True,
            forbid_unknown_fields=not self.keys.unknown,
            rename=names,
        )

    def _declare(self, field: Field, key: str) -> Any:
        """Its name, type and default. Null is absent, so one with a real default refuses it."""
        name, is_optional = field.name, field.default is None
        if name in self.keys.absent and is_optional:
            return name, None, None
        inner = self._nested.get(name)
        annotation = _annotation(
            field.shape, inner._class if inner else name in self._nested or None
        )
        annotation = annotation | str if name in self.keys.joined else annotation
        annotation = annotation | None if is_optional else annotation
        if field.required or key in self.keys.always:
            return name, annotation
        if field.default is msgspec.NODEFAULT:  # a factory makes it
            raise _Unsuited
        if key in self.keys.sometimes:
            self._defaults.append((name, field.default))
            return name, annotation, msgspec.UNSET
        return name, annotation, field.default


_decoder = lru_cache(maxsize=256)(Decoder)
Decode = Callable[[Decoder], Column | None]  # gives a batch's goldens by a decoder, if it fits


def _annotation(shape: Shape, inner: Any = None) -> Any:
    """The type to decode a field as. `inner` is that of its objects, if `finish` visits them."""
    match shape:
        case AnyValue():
            return _free_form()
        case Object() | Chunk():
            if inner is None:
                raise _Unsuited
            return inner if isinstance(shape, Object) else shape.annotation
        case OneOrMany(one=one, many=many):
            return _annotation(one) | _annotation(many)
        case ListOf(item=item):
            bare: Any = list[_annotation(item, inner)]  # type: ignore[misc]
        case MapOf(value=value):
            bare = dict[str, _annotation(value)]  # type: ignore[misc]
        case _:
            return _EXACT_FLOAT if shape.annotation is float else shape.annotation
    has_bounds = get_origin(shape.annotation) is Annotated
    return Annotated[bare, get_args(shape.annotation)[1]] if has_bounds else bare


@cache
def _free_form(depth: int = _FREE_DEPTH) -> Any:
    scalar = str | int | float | bool | None
    inner = depth and _free_form(depth - 1)
    return scalar | list[inner] | dict[str, inner] if depth else scalar  # type: ignore[valid-type]


def _read_chunks(chunks: Column) -> bool:
    """Read the markers, in place. False for a broken one, or for an object with no source."""
    for index, chunk in enumerate(chunks):
        if type(chunk) is not str:
            if chunk.source is None:
                return False
        elif "=" in chunk and has_marker_key(chunk):
            chunks[index] = read_marker(chunk)
            if chunks[index] is chunk:
                return False
    return True
