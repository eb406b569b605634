"""Applies `columns=`: the file's own names for fields."""

from collections.abc import Mapping

from msgspec import UNSET

from goldenspec.core import EXTRA_PREFIX, Batch, Frame, Layout, Report
from goldenspec.core.embedded import dig
from goldenspec.core.shapes import normalize_key
from goldenspec.problems import show

DISPLACED_PREFIX = "unmapped_"


class ColumnMap(Layout):
    def __init__(self, columns: Mapping[str, str]) -> None:
        self.sources = {
            field.removeprefix(EXTRA_PREFIX): name
            for field, name in columns.items()
            if field != name
        }
        # Setting a key aside, or keeping it where it is, asks for nothing if no record has it.
        self._unused = {
            field: name
            for field, name in self.sources.items()
            if field not in (name, DISPLACED_PREFIX + name)
        }
        mapped = [self.sources.get(field, field) for field in ("input", "scenario")]
        self.record_names = {"input", "scenario", *filter(None, mapped)}
        self._record_keys = {"input", "scenario"}.union(
            normalize_key(part) for name in mapped for part in (name, name.partition(".")[0])
        )

    def starts_record(self, key: str) -> bool:
        return normalize_key(key) in self._record_keys

    def read(self, frame: Frame, batch: Batch) -> Frame:
        keys = frame.keys()
        found = {field: _find(name, keys, frame) for field, name in self.sources.items()}
        moves = {field: key for field, key in found.items() if key is not None}
        repeats = set(moves).difference({key: field for field, key in moves.items()}.values())
        rivals = {
            field: [key for key in keys if normalize_key(key) == normalize_key(field)]
            for field in found
        }
        self._unused = {
            field: name
            for field, name in self._unused.items()
            if field not in moves and not rivals[field]
        }
        for holder in frame.holders:
            values = {field: holder[key] for field, key in moves.items() if key in holder}
            for field in repeats & values.keys():  # the rules change values in place
                values[field] = _copy(values[field])
            for key in moves.values():
                holder.pop(key, None)
            for field in values:
                for rival in rivals[field]:
                    if rival in holder:
                        name = _free_name(rival, holder)
                        holder[name] = holder.pop(rival)
            holder.update(values)
        batch.renamed = dict(moves.items())
        return frame

    def end(self, report: Report) -> None:
        for field, name in self._unused.items():
            report.add("unused-map", f"no record has {show(name)}, which is mapped to {field}", 1)


def _find(name: str, keys: list[str], frame: Frame) -> str | None:
    """The key that a mapped name stands for. A nested value is first copied up under that name."""
    if name in keys:
        return name
    if spelled := [key for key in keys if normalize_key(key) == normalize_key(name)]:
        return spelled[0]
    head, _, rest = name.partition(".")
    if rest and head in keys:
        values = [dig(value, (rest,)) for value in frame.peek(head)]
        if any(value is not UNSET for value in values):
            frame.put(name, [None if value is UNSET else _copy(value) for value in values])
            return name
    return None


def _copy(value: object) -> object:
    from copy import deepcopy

    return value if isinstance(value, str) else deepcopy(value)


def _free_name(key: str, holder: Mapping[str, object]) -> str:
    while key in holder:
        key = DISPLACED_PREFIX + key
    return key
