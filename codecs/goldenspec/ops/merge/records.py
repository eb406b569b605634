"""Merges the versions of one golden."""

from typing import Any

import msgspec
from msgspec import UNSET, UnsetType

from goldenspec import one_record
from goldenspec.datasets.fields import COLLECTIONS, label_of
from goldenspec.formats import read_dicts
from goldenspec.io import InMemory, Reading, to_dict
from goldenspec.layouts import OWN_LAYOUT
from goldenspec.model import AnyGolden, JsonValue
from goldenspec.ops.diff import field_changes
from goldenspec.ops.merge.values import Clash, merge_values
from goldenspec.problems import DatasetError, format_path, show


class Conflict(msgspec.Struct, frozen=True):
    """One conflict in the result of `merge`.

    - `golden` names the golden, by its id, its name or what it asks.
    - `path` is the value in conflict. It is empty if that is the whole golden.
    - `reason` says what the two sides did.
    - `base`, `ours` and `theirs` are the three values, or `msgspec.UNSET` where one is absent.
    """

    golden: str
    path: str
    reason: str
    base: JsonValue | UnsetType = UNSET
    ours: JsonValue | UnsetType = UNSET
    theirs: JsonValue | UnsetType = UNSET


def merge_golden(
    base: AnyGolden | None, ours: AnyGolden, theirs: AnyGolden
) -> AnyGolden | list[Conflict]:
    records = [_record(golden) for golden in (base, ours, theirs)]
    # If one side removed a collection, treat it as empty, so that it is merged key by key.
    emptied: dict[str, Any] = {
        field: {}
        for field in COLLECTIONS
        if field in records[0] and (field in records[1]) != (field in records[2])
    }
    clashes: list[Clash] = []
    merged = merge_values(records[0], emptied | records[1], emptied | records[2], (), clashes)
    if clashes:
        reason = "changed in two ways" if base else "added in two ways"
        return [Conflict(_label(ours), format_path(c.path), reason, *c[1:]) for c in clashes]
    record = {key: value for key, value in merged.items() if value or key not in emptied}
    if goldens := one_record.from_dict(record, type(ours)):
        golden: AnyGolden = goldens[0]
        return golden
    source = InMemory(lambda reader: read_dicts([record], reader))
    try:
        [batch] = Reading(source, kind=type(ours), layout=OWN_LAYOUT).batches(warn=False)
    except DatasetError:
        return [whole_conflict("the two edits together are not valid", base, ours, theirs)]
    return batch.goldens[0]


def other_differences(
    ours: AnyGolden | None, theirs: AnyGolden | None, conflicts: list[Conflict]
) -> list[str]:
    """The paths that differ with no conflict. Keeping only one version would lose an edit there."""
    disputed = tuple(conflict.path for conflict in conflicts)
    paths = (change.path for change in field_changes(_record(ours), _record(theirs)))
    return [path for path in paths if not path.startswith(disputed)]


def whole_conflict(reason: str, *versions: AnyGolden | None) -> Conflict:
    """A conflict over a whole golden. `versions` are the base's, ours and theirs."""
    base, ours, theirs = (to_dict(golden) if golden else UNSET for golden in versions)
    return Conflict(
        _label(next(filter(None, (*versions[1:], versions[0])))), "", reason, base, ours, theirs
    )


def _record(golden: AnyGolden | None) -> dict[str, Any]:
    record: dict[str, Any] = to_dict(golden) if golden else {}
    # user_description is the persona's characteristics, and must be merged only once.
    if getattr(golden, "persona", None) and "user_description" in record:
        description = record.pop("user_description")
        record.setdefault("persona", {"characteristics": description})
    return record


def _label(golden: AnyGolden) -> str:
    field, text = label_of(golden)
    return f"{field} {show(text)}"
