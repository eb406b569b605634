"""XLSX: a table on one sheet of an Excel workbook.

Reading goes from `package` (the zip archive) through `sheets`, `cells` and `values` to `reader`.
Writing is all in `writer`. The imports are inside the functions so that reading needs no
XlsxWriter.
"""

from collections.abc import Iterator
from contextlib import suppress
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


def holds_only_goldens(stream: IO[bytes]) -> bool:
    """`write` gives every workbook the same date, and any other program updates it on saving."""
    from zipfile import ZipFile

    with ZipFile(stream) as archive, suppress(KeyError), archive.open("docProps/core.xml") as part:
        return b">1980-01-01T00:00:00Z</dcterms:modified>" in part.read(2**12)
    return False
