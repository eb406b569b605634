"""Fields that hold either of two types, where an Arrow column holds one.

The column shows the wider type: a float for an integer, a list for a single value. The exact
value is noted beside it, and counts only while the column still shows it, so an edit wins.
"""

import sys
from typing import Any

from goldenspec.core.columns import Column
from goldenspec.core.shapes import MapOf, Number, OneOrMany, Shape

_LARGEST = sys.float_info.max


def is_inexact(shape: Shape) -> bool:
    if isinstance(shape, MapOf):
        return is_inexact(shape.value)
    return isinstance(shape, OneOrMany) or (isinstance(shape, Number) and not shape.whole)


def as_float(number: int | float) -> float:
    return float(max(-_LARGEST, min(number, _LARGEST)))


def as_list(shape: OneOrMany, value: Any) -> list[Any]:
    return value if type(value) is list else [value] * (shape.many.length or 1)


def notes_for(shape: Shape, values: Column) -> Column:
    """What the column does not show of each value, or None."""
    match shape:
        case MapOf(value=inner):
            return [_notes_by_key(inner, value) if value else None for value in values]
        case OneOrMany():
            return [None if type(value) is list else value for value in values]
    return [value if type(value) is int else None for value in values]


def _notes_by_key(shape: Shape, values: dict[str, Any]) -> dict[str, Any] | None:
    notes = zip(values, notes_for(shape, list(values.values())), strict=True)
    return {key: note for key, note in notes if note is not None} or None


def restore(shape: Shape | None, shown: Any, note: Any) -> Any:
    """The noted value if it is the one that the column shows, and otherwise the shown one."""
    match shape:
        case Number() if type(note) is int and type(shown) is float and shown == as_float(note):
            return note
        case OneOrMany() if note is not None and shown == as_list(shape, note):
            return note
        case MapOf(value=inner) if type(shown) is dict and type(note) is dict:
            return {key: restore(inner, value, note.get(key)) for key, value in shown.items()}
    return shown
