"""CSV: a table with commas between its cells."""

from collections.abc import Iterator
from typing import IO

from goldenspec.core import Batch, RecordReader, RecordWriter
from goldenspec.formats.csv.reader import read_table
from goldenspec.formats.csv.writer import write_table


def read(stream: IO[bytes], reader: RecordReader) -> Iterator[Batch]:
    return read_table(stream, reader, b",")


def write(stream: IO[bytes], writer: RecordWriter) -> None:
    if unusual := write_table(stream, writer, ","):
        writer.report.add(
            "deepeval-differs",
            f"DeepEval would read {unusual:,} cell{'s' * (unusual > 1)} differently "
            "(guarded formulas, or lists written as arrays); JSONL avoids this",
        )


def outside_data(stream: IO[bytes]) -> str | None:
    from goldenspec.formats.table.outside_data import in_csv

    return in_csv(stream)
