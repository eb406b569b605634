"""Loading and validating: the one read loop and the one write loop."""

import gc
import io
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import closing
from contextvars import ContextVar
from itertools import chain
from typing import IO, Any, NamedTuple, Unpack, cast, overload

from goldenspec import attachments, one_record, selections
from goldenspec.core import (
    SAVE,
    Batch,
    Conditions,
    Doubt,
    LoadKeywords,
    ReadKeywords,
    ReadOptions,
    RecordReader,
    RecordWriter,
    Report,
    Unreadable,
    Where,
    WriteKeywords,
    WriteOptions,
    WritePurpose,
    gc_paused,
    hints,
    json_text,
    placeholders,
)
from goldenspec.core.purposes import LOAD, PROBE, STREAM, VALIDATE, Purpose
from goldenspec.formats import (
    File,
    Rename,
    buffered,
    compressed,
    decompressed,
    identify,
    may_wait,
    name_of,
    open_source,
    read_dicts,
    replacing,
    rewinder,
    stamp,
)
from goldenspec.layouts import OWN_LAYOUT, layout_for, writer_for
from goldenspec.layouts.runs import RUN_LAYOUT
from goldenspec.model import AnyGolden, JsonValue, Kind
from goldenspec.problems import DatasetError, Problem, warn

_JSONL = {"format": "jsonl"}

# A listener that is told a file's name, the bytes read so far and their total, after each batch.
on_progress: ContextVar[Callable[[str | None, int, int | None], None]] = ContextVar("on_progress")
# A listener that is told a file's name and its layout's note. It may be told more than once.
on_note: ContextVar[Callable[[str | None, str], None]] = ContextVar("on_note")


@overload
def load(source: File, *, kind: type[Kind], **options: Unpack[LoadKeywords]) -> list[Kind]: ...
@overload
def load(
    source: File, *, kind: None = None, **options: Unpack[LoadKeywords]
) -> list[AnyGolden]: ...
def load(source: File, *, kind: Any = None, where: Where = (), **options: Any) -> list[Any]:
    """Read a whole dataset from a path, a folder or a binary file, and return a list of goldens.

    The file's extension gives its format. Raises `DatasetError`, with every error, if the data has
    any. Gives a `DatasetWarning` where the data may not mean what its author meant.

    - `kind` is the class that every golden must be: `Golden`, `ConversationalGolden` or a subclass.
    - `where` is a condition, such as `"topic=fees"`, or a list of them. Only the goldens that meet
      them all are returned, but every record is checked.
    - `format` is the format, such as `"csv"` or `"jsonl.gz"`, if the name does not give it.
    - `layout` names the tool whose names the file uses. `"goldenspec"` turns recognition off.
    - `records` is the path to the records, if the file has several.
    - `columns` gives the file's name for a field, or for any path: `{"input": "question"}`.
    - `header` lists the column names of a table that has no header row.
    - `encoding` is the text encoding, if it is not UTF-8.
    - `list_delimiter` is what joins a list, if not `|`. `tool_delimiter` is what joins tool names,
      if not `;`. `delimiters` gives single fields their own, as in `{"context": ";"}`.
    - `sheet` is the worksheet to read, or `"*"` for all.
    - `skip_columns` lists columns of Parquet or Arrow data to leave unread, such as images.
    - `pad_short_rows=True` takes the cells that are missing from any CSV row as blank.
    - `last_key_wins=True` takes the last value of a repeated JSON key. `validate` still refuses it.
    - `max_bytes` is the most that the data may unpack to.
    """
    read, conditions = cast(ReadKeywords, {**options, "kind": kind}), Conditions(where)
    goldens: list[AnyGolden] = []
    for reading in as_one_dataset(Reading(file, LOAD, **read) for file in files_of(source, read)):
        goldens += reading.load(conditions)
    conditions.end(name_of(source))
    return goldens


@overload
def loads(
    data: bytes | str, *, kind: type[Kind], **options: Unpack[LoadKeywords]
) -> list[Kind]: ...
@overload
def loads(
    data: bytes | str, *, kind: None = None, **options: Unpack[LoadKeywords]
) -> list[AnyGolden]: ...
def loads(data: bytes | str, *, kind: Any = None, **options: Any) -> list[Any]:
    """Read a whole dataset from bytes or text, as `load` does. `format` is required."""
    if options == _JSONL and (goldens := one_record.from_line(data, kind)):
        return goldens
    if isinstance(data, str):
        data, options["encoding"] = data.encode(errors="surrogatepass"), "utf-8"
    return load(io.BytesIO(data), kind=kind, **options)


