"""Changes values inside the text of a JSON or YAML record, and leaves the rest as it was typed."""

import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import IO, Any, NamedTuple

from msgspec import UNSET

from goldenspec.core.alignment import common_ends
from goldenspec.core.json_text import comparable, is_same
from goldenspec.core.shapes import normalize_key
from goldenspec.formats.editor import CannotEdit, Editor, Frame, Piece, Record

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_EMPTY_LIST = re.compile(rb"(?ms)goldens\"?\s*:\s*(\[\s*\])|^[^#\r\n]*?(\[\s*\])(?!.*goldens\"?:)")


class Node(NamedTuple):
    """A member or an item. It runs from its key or dash to the end of its value and its comment."""

    key: str | None
    start: int
    value: int
    end: int
    members: "list[Node] | None" = None
    comment: str = ""


# Gives the text of a container's member from its key, its value, and the node that it replaces.
Write = Callable[[str | None, Any, Node | None], str]


class _Plan(NamedTuple):
    """A container's changes by member index: old and new values, and new members to put after."""

    changed: dict[int, tuple[Any, Any]]
    inserted: dict[int, list[tuple[str | None, Any]]]


class TreeEditor(Editor):
    """The base of the JSON and YAML editors. New records copy the style of `_sample`."""

    def __init__(self, text: IO[bytes], starts: Sequence[int], ends: Sequence[int]) -> None:
        super().__init__(text, starts, ends)
        self._sample = self.piece(self.size - 1).text.decode() if self.size else ""
        if not self.size and (found := _EMPTY_LIST.search(self.frame.head)):
            start, end = found.span(found.lastindex or 0)
            self._open_list(self.frame.head[:start], self.frame.head[end:])
        self._in_brackets = self.frame.tail.lstrip().startswith((b"]", b",", b"}"))
        if self._in_brackets:
            starts_line = self.frame.head.endswith(self.newline)
            usual = self.size > 1 and self.piece(1).separator
            self.separator = usual or b"," + (self.newline if starts_line else b" ")

    def write(self, stream: IO[bytes], frame: Frame, pieces: Iterable[Piece]) -> int:
        if not (count := super().write(stream, frame, pieces)):
            stream.seek(0)
            stream.truncate()
            stream.write(self._empty_list(frame))
        return count

    def keys(self, text: bytes | None) -> list[str]:
        source = self._sample if text is None else text.decode()
        members = self._members(source, self._root(source)) if source else ()
        return [str(member.key) for member in members]

    def edited(self, text: bytes, origin: Editor, old: Record, new: Record) -> bytes:
        if origin is not self:
            text = self._restyled(text, origin)
        if old is new:
            return text
        source = text.decode()
        root = self._root(source)
        if (body := self._container(source, root, old, new)) is None:
            raise CannotEdit
        return (source[: root.value] + body + source[root.end :]).encode()

    def cut(self, text: bytes, origin: Editor) -> list[Any]:
        return re.split(rb"(?=[,\]}\n])|(?<=[\[{])", self._restyled(text, origin))

    def rejoined(self, parts: list[Any]) -> bytes:
        try:
            keys = self.keys(text := b"".join(parts))
        except ValueError:
            raise CannotEdit from None
        if len(set(keys)) < len(keys):
            raise CannotEdit
        return text

    def has_style_of(self, other: Editor) -> bool:
        return isinstance(other, TreeEditor) and self._style == other._style

    @property
    def _style(self) -> tuple[bytes, str]:
        return self.newline, indent_at(self._sample, 0)

    @property
    def _opening(self) -> tuple[bool, bool]:
        return self._in_brackets, self._sample.lstrip().startswith("-")

    def _restyled(self, text: bytes, origin: Editor) -> bytes:
        """The record with this file's line endings and indentation."""
        if not isinstance(origin, type(self)) or origin._opening != self._opening:
            raise CannotEdit
        if self._style == origin._style:
            return text
        old, new = origin._style[1].encode(), self._style[1].encode()
        return self.newline.join(
            line and new + line.removeprefix(old) for line in text.splitlines()
        )

    def _container(self, text: str, node: Node, old: Any, new: Any) -> str | None:
        """The text of an object or list with its changes, or None if it has to be replaced."""
        members = self._members(text, node)
        kind = list if members and members[0].key is None else dict
        if not (members and new and type(old) is kind and type(new) is kind):
            return None
        planner: Any = _by_key if kind is dict else _by_index
        if (plan := planner(members, old, new)) is None:
            return None
        usual, write = self._gap(text, node, members), self._writer(text, node)
        parts = [(usual, write(key, value, None)) for key, value in plan.inserted[-1]]
        for index, member in enumerate(members):
            gap = text[members[index - 1].end : member.start] if index else usual
            if index not in plan.changed:
                parts.append((gap, text[member.start : member.end]))
            elif (value := plan.changed[index][1]) is not UNSET:
                if inner := self._container(text, member, *plan.changed[index]):
                    parts.append((gap, text[member.start : member.value] + inner))
                else:
                    if type(plan.changed[index][0]) is str:
                        value = _as_typed(value, text[member.value : member.end])
                    parts.append((gap, write(member.key, value, member)))
            parts += [(usual, write(key, value, None)) for key, value in plan.inserted[index]]
        body = "".join(gap + part for gap, part in parts).removeprefix(parts[0][0])
        return text[node.value : members[0].start] + body + text[members[-1].end : node.end]

    def _gap(self, text: str, node: Node, members: list[Node]) -> str:
        """What goes before a new member."""
        start = members[0].start
        if is_multiline(text[node.value : start]):
            return "," + self.newline.decode() + indent_at(text, start)
        return ", " if self._is_spaced(text) else ","

    @abstractmethod
    def _root(self, text: str) -> Node: ...

    @abstractmethod
    def _members(self, text: str, node: Node) -> list[Node]:
        """There are none in a scalar."""

    @abstractmethod
    def _writer(self, text: str, container: Node) -> Write: ...

    @abstractmethod
    def _is_spaced(self, text: str) -> bool: ...

    @abstractmethod
    def _open_list(self, before: bytes, after: bytes) -> None:
        """Set `frame` and `_sample` as if the empty list between these texts had records."""

    def _empty_list(self, frame: Frame) -> bytes:
        return frame.head.rstrip() + frame.tail.lstrip()


