"""Many objects seen as columns, whether they came as dicts or as a table."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from itertools import repeat
from typing import Any

from msgspec import UNSET

from goldenspec.core.batch import Location
from goldenspec.core.columns import Column, is_absent, scatter, set_all
from goldenspec.problems import show, show_all

_FEW_KEYS = 5


class Frame(ABC):
    """Objects as columns. Decoding takes each field's column out, leaving the unknown keys."""

    size: int
    header_line: int | None = None
    holders: list[dict[str, Any]]  # the dicts whose keys are the frame's, for renaming them

    @abstractmethod
    def keys(self) -> list[str]:
        """The keys that any of the objects has."""

    def rows(self) -> list[dict[str, Any]]:
        """The objects as dicts, for work that cannot be done by column."""
        return self.holders

    @abstractmethod
    def keys_of(self, index: int) -> list[str]: ...

    @abstractmethod
    def value(self, key: str, index: int) -> Any: ...

    @abstractmethod
    def having(self, key: str) -> Iterable[int]:
        """The objects that have a key, even as null."""

    @abstractmethod
    def peek(self, key: str) -> Column:
        """The values of a key, with None where it is absent or null."""

    @abstractmethod
    def take(self, key: str) -> Column:
        """Like `peek`, and the key is removed."""

    @abstractmethod
    def put(self, key: str, values: Column) -> None:
        """Give a key to the objects whose value is not None."""

    @abstractmethod
    def drop(self, key: str, indices: list[int]) -> None:
        """Remove a key from these objects. In the others it keeps its position."""

    @abstractmethod
    def report_key(
        self, code: str, key: str, indices: Iterable[int], message: str, at: Location
    ) -> None:
        """Report how some of the objects name a key."""

    @abstractmethod
    def report_two_spellings(self, keys: list[str], at: Location) -> None: ...

    @abstractmethod
    def give_rest_to(self, objects: Column) -> None:
        """Move the keys that were not taken into the `extra` of each object."""


class DictFrame(Frame):
    """A frame over dicts, which it changes in place: `take` removes the key from each."""

    def __init__(self, dicts: list[dict[str, Any]]) -> None:
        self.holders = dicts
        self.size = len(dicts)
        self._taken = 0
        self._keys: set[str] | None = None  # finding them takes a pass over the dicts

    def keys(self) -> list[str]:
        if self._keys is None:
            self._keys = set[str]().union(*self.holders)
        return sorted(self._keys)

    def keys_of(self, index: int) -> list[str]:
        return list(self.holders[index])

    def value(self, key: str, index: int) -> Any:
        return self.holders[index].get(key)

    def having(self, key: str) -> Iterable[int]:
        return (index for index, holder in enumerate(self.holders) if key in holder)

    def peek(self, key: str) -> Column:
        return [holder.get(key) for holder in self.holders]

    def take(self, key: str) -> Column:
        self._taken += 1
        if self._keys:
            self._keys.discard(key)
        return [holder.pop(key, None) for holder in self.holders]

    def put(self, key: str, values: Column) -> None:
        for holder, value in zip(self.holders, values, strict=True):
            if value is not None:
                holder[key] = value
        if self._keys is not None and not is_absent(values):
            self._keys.add(key)

    def drop(self, key: str, indices: list[int]) -> None:
        self._keys = None if indices else self._keys
        for index in indices:
            self.holders[index].pop(key, None)

    def report_key(
        self, code: str, key: str, indices: Iterable[int], message: str, at: Location
    ) -> None:
        at.key(key).report(code, indices, message)

    def report_two_spellings(self, keys: list[str], at: Location) -> None:
        wanted = set(keys)
        for index, holder in enumerate(self.holders):
            if len(found := [key for key in holder if key in wanted]) > 1:
                at.key(found[1]).report("duplicate-key", [index], _one_field(found))

    def give_rest_to(self, objects: Column) -> None:
        # A dict does not shrink when keys are removed, so copy it if many were, to save memory.
        set_all(
            objects, "extra", map(dict, self.holders) if self._taken > _FEW_KEYS else self.holders
        )


class ColumnFrame(Frame):
    """A table's columns. None is a blank cell. In the `with_nulls` columns, UNSET is a null."""

    def __init__(
        self,
        columns: dict[str, Column],
        size: int,
        header_line: int | None,
        with_nulls: Collection[str] = (),
    ) -> None:
        self.columns = columns
        self.holders = [columns]
        self.size = size
        self.header_line = header_line
        self._has_nulls = bool(with_nulls)

    def keys(self) -> list[str]:
        return list(self.columns)

    def rows(self) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = [{} for _ in range(self.size)]
        for key, values in self.columns.items():
            for row, value in zip(rows, values, strict=True):
                if value is not None:
                    row[key] = None if value is UNSET else value
        return rows

    def keys_of(self, index: int) -> list[str]:
        return list(self.columns)

    def value(self, key: str, index: int) -> Any:
        return self.columns[key][index]

    def having(self, key: str) -> Iterable[int]:
        return range(self.size)

    def peek(self, key: str) -> Column:
        values = self.columns[key]
        return (
            [None if value is UNSET else value for value in values] if self._has_nulls else values
        )

    def take(self, key: str) -> Column:
        values = self.peek(key)
        del self.columns[key]
        return values

    def put(self, key: str, values: Column) -> None:
        self.columns[key] = values

    def drop(self, key: str, indices: list[int]) -> None:
        self.columns[key] = scatter([None] * len(indices), indices, list(self.columns[key]))

    def report_key(
        self, code: str, key: str, indices: Iterable[int], message: str, at: Location
    ) -> None:
        if at.batch.report.wants(code) and any(True for _ in indices):
            at.batch.report.add(code, f"the column {show(key)} {message}", self.header_line)

    def report_two_spellings(self, keys: list[str], at: Location) -> None:
        at.batch.report.abort("duplicate-column", _one_field(keys), self.header_line)

    def give_rest_to(self, objects: Column) -> None:
        for key, values in self.columns.items():
            if not is_absent(values):
                for owner, name, value in zip(objects, repeat(key), values):
                    if value is not None:
                        owner.extra[name] = None if value is UNSET else value


def _one_field(keys: list[str]) -> str:
    return f"{show_all(keys)} name the same field; keep one"
