"""Decides which golden of one dataset is which of another."""

from array import array
from collections.abc import Callable, Hashable, Iterable
from itertools import compress

from goldenspec.ops.diff.alignment import common_ends, longest_rising
from goldenspec.ops.diff.index import Index, repeated

NONE = -1  # in place of the number of a golden

Key = Callable[[Index, int], Hashable]


class Pairs:
    """For each golden of one dataset, its number in the other, or NONE."""

    def __init__(self, old: Index, new: Index) -> None:
        self.old, self.new = old, new
        self.in_old = array("q", [NONE]) * len(new)
        self.in_new = array("q", [NONE]) * len(old)

    def add(self, i: int, j: int) -> None:
        self.in_new[i], self.in_old[j] = j, i

    def removed(self) -> "array[int]":
        return _unpaired(self.in_new)

    def added(self) -> "array[int]":
        return _unpaired(self.in_old)

    def join(self, keys: Iterable[Key], old: "array[int]", new: "array[int]") -> None:
        """By each key in turn, pair up these goldens, in order, where it is equal and not false."""
        following = array("q", [NONE]) * len(self.old)  # the next golden with the same key
        for key in keys:
            if not (old and new):
                return
            waiting: dict[Hashable, int] = {}
            for i in reversed(old):
                if value := key(self.old, i):
                    following[i], waiting[value] = waiting.get(value, NONE), i
            for j in new if waiting else ():
                if (i := waiting.get(value := key(self.new, j), NONE)) != NONE:
                    waiting[value] = following[i]
                    self.add(i, j)
            old = array("q", (i for i in old if self.in_new[i] == NONE))
            new = array("q", (j for j in new if self.in_old[j] == NONE))

    def is_changed(self, j: int) -> bool:
        """Whether a golden of the new dataset, which has a pair, differs from it."""
        return self.old.contents[self.in_old[j]] != self.new.contents[j]

    def unmoved(self) -> bytearray:
        """A flag for each new golden, set for the most that have kept their order."""
        paired = array("q", compress(range(len(self.new)), map(NONE.__ne__, self.in_old)))
        flags = bytearray(len(self.new))
        for index in longest_rising(array("q", filter(NONE.__ne__, self.in_old))):
            flags[paired[index]] = 1
        return flags


def match(old: Index, new: Index) -> Pairs:
    """Pair up equal goldens, and then the others by id, then name, then question."""
    pairs = Pairs(old, new)
    start, end = common_ends(old.contents, new.contents)
    for number in range(start):
        pairs.add(number, number)
    for back in range(1, end + 1):
        pairs.add(len(old) - back, len(new) - back)
    # A name that several goldens have is a category, and says nothing of which is which.
    shared = repeated(old.names) | repeated(new.names)
    # A key with the question goes first, to tell apart the goldens that share an id or a name.
    keys: list[Key] = [
        lambda side, n: side.contents[n],
        lambda side, n: side.ids[n] and side.ids[n] ^ side.questions[n],
        lambda side, n: side.ids[n],
        lambda side, n: side.names[n] and side.names[n] ^ side.questions[n],
        lambda side, n: side.names[n] not in shared and side.names[n],
        lambda side, n: side.questions[n],
    ]
    pairs.join(keys, pairs.removed(), pairs.added())
    return pairs


def _unpaired(numbers: "array[int]") -> "array[int]":
    return array("q", compress(range(len(numbers)), map(NONE.__eq__, numbers)))
