"""The `columns=` option: the user says which of the file's names gives each field or path."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from msgspec import UNSET

from goldenspec.core import EXTRA_PREFIX, Batch, Frame, Report
from goldenspec.core.columns import Column
from goldenspec.core.embedded import unpacked
from goldenspec.core.paths import NoPlace, find_in_model, value_at, with_value
from goldenspec.core.shapes import KINDS, normalize_key
from goldenspec.layouts import values
from goldenspec.layouts.names import DISPLACED_PREFIX, is_sure_answer, is_sure_question
from goldenspec.layouts.renaming import rename
from goldenspec.problems import Path, show


class ColumnMap:
    """The user's map. A target is a field, or a path inside one.

    For each target, `sources` has the file's name for it, and `paths` has the target as the user
    spelled it. `moves` is the part of `sources` in which the two names differ.
    """

    def __init__(self, columns: Mapping[str, str]) -> None:
        self.sources: dict[str, str] = {}
        self.paths: dict[str, str] = {}
        self._inside_fields: dict[str, Path] = {}
        for path, name in columns.items():
            if not (name and isinstance(name, str)):
                raise ValueError(
                    f"{show(path)} is mapped to no name; to keep a key out of its field, map it "
                    f"to an unknown key of another name, as in {EXTRA_PREFIX}note=NAME"
                )
            keys = _checked_keys(path, name) if path != name else (path,)
            target = ".".join(map(str, keys))
            self.sources[target], self.paths[target] = name, path
            if len(keys) > 1:
                self._inside_fields[target] = keys
        self.moves = {target: name for target, name in self.sources.items() if target != name}
        # For the unused-map warning. A map of NAME to unmapped_NAME only keeps a key out of its
        # field, so it needs no warning if no record has that key.
        self._unused = {f: name for f, name in self.moves.items() if f != DISPLACED_PREFIX + name}

    def rename(self, frame: Frame, batch: Batch, *, fits_texts: bool = False) -> None:
        """Apply the map to records whose other keys are already goldenspec's.

        With `fits_texts`, a structured input or answer is reduced to its text.
        """

        def fit(field: str, path: str, given: Column) -> tuple[Column, Column | None]:
            if not (fits_texts and field in values.TEXT_FIELDS):
                return given, None
            return values.fit_texts(field, path, given, batch.locator)

        if self.moves:
            sources = {field: (name,) for field, name in self.moves.items()}
            batch.renamed |= rename(frame, sources, fit, copied=self.moves.values())
        self.note_use(frame)

    def finish(self, frame: Frame, batch: Batch) -> None:
        """Put the values of targets such as additional_metadata.topic beside the file's own."""
        for target, keys in self._inside_fields.items():
            if target in batch.renamed:
                _move_inside(target, keys, frame, batch)
        used = [normalize_key(path) for path in batch.renamed.values()]
        for field, name in list(self._unused.items()):
            if any(path.endswith(normalize_key(name.removeprefix(EXTRA_PREFIX))) for path in used):
                del self._unused[field]

    def end(self, report: Report) -> None:
        for field, name in self._unused.items():
            report.add("unused-map", f"no record has {show(name)}, which is mapped to {field}", 1)

    def note_use(self, frame: Frame) -> None:
        """Do not warn of an unused map for a field that the file has under its own name."""
        if self._unused:
            keys = set(map(normalize_key, frame.keys()))
            self._unused = {f: n for f, n in self._unused.items() if normalize_key(f) not in keys}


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
