"""Splits a record into the fields that Confident AI stores and a note of the rest, and joins them.

A golden can be edited on the service between a push and a pull. So the note has digests of each
list item, which tell what item a field belongs to after the items have moved. Notes are stored
with users' data: their keys and their digests must never change.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Any

import msgspec

from goldenspec.core.shapes import Chunk, ListOf, Object, Shape, object_shape
from goldenspec.model import (
    LARGEST_EXACT_INTEGER,
    ConversationalGolden,
    Expectations,
    Golden,
    JsonObject,
    Model,
    RetrievedContextData,
    ToolCall,
    Turn,
)
from goldenspec.problems import Path

_COMMON = """context expected_tools comments additional_metadata custom_column_key_values
    expectations expected_labels"""
_API_FIELD_NAMES: dict[type[Model], str] = {
    Golden: f"""input actual_output expected_output retrieval_context tools_called
        token_cost input_token_count output_token_count source_file {_COMMON}""",
    ConversationalGolden: f"scenario expected_outcome turns user_description {_COMMON}",
    Turn: "role content user_id retrieval_context tools_called metadata",
    ToolCall: "name type description reasoning input_parameters output turn",
    RetrievedContextData: "context",
    Expectations: "must must_not",
}


def _inner_object(shape: Shape) -> Object | None:
    if isinstance(shape, ListOf):
        shape = shape.item
    if isinstance(shape, Chunk):
        shape = shape.sourced
    return shape if isinstance(shape, Object) else None


def _api_fields(shape: Object) -> dict[str, Object | None]:
    names = _API_FIELD_NAMES[shape.model].split()
    return {name: _inner_object(shape.fields[name].shape) for name in names}


# For each kind of object, the fields that the API has. A field that holds an object, or a list of
# objects, maps to that object's shape.
API_FIELDS = {shape: _api_fields(shape) for shape in map(object_shape, _API_FIELD_NAMES)}

_EMPTY: tuple[Any, ...] = (None, "", [], {})
_sorted_json = msgspec.json.Encoder(order="sorted").encode


class Note(msgspec.Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """What the service would lose of one object."""

    keep: JsonObject = {}  # unknown keys, and the fields that the API lacks
    exact: JsonObject = {}  # values that the service may return changed, such as 1.0
    objects: dict[str, "Note"] = {}  # the notes of the objects inside, by field
    lists: dict[str, list["Item"]] = {}  # the items of the lists inside, by field

    def __bool__(self) -> bool:
        return bool(self.keep or self.exact or self.objects or self.lists)

    def kept_keys(self) -> list[str]:
        """The keys that only this note holds, at any depth, each named once."""
        inner = list(self.objects.values())
        for items in self.lists.values():
            inner += [item.note for item in items if item.note]
        keys = list(self.keep)
        for note in inner:
            keys += note.kept_keys()
        return list(dict.fromkeys(keys))


class Item(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A list item as it was sent: the digests that recognise it, and its note."""

    digest: str = msgspec.field(name="mark")
    message_digest: str | None = msgspec.field(name="gist", default=None)
    note: Note | None = None


# The notes whose objects are gone from the service, each with the object's path when it was sent.
LostNotes = list[tuple[Path, Note]]


def split(shape: Object, record: JsonObject) -> tuple[JsonObject, Note]:
    """The fields of a record that the API has, and a note of the rest."""
    api_fields = API_FIELDS[shape]
    sent, note = {}, Note()
    for name, value in record.items():
        if name not in api_fields:
            note.keep[name] = value
        elif (inner := api_fields[name]) is None:
            sent[name] = value
            if type(value) is not str and _changes_as_float(value):
                note.exact[name] = value
        elif type(value) is list:
            sent[name], items = _split_list(inner, value)
            if items:
                note.lists[name] = items
        else:
            sent[name], inner_note = split(inner, value)
            if inner_note:
                note.objects[name] = inner_note
    if shape.model is Expectations:  # the API requires both lists, even if they are empty
        for name in ("must", "must_not"):
            if name not in sent:
                sent[name] = []
                note.exact[name] = None
    return sent, note


def _split_list(shape: Object, values: list[Any]) -> tuple[list[Any], list[Item]]:
    sent, notes = [], []
    for value in values:
        note = None
        if type(value) is not str:
            value, note = split(shape, value)
            if shape.model is RetrievedContextData:  # the API takes a chunk as plain text
                value = value["context"]
        sent.append(value)
        notes.append(note or None)
    if not any(notes):
        return sent, []
    return sent, [
        Item(_item_digest(shape, value), _message_digest(shape, value), note)
        for value, note in zip(sent, notes, strict=True)
    ]


