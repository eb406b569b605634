"""The JSON Schemas that are installed with the package, and those of users' own classes."""

import json
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

import msgspec

from goldenspec.core.shapes import SINGLE_TURN, Object, golden_shape
from goldenspec.model import AnyGolden
from goldenspec.structured_output import reply_schema

SCHEMA_NAMES = (
    "golden",
    "conversational-golden",
    "record",
    "dataset",
    "canonical-golden",
    "canonical-conversational-golden",
    "canonical-dataset",
    "confident-ai",
)


def schema_text(name: str) -> str:
    """The schema called `name`, one of `SCHEMA_NAMES`, as JSON."""
    if name not in SCHEMA_NAMES:
        raise ValueError(f"there is no schema {name!r}; choose from {', '.join(SCHEMA_NAMES)}")
    return (files("goldenspec.schemas") / "v1" / f"{name}.schema.json").read_text(encoding="utf-8")


def schema_for(
    kind: type[AnyGolden], *, closed: bool = False, fields: str | Iterable[str] | None = None
) -> dict[str, Any]:
    """The JSON Schema of one record of Golden, ConversationalGolden or a subclass of either.

    It allows unknown keys. If `closed`, it builds on the canonical schema, which does not.

    With `fields`, it is instead a schema for a model's structured output: `{"goldens": [...]}`,
    where each record has those paths. Raises ValueError for a path that cannot be generated.
    """
    shape = golden_shape(kind)
    if fields is None:
        return _record_schema(shape, closed=closed)
    return reply_schema(shape, _record_schema(shape, closed=True), fields)


def _record_schema(shape: Object, *, closed: bool) -> dict[str, Any]:
    kind = shape.model
    name = "golden" if shape.kind is SINGLE_TURN else "conversational-golden"
    schema: dict[str, Any] = json.loads(schema_text(f"canonical-{name}" if closed else name))
    if shape is shape.kind:
        return schema

    # A subclass may add fields, and may also narrow the type of a standard one.
    standard = {field.name: field.type for field in msgspec.structs.fields(shape.kind.model)}
    own = {f.name: f.type for f in msgspec.structs.fields(kind) if f.type != standard.get(f.name)}
    fields, classes = msgspec.json.schema_components(own.values())
    for definition in classes.values():
        # In a file, the keys of `extra` stand beside the fields.
        del definition["properties"]["extra"], definition["additionalProperties"]
        if closed:
            definition |= {k: schema[k] for k in ("patternProperties", "additionalProperties")}
    del schema["$id"]
    schema["title"] = kind.__name__
    schema["required"] = [field.name for field in shape.fields.values() if field.required]
    schema["properties"] |= dict(zip(own, fields, strict=True))
    schema["$defs"] |= classes
    return schema
