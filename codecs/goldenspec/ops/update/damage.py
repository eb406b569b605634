"""Tells why a returned value may be damage, and not an edit.

These doubts only hold a value back. `is_respelled` also lets two values count as the same, as in
the check for a conflict, so a guess that is added there can overwrite newer work.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

from goldenspec.core.json_text import is_same
from goldenspec.formats.csv.syntax import guard, unguard
from goldenspec.formats.xlsx.package import escape
from goldenspec.ops.update.respelling import FLOAT_ERROR, is_respelled

_JSON_ERROR = Decimal("5e-11")  # pandas writes ten decimal places in JSON
_TIME_MARK = re.compile(r"(?<=[0-9])(?:t(?=[0-9]{2}:)|(?<=[:.0-9][0-9]{2})z$)", re.IGNORECASE)
# pandas drops these from the start of a workbook's cell.
_LINK_KIND = re.compile(r"\A(?:mailto|internal|external):")


def differences(old: Any, new: Any) -> Iterator[tuple[Any, Any]]:
    """The pairs of values that differ, as deep in two JSON values as they can be paired."""
    if type(old) is type(new) is dict:
        for key in filter(new.__contains__, old):
            yield from differences(old[key], new[key])
    elif type(old) is type(new) is list and len(old) == len(new):
        for pair in zip(old, new, strict=True):
            yield from differences(*pair)
    elif not is_same(old, new):
        yield old, new


def may_be_damaged(old: Any, new: Any) -> bool:
    """Whether a spreadsheet or pandas may have made `new` of `old`. Both are JSON values."""
    if is_respelled(old, new):
        return True
    if type(old) in (list, dict):
        return bool(new == str(old))
    if type(old) is str and (
        new == _LINK_KIND.sub("", old) or is_respelled(_TIME_MARK.sub(" ", old), new)
    ):
        return True
    with suppress(ArithmeticError):  # one of them is no number
        was, now = Decimal(str(old)), Decimal(str(new))
        return was.is_finite() and abs(was - now) <= max(abs(was) * FLOAT_ERROR, _JSON_ERROR)
    return False


def has_leftover_escape(old: Any, new: Any) -> bool:
    """Whether `new` has an escape that a sheet gives `old`, which another program did not undo."""
    if type(old) is type(new) is list:
        return any(map(has_leftover_escape, old, new))
    if not type(old) is type(new) is str:
        return False
    has_guard = guard(old, formulas=True) != old and unguard(new) != new
    return has_guard or any(escape(c) in new for c in set(old) if escape(c) != c)