def join(shape: Object, record: JsonObject, note: Note, path: Path, lost: LostNotes) -> None:
    """Add a note's fields to a pulled record. A value that was set on the service wins."""
    api_fields = API_FIELDS[shape]
    for name, value in note.keep.items():
        if record.get(name) in _EMPTY:
            record[name] = value
    for name, value in note.exact.items():
        if name in api_fields and _is_unedited(value, record.get(name)):
            record[name] = value
    for name, items in note.lists.items():
        if inner := api_fields.get(name):
            values = record[name] if isinstance(record.get(name), list) else []
            _join_list(inner, values, items, (*path, name), lost)
    for name, inner_note in note.objects.items():
        inner = api_fields.get(name)
        if inner and isinstance(record.get(name), dict):
            join(inner, record[name], inner_note, (*path, name), lost)
        elif inner:
            lost.append(((*path, name), inner_note))


def _join_list(
    shape: Object, values: list[Any], items: list[Item], path: Path, lost: LostNotes
) -> None:
    sent_indexes = _match_items(shape, values, items)
    for index, sent_index in sent_indexes.items():
        if note := items[sent_index].note:
            if shape.model is RetrievedContextData and isinstance(values[index], str):
                values[index] = {"context": values[index]}
            if isinstance(values[index], dict):
                join(shape, values[index], note, (*path, sent_index), lost)
    matched = set(sent_indexes.values())
    for sent_index, item in enumerate(items):
        if item.note and sent_index not in matched:
            lost.append(((*path, sent_index), item.note))


def _match_items(shape: Object, values: list[Any], items: list[Item]) -> dict[int, int]:
    """Map the index of each pulled item to its index when sent, wherever that is certain."""
    sent = [item.digest for item in items]
    pulled = [_item_digest(shape, value) for value in values]
    if sent == pulled:
        return {index: index for index in range(len(sent))}

    matches = {}
    # An edited turn is still the same turn if no other has its role and content.
    sent_messages = [item.message_digest for item in items]
    pulled_messages = [_message_digest(shape, value) for value in values]
    for before, after in _indexes_by_digest(sent_messages, pulled_messages):
        if len(before) == len(after) == 1:
            matches[after[0]] = before[0]
    # Equal items cannot be told apart, so they match only if none has moved or all had one note.
    for before, after in _indexes_by_digest(sent, pulled):
        notes = {_sorted_json(items[index].note) for index in before}
        if set(before) <= set(after):
            matches.update(zip(before, before, strict=True))
        elif len(after) <= len(before) and len(notes) == 1:
            matches.update(zip(after, before, strict=False))
    return matches


def _indexes_by_digest(
    sent: Sequence[str | None], pulled: Sequence[str | None]
) -> Iterator[tuple[list[int], list[int]]]:
    """For each digest that was sent, its indexes in the sent list and in the pulled list."""
    before, after = defaultdict(list), defaultdict(list)
    for index, digest in enumerate(sent):
        before[digest].append(index)
    for index, digest in enumerate(pulled):
        after[digest].append(index)
    return ((before[digest], after[digest]) for digest in before if digest is not None)


def _item_digest(shape: Object, item: Any) -> str:
    return _digest(_normalised(shape, item))


def _message_digest(shape: Object, item: Any) -> str | None:
    """A digest of a turn's role and content alone. Other items have none."""
    if shape.model is not Turn or not isinstance(item, dict):
        return None
    return _digest([item.get("role"), item.get("content")])


def _digest(value: Any) -> str:
    return blake2b(_sorted_json(value), digest_size=8).hexdigest()


def _normalised(shape: Object, item: Any) -> JsonObject:
    """A list item in a form that is the same before and after the service has stored it."""
    if not isinstance(item, dict):
        return {"context": item} if item else {}  # a chunk as plain text
    result = {}
    for name, inner in API_FIELDS[shape].items():
        value = item.get(name)
        # DeepEval adds this type to a tool call that it pulls and sends back.
        if value in _EMPTY or (name, value) == ("type", "FUNCTION"):
            continue
        if inner and isinstance(value, list):
            result[name] = [_normalised(inner, each) for each in value]
        else:
            result[name] = _as_floats(value)
    return result


def _changes_as_float(value: Any) -> bool:
    """Whether a service that holds every number as a float would return this value changed."""
    if type(value) is float:
        return value.is_integer()
    if type(value) is int:
        return abs(value) > LARGEST_EXACT_INTEGER
    if type(value) is dict:
        return any(map(_changes_as_float, value.values()))
    return type(value) is list and any(map(_changes_as_float, value))


def _is_unedited(sent: Any, pulled: Any) -> bool:
    """Whether storage alone explains any difference between the two values."""
    if sent in _EMPTY:
        return pulled in _EMPTY
    return _sorted_json(_as_floats(sent)) == _sorted_json(_as_floats(pulled))


def _as_floats(value: Any) -> Any:
    if type(value) is dict:
        return {key: _as_floats(item) for key, item in value.items()}
    if type(value) is list:
        return [_as_floats(item) for item in value]
    if type(value) in (int, float):
        # From text, a huge integer becomes infinity and does not raise. Adding 0.0 turns -0.0 to 0.
        return float(str(value)) + 0.0
    return value
