"""Checks on free-form values: how deep they go, and whether JSON can hold them."""

import gc
from collections.abc import Iterator
from math import isfinite
from types import NoneType
from typing import Any

import msgspec

from goldenspec.core.batch import Location
from goldenspec.core.columns import Column
from goldenspec.core.limits import MAX_DEPTH, TOO_DEEP
from goldenspec.problems import Path, show

_JSON_TYPES = frozenset({NoneType, bool, int, float, str, list, dict})
_READABLE_INTEGERS = range(-(10**4299) + 1, 10**4300)  # Python and msgspec stop at 4,300 characters
_WIDE_LEVEL = 50_000

Fault = tuple[str, Path, str]


def check_depth(shape: Any, values: Column, at: Location) -> Column:
    """For values that came from a parser, and so can be wrong in no other way."""
    for depth, level in enumerate(_levels(values), at.depth + 1):
        if depth > MAX_DEPTH:
            if not {list, dict}.isdisjoint(map(type, level)):
                _report_faults(values, at)
            break
    return values


def check_writable(shape: Any, values: Column, at: Location) -> Column:
    """For values that came from Python, which msgspec would silently null or convert."""
    for depth, level in enumerate(_levels(values), at.depth + 1):
        if depth > MAX_DEPTH or not _is_plain(level):
            _report_faults(values, at)
            break
    return values


def is_encodable(texts: Column) -> bool:
    """Whether none of these texts has a lone surrogate."""
    try:
        # This leaves the UTF-8 cached on each str, where the JSON encoder finds it.
        return all(map(str.isascii, texts)) or bool(msgspec.msgpack.encode(texts))
    except UnicodeEncodeError:
        return False


def first_fault(value: Any, depth: int = 1) -> Fault | None:
    if not isinstance(value, list | dict):
        return None if _is_plain([value]) else ("unwritable", (), _why_not_json(value))
    if depth > MAX_DEPTH:
        return "too-deep", (), TOO_DEEP
    for step, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(value, dict) and not (type(step) is str and is_encodable([step])):
            return "unwritable", (), f"JSON cannot hold the key {show(step)}; make it plain text"
        if fault := first_fault(item, depth + 1):
            code, path, message = fault
            return code, () if code == "too-deep" else (step, *path), message
    return None


def _levels(values: Column) -> Iterator[Column]:
    """The values, then everything directly inside them, and so on."""
    while values:
        yield values
        if len(values) > _WIDE_LEVEL:  # a value that holds itself twice would double each level
            values = list({id(v): v for v in values if type(v) in (list, dict)}.values())
        values = gc.get_referents(*values)  # the one call that opens many containers in C


def _is_plain(values: Column) -> bool:
    kinds = set(map(type, values))

    def of(kind: type) -> Column:
        if kind not in kinds:
            return []
        return values if len(kinds) == 1 else list(filter(kind.__instancecheck__, values))

    keys, integers = list(set[Any]().union(*of(dict))), of(int)
    return (
        kinds <= _JSON_TYPES
        and set(map(type, keys)) <= {str}
        and is_encodable(keys)
        and is_encodable(of(str))
        and all(map(isfinite, of(float)))
        and (not integers or _READABLE_INTEGERS.start <= min(integers))
        and (not integers or max(integers) < _READABLE_INTEGERS.stop)
    )


def _why_not_json(value: Any) -> str:
    if type(value) is str:
        return f"{show(value)} has half of a surrogate pair, which is not Unicode; remove it"
    return f"JSON cannot hold {show(value)}; convert it to text, a number, a list or a dict"


def _report_faults(values: Column, at: Location) -> None:
    for index, value in enumerate(values):
        if fault := first_fault(value, at.depth + 1):
            code, path, message = fault
            at.report_inside(code, index, path, message)
