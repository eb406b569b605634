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
    """`options` read the file. `given` has a hash of each golden that each selection gave."""

    options: ReadKeywords
    given: "dict[Hashable, array[int]]"

    def lost(self, old: Iterable[AnyGolden], new: Iterable[AnyGolden]) -> int:
        """How many goldens a selection left out, if `new` keeps none of them. Otherwise 0."""
        before, after = Counter(map(_hash, old)), Counter(map(_hash, new))
        each = list(map(Counter, self.given.values()))
        for given in (*each, sum(each, Counter[int]())):
            if (left_out := before - given) and not left_out & (after - given):
                return left_out.total()
        return 0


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
        given.extend(map(_hash, goldens))
        yield goldens


def _hash(golden: AnyGolden) -> int:
    return hash(golden.id or (golden.input if isinstance(golden, Golden) else golden.scenario))
