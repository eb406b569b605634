"""Finds the records in a YAML file."""

from collections.abc import Iterator
from typing import IO, Any

from yaml import MarkedYAMLError, SequenceStartEvent, StreamEndEvent
from yaml.reader import ReaderError

from goldenspec.core import Batch, RecordReader, Unreadable, Whole
from goldenspec.formats.json.document import FIRST_ITEMS, open_object, require_equal_lengths
from goldenspec.formats.window import Window
from goldenspec.formats.yaml.nodes import Composer, ListNode, MappingNode, Node, is_blank
from goldenspec.formats.yaml.records import YamlRun
from goldenspec.formats.yaml.source import Source

_BATCH_SIZE = 2**16  # in characters. Nodes take many times the memory of their text


def read(stream: IO[bytes], reader: RecordReader) -> Iterator[Batch]:
    window = Window(stream, reader)
    source = Source(window, finds_comments=reader.report.wants("outside-data"))
    composer = Composer(source, checks_keys=reader.checks_keys)
    nodes: list[Node] = []
    batch_start = counted = 0
    try:
        for node, is_whole_file in _top_nodes(source, composer):
            reader.add_size(composer.added - counted)
            counted = composer.added
            if is_whole_file:
                nodes = _records_in(node, source, reader)
                continue
            nodes.append(node)
            if (reached := source.record_start + composer.added) - batch_start > _BATCH_SIZE:
                full, nodes, batch_start = nodes, [], reached
                source.report_cuts()
                yield YamlRun(full, source).read(reader)
    except Unreadable:
        if nodes:  # the records before a fault are still checked
            yield YamlRun(nodes, source).read(reader)
        raise
    source.cuts.end()
    source.report_cuts()
    if nodes:
        yield YamlRun(nodes, source).read(reader)
    if source.comment_line:
        message = "the comments are not part of the records"
        reader.report.add("outside-data", message, source.comment_line)


def _top_nodes(source: Source, composer: Composer) -> Iterator[tuple[Node, bool]]:
    """The items of each document that is a list, and the other documents whole.

    With each comes whether it is a mapping that fills the file, and so may be more than a record.
    """
    first, documents = None, 0  # a first mapping waits until it is known whether more follows
    try:
        for event in _documents(source):
            documents += 1
            composer.start_document()
            if first is not None:
                yield first, False
                first = None
            if type(event) is SequenceStartEvent:
                yield from ((node, False) for node in composer.records(event))
            elif type(node := composer.record(event)) is MappingNode and documents == 1:
                first = node
            else:
                yield node, False
    except (MarkedYAMLError, ReaderError) as error:
        source.refuse(error)
    if first is not None:
        yield first, True
    if not documents:
        source.report.abort("invalid-yaml", "the file is empty; an empty dataset is []", 1)


def _documents(source: Source) -> Iterator[Any]:
    """The first event of each document that holds anything. The caller takes the rest of it."""
    source.next_event()  # the start of the stream
    while type(source.next_event()) is not StreamEndEvent:
        if not is_blank(event := source.next_event()):
            yield event
        source.next_event()  # the end of the document


def _records_in(mapping: MappingNode, source: Source, reader: RecordReader) -> list[Node]:
    """The records in a file of one mapping: a wrapper's list, its columns' rows, or itself."""
    line, value = source.position(mapping.start_mark).line, YamlRun([], source).value
    starts = {
        key: list(map(value, node[:FIRST_ITEMS])) if type(node) is ListNode else value(node)
        for key, node in mapping.items()
    }
    holder = open_object(starts, reader, line, "yaml")
    if type(holder) is str:
        start = mapping[holder].start_mark.index
        later = (node.start_mark.index for node in mapping.values())
        source.cuts.keep_between(start, min((i for i in later if i > start), default=source.size))
        return list(mapping[holder])
    if holder is not Whole.COLUMNS:
        return [mapping]
    require_equal_lengths(mapping, reader.report, line)
    cells = list(zip(*mapping.values(), strict=True))
    rows = [MappingNode(zip(mapping, row, strict=True)) for row in cells]
    for row, (first, *_) in zip(rows, cells, strict=True):
        row.start_mark = first.start_mark
    return list(rows)
