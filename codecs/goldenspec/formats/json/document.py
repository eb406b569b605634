"""Finds the records in a JSON document: an array, a wrapper around one, or objects in a row."""

import re
from collections.abc import Callable, Iterator
from json import JSONDecodeError

import msgspec

from goldenspec.core import Batch, RecordReader, json_text
from goldenspec.core.json_text import decoder
from goldenspec.core.limits import MAX_WRAPPER_BYTES
from goldenspec.core.shapes import KINDS, field_named
from goldenspec.formats.json.records import ColumnTexts, members_of, offset_of, read_run
from goldenspec.formats.json.stream import is_cut_short, read_array, read_objects
from goldenspec.formats.window import Window
from goldenspec.problems import show, show_all

_ARRAY_OF_OBJECTS = re.compile(rb"\[[ \t\r\n]*\{")
_ARRAY_OF_INPUTS = re.compile(rb'\[[ \t\r\n]*["\[]')  # each is a text, or a list of messages
_MESSAGE = re.compile(rb'\[[ \t\r\n]*\{.*?"(?:role|from|content|user_?[cC]ontent)"\s*:', re.DOTALL)
_EMPTY_ARRAY = re.compile(rb"\[[ \t\r\n]*\]")
_BY_ROW_NUMBER = re.compile(rb'\{[ \t\r\n]*"[0-9]+"')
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
        if members and _is_by_column(members, reader):
            return _read_columns(members, window, reader)
        if members and (key := _wrapped_key(members, window, reader, format)) is not None:
            _unwrap(key, members, window, reader)
            return read_array(window, reader)
        if format == "json":
            message = "the records are not in an array; put them in one, or use JSONL"
            reader.report.add("container", message, line)
        elif is_spread(window):
            reader.report.add("container", "records span lines; put each on one line", line)
    return read_objects(window, reader)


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


def _wrapped_key(
    members: _Members, window: Window, reader: RecordReader, format: str
) -> str | None:
    """The key that holds the records, or None if the object is itself a record."""
    is_record = any(map(reader.layout.starts_record, members))
    has_input = is_record or any(map(reader.layout.may_start_record, members))
    if has_input and all(_BY_ROW_NUMBER.match(memoryview(raw)) for raw in members.values()):
        message = 'the data is stored column by column; from pandas, write it with orient="records"'
        window.abort("wrong-type", message)
    if is_record and format == "jsonl":
        return None
    arrays = [key for key in members if _may_wrap(key, members)]
    of_records = [
        key for key in arrays if _holds_records(members[key], reader.layout.starts_record)
    ]
    if is_record and of_records:
        window.abort(
            "ambiguous",
            f"this object may be one record, or a wrapper around those in {show(of_records[0])}; "
            "put the records in an array of their own",
        )
    if not (is_record or of_records):  # only then may the records be another tool's
        starts_record = reader.layout.may_start_record
        of_records = [key for key in arrays if _holds_records(members[key], starts_record)]
        is_record = not of_records and _is_other_tools_record(members, reader)
    candidates = [] if is_record else of_records or arrays
    if len(candidates) > 1:
        message = f"the records may be in any of {show_all(candidates)}; keep one in each file"
        window.abort("ambiguous", message)
    if not (is_record or candidates) and all(memoryview(v)[0] in b"[{" for v in members.values()):
        message = (
            f"no input, and no array of records, is directly in {show_all(members)}; make that "
            'array the file (from pandas, orient="records"). Only if this object is one record, '
            "use --map input=KEY.INNER_KEY"
        )
        window.abort("missing-field", message)
    return candidates[0] if candidates else None


def _is_other_tools_record(members: _Members, reader: RecordReader) -> bool:
    """An array counts only if it holds messages: under "questions", it is the records."""
    return any(
        reader.layout.may_start_record(key)
        and (memoryview(value)[0] != ord("[") or _MESSAGE.match(memoryview(value)))
        for key, value in members.items()
    )


