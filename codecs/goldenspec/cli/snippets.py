"""Shows the line that a problem is on, with a pointer to its column."""

import codecs
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO, NamedTuple

from goldenspec.cli.errors import COLOURS
from goldenspec.cli.terminal import head, safe, style, width
from goldenspec.core import Unreadable
from goldenspec.datasets.sources import Source
from goldenspec.problems import Problem

_BLOCK = 2**18
_AROUND = 1024  # bytes kept on each side of the column: more than any terminal shows
_SHOWN_BEFORE = 24
_JSON_VALUE = r'"(?:[^"\\]|\\.)*"?|[\w.+-]+|.?'
_QUOTED_CELL = r'"(?:[^"]|"")*"?'
_UNDECODED = re.compile(r"\\udc([89a-f][0-9a-f])")


class Snippet(NamedTuple):
    """A line, or the part of a long one that is near the problem, split around the marked text."""

    before: str
    marked: str
    after: str

    def render(self, problem: Problem, room: int) -> Iterator[str]:
        number = str(problem.line)
        room -= len(number) + 4
        before, marked, after = (_UNDECODED.sub(r"\\x\1", safe(part)) for part in self)
        if width(before + marked + after) > room:
            kept = max(room - width(marked + after), min(_SHOWN_BEFORE, room // 2))
            if width(before) > kept:
                before = "..." + head(before[::-1], kept - 3)[::-1]
        text = before + marked + after
        if width(text) > room:
            text = head(text, room - 3) + "..."
        pointer = "^" * max(1, min(width(marked), width(text) - width(before)))
        yield f" {style(f'{number} |', 'blue')} {text}"
        gutter = style(" " * len(number) + " |", "blue")
        pointer = style(pointer, COLOURS[problem.severity], bold=True)
        yield f" {gutter} {' ' * width(before)}{pointer}"


def read_snippets(source: Source, problems: Sequence[Problem]) -> dict[Problem, Snippet]:
    """One pass over a text file, as far as the last problem."""
    located = [problem for problem in problems if problem.line]
    snippets: dict[Problem, Snippet] = {}
    if located and source.format.is_text:
        # What follows damage, or bytes that are not in the named encoding, is not shown.
        with suppress(Unreadable, UnicodeError), source.content() as content:
            text = _Text(content, source.options.get("encoding", "utf-8"))
            for problem in sorted(located, key=lambda p: (p.line, p.column or 1)):
                before, after = text.around(problem.line or 1, problem.column or 1)
                if before or after:
                    snippets[problem] = _cut(before, after, problem, source.format.name)
    return snippets


def _cut(before: str, after: str, problem: Problem, format: str) -> Snippet:
    marked = after
    if problem.code == "invalid-encoding" and problem.column:
        marked = after[:1]
    elif problem.column and (problem.path or before):
        separator = re.escape(before[-1:]) or ",;\t"
        pattern = _JSON_VALUE if "json" in format else f"{_QUOTED_CELL}|[^{separator}]*"
        marked = re.match(pattern, after)[0]  # type: ignore[index]
    return Snippet(before, marked, after[len(marked) :])


class _Text:
    """Moves forward through a file as UTF-8 with LF line ends, holding about a block of it."""

    def __init__(self, content: IO[bytes], encoding: str) -> None:
        self._blocks = _utf8_blocks(content, encoding)
        self._data = next(self._blocks, b"").removeprefix(b"\xef\xbb\xbf")
        self._line = 1
        self._start = 0  # the line's offset in the data; negative once its start is dropped

    def around(self, line: int, column: int) -> tuple[str, str]:
        self._reach(line)
        while len(self._data) < self._start + column + _AROUND:
            more = next(self._blocks, b"")
            if not more:
                break
            dropped = min(max(self._start + column - 1 - _AROUND, 0), len(self._data))
            self._data, self._start = self._data[dropped:] + more, self._start - dropped
        offset = self._start + column - 1
        before = self._data[max(self._start, offset - _AROUND, 0) : offset]
        after = self._data[offset : offset + _AROUND].partition(b"\n")[0]
        return before.decode(errors="surrogateescape"), after.decode(errors="surrogateescape")

    def _reach(self, line: int) -> None:
        while self._line < line:
            rest = self._data[max(self._start, 0) :]
            pieces = rest.split(b"\n", line - self._line)
            self._line += len(pieces) - 1
            self._data, self._start = pieces[-1], 0
            if self._line < line:
                self._data = next(self._blocks, b"")
                if not self._data:
                    return


def _utf8_blocks(content: IO[bytes], encoding: str) -> Iterator[bytes]:
    decoder = io.IncrementalNewlineDecoder(
        codecs.getincrementaldecoder(encoding)("surrogateescape"), translate=True
    )
    while block := content.read(_BLOCK):
        yield decoder.decode(block).encode(errors="surrogateescape")
