"""Takes records out of the groups around them, each with what it inherits."""

from collections.abc import Iterable
from typing import Any

from msgspec import UNSET

from goldenspec.core import (
    Batch,
    DictFrame,
    Doubt,
    Locator,
    Position,
    json_text,
    not_a_record,
)
from goldenspec.core.limits import MAX_RECORD_BYTES
from goldenspec.core.paths import EVERY_MEMBER, find_all, first_step, value_at
from goldenspec.layouts.names import free_name
from goldenspec.layouts.records import IsOwn, has_question
from goldenspec.problems import Path, show, show_all

GROUP_KEY = "group"  # the unknown key for what a record inherits from its groups
MEMBER_KEY = "key"  # within GROUP_KEY, holds the name that a `*` of the path matched
_TOO_MUCH = (
    "the keys of this group, once for each record inside it, take more than "
    f"{MAX_RECORD_BYTES // 2**20} MiB; move the large ones out of the group"
)


def select(
    groups: list[dict[str, Any]], path: str, batch: Batch, is_own: IsOwn, *, is_file: bool
) -> DictFrame:
    """The records at the path, each with the keys that it inherits from its groups.

    Afterwards the batch's rows are these records, not the groups. `is_file` says that the only
    group is the file's outermost object, whose keys are not inherited.
    """
    records: list[dict[str, Any]] = []
    places: list[tuple[int, Path]] = []
    for row, group in enumerate(groups):
        found = [] if row in batch.abandoned else list(find_all(path, group))
        around = _Groups(group, path, [keys for keys, _ in found], is_file=is_file)
        for keys, record in found:
            if type(record) is str and batch.options.records:
                record = {"input": record}
            if type(record) is dict:
                record = around.with_inherited(record, keys)
                if around.size > MAX_RECORD_BYTES:
                    batch.report.abort("too-large", _TOO_MUCH, batch.locator.locate(row, ()).line)
                is_member = path.endswith(EVERY_MEMBER) and type(keys[-1]) is str
                record = UNSET if is_member and not has_question(record, is_own) else record
            if type(record) is dict:
                records.append(record)
                places.append((row, keys))
            else:
                _report_stray(record, row, keys, path, batch)
        if is_file and (outside := [key for key in group if (key,) not in around.inside]):
            message = f"{show_all(outside)} beside the records: not part of them"
            batch.report.add("outside-data", message, batch.first_line(None))
    relocate(batch, places)
    return DictFrame(records)


def relocate(batch: Batch, places: list[tuple[int, Path]]) -> None:
    """Give the batch new rows. Each place is one of the old rows, and a path inside it."""
    batch.locator = _Inside(batch.locator, places)
    batch.invalid = {new for new, (row, _) in enumerate(places) if row in batch.invalid}
    batch.abandoned = {new for new, (row, _) in enumerate(places) if row in batch.abandoned}


class _Inside(Locator):
    def __init__(self, outer: Locator, places: list[tuple[int, Path]]) -> None:
        self.has_plain_text = outer.has_plain_text
        self._outer, self._places = outer, places
        self._spelled: tuple[int, Any] = (-1, None)  # caches the last group's row and value

    def locate(self, row: int, path: Path) -> Position:
        group, keys = self._places[row]
        return self._outer.locate(group, keys + path)

    def spans(self) -> Iterable[tuple[int, int]]:
        are_apart = len(set(self._places)) == len(self._places)
        return self._outer.spans_at(self._places) if are_apart else ()

    def as_spelled(self, row: int) -> Any:
        group, keys = self._places[row]
        if self._spelled[0] != group:
            self._spelled = group, self._outer.as_spelled(group)
        return None if (record := value_at(self._spelled[1], keys)) is UNSET else record

    def plain_text(self, row: int, path: Path, value: float) -> str:
        group, keys = self._places[row]
        return self._outer.plain_text(group, keys + path, value)


class _Groups:
    """The groups inside one value from the format. `found` has the path to each record in it."""

    def __init__(self, top: Any, path: str, found: list[Path], *, is_file: bool) -> None:
        self._top, self._path, self._is_file = top, path, is_file
        self.inside = {keys[:end] for keys in found for end in range(1, len(keys) + 1)}
        self.size = 0  # of all that the records have inherited, as JSON
        self._own: dict[Path, tuple[dict[str, Any], int]] = {}

    def with_inherited(self, record: dict[str, Any], keys: Path) -> dict[str, Any]:
        """A copy of the record with its groups' keys. In a clash, the nearest keeps the name."""
        record, inherited = dict(record), dict[str, Any]()
        starred = _wildcard_indexes(self._path, self._top, keys)
        if len(keys) - 1 in starred and record.get("id") is None:
            record["id"] = keys[starred.pop()]
        for end in reversed(range(len(keys))):
            if end in starred:
                inherited[free_name(MEMBER_KEY, inherited)] = keys[end]
            for key, value in self._members(keys[:end]).items():
                if key == "context" and record.get(key) is None:
                    record[key] = list(value) if type(value) is list else value
                else:
                    inherited[free_name(key, inherited)] = value
        if inherited:
            record[free_name(GROUP_KEY, record)] = inherited
        return record

    def _members(self, keys: Path) -> dict[str, Any]:
        """A group's members that hold no record. The file's outermost object passes on none."""
        if keys not in self._own:
            group = None if self._is_file and not keys else value_at(self._top, keys)
            pairs = group.items() if type(group) is dict else ()
            own = {key: value for key, value in pairs if (*keys, key) not in self.inside}
            self._own[keys] = own, len(json_text.encode(own))
        own, size = self._own[keys]
        self.size += size
        return own


def _wildcard_indexes(path: str, top: Any, keys: Path) -> list[int]:
    """The indexes of the keys that a `*` in the path matched."""
    found = []
    for end, key in enumerate(keys) if EVERY_MEMBER in path else ():
        if type(key) is str and path.partition(".")[0] == EVERY_MEMBER:
            found.append(end)
            path = path.partition(".")[2]
        elif type(key) is str:
            path = first_step(path.lstrip("0123456789[]."), value_at(top, keys[:end]))[1]
    return found


def _report_stray(value: Any, row: int, keys: Path, path: str, batch: Batch) -> None:
    if value is not UNSET:
        batch.records.report_inside("wrong-type", row, keys, not_a_record(value))
    elif batch.options.records:
        message = f"this gives no record at {show(path)}"
        batch.records.report_inside("skipped", row, keys, message)
    else:
        line = batch.locator.locate(row, keys).line
        message = f"this gives no record at {show(path)}, as others do, and may be skipped"
        raise Doubt("missing-field", message, [{"records": path}], line)
