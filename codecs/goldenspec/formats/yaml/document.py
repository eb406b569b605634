"""Finds the records in a YAML file."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

from yaml import MarkedYAMLError, SequenceStartEvent, StreamEndEvent
from yaml.reader import ReaderError

from goldenspec.core import Batch, ReadOptions, RecordReader, Report, Unreadable, json_text
from goldenspec.formats.json.document import read_document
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
    batch_start = 0
    try:
        for node, is_whole_file in _top_nodes(source, composer):
            if is_whole_file:
                nodes = _records_in(node, source, reader)
                continue
            nodes.append(node)
            if (reached := source.record_start + composer.added) - batch_start > _BATCH_SIZE:
                full, nodes, batch_start = nodes, [], reached
                yield YamlRun(full, source).read(reader)
    except Unreadable:
        if nodes:  # the records before a fault are still checked
            yield YamlRun(nodes, source).read(reader)
        raise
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
    """The JSON reader decides whether a mapping is a wrapper, columns or one record.

    It is shown the mapping with a member on each line, and moves to the list of a wrapper.
    """
    trial = RecordReader(Report(None, detailed=True), ReadOptions(), reader.layout)
    window = Window(io.BytesIO(_as_json(mapping, source)), trial)
    with suppress(Unreadable):
        read_document(window, trial, "json")
    position = source.position(mapping.start_mark)
    for problem in trial.report.problems():
        reader.report.add(problem.code, problem.message, *position)
    if trial.report.failed:
        raise Unreadable
    members = list(mapping.values())
    if window.cursor.line > 1:
        return list(members[window.cursor.line - 2])
    is_record = any(problem.code == "container" for problem in trial.report.problems())
    if is_record or any(type(member) is not ListNode for member in members):
        return [mapping]
    if len(set(map(len, members))) > 1:
        reader.report.abort("ambiguous", "the columns differ in length; make them equal", *position)
    rows = [MappingNode(zip(mapping, row, strict=True)) for row in zip(*members, strict=True)]
    for row, cell in zip(rows, members[0], strict=True):
        row.start_mark = cell.start_mark
    return list(rows)


def _as_json(mapping: MappingNode, source: Source) -> bytes:
    members = YamlRun([], source).value(mapping).items()
    lines = (json_text.encode(key) + b":" + json_text.encode(value) for key, value in members)
    return b"{\n" + b",\n".join(lines) + b"}"
