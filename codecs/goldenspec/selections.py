"""Remembers which goldens a program was given when it selected only some from a file.

Saving a selection over its file would drop all the others, so `save` asks here first.
"""

import os
from array import array
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from goldenspec.core import ReadKeywords
from goldenspec.formats import File, name_of
from goldenspec.model import AnyGolden, Golden


class Selections(NamedTuple):
    """`options` read the file. `given` has the hashes of the goldens that each selection gave."""

    options: ReadKeywords
    given: "dict[Hashable, array[int]]"

    def is_cut(self, old: Iterable[AnyGolden], new: Iterable[AnyGolden]) -> bool:
        """Whether a selection, or all of them together, left out goldens and `new` has none."""
        before, after = Counter(_hashes(old)), Counter(_hashes(new))
        each = list(map(Counter, self.given.values()))
        return any(
            (left_out := before - given) and not left_out & (after - given)
            for given in (*each, sum(each, Counter[int]()))
        )


by_path: dict[str, Selections] = {}


def noted(
    batches: Iterable[list[AnyGolden]],
    files: Iterable[File],
    options: ReadKeywords,
    selection: Hashable,
) -> Iterator[list[AnyGolden]]:
    """Pass on the batches that `selection` chose from these files, and remember their goldens."""
    given = array("q")
    for name in filter(None, map(name_of, files)):
        known = by_path.setdefault(os.path.realpath(name), Selections(options, {}))
        known.given[selection] = given
    for goldens in batches:
        given.extend(_hashes(goldens))
        yield goldens


def _hashes(goldens: Iterable[AnyGolden]) -> Iterator[int]:
    """An edited golden is still known by its question or by its id."""
    for golden in goldens:
        yield hash(golden.input if isinstance(golden, Golden) else golden.scenario)
        if golden.id:
            yield hash(("id", golden.id))
