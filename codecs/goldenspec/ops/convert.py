"""Writes one or more datasets as one, in any format."""

import errno
import os
import stat
from collections.abc import Callable, Iterable
from itertools import chain, compress
from typing import NamedTuple, Unpack, cast

from goldenspec.core import LIST_DELIMITER, FormatName, ReadKeywords, Where, WritePurpose, purposes
from goldenspec.datasets.duplicates import comparable_lines, first_occurrences, near_lines
from goldenspec.datasets.overwriting import Overwrite, make_files
from goldenspec.datasets.rewriting import rewritten
from goldenspec.datasets.select import Batches, Selection, batches_of, field_paths
from goldenspec.datasets.sources import Source, is_file, opened, options_for_each, readings_of
from goldenspec.formats import File, identify, is_replaceable, name_of
from goldenspec.io import Reading, Writing, files_of
from goldenspec.ops.partial import Partial
from goldenspec.problems import needs_package


class Converted(NamedTuple):
    """The result of `convert`: how many goldens were `written`, and duplicates `dropped`."""

    written: int
    dropped: int


def convert(
    sources: File | Iterable[File],
    target: File,
    *,
    to: FormatName | None = None,
    to_layout: str | None = None,
    where: Where = (),
    head: int | None = None,
    sample: int | None = None,
    seed: int = 0,
    fields: str | Iterable[str] | None = None,
    drop_duplicates: bool = False,
    drop_near_duplicates: bool = False,
    guard_formulas: bool = True,
    output_list_delimiter: str = LIST_DELIMITER,
    overwrite: Overwrite = False,
    replace: bool = False,
    is_excluded: Callable[[str], bool] = lambda _: False,
    **options: Unpack[ReadKeywords],
) -> Converted:
    """Write one or more datasets, in order, to one file in any format.

    `sources` are files, folders or binary streams. `target` is a path, which is written atomically,
    or a binary file. A target inside a source folder is not read.

    - `to` is the output's format, if its name does not give it.
    - `to_layout` names another tool's layout to write.
    - `where`, `head`, `sample` and `seed` select goldens, as in `show`.
    - `fields` names the only paths to write. It cannot be combined with `to_layout`.
    - `drop_duplicates` leaves out a golden that equals an earlier one. `drop_near_duplicates` also
      leaves out near-duplicates.
    - `guard_formulas` and `output_list_delimiter` are the `guard_formulas` and `list_delimiter` of
      `save`.
    - `overwrite` allows replacing other goldens in the target. `replace` allows replacing anything.
    - `is_excluded` is given each path in a folder, and returns true to skip it.
    - `options` are those of `load`, and apply to the sources.

    Returns a named tuple with the counts `written` and `dropped`. Raises `DatasetError` if a source
    has errors, the kinds of golden are mixed, or the target may not be replaced. Raises
    `ValueError` if there is no source, or if two options conflict.
    """
    selection = Selection(where, head, sample, seed)
    paths = None if fields is None else field_paths(fields)
    if paths and to_layout:
        raise ValueError("give either fields or to_layout, not both")
    files = [sources] if is_file(sources) else list(cast(Iterable[File], sources))
    if not files:
        raise ValueError("there is nothing to convert; give at least one source")
    format, _ = identify(name_of(target), to)

    def is_left_out(path: str) -> bool:
        return is_same_file(path, target) or is_excluded(path)

    inputs = [
        (file, read)
        for source, read in zip(files, options_for_each(files, options), strict=True)
        for file in files_of(source, read, is_left_out)
    ]
    for file, read in inputs:
        # With `to_layout`, the field names are meant to change. Writing still checks other losses.
        _check_source(
            file, read, target, replace=replace or bool(to_layout), guard_formulas=guard_formulas
        )
    drops = drop_duplicates or drop_near_duplicates
    duplicates = _DuplicateFilter(inputs, near=drop_near_duplicates) if drops else None
    copies_all = selection.takes_all and not (drops or paths or to_layout)
    if copies_all and _is_bulk_work(inputs, format.name):
        with needs_package():
            from goldenspec.ops.bulk import writing_of

        bulk = writing_of(
            inputs, target, format=to, list_delimiter=output_list_delimiter, replace=replace
        )
        make_files([bulk], overwrite)
        return Converted(bulk.writer.count, 0)
    readings = [Reading(file, purposes.INSPECT, **read) for file, read in inputs]
    batches = selection.apply(
        duplicates.filtered() if duplicates else batches_of(readings),
        name_of(files[0]) if len(files) == 1 else None,
    )
    view = Partial(paths, readings, name_of(target), format.name) if paths else None
    # A subclass may run its own code on each golden, so the writer must check those again.
    are_checked = options.get("kind") is None
    writing = Writing(
        chain.from_iterable(batches),
        target,
        WritePurpose(
            header=view.header if view else (),
            view=view,
            are_checked=are_checked,
            sources=[file for file, _ in inputs],
        ),
        format=to,
        layout=to_layout,
        guard_formulas=guard_formulas,
        list_delimiter=output_list_delimiter,
        replace=replace,
    )
    make_files([writing], overwrite)
    if view:
        view.warn_of_gaps()
    return Converted(writing.writer.count, duplicates.dropped if duplicates else 0)


def is_same_file(source: File, target: File) -> bool:
    """Whether both are the same regular file. Each may be a path, a link or an open file."""
    try:
        first, second = (
            os.stat(file if isinstance(file, str | os.PathLike) else file.fileno())
            for file in (source, target)
        )
    except (OSError, AttributeError):
        return False
    return stat.S_ISREG(second.st_mode) and os.path.samestat(first, second)


def _is_bulk_work(inputs: list[tuple[File, ReadKeywords]], written: str) -> bool:
    """Whether the conversion is to Parquet, or from Parquet to JSONL. Both need pyarrow anyway."""
    read = {identify(name_of(file), options.get("format"))[0].name for file, options in inputs}
    return written == "parquet" or (written == "jsonl" and read == {"parquet"})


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
        chosen = cast(FormatName, f"{format.name}.{compression}" if compression else format.name)
        with (
            Source(target, {**options, "format": chosen}) as file,
            rewritten(file, guard_formulas, keep_blank_columns=False),
        ):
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
            for goldens in batches_of(readings_of(self._sources, purposes.STREAM), warn=False):
                yield list(compress(goldens, keep[start : start + len(goldens)]))
                start += len(goldens)
            for source in self._sources:
                source.require_unchanged()
