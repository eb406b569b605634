"""Finds the dataset files in a folder."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, Protocol

from goldenspec.core import Batch, RecordReader, Report, Unreadable
from goldenspec.core.shapes import normalize_key
from goldenspec.formats import FORMATS, decompressed, split_name
from goldenspec.layouts import OWN_LAYOUT, has_tests_or_messages, is_sure_answer, is_sure_question
from goldenspec.problems import DatasetError, Problem, warn

_TOOL_FOLDERS = frozenset({"__pycache__", "node_modules", "site-packages"})
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_SIDE_FILES = ("~$", "._")  # Excel's locks and macOS's attributes
# Data that goldenspec cannot read.
_OTHER_DATA = (
    ".arrow",
    ".avro",
    ".bz2",
    ".feather",
    ".ods",
    ".orc",
    ".xls",
    ".xlsm",
    ".xz",
    ".zip",
)
_HEAD = 2**16
# A key in quotes, or a bare one at the start of a line or inside braces.
_KEY = re.compile(r'"([^"\n]{1,200})"\s*:|(?:^[ -]{0,200}|[{,] ?)(\w[\w ]{0,60}):\s', re.MULTILINE)
_DIGITS = re.compile(r"([0-9]+)")
_UNPARSED = {"ambiguous", "duplicate-key", "invalid-encoding", "invalid-json", "invalid-yaml"}
_NOT_LIKE_A_DATASET = "it does not look like a dataset; if it is one, read it by name"
_NO_DATASET_ADVICE = f"name a file, or a folder that has goldens in .{', .'.join(FORMATS)} files"

IsExcluded = Callable[[str], bool]


class Pass(Protocol):
    """A detailed `Reading`. The caller makes it, because `io` imports this module."""

    reader: RecordReader

    def scan(self) -> Iterator[Batch]: ...


class Found(NamedTuple):
    datasets: list[str]
    others: list[str]  # skipped, because they have some other job
    skipped: list[Problem]  # a warning for each file that is skipped though it may hold goldens
    unsure: list[str]  # the datasets that look like ones only beside the others

    def sure(self) -> "Found":
        """For a command that rewrites files, and so must not take settings for a golden."""
        unsure = set(self.unsure)
        datasets = [path for path in self.datasets if path not in unsure]
        doubts = [_skipped(path, _NOT_LIKE_A_DATASET) for path in self.unsure]
        return Found(datasets, self.others + self.unsure, self.skipped + doubts, [])


class NoDatasets(ValueError):
    """A folder has no dataset in it."""


class _Verdict(NamedTuple):
    """What the start of a file shows."""

    is_dataset: bool
    is_lone: bool = False  # it is not a list of records
    is_broken: bool = False
    has_list: bool = False  # of objects, though none of their keys is known to give the input
    signs: frozenset[str] = frozenset()  # its keys that may name a question or an answer
    keys: frozenset[str] = frozenset()
    unknown_keys: frozenset[str] | None = None  # of a lone record that reads as a golden

    @property
    def may_hold_goldens(self) -> bool:
        return bool(self.signs) or self.is_broken or self.has_list


_DATASET = _Verdict(is_dataset=True)


def find_datasets(
    paths: Sequence[str],
    read: Callable[[str], Pass],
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
            (datasets if _examine(file, read).is_dataset else others).append(file)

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


def parts_of(folder: str, read: Callable[[str], Pass], is_excluded: IsExcluded) -> list[str]:
    """The files that make up the folder as one dataset. Raises DatasetError if there are none.

    Warns of each file that is left out though it may hold goldens.
    """
    found = _search(folder, read, is_excluded)
    for problem in found.skipped:
        warn(problem)
    if not found.datasets:
        message = f"found no dataset in the folder; {_NO_DATASET_ADVICE}"
        raise DatasetError([Problem("unknown-format", "error", message, folder)])
    return found.datasets


def _search(folder: str, read: Callable[[str], Pass], is_excluded: IsExcluded) -> Found:
    found = Found([], [], [], [])

    verdicts: dict[str, _Verdict] = {}
    for path in _below(folder, is_excluded):
        if os.path.isdir(path):
            found.skipped.append(_skipped(path, "links to folders are not followed"))
        elif has_dataset_name(path) and (os.path.isfile(path) or not os.path.exists(path)):
            verdicts[path] = _examine(path, read)  # a link to nothing then fails to open
        elif path.lower().endswith(_OTHER_DATA):
            found.skipped.append(_skipped(path, "goldenspec does not read its format"))
    shared = _signs_of_lone_goldens(list(verdicts.values()))
    keys_by_folder: dict[str, set[str]] = {}
    for path, verdict in verdicts.items():
        if verdict.is_dataset:
            keys_by_folder.setdefault(os.path.dirname(path), set()).update(verdict.keys)
    for path, verdict in verdicts.items():
        if not (verdict.is_dataset or verdict.may_hold_goldens):  # settings are kept here too
            keys_by_folder.pop(os.path.dirname(path), None)
    for path, verdict in verdicts.items():
        beside, own = keys_by_folder.get(os.path.dirname(path)), verdict.unknown_keys
        # Settings would have some key that is no field, and that no dataset beside them has.
        fits_in = beside is not None and own is not None and own <= beside
        if verdict.is_dataset:
            found.datasets.append(path)
        elif fits_in or verdict.signs & shared or (verdict.is_broken and shared):
            found.datasets.append(path)
            found.unsure.append(path)
        else:
            found.others.append(path)
            if verdict.may_hold_goldens:
                found.skipped.append(_skipped(path, _NOT_LIKE_A_DATASET))
    return found


def _signs_of_lone_goldens(verdicts: list[_Verdict]) -> set[str]:
    """A file that could be settings is a golden if it has the keys of the one-golden files."""
    if sure := [verdict for verdict in verdicts if verdict.is_dataset]:
        return {sign for verdict in sure if verdict.is_lone for sign in verdict.signs}
    counts = Counter(sign for verdict in verdicts for sign in verdict.signs)
    most = max(counts.values(), default=0)
    return {sign for sign, count in counts.items() if count == most}


def _skipped(path: str, reason: str) -> Problem:
    return Report(path).problem("skipped", f"not read with its folder, because {reason}")


def _below(folder: str, is_excluded: IsExcluded) -> Iterator[str]:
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


def _examine(path: str, read: Callable[[str], Pass]) -> _Verdict:
    """Tell a dataset from a file with some other job, such as package.json.

    A dataset that is broken is still a dataset, and so is a file that cannot be read.
    """
    format, compression = split_name(os.path.basename(path))
    if format and format.holds_other_files:
        with suppress(OSError, Unreadable, DatasetError):
            with open(path, "rb") as file, decompressed(file, compression, Report(path)) as data:
                head = data.read(_HEAD)
            keys = {quoted or bare for quoted, bare in _KEY.findall(head.decode(errors="replace"))}
            if re.match(format.other_files_start, head):
                return _judge(read(path), keys)
            return _Verdict(is_dataset=True, keys=frozenset(keys))
    return _DATASET


def _judge(reading: Pass, keys: set[str]) -> _Verdict:
    reader, layout = reading.reader, reading.reader.layout
    unknown_keys = None
    for batch in reading.scan():
        if batch.goldens and not reader.report.failed:
            unknown_keys = frozenset(batch.goldens[0].extra)
        if reader.count > 1:
            break
    codes = {problem.code for problem in reader.report.problems()}
    own = set(filter(layout.starts_record, keys))
    questions = own.union(filter(layout.may_start_record, keys))
    answers = set(filter(is_sure_answer, keys))
    signs = frozenset(map(normalize_key, questions | answers))
    # Settings have keys such as "input", "prompt" and "query" too, but no answers to them.
    is_sure = bool(questions and answers) or any(map(is_sure_question, keys))
    if codes & _UNPARSED:
        return _Verdict(bool(own) or is_sure, is_broken="ambiguous" not in codes, signs=signs)
    is_lone = reader.count == 1 and "container" in codes
    if reader.kind is None:
        if keys & {"properties", "$schema"}:  # a schema names the fields of goldens, and holds none
            return _Verdict(False)
        return _Verdict(False, has_list=reader.count > 0 and not is_lone, signs=signs)
    if not is_lone:
        is_sure |= layout.name == OWN_LAYOUT or has_tests_or_messages(keys)
    if not is_lone or reader.layout.name != OWN_LAYOUT:
        unknown_keys = None
    return _Verdict(is_sure, is_lone, signs=signs, keys=frozenset(keys), unknown_keys=unknown_keys)


def _belongs_to_a_tool(parent: str, name: str) -> bool:
    marks = (os.path.join(parent, name, mark) for mark in _ENVIRONMENT_MARKS)
    return name.startswith(".") or name in _TOOL_FOLDERS or any(map(os.path.exists, marks))


def _raise(error: OSError) -> None:
    raise error
