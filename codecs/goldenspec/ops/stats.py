"""What a dataset holds, gathered in one pass."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import accumulate
from math import fsum
from typing import Unpack

import msgspec

from goldenspec.core import Batch, ReadKeywords, Where
from goldenspec.core.columns import Column, flatten, getter
from goldenspec.core.paths import FieldPath, as_text, is_tool_list, items
from goldenspec.core.shapes import (
    KIND_NAMES,
    KindName,
    ListOf,
    Object,
    Shape,
    Text,
    is_joinable,
    object_shape,
)
from goldenspec.datasets.duplicates import Duplicates, encode_lines
from goldenspec.datasets.fields import chunk_texts, columns, location_of
from goldenspec.datasets.fingerprint import Fingerprint
from goldenspec.datasets.select import Selection, batches_of, field_paths
from goldenspec.datasets.sources import dataset_of, is_file
from goldenspec.formats import File, name_of
from goldenspec.io import Reading, files_of
from goldenspec.model import AnyGolden, RetrievedContextData
from goldenspec.notebook import to_html
from goldenspec.problems import DatasetError, Problem, show

BINS = 16
MOST_GROUPS = 10_000

_Numbers = dict[str, list[list[float]]]  # for each path, the numbers in each golden of a batch


class Distribution(msgspec.Struct, frozen=True):
    """A summary of some lengths or sizes: their `count`, `min`, `median`, `p95`, `max` and `mean`.

    `histogram` counts the values in bins of `bin_width`. The first bin starts at `min`.
    """

    count: int
    min: int
    median: int
    p95: int
    max: int
    mean: float
    bin_width: int
    histogram: list[int]


class Mean(msgspec.Struct, frozen=True):
    """The mean of `count` numbers. `value` is `None` if there are no numbers."""

    value: float | None
    count: int


class Group(msgspec.Struct, frozen=True):
    """The goldens that share one value at the path `by` of `stats`.

    `value` is that value as text, or `None` for the goldens that have none. `count`, `coverage` and
    `means` are as in `Stats`, for this group alone.
    """

    value: str | None
    count: int
    coverage: dict[str, int]
    means: dict[str, Mean] = {}


class Stats(msgspec.Struct, frozen=True):
    """The result of `stats`. A notebook displays it as tables.

    - `file` is the dataset's name, `kind` its kind of golden, and `count` the number of goldens.
    - `coverage` and `unknown_keys` count the goldens that have each field and each unknown key.
    - `lengths` has a `Distribution` of the characters in each text field, and `sizes` one of the
      items in each list. A key such as `turns.content` stands for that field in every turn.
    - `tools` counts tool calls by field, and then by the tool's name.
    - `sources` counts the mentions of each source, as a chunk's `source` or as a `source_file`.
    - `roles` counts the turns of each role.
    - `duplicates` counts duplicate goldens by lint code.
    - `fingerprint` is the fingerprint of the goldens that were counted.
    - `groups` has a `Group` for each value at the path `by`, largest first. A golden with a list
      there is in the group of each item.
    - `means` has a `Mean` for each path that was averaged.
    """

    file: str | None
    kind: KindName | None
    count: int
    coverage: dict[str, int]
    unknown_keys: dict[str, int]
    lengths: dict[str, Distribution]
    sizes: dict[str, Distribution]
    tools: dict[str, dict[str, int]]
    sources: dict[str, int]
    roles: dict[str, int]
    duplicates: dict[str, int]
    fingerprint: str
    by: str | None = None
    groups: list[Group] = []
    means: dict[str, Mean] = {}

    def _repr_html_(self) -> str:
        return to_html(self)


def stats(
    source: File | Iterable[AnyGolden],
    *,
    where: Where = (),
    head: int | None = None,
    sample: int | None = None,
    seed: int = 0,
    by: str | None = None,
    mean: str | Iterable[str] | None = None,
    **options: Unpack[ReadKeywords],
) -> Stats:
    """Count and measure the goldens of a file, a folder or a list.

    - `where`, `head`, `sample` and `seed` select goldens, as in `show`.
    - `by` is a path. The goldens are also counted for each of its values.
    - `mean` names paths whose numbers are averaged, over all the goldens and for each value of
      `by`.
    - `options` are those of `load`.

    Returns a `Stats`, with `file`, `kind`, `count`, `coverage`, `unknown_keys`, `lengths`, `sizes`,
    `tools`, `sources`, `roles`, `duplicates`, `fingerprint`, `by`, `groups` and `means`.

    Raises `DatasetError` if the data has errors, a path is unknown, or `by` has more than 10,000
    values. Raises `ValueError` where `show` would.
    """
    selection = Selection(where, head, sample, seed)
    groups = None if by is None else _Groups(FieldPath(by))
    averaged = field_paths(mean) if mean else []
    sums = _Sums()
    tally, fingerprint, count = _Tally(), Fingerprint(), 0
    name = name_of(source) if is_file(source) else None
    given = files_of(source, options) if is_file(source) else [source]
    read: list[Reading] = []

    def readings() -> Iterator[Reading]:
        for each in given:
            with dataset_of(each, options) as dataset:
                read[:] = [dataset.reading()]
                yield read[0]

    with closing(Duplicates()) as duplicates:
        for goldens in selection.apply(batches_of(readings()), name):
            if goldens and (kind := read[0].reader.kind):
                batch = Batch(read[0].report, count)
                batch.keep_valid(goldens)
                model = read[0].reader.options.kind
                count += len(goldens)
                fingerprint.add(goldens)
                numbers = {p.text: list(map(p.numbers, p.values(goldens))) for p in averaged}
                sums.add(numbers, range(len(goldens)))
                if groups:
                    groups.add(kind, goldens, numbers, name)
                tally.add(object_shape(model) if model else kind, batch)
                duplicates.add(kind, batch, encode_lines(batch.goldens))
        repeats = {code: sum(1 for _ in pairs) for code, pairs in duplicates.found()}
    for path in [groups.path, *averaged] if groups else averaged:
        if selection.takes_all:
            path.require_known(name)
        else:  # a golden that was not selected may have it
            path.warn_if_unknown(name)
        path.warn_of_non_numbers(name)
    kind = read[0].reader.kind
    return Stats(
        file=name,
        kind=None if kind is None else KIND_NAMES[kind],
        count=count,
        coverage=dict(tally.coverage),
        unknown_keys=dict(tally.unknown_keys.most_common()),
        lengths=_distributions(tally.lengths, tally.coverage),
        sizes=_distributions(tally.sizes, tally.coverage),
        tools={field: dict(names.most_common()) for field, names in tally.tools.items() if names},
        sources=dict(tally.sources.most_common()),
        roles=dict(tally.roles.most_common()),
        duplicates=repeats,
        fingerprint=fingerprint.text(),
        by=by,
        groups=groups.largest_first() if groups else [],
        means=sums.means(),
    )


class _Sums:
    def __init__(self) -> None:
        self._totals: dict[str, float] = defaultdict(float)
        self._counts: Counter[str] = Counter()

    def add(self, numbers: _Numbers, rows: Sequence[int]) -> None:
        for path, by_row in numbers.items():
            found = flatten([by_row[row] for row in rows])
            try:
                self._totals[path] = fsum([self._totals[path], *found])
            except OverflowError:
                message = f"the numbers of {show(path)} are too large to add up"
                raise DatasetError([Problem("too-large", "error", message)]) from None
            self._counts[path] += len(found)

    def means(self) -> dict[str, Mean]:
        return {
            path: Mean(self._totals[path] / count if count else None, count)
            for path, count in self._counts.items()
        }


class _Groups:
    def __init__(self, path: FieldPath) -> None:
        self.path = path
        self._counts: Counter[str | None] = Counter()
        self._coverage: dict[str | None, Counter[str]] = defaultdict(Counter)
        self._sums: dict[str | None, _Sums] = defaultdict(_Sums)

    def add(
        self, kind: Object, goldens: list[AnyGolden], numbers: _Numbers, file: str | None
    ) -> None:
        grouped: dict[str | None, list[int]] = defaultdict(list)
        for row, value in enumerate(self.path.values(goldens)):
            for text in dict.fromkeys(filter(None, map(as_text, items(value)))) or [None]:
                grouped[text].append(row)
        for text, rows in grouped.items():
            self._counts[text] += len(rows)
            self._coverage[text].update(_coverage(kind, [goldens[row] for row in rows]))
            self._sums[text].add(numbers, rows)
        if len(self._counts) > MOST_GROUPS:
            message = (
                f"{show(self.path.text)} has more than {MOST_GROUPS:,} values; "
                "group by one that goldens share, such as a topic"
            )
            raise DatasetError([Problem("too-large", "error", message, file)])

    def largest_first(self) -> list[Group]:
        return [
            Group(value, count, dict(self._coverage[value]), self._sums[value].means())
            for value, count in self._counts.most_common()
        ]


def _coverage(kind: Object, goldens: list[AnyGolden]) -> dict[str, int]:
    return {name: len(goldens) - getter(name)(goldens).count(None) for name in kind.fields}


class _Tally:
    def __init__(self) -> None:
        self.coverage: Counter[str] = Counter()
        self.unknown_keys: Counter[str] = Counter()
        self.sources: Counter[str] = Counter()
        self.roles: Counter[str] = Counter()
        self.lengths: dict[str, Counter[int]] = defaultdict(Counter)
        self.sizes: dict[str, Counter[int]] = defaultdict(Counter)
        self.tools: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, kind: Object, batch: Batch) -> None:
        goldens = batch.goldens
        self.coverage.update(_coverage(kind, goldens))
        self.unknown_keys.update(flatten(getter("extra")(goldens)))
        for shape, values, at in columns(kind, goldens, location_of(batch), _is_measured):
            if isinstance(shape, ListOf):
                self._add_lists(".".join(at.keys), shape, values)
            else:
                self._add_texts(at.keys, values)

    def _add_texts(self, keys: tuple[str, ...], texts: Column) -> None:
        if keys == ("source_file",):
            self.sources.update(texts)
        elif keys == ("turns", "role"):
            self.roles.update(texts)
        elif keys == ("turns", "content") or (len(keys) == 1 and keys[0] not in ("id", "name")):
            self.lengths[".".join(keys)].update(map(len, texts))

    def _add_lists(self, field: str, shape: ListOf, lists: Column) -> None:
        self.sizes[field].update(map(len, lists))
        items = flatten(lists)
        if is_tool_list(shape):
            self.tools[field].update(getter("name")(items))
        elif is_joinable(shape):
            self.lengths[field].update(map(len, chunk_texts(items)))
            sourced = (item for item in items if type(item) is RetrievedContextData)
            self.sources.update(chunk.source for chunk in sourced if chunk.source is not None)


def _is_measured(shape: Shape) -> bool:
    return isinstance(shape, Text | ListOf)


def _distributions(
    tallies: dict[str, Counter[int]], fields: Counter[str]
) -> dict[str, Distribution]:
    rank = {name: number for number, name in enumerate(fields)}
    ordered = sorted(tallies, key=lambda key: (rank[key.partition(".")[0]], key))
    return {key: _distribution(tallies[key]) for key in ordered if tallies[key]}


def _distribution(counts: Counter[int]) -> Distribution:
    values = sorted(counts)
    ranks = list(accumulate(counts[value] for value in values))
    total, least, span = ranks[-1], values[0], values[-1] - values[0]
    bin_width = span // BINS + 1
    histogram = [0] * (span // bin_width + 1)
    for value, count in counts.items():
        histogram[(value - least) // bin_width] += count
    median, p95 = (values[bisect_left(ranks, total * percent / 100)] for percent in (50, 95))
    mean = sum(value * count for value, count in counts.items()) / total
    return Distribution(total, least, median, p95, values[-1], round(mean, 2), bin_width, histogram)
