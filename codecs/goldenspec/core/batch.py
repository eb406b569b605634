"""A run of records that is read or written together, and locations within it.

The rules work on columns: all the values of one field in a batch. A `Location` remembers where a
column came from, so that a record, a path and a line are worked out only for a problem.
"""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from msgspec.structs import replace

from goldenspec.core.options import ReadOptions
from goldenspec.core.report import Report
from goldenspec.model import AnyGolden
from goldenspec.problems import WARNINGS, Path, Problem, format_path

_AT_RECORD_START = frozenset({"missing-field", "mixed-kinds", "too-deep", "too-large"})


class Position(NamedTuple):
    line: int | None
    column: int | None = None


class Locator:
    """What a format knows about the records of one batch. Rows count from 0 in the batch."""

    is_table = False
    json_keys: Collection[str] = ()  # the columns of a table whose cells are JSON
    decimal_comma = False
    has_plain_text = False  # whether text needs no quotes, so that it may look like a number

    def locate(self, row: int, path: Path) -> Position:
        return Position(None)

    def spans(self) -> Iterable[tuple[int, int]]:
        """Where the text of each record starts and ends, for the format's editor."""
        return ()

    def spans_at(self, places: Iterable[tuple[int, Path]]) -> Iterable[tuple[int, int]]:
        """`spans` for the objects at these paths within rows."""
        return ()

    def as_spelled(self, row: int) -> Any:
        """The record with each float as the file has it, if the format has such text."""
        return None

    def plain_text(self, row: int, path: Path, value: float) -> str:
        """How the file spells this float or flag. Only a format that `has_plain_text` is asked."""
        raise NotImplementedError


_NOWHERE, _NO_OPTIONS = Locator(), ReadOptions()  # for goldens that come from no file


class Batch:
    """After reading, `goldens` holds the valid records and `rows` the row of each.

    Only a detailed reading can still locate a record once its batch has been handed on.
    """

    def __init__(
        self,
        report: Report,
        first: int,
        locator: Locator = _NOWHERE,
        options: ReadOptions = _NO_OPTIONS,
    ) -> None:
        self.report = report
        self.first = first  # how many records come before this batch
        self.locator = locator
        self.options = options
        self.joins_lists = False  # RecordReader sets this and `checks_keys`, and describes them
        self.checks_keys = True
        self.are_checked = False  # RecordWriter sets this from its WritePurpose
        self.goldens: list[AnyGolden] = []
        self.rows: Sequence[int] = ()
        self.invalid: set[int] = set()
        self.refused: set[tuple[int, Path]] = set()  # the row and path of each error
        self.abandoned: set[int] = set()  # rows so broken that more problems would be noise
        self.decoder: Any = None  # the last decoder that the fast path tried
        self.renamed: dict[str, str] = {}  # the file's name for a field, if it has another

    @cached_property
    def as_spelled(self) -> Callable[[int], Any]:
        """The locator's `as_spelled`, cached so that each record is parsed only once."""
        return cache(self.locator.as_spelled)

    @property
    def records(self) -> "Location":
        """The `Location` of the batch's records. Variables that hold a location are named `at`."""
        return Location(self, lambda row: (row, ()), (), 0)

    def first_line(self, header_line: int | None) -> int | None:
        """Where to report something about all the records."""
        return header_line or self.locator.locate(0, ()).line

    def file_path(self, path: Path) -> Path:
        """A path under the file's own name for a mapped field."""
        return (self.renamed.get(str(path[0]), path[0]), *path[1:]) if path else path

    def problem(self, code: str, message: str, row: int, path: Path = ()) -> Problem:
        path = self.file_path(path)
        line, column = self.locator.locate(row, () if code in _AT_RECORD_START else path)
        problem = self.report.problem(code, message, line)
        return replace(problem, record=self.first + row, path=format_path(path), column=column)

    def keep_valid(self, goldens: list[Any]) -> None:
        self.goldens, self.rows = goldens, range(len(goldens))
        if self.invalid:
            self.rows = [row for row in self.rows if row not in self.invalid]
            self.goldens = [goldens[row] for row in self.rows]


class Location(NamedTuple):
    """Where the values of a column came from.

    `resolve` turns an index in the column into a row and a path. `keys` is that path without its
    indexes, and `depth` counts the containers around the values.
    """

    batch: Batch
    resolve: Callable[[int], tuple[int, Path]]
    keys: tuple[str, ...]
    depth: int

    def key(self, name: str) -> "Location":
        return self.below(lambda index: (index, (name,)), (*self.keys, name))

    def items(self, containers: Sequence[Collection[Any]]) -> "Location":
        """The location of these lists' items, or these dicts' values, end to end."""
        starts: list[int] = []  # both are filled lazily, since most batches have no problem
        keys: dict[int, list[str]] = {}

        def step(index: int) -> tuple[int, Path]:
            if not starts:
                starts.extend(accumulate(map(len, containers), initial=0))
            owner = bisect_right(starts, index) - 1
            offset = index - starts[owner]
            if not isinstance(containers[owner], dict):
                return owner, (offset,)
            if owner not in keys:
                keys[owner] = list(containers[owner])
            return owner, (keys[owner][offset],)

        return self.below(step, self.keys)

    def only(self, indices: Sequence[int]) -> "Location":
        return Location(
            self.batch, lambda index: self.resolve(indices[index]), self.keys, self.depth
        )

    def below(self, step: Callable[[int], tuple[int, Path]], keys: tuple[str, ...]) -> "Location":
        def resolve(index: int) -> tuple[int, Path]:
            owner, rest = step(index)
            row, path = self.resolve(owner)
            return row, path + rest

        return Location(self.batch, resolve, keys, self.depth + 1)

    def report(
        self, code: str, indices: Iterable[int], message: str | Callable[[int], str]
    ) -> None:
        """Report the values at `indices`, which is not iterated if the report ignores this code."""
        batch = self.batch
        if not batch.report.wants(code):
            return
        cases = list(indices)
        if batch.abandoned:
            cases = [index for index in cases if self.resolve(index)[0] not in batch.abandoned]
        if code not in WARNINGS:
            batch.refused.update(places := list(map(self.resolve, cases)))
            batch.invalid.update(row for row, _ in places)

        def describe(index: int) -> Problem:
            text = message if isinstance(message, str) else message(index)
            return batch.problem(code, text, *self.resolve(index))

        batch.report.add_each(code, self.keys, cases, describe)

    def report_inside(self, code: str, index: int, path: Path, message: str) -> None:
        """Report something at `path` within one value."""
        self.below(lambda _: (index, path), self.keys).report(code, [0], message)
