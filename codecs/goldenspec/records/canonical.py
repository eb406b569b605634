"""Checks goldens that were built in Python, and gives them their canonical form.

msgspec validates nothing that it encodes, so every value is checked here first. An object stays a
Struct, which encodes fastest, unless it has to change; then it becomes a dict. The caller's
objects are never touched.
"""

from collections.abc import Mapping
from functools import cache, partial
from types import NoneType
from typing import Any

import msgspec

from goldenspec.model import Persona, RetrievedContextData
from goldenspec.problems import show
from goldenspec.records import scalars
from goldenspec.records.batch import Place
from goldenspec.records.columns import (
    Column,
    Rule,
    apply_by_type,
    apply_to_items,
    apply_to_values,
    flatten,
    getter,
    is_absent,
    unchanged,
)
from goldenspec.records.conventions import KeptText, may_hold_markers, read_marker
from goldenspec.records.free import check_writable, is_encodable
from goldenspec.records.keys import field_named, fold
from goldenspec.records.objects import reconcile_personas
from goldenspec.shapes import (
    MULTI_TURN,
    SINGLE_TURN,
    Chunk,
    Flag,
    Free,
    ListOf,
    MapOf,
    Number,
    Object,
    OneOrMany,
    Shape,
    Text,
)


class Canonical(msgspec.Struct):
    """Checked objects, with a column for each field that any of them has."""

    objects: Column
    columns: dict[str, Column]
    extras: list[dict[str, Any]]
    changed: bool

    def records(self) -> Column:
        """Values that msgspec encodes as the canonical records."""
        if not self.changed and not any(self.extras):
            return self.objects
        records: list[dict[str, Any]] = [{} for _ in self.objects]
        for name, values in self.columns.items():
            for record, value in zip(records, values, strict=True):
                if value is not None:
                    record[name] = value
        for record, extra in zip(records, self.extras, strict=True):
            record.update(extra)
        return records


def canonical(shape: Object, objects: Column, at: Place) -> Canonical:
    """The result means nothing if a problem was reported."""
    if shape is MULTI_TURN:
        objects = _with_personas_in_step(objects, at)
    columns, changed = {}, False
    for name, field in shape.fields.items():
        values = getter(name)(objects)
        if field.required and NoneType in set(map(type, values)):
            missing = (index for index, value in enumerate(values) if value is None)
            at.key(name).report("missing-field", missing, f"{name} is required")
        if not is_absent(values):
            columns[name] = _prepare(field.shape, values, at.key(name))
            changed |= columns[name] is not values
    return Canonical(objects, columns, _checked_extras(shape, objects, at), changed)


def _prepare(shape: Shape, values: Column, at: Place, *, nullable: bool = True) -> Column:
    if isinstance(shape, Free):
        return check_writable(shape, values, at)
    return apply_by_type(_rules(shape), _named_for_python(shape), values, at, nullable=nullable)


_prepare_required = partial(_prepare, nullable=False)


@cache
def _rules(shape: Shape) -> Mapping[type, Rule]:
    match shape:
        case Text():
            return {str: _check_texts}
        case Number(whole=whole):
            return dict.fromkeys((int,) if whole else (int, float), _check_numbers)
        case Flag():
            return {bool: unchanged}
        case Chunk():
            return {str: _escape_markers, RetrievedContextData: _prepare_sourced}
        case ListOf():
            return {list: _prepare_lists, KeptText: lambda _, texts, at: list(map(str, texts))}
        case MapOf():
            return {dict: _check_maps}
        case OneOrMany(one=one, many=many):
            return {
                **dict.fromkeys(_rules(one), lambda _, values, at: _prepare(one, values, at)),
                list: lambda _, lists, at: _prepare_lists(many, lists, at),
            }
    return {shape.annotation: lambda _, objects, at: canonical(shape, objects, at).records()}  # type: ignore[arg-type]


@cache
def _named_for_python(shape: Shape) -> Shape:
    """The shape with a noun that tells a Python caller which class to use."""
    inner = shape.sourced if isinstance(shape, Chunk) else shape
    if not isinstance(inner, Object):
        return shape
    noun = f"{'text or ' * (inner is not shape)}a goldenspec.{inner.model.__name__}"
    return msgspec.structs.replace(shape, noun=noun)


def _check_texts(shape: Text, texts: Column, at: Place) -> Column:
    if not is_encodable(texts):
        check_writable(shape, texts, at)
    return scalars.check_words(shape, texts, at)


def _check_numbers(shape: Number, numbers: Column, at: Place) -> Column:
    return scalars.check_bounds(shape, check_writable(shape, numbers, at), at)


def _prepare_lists(shape: ListOf, lists: Column, at: Place) -> Column:
    scalars.check_lengths(shape, lists, at)
    return apply_to_items(_prepare_required, shape.item, lists, at)


def _check_maps(shape: MapOf, dicts: Column, at: Place) -> Column:
    check_writable(shape, dicts, at)
    if not isinstance(shape.value, Free):
        apply_to_values(_prepare_required, shape.value, dicts, at)
    return dicts


def _escape_markers(shape: Chunk, texts: Column, at: Place) -> Column:
    if not is_encodable(texts):
        check_writable(shape, texts, at)
    if not may_hold_markers(texts):
        return texts
    return [text if read_marker(text) is text else RetrievedContextData(text) for text in texts]


def _prepare_sourced(shape: Chunk, chunks: Column, at: Place) -> Column:
    bare = (index for index, chunk in enumerate(chunks) if chunk.source is None and not chunk.extra)
    message = "a chunk with no source would read back as text; give it a source, or pass the text"
    at.report("unwritable", bare, message)
    checked = canonical(shape.sourced, chunks, at)
    if not any(checked.extras):
        return chunks
    # Only a chunk with unknown keys becomes a dict, so that the others can still be markers.
    return [r if c.extra else c for c, r in zip(chunks, checked.records(), strict=True)]


def _with_personas_in_step(goldens: Column, at: Place) -> Column:
    """Either field may have been assigned since the golden was built."""
    described = [p.characteristics if type(p) is Persona else p for p in getter("persona")(goldens)]
    if described == getter("user_description")(goldens):
        return goldens
    copies = [golden.__copy__() for golden in goldens]
    reconcile_personas(copies, at.key("user_description"))
    return copies


def _checked_extras(shape: Object, objects: Column, at: Place) -> list[dict[str, Any]]:
    extras = getter("extra")(objects)
    if extras.count({}) == len(extras):
        return extras
    strays = [index for index, extra in enumerate(extras) if not isinstance(extra, dict)]
    at.key("extra").report(
        "wrong-type", strays, lambda i: f"expected a dict, found {show(extras[i])}"
    )
    if strays:
        return [{} for _ in extras]
    check_writable(shape, extras, at)
    for key in dict.fromkeys(flatten(extras)):
        if type(key) is str and (name := _field_read_from(shape, key)):
            reserved = (
                index
                for index, extra in enumerate(extras)
                if key in extra and not (name not in shape.fields and extra[key] == "")
            )
            message = (
                f"this unknown key would read back as {name}; set that field, or rename the key"
            )
            at.key(key).report("reserved-key", reserved, message)
    return extras


def _field_read_from(shape: Object, key: str) -> str | None:
    if shape is SINGLE_TURN and fold(key) == "scenario":
        return "scenario"
    field = field_named(shape, key)
    return field.name if field else None
