"""Lists the goldens that were added, removed, changed or moved."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import groupby
from typing import Any, Generic, Literal, NamedTuple, Unpack, cast

import msgspec

from goldenspec.core import FileKeywords, ReadKeywords, gc_paused
from goldenspec.formats import File
from goldenspec.io import as_kind, as_one_dataset, files_of, is_folder, to_dicts
from goldenspec.model import AnyGolden, Kind
from goldenspec.ops.diff.alignment import longest_rising
from goldenspec.ops.diff.matching import match
from goldenspec.ops.diff.records import FieldChange, field_changes
from goldenspec.ops.duplicates import comparable_lines
from goldenspec.ops.sources import Source, is_file, opened, options_for_each, readings_of


class Version(msgspec.Struct, Generic[Kind], frozen=True):
    """A golden as one dataset has it. `record` counts from 0, and `line` from 1.

    `file` is set if the dataset is a folder, and `sheet` if all of a workbook's sheets were read.
    """

    golden: Kind
    record: int
    line: int | None
    file: str | None = None
    sheet: str | None = None


class Change(msgspec.Struct, Generic[Kind], frozen=True):
    """What became of one golden. One that has changed may have `moved` as well."""

    kind: Literal["added", "removed", "changed", "moved"]
    old: Version[Kind] | None
    new: Version[Kind] | None
    fields: tuple[FieldChange, ...] = ()
    moved: bool = False


class Files(NamedTuple):
    """The open files of one dataset."""

    sources: list[Source]
    in_folder: bool


def open_files(
    cleanup: ExitStack,
    source: File,
    options: ReadKeywords,
    name: str | None = None,
    is_excluded: Callable[[str], bool] = lambda _: False,
) -> Files:
    """`name` stands in for the name of a single file."""
    in_folder = is_folder(source)
    files = files_of(source, options, is_excluded)
    sources = [Source(file, options, None if in_folder else name) for file in files]
    return Files(cleanup.enter_context(opened(sources)), in_folder)


def diff(
    old: File | Iterable[AnyGolden],
    new: File | Iterable[AnyGolden],
    *,
    ignore_order: bool = False,
    kind: type[Kind] | None = None,
    **options: Unpack[FileKeywords],
) -> list[Change[Kind]]:
    """The changes from one dataset to another, in order: none if they mean the same.

    Each is a file, a folder or a list of goldens. Raises DatasetError if one has errors.
    """
    model = cast("type[AnyGolden] | None", kind)
    files = [side for side in (old, new) if is_file(side)]
    read = iter(options_for_each(files, {**options, "kind": model}))
    with ExitStack() as cleanup:
        sides = [
            open_files(cleanup, side, next(read))
            if is_file(side)
            else as_kind(cast(Iterable[AnyGolden], side), model)
            for side in (old, new)
        ]
        return cast(list[Change[Kind]], compare(sides[0], sides[1], ignore_order=ignore_order))


def compare(
    old: Files | list[AnyGolden], new: Files | list[AnyGolden], *, ignore_order: bool
) -> list[Change]:
    """`diff` for open sources. Below, `i` is an index in `old`, and `j` one in `new`."""
    with gc_paused():
        before, after = _Side(old), _Side(new)
        pairs = match(before.goldens, after.goldens, before.lines, after.lines)
        order = sorted(pairs)
        # The most goldens that kept their order count as unmoved, and the rest as moved.
        old_order = [pairs[index] for index in order]
        unmoved = {order[i] for i in longest_rising(old_order)}
        moved = set() if ignore_order else pairs.keys() - unmoved
        changed = [j for j in order if before.lines[pairs[j]] != after.lines[j]]
        records = zip(
            before.records(pairs[j] for j in changed), after.records(changed), strict=True
        )
        fields = {j: tuple(field_changes(*two)) for j, two in zip(changed, records, strict=True)}
        steps = [
            (i, j)
            for i, j in _steps(pairs, unmoved, len(before.goldens), len(after.goldens))
            if i is None or j is None or j in moved or fields.get(j)
        ]
        olds, news = before.versions(i for i, _ in steps), after.versions(j for _, j in steps)
        return [
            _change(olds.get(i), news.get(j), fields.get(j, ()), j in moved)  # type: ignore[arg-type]
            for i, j in steps
        ]


class _Side:
    """One of the two datasets, in memory."""

    def __init__(self, dataset: Files | list[AnyGolden]) -> None:
        self._files = dataset if isinstance(dataset, Files) else None
        self._starts: list[int] = []  # the number of each file's first golden
        self.goldens: list[AnyGolden] = []
        if isinstance(dataset, Files):
            for reading in as_one_dataset(readings_of(dataset.sources)):
                self._starts.append(len(self.goldens))
                self.goldens += (golden for batch in reading.batches() for golden in batch.goldens)
        else:
            to_dicts(dataset)  # refuses what is not a dataset
            self.goldens = dataset
        self.lines = comparable_lines(self.goldens)

    def records(self, numbers: Iterable[int]) -> list[dict[str, Any]]:
        return to_dicts([self.goldens[number] for number in numbers])

    def versions(self, numbers: Iterable[int | None]) -> dict[int, Version]:
        wanted = sorted(number for number in numbers if number is not None)
        versions = {n: Version(self.goldens[n], n, None) for n in wanted}
        if self._files is None:
            return versions
        for index, in_file in groupby(wanted, lambda n: bisect_right(self._starts, n) - 1):
            source, start = self._files.sources[index], self._starts[index]
            file = source.name if self._files.in_folder else None
            for number, batch, row in source.revisit(n - start for n in in_file):
                n, line = start + number, batch.locator.locate(row, ()).line
                versions[n] = Version(self.goldens[n], n, line, file, batch.report.sheet)
            source.release()
        return versions


def _steps(
    pairs: dict[int, int], unmoved: set[int], old_size: int, new_size: int
) -> Iterator[tuple[int | None, int | None]]:
    """Each golden's old and new index, in the new order, with the removed ones where they stood."""
    removed = sorted(set(range(old_size)).difference(pairs.values()), reverse=True)
    start = 0
    for stop in [*sorted(unmoved), new_size]:
        while removed and removed[-1] < pairs.get(stop, old_size):
            yield removed.pop(), None
        yield from ((pairs.get(j), j) for j in range(start, min(stop + 1, new_size)))
        start = stop + 1


def _change(
    old: Version | None, new: Version | None, fields: tuple[FieldChange, ...], moved: bool
) -> Change:
    if old is None or new is None:
        return Change("added" if old is None else "removed", old, new)
    return Change("changed" if fields else "moved", old, new, fields, moved)
