"""TSV: CSV with tabs."""

from collections.abc import Iterator, Sequence
from typing import IO

from goldenspec.core import Batch, RecordReader, RecordWriter
from goldenspec.formats.csv.losses import compare_tables, find_outside_data, read_headings
from goldenspec.formats.csv.reader import read_table
from goldenspec.formats.csv.writer import write_table
from goldenspec.formats.registry import Comparison


def read(stream: IO[bytes], reader: RecordReader) -> Iterator[Batch]:
    return read_table(stream, reader, b"\t")


def write(stream: IO[bytes], writer: RecordWriter) -> None:
    write_table(stream, writer, "\t")


def outside_data(stream: IO[bytes]) -> str | None:
    return find_outside_data(stream, b"\t")


def headings(stream: IO[bytes], reader: RecordReader) -> Sequence[str]:
    return read_headings(stream, reader, b"\t")


def compare(files: Comparison) -> Iterator[str]:
    return compare_tables(files, b"\t")
