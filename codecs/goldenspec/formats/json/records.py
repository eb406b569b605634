"""Decodes a run of records from JSON text, and says where in the text a value stands."""

import json
import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import groupby
from operator import itemgetter
from typing import Any

import msgspec

from goldenspec.core import Batch, Locator, Position, RecordReader, check_writable, json_text
from goldenspec.core.columns import Column
from goldenspec.core.embedded import report_repeated_keys
from goldenspec.core.json_text import decoder
from goldenspec.core.limits import MAX_RECORD_BYTES, TOO_LARGE
from goldenspec.formats.window import Cursor, cursors_at, encoding_message
from goldenspec.problems import Path, Problem

_SAMPLE_STEP = 31
_LARGEST_SAMPLE = 2**20  # a sample stays in memory, and a longer record gains nothing by it
_FIRST_BYTES = 2**12
_standard = json.JSONDecoder()
_GAP = re.compile(r"[ \t\r\n,:]*")


class JsonRun(Locator):
    """The JSON text of one batch. A single record's text is cut out only when it is needed."""

    is_array = False
    texts: Sequence[bytes]
    _offsets: Iterable[int]  # where each text starts in the file

    @abstractmethod
    def values(self) -> Column:
        """Every record, parsed. Raises one of PARSE_ERRORS."""

    @abstractmethod
    def sample(self) -> Column:
        """A few of the records, parsed. Raises one of PARSE_ERRORS."""

    @abstractmethod
    def whole(self) -> Sequence[bytes]:
        """The text of each record, or if it `is_array`, the one text of them all."""

    @abstractmethod
    def start(self, row: int) -> Cursor: ...

    def locate(self, row: int, path: Path) -> Position:
        text = self.texts[row] if path else b""
        return Position(*self.start(row).after(text[: offset_of(text, path)]))

    def spans(self) -> Iterable[tuple[int, int]]:
        found = zip(self._offsets, self.texts, strict=False)
        return ((offset, offset + len(text.rstrip(b"\r\n"))) for offset, text in found)

    def spans_at(self, places: Iterable[tuple[int, Path]]) -> Iterator[tuple[int, int]]:
        offsets = [start for start, _ in self.spans()]
        for row, inside in groupby(places, key=itemgetter(0)) if offsets else ():
            text = self.texts[row].decode("latin-1")  # so that offsets count bytes
            starts_in = cache(lambda offset, text=text: dict(members_of(text, offset)))
            for _, path in inside:
                start = len(text) - len(text.lstrip(" \t\r\n"))
                for step in path:
                    start = starts_in(start)[step]
                yield (
                    offsets[row] + start,
                    offsets[row] + json_text.lenient.raw_decode(text, start)[1],
                )

    def as_spelled(self, row: int) -> Any:
        return json_text.decode_as_spelled(json_text.replace_nan(self.texts[row]))


