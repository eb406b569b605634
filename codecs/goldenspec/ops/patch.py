"""Applies one row of a partial file to one golden, which is left as it is."""

from collections.abc import Iterator
from copy import copy
from typing import Any, NamedTuple

import msgspec
from msgspec import UNSET

from goldenspec.core.shapes import ANY_VALUE, MULTI_TURN, ListOf, Object, object_shape
from goldenspec.model import AnyGolden, Model, Persona
from goldenspec.ops.changes_file import Keys, Partial, Row, Value, typed_like
from goldenspec.problems import format_path, show

_DESCRIPTION, _CHARACTERISTICS = ("user_description",), ("persona", "characteristics")
_encode = msgspec.json.Encoder(order="deterministic").encode


class Patcher(NamedTuple):
    """Its problems go to the report of `changes`."""

    changes: Partial
    clear_blanks: bool

    def apply(self, golden: AnyGolden, row: Row, sent: Row | None = None) -> AnyGolden:
        """`sent` is the row before it was edited. Returns `golden` itself if nothing changes."""
        new = golden
        for path, value in self._edits(golden, row, sent):
            try:
                new = _with(new, path, value)
            except _NoMember:
                message = "this golden has no such member to change; give the whole field"
                self.changes.add_problem("wrong-type", row, format_path(path), message)
        if new is not golden and object_shape(type(golden)).kind is MULTI_TURN:
            return self._with_one_description(golden, new, row)
        return new

    def _edits(self, golden: AnyGolden, row: Row, sent: Row | None) -> Iterator[tuple[Keys, Any]]:
        """Only values that differ count, so an untouched column never undoes an edited one."""
        for given in row.values:
            path = given.target.path
            old = value_at(golden, path)
            value = typed_like(given, old)
            if _is_same(old, value, given.is_cell) or (old is None and value is UNSET):
                continue
            before = old if sent is None else _sent_value(sent, given, old)
            if _is_same(before, value, given.is_cell):
                continue
            if value is UNSET and not self.clear_blanks:
                if not given.is_cell:
                    message = (
                        "a null or blank changes nothing; to remove the value, use --clear-blanks"
                    )
                    self.changes.add_problem("skipped", row, format_path(path), message)
            elif _is_text_for_list(given, old, value):
                message = 'would replace a list with text; write it as JSON, as in ["a", "b"]'
                self.changes.add_problem("wrong-type", row, format_path(path), message)
            elif _is_same(old, before, given.is_cell) or (old is None and before is UNSET):
                yield path, value
            else:
                now = "nothing" if old is UNSET else show(old)
                message = (
                    f"both this row and the dataset, which has {now}, have changed since the "
                    "base; make the row agree with the dataset, or the base"
                )
                self.changes.add_problem("ambiguous", row, format_path(path), message)

    def _with_one_description(self, old: AnyGolden, new: AnyGolden, row: Row) -> AnyGolden:
        """The description is in two places. The one that was edited gives the other."""
        before = value_at(old, _DESCRIPTION)
        both = value_at(new, _DESCRIPTION), value_at(new, _CHARACTERISTICS)
        edited = {text for text in both if text != before}
        if len(texts := edited - {UNSET}) > 1:
            message = (
                "this and persona.characteristics were changed to different texts; keep one, "
                "or choose with --fields"
            )
            self.changes.add_problem("ambiguous", row, _DESCRIPTION[0], message)
            return old
        text = next(iter(texts or edited), before)
        result: AnyGolden = _with(_with(new, _DESCRIPTION, text), _CHARACTERISTICS, text)
        if value_at(result, ("persona",)) == blank(object_shape(Persona)):  # it held nothing else
            result = _with(result, ("persona",), UNSET)
        return result


def value_at(holder: Any, path: Keys) -> Any:
    """UNSET if there is none."""
    for key in path:
        if type(holder) is list:
            holder = holder[int(key)] if _is_index(key, holder) else UNSET
        elif not isinstance(holder, Model):
            holder = holder.get(key, UNSET) if type(holder) is dict else UNSET
        elif key not in object_shape(type(holder)).fields:
            holder = holder.extra.get(key, UNSET)
        elif (holder := getattr(holder, key)) is None:
            return UNSET
    return holder


def blank(shape: Object) -> Any:
    """An object with None even in its required fields."""
    model: Any = shape.model
    return model(**{name: None for name, field in shape.fields.items() if field.required})


class _NoMember(Exception):
    """A path leads into a text or number, or would change the length of a list."""


def _with(holder: Any, path: Keys, value: Any) -> Any:
    """A copy with the value at the path. UNSET removes what is there."""
    key, is_model = path[0], isinstance(holder, Model)
    field = object_shape(holder.__class__).fields.get(key) if is_model else None
    if path[1:]:
        inner = value_at(holder, (key,))
        if inner is UNSET or inner is None:
            if value is UNSET:
                return holder
            if field and isinstance(field.shape, ListOf):
                raise _NoMember
            inner = blank(field.shape) if field and isinstance(field.shape, Object) else {}
        value = _with(inner, path[1:], value)
    if type(holder) is list and _is_index(key, holder) and value is not UNSET:
        return [value if index == int(key) else item for index, item in enumerate(holder)]
    if not is_model and type(holder) is not dict:
        raise _NoMember
    holder = copy(holder)
    if field:
        setattr(holder, key, None if value is UNSET else value)
    elif is_model:
        holder.extra = _with(holder.extra, (key,), value)
    elif value is UNSET:
        holder.pop(key, None)
    else:
        holder[key] = value
    return holder


def _is_text_for_list(given: Value, old: Any, value: Any) -> bool:
    is_open_cell = given.is_cell and given.target.shape is ANY_VALUE
    return is_open_cell and type(old) is list and type(value) is str


def _is_index(key: str, items: list[Any]) -> bool:
    return key in map(str, range(len(items)))


def _sent_value(sent: Row, given: Value, old: Any) -> Any:
    """The base may have the value in a column of its own, or inside a whole object."""
    path = given.target.path
    for other in reversed(sent.values):
        start = other.target.path
        if path == start:
            return typed_like(other, old)
        if path[: len(start)] == start:
            return value_at(other.value, path[len(start) :])
    return old if sent.id_may_differ else UNSET  # a table says nothing of a column that it lacks


def _is_same(old: Any, new: Any, is_cell: bool) -> bool:
    """A spreadsheet may change how a line ends, and has no 1.0 apart from 1."""
    if old is UNSET or new is UNSET:
        return old is new
    if isinstance(old, str):
        if type(old) is not str and type(new) is list:  # joined text, which a rewrite keeps
            return old.split("|") == new
        if is_cell and type(new) is str:
            return old.replace("\r\n", "\n") == new.replace("\r\n", "\n")
        return bool(old == new)
    if is_cell and {type(old), type(new)} <= {int, float}:
        return bool(old == new)
    return _encode(old) == _encode(new)
