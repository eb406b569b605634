"""The codec between goldens and the records of Confident AI's API (the schema `confident-ai`)."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from typing import Any, Literal

import msgspec

from goldenspec.cloud.carry import Note, Orphaned, part, rejoin
from goldenspec.cloud.images import IMAGES_KEY, images_to_send, restore_images
from goldenspec.cloud.places import PLACES, SERVICE_ONLY, camel_case, item_object
from goldenspec.core import fits, gc_paused
from goldenspec.core.json_text import PARSE_ERRORS, encode
from goldenspec.core.shapes import MULTI_TURN, Object, field_named, object_shape
from goldenspec.core.text_lists import MARKER_START
from goldenspec.io import from_dicts, to_dicts
from goldenspec.model import AnyGolden, JsonObject, RetrievedContextData
from goldenspec.problems import Path, Problem, format_path, show_all

CARRIER_KEY = "goldenspec"

_METADATA = "additional_metadata"


class Envelope(Note, kw_only=True):
    """A golden's note. It travels as JSON text, which no service reorders, rounds or renames."""

    version: Literal[1]
    hidden: JsonObject | None = None  # the user's metadata, if empty, or their own CARRIER_KEY


_decode_envelope = msgspec.json.Decoder(Envelope).decode


def kind_of(golden: AnyGolden) -> Object:
    return object_shape(type(golden))


def to_wire(goldens: Sequence[AnyGolden]) -> list[JsonObject]:
    """The records to send. Raises DatasetError for goldens that `save` would refuse."""
    with gc_paused():
        records = to_dicts(goldens)
        return [_pack(kind_of(g), record) for g, record in zip(goldens, records, strict=True)]


def from_wire(
    kind: Object, received: list[JsonObject], name: str
) -> tuple[list[AnyGolden], list[Problem]]:
    """The goldens, each with its own id or none, and warnings of what did not come whole.

    `name` stands for the file in problems. Raises DatasetError for invalid records.
    """
    problems = []

    def warn(index: int, path: Path, note: Note) -> None:
        if keys := note.kept_keys():
            message = f"this was edited or removed on the service, so it lost {show_all(keys)}"
            problems.append(
                Problem("service-edit", "warning", message, name, None, index, format_path(path))
            )

    with gc_paused():
        records = [_unpack(kind, each, partial(warn, i)) for i, each in enumerate(received)]
        for index, record in enumerate(records):
            # DeepEval allows an empty scenario, which in a file would mean a single-turn record.
            if kind is MULTI_TURN and record.get("scenario") == "":
                record["scenario"] = " "
                message = "the scenario is empty, so it is pulled as one space; write a scenario"
                problems.append(
                    Problem("blank-input", "warning", message, name, None, index, "scenario")
                )
        return from_dicts(records, name), problems


def own_id(received: JsonObject) -> Any:
    """The id that a golden had when it was pushed."""
    envelope = _envelope_in(received.get(camel_case(_METADATA)))
    return None if envelope is None else envelope.keep.get("id")


def _pack(kind: Object, record: JsonObject) -> JsonObject:
    bare, note = part(kind, record)
    if kind is MULTI_TURN and "persona" in record:
        del note.keep["persona"]["characteristics"]  # it travels as user_description
        if not note.keep["persona"]:
            del note.keep["persona"]
    metadata = bare.get(_METADATA, {})
    if note or CARRIER_KEY in metadata:
        envelope = Envelope(version=1, **msgspec.structs.asdict(note))
        if CARRIER_KEY in metadata:
            envelope.hidden = {CARRIER_KEY: metadata[CARRIER_KEY]}
        elif _METADATA in bare and not metadata:
            envelope.hidden = {}
        bare[_METADATA] = metadata | {CARRIER_KEY: encode(envelope).decode()}
    wire: JsonObject = _with_wire_keys(kind, bare)
    for key, annotation in SERVICE_ONLY.items():
        if key in note.keep and fits(note.keep[key], annotation):
            wire[key] = note.keep[key]
    if images := images_to_send(record):
        wire[IMAGES_KEY] = images
    return wire


def _unpack(kind: Object, received: JsonObject, orphaned: Orphaned) -> JsonObject:
    record: JsonObject = _with_field_names(kind, received)
    record.pop("id", None)
    envelope = _envelope_in(record.get(_METADATA))
    if envelope is not None:
        metadata = {key: value for key, value in record[_METADATA].items() if key != CARRIER_KEY}
        was_absent = not metadata and envelope.hidden is None
        record[_METADATA] = None if was_absent else metadata | (envelope.hidden or {})
        rejoin(kind, record, envelope, (), orphaned)
    if kind is MULTI_TURN:
        _describe_persona(record, orphaned)
    for key, annotation in SERVICE_ONLY.items():
        if received.get(key):
            record[key] = received[key]
        elif key in received and fits(record.get(key), annotation):  # sent, and cleared since
            del record[key]
    restore_images(record, received.get(IMAGES_KEY))
    return record


def _describe_persona(record: JsonObject, orphaned: Orphaned) -> None:
    persona = record.get("persona")
    if not isinstance(persona, dict):
        return
    if "user_description" in record:
        persona["characteristics"] = record["user_description"]
    elif "characteristics" not in persona:
        orphaned(("persona",), Note(keep=record.pop("persona")))


def _envelope_in(metadata: Any) -> Envelope | None:
    """Anything else under our key is somebody's own metadata."""
    text = metadata.get(CARRIER_KEY) if isinstance(metadata, dict) else None
    try:
        return _decode_envelope(text) if isinstance(text, str) else None
    except PARSE_ERRORS:
        return None


def _with_wire_keys(shape: Object, bare: Any) -> Any:
    if type(bare) is str:
        return bare
    wire = {}
    for name, value in bare.items():
        key, inner = _wire_key(shape, name)
        wire[key] = value if inner is None else _each(_with_wire_keys, inner, value)
    return wire


def _with_field_names(shape: Object, received: Any) -> Any:
    """Keys that name no field are the service's own affair, and are left out."""
    if not isinstance(received, dict):
        is_chunk = shape.model is RetrievedContextData and isinstance(received, str)
        return {"context": received} if is_chunk and received.startswith(MARKER_START) else received
    record = {}
    for key, value in received.items():
        name, inner = _field_name(shape, key)
        if name is not None and value is not None:
            record[name] = value if inner is None else _each(_with_field_names, inner, value)
    return record


def _each(rename: Callable[[Object, Any], Any], shape: Object, value: Any) -> Any:
    return [rename(shape, item) for item in value] if type(value) is list else rename(shape, value)


@cache
def _wire_key(shape: Object, name: str) -> tuple[str, Object | None]:
    place = PLACES[shape][name]
    return camel_case(name), place if isinstance(place, Object) else item_object(place)


@lru_cache(maxsize=1024)
def _field_name(shape: Object, key: str) -> tuple[str | None, Object | None]:
    field = field_named(shape, key)
    if field is None:
        return None, None
    return field.name, _wire_key(shape, field.name)[1] if field.name in PLACES[shape] else None
