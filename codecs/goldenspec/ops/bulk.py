"""Moves whole datasets to and from Arrow data, making as few Python objects as it can.

There are three paths, and all give the same result. A block that is provably valid takes the
shortcut of `formats/shortcut.py`. Goldens that a reader has just checked become Arrow rows with no
second check. Whatever remains goes through a `RecordWriter`, as in `save`.
"""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO, Any, Unpack

import msgspec
import pyarrow as pa

from goldenspec.core import (
    Batch,
    ReadKeywords,
    RecordReader,
    RecordWriter,
    Report,
    WriteKeywords,
    WriteOptions,
    WritePurpose,
    placeholders,
)
from goldenspec.core.purposes import INSPECT, Purpose
from goldenspec.core.shapes import Object
from goldenspec.formats import File, Format, jsonl, parquet
from goldenspec.formats.arrow import record_batches, schema_of, unchecked_batch
from goldenspec.formats.shortcut import Finish, Finished, is_worthwhile, reads_as_it_stands
from goldenspec.io import Reading, Writing, as_one_dataset


class Part(msgspec.Struct):
    """A batch of valid records, and what is known of them."""

    batch: Batch
    kind: Object
    first: int  # how many records of the whole dataset come before it
    is_plain: bool  # the records use our own field names, and no subclass of a golden

    def __len__(self) -> int:
        return len(self.batch.rows)

    def writer(self, report: Report, options: WriteOptions) -> RecordWriter:
        purpose = WritePurpose(are_checked=self.is_plain, first=self.first)
        return RecordWriter(self.batch.goldens, report, options, purpose)


def reading_of(source: File, finish: Finish, purpose: Purpose, options: ReadKeywords) -> Reading:
    """Make a `Reading` that may take the Arrow shortcut for Parquet or large JSONL.

    A block that takes the shortcut comes as a `Finished` batch, which holds the result of `finish`.
    """

    def read(format: Format, data: IO[bytes], reader: RecordReader) -> Iterator[Batch]:
        if format.name == "parquet":
            return parquet.read(data, reader, finish)
        if format.name == "jsonl" and is_worthwhile(_size(source)):
            from goldenspec.formats.arrow.from_json import read_lines

            return jsonl.read(data, reader, partial(read_lines, finish))
        return format.codec.read(data, reader)

    return Reading(source, purpose._replace(read=read), **options)


def _size(source: File) -> int:
    return os.path.getsize(source) if isinstance(source, str | os.PathLike) else 0


def writing_of(
    inputs: list[tuple[File, ReadKeywords]], target: File, **options: Unpack[WriteKeywords]
) -> Writing:
    """Make a `Writing` of the inputs to Parquet or JSONL, with the same checks as `save`."""

    def parts(finish: Finish, writer: RecordWriter) -> Iterator[Part]:
        if check := writer.purpose.check:
            finish = partial(_unless_attached, finish)
        for part in parts_of(reading_of(file, finish, INSPECT, read) for file, read in inputs):
            if check:
                check(part.batch.goldens, Batch(writer.report, part.first).records)
            yield part
            writer.count += len(part)

    def write(data: IO[bytes], writer: RecordWriter) -> None:
        report, options = writer.report, writer.options
        if writing.format.name == "parquet":
            parquet.write_batches(data, to_record_batches(parts(as_rows, writer), report, options))
            return
        for part in parts(_as_lines, writer):
            if isinstance(part.batch, Finished):
                data.write(memoryview(part.batch.output))
            else:
                jsonl.write(data, part.writer(report, options))

    purpose = WritePurpose(write=write, sources=[file for file, _ in inputs])
    writing = Writing(iter(()), target, purpose, **options)
    return writing


def _unless_attached(finish: Finish, kind: Object, rows: pa.RecordBatch) -> Any:
    """Refuse the shortcut for rows that may have attachments. Only goldens can be checked."""
    buffers = (buffer for column in rows.columns for buffer in column.buffers() if buffer)
    is_attached = any(placeholders.MARK in buffer.to_pybytes() for buffer in buffers)
    return None if is_attached else finish(kind, rows)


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
