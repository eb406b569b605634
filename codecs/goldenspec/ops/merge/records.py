"""Merges the versions of one golden, or keeps both and marks them."""

from typing import Any, NamedTuple

import msgspec
from msgspec import UNSET, UnsetType

from goldenspec.core import CONFLICT_KEY
from goldenspec.formats import read_dicts
from goldenspec.io import InMemory, Reading, to_dict
from goldenspec.layouts import OWN_LAYOUT
from goldenspec.model import AnyGolden, JsonValue
from goldenspec.ops.fields import question_field, question_of
from goldenspec.ops.merge.values import Clash, ValueMerge
from goldenspec.problems import DatasetError, format_path, show

_SIDES = ("ours", "theirs")
# Fields that are only a collection of entries, so that an absent one is as good as an empty one.
_COLLECTIONS = ("additional_metadata", "custom_column_key_values", "expected_labels")


class Conflict(msgspec.Struct, frozen=True):
    """`golden` names the golden. An empty `path` is all of it, and UNSET is an absent value."""

    golden: str
    path: str
    reason: str
    base: JsonValue | UnsetType
    ours: JsonValue | UnsetType
    theirs: JsonValue | UnsetType


class Outcome(NamedTuple):
    """What is written in one golden's place."""

    goldens: list[AnyGolden]
    conflicts: list[Conflict]


def merge_golden(
    base: AnyGolden | None, ours: AnyGolden | None, theirs: AnyGolden | None
) -> Outcome:
    """At most one of the three is missing. If it is a side, the other side has made an edit."""
    if ours is None or theirs is None:
        deleter, editor = _SIDES if ours is None else _SIDES[::-1]
        return whole_conflict(f"deleted in {deleter} and edited in {editor}", base, ours, theirs)
    records = [_record(golden) for golden in (base, ours, theirs)]
    try:
        first = ValueMerge()
        goldens = [_golden(first, records, type(ours))]
        if not first.clashes:
            return Outcome(goldens, [])
        goldens.append(_golden(ValueMerge(preferred=1), records, type(ours)))
    except DatasetError:
        return whole_conflict("the two edits together are not valid", base, ours, theirs)
    reason = "changed in two ways" if base else "added in two ways"
    conflicts = [_conflict(ours, reason, clash) for clash in first.clashes]
    note = f"{', '.join(conflict.path for conflict in conflicts)} {reason}"
    return Outcome(_marked(goldens[0], goldens[1], note), conflicts)


def whole_conflict(
    reason: str, base: AnyGolden | None, ours: AnyGolden | None, theirs: AnyGolden | None
) -> Outcome:
    present = ours or theirs
    assert present is not None
    records = [to_dict(golden) if golden else UNSET for golden in (base, ours, theirs)]
    conflict = _conflict(present, reason, Clash((), records[0], records[1], records[2]))
    return Outcome(_marked(ours, theirs, reason), [conflict])


def _record(golden: AnyGolden | None) -> dict[str, Any]:
    record: dict[str, Any] = to_dict(golden) if golden else {}
    # user_description is the persona's characteristics, and must be merged only once.
    if getattr(golden, "persona", None) and "user_description" in record:
        description = record.pop("user_description")
        record.setdefault("persona", {"characteristics": description})
    return record


def _golden(values: ValueMerge, records: list[Any], kind: type[AnyGolden]) -> AnyGolden:
    base, ours, theirs = records
    emptied: dict[str, Any] = {
        field: {}
        for field in _COLLECTIONS
        if field in base and (field in ours) != (field in theirs)
    }
    merged = values.merge(base, emptied | ours, emptied | theirs)
    record = {key: value for key, value in merged.items() if value or key not in emptied}
    source = InMemory(lambda reader: read_dicts([record], reader))
    [batch] = Reading(source, kind=kind, layout=OWN_LAYOUT).batches(warn=False)
    return batch.goldens[0]


def _conflict(golden: AnyGolden, reason: str, clash: Clash) -> Conflict:
    field = "id" if golden.id else "name" if golden.name else question_field(golden)
    label = f"{field} {show(golden.id or golden.name or question_of(golden))}"
    return Conflict(label, format_path(clash.path), reason, clash.base, clash.ours, clash.theirs)


def _marked(ours: AnyGolden | None, theirs: AnyGolden | None, note: str) -> list[AnyGolden]:
    return [
        msgspec.structs.replace(golden, extra=golden.extra | {CONFLICT_KEY: f"{side}: {note}"})
        for side, golden in zip(_SIDES, (ours, theirs), strict=True)
        if golden
    ]
