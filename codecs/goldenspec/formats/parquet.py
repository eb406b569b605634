"""Parquet: Arrow batches in a file, read and written a few megabytes at a time."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from math import ceil
from operator import sub
from pathlib import Path
from threading import Lock
from typing import IO, Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from goldenspec.core import Batch, RecordReader, RecordWriter
from goldenspec.core.shapes import KINDS, SINGLE_TURN, Object, normalize_key
from goldenspec.formats.arrow import (
    ROWS_IN_BATCH,
    TableReader,
    record_batches,
    schema_of,
    text_array,
)
from goldenspec.formats.shortcut import Block, Finish, is_worthwhile, read_blocks
from goldenspec.formats.threads import in_thread
from goldenspec.problems import printable

_READ_ERRORS = (pa.ArrowException, OSError, UnicodeDecodeError)
_ROW_GROUP_BYTES = 2**23
_THREAD_BYTES = _ROW_GROUP_BYTES // 2  # a smaller group is the last, with nothing to wait for
_WRITE_BYTES = 2**20

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# A header whose fourth number is a checksum, which pyarrow does not show, then Zstandard's mark.
_OUR_FIRST_PAGE = re.compile(rb"PAR1(\x15[\x80-\xff]*[\0-\x7f]){4}.{,16}\x28\xb5\x2f\xfd", re.S)

_BUFFER_BYTES = 2**16

_BATCH_BYTES = 2**21  # the size that a batch aims for
_MOST_BYTES = 2**24  # the size that a batch must stay under
_SMALL_GROUP_BYTES = 3 * 2**24  # our own row groups are smaller than this
_FIRST_BATCH_ROWS = 16
_ROWS_OF_UNKNOWN_SIZE = 128


def read(stream: IO[bytes], reader: RecordReader, finish: Finish | None = None) -> Iterator[Batch]:
    """With `finish`, the rows of a large file may take the shortcut."""
    with _seekable(stream) as source:
        with _damage_reported(reader):
            file = _open_file(source)
            schema = file.schema_arrow
            values = _partition_values(reader.report.file, schema.names)
            if values and _is_ours(source, file):
                values = {}
        for name in values:
            schema = schema.append(pa.field(name, pa.string()))
        table = TableReader(schema, reader)
        batches = _small_batches(source, file, reader)
        blocks = (_block(_with_columns(rows, values), table) for rows in batches)
        with _damage_reported(reader):
            if finish and _is_large(file.metadata):
                yield from read_blocks(blocks, reader, finish)
            else:
                yield from chain.from_iterable(block.read() for block in blocks)
    if reader.count - table.added != file.metadata.num_rows:
        message = f"this Parquet file is damaged: it should have {file.metadata.num_rows:,} rows"
        reader.report.abort("invalid-file", message, reader.count + 1)


def _block(rows: pa.RecordBatch, table: TableReader) -> Block:
    def to_arrow(kind: Object) -> pa.RecordBatch | None:
        return rows if rows.schema.equals(schema_of(kind)) else None

    return Block(rows.get_total_buffer_size(), lambda: table.read(rows), to_arrow)


def _is_large(footer: pq.FileMetaData) -> bool:
    groups = map(footer.row_group, range(footer.num_row_groups))
    return is_worthwhile(sum(group.total_byte_size for group in groups))


def _is_ours(source: IO[bytes], file: pq.ParquetFile) -> bool:
    """Whether `write` made this file. A partitioned table keeps our schema, but not our pages."""
    if not any(file.schema_arrow.equals(schema_of(kind), check_metadata=True) for kind in KINDS):
        return False
    source.seek(0)
    return not file.num_row_groups or bool(_OUR_FIRST_PAGE.match(source.read(_BUFFER_BYTES)))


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
    except _READ_ERRORS as error:
        if _is_disk_error(error):
            raise
        message = f"this is not a whole Parquet file: {printable(str(error).strip())}"
        reader.report.abort("invalid-file", message, reader.count + 1)


def _is_disk_error(error: Exception) -> bool:
    """pyarrow raises OSError for a damaged file too, but then with no error number."""
    return isinstance(error, OSError) and bool(error.errno)


def write(stream: IO[bytes], writer: RecordWriter) -> None:
    write_batches(stream, record_batches(writer))


def write_batches(stream: IO[bytes], batches: Iterable[pa.RecordBatch]) -> None:
    """The batches have the schema of one kind."""
    groups = _row_groups(batches)
    group = next(groups, None)
    sink, in_use = _Sink(stream), Lock()
    # Each write to a Python file waits for the GIL, so the writes are gathered into a few.
    with (
        pa.BufferedOutputStream(pa.PythonFile(sink, "w"), _WRITE_BYTES) as output,
        pq.ParquetWriter(
            output,
            schema_of(SINGLE_TURN) if group is None else group.schema,
            compression="zstd",
            dictionary_pagesize_limit=_BUFFER_BYTES,  # give up early on texts that do not repeat
            write_page_checksum=True,
        ) as file,
    ):

        def write_group(group: pa.Table) -> None:
            with in_use:
                if not sink.failed:
                    file.write_table(group)
                    output.flush()

        try:
            while group is not None and group.get_total_buffer_size() >= _THREAD_BYTES:
                written = in_thread(write_group, group)
                group = next(groups, None)  # built while the one before is compressed
                written.result()
            while group is not None:
                write_group(group)
                group = next(groups, None)
        except BaseException:
            with in_use:  # the file must not be closed while a thread writes to it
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
    """A stream that drops what is written after a failure.

    pyarrow writes the footer even then, which would make a part of the dataset look complete.
    """

    closed = False

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.failed = False

    def write(self, data: bytes) -> None:
        if not self.failed:
            self._stream.write(data)

    def close(self) -> None:
        """The stream is the caller's to flush and to close."""

    flush = close