@overload
def iter_load(
    source: File, *, kind: type[Kind], **options: Unpack[LoadKeywords]
) -> Iterator[Kind]: ...
@overload
def iter_load(
    source: File, *, kind: None = None, **options: Unpack[LoadKeywords]
) -> Iterator[AnyGolden]: ...
def iter_load(
    source: File, *, kind: Any = None, where: Where = (), **options: Any
) -> Iterator[Any]:
    """Yield the goldens of a dataset of any size, with the options of `load`.

    Raises `DatasetError` on reaching the first bad record.
    """
    read, conditions = cast(ReadKeywords, {**options, "kind": kind}), Conditions(where)
    for reading in as_one_dataset(Reading(file, **read) for file in files_of(source, read)):
        yield from reading.iter_load(conditions)
    conditions.end(name_of(source))


def validate(source: File | bytes, **options: Unpack[ReadKeywords]) -> list[Problem]:
    """Return a `Problem` for each error and warning in a file, a folder or some bytes.

    It checks the format only. `lint` also looks for duplicates, blanks and the like. `options` are
    those of `load`, except `where`.
    """
    source = io.BytesIO(source) if isinstance(source, bytes | bytearray | memoryview) else source
    problems: list[Problem] = []
    try:
        files = files_of(source, options, on_skipped=problems.append)
        for reading in as_one_dataset(Reading(file, VALIDATE, **options) for file in files):
            with gc_paused(unless=reading.may_wait):
                for _ in reading.scan():
                    pass
            problems += reading.report.problems()
    except DatasetError as unknown_format:
        problems += unknown_format.problems
    return problems


@overload
def from_dict(record: Mapping[str, Any], *, kind: type[Kind]) -> Kind: ...
@overload
def from_dict(record: Mapping[str, Any], *, kind: None = None) -> AnyGolden: ...
def from_dict(record: Mapping[str, Any], *, kind: Any = None) -> Any:
    """Make a golden of one record, by the same rules as in a file. The record is not changed."""
    return (one_record.from_dict(record, kind) or from_dicts([record], layout=None, kind=kind))[0]


def from_dicts(
    records: list[Any],
    name: str | None = None,
    layout: str | None = OWN_LAYOUT,
    kind: type[AnyGolden] | None = None,
    folders: Sequence[str | None] = (),
) -> list[AnyGolden]:
    """Read records of one kind. `name` stands for the file in problems."""
    source = InMemory(lambda reader: read_dicts(records, reader), name, folders)
    # A dict cannot repeat a key, so the check for repeated keys is turned off.
    return Reading(source, kind=kind, layout=layout, last_key_wins=True).load()


def dumps(goldens: Iterable[AnyGolden], **options: Unpack[WriteKeywords]) -> bytes:
    """Return the bytes that `save` would write, with its options. `format` is required."""
    is_one_line = options == _JSONL and type(goldens) is list and len(goldens) == 1
    found = one_record.to_record(goldens[0]) if is_one_line else None  # type: ignore[index]
    if found and placeholders.MARK not in found[1]:
        return found[1] + b"\n"
    writing = Writing(goldens, io.BytesIO(), **options)
    data = writing.to_bytes()
    writing.report.emit_warnings()
    return data


def to_dict(golden: AnyGolden) -> dict[str, JsonValue]:
    """Return the canonical record, as plain JSON values that share nothing with the golden."""
    return (one_record.to_record(golden) or to_dicts([golden]))[0]


def to_dicts(goldens: Iterable[AnyGolden]) -> list[dict[str, Any]]:
    """The canonical records of goldens of one kind."""
    return list(iter_dicts(goldens))


def iter_dicts(goldens: Iterable[AnyGolden]) -> Iterator[dict[str, Any]]:
    """`to_dicts` a batch at a time, so that the goldens are not all in memory twice."""
    for batch in RecordWriter(goldens, Report(None), WriteOptions()):
        yield from json_text.decode(json_text.encode(batch.records()))


def as_kind(goldens: Iterable[AnyGolden], kind: type[AnyGolden] | None) -> list[AnyGolden]:
    """Goldens of the class `kind`, if one is given. Any other is read again as one."""
    goldens = list(goldens)
    if kind is None or all(isinstance(golden, kind) for golden in goldens):
        return goldens
    records, folders = to_dicts(goldens), attachments.origins.of_all(goldens)
    pairs = zip(goldens, from_dicts(records, kind=kind, folders=folders), strict=True)
    return [golden if isinstance(golden, kind) else read for golden, read in pairs]


def is_folder(source: File) -> bool:
    return isinstance(source, str | os.PathLike) and os.path.isdir(source)


def files_of(
    source: File,
    options: ReadKeywords,
    is_excluded: Callable[[str], bool] = lambda _: False,
    on_skipped: Callable[[Problem], None] = warn,
) -> Sequence[File]:
    """The files of a dataset: those in a folder, or else the source itself."""
    if not is_folder(source):
        return [source]
    from goldenspec.discovery import parts_of

    return parts_of(str(name_of(source)), probe(options), is_excluded, on_skipped)


