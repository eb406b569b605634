"""The part of each golden that is compared."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec import UNSET

from goldenspec.core.paths import FieldPath, value_at
from goldenspec.datasets.select import field_paths
from goldenspec.io import iter_dicts
from goldenspec.model import AnyGolden
from goldenspec.ops.diff.records import FieldChange, field_changes
from goldenspec.problems import Path

Paths = str | Iterable[str] | None


class Scope:
    """Compares the values at `fields`, or all values if there are none, except `ignore_fields`."""

    def __init__(self, fields: Paths = None, ignore_fields: Paths = None) -> None:
        self.kept = field_paths(fields) if fields else []
        self._ignored = field_paths(ignore_fields) if ignore_fields else []

    def note(self, goldens: Sequence[AnyGolden]) -> None:
        """Note which paths exist. Give it every golden, since the changed ones may lack a path."""
        for path in (*self.kept, *self._ignored):
            if not path.is_known:
                path.find_in(goldens)

    def check_paths(self) -> None:
        """Refuse an unknown path in `fields`: a typo would make any two datasets look the same."""
        for path in self.kept:
            path.require_known(None)
        for path in self._ignored:
            path.warn_if_unknown(None)

    def changes(
        self, old: list[AnyGolden], new: list[AnyGolden]
    ) -> Iterator[tuple[FieldChange, ...]]:
        """How each pair of goldens differs."""
        for before, after in zip(self._values(old), self._values(new), strict=True):
            yield tuple(
                change
                for keys in after | before
                for change in field_changes(before.get(keys, UNSET), after.get(keys, UNSET), keys)
            )

    def _values(self, goldens: list[AnyGolden]) -> Iterator[dict[Path, Any]]:
        for golden, record in zip(goldens, iter_dicts(goldens), strict=True):
            if self._ignored:
                record = _without(record, _places(self._ignored, golden))
            places = _places(self.kept, golden) if self.kept else [()]
            yield {keys: _value(record, keys) for keys in places}


def _places(paths: list[FieldPath], golden: AnyGolden) -> list[Path]:
    return [keys for path in paths for keys in path.find_one(golden).places()]


def _value(value: Any, keys: Path) -> Any:
    for key in keys:
        if type(value) is not str:  # a chunk with no source is only its text
            value = value_at(value, (key,))
    return value


def _without(value: Any, places: list[Path]) -> Any:
    """Remove the values at `places`, and any object left empty. A list item becomes null."""
    if () in places or type(value) not in (dict, list):
        return None
    rests: dict[Any, list[Path]] = {}
    for keys in places:
        rests.setdefault(keys[0], []).append(keys[1:])
    for key, rest in rests.items():
        if type(value) is list or key in value:
            value[key] = _without(value[key], rest)
            if not value[key] and type(value) is dict:
                del value[key]
    return value
