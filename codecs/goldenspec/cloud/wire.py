"""Converts between goldens and the records of Confident AI's API (the schema `confident-ai`).

A record has the API's fields under camelCase keys. Everything else is in a note (notes.py), which
is stored in the record's metadata under NOTE_KEY.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Annotated, Any, Literal

import msgspec

from goldenspec.attachments import Folder
from goldenspec.cloud.images import IMAGES_KEY, own_images, restore_images, with_images
from goldenspec.cloud.notes import API_FIELDS, LostNotes, Note, join, split
from goldenspec.core import Batch, Report, fits, gc_paused, placeholders
from goldenspec.core.json_text import PARSE_ERRORS, encode
from goldenspec.core.shapes import MULTI_TURN, SINGLE_TURN, Object, field_named, object_shape
from goldenspec.core.text_lists import MARKER_START
from goldenspec.io import from_dicts, to_dicts
from goldenspec.model import AnyGolden, JsonObject, RetrievedContextData
from goldenspec.problems import Problem, format_path, show_all

NOTE_KEY = "goldenspec"
LIST_KEYS = {SINGLE_TURN: "goldens", MULTI_TURN: "conversationalGoldens"}

# Lists of text that the API has and a golden lacks. A golden holds them as unknown keys.
SERVICE_ONLY = ("tags", "sourceFiles")
_NON_EMPTY_TEXTS = Annotated[list[str], msgspec.Meta(min_length=1)]

# An update leaves these as they were unless it sends them, so an absent one is sent empty.
_KEPT_UNLESS_SENT: JsonObject = {"source_file": "", "custom_column_key_values": {}}

_METADATA = "additional_metadata"


class GoldenNote(Note, kw_only=True):
    """A whole golden's note. It is sent as JSON text, so that the service cannot alter it."""

    version: Literal[1]
    # What the note displaced: the user's own value for NOTE_KEY, or {} for empty metadata.
    hidden: JsonObject | None = None


_decode_note = msgspec.json.Decoder(GoldenNote).decode


def kind_of(golden: AnyGolden) -> Object:
    return object_shape(type(golden)).kind


def to_wire(
    goldens: Sequence[AnyGolden], folder: Folder | None = None, *, is_update: bool = False
) -> list[JsonObject]:
    """The records to send, with the attachments in `folder` if one is given.

    Raises DatasetError for goldens that `save` would refuse.
    """
    report, wire = Report(None), []
    at, attached = Batch(report, 0).records, set(placeholders.rows_with_any(goldens))
    with gc_paused():
        for row, (golden, record) in enumerate(zip(goldens, to_dicts(goldens), strict=True)):
            images = own_images(record)
            if row in attached:
                record, images = with_images(record, folder, at.only([row]))
            packed = _pack(kind_of(golden), record, is_update)
            wire.append(packed | ({IMAGES_KEY: images} if images else {}))
    report.raise_errors()
    report.emit_warnings()
    return wire


def from_wire(
    kind: Object, received: list[JsonObject], alias: str, model: type[AnyGolden] | None = None
) -> tuple[list[AnyGolden], list[Problem]]:
    """The goldens, each with the id that it was pushed with, and warnings of what was changed.

    `model` is the class to read them as. Raises DatasetError for invalid records.
    """
    records, problems = [], []

    def add_warning(code: str, message: str, index: int, path: str) -> None:
        problems.append(Problem(code, "warning", message, alias, record=index, path=path))

    with gc_paused():
        for index, wire_record in enumerate(received):
            record, lost = _unpack(kind, wire_record)
            records.append(record)
            for path, note in lost:
                if keys := note.kept_keys():
                    message = (
                        f"this was edited or removed on the service, so it lost {show_all(keys)}"
                    )
                    add_warning("service-edit", message, index, format_path(path))
            # DeepEval allows an empty scenario, which in a file would mean a single-turn record.
            if kind is MULTI_TURN and record.get("scenario") == "":
                record["scenario"] = " "
                message = "the scenario is empty, so it is pulled as one space; write a scenario"
                add_warning("blank-input", message, index, "scenario")
        return from_dicts(records, alias, kind=model), problems


def own_id(received: JsonObject) -> Any:
    """The id that a golden had when it was pushed."""
    note = _read_note(received.get(camel_case(_METADATA)))
    return None if note is None else note.keep.get("id")


