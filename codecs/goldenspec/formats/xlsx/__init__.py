"""XLSX: a table on one sheet of an Excel workbook.

Reading goes from `package` (the zip archive) through `sheets`, `cells` and `values` to `reader`.
Writing is all in `writer`. The imports are inside the functions so that reading needs no
XlsxWriter.
"""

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


def container(stream: IO[bytes]) -> object:
    from zipfile import ZipFile

    with ZipFile(stream) as archive:
        return {part.filename: (part.file_size, part.CRC) for part in archive.infolist()}
