"""What a tool's record cannot say about a golden, stored in that record under one key.

A patch holds only the difference between the golden and what reading the record gives, so an edit
that is made later in the tool still counts. Its keys are:

    keys    the keys of the metadata that are the golden's own unknown keys
    remove  the keys to remove, each with the checksum of its value; an edited value stays
    add     the keys to add after that, with their values; an existing value stays
    set     the keys to add or replace, with their values
    inside  a patch for each of these keys or list indexes
    length  the number of items that the list had
    under   the value is text, and belongs under this key of an object
"""

from typing import Any
from zlib import crc32

import msgspec

from goldenspec.core import DictFrame, Frame, json_text
from goldenspec.layouts.names import DISPLACED_PREFIX

PATCH_KEY = "goldenspec"
UNPLACED_KEY = "goldenspec_unplaced"

_encode_sorted = msgspec.json.Encoder(order="sorted").encode


class Patch(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """`layout` and `single_turn` say how to read the file, where its names leave a doubt."""

    layout: str | None = None
    single_turn: bool = False
    keys: list[str] = []
    under: str | None = None
    length: int | None = None
    set: dict[str, Any] = {}
    add: dict[str, Any] = {}
    remove: dict[str, int] = {}
    inside: dict[str, "Patch"] = {}


class Misfit(Exception):
    """The record has changed so much that the patch has no certain place in it."""


def is_same(first: Any, second: Any) -> bool:
    """Unlike ==, this tells 1 from 1.0 and from true."""
    if first != second:
        return False
    return type(first) is str or _encode_sorted(first) == _encode_sorted(second)


def difference(read: dict[str, Any], wanted: dict[str, Any]) -> Patch:
    """The patch that turns `read` into `wanted`."""
    patch = Patch()
    if not read.keys() <= wanted.keys():
        patch.remove = {key: _checksum(read[key]) for key in read if key not in wanted}
    for key, value in wanted.items():
        if key not in read:
            patch.add[key] = value
        elif is_same(read[key], value):
            continue
        elif inner := _inner_difference(read[key], value):
            patch.inside[key] = inner
        elif key == "scenario":  # it is read from a message, but must survive an edit to that
            patch.set[key] = value
        else:
            patch.remove[key], patch.add[key] = _checksum(read[key]), value
    return patch


def apply_patches(
    patches: list[Patch | None], records: list[dict[str, Any]], originals: list[dict[str, Any]]
) -> Frame:
    """Apply each record's patch. A part that no longer fits is kept under UNPLACED_KEY.

    `originals` are the records under the tool's names.
    """
    for record, original, patch in zip(records, originals, patches, strict=True):
        if patch is None:
            continue
        if patch.keys and type(metadata := record.pop("additional_metadata", None)) is dict:
            record |= {key: metadata.pop(key) for key in patch.keys if key in metadata}
            record |= {"additional_metadata": metadata} if metadata else {}
        _change(patch, record)
        misfits = {}
        for key, inner_patch in patch.inside.items():
            # A patch written by 0.2.0 may refer to a tool's structure that reading does not keep,
            # so fall back on the original record.
            value = record.get(key, original.get(key.removeprefix(DISPLACED_PREFIX)))
            try:
                record[key] = _apply(inner_patch, value)
            except Misfit:
                misfits[key] = msgspec.to_builtins(inner_patch)
        if misfits:
            record[UNPLACED_KEY] = misfits
    return DictFrame(records)


def _apply(patch: Patch, value: Any) -> Any:
    """A patched copy of the value. Raises Misfit."""
    if patch.length is not None:
        if type(value) is not list or len(value) != patch.length:
            raise Misfit
        items = _apply_to_object(patch, _by_index(value))
        return [items.get(index) for index in _by_index(value)]
    if patch.under is not None and type(value) is str:
        value = {patch.under: value}
    if type(value) is not dict:
        raise Misfit
    return _apply_to_object(patch, value)


def take_patches(frame: Frame) -> list[Patch | None]:
    """Remove each record's patch from its top or its metadata. Empty if no record has one."""
    keys, patches = frame.keys(), list[Patch | None]()
    if PATCH_KEY in keys:
        stored = frame.take(PATCH_KEY)
        patches = list(map(_parse, stored))
        frame.put(PATCH_KEY, [None if p else v for p, v in zip(patches, stored, strict=True)])
    if "metadata" in keys and any(map(_holds_patch, frame.peek("metadata"))):
        column, patches = list(frame.take("metadata")), patches or [None] * frame.size
        for row, metadata in enumerate(column):
            if patch := patch_in(metadata):
                patches[row] = patch
                column[row] = {k: v for k, v in metadata.items() if k != PATCH_KEY} or None
        frame.put("metadata", column)
    return patches if any(patches) else []


def patch_in(metadata: Any) -> Patch | None:
    return _parse(metadata[PATCH_KEY]) if _holds_patch(metadata) else None


def _holds_patch(metadata: Any) -> bool:
    return type(metadata) is dict and PATCH_KEY in metadata


def _parse(stored: Any) -> Patch | None:
    """A patch is an object, or its JSON text. Any other value is the user's, and gives None."""
    try:
        if type(stored) is str:
            return msgspec.json.decode(stored, type=Patch)
        return msgspec.convert(stored, Patch) if stored else None
    except json_text.PARSE_ERRORS:
        return None


def _inner_difference(read: Any, wanted: Any) -> Patch | None:
    if type(read) is type(wanted) is dict:
        return difference(read, wanted)
    if type(read) is type(wanted) is list and len(read) == len(wanted):
        patch = difference(_by_index(read), _by_index(wanted))
        patch.length = len(read)
        return patch
    if type(read) is str and type(wanted) is dict and wanted.get("context") == read:
        patch = difference({"context": read}, wanted)  # a chunk that has a source
        patch.under = "context"
        return patch
    return None


def _apply_to_object(patch: Patch, value: dict[str, Any]) -> dict[str, Any]:
    patched = dict(value)
    _change(patch, patched)
    for key, inner_patch in patch.inside.items():
        patched[key] = _apply(inner_patch, patched.get(key))
    return patched


def _change(patch: Patch, value: dict[str, Any]) -> None:
    for key, checksum in patch.remove.items():
        if key in value and _checksum(value[key]) == checksum:
            del value[key]
    value |= {key: new for key, new in patch.add.items() if value.get(key) is None} | patch.set


def _by_index(items: list[Any]) -> dict[str, Any]:
    return {str(index): item for index, item in enumerate(items)}


def _checksum(value: Any) -> int:
    return crc32(_encode_sorted(value))