def _is_by_column(members: _Members, reader: RecordReader) -> bool:
    """Whether each member is a column, as Hugging Face and ragas store a dataset."""
    layout = reader.layout
    arrays = [value for value in members.values() if memoryview(value)[0] == ord("[")]
    if len(arrays) < min(2, len(members)) or _has_one_input(members, reader):
        return False
    has_inputs = any(
        layout.may_start_record(key) and _ARRAY_OF_INPUTS.match(memoryview(value))
        for key, value in members.items()
    )
    # A promptfoo config has a list of `prompts` too, but its records are in `tests`.
    return has_inputs and not any(
        _holds_records(value, lambda key: layout.starts_record(key) or layout.may_start_record(key))
        for value in members.values()
    )


def _has_one_input(members: _Members, reader: RecordReader) -> bool:
    """Whether the object is a record: an input, or a scenario, that is not an array."""
    layout = reader.layout
    return any(
        (layout.starts_record(key) or layout.may_start_record(key))
        and memoryview(value)[0] != ord("[")
        for key, value in members.items()
    )


def _read_columns(members: _Members, window: Window, reader: RecordReader) -> Iterator[Batch]:
    if others := [key for key, value in members.items() if memoryview(value)[0] != ord("[")]:
        message = (
            f"the data seems to be stored column by column, but {show_all(others)} beside the "
            "columns is no array; remove it, or give it a value for each record"
        )
        window.abort("ambiguous", message)
    cells = {key: decoder(list[msgspec.Raw])(value) for key, value in members.items()}
    if len(set(map(len, cells.values()))) > 1:
        sizes = ", ".join(f"{show(key)} has {len(column):,}" for key, column in cells.items())
        window.abort("ambiguous", f"the columns differ in length ({sizes}); make them equal")
    if len(cells) < len(list(members_of(window.data.decode("latin-1"), 0))):
        window.abort("duplicate-key", "two columns have the same name; remove or rename one")
    message = "the data is stored column by column; write an array of records"
    reader.report.add("container", message, window.cursor.line)
    yield read_run(ColumnTexts(cells, window.data, window.cursor), reader)


def _may_wrap(key: str, members: _Members) -> bool:
    """Only an unknown key counts: a field, such as `turns`, makes the object a record."""
    if any(field_named(kind, key) for kind in KINDS):
        return False
    value = memoryview(members[key])
    # Any record may have an empty array, which must not turn it into an empty dataset.
    may_be_empty = len(members) == 1 or key == "goldens"
    return bool(_ARRAY_OF_OBJECTS.match(value) or (may_be_empty and _EMPTY_ARRAY.match(value)))


def _holds_records(array: msgspec.Raw, starts_record: Callable[[str], bool]) -> bool:
    try:
        items = decoder(list[msgspec.Raw])(array)
        objects = (decoder(_Members)(item) for item in items if memoryview(item)[0] == ord("{"))
        return any(starts_record(key) for record in objects for key in record)
    except json_text.PARSE_ERRORS:
        return False


def _unwrap(key: str, members: _Members, window: Window, reader: RecordReader) -> None:
    """Narrow the window to the array, after checking what stands around it."""
    report, line = window.report, window.cursor.line
    start = _without_nan(window.data).rindex(members[key])
    end = start + len(members[key])
    for path in json_text.repeated_keys(window.data[:start] + b"[]" + window.data[end:]):
        if reader.checks_keys or path == (key,):
            around = window.data[:start] + b"[]" + b" " * (end - start - 2) + window.data[end:]
            message = f"{show(path[-1])}: {json_text.REPEATED_KEY_MESSAGE}"
            window.abort("duplicate-key", message, offset_of(around, path))
    report.add("wrapper", f"the records are inside {show(key)}; make that array the file", line)
    if others := [other for other in members if other != key]:
        window.require_utf8(start)
        report.add("outside-data", f"{show_all(others)} beside the records: not part of them", line)
    window.data = window.data[:end]
    window.consume(start)
