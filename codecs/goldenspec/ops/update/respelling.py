"""Tells what a spreadsheet may have done to a value, just by opening and saving it."""

import re
from decimal import Context, Decimal
from typing import Any

from goldenspec.core.json_text import is_same

_NUMBER = re.compile(
    r"[$€£]? ?([+-]?(?=\.?[0-9])[0-9]{0,40}\.?[0-9]{0,40}(?:e[+-]?[0-9]{1,3})?) ?[$€£]?(%?)"
)
_THOUSANDS = re.compile(r"(?<=[0-9]),(?=[0-9]{3}(?![0-9]))")
_DIGITS_SHOWN = 10  # a spreadsheet rounds a longer number
# pandas reads a long number as a float, and not always as the nearest one.
FLOAT_ERROR = Decimal("1e-15")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_DATE_PART = re.compile(rf"[0-9]{{1,4}}|(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}")
_UNSAFE = re.compile(r"[?\x80-\U0010ffff]+")
_LONGEST_CELL = 32_767
_ERROR = re.compile(r"#[A-Z/0]+[?!]|#N/A|Err:[0-9]+")


def is_respelled(old: Any, new: Any) -> bool:
    """Whether `new` equals `old`, or may be a spreadsheet's version of it. Both are JSON values."""
    if type(old) is type(new) is dict:
        return old.keys() == new.keys() and all(is_respelled(old[key], new[key]) for key in old)
    if type(old) is type(new) is list:
        return len(old) == len(new) and all(map(is_respelled, old, new))
    if not {type(old), type(new)} <= {str, int, float, bool}:
        return is_same(old, new)
    old, new = (re.sub(r"\r\n?", "\n", str(value)) for value in (old, new))
    # UTF-8 read as another encoding, a formula guard shown as text, and a text cut to fit a cell.
    altered = old.encode().decode("cp1252", "replace"), "'" + old, old[:_LONGEST_CELL]
    if new in (old, *altered) or _ERROR.fullmatch(new) or _has_lost_letters(old, new):
        return True
    old, new = old.strip().lower(), new.strip().lower()
    if old in ("true", "false"):  # pandas makes numbers of the booleans in a column with a blank
        return new in (old, "0", "1", "0.0", "1.0")
    if _is_same_number(old, new) or _is_same_date(old, new):
        return True
    return _may_be_computed(old) and bool(_NUMBER.fullmatch(new))


def _may_be_computed(text: str) -> bool:
    """Whether a spreadsheet may make a number of a text, as of a date, `(5)` or `1 1/2`."""
    is_number = _NUMBER.fullmatch(_THOUSANDS.sub("", text).replace(".", ""))  # or a version
    has_words = any(map(str.isalpha, _DATE_PART.sub("", text)))
    return any(map(str.isdigit, text)) and not (is_number or has_words)


def _has_lost_letters(old: str, new: str) -> bool:
    """Whether an encoding that lacks some letters has put a mark in their place."""
    gained = sum(new.count(mark) - old.count(mark) for mark in "?\ufffd")
    return gained > 0 and not old.isascii() and _UNSAFE.sub("?", old) == _UNSAFE.sub("?", new)


def _is_same_number(old: str, new: str) -> bool:
    if _NUMBER.fullmatch(old) and new == old.replace(".", ","):
        return True
    first, second = (_NUMBER.fullmatch(_THOUSANDS.sub("", text)) for text in (old, new))
    if not (first and second) or set(new) & set("$€£") - set(old):
        return False
    was, now = (
        Decimal(found[1]).scaleb(-2 * len(found[2]), Context(prec=99)) for found in (first, second)
    )
    if {".", "e"} & set(new) and abs(was - now) <= abs(was) * FLOAT_ERROR:
        return True
    digits = len(second[1].lstrip("+-0.").partition("e")[0].replace(".", ""))
    if was == now or not (digits >= _DIGITS_SHOWN or "e" in new):
        return was == now
    kept = len(now.normalize(Context(prec=99)).as_tuple().digits)
    return (
        abs(was - now) < Decimal(10) ** (was.adjusted() + 1 - kept)
        and len(was.as_tuple().digits) > kept
    )


def _is_same_date(old: str, new: str) -> bool:
    """Whether both texts may be one date or time, though one may lack the year or the seconds."""
    if {old[-2:], new[-2:]} == {"am", "pm"}:
        return False
    parts, marks = [], []
    for text in old, new:
        found = _DATE_PART.findall(text)
        rest = _DATE_PART.sub("0", text)
        if (
            len(found) < 2
            or not re.fullmatch(r"0(?:[-/.:, t]*0)+(?: [ap]m|z)?", rest)
            or _NUMBER.fullmatch(text)
        ):
            return False
        numbers = (
            int(part) % 100 if part.isdigit() else _MONTHS.index(part[:3]) + 1 for part in found
        )
        parts.append(list(filter(None, numbers)))
        marks.append({*rest, any(map(str.isalpha, found))})
    shorter, longer = sorted(map(set, parts), key=len)
    return parts[0] == parts[1] or (marks[0] != marks[1] and shorter <= longer)
