"""The fast path, for records that are goldens already or only need their keys renamed.

Their decoder is made from a `sample` of them.
"""

from functools import lru_cache
from typing import TYPE_CHECKING

from goldenspec.core import Keys, typed
from goldenspec.core.columns import Column
from goldenspec.core.shapes import MULTI_TURN, SINGLE_TURN, Object, normalize_key
from goldenspec.layouts import signs, unused
from goldenspec.layouts.patches import patch_in

if TYPE_CHECKING:
    from goldenspec.layouts.plan import Plan


def decoder_for_goldens(
    sample: Column, keys: frozenset[str], shape: Object | None
) -> typed.Decoder | None:
    """A decoder for records with goldenspec's names. With no `shape`, the keys give the kind."""
    shape = shape or (MULTI_TURN if "scenario" in keys else SINGLE_TURN)
    return typed.decoder_for(shape, sample, typed.sort_keys(shape, keys))


def decoder_for_plan(
    sample: Column, keys: frozenset[str], shape: Object, plan: "Plan"
) -> typed.Decoder | None:
    """A decoder for records whose keys the plan only renames, or None.

    It is None if a list field holds text: the fast path would split that, and a plan does not.
    """
    if not (plan.only_renames and signs.are_absent(keys, sample)):
        return None
    decoder = typed.decoder_for(
        shape, sample, _keys_for_plan(shape, keys, tuple(plan.sources.items()))
    )
    return None if decoder and decoder.keys.joined else decoder


def gives_no_warning(goldens: Column, keys: Keys) -> bool:
    """Whether the slow path would give no warning for these goldens, and see no tool's marks."""
    if not (keys.unknown or keys.names):
        return True
    # With renamed keys, check every record: one that lacks an answer may have it under another
    # name.
    has_answers = all(map(unused.has_answer, goldens if keys.names else goldens[:1]))
    if keys.names and (
        any(
            patch_in(golden.additional_metadata) for golden in goldens if golden.additional_metadata
        )
        or (not has_answers and "actual_output" in dict(keys.names))
    ):
        return False
    extras = [golden.extra for golden in goldens]
    return signs.are_absent(keys.unknown, extras) and unused.gives_no_warning(
        keys.unknown, extras, has_answers=has_answers
    )


@lru_cache(maxsize=256)
def _keys_for_plan(
    shape: Object, keys: frozenset[str], planned: tuple[tuple[str, tuple[str, ...]], ...]
) -> Keys | None:
    """The keys for the fast path, or None unless the plan is a one-to-one renaming.

    Each field must come from one key, and no other key may be a spelling of a field or its source.
    """
    sources = {field: path for field, paths in planned for path in paths if path in keys}
    rest = keys.difference(sources.values())
    taken = {normalize_key(name) for field, paths in planned for name in (field, *paths)}
    names = {field: key for field, key in sources.items() if key != field}
    is_simple = (
        "input" in names
        and len(sources) + len(rest) == len(keys)
        and sources.keys() <= shape.fields.keys()
        and keys.isdisjoint(names)
        and rest.isdisjoint(shape.fields)
        and taken.isdisjoint(map(normalize_key, rest))
        and "input" not in map(normalize_key, keys)
        and not any("." in name for name in (*keys, *taken))
    )
    if not (is_simple and typed.sort_keys(shape, rest)):
        return None
    return Keys(frozenset(names.items()), rest, frozenset(shape.fields).difference(sources))
