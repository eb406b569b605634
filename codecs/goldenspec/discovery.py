"""Finds the dataset files in a folder. Each file is judged by itself."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from enum import Enum
from typing import NamedTuple, Protocol

from goldenspec.core import Batch, RecordReader, Report, Unreadable, hints
from goldenspec.core.limits import MAX_RECORD_BYTES
from goldenspec.core.shapes import KINDS, field_named
from goldenspec.formats import FORMATS, decompressed, split_name
from goldenspec.layouts import OWN_LAYOUT, PLAIN_LAYOUT, PlannedLayout, names
from goldenspec.model import AnyGolden
from goldenspec.problems import DatasetError, Problem

_TOOL_FOLDERS = frozenset({"__pycache__", "node_modules", "site-packages"})
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_SIDE_FILES = ("~$", "._")  # Excel's lock files and macOS's attribute files
# Data that goldenspec cannot read.
_OTHER_DATA = re.compile(r".*\.(arrow|avro|bz2|feather|ods|orc|xls|xlsm|xz|zip)", re.IGNORECASE)
_KEY = re.compile(rb"""(?<![\w-])([\w-]{1,60})["']?[ \t]{0,9}:""")
_DIGITS = re.compile(r"([0-9]+)")
_NOT_LIKE_A_DATASET = "it does not look like a dataset; if it is one, read it by name"
_NO_DATASET_ADVICE = f"name a file, or a folder that has goldens in .{', .'.join(FORMATS)} files"

IsExcluded = Callable[[str], bool]


class Probe(Protocol):
    """A detailed `Reading`. The caller makes it, because `io` imports this module."""

    reader: RecordReader
    layout: PlannedLayout

    def scan(self) -> Iterator[Batch]: ...


class Found(NamedTuple):
    datasets: list[str]
    others: list[str]  # skipped, because they have some other job
    skipped: list[Problem]  # a warning for each file that is skipped though it may hold goldens
    unsure: list[str]  # the datasets that may be settings: one object, with no answer

    def sure(self) -> "Found":
        """Skip the unsure files too. A command that rewrites files must not touch settings."""
        unsure = set(self.unsure)
        datasets = [path for path in self.datasets if path not in unsure]
        doubts = [_skipped(path, _NOT_LIKE_A_DATASET) for path in self.unsure]
        return Found(datasets, self.others + self.unsure, self.skipped + doubts, [])


class NoDatasets(ValueError):
    """A folder has no dataset in it."""


class _Verdict(Enum):
    DATASET = 1
    UNSURE = 2
    DOUBTFUL = 3  # it is skipped with a warning
    OTHER = 4


def find_datasets(
    paths: Sequence[str],
    read: Callable[[str], Probe],
    is_excluded: IsExcluded,
    *,
    only_datasets: bool,
) -> Found:
    """The named files, and the datasets in the named folders, each once. `-` is never a folder.

    With `only_datasets`, a named file is skipped if a search of its folder would skip it, and a
    folder may have no dataset. Otherwise such a folder raises NoDatasets.
    """
    datasets: list[str] = []
    others: list[str] = []
    skipped: list[Problem] = []
    unsure: list[str] = []

    def classify(file: str) -> None:
        if has_dataset_name(file) and os.path.isfile(file):
            (datasets if _judge(file, read) is _Verdict.DATASET else others).append(file)

    for path in paths:
        if path != "-" and os.path.isdir(path):
            found = _search(path, read, is_excluded)
            if only_datasets:
                found = found.sure()
            elif not found.datasets:
                raise NoDatasets(f"found no dataset in {path}; {_NO_DATASET_ADVICE}")
            datasets += found.datasets
            others += found.others
            skipped += found.skipped
            unsure += [file for file in found.unsure if file not in paths]
        elif not (only_datasets and os.path.exists(path)):
            datasets.append(path)
        elif not is_excluded(path):
            classify(path)
    unique = {os.path.normpath(path): path for path in datasets}
    left_out = {os.path.normpath(problem.file or ""): problem for problem in skipped}
    skipped = [problem for path, problem in left_out.items() if path not in unique]
    return Found(list(unique.values()), others, skipped, unsure)


def parts_of(
    folder: str,
    read: Callable[[str], Probe],
    is_excluded: IsExcluded,
    on_skipped: Callable[[Problem], None],
) -> list[str]:
    """The files that make up the folder as one dataset. Raises DatasetError if there are none.

    `on_skipped` is told of each file that is left out though it may hold goldens.
    """
    found = _search(folder, read, is_excluded)
    for problem in found.skipped:
        on_skipped(problem)
    if not found.datasets:
        message = f"found no dataset in the folder; {_NO_DATASET_ADVICE}"
        raise DatasetError([Problem("unknown-format", "error", message, folder)])
    return found.datasets


def _search(folder: str, read: Callable[[str], Probe], is_excluded: IsExcluded) -> Found:
    found = Found([], [], [], [])
    for path in _walk(folder, is_excluded):
        if os.path.isdir(path):
            found.skipped.append(_skipped(path, "links to folders are not followed"))
        elif has_dataset_name(path) and (os.path.isfile(path) or not os.path.exists(path)):
            verdict = _judge(path, read)  # a link to nothing then fails to open
            is_read = verdict in (_Verdict.DATASET, _Verdict.UNSURE)
            (found.datasets if is_read else found.others).append(path)
            if verdict is _Verdict.UNSURE:
                found.unsure.append(path)
            if verdict is _Verdict.DOUBTFUL:
                found.skipped.append(_skipped(path, _NOT_LIKE_A_DATASET))
        elif _OTHER_DATA.fullmatch(path):
            found.skipped.append(_skipped(path, "goldenspec does not read its format"))
    return found