def probe(options: ReadKeywords) -> Callable[[str], "Reading"]:
    """How discovery reads a file, to see whether it is a dataset."""
    by_name: ReadKeywords = {**options, "format": None}
    return lambda path: Reading(path, PROBE, **by_name)


def as_one_dataset(readings: Iterable["Reading"]) -> Iterator["Reading"]:
    """Hold each reading to the kind of those before it, so that it locates any other."""
    kind = None
    for reading in readings:
        reading.reader.kind = reading.reader.kind or kind
        yield reading
        kind = reading.reader.kind


class InMemory(NamedTuple):
    """Records that come from no file. `read` hands them to a reader, as a format would."""

    read: Callable[[RecordReader], Iterator[Batch]]
    name: str | None = None
    folders: Sequence[str | None] = ()  # where each record's attachments are, if any is known


class Reading:
    """One pass over one dataset, whose problems gather in `report`."""

    def __init__(
        self,
        source: File | InMemory,
        purpose: Purpose = STREAM,
        /,
        **keywords: Unpack[ReadKeywords],
    ) -> None:
        self._source, self._keywords = source, keywords
        options = ReadOptions(**keywords)
        name = source.name if isinstance(source, InMemory) else name_of(source)
        self.report = Report(name, detailed=purpose.detailed)
        self.layout = layout_for(options)
        # Whether a read may block, as on a pipe. If so, garbage collection is not paused.
        self.may_wait = joins_lists = False
        if not isinstance(source, InMemory):
            self.format, self._compression = identify(name, options.format)
            self.may_wait, joins_lists = may_wait(source), self.format.joins_lists
        layout = purpose.layout or self.layout
        self.reader = RecordReader(self.report, options, layout, purpose, joins_lists)

    def scan(self) -> Generator[Batch, None, None]:
        """The read loop: every batch that can be read, with its valid records.

        Bad data raises nothing here, and goes to `report`. An OSError does pass through.
        """
        source = self._source
        rewind = None if isinstance(source, InMemory) else rewinder(source)
        try:
            if isinstance(source, InMemory):
                yield from self._paused(source.read(self.reader))
            else:
                with (
                    open_source(source) as stream,
                    decompressed(stream, self._compression, self.report) as data,
                ):
                    yield from self._paused(self._read_format(data), stream)
            self.reader.end()
        except Doubt as doubt:
            self._report_doubt(doubt, rewind)
        except Unreadable:
            pass

    def batches(self, *, warn: bool = True) -> Iterator[Batch]:
        """The batches before the first error. Then the rest is read, and every error is raised.

        A second pass over a file sets `warn` to False, so that nothing is said twice.
        """
        for batch in self.scan():
            if (note := self.reader.layout.note) and (tell := on_note.get(None)):
                tell(self.report.file, self.report.on_sheet(note))
            if not self.report.failed:
                yield batch
        self.report.raise_errors()
        if warn:
            self.report.emit_warnings()

    def load(self, conditions: Conditions | None = None) -> list[AnyGolden]:
        goldens: list[AnyGolden] = []
        with gc_paused(unless=self.may_wait) as paused:
            batches = (batch.goldens for batch in self.batches())
            for number, some in enumerate(self._selected(batches, conditions)):
                goldens += some
                if paused and number > 0:  # a file of one batch is left alone
                    # Garbage collection visits each new object once in any case. That is
                    # cheapest while the object is still in the processor's cache.
                    gc.collect(0)
        return goldens

    def iter_load(self, conditions: Conditions) -> Iterator[AnyGolden]:
        return chain.from_iterable(self._selected(self._until_error(), conditions))

    def _until_error(self) -> Iterator[list[AnyGolden]]:
        """All the goldens before the first error, which is then raised without reading on."""
        for batch in self.scan():
            if self.report.failed:
                errors = [p for p in self.report.problems() if p.severity == "error"]
                first_bad = min(problem.record or 0 for problem in errors) - batch.first
                if first_bad <= len(batch.goldens):
                    yield batch.goldens[: max(first_bad, 0)]
                    break
            yield batch.goldens
        self.report.raise_errors()
        self.report.emit_warnings()

    def _selected(
        self, batches: Iterable[list[AnyGolden]], conditions: Conditions | None
    ) -> Iterable[list[AnyGolden]]:
        files = [] if isinstance(self._source, InMemory) else [self._source]
        attachments.origins.note_loaded(files)
        if not conditions:
            return batches
        chosen = map(conditions.matching, batches)
        return selections.noted(chosen, files, self._keywords, conditions.texts)

    def _note_folders(self, batch: Batch) -> None:
        """Note the folder that each golden's attachments are in. It is usually the file's own."""
        source = self._source
        if self.reader.has_placeholders is False or (
            type(source) is InMemory and not source.folders
        ):
            return
        own = attachments.Folder.of(self.report.file)
        for index, golden in attachments.with_placeholders(batch.goldens):
            row = batch.rows[index]
            if isinstance(source, InMemory):
                folder = source.folders[batch.first + row]
            elif self.layout.name == RUN_LAYOUT:
                folder = own.if_near(self.layout.dataset_folders.get(row))
            else:
                folder = own.path if self.report.file else None
            if folder:
                attachments.origins.add(golden, folder)

    def _read_format(self, data: IO[bytes]) -> Iterator[Batch]:
        """The batches, from `read` in the format's module."""
        if read := self.reader.purpose.read:
            return read(self.format, data, self.reader)
        return self.format.codec.read(data, self.reader)

    def _paused(self, batches: Iterator[Batch], stream: IO[bytes] | None = None) -> Iterator[Batch]:
        """Garbage collection waits while a batch is made, but not while the caller has it."""
        show_progress = on_progress.get(None)
        while True:
            with gc_paused(unless=self.may_wait):
                batch = next(batches, None)
            if batch is None:
                return
            self._note_folders(batch)
            if show_progress and stream:
                show_progress(self.report.file, *_position(stream))
            yield batch

    def _report_doubt(self, doubt: Doubt, rewind: Callable[[], object] | None) -> None:
        self.report.hints = offered = doubt.hints
        if not self.reader.purpose.tries_hints:
            offered = []
        elif rewind:  # a pipe cannot be read again
            offered = hints.that_work(offered, lambda hint: self._try(hint, rewind))
        advice = f"; {hints.advice(offered)}" if offered else ""
        self.report.add(doubt.code, doubt.message + advice, doubt.line)

    def _try(self, hint: hints.Hint, rewind: Callable[[], object]) -> hints.Trial:
        """Read the first batch with more options."""
        rewind()
        trial = Reading(
            self._source, Purpose(tries_hints=False), **hints.combined(self._keywords, hint)
        )
        with closing(trial.scan()) as batches:
            first = next((batch for batch in batches if trial.reader.count), None)
        if first:
            trial.reader.end()
        share = len(first.goldens) / trial.reader.count if first else 0
        return hints.Trial(share, trial.report.hints)


