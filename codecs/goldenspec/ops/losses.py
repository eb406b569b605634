"""What writing a file again would drop or change."""

import codecs
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO

from msgspec.structs import replace

from goldenspec.core import Batch, Report, Unreadable
from goldenspec.formats import BinaryCodec, Comparison, TableCodec
from goldenspec.ops.rounding import rounded_numbers
from goldenspec.ops.sources import Source
from goldenspec.problems import CODES, Path, Problem, show, show_all

_CODE = "lossy-rewrite"
_ADVICE = "convert the file to a new one"


def losses(source: Source, rewrite: IO[bytes], *, may_add_guards: bool) -> list[Problem]:
    """An error for each thing that the source has and its canonical form, `rewrite`, has not."""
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
        mapped = dict.fromkeys(name for name in headings(source) if name in names)
    if mapped:
        _report_dropped(f"the file's own names for fields ({show_all(mapped)})", found)
    else:
        _compare_tables(source, rewrite, reading.reader.count, may_add_guards, found)
    erased = list(_erased_warnings(reading.report))
    if not erased and not found.failed:  # or the same loss would be reported twice
        with suppress(Unreadable), source.content() as content:
            if outside := source.format.codec.outside_data(content):
                _report_dropped(outside, found)
    return [*erased, *found.problems()]


def headings(source: Source) -> Sequence[str]:
    """A table's header. It is empty for other files, and if it cannot be read."""
    codec = source.format.codec
    if isinstance(codec, TableCodec):
        reader = source.reading().reader
        with suppress(Unreadable), source.content() as content:
            return codec.headings(content, reader)
    return ()


def _has_our_container(source: Source, rewrite: IO[bytes]) -> bool:
    """Whether a binary file differs from its rewrite only in how it is packed.

    That changes with a library's version, and in Parquet with the size of the batches written.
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


def _erased_warnings(report: Report) -> Iterator[Problem]:
    """An error for each warning about something that reading leaves out."""
    for problem in report.problems():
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
