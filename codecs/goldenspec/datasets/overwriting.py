"""The rule of overwriting: when a file that exists may be replaced.

A file that has other bytes stays, unless it is empty or `overwrite` is given, which replaces
goldens and nothing else. Losing anything more, or writing no goldens over some, needs `replace`.
"""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import NoReturn, Unpack

from goldenspec.core import Report, Unreadable, WriteKeywords, purposes
from goldenspec.formats import (
    File,
    Rename,
    all_or_none,
    decompressed,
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

# How goldenspec starts a file of its own layout, in JSON, JSONL, YAML and a table.
_OWN_START = re.compile(
    rb'(?:\[\s*\{\s*"(?:input|scenario)": |\{"(?:input|scenario)":)"|- (?:input|scenario): [^\[{]'
    rb"|(?:\xef\xbb\xbf)?(?:input|scenario)[,\t\r\n]"
)
# What shows that a file which starts like ours is another tool's.
_TOOL_SIGNS = (b"expectedOutput", b'"goldenspec"', b"goldenspec:")
_BLOCK = 2**13


def save(goldens: Iterable[AnyGolden], target: File, **options: Unpack[WriteKeywords]) -> None:
    """Write goldens to a path, atomically, or to a binary file.

    Raises DatasetError for a value that would not read back the same, and, unless `replace` is
    set, for a file that holds anything but goldens.
    """
    writing = Writing(goldens, target, **options)
    require_only_goldens(writing)
    writing.run()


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
    if held := require_only_goldens(writing, reads_all=True):
        holds = f"holds {plural(held, 'golden')}"
        if not count:
            _refuse(writing, f"the file {holds}, and there are none to write")
        holds += f", which would be replaced with {count:,}"
        question = f"{printable(writing.report.file or '')} {holds}. Overwrite it?"
        if not (overwrite(question) if callable(overwrite) else overwrite):
            _refuse(writing, f"the file {holds}", "--overwrite (overwrite=True in Python)")
    require_unchanged(target, before, writing.report.file)
    rename(new, target)


def require_only_goldens(writing: Writing, *, reads_all: bool = False) -> int:
    """Refuse a target that holds anything more, unless `replace` is set.

    Returns how many goldens were seen. Unless it `reads_all`, it looks at the start of the file.
    """
    target, options = writing.target, writing.writer.options
    if options.replace or not is_replaceable(target) or not os.path.getsize(target):
        return 0
    if not reads_all and _is_plainly_ours(os.fspath(target)):
        return 0
    # The file may be in the format of its name, though another is to be written.
    named, _ = split_name(os.fspath(target))
    reading = Reading(target, purposes.PROBE, format=None if named else options.format)
    if not is_dataset(reading, reads_all=reads_all) or reading.report.failed:
        errors = (f" ({p.code})" for p in reading.report.problems() if p.severity == "error")
        _refuse(writing, f"the file does not read as a dataset{next(errors, '')}")
    layout = reading.reader.layout.tool
    if options.layout != OWN_LAYOUT and layout not in (OWN_LAYOUT, PLAIN_LAYOUT, options.layout):
        keep = f", which convert --to-layout {layout} keeps" * (layout in writable_layouts())
        _refuse(writing, f"replacing the file would change its layout ({layout}){keep}")
    if reading.layout.is_nested:
        _refuse(writing, f"the file has groups around its records ({reading.layout.records})")
    for problem in reading.report.problems():
        if problem.code == "outside-data":
            where = f" on line {problem.line}" if problem.line else ""
            _refuse(writing, f"the file holds more than goldens{where} ({problem.message})")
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


def _is_plainly_ours(path: str) -> bool:
    """A quick look, which spares most saves a reading."""
    format, compression = split_name(path)
    mark = format.comment_mark if format else b""
    with (
        suppress(Unreadable),
        open(path, "rb") as file,
        decompressed(file, compression, Report(None)) as data,
    ):
        block = data.read(_BLOCK)
        is_ours = bool(_OWN_START.match(block)) and not any(sign in block for sign in _TOOL_SIGNS)
        while is_ours and mark and block:
            is_ours, block = mark not in block, data.read(_BLOCK)
        return is_ours
    return False


def _refuse(
    writing: Writing, reason: str, option: str = "--force (replace=True in Python)"
) -> NoReturn:
    message = f"{reason}; write to another file, or replace this one with {option}"
    raise DatasetError([writing.report.problem("lossy-rewrite", message)])
