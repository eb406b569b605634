"""What a scalar without quotes stands for, outside a text field.

It is null, a flag or a number as in YAML 1.2, where that loses nothing. So `no` and `2024-01-02`
are text, and so are `007`, `+47` and `0x1F`, which as integers would lose their spelling.
"""

import re
from math import isfinite
from types import NoneType
from typing import Any

from goldenspec.core.limits import MAX_INTEGER_LENGTH

TAG_PREFIX = "tag:yaml.org,2002:"
MAY_START_VALUE = frozenset(["", *"0123456789+-.~nNtTfF"])  # any other start makes it text

_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(
    r"(?P<whole>0|-?[1-9][0-9]*+)"
    r"|[-+]?(?=[0-9]*+[.eE])(?:[0-9]++(?:\.[0-9]*+)?|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"
)
_TAGGED_TYPES = {"null": (NoneType,), "bool": (bool,), "int": (int,), "float": (int, float)}


def plain_value(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if len(text) > MAX_INTEGER_LENGTH or not (number := _NUMBER.fullmatch(text)):
        return text
    if number["whole"]:
        return int(text)
    return real if isfinite(real := float(text)) else text


def fits_tag(text: str, tag: str) -> bool:
    """Only the tags of JSON's types are read. Any other would construct an object."""
    name = tag.removeprefix(TAG_PREFIX) if tag.startswith(TAG_PREFIX) else ""
    return name == "str" or type(plain_value(text)) in _TAGGED_TYPES.get(name, ())


def tagged_value(text: str, tag: str) -> Any:
    """The value of a scalar whose tag `fits_tag` has accepted."""
    if tag in ("!", TAG_PREFIX + "str"):
        return text
    value = plain_value(text)
    return plain_value(f"{text}.0") if type(value) is int and tag.endswith("float") else value
