"""Edits YAML in place, around its comments."""

import codecs
import re
from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise, takewhile
from typing import IO, Any

from yaml import (
    CollectionStartEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    YAMLError,
)
from yaml._yaml import CParser

from goldenspec.formats.editor import CannotEdit, Frame, Outline, Piece, Record
from goldenspec.formats.tree_editor import Node, TreeEditor, Write, indent_at, line_start
from goldenspec.formats.yaml import writer
from goldenspec.formats.yaml.scalars import plain_value

_COMMENT = re.compile(r"(?<!\S)#[^\r\n]*")
_REST_OF_LINE = re.compile(r"(?:[ \t]*(?:#[^\r\n]*)?(?![^\r\n]))?")
_OPENING = re.compile(r"(?<![^\r\n]) *(?:-(?:\s|#[^\r\n]*)++)?\Z")  # a dash, or only indentation
_BLANK_LINES = re.compile(r"(?:(?:\r\n?|\n) *)+\Z")


class YamlEditor(TreeEditor):
    _first_lead = b""

    def __init__(self, text: IO[bytes], outline: Outline) -> None:
        data = text.read()
        source = data.decode("utf-8-sig")
        offsets = [offset for span in _spans(source, set(outline.starts)) for offset in span]
        if len(offsets) != 2 * outline.size:
            raise CannotEdit
        # The parser counts characters, and the editor counts bytes.
        sizes = (len(source[start:end].encode()) for start, end in pairwise([0, *offsets]))
        offsets = list(accumulate(sizes, initial=3 * data.startswith(codecs.BOM_UTF8)))
        super().__init__(text, offsets[1::2], offsets[2::2])
        if not (outline.is_nested or self._in_brackets or self._sample.lstrip().startswith("-")):
            self.separator = self.newline + b"---" + self.newline
        # Comments just above the first record belong to it, unless they start the file: those are
        # the file's heading.
        lines = self.frame.head.splitlines(keepends=True)
        own = list(takewhile(lambda line: line.lstrip().startswith(b"#"), reversed(lines)))
        is_apart = len(own) < len(lines) and self.size and self.separator == self.newline
        self._first_lead = b"".join(reversed(own)) if is_apart else b""
        self.frame = Frame(self.frame.head.removesuffix(self._first_lead), self.frame.tail)

    def piece(self, number: int) -> Piece:
        piece = super().piece(number)
        return piece if number else piece._replace(lead=self._first_lead)

    def added(self, record: Record) -> bytes:
        sample = self._sample
        root = self._root(sample)
        if sample[root.value] == "{":
            return (_COMMENT.sub("", sample[: root.value]) + _in_flow(record)).encode()
        opening = indent_at(sample, 0) + "- " * sample.lstrip().startswith("-")
        return self._lines(opening + writer.item(record, " " * len(opening))).encode()

    def comments(self, piece: Piece) -> list[bytes]:
        text = (piece.lead + piece.text).decode()
        if "#" not in text:
            return []
        # A block's first line may have a comment, though it is part of the scalar.
        texts = (
            (
                text.index("\n" if "\n" in text else "\r", start)
                if event.style in ("|", ">")
                else start,
                end,
            )
            for event, start, end in _scalars(piece)
        )
        edges = [0, *(edge for span in texts for edge in span), len(text)]
        between = zip(edges[::2], edges[1::2], strict=True)
        return [c.rstrip().encode() for span in between for c in _COMMENT.findall(text, *span)]

    def details(self, piece: Piece) -> list[bytes]:
        """The comments, the anchors, and any float whose spelling a rewrite would change."""
        found = self.comments(piece)
        for event in iter(_parser(piece.text.decode()), None):
            value = (
                plain_value(event.value) if type(event) is ScalarEvent and not event.style else None
            )
            if type(value) is float and writer.item(value, "") != event.value + "\n":
                found.append(event.value.encode())
            if anchor := getattr(event, "anchor", None):
                found.append(f"&{anchor}".encode())
        return found

    def _root(self, text: str) -> Node:
        next_event = _parser(text)
        while not isinstance(event := next_event(), MappingStartEvent):
            if event is None:
                raise CannotEdit
        return _node(text, event, next_event)

    def _members(self, text: str, node: Node) -> list[Node]:
        return node.members or []

    def _writer(self, text: str, container: Node) -> Write:
        is_flow, indent = _is_flow(text, container), _block_indent(text, container)

        def write(key: str | None, value: Any, old: Node | None) -> str:
            member = [value] if key is None else {key: value}
            if is_flow:
                return _in_flow(member)[1:-1]
            comment = old.comment if old else ""
            return self._lines(writer.item(member, indent).replace("\n", comment + "\n", 1))

        return write

    def _lines(self, lines: str) -> str:
        return lines.removesuffix("\n").replace("\n", self.newline.decode())

    def _gap(self, text: str, node: Node, members: list[Node]) -> str:
        if _is_flow(text, node):
            return super()._gap(text, node, members)
        return self.newline.decode() + _block_indent(text, node)

    def _needs_last_newline(self, last: bytes) -> bool:
        """A changed record may end in a block scalar, whose text includes the line ending."""
        return last.decode() != self._sample

    def _is_spaced(self, text: str) -> bool:
        return True

    def _open_list(self, before: bytes, after: bytes) -> None:
        is_wrapped = before.rstrip().endswith(b":")
        self.frame = Frame(before.rstrip() + self.newline if is_wrapped else before, after)
        self._sample = "  " * is_wrapped + "- input: a"

    def _empty_list(self, frame: Frame) -> bytes:
        if self._in_brackets:
            return super()._empty_list(frame)
        if re.search(rb"(?m)^[^#\r\n]*:\s*\Z", frame.head):
            return frame.head.rstrip() + b" []" + frame.tail
        return frame.head + indent_at(self._sample, 0).encode() + b"[]" + frame.tail


