"""XLSX: a table on one sheet of an Excel workbook. Each direction loads only its own libraries."""

from collections.abc import Iterator
from typing import IO

from goldenspec.core import Batch, RecordReader, RecordWriter
from goldenspec.formats.atomic import cleanup_before_termination


def read(stream: IO[bytes], reader: RecordReader) -> Iterator[Batch]:
    from goldenspec.formats.xlsx.reader import read_workbook

    return read_workbook(stream, reader)


def write(stream: IO[bytes], writer: RecordWriter) -> None:
    from goldenspec.formats.xlsx.writer import write_workbook

    with cleanup_before_termination():  # the workbook is built in a temporary folder
        write_workbook(stream, writer)


def outside_data(stream: IO[bytes]) -> str | None:
    from goldenspec.formats.outside_data.xlsx import in_xlsx

    return in_xlsx(stream)
