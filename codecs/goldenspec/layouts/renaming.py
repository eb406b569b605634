"""Moves a batch's values to the names of their fields.

A value that the fields do not hold in full also stays with the golden, as an unknown key.
"""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from copy import deepcopy
from itertools import compress
from types import NoneType
from typing import NamedTuple

from msgspec import UNSET

from goldenspec.core import EXTRA_PREFIX, Frame
from goldenspec.core.columns import Column, is_absent, scatter
from goldenspec.core.embedded import unpacked
from goldenspec.core.paths import find, first_step
from goldenspec.core.shapes import normalize_key
from goldenspec.layouts.names import free_name

# Takes a field, a path and the values at that path. Returns the values for the field, and for each
# whether it holds all of the original. None in place of those flags means that all do.
Fit = Callable[[str, str, Column], tuple[Column, Column | None]]

_EMPTIED = object()  # an object whose members have all gone to fields


class _Place(NamedTuple):
    path: str
    key: str
    inner: str = ""


def rename(
    frame: Frame,
    sources: Mapping[str, Sequence[str]],
    fit: Fit = lambda _field, _path, values: (values, None),
    is_reserved: Callable[[str], bool] = lambda _: False,
    copied: Container[str] = (),
) -> dict[str, str]:
    """Move values to their fields, and return the first path that was used for each field.

    A record's value comes from the first of the field's sources that the record has. A leftover key
    gets a prefix if it is reserved, or has the name of a field that was filled. A member at one of
    the `copied` paths also stays in its object.
    """
    keys = frame.keys()
    left: dict[str, Column] = {}  # for each key in use, the part that no field holds yet
    columns: dict[str, Column] = {}
    used: dict[str, str] = {}
    # The input and the answers may take a whole object, so the others first take their members.
    for field in sorted(sources, key=lambda field: field.endswith(("input", "output"))):
        waiting: Sequence[int] = range(frame.size)
        column: Column = [None] * frame.size
        places = [place for path in sources[field] for place in _places(path, keys)]
        # A record that lacks the name may have the field under its own.
        for place in dict.fromkeys([*places, *_places(field, keys)] if places else ()):
            rows, values = _values(frame, place, waiting, left.get(place.key))
            if not rows:
                continue
            used.setdefault(field, place.path)
            values, whole = fit(field, place.path, values)
            rest = left.setdefault(place.key, list(frame.peek(place.key)))
            if not (place.inner and place.path in copied):
                _use_up(rest, rows if whole is None else list(compress(rows, whole)), place.inner)
            columns[field] = values if len(rows) == frame.size else scatter(values, rows, column)
            waiting = () if len(rows) == len(waiting) else sorted(set(waiting) - set(rows))
    moved = set(map(normalize_key, columns))
    for key in keys:
        is_displaced = normalize_key(key) in moved or is_reserved(key)
        if key in left or is_displaced:
            given = frame.take(key)
            if not is_absent(rest := left.get(key, given)):
                pairs = zip(given, rest, strict=True)
                kept = [None if part is None or part is _EMPTIED else all for all, part in pairs]
                frame.put(free_name(key, keys) if is_displaced else key, kept)
    for field, column in columns.items():
        frame.put(field, column)
    return used


def has_name(frame: Frame, path: str) -> bool:
    """Whether some record has the key that a path starts with."""
    return any(_places(path, frame.keys()))


def _places(path: str, keys: list[str]) -> Iterator[_Place]:
    """The keys that spell the path, the exact spelling first. Failing that, the key it is in."""
    if spellings := [key for key in keys if normalize_key(key) == normalize_key(path)]:
        yield from (_Place(key, key) for key in sorted(spellings, key=path.__ne__))
    elif "." in path or "[" in path:
        key, inner = first_step(path, {key: {} for key in keys})
        if key in keys:
            yield _Place(path, key, inner)
        elif path.startswith(EXTRA_PREFIX):
            yield from _places(path.removeprefix(EXTRA_PREFIX), keys)


def _values(
    frame: Frame, place: _Place, waiting: Sequence[int], left: Column | None
) -> tuple[Sequence[int], Column]:
    """The rows among `waiting` that have this place, and their values.

    A value that may be used twice is copied, because decoding changes values in place.
    """
    given = frame.peek(place.key)
    if place.inner:
        inside = _members([given[row] for row in waiting], place.inner)
        found = [value is not UNSET and value is not None for value in inside]
        return list(compress(waiting, found)), list(map(_copy, compress(inside, found)))
    if left is None and len(waiting) == frame.size and None not in given:
        return waiting, given
    rows = sorted(set(waiting).intersection(frame.having(place.key)))
    if left is None:
        return rows, [given[row] for row in rows]
    return rows, [None if left[row] is _EMPTIED else _copy(given[row]) for row in rows]


def _members(holders: Column, path: str) -> Column:
    if set(map(type, holders)) <= {dict, NoneType}:
        keys = set[str]().union(*filter(None, holders))
        heads = {first_step(path, {key: {}})[0] for key in keys} & keys
        if heads <= {path}:  # no key is another spelling, or leads further inside
            return [holder.get(path) if holder else None for holder in holders]
    return [find(path, holder, unpack=unpacked).value for holder in holders]


def _use_up(left: Column, rows: Sequence[int], member: str) -> None:
    if len(rows) == len(left) and not member:
        left[:] = [None] * len(left)
        return
    for row in rows:
        if not member:
            left[row] = None
        elif type(left[row]) is dict and member in left[row]:
            is_last = len(left[row]) == 1
            left[row] = _EMPTIED if is_last else {k: v for k, v in left[row].items() if k != member}


def _copy(value: object) -> object:
    return deepcopy(value) if type(value) in (dict, list) else value
