"""Makes trees of the parser's events, with aliases and merge keys resolved.

A node is a `MappingNode`, a `ListNode`, or the event of a scalar. An alias shares its anchor's
node, so nothing is copied until its size is known to be within the limit.
"""

from collections.abc import Iterator
from typing import Any, NoReturn

from yaml import (
    AliasEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)

from goldenspec.core import json_text
from goldenspec.core.limits import MAX_DEPTH, MAX_RECORD_BYTES, TOO_DEEP, TOO_LARGE
from goldenspec.formats.yaml.scalars import TAG_PREFIX, fits_tag, plain_value
from goldenspec.formats.yaml.source import Source
from goldenspec.problems import show

Node = Any

_DEEPEST = MAX_DEPTH + 4  # leaves room for a wrapper. The exact limit is checked with the record
_NODE_SIZE = 32  # what a value counts for beside its text, since each takes time and memory
_GROWTH = 100  # past the size limit, aliases may add this many times the size of the file
_CONTAINER_TAGS = {MappingStartEvent: TAG_PREFIX + "map", SequenceStartEvent: TAG_PREFIX + "seq"}


class MappingNode(dict[str, Node]):
    __slots__ = ("extent", "start_mark")
    extent: tuple[int, int]
    start_mark: Any


class ListNode(list[Node]):
    __slots__ = ("extent", "start_mark")
    extent: tuple[int, int]
    start_mark: Any


class Composer:
    """`added` is the size of all that the aliases have stood for so far."""

    def __init__(self, source: Source, *, checks_keys: bool) -> None:
        self.added = 0
        self._added_before_record = 0
        self._source = source
        self._next = source.next_event
        self._cuts = source.cuts
        self._checks_keys = checks_keys
        self._anchors: dict[str, Node] = {}

    def start_document(self) -> None:
        self._anchors.clear()

    def record(self, event: Any) -> Node:
        """The node that this event starts, which the size limit applies to."""
        self._source.record_start = event.start_mark.index
        self._added_before_record = self.added
        return self._node(event, 0)

    def records(self, start: SequenceStartEvent) -> Iterator[Node]:
        """The items of a list, one at a time."""
        self._check_tag(start)
        while type(event := self._next()) is not SequenceEndEvent:
            yield self.record(event)

    def _node(self, event: Any, depth: int) -> Node:
        kind = type(event)
        if kind is AliasEvent:
            return self._alias(event, depth)
        if depth > _DEEPEST and kind is not ScalarEvent:
            self._abort("too-deep", TOO_DEEP, event)
        if event.tag is not None:
            self._check_tag(event)
        self._cuts.check(event)
        if event.anchor is not None:
            self._anchors.pop(event.anchor, None)
        node = event
        if kind is not ScalarEvent:
            is_mapping = kind is MappingStartEvent
            node = (
                self._mapping(depth + 1, event.flow_style) if is_mapping else self._list(depth + 1)
            )
            node.start_mark = event.start_mark
        if event.anchor is not None:
            self._anchors[event.anchor] = node
        return node

    def _list(self, depth: int) -> ListNode:
        items, next_event, hashes = ListNode(), self._next, self._cuts.hashes
        while type(item := next_event()) is not SequenceEndEvent:
            is_simple = type(item) is ScalarEvent and item.anchor is item.tag is None
            items.append(item if is_simple and not hashes else self._node(item, depth))
        return items

    def _mapping(self, depth: int, in_braces: bool) -> MappingNode:
        members, next_event, hashes = MappingNode(), self._next, self._cuts.hashes
        merged = None
        event: Any
        while type(event := next_event()) is not MappingEndEvent:
            is_simple = type(event) is ScalarEvent and event.anchor is event.tag is None
            key = event.value if is_simple and event.value else self._key(event, depth)
            value = next_event()
            if in_braces:
                self._cuts.check_in_braces(key, value)
            if hashes or not (type(value) is ScalarEvent and value.anchor is value.tag is None):
                value = self._node(value, depth)
            is_merge = key == "<<" and is_simple and not event.style
            if (merged is not None if is_merge else key in members) and self._checks_keys:
                message = f"{show(key)}: {json_text.REPEATED_KEY_MESSAGE}"
                self._abort("duplicate-key", message, event)
            if is_merge:
                merged = self._merged(value, event)
            else:
                members[key] = value
        return members if merged is None else MappingNode(merged | members)

    def _key(self, event: Any, depth: int) -> str:
        """A key is text as it is spelled, just as the value of a text field is."""
        node = self._node(event, depth)
        if type(node) is not ScalarEvent or not (node.value or node.style):
            message = "a key must be text; if this is text, such as {{name}}, put it in quotes"
            self._abort("invalid-yaml", message, event)
        key: str = node.value
        return key

    def _merged(self, value: Node, key: Any) -> dict[str, Node]:
        """Of several mappings, the first that has a key gives its value."""
        merged: dict[str, Node] = {}
        for mapping in value if type(value) is ListNode else [value]:
            if type(mapping) is not MappingNode:
                self._abort("invalid-yaml", "<< takes a mapping, or a list of mappings", key)
            merged |= {name: node for name, node in mapping.items() if name not in merged}
        return merged

    def _alias(self, event: Any, depth: int) -> Node:
        if (node := self._anchors.get(event.anchor)) is None:
            message = (
                f"no finished value before this has the anchor {show('&' + event.anchor)}; "
                "if this is text that starts with *, put it in quotes"
            )
            self._abort("invalid-yaml", message, event)
        self._cuts.note_alias(event.anchor)
        size, height = _extent(node)
        if depth + height > _DEEPEST:
            self._abort("too-deep", TOO_DEEP, event)
        self.added += size
        if self.added - self._added_before_record > MAX_RECORD_BYTES:
            self._abort("too-large", f"with its aliases written out, {TOO_LARGE}", event)
        if self.added > MAX_RECORD_BYTES + _GROWTH * event.start_mark.index:
            message = f"aliases make the data over {_GROWTH} times as large as the file; use fewer"
            self._abort("too-large", message, event)
        return node

    def _check_tag(self, event: Any) -> None:
        if event.tag in (None, "!", _CONTAINER_TAGS.get(type(event))):
            return
        if not (type(event) is ScalarEvent and fits_tag(event.value, event.tag)):
            message = (
                f"the tag {show(event.tag.replace(TAG_PREFIX, '!!'))} is not read on this value; "
                "remove it, or if this is text that starts with !, put it in quotes"
            )
            self._abort("invalid-yaml", message, event)

    def _abort(self, code: str, message: str, event: Any) -> NoReturn:
        self._source.abort(code, message, event.start_mark)


def is_blank(event: Any) -> bool:
    """Whether this event is an empty document, such as follows a final `---`."""
    return type(event) is ScalarEvent and not event.style and plain_value(event.value) is None


def _extent(node: Node) -> tuple[int, int]:
    """A node's size and its levels of nesting, with its aliases written out."""
    if type(node) is ScalarEvent:
        return _NODE_SIZE + len(node.value), 0
    if not hasattr(node, "extent"):
        is_mapping = type(node) is MappingNode
        inner = list(map(_extent, node.values() if is_mapping else node))
        own_size = _NODE_SIZE + (sum(map(len, node)) if is_mapping else 0)
        height = max((height for _, height in inner), default=0)
        node.extent = own_size + sum(size for size, _ in inner), height + 1
    extent: tuple[int, int] = node.extent
    return extent
