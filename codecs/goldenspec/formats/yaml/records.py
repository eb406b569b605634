"""The values of a run of records, and the line and the spelling of each."""

from collections.abc import Iterable
from typing import Any

from yaml import ScalarEvent

from goldenspec.core import Batch, Locator, Position, RecordReader
from goldenspec.formats.yaml.nodes import ListNode, MappingNode, Node
from goldenspec.formats.yaml.scalars import MAY_START_VALUE, plain_value, tagged_value
from goldenspec.formats.yaml.source import Source
from goldenspec.problems import Path


class YamlRun(Locator):
    has_plain_text = True

    def __init__(self, nodes: list[Node], source: Source) -> None:
        self._nodes = nodes
        self._source = source
        # The spelling of each float, by its id(), so that it is found even after a layout moves it.
        self._floats: dict[int, tuple[float, str]] = {}

    def read(self, reader: RecordReader) -> Batch:
        return reader.from_values(reader.start(self), list(map(self.value, self._nodes)))

    def value(self, node: Node) -> Any:
        """Plain JSON values. Each use of an alias gets its own copy."""
        if type(node) is MappingNode:
            members = {}
            for key, inner in node.items():  # a plain loop is the fastest for a few members
                members[key] = self.value(inner)
            return members
        if type(node) is ListNode:
            return [self.value(item) for item in node]
        text = node.value
        if node.tag is None and (node.style or text[:1] not in MAY_START_VALUE):
            return text
        value = plain_value(text) if node.tag is None else tagged_value(text, node.tag)
        if type(value) is float:
            self._floats[id(value)] = value, text
        return value

    def locate(self, row: int, path: Path) -> Position:
        return self._source.position(_nearest(self._nodes[row], path).start_mark)

    def spans(self) -> list[tuple[int, int]]:
        """Only the starts, in characters. The editor finds the ends, to keep reading fast."""
        return [(node.start_mark.index, 0) for node in self._nodes]

    def spans_at(self, places: Iterable[tuple[int, Path]]) -> list[tuple[int, int]]:
        return [(_nearest(self._nodes[row], path).start_mark.index, 0) for row, path in places]

    def as_spelled(self, row: int) -> Any:
        return _texts(self._nodes[row])

    def plain_text(self, row: int, path: Path, value: float) -> str:
        if id(value) in self._floats:
            return self._floats[id(value)][1]
        node, usual = _nearest(self._nodes[row], path), str(value).lower()
        return node.value if type(node) is ScalarEvent and node.value.lower() == usual else usual


def _nearest(node: Node, path: Path) -> Node:
    """The node at a path, or else the nearest one around it."""
    for number, step in enumerate(path):
        if type(node) is MappingNode and step in node:
            node = node[str(step)]
        elif type(node) is ListNode and str(step).isdecimal() and int(step) < len(node):
            node = node[int(step)]
        elif isinstance(step, str) and "." in step:  # a mapped, dotted name
            return _nearest(node, (*step.split(".", 1), *path[number + 1 :]))
        else:
            break
    return node


def _texts(node: Node) -> Any:
    if type(node) is MappingNode:
        return {key: _texts(inner) for key, inner in node.items()}
    return list(map(_texts, node)) if type(node) is ListNode else node.value