class SeparateTexts(JsonRun):
    """Records that are already cut apart, such as the lines of JSONL."""

    def __init__(
        self, texts: Sequence[bytes], start: Callable[[int], Cursor], offsets: Iterable[int] = ()
    ) -> None:
        self.texts = texts
        self._start = start
        self._offsets = offsets

    def values(self) -> Column:
        return list(map(json_text.decode, self.texts))

    def sample(self) -> Column:
        some = self.texts[:: _SAMPLE_STEP + len(self.texts) // 16]
        return [json_text.decode(text) for text in some if len(text) < _LARGEST_SAMPLE]

    def whole(self) -> Sequence[bytes]:
        return self.texts

    def start(self, row: int) -> Cursor:
        return self._start(row)


class Unlocated(SeparateTexts):
    """Records that come from Python, not from a file. Going through text copies them."""

    def __init__(self, records: Column) -> None:
        super().__init__(list(map(json_text.encode, records)), lambda _: Cursor())

    def locate(self, row: int, path: Path) -> Position:
        return Position(None)


class ColumnTexts(SeparateTexts):
    """The records of a document that holds an array for each key, put together as objects."""

    def __init__(
        self, columns: dict[str, list[msgspec.Raw]], document: bytes, start: Cursor
    ) -> None:
        rows = zip(*columns.values(), strict=True)
        texts = [json_text.encode(dict(zip(columns, row, strict=True))) for row in rows]
        super().__init__(texts, lambda row: self._cursor_at((next(iter(columns)), row)))
        self._document = document
        self._document_start = start

    def locate(self, row: int, path: Path) -> Position:
        return Position(*(self._cursor_at((path[0], row, *path[1:])) if path else self.start(row)))

    def _cursor_at(self, path: Path) -> Cursor:
        return self._document_start.after(self._document[: offset_of(self._document, path)])


class ArrayText(JsonRun):
    """Items of an array, in added brackets. `cursor` and `offset` locate the first item."""

    is_array = True

    def __init__(self, array: bytes, cursor: Callable[[], Cursor], offset: int) -> None:
        self._array = array
        self._offset = offset
        self._cursor = cursor

    def values(self) -> Column:
        records: Column = json_text.decode(self._array)
        return records

    def sample(self) -> Column:
        size = _FIRST_BYTES
        while True:  # only the standard parser can stop after a value
            start = self._array[1:size].decode(errors="replace").lstrip(" \t\r\n")
            with suppress(ValueError):
                return [_standard.raw_decode(start)[0]]
            if size > min(len(self._array), _LARGEST_SAMPLE):
                return []
            size *= 8

    def whole(self) -> Sequence[bytes]:
        return [self._array]

    @cached_property
    def texts(self) -> list[bytes]:  # type: ignore[override]
        return list(map(bytes, decoder(list[msgspec.Raw])(self._array)))

    def start(self, row: int) -> Cursor:
        return self._starts[row]

    @cached_property
    def _starts(self) -> list[Cursor]:
        offsets = [offset - self._offset + 1 for offset in self._offsets]
        return cursors_at(self._array, offsets, self._cursor(), 1)

    @cached_property
    def _offsets(self) -> list[int]:  # type: ignore[override]
        offsets, end = [], 1
        for text in self.texts:
            start = self._array.index(text, end)
            offsets.append(self._offset + start - 1)
            end = start + len(text)
        return offsets


def read_dicts(records: Column, reader: RecordReader) -> Iterator[Batch]:
    check_writable(None, records, reader.start(Locator()).records)
    if not reader.report.failed:
        yield read_run(Unlocated(records), reader)


def try_read_run(run: JsonRun, reader: RecordReader) -> Batch | None:
    """The batch, or None if a record is invalid JSON or too large. Then nothing is reported."""
    batch, texts = reader.start(run), run.whole()
    try:
        if not (_all_fit(texts) or _all_fit(run.texts)):  # the second cuts an array into its items
            return None
        sample = reader.sample or run.sample()
        if reader.from_texts(batch, texts, sample, in_array=run.is_array):
            return batch
        values = run.values()
    except json_text.PARSE_ERRORS:
        return None
    # The sample may only have lacked a key that other records have, so try again with them all.
    if batch.decoder and reader.from_texts(batch, texts, values, in_array=run.is_array):
        return batch
    if reader.checks_keys and json_text.may_repeat_keys(b"".join(texts), values):
        for row, record in enumerate(run.texts):
            report_repeated_keys(record, row, batch.records)
    return reader.from_values(batch, values)


def _all_fit(texts: Sequence[bytes]) -> bool:
    return max(map(len, texts), default=0) <= MAX_RECORD_BYTES


def read_run(run: SeparateTexts, reader: RecordReader) -> Batch:
    """The batch, whatever is wrong with its records."""
    if batch := try_read_run(run, reader):
        return batch
    batch = reader.start(run)
    return reader.from_values(batch, [_parse(run, row, batch) for row in range(len(run.texts))])


def _parse(run: JsonRun, row: int, batch: Batch) -> Any:
    text, at = run.texts[row], batch.records
    without_nan = json_text.replace_nan(text)
    try:
        if len(text.rstrip(b"\r\n")) <= MAX_RECORD_BYTES:
            value = json_text.decode(without_nan)
            if without_nan != text:
                _report_at(run, row, batch, _first_nan(text))
            if batch.checks_keys and json_text.may_repeat_keys(text, [value]):
                report_repeated_keys(text, row, at)
            return value
        at.report("too-large", [row], TOO_LARGE)
    except json_text.PARSE_ERRORS:
        _report_at(run, row, batch, _first_fault(text))
    batch.invalid.add(row)
    batch.abandoned.add(row)
    return None


def _first_nan(text: bytes) -> json_text.Fault:
    marked = json_text.replace_nan(text, b"\0\0\0")
    return json_text.Fault("nan", json_text.NAN_MESSAGE, marked.index(b"\0"))


def _first_fault(text: bytes) -> json_text.Fault:
    fault = json_text.first_fault(text.decode("latin-1"))  # so that offsets count bytes
    try:
        text.decode()
    except UnicodeDecodeError as error:
        # On one line, bad bytes are the likelier cause of what else is wrong.
        if Cursor().after(text[fault.offset : error.start]).line == 1:
            return json_text.Fault("invalid-encoding", encoding_message("utf-8"), error.start)
    return fault


def _report_at(run: JsonRun, row: int, batch: Batch, fault: json_text.Fault) -> None:
    def describe(row: int) -> Problem:
        cursor = run.start(row).after(run.texts[row][: fault.offset])
        problem = batch.report.problem(fault.code, fault.message, *cursor)
        return msgspec.structs.replace(problem, record=batch.first + row)

    batch.report.add_each(fault.code, (), [row], describe)


def offset_of(document: bytes, path: Path) -> int:
    """Where the value at a path starts, or else the nearest value around it."""
    text = document.decode("latin-1")  # so that offsets count bytes
    offset = len(text) - len(text.lstrip(" \t\r\n"))
    steps = list(path)
    while steps and text[offset : offset + 1] in ("[", "{"):
        step, starts = steps.pop(0), dict(members_of(text, offset))
        if step not in starts and isinstance(step, str) and "." in step:  # a mapped, dotted name
            step, rest = step.split(".", 1)
            steps.insert(0, rest)
        if step not in starts:
            break
        offset = starts[step]
    return offset


def members_of(text: str, offset: int) -> Iterator[tuple[str | int, int]]:
    """Each key or index of the container at `offset`, with the start of its value."""

    def skip_gap(start: int) -> int:
        return _GAP.match(text, start).end()  # type: ignore[union-attr]

    is_object, offset, index = text[offset] == "{", skip_gap(offset + 1), 0
    try:
        while text[offset] not in "]}":
            step: str | int = index
            if is_object:
                end = json_text.lenient.raw_decode(text, offset)[1]
                step, offset = json_text.decode(text[offset:end].encode("latin-1")), skip_gap(end)
            yield step, offset
            offset, index = skip_gap(json_text.lenient.raw_decode(text, offset)[1]), index + 1
    except (ValueError, IndexError, RecursionError):
        return
