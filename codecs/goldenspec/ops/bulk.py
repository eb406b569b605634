"""Moves whole datasets to and from Arrow data, making as few Python objects as it can.

There are three roads, and all give the same result. A block that is provably valid takes the
shortcut of `formats/shortcut.py`. Goldens that a reader has just checked become Arrow rows with no
second check. Whatever remains goes through a `RecordWriter`, as in `save`.
"""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO, Any, Unpack

import msgspec
import pyarrow as pa

from goldenspec.core import Batch, ReadKeywords, RecordWriter, Report, WriteKeywords, WriteOptions
from goldenspec.core.shapes import Object
from goldenspec.formats import File, jsonl, parquet
from goldenspec.formats.arrow import record_batches, schema_of, unchecked_batch
from goldenspec.formats.shortcut import Finish, Finished, is_worthwhile, reads_as_it_stands
from goldenspec.io import Reading, Writing, as_one_dataset


class Part(msgspec.Struct):
    """A batch of valid records, and what is known of them."""

    batch: Batch
    kind: Object
    first: int  # how many records of the whole dataset come before it
    is_plain: bool  # whether they were read in our own layout, as goldens of no subclass

    def __len__(self) -> int:
        return len(self.batch.rows)

    def writer(self, report: Report, options: WriteOptions) -> RecordWriter:
        writer = RecordWriter(self.batch.goldens, report, options)
        writer.kind, writer.count = self.kind, self.first
        return writer


class BulkReading(Reading):
    """A reading in which blocks of a large JSONL or Parquet file may come as `Finished`."""

    def __init__(
        self, source: File, finish: Finish, detailed: bool = False, **options: Unpack[ReadKeywords]
    ) -> None:
        super().__init__(source, detailed=detailed, **options)
        self._finish = finish

    def _read_format(self, data: IO[bytes]) -> Iterator[Batch]:
        if self.format.name == "parquet":
            return parquet.read(data, self.reader, self._finish)
        if self.format.name == "jsonl" and is_worthwhile(self._size()):
            from goldenspec.formats.arrow.from_json import read_lines

            return jsonl.read(data, self.reader, partial(read_lines, self._finish))
        return super()._read_format(data)

    def _size(self) -> int:
        return os.path.getsize(self._source) if isinstance(self._source, str | os.PathLike) else 0


class BulkWriting(Writing):
    """A save of `parts` as Parquet or JSONL, with every guard of the ordinary one."""

    def __init__(self, target: File, **options: Unpack[WriteKeywords]) -> None:
        super().__init__(iter(()), target, **options)
        self.parts: Iterable[Part] = ()

    def read(self, inputs: Iterable[tuple[File, ReadKeywords]]) -> Iterator[Part]:
        finish = as_rows if self.format.name == "parquet" else _as_lines
        readings = (BulkReading(file, finish, detailed=True, **read) for file, read in inputs)
        for part in parts_of(readings):
            yield part
            self.writer.count += len(part)

    def _write_format(self, data: IO[bytes]) -> None:
        report, options = self.report, self.writer.options
        if self.format.name == "parquet":
            parquet.write_batches(data, to_record_batches(self.parts, report, options))
            return
        for part in self.parts:
            if isinstance(part.batch, Finished):
                data.write(memoryview(part.batch.output))
            else:
                jsonl.write(data, part.writer(report, options))


def parts_of(readings: Iterable[Reading]) -> Iterator[Part]:
    count = 0
    for reading in as_one_dataset(readings):
        reader = reading.reader
        for batch in reading.batches():
            if batch.rows and reader.kind:
                yield Part(batch, reader.kind, count, reads_as_it_stands(reader))
                count += len(batch.rows)


def to_record_batches(
    parts: Iterable[Part], report: Report, options: WriteOptions
) -> Iterator[pa.RecordBatch]:
    for part in parts:
        if isinstance(part.batch, Finished):
            yield part.batch.output
        elif part.is_plain and (rows := unchecked_batch(part.kind, part.batch.goldens)):
            yield rows
        else:
            yield from record_batches(part.writer(report, options))


def as_rows(kind: Object, rows: pa.RecordBatch) -> pa.RecordBatch | None:
    from goldenspec.formats.arrow.canonical import is_canonical

    if not is_canonical(kind, rows):
        return None
    return rows.replace_schema_metadata(schema_of(kind).metadata)


def _as_lines(kind: Object, rows: pa.RecordBatch) -> Any:
    from goldenspec.formats.arrow.to_json import json_lines

    return None if as_rows(kind, rows) is None else json_lines(kind, rows)
