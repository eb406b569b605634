"""JSON: one array of records."""

from collections.abc import Iterator
from typing import IO

import msgspec

from goldenspec.core import Batch, RecordReader, RecordWriter
from goldenspec.core.json_text import encode
from goldenspec.core.limits import MAX_RECORD_BYTES
from goldenspec.formats.editor import Editor, Outline
from goldenspec.formats.json.document import read_document
from goldenspec.formats.json.stream import skip_blank
from goldenspec.formats.window import Window


def read(stream: IO[bytes], reader: RecordReader) -> Iterator[Batch]:
    window = Window(stream, reader)
    window.require_utf8(2)
    skip_blank(window)
    if not window.data:
        reader.report.abort("invalid-json", "the file is empty; an empty dataset is []", 1)
    return read_document(window, reader, "json")


def write(stream: IO[bytes], writer: RecordWriter) -> None:
    key = writer.wrapper_key
    start, end = (b"{%s: [" % encode(key), b"]}\n") if key else (b"[", b"]\n")
    separator = start + b"\n"
    for batch in writer:
        records = batch.records()
        array = _indented(records)
        if len(array) > MAX_RECORD_BYTES:
            writer.refuse_large(len(_indented([record])) for record in records)
        stream.write(separator)
        stream.write(memoryview(array)[2:-2])
        separator = b",\n"
        writer.adapt(len(array))
    stream.write(b"\n" + end if writer.count else start + end)


def _indented(records: list[object]) -> bytes:
    return msgspec.json.format(encode(records), indent=2)


def open_editor(text: IO[bytes], outline: Outline) -> Editor:
    from goldenspec.formats.json.editor import JsonEditor

    return JsonEditor(text, outline, is_array=True)
