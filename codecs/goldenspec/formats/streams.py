"""Opens what a caller reads from: a path or a binary file, compressed or not."""

import errno
import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import IO, Any, Literal, cast

from goldenspec.core import Report
from goldenspec.problems import needs_package

File = str | os.PathLike[str] | IO[bytes]

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
_NOT_FETCHED = (
    "a URL is not opened; download or upload the file yourself, or in Python pass an open binary "
    "file with format="
)

# Classes are matched by name, so that a library is imported only for a file that needs it.
_UNPACKERS = {"GzipFile": "gz", "ZstdFile": "zst"}
_DAMAGE = ("builtins.EOFError", "gzip.BadGzipFile", "zlib.error", "zstd.ZstdError")


def name_of(file: File) -> str | None:
    if isinstance(file, io.TextIOBase):
        raise TypeError("the file is open in text mode; open it with 'rb' or 'wb'")
    if isinstance(file, str | os.PathLike):
        path = os.fspath(file)
        if "://" in path and _URL.match(path):
            raise FileNotFoundError(errno.ENOENT, _NOT_FETCHED, path)
        return path
    if hasattr(type(file), "__arrow_c_stream__"):
        raise TypeError("expected a path or a binary file; for a table, use from_arrow or to_arrow")
    if not (hasattr(file, "read") or hasattr(file, "write")):
        advice = "; for bytes, use loads or dumps" * isinstance(file, bytes)
        raise TypeError(f"expected a path or a binary file, not {type(file).__name__}{advice}")
    name = getattr(file, "name", None)
    if not isinstance(name, str):
        return None
    # What gzip.open gives has the compressed file's name, but not its bytes.
    return re.sub(r"(?i)\.(gz|zst)$", "", name) if is_unpacker(file) else name


def may_wait(file: File) -> bool:
    """Whether a path or a stream can block for any length of time, as a pipe or a socket can."""
    if isinstance(file, io.BytesIO):
        return False
    try:
        return not os.path.isfile(file if isinstance(file, str | os.PathLike) else file.fileno())
    except (OSError, AttributeError):
        return True


def rewinder(file: File) -> Callable[[], object] | None:
    """A function that rewinds the file to where it is now, or None if it cannot be read again."""
    if isinstance(file, str | os.PathLike):
        return None if may_wait(file) else lambda: None
    try:
        return partial(file.seek, file.tell()) if file.seekable() else None
    except (OSError, AttributeError):
        return None


def is_unpacker(file: File) -> bool:
    return type(file).__name__ in _UNPACKERS


def damage_message(stream: IO[bytes], error: Exception) -> str | None:
    """What to tell the user, if the error means that a compressed file is damaged."""
    name = f"{type(error).__module__}.{type(error).__name__}"
    if not (is_unpacker(stream) and name.endswith(_DAMAGE)):
        return None
    cause = "it is cut short" if isinstance(error, EOFError) else f"it is damaged ({error})"
    extension = _UNPACKERS[type(stream).__name__]
    return f"this is not a whole .{extension} file: {cause}; copy or download it again"


def open_source(file: File) -> AbstractContextManager[IO[bytes]]:
    return open(file, "rb") if isinstance(file, str | os.PathLike) else nullcontext(file)


@contextmanager
def buffered(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    """A stream that writes all that it is given: an unbuffered one may take only a part."""
    if not isinstance(stream, io.RawIOBase):
        yield stream
        return
    with io.BufferedWriter(cast(Any, LeftOpen(stream))) as whole:
        yield whole


def decompressed(
    stream: IO[bytes], compression: str | None, report: Report
) -> AbstractContextManager[IO[bytes]]:
    return _unpacked(stream, compression, report) if compression else nullcontext(stream)


@contextmanager
def _unpacked(stream: IO[bytes], compression: str, report: Report) -> Iterator[IO[bytes]]:
    """Reports damage without a line number. A `Window` reports it sooner, with the line."""
    with _layer(stream, compression, "rb") as inner:
        try:
            if isinstance(stream, io.BufferedReader) and not stream.peek(1):
                raise EOFError  # gzip would accept an empty file as an empty text
            yield inner
            inner.read(1)  # a file that is cut short must not pass because its reader stopped early
        except Exception as error:
            if (message := damage_message(inner, error)) is None:
                raise
            report.abort("invalid-file", message)


def compressed(stream: IO[bytes], compression: str | None) -> AbstractContextManager[IO[bytes]]:
    return _layer(stream, compression, "wb") if compression else nullcontext(stream)


def _layer(stream: IO[bytes], compression: str, mode: Literal["rb", "wb"]) -> IO[bytes]:
    if compression == "gz":
        from gzip import GzipFile

        # With no name or time in the header, the same data gives the same bytes.
        return cast(IO[bytes], GzipFile("", mode, compresslevel=6, fileobj=stream, mtime=0))
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        with needs_package():
            from backports import zstd

    if mode == "rb":
        return cast(IO[bytes], zstd.ZstdFile(stream))
    setting = zstd.CompressionParameter
    options: dict[int, int] = {setting.checksum_flag: 1, setting.compression_level: 1}
    file = zstd.ZstdFile(stream, "wb", options=options)
    file.write(b"")  # starts the frame, or an empty dataset would be a file of no bytes
    return cast(IO[bytes], file)


class LeftOpen:
    """A stream for a library that closes what it is given."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.closed = False  # a separate flag, or a wrapper would flush again when collected

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def close(self) -> None:
        self.closed = True
