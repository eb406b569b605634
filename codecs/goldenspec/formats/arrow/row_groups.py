"""Reads the row groups of a Parquet file in batches that stay small in memory.

pyarrow reads a number of rows, not of bytes. Each batch is sized by the one before it, and is held
to a number of rows that is safe even if the longest values of the row group come next.
"""

from collections.abc import Iterator
from math import ceil
from operator import sub
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from goldenspec.formats.arrow.reader import ROWS_IN_BATCH

BUFFER_BYTES = 2**16

_BATCH_BYTES = 2**21  # the aim
_MOST_BYTES = 2**24  # the bound
_SMALL_GROUP_BYTES = 3 * 2**24  # our own row groups are smaller than this
_FIRST_BATCH = 16
_ROWS_OF_UNKNOWN_SIZE = 128


def open_file(source: IO[bytes], **options: Any) -> pq.ParquetFile:
    return pq.ParquetFile(
        source,
        buffer_size=BUFFER_BYTES,  # or a row group of any size would be read whole
        pre_buffer=False,
        page_checksum_verification=True,
        coerce_int96_timestamp_unit="us",  # as nanoseconds, the year 9999 wraps around
        **options,
    )


def small_batches(source: IO[bytes], file: pq.ParquetFile) -> Iterator[pa.RecordBatch]:
    fitting = _FIRST_BATCH
    for group in range(file.num_row_groups):
        most = _safe_rows(source, file.metadata, group)
        for rows in file.iter_batches(min(fitting, most), [group], use_threads=False):
            fitting = max(1, len(rows) * _BATCH_BYTES // (sum(map(_size, rows.columns)) + 1))
            file.reader.set_batch_size(min(fitting, most))
            yield rows


def _size(column: pa.Array) -> int:
    if isinstance(column, pa.DictionaryArray):  # each batch comes with the whole dictionary
        return _size(column.dictionary) * len(column) // max(len(column.dictionary), 1)
    return int(column.get_total_buffer_size())


def _safe_rows(source: IO[bytes], footer: pq.FileMetaData, index: int) -> int:
    """The footer gives sizes as stored, where a text that repeats counts only once."""
    group = footer.row_group(index)
    rows = max(1, min(group.num_rows, ROWS_IN_BATCH))
    most = ROWS_IN_BATCH if group.total_byte_size < _SMALL_GROUP_BYTES else _ROWS_OF_UNKNOWN_SIZE
    row_bytes = 1
    for column in range(group.num_columns):
        chunk = group.column(column)
        values_in_row = ceil(chunk.num_values / max(group.num_rows, 1))
        worst_case = chunk.total_uncompressed_size * values_in_row * rows
        if chunk.physical_type != "BYTE_ARRAY" or worst_case <= _MOST_BYTES:
            continue
        if "DELTA_BYTE_ARRAY" in chunk.encodings:  # a value is stored as its change from the last
            most = _ROWS_OF_UNKNOWN_SIZE
        elif chunk.has_dictionary_page and "DELTA_LENGTH_BYTE_ARRAY" not in chunk.encodings:
            row_bytes += _longest_in_dictionary(source, footer, index, column) * values_in_row
    return max(1, min(most, _MOST_BYTES // row_bytes))


def _longest_in_dictionary(
    source: IO[bytes], footer: pq.FileMetaData, group: int, column: int
) -> int:
    """The whole dictionary comes with the first batch in which the column has a value."""
    # pyarrow gives no dictionary for a column that it reads as an extension type.
    file = open_file(
        source, metadata=footer, read_dictionary=[column], arrow_extensions_enabled=False
    )
    reader = file.reader
    for rows in reader.iter_batches(_ROWS_OF_UNKNOWN_SIZE, [group], [column], use_threads=False):
        leaf = _leaf(rows.column(0))
        if isinstance(leaf, pa.DictionaryArray) and len(texts := leaf.dictionary):
            is_large = texts.type in (pa.large_string(), pa.large_binary())
            ends = memoryview(texts.buffers()[1]).cast("q" if is_large else "i")[: len(texts) + 1]
            return int(max(map(sub, ends[1:], ends)))
    return 0


def _leaf(array: pa.Array) -> pa.Array:
    """The values inside lists and structs of one member."""
    if isinstance(array, pa.ExtensionArray):
        return _leaf(array.storage)
    if isinstance(array, pa.StructArray):
        return _leaf(array.field(0))
    return _leaf(array.values) if array.type.num_fields else array
