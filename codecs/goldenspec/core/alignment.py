"""Lines up two sequences, in close to linear time however long they are."""

from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

_SMALL = 10_000  # pairs of items, up to which the quadratic search is quick
_ANCHOR_LENGTHS = (1, 3, 8)
_MOST_ROUNDS = 6


class Span(NamedTuple):
    """A run of the old sequence and one of the new, which are either equal or have changed."""

    same: bool
    old: range
    new: range


def align(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[Span]:
    """Spans that cover both sequences in order, alternating between equal and changed."""
    pieces = _pieces(old, new, range(len(old)), range(len(new)), _MOST_ROUNDS)
    for same, group in groupby((p for p in pieces if p.old or p.new), lambda piece: piece.same):
        run = list(group)
        first, last = run[0], run[-1]
        yield Span(
            same, range(first.old.start, last.old.stop), range(first.new.start, last.new.stop)
        )


def common_ends(old: Sequence[object], new: Sequence[object]) -> tuple[int, int]:
    """How many items the two share at the start, and how many more at the end."""
    most = min(len(old), len(new))
    start = next((i for i in range(most) if old[i] != new[i]), most)
    end = next((i for i in range(most - start) if old[-1 - i] != new[-1 - i]), most - start)
    return start, end


def longest_rising(values: Sequence[int]) -> Sequence[int]:
    """The indices of a longest rising subsequence."""
    tails = array("q")  # for each length, the least value that ends a subsequence so long
    ends = array("q")  # the index of that value
    previous = array("q")  # for each index, the one before it in its subsequence
    for index, value in enumerate(values):
        if not tails or value > tails[-1]:
            length = len(tails)
            tails.append(value)
            ends.append(index)
        else:
            length = bisect_left(tails, value)
            tails[length], ends[length] = value, index
        previous.append(ends[length - 1] if length else -1)
    indices = ends[-1:]
    while indices and previous[indices[-1]] >= 0:
        indices.append(previous[indices[-1]])
    return indices[::-1]


def _pieces(
    old: Sequence[Hashable], new: Sequence[Hashable], a: range, b: range, rounds: int
) -> Iterator[Span]:
    start, end = common_ends(old[a.start : a.stop], new[b.start : b.stop])
    yield Span(True, a[:start], b[:start])
    yield from _middle(old, new, a[start : len(a) - end], b[start : len(b) - end], rounds)
    yield Span(True, a[len(a) - end :], b[len(b) - end :])


def _middle(
    old: Sequence[Hashable], new: Sequence[Hashable], a: range, b: range, rounds: int
) -> Iterator[Span]:
    left, right = old[a.start : a.stop], new[b.start : b.stop]
    if 1 < len(a) * len(b) <= _SMALL:
        for tag, i, j, k, m in SequenceMatcher(None, left, right, autojunk=False).get_opcodes():
            yield Span(tag == "equal", a[i:j], b[k:m])
    elif len(a) * len(b) > _SMALL and rounds and (anchors := _anchors(left, right)):
        i = k = 0
        for j, m in anchors:
            if j > i or m > k:
                yield from _pieces(old, new, a[i:j], b[k:m], rounds - 1)
            i, k = j + 1, m + 1
            yield Span(True, a[j:i], b[m:k])
        yield from _pieces(old, new, a[i:], b[k:], rounds - 1)
    else:
        yield Span(False, a, b)


def _anchors(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """Index pairs to split at, as in patience diff.

    Each starts a run that occurs once on each side, and they are in the same order on both.
    """
    for length in _ANCHOR_LENGTHS:
        in_new = _unique_runs(new, length)
        pairs = [(i, in_new[run]) for run, i in _unique_runs(old, length).items() if run in in_new]
        if pairs:
            return [pairs[index] for index in longest_rising([j for _, j in pairs])]
    return []


def _unique_runs(items: Sequence[Hashable], length: int) -> dict[Hashable, int]:
    runs = list(zip(*(items[start:] for start in range(length)), strict=False))
    counts = Counter(runs)
    return {run: index for index, run in enumerate(runs) if counts[run] == 1}
