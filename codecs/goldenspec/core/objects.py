"""The rules for objects: which key is which field, what is missing, and what is left over."""

from collections.abc import Callable
from functools import cache
from itertools import repeat, takewhile
from types import NoneType, SimpleNamespace
from typing import Any

from goldenspec.core.any_values import check_depth
from goldenspec.core.batch import Location
from goldenspec.core.columns import Column, Rule, getter, is_absent, set_all
from goldenspec.core.frames import Frame
from goldenspec.core.scalars import check_constraints
from goldenspec.core.shapes import (
    KINDS,
    MULTI_TURN,
    Field,
    Object,
    field_named,
    nearly_named,
    normalize_key,
    resembles,
)
from goldenspec.model import ConversationalGolden, Persona, ToolCall
from goldenspec.problems import printable, show, show_all

CONFLICT_KEY = "merge_conflict"  # the unknown key with which `merge` marks a golden's versions

_UNKNOWN_KEYS_EXAMINED = 100
_SUGGESTION = 0.75
# What other tools call a tool call's `input_parameters`.
ARGUMENT_KEYS = ("arguments", "args", "tool_input", "parameters", "params", "input")


def read_frame(shape: Object, frame: Frame, keys: list[str], at: Location, read: Rule) -> Column:
    """Build a model object for each row of the frame, reading each column with `read`."""
    spellings: dict[str, list[str]] = {}
    unknown: list[str] = []
    for key in keys:
        field = field_named(shape, key)
        (spellings.setdefault(field.name, []) if field else unknown).append(key)
    columns = {
        name: _read_field(field, spellings.get(name, []), frame, at, read)
        for name, field in shape.fields.items()
        if field.required or name in spellings
    }
    description_key = spellings.get("user_description", [""])[0]
    objects = _build_objects(shape, columns, frame.size, at.key(description_key))
    check_constraints(shape, columns, at)
    if unknown:
        frame.give_rest_to(objects)
        check_depth(None, getter("extra")(objects), at)
        _report_near_misses(shape, objects, unknown, frame, at)
    return _build_from_drafts(shape, objects, at) if shape.has_hook else objects


def _build_objects(
    shape: Object, columns: dict[str, Column], size: int, description_at: Location
) -> Column:
    """Model objects from columns that have been read. A persona conflict is reported."""
    model: Any = shape.model
    columns = {
        name: c for name, c in columns.items() if shape.fields[name].required or not is_absent(c)
    }
    if shape.has_hook:  # __post_init__ must see finished objects, so build drafts first
        objects: Column = [
            SimpleNamespace(**dict.fromkeys(shape.fields), extra={}) for _ in range(size)
        ]
        for name, values in columns.items():
            set_all(objects, name, values)
    elif shape.has_defaults or not _leading_fields(shape):
        objects = _build_by_keyword(shape, columns, size)
    else:
        leading = _leading_fields(shape)
        used = 1 + max(index for index, name in enumerate(leading) if name in columns)
        objects = list(map(model, *(columns.pop(name, repeat(None)) for name in leading[:used])))
        for name, values in columns.items():
            set_all(objects, name, values)
    if shape.kind is MULTI_TURN:
        reconcile_personas(objects, description_at)
    return objects


def _build_from_drafts(shape: Object, drafts: Column, at: Location) -> Column:
    """Build an object from each valid draft. The user's `__post_init__` refuses one by raising."""
    objects = list(drafts)
    for index, draft in enumerate(drafts):
        row = at.resolve(index)[0]
        if row not in at.batch.invalid and row not in at.batch.abandoned:
            given = {name: value for name, value in vars(draft).items() if value is not None}
            try:
                objects[index] = shape.model(**given)
            except (ValueError, TypeError) as error:
                at.report("invalid-value", [index], printable(str(error)))
    return objects


@cache
def _leading_fields(shape: Object) -> tuple[str, ...]:
    """The fields to pass by position, which is fastest, if they include the required ones."""
    # The constructor would raise on a persona that differs from the description.
    names = tuple(takewhile(lambda name: name != "persona", shape.model.__match_args__))
    required = {name for name, field in shape.fields.items() if field.required}
    return names if required and required <= set(names) else ()


