"""What msgspec leaves out when it parses JSON: bare NaN, repeated keys, and why it failed."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import msgspec

from goldenspec.core.limits import MAX_DEPTH, TOO_DEEP
from goldenspec.problems import Path

PARSE_ERRORS = (msgspec.DecodeError, UnicodeError, RecursionError)

decode = msgspec.json.Decoder().decode
decode_as_spelled = msgspec.json.Decoder(float_hook=str).decode
encode = msgspec.json.Encoder().encode
encode_lines = msgspec.json.Encoder().encode_lines
_encode_sorted = msgspec.json.Encoder(order="deterministic").encode

ENDS_TOO_SOON = "the JSON ends too soon; a closing quote or bracket is missing"
FENCE_MESSAGE = "the data is inside a Markdown code fence; delete the lines that start with ```"
CONFLICT_START = "<<<<<<< "
CONFLICT_MESSAGE = "a merge conflict starts here; resolve it"
NAN_MESSAGE = "NaN is not JSON, and is read as null; write null"
REPEATED_KEY_MESSAGE = "this key stands twice in one object; remove or rename one"
_INFINITY = "Infinity is not JSON; write null or a number"
_NO_VALUE = "a number is too large, or a \\u escape is half of a surrogate pair; correct it"

_STRING_OR_NAN = re.compile(rb'("[^"\\]*+(?:\\.[^"\\]*+)*(?:"|\\?\Z))|NaN', re.DOTALL)
_TOKEN = re.compile(
    r""""[^"\\]*+(?:\\.[^"\\]*+)*+(?P<closed>")?|(?P<number>-?[0-9][0-9.eE+-]*+)|-?Infinity|[\[\]{}]""",
    re.DOTALL,
)
_BACKSLASH = ord("\\")  # `in` finds a number in bytes faster than it finds bytes
_ESCAPED_COLON = re.compile(rb"\\u003[aA]")

# The standard parser is slower, but it gives offsets and sees both values of a repeated key.
lenient = json.JSONDecoder(parse_int=len, parse_float=len)
_pairs = json.JSONDecoder(parse_int=len, parse_float=len, object_pairs_hook=tuple)


@cache
def decoder(annotation: Any) -> Callable[[Any], Any]:
    return msgspec.json.Decoder(annotation).decode


def comparable(value: Any) -> bytes:
    """Equal for equal values: key order does not count, and 1, 1.0 and true differ."""
    return b"" if value is msgspec.UNSET else _encode_sorted(value)


def is_same(first: Any, second: Any) -> bool:
    if type(first) is str or type(second) is str:
        return bool(first == second)
    return comparable(first) == comparable(second)


def replace_nan(text: bytes, replacement: bytes = b"null") -> bytes:
    if b"NaN" not in text:
        return text
    return _STRING_OR_NAN.sub(lambda match: match[1] or replacement, text)


def may_repeat_keys(text: bytes, values: list[Any]) -> bool:
    """Whether `text`, which was parsed into `values`, may have a key twice in one object."""
    return may_lack_keys(encode_lines(values), text)


def may_lack_keys(again: bytes, text: bytes) -> bool:
    """Whether decoding `text` may have lost a key. `again` is the result, encoded again.

    msgspec silently keeps the last of two equal keys. Every key has a colon, so a lost key means
    fewer colons in `again`. A colon that `text` writes as an escape could hide that, so it counts
    too.
    """
    if again == text:
        return False
    has_fewer = again.count(b":") != text.count(b":")
    return has_fewer or (_BACKSLASH in text and _ESCAPED_COLON.search(text) is not None)


def repeated_keys(text: bytes) -> list[Path]:
    """The path of each key that an object in this valid JSON has twice."""
    try:
        return list(_repeated(_pairs.decode(text.decode(errors="replace")), ()))
    except (RecursionError, ValueError):  # reported as too-deep or invalid-json elsewhere
        return []


def _repeated(value: Any, path: Path) -> Iterator[Path]:
    if isinstance(value, list | tuple):
        seen = set()
        for step, item in value if isinstance(value, tuple) else enumerate(value):
            if step in seen:
                yield (*path, step)
            seen.add(step)
            yield from _repeated(item, (*path, step))


class Fault(NamedTuple):
    """Where parsing stops, and why."""

    code: str
    message: str
    offset: int


def first_fault(text: str, depth: int = 0) -> Fault:
    """Why msgspec refused this text, which stands inside `depth` arrays and objects."""
    try:
        lenient.decode(text)
    except json.JSONDecodeError as error:
        return fault_up_to(error, 0, depth)
    except RecursionError:
        pass
    found = forbidden_token(text, 0, len(text), depth)
    return found or Fault("invalid-json", "the JSON is broken", len(text))


def fault_up_to(error: json.JSONDecodeError, start: int, depth: int = 0) -> Fault:
    """The first fault in the value at `start`: the standard parser's, or an earlier one."""
    earlier = forbidden_token(error.doc, start, error.pos, depth)
    return earlier or Fault("invalid-json", *_explain_syntax(error))


def forbidden_token(text: str, start: int, end: int, depth: int = 0) -> Fault | None:
    """The first fault that the standard parser lets through, in the value at `start`."""
    for match in _TOKEN.finditer(text, start, end):
        token = match[0]
        depth += (token in "[{") - (token in "]}")
        if depth > MAX_DEPTH:
            return Fault("too-deep", TOO_DEEP, start)
        if token.endswith("Infinity"):
            return Fault("invalid-json", _INFINITY, match.start())
        if match["number"] or (match["closed"] and "\\u" in token):
            try:
                decode(token)
            except PARSE_ERRORS:
                is_integer = token.lstrip("-").isdigit()  # SPEC.md, limit.integer
                return Fault("invalid-json", _NO_VALUE, start if is_integer else match.start())
    return None


def _explain_syntax(error: json.JSONDecodeError) -> tuple[str, int]:
    text, offset = error.doc, error.pos
    end = len(text.rstrip(" \t\r\n"))
    if "trailing comma" in error.msg:  # from Python 3.13, which points at the comma itself
        offset = len(text) - len(text[offset + 1 :].lstrip(" \t\r\n"))
    if offset >= end or error.msg.startswith("Unterminated"):
        return ENDS_TOO_SOON, max(end - 1, 0)
    for start, message in _INTRUDERS.items():
        if text.startswith(start, offset):
            return message, offset
    if text[offset] in "]}" and text[:offset].rstrip(" \t\r\n").endswith(","):
        return "JSON allows no comma before a closing bracket; remove it", offset
    return _ADVICE.get(error.msg, f"broken JSON: {error.msg.lower()}"), offset


_INTRUDERS: dict[str | tuple[str, ...], str] = {
    "```": FENCE_MESSAGE,
    CONFLICT_START: CONFLICT_MESSAGE,
    ("//", "/*", "#"): "JSON has no comments; remove this one",
    # The second form is the mark in text that was decoded as Latin-1, so that offsets count bytes.
    ("\ufeff", "\xef\xbb\xbf"): "a byte order mark stands here, as in joined files; remove it",
}
_ADVICE = {
    "Extra data": "more text follows the JSON value; remove it, or give each record its own line",
    "Expecting value": "expected a JSON value; text needs double quotes, and there are no comments",
    "Expecting ',' delimiter": 'expected a comma or a closing bracket; a " in text is written \\"',
    "Expecting property name enclosed in double quotes": "expected a key in double quotes",
    "Invalid control character at": "text holds a line break or tab; close it, or write \\n or \\t",
    "Invalid \\escape": "a backslash in text is written \\\\",
}
