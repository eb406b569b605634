"""Decides which values of a row are taken, and applies them to a golden."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec import UNSET

from goldenspec.core import embedded
from goldenspec.core.json_text import is_same
from goldenspec.core.paths import NoPlace, as_text, blank, find, plain, value_at, with_value
from goldenspec.core.shapes import ANY_VALUE, MULTI_TURN, AnyValue, OneOrMany, object_shape
from goldenspec.model import AnyGolden, Model, Persona
from goldenspec.ops.update.changes import Changes, Row, Value
from goldenspec.ops.update.damage import differences, has_leftover_escape, may_be_damaged
from goldenspec.ops.update.respelling import is_respelled
from goldenspec.problems import Path, format_path, show

_DESCRIPTION, _CHARACTERISTICS = ("user_description",), ("persona", "characteristics")
_NOTHING: tuple[object, ...] = (UNSET, None, "", [], {})
_UNKNOWN = object()  # stands for the sent value when the base lacks the row or the column


class Patcher(NamedTuple):
    """Applies rows to goldens, and reports problems to `changes`.

    With `replaces`, a row's value may replace the dataset's even if there is no base.
    """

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
                message = "would leave a gap in a list, or go inside a text; give the whole field"
                self.changes.refuse("wrong-type", row, format_path(keys), message)
        if new is not golden and object_shape(type(golden)).kind is MULTI_TURN:
            return self._with_one_description(golden, new, row)
        return new

    def _edits(self, golden: AnyGolden, row: Row, sent: Row | None) -> Iterator[tuple[Path, Any]]:
        """The values to set. Unchanged ones are skipped, so they cannot undo another edit."""
        for given in row.values:
            keys, old = self._place(golden, row, given)
            value = self._typed(given, old)
            before = self._sent_value(sent, given.column.keys, old)
            if _is_same(old, value) or (before is not _UNKNOWN and _is_same(before, value)):
                continue
            if value is UNSET and given.is_cell and before is _UNKNOWN and not self.clear_blanks:
                continue
            name, is_open = format_path(keys), given.is_cell and given.column.shape is ANY_VALUE
            if given.is_broken_array:
                message = "looks like a JSON array with a quote or bracket out of place; correct it"
                self.changes.refuse("invalid-json", row, name, message)
            elif is_open and type(value) is str and type(old) in (list, dict):
                noun = "a list" if type(old) is list else "an object"
                message = f"would replace {noun} with text; write it as JSON"
                self.changes.refuse("wrong-type", row, name, message)
            elif reason := self._reason_to_skip(old, before, value) or self._moved_item_reason(
                golden, row, sent, keys
            ):
                self.changes.pass_over(row, name, reason)
            elif before is _UNKNOWN or self.overwrite or _is_alike(old, before, row):
                yield keys, value
            else:
                message = (
                    f"both this row and the dataset, which has {_shown(old)}, have changed since "
                    "the base; make the row agree with either, or take it with --overwrite"
                )
                self.changes.refuse("ambiguous", row, name, message)

    def _place(self, golden: AnyGolden, row: Row, given: Value) -> tuple[Path, Any]:
        """A column's path and value in this golden, which may spell a key differently."""
        found = find(given.path, golden, object_shape(type(golden)), exact=self.changes.is_exact)
        keys = given.column.keys
        if found.keys != keys and found.value is not UNSET and not found.unwritable:
            has_own_column = any(other.column.keys == found.keys for other in row.values)
            keys = keys if has_own_column else found.keys
        return keys, found.value if keys == found.keys else value_at(golden, keys)

    def _reason_to_skip(self, old: Any, before: Any, value: Any) -> str | None:
        """Why a value that differs from the dataset's is passed over, and what would take it."""
        may_replace = self.replaces or before is not _UNKNOWN or old in _NOTHING
        if value is UNSET and not (self.clear_blanks and may_replace):
            options = " --clear-blanks" * (not self.clear_blanks) + " --overwrite" * (
                not may_replace
            )
            return f"is blank, and {_shown(old)} stays; remove it with{options}"
        # A file of any format may have been made from a sheet, as by pandas.
        originals = () if self.overwrite or self.changes.is_exact else (old, before)
        for original in (each for each in originals if each is not _UNKNOWN):
            for was, now in differences(plain(original), plain(value)):
                if may_be_damaged(was, now):
                    doubt = f"{_shown(now)} may be what a spreadsheet made of {_shown(was)}"
                    return f"{doubt}; take it with --overwrite"
                if has_leftover_escape(was, now):
                    doubt = f"{_shown(now)} still has the escape that a sheet gives {_shown(was)}"
                    return f"{doubt}; remove that, or take it as it is with --overwrite"
        if may_replace:
            return None
        base = "" if self.base_columns else "--base and the file as it was sent, "
        doubt = f"{_shown(value)} may be older than the dataset's {_shown(old)}"
        return f"{doubt}; take it with {base}--fields or --overwrite"

    def _moved_item_reason(
        self, golden: AnyGolden, row: Row, sent: Row | None, keys: Path
    ) -> str | None:
        """Why an index in `keys` may now point to another list item, or None if it is safe.

        The row's other values for that item must still match the golden. If the row has none, its
        values for the rest of the list must match.
        """
        start = next((place for place, key in enumerate(keys) if isinstance(key, int)), None)
        if start is None or self.overwrite:
            return None
        others = (sent or row).values
        if self.replaces and not sent:  # the values that are read may all be edits
            others = [other for other in row.unread if len(other.column.keys) > start]
        others = [v for v in others if v.column.keys != keys and v.value is not UNSET]
        of_item, of_list = (
            [other for other in others if other.column.keys[:end] == keys[:end]]
            for end in (start + 1, start)
        )
        is_told_apart = any(other.column.keys[-1] != "role" for other in of_item)  # roles repeat
        for other in of_item if is_told_apart else of_list:
            now = value_at(golden, place := other.column.keys)
            if (sent or now is not UNSET) and not _is_alike(now, self._typed(other, now), row):
                return (
                    f"may be for another item, since {format_path(place)} is now {_shown(now)}; "
                    "take it with --overwrite"
                )
        return None

    def _sent_value(self, sent: Row | None, keys: Path, old: Any) -> Any:
        """The base's value at `keys`, from a column of its own or from inside a whole object."""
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
        """Parse a cell's text as the type of the value it replaces, if the field allows several."""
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
        """Keep user_description and persona.characteristics equal, by copying the edited one."""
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


def _is_alike(old: Any, new: Any, row: Row) -> bool:
    return _is_same(old, new) or (row.is_in_table and is_respelled(plain(old), plain(new)))


def _shown(value: Any) -> str:
    return (
        "nothing"
        if value is UNSET
        else show(as_text(value) if isinstance(value, list | dict | Model) else value)
    )
