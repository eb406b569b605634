"""Lists the goldens that were added, removed, changed or moved."""

from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, compress
from typing import Generic, Literal, Unpack, cast

import msgspec

from goldenspec.core import FileKeywords, ReadKeywords, gc_paused
from goldenspec.datasets.fields import question_field, question_of
from goldenspec.datasets.identity import NONE, Pairs
from goldenspec.datasets.index import Index, Part
from goldenspec.datasets.sources import Source, is_file, opened, options_for_each
from goldenspec.formats import File
from goldenspec.io import as_kind, files_of, is_folder
from goldenspec.model import AnyGolden, Kind
from goldenspec.ops.diff.records import FieldChange
from goldenspec.ops.diff.scope import Scope


class Version(msgspec.Struct, Generic[Kind], frozen=True):
    """A `golden` as one dataset has it, and where it is.

    `record` counts from 0. `line` counts from 1, and is `None` for a golden from no file. `file` is
    set if the dataset is a folder, and `sheet` if all of a workbook's sheets were read.
    """

    golden: Kind
    record: int
    line: int | None
    file: str | None = None
    sheet: str | None = None


class Change(msgspec.Struct, Generic[Kind], frozen=True):
    """What happened to one golden, in the result of `diff` or `update`.

    - `kind` is `"added"`, `"removed"`, `"changed"` or `"moved"`.
    - `old` and `new` are each a `Version`, or `None` if that dataset lacks the golden.
    - `fields` has a `FieldChange` for each value that differs.
    - `moved` says whether the golden changed its place, which a changed golden may do too.
    """

    kind: Literal["added", "removed", "changed", "moved"]
    old: Version[Kind] | None
    new: Version[Kind] | None
    fields: tuple[FieldChange, ...] = ()
    moved: bool = False


class Side:
    """One of the two datasets. `name` stands in for the name of a single file."""

    def __init__(
        self,
        cleanup: ExitStack,
        source: File | Iterable[AnyGolden],
        options: ReadKeywords,
        name: str | None = None,
        is_excluded: Callable[[str], bool] = lambda _: False,
        *,
        scope: Scope,
    ) -> None:
        self._scope = scope
        self.names, self.inputs = array("q"), array("q")  # hashes, as in the index
        self._in_folder = is_file(source) and is_folder(source)
        if is_file(source):
            files = files_of(source, options, is_excluded)
            sources = [Source(file, options, None if self._in_folder else name) for file in files]
            self.index = Index(cleanup.enter_context(opened(sources)), warn=True, watch=self._note)
        else:
            goldens = as_kind(cast(Iterable[AnyGolden], source), options.get("kind"))
            self.index = Index(goldens=goldens, watch=self._note)

    def versions(self, numbers: Iterable[int]) -> dict[int, Version]:
        versions = {}
        for number, golden, part in self.index.find(numbers):
            file = part.batch.report.file if part.batch and self._in_folder else None
            versions[number] = Version(golden, number, part.line(number), file, part.sheet)
        return versions

    def _note(self, part: Part) -> None:
        self._scope.note(part.goldens)
        self.names.extend([hash(golden.name) if golden.name else 0 for golden in part.goldens])
        self.inputs.extend([hash((question_field(g), question_of(g))) for g in part.goldens])


def diff(
    old: File | Iterable[AnyGolden],
    new: File | Iterable[AnyGolden],
    *,
    fields: str | Iterable[str] | None = None,
    ignore_fields: str | Iterable[str] | None = None,
    ignore_order: bool = False,
    kind: type[Kind] | None = None,
    **options: Unpack[FileKeywords],
) -> list[Change[Kind]]:
    """Compare two datasets by their goldens, whatever their formats.

    `old` and `new` are each a file, a folder or a list of goldens.

    - `fields` names the only paths to compare, and `ignore_fields` names paths to leave out.
    - `ignore_order` does not count a move as a change. Neither does `fields`.
    - `kind` and `options` are those of `load`, except `where`.

    Returns a list of `Change`, each with `kind`, `old`, `new`, `fields` and `moved`, in the order
    of `new`. It is empty if the datasets mean the same. Raises `DatasetError` if either has errors,
    or if a path in `fields` is unknown.
    """
    scope = Scope(fields, ignore_fields)
    model = cast("type[AnyGolden] | None", kind)
    files = [side for side in (old, new) if is_file(side)]
    read = iter(options_for_each(files, {**options, "kind": model}))
    with ExitStack() as cleanup:
        sides = [
            Side(cleanup, side, next(read) if is_file(side) else {"kind": model}, scope=scope)
            for side in (old, new)
        ]
        return cast(
            list[Change[Kind]], compare(sides[0], sides[1], scope, ignore_order=ignore_order)
        )


def compare(old: Side, new: Side, scope: Scope, *, ignore_order: bool) -> list[Change]:
    """Do the work of `diff`. Below, `i` is a golden's index in `old`, and `j` one in `new`."""
    scope.check_paths()
    ignore_order = ignore_order or bool(scope.kept)
    pairs = Pairs(old.index, new.index)
    # A diff changes nothing, so it may go beyond the rule of identity.
    pairs.pair_unique(old.names, new.names)
    pairs.pair_unique(old.inputs, new.inputs)
    unmoved = pairs.unmoved()
    steps = [
        (i, j)
        for i, j in _steps(pairs, unmoved)
        if i == NONE or j == NONE or pairs.is_changed(j) or not (unmoved[j] or ignore_order)
    ]
    olds = old.versions(i for i, _ in steps)
    news = new.versions(j for _, j in steps)
    with gc_paused():
        edits = [(i, j) for i, j in steps if NONE not in (i, j) and pairs.is_changed(j)]
        before, after = [olds[i].golden for i, _ in edits], [news[j].golden for _, j in edits]
        fields = dict(zip((j for _, j in edits), scope.changes(before, after), strict=True))
        changes = []
        for i, j in steps:
            if NONE in (i, j):
                changes.append(
                    Change("added" if i == NONE else "removed", olds.get(i), news.get(j))
                )
                continue
            changed, moved = fields.get(j, ()), not (unmoved[j] or ignore_order)
            if changed or moved:
                changes.append(
                    Change("changed" if changed else "moved", olds[i], news[j], changed, moved)
                )
        return changes


def _steps(pairs: Pairs, unmoved: bytearray) -> Iterator[tuple[int, int]]:
    """Each golden's old and new index, in the new order. Removed goldens come where they stood."""
    removed, start, size = list(pairs.removed)[::-1], 0, len(unmoved)
    for stop in chain(compress(range(size), unmoved), [size]):
        while removed and (stop == size or removed[-1] < pairs.in_old[stop]):
            yield removed.pop(), NONE
        for j in range(start, min(stop + 1, size)):
            yield pairs.in_old[j], j
        start = stop + 1
