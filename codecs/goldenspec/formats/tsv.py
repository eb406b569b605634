"""TSV: CSV with tabs."""

from collections.abc import Iterator
from typing import IO

from goldenspec.core import Batch, RecordReader, RecordWriter
from goldenspec.formats.csv.reader import read_table
from goldenspec.formats.csv.writer import write_table


def read(stream: IO[bytes], reader: RecordReader) -> Iterator[Batch]:
    return read_table(stream, reader, b"\t")


def write(stream: IO[bytes], writer: RecordWriter) -> None:
    write_table(stream, writer, "\t")


def outside_data(stream: IO[bytes]) -> str | None:
    from goldenspec.formats.table.outside_data import in_tsv

    return in_tsv(stream)
