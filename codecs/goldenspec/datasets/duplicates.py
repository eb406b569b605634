"""Finds the goldens that repeat earlier ones, without keeping the goldens in memory."""

import io
import os
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, compress, repeat
from operator import add, attrgetter
from typing import IO, Any

import msgspec

from goldenspec.attachments import is_local, origins
from goldenspec.core import Batch, as_standard, placeholders
from goldenspec.core.columns import Column, flatten, getter, is_absent
from goldenspec.core.shapes import MULTI_TURN, SINGLE_TURN, Object, object_shape
from goldenspec.datasets.fields import ROLES
from goldenspec.datasets.normalize import normalized
from goldenspec.model import AnyGolden

_HELD_BYTES = 2**22  # a larger table moves to a temporary file
_HELD_KEYS = 2**18  # the most keys in a set or dict, where each takes about 100 bytes

_Row = tuple[int, int, int]  # a key, the number of its record, and a value

_NO_IMAGES = frozenset(placeholders.IMAGE_KEYS).isdisjoint
_encoder = msgspec.json.Encoder(order="deterministic")

# One input is a different test when these differ, as with "Summarise this."
_CIRCUMSTANCES = {
    SINGLE_TURN: attrgetter("context", "retrieval_context"),
    MULTI_TURN: attrgetter("context", "turns", "persona"),
}


def encode_lines(goldens: Sequence[AnyGolden]) -> bytes:
    """Equal goldens give equal lines: key order does not count, and 1, 1.0 and true differ.

    A field of a subclass equals an unknown key of the same name, as it does in a file.
    """
    return _encoder.encode_lines(as_standard(goldens))


def comparable_lines(goldens: Sequence[AnyGolden]) -> list[bytes]:
    """A line of JSON for each golden. Two lines are equal if, and only if, their goldens are."""
    return io.BytesIO(encode_lines(goldens)).readlines()


def normal_inputs(kind: Object, goldens: Column) -> list[bytes]:
    """The inputs or scenarios, as `split` hashes them and the lints compare them."""
    return normalized(getter(ROLES[kind].question)(goldens))


def near_hashes(kind: Object, goldens: Column, inputs: list[bytes]) -> "array[int]":
    """Equal for near-duplicates, and 0 for a blank input. `inputs` is from `normal_inputs`."""
    found = array("q", list(map(hash, zip(inputs, _circumstances(kind, goldens), strict=True))))
    if all(inputs):
        return found
    return array("q", [key if text else 0 for key, text in zip(found, inputs, strict=True)])


def near_lines(goldens: Sequence[AnyGolden]) -> list[bytes]:
    """Equal for near-duplicates. A golden with a blank input has to be equal as a whole."""
    if not goldens:
        return []
    kind, column = object_shape(type(goldens[0])).kind, list(goldens)
    parts = zip(column, normal_inputs(kind, column), _circumstances(kind, column), strict=True)
    return [b"%b\0%b" % (text, rest) if text else encode_lines([g]) for g, text, rest in parts]


def _circumstances(kind: Object, goldens: Column) -> Iterator[bytes]:
    """What must be equal in near-duplicates. That includes their images, to the letter."""
    found = map(_CIRCUMSTANCES[kind], goldens)
    questions = getter(ROLES[kind].question)(goldens)
    if placeholders.START in "".join(questions) or not _NO_IMAGES(
        flatten(getter("extra")(goldens))
    ):
        found = map(_with_images, found, goldens, questions)
    return map(msgspec.json.encode, found)


def _with_images(circumstances: tuple[Any, ...], golden: AnyGolden, question: str) -> Any:
    targets = [target for _, target in placeholders.targets(question)]
    own = placeholders.own_images(golden.extra)
    # In another folder, the same path may be another image.
    folder = ascii(origins.get(golden)) if any(map(is_local, targets)) else None
    return (*circumstances, targets, own, folder) if targets or own else circumstances


class Duplicates:
    """Finds the duplicates that `lint` and `stats` report, from 64-bit hashes of each golden.

    Among ten million goldens, two hashes collide by chance once in 370,000 runs.
    """

    def __init__(self) -> None:
        self._table = HashTable()

    def close(self) -> None:
        self._table.close()

    def add(
        self, kind: Object, batch: Batch, lines: bytes, near: "array[int] | None" = None
    ) -> None:
        """`lines` is from `encode_lines`, and `near` from `near_hashes`."""
        goldens, roles = batch.goldens, ROLES[kind]
        self._table.add(
            number=array("q", [batch.first + row for row in batch.rows]),
            golden=hashes(io.BytesIO(lines).readlines()),
            id=hashes(getter("id")(goldens)),
            question=hashes(_with_contexts(getter(roles.question)(goldens), goldens), blank=1),
            answer=hashes(getter(roles.answer)(goldens)),
            near=near or array("q", [0]) * len(goldens),
        )

    def found(self) -> Iterator[tuple[str, Iterator[tuple[int, int]]]]:
        """Each code, with the numbers of its goldens and of those that they repeat."""
        table = self._table
        yield "duplicate-id", table.repeats("id", "golden", same=False)
        yield "conflicting-outputs", table.repeats("question", "answer", same=False)
        # Equal goldens have equal questions, so most datasets need no third search.
        if table.repeated_keys("question"):
            yield "duplicate-golden", table.repeats("golden", "golden", same=True)
        else:
            yield "duplicate-golden", iter(())

    def near_duplicates(self) -> Iterator[tuple[int, int]]:
        """As `found` gives pairs, but for goldens that it has for their input already."""
        if not self._table.repeated_keys("near"):
            return
        reported = bytearray(self._table.last_number + 1)
        for code, pairs in self.found():
            if code != "duplicate-id":
                for number, _ in pairs:
                    reported[number] = 1
        for number, first in self._table.repeats("near", "near", same=True):
            if not reported[number]:
                yield number, first


