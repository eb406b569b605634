"""Lets blocks of a large file pass as Arrow data, in threads, without becoming goldens.

The shortcut repairs nothing and reports nothing. A block that it cannot prove to be valid as it
stands is read in the ordinary way.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from itertools import islice
from typing import Any, NamedTuple

from goldenspec.core import Batch, Locator, RecordReader
from goldenspec.core.shapes import Object
from goldenspec.formats.threads import in_thread

SMALLEST_FILE = 2**22  # below this, importing pyarrow.compute takes more time than it saves

_BLOCKS_AHEAD = min(os.cpu_count() or 1, 8)
_BYTES_AHEAD = 2**23
_MOST_MISSES = 3
_BLOCKS_OF_REST = 32

# Makes the output for a block's Arrow rows, or gives None if it cannot vouch for them.
Finish = Callable[[Object, Any], Any]


class Block(NamedTuple):
    """A part of a file, with the two ways to read it."""

    size: int  # in bytes
    read: Callable[[], Iterable[Batch]]
    to_arrow: Callable[[Object], Any]  # the block's unchecked rows in a kind's schema, or None


class Finished(Batch):
    """Valid records that took the shortcut. They are in `output`, and `goldens` is empty."""

    output: Any


def is_worthwhile(size: int) -> bool:
    return size >= SMALLEST_FILE


def read_blocks(blocks: Iterator[Block], reader: RecordReader, finish: Finish) -> Iterator[Batch]:
    for block in islice(blocks, 1):  # the first records tell the layout and the kind
        yield from block.read()
    kind = reader.kind
    if kind is None or not reader.count or not reads_as_it_stands(reader):
        for block in blocks:
            yield from block.read()
        return

    while True:
        yield from _read_until_misses(blocks, kind, reader, finish)
        rested = 0
        for block in islice(blocks, _BLOCKS_OF_REST):
            yield from block.read()
            rested += 1
        if rested < _BLOCKS_OF_REST:
            return


def _read_until_misses(
    blocks: Iterator[Block], kind: Object, reader: RecordReader, finish: Finish
) -> Iterator[Batch]:
    """Read blocks by the shortcut. Stop after several misses in a row, since trying takes time."""
    misses = 0

    def next_block() -> Block | None:
        return next(blocks, None) if misses < _MOST_MISSES else None

    def attempt(block: Block) -> tuple[int, Any]:
        rows = block.to_arrow(kind)
        return (0, None) if rows is None else (len(rows), finish(kind, rows))

    for block, (count, output) in _ahead(attempt, iter(next_block, None)):
        if output is None:
            misses += 1
            yield from block.read()
            continue
        misses = 0
        batch = Finished(reader.report, reader.count, Locator(), reader.options)
        batch.output, batch.rows = output, range(count)
        reader.count += count
        yield batch


def reads_as_it_stands(reader: RecordReader) -> bool:
    """Whether the keys are goldenspec's own, and the goldens are of no subclass."""
    if reader.layout.translates or reader.options.skip_columns or (kind := reader.kind) is None:
        return False
    return reader.options.kind in (None, kind.model)


def _ahead(work: Callable[[Block], Any], blocks: Iterator[Block]) -> Iterator[tuple[Block, Any]]:
    """Each block with its result, in order. Threads work on the next few megabytes meanwhile."""
    waiting: deque[tuple[Block, Future[Any]]] = deque()
    failure = None
    while True:
        try:
            block = next(blocks)
        except StopIteration:
            break
        except Exception as error:  # the blocks before the damage still have to be read
            failure = error
            break
        waiting.append((block, in_thread(work, block)))
        while len(waiting) > _BLOCKS_AHEAD or sum(each.size for each, _ in waiting) > _BYTES_AHEAD:
            block, result = waiting.popleft()
            yield block, result.result()
    for block, result in waiting:
        yield block, result.result()
    if failure:
        raise failure
