"""Chooses goldens from a stream, for `show`, `convert` and `stats`."""

import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from heapq import nsmallest
from itertools import chain, compress
from typing import Any

import msgspec

from goldenspec.core.paths import FieldPath, as_text, is_filled, items, plain
from goldenspec.io import Reading, as_one_dataset
from goldenspec.model import AnyGolden

Batches = Generator[list[AnyGolden], None, None]

_COMPARISON = re.compile(r"(.*?)( *)(!?)(==?|~)(.*)", re.DOTALL)
_SAMPLE_BATCH = 2048


class Selection:
    """The goldens that meet every condition, or the first `head` or a `sample` of those."""

    def __init__(
        self,
        where: str | Iterable[str] = (),
        head: int | None = None,
        sample: int | None = None,
        seed: int = 0,
    ) -> None:
        if head is not None and sample is not None:
            raise ValueError("give either head or sample, not both")
        if min(head or 0, sample or 0, seed) < 0:
            raise ValueError("head, sample and seed cannot be negative")
        self._conditions = list(map(_Condition, [where] if isinstance(where, str) else where))
        self._head, self._sample, self._seed = head, sample, seed
        self.takes_all = not self._conditions and head is None and sample is None

    def apply(self, batches: Batches, file: str | None) -> Iterator[list[AnyGolden]]:
        """Raises DatasetError, at the end, for a path that no golden has."""
        chosen = self._matching(batches, file)
        return chosen if self._sample is None else _sampled(chosen, self._sample, self._seed)

    def _matching(self, batches: Batches, file: str | None) -> Iterator[list[AnyGolden]]:
        room = self._head
        with closing(batches):
            for goldens in batches:
                if verdicts := [condition.test(goldens) for condition in self._conditions]:
                    goldens = list(compress(goldens, map(all, zip(*verdicts, strict=True))))
                if room is not None:
                    goldens = goldens[:room]
                    room -= len(goldens)
                yield goldens
                if room == 0 and all(condition.path.is_known for condition in self._conditions):
                    break
        for condition in self._conditions:
            condition.check_path(file)


def batches_of(readings: Iterable[Reading], *, warn: bool = True) -> Batches:
    """The goldens of one dataset. Closing it early gives the warnings about what was read."""
    for reading in as_one_dataset(readings):
        for batch in reading.batches(warn=warn):
            try:
                yield batch.goldens
            except GeneratorExit:
                if warn:
                    reading.report.emit_warnings()
                raise


class _Condition:
    """PATH=VALUE, PATH~TEXT or PATH. A ! before the sign, or before a lone path, negates it."""

    def __init__(self, text: str) -> None:
        if match := _COMPARISON.fullmatch(text):
            path, spaces, negated, sign, wanted = match.groups()
            self._wanted = wanted.lstrip(" ") if spaces else wanted
            self._sign, self._negated = sign[0], bool(negated)
            if not self._wanted and self._sign == "=":  # equal to nothing is absent
                self._sign, self._negated = "", not negated
        else:
            path = text.removeprefix("!")
            self._wanted, self._sign, self._negated = "", "", path != text
        self.path = FieldPath(path.strip())
        self._folded = self._wanted.casefold()
        self._number: float | None
        try:
            self._number = msgspec.json.decode(self._wanted.encode(), type=int | float)
        except (msgspec.DecodeError, UnicodeError):
            self._number = None

    def test(self, goldens: list[AnyGolden]) -> list[bool]:
        if self._sign == "=":
            found = [any(map(self._equals, items(value))) for value in self.path.values(goldens)]
        elif self._sign == "~":
            found = [self._contains(plain(value)) for value in self.path.values(goldens)]
        else:
            found = list(map(is_filled, self.path.find_in(goldens)))
        return [each != self._negated for each in found]

    def check_path(self, file: str | None) -> None:
        if self._negated and not self._sign:
            self.path.warn_if_unknown(file)
        else:
            self.path.require_known(file)

    def _equals(self, value: Any) -> bool:
        if type(value) in (int, float):
            return bool(value == self._number)
        if self._folded in ("true", "false"):  # a spreadsheet writes TRUE
            return as_text(value).casefold() == self._folded
        return as_text(value) == self._wanted

    def _contains(self, value: Any) -> bool:
        if isinstance(value, dict | list):
            return any(map(self._contains, value.values() if isinstance(value, dict) else value))
        return value is not None and self._folded in as_text(value).casefold()


def _sampled(batches: Iterable[list[AnyGolden]], size: int, seed: int) -> Iterator[list[AnyGolden]]:
    """Each golden draws a number, and the lowest win. Only the winners so far are held."""
    from random import Random

    draw = Random(seed).random  # the one method whose results every Python version keeps
    numbered = enumerate(chain.from_iterable(batches))
    drawn = ((draw(), number, golden) for number, golden in numbered)
    winners = sorted(nsmallest(size or 1, drawn)[:size], key=lambda winner: winner[1])
    for start in range(0, len(winners), _SAMPLE_BATCH):
        yield [golden for _, _, golden in winners[start : start + _SAMPLE_BATCH]]
