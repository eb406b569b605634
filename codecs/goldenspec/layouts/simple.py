"""Records that need nothing of a layout but, at most, other names for their keys.

They take the fast path of `core/typed.py`. Each function gives None for any others.
"""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

from goldenspec.core import typed
from goldenspec.core.columns import Column
from goldenspec.core.shapes import MULTI_TURN, SINGLE_TURN, Object, normalize_key
from goldenspec.layouts import signs, unused

if TYPE_CHECKING:
    from goldenspec.layouts.plan import Plan


def read_goldens(
    records: Column, keys: frozenset[str], shape: Object | None, *, recognizes: bool = True
) -> Column | None:
    """Goldens as they stand. Without a `shape`, the keys tell their kind."""
    shape = shape or (MULTI_TURN if "scenario" in keys else SINGLE_TURN)
    found = typed.sort_keys(shape, keys)
    if recognizes and found and found.unknown and not _is_silent(records, shape, found):
        return None
    return typed.to_objects(shape, records, found)


def read_renamed(
    records: Column, keys: frozenset[str], shape: Object, plan: "Plan"
) -> tuple[Column, dict[str, str]] | None:
    """The goldens, and the key that gave each field."""
    if not (plan.only_renames and (found := _sort_keys(shape, keys, tuple(plan.sources.items())))):
        return None
    sources, sorted_keys = found
    is_silent = signs.are_absent(keys, records) and _is_silent(records, shape, sorted_keys)
    goldens = typed.to_objects(shape, records, sorted_keys) if is_silent else None
    return (goldens, sources) if goldens else None


@lru_cache(maxsize=256)
def _sort_keys(
    shape: Object, keys: frozenset[str], planned: tuple[tuple[str, tuple[str, ...]], ...]
) -> tuple[dict[str, str], typed.Keys] | None:
    """Each field must have one key, and no key that is left over may be taken for another."""
    sources = {field: path for field, paths in planned for path in paths if path in keys}
    rest = keys.difference(sources.values())
    names = {normalize_key(name) for field, paths in planned for name in (field, *paths)}
    if (
        len(sources) + len(rest) != len(keys)
        or any(normalize_key(key) in ("input", "scenario") for key in keys)
        or any("." in name for name in (*keys, *names))
        or not (names.isdisjoint(map(normalize_key, rest)) and rest.isdisjoint(shape.fields))
        or not typed.sort_keys(shape, rest)
    ):
        return None
    moves = {key: field for field, key in sources.items() if key != field}
    return (sources, typed.Keys(moves, rest)) if keys.isdisjoint(moves.values()) else None


def _is_silent(records: Column, shape: Object, keys: typed.Keys) -> bool:
    """Whether the unknown keys mark no other tool's file, and get no warning."""
    field = "expected_outcome" if shape.kind is MULTI_TURN else "expected_output"
    answer: Any = (
        next((key for key, name in keys.moves.items() if name == field), field)
        if keys.moves
        else field
    )
    has_answers = records[0].get(answer) is not None
    if not has_answers and "actual_output" in keys.moves.values():
        return False
    return signs.are_absent(keys.unknown, records) and unused.is_silent(
        keys.unknown, records, has_answers=has_answers
    )
