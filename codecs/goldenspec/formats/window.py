"""A moving view of a text file as UTF-8, which knows the line that it starts on."""

import codecs
import io
import re
from collections.abc import Callable
from typing import IO, NamedTuple, NoReturn, cast

from goldenspec.core import RecordReader, placeholders
from goldenspec.core.limits import MAX_RECORD_BYTES, TOO_LARGE
from goldenspec.formats.streams import damage_message, is_unpacker
from goldenspec.problems import show

BLOCK = 2**18  # small enough that a block and what is made of it stay in the processor's cache

_HELD_IN_MEMORY = 2**24
_OTHER_FILES = {
    b"\x1f\x8b": "gzip data; unpack it, or end its name with .gz",
    b"\x28\xb5\x2f\xfd": "Zstandard data; unpack it, or end its name with .zst",
    b"PK\x03\x04": "a workbook or a zip archive; end its name with .xlsx, or unpack it",
    b"PAR1\x15": "Parquet; end its name with .parquet",
}
_LONE_CR = re.compile(rb"\r(?!\n)")


class Cursor(NamedTuple):
    """A line, and a column in bytes, both from 1."""

    line: int = 1
    column: int = 1

    def after(self, text: bytes) -> "Cursor":
        breaks = len(text) - len(text.replace(b"\n", b""))  # by memchr: faster than count()
        last = text.rfind(b"\n")
        if b"\r" in text:
            breaks += len(_LONE_CR.findall(text))
            last = max(last, text.rfind(b"\r"))
        return Cursor(self.line + breaks, len(text) - last if breaks else self.column + len(text))


def cursors_at(text: bytes, offsets: list[int], cursor: Cursor, start: int = 0) -> list[Cursor]:
    """The cursor at each of these rising offsets, given the one at `start`."""
    cursors = []
    for offset in offsets:
        cursor, start = cursor.after(text[start:offset]), offset
        cursors.append(cursor)
    return cursors


def encoding_message(encoding: str) -> str:
    return (
        f"these bytes are not {show(encoding)} text; save the file as UTF-8, or name its encoding "
        "with --encoding (encoding= in Python)"
    )


