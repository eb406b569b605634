"""Cuts any iterable of goldens into checked batches for a format to write."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

import msgspec

from goldenspec.limits import MAX_RECORD_BYTES, TOO_LARGE
from goldenspec.model import AnyGolden
from goldenspec.options import ReadOptions, WriteOptions
from goldenspec.problems import show
from goldenspec.records.batch import Batch, Origin, Place
from goldenspec.records.canonical import Canonical, canonical
from goldenspec.records.columns import Column
from goldenspec.records.reader import mixed_kinds_message
from goldenspec.report import Report
from goldenspec.shapes import KINDS, SINGLE_TURN, Object

_FIRST_BATCH = 64
_LARGEST_BATCH = 2048
_BATCH_BYTES = 2**19  # the aim, going by the batch before
_MOST_BYTES = 2**22  # the bound, for records that are longer than those before them
_STEP = 16  # so many goldens are measured at a time


class RecordWriter:
    """Iterate over it for the batches. `at` is the place of the current one's records."""

    def __init__(self, goldens: Iterable[AnyGolden], report: Report, options: WriteOptions) -> None:
        self.report = report
        self.options = options
        self.kind: Object = SINGLE_TURN
        self.count = 0
        self.old_header: Sequence[str] = ()  # a table keeps these columns even if they are blank
        self.at = self._place()
        self._goldens = iter(goldens)
        self._in_memory = isinstance(goldens, list | tuple)
        self._last_length = 0
        self._batch_size = _FIRST_BATCH

    def __iter__(self) -> Iterator[Canonical]:
        for goldens in self._batches():
            self._last_length = len(goldens)
            self.at = self._place()
            self._check_kinds(goldens)
            checked = canonical(self.kind, goldens, self.at)
            self.report.raise_errors()
            yield checked
            self.report.raise_errors()
            self.count += len(goldens)

    def adapt(self, size: int) -> None:
        """Learn how many bytes a batch took, so that the next ones stay small in memory."""
        self._batch_size = max(
            1, min(_LARGEST_BATCH, self._last_length * _BATCH_BYTES // (size + 1))
        )

    def refuse_large(self, sizes: Iterable[int]) -> None:
        """Refuse the records of the current batch that no reader would accept."""
        large = (row for row, size in enumerate(sizes) if size > MAX_RECORD_BYTES)
        self.at.report("too-large", large, TOO_LARGE)
        self.report.raise_errors()

    def _batches(self) -> Iterator[Column]:
        if not self._in_memory:
            yield from self._measured(self._goldens)
            return
        # Goldens that are in memory anyway are only sampled, since measuring all is slow.
        while goldens := list(islice(self._goldens, self._batch_size)):
            if _size(goldens[_STEP // 2 :: _STEP]) * _STEP <= _MOST_BYTES:
                yield goldens
            else:
                yield from self._measured(iter(goldens))

    def _measured(self, goldens: Iterator[AnyGolden]) -> Iterator[Column]:
        """Batches that end early once they hold too many bytes."""
        batch: Column = []
        size = 0
        while some := list(islice(goldens, min(_STEP, self._batch_size - len(batch)))):
            batch += some
            size += _size(some)
            if len(batch) == self._batch_size or size > _MOST_BYTES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _place(self) -> Place:
        return Batch(self.report, self.count, Origin(), _NO_READ_OPTIONS).records

    def _check_kinds(self, goldens: Column) -> None:
        if self.count == 0:
            self.kind = next((k for k in KINDS if type(goldens[0]) is k.model), SINGLE_TURN)
        if set(map(type, goldens)) == {self.kind.model}:
            return
        models = [kind.model for kind in KINDS]
        odd = [row for row, golden in enumerate(goldens) if type(golden) is not self.kind.model]
        self.at.report(
            "mixed-kinds",
            (row for row in odd if type(goldens[row]) in models),
            mixed_kinds_message(self.kind),
        )
        self.at.report(
            "wrong-type",
            (row for row in odd if type(goldens[row]) not in models),
            lambda row: (
                f"expected a Golden or a ConversationalGolden, found {show(goldens[row])}; "
                "convert it with from_dict or from_deepeval"
            ),
        )
        self.report.raise_errors()


def _size(goldens: Column) -> int:
    """Roughly their bytes, or 0 for goldens that cannot be encoded and so will be refused."""
    # MessagePack is the faster, but has no integers beyond 64 bits.
    for encode in (msgspec.msgpack.encode, msgspec.json.encode):
        with suppress(TypeError, ValueError, OverflowError, RecursionError, AttributeError):
            return len(encode(goldens))
    return 0


_NO_READ_OPTIONS = ReadOptions()