def _with_contexts(questions: Column, goldens: Column) -> Column:
    """With another context, one question may rightly have another answer."""
    if is_absent(contexts := getter("context")(goldens)):
        return questions
    return [(q, *c) if c else q for q, c in zip(questions, contexts, strict=True)]


def first_occurrences(
    batches: Iterable[list[AnyGolden]],
    lines_of: Callable[[list[AnyGolden]], list[bytes]],
) -> bytearray:
    """A flag for each golden: 0 if its line equals an earlier one, and otherwise 1.

    Goldens are deleted on this evidence, so it compares 128 bits of SHA-256 rather than `hash`.
    """
    from hashlib import sha256

    total = 0
    with closing(HashTable()) as table:
        for goldens in batches:
            # In another folder, the same path may be another image.
            folders = (os.fsencode(each or "") for each in origins.of_all(goldens) or repeat(""))
            digests = [sha256(line).digest() for line in map(add, lines_of(goldens), folders)]
            quarters = array("q", b"".join(digests))
            numbers = array("q", range(total, total + len(goldens)))
            table.add(number=numbers, first_quarter=quarters[::4], second_quarter=quarters[1::4])
            total += len(goldens)
        flags = bytearray([1]) * total
        for number, _ in table.repeats("first_quarter", "second_quarter", same=True):
            flags[number] = 0
    return flags


def hashes(texts: Column, blank: int = 0) -> "array[int]":
    if is_absent(texts):
        return array("q", [0]) * len(texts)
    if all(texts):
        return array("q", list(map(hash, texts)))
    return array("q", [hash(text) if text else blank for text in texts])


class HashTable:
    """Named columns of 64-bit integers, with a row for each record. 0 stands for no value.

    The columns wait in a file. A search takes 8 bytes of memory a row, or 24 if more keys repeat
    than a set may hold.
    """

    def __init__(self) -> None:
        self._file: IO[bytes] = io.BytesIO()
        self._blocks: dict[str, list[tuple[int, int]]] = defaultdict(list)  # offsets and sizes
        self._rows = 0
        self.last_number = 0
        self._repeated: dict[str, array[int]] = {}

    def close(self) -> None:
        self._file.close()

    def add(self, *, number: "array[int]", **columns: "array[int]") -> None:
        """Add rows, before any search. `number` has the number of each row's record."""
        # SpooledTemporaryFile would do this, but importing it slows a run on a small file.
        if isinstance(self._file, io.BytesIO) and self._file.tell() > _HELD_BYTES:
            from tempfile import TemporaryFile

            held = self._file.getvalue()
            self._file = TemporaryFile()  # noqa: SIM115
            self._file.write(held)
        self._rows += len(number)
        self.last_number = number[-1] if number else self.last_number
        for name, values in {"number": number, **columns}.items():
            offset = self._file.tell()
            self._blocks[name].append((offset, self._file.write(values)))

    def repeats(self, key: str, value: str, *, same: bool) -> Iterator[tuple[int, int]]:
        """Among rows with one key, those whose value is the `same` as the first's, or is not.

        Gives the number of each, with that of the first. Rows with no value are left out.
        """
        for rows in self.candidates(key, value):
            firsts: dict[int, tuple[int, int]] = {}
            for row_key, number, row_value in rows:
                if not row_value:
                    continue
                first_number, first_value = firsts.setdefault(row_key, (number, row_value))
                if number != first_number and (row_value == first_value) is same:
                    yield number, first_number

    def repeated_keys(self, column: str) -> "array[int]":
        """The values that the column has more than once."""
        if column not in self._repeated:
            repeated = self._repeated[column] = array("q")
            groups = self._empty_groups()
            count = len(groups)
            for key in filter(None, chain.from_iterable(self._read(column))):
                groups[key % count].append(key)
            while groups:
                group = groups.pop()
                if len(set(group)) < len(group):
                    repeated.extend(key for key, times in Counter(group).items() if times > 1)
        return self._repeated[column]

    def candidates(self, key: str, value: str) -> Iterator[Iterator[_Row]]:
        """The rows whose key may repeat, in groups with few keys. Each group is in file order."""
        repeated = self.repeated_keys(key)
        if not repeated:
            return
        blocks = zip(self._read(key), self._read("number"), self._read(value), strict=True)
        if len(repeated) <= _HELD_KEYS:
            yield _rows_with(set(repeated), blocks)
            return
        groups = self._empty_groups()
        count = len(groups)
        for keys, numbers, values in blocks:
            for row in compress(zip(keys, numbers, values, strict=True), keys):
                groups[row[0] % count].extend(row)
        for group in groups:
            yield zip(group[0::3], group[1::3], group[2::3], strict=True)

    def _empty_groups(self) -> "list[array[int]]":
        """So many that a set of one group's keys stays in the processor's cache."""
        return [array("q") for _ in range(self._rows * 32 // _HELD_KEYS + 1)]

    def _read(self, column: str) -> "Iterator[array[int]]":
        for offset, size in self._blocks[column]:
            self._file.seek(offset)
            yield array("q", self._file.read(size))


def _rows_with(wanted: set[int], blocks: Iterable[Sequence[Sequence[int]]]) -> Iterator[_Row]:
    for keys, numbers, values in blocks:
        if not wanted.isdisjoint(keys):
            rows = zip(keys, numbers, values, strict=True)
            yield from compress(rows, map(wanted.__contains__, keys))