class Window:
    """`data` is the text that has been read but not yet consumed; it starts at `cursor`.

    `offset` is the same place in bytes.
    """

    def __init__(self, stream: IO[bytes], reader: RecordReader, *, blocks: int = 1) -> None:
        self._size = BLOCK * blocks
        self.report, self._reader = reader.report, reader
        self.data = b""
        self._cursor = Cursor()
        self.ended = False
        self._stream = stream
        # An unpacker's read() loses what it has unpacked when it meets damage; read1() does not.
        self._read = cast(io.BufferedIOBase, stream).read1 if is_unpacker(stream) else stream.read
        self._cut_short: str | None = None  # the message, kept until the records before are read
        self._encoding = reader.options.encoding
        is_utf8 = codecs.lookup(self._encoding).name in ("utf-8", "utf-8-sig")
        self._decoder = None if is_utf8 else codecs.getincrementaldecoder(self._encoding)()
        # Counting lines takes up to a fifth of a load, and only a problem needs it. So where the
        # bytes can be read again, the sizes that were skipped are all that is kept.
        rereadable = isinstance(stream, io.BytesIO | io.BufferedReader) and stream.seekable()
        self._counts_late = rereadable and is_utf8 and not reader.purpose.locates_later
        self._uncounted: list[int] = []
        self.offset = stream.tell() if rereadable else 0
        self.fill()
        for start, advice in _OTHER_FILES.items():
            if self.data.startswith(start):
                self.abort("invalid-encoding", f"this is not text but {advice}")
        if self.data.startswith(codecs.BOM_UTF8):
            self.data = self.data.removeprefix(codecs.BOM_UTF8)
            self.offset += len(codecs.BOM_UTF8)

    @property
    def cursor(self) -> Cursor:
        if self._uncounted:
            position = self._stream.tell()
            self._stream.seek(self.offset - sum(self._uncounted))
            for size in self._uncounted:
                self._cursor = self._cursor.after(self._stream.read(size))
            self._stream.seek(position)
            self._uncounted.clear()
        return self._cursor

    def later_cursor(self) -> Callable[[], Cursor]:
        """A function that works out the current cursor only when it is called.

        Unless the reader's purpose `locates_later`, call it before the next `consume`.
        """
        if self._counts_late:
            return lambda: self.cursor
        cursor = self._cursor
        return lambda: cursor

    def fill(self, size: int | None = None) -> None:
        """Read until there are `size` bytes, the usual amount by default, or the file ends."""
        parts = [self.data] if self.data else []
        missing = (size or self._size) - len(self.data)
        while missing > 0 and not self.ended and not self._cut_short:
            try:
                block = self._read(min(missing, _HELD_IN_MEMORY))
            except Exception as error:
                if (message := damage_message(self._stream, error)) is None:
                    raise
                if not isinstance(error, EOFError):  # the text before it may be wrong too
                    self._abort_after(b"".join(parts), message)
                self._cut_short = message
                break
            self.ended = not block
            self._reader.add_size(len(block))
            parts.append(self._to_utf8(block, parts) if self._decoder else block)
            missing -= len(parts[-1])
        self.data = b"".join(filter(None, parts))
        if not self._reader.has_placeholders:  # searching the goldens would take five times as long
            self._reader.has_placeholders = placeholders.is_in(self.data)
        if self._cut_short and not self.data.strip():
            self._abort_after(self.data, self._cut_short)

    def grow(self, advice: str = TOO_LARGE) -> None:
        """Make room for a record that does not fit yet."""
        if self._cut_short:
            self._abort_after(self.data, self._cut_short)
        if len(self.data) > MAX_RECORD_BYTES + BLOCK:
            self.abort("too-large", advice)
        self.fill(min(len(self.data) * 2 + 1, MAX_RECORD_BYTES + BLOCK + 1))

    def fill_to_end(self, limit: int, advice: str) -> None:
        """Read all the rest. It waits on disk until it is known to be within the limit."""
        from tempfile import SpooledTemporaryFile

        with SpooledTemporaryFile(_HELD_IN_MEMORY) as rest:
            while not (self.ended or self._cut_short):
                rest.write(self.data[:-BLOCK])
                self.data = self.data[-BLOCK:]
                self.fill(_HELD_IN_MEMORY)
                if rest.tell() + len(self.data) > limit:
                    self.abort("too-large", advice)
            rest.write(self.data)
            rest.seek(0)
            self.data = rest.read()
        if self._cut_short:
            self._abort_after(self.data, self._cut_short)

    def consume(self, size: int, *, lines: int | None = None) -> None:
        """Move on by `size` bytes. If they are whole lines, passing `lines` saves counting them."""
        if lines is not None:
            self._cursor = Cursor(self.cursor.line + lines)
        elif self._counts_late:
            self._uncounted.append(size)
        else:
            self._cursor = self._cursor.after(self.data[:size])
        self.offset += size
        self.data = self.data[size:]

    def abort(self, code: str, message: str, offset: int = 0) -> NoReturn:
        self.report.abort(code, message, *self.cursor.after(self.data[:offset]))

    def require_utf8(self, end: int) -> None:
        """Blame the encoding, if it is wrong before `end`, rather than the syntax."""
        whole = end + 3  # so that the last character is not cut
        try:
            codecs.utf_8_decode(self.data[:whole], "strict", self.ended and whole > len(self.data))
        except UnicodeDecodeError as error:
            if error.start < end:
                self.abort("invalid-encoding", encoding_message("utf-8"), error.start)
        if b"\0" in self.data[:2] and self.cursor == Cursor():  # UTF-16 with no byte order mark
            self.abort("invalid-encoding", encoding_message("utf-8"))

    def _abort_after(self, text: bytes, message: str) -> NoReturn:
        self.report.abort("invalid-file", message, self.cursor.after(text).line)

    def _to_utf8(self, block: bytes, before: list[bytes]) -> bytes:
        assert self._decoder is not None
        state = self._decoder.getstate()
        try:
            return self._decoder.decode(block, self.ended).encode()
        except UnicodeError as error:
            self._decoder.setstate(state)
            self._decoder.errors = "replace"
            valid = len(block) - len(getattr(error, "object", block)) + getattr(error, "start", 0)
            text = self._decoder.decode(block[: max(valid, 0)]) if hasattr(error, "start") else ""
            line = self.cursor.after(b"".join(before) + text.encode(errors="replace")).line
            self.report.abort("invalid-encoding", encoding_message(self._encoding), line)
