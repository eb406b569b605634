"""Picks goldens to look at."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Unpack, cast

from goldenspec.attachments import origins
from goldenspec.core import ReadKeywords, Where, purposes
from goldenspec.datasets.select import Selection, batches_of
from goldenspec.datasets.sources import GoldenList, is_file
from goldenspec.formats import File, name_of
from goldenspec.io import Reading, as_kind, files_of
from goldenspec.model import AnyGolden
from goldenspec.notebook import goldens_html
from goldenspec.selections import noted


class Goldens(list[AnyGolden]):
    """The result of `show`: a list that a notebook displays as a table, or one golden in full."""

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
    """Return a list of the selected goldens of a file, a folder or a list of goldens.

    - `where` is a condition, such as `"topic=fees"`, or several that must all hold.
    - `head` keeps only the first so many matches, and reads only as far as it must.
    - `sample` keeps so many matches at random, in their order. The same `seed` gives the same ones.
    - `options` are those of `load`.

    From a list, it returns the goldens themselves and not copies, so you can edit them. Save the
    whole list afterwards: as with any filtered list, saving the result writes only its goldens.

    A notebook displays the list as a table. Raises `DatasetError` if the data has errors, or if a
    condition names a path that is no field and that no golden has. Raises `ValueError` if both
    `head` and `sample` are given, or if a number is negative.
    """
    selection = Selection(where, head, sample, seed)
    if is_file(source):
        return Goldens(chain.from_iterable(selected(source, selection, options)))
    # Conditions see each golden as a file would hold it, but an edit must reach the original.
    given = as_kind(cast(Iterable[AnyGolden], source), options.get("kind"))
    copies = GoldenList(given, options.get("kind")).reading(purposes.STREAM).load()
    originals = dict(zip(map(id, copies), given, strict=True))
    chosen = chain.from_iterable(selection.apply((each for each in [copies]), None))
    return Goldens(originals[id(each)] for each in chosen)


def selected(
    source: File,
    selection: Selection,
    options: ReadKeywords,
    is_excluded: Callable[[str], bool] = lambda _: False,
) -> Iterator[list[AnyGolden]]:
    files = files_of(source, options, is_excluded)
    origins.note_loaded(files)
    readings = (Reading(file, **options) for file in files)
    chosen = selection.apply(batches_of(readings), name_of(source))
    return chosen if selection.takes_all else noted(chosen, files, options, selection.arguments)
