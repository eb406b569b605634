"""Decides which goldens a merge has, and in what order.

Ours is streamed. Only the goldens that theirs has changed, added or moved are put aside.
Below, `b`, `o` and `t` are a golden's numbers in the base, in ours and in theirs.
"""

import pickle
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO

from goldenspec.model import AnyGolden
from goldenspec.ops.diff import NONE, Index, Pairs, match
from goldenspec.ops.merge.edits import pair_edits
from goldenspec.ops.merge.records import Conflict, merge_golden, whole_conflict

_Numbers = tuple[int, int, int]


class _Shelf:
    """Some goldens of a dataset, which wait in a scratch file to be taken in any order."""

    def __init__(self, index: Index, numbers: Iterable[int], scratch: IO[bytes]) -> None:
        self._scratch = scratch
        self._offsets = array("q", [NONE]) * len(index)
        for number, golden, _ in index.find(n for n in numbers if n != NONE):
            self._offsets[number] = scratch.tell()
            pickle.dump(golden, scratch)

    def get(self, number: int) -> AnyGolden | None:
        if number == NONE or self._offsets[number] == NONE:
            return None
        self._scratch.seek(self._offsets[number])
        golden: AnyGolden = pickle.load(self._scratch)
        return golden


class DatasetMerge:
    """`goldens` gives the merged dataset, and fills in `conflicts` as it goes."""

    def __init__(self, base: Index, ours: Index, theirs: Index, scratch: IO[bytes]) -> None:
        self.conflicts: list[Conflict] = []
        self._base, self._ours, self._theirs = base, ours, theirs
        self._to_ours, self._to_theirs = match(base, ours), match(base, theirs)
        self._guessed = pair_edits(self._to_ours, self._to_theirs)
        self._added = _added_by_both(self._to_ours, self._to_theirs)
        self._kept_order = self._to_ours.unmoved(), self._to_theirs.unmoved()
        self._taken_ids = self._ids_given_twice()
        aside = array("q"), array("q"), array("q")
        for numbers, is_placed_by_ours in self._order():
            b, o, t = numbers
            if self._needs_theirs(numbers):
                aside[2].append(t)
            if b != NONE and self._needs_merge(numbers):
                aside[0].append(b)
            if not is_placed_by_ours:
                aside[1].append(o)
        self._shelves = [
            _Shelf(index, numbers, scratch)
            for index, numbers in zip((base, ours, theirs), aside, strict=True)
        ]

    def goldens(self) -> Iterator[AnyGolden]:
        self.conflicts = []
        stream = enumerate(chain.from_iterable(part.goldens for part in self._ours.parts()))
        base_shelf, our_shelf, their_shelf = self._shelves
        for (b, o, t), is_placed_by_ours in self._order():
            ours = next(g for n, g in stream if n == o) if is_placed_by_ours else our_shelf.get(o)
            theirs = their_shelf.get(t)
            conflicts: list[Conflict] = []
            if not self._needs_merge((b, o, t)):
                goldens: list[AnyGolden] = [theirs or ours]  # type: ignore[list-item]
            elif b in self._guessed and ours and theirs:
                reason = "reworded or replaced in two ways"
                goldens, conflicts = whole_conflict(reason, base_shelf.get(b), ours, theirs)
            else:
                goldens, conflicts = merge_golden(base_shelf.get(b), ours, theirs)
            if not conflicts and self._taken_ids and hash(goldens[0].id) in self._taken_ids:
                is_ours = o != NONE and self._ours.ids[o] in self._taken_ids
                sides = (goldens[0], None) if is_ours else (None, goldens[0])
                goldens, conflicts = whole_conflict(
                    "each side gave the id to a golden", None, *sides
                )
            self.conflicts += conflicts
            yield from goldens

    def _contents(self, numbers: _Numbers) -> tuple[int | None, int | None, int | None]:
        b, o, t = numbers
        return (
            None if b == NONE else self._base.contents[b],
            None if o == NONE else self._ours.contents[o],
            None if t == NONE else self._theirs.contents[t],
        )

    def _needs_theirs(self, numbers: _Numbers) -> bool:
        base, ours, theirs = self._contents(numbers)
        return theirs not in (None, base, ours)

    def _needs_merge(self, numbers: _Numbers) -> bool:
        return len(set(self._contents(numbers))) == 3

    def _is_deleted(self, numbers: _Numbers) -> bool:
        base, ours, theirs = self._contents(numbers)
        return base is not None and {ours, theirs} == {base, None}

    def _order(self) -> Iterator[tuple[_Numbers, bool]]:
        """Each golden of the merge, and whether ours gave it its place.

        The goldens that neither side moved are fixed points. Between two of them come first the
        goldens that ours put there, and then those that theirs did. If both moved one, ours wins.
        """
        ours_kept, theirs_kept = self._kept_order
        next_theirs = 0
        for o, b in enumerate(self._to_ours.in_old):
            t = self._added.in_new[o] if b == NONE else self._to_theirs.in_new[b]
            if ours_kept[o] and t != NONE:
                if not theirs_kept[t]:
                    continue
                if next_theirs < t:
                    yield from self._placed_by_theirs(range(next_theirs, t))
                next_theirs = t + 1
            if t != NONE or not self._is_deleted((b, o, t)):
                yield (b, o, t), True
        yield from self._placed_by_theirs(range(next_theirs, len(self._theirs)))

    def _placed_by_theirs(self, numbers: range) -> Iterator[tuple[_Numbers, bool]]:
        for t in numbers:
            b = self._to_theirs.in_old[t]
            o = self._added.in_old[t] if b == NONE else self._to_ours.in_new[b]
            if (o == NONE or self._kept_order[0][o]) and not self._is_deleted((b, o, t)):
                yield (b, o, t), False

    def _ids_given_twice(self) -> set[int]:
        """The new ids that are on one golden in ours, and on another in theirs."""
        ours, theirs = (
            {
                id: b
                for id, b in zip(pairs.new.ids, pairs.in_old, strict=True)
                if id and (b == NONE or pairs.old.ids[b] != id)
            }
            for pairs in (self._to_ours, self._to_theirs)
        )
        return {id for id, b in ours.items() if theirs.get(id, b) != b}


def _added_by_both(ours: Pairs, theirs: Pairs) -> Pairs:
    """Pair up the new goldens that are equal, or share an id, or a question but not two ids."""
    pairs = Pairs(ours.new, theirs.new)
    pairs.join(
        [
            lambda side, n: side.contents[n],
            lambda side, n: side.ids[n] and side.ids[n] ^ side.questions[n],
            lambda side, n: side.ids[n],
            lambda side, n: not (side is pairs.old and side.ids[n]) and side.questions[n],
            lambda side, n: not (side is pairs.new and side.ids[n]) and side.questions[n],
        ],
        ours.added(),
        theirs.added(),
    )
    return pairs
