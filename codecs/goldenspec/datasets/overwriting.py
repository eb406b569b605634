"""The rule of overwriting: when a file that exists may be replaced.

A file that has other bytes stays, unless it is empty or `overwrite` is given, which replaces
goldens and nothing else. Losing anything more, or writing no goldens over some, needs `replace`.
So does saving a selection over the file that it came from.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import NoReturn, Unpack

from goldenspec import selections
from goldenspec.core import ReadKeywords, WriteKeywords, purposes
from goldenspec.datasets.sources import Source
from goldenspec.formats import (
    BinaryCodec,
    File,
    Rename,
    Stamp,
    all_or_none,
    is_replaceable,
    require_unchanged,
    split_name,
    stamp,
)
from goldenspec.io import Reading, Writing
from goldenspec.layouts import OWN_LAYOUT, PLAIN_LAYOUT, writable_layouts
from goldenspec.model import AnyGolden
from goldenspec.problems import DatasetError, plural, printable

# True, False, or a function that puts a question to the user.
Overwrite = bool | Callable[[str], bool]

# The files that this process has saved. While one is unchanged, `save` need not read it again.
_saved: dict[str, Stamp | None] = {}


def save(goldens: Iterable[AnyGolden], target: File, **options: Unpack[WriteKeywords]) -> None:
    """Write any iterable of goldens to a path, atomically, or to a binary file, in UTF-8.

    Raises `DatasetError` for a value that would not read back the same, such as NaN or a date. It
    also refuses a file that holds anything but goldens, or that was read only in part with `where`.

    - `format` is the format, such as `"csv"` or `"jsonl.gz"`, if the name does not give it.
    - `layout` names another tool to write for, such as `"ragas"`.
    - `list_delimiter` is what joins a list in a table, if not `|`.
    - `guard_formulas=False` writes `=1+1` as it is, for CSV that no spreadsheet will open.
    - `replace=True` replaces the file, whatever it holds.
    """
    writing = Writing(goldens, target, **options)
    if not (is_replaceable(target) and _saved.get(os.path.abspath(target)) == stamp(target)):
        require_only_goldens(writing)
    writing.run(rename=partial(_replace_unless_cut, writing))
    if is_replaceable(target) and options.get("layout") in (None, OWN_LAYOUT):
        _saved[os.path.abspath(target)] = stamp(target)


def _replace_unless_cut(writing: Writing, new: str, target: str) -> None:
    """This comes last, because the goldens may be an iterator that only now has read the file."""
    if writing.writer.options.replace:
        selections.by_path.pop(target, None)
    elif (made := selections.by_path.get(target)) and os.path.exists(target):
        name, written = writing.report.file, ReadKeywords(format=writing.writer.options.format)
        old = _goldens_in(Source(target, written | made.options, name))
        if made.is_cut(old, _goldens_in(Source(new, written, name))):
            reason = "this process has read only a selection from the file, and the goldens that it"
            _refuse(writing, f"{reason} left out are not being saved (gs.update keeps them)")
    os.replace(new, target)


def _goldens_in(source: Source) -> Iterator[AnyGolden]:
    with source:
        for batch in source.reading(purposes.STREAM).scan():
            yield from batch.goldens


def make_files(writings: Sequence[Writing], overwrite: Overwrite) -> None:
    """Write the outputs of a command: all of them, or none."""
    with all_or_none() as rename:
        for writing in writings:
            writing.run(warn=False, rename=partial(_put_in_place, writing, overwrite, rename))
    for writing in writings:
        writing.report.emit_warnings()


def _put_in_place(
    writing: Writing, overwrite: Overwrite, rename: Rename, new: str, target: str
) -> None:
    import filecmp

    if os.path.exists(target) and filecmp.cmp(new, target, shallow=False):
        os.unlink(new)
        return
    before, count = stamp(target), writing.writer.count
    if held := require_only_goldens(writing):
        holds = f"holds {plural(held, 'golden')}"
        if not count:
            _refuse(writing, f"the file {holds}, and there are none to write")
        holds += f", which would be replaced with {count:,}"
        question = f"{printable(writing.report.file or '')} {holds}. Overwrite it?"
        if not (overwrite(question) if callable(overwrite) else overwrite):
            _refuse(writing, f"the file {holds}", "--overwrite (overwrite=True in Python)")
    require_unchanged(target, before, writing.report.file)
    rename(new, target)


def require_only_goldens(writing: Writing) -> int:
    """Refuse a target that holds anything more, unless `replace` is set. Counts its goldens."""
    target, options = writing.target, writing.writer.options
    if options.replace or not is_replaceable(target) or not os.path.getsize(target):
        return 0
    # The file may be in the format of its name, though another is to be written.
    named, _ = split_name(os.fspath(target))
    reading = Reading(target, purposes.PROBE, format=None if named else options.format)
    if not is_dataset(reading, reads_all=True) or reading.report.failed:
        errors = (f" ({p.code})" for p in reading.report.problems() if p.severity == "error")
        _refuse(writing, f"the file does not read as a dataset{next(errors, '')}")
    layout = reading.reader.layout.tool
    if options.layout != OWN_LAYOUT and layout not in (OWN_LAYOUT, PLAIN_LAYOUT, options.layout):
        keep = f", which --to-layout {layout} (layout= in gs.save) keeps" * (
            layout in writable_layouts()
        )
        _refuse(writing, f"replacing the file would change its layout ({layout}){keep}")
    if reading.layout.is_nested:
        _refuse(writing, f"the file has groups around its records ({reading.layout.records})")
    for problem in reading.report.problems():
        if problem.code == "outside-data":
            where = f" on line {problem.line}" if problem.line else ""
            _refuse(writing, f"the file holds more than goldens{where} ({problem.message})")
    if (drops := reading.format.rewrite_drops) and isinstance(reading.format.codec, BinaryCodec):
        with open(target, "rb") as stream:
            if not reading.format.codec.holds_only_goldens(stream):
                _refuse(writing, f"another program saved the file, and {drops} would be lost")
    return reading.reader.count


def is_dataset(reading: Reading, *, reads_all: bool = False) -> bool:
    """Whether a file has goldens, even broken ones, or is an empty dataset.

    The reading is a detailed one. It may stop once it has seen whatever is outside the records.
    """
    reader, first = reading.reader, None
    with closing(reading.scan()) as batches:
        for batch in batches:
            first = first or next(iter(batch.goldens), None)
            if reader.kind and not (reads_all or reading.format.comment_mark):
                break
    is_lone = reader.count == 1 and any(p.code == "container" for p in reading.report.problems())
    if is_lone and first and first.extra and not getattr(first, "expected_output", True):
        return False  # settings have keys such as "input" too
    return bool(reader.kind) or not (reader.count or reading.report.failed)


def _refuse(
    writing: Writing, reason: str, option: str = "--force (replace=True in Python)"
) -> NoReturn:
    message = f"{reason}; write to another file, or replace this one with {option}"
    raise DatasetError([writing.report.problem("lossy-rewrite", message)])
