"""The Arrow schema of each kind of record, derived from the model.

Besides a column for each field there are two of JSON text. EXTRA holds the unknown keys. EXACT
serves the fields that allow two types, since an Arrow column has only one. Their column holds the
wider type: a float for an integer, a list for a single value. EXACT notes the original value. If
another tool edits the column, the note no longer matches it, and the edited value is used.
"""

import sys
from functools import cache
from typing import Any

import pyarrow as pa

from goldenspec.core.columns import Column
from goldenspec.core.shapes import (
    AnyValue,
    Chunk,
    Flag,
    ListOf,
    MapOf,
    Number,
    Object,
    OneOrMany,
    Shape,
)
from goldenspec.model import Model

VERSION = 1
VERSION_KEY = b"goldenspec.version"

EXTRA = "extra"
EXACT = "goldenspec_exact"
ENTRY = ("key", "value")  # a map is stored as a list of structs with these members

_LARGEST_FLOAT = sys.float_info.max


@cache
def schema_of(kind: Object) -> pa.Schema:
    return pa.schema(arrow_type(kind), metadata={VERSION_KEY: str(VERSION)})


@cache
def arrow_type(shape: Shape) -> pa.DataType:
    """Only types that DuckDB, Polars and pandas can all write back.

    That rules out maps, which pandas cannot, and the JSON extension type, which Polars cannot.
    """
    match shape:
        case Flag():
            return pa.bool_()
        case Number(whole=whole):
            return pa.int64() if whole else pa.float64()
        case Chunk(sourced=inner) | OneOrMany(many=inner):
            return arrow_type(inner)
        case ListOf(item=item):
            return _list_of(arrow_type(item))
        case MapOf(value=value) if not is_json(shape):
            return _list_of(pa.struct(zip(ENTRY, (pa.string(), arrow_type(value)), strict=True)))
        case Object(fields=fields):
            members = [(name, arrow_type(field.shape)) for name, field in fields.items()]
            members.append((EXTRA, pa.string()))
            if has_notes(shape):
                members.append((EXACT, pa.string()))
            return pa.struct(members)
    return pa.string()


def is_json(shape: Shape | None) -> bool:
    """Whether this may hold any JSON, and so is stored as JSON text."""
    return isinstance(shape.value if isinstance(shape, MapOf) else shape, AnyValue)


@cache
def inexact_fields(shape: Object) -> list[str]:
    """The fields that may need a note in EXACT."""
    return [name for name, field in shape.fields.items() if _is_inexact(field.shape)]


def has_notes(shape: Object) -> bool:
    """Whether there is an EXACT. A table of only some fields needs it to be known as ours."""
    return shape.model is Model or bool(inexact_fields(shape))


def is_unused(array: pa.Array) -> bool:
    return bool(array.null_count == len(array))


def _list_of(item: pa.DataType) -> pa.DataType:
    return pa.list_(pa.field("element", item))  # Parquet's name, so a file has the same schema


def _is_inexact(shape: Shape) -> bool:
    if isinstance(shape, MapOf):
        return _is_inexact(shape.value)
    return isinstance(shape, OneOrMany) or (isinstance(shape, Number) and not shape.whole)


def as_float(number: int | float) -> float:
    """The nearest float, even for an integer that is beyond the range of floats."""
    return float(max(-_LARGEST_FLOAT, min(number, _LARGEST_FLOAT)))


def as_list(shape: OneOrMany, value: Any) -> list[Any]:
    return value if type(value) is list else [value] * (shape.many.length or 1)


def notes_for(shape: Shape, values: Column) -> Column:
    """The note for each value, or None where the column holds the value exactly."""
    match shape:
        case MapOf(value=inner):
            return [_notes_by_key(inner, value) if value else None for value in values]
        case OneOrMany():
            return [None if type(value) is list else value for value in values]
    return [value if type(value) is int else None for value in values]


def _notes_by_key(shape: Shape, values: dict[str, Any]) -> dict[str, Any] | None:
    notes = zip(values, notes_for(shape, list(values.values())), strict=True)
    return {key: note for key, note in notes if note is not None} or None


def restore(shape: Shape | None, stored: Any, note: Any) -> Any:
    """The noted value if it agrees with the one in the column, and otherwise the column's."""
    match shape:
        case Number() if type(note) is int and type(stored) is float and stored == as_float(note):
            return note
        case OneOrMany() if note is not None and stored == as_list(shape, note):
            return note
        case MapOf(value=inner) if type(stored) is dict and type(note) is dict:
            return {key: restore(inner, value, note.get(key)) for key, value in stored.items()}
    return stored
