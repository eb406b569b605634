"""The file formats. Each module has the same two verbs, and is imported on first use.

read(stream, reader: RecordReader) -> Iterator[Batch]
write(stream, writer: RecordWriter) -> None
"""

from collections.abc import Iterator
from importlib import import_module
from typing import IO, Protocol, cast

from goldenspec.problems import DatasetError, Problem, show
from goldenspec.records.batch import Batch
from goldenspec.records.reader import RecordReader
from goldenspec.records.writer import RecordWriter

TEXT_FORMATS = ("json", "jsonl", "csv", "tsv")
FORMATS = (*TEXT_FORMATS, "xlsx", "parquet")
JOINING_FORMATS = ("jsonl", "csv", "tsv", "xlsx")  # where text in place of a list is split at |
COMPRESSIONS = ("gz", "zst")

_OTHER_NAMES = {"ndjson": "jsonl", "tab": "tsv"}


class Format(Protocol):
    def read(self, stream: IO[bytes], reader: RecordReader) -> Iterator[Batch]: ...

    def write(self, stream: IO[bytes], writer: RecordWriter) -> None: ...


def codec(format: str) -> Format:
    return cast(Format, import_module(f"{__name__}.{format}"))


def split_name(name: str) -> tuple[str | None, str | None]:
    """The format and the compression that a file's name gives."""
    extensions = name.lower().split(".")[1:]
    compression = extensions.pop() if extensions and extensions[-1] in COMPRESSIONS else None
    return _format_named(extensions[-1]) if extensions else None, compression


def identify(name: str | None, chosen: str | None) -> tuple[str, str | None]:
    """The format and compression to use. Raises DatasetError if they cannot be told."""
    format, compression = split_name(name or "")
    if chosen is not None:
        format = _format_named(chosen.lower())
    if format is not None and (compression is None or format in TEXT_FORMATS):
        return format, compression
    if format is not None:
        message = f"{format} is compressed already; leave out .{compression}"
    elif chosen is not None:
        message = f"{show(chosen)} is not a format; choose from {', '.join(FORMATS)}"
    else:
        message = (
            f"cannot tell the format; end the file's name with .{', .'.join(FORMATS)}, "
            "or name the format with --from or --to (format= in Python)"
        )
    raise DatasetError([Problem("unknown-format", "error", message, name)])


def _format_named(name: str) -> str | None:
    name = _OTHER_NAMES.get(name, name)
    return name if name in FORMATS else None
