"""Applies `columns=`: the file's own names for fields."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from msgspec import UNSET

from goldenspec.core import EXTRA_PREFIX, Batch, Frame, Layout, Report
from goldenspec.core.embedded import unpacked
from goldenspec.core.paths import NoPlace, find, find_in_model, value_at, with_value
from goldenspec.core.shapes import KINDS, normalize_key
from goldenspec.layouts.evidence import is_sure_answer, is_sure_question
from goldenspec.problems import Path, show

DISPLACED_PREFIX = "unmapped_"


class ColumnMap(Layout):
    """`paths` has the user's path for each key that `rename` makes."""

    def __init__(self, columns: Mapping[str, str]) -> None:
        self.sources, self.paths = {}, {}
        self._inside_fields: dict[str, Path] = {}
        for path, name in columns.items():
            if path != name:
                keys = _checked_keys(path, name)
                key = ".".join(map(str, keys))
                self.sources[key], self.paths[key] = name, path
                if len(keys) > 1:
                    self._inside_fields[key] = keys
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
        self.rename(frame, batch)
        for key, keys in self._inside_fields.items():
            if key in batch.renamed:
                _move_inside(key, keys, frame, batch)
        return frame

    def rename(self, frame: Frame, batch: Batch) -> None:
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
        others = [key for key in keys if key not in moves.values() and key not in moves]
        spellings = {
            field: [key, *(other for other in others if normalize_key(other) == normalize_key(key))]
            for field, key in moves.items()
        }
        for holder in frame.holders:
            own = {f: key for f, each in spellings.items() for key in each[::-1] if key in holder}
            values = {field: holder[key] for field, key in own.items()}
            for field in repeats & values.keys():  # the rules change values in place
                values[field] = _copy(values[field])
            for key in own.values():
                holder.pop(key, None)
            for field in values:
                for rival in rivals[field]:
                    if rival in holder:
                        name = _free_name(rival, holder)
                        holder[name] = holder.pop(rival)
            holder.update(values)
        batch.renamed = dict(moves.items())

    def end(self, report: Report) -> None:
        for field, name in self._unused.items():
            report.add("unused-map", f"no record has {show(name)}, which is mapped to {field}", 1)


def _checked_keys(path: str, name: str) -> Path:
    """Raises ValueError for a path that cannot be written, or that is surely a mistake."""
    found = find_in_model(path)
    if found.unwritable:
        raise ValueError(f"cannot map {show(path)}, which {found.unwritable}")
    meant = found.meant
    if not any(found.keys[0] in kind.fields for kind in KINDS) and not path.startswith(
        EXTRA_PREFIX
    ):
        if any(name in kind.fields for kind in KINDS):
            meant = f"{name}={path}"
        elif is_sure_answer(path) or is_sure_question(path):
            meant = "expected_output" if is_sure_answer(path) else "input"
    if meant:
        raise ValueError(
            f"cannot map {show(path)}, which is not a field: the form is FIELD=NAME. Write "
            f"{show(meant)}, or {show(EXTRA_PREFIX + path)} for an unknown key"
        )
    return found.keys


def _find(name: str, keys: list[str], frame: Frame) -> str | None:
    """The key that a mapped name stands for. A nested value is first copied up under that name."""
    if name in keys:
        return name
    if spelled := [key for key in keys if normalize_key(key) == normalize_key(name)]:
        return spelled[0]
    if "." not in name and "[" not in name:
        return None
    records = (
        {key: frame.value(key, row) for key in frame.keys_of(row)} for row in range(frame.size)
    )
    values = [find(name, record, unpack=unpacked).value for record in records]
    if all(value is UNSET for value in values):
        is_prefixed = name.startswith(EXTRA_PREFIX)
        return _find(name.removeprefix(EXTRA_PREFIX), keys, frame) if is_prefixed else None
    frame.put(name, [None if value is UNSET else _copy(value) for value in values])
    return name


def _move_inside(key: str, keys: Path, frame: Frame, batch: Batch) -> None:
    """Put a column's values inside a field, beside what the file has there."""
    spelled = (name for name in frame.keys() if normalize_key(name) == normalize_key(str(keys[0])))  # noqa: SIM118
    field = next(spelled, str(keys[0]))
    holders: list[Any] = frame.take(field) if field in frame.keys() else [None] * frame.size  # noqa: SIM118
    taken = []
    for row, value in enumerate(frame.take(key)):
        if value is not None:
            taken.append(row)
            with suppress(NoPlace):
                holder = unpacked(holders[row])
                if value_at(holder, keys[1:]) in (UNSET, None, value):
                    holders[row] = with_value(holder, keys[1:], value)
                    taken.pop()
    frame.put(field, holders)
    message = f"cannot go to {key}, since {field} has another value there, or no place for it"
    batch.records.key(key).report("invalid-value", taken, message)


def _copy(value: object) -> object:
    from copy import deepcopy

    return value if isinstance(value, str) else deepcopy(value)


def _free_name(key: str, holder: Mapping[str, object]) -> str:
    while key in holder:
        key = DISPLACED_PREFIX + key
    return key
