"""Decides from hashes which goldens a merge has, in what order, and which are in doubt.

Below, `b`, `o` and `t` are a golden's indices in the base, in ours and in theirs. `Numbers` holds
all three, with NONE for a version that lacks the golden.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from operator import itemgetter

from msgspec import UnsetType

from goldenspec.datasets.identity import NONE, Hashes, Keys, Pairs, repeated
from goldenspec.ops.merge.values import three_way

Numbers = tuple[int, int, int]
_Placed = tuple[tuple[int, int], Numbers]  # (its neighbours in the base, a golden)

MAY_BE_REWORDED = "may be a rewording of a golden that neither side has any more"
_ONE_ID = "each side gave the id to another golden"


class Order:
    """Iterating gives the `Numbers` of every golden that either side has, in the merged order.

    `doubts` maps each golden that is a conflict, whatever its fields say, to the reason. `lost`
    lists the base's goldens that neither side has, but that a side may have reworded.
    """

    def __init__(self, base: Keys, ours: Keys, theirs: Keys) -> None:
        self._keys = base, ours, theirs
        self._sides = Pairs(base, ours), Pairs(base, theirs)
        self._remove_same_copies()
        self._added = Pairs(ours, theirs, (self._sides[0].added, self._sides[1].added))
        self._unmoved = self._sides[0].unmoved(), self._sides[1].unmoved()
        self.doubts: dict[Numbers, str] = {}
        self.lost: list[int] = []
        if self._sides[0].added or self._sides[1].added:
            self._doubt_additions()
        self._doubt_ids()

    def __iter__(self) -> Iterator[Numbers]:
        """Between two goldens that stay in place, those that ours put there come before theirs."""
        placed = heapq.merge(self._in_place(), self._placed(0), self._placed(1), key=itemgetter(0))
        return map(itemgetter(1), placed)

    def merged(self, numbers: Numbers) -> Hashes | UnsetType | None:
        """A golden's hashes after the merge: None if it is deleted, UNSET if hashes cannot tell."""
        base, ours, theirs = self._hashes(numbers)
        if base and not (ours and theirs) and (kept := ours or theirs) and (0, kept[1]) == base:
            return None  # one side deleted it, and the other only gave it an id
        merged: Hashes | UnsetType | None = three_way(base, ours, theirs)
        return merged

    def _hashes(self, numbers: Numbers) -> list[Hashes | None]:
        return list(map(Keys.hashes_of, self._keys, numbers))

    def _remove_same_copies(self) -> None:
        """If each side removed one of two equal goldens, treat that as the same removal."""
        (ours, theirs), base = self._sides, self._keys[0]
        spare = defaultdict(list)
        for b in set(ours.removed).difference(theirs.removed):
            spare[base.hashes_of(b)].append(b)
        only_theirs = sorted(set(theirs.removed).difference(ours.removed))
        theirs.move(
            [(copies.pop(), b) for b in only_theirs if (copies := spare[base.hashes_of(b)])]
        )

    def _of_base(self, b: int) -> Numbers:
        return b, self._sides[0].in_new[b], self._sides[1].in_new[b]

    def _of_side(self, side: int, number: int) -> Numbers:
        if (b := self._sides[side].in_old[number]) != NONE:
            return self._of_base(b)
        return (
            (NONE, self._added.in_old[number], number)
            if side
            else (NONE, number, self._added.in_new[number])
        )

    def _has_placed(self, side: int, number: int) -> bool:
        return number != NONE and not self._unmoved[side][number]

    def _in_place(self) -> Iterator[_Placed]:
        for b, o, t in map(self._of_base, range(len(self._keys[0]))):
            if not (o == t == NONE or self._has_placed(0, o) or self._has_placed(1, t)):
                yield (b, NONE), (b, o, t)

    def _placed(self, side: int) -> Iterator[_Placed]:
        """The goldens that a side has added or moved. If both sides placed one, ours decides."""
        after, waiting = NONE, list[Numbers]()
        for number, b in enumerate(self._sides[side].in_old):
            if self._unmoved[side][number]:
                yield from (((after, b), numbers) for numbers in waiting)
                after, waiting = b, []
            elif not (side and self._has_placed(0, self._of_side(side, number)[1])):
                waiting.append(self._of_side(side, number))
        yield from (((after, len(self._keys[0])), numbers) for numbers in waiting)

    def _doubt_additions(self) -> None:
        base, ours, theirs = self._keys
        no_id = {0}.union(*(repeated(keys.ids) for keys in self._keys))
        removed = set(self._sides[0].removed).intersection(self._sides[1].removed)
        lost = [b for b in sorted(removed) if base.ids[b] in no_id]
        old_ids, old_questions = set(base.ids), {base.questions[b] for b in lost}
        without_ids = {q for q, id in zip(base.questions, base.ids, strict=True) if not id}
        for side, pairs in enumerate(self._sides):
            new = pairs.new
            # A side that has run --add-ids has given an id to whatever it reworded, too.
            gave_ids = any(
                id not in old_ids and q in without_ids
                for id, q in zip(new.ids, new.questions, strict=True)
            )
            for number in pairs.added:
                _, o, t = numbers = self._of_side(side, number)
                if ours.hashes_of(o) == theirs.hashes_of(t):
                    continue
                id, is_paired = new.ids[number], NONE not in (o, t)
                if (
                    is_paired and id and id in old_ids
                ):  # such as when the base has a conflict itself
                    self.doubts[numbers] = "changed in two ways"
                elif lost and (gave_ids or id in no_id or new.questions[number] in old_questions):
                    self.doubts[numbers], self.lost = MAY_BE_REWORDED, lost
                elif is_paired and ours.questions[o] != theirs.questions[t]:
                    self.doubts[numbers] = _ONE_ID

    def _doubt_ids(self) -> None:
        """Mark as conflicts the goldens that would share an id more often than on either side."""
        columns = [keys.ids for keys in self._keys]
        unusual = (
            set(filter(None, columns[1])).difference(columns[0]).union(*map(repeated, columns))
        )
        ours, theirs = (Counter(filter(unusual.__contains__, ids)) for ids in columns[1:])
        suspects = ours.keys() & theirs.keys()
        owners: dict[int, list[Numbers]] = {id: [] for id in suspects}
        for numbers in self if suspects else ():
            was, mine, other = (hashes and hashes[0] for hashes in self._hashes(numbers))
            id = three_way(was, mine, other) if None not in (mine, other) else mine or other
            if id in owners and self.merged(numbers) is not None:
                owners[id].append(numbers)
        for id, goldens in owners.items():
            if len(goldens) > max(ours[id], theirs[id]):
                self.doubts |= dict.fromkeys(goldens, _ONE_ID)