def _pack(kind: Object, record: JsonObject, is_update: bool) -> JsonObject:
    fields, note = split(kind, record)
    for name, empty in _KEPT_UNLESS_SENT.items() if is_update else ():
        if name in kind.fields and name not in fields:
            fields[name], note.exact[name] = empty, None
    if kind is MULTI_TURN and "persona" in record:
        del note.keep["persona"]["characteristics"]  # it is sent as user_description
        if not note.keep["persona"]:
            del note.keep["persona"]
    _add_note(fields, note)
    wire: JsonObject = _with_api_keys(kind, fields)
    for key in SERVICE_ONLY:
        if key in note.keep and fits(note.keep[key], _NON_EMPTY_TEXTS):
            wire[key] = note.keep[key]
    return wire


def _unpack(kind: Object, received: JsonObject) -> tuple[JsonObject, LostNotes]:
    record: JsonObject = _with_field_names(kind, received)
    record.pop("id", None)  # this is the service's id; the golden's own is in the note
    lost: LostNotes = []
    note = _take_note(record)
    if note is not None:
        join(kind, record, note, (), lost)
    if kind is MULTI_TURN and isinstance(persona := record.get("persona"), dict):
        if "user_description" in record:
            persona["characteristics"] = record["user_description"]
        elif "characteristics" not in persona:  # a persona is invalid without them
            lost.append((("persona",), Note(keep=record.pop("persona"))))
    for key in SERVICE_ONLY:
        if received.get(key):
            record[key] = received[key]
        elif key in received and fits(record.get(key), _NON_EMPTY_TEXTS):
            del record[key]  # the list was sent, and then cleared on the service
    restore_images(record, received.get(IMAGES_KEY))
    return record, lost


def _add_note(fields: JsonObject, note: Note) -> None:
    """Put the note in the metadata, if one is needed."""
    metadata = fields.get(_METADATA, {})
    if not note and NOTE_KEY not in metadata:
        return
    golden_note = GoldenNote(version=1, **msgspec.structs.asdict(note))
    if NOTE_KEY in metadata:
        golden_note.hidden = {NOTE_KEY: metadata[NOTE_KEY]}
    elif _METADATA in fields and not metadata:
        golden_note.hidden = {}
    fields[_METADATA] = metadata | {NOTE_KEY: encode(golden_note).decode()}


def _take_note(record: JsonObject) -> GoldenNote | None:
    """Undo `_add_note`, and return the note."""
    note = _read_note(record.get(_METADATA))
    if note is not None:
        metadata = {key: value for key, value in record[_METADATA].items() if key != NOTE_KEY}
        was_absent = not metadata and note.hidden is None
        record[_METADATA] = None if was_absent else metadata | (note.hidden or {})
    return note


def _read_note(metadata: Any) -> GoldenNote | None:
    """The note in the metadata. Any other value under NOTE_KEY is the user's own."""
    text = metadata.get(NOTE_KEY) if isinstance(metadata, dict) else None
    try:
        return _decode_note(text) if isinstance(text, str) else None
    except PARSE_ERRORS:
        return None


@cache
def camel_case(name: str) -> str:
    return re.sub("_(.)", lambda match: match[1].upper(), name)


def _with_api_keys(shape: Object, value: Any) -> Any:
    """Rename the fields of an object, or of each in a list. Keys in users' values are kept."""
    if type(value) is list:
        return [_with_api_keys(shape, item) for item in value]
    if type(value) is str:
        return value
    api_fields = API_FIELDS[shape]
    renamed = {}
    for name, item in value.items():
        inner = api_fields[name]
        renamed[camel_case(name)] = item if inner is None else _with_api_keys(inner, item)
    return renamed


def _with_field_names(shape: Object, value: Any) -> Any:
    """Undo `_with_api_keys`. Nulls and the service's own keys, such as timestamps, are left out."""
    if type(value) is list:
        return [_with_field_names(shape, item) for item in value]
    if type(value) is not dict:
        # As plain text, this chunk would be read as DeepEval's notation for a chunk with a source.
        is_chunk = shape.model is RetrievedContextData and isinstance(value, str)
        return {"context": value} if is_chunk and value.startswith(MARKER_START) else value
    renamed = {}
    for key, item in value.items():
        name, inner = _field_for_key(shape, key)
        if name is not None and item is not None:
            renamed[name] = item if inner is None else _with_field_names(inner, item)
    return renamed


@lru_cache(maxsize=1024)
def _field_for_key(shape: Object, key: str) -> tuple[str | None, Object | None]:
    """The name of the field that a key means, and the shape of the objects in that field."""
    field = field_named(shape, key)
    if field is None:
        return None, None
    return field.name, API_FIELDS[shape].get(field.name)
