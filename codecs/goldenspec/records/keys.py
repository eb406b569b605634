"""Which field a key names, and which it nearly names."""

import re
from functools import cache, lru_cache

from goldenspec.shapes import Field, Object

_FOLD = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz", " \t\r\n\u00a0_-")
_LONGEST_MISSPELLING = 40
_CLOSE_LIKENESS, _FAIR_LIKENESS, _LIKE_WORD = 0.9, 0.85, 0.75
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+|[0-9]+")


def fold(key: str) -> str:
    """What all the spellings of a key have in common."""
    return key.translate(_FOLD)


def field_named(shape: Object, key: str) -> Field | None:
    return shape.fields.get(key) or _folded_fields(shape).get(fold(key))


def resembles(key: str, name: str, *, cutoff: float) -> bool:
    """Whether a key could be a slip of the fingers for a field's name."""
    return len(key) <= _LONGEST_MISSPELLING and _similarity(fold(key), fold(name)) >= cutoff


@lru_cache(maxsize=1024)
def nearly_named(shape: Object, key: str) -> tuple[str, ...]:
    """The optional fields that an unknown key may have been meant as."""
    optional = (name for name, field in shape.fields.items() if not field.required)
    return tuple(name for name in optional if _is_near_miss(key, name))


def _is_near_miss(key: str, name: str) -> bool:
    """Keys share long words, so a likeness that is only fair must hold word by word."""
    if not resembles(key, name, cutoff=_FAIR_LIKENESS):
        return False
    words, meant = _WORD.findall(key), name.split("_")
    return resembles(key, name, cutoff=_CLOSE_LIKENESS) or (
        len(words) == len(meant)
        and all(resembles(a, b, cutoff=_LIKE_WORD) for a, b in zip(words, meant, strict=True))
    )


def shell_word(text: str) -> str:
    """Quote an argument that a message suggests, so that it can be pasted."""
    return text if re.fullmatch(r"[\w=.-]+", text) else "'" + text.replace("'", "'\\''") + "'"


def _similarity(key: str, name: str) -> float:
    if abs(len(key) - len(name)) > 3 or len(set(key) ^ set(name)) > 3:
        return 0
    if sorted(key) == sorted(name) and sum(a != b for a, b in zip(key, name, strict=True)) == 2:
        return 1  # two letters swapped
    from difflib import SequenceMatcher

    return SequenceMatcher(None, key, name).ratio()


@cache
def _folded_fields(shape: Object) -> dict[str, Field]:
    return {
        fold(key): field
        for field in shape.fields.values()
        for key in (field.name, field.deepeval_key or field.name)
    }
