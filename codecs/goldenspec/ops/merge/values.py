"""Three-way merges of plain JSON values, and of sequences."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeVar

from msgspec import UNSET

from goldenspec.core.alignment import align
from goldenspec.core.json_text import comparable
from goldenspec.problems import Path

_Item = TypeVar("_Item", bound=Hashable)
_Run = tuple[_Item, ...]


class Clash(NamedTuple):
    """A value that the two sides changed in two ways."""

    path: Path
    base: Any
    ours: Any
    theirs: Any


def three_way(base: Any, ours: Any, theirs: Any) -> Any:
    """The version that has the change, or UNSET if the two sides have made different ones."""
    return ours if theirs in (base, ours) else theirs if ours == base else UNSET


def merge_values(base: Any, ours: Any, theirs: Any, path: Path, clashes: list[Clash]) -> Any:
    """Merge three versions of a value, where UNSET means absent.

    Conflicts are added to `clashes`, and the result is then meaningless.
    """
    before, mine, other = map(comparable, (base, ours, theirs))
    if other in (before, mine) or mine == before:
        return theirs if mine == before != other else ours
    if type(ours) is type(theirs) is dict and (base is UNSET or type(base) is dict):
        sides = base or {}, ours, theirs
        merged = {key: _merge_member(sides, key, (*path, key), clashes) for key in ours | theirs}
        return {key: value for key, value in merged.items() if value is not UNSET}
    is_list = type(ours) is type(theirs) is type(base) is list
    if is_list and (items := _merge_lists([base, ours, theirs], path, clashes)) is not None:
        return items
    clashes.append(Clash(path, base, ours, theirs))
    return ours


def _merge_member(sides: Sequence[Any], key: Hashable, path: Path, clashes: list[Clash]) -> Any:
    base, ours, theirs = (side.get(key, UNSET) for side in sides)
    return merge_values(base, ours, theirs, path, clashes)


def _merge_lists(lists: list[list[Any]], path: Path, clashes: list[Clash]) -> list[Any] | None:
    """Merge three versions of a list, or return None if the lists conflict as a whole.

    Items are matched by their name if it is unique, and otherwise by their whole value.
    """
    names = [[_name(item) for item in items] for items in lists]
    shared = {name for side in names for name, count in Counter(side).items() if count > 1}
    keys = [
        [
            name if name and name not in shared else comparable(item)
            for name, item in zip(*side, strict=True)
        ]
        for side in zip(names, lists, strict=True)
    ]

    order = merge_runs(keys[0], keys[1], keys[2], _without_repeats)
    if order is None or _is_doubtful(keys, order):
        return None
    if path == ("turns",):
        ours, theirs = (_insertions(keys[0], side) for side in keys[1:])
        if ours and theirs and ours != theirs:
            return None  # two different continuations of a conversation cannot be joined
    items = [dict(zip(*side, strict=True)) for side in zip(keys, lists, strict=True)]
    kept = items[1] | items[2]
    added = (items[1].keys() & items[2].keys()) - items[0].keys()
    if any(comparable(items[1][key]) != comparable(items[2][key]) for key in added):
        return None  # the two sides may mean two calls of one tool
    if any(comparable(kept[key]) != comparable(items[0][key]) for key in kept.keys() - set(order)):
        return None  # one side has removed an item that the other has changed
    return [
        _merge_member(items, key, (*path, index), clashes) if type(key) is str else kept[key]
        for index, key in enumerate(order)
    ]


def _without_repeats(ours: _Run[_Item], theirs: _Run[_Item]) -> _Run[_Item]:
    known = set(ours)
    return (*ours, *(key for key in theirs if key not in known))


def _insertions(base: list[Any], side: list[Any]) -> list[list[Any]]:
    return [side[new.start : new.stop] for _, old, new in align(base, side) if len(new) > len(old)]


def _is_doubtful(keys: list[list[Any]], merged: list[Any]) -> bool:
    """Whether the two sides' lists could mean something other than the merged one."""
    base, ours, theirs = map(Counter, keys)
    fewer, more = sorted((ours - base, theirs - base), key=Counter.total)
    if (base - ours) & (base - theirs) and more and not (fewer and fewer <= more):
        return True  # an item that both sides removed may be one that both changed
    if len(set(map(len, keys))) == 1 and merged != list(map(three_way, *keys)):
        return True  # an item's position may carry meaning, as in [low, high]
    return any(  # a move has doubled an item, or brought back one that was removed
        count > max({ours[key], theirs[key]} - {base[key]}, default=base[key])
        for key, count in Counter(merged).items()
    )


def _name(item: Any) -> str | None:
    return name if type(item) is dict and type(name := item.get("name")) is str else None


def merge_runs(
    base: Sequence[_Item],
    ours: Sequence[_Item],
    theirs: Sequence[_Item],
    both: Callable[[_Run[_Item], _Run[_Item]], _Run[_Item]],
) -> list[_Item] | None:
    """Merge three versions of a sequence, or return None if two changes overlap.

    `both` combines what the two sides insert at the same place.
    """
    edits: dict[tuple[int, int], _Run[_Item] | None] = {}
    for side in ours, theirs:
        for _, old, new in (span for span in align(base, side) if not span.same):
            items = tuple(side[new.start : new.stop])
            if (first := edits.setdefault((old.start, old.stop), items)) != items:
                edits[old.start, old.stop] = None if old or first is None else both(first, items)
    merged: list[_Item] = []
    done = 0
    for start, stop in sorted(edits):
        if (run := edits[start, stop]) is None or start < done:
            return None
        merged += [*base[done:start], *run]
        done = stop
    return [*merged, *base[done:]]
