"""Chooses goldens from a stream, and fields of them, for the commands."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from heapq import nsmallest
from itertools import chain

from goldenspec.core import Conditions, Where
from goldenspec.core.paths import FieldPath, find_in_model
from goldenspec.io import Reading, as_one_dataset
from goldenspec.model import AnyGolden

Batches = Generator[list[AnyGolden], None, None]

_SAMPLE_BATCH = 2048


class Selection:
    """The goldens that meet every condition, or the first `head` or a `sample` of those."""

    def __init__(
        self,
        where: Where = (),
        head: int | None = None,
        sample: int | None = None,
        seed: int = 0,
    ) -> None:
        if head is not None and sample is not None:
            raise ValueError("give either head or sample, not both")
        if min(head or 0, sample or 0, seed) < 0:
            raise ValueError("head, sample and seed cannot be negative")
        self._conditions = Conditions(where)
        self._head, self._sample, self._seed = head, sample, seed
        self.arguments = self._conditions.texts, head, sample, seed
        self.takes_all = not self._conditions and head is None and sample is None

    def apply(self, batches: Batches, file: str | None) -> Iterator[list[AnyGolden]]:
        """Raises DatasetError, at the end, for a path that no golden has."""
        chosen = self._matching(batches, file)
        return chosen if self._sample is None else _sampled(chosen, self._sample, self._seed)

    def _matching(self, batches: Batches, file: str | None) -> Iterator[list[AnyGolden]]:
        room = self._head
        with closing(batches):
            for goldens in batches:
                goldens = self._conditions.matching(goldens)
                if room is not None:
                    goldens = goldens[:room]
                    room -= len(goldens)
                yield goldens
                if room == 0 and self._conditions.are_known:
                    break
        self._conditions.end(file, expects_some=False)


def field_paths(fields: str | Iterable[str]) -> list[FieldPath]:
    """The paths of a list of names, or of one text with commas between them."""
    names = map(str.strip, fields.split(",")) if isinstance(fields, str) else fields
    # A field is written under its own name, however it was spelled.
    found = {name: find_in_model(name) for name in names}
    own = (
        str(each.keys[0]) if each.is_field and len(each.keys) == 1 and not each.unwritable else name
        for name, each in found.items()
    )
    if not (paths := list(map(FieldPath, dict.fromkeys(own)))):
        raise ValueError("name at least one field")
    return paths


def batches_of(readings: Iterable[Reading], *, warn: bool = True) -> Batches:
    """The goldens of one dataset, in batches. If closed early, it emits the warnings so far."""
    for reading in as_one_dataset(readings):
        for batch in reading.batches(warn=warn):
            try:
                yield batch.goldens
            except GeneratorExit:
                if warn:
                    reading.report.emit_warnings()
                raise


def _sampled(batches: Iterable[list[AnyGolden]], size: int, seed: int) -> Iterator[list[AnyGolden]]:
    """Each golden draws a number, and the lowest win. Only the winners so far are held."""
    from random import Random

    draw = Random(seed).random  # the only method whose results are stable across Python versions
    numbered = enumerate(chain.from_iterable(batches))
    drawn = ((draw(), number, golden) for number, golden in numbered)
    winners = sorted(nsmallest(size or 1, drawn)[:size], key=lambda winner: winner[1])
    for start in range(0, len(winners), _SAMPLE_BATCH):
        yield [golden for _, _, golden in winners[start : start + _SAMPLE_BATCH]]
