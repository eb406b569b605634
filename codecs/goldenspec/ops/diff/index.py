"""What is kept of a dataset to match its goldens: a few hashes of each."""

from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from goldenspec.core import Batch
from goldenspec.core.columns import getter
from goldenspec.core.shapes import object_shape
from goldenspec.io import as_one_dataset, to_dicts
from goldenspec.model import AnyGolden
from goldenspec.ops.duplicates import comparable_lines
from goldenspec.ops.fields import ROLES
from goldenspec.ops.sources import Source, readings_of


class Files(NamedTuple):
    """The open files of one dataset."""

    sources: list[Source]
    in_folder: bool


class Part(NamedTuple):
    """Some goldens in a row. `first` is the number of the first, and a list has no `batch`."""

    first: int
    goldens: list[AnyGolden]
    batch: Batch | None = None


class Index:
    """Columns of 64-bit hashes, in which 0 stands for no value. Goldens are read again on demand.

    A changed golden has the hash of one of a million others once in 10**13 times.
    """

    def __init__(self, dataset: Files | list[AnyGolden], *, to_rewrite: bool = False) -> None:
        """With `to_rewrite`, files are read as `fmt` reads them."""
        self.dataset = dataset
        self._to_rewrite = to_rewrite
        self.contents, self.ids, self.names = array("q"), array("q"), array("q")
        self.questions, self.answers = array("q"), array("q")
        if not isinstance(dataset, Files):
            to_dicts(dataset)  # refuses what is not a dataset
        for part in self.parts(warn=not to_rewrite):
            if part.goldens:
                self._add(part.goldens)

    def __len__(self) -> int:
        return len(self.contents)

    def parts(self, *, warn: bool = False) -> Iterator[Part]:
        """A pass over the dataset."""
        if not isinstance(self.dataset, Files):
            yield Part(0, self.dataset)
            return
        first, sources = 0, self.dataset.sources
        for source, reading in zip(sources, as_one_dataset(readings_of(sources)), strict=True):
            if self._to_rewrite:
                reading.reader.keeps_spaced_text = True
            for batch in reading.batches(warn=warn):
                source.require_unchanged()
                yield Part(first, batch.goldens, batch)
                first += len(batch.goldens)

    def find(self, numbers: Iterable[int]) -> Iterator[tuple[int, AnyGolden, Part]]:
        """These goldens, in the dataset's order, from a pass that stops at the last."""
        wanted, done = sorted(set(numbers)), 0
        for part in self.parts() if wanted else ():
            reached = bisect_left(wanted, part.first + len(part.goldens))
            for number in wanted[done:reached]:
                yield number, part.goldens[number - part.first], part
            done = reached
            if done == len(wanted):
                return

    def _add(self, goldens: list[AnyGolden]) -> None:
        question, answer = ROLES[object_shape(type(goldens[0])).kind]
        self.contents.extend(map(hash, comparable_lines(goldens)))
        # The field's name keeps an input from matching a scenario.
        self.questions.extend([hash((question, text)) for text in getter(question)(goldens)])
        for column, field in (self.ids, "id"), (self.names, "name"), (self.answers, answer):
            column.extend([hash(text) if text else 0 for text in getter(field)(goldens)])


def repeated(column: Iterable[int]) -> set[int]:
    return {key for key, count in Counter(filter(None, column)).items() if count > 1}