def _position(stream: IO[bytes]) -> tuple[int, int | None]:
    try:
        return stream.tell(), os.fstat(stream.fileno()).st_size or None
    except OSError:  # a pipe has neither
        return 0, None


class Writing:
    """One save. Afterwards `report` holds its warnings and `writer.count` the number of goldens."""

    def __init__(
        self,
        goldens: Iterable[AnyGolden],
        target: File,
        purpose: WritePurpose = SAVE,
        /,
        **keywords: Unpack[WriteKeywords],
    ) -> None:
        options = WriteOptions(**keywords)
        if hasattr(goldens, "__arrow_c_stream__"):
            raise TypeError("expected goldens, not a table; convert it with from_arrow first")
        self.target = target
        name = name_of(target)
        self.report = Report(purpose.name or name)
        self.format, self._compression = identify(name, options.format)
        check = attachments.check_for(
            target, purpose.sources, purpose.attachments, force=options.replace
        )
        purpose = purpose._replace(check=check)
        self.writer = writer_for(goldens, self.report, options, self.format.name, purpose)
        self._in_memory = isinstance(goldens, Sized)

    def run(self, *, warn: bool = True, rename: Rename | None = None) -> None:
        """Replace a path atomically, or write to an open file. `rename` puts the file in place."""
        if isinstance(self.target, str | os.PathLike):
            # An iterator may be reading the target, and would miss what is added to it meanwhile.
            before = None if self._in_memory else stamp(self.target)
            with replacing(self.target, unchanged_since=before, rename=rename) as stream:
                self._write_to(stream)
        else:
            with buffered(self.target) as stream:
                if self._in_memory:  # a stream cannot be rolled back, so refuse before writing
                    stream.write(self.to_bytes())
                else:
                    self._write_to(stream)
        if warn:
            self.report.emit_warnings()

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        self._write_to(buffer)
        return buffer.getvalue()

    def _write_to(self, stream: IO[bytes]) -> None:
        """The format takes the batches from `self.writer`, which checks and encodes each."""
        # A generator runs the caller's code, which may need garbage collection.
        with (
            gc_paused(unless=not self._in_memory or may_wait(stream)),
            compressed(stream, self._compression) as data,
        ):
            (self.writer.purpose.write or self.format.codec.write)(data, self.writer)
        self.report.raise_errors()
