"""Parquet: Arrow batches in a file, read and written a few megabytes at a time."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from goldenspec.core import Batch, RecordReader, RecordWriter
from goldenspec.core.shapes import KINDS
from goldenspec.formats.arrow.encode import record_batches
from goldenspec.formats.arrow.partitions import partition_values, with_columns
from goldenspec.formats.arrow.reader import TableReader
from goldenspec.formats.arrow.row_groups import BUFFER_BYTES, open_file, small_batches
from goldenspec.formats.arrow.schema import VERSION_KEY, schema_of
from goldenspec.problems import printable

_ROW_GROUP_BYTES = 2**25


def read(stream: IO[bytes], reader: RecordReader) -> Iterator[Batch]:
    with _seekable(stream) as source:
        with _damage_reported(reader):
            file = open_file(source)
            schema = file.schema_arrow
            values = partition_values(reader.report.file, schema.names)
            if values and _is_ours(file):
                values = {}
        for name in values:
            schema = schema.append(pa.field(name, pa.string()))
        table = TableReader(schema, reader)
        for rows in _batches(source, file, reader):
            yield from table.read(with_columns(rows, values))


def _is_ours(file: pq.ParquetFile) -> bool:
    """pyarrow keeps our schema when it partitions a table, but not our compression."""
    schema, footer = file.schema_arrow, file.metadata
    if not any(schema.equals(schema_of(kind)) for kind in KINDS):
        return False
    return VERSION_KEY in (schema.metadata or {}) and (
        not footer.num_row_groups or footer.row_group(0).column(0).compression == "ZSTD"
    )


def _batches(
    source: IO[bytes], file: pq.ParquetFile, reader: RecordReader
) -> Iterator[pa.RecordBatch]:
    with _damage_reported(reader):
        yield from small_batches(source, file)
    if reader.count != file.metadata.num_rows:
        message = f"this Parquet file is damaged: it should have {file.metadata.num_rows:,} rows"
        reader.report.abort("invalid-file", message, reader.count + 1)


@contextmanager
def _seekable(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    """Parquet is read from its end, so a pipe is first copied to a nameless file."""
    if stream.seekable() and stream.tell() == 0:
        yield stream
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        yield copy


@contextmanager
def _damage_reported(reader: RecordReader) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        if getattr(error, "errno", None):  # the disk's fault, not the file's
            raise
        message = f"this is not a whole Parquet file: {printable(str(error).strip())}"
        reader.report.abort("invalid-file", message, reader.count + 1)


def write(stream: IO[bytes], writer: RecordWriter) -> None:
    groups = _row_groups(record_batches(writer))
    group = next(groups, None)  # by now the kind is known
    sink = _Sink(stream)
    with pq.ParquetWriter(
        sink,
        schema_of(writer.kind),
        compression="zstd",
        dictionary_pagesize_limit=BUFFER_BYTES,  # give up early on texts that do not repeat
        write_page_checksum=True,
    ) as file:
        try:
            while group is not None:
                file.write_table(group)
                del group
                group = next(groups, None)
        except BaseException:
            sink.failed = True
            raise


def _row_groups(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    group, size = [], 0
    for batch in batches:
        group.append(batch)
        size += batch.get_total_buffer_size()
        if size >= _ROW_GROUP_BYTES:
            yield pa.Table.from_batches(group)
            group, size = [], 0
    if group:
        yield pa.Table.from_batches(group)


class _Sink:
    """pyarrow always writes the footer, which would make part of a dataset pass for all of it."""

    closed = False

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.failed = False

    def write(self, data: bytes) -> None:
        if not self.failed:
            self._stream.write(data)


def outside_data(stream: IO[bytes]) -> str | None:
    from goldenspec.formats.outside_data.parquet import in_parquet

    return in_parquet(stream)
