"""One good record becomes a golden by the fast path alone, with no reader, report or batch.

Each function gives the golden in a list, or None to have the record read as a file's would be.
"""

from typing import Any

from msgspec import to_builtins

from goldenspec.core import is_plain, is_shallow, json_text, typed
from goldenspec.core.limits import MAX_RECORD_BYTES
from goldenspec.core.shapes import golden_shape
from goldenspec.layouts import read_goldens

_CR, _LF = b"\r\n"  # `in` finds a number in bytes faster than it finds bytes


def from_line(line: bytes | str, kind: Any) -> list[Any] | None:
    try:
        text = (line.encode() if isinstance(line, str) else bytes(line)).rstrip(b"\r\n")
        if _LF in text or _CR in text or len(text) > MAX_RECORD_BYTES:
            return None
        records = [json_text.decode(text)]
    except json_text.PARSE_ERRORS:
        return None
    if not is_shallow(records) or json_text.may_repeat_keys(text + b"\n", records):
        return None
    return _read(records, kind)


def from_dict(record: Any, kind: Any) -> list[Any] | None:
    if not is_plain((record,)):
        return None
    try:
        size = len(json_text.encode(record))
    except UnicodeEncodeError:
        return None
    # The golden shares nothing with the record. An object of ours in it is no JSON, and so differs.
    records = [to_builtins(record)]
    return _read(records, kind) if size <= MAX_RECORD_BYTES and records[0] == record else None


def _read(records: list[Any], kind: Any) -> list[Any] | None:
    keys = type(records[0]) is dict and typed.keys_in(records)
    return read_goldens(records, keys, kind and golden_shape(kind)) if keys else None
