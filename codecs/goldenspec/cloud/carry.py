"""Parts a record into what the service has a place for and a note of the rest, and rejoins them."""

from collections.abc import Callable
from typing import Any

import msgspec

from goldenspec.cloud import matching
from goldenspec.cloud.places import PLACES, REQUIRED_LISTS, item_object
from goldenspec.core.shapes import Object, Text
from goldenspec.model import JsonObject, RetrievedContextData
from goldenspec.problems import Path


class Note(msgspec.Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """What one object needs to be whole again."""

    keep: JsonObject = {}  # fields with no place, and unknown keys
    exact: JsonObject = {}  # fields with a place that may not come back just as they were
    objects: dict[str, "Note"] = {}
    lists: dict[str, list["Item"]] = {}

    def __bool__(self) -> bool:
        return bool(self.keep or self.exact or self.objects or self.lists)

    def kept_keys(self) -> list[str]:
        notes = [*self.objects.values(), *(i.note for items in self.lists.values() for i in items)]
        inner = (key for note in notes if note for key in note.kept_keys())
        return list(dict.fromkeys([*self.keep, *inner]))


class Item(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A list item as it was sent: how to recognise it, and its note."""

    mark: str
    gist: str | None = None
    note: Note | None = None


# Told of each note whose object the service no longer has, with that object's path when sent.
Orphaned = Callable[[Path, Note], None]


def part(shape: Object, record: JsonObject) -> tuple[JsonObject, Note]:
    """The record's fields that have a place, and the note."""
    places = PLACES[shape]
    bare, note = {}, Note()
    for name, value in record.items():
        place = places.get(name)
        if place is None:
            note.keep[name] = value
        elif type(place) is Text:
            bare[name] = value
        elif isinstance(place, Object):
            bare[name], inner = part(place, value)
            if inner:
                note.objects[name] = inner
        elif item_shape := item_object(place):
            bare[name], items = _part_list(item_shape, value)
            if items:
                note.lists[name] = items
        else:
            bare[name] = value
            if matching.has_fragile_number(value):
                note.exact[name] = value
    for name in REQUIRED_LISTS.get(shape, ()):
        if name not in bare:
            bare[name], note.exact[name] = [], None
    return bare, note


def _part_list(shape: Object, values: list[Any]) -> tuple[list[Any], list[Item]]:
    parts = [(value, None) if type(value) is str else part(shape, value) for value in values]
    bare: list[Any] = [each for each, _ in parts]
    if shape.model is RetrievedContextData:
        bare = [each if type(each) is str else each["context"] for each in bare]
    if not any(note for _, note in parts):
        return bare, []
    return bare, [
        Item(matching.mark(shape, each), matching.gist(shape, each), note or None)
        for each, (_, note) in zip(bare, parts, strict=True)
    ]


def rejoin(shape: Object, record: JsonObject, note: Note, path: Path, orphaned: Orphaned) -> None:
    """Complete, in place, a record from the service. Whatever the service holds wins."""
    places = PLACES[shape]
    for name, value in note.keep.items():
        if record.get(name) in matching.EMPTY:
            record[name] = value
    for name, value in note.exact.items():
        if name in places and matching.alike(value, record.get(name)):
            record[name] = value
    for name, place in places.items() if note.objects or note.lists else ():
        value = record.get(name)
        if name in note.objects and isinstance(place, Object):
            if isinstance(value, dict):
                rejoin(place, value, note.objects[name], (*path, name), orphaned)
            else:
                orphaned((*path, name), note.objects[name])
        elif name in note.lists and (item_shape := item_object(place)):
            values = value if isinstance(value, list) else []
            _rejoin_list(item_shape, values, note.lists[name], (*path, name), orphaned)


def _rejoin_list(
    shape: Object, values: list[Any], items: list[Item], path: Path, orphaned: Orphaned
) -> None:
    pairs = _pair(shape, values, items)
    for position, before in pairs.items():
        if note := items[before].note:
            if shape.model is RetrievedContextData and isinstance(values[position], str):
                values[position] = {"context": values[position]}
            if isinstance(values[position], dict):
                rejoin(shape, values[position], note, (*path, before), orphaned)
    found = set(pairs.values())
    for before, item in enumerate(items):
        if item.note and before not in found:
            orphaned((*path, before), item.note)


def _pair(shape: Object, values: list[Any], items: list[Item]) -> dict[int, int]:
    sent = [item.mark for item in items]
    received = [matching.mark(shape, value) for value in values]
    if sent == received:
        return dict(enumerate(range(len(sent))))
    gists = [matching.gist(shape, value) for value in values]
    by_gist = matching.pair_by_gist([item.gist for item in items], gists)
    return by_gist | matching.pair_by_mark(sent, received, [item.note for item in items])
