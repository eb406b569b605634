"""The fast path: msgspec decodes JSON straight into goldens, by classes made for a file's keys.

It repairs nothing and reports nothing. A batch that it cannot read goes to `repair.py`, which can
read anything. Where both can read a record, they give the same result.
"""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any, TypedDict, cast

import msgspec

from goldenspec.core import json_text
from goldenspec.core.columns import Column, flatten
from goldenspec.core.objects import is_plain_unknown
from goldenspec.core.shapes import ListOf, Object
from goldenspec.core.typed_classes import (
    CANONICAL,
    Keys,
    Unsuited,
    containers_of,
    free_form,
    typed_class,
)

_MOST_KEYS = 200  # what is known of a set of keys is cached, so the sets must stay small
_NONE: frozenset[str] = frozenset()


def keys_in(dicts: Column) -> frozenset[str]:
    """The keys of all the dicts. Empty if a value is not a dict, or there are too many keys."""
    keys = _NONE.union(*dicts) if set(map(type, dicts)) == {dict} else _NONE
    return keys if len(keys) <= _MOST_KEYS else _NONE


@lru_cache(maxsize=256)
def sort_keys(shape: Object, keys: frozenset[str]) -> Keys | None:
    """Sort keys into fields and unknown keys. None if one, such as a misspelling, needs repair."""
    fields = shape.fields.values()
    names = {field.name: field.deepeval_key for field in fields if field.deepeval_key in keys}
    unknown = keys.difference(shape.fields, names.values())
    if keys.isdisjoint(names) and all(is_plain_unknown(shape, key) for key in unknown):
        return Keys(frozenset(names.items()), unknown)
    return None


def decoder_for(shape: Object, sample: Column, keys: Keys | None) -> "Decoder | None":
    """A decoder for objects like those in `sample`, or None. `keys` comes from `sort_keys`."""
    try:
        return _decoder(shape, _with_values(shape, sample, keys)) if keys else None
    except Unsuited:
        return None


@cache
def canonical_decoder(shape: Object) -> "Decoder | None":
    return decoder_for(shape, [{}], CANONICAL)


def decode_lists(shape: Object, texts: Sequence[bytes]) -> Column | None:
    """Decode texts that each hold an array of objects, as a table's cells do. None on failure."""
    try:
        sample = next((items for items in map(json_text.decode, texts) if items), None)
        keys = _keys_inside(shape, sample) if type(sample) is list else None
        return _decoder(shape, keys).decode(texts, in_arrays=True) if keys else None
    except (Unsuited, *json_text.PARSE_ERRORS):
        return None


def _with_values(shape: Object, sample: Column, keys: Keys) -> Keys:
    """`keys`, with what the sample's values show: joined lists, nested keys and nulls."""
    names, joined, inside = dict(keys.names), [], []
    for name, item in containers_of(shape):
        key = names.get(name, name)
        if not (values := [each[key] for each in sample if each.get(key) is not None]):
            continue
        if str in map(type, values) and isinstance(shape.fields[name].shape, ListOf):
            joined.append(name)
        elif isinstance(item, Object):
            objects = flatten(value if type(value) is list else [value] for value in values)
            if objects and (inner := _keys_inside(item, objects)) != CANONICAL:
                inside.append((name, inner))
    # The model omits a null or a default when it is encoded. `Decoder.decode` would take that for a
    # lost key, so the class must know which keys to write back.
    if shape.has_defaults or any(None in each.values() for each in sample):
        known = _NONE.union(*sample) - keys.unknown
        always = known.intersection(*sample)
        keys = keys._replace(always=always, sometimes=known - always)
    return (
        keys._replace(joined=frozenset(joined), inside=frozenset(inside))
        if joined or inside
        else keys
    )


def _keys_inside(shape: Object, objects: Column) -> Keys:
    found = keys_in(objects)
    keys = sort_keys(shape, found) if found else None
    if not keys or keys.unknown or (keys := _with_values(shape, objects, keys)).joined:
        raise Unsuited
    return keys


class Decoder:
    """Makes objects of one shape from JSON that has certain keys."""

    def __init__(self, shape: Object, keys: Keys) -> None:
        self.keys = keys
        self._typed = typed_class(shape, keys._replace(unknown=_NONE), bool(keys.unknown))
        self._known = frozenset(self._typed.cls.__struct_encode_fields__) | keys.unknown
        self._decoders: dict[bool, tuple[Any, Any]] = {}

    def decode(
        self, texts: Sequence[bytes], in_arrays: bool = False, keeps: bool = False
    ) -> Column | None:
        """An object for each text, or with `in_arrays` a list of them.

        The objects are encoded again, to prove that no key was lost. That caches a UTF-8 copy in
        each `str` that is not ASCII, so if the caller `keeps` the objects they are decoded afresh.
        """
        try:
            decode, decode_extra = self._decoders.get(in_arrays) or self._make_decoders(in_arrays)
            values = list(map(decode, texts))
            extras = list(map(decode_extra, texts)) if decode_extra else []
        except json_text.PARSE_ERRORS:
            return None
        again = json_text.encode_lines(values + extras if extras else values)
        if json_text.may_lack_keys(again, b"".join(texts)):
            return None
        if keeps and not again.isascii():
            values = list(map(decode, texts))
            extras = list(map(decode_extra, texts)) if extras else []
        objects = flatten(values) if in_arrays else values
        if not self._typed.finish(objects):
            return None
        for index, extra in enumerate(flatten(extras) if in_arrays else extras):
            objects[index].extra = extra
        return values

    def convert(self, record: dict[str, Any]) -> Column | None:
        """`decode` for one dict of plain JSON values. The result shares no list or dict with it."""
        if not self._known.issuperset(record):
            return None
        try:
            objects = [msgspec.convert(record, self._typed.cls)]
        except json_text.PARSE_ERRORS:
            return None
        if not self._typed.finish(objects):
            return None
        if unknown := self.keys.unknown:
            objects[0].extra = msgspec.to_builtins({k: record[k] for k in record if k in unknown})
        return objects

    def _make_decoders(self, in_arrays: bool) -> tuple[Any, Any]:
        """Two decoders: the class reads the fields, and a TypedDict the unknown keys, in order."""
        members = dict.fromkeys(self.keys.unknown, free_form())
        extra = members and cast(Any, TypedDict)("Extra", members, total=False)
        decode, decode_extra = (
            each and msgspec.json.Decoder(list[each] if in_arrays else each).decode  # type: ignore[valid-type]
            for each in (self._typed.cls, extra)
        )
        return self._decoders.setdefault(in_arrays, (decode, decode_extra))


_decoder = lru_cache(maxsize=256)(Decoder)
Decode = Callable[[Decoder], Column | None]  # gives a batch's goldens by a decoder, if it fits
