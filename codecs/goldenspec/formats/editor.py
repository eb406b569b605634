"""Takes a text file apart into its records and what stands around them, and puts it together."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import IO, Any, NamedTuple

from goldenspec.core import RecordReader

Record = dict[str, Any]

_LONG_DECIMAL = re.compile(rb"\.[0-9]{17,}")


class CannotEdit(Exception):
    """The text has no place for a change, or its records do not stand apart."""


class Outline(NamedTuple):
    """What reading a file has shown of it."""

    size: int  # how many records it has
    starts: Sequence[int]  # from `Locator.spans`
    ends: Sequence[int]
    fields: list[str]  # the file's name for each field, in canonical order
    list_delimiter: str | None  # what joins a list in a cell, if anything does
    guard_formulas: bool
    is_nested: bool  # whether the records are inside groups
    reader: RecordReader  # a fresh reader, which has read nothing yet


class Piece(NamedTuple):
    """A record's `text`, after the comments and blank lines that `lead` up to it."""

    lead: bytes
    text: bytes
    separator: bytes | None = None  # the text between it and the record before, if any


class Frame(NamedTuple):
    """What stands before the first record and after the last, such as a title or a wrapper."""

    head: bytes
    tail: bytes


class Editor(ABC):
    """`text` is the file in UTF-8. A subclass may change `frame` and `separator` after init."""

    _SEPARATOR = re.compile(rb"(?:\s*,)?[ \t]*(?:\r\n?|\n)?(?:---[ \t]*(?:\r\n?|\n))?")

    def __init__(self, text: IO[bytes], starts: Sequence[int], ends: Sequence[int]) -> None:
        self._text, self._starts, self._ends = text, starts, ends
        self.size = len(starts)
        head = self._read(0, starts[0] if starts else None)
        first_break = re.search(
            rb"\r\n?|\n", head or self._read(ends[0], ends[0] + 99) if ends else head
        )
        self.newline = self.separator = first_break[0] if first_break else b"\n"
        self._first = len(head) - _indent_length(head)
        self.frame = Frame(head[: self._first], self._read(ends[-1], None) if ends else b"")

    def piece(self, number: int) -> Piece:
        if not number:
            return Piece(b"", self._read(self._first, self._ends[0]))
        after = self._ends[number - 1]
        data, start = self._read(after, self._ends[number]), self._starts[number] - after
        if data[:start] == self.separator:
            return Piece(b"", data[start:], self.separator)
        start -= _indent_length(data[:start])
        separator = self._SEPARATOR.match(data, 0, start)[0]  # type: ignore[index]
        return Piece(data[len(separator) : start], data[start:], separator)

    def write(self, stream: IO[bytes], frame: Frame, pieces: Iterable[Piece]) -> int:
        """Returns how many pieces there were."""
        stream.write(frame.head)
        count, text = 0, b""
        for lead, text, separator in pieces:
            stream.write((separator or self.separator if count else b"") + lead + text)
            count += 1
        stream.write(frame.tail or self.newline * bool(count and self._needs_last_newline(text)))
        return count

    @abstractmethod
    def keys(self, text: bytes | None) -> list[str]:
        """The keys in a record's text. With None, sample keys that show the file's spelling."""

    @abstractmethod
    def edited(self, text: bytes, origin: "Editor", old: Record, new: Record) -> bytes:
        """A record of `origin` in this file's style, with the changes from `old` to `new`."""

    @abstractmethod
    def added(self, record: Record) -> bytes:
        """A new record, in the style of the others."""

    @abstractmethod
    def has_style_of(self, other: "Editor") -> bool:
        """Whether this version of a file is laid out as an earlier one was."""

    def comments(self, piece: Piece) -> list[bytes]:
        return []

    def details(self, piece: Piece) -> list[bytes]:
        """What a person typed and a golden does not hold, such as more digits than a float has."""
        return _LONG_DECIMAL.findall(piece.text)

    @abstractmethod
    def cut(self, text: bytes, origin: "Editor") -> list[Any]:
        """A record of `origin` in small parts, for merging what two people have typed."""

    @abstractmethod
    def rejoined(self, parts: list[Any]) -> bytes:
        """Raises CannotEdit if the parts make no record."""

    def take_columns(self, base: "Editor", other: "Editor") -> None:
        """Add and remove the columns that another version has added and removed."""
        return

    @property
    def header(self) -> bytes:
        """A table's header. If an edit changes it, earlier rows must be written again."""
        return b""

    def _needs_last_newline(self, last: bytes) -> bool:
        """Whether a file that ends without a line ending gets one after this record."""
        return not self.size

    def _read(self, start: int, end: int | None) -> bytes:
        self._text.seek(start)
        return self._text.read(-1 if end is None else end - start)


def _indent_length(before: bytes) -> int:
    """A record that starts its line owns the indentation."""
    bare = before.rstrip(b" \t")
    return len(before) - len(bare) if bare.endswith((b"\n", b"\r")) else 0
