"""The one Arrow schema of each kind of golden, derived from the model."""

from functools import cache

import pyarrow as pa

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
from goldenspec.formats.arrow.exact import is_inexact

VERSION = 1
VERSION_KEY = b"goldenspec.version"

EXTRA = "extra"
EXACT = "goldenspec_exact"
ENTRY = ("key", "value")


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
            notes = [EXTRA, EXACT] if inexact_fields(shape) else [EXTRA]
            return pa.struct([*members, *((name, pa.string()) for name in notes)])
    return pa.string()


def is_json(shape: Shape | None) -> bool:
    """Whether this is free-form, and so is held as JSON text."""
    return isinstance(shape.value if isinstance(shape, MapOf) else shape, AnyValue)


@cache
def inexact_fields(shape: Object) -> list[str]:
    return [name for name, field in shape.fields.items() if is_inexact(field.shape)]


def _list_of(item: pa.DataType) -> pa.DataType:
    return pa.list_(pa.field("element", item))  # Parquet's name, so a file has the same schema
