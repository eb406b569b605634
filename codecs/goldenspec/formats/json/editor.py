"""Edits JSON and JSONL in place."""

import re
from collections.abc import Callable, Iterable
from typing import IO, Any

import msgspec

from goldenspec.core import json_text
from goldenspec.formats.editor import CannotEdit, Frame, Outline, Piece, Record
from goldenspec.formats.tree_editor import Node, TreeEditor, Write, indent_at, is_multiline

_GAP = re.compile(r"[ \t\r\n,:]*")
_SPACED = re.compile(r'\s*\{\s*"(?:[^"\\]|\\.)*+"\s*:\s')
_SECOND_LINE = re.compile(r"[\r\n]+([ \t]*)")


class JsonEditor(TreeEditor):
    def __init__(self, text: IO[bytes], outline: Outline, *, is_array: bool) -> None:
        if len(outline.starts) != outline.size:
            raise CannotEdit
        super().__init__(text, outline.starts, outline.ends)
        self._is_lone_object = is_array and self.size == 1 and not self._in_brackets

    def write(self, stream: IO[bytes], frame: Frame, pieces: Iterable[Piece]) -> int:
        if self._is_lone_object and len(pieces := list(pieces)) != 1:  # it now needs an array
            frame = Frame(frame.head + b"[" + self.newline, self.newline + b"]" + frame.tail)
            pieces = [piece._replace(separator=b"," + self.newline) for piece in pieces]
        return super().write(stream, frame, pieces)

    def keys(self, text: bytes | None) -> list[str]:
        source = text or self._sample.encode() or b"{}"
        return list(json_text.decode(json_text.replace_nan(source)))

    def added(self, record: Record) -> bytes:
        sample = self._sample
        root = self._root(sample) if sample else Node(None, 0, 0, 0)
        return (sample[: root.value] + self._encoder(sample, root, root.value)(record)).encode()

    def _root(self, text: str) -> Node:
        start = len(text) - len(text.lstrip())
        return Node(None, start, start, len(text.rstrip()))

    def _members(self, text: str, node: Node) -> list[Node]:
        def after(offset: int) -> int:
            return _GAP.match(text, offset).end()  # type: ignore[union-attr]

        opener, start = text[node.value], after(node.value + 1)
        members: list[Node] = []
        while opener in "[{" and text[start] not in "]}":
            key, value = None, start
            if opener == "{":
                key, end = json_text.lenient.raw_decode(text, start)
                value = after(end)
            end = json_text.lenient.raw_decode(text, value)[1]
            members.append(Node(key, start, value, end))
            start = after(end)
        return members

    def _writer(self, text: str, container: Node) -> Write:
        first = _GAP.match(text, container.value + 1).end()  # type: ignore[union-attr]
        encode, colon = (
            self._encoder(text, container, first),
            ": " if self._is_spaced(text) else ":",
        )

        def write(key: str | None, value: Any, old: Node | None) -> str:
            start = (
                text[old.start : old.value] if old else "" if key is None else encode(key) + colon
            )
            return start + encode(value)

        return write

    def _encoder(self, text: str, container: Node, beside: int) -> Callable[[Any], str]:
        """An encoder: on one line if the container is, or else indented like `beside`."""
        body = text[container.value : container.end]
        if not (second_line := is_multiline(body) and _SECOND_LINE.search(body)):
            indent = 0 if self._is_spaced(text) else -1
            return lambda value: _formatted(value, indent)
        step = second_line[1].removeprefix(indent_at(text, container.value))
        start = self.newline.decode() + indent_at(text, beside)
        return lambda value: re.sub(
            r"\n( *)", lambda depth: start + step * len(depth[1]), _formatted(value, 1)
        )

    def _is_spaced(self, text: str) -> bool:
        return _SPACED.match(text) is not None

    def _open_list(self, before: bytes, after: bytes) -> None:
        indent = indent_at(before.decode("latin-1"), len(before))
        self.frame = Frame(
            before + b"[" + self.newline, self.newline + indent.encode() + b"]" + after
        )
        self._sample = f'{indent}  {{\n{indent}    "input": ""\n{indent}  }}'


def _formatted(value: Any, indent: int) -> str:
    return msgspec.json.format(json_text.encode(value), indent=indent).decode()
