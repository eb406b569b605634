"""The changes that DeepEval makes to values as it loads and saves, for the drop-in class alone."""

import json
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cache
from numbers import Integral, Rational, Real
from types import NoneType
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from goldenspec.deepeval import foreign
from goldenspec.deepeval.classes import Slot, kind_of, shape_of
from goldenspec.deepeval.from_deepeval import Inward
from goldenspec.deepeval.round_trip import FILLED
from goldenspec.model import Persona, ToolCall

_SCALARS = frozenset({NoneType, bool, int, float, str})


def fill_lists(objects: list[Any], fields: Collection[str]) -> None:
    """Put `[]` in those of these fields that are None, marked so that it is saved as absent."""
    for theirs in objects:
        held = vars(theirs)
        filled: dict[str, list[Any]] = {f: [] for f in fields if f in held and held[f] is None}
        if filled:
            held.update(filled)
            held[FILLED] = filled


class LenientInward(Inward):
    """Converts what DeepEval's `save_as` converts. The rest is left for the writer to refuse."""

    def prepared(self, theirs: Any, slot: Slot, value: Any) -> Any:
        if slot.is_list and type(value) is list and all(map(_is_usual_item, value)):
            return value
        if slot.key in foreign.BUILDERS or isinstance(value, Iterator):  # reading would use it up
            return value
        if (slot.nested or slot.is_list or slot.is_text) and kind_of(theirs):
            # DeepEval checks a value that was assigned to a field only when it saves.
            with suppress(ValueError):
                value = _field_type(theirs.__class__, slot.attribute).validate_python(value)
        if slot.nested:
            return value
        shape = shape_of(theirs)
        by_pydantic = shape is not None and shape.model in (ToolCall, Persona)
        return _plain(value, _as_pydantic_saves if by_pydantic else _as_json_saves)


def _is_usual_item(item: Any) -> bool:
    """Text needs no converting, and an object's fields are converted in their turn."""
    return type(item) is str or shape_of(item) is not None


@cache
def _field_type(cls: Any, attribute: str) -> TypeAdapter[Any]:
    return TypeAdapter(cls.model_fields[attribute].annotation)


def _plain(value: Any, convert: Callable[[Any], Any]) -> Any:
    if type(value) in _SCALARS:
        return value
    if isinstance(value, list | tuple):
        return [_plain(item, convert) for item in value]
    if not isinstance(value, dict):
        return convert(value)
    keys = [key if type(key) is str else _key_text(key, convert) for key in value]
    if len(set(keys)) < len(keys):  # 1 beside "1": converting would lose a value
        keys = list(value)
    return {key: _plain(item, convert) for key, item in zip(keys, value.values(), strict=True)}


def _key_text(key: Any, convert: Callable[[Any], Any]) -> Any:
    with suppress(TypeError, ValueError):
        if convert is _as_pydantic_saves:
            return next(iter(to_jsonable_python({key: None})))
        return next(iter(json.loads(json.dumps({key: None}))))
    return key


def _as_json_saves(value: Any) -> Any:
    if isinstance(value, str):
        return str.__str__(value)  # an enum's own `__str__` gives its name
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real) and not isinstance(value, Rational):
        return float(value)
    return value


def _as_pydantic_saves(value: Any) -> Any:
    if isinstance(value, str | Real) and (scalar := _as_json_saves(value)) is not value:
        return scalar
    if not isinstance(value, Iterator):
        with suppress(TypeError, ValueError):
            return to_jsonable_python(value, by_alias=True, exclude_none=True)
    return value
