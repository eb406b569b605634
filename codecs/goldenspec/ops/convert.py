"""Writes one or more datasets as one, in any format."""

import errno
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from itertools import chain, compress, islice
from typing import NamedTuple, TypeVar, Unpack, cast

from goldenspec.core import LIST_DELIMITER, ReadKeywords
from goldenspec.formats import File, identify, is_replaceable, name_of, split_name
from goldenspec.io import REPLACE_ADVICE, Reading, Writing, files_of, is_folder
from goldenspec.model import AnyGolden
from goldenspec.ops.duplicates import comparable_lines, first_occurrences, near_lines
from goldenspec.ops.partial import PartialWriter, field_paths
from goldenspec.ops.select import Batches, Selection, batches_of
from goldenspec.ops.sources import Source, is_file, opened, options_for_each, readings_of
from goldenspec.problems import DatasetError, Problem

_NOT_IN_FOLDER = (
    "the output is not read with its folder, and holds data that the folder's other files lack"
)
_NOT_SELECTED = "the file holds data that the selected goldens lack"

_Sized = TypeVar("_Sized", bound=Sized)


class Converted(NamedTuple):
    written: int
    dropped: int


def convert(
    sources: File | Iterable[File],
    target: File,
    *,
    to: str | None = None,
    to_layout: str | None = None,
    where: str | Iterable[str] = (),
    head: int | None = None,
    sample: int | None = None,
    seed: int = 0,
    fields: str | Iterable[str] | None = None,
    drop_duplicates: bool = False,
    drop_near_duplicates: bool = False,
    guard_formulas: bool = True,
    output_list_delimiter: str = LIST_DELIMITER,
    replace: bool = False,
    is_excluded: Callable[[str], bool] = lambda _: False,
    **options: Unpack[ReadKeywords],
) -> Converted:
    """Stream the sources, in order, into the target, and return how many goldens went where.

    A path is written atomically. Raises DatasetError if a source has errors or kinds are mixed.
    Unless `replace` is set, also if the target holds more than records, if its records would be
    replaced with none, or if it is a source and rewriting it would drop something.

    A source may be a folder. Its files are read, but for the target and those that `is_excluded`.

    A selection, or only some `fields`, replaces a target's data only if `replace` is set.
    """
    selection = Selection(where, head, sample, seed)
    paths = None if fields is None else field_paths(fields)
    if paths and to_layout:
        raise ValueError("give either fields or to_layout, not both")
    files = [sources] if is_file(sources) else list(cast(Iterable[File], sources))
    if not files:
        raise ValueError("there is nothing to convert; give at least one source")
    identify(name_of(target), to)
    met_target = False

    def is_left_out(path: str) -> bool:
        nonlocal met_target
        is_target = is_same_file(path, target)
        met_target |= is_target
        return is_target or is_excluded(path)

    inputs = [
        (file, read)
        for source, read in zip(files, options_for_each(files, options), strict=True)
        for file in files_of(source, read, is_left_out)
    ]
    for file, read in inputs:
        # Naming a layout asks for the names to change. Writing still looks for other losses.
        _check_source(
            file, read, target, replace=replace or bool(to_layout), guard_formulas=guard_formulas
        )
    if paths and not replace and may_hold_records(target, to):
        message = (
            f"the file is not empty, and would be left with only some fields; {REPLACE_ADVICE}"
        )
        raise DatasetError([Problem("lossy-rewrite", "error", message, name_of(target))])
    drops = drop_duplicates or drop_near_duplicates
    duplicates = _DuplicateFilter(inputs, near=drop_near_duplicates) if drops else None
    checks_target = met_target and not replace and is_replaceable(target)
    copies_all = selection.takes_all and not (drops or paths or to_layout or checks_target)
    if copies_all and _is_bulk_work(inputs, target, to):
        from goldenspec.ops.bulk import BulkWriting

        bulk = BulkWriting(target, format=to, list_delimiter=output_list_delimiter, replace=replace)
        parts = bulk.read(inputs)
        bulk.parts = parts if replace else _unless_emptying(parts, target, to)
        bulk.run()
        return Converted(bulk.writer.count, 0)
    readings = (Reading(file, detailed=True, **read) for file, read in inputs)
    batches = selection.apply(
        duplicates.filtered() if duplicates else batches_of(readings),
        name_of(files[0]) if len(files) == 1 else None,
    )
    as_written: ReadKeywords = {"format": to, "kind": options.get("kind")}
    if not replace and not selection.takes_all and may_hold_records(target, to):
        batches = _unless_dropping(batches, target, as_written, _NOT_SELECTED)
    elif checks_target:
        batches = _unless_dropping(batches, target, as_written, _NOT_IN_FOLDER)
    goldens = chain.from_iterable(batches if replace else _unless_emptying(batches, target, to))
    writing = Writing(
        goldens,
        target,
        format=to,
        layout=to_layout,
        guard_formulas=guard_formulas,
        list_delimiter=output_list_delimiter,
        replace=replace,
    )
    if paths:
        writing.writer = partial = PartialWriter(goldens, writing, paths)
    writing.run()
    if paths:
        partial.warn_of_gaps()
    return Converted(writing.writer.count, duplicates.dropped if duplicates else 0)


