"""Recognises, in what the service returns, the values and list items that were sent to it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import Any

import msgspec

from goldenspec.cloud.places import PLACES, item_object
from goldenspec.core.shapes import Object
from goldenspec.model import LARGEST_EXACT_INTEGER, Turn

EMPTY: tuple[Any, ...] = (None, "", [], {})
_FILLED_IN = ("type", "FUNCTION")  # DeepEval adds it to a tool call that it pulls and sends back

_sorted_json = msgspec.json.Encoder(order="sorted").encode


def has_fragile_number(value: Any) -> bool:
    """Whether a service that holds every number as a float would return this value changed."""
    if type(value) is float:
        return value.is_integer()
    if type(value) is int:
        return abs(value) > LARGEST_EXACT_INTEGER
    if type(value) is dict:
        return any(map(has_fragile_number, value.values()))
    return type(value) is list and any(map(has_fragile_number, value))


def alike(sent: Any, received: Any) -> bool:
    """Whether the two differ only as storage, not an edit, would make them."""
    if sent in EMPTY:
        return received in EMPTY
    return _sorted_json(_as_floats(sent)) == _sorted_json(_as_floats(received))


def mark(shape: Object, item: Any) -> str:
    """A digest of all that the service holds of a list item."""
    return _digest(_essence(shape, item))


def gist(shape: Object, item: Any) -> str | None:
    """A digest of what a turn says, which outlasts an edit to its chunks, tools or metadata."""
    if shape.model is not Turn or not isinstance(item, dict):
        return None
    return _digest([item.get("role"), item.get("content")])


def pair_by_mark(
    sent: Sequence[str], received: Sequence[str], carried: Sequence[Any]
) -> dict[int, int]:
    """The sent position of each received item, where there is no doubt of what it `carried`."""
    pairs: dict[int, int] = {}
    now = _positions(received)
    for digest, before in _positions(sent).items():
        after = now.get(digest, [])
        if set(before) <= set(after):
            pairs.update(zip(before, before, strict=True))
        elif len(after) <= len(before) and len({_sorted_json(carried[i]) for i in before}) == 1:
            pairs.update(zip(after, before, strict=False))
    return pairs


def pair_by_gist(sent: Sequence[str | None], received: Sequence[str | None]) -> dict[int, int]:
    """The sent position of each received turn that alone says what it says."""
    now = _positions(received)
    return {
        now[digest][0]: before[0]
        for digest, before in _positions(sent).items()
        if len(before) == 1 == len(now.get(digest, []))
    }


def _positions(digests: Iterable[str | None]) -> dict[str, list[int]]:
    positions = defaultdict(list)
    for position, digest in enumerate(digests):
        if digest is not None:
            positions[digest].append(position)
    return positions


def _digest(value: Any) -> str:
    return blake2b(_sorted_json(value), digest_size=8).hexdigest()


def _essence(shape: Object, item: Any) -> Any:
    if not isinstance(item, dict):
        return {"context": item} if item else {}  # a chunk as plain text
    essence = {}
    for name, place in PLACES[shape].items():
        value = item.get(name)
        if value in EMPTY or (name, value) == _FILLED_IN:
            continue
        if isinstance(value, list) and (inner := item_object(place)):
            essence[name] = [_essence(inner, each) for each in value]
        else:
            essence[name] = _as_floats(value)
    return essence


def _as_floats(value: Any) -> Any:
    if type(value) is dict:
        return {key: _as_floats(item) for key, item in value.items()}
    if type(value) is list:
        return [_as_floats(item) for item in value]
    if type(value) in (int, float):
        return float(str(value)) + 0.0  # through text a huge integer is infinite, not an error
    return value
