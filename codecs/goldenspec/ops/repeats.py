"""Finds the records that share a digest, in bounded memory and linear time."""

import io
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain, compress
from typing import IO

import msgspec

from goldenspec.model import AnyGolden

_HELD_BYTES = 2**22
_HELD_KEYS = 2**18
_PARTS = 256

# Equal goldens give equal lines: key order does not count, and 1, 1.0 and true differ.
encode_lines = msgspec.json.Encoder(order="deterministic").encode_lines


def fingerprints(goldens: Sequence[AnyGolden]) -> list[bytes]:
    return io.BytesIO(encode_lines(goldens)).readlines()


class Digests:
    """Named columns of 64-bit integers, with a row for each record. 0 stands for no value."""

    def __init__(self) -> None:
        self.repeated_columns: set[str] = set()  # as far as `repeats` has looked
        self._store = _Store()

    def close(self) -> None:
        self._store.close()

    def add(self, **columns: "array[int]") -> None:
        for name, values in columns.items():
            self._store.append(name, values)

    def repeats(self, key: str, value: str, *, same: bool) -> Iterator[tuple[int, int]]:
        """Among rows with one key, those whose value is the `same` as the first's, or is not.

        Gives the `number` of each, with that of the first.
        """
        for rows in self._groups((key, "number", value)):
            self.repeated_columns.add(key)
            firsts: dict[int, tuple[int, ...]] = {}
            for row in rows:
                first = firsts.setdefault(row[0], row) if row[2] else row
                if first is not row and (first[2] == row[2]) is same:
                    yield row[1], first[1]

    def _groups(self, columns: tuple[str, str, str]) -> Iterator[Iterator[tuple[int, ...]]]:
        """The rows whose key may repeat, in order, in groups whose keys fit in memory."""
        keys = self._repeated(columns[0])
        if len(keys) > _HELD_KEYS:
            with closing(self._parted(columns)) as parts:
                for part in range(_PARTS):
                    entries = chain.from_iterable(parts.runs(part))
                    yield zip(entries, entries, entries, strict=True)
        elif keys:
            yield chain.from_iterable(
                compress(zip(*run, strict=True), map(keys.__contains__, run[0]))
                for run in zip(*map(self._store.runs, columns), strict=True)
                if not keys.isdisjoint(run[0])
            )

    def _repeated(self, key: str) -> set[int]:
        """The keys that repeat, or as many as show that there are too many to hold."""
        repeated: set[int] = set()
        with closing(self._parted((key,))) as parts:
            for part in range(_PARTS):
                counts = Counter(chain.from_iterable(parts.runs(part)))
                if counts.total() > len(counts):
                    repeated.update(digest for digest, count in counts.items() if count > 1)
                if len(repeated) > _HELD_KEYS:
                    break
        return repeated

    def _parted(self, columns: tuple[str, ...]) -> "_Store":
        """The rows, sorted into parts by their first column, so that one part is held at a time."""
        store, held = _Store(), 0
        parts = [array("q") for _ in range(_PARTS)]
        for run in zip(*map(self._store.runs, columns), strict=True):
            if len(columns) == 1:  # the usual case, which needs no tuples
                for key in filter(None, run[0]):
                    parts[key % _PARTS].append(key)
            else:
                for row in compress(zip(*run, strict=True), run[0]):
                    parts[row[0] % _PARTS].extend(row)
            if (held := held + len(run[0])) >= _HELD_KEYS:
                store.take(parts)
                held = 0
        store.take(parts)
        return store


class _Store:
    """Runs of integers under names, which move to a temporary file once they are many."""

    def __init__(self) -> None:
        self._file: IO[bytes] = io.BytesIO()
        self._spans: dict[str | int, array[int]] = {}  # each run's offset and size

    def close(self) -> None:
        self._file.close()

    def append(self, name: str | int, values: "array[int]") -> None:
        offset = self._file.seek(0, io.SEEK_END)
        if offset > _HELD_BYTES and isinstance(held := self._file, io.BytesIO):
            from tempfile import TemporaryFile

            self._file = TemporaryFile()  # noqa: SIM115
            self._file.write(held.getbuffer())
        self._spans.setdefault(name, array("q")).extend((offset, self._file.write(values)))

    def take(self, parts: "list[array[int]]") -> None:
        for number, part in enumerate(parts):
            if part:
                self.append(number, part)
                del part[:]

    def runs(self, name: str | int) -> "Iterator[array[int]]":
        spans = self._spans.get(name, ())
        for offset, size in zip(spans[::2], spans[1::2], strict=True):
            self._file.seek(offset)
            yield array("q", self._file.read(size))
