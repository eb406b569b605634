"""Finds the dataset files in a folder."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from goldenspec.core import ReadKeywords, Unreadable
from goldenspec.formats import FORMATS, split_name
from goldenspec.ops.sources import Source
from goldenspec.problems import DatasetError

_TOOL_FOLDERS = frozenset({"__pycache__", "node_modules", "site-packages"})
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_SIDE_FILES = ("~$", "._")  # Excel's locks and macOS's attributes
_HEAD = 2**16
# The start of JSON that is not an array of objects: an object, a comment or another array.
_NOT_RECORDS = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:[{/]|\[\s*["\d\[])')
_KEY = re.compile(rb'"([^"\n]{1,200})"\s*:')


class Found(NamedTuple):
    datasets: list[str]
    other_json: list[str]  # skipped, because they hold no goldens


class NoDatasets(ValueError):
    """A folder has no dataset in it."""


def find_datasets(
    paths: Sequence[str],
    options: ReadKeywords,
    is_excluded: Callable[[str], bool],
    *,
    only_datasets: bool,
) -> Found:
    """The named files, and the datasets in the named folders, each once. `-` is never a folder.

    With `only_datasets`, a named file is skipped if a search of its folder would skip it, and a
    folder may have no dataset. Otherwise such a folder raises NoDatasets.
    """
    datasets: list[str] = []
    other_json: list[str] = []

    def classify(file: str) -> None:
        if is_other_json(file, options):
            other_json.append(file)
        else:
            datasets.append(file)

    for path in paths:
        if path != "-" and os.path.isdir(path):
            before = len(datasets)
            for file in _candidates(path, is_excluded):
                classify(file)
            if len(datasets) == before and not only_datasets:
                raise NoDatasets(
                    f"found no dataset in {path}; name a file, or a folder that has goldens "
                    f"in .{', .'.join(FORMATS)} files"
                )
        elif not (only_datasets and os.path.exists(path)):
            datasets.append(path)
        elif has_dataset_name(path) and not is_excluded(path):
            classify(path)
    unique = {os.path.normpath(path): path for path in datasets}
    return Found(list(unique.values()), other_json)


def _candidates(folder: str, is_excluded: Callable[[str], bool]) -> Iterator[str]:
    """The files below a folder whose names give a format, in order."""
    for parent, folders, files in os.walk(folder, onerror=_raise):
        folders[:] = sorted(
            name
            for name in folders
            if not (_belongs_to_a_tool(parent, name) or is_excluded(os.path.join(parent, name)))
        )
        for name in sorted(files):
            path = os.path.join(parent, name).removeprefix(os.curdir + os.sep)
            if has_dataset_name(path) and not is_excluded(path):
                yield path


def has_dataset_name(path: str) -> bool:
    name = os.path.basename(path)
    return bool(split_name(name)[0]) and not name.startswith(_SIDE_FILES) and os.path.isfile(path)


def has_text_format(path: str) -> bool:
    format, _ = split_name(os.path.basename(path))
    return format is not None and format.is_text


def is_other_json(path: str, options: ReadKeywords) -> bool:
    """Whether this is a JSON file with some other job, such as package.json.

    A dataset that is broken is still a dataset, and so is a file that cannot be read.
    """
    format, _ = split_name(os.path.basename(path))
    if not (format and format.holds_other_files):
        return False
    with suppress(OSError, Unreadable, DatasetError), Source(path, options) as source:
        with source.content() as content:
            head = content.read(_HEAD)
        return bool(_NOT_RECORDS.match(head)) and not _holds_goldens(source, head)
    return False


def _holds_goldens(source: Source, head: bytes) -> bool:
    reading = source.reading()
    reader = reading.reader
    for _ in reading.scan():
        if reader.count > 1:
            break
    codes = {problem.code for problem in reading.report.problems()}
    if codes & {"ambiguous", "duplicate-key", "invalid-encoding", "invalid-json"}:
        keys = (key.decode(errors="replace") for key in _KEY.findall(head))
        return any(map(reader.layout.starts_record, keys))
    # A lone object with an "input" is more often a tool's settings than a golden.
    return reader.kind is not None and ("wrapper" in codes or reader.count > 1)


def _belongs_to_a_tool(parent: str, name: str) -> bool:
    marks = (os.path.join(parent, name, mark) for mark in _ENVIRONMENT_MARKS)
    return name.startswith(".") or name in _TOOL_FOLDERS or any(map(os.path.exists, marks))


def _raise(error: OSError) -> None:
    raise error
