"""Every format, with all the facts that the rest of the code needs about it."""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib import import_module
from typing import IO, NamedTuple, Protocol, cast, runtime_checkable

from goldenspec.core import Batch, FormatName, RecordReader, RecordWriter, Report
from goldenspec.formats.editor import Editor, Outline
from goldenspec.problems import DatasetError, Problem, needs_package, show

COMPRESSIONS = ("gz", "zst")


class Codec(Protocol):
    """The two functions of a format's module."""

    def read(self, stream: IO[bytes], reader: RecordReader) -> Iterator[Batch]:
        """Parse the file, and yield what `reader` makes of each batch of records."""

    def write(self, stream: IO[bytes], writer: RecordWriter) -> None:
        """Iterate over `writer`, and write the `records()` of each batch."""


@runtime_checkable
class TextCodec(Protocol):
    """One more function, in the module of a format whose records can be edited in place."""

    def open_editor(self, text: IO[bytes], outline: Outline) -> Editor:
        """Raises CannotEdit if the records do not stand apart in this file."""


class Comparison(NamedTuple):
    """A file and its canonical form, neither of them compressed."""

    old: IO[bytes]
    new: IO[bytes]
    reader: RecordReader  # a fresh reader, with the options that read `old`
    records: int  # how many each holds
    may_add_guards: bool  # whether the user has agreed to new formula guards
    report: Report


@runtime_checkable
class TableCodec(Protocol):
    """Two more functions, in the module of a format whose header and cells `fmt` must keep."""

    def headings(self, stream: IO[bytes], reader: RecordReader) -> Sequence[str]:
        """The header's cells, including those of blank columns."""

    def compare(self, files: Comparison) -> Iterator[str]:
        """A few words for each part of the file that is dropped. Changed rows are reported."""


@runtime_checkable
class BinaryCodec(Protocol):
    """Optional for a format with `rewrite_drops`: it shows when a rewrite would lose nothing."""

    def container(self, stream: IO[bytes]) -> object:
        """What the file holds apart from how it is packed, for comparing it with its rewrite."""

    def holds_only_goldens(self, stream: IO[bytes]) -> bool:
        """Whether a readable file is laid out as `write` does it, so that it has nothing else."""


class Format(NamedTuple):
    """`name` is also its extension, and the name of its module in this folder."""

    name: FormatName
    is_text: bool  # only text may be compressed, or have an encoding
    joins_lists: bool  # whether text in place of a list is split at |
    other_extensions: tuple[str, ...] = ()
    holds_other_files: bool = False  # whether files with other jobs, such as settings, use it too
    comment_mark: bytes = b""  # what starts a comment, which may stand anywhere in a file
    rewrite_drops: str | None = None  # what any file loses when it is written again

    @property
    def codec(self) -> Codec:
        return _codec(self.name)


@cache
def _codec(name: str) -> Codec:
    with needs_package():
        return cast(Codec, import_module(f"goldenspec.formats.{name}"))


FORMATS = {
    format.name: format
    for format in (
        Format("json", is_text=True, joins_lists=False, holds_other_files=True),
        Format("jsonl", is_text=True, joins_lists=True, other_extensions=("ndjson",)),
        Format(
            "yaml",
            is_text=True,
            joins_lists=False,
            other_extensions=("yml",),
            comment_mark=b"#",
            holds_other_files=True,
        ),
        Format("csv", is_text=True, joins_lists=True),
        Format("tsv", is_text=True, joins_lists=True, other_extensions=("tab",)),
        Format(
            "xlsx",
            is_text=False,
            joins_lists=True,
            rewrite_drops="the workbook's own formatting, formulas and comments",
        ),
        Format(
            "parquet",
            is_text=False,
            joins_lists=False,
            rewrite_drops="the file's own column types and metadata",
        ),
    )
}
_BY_EXTENSION = {name: f for f in FORMATS.values() for name in (f.name, *f.other_extensions)}


def split_name(name: str) -> tuple[Format | None, str | None]:
    """The format and the compression that a file's name gives."""
    extensions = name.lower().split(".")[1:]
    compression = extensions.pop() if extensions and extensions[-1] in COMPRESSIONS else None
    return _BY_EXTENSION.get(extensions[-1]) if extensions else None, compression


def identify(name: str | None, chosen: str | None) -> tuple[Format, str | None]:
    """The format and compression to use. Raises DatasetError if they cannot be told.

    `chosen` is a format's name, which may have a compression after it, as in jsonl.gz.
    """
    format, compression = split_name(name or "")
    if chosen is not None:
        format, chosen_compression = split_name(f".{chosen}")
        compression = chosen_compression or compression
        if chosen.count(".") != bool(chosen_compression):
            format = None
    if format is not None and (compression is None or format.is_text):
        return format, compression
    if format is not None:
        message = f"{format.name} is compressed already; leave out .{compression}"
    elif chosen is not None:
        message = f"{show(chosen)} is not a format; choose from {', '.join(FORMATS)}"
    else:
        message = (
            f"cannot tell the format; end the file's name with .{', .'.join(FORMATS)}, "
            "or name the format with --from or --to (format= in Python)"
        )
    raise DatasetError([Problem("unknown-format", "error", message, name)])
