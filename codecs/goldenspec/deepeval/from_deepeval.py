"""From DeepEval's objects to ours, by attribute: its `model_dump` flattens and omits fields."""

from enum import Enum
from typing import Any

from msgspec import UNSET

from goldenspec.core.shapes import MULTI_TURN, Object
from goldenspec.deepeval import foreign
from goldenspec.deepeval.classes import Slot, layout_of, object_in, shape_of
from goldenspec.deepeval.round_trip import FILLED, KEPT, Refused, Trip, copied, flat_record, is_same
from goldenspec.model import Model, Persona
from goldenspec.problems import Path


class Inward(Trip):
    def nested(self, value: Any, at: Path) -> Any:
        """An object of either library, or a list of them. Saving refuses anything else."""
        if type(value) is str:
            return value
        if isinstance(value, list | tuple):
            return [self.nested(item, (*at, index)) for index, item in enumerate(value)]
        shape = shape_of(value)
        if shape is None:
            return copied(value)
        if isinstance(value, Model):
            return self._build(shape, self._own_record(shape, value, at), at)
        return self._build(shape, self._record(value, at), at)

    def read(self, theirs: Any, slot: Slot, at: Path) -> Any:
        """Our form of one field. It is UNSET if it is None, or a default that nobody chose."""
        value = getattr(theirs, slot.attribute)
        if value is None or _is_unchosen_default(theirs, slot, value):
            return UNSET
        if type(value) is str:
            return value
        value = self.prepared(theirs, slot, value)
        if slot.nested:
            return self.nested(value, (*at, slot.key))
        if slot.key in foreign.BUILDERS:
            return foreign.as_json(value)
        if slot.is_text and hasattr(value, "a_generate"):
            message = "a model object cannot be stored, so it is left out; use the model's name"
            self.note("deepeval-differs", (*at, slot.key), message)
            return UNSET
        if isinstance(value, Enum) and slot.is_text:
            return value.value
        return copied(list(value) if isinstance(value, tuple) and slot.is_list else value)

    def prepared(self, theirs: Any, slot: Slot, value: Any) -> Any:
        """Where a subclass changes a field's value before it is converted."""
        return value

    def _record(self, theirs: Any, at: Path) -> dict[str, Any]:
        held = vars(theirs)
        record: dict[str, Any] = {
            key: value
            if type(value) is str and slot.default is None
            else self.read(theirs, slot, at)
            for key, slot in layout_of(theirs.__class__).slots.items()
            if (value := held.get(slot.attribute)) is not None
        }
        for key, filled in held.get(FILLED, {}).items():
            if held[key] is filled and not filled:  # nobody has replaced it or added to it
                del record[key]
        for key, (original, became) in held.get(KEPT, {}).items():
            if is_same(record.get(key, UNSET), became):  # an edit made since then wins
                record[key] = copied(original)
        persona = record.get("persona")
        if "persona" not in held and isinstance(persona, Persona):  # a test case has only the text
            persona.characteristics = held.get("user_description") or persona.characteristics
        return record

    def _own_record(self, shape: Object, ours: Model, at: Path) -> dict[str, Any]:
        return {
            key: self.nested(value, (*at, key))
            if key in shape.fields and object_in(shape.fields[key].shape)
            else copied(value)
            for key, value in flat_record(ours, at).items()
        }

    def _build(self, shape: Object, record: dict[str, Any], at: Path) -> Model:
        fields: dict[str, Any] = {}
        extra: dict[str, Any] = {}
        for key, value in record.items():
            if value is not UNSET:
                (fields if key in shape.fields else extra)[key] = value
        if shape is MULTI_TURN:
            self._settle_conversation(fields, at)
        try:
            return shape.model(**fields, extra=extra)
        except TypeError:
            name = next(
                f.name for f in shape.fields.values() if f.required and f.name not in fields
            )
            raise Refused("missing-field", (*at, name), f"{name} is required") from None

    def _settle_conversation(self, fields: dict[str, Any], at: Path) -> None:
        if not fields.get("scenario"):
            raise Refused(
                "missing-field", (*at, "scenario"), "a multi-turn golden needs a scenario"
            )
        persona, described = fields.get("persona"), fields.get("user_description")
        if isinstance(persona, Persona) and described not in (None, persona.characteristics):
            message = "it differs from persona.characteristics, which is kept, as in DeepEval"
            self.note("deepeval-differs", (*at, "user_description"), message)
            del fields["user_description"]


def _is_unchosen_default(theirs: Any, slot: Slot, value: Any) -> bool:
    if not is_same(value, slot.default):
        return False
    chosen = getattr(theirs, "model_fields_set", None)  # a dataclass does not know
    return not slot.is_ours or (chosen is not None and slot.attribute not in chosen)
