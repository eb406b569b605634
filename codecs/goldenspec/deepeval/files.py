"""Loads and saves files the way that the arguments of DeepEval's methods ask."""

import os
import time
from collections.abc import Mapping
from typing import NamedTuple

from goldenspec.attachments import Folder
from goldenspec.core import (
    EXTRA_PREFIX,
    LIST_DELIMITER,
    TOOL_DELIMITER,
    Conditions,
    FormatName,
    LoadKeywords,
    ReadKeywords,
    Where,
    purposes,
)
from goldenspec.core.shapes import normalize_key
from goldenspec.datasets.fields import location_of
from goldenspec.datasets.overwriting import save
from goldenspec.deepeval import images
from goldenspec.io import Reading
from goldenspec.layouts import DISPLACED_PREFIX, OWN_LAYOUT
from goldenspec.model import AnyGolden
from goldenspec.problems import DatasetError

FilePath = str | os.PathLike[str]

TOOL_FIELDS = ("tools_called", "expected_tools")
_LIST_FIELDS = ("context", "retrieval_context", *TOOL_FIELDS)


class _DefaultDelimiter(str):
    """A delimiter that the caller did not pass, so that the format's own rule applies."""


DEFAULT_LIST_DELIMITER = _DefaultDelimiter(LIST_DELIMITER)
DEFAULT_TOOL_DELIMITER = _DefaultDelimiter(TOOL_DELIMITER)


class LoadedFile(NamedTuple):
    goldens: list[AnyGolden]
    list_columns: set[str]  # the list fields that the file had a column for, if it is a table
    path: FilePath
    keywords: ReadKeywords

    def for_deepeval(self, trusted: bool) -> list[AnyGolden]:
        """The goldens, with paths that DeepEval can open. Raises DatasetError if it may not."""
        folder = Folder.of(self.path, trusted=trusted)
        try:
            has_any = images.require_in_bounds(self.goldens, lambda _: folder, os.fspath(self.path))
        except DatasetError:  # another reading finds the lines
            for batch in Reading(self.path, purposes.INSPECT, **self.keywords).batches(warn=False):
                images.check(batch.goldens, lambda _: folder, location_of(batch))
            raise
        return images.anchored(self.goldens, folder) if has_any else self.goldens


class DatasetKeywords(ReadKeywords, LoadKeywords, total=False):
    """The options of `load`."""


def load_file(
    path: FilePath,
    format: FormatName,
    encoding: str,
    names: Mapping[str, str | None],
    delimiters: Mapping[str, str],
    options: ReadKeywords,
    where: Where,
) -> LoadedFile:
    """`names` and `delimiters` are DeepEval's arguments, by field. `options` overrule them."""
    columns = options.get("columns") or {}
    passed_delimiters = {
        field: delimiter
        for field, delimiter in delimiters.items()
        if not isinstance(delimiter, _DefaultDelimiter)
    }
    keywords: ReadKeywords = {"format": format, "encoding": encoding, **options}
    keywords["columns"] = mapped = {**_column_map(names), **columns}
    if mapped.keys() & {"input", "scenario"}:  # DeepEval's arguments name every field
        keywords.setdefault("layout", OWN_LAYOUT)
    keywords["delimiters"] = {**passed_delimiters, **(options.get("delimiters") or {})}
    reading = Reading(path, purposes.LOAD, **keywords)
    goldens = reading.load(conditions := Conditions(where))
    conditions.end(os.fspath(path))
    list_columns = _list_columns({**names, **columns}, reading.reader.headings)
    return LoadedFile(goldens, list_columns, path, keywords)


def _column_map(names: Mapping[str, str | None]) -> dict[str, str]:
    """The `columns=` option that reads each field from its name, and no field named None."""
    columns = {field: name for field, name in names.items() if name is not None and name != field}
    mapped_names = set(columns.values())
    for field, name in names.items():
        if name is None and field not in mapped_names:
            columns[f"{EXTRA_PREFIX}{DISPLACED_PREFIX}{field}"] = field  # kept as an unknown key
        elif name == field and field in mapped_names:
            columns[f"{EXTRA_PREFIX}{field}"] = field  # one key fills two fields
    return columns


def _list_columns(names: Mapping[str, str | None], headings: list[str]) -> set[str]:
    keys = {normalize_key(heading) for heading in headings}
    found = set()
    for field in _LIST_FIELDS:
        name = names.get(field)
        if name and normalize_key(name) in keys:
            found.add(field)
    return found


def save_file(
    goldens: list[AnyGolden],
    directory: FilePath,
    name: str | None,
    extension: str,
    replace: bool,
    trusted: bool,
) -> str:
    """Save and return the path. With no name the file is a new one, named after the time."""
    os.makedirs(directory or os.curdir, exist_ok=True)
    if name is None:
        path = _claim_new_file(directory, extension)
    else:
        path = os.path.join(directory, f"{name}.{extension}")
    try:
        save(images.stored(goldens, Folder.of(path), trusted), path, replace=replace)
    except BaseException:
        if name is None:
            os.unlink(path)
        raise
    return path


def _claim_new_file(directory: FilePath, extension: str) -> str:
    """Create an empty file, so that no other save in the same second can take its name."""
    now = time.strftime("%Y%m%d_%H%M%S")
    name, attempt = now, 1
    while True:
        path = os.path.join(directory, f"{name}.{extension}")
        try:
            open(path, "xb").close()
        except FileExistsError:
            attempt += 1
            name = f"{now}_{attempt}"
        else:
            return path