def _as_typed(value: Any, old: str) -> Any:
    """Where the file typed a text as an integer, such as a choice's index, do the same again."""
    is_number = type(value) is str and _INTEGER.fullmatch(value) and _INTEGER.fullmatch(old)
    return int(value) if is_number else value


def _by_key(members: list[Node], old: Record, new: Record) -> _Plan | None:
    """The changes to an object, or None if a changed value is not in the text.

    The text may spell a field's name in another way.
    """
    plan = _Plan({}, defaultdict(list))
    exact = {str(member.key): index for index, member in enumerate(members)}
    spelled = {normalize_key(key): index for key, index in exact.items() if key not in old}
    last = -1
    for key in new | old:
        before, after = old.get(key, UNSET), new.get(key, UNSET)
        index = exact[key] if key in exact else spelled.get(normalize_key(key))
        last = last if index is None else max(last, index)
        if is_same(before, after):
            continue
        if index is not None:
            plan.changed[index] = before, after
        elif before is UNSET:
            plan.inserted[last].append((key, after))
        else:
            return None
    return plan


def _by_index(members: list[Node], old: list[Any], new: list[Any]) -> _Plan | None:
    if len(members) != len(old):
        return None
    plan = _Plan({}, defaultdict(list))
    texts = list(map(comparable, old)), list(map(comparable, new))
    start, end = common_ends(*texts)
    before, after = (each[start : len(each) - end] for each in texts)
    places = {text: place for place, text in enumerate(before)}
    if any(places.get(text, place) != place for place, text in enumerate(after)):
        return None  # an item has moved, and its comment would stay behind
    replacements = iter(new[start : len(new) - end])
    for index in range(start, len(old) - end):
        if not is_same(old[index], item := next(replacements, UNSET)):
            plan.changed[index] = old[index], item
    plan.inserted[len(old) - end - 1] += [(None, item) for item in replacements]
    return plan


def line_start(text: str, offset: int) -> int:
    return max(text.rfind("\n", 0, offset), text.rfind("\r", 0, offset)) + 1


def indent_at(text: str, offset: int) -> str:
    """The indentation of the line that holds this offset."""
    return re.compile(r"[ \t]*").match(text, line_start(text, offset))[0]  # type: ignore[index]


def is_multiline(text: str) -> bool:
    return "\n" in text or "\r" in text
