"""Loading and validating."""

import gc
import io
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import IO, Any, Unpack

from goldenspec import formats
from goldenspec.collector import collector_paused, may_wait
from goldenspec.formats import json_records
from goldenspec.model import AnyGolden
from goldenspec.options import ReadKeywords, ReadOptions
from goldenspec.problems import DatasetError, Problem
from goldenspec.records.batch import Batch, Origin
from goldenspec.records.free import check_writable
from goldenspec.records.reader import RecordReader
from goldenspec.report import Report, Unreadable
from goldenspec.streams import File, decompressed, name_of, open_source


class Reading:
    """One pass over one dataset, whose problems gather in `report`.

    A `thorough` pass also reports the tolerated forms. Whatever judges or rewrites a file
    uses one.
    """

    def __init__(
        self, source: File, *, thorough: bool = False, **options: Unpack[ReadKeywords]
    ) -> None:
        self.source = source
        self.report = Report(name_of(source), thorough=thorough)
        self.reader = RecordReader(self.report, ReadOptions(**options))
        self.format, self._compression = formats.identify(self.report.file, options.get("format"))
        self.reader.joins_lists = self.format in formats.JOINING_FORMATS
        self.may_wait = may_wait(source)
        self.stream: IO[bytes] | None = None  # while it is open, its position tells the progress

    def batches(self) -> Iterator[Batch]:
        """Every batch that can be read, with the records in it that are valid."""
        with (
            suppress(Unreadable),
            open_source(self.source) as self.stream,
            decompressed(self.stream, self._compression, self.report) as data,
        ):
            batches = formats.codec(self.format).read(data, self.reader)
            while True:
                with collector_paused(unless=self.may_wait):
                    batch = next(batches, None)
                if batch is None:
                    break
                yield batch
            self.reader.end()

    def goldens(self) -> Iterator[AnyGolden]:
        """The goldens before the first error, which is then raised."""
        return chain.from_iterable(self._until_error())

    def _until_error(self) -> Iterator[list[AnyGolden]]:
        for batch in self.batches():
            if self.report.failed:
                errors = [p for p in self.report.problems() if p.severity == "error"]
                first_bad = min(problem.record or 0 for problem in errors) - batch.first
                if first_bad <= len(batch.goldens):
                    yield batch.goldens[: max(first_bad, 0)]
                    break
            yield batch.goldens
        self.report.raise_errors()

    def load(self) -> list[AnyGolden]:
        """All the goldens, or a DatasetError with every error in the file."""
        goldens: list[AnyGolden] = []
        with collector_paused(unless=self.may_wait) as was_running:
            for batch in self.batches():
                if not self.report.failed:
                    goldens += batch.goldens
                if was_running and batch.first:
                    # The one pass that is owed costs least while the batch is in cache.
                    gc.collect(0)
        self.report.raise_errors()
        return goldens


def load(source: File, **options: Unpack[ReadKeywords]) -> list[AnyGolden]:
    """Read a whole dataset from a path or a binary file, or raise DatasetError."""
    return _load_and_warn(Reading(source, **options))


def loads(data: bytes | str, **options: Unpack[ReadKeywords]) -> list[AnyGolden]:
    """Read a whole dataset from memory. `format` is required."""
    if isinstance(data, str):
        data, options["encoding"] = data.encode(errors="surrogatepass"), "utf-8"
    return _load_and_warn(Reading(io.BytesIO(data), **options))


def _load_and_warn(reading: Reading) -> list[AnyGolden]:
    goldens = reading.load()
    reading.report.emit_warnings(stacklevel=3)
    return goldens


def iter_load(source: File, **options: Unpack[ReadKeywords]) -> Iterator[AnyGolden]:
    """Read a dataset of any size. Raises DatasetError on reaching the first bad record."""
    reading = Reading(source, **options)
    yield from reading.goldens()
    reading.report.emit_warnings(stacklevel=2)


def validate(source: File, **options: Unpack[ReadKeywords]) -> list[Problem]:
    """Every error and warning in a dataset, in the order of their lines."""
    try:
        reading = Reading(source, thorough=True, **options)
    except DatasetError as unknown_format:
        return unknown_format.problems
    with collector_paused(unless=reading.may_wait):
        for _ in reading.batches():
            pass
    return reading.report.problems()


def from_dict(record: Mapping[str, Any]) -> AnyGolden:
    """Read one record, by the same rules as a file's. The record is left as it is."""
    return _read_dicts([record], None)[0]


def from_dicts(records: list[Any], name: str | None = None) -> list[AnyGolden]:
    """Read records of one kind. `name` stands for the file in problems."""
    return _read_dicts(records, name)


def _read_dicts(records: list[Any], name: str | None) -> list[AnyGolden]:
    report = Report(name)
    reader = RecordReader(report, ReadOptions(last_key_wins=True))  # a dict has no key twice
    with collector_paused():
        check_writable(None, records, reader.start(Origin()).records)
        report.raise_errors()
        batch = json_records.read(json_records.Unlocated(records), reader)
    report.raise_errors()
    report.emit_warnings(stacklevel=3)
    return batch.goldens
