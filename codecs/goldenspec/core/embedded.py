"""JSON, or a Python literal, held in a string or a table cell."""

import re
from contextlib import suppress
from typing import Any

import msgspec

from goldenspec.core import json_text
from goldenspec.core.batch import Location
from goldenspec.core.columns import Column
from goldenspec.core.limits import TOO_DEEP
from goldenspec.problems import show


class Embedded(msgspec.Struct):
    """A parsed text: its value, the JSON that gave it, and the tolerated forms that it used."""

    value: Any
    json: bytes
    is_python: bool
    has_nan: bool


def parse(text: str, decode: Any = json_text.decode) -> Embedded | None:
    """Raises RecursionError for a text that is nested too deeply to parse."""
    for is_python in (False, True):
        source = _literal_to_json(text) if is_python else text.encode()
        if source is not None:
            without_nan = json_text.replace_nan(source)
            with suppress(msgspec.DecodeError):
                return Embedded(decode(without_nan), source, is_python, without_nan != source)
    return None


def write(value: Any) -> str:
    return json_text.encode(value).decode()


def parse_all(texts: Column, at: Location) -> Column:
    """The value of each text, which may be bytes. One that has none is reported, and gives None."""
    encoded = [text.encode() if type(text) is str else text for text in texts]
    try:
        values = list(map(json_text.decode, encoded))
    except json_text.PARSE_ERRORS:
        return [_parse_or_report(text.decode(), index, at) for index, text in enumerate(encoded)]
    if at.batch.checks_keys and json_text.may_repeat_keys(b"\n".join([*encoded, b""]), values):
        for index, text in enumerate(encoded):
            report_repeated_keys(text, index, at)
    return values


def report_repeated_keys(json: bytes, index: int, at: Location) -> None:
    for path in json_text.repeated_keys(json):
        at.report_inside("duplicate-key", index, path, json_text.REPEATED_KEY_MESSAGE)


def accept(parsed: Embedded, index: int, at: Location) -> Any:
    """The parsed value, once what is odd about its text has been reported."""
    if parsed.is_python:
        at.report("python-literal", [index], "this is a Python literal; write it as JSON")
    if parsed.has_nan:
        at.report("nan", [index], json_text.NAN_MESSAGE)
    if at.batch.checks_keys and json_text.may_repeat_keys(parsed.json, [parsed.value]):
        report_repeated_keys(parsed.json, index, at)
    return parsed.value


def unpacked(value: Any, decode: Any = json_text.decode) -> Any:
    """The array or object that a text holds, or else the value itself."""
    if isinstance(value, str | bytes):
        with suppress(RecursionError):
            parsed = parse(value if isinstance(value, str) else value.decode(), decode)
            if parsed and type(parsed.value) in (dict, list):
                return parsed.value
    return value


def _parse_or_report(text: str, index: int, at: Location) -> Any:
    try:
        if parsed := parse(text):
            return accept(parsed, index, at)
    except RecursionError:
        at.report("too-deep", [index], TOO_DEEP)
    else:
        fault = json_text.first_fault(text, at.depth)
        at.report(fault.code, [index], lambda _: f"{fault.message}: {show(text)}")
    return None


_ESCAPE = r"""\\(?:[\\'"abfnrtv]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|U0010[0-9a-fA-F]{4})"""  # noqa: E501
_TOKEN = re.compile(
    rf"""[ \t\r\n]*+(?:
        (?P<text>'[^'\\]*+(?:{_ESCAPE}[^'\\]*+)*'|"[^"\\]*+(?:{_ESCAPE}[^"\\]*+)*")
      | (?P<other>-?[0-9][0-9.eE+-]*+|[A-Za-z]++|.)
    )""",
    re.VERBOSE | re.DOTALL,
)
_CLOSERS = {"[": "]", "(": ")", "{": "}"}
_JSON_FOR = {"True": "true", "False": "false", "None": "null", "nan": "NaN", "(": "[", ")": "]"}


def _literal_to_json(literal: str) -> bytes | None:
    """JSON text that parses if the Python literal is valid, or None if it cannot be one.

    `ast.literal_eval` would take far more memory than the text, and would join NumPy's
    `['a' 'b']` into one string.
    """
    literal = literal.strip(" \t\r\n")
    if not literal.startswith(("[", "{", "(")):
        return None
    output = bytearray()
    closers: list[str] = []  # one for each bracket that is open
    for match in _TOKEN.finditer(literal):
        if text := match["text"]:
            try:
                token = msgspec.json.encode(_unquote(text))
            except UnicodeEncodeError:
                return None
        elif (other := match["other"]) in "'\"" or (other in ")]}" and [other] != closers[-1:]):
            return None
        else:
            token = _JSON_FOR.get(other, other).encode()
        if token in b"]}" and output.endswith(b",") and not output.endswith((b"[,", b"{,")):
            output.pop()
        elif bytes(output[-1:]) + token[:1] in (b'""', b"}{") and closers[-1:] != ["}"]:
            output += b","
        elif token[:1].isalnum():
            output += b" "  # keeps `1 2` from becoming `12`
        output += token
        if token in (b"[", b"{"):
            closers.append(_CLOSERS[match["other"]])
        elif token in (b"]", b"}"):
            closers.pop()
    return bytes(output)


def _unquote(text: str) -> str:
    body = text[1:-1]
    if "\\" not in body:
        return body
    return body.encode("latin-1", "backslashreplace").decode("unicode_escape")
