"""Rewrites a file in canonical form, unless that would drop or change something."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from shutil import copyfileobj
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple, Unpack

from goldenspec.core import LIST_DELIMITER, ReadKeywords, Report
from goldenspec.formats import File, compressed, replacing
from goldenspec.io import Reading, Writing
from goldenspec.layouts import OWN_LAYOUT
from goldenspec.model import AnyGolden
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
    guard_formulas: bool | None = None,
    **options: Unpack[ReadKeywords],
) -> bool:
    """Put a file in canonical form, atomically, and return whether it was not in it already.

    With `check`, nothing is written. Raises DatasetError if the file has errors, or if a rewrite
    would drop or change something. A table that would gain a formula guard is refused until
    `guard_formulas` says whether it should.
    """
    if not isinstance(path, str | os.PathLike):
        raise TypeError(
            "fmt rewrites a file in place, so it needs a path; use convert for a stream"
        )
    with (
        Source(path, options) as source,
        rewritten(source, guard_formulas, keep_blank_columns=True) as rewrite,
    ):
        if rewrite.differs and not check:
            with (
                replacing(path, unchanged_since=source.stamp) as file,
                compressed(file, source.compression) as data,
            ):
                copyfileobj(rewrite.content, data, _BLOCK)
                source.close()  # Windows cannot replace an open file
            rewrite.report.emit_warnings()
        return rewrite.differs


def fmt_stream(
    source: File, target: IO[bytes] | None, guard_formulas: bool | None, options: ReadKeywords
) -> bool:
    """Like `fmt`, from one stream to another. With no target it only checks."""
    with (
        Source(source, options) as dataset,
        rewritten(dataset, guard_formulas, keep_blank_columns=True) as rewrite,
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
def rewritten(
    source: Source, guard_formulas: bool | None, *, keep_blank_columns: bool = False
) -> Iterator[Rewrite]:
    """The file's canonical form. Raises DatasetError if that would drop or change something."""
    header = headings(source) if keep_blank_columns else ()
    reading = source.reading()
    reading.reader.keeps_spaced_text = True
    goldens = chain.from_iterable(_own_goldens(reading))
    with SpooledTemporaryFile(_HELD_IN_MEMORY) as content:
        writing = Writing(
            goldens,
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
        if differs and (lost := losses(source, content, may_add_guards=guard_formulas is not None)):
            raise DatasetError(lost)
        content.seek(0)
        yield Rewrite(content, differs, writing.report)


def _own_goldens(reading: Reading) -> Iterator[list[AnyGolden]]:
    try:
        for batch in reading.batches(warn=False):
            _require_own_layout(reading)
            yield batch.goldens
    except DatasetError:
        _require_own_layout(reading)  # correcting the errors would not make the file ours
        raise


def _require_own_layout(reading: Reading) -> None:
    if (name := reading.reader.layout.name) != OWN_LAYOUT:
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
