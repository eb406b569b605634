"""The fields that a team's metrics need in every golden."""

from collections.abc import Collection, Iterable
from typing import Any

from goldenspec.core import EXTRA_PREFIX, Location
from goldenspec.core.columns import Column, getter
from goldenspec.core.shapes import KINDS, MapOf, Object, Shape
from goldenspec.model import Model
from goldenspec.ops.fields import is_tool_list
from goldenspec.problems import show


class WrongRule(ValueError):
    """The linter was asked for something that it cannot do."""


class Requirement:
    """A field, `extra.KEY`, or a dotted path into an object, such as `persona.name`.

    `own_fields` are those of a subclass, which are checked as unknown keys.
    """

    def __init__(self, name: str, own_fields: Collection[str] = ()) -> None:
        self.name = name
        if name.partition(".")[0] in own_fields:
            name = EXTRA_PREFIX + name
        self._steps = name.split(".")
        self._is_extra = name.startswith(EXTRA_PREFIX)
        self.kinds = [kind for kind in KINDS if self._is_extra or _has_path(kind, self._steps)]
        if not self.kinds:
            fields = ", ".join(dict.fromkeys(field for kind in KINDS for field in kind.fields))
            raise WrongRule(
                f"cannot require {show(name)}, which is not a field; name one of {fields}, "
                "a key inside one, as in additional_metadata.topic, or an unknown key as extra.KEY"
            )

    def check(self, kind: Object, goldens: Column, at: Location) -> None:
        values = getter(self._steps[0])(goldens)
        for step in self._steps[1:]:
            values = [_member(value, step) for value in values]
        for step in self._steps[self._is_extra :]:
            at = at.key(step)
        field = kind.fields.get(self.name)
        missing = _missing(values, may_be_empty=field is not None and is_tool_list(field.shape))
        at.report(
            "required",
            missing,
            lambda i: (
                f"is required, but is {'absent' if values[i] is None else 'empty'}; fill it in"
            ),
        )


def _has_path(shape: Shape, steps: list[str]) -> bool:
    if not steps or isinstance(shape, MapOf):
        return True
    field = shape.fields.get(steps[0]) if isinstance(shape, Object) else None
    return field is not None and _has_path(field.shape, steps[1:])


def _member(value: Any, step: str) -> Any:
    if isinstance(value, Model):
        return getattr(value, step)
    return value.get(step) if isinstance(value, dict) else None


def _missing(values: Column, *, may_be_empty: bool) -> Iterable[int]:
    """An empty list of tool calls says that no tool is called, so it counts as a value."""
    empty: tuple[Any, ...] = (None,) if may_be_empty else (None, [], {})
    return (
        index
        for index, value in enumerate(values)
        if (not value.strip() if type(value) is str else value in empty)
    )
