"""Turns the numbers, booleans and dates that a person typed back into text."""

import re
from collections.abc import Callable
from datetime import datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache, partial
from math import isfinite
from typing import NamedTuple

from goldenspec.problems import needs_extra

_PLAIN_FORMATS = (0, 49, "General", "@")
_ASIAN_DATES = (*range(27, 37), *range(50, 59))  # built in, but not in openpyxl's list
_LONGEST_FORMAT = 255
_TOKEN = re.compile(
    r"""(?P<digits>[0#?]+(?:,[0#?]+)*)
    | (?P<fraction>\.[0#?]*)
    | "(?P<quoted>[^"]*)" | \\(?P<escaped>.) | \[\$(?P<currency>[^\]-]*)[^\]]*\]
    | [_*]. | \[[A-Za-z]+[0-9]*\]  # padding and colours
    | (?P<unsupported>[\[,/@A-Za-z])  # conditions, scaling, fractions and exponents
    | (?P<symbol>.)""",
    re.VERBOSE | re.DOTALL,
)


class Typed(NamedTuple):
    """A cell that is not text: `shown` for a column of text, `json` for one of values."""

    shown: str
    json: str


def boolean(stored: str) -> Typed:
    word = {"1": "true", "true": "true", "0": "false", "false": "false"}[stored.strip()]
    return Typed(word.upper(), word)


def iso_date(stored: str) -> str:
    return re.sub(r"T00:00:00(\.0+)?Z?$", "", stored)


def number(stored: str, format: str | int, *, calculated: bool, from_1904: bool) -> str | Typed:
    value = _decimal(stored, calculated)
    plain = _plain(value)
    if format in _PLAIN_FORMATS or "e" in plain:
        return plain
    return _renderer(format, from_1904)(value)


def _decimal(stored: str, calculated: bool) -> Decimal:
    real = float(stored)
    if not isfinite(real):
        raise ValueError(f"{stored} is not a number")
    if stored.removeprefix("-").isdigit():
        return Decimal(stored)
    # Excel shows 15 digits, which hides the noise of arithmetic: 0.1 + 0.2 is 0.3.
    return Decimal(f"{real:.15g}" if calculated else repr(real)).normalize()


def _plain(value: Decimal) -> str:
    return f"{value:f}" if abs(value.adjusted()) <= 20 else f"{value:e}"


@lru_cache(maxsize=1024)
def _renderer(format: str | int, from_1904: bool) -> Callable[[Decimal], str | Typed]:
    # openpyxl is imported late because that takes longer than reading most sheets.
    with needs_extra("xlsx"):
        from openpyxl.styles import numbers
        from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

    if isinstance(format, int):
        format = numbers.BUILTIN_FORMATS.get(14 if format in _ASIAN_DATES else format, "General")
    code = str(format)[:_LONGEST_FORMAT]
    if not numbers.is_date_format(code):
        return _Pattern(code).render
    epoch = MAC_EPOCH if from_1904 else WINDOWS_EPOCH
    convert = partial(from_excel, epoch=epoch, timedelta=numbers.is_timedelta_format(code))
    return partial(_date_or_time, convert)


def _date_or_time(convert: Callable[[float], datetime | time | timedelta], value: Decimal) -> str:
    try:
        moment = convert(float(value))
    except (OverflowError, ValueError):  # out of the range of dates, where Excel shows ####
        return _plain(value)
    if isinstance(moment, timedelta):
        hours, rest = divmod(abs(moment), timedelta(hours=1))
        minutes_and_seconds = _iso((datetime.min + rest).time()).partition(":")[2]
        return f"{_sign(value)}{hours}:{minutes_and_seconds}"
    return iso_date(_iso(moment)) if value >= 0 else _plain(value)


def _sign(value: Decimal) -> str:
    return "-" if value < 0 else ""


def _iso(moment: datetime | time) -> str:
    return moment.isoformat(timespec="milliseconds" if moment.microsecond else "seconds")


class _Pattern:
    """A number format's zeros, separators, percent sign and units. It never rounds."""

    def __init__(self, code: str) -> None:
        # What comes before the decimal point: literal text, or None where a digit goes.
        self._before: list[str | None] = []
        self._after = ""
        self._zeros = self._decimals = self._shift = 0
        self._grouped = self._has_point = False
        self._supported = True
        for token in _TOKEN.finditer(code):
            if token[0] == ";":  # the sections for negative numbers and zero only decorate
                break
            if token.lastgroup:
                self._add(token.lastgroup, token[token.lastgroup])
        while self._before and self._before[-1] is not None:
            self._after = f"{self._before.pop()}{self._after}"

    def _add(self, kind: str, text: str) -> None:
        if kind == "unsupported" or (self._has_point and kind in ("digits", "fraction")):
            self._supported = False
        elif kind == "digits":
            self._before += [None] * len(text.replace(",", ""))
            self._zeros += text.count("0")
            self._grouped |= "," in text
        elif kind == "fraction":
            self._has_point, self._decimals = True, text.count("0")
        else:
            if kind == "symbol" and text == "%":
                self._shift += 2
            if self._has_point:
                self._after += text
            else:
                self._before.append(text)

    def render(self, value: Decimal) -> str | Typed:
        if not (self._supported and self._before):
            return _plain(value)
        whole, _, fraction = f"{abs(value).scaleb(self._shift):f}".partition(".")
        whole = f"{int(whole):,}" if self._grouped else str(int(whole)).zfill(self._zeros)
        fraction = fraction.rstrip("0").ljust(self._decimals, "0")
        point = "." if fraction else ""
        text = f"{self._fill(whole)}{point}{fraction}{self._after}".strip()
        return Typed(_sign(value) + text, _plain(value))

    def _fill(self, digits: str) -> str:
        """Put one digit in each slot, from the right. The first slot takes all that remain."""
        first_slot = self._before.index(None)
        filled = ""
        for index, literal in reversed(list(enumerate(self._before))):
            if literal is not None:
                filled = literal + filled
            elif index == first_slot:
                filled = digits + filled
            else:
                filled = digits[-1:] + filled
                digits = digits[:-1]
        return filled
