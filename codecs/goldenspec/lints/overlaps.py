"""Finds what datasets share: leaks, and near-duplicates and ids across a folder's files."""

import heapq
import os
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, closing
from typing import NamedTuple, Self

from msgspec.structs import replace

from goldenspec.core import LISTED_APART, Batch, ReadKeywords, purposes, summarize
from goldenspec.core.columns import getter
from goldenspec.core.shapes import Object
from goldenspec.datasets.duplicates import HashTable, comparable_lines, hashes, normal_inputs
from goldenspec.datasets.fields import ROLES
from goldenspec.datasets.sources import Dataset, Source
from goldenspec.formats import File
from goldenspec.io import files_of
from goldenspec.lints.late import DUPLICATE_ID, NEAR_DUPLICATE, golden_name
from goldenspec.lints.requirements import WrongRule
from goldenspec.problems import CODES, DatasetError, Problem, printable

# A golden's place is one integer: its dataset's index in the high bits, its own number in the low.
_NUMBER_BITS = 40
_NUMBER_MASK = 2**_NUMBER_BITS - 1

_MESSAGES = {
    "leak": "is also in {other}, ignoring case, spacing and punctuation; remove one of them",
    "near-duplicate": NEAR_DUPLICATE,
    "duplicate-id": DUPLICATE_ID,
}


class _Member(NamedTuple):
    dataset: Dataset
    identity: Hashable  # equal for one file under any name


class Overlaps:
    """Compares datasets with each other.

    First call `against` for each dataset to compare against. Then, for each dataset being checked,
    call `keep` once and `add` for each batch. The datasets are held until the context ends, because
    finding a problem's line means reading them again.
    """

    def __init__(self) -> None:
        self._members: list[_Member] = []
        self._others = 0  # the first members are those to check against
        self._sizes: Counter[int] = Counter()
        self._fields: dict[int, str] = {}
        self._in_folder = False
        self._cleanup = ExitStack()
        self._table = self._cleanup.enter_context(closing(HashTable()))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def against(self, dataset: Dataset) -> None:
        """Add a dataset to check against. Errors in it could hide a leak, so they are raised."""
        self.keep(dataset)
        reading = dataset.reading(purposes.STREAM)
        for batch in reading.batches(warn=False):
            if kind := reading.reader.kind:
                self._add(kind, batch, normal_inputs(kind, batch.goldens), None)
        dataset.release()
        self._others += 1

    def against_files(
        self,
        source: File,
        options: ReadKeywords,
        is_excluded: Callable[[str], bool] = lambda _: False,
    ) -> None:
        """Add a file or a folder to check against. Its goldens may be of either kind."""
        read: ReadKeywords = {**options, "kind": None}
        for file in files_of(source, read, is_excluded, _refuse_skipped):
            self.against(Source(file, read))

    def keep(self, dataset: Dataset, *, in_folder: bool = False) -> None:
        """Enter the next dataset. Those `in_folder` are also compared with each other."""
        self._cleanup.enter_context(dataset)
        self._members.append(_Member(dataset, _identity(dataset)))
        self._in_folder = in_folder

    def add(self, kind: Object, batch: Batch, inputs: list[bytes], near: "array[int]") -> None:
        """Note a batch of the dataset that was kept last."""
        if self._others or self._in_folder:
            self._add(kind, batch, inputs, near if self._in_folder else None)

    def require_another(self) -> None:
        """Refuse to check a file against only itself, which could never find a leak."""
        identities = {member.identity for member in self._members}
        if 0 < self._others < len(self._members) and len(identities) == 1:
            name = printable(self._members[-1].dataset.name or "")
            raise WrongRule(f"{name} is checked against nothing but itself; name another dataset")

    def problems(self, ignored: frozenset[str]) -> Iterator[tuple[Dataset, list[Problem]]]:
        """Each dataset that shares inputs, with its problems."""
        shared: dict[tuple[int, str, int], _Shared] = defaultdict(_Shared)
        if self._others:
            for place, other in self._leaks():
                shared[place >> _NUMBER_BITS, "leak", other >> _NUMBER_BITS].add(place, other)
        if "near-duplicate" not in ignored:
            for place, other, is_new in self._near_duplicates():
                found = shared[place >> _NUMBER_BITS, "near-duplicate", other >> _NUMBER_BITS]
                if is_new:
                    found.add(place, other)
                else:
                    found.repeats += 1
        if "duplicate-id" not in ignored:
            for place, other in self._table.repeats("id", "golden", same=False):
                if self._identity_at(place) != self._identity_at(other):
                    shared[place >> _NUMBER_BITS, "duplicate-id", other >> _NUMBER_BITS].add(
                        place, other
                    )
        located = self._locate({p for s in shared.values() for pair in s.first() for p in pair})
        by_member: dict[int, list[Problem]] = defaultdict(list)
        for (index, code, _), found in sorted(shared.items()):
            examples = [_problem(code, located[a], located[b]) for a, b in found.first()]
            is_copy = code != "leak" and found.total + found.repeats == self._sizes[index]
            if found.total > (1 if is_copy else LISTED_APART):
                examples = [summarize(examples, found.total)]
            by_member[index] += examples
        for index, problems in by_member.items():
            yield self._members[index].dataset, sorted(problems, key=lambda p: p.record or 0)
            self._members[index].dataset.release()

    def _add(
        self, kind: Object, batch: Batch, inputs: list[bytes], near: "array[int] | None"
    ) -> None:
        index = len(self._members) - 1
        first = (index << _NUMBER_BITS) + batch.first
        self._sizes[index] += len(inputs)
        self._fields[index] = ROLES[kind].question
        none = array("q", [0]) * len(inputs)
        self._table.add(
            number=array("q", [first + row for row in batch.rows]),
            input=hashes(inputs),
            near=near or none,
            id=hashes(getter("id")(batch.goldens)) if near else none,
            golden=hashes(comparable_lines(batch.goldens)) if near else none,
        )

    def _identity_at(self, place: int) -> Hashable:
        return self._members[place >> _NUMBER_BITS].identity

    def _leaks(self) -> Iterator[tuple[int, int]]:
        for rows in self._table.candidates("input", "input"):
            # A golden cannot leak into its own file, so also keep a match from a second file.
            firsts: dict[int, int] = {}
            seconds: dict[int, int] = {}
            for key, place, _ in rows:
                if place >> _NUMBER_BITS < self._others:
                    if self._identity_at(firsts.setdefault(key, place)) != self._identity_at(place):
                        seconds.setdefault(key, place)
                elif key in firsts and self._identity_at(firsts[key]) != self._identity_at(place):
                    yield place, firsts[key]
                elif key in seconds:
                    yield place, seconds[key]

    def _near_duplicates(self) -> Iterator[tuple[int, int, bool]]:
        """Near-duplicates across files: both places, and whether this is the first in its file."""
        others = {member.identity for member in self._members[: self._others]}
        for rows in self._table.candidates("near", "near"):
            firsts: dict[int, int] = {}
            last_file: dict[int, Hashable] = {}
            for key, place, _ in rows:
                file = self._identity_at(place)
                if file in others:  # what it shares is reported as a leak
                    continue
                first = firsts.setdefault(key, place)
                if self._identity_at(first) != file:
                    yield place, first, last_file.get(key) != file
                    last_file[key] = file

    def _locate(self, places: set[int]) -> "dict[int, _Located]":
        numbers: dict[int, list[int]] = defaultdict(list)
        for place in places:
            numbers[place >> _NUMBER_BITS].append(place & _NUMBER_MASK)
        located = {}
        for index, wanted in numbers.items():
            dataset = self._members[index].dataset
            for number, batch, row in dataset.revisit(wanted):
                name = f"{golden_name(batch, row)} of {printable(dataset.name or 'the other set')}"
                blank, id = (
                    batch.problem("leak", "", row, (field,))
                    for field in (self._fields[index], "id")
                )
                located[(index << _NUMBER_BITS) + number] = _Located(name, blank, id)
            dataset.require_unchanged()
            dataset.release()
        return located


