"""Picks goldens to look at."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Unpack, cast

from goldenspec.core import ReadKeywords, Where, purposes
from goldenspec.datasets.select import Selection, batches_of
from goldenspec.datasets.sources import GoldenList, is_file
from goldenspec.formats import File, name_of
from goldenspec.io import Reading, files_of
from goldenspec.model import AnyGolden
from goldenspec.notebook import goldens_html


class Goldens(list[AnyGolden]):
    """A list that a notebook displays as a table, or in full if it has one golden."""

    def _repr_html_(self) -> str:
        return goldens_html(self)


def show(
    source: File | Iterable[AnyGolden],
    *,
    where: Where = (),
    head: int | None = None,
    sample: int | None = None,
    seed: int = 0,
    **options: Unpack[ReadKeywords],
) -> Goldens:
    """The selected goldens of a file, a folder or a list. `head` reads only as far as it must."""
    selection = Selection(where, head, sample, seed)
    return Goldens(chain.from_iterable(selected(source, selection, options)))


def selected(
    source: File | Iterable[AnyGolden],
    selection: Selection,
    options: ReadKeywords,
    is_excluded: Callable[[str], bool] = lambda _: False,
) -> Iterator[list[AnyGolden]]:
    if is_file(source):
        readings = (Reading(file, **options) for file in files_of(source, options, is_excluded))
        return selection.apply(batches_of(readings), name_of(source))
    goldens = GoldenList(cast(Iterable[AnyGolden], source), options.get("kind"))
    return selection.apply(batches_of([goldens.reading(purposes.STREAM)]), None)
