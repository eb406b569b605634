"""Checks on values that may be any JSON: how deep they go, and whether JSON can hold them."""

from collections.abc import Iterable, Iterator
from gc import get_referents
from itertools import chain
from math import isfinite
from types import NoneType
from typing import Any

import msgspec
from msgspec.structs import astuple

from goldenspec.core.batch import Location
from goldenspec.core.columns import Column, flatten
from goldenspec.core.limits import MAX_DEPTH, MAX_INTEGER_LENGTH, TOO_DEEP
from goldenspec.model import Model
from goldenspec.problems import Path, show

_JSON_TYPES = frozenset({NoneType, bool, int, float, str, list, dict})
_LEAST: int = 1 - 10 ** (MAX_INTEGER_LENGTH - 1)  # the sign is one of the characters
_GREATEST: int = 10**MAX_INTEGER_LENGTH - 1
_WIDE_LEVEL = 50_000

Fault = tuple[str, Path, str]


class _Level:
    """All the values at one depth, with their types."""

    def __init__(self, values: Column) -> None:
        self.values = values
        self.types = set(map(type, values))
        self.dicts = self.of(dict)

    def of(self, kind: type) -> Column:
        if kind not in self.types:
            return []
        if len(self.types) == 1:
            return self.values
        return [value for value in self.values if type(value) is kind]


def is_shallow(values: Column, depth: int = 0) -> bool:
    """Whether these parsed values, inside `depth` containers, are surely not too deep."""
    while values and depth < MAX_DEPTH:
        # This gives all that is directly inside lists and dicts, many times faster than a loop.
        values, depth = get_referents(*values), depth + 1
    return not values


def check_depth(shape: Any, values: Column, at: Location) -> Column:
    """Report values that are nested too deeply. A parsed value can have no other fault."""
    if not is_shallow(values, at.depth):
        _report_faults(values, at)
    return values


def is_plain(values: Iterable[Any], room: int = MAX_DEPTH, models: bool = True) -> bool:
    """Whether a few values are of JSON's own types, or with `models`, model objects of those.

    It is quicker than `check_writable` for one record, and leaves lone surrogates to the encoder.
    """
    for value in values:
        if value is None or (kind := type(value)) is str or kind is bool:
            continue
        if kind is dict:
            for key in value:
                if type(key) is not str:
                    return False
            is_good = room and (not value or is_plain(value.values(), room - 1, models))
        elif kind is list:
            is_good = room and is_plain(value, room - 1, models)
        elif kind is int:
            is_good = _LEAST <= value <= _GREATEST
        elif kind is float:
            is_good = isfinite(value)
        else:
            is_good = (
                models and room and isinstance(value, Model) and is_plain(astuple(value), room - 1)
            )
        if not is_good:
            return False
    return True


def check_writable(shape: Any, values: Column, at: Location) -> Column:
    """Report Python values that JSON cannot hold. msgspec would silently null or convert them."""
    levels = enumerate(_levels(values), at.depth + 1)
    if not (
        all(d <= MAX_DEPTH and _has_json_types(level) for d, level in levels)
        and _encodes_as_msgpack(values)
    ):
        _report_faults(values, at)
    return values


def is_encodable(texts: Column) -> bool:
    """Whether none of these texts has a lone surrogate."""
    return all(map(str.isascii, texts)) or _encodes_as_msgpack(texts)


def _encodes_as_msgpack(values: Column) -> bool:
    """A quick test for lone surrogates, which also fails for an integer beyond 64 bits.

    It leaves the UTF-8 cached on each str, where the JSON encoder finds it.
    """
    try:
        msgspec.msgpack.encode(values)
    except (UnicodeEncodeError, OverflowError):
        return False
    return True


def first_fault(value: Any, depth: int = 1) -> Fault | None:
    if not isinstance(value, list | dict):
        return None if _is_json_scalar(value) else ("unwritable", (), _why_not_json(value))
    if depth > MAX_DEPTH:
        return "too-deep", (), TOO_DEEP
    for step, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(value, dict) and not (type(step) is str and is_encodable([step])):
            return "unwritable", (), f"JSON cannot hold the key {show(step)}; make it plain text"
        if fault := first_fault(item, depth + 1):
            code, path, message = fault
            return code, () if code == "too-deep" else (step, *path), message
    return None


def _levels(values: Column) -> Iterator[_Level]:
    """The values, then everything directly inside them, and so on."""
    while values:
        level = _Level(values)
        yield level
        dicts, lists = level.dicts, level.of(list)
        if len(values) > _WIDE_LEVEL:
            # A value that holds itself twice would double at each level.
            dicts, lists = _each_once(dicts), _each_once(lists)
        values = flatten(chain(map(dict.values, dicts), lists))


def _each_once(containers: Column) -> Column:
    return list({id(container): container for container in containers}.values())


def _has_json_types(level: _Level) -> bool:
    return (
        level.types <= _JSON_TYPES
        and set(map(type, set[Any]().union(*level.dicts))) <= {str}
        and all(map(isfinite, level.of(float)))
    )


def _is_json_scalar(value: Any) -> bool:
    if type(value) is int:
        return _LEAST <= value <= _GREATEST
    if type(value) is str:
        return is_encodable([value])
    return _has_json_types(_Level([value]))


def _why_not_json(value: Any) -> str:
    if type(value) is str:
        return f"{show(value)} has half of a surrogate pair, which is not Unicode; remove it"
    return f"JSON cannot hold {show(value)}; convert it to text, a number, a list or a dict"


def _report_faults(values: Column, at: Location) -> None:
    for index, value in enumerate(values):
        if fault := first_fault(value, at.depth + 1):
            code, path, message = fault
            at.report_inside(code, index, path, message)