def _parser(text: str) -> Callable[[], Any]:
    parse = CParser(text).get_event

    def next_event() -> Any:
        try:
            return parse()
        except YAMLError:  # a record may not parse alone, as with a tag that the file declares
            raise CannotEdit from None

    return next_event


def _scalars(piece: Piece) -> Iterator[tuple[Any, int, int]]:
    """Each scalar of a record, with its offsets in the piece."""
    lead = len(piece.lead.decode())
    for event in iter(_parser(piece.text.decode()), None):
        if isinstance(event, ScalarEvent) and event.start_mark and event.end_mark:
            yield event, lead + event.start_mark.index, lead + event.end_mark.index


def _spans(text: str, starts: set[int]) -> Iterator[tuple[int, int]]:
    """The text of the mappings that start at these offsets, each with its dash."""
    next_event, end = _parser(text), 0
    for event in iter(next_event, None):
        if event.start_mark.index in starts and type(event) is MappingStartEvent:
            node = _node(text, event, next_event)
            opening = _OPENING.search(text, end, node.value)
            start = opening.start() if opening else node.value
            end = _with_comment(text, node).end if "-" in text[start : node.value] else node.end
            yield start, end


def _node(text: str, event: Any, next_event: Callable[[], Any]) -> Node:
    start, end = event.start_mark.index, event.end_mark.index
    if not isinstance(event, CollectionStartEvent):
        if getattr(event, "style", None) in ("|", ">"):  # its end mark is on a later line
            blank = _BLANK_LINES.search(text, start, end)
            keeps_blank_lines = re.match(r"[^|>]*[|>][0-9]?\+", text[start:end])
            if blank and not keeps_blank_lines:
                end = blank.start()
            elif blank:
                end = len(text[:end].rstrip(" ").removesuffix("\n").removesuffix("\r"))
        return Node(None, start, start, end)
    members: list[Node] = []
    while type(inner := next_event()) not in (MappingEndEvent, SequenceEndEvent):
        member = _node(text, inner, next_event)
        if type(event) is MappingStartEvent:
            value = _node(text, next_event(), next_event)
            member = value._replace(key=getattr(inner, "value", ""), start=member.start)
        elif not event.flow_style:
            member = member._replace(start=text.rfind("-", 0, member.start))
        members.append(member if event.flow_style else _with_comment(text, member))
    return Node(
        None, start, start, inner.end_mark.index if event.flow_style else members[-1].end, members
    )


def _with_comment(text: str, node: Node) -> Node:
    rest = _REST_OF_LINE.match(text, node.end)[0]  # type: ignore[index]
    return node._replace(end=node.end + len(rest), comment=rest if "#" in rest else "")


def _is_flow(text: str, container: Node) -> bool:
    assert container.members
    return any(bracket in text[container.value : container.members[0].start] for bracket in "[{")


def _block_indent(text: str, container: Node) -> str:
    assert container.members
    start = container.members[0].start
    return " " * (start - line_start(text, start))


def _in_flow(value: Any) -> str:
    if type(value) is dict:
        keys = (writer.one_line(key) if key.isidentifier() else _in_flow(key) for key in value)
        return "{" + ", ".join(map("{}: {}".format, keys, map(_in_flow, value.values()))) + "}"
    if type(value) is list:
        return "[" + ", ".join(map(_in_flow, value)) + "]"
    return writer.quoted(value) if type(value) is str else writer.item(value, "").rstrip()
