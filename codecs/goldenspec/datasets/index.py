"""What is kept of a dataset between passes: a few hashes of each golden."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from goldenspec.core import Batch, gc_paused
from goldenspec.datasets.identity import Keys
from goldenspec.datasets.sources import Source, readings_of
from goldenspec.io import as_one_dataset, to_dicts
from goldenspec.model import AnyGolden

_HELD_BYTES = 2**24  # a dataset up to this size stays in memory, and so is read only once


class Part(NamedTuple):
    """Consecutive goldens, starting at index `first`. Goldens from a list have no `batch`."""

    first: int
    goldens: list[AnyGolden]
    batch: Batch | None = None
    sheet: str | None = None

    def line(self, number: int) -> int | None:
        return self.batch.locator.locate(number - self.first, ()).line if self.batch else None


class Index(Keys):
    """The hashes of a dataset's goldens, and a way to read the goldens again.

    The dataset is either open files or a list of goldens. `watch` is called once with each part.
    """

    def __init__(
        self,
        sources: Iterable[Source] = (),
        goldens: Iterable[AnyGolden] = (),
        *,
        warn: bool = False,
        watch: Callable[[Part], None] = lambda _: None,
    ) -> None:
        super().__init__()
        self._sources, self._goldens = list(sources), list(goldens)
        to_dicts(self._goldens)  # refuses what is not a dataset
        self._held: list[Part] = []
        with gc_paused():
            for part in self._read(warn=warn):
                self.add(part.goldens)
                watch(part)
                self._held.append(part)
                if self.size > _HELD_BYTES:
                    self._held.clear()

    def parts(self) -> Iterator[Part]:
        """A pass over the dataset."""
        return iter(self._held) if self._held else self._read(warn=False)

    def find(self, numbers: Iterable[int]) -> Iterator[tuple[int, AnyGolden, Part]]:
        """The goldens with these numbers, in the dataset's order. Reading stops at the last one."""
        wanted, done = sorted({number for number in numbers if number >= 0}), 0
        for part in self.parts() if wanted else ():
            reached = bisect_left(wanted, part.first + len(part.goldens))
            for number in wanted[done:reached]:
                yield number, part.goldens[number - part.first], part
            done = reached
            if done == len(wanted):
                return

    def _read(self, *, warn: bool) -> Iterator[Part]:
        if self._goldens:
            yield Part(0, self._goldens)
        first, sources = 0, self._sources
        for source, reading in zip(sources, as_one_dataset(readings_of(sources)), strict=True):
            for batch in reading.batches(warn=warn):
                source.require_unchanged()
                yield Part(first, batch.goldens, batch, batch.report.sheet)
                first += len(batch.goldens)
