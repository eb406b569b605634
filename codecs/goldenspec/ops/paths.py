"""Reaches a value in a golden by a dotted path, such as `additional_metadata.topic`."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from goldenspec.core.shapes import Chunk, ListOf, Object, Shape, object_shape
from goldenspec.model import AnyGolden, Model, RetrievedContextData
from goldenspec.problems import DatasetError, Problem, show, warn

_EXAMPLES = 200  # how many goldens are searched for the path that a wrong one was meant as


class FieldPath:
    """A path, which also notices whether it fits the goldens that it is shown."""

    def __init__(self, text: str) -> None:
        if not text:
            raise ValueError("a path is missing; name a field, as in additional_metadata.topic")
        self.text = text
        self.is_known = False
        self._steps = text.split(".")
        self._examples: list[AnyGolden] = []

    def value(self, golden: AnyGolden) -> Any:
        """None if it is absent. A path through a list gives a list of what its items have."""
        return _follow(golden, self._steps)

    def values(self, goldens: Sequence[AnyGolden]) -> list[Any]:
        values = [_follow(golden, self._steps) for golden in goldens]
        if goldens and not self.is_known:
            self.is_known = values.count(None) < len(values) or bool(self.shape(goldens[0]))
            self._examples += goldens[: _EXAMPLES - len(self._examples)]
        return values

    def shape(self, golden: AnyGolden) -> Shape | None:
        """The field's type, if the golden's class declares the whole path."""
        shape: Shape = object_shape(type(golden))
        for step in self._steps:
            shape = shape.item if isinstance(shape, ListOf) else shape
            if step.isdecimal():
                continue
            shape = shape.sourced if isinstance(shape, Chunk) else shape
            if not isinstance(shape, Object) or step not in shape.fields:
                return None
            shape = shape.fields[step].shape
        return None if self._steps[0].isdecimal() else shape

    def require_known(self, file: str | None) -> None:
        """Raise DatasetError if the path is no field, and no golden had it."""
        if message := self._doubt():
            raise DatasetError([Problem("unknown-path", "error", message, file)])

    def warn_if_unknown(self, file: str | None) -> None:
        """For a use in which a key that no golden has yet makes sense."""
        if message := self._doubt():
            warn(Problem("unused-path", "warning", message, file))

    def _doubt(self) -> str | None:
        if self.is_known or not self._examples:
            return None
        from difflib import get_close_matches

        known = set(object_shape(type(self._examples[0])).fields)
        known.update(path for golden in self._examples for path in _paths_in(golden))
        known = {path for path in known if not f"{self.text}.".startswith(f"{path}.")}
        same_end = sorted(path for path in known if path.endswith(f".{self._steps[-1]}"))
        meant = same_end or get_close_matches(self.text, known, 1, 0.75)
        advice = f"did you mean {show(meant[0])}?" if meant else "check its spelling"
        return f"no golden has {show(self.text)}; {advice}"


def members(value: Model) -> dict[str, Any]:
    """The fields that are present, in canonical order, and then the unknown keys."""
    fields = ((name, getattr(value, name)) for name in object_shape(type(value)).fields)
    return {name: inner for name, inner in fields if inner is not None} | value.extra


def plain(value: Any) -> Any:
    """The value with a dict for each of the model's objects."""
    if isinstance(value, Model):
        return {name: plain(inner) for name, inner in members(value).items()}
    return list(map(plain, value)) if isinstance(value, list) else value


def items(value: Any) -> list[Any]:
    """A value by itself, or the items of a list. A chunk counts as its text."""
    if isinstance(value, list):
        return [item for inner in value for item in items(inner)]
    if isinstance(value, RetrievedContextData):
        return [value.context]
    return [] if value is None else [value]


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(plain(value)).decode()


def _follow(value: Any, steps: list[str]) -> Any:
    if not steps or value is None:
        return value
    if isinstance(value, Model):
        if steps[0] in value.__struct_fields__:
            return _follow(getattr(value, steps[0]), steps[1:])
        value = value.extra
    if isinstance(value, dict):
        for length in range(len(steps), 0, -1):  # a key may have dots of its own
            if (key := ".".join(steps[:length])) in value:
                return _follow(value[key], steps[length:])
    elif isinstance(value, list):
        if steps[0].isdecimal():
            index = int(steps[0])
            return _follow(value[index], steps[1:]) if index < len(value) else None
        if steps == ["context"]:  # a chunk with no source is held as its text alone
            value = [RetrievedContextData(each) if type(each) is str else each for each in value]
        return [found for item in value if (found := _follow(item, steps)) is not None] or None
    return None


def _paths_in(value: Any, prefix: str = "") -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _paths_in(item, prefix)
    elif isinstance(value, Model | dict):
        for key, inner in (members(value) if isinstance(value, Model) else value).items():
            yield prefix + key
            yield from _paths_in(inner, f"{prefix}{key}.")