class _Located(NamedTuple):
    name: str
    blank: Problem  # a template located at the input; its message has at most the sheet's name
    at_id: Problem


class _Shared:
    """The matching pairs between two datasets. There may be millions, so only a few are kept."""

    def __init__(self) -> None:
        self.total = 0
        self.repeats = 0  # further matches, already reported as duplicates within their own file
        self._heap: list[tuple[int, int]] = []

    def add(self, place: int, other: int) -> None:
        self.total += 1
        push = heapq.heappush if self.total <= LISTED_APART else heapq.heappushpop
        push(self._heap, (-place, other))

    def first(self) -> list[tuple[int, int]]:
        return sorted((-negated, other) for negated, other in self._heap)


def _problem(code: str, golden: _Located, other: _Located) -> Problem:
    blank = golden.at_id if code == "duplicate-id" else golden.blank
    message = blank.message + _MESSAGES[code].format(other=other.name)
    return replace(blank, code=code, severity=CODES[code].severity, message=message)


def _identity(dataset: Dataset) -> Hashable:
    if isinstance(dataset, Source) and dataset.stamp and dataset.name:
        status = os.stat(dataset.name)
        return status.st_dev, status.st_ino
    return dataset


def _refuse_skipped(problem: Problem) -> None:
    message = f"{problem.message}. It could hide a leak, so exclude it or name each file"
    raise DatasetError([replace(problem, code="ambiguous", severity="error", message=message)])
