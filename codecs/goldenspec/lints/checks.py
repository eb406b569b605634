"""A function for each lint.

To add one, write its function, name it in a list at the end, and give its code a row in
`problems.CODES`.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from goldenspec.core import Location, Report
from goldenspec.core.columns import Column, flatten, getter
from goldenspec.core.shapes import Object, is_joinable, normalize_key
from goldenspec.datasets.fields import ROLES, chunk_texts, columns
from goldenspec.lints.requirements import Requirement
from goldenspec.model import AnyGolden, Model
from goldenspec.problems import Path, show, show_all

# DeepEval looks the name up in its own process, and then tries it as a URL or a path.
_PLACEHOLDER = re.compile(r"\[DEEPEVAL:(?:IMAGE|PDF):([^\]\[\n./\\]*+)\]")
_PLACEHOLDER_START = b"[DEEPEVAL:"
_GIT_MARKER = "<<<<<<< ours"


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


def placeholder(batch: ValidBatch) -> None:
    if _PLACEHOLDER_START not in batch.jsonl:
        return
    found = [
        (index, path, text)
        for index, line in enumerate(batch.jsonl.split(b"\n"))
        if _PLACEHOLDER_START in line
        for path, text in _dead_placeholders(batch.goldens[index])
    ]

    def index_and_path(case: int) -> tuple[int, Path]:
        index, path, _ = found[case]
        return index, path

    def message(case: int) -> str:
        _, _, text = found[case]
        return (
            f"{show(text)} means something only to the process that made it; "
            "put the file's URL or path in place of the id"
        )

    batch.at.below(index_and_path, ()).report("placeholder", range(len(found)), message)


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


def _dead_placeholders(golden: AnyGolden) -> Iterator[tuple[Path, str]]:
    """The placeholders that the golden's own images_mapping does not explain."""
    keys = [key for key in golden.extra if normalize_key(key) == "imagesmapping"]
    images = golden.extra[keys[0]] if keys else None
    for path, text in _texts(golden, ()):
        for match in _PLACEHOLDER.finditer(text):
            if not (isinstance(images, dict) and match[1] in images):
                yield path, match[0]


def _texts(value: Any, path: Path) -> Iterator[tuple[Path, str]]:
    if isinstance(value, Model):
        fields = {name: getattr(value, name) for name in value.__struct_fields__ if name != "extra"}
        value = fields | value.extra
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(item, (*path, step))


BATCH_CHECKS = (merge_conflict, blank_input, blank_chunk, placeholder)
DATASET_CHECKS = (few_goldens, unused_require)
