"""From our objects to DeepEval's, through its own constructors.

Each field is read back afterwards, and whatever DeepEval dropped or changed is kept beside it. So
nothing here needs to know what a given version strips, rounds or fills in.
"""

import warnings
from typing import Any

from msgspec import UNSET

from goldenspec.deepeval import foreign
from goldenspec.deepeval.classes import Layout, Slot, deepeval_class, layout_of, shape_of
from goldenspec.deepeval.from_deepeval import Inward
from goldenspec.deepeval.round_trip import KEPT, Refused, Trip, copied, flat_record, is_same
from goldenspec.model import Model, RetrievedContextData
from goldenspec.problems import Path, printable

_REFUSALS = (ValueError, TypeError, AttributeError, OverflowError)


class Outward(Trip):
    def __init__(self, *, test_case: bool) -> None:
        super().__init__()
        self._test_case = test_case
        self._inward = Inward()
        self._inward.report = self.report

    def golden(self, golden: Any, at: Path) -> Any:
        self._inward.record = self.record
        if not isinstance(golden, Model):
            golden = self._inward.nested(golden, at)
        foreign.register_images(golden.extra)
        return self._object(golden, deepeval_class(shape_of(golden), self._test_case), at)

    def _nested(self, value: Any, at: Path) -> Any:
        if type(value) is list:
            return [v if type(v) is str else self._nested(v, (*at, i)) for i, v in enumerate(value)]
        if isinstance(value, Model):
            return self._object(value, deepeval_class(shape_of(value)), at)
        return copied(value)

    def _object(self, ours: Model, cls: Any, at: Path) -> Any:
        layout, record = layout_of(cls), flat_record(ours, at)
        slots = layout.slots
        offered = {
            key: self._nested(value, (*at, key)) if slots[key].nested else copied(value)
            for key, value in record.items()
            if key in slots and _may_fill(slots[key], value)
        }
        if type(ours) is RetrievedContextData:
            offered.setdefault("source", "")  # DeepEval requires one
            record.setdefault("source", UNSET)
        try:
            theirs = _construct(layout, offered)
        except _REFUSALS:
            theirs = self._construct_from_accepted(layout, offered, at)
        if kept := self._differences(layout, record, offered, theirs, at):
            vars(theirs)[KEPT] = kept
        return theirs

    def _differences(
        self, layout: Layout, record: dict[str, Any], offered: dict[str, Any], theirs: Any, at: Path
    ) -> dict[str, tuple[Any, Any]]:
        kept, held = {}, vars(theirs)
        for key in layout.self_filled:
            record.setdefault(key, UNSET)
        for key, value in record.items():
            if (slot := layout.slots.get(key)) is None:
                kept[key] = copied(value), UNSET
                continue
            if slot.nested and key in offered:  # each object in it keeps its own
                continue
            if slot.is_ours and is_same(held[slot.attribute], value):
                continue
            became = self._inward.read(theirs, slot, at)
            # Equality misses a 1 that became 1.0 or True deep inside a foreign value.
            if not is_same(value, became) or (key in offered and key in foreign.BUILDERS):
                kept[key] = copied(value), became
        return kept

    def _construct_from_accepted(self, layout: Layout, offered: dict[str, Any], at: Path) -> Any:
        """Leave out what this DeepEval refuses. Such keys are removed from `offered`."""
        required = {key: offered.get(key) for key, slot in layout.slots.items() if slot.required}
        for key, value in required.items():
            if value is None or value == []:
                message = f"DeepEval's {layout.cls.__name__} needs {key}"
                raise Refused("missing-field", (*at, key), message)
        accepted = dict(required)
        if not _refusal(layout, required):
            for key in [key for key in offered if key not in required]:
                accepted[key] = self._accepted_part(layout, required, key, offered[key], at)
                if accepted[key] is not offered[key]:
                    del offered[key]
        accepted = {key: value for key, value in accepted.items() if value is not None}
        if reason := _refusal(layout, accepted):
            raise Refused("invalid-value", at, f"DeepEval refuses this: {reason}")
        return _construct(layout, accepted)

    def _accepted_part(
        self, layout: Layout, required: dict[str, Any], key: str, value: Any, at: Path
    ) -> Any:
        def refusal(part: Any) -> str | None:
            return _refusal(layout, {**required, key: part})

        if not (reason := refusal(value)):
            return value
        if not layout.slots[key].is_ours:  # an unknown key that only has the same name
            return None
        message = f"DeepEval will not see all of this, though from_deepeval restores it: {reason}"
        self.note("deepeval-differs", (*at, key), message)
        part: Any = None
        if type(value) is list:
            part = [item for item in value if not refusal([item])]
        elif type(value) is dict:
            part = {name: item for name, item in value.items() if not refusal({name: item})}
        return part if part and not refusal(part) else None


def _may_fill(slot: Slot, value: Any) -> bool:
    """DeepEval would take a column of "yes" for its `flaky`, and then let failures pass."""
    return slot.is_ours or type(slot.default) is not bool or type(value) is bool


def _construct(layout: Layout, values: dict[str, Any]) -> Any:
    slots = layout.slots
    if foreign.BUILDERS.keys().isdisjoint(values):
        return layout.cls(**{slots[key].keyword: value for key, value in values.items()})
    built = {key: _built(slots[key], value) for key, value in values.items()}
    calls = {key: built.pop(key) for key in foreign.MCP_CALLS if key in built}
    theirs = layout.cls(**{slots[key].keyword: value for key, value in built.items()})
    for key, value in calls.items():
        setattr(theirs, key, value)
    return theirs


def _built(slot: Slot, value: Any) -> Any:
    is_foreign = slot.key in foreign.BUILDERS and not slot.is_text
    return foreign.BUILDERS[slot.key](value) if is_foreign else value


def _refusal(layout: Layout, values: dict[str, Any]) -> str | None:
    """Why DeepEval refuses these values, if it does."""
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            _construct(layout, values)
    except _REFUSALS as error:
        details = getattr(error, "errors", None)  # pydantic's own text is several lines long
        return printable(details()[0]["msg"] if details else str(error))
    return None
