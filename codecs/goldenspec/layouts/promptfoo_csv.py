"""The columns of promptfoo's CSV files that start with `__`, as the keys of a test.

The rules are those of promptfoo 0.126.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

GRADER_COLUMN = "__expected"

GRADERS = """
    agent-rubric answer-relevance bleu classifier contains contains-all contains-any contains-html
    contains-json contains-sql contains-xml context-faithfulness context-recall context-relevance
    conversation-relevance cost equals factuality finish-reason g-eval gleu guardrails icontains
    icontains-all icontains-any is-html is-json is-refusal is-sql is-valid-function-call
    is-valid-openai-function-call is-valid-openai-tools-call is-xml javascript latency levenshtein
    llm-rubric pi meteor model-graded-closedqa model-graded-factuality moderation perplexity
    perplexity-score python regex rouge-l rouge-n rouge-s ruby similar similar:cosine similar:dot
    similar:euclidean starts-with tool-call-f1 skill-used trajectory:goal-success
    trajectory:tool-args-match trajectory:step-count trajectory:tool-sequence trajectory:tool-used
    trace-error-spans trace-span-count trace-span-duration search-rubric webhook word-count
""".split()  # noqa: SIM905
_GRADER = re.compile(
    rf"(not-)?({'|'.join(sorted(GRADERS, key=len, reverse=True))})"
    r"(?:\(([0-9]+(?:\.[0-9]+)?)\))?(?::(.*))?",
    re.DOTALL,
)
_SETTINGS = ("__metric", "__threshold", "__prefix", "__suffix")
_SHORT_NAMES = {"fn": "javascript", "eval": "javascript", "grade": "llm-rubric"}
_SCRIPTS = {
    "javascript": re.compile(r"file://.*\.[cm]?[jt]s"),
    "python": re.compile(r"file://.*\.py(:.*)?"),
}
_USUAL_THRESHOLDS = {"similar": 0.8} | dict.fromkeys(
    (
        *("answer-relevance", "classifier", "context-faithfulness", "context-recall"),
        *("context-relevance", "cost", "latency", "levenshtein", "perplexity", "perplexity-score"),
        *("rouge-l", "rouge-n", "rouge-s", "starts-with"),
    ),
    0.75,
)
_ITEM = re.compile(r'\s*(?:"((?:[^"\\]|\\.|"")*)"\s*|([^,]*))(?:,|\Z)', re.DOTALL)
_THRESHOLD_COLUMN = re.compile(r"__config:__expected([0-9]*):threshold")


def graders(row: Mapping[str, Any]) -> list[dict[str, Any]]:
    cells = (str(cell).strip() for key, cell in row.items() if _is_grader(key) and cell is not None)
    found = [_grader(cell) for cell in cells if cell]
    for key, cell in row.items():
        if column := _THRESHOLD_COLUMN.fullmatch(key):
            with suppress(ValueError, TypeError, IndexError):
                found[int(column[1] or 1) - 1]["threshold"] = float(cell)
    metric = {"metric": row["__metric"]} if row.get("__metric") else {}
    return [grader | metric for grader in found]


def is_test_column(key: str) -> bool:
    """Whether `test_keys` reads this column."""
    return _is_grader(key) or key.startswith(("__metadata:", "__config:")) or key in _SETTINGS


def test_keys(row: Mapping[str, Any]) -> dict[str, Any]:
    """What the row says about how it is run and graded."""
    test: dict[str, Any] = {"assert": graders(row)}
    test["options"] = {key: row[f"__{key}"] for key in ("prefix", "suffix") if row.get(f"__{key}")}
    test["metadata"] = {}
    for key, cell in row.items():
        if key.startswith("__metadata:") and type(cell) is str:
            name = key.removeprefix("__metadata:")
            items = [item.strip().replace("\\,", ",") for item in re.split(r"(?<!\\),", cell)]
            test["metadata"][name.removesuffix("[]")] = items if name.endswith("[]") else cell
    test = {key: value for key, value in test.items() if value}
    with suppress(KeyError, ValueError, TypeError):
        test["threshold"] = float(row["__threshold"])
    return test


def _is_grader(key: str) -> bool:
    return key.strip().startswith(GRADER_COLUMN)


def _grader(cell: str) -> dict[str, Any]:
    """The grader in a cell. Text that names no grader is the value of an `equals` grader."""
    start, colon, rest = cell.partition(":")
    for kind, script in _SCRIPTS.items():
        if script.fullmatch(cell):
            return {"type": kind, "value": cell}
    if not (
        match := _GRADER.fullmatch(_SHORT_NAMES.get(start, start) + colon + rest if colon else cell)
    ):
        return {"type": "equals", "value": cell}
    negation, kind, threshold, value = match.groups()
    grader: dict[str, Any] = {"type": (negation or "") + kind}
    if value is not None:
        grader["value"] = _items(value) if kind.endswith(("-all", "-any")) else value.strip()
    if threshold or kind in _USUAL_THRESHOLDS:
        grader["threshold"] = float(threshold or _USUAL_THRESHOLDS[kind])
    return grader


def _items(text: str) -> list[str]:
    return [
        found[2].strip() if found[1] is None else re.sub(r'\\(["\\])|"(")', r"\1\2", found[1])
        for found in _ITEM.finditer(text)
        if found[1] is not None or found[2].strip()
    ]
