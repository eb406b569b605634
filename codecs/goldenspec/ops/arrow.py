"""Goldens to and from Arrow data in memory."""

from collections.abc import Iterable, Iterator
from typing import Any, Unpack, overload

import pyarrow as pa

from goldenspec.attachments import origins
from goldenspec.core import (
    Batch,
    FileKeywords,
    ReadKeywords,
    RecordReader,
    RecordWriter,
    Report,
    WriteOptions,
    gc_paused,
    purposes,
)
from goldenspec.core.shapes import golden_shape
from goldenspec.formats import File
from goldenspec.formats.arrow import TableReader, record_batches, schema_of
from goldenspec.io import InMemory, Reading, files_of
from goldenspec.model import AnyGolden, Kind
from goldenspec.ops.bulk import as_rows, parts_of, reading_of, to_record_batches
from goldenspec.problems import printable, show


def to_arrow(goldens: Iterable[AnyGolden], *, kind: type[AnyGolden] | None = None) -> pa.Table:
    """Return the goldens as a `pyarrow.Table`, in the schema of their kind.

    `kind` is the class that they must have. It also gives an empty table the right schema. Raises
    `DatasetError` for goldens that `save` would refuse, or that are of another kind.
    """
    asked_for = golden_shape(kind).kind if kind else None
    writer = RecordWriter(list(goldens), Report(None), WriteOptions())
    with gc_paused():
        batches = list(record_batches(writer))
    shape = asked_for or writer.kind
    if batches and shape is not writer.kind:
        writer.report.add("mixed-kinds", f"these goldens are not of kind {shape.model.__name__}")
        writer.report.raise_errors()
    return pa.Table.from_batches(batches, schema_of(shape))


def load_arrow(source: File, **options: Unpack[ReadKeywords]) -> pa.Table:
    """Read a file, a folder or a binary stream into a `pyarrow.Table`.

    The table is the same as `to_arrow(load(source))`, but takes less time and memory. `options` are
    those of `load`, except `where`. Raises `DatasetError` if the dataset has errors.
    """
    files = files_of(source, options)
    origins.note_loaded(files)
    readings = (reading_of(file, as_rows, purposes.STREAM, options) for file in files)
    batches = list(to_record_batches(parts_of(readings), Report(None), WriteOptions()))
    if not batches:
        return to_arrow([], kind=options.get("kind"))
    return pa.Table.from_batches(batches)


@overload
def from_arrow(data: Any, *, kind: type[Kind], **options: Unpack[FileKeywords]) -> list[Kind]: ...
@overload
def from_arrow(
    data: Any, *, kind: None = None, **options: Unpack[FileKeywords]
) -> list[AnyGolden]: ...
def from_arrow(data: Any, *, kind: Any = None, **options: Unpack[FileKeywords]) -> list[Any]:
    """Read Arrow data, and return a list of goldens.

    `data` is a table, a record batch or any Arrow C stream, such as a Polars or DuckDB result.
    `kind` and `options` are those of `load`, except `where`.

    Raises `DatasetError` if the data has errors. A problem's `line` is then its row, counted from
    1. Raises `TypeError` if `data` is not Arrow data.
    """
    return Reading(
        InMemory(lambda reader: _batches(data, reader)), purposes.LOAD, kind=kind, **options
    ).load()


def _batches(data: Any, reader: RecordReader) -> Iterator[Batch]:
    try:
        stream = _stream(data)
    except (pa.ArrowException, ValueError) as error:  # such as a pandas column of mixed types
        reader.report.abort("wrong-type", f"this is not an Arrow table: {printable(str(error))}")
    table = TableReader(stream.schema, reader)
    for rows in stream:
        yield from table.read(rows)


def _stream(data: Any) -> pa.RecordBatchReader:
    if isinstance(data, pa.Table):
        return data.to_reader()
    if hasattr(data, "__arrow_c_stream__"):
        return pa.RecordBatchReader.from_stream(data)
    if hasattr(data, "__arrow_c_array__"):
        return pa.RecordBatchReader.from_stream(pa.record_batch(data))
    raise TypeError(f"expected an Arrow table, record batch or stream, not {show(data)}")
