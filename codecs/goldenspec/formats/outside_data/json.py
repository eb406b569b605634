"""The other keys of an object that wraps the records, in JSON or under a JSONL name."""

import re
from typing import IO

import msgspec

from goldenspec.core import json_text
from goldenspec.core.limits import MAX_WRAPPER_BYTES
from goldenspec.core.shapes import KINDS, field_named, normalize_key
from goldenspec.formats.streams import as_utf8
from goldenspec.problems import show_all

_FIRST_READ = 2**12
_MAY_BE_OBJECT = re.compile(rb"\s*(?:\{|\Z)")
_MAY_HOLD_RECORDS = re.compile(rb"\[\s*[{\]]")
_Members = dict[str, msgspec.Raw]
_decode_members = msgspec.json.Decoder(_Members).decode


def in_json(stream: IO[bytes]) -> str | None:
    data = b""
    while len(data) <= MAX_WRAPPER_BYTES:
        block = stream.read(max(len(data), _FIRST_READ))
        data += block
        text = as_utf8(data)
        if not _MAY_BE_OBJECT.match(text):
            return None
        if block:  # a cut at a comma or a brace splits no number, word or escape
            text = text[: max(text.rfind(b","), text.rfind(b"}"), 0)]
        try:
            members = _decode_members(json_text.replace_nan(text, b"0.0"))
        except json_text.PARSE_ERRORS as error:
            if not block or "truncated" not in str(error):
                return None  # a second record follows the first, or the file is damaged
        else:
            if not block:
                return _beside_the_array(members)
    return "an object that is too large to look through"


def _beside_the_array(members: _Members) -> str | None:
    if any(normalize_key(key) in ("input", "scenario") for key in members):
        return None  # the object is a record
    arrays = [
        key
        for key, value in members.items()
        if _MAY_HOLD_RECORDS.match(memoryview(value))
        and not any(field_named(kind, key) for kind in KINDS)
    ]
    if not arrays or len(members) == 1:
        return None
    others = [key for key in members if [key] != arrays]
    return f"the key{'s' * (len(others) > 1)} {show_all(others)} of the object around the records"
