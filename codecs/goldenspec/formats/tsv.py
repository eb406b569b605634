"""TSV: CSV with tabs."""

from collections.abc import Iterator, Sequence
from typing import IO

from goldenspec.core import Batch, RecordReader, RecordWriter
from goldenspec.formats.csv.reader import read_table
from goldenspec.formats.csv.writer import write_table
from goldenspec.formats.editor import Editor, Outline
from goldenspec.formats.registry import Comparison


def read(stream: IO[bytes], reader: RecordReader) -> Iterator[Batch]:
    return read_table(stream, reader, b"\t")


def write(stream: IO[bytes], writer: RecordWriter) -> None:
    write_table(stream, writer, "\t")


# Loading a file needs none of the functions below, so their modules are imported on first use.


def open_editor(text: IO[bytes], outline: Outline) -> Editor:
    from goldenspec.formats.csv.editor import TableEditor

    return TableEditor(text, outline, b"\t")


def headings(stream: IO[bytes], reader: RecordReader) -> Sequence[str]:
    from goldenspec.formats.csv.losses import read_headings

    return read_headings(stream, reader, b"\t")


def compare(files: Comparison) -> Iterator[str]:
    from goldenspec.formats.csv.losses import compare_tables

    return compare_tables(files, b"\t")
