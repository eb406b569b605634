"""A function for each lint.

To add one, write its function, name it in a list at the end, and give its code a row in
`problems.CODES`.
"""

import os
from functools import cache
from typing import NamedTuple

from goldenspec.attachments import (
    MISSING,
    Attachment,
    Folder,
    is_relative,
    origins,
    with_placeholders,
)
from goldenspec.core import Location, Report, placeholders
from goldenspec.core.columns import Column, flatten, getter
from goldenspec.core.shapes import Object, is_joinable
from goldenspec.datasets.fields import ROLES, chunk_texts, columns
from goldenspec.lints.requirements import Requirement
from goldenspec.problems import show, show_all

_GIT_MARKER = "<<<<<<< ours"
_LONGEST_PATH = 1000
FEWEST_GOLDENS = 10


class ValidBatch(NamedTuple):
    """The valid goldens of one batch. `at.report` reports a problem by a golden's index."""

    kind: Object
    goldens: Column
    at: Location
    jsonl: bytes  # the goldens, a line each, for a quick search


class Summary(NamedTuple):
    """What is known at the end of a file that was read whole."""

    kind: Object | None
    size: int
    required: list[Requirement]
    report: Report


def blank_input(batch: ValidBatch) -> None:
    field = ROLES[batch.kind].question
    message = "is blank; write it, or delete the golden"
    _report_blank(getter(field)(batch.goldens), batch.at.key(field), "blank-input", message)


def blank_chunk(batch: ValidBatch) -> None:
    message = "is blank; remove it, or the stray delimiter that made it"
    for _, lists, at in columns(batch.kind, batch.goldens, batch.at, is_joinable):
        _report_blank(chunk_texts(flatten(lists)), at.items(lists), "blank-chunk", message)


def attachments(batch: ValidBatch) -> None:
    if placeholders.MARK not in batch.jsonl:
        return
    named = cache(Folder)
    for index, golden in with_placeholders(batch.goldens):
        folder = named(origins.get(golden) or os.curdir)
        for path, target, found in folder.attachments(golden):
            if problem := _attachment_problem(target, found, folder):
                code, message = problem
                batch.at.report_inside(code, index, path, f"{show(target)} {message}")


def merge_conflict(batch: ValidBatch) -> None:
    if _GIT_MARKER.encode() in batch.jsonl:  # in a table, git's marker can read as a row
        questions = getter(ROLES[batch.kind].question)(batch.goldens)
        marked = (i for i, text in enumerate(questions) if text == _GIT_MARKER)
        batch.at.report("merge-conflict", marked, "this is git's conflict marker; finish the merge")


def few_goldens(dataset: Summary) -> None:
    if dataset.size < FEWEST_GOLDENS:
        subject = "1 golden is" if dataset.size == 1 else f"{dataset.size} goldens are"
        message = f"{subject} too few for a score to mean much; 30 to 50 is a good first set"
        dataset.report.add("few-goldens", message)


def unused_require(dataset: Summary) -> None:
    kind, required = dataset.kind, dataset.required
    if kind and required and not any(kind in requirement.kinds for requirement in required):
        names = show_all(requirement.name for requirement in required)
        message = (
            f"goldens of this kind cannot have {names}, so nothing was required of them; "
            f"also require a field of theirs, such as {ROLES[kind].answer}"
        )
        dataset.report.add("unused-require", message)


def _report_blank(texts: list[str], at: Location, code: str, message: str) -> None:
    if not all(map(str.strip, texts)):
        at.report(code, (index for index, text in enumerate(texts) if not text.strip()), message)


def _attachment_problem(target: str, found: Attachment, folder: Folder) -> tuple[str, str] | None:
    if found.flaw:
        return "out-of-bounds", f"{found.flaw}; DeepEval would send it to a judge, so correct it"
    if found.file and not (is_relative(target) and found.is_from_folder):
        path = show(folder.path_to(found.file), _LONGEST_PATH)
        return "missing-attachment", f"is not a path from the dataset's folder; write {path}"
    if found.file or placeholders.is_url(target):
        return None
    if placeholders.is_id(target):
        advice = "put the file's URL or path in place of the id"
        return "placeholder", f"means something only to the process that made it; {advice}"
    return "missing-attachment", MISSING


BATCH_CHECKS = (merge_conflict, blank_input, blank_chunk, attachments)
DATASET_CHECKS = (few_goldens, unused_require)
