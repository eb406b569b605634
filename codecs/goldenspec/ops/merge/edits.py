"""Guesses what became of the goldens that both sides seem to have removed.

Left unpaired, a golden that both sides reworded would be in the merge twice. A guess may be wrong,
so it can lead to a conflict but never carries an edit from one golden to another.
"""

import re
from array import array
from collections.abc import Sequence

from goldenspec.ops.diff import NONE, Index, Pairs, repeated
from goldenspec.ops.fields import question_of

_WORD = re.compile(r"[a-z0-9]+|\w")  # in other scripts, each letter
_LEAST_SHARED = 0.5  # of the words of two questions
_MOST_COMPARISONS = 10_000  # in one place; a longer run is compared only with its near neighbours

_Places = dict[int, tuple[list[int], list[int]]]


def pair_edits(ours: Pairs, theirs: Pairs) -> set[int]:
    """Returns the numbers of the base's goldens that were open to a guess.

    A golden that one side still has needs none. If that side edited it, the removal conflicts.
    """
    lost = set(ours.removed()).intersection(theirs.removed())
    if lost:
        for pairs in ours, theirs:
            _pair_by_answer(pairs, lost)
            _pair_by_words(pairs, lost)
        _pair_replacements(ours, theirs, lost)
    return lost


def _may_pair(pairs: Pairs, i: int, j: int) -> bool:
    """Goldens with two different ids are two goldens."""
    is_free = pairs.in_new[i] == pairs.in_old[j] == NONE
    return is_free and not (pairs.old.ids[i] and pairs.new.ids[j])


def _pair_by_answer(pairs: Pairs, lost: set[int]) -> None:
    """An expected result that only one golden has on each side tells which it is."""
    shared = repeated(pairs.old.answers) | repeated(pairs.new.answers) | {0}
    removed = {pairs.old.answers[i]: i for i in lost}
    for j in pairs.added():
        answer = pairs.new.answers[j]
        if answer not in shared and answer in removed and _may_pair(pairs, removed[answer], j):
            pairs.add(removed[answer], j)


def _pair_by_words(pairs: Pairs, lost: set[int]) -> None:
    """A golden that stands in another's place, and asks much the same, is that golden."""
    places = [place for place in _places(pairs).values() if not lost.isdisjoint(place[0])]
    old = _words(pairs.old, [i for removed, _ in places for i in removed])
    new = _words(pairs.new, [j for _, added in places for j in added])
    for removed, added in places:
        reach = max(_MOST_COMPARISONS // len(removed), 2)
        scored = [
            (-share, i, j)
            for position, i in enumerate(removed)
            if i in lost
            for j in added[max(position - reach, 0) : position + reach]
            if (share := _shared(old[i], new[j])) >= _LEAST_SHARED
        ]
        for _, i, j in sorted(scored):
            if _may_pair(pairs, i, j):
                pairs.add(i, j)


def _pair_replacements(ours: Pairs, theirs: Pairs, lost: set[int]) -> None:
    """A golden that both sides replaced may have been reworded beyond recognition."""
    ours_found, theirs_found = _replacements(ours, lost), _replacements(theirs, lost)
    for pairs, found, other, other_found in (
        (ours, ours_found, theirs, theirs_found),
        (theirs, theirs_found, ours, ours_found),
    ):
        for i, j in found.items():
            if i in other_found or other.in_new[i] != NONE:
                pairs.add(i, j)


def _replacements(pairs: Pairs, lost: set[int]) -> dict[int, int]:
    return {
        i: j
        for removed, added in _places(pairs).values()
        for i, j in zip(removed, added, strict=False)
        if i in lost and _may_pair(pairs, i, j)
    }


def _places(pairs: Pairs) -> _Places:
    """The removed and the added goldens that follow the same golden, where there are both."""
    places: _Places = {}
    previous = NONE
    for i, j in enumerate(pairs.in_new):
        if j == NONE:
            places.setdefault(previous, ([], []))[0].append(i)
        else:
            previous = i
    previous = NONE
    for j, i in enumerate(pairs.in_old if places else ()):
        if i != NONE:
            previous = i
        elif previous in places:
            places[previous][1].append(j)
    return {previous: place for previous, place in places.items() if place[1]}


def _words(index: Index, numbers: list[int]) -> dict[int, Sequence[int]]:
    return {
        number: array("q", set(map(hash, _WORD.findall(question_of(golden).lower()))))
        for number, golden, _ in index.find(numbers)
    }


def _shared(old: Sequence[int], new: Sequence[int]) -> float:
    return 2 * len(set(old).intersection(new)) / (len(old) + len(new) or 1)
