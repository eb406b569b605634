"""The conditions of `where`, each of which tests the value at a path."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping
from itertools import compress
from typing import Any

from goldenspec.core.paths import FieldPath, as_number, as_text, is_filled, items, plain
from goldenspec.model import AnyGolden
from goldenspec.problems import Problem, show, show_all, warn

Where = str | Iterable[str]

# The first sign that has a fitting value after it ends the path, so a key may hold " in " or ">".
_CONDITION = re.compile(
    r"""(?P<path>.*?) (?:
        (?P<spaces>[ ]*) (?P<bang>!?) (?P<sign>==?|~) (?P<text>.*)
      | (?P<order>[<>]=?) (?P<bound>[^=~]*)
      | [ ] (?P<not>not[ ])? in [ ]* (?P<choices>\[.*\]|\(.*\)) [ ]*
    )""",
    re.DOTALL | re.VERBOSE,
)
_CHOICE = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|([^,]*?))\s*(?:,|\Z)""")
_QUOTED = re.compile(r"""(["'])(.*)\1""", re.DOTALL)
_SECOND_CONDITION = re.compile(
    r"(?i) (?:and|or|&&|\|\|) [\w.]+ ?(?:!?[=~]|[<>]|(?:not )?in ?[\[(])"
)
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Conditions:
    """Raises ValueError for a text that is no condition."""

    def __init__(self, where: Where) -> None:
        if isinstance(where, Mapping):
            raise TypeError('where takes texts such as "topic=fees", not a dict')
        self.texts = (where,) if isinstance(where, str) else tuple(where)
        self._any_matched = False
        self._all = list(map(_Condition, self.texts))

    def __bool__(self) -> bool:
        return bool(self._all)

    @property
    def are_known(self) -> bool:
        """Whether every path has been seen to fit the goldens."""
        return all(condition.path.is_known for condition in self._all)

    def matching(self, goldens: list[AnyGolden]) -> list[AnyGolden]:
        """The goldens that meet every condition."""
        if not self._all:
            return goldens
        verdicts = [condition.test(goldens) for condition in self._all]
        found = list(compress(goldens, map(all, zip(*verdicts, strict=True))))
        self._any_matched |= bool(found)
        return found

    def end(self, file: str | None, *, expects_some: bool = True) -> None:
        """Raises DatasetError for a path that no golden had."""
        for condition in self._all:
            if condition.asks_for_absence:
                condition.path.warn_if_unknown(file)
            else:
                condition.path.require_known(file)
            condition.path.warn_of_non_numbers(file)
        if self._all and expects_some and not self._any_matched:  # pytest would skip the tests
            message = f"no golden meets {show_all(self.texts)}; a value must match exactly"
            warn(Problem("no-match", "warning", message, file))


class _Condition:
    def __init__(self, text: str) -> None:
        self._holds: Callable[[Any], bool] | None = None  # None asks only for a value
        match = _CONDITION.fullmatch(text)
        if match is None:
            path, self._negated = text.removeprefix("!"), text.startswith("!")
        else:
            path, self._negated = match["path"], bool(match["bang"] or match["not"])
            wanted = match["text"].lstrip(" ") if match["spaces"] else match["text"]
            if match["order"]:
                self._holds = self._in_order(match["order"], match["bound"].strip())
            elif match["choices"]:
                self._holds = _is_among(_choices(match["choices"]))
            elif match["sign"] == "~":
                folded = wanted.casefold()
                self._holds = lambda value: _contains(plain(value), folded)
            elif wanted not in ("", '""', "''"):
                self._holds = _is_among(_spellings(wanted))
            else:  # equal to nothing is absent
                self._negated = not self._negated
        self.path = FieldPath(path.strip())
        self.asks_for_absence = self._negated and self._holds is None

    def test(self, goldens: list[AnyGolden]) -> list[bool]:
        if self._holds:
            found = map(self._holds, self.path.values(goldens))
        else:
            found = map(is_filled, self.path.find_in(goldens))
        return list(map(operator.not_, found) if self._negated else found)

    def _in_order(self, sign: str, text: str) -> Callable[[Any], bool]:
        holds, bound = _ORDERS[sign], as_number(text)
        if bound is None:
            raise ValueError(f"{sign} needs a number such as 0.5, and {show(text)} is none")
        return lambda value: any(holds(number, bound) for number in self.path.numbers(value))


def _spellings(text: str) -> list[str]:
    """What the value after = may mean. Misread after !=, it would keep every golden unnoticed."""
    if (quoted := _QUOTED.fullmatch(text)) and quoted[1] not in quoted[2]:
        return [text, quoted[2]]
    return [_unquoted(text)]


def _unquoted(text: str) -> str:
    if _SECOND_CONDITION.search(text):
        raise ValueError(
            f"{show(text)} looks like more than one condition; give each on its own, "
            "or put the value in quotes"
        )
    return text


def _choices(text: str) -> list[str]:
    """The values of `[a, b, "c, d"]`."""
    found = _CHOICE.findall(text[1:-1])
    return list(
        filter(None, (double or single or _unquoted(bare) for double, single, bare in found))
    )


def _is_among(texts: list[str]) -> Callable[[Any], bool]:
    """Text must match exactly, and a number by its value. A spreadsheet writes `true` as TRUE."""
    exact = set(texts)
    flags = {text.casefold() for text in texts} & {"true", "false"}
    numbers = {as_number(text) for text in texts if text.casefold() not in flags}

    def is_one(value: Any) -> bool:
        if type(value) in (int, float):
            return value in numbers
        text = as_text(value)
        return text in exact or (bool(flags) and text.casefold() in flags)

    return lambda value: is_one(value) if type(value) is str else any(map(is_one, items(value)))


def _contains(value: Any, folded: str) -> bool:
    if isinstance(value, dict | list):
        inner = value.values() if isinstance(value, dict) else value
        return any(_contains(each, folded) for each in inner)
    return value is not None and folded in as_text(value).casefold()
