"""Makes our objects of DeepEval's.

They are read by attribute, because `model_dump` flattens and omits fields.
"""

from enum import Enum
from functools import partial
from operator import itemgetter
from typing import Any

from msgspec import UNSET

from goldenspec.core import Location, is_plain
from goldenspec.core.columns import Column, rows_of
from goldenspec.core.shapes import MULTI_TURN, Object
from goldenspec.deepeval.classes import FieldInfo, class_info, object_in, shape_of
from goldenspec.deepeval.converter import (
    EXTRA,
    FILLED_LISTS,
    KEY_ORDER,
    NAMES_A_FIELD,
    ORIGINALS,
    SCALAR_TYPES,
    Converter,
    copy,
    cut_into_columns,
    guarded,
    is_same,
    our_columns,
    refuse,
)
from goldenspec.deepeval.mcp_and_media import BUILDERS, as_json
from goldenspec.layouts.runs import give_id, take_id
from goldenspec.model import Model, Persona


class FromDeepEval(Converter):
    def convert(self, objects: Column, at: Location) -> Column:
        shape = shape_of(objects[0])
        assert shape is not None
        if isinstance(objects[0], Model):
            records = self._records_of_ours(shape, objects, at)
        else:
            records = self._records_of_theirs(shape, objects, at)
        return [_build(shape, record, index, at) for index, record in enumerate(records)]

    def read_column(
        self, objects: Column, field: FieldInfo, values: Column, at: Location
    ) -> Column:
        """Our form of one field. It is None where it is absent, or a default that nobody chose."""
        if field.default is not None:
            values = _without_unchosen_defaults(objects, field, values)
        classes = set(map(type, values)) - SCALAR_TYPES
        if field.is_text and classes and all(issubclass(cls, Enum) for cls in classes):
            return [getattr(value, "_value_", value) for value in values]
        if not classes:
            return values
        if not field.inner and is_plain(values, models=False):
            return self.copied(values, at)
        values = self.coerce(objects, field, values, at)
        if inner := field.inner:
            return self.convert_inside(inner, values, at)
        read = [guarded(partial(_read, field), value, i, at) for i, value in enumerate(values)]
        left_out = (i for i, value in enumerate(values) if _is_a_judge(field, value))
        message = "a model object cannot be stored, so it is left out; use the model's name"
        at.report("deepeval-differs", left_out, message)
        return read

    def coerce(self, objects: Column, field: FieldInfo, values: Column, at: Location) -> Column:
        """A subclass may change a field's values here, before they are converted."""
        return values

    def _records_of_theirs(
        self, shape: Object, objects: Column, at: Location
    ) -> list[dict[str, Any]]:
        fields, attributes = class_info(objects[0].__class__).fields, list(map(vars, objects))
        names = [field.attribute for field in fields.values()]
        try:
            held = cut_into_columns(map(itemgetter(*names), attributes), list(fields))
        except KeyError:  # an object that was made without validation may lack a field
            held = cut_into_columns((map(each.get, names) for each in attributes), list(fields))
        columns = {
            key: self.read_column(objects, fields[key], values, at.key(key))
            for key, values in held.items()
        }
        records = rows_of(columns, len(objects))
        extras = self.copied(
            [None if EXTRA in fields else a.get(EXTRA) or None for a in attributes], at
        )
        for row, (record, each) in enumerate(zip(records, attributes, strict=True)):
            golden_id = take_id(record) if "additional_metadata" in record else None
            # The simulator makes a test case from only a golden's name and metadata.
            if golden_id and "id" not in each and ORIGINALS not in each:
                give_id(record, golden_id)
            if FILLED_LISTS in each or ORIGINALS in each:
                _restore(record, each)
            if extra := extras[row]:
                for key in extra.keys() & shape.fields.keys():
                    refuse(at.key(key), "reserved-key", row, NAMES_A_FIELD)
                record |= extra
            for key in each.get(KEY_ORDER, ()):
                if key in record:
                    record[key] = record.pop(key)
        return records

    def _records_of_ours(self, shape: Object, objects: Column, at: Location) -> Column:
        """One of our objects may have DeepEval's objects inside it."""
        columns, extras = our_columns(objects, at)
        for key, values in columns.items():
            inner, place = key in shape.fields and object_in(shape.fields[key].shape), at.key(key)
            columns[key] = (
                self.convert_inside(inner, values, place) if inner else self.copied(values, place)
            )
        pairs = zip(rows_of(columns, len(objects)), self.copied(extras, at), strict=True)
        return [record | (extra or {}) for record, extra in pairs]


def _without_unchosen_defaults(objects: Column, field: FieldInfo, values: Column) -> Column:
    default, name = field.default, field.attribute
    are_default = [value is default or is_same(value, default) for value in values]
    if field.is_ours:  # a dataclass does not record which were chosen
        chosen = (getattr(each, "__pydantic_fields_set__", (name,)) for each in objects)
        are_default = [
            same and name not in names for same, names in zip(are_default, chosen, strict=True)
        ]
    return [None if same else value for same, value in zip(are_default, values, strict=True)]


def _is_a_judge(field: FieldInfo, value: Any) -> bool:
    return field.is_text and hasattr(value, "a_generate")


def _read(field: FieldInfo, value: Any) -> Any:
    if _is_a_judge(field, value):
        return None
    if field.is_text and isinstance(value, Enum):
        return value.value
    if field.is_list and isinstance(value, tuple):
        value = list(value)
    return copy(as_json(value) if field.key in BUILDERS else value)


def _restore(record: dict[str, Any], attributes: Any) -> None:
    """Undo what was changed on the way to DeepEval, unless the user has edited it since."""
    for key, filled in attributes.get(FILLED_LISTS, {}).items():
        if attributes[key] is filled and not filled:
            del record[key]
    for key, (original, converted) in attributes.get(ORIGINALS, {}).items():
        if is_same(record.get(key, UNSET), converted):
            record[key] = copy(original)
            if original is UNSET:
                del record[key]
    # A test case has no persona, only its text, which the user may have edited.
    persona = record.get("persona")
    if "persona" not in attributes and isinstance(persona, Persona):
        persona.characteristics = attributes.get("user_description") or persona.characteristics


def _build(shape: Object, record: dict[str, Any], index: int, at: Location) -> Any:
    if not record.keys() <= shape.fields.keys():
        record["extra"] = {key: record.pop(key) for key in list(record) if key not in shape.fields}
    if shape is MULTI_TURN:
        if not record.get("scenario"):
            message = "a multi-turn golden needs a scenario"
            return refuse(at.key("scenario"), "missing-field", index, message)
        persona, description = record.get("persona"), record.get("user_description")
        if isinstance(persona, Persona) and description not in (None, persona.characteristics):
            message = "it differs from persona.characteristics, which is kept, as in DeepEval"
            at.key("user_description").report("deepeval-differs", [index], message)
            del record["user_description"]
    try:
        return shape.model(**record)
    except TypeError:
        name = next(n for n, field in shape.fields.items() if field.required and n not in record)
        return refuse(at.key(name), "missing-field", index, f"{name} is required")
