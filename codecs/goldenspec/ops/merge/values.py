"""A three-way merge of plain JSON values."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
from msgspec import UNSET

from goldenspec.ops.diff import align
from goldenspec.problems import Path

_encoder = msgspec.json.Encoder(order="deterministic")


class Clash(NamedTuple):
    """A value that the two sides changed in two ways."""

    path: Path
    base: Any
    ours: Any
    theirs: Any


class _Edit(NamedTuple):
    """What one side, 0 for ours, has in place of `base[start:stop]`."""

    start: int
    stop: int
    side: int
    items: list[Any]


class ValueMerge:
    """Merges values, in which UNSET is an absent one. A clash keeps the `preferred` side's."""

    def __init__(self, preferred: int = 0) -> None:
        self.clashes: list[Clash] = []
        self._preferred = preferred

    def merge(self, base: Any, ours: Any, theirs: Any, path: Path = ()) -> Any:
        before, mine, other = map(_text, (base, ours, theirs))
        if other in (before, mine):
            return ours
        if mine == before:
            return theirs
        if type(ours) is type(theirs) is dict and (base is UNSET or type(base) is dict):
            return self._objects(base or {}, ours, theirs, path)
        if type(ours) is type(theirs) is type(base) is list:
            known = len(self.clashes)
            if (merged := self._lists(base, ours, theirs, path)) is not None:
                return merged
            del self.clashes[known:]
        self.clashes.append(Clash(path, base, ours, theirs))
        return (ours, theirs)[self._preferred]

    def _objects(self, base: Any, ours: Any, theirs: Any, path: Path) -> dict[str, Any]:
        merged = {
            key: self.merge(*(side.get(key, UNSET) for side in (base, ours, theirs)), (*path, key))  # type: ignore[call-arg]
            for key in ours | theirs
        }
        return {key: value for key, value in merged.items() if value is not UNSET}

    def _lists(self, base: Any, ours: Any, theirs: Any, path: Path) -> list[Any] | None:
        """None if the lists clash as wholes."""
        texts = [list(map(_text, side)) for side in (base, ours, theirs)]
        edits = [
            edit
            for side, items in enumerate((ours, theirs))
            for edit in _edits(texts[0], texts[side + 1], items, side)
        ]
        merged: list[Any] = []
        done, last = 0, None
        for edit in sorted(edits, key=lambda edit: edit[:3]):
            items = edit.items
            if last and edit[:2] == last[:2]:
                del merged[len(merged) - len(last.items) :]
                both = self._both(
                    base[edit.start : edit.stop], last.items, items, path, len(merged)
                )
                if both is None:
                    return None
                items = both
            elif edit.start < done:
                return None
            merged += base[done : edit.start] + items
            done, last = edit.stop, edit
        merged += base[done:]
        return None if _has_surplus(merged, texts) else merged

    def _both(self, base: Any, ours: Any, theirs: Any, path: Path, index: int) -> list[Any] | None:
        """What goes in a place where both sides have made an edit."""
        mine = list(map(_text, ours))
        if mine == list(map(_text, theirs)):
            return list(ours)
        if len(base) == len(ours) == len(theirs) == 1:
            return [self.merge(base[0], ours[0], theirs[0], (*path, index))]
        # Two continuations of a conversation do not make one.
        if not base and path != ("turns",):
            return [*ours, *(item for item in theirs if _text(item) not in mine)]
        return None


def _text(value: Any) -> bytes:
    """Equal for equal values. Key order does not count, and 1, 1.0 and true differ."""
    return b"" if value is UNSET else _encoder.encode(value)


def _edits(old: list[bytes], new: list[bytes], items: list[Any], side: int) -> Iterator[_Edit]:
    for same, before, after in align(old, new):
        if same:
            continue
        if len(before) == len(after):  # each item was edited in its place
            for i, j in zip(before, after, strict=True):
                yield _Edit(i, i + 1, side, [items[j]])
        else:
            yield _Edit(before.start, before.stop, side, items[after.start : after.stop])


def _has_surplus(merged: list[Any], texts: list[list[bytes]]) -> bool:
    """Whether an item is doubled, or is back though a side removed it, as a move can cause."""
    base, ours, theirs = map(Counter, texts)
    for item, count in Counter(map(_text, merged)).items():
        changed = {ours[item], theirs[item]} - {base[item]}
        if count > max(changed, default=base[item] or count):
            return True
    return False