def is_same_file(source: File, target: File) -> bool:
    """Whether the target is a regular file that the source reads, under any name or none."""
    try:
        first, second = (
            os.stat(file if isinstance(file, str | os.PathLike) else file.fileno())
            for file in (source, target)
        )
    except (OSError, AttributeError):
        return False
    return stat.S_ISREG(second.st_mode) and os.path.samestat(first, second)


def may_hold_records(target: File, format: str | None) -> bool:
    """Whether the target is a file that holds anything other than an empty dataset."""
    if not is_replaceable(target) or not os.path.getsize(target):
        return False
    reading = Reading(target, format=format)
    for batch in reading.scan():
        if batch.goldens or reading.report.failed:
            return True
    return reading.report.failed


def may_be_an_input(target: File, sources: Sequence[File]) -> bool:
    """Whether the target exists beside a source of its format, as after `convert *.jsonl`."""
    if not is_replaceable(target) or any(is_same_file(source, target) for source in sources):
        return False
    paths = [source for source in sources if isinstance(source, str | os.PathLike)]
    paths = [path for path in paths if not is_folder(path)]
    return _folder_and_format(target) in map(_folder_and_format, paths)


def _folder_and_format(path: str | os.PathLike[str]) -> tuple[str, object]:
    folder, name = os.path.split(path)
    return os.path.realpath(folder), split_name(name)


def _is_bulk_work(inputs: list[tuple[File, ReadKeywords]], target: File, to: str | None) -> bool:
    """Whether this goes to Parquet, or from Parquet to JSONL. Either imports pyarrow anyway."""
    written = identify(name_of(target), to)[0].name
    read = {identify(name_of(file), options.get("format"))[0].name for file, options in inputs}
    return written == "parquet" or (written == "jsonl" and read == {"parquet"})


def _unless_emptying(
    batches: Iterable[_Sized], target: File, format: str | None
) -> Iterator[_Sized]:
    """Refuse to empty the target: no goldens usually means that a program in a pipe has failed."""
    filled = filter(len, batches)
    first = list(islice(filled, 1))
    if not first and may_hold_records(target, format):
        message = f"there are no goldens to write, and the file is not empty; {REPLACE_ADVICE}"
        raise DatasetError([Problem("lossy-rewrite", "error", message, name_of(target))])
    yield from chain(first, filled)


def _unless_dropping(
    batches: Iterable[list[AnyGolden]], target: File, options: ReadKeywords, reason: str
) -> Iterator[list[AnyGolden]]:
    """The target may be the last run's output, or the only copy of some goldens."""
    reading = Reading(target, **options)
    missing = {hash(line) for batch in reading.scan() for line in comparable_lines(batch.goldens)}
    for goldens in batches:
        missing.difference_update(map(hash, comparable_lines(goldens)))
        yield goldens
    if missing or reading.report.failed:
        message = f"{reason}; {REPLACE_ADVICE}"
        raise DatasetError([Problem("lossy-rewrite", "error", message, name_of(target))])


def _check_source(
    source: File, options: ReadKeywords, target: File, *, replace: bool, guard_formulas: bool
) -> None:
    """Refuse a source of unknown format, or one that is the target and cannot be rewritten."""
    format, compression = identify(name_of(source), options.get("format"))
    if not is_same_file(source, target):
        return
    if not is_replaceable(target):
        message = "the output goes into this input, which would then be read without end"
        raise OSError(errno.EINVAL, f"{message}; name the file as the output", name_of(source))
    if not replace:
        chosen = f"{format.name}.{compression}" if compression else format.name
        _require_rewritable(target, {**options, "format": chosen}, guard_formulas)


def _require_rewritable(target: File, options: ReadKeywords, guard_formulas: bool) -> None:
    """Raise DatasetError if writing the file over itself would drop something."""
    from goldenspec.ops.fmt import rewritten

    with Source(target, options) as source, rewritten(source, guard_formulas):
        pass


class _DuplicateFilter:
    """Reads twice: first to mark each golden that repeats an earlier one, then to skip those."""

    def __init__(self, inputs: list[tuple[File, ReadKeywords]], *, near: bool) -> None:
        self.dropped = 0
        self._lines_of = near_lines if near else comparable_lines
        self._sources = [Source(file, read) for file, read in inputs]

    def filtered(self) -> Batches:
        with opened(self._sources):
            keep = first_occurrences(batches_of(readings_of(self._sources)), self._lines_of)
            self.dropped = keep.count(0)
            start = 0
            for goldens in batches_of(readings_of(self._sources, detailed=False), warn=False):
                yield list(compress(goldens, keep[start : start + len(goldens)]))
                start += len(goldens)
            for source in self._sources:
                source.require_unchanged()