def _partition_values(path: str | None, columns: list[str]) -> dict[str, str | None]:
    """The columns that a partitioned dataset keeps in its folders' names, such as `split=dev/`.

    Only the folders directly above the file count, and a column in the file wins.
    """
    if path is None or not os.path.isfile(path):
        return {}
    values: dict[str, str | None] = {}
    taken = set(map(normalize_key, columns))
    for folder in Path(os.path.abspath(path)).parents:
        key, equals, value = folder.name.partition("=")
        if not (key and equals):
            break
        key = _unescaped(key)
        if normalize_key(key) not in taken:
            taken.add(normalize_key(key))
            values[key] = None if value == _NULL_PARTITION else _unescaped(value)
    return dict(reversed(values.items()))


def _unescaped(text: str) -> str:
    """Escapes that are not UTF-8 are kept as they are written."""
    try:
        return unquote(text, errors="strict")
    except UnicodeDecodeError:
        return text


def _with_columns(rows: pa.RecordBatch, values: dict[str, str | None]) -> pa.RecordBatch:
    """The rows with a column for each of these values."""
    for name, value in values.items():
        size = len(rows)
        column = pa.nulls(size, pa.string()) if value is None else text_array([value] * size)
        rows = rows.append_column(name, column)
    return rows


def _open_file(source: IO[bytes], **options: Any) -> pq.ParquetFile:
    return pq.ParquetFile(
        source,
        buffer_size=_BUFFER_BYTES,  # without it, a row group of any size is read whole
        pre_buffer=False,
        page_checksum_verification=True,
        coerce_int96_timestamp_unit="us",  # as nanoseconds, the year 9999 wraps around
        **options,
    )


