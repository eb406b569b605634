"""Feeds a file to PyYAML's C parser, and says where its events and its comments stand."""

import re
from bisect import bisect_left
from collections import deque
from collections.abc import Callable
from typing import Any, NoReturn

from yaml import MarkedYAMLError, ScalarEvent
from yaml._yaml import CParser
from yaml.reader import ReaderError

from goldenspec.core import Position, json_text
from goldenspec.core.limits import MAX_RECORD_BYTES, TOO_DEEP, TOO_LARGE
from goldenspec.formats.window import BLOCK, Window
from goldenspec.formats.yaml.cuts import Cuts
from goldenspec.problems import Problem

_ODD_BREAKS = "\x85\u2028\u2029"  # the parser counts these as line breaks, but no editor does
_INDENT_OR_QUOTE = "check the indentation, and put text that has punctuation in quotes"
_ADVICE = {
    "mapping values are not allowed": 'check the indentation, or put text with ": " in quotes',
    "tab character": "indent with spaces",
    "cannot start any token": "indent with spaces, and quote text that starts with @, ` or %",
    "end of stream": "a closing quote is missing",
    "escape": "in double quotes, a backslash is written \\\\",
}


class Source:
    """`next_event` raises one of PyYAML's errors for bad syntax, which `refuse` then reports.

    An event has marks, whose `index` counts characters from the start of the file.
    """

    def __init__(self, window: Window, *, finds_comments: bool) -> None:
        self.report = window.report
        self.comment_line: int | None = None  # the first comment's line, once it is parsed
        self.size = 0  # how many characters the parser has been given
        self.record_start = 0  # the index from which the size limit counts
        self.cuts = Cuts()
        self._window = window
        self._given = 0  # the bytes of the window that the parser has
        self._consumed = 0
        self._is_ascii = True
        self._last_line = 1
        self._odd_breaks: list[int] = []
        self._hashes: deque[tuple[int, int]] = deque()  # the index and line of each # ahead
        self._finds_comments = finds_comments
        self._parse: Callable[[], Any] = CParser(self).get_event
        self.next_event: Callable[[], Any] = (
            self._next_noting_comments if finds_comments else self._parse
        )

    def read(self, _size: int = 0) -> bytes:
        """The next whole lines. The parser calls this, and takes any amount."""
        window = self._window
        window.consume(self._given)
        self._consumed += self._given
        if self.size - self.record_start > MAX_RECORD_BYTES + BLOCK:
            window.abort("too-large", TOO_LARGE)
        window.fill()
        while not (end := len(window.data) if window.ended else _end_of_lines(window.data)):
            if window.ended:
                break
            window.grow()
        window.require_utf8(end)
        self._given, block = end, window.data[:end]
        self._note(block.decode(errors="replace"), block)
        return block

    def position(self, mark: Any) -> Position:
        """The parser counts columns in characters, which are bytes only in ASCII."""
        line = mark.line + 1 - bisect_left(self._odd_breaks, mark.index)
        if line > self._last_line:  # the end of the file
            return Position(self._last_line)
        return Position(line, mark.column + 1 if self._is_ascii else None)

    def abort(self, code: str, message: str, mark: Any) -> NoReturn:
        self.report.abort(code, message, *self.position(mark))

    def report_cuts(self) -> None:
        found = self.cuts.take()

        def describe(index: int) -> Problem:
            mark, message = found[index]
            return self.report.problem("ambiguous", message, *self.position(mark))

        self.report.add_each("ambiguous", "cut", range(len(found)), describe)

    def refuse(self, error: MarkedYAMLError | ReaderError) -> NoReturn:
        window = self._window
        if isinstance(error, ReaderError):
            message = 'a control character stands here; in double quotes, write it as in "\\x1b"'
            window.abort("invalid-yaml", message, max(error.position - self._consumed, 0))
        for start, message in (
            (json_text.CONFLICT_START, json_text.CONFLICT_MESSAGE),
            ("```", json_text.FENCE_MESSAGE),
        ):
            if found := re.search(b"(?m)^" + start.encode(), window.data):
                window.abort("invalid-yaml", message, found.start())
        problem = error.problem or ""
        if "nesting depth" in problem:
            self.abort("too-deep", TOO_DEEP, error.problem_mark)
        advice = next((_ADVICE[words] for words in _ADVICE if words in problem), _INDENT_OR_QUOTE)
        # These two are noticed only later, so the place to look is where the value starts.
        is_late = "end of stream" in problem or "expected ':'" in problem
        mark = error.context_mark if is_late and error.context_mark else error.problem_mark
        self.abort("invalid-yaml", f"broken YAML: {problem}; {advice}", mark)

    def _note(self, text: str, block: bytes) -> None:
        """Remember what positions and comments will need, since the text is not kept."""
        cursor = self._window.cursor
        if block:
            self._last_line = cursor.after(block.rstrip(b"\r\n")).line
        self.cuts.look_ahead(text, self.size)
        self._is_ascii &= text.isascii()
        if any(character in text for character in _ODD_BREAKS):
            breaks = re.finditer(f"[{_ODD_BREAKS}]", text)
            self._odd_breaks += (self.size + found.start() for found in breaks)
        if self._finds_comments and self.comment_line is None:
            start = 0
            for found in re.finditer("#", text):
                cursor, start = cursor.after(text[start : found.start()].encode()), found.start()
                self._hashes.append((self.size + start, cursor.line))
        self.size += len(text)

    def _next_noting_comments(self) -> Any:
        """A # starts a comment unless it is part of a scalar's value."""
        event: Any = self._parse()
        hashes = self._hashes
        if hashes and hashes[0][0] < event.end_mark.index:
            (first, line), count = hashes[0], 0
            while hashes and hashes[0][0] < event.end_mark.index:
                hashes.popleft()
                count += 1
            is_inside = first >= event.start_mark.index and type(event) is ScalarEvent
            if not is_inside or count > event.value.count("#"):
                self.comment_line = line
                hashes.clear()
        return event


def _end_of_lines(data: bytes) -> int:
    """Where the last whole line ends. A final CR is left out, as its LF may come next."""
    return max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
