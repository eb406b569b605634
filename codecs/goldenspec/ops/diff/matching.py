"""Decides which golden of one dataset is which of another."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from goldenspec.model import AnyGolden
from goldenspec.ops.diff.alignment import common_ends
from goldenspec.ops.fields import question_of

_Key = Callable[[AnyGolden], Hashable]


# A key with the question goes first, to tell apart the goldens that share an id or a name.
_ID_KEYS: tuple[_Key, ...] = (lambda g: g.id and (g.id, question_of(g)), lambda g: g.id)


def match(
    old: Sequence[AnyGolden],
    new: Sequence[AnyGolden],
    old_lines: Sequence[bytes],
    new_lines: Sequence[bytes],
) -> dict[int, int]:
    """The index in `old` of each golden of `new` that has one: by id, then name, then question."""
    # Equal goldens pair up first: those at the two ends, which is quick, and then the others.
    start, end = common_ends(old_lines, new_lines)
    pairs = _Pairs(range(start, len(old) - end), range(start, len(new) - end))
    pairs.found |= {index: index for index in range(start)}
    pairs.found |= {len(new) - back: len(old) - back for back in range(1, end + 1)}
    pairs.join(old_lines.__getitem__, new_lines.__getitem__)

    def join(key: _Key) -> None:
        pairs.join(lambda index: key(old[index]), lambda index: key(new[index]))

    for key in _ID_KEYS:
        join(key)
    join(lambda g: g.name and (g.name, question_of(g)))
    # A name that several goldens have is a category, and says nothing of which is which.
    shared = _shared_names(old) | _shared_names(new)
    join(lambda g: g.name not in shared and g.name)
    join(lambda g: (type(g), question_of(g)))
    return pairs.found


class _Pairs:
    def __init__(self, old: Sequence[int], new: Sequence[int]) -> None:
        self.found: dict[int, int] = {}
        self._old, self._new = old, new

    def join(self, old_key: Callable[[int], Hashable], new_key: Callable[[int], Hashable]) -> None:
        """Pair up what is left, in order, where the keys are equal and not false."""
        waiting: dict[Hashable, list[int]] = {}
        for index in reversed(self._old):
            if key := old_key(index):
                waiting.setdefault(key, []).append(index)
        if not waiting:
            return
        joined = {}
        for index in self._new:
            if queue := waiting.get(new_key(index)):
                joined[index] = queue.pop()
        taken = set(joined.values())
        self._old = [index for index in self._old if index not in taken]
        self._new = [index for index in self._new if index not in joined]
        self.found |= joined


def _shared_names(goldens: Sequence[AnyGolden]) -> set[str | None]:
    return {name for name, count in Counter(g.name for g in goldens).items() if count > 1}
