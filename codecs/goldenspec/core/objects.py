"""The rules for objects: which key is which field, what is missing, and what is left over."""

from collections.abc import Callable
from types import NoneType
from typing import Any

from goldenspec.core.any_values import check_depth
from goldenspec.core.batch import Location
from goldenspec.core.columns import Column, Rule, getter, is_absent, set_all
from goldenspec.core.frames import Frame
from goldenspec.core.shapes import (
    MULTI_TURN,
    Field,
    Object,
    field_named,
    nearly_named,
    resembles,
    shell_word,
)
from goldenspec.model import ConversationalGolden, Persona
from goldenspec.problems import printable, show, show_all

_UNKNOWN_KEYS_EXAMINED = 100
_SUGGESTION = 0.75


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
    objects = build_objects(shape, columns, frame.size, at.key(description_key))
    if unknown:
        frame.give_rest_to(objects)
        check_depth(None, getter("extra")(objects), at)
        _report_near_misses(shape, objects, unknown, frame, at)
    return objects


def build_objects(
    shape: Object, columns: dict[str, Column], size: int, description_at: Location
) -> Column:
    """Model objects from columns that have been read. A persona conflict is reported."""
    required = [name for name, field in shape.fields.items() if field.required]
    model: Any = shape.model
    if required:
        objects = list(map(model, *(columns[name] for name in required)))
    else:
        objects = [model() for _ in range(size)]
    for name, values in columns.items():
        if name not in required and not is_absent(values):
            set_all(objects, name, values)
    if shape is MULTI_TURN:
        reconcile_personas(objects, description_at)
    return objects


def reconcile_personas(goldens: list[ConversationalGolden], at: Location) -> None:
    for index, golden in enumerate(goldens):
        persona, description = golden.persona, golden.user_description
        if isinstance(description, str | NoneType) and (
            persona is None or (type(persona) is Persona and type(persona.characteristics) is str)
        ):
            try:
                golden.__post_init__()
            except ValueError as conflict:
                at.report("persona-conflict", [index], str(conflict))


def missing_field_message(name: str, keys: list[str], *, is_record: bool) -> str:
    if not keys:
        return f"{name} is required"
    likely = [key for key in keys if resembles(key, name, cutoff=_SUGGESTION)]
    message = f"{name} is required, but the keys here are {show_all(keys)}"
    if likely:
        message += f"; is {show(likely[0])} a misspelling?"
    if not is_record:
        return message
    if not likely and "turns" in keys:
        return f"{message}. A record with turns needs a scenario instead: add one, or --map it"
    example = printable(shell_word(f"{name}={(likely or _likely_inputs(keys))[0][:60]}"))
    return f"{message}{'' if likely else '.'} Rename the right one, or use --map {example}"


def _likely_inputs(keys: list[str]) -> list[str]:
    """Only ever an example in a message: a different word is never taken for a field."""
    words = ("question", "prompt", "query", "input", "instruction")
    return [key for word in words for key in keys if word in key.lower()] or keys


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
        return missing_field_message(field.name, frame.keys_of(index), is_record=at.depth == 0)

    return message


def _either(first: object, second: object) -> object:
    return second if first is None else first


def _report_near_misses(
    shape: Object, objects: Column, unknown: list[str], frame: Frame, at: Location
) -> None:
    for key in unknown[:_UNKNOWN_KEYS_EXAMINED]:
        for name in nearly_named(shape, key):
            lacking = (
                index
                for index, owner in enumerate(objects)
                if key in owner.extra and getattr(owner, name) is None
            )
            message = f"is kept as an unknown key; rename it if you meant {name}"
            frame.report_key("near-miss", key, lacking, message, at)
