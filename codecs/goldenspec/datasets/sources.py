"""A dataset that can be read more than once."""

import os
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO, Self, TypeGuard, cast

from goldenspec.attachments import origins
from goldenspec.core import Batch, ReadKeywords
from goldenspec.core.purposes import INSPECT, Purpose
from goldenspec.formats import (
    File,
    decompressed,
    identify,
    name_of,
    open_source,
    read_dicts,
    require_unchanged,
    split_name,
    stamp,
)
from goldenspec.io import InMemory, Reading, is_folder, on_progress, to_dicts
from goldenspec.layouts import OWN_LAYOUT
from goldenspec.model import AnyGolden

_COPY_BLOCK = 2**20


class Dataset(ABC):
    """A file, or goldens in memory. It is read inside its context."""

    name: str | None = None
    kind: type[AnyGolden] | None = None  # the class that its goldens are read as

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        return None

    @abstractmethod
    def reading(self, purpose: Purpose = INSPECT) -> Reading: ...

    def require_unchanged(self) -> None:
        """Raise an error if the file has changed since it was opened. A list cannot change."""
        return

    def release(self) -> None:
        """Close the file until its next reading. A list has nothing to close."""
        return

    def revisit(self, numbers: Iterable[int]) -> Iterator[tuple[int, Batch, int]]:
        """Read again as far as needed, and yield each record's number, batch and row."""
        wanted = sorted(set(numbers))
        if not wanted:
            return
        reading, done = self.reading(), 0  # a detailed reading can locate any record
        for batch in reading.scan():
            reached = bisect_left(wanted, reading.reader.count)
            for number in wanted[done:reached]:
                yield number, batch, number - batch.first
            done = reached
            if done == len(wanted):
                return


class GoldenList(Dataset):
    """Goldens in memory, read as if from a file. Raises DatasetError where `save` would."""

    def __init__(self, goldens: Iterable[AnyGolden], kind: type[AnyGolden] | None) -> None:
        goldens = list(goldens)
        self._records = to_dicts(goldens)
        self._folders = origins.of_all(goldens)
        classes = set(map(type, goldens))
        self.kind = kind or (classes.pop() if len(classes) == 1 else None)

    def reading(self, purpose: Purpose = INSPECT) -> Reading:
        records = InMemory(lambda reader: read_dicts(self._records, reader), None, self._folders)
        return Reading(records, purpose, kind=self.kind, layout=OWN_LAYOUT)


class Source(Dataset):
    """A dataset file. Entering the context opens it, or copies a stream to a temporary file.

    `name` replaces the file's own name, both in problems and for choosing the format.
    """

    def __init__(self, file: File, options: ReadKeywords, name: str | None = None) -> None:
        self.name = name or name_of(file)
        self.options = options
        self.kind = options.get("kind")
        self.format, self.compression = identify(self.name, options.get("format"))
        self._file = file
        self._can_reopen = True
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        with self._cleanup:
            stream = self._cleanup.enter_context(open_source(self._file))
            self.stamp = stamp(self._file)
            if stream is self._file or not stream.seekable():
                stream = self._copied(stream)
                self._can_reopen = False
            self._use(stream)
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._cleanup.close()

    def release(self) -> None:
        """Close the file until its next reading: a folder may have too many to keep open."""
        if self._can_reopen:
            self.close()

    def reading(self, purpose: Purpose = INSPECT) -> Reading:
        if self._stream.closed:
            self.require_unchanged()
            self._use(self._cleanup.enter_context(open_source(self._file)))
        self._stream.seek(0)
        self.last_reading = Reading(self._stream, purpose, **self.options)
        return self.last_reading

    def like(self, content: IO[bytes]) -> "Source":
        """A source that reads `content`, which is not compressed, with this file's options."""
        content.seek(0)
        name = (
            self.name and self.name[: -len(f".{self.compression}")]
            if self.compression
            else self.name
        )
        return Source(content, {**self.options, "format": self.format.name}, name)

    @contextmanager
    def content(self) -> Iterator[IO[bytes]]:
        """The file's bytes from the start, decompressed."""
        report = self.reading().report
        with decompressed(self._stream, self.compression, report) as data:
            yield data

    def require_unchanged(self) -> None:
        require_unchanged(self._file, self.stamp, self.name)

    def _use(self, stream: IO[bytes]) -> None:
        stream.raw.name = self.name  # type: ignore[attr-defined]
        self._stream = stream

    def _copied(self, stream: IO[bytes]) -> IO[bytes]:
        from tempfile import TemporaryFile

        copy = self._cleanup.enter_context(TemporaryFile())  # noqa: SIM115
        while block := stream.read(_COPY_BLOCK):
            copy.write(block)
            if tell := on_progress.get(None):
                tell(self.name, copy.tell(), None)
        return getattr(copy, "file", copy)  # Windows wraps it


def is_file(source: object) -> TypeGuard[File]:
    """Whether this is a path or an open file, rather than some goldens or files."""
    return isinstance(source, str | os.PathLike) or hasattr(source, "read")


def dataset_of(source: File | Iterable[AnyGolden], options: ReadKeywords) -> Dataset:
    if is_file(source):
        return Source(source, options)
    return GoldenList(cast(Iterable[AnyGolden], source), options.get("kind"))


@contextmanager
def opened(sources: list[Source]) -> Iterator[list[Source]]:
    """Enter the context of each file, leaving it closed until it is read."""
    with ExitStack() as cleanup:
        for source in sources:
            cleanup.enter_context(source).release()
        yield sources


def readings_of(sources: Iterable[Source], purpose: Purpose = INSPECT) -> Iterator[Reading]:
    for source in sources:
        yield source.reading(purpose)
        source.release()


def options_for_each(files: Sequence[File], options: ReadKeywords) -> list[ReadKeywords]:
    """The read options of each file.

    If some files, such as a pipe, have no format in their names, `format` is only for those.
    """
    named = [is_folder(f) or split_name(name_of(f) or "")[0] is not None for f in files]
    by_name: ReadKeywords = options if all(named) else {**options, "format": None}
    return [by_name if is_named else options for is_named in named]
