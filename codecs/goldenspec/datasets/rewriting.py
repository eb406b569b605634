"""Writes a whole file again in canonical form, unless that would drop or change something."""

import codecs
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from shutil import copyfileobj
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

from msgspec.structs import replace

from goldenspec.core import LIST_DELIMITER, Batch, Report, Unreadable, WritePurpose
from goldenspec.datasets.rounding import rounded_numbers
from goldenspec.datasets.sources import Source
from goldenspec.formats import BinaryCodec, Comparison, TableCodec, compressed, replacing
from goldenspec.io import Reading, Writing
from goldenspec.layouts import OWN_LAYOUT
from goldenspec.model import AnyGolden
from goldenspec.problems import CODES, DatasetError, Path, Problem, show, show_all

_CODE = "lossy-rewrite"
_ADVICE = "convert the file to a new one"
_HELD_IN_MEMORY = 2**24
_BLOCK = 2**20


class OtherLayout(DatasetError):
    """The file has another tool's names for its fields, which a rewrite would replace."""


class Rewrite(NamedTuple):
    """A file's canonical form.

    `content` is not compressed, and `differs` says whether it differs from the file. `report` has
    the writer's warnings, and `warnings` has the codes of the reader's warnings.
    """

    content: IO[bytes]
    differs: bool
    report: Report
    warnings: set[str]


@contextmanager
def rewritten(
    source: Source,
    guard_formulas: bool | None,
    *,
    keep_blank_columns: bool = True,
    keeps_frame: bool = False,
) -> Iterator[Rewrite]:
    """The file's canonical form. Raises DatasetError if that would drop or change something.

    With `keeps_frame`, the caller puts back what stands outside the records.
    """
    header = _headings(source) if keep_blank_columns else ()
    reading = source.reading()
    goldens = chain.from_iterable(batch.goldens for batch in _own_batches(reading))
    with SpooledTemporaryFile(_HELD_IN_MEMORY) as content:
        report = write_like(source, goldens, content, guard_formulas, header)
        problems = reading.report.problems()
        if differs := not has_content(source, content):
            lost = list(
                erased_warnings(
                    p for p in problems if not (keeps_frame and p.code == "outside-data")
                )
            )
            if lost := lost + _losses(source, content, may_add_guards=guard_formulas is not None):
                raise DatasetError(lost)
        content.seek(0)
        yield Rewrite(content, differs, report, {problem.code for problem in problems})


def write_like(
    source: Source,
    goldens: Iterable[AnyGolden],
    content: IO[bytes],
    guard_formulas: bool | None,
    header: Sequence[str] = (),
) -> Report:
    """Write goldens in the source's format, so that the same options read them."""
    writing = Writing(
        goldens,
        content,
        WritePurpose(source.name, header),
        format=source.format.name,
        guard_formulas=guard_formulas is not False,
        list_delimiter=source.options.get("list_delimiter") or LIST_DELIMITER,
    )
    writing.run(warn=False)
    return writing.report


def replace_file(path: str | os.PathLike[str], source: Source, content: IO[bytes]) -> None:
    """Put new content in the place of the source, atomically, and close the source."""
    with (
        replacing(path, unchanged_since=source.stamp) as file,
        compressed(file, source.compression) as data,
    ):
        copyfileobj(content, data, _BLOCK)
        source.close()  # Windows cannot replace an open file


def has_content(source: Source, content: IO[bytes]) -> bool:
    content.seek(0)
    with source.content() as old:
        while (block := content.read(_BLOCK)) and old.read(len(block)) == block:
            pass
        content.seek(0)
        return not (block or old.read(1))


def _require_own_layout(reading: Reading) -> None:
    if (name := reading.reader.layout.tool) != OWN_LAYOUT:
        message = (
            f"the file is in the {name} layout, and after a rewrite in goldenspec's the tools "
            "that read it would not find their fields; leave it, or convert it to a new file"
        )
        raise OtherLayout([Problem(_CODE, "error", message, reading.report.file)])


def _own_batches(reading: Reading) -> Iterator[Batch]:
    try:
        for batch in reading.batches(warn=False):
            _require_own_layout(reading)
            yield batch
    except DatasetError:
        _require_own_layout(reading)  # correcting the errors would not make the file ours
        raise


def _losses(source: Source, rewrite: IO[bytes], *, may_add_guards: bool) -> list[Problem]:
    """An error for each thing in the source that its canonical form, `rewrite`, would lose."""
    reading, found = source.reading(), Report(source.name)
    options = reading.reader.options
    mapped: dict[str, None] = {}  # the file's own names for fields, in order
    for batch in reading.batches(warn=False):
        mapped |= dict.fromkeys(batch.renamed.values())
        if source.format.is_text:
            for row, path, number in rounded_numbers(batch):
                _report_rounding(batch, row, path, number, found)
    if source.format.rewrite_drops:
        if not _has_our_container(source, rewrite):
            _report_dropped(source.format.rewrite_drops, found)
    elif codecs.lookup(options.encoding).name not in ("utf-8", "utf-8-sig"):
        _report_dropped(f"the original bytes, which may not be {show(options.encoding)}", found)
    if not reading.reader.count:  # with no records, only the header shows which names are in use
        names = {name for field, name in (options.columns or {}).items() if name != field}
        mapped = dict.fromkeys(name for name in _headings(source) if name in names)
    if mapped:
        _report_dropped(f"the file's own names for fields ({show_all(mapped)})", found)
    else:
        _compare_tables(source, rewrite, reading.reader.count, may_add_guards, found)
    return found.problems()


def _headings(source: Source) -> Sequence[str]:
    """A table's header. It is empty for other files, and if it cannot be read."""
    codec = source.format.codec
    if isinstance(codec, TableCodec):
        reader = source.reading().reader
        with suppress(Unreadable), source.content() as content:
            return codec.headings(content, reader)
    return ()


def _has_our_container(source: Source, rewrite: IO[bytes]) -> bool:
    """Whether a binary file differs from its rewrite only in how it is packed.

    The packing varies with a library's version, and in Parquet with the size of the batches.
    """
    codec = source.format.codec
    with source.content() as content:
        return isinstance(codec, BinaryCodec) and codec.container(content) == codec.container(
            rewrite
        )


def _compare_tables(
    source: Source, rewrite: IO[bytes], count: int, may_add_guards: bool, found: Report
) -> None:
    codec = source.format.codec
    if isinstance(codec, TableCodec):
        rewrite.seek(0)
        reader = source.reading().reader
        with source.content() as content:
            files = Comparison(content, rewrite, reader, count, may_add_guards, found)
            for dropped in codec.compare(files):
                _report_dropped(dropped, found)


def erased_warnings(problems: Iterable[Problem]) -> Iterator[Problem]:
    """An error for each warning about something that reading leaves out."""
    for problem in problems:
        if CODES[problem.code].erased:
            message = f"{problem.message}. A rewrite would erase this; correct it, or {_ADVICE}"
            yield replace(problem, code=_CODE, severity="error", message=message)


def _report_dropped(what: str, found: Report) -> None:
    found.add(_CODE, f"a rewrite would drop {what}; {_ADVICE}")


def _report_rounding(batch: Batch, row: int, path: Path, number: str, found: Report) -> None:
    message = (
        f"a rewrite would round the number {show(number)}, which a 64-bit float cannot hold; "
        "round it yourself, or keep it as text"
    )
    found.add_each(_CODE, "rounding", [row], lambda _: batch.problem(_CODE, message, row, path))
