"""promptfoo keeps the right answer among its graders, and in CSV a variable in each column."""

import re
from typing import Any

from goldenspec.core import Frame

_ANSWER_GRADERS = ("equals", "similar", "factuality")  # their value is the right answer
_EXPECTED_COLUMN = re.compile(r"__expected[0-9]*")
_GRADER_IN_CELL = re.compile(r"([a-z][a-z0-9-]*)(?:\([0-9.]+\))?(?::\s*(.*))?", re.DOTALL)
_GRADER_NAME = re.compile(
    r"(?:not-)?(?:(?:is|contains|icontains|llm|model|context|answer|rouge|perplexity)(?:-.+)?"
    r"|equals|similar|factuality|regex|starts-with|fn|eval|javascript|python|grade|file|webhook"
    r"|levenshtein|cost|latency|classifier|moderation|bleu|g-eval)"
)


def prepare(frame: Frame) -> None:
    """Give the records `vars` and an `expected_output`. The graders stay as they are."""
    keys = frame.keys()
    if "vars" not in keys and "input" not in keys:
        names = [key for key in keys if not key.startswith("__")]
        rows = zip(*map(frame.take, names), strict=True)
        frame.put("vars", [_variables(names, row) for row in rows] or [None] * frame.size)
    if "expected_output" in keys:
        return
    if "assert" in keys:
        frame.put("expected_output", list(map(_answer, frame.peek("assert"))))
    elif columns := [frame.peek(key) for key in keys if _EXPECTED_COLUMN.fullmatch(key)]:
        graders = (list(map(_grader_in_cell, cells)) for cells in zip(*columns, strict=True))
        frame.put("expected_output", list(map(_answer, graders)))


def _variables(names: list[str], row: tuple[Any, ...]) -> dict[str, Any] | None:
    pairs = zip(names, row, strict=True)
    return {name: value for name, value in pairs if value is not None} or None


def _grader_in_cell(cell: Any) -> dict[str, Any]:
    """Text that names no grader is the answer to equal."""
    match = _GRADER_IN_CELL.fullmatch(cell) if isinstance(cell, str) else None
    if match and _GRADER_NAME.fullmatch(match[1]):
        return {"type": match[1], "value": match[2]}
    return {"type": "equals", "value": cell}


def _answer(graders: Any) -> Any:
    if not isinstance(graders, list):
        return None
    graders = [grader for grader in graders if isinstance(grader, dict)]
    for kind in _ANSWER_GRADERS:
        for grader in graders:
            if grader.get("type") == kind and type(grader.get("value")) in (str, int, float):
                return grader["value"]
    return None
