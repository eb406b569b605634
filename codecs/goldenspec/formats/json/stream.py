"""Cuts JSON text into runs of records, a block at a time, so that memory stays bounded.

A cut is first guessed from the look of the text. If what lies before it parses, the guess was
right. Only if not is the block walked value by value, which is slower but finds the fault.
"""

import io
import json
import re
from collections.abc import Generator, Iterator
from itertools import accumulate

from goldenspec.core import Batch, RecordReader, json_text
from goldenspec.core.limits import TOO_DEEP
from goldenspec.formats.json.records import ArrayText, SeparateTexts, read_run, try_read_run
from goldenspec.formats.window import Cursor, Window, cursors_at

_BLANK = re.compile(rb"[ \t\r\n]*")
_OPENING = re.compile(rb'\{[ \t\r\n]*"[^"]{0,200}"')
_AFTER_ITEM = re.compile(r"[ \t\r\n]*(?:(?P<last>\])|(?P<comma>,))?[ \t\r\n]*")
_AFTER_RECORD = re.compile(r"[ \t]*(?P<newline>[\r\n][ \t\r\n]*)?")
_LONGEST_TOKEN = 16  # an error this near the end of a block may be a value cut short
_GUESSES = 8


def skip_blank(window: Window) -> None:
    while True:
        blank = _BLANK.match(window.data).end()  # type: ignore[union-attr]
        if blank < len(window.data) or window.ended:
            window.consume(blank)
            return
        window.consume(len(window.data.removesuffix(b"\r")))  # its LF may be in the next block
        window.fill(len(window.data) + 2**16)


def read_lines(window: Window, reader: RecordReader) -> Iterator[Batch]:
    """One record on each line. A broken line does not stop the others from being read."""
    return (read_run(run, reader) for run in line_runs(window))


def line_runs(window: Window) -> Iterator[SeparateTexts]:
    """The lines that are not blank, a block at a time."""
    while window.data:
        lines = _whole_lines(window)
        if not lines:
            window.grow()
            continue
        run = _line_run(lines, window)
        _consume_lines(window, lines)
        yield run
        window.fill()


def read_objects(window: Window, reader: RecordReader) -> Iterator[Batch]:
    """Records that each start on a new line, and may span several."""
    while window.data:
        lines = _whole_lines(window)
        if lines and (batch := try_read_run(_line_run(lines, window), reader)):
            _consume_lines(window, lines)
            yield batch
        else:
            yield from _walk(window, reader, in_array=False)
        window.fill()
        skip_blank(window)


def read_array(window: Window, reader: RecordReader) -> Iterator[Batch]:
    """The window starts at the array's bracket."""
    opening_line = window.cursor.line
    window.consume(1)
    skip_blank(window)
    if not window.data:
        window.report.abort("invalid-json", json_text.ENDS_TOO_SOON, opening_line)
    closed = window.data.startswith(b"]")
    window.consume(closed)
    while not closed:
        window.fill()
        array, size = _guess_items(window)
        run = ArrayText(array, window.later_cursor(), window.offset)
        if array and (batch := try_read_run(run, reader)):
            closed = window.ended
            window.consume(size)
            yield batch
        else:
            closed = yield from _walk(window, reader, in_array=True)
    skip_blank(window)
    if window.data:
        window.abort("invalid-json", "more text follows the array; a file holds one array")


def _whole_lines(window: Window) -> list[bytes]:
    data = window.data
    lines = data.splitlines(keepends=True) if b"\r" in data else io.BytesIO(data).readlines()
    return lines if window.ended else lines[:-1]


def _consume_lines(window: Window, lines: list[bytes]) -> None:
    window.consume(sum(map(len, lines)), lines=len(lines))


def _line_run(lines: list[bytes], window: Window) -> SeparateTexts:
    cursor = window.cursor
    offsets: Iterator[int] = accumulate(map(len, lines), initial=window.offset)
    kept: range | list[int] = range(len(lines))
    if any(map(bytes.isspace, lines)):
        kept = [index for index, line in enumerate(lines) if line.strip(b" \t\r\n")]
        lines, every = [lines[index] for index in kept], list(offsets)
        offsets = (every[index] for index in kept)
    return SeparateTexts(
        lines, lambda row: Cursor(cursor.line + kept[row]) if kept[row] else cursor, offsets
    )


def _guess_items(window: Window) -> tuple[bytes, int]:
    """The items that seem complete, as an array, and how many bytes of the window they take.

    Records tend to start with the same key, so the cut is made before the last such start.
    """
    data = window.data
    if opening := _OPENING.match(data):
        if window.ended:
            return b"[" + data, len(data)
        start = len(data)
        for _ in range(_GUESSES):
            start = data.rfind(opening[0], 1, start)
            comma = data.rfind(b",", 0, max(start, 0))
            if comma > 0 and not data[comma + 1 : start].strip(b" \t\r\n"):
                return b"".join((b"[", memoryview(data)[:comma], b"]")), start
    return b"", 0


def _walk(window: Window, reader: RecordReader, *, in_array: bool) -> Generator[Batch, None, bool]:
    """Read the whole records in the window, and return whether the last has been reached."""
    text = window.data.decode("latin-1")  # so that offsets count bytes
    spans: list[tuple[int, int]] = []
    start, closed = 0, False
    fault: json_text.Fault | None = None
    try:
        while not closed:
            end = json_text.lenient.raw_decode(text, start)[1]
            following, closed = _next_record(text, end, in_array=in_array, ended=window.ended)
            spans.append((start, end))
            start = following
    except RecursionError:
        fault = json_text.forbidden_token(text, start, len(text))
        fault = fault or json_text.Fault("too-deep", TOO_DEEP, start)
    except json.JSONDecodeError as error:
        if window.ended or not is_cut_short(error):
            fault = json_text.fault_up_to(error, start)
    if spans:
        cursors = cursors_at(window.data, [first for first, _ in spans], window.cursor)
        texts = [window.data[first:last] for first, last in spans]
        offsets = [window.offset + first for first, _ in spans]
        yield read_run(SeparateTexts(texts, cursors.__getitem__, offsets), reader)
    if fault:
        before = min(start, fault.offset)
        window.consume(before)
        window.require_utf8(fault.offset - before + 1)
        window.abort(fault.code, fault.message, fault.offset - before)
    window.consume(start)
    if not spans:
        window.grow()
    return closed


def is_cut_short(error: json.JSONDecodeError) -> bool:
    """Whether more text could cure the error."""
    return error.msg.startswith("Unterminated") or error.pos >= len(error.doc) - _LONGEST_TOKEN


def _next_record(text: str, end: int, *, in_array: bool, ended: bool) -> tuple[int, bool]:
    """Where the record after `end` starts, and whether there is none."""
    gap = (_AFTER_ITEM if in_array else _AFTER_RECORD).match(text, end)
    assert gap is not None
    at_end = gap.end() == len(text)
    if at_end and not ended:
        raise json.JSONDecodeError("Expecting value", text, len(text))
    if in_array and not gap.lastgroup:
        raise json.JSONDecodeError("Expecting ',' delimiter", text, gap.end())
    if not in_array and not gap.lastgroup and not at_end:
        raise json.JSONDecodeError("Extra data", text, gap.end())
    return gap.end(), gap.lastgroup == "last" if in_array else at_end