def _small_batches(
    source: IO[bytes], file: pq.ParquetFile, reader: RecordReader
) -> Iterator[pa.RecordBatch]:
    """The file's rows, in batches that stay small in memory.

    pyarrow reads a number of rows, not of bytes. Each batch is sized by the one before it, and is
    held to a number of rows that is safe even if the longest values of the row group come next.
    """
    fitting = _FIRST_BATCH_ROWS
    for group in range(file.num_row_groups):
        stored = file.metadata.row_group(group).total_byte_size
        reader.add_size(stored)
        # Reading a row raises an error for the damage on which `column()` would end the process.
        next(file.iter_batches(1, [group], use_threads=False), None)
        most = _safe_rows(source, file.metadata, group)
        for rows in file.iter_batches(min(fitting, most), [group], use_threads=False):
            size = sum(map(_size, rows.columns))
            reader.add_size(max(size - stored, 0))  # a repeated text is stored only once
            stored = max(stored - size, 0)
            fitting = max(1, len(rows) * _BATCH_BYTES // (size + 1))
            _set_batch_size(file, min(fitting, most))
            yield rows


def _size(column: pa.Array) -> int:
    if isinstance(column, pa.DictionaryArray):  # each batch comes with the whole dictionary
        return _size(column.dictionary) * len(column) // max(len(column.dictionary), 1)
    return int(column.get_total_buffer_size())


def _safe_rows(source: IO[bytes], footer: pq.FileMetaData, index: int) -> int:
    """The most rows of a row group that are safe to read at once.

    The footer's sizes are not enough to tell, because they count a repeated text only once.
    """
    group = footer.row_group(index)
    rows = max(1, min(group.num_rows, ROWS_IN_BATCH))
    most = ROWS_IN_BATCH if group.total_byte_size < _SMALL_GROUP_BYTES else _ROWS_OF_UNKNOWN_SIZE
    in_dictionaries = {}  # how many values a row has, by column
    for column in range(footer.num_columns):
        chunk = group.column(column)
        values_in_row = ceil(chunk.num_values / max(group.num_rows, 1))
        worst_case = chunk.total_uncompressed_size * values_in_row * rows
        if chunk.physical_type != "BYTE_ARRAY" or worst_case <= _MOST_BYTES:
            continue
        if "DELTA_BYTE_ARRAY" in chunk.encodings:  # a value is stored as its change from the last
            most = _ROWS_OF_UNKNOWN_SIZE
        elif chunk.has_dictionary_page and "DELTA_LENGTH_BYTE_ARRAY" not in chunk.encodings:
            in_dictionaries[column] = values_in_row
    row_bytes = 1
    if in_dictionaries:
        # pyarrow gives no dictionary for a column that it reads as an extension type.
        file = _open_file(
            source, metadata=footer, read_dictionary=in_dictionaries, arrow_extensions_enabled=False
        )
        for column, values_in_row in in_dictionaries.items():
            row_bytes += _longest_in_dictionary(file, index, column) * values_in_row
    return max(1, min(most, _MOST_BYTES // row_bytes))


def _longest_in_dictionary(file: pq.ParquetFile, group: int, column: int) -> int:
    """The whole dictionary comes with the first batch in which the column has a value."""
    is_small = file.metadata.row_group(group).column(column).total_uncompressed_size < _BUFFER_BYTES
    size = ROWS_IN_BATCH if is_small else _ROWS_OF_UNKNOWN_SIZE
    for rows in _column_batches(file, size, group, column):
        leaf = _leaf(rows.column(0))
        if isinstance(leaf, pa.DictionaryArray) and len(texts := leaf.dictionary):
            is_large = texts.type in (pa.large_string(), pa.large_binary())
            offsets = memoryview(texts.buffers()[1]).cast("q" if is_large else "i")
            starts, ends = offsets[: len(texts)], offsets[1 : len(texts) + 1]
            return int(max(map(sub, ends, starts)))
    return 0


def _leaf(array: pa.Array) -> pa.Array:
    """The values inside lists and structs of one member."""
    if isinstance(array, pa.ExtensionArray):
        return _leaf(array.storage)
    if isinstance(array, pa.StructArray):
        return _leaf(array.field(0))
    return _leaf(array.values) if array.type.num_fields else array


# The two functions below are the only users of `ParquetFile.reader`, which pyarrow does not
# document. tests/formats/arrow/test_parquet_private_api.py fails if it changes.


def _set_batch_size(file: pq.ParquetFile, rows: int) -> None:
    """Change the size of the batches to come. The public `iter_batches` fixes it at the start."""
    file.reader.set_batch_size(rows)


def _column_batches(
    file: pq.ParquetFile, rows: int, group: int, column: int
) -> Iterator[pa.RecordBatch]:
    """Read one column by its number. The public way takes a dotted name, which may match two."""
    yield from file.reader.iter_batches(rows, [group], [column], use_threads=False)


def container(stream: IO[bytes]) -> object:
    file = pq.ParquetFile(stream)
    schema = file.schema_arrow
    notes = [field.metadata for field in schema]
    return schema, schema.metadata, notes, set(file.metadata.metadata or ())


def holds_only_goldens(stream: IO[bytes]) -> bool:
    columns = pq.ParquetFile(stream).schema_arrow
    has_our_columns = any(all(each in schema_of(kind) for each in columns) for kind in KINDS)
    return has_our_columns and columns.metadata == schema_of(SINGLE_TURN).metadata
