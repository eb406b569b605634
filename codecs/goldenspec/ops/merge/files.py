"""Merges three files: by golden where nothing would be lost, and otherwise as git would."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO, NamedTuple, Unpack

from goldenspec.core import LIST_DELIMITER, ReadKeywords
from goldenspec.formats import compressed, replacing, stamp
from goldenspec.io import Writing
from goldenspec.model import AnyGolden
from goldenspec.ops.diff import Files, Index
from goldenspec.ops.duplicates import comparable_lines
from goldenspec.ops.fmt import rewritten
from goldenspec.ops.losses import headings
from goldenspec.ops.merge.datasets import DatasetMerge
from goldenspec.ops.merge.records import Conflict
from goldenspec.ops.sources import Source
from goldenspec.problems import DatasetError, MissingExtra, Problem

_Path = str | os.PathLike[str]
_LARGEST_FOR_LINES = 2**25  # bytes; git holds all three files in memory
_MOST_CONFLICTS = 127  # git merge-file counts its conflicts up to this, and fails with more


class Merged(NamedTuple):
    """`fallback` says why git merged the lines instead. If so, `conflicts` is empty."""

    clean: bool
    conflicts: list[Conflict]
    fallback: str | None = None


def merge(
    base: _Path,
    ours: _Path,
    theirs: _Path,
    *,
    name: str | None = None,
    guard_formulas: bool | None = None,
    **options: Unpack[ReadKeywords],
) -> Merged:
    """Bring the changes from `base` to `theirs` into `ours`, which is replaced atomically.

    The three have one format, which `name` tells, or else the name of `ours`. After a conflict,
    `ours` has both versions of the golden, each with a `merge_conflict` key. Files that cannot be
    read, or that `fmt` would refuse, go to `git merge-file`, which leaves binary ones as they are.
    """
    paths, before = (base, ours, theirs), stamp(ours)
    name = name or os.fspath(ours)
    with TemporaryFile() as result:
        try:
            merged = _merge_goldens(paths, name, guard_formulas, options, result)
        except (DatasetError, MissingExtra) as error:
            reason = str(error).partition("\n")[0]
            result.seek(0)
            result.truncate()
            status = _merge_lines(paths, result)
            merged = Merged(status == 0, [], reason)
            if status is None:
                return merged
        result.seek(0)
        with replacing(ours, unchanged_since=before) as file:
            copyfileobj(result, file)
    return merged


def _merge_goldens(
    paths: Sequence[_Path],
    name: str,
    guard_formulas: bool | None,
    options: ReadKeywords,
    result: IO[bytes],
) -> Merged:
    with ExitStack() as cleanup:
        sources = [cleanup.enter_context(Source(path, options, name)) for path in paths]
        # Git gives an empty base if both sides added the file.
        base, ours, theirs = (
            source if os.path.getsize(path) else None
            for source, path in zip(sources, paths, strict=True)
        )
        canonical = [_is_canonical(side, guard_formulas) for side in (ours, theirs) if side]
        header = _merged_header(base, ours, theirs)
        scratch = cleanup.enter_context(TemporaryFile())
        dataset = DatasetMerge(_index(base), _index(ours), _index(theirs), scratch)
        format, compression = sources[1].format, sources[1].compression
        is_small = os.path.getsize(paths[1]) <= _LARGEST_FOR_LINES
        if not all(canonical) and format.is_text and not compression and is_small:
            # People's own quoting and spacing stay, if a merge of the lines means the same.
            with _lines_if_equal(paths, name, options, dataset.goldens()) as lines:
                if lines:
                    copyfileobj(lines, result)
                    return Merged(not dataset.conflicts, dataset.conflicts)
        with compressed(result, compression) as data:
            writing = Writing(
                dataset.goldens(),
                data,
                format=format.name,
                guard_formulas=guard_formulas is not False,
                list_delimiter=options.get("list_delimiter") or LIST_DELIMITER,
            )
            writing.report.file = name
            writing.writer.old_header = header
            writing.run(warn=False)
        return Merged(not dataset.conflicts, dataset.conflicts)


def _index(source: Source | None) -> Index:
    return Index(Files([source], in_folder=False) if source else [], to_rewrite=True)


def _is_canonical(source: Source, guard_formulas: bool | None) -> bool:
    """Raises DatasetError if a rewrite would lose something, or change the file's outer form."""
    with rewritten(source, guard_formulas, keep_blank_columns=True) as rewrite:
        if not rewrite.differs:
            return True
    reading = source.reading()
    next(reading.scan(), None)
    if any(problem.code in ("container", "wrapper") for problem in reading.report.problems()):
        message = "the file is not a plain list of goldens, as a rewrite would be"
        raise DatasetError([Problem("lossy-rewrite", "error", message, source.name)])
    return False


def _merged_header(*sources: Source | None) -> list[str]:
    """A table's columns, even blank ones, but for those that a side has removed."""
    base, ours, theirs = (headings(source) if source else () for source in sources)
    either = dict.fromkeys([*ours, *theirs])
    return [name for name in either if name not in base or (name in ours and name in theirs)]


@contextmanager
def _lines_if_equal(
    paths: Sequence[_Path], name: str, options: ReadKeywords, goldens: Iterable[AnyGolden]
) -> Iterator[IO[bytes] | None]:
    """Git's merge of the lines, if it is clean and holds just these goldens."""
    with TemporaryFile() as lines:
        try:
            is_equal = _merge_lines(paths, lines) == 0
            if is_equal:
                lines.seek(0)
                with Source(lines, options, name) as source:
                    found = _index(source).contents
                is_equal = list(found) == [hash(comparable_lines([g])[0]) for g in goldens]
        except DatasetError:
            is_equal = False
        lines.seek(0)
        yield lines if is_equal else None


def _merge_lines(paths: Sequence[_Path], result: IO[bytes]) -> int | None:
    """The number of conflicts, or None if git is missing or the files are binary."""
    import subprocess

    base, ours, theirs = map(os.path.abspath, paths)
    labels = ["-L", "ours", "-L", "base", "-L", "theirs"]
    command = ["git", "merge-file", "--stdout", *labels, ours, base, theirs]
    try:
        status = subprocess.run(command, stdout=result, stderr=subprocess.DEVNULL).returncode
    except FileNotFoundError:
        return None
    return status if 0 <= status <= _MOST_CONFLICTS else None
