"""Merges three files: by golden if they are datasets that parse, and otherwise as git would."""

import io
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO, NamedTuple, Unpack

from goldenspec.core import ReadKeywords
from goldenspec.datasets.editing import Document
from goldenspec.datasets.identity import repeated
from goldenspec.datasets.index import Index
from goldenspec.datasets.overwriting import is_dataset
from goldenspec.datasets.rewriting import replace_file
from goldenspec.datasets.sources import Source
from goldenspec.formats import Stamp, locked, replacing, stamp
from goldenspec.ops.merge.records import Conflict
from goldenspec.ops.merge.texts import TextMerge
from goldenspec.problems import DatasetError, MissingExtra

NO_DATASET = "it does not read as a dataset"

_Path = str | os.PathLike[str]
_MOST_CONFLICTS = 127  # git merge-file counts its conflicts up to this, and fails with more
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_LFS = (
    "git gave pointers to Git LFS in place of the files. Write out the three versions with git "
    "cat-file --filters :1:PATH, :2:PATH and :3:PATH, run goldenspec merge --name PATH on them, "
    "and copy the second to PATH"
)


class Merged(NamedTuple):
    """The result of `merge`.

    - `clean` says whether the merge is finished, with nothing left to resolve.
    - `conflicts` lists each `Conflict`.
    - `fallback` says why the files could not be merged by golden and went to git's line merge, or
      is `None`. After a fallback, `conflicts` is empty.
    """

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

    The three paths have one format, given by the file name `name`, or else by the name of `ours`.
    `guard_formulas=False` writes a table's cells without formula guards. `options` are those of
    `load`, except `where`.

    After a conflict, `ours` has both versions of the golden, each with a `merge_conflict` key.
    Files that cannot be read as datasets go to `git merge-file`, which leaves binary ones as they
    are.

    Returns a named tuple with `clean`, `conflicts` and `fallback`. A conflict is not an exception.
    Raises `OSError` if a file cannot be opened or replaced.
    """
    paths, name = (base, ours, theirs), name or os.fspath(ours)
    with locked(ours), ExitStack() as cleanup:
        before = stamp(ours)
        if any(map(_is_pointer, paths)):
            return _merge_lines((os.devnull, ours, theirs), before, _LFS)
        try:
            sources = [cleanup.enter_context(Source(path, options, name)) for path in paths]
            filled = [source for source in sources if source.stamp and source.stamp[1]]
            if filled and not any(is_dataset(source.reading()) for source in filled):
                return _merge_lines(paths, before, NO_DATASET, lambda _: True)
        except (DatasetError, MissingExtra) as error:  # its format is not one that can be read
            return _merge_lines(paths, before, _reason(error), lambda _: True)
        try:
            if not os.path.getsize(base):  # both sides added the file; empty JSON would not parse
                sources[0] = cleanup.enter_context(Source(io.BytesIO(), {"format": "jsonl"}))
            versions = [cleanup.enter_context(Document(s, guard_formulas)) for s in sources]
        except DatasetError as error:
            return _merge_lines(
                paths, before, _reason(error), lambda lines: _is_valid(lines, options, name)
            )
        try:
            return _merge_goldens(versions, ours)
        except DatasetError as error:
            return _merge_lines((os.devnull, ours, theirs), before, _reason(error))


def _merge_goldens(versions: list[Document], path: _Path) -> Merged:
    versions[2].require_lossless()
    merging = TextMerge(versions)
    content = merging.result()
    replace_file(path, versions[1].source, content)
    return Merged(not merging.conflicts, merging.conflicts)


def _reason(error: Exception) -> str:
    return str(error).partition("\n")[0]


def _is_pointer(path: _Path) -> bool:
    with open(path, "rb") as file:
        return file.read(len(_LFS_POINTER)) == _LFS_POINTER


def _is_valid(lines: IO[bytes], options: ReadKeywords, name: str) -> bool:
    """Whether git's line merge loads, with no repeated id and no conflict mark."""
    with suppress(DatasetError), Source(lines, options, name) as source:
        ids = Index([source]).ids
        codes = {problem.code for problem in source.last_reading.report.problems()}
        return not repeated(ids) and "merge-mark" not in codes
    return False


def _merge_lines(
    paths: Sequence[_Path],
    before: Stamp | None,
    reason: str,
    accepts: Callable[[IO[bytes]], bool] = lambda _: False,
) -> Merged:
    """Merge with `git merge-file`. The result is clean only if `accepts` agrees.

    With an empty base, every difference is marked as a conflict. Ours is left as it is if git is
    missing or the file is binary.
    """
    import subprocess

    base, ours, theirs = map(os.path.abspath, paths)
    labels = ["-L", "ours", "-L", "base", "-L", "theirs"]
    command = ["git", "merge-file", "--stdout", *labels, ours, base, theirs]
    with TemporaryFile() as lines:
        status = -1
        with suppress(FileNotFoundError):
            status = subprocess.run(command, stdout=lines, stderr=subprocess.DEVNULL).returncode
        if 0 <= status <= _MOST_CONFLICTS:
            lines.seek(0)
            with replacing(ours, unchanged_since=before) as file:
                copyfileobj(lines, file)
        lines.seek(0)
        return Merged(status == 0 and accepts(lines), [], reason)
