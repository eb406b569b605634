"""Rewrites a file in canonical form, unless that would drop or change something."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from shutil import copyfileobj
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple, Unpack

from goldenspec.core import LIST_DELIMITER, Batch, ReadKeywords, Report
from goldenspec.formats import File, compressed, replacing
from goldenspec.io import Reading, Writing
from goldenspec.layouts import OWN_LAYOUT
from goldenspec.model import AnyGolden
from goldenspec.ops.ids import IdMaker
from goldenspec.ops.losses import headings, losses
from goldenspec.ops.sources import Source
from goldenspec.problems import DatasetError, Problem

_HELD_IN_MEMORY = 2**24
_BLOCK = 2**20


class OtherLayout(DatasetError):
    """The file has another tool's names for its fields, which a rewrite would replace."""


def fmt(
    path: str | os.PathLike[str],
    *,
    check: bool = False,
    add_ids: bool = False,
    guard_formulas: bool | None = None,
    **options: Unpack[ReadKeywords],
) -> bool:
    """Put a file in canonical form, atomically, and return whether it was not in it already.

    With `check`, nothing is written. `add_ids` also gives an id to each golden that has none.
    Raises DatasetError if the file has errors, or if a rewrite would drop or change something. A
    table that would gain a formula guard is refused until `guard_formulas` says whether it should.
    """
    if not isinstance(path, str | os.PathLike):
        raise TypeError(
            "fmt rewrites a file in place, so it needs a path; use convert for a stream"
        )
    with Source(path, options) as source, _formatted(source, guard_formulas, add_ids) as rewrite:
        if rewrite.differs and not check:
            replace_with(rewrite, source, path)
        return rewrite.differs


def fmt_stream(
    source: File,
    target: IO[bytes] | None,
    guard_formulas: bool | None,
    options: ReadKeywords,
    *,
    add_ids: bool = False,
) -> bool:
    """Like `fmt`, from one stream to another. With no target it only checks."""
    with (
        Source(source, options) as dataset,
        _formatted(dataset, guard_formulas, add_ids) as rewrite,
    ):
        if target is not None:
            with compressed(target, dataset.compression) as data:
                copyfileobj(rewrite.content, data)
            target.flush()
            rewrite.report.emit_warnings()
        return rewrite.differs


class Rewrite(NamedTuple):
    """`content` is the canonical form, not compressed, and `report` has the writer's warnings."""

    content: IO[bytes]
    differs: bool
    report: Report


@contextmanager
def _formatted(source: Source, guard_formulas: bool | None, add_ids: bool) -> Iterator[Rewrite]:
    ids = IdMaker()
    watch = ids.note if add_ids else None
    with rewritten(source, guard_formulas, keep_blank_columns=True, watch=watch) as rewrite:
        if not ids.has_seen_gaps:
            yield rewrite
            return
    with edited(
        source, guard_formulas, lambda batches: (ids.fill(batch.goldens) for batch in batches)
    ) as rewrite:
        yield rewrite


@contextmanager
def rewritten(
    source: Source,
    guard_formulas: bool | None,
    *,
    keep_blank_columns: bool = False,
    watch: Callable[[list[AnyGolden]], None] | None = None,
) -> Iterator[Rewrite]:
    """The file's canonical form. Raises DatasetError if that would drop or change something.

    `watch` is shown each batch of goldens, which saves a caller a reading of its own.
    """

    def unchanged(batches: Iterator[Batch]) -> Iterator[list[AnyGolden]]:
        for batch in batches:
            if watch:
                watch(batch.goldens)
            yield batch.goldens

    with edited(source, guard_formulas, unchanged, keep_blank_columns=keep_blank_columns) as same:
        may_add_guards = guard_formulas is not None
        if same.differs and (lost := losses(source, same.content, may_add_guards=may_add_guards)):
            raise DatasetError(lost)
        same.content.seek(0)
        yield same


@contextmanager
def edited(
    source: Source,
    guard_formulas: bool | None,
    edit: Callable[[Iterator[Batch]], Iterator[list[AnyGolden]]],
    *,
    keep_blank_columns: bool = True,
) -> Iterator[Rewrite]:
    """The canonical form of the goldens that `edit` makes of the file's batches.

    This does not look for what a rewrite would lose. Ask `rewritten` first.
    """
    header = headings(source) if keep_blank_columns else ()
    reading = source.reading()
    reading.reader.keeps_spaced_text = True
    with SpooledTemporaryFile(_HELD_IN_MEMORY) as content:
        writing = Writing(
            chain.from_iterable(edit(_own_batches(reading))),
            content,
            format=source.format.name,
            guard_formulas=guard_formulas is not False,
            # The file has to read the same with the same options afterwards.
            list_delimiter=source.options.get("list_delimiter") or LIST_DELIMITER,
        )
        writing.report.file = source.name
        writing.writer.old_header = header
        writing.run(warn=False)
        differs = not _has_content(source, content)
        content.seek(0)
        yield Rewrite(content, differs, writing.report)


def replace_with(rewrite: Rewrite, source: Source, path: str | os.PathLike[str]) -> None:
    """Put a rewrite in the place of its source, atomically, and close the source."""
    with (
        replacing(path, unchanged_since=source.stamp) as file,
        compressed(file, source.compression) as data,
    ):
        copyfileobj(rewrite.content, data, _BLOCK)
        source.close()  # Windows cannot replace an open file
    rewrite.report.emit_warnings()


def _own_batches(reading: Reading) -> Iterator[Batch]:
    try:
        for batch in reading.batches(warn=False):
            _require_own_layout(reading)
            yield batch
    except DatasetError:
        _require_own_layout(reading)  # correcting the errors would not make the file ours
        raise


def _require_own_layout(reading: Reading) -> None:
    layout = reading.reader.layout
    if (name := layout.written_for or layout.name) != OWN_LAYOUT:
        message = (
            f"the file is in the {name} layout, and after a rewrite in goldenspec's the tools "
            "that read it would not find their fields; leave it, or convert it to a new file"
        )
        raise OtherLayout([Problem("lossy-rewrite", "error", message, reading.report.file)])


def _has_content(source: Source, content: IO[bytes]) -> bool:
    content.seek(0)
    with source.content() as old:
        while block := content.read(_BLOCK):
            if old.read(len(block)) != block:
                return False
        return not old.read(1)
