"""Decides which values of a row are taken, and gives the golden that has them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Context, Decimal
from typing import Any, NamedTuple

from msgspec import UNSET

from goldenspec.core import embedded
from goldenspec.core.json_text import is_same
from goldenspec.core.paths import NoPlace, as_text, blank, find, plain, value_at, with_value
from goldenspec.core.shapes import ANY_VALUE, MULTI_TURN, AnyValue, OneOrMany, object_shape
from goldenspec.model import AnyGolden, Model, Persona
from goldenspec.ops.update.changes import Changes, Row, Value
from goldenspec.problems import Path, format_path, show

_DESCRIPTION, _CHARACTERISTICS = ("user_description",), ("persona", "characteristics")
_NOTHING: tuple[object, ...] = (UNSET, None, "", [], {})
_NUMBER = re.compile(r"([+-]?(?:[0-9]{1,40}\.?[0-9]{0,40}|\.[0-9]{1,40})(?:e[+-]?[0-9]{1,3})?)(%?)")
_DATE = re.compile(r"([0-9]{1,4})([-/.])([0-9]{1,2})\2([0-9]{1,4})(?:t00:00:00)?")
_EXACT_DIGITS = 15  # a spreadsheet keeps no more
_UNKNOWN = object()  # what the base had, if it does not say


class Patcher(NamedTuple):
    """Its problems go to `changes`. With `replaces`, a value needs no base to replace another."""

    changes: Changes
    base_columns: set[Path]
    list_delimiter: str
    replaces: bool
    overwrite: bool
    clear_blanks: bool

    def apply(self, golden: AnyGolden, row: Row, sent: Row | None = None) -> AnyGolden:
        """`sent` is the row before it was edited. Returns `golden` itself if nothing changes."""
        new = golden
        for keys, value in self._edits(golden, row, sent):
            try:
                new = with_value(new, keys, value)
            except NoPlace:
                message = "this golden has no such member to change; give the whole field"
                self.changes.refuse("wrong-type", row, format_path(keys), message)
        if new is not golden and object_shape(type(golden)).kind is MULTI_TURN:
            return self._with_one_description(golden, new, row)
        return new

    def _edits(self, golden: AnyGolden, row: Row, sent: Row | None) -> Iterator[tuple[Path, Any]]:
        """Only values that differ count, so an untouched column never undoes an edited one."""
        for given in row.values:
            found = find(given.path, golden, object_shape(type(golden)), exact=True)
            keys = given.column.keys if found.value is UNSET or found.unwritable else found.keys
            old = found.value if keys == found.keys else value_at(golden, keys)
            value = self._typed(given, old)
            before = self._sent_value(sent, given.column.keys, old)
            if _is_same(old, value) or (before is not _UNKNOWN and _is_same(before, value)):
                continue
            if value is UNSET and given.is_cell and before is _UNKNOWN and not self.clear_blanks:
                continue
            name = format_path(keys)
            if (
                given.is_cell
                and given.column.shape is ANY_VALUE
                and type(value) is str
                and type(old) in (list, dict)
            ):
                noun = "a list" if type(old) is list else "an object"
                self.changes.refuse(
                    "wrong-type", row, name, f"would replace {noun} with text; write it as JSON"
                )
            elif reason := self._why_not(row, old, before, value):
                self.changes.pass_over(row, name, reason)
            elif (
                before is _UNKNOWN
                or self.overwrite
                or _is_same(before, old)
                or (row.is_in_table and _is_respelled(old, before))
            ):
                yield keys, value
            else:
                message = (
                    f"both this row and the dataset, which has {_shown(old)}, have changed since "
                    "the base; make the row agree with either, or take it with --overwrite"
                )
                self.changes.refuse("ambiguous", row, name, message)

    def _why_not(self, row: Row, old: Any, before: Any, value: Any) -> str | None:
        """Why a value that differs from the dataset's is passed over, and what would take it."""
        may_replace = self.replaces or before is not _UNKNOWN or old in _NOTHING
        if value is UNSET and not (self.clear_blanks and may_replace):
            options = ["--clear-blanks"] * (not self.clear_blanks) + ["--overwrite"] * (
                not may_replace
            )
            return f"is blank, and {_shown(old)} stays; remove it with {' '.join(options)}"
        for original in (old, before) if row.is_in_table and not self.overwrite else ():
            if original is not _UNKNOWN and _is_respelled(original, value):
                doubt = f"{_shown(value)} may be what a spreadsheet made of {_shown(original)}"
                return f"{doubt}; take it with --overwrite"
        if not may_replace:
            return (
                f"{_shown(value)} may be older than the dataset's {_shown(old)}; take it with "
                "--base and the file as it was sent, with --fields, or with --overwrite"
            )
        return None

    def _sent_value(self, sent: Row | None, keys: Path, old: Any) -> Any:
        """The base may have the value in a column of its own, or inside a whole object."""
        if sent is None or not any(keys[: len(start)] == start for start in self.base_columns):
            return _UNKNOWN
        for other in reversed(sent.values):
            start = other.column.keys
            if keys[: len(start)] == start:
                return (
                    self._typed(other, old)
                    if keys == start
                    else value_at(other.value, keys[len(start) :])
                )
        return UNSET

    def _typed(self, given: Value, old: Any) -> Any:
        """A cell is text. Where any type may stand, it gets that of the value that it replaces."""
        text, model = given.value, given.column.value if old is UNSET or old is None else old
        shape = given.column.shape
        if not (given.is_cell and isinstance(shape, AnyValue | OneOrMany) and type(text) is str):
            return text
        value = _parsed_like(text, model)
        if type(value) is not str or type(model) is not list or re.search(r"[\[\]{}]", text):
            return value
        items = [item.strip() for item in text.split(self.list_delimiter) if item.strip()]
        is_single = isinstance(shape, OneOrMany) and len(items) == 1
        if is_single or any(type(item) in (dict, list) for item in model):
            return text
        return [_parsed_like(item, model[0] if model else None) for item in items]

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
            self.changes.refuse("ambiguous", row, _DESCRIPTION[0], message)
            return old
        text = next(iter(texts or edited), before)
        result: AnyGolden = with_value(with_value(new, _DESCRIPTION, text), _CHARACTERISTICS, text)
        if value_at(result, ("persona",)) == blank(object_shape(Persona)):  # it held nothing else
            result = with_value(result, ("persona",), UNSET)
        return result