def _skipped(path: str, reason: str) -> Problem:
    return Report(path).problem("skipped", f"not read with its folder, because {reason}")


def _walk(folder: str, is_excluded: IsExcluded) -> Iterator[str]:
    """The files and the links to folders, in order. A folder's files come before its folders."""
    for parent, folders, files in os.walk(folder, onerror=_raise):
        folders[:] = [
            name
            for name in sorted(folders, key=_natural_order)
            if not (_belongs_to_a_tool(parent, name) or is_excluded(os.path.join(parent, name)))
        ]
        links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
        for name in sorted(files, key=_natural_order) + links:
            path = os.path.join(parent, name).removeprefix(os.curdir + os.sep)
            if not (name.startswith(_SIDE_FILES) or is_excluded(path)):
                yield path


def _natural_order(name: str) -> tuple[list[str | int], str]:
    """part-2 comes before part-10."""
    return [int(part) if i % 2 else part for i, part in enumerate(_DIGITS.split(name))], name


def has_dataset_name(path: str) -> bool:
    name = os.path.basename(path)
    return bool(split_name(name)[0]) and not name.startswith(_SIDE_FILES)


def has_text_format(path: str) -> bool:
    format, _ = split_name(os.path.basename(path))
    return format is not None and format.is_text


def _judge(path: str, read: Callable[[str], Probe]) -> _Verdict:
    """Tell a dataset, even a broken one, from a file with some other job, such as package.json."""
    format, compression = split_name(os.path.basename(path))
    if not (format and format.holds_other_files):
        return _Verdict.DATASET
    with suppress(OSError, Unreadable, DatasetError):  # reading the file then says what is wrong
        probe, goldens = read(path), []
        for batch in probe.scan():
            goldens += batch.goldens
            if probe.reader.count > 1:
                break
        if probe.layout.records == "tests" and not probe.reader.count:
            return _Verdict.OTHER  # promptfoo's settings, with the tests in other files
        if (
            probe.reader.count
            or probe.layout.first_keys is not None
            or not probe.reader.report.failed
        ):
            return _judge_records(probe, goldens)
        with open(path, "rb") as file, decompressed(file, compression, Report(path)) as data:
            keys = {key.decode() for key in _KEY.findall(data.read(MAX_RECORD_BYTES))}
        is_cut_short = format.name == "json" and _are_fields(keys)
        return (
            _Verdict.DATASET if is_cut_short or _has_input_key(keys, probe) else _Verdict.DOUBTFUL
        )
    return _Verdict.DATASET


def _judge_records(probe: Probe, goldens: list[AnyGolden]) -> _Verdict:
    """Judge a file by its first records.

    Settings also have keys such as "input", "prompt" and "query", but no answers beside them.
    """
    layout, codes = probe.layout, {problem.code for problem in probe.reader.report.problems()}
    keys = layout.first_keys or ()
    is_ours = layout.name == OWN_LAYOUT and probe.reader.kind is not None
    has_question = is_ours or any(map(names.may_be_input_key, keys))
    has_sure_answer = any(map(names.is_sure_answer, keys))
    has_answers = any(getattr(golden, "expected_output", None) is not None for golden in goldens)
    has_turns = any(getattr(golden, "turns", None) for golden in goldens)
    is_sure = any(names.is_sure_question(key) or key in layout.map.moves.values() for key in keys)
    if layout.is_in_one_object and probe.reader.count == 1:  # such as a mapping of column names
        return _Verdict.DOUBTFUL
    if (has_question and has_sure_answer) or "expected_output" in keys:
        return _Verdict.DATASET
    if "container" in codes and probe.reader.count <= 1:  # the file is one record
        if has_answers and (is_ours or is_sure):
            return _Verdict.DATASET
        if (is_ours and _are_fields(keys)) or any(map(_has_a_reply, goldens)):
            return _Verdict.UNSURE
        is_split_table = {"columns", "data"} <= set(keys)  # as pandas writes one
        is_doubtful = (
            has_question or has_sure_answer or is_split_table or any(map(hints.asks, keys))
        )
        return _Verdict.DOUBTFUL if is_doubtful else _Verdict.OTHER
    if layout.name == "promptfoo":  # an Ansible playbook has `vars` too
        is_sure |= "assert" in keys or layout.records == "tests"
        is_sure |= layout.sources.get("input") == "vars.question"
    elif not layout.is_nested:
        is_sure |= has_answers or is_ours or layout.name not in (OWN_LAYOUT, PLAIN_LAYOUT)
    if is_sure or has_turns:
        return _Verdict.DATASET
    if not (keys or probe.reader.report.failed):  # it has no records, and no fault
        return _Verdict.DATASET if layout.records in (None, "goldens") else _Verdict.OTHER
    return _Verdict.DOUBTFUL if keys else _Verdict.OTHER


def _has_a_reply(golden: AnyGolden) -> bool:
    turns = getattr(golden, "turns", None) or ()
    return bool(getattr(golden, "actual_output", None)) or any(t.role != "user" for t in turns)


def _are_fields(keys: Collection[str]) -> bool:
    return all(any(field_named(kind, key) for kind in KINDS) for key in keys)


def _has_input_key(keys: Collection[str], probe: Probe) -> bool:
    return any(probe.layout.starts_record(key) or names.is_sure_question(key) for key in keys)


def _belongs_to_a_tool(parent: str, name: str) -> bool:
    marks = (os.path.join(parent, name, mark) for mark in _ENVIRONMENT_MARKS)
    return name.startswith(".") or name in _TOOL_FOLDERS or any(map(os.path.exists, marks))


def _raise(error: OSError) -> None:
    raise error
