"""Finds the numbers in a file that a rewrite would round, as a 64-bit float cannot hold them."""

import re
from collections.abc import Iterator
from decimal import Context, Decimal
from math import isfinite
from typing import Any

from goldenspec.core import Batch, json_text
from goldenspec.problems import Path

# A \u escape is matched so that its digits do not join a number after it.
_NUMBER = re.compile(r"\\u[0-9a-fA-F]{4}|((?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)")
_DECIMAL_COMMA = re.compile(r"\s*[+-]?([0-9]*,[0-9]*(?:[eE][+-]?[0-9]+)?)\s*")
_DIGITS_TO_ZEROS = bytes.maketrans(b"123456789E", b"000000000e")


def rounded_numbers(batch: Batch) -> Iterator[tuple[int, Path, str]]:
    """The row, path and text of one such number in each record that has any.

    Digits that are read as text do not count, since a rewrite keeps them.
    """
    for row, golden in zip(batch.rows, batch.goldens, strict=True):
        record = batch.locator.as_spelled(row)
        if _may_have_rounded_number(before := json_text.encode(record)):
            after = json_text.encode(golden)
            lost = [
                (path, number, text)
                for path, text in _texts(record, ())
                for number in filter(_is_rounded, _numbers(text))
                if after.count(number.encode()) < before.count(number.encode())
            ]
            if lost:
                # The same digits may also be in a text that is kept. Prefer one that is not.
                path, number, _ = min(lost, key=lambda case: json_text.encode(case[2]) in after)
                yield row, path, number


def _may_have_rounded_number(text: bytes) -> bool:
    """A quick test: a float holds any 15 digits, unless the exponent has three."""
    zeros = text.translate(_DIGITS_TO_ZEROS, b".,")
    return b"0" * 16 in zeros or b"0e-000" in zeros


def _texts(value: Any, path: Path) -> Iterator[tuple[Path, str]]:
    if isinstance(value, str | bytes):
        yield path, value if isinstance(value, str) else value.decode()
    elif isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(item, (*path, step))


def _numbers(text: str) -> list[str]:
    """The numbers with a fraction or an exponent. Integers are never rounded, so are left out."""
    if whole_cell := _DECIMAL_COMMA.fullmatch(text):
        return [whole_cell[1]]
    return [number for number in _NUMBER.findall(text) if number and not number.isdigit()]


def _is_rounded(number: str) -> bool:
    number = "0" + number.replace(",", ".")
    if not isfinite(nearest := float(number)):
        return False  # the reader refuses it, unless it is text
    if nearest == 0:
        return bool(number.lower().partition("e")[0].strip("0."))
    exact = Decimal(number)
    # C and NumPy print a float with more digits than it needs: 0.10000000000000001 is 0.1.
    printed = Context(prec=len(exact.as_tuple().digits)).create_decimal_from_float(nearest)
    return exact not in (Decimal(repr(nearest)), printed)
