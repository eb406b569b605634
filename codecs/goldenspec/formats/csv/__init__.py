"""CSV: a table with commas between its cells."""

from collections.abc import Iterator, Sequence
from typing import IO

from goldenspec.core import Batch, RecordReader, RecordWriter
from goldenspec.formats.csv.losses import compare_tables, find_outside_data, read_headings
from goldenspec.formats.csv.reader import read_table
from goldenspec.formats.csv.writer import write_table
from goldenspec.formats.registry import Comparison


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
    return find_outside_data(stream, b",")


def headings(stream: IO[bytes], reader: RecordReader) -> Sequence[str]:
    return read_headings(stream, reader, b",")


def compare(files: Comparison) -> Iterator[str]:
    return compare_tables(files, b",")
