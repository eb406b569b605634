"""Writes values as JSON, as Python literals or as joined text. The result may be invalid."""

import json
import re
from collections.abc import Callable
from typing import Any

Quote = Callable[[str], str]

_SURROGATE = re.compile("[\ud800-\udfff]")


class Token(str):
    """Text that stands in a file as it is, such as the spelling of a number."""


class Repeated(str):
    """A key that is equal only to itself, so that a dict can hold the same key twice."""

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other


def _fewest_escapes(text: str) -> str:
    return json.dumps(text, ensure_ascii=bool(_SURROGATE.search(text)))


def _only_escapes(text: str, case: Quote = str.lower) -> str:
    digits = case(text.encode("utf-16-be", "surrogatepass").hex())
    return '"' + re.sub("....", r"\\u\g<0>", digits) + '"'


QUOTES: tuple[Quote, ...] = (
    *(_fewest_escapes,) * 4,
    json.dumps,
    lambda text: json.dumps(text).replace("/", r"\/"),
    _only_escapes,
    lambda text: _only_escapes(text, str.upper),
)


def as_json(value: Any, quote: Quote = _fewest_escapes, gap: str = "") -> str:
    """JSON, unless a token is broken, with `gap` after each bracket, comma and colon."""
    match value:
        case Token():
            return value
        case str():
            return quote(value)
        case dict():
            members = (f"{gap}{quote(k)}:{gap}{as_json(v, quote, gap)}" for k, v in value.items())
            return "{" + ",".join(members) + gap + "}"
        case list():
            return "[" + ",".join(gap + as_json(item, quote, gap) for item in value) + gap + "]"
    return json.dumps(value)


def as_python(value: Any, comma: str) -> str:
    match value:
        case dict():
            return "{" + ", ".join(f"{k!r}: {as_python(v, comma)}" for k, v in value.items()) + "}"
        case list():
            return "[" + comma.join(as_python(item, comma) for item in value) + "]"
    return value if type(value) is Token else repr(value)


def as_joined(items: list[Any]) -> str | None:
    """The joined text of a list, if it has only texts and chunks with a source."""
    pieces = []
    for item in items:
        match item:
            case {"context": str(context), "source": str(source)}:
                pieces.append(f"deepeval_source={source},deepeval_context={context}")
            case str():
                pieces.append(item)
            case _:
                return None
    return "|".join(pieces)