def _build_by_keyword(shape: Object, columns: dict[str, Column], size: int) -> Column:
    model: Any = shape.model
    required = [name for name, field in shape.fields.items() if field.required]
    objects = [model(**{name: columns[name][row] for name in required}) for row in range(size)]
    for name, values in columns.items():
        if name not in required:  # where a value is absent, the class's default stays
            set_all(objects, name, map(_either, values, getter(name)(objects)))
    return objects


def reconcile_personas(goldens: list[ConversationalGolden], at: Location) -> None:
    descriptions = getter("user_description")(goldens)
    personas = getter("persona")(goldens)
    if is_absent(personas) and set(map(type, descriptions)) <= {str}:
        set_all(goldens, "persona", map(Persona, descriptions))
        return
    if descriptions == [getattr(persona, "characteristics", None) for persona in personas]:
        return
    for index, golden in enumerate(goldens):
        persona, description = golden.persona, golden.user_description
        if isinstance(description, str | NoneType) and (
            persona is None or (type(persona) is Persona and type(persona.characteristics) is str)
        ):
            try:
                ConversationalGolden.__post_init__(golden)
            except ValueError as conflict:
                at.report("persona-conflict", [index], str(conflict))


def _missing_field_message(name: str, keys: list[str]) -> str:
    likely = [key for key in keys if resembles(key, name, cutoff=_SUGGESTION)]
    message = f"{name} is required" + f", but the keys here are {show_all(keys)}" * bool(keys)
    return f"{message}; is {show(likely[0])} a misspelling?" if likely else message


def _read_field(field: Field, keys: list[str], frame: Frame, at: Location, read: Rule) -> Column:
    if len(keys) > 1:
        frame.report_two_spellings(keys, at)
    merged: Column = [None] * frame.size
    for key in keys:
        if key not in (field.name, field.deepeval_key):
            frame.report_key("spelling", key, frame.having(key), f"is read as {field.name}", at)
        if not is_absent(values := frame.take(key)):
            values = read(field.shape, values, at.key(key))
        merged = values if len(keys) == 1 else list(map(_either, merged, values))
    if field.required and NoneType in set(map(type, merged)):
        missing = (index for index, value in enumerate(merged) if value is None)
        at.key(field.name).report("missing-field", missing, _why_missing(field, keys, frame, at))
    return merged


def _why_missing(field: Field, keys: list[str], frame: Frame, at: Location) -> Callable[[int], str]:
    def message(index: int) -> str:
        if keys and at.depth == 0 and at.batch.locator.is_table:
            return f"{field.name} is required, but its cell is blank; fill it in or delete the row"
        present = frame.keys_of(index)
        if keys and at.depth == 0 and at.batch.renamed:
            return f"{field.name} is required, and this record has none; add it"
        if at.depth == 0 and field.name == "input" and "turns" in present:
            return "input is required. A record with turns needs a scenario; add one"
        return _missing_field_message(field.name, present)

    return message


def _either(first: object, second: object) -> object:
    return second if first is None else first


def is_plain_unknown(shape: Object, key: str) -> bool:
    """Whether a key can simply be kept as an unknown key, with no check or warning."""
    tells_kind = normalize_key(key) in ("input", "scenario")
    if shape.kind in KINDS and (tells_kind or key == CONFLICT_KEY):
        return False
    return not (field_named(shape, key) or _maybe_meant(shape, key))


def _maybe_meant(shape: Object, key: str) -> tuple[str, ...]:
    is_arguments = shape.model is ToolCall and key in ARGUMENT_KEYS
    return ("input_parameters",) if is_arguments else nearly_named(shape, key)


def _report_near_misses(
    shape: Object, objects: Column, unknown: list[str], frame: Frame, at: Location
) -> None:
    for key in unknown[:_UNKNOWN_KEYS_EXAMINED]:
        for name in _maybe_meant(shape, key):
            lacking = (
                index
                for index, owner in enumerate(objects)
                if key in owner.extra and getattr(owner, name) is None
            )
            message = f"is kept as an unknown key; rename it if you meant {name}"
            if shape.model is ToolCall and key in ARGUMENT_KEYS and at.keys[0] != "turns":
                message += ", or use --layout plain (layout='plain' in Python)"
            frame.report_key("near-miss", key, lacking, message, at)