def _parsed_like(text: str, model: Any) -> Any:
    if type(model) is str or model is None or model is UNSET:
        return text
    with suppress(RecursionError):
        if parsed := embedded.parse(text.lower() if type(model) is bool else text):
            types = {type(model), type(parsed.value)}
            if len(types) == 1 or types == {int, float}:
                return parsed.value
    return text


def _is_same(old: Any, new: Any) -> bool:
    return is_same(old, new) or (old is None and new is UNSET)


def _shown(value: Any) -> str:
    return (
        "nothing"
        if value is UNSET
        else show(as_text(value) if isinstance(value, list | dict | Model) else value)
    )


def _is_respelled(old: Any, new: Any) -> bool:
    """Whether a spreadsheet may have made one value of the other, just by opening and saving it."""
    old, new = plain(old), plain(new)
    if type(old) is type(new) is dict:
        return old.keys() == new.keys() and all(_is_respelled(old[key], new[key]) for key in old)
    if type(old) is type(new) is list:
        return len(old) == len(new) and all(map(_is_respelled, old, new))
    if not {type(old), type(new)} <= {str, int, float}:
        return _is_same(old, new)
    old, new = (str(value).replace("\r\n", "\n").replace("\r", "\n") for value in (old, new))
    before, after = old.strip().lower(), new.strip().lower()
    if (first := _NUMBER.fullmatch(before)) and (second := _NUMBER.fullmatch(after)):
        was, now = Decimal(first[1]), Decimal(second[1])
        digits = len(now.as_tuple().digits) if "e" in after else _EXACT_DIGITS
        return first[2] == second[2] and (
            was == now
            or (
                abs(was - now) < Decimal(10) ** (was.adjusted() + 1 - digits)
                and now == now.normalize(Context(prec=digits))
            )
        )
    if (first := _DATE.fullmatch(before)) and (second := _DATE.fullmatch(after)):
        parts = [
            sorted(int(part) % 100 for part in date.group(1, 3, 4)) for date in (first, second)
        ]
        return first[2] != second[2] and parts[0] == parts[1]
    return bool(old == new or (before == after and before in ("true", "false")))
