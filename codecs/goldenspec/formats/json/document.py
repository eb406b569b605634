"""Finds the records in a JSON document: an array, a wrapper around one, or objects in a row."""

import re
from collections.abc import Iterator, Mapping, Sized
from json import JSONDecodeError
from typing import Any

import msgspec

from goldenspec.core import Batch, Doubt, RecordReader, Report, Whole, json_text
from goldenspec.core.json_text import decoder
from goldenspec.core.limits import MAX_WRAPPER_BYTES, TOO_DEEP
from goldenspec.core.shapes import KINDS, field_named
from goldenspec.formats.json.records import ColumnTexts, members_of, offset_of, read_run
from goldenspec.formats.json.stream import is_cut_short, read_array, read_objects
from goldenspec.formats.window import Window
from goldenspec.problems import show, show_all

FIRST_ITEMS = 50  # how many of an array's items show whether it holds records

_ARRAY_OF_OBJECTS = re.compile(rb"\[[ \t\r\n]*\{")
_NO_ARRAY = "the records are not in an array; put them in one, or use JSONL"
_TOO_LARGE = f"an object is larger than {MAX_WRAPPER_BYTES // 2**30} GiB; use an array or JSONL"
_Members = dict[str, msgspec.Raw]


def read_document(window: Window, reader: RecordReader, format: str) -> Iterator[Batch]:
    """The window starts at the document's first character."""
    line = window.cursor.line
    if window.data.startswith(b"["):
        if format == "jsonl":
            reader.report.add("container", "this is a JSON array; name the file .json", line)
        return read_array(window, reader)
    if window.data.startswith(b"{"):
        members = _only_object(window)
        holder = open_object(_previews(members), reader, line, format) if members else Whole.RECORD
        if members and holder is Whole.COLUMNS:
            return _read_columns(members, window, reader)
        if members and type(holder) is str:
            _unwrap(holder, members, window, reader)
            return read_array(window, reader)
        if not members and format == "json":
            reader.report.add("container", _NO_ARRAY, line)
        elif format == "jsonl" and is_spread(window):
            reader.report.add("container", "records span lines; put each on one line", line)
    return read_objects(window, reader)


def open_object(
    members: dict[str, Any], reader: RecordReader, line: int | None, format: str
) -> str | Whole:
    """Ask the layout what a file that is one object holds, and report what is not canonical."""
    report = reader.report
    try:
        holder = reader.layout.open(members, is_line=format == "jsonl")
    except RecursionError:
        report.abort("too-deep", TOO_DEEP, line)
    except Doubt as doubt:
        doubt.line = line
        raise
    if holder is Whole.COLUMNS:
        if others := [key for key, value in members.items() if type(value) is not list]:
            message = (
                f"the data seems to be stored column by column, but {show_all(others)} beside the "
                "columns is no array; remove it or make it one, unless this is a single record"
            )
            raise Doubt("ambiguous", message, [{"records": "."}], line)
        report.add(
            "container", "the data is stored column by column; write an array of records", line
        )
    elif type(holder) is str:
        report.add(
            "wrapper",
            f"the records are inside {show(holder)}, where other readers may not look",
            line,
        )
        if others := [key for key in members if key != holder]:
            what = "the run's totals and settings" if reader.layout.is_run else show_all(others)
            report.add("outside-data", f"{what} beside the records: not part of them", line)
    elif holder is Whole.RECORD and format != "jsonl":
        report.add("container", _NO_ARRAY, line)
    return holder


def require_equal_lengths(columns: Mapping[str, Sized], report: Report, line: int | None) -> None:
    if len(set(map(len, columns.values()))) > 1:
        sizes = ", ".join(f"{show(key)} has {len(column):,}" for key, column in columns.items())
        report.abort("ambiguous", f"the columns differ in length ({sizes}); make them equal", line)


def is_spread(window: Window) -> bool:
    """Whether the first line is just an opening brace, as pretty-printers leave it."""
    return re.match(rb"\{[ \t]*[\r\n]", window.data) is not None


def _only_object(window: Window) -> _Members | None:
    """The members of the object at the window's start, if it is all that the file holds."""
    while not window.ended:
        start = window.data.decode("latin-1")  # so that offsets count bytes
        if not _may_fill_the_file(start):
            return None
        if _ends_in_records(start):
            window.fill_to_end(MAX_WRAPPER_BYTES, _TOO_LARGE)
        else:
            window.grow()
    return _parse_members(window.data)


def _may_fill_the_file(start: str) -> bool:
    """Whether the start of a file is valid JSON so far, with nothing after the first value."""
    try:
        end = json_text.lenient.raw_decode(start)[1]
    except RecursionError:
        return False
    except JSONDecodeError as error:
        return is_cut_short(error)
    return not start[end:].strip(" \t\r\n")


def _parse_members(data: bytes) -> _Members | None:
    try:
        members: _Members = decoder(_Members)(_without_nan(data))
    except json_text.PARSE_ERRORS:
        return None
    return members


def _ends_in_records(text: str) -> bool:
    """Whether the start of an object may be that of a wrapper, which can outgrow a record."""
    key, start = [("", 0), *members_of(text, 0)][-1] if text else ("", 0)
    is_field = any(field_named(kind, str(key)) for kind in KINDS)
    return not is_field and bool(_ARRAY_OF_OBJECTS.match(text[start : start + 999].encode()))


def _without_nan(data: bytes) -> bytes:
    return json_text.replace_nan(data, b"0.0")  # the same length, so offsets still hold


def _previews(members: _Members) -> dict[str, Any]:
    """The members' values, with only the first items of each array. A faulty one is None."""

    def parsed(text: msgspec.Raw) -> Any:
        try:
            return json_text.decode(text)
        except json_text.PARSE_ERRORS:
            return None

    return {
        key: list(map(parsed, decoder(list[msgspec.Raw])(text)[:FIRST_ITEMS]))
        if memoryview(text)[0] == ord("[")
        else parsed(text)
        for key, text in members.items()
    }


def _read_columns(members: _Members, window: Window, reader: RecordReader) -> Iterator[Batch]:
    cells = {key: decoder(list[msgspec.Raw])(value) for key, value in members.items()}
    require_equal_lengths(cells, reader.report, window.cursor.line)
    if len(cells) < len(list(members_of(window.data.decode("latin-1"), 0))):
        window.abort("duplicate-key", "two columns have the same name; remove or rename one")
    yield read_run(ColumnTexts(cells, window.data, window.cursor), reader)


def _unwrap(key: str, members: _Members, window: Window, reader: RecordReader) -> None:
    """Narrow the window to the array, after checking what stands around it."""
    text = _without_nan(window.data)
    # The same text is there twice.
    if (start := text.index(members[key])) != text.rindex(members[key]):
        start = offset_of(text, (key,))
    end = start + len(members[key])
    for path in json_text.repeated_keys(window.data[:start] + b"[]" + window.data[end:]):
        if reader.checks_keys or path == (key,):
            around = window.data[:start] + b"[]" + b" " * (end - start - 2) + window.data[end:]
            message = f"{show(path[-1])}: {json_text.REPEATED_KEY_MESSAGE}"
            place = window.cursor.after(window.data[: offset_of(around, path)])
            reader.report.add("duplicate-key", message, *place)
            break  # the records are still read, as they may have an earlier problem
    window.require_utf8(start)
    window.data = window.data[:end]
    window.consume(start)
