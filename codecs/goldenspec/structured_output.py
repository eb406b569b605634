"""Cuts a record's closed schema down to one that a model's structured output can follow.

It keeps to what Anthropic's, Google's and OpenAI's SDKs all take: the root is an object, each
object requires all of its keys and allows no other, and each value has one type.
"""

import math
from collections.abc import Iterable
from typing import Any, TypeAlias

from msgspec import UNSET

from goldenspec.core.paths import EXTRA_PREFIX, find, steps
from goldenspec.core.shapes import (
    KIND_NAMES,
    KINDS,
    Chunk,
    ListOf,
    Object,
    OneOrMany,
    Shape,
    field_named,
)
from goldenspec.problems import show

Schema = dict[str, Any]
Parts: TypeAlias = dict[str, "Parts"]  # the keys that were named in a value, each with its own

_SIMPLEST_FIRST = ("string", "number", "integer", "boolean", "object", "array")
_KEPT = (
    *("description", "type", "enum", "minimum", "maximum"),
    *("minLength", "maxLength", "pattern", "minItems", "maxItems"),
)
_REFUSED = ("multipleOf", "minProperties", "maxProperties")


def reply_schema(kind: Object, closed: Schema, fields: str | Iterable[str]) -> Schema:
    """The schema of `{"goldens": [...]}`. `fields` is paths, or one text with commas between."""
    paths = [path.strip() for path in fields.split(",")] if isinstance(fields, str) else [*fields]
    if not paths or not all(paths):
        raise ValueError("a name is missing; write them as in input,expected_output")
    named: Parts = {}
    for path in paths:
        parts = named
        for key in _keys(path, kind):
            parts = parts.setdefault(key, {})
    record = _narrowed(closed, named, closed["$defs"], ())
    if {"persona", "user_description"} <= record["properties"].keys() & kind.kind.fields.keys():
        raise ValueError("user_description must equal persona.characteristics; name only persona")
    return _strict_object({"goldens": {"type": "array", "items": record}})


def _keys(path: str, kind: Object) -> list[str]:
    """The keys that a path passes through, with each field under its own name."""
    keys: list[str] = []
    shape: Shape = kind
    rest = list(steps(path))
    while rest:
        step, shape = rest.pop(0), _holder(shape)
        is_extra = isinstance(shape, Object) and f"{step}." == EXTRA_PREFIX and bool(rest)
        step = rest.pop(0) if is_extra else step
        if isinstance(step, int):
            raise ValueError(f"{show(path)} names one item, but all have one schema; drop {step}")
        found = find(step, UNSET, shape)
        if found.unwritable or not step:
            raise ValueError(f"{show(path)} {found.unwritable or 'has a blank key'}")
        if shape is kind and not found.is_field:
            _refuse_other_kind(step)
        if is_extra and found.is_field:
            raise ValueError(f"{show(step)} is a field; name it without {EXTRA_PREFIX}")
        if isinstance(shape, Object) and not found.is_field and not is_extra:
            own = ".".join([*keys, EXTRA_PREFIX + step])
            advice = f"for a key of your own, write {show(own)}"
            if found.meant:
                advice = f"did you mean {show('.'.join([*keys, found.meant]))}?"
            raise ValueError(f"{show('.'.join([*keys, step]))} is not a field; {advice}")
        keys.append(str(found.keys[0]))
        shape = found.shape
    return keys


def _holder(shape: Shape) -> Shape:
    """What holds the keys that can follow a value in a path: for a list, each of its items."""
    match shape:
        case ListOf(item=inner) | OneOrMany(many=inner) | Chunk(sourced=inner):
            return _holder(inner)
    return shape


def _refuse_other_kind(key: str) -> None:
    for kind in KINDS:
        if field_named(kind, key):
            raise ValueError(
                f"{show(key)} is a field of {KIND_NAMES[kind]} goldens only; "
                "leave it out, or ask for that kind's schema"
            )


def _narrowed(schema: Schema, parts: Parts, definitions: Schema, at: tuple[str, ...]) -> Schema:
    """The value with only its required fields and `parts`, in its simplest form that has those."""
    forms = _forms(schema, definitions) or [schema | {"type": "object" if parts else "string"}]
    forms.sort(key=lambda form: _SIMPLEST_FIRST.index(form["type"]))
    form = forms[-1] if parts else forms[0]
    path = ".".join(at)
    if refused := [keyword for keyword in _REFUSED if keyword in form]:
        raise ValueError(
            f"{show(path)} has a {refused[0]} rule, which not every model can follow; "
            "leave the field out, or take the rule off its type"
        )
    result = {keyword: form[keyword] for keyword in _KEPT if keyword in form} | _bounds(form)
    if form["type"] == "array":
        return result | {"items": _narrowed(form.get("items", {}), parts, definitions, at)}
    if form["type"] != "object":
        return result

    # A model writes keys in the schema's order, so the named ones keep the order they came in.
    parts = {key: {} for key in form.get("required", ()) if key not in parts} | parts
    fields, other = form.get("properties", {}), form.get("additionalProperties") or {}
    if not parts:
        example = f"{path}.{next(iter(fields), 'KEY')}"
        raise ValueError(
            f"a model needs the keys of {show(path)}; name each, as in {show(example)}"
        )
    return result | _strict_object(
        {
            key: _narrowed(fields.get(key, other), inner, definitions, (*at, key))
            for key, inner in parts.items()
        }
    )


def _forms(schema: Schema, definitions: Schema) -> list[Schema]:
    """A schema for each type but null that a value may have. None at all if it may be anything."""
    if "$ref" in schema:
        choices = [definitions[schema["$ref"].rpartition("/")[2]]]
    elif not (choices := schema.get("anyOf") or schema.get("allOf", [])):
        typed = {"type": "string"} | schema if "enum" in schema else schema
        return [typed] if typed.get("type") in _SIMPLEST_FIRST else []
    description = {key: schema[key] for key in schema.keys() & {"description"}}
    return [form | description for choice in choices for form in _forms(choice, definitions)]


def _bounds(form: Schema) -> Schema:
    """Google's SDK has no exclusive bounds, so each becomes the nearest number that it allows."""
    bounds = {}
    for keyword, inward in (("minimum", 1), ("maximum", -1)):
        if (bound := form.get(f"exclusive{keyword.title()}")) is not None:
            is_whole = form["type"] == "integer"
            bounds[keyword] = (
                bound + inward if is_whole else math.nextafter(bound, inward * math.inf)
            )
    return bounds


def _strict_object(properties: Schema) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
