"""JSONL: one record on each line."""

import re
from collections.abc import Callable, Iterator
from typing import IO

from goldenspec.core import Batch, RecordReader, RecordWriter, json_text
from goldenspec.core.limits import MAX_RECORD_BYTES
from goldenspec.formats.editor import Editor, Outline
from goldenspec.formats.json.document import is_spread, read_document
from goldenspec.formats.json.stream import read_lines, skip_blank
from goldenspec.formats.window import Window

_SECOND_LINE = re.compile(rb"[^\r\n]*+[ \t\r\n]++.", re.DOTALL)


def read(
    stream: IO[bytes],
    reader: RecordReader,
    read_lines: Callable[[Window, RecordReader], Iterator[Batch]] = read_lines,
) -> Iterator[Batch]:
    window = Window(stream, reader)
    window.require_utf8(2)  # the first two bytes give away UTF-16
    skip_blank(window)
    if _is_document(window):
        return read_document(window, reader, "jsonl")
    return read_lines(window, reader)


def _is_document(window: Window) -> bool:
    """Whether this is JSON under a JSONL name, or a single line, which may be either."""
    is_array = window.data.startswith(b"[")
    while not (match := _SECOND_LINE.match(window.data)) and not (window.ended or is_array):
        window.grow()
    if match is None or is_spread(window):
        return True
    if is_array:
        try:
            json_text.decode(match[0][:-1])  # the first line
        except json_text.PARSE_ERRORS:
            return True
    return False


def write(stream: IO[bytes], writer: RecordWriter) -> None:
    for batch in writer:
        lines = json_text.encode_lines(batch.records())
        if len(lines) > MAX_RECORD_BYTES:
            writer.refuse_large(map(len, lines.split(b"\n")))
        stream.write(lines)
        writer.adapt(len(lines))


def open_editor(text: IO[bytes], outline: Outline) -> Editor:
    from goldenspec.formats.json.editor import JsonEditor

    return JsonEditor(text, outline, is_array=False)
