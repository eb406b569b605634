"""promptfoo keeps the right answer among its graders, and in CSV a variable in each column.

Its text is active. Variables and graders' values are templates, text anywhere that starts with
file:// or package: is loaded or run, and so is a `$ref`. A golden's text is escaped where promptfoo
renders it, and elsewhere is left to the patch, which is then stored as escaped JSON.
"""

import re
from typing import Any

from goldenspec.core import Frame, json_text

_ANSWER_GRADERS = ("equals", "similar", "factuality")  # their value is the right answer
_EXPECTED_COLUMN = re.compile(r"__expected[0-9]*")
_GRADER_IN_CELL = re.compile(r"([a-z][a-z0-9-]*)(?:\([0-9.]+\))?(?::\s*(.*))?", re.DOTALL)
_GRADER_NAME = re.compile(
    r"(?:not-)?(?:(?:is|contains|icontains|llm|model|context|answer|rouge|perplexity)(?:-.+)?"
    r"|equals|similar|factuality|regex|starts-with|fn|eval|javascript|python|grade|file|webhook"
    r"|levenshtein|cost|latency|classifier|moderation|bleu|g-eval)"
)
_LOADERS = ("file://", "package:")
_TEMPLATE_MARK = re.compile(r"\{[{%#]|#\}")
_STARTS_MARK = re.compile(r"\{|#(?=\})")
_ESCAPE = re.compile(r'\{\{ "([{#]?)" \}\}')
_MARK_IN_JSON = re.compile(r"(?<=\{)[{%#]|#(?=\})")
_ACTIVE_KEYS = ("provider", "providers", "prompts", "options", "assertScoringFunction")


def escape(text: str) -> str:
    """A template that promptfoo renders as this text."""
    if ("{" in text or "#" in text) and _TEMPLATE_MARK.search(text):
        text = _STARTS_MARK.sub(r'{{ "\g<0>" }}', text)
    return '{{ "" }}' * text.startswith(_LOADERS) + text


def unescape(template: str) -> str:
    """The text that `escape` made this from, or else the template as it is."""
    if "{{" not in template:
        return template
    text = _ESCAPE.sub(r"\1", template)
    return text if escape(text) == template else template


def finish(record: dict[str, Any], golden: dict[str, Any]) -> dict[str, Any]:
    """Put the answer among the graders, and leave out what promptfoo would act on."""
    if type(golden.get("vars")) is not dict and not record.get("assert"):  # not from promptfoo
        record = {key: value for key, value in record.items() if key not in _ACTIVE_KEYS}
    metadata = record.pop("metadata", {})
    answer = record.pop("expected_output", None)
    if graders := _with_answer(record.get("assert", []), answer):
        record["assert"] = graders
    elif record.get("assert"):
        del record["assert"]
    for key in ("description", "providerOutput"):
        if _is_active(record.get(key)):
            del record[key]
    if metadata := {key: value for key, value in metadata.items() if not _is_active({key: value})}:
        record["metadata"] = metadata
    return record


def guard(patch: Any) -> Any:
    if not _is_active(patch):
        return patch
    return _MARK_IN_JSON.sub(
        lambda mark: f"\\u{ord(mark[0]):04x}", json_text.encode(patch).decode()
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
    value = grader["value"] if (grader := _answer_grader(graders)) else None
    return unescape(value) if type(value) is str else value


def _answer_grader(graders: Any) -> dict[str, Any] | None:
    if not isinstance(graders, list):
        return None
    objects: list[dict[str, Any]] = [grader for grader in graders if isinstance(grader, dict)]
    for kind in _ANSWER_GRADERS:
        for grader in objects:
            if grader.get("type") == kind and type(grader.get("value")) in (str, int, float):
                return grader
    return None


def _with_answer(graders: list[dict[str, Any]], answer: str | None) -> list[dict[str, Any]]:
    holder = _answer_grader(graders)
    if answer is None:
        return [grader for grader in graders if grader is not holder]
    if holder is None:
        return [*graders, {"type": "equals", "value": escape(answer)}]
    if str(_answer(graders)) == answer:
        return graders
    return [
        grader | {"value": escape(answer)} if grader is holder else grader for grader in graders
    ]


def _is_active(value: Any) -> bool:
    if type(value) is dict:
        return "$ref" in value or any(map(_is_active, value.values()))
    if type(value) is list:
        return any(map(_is_active, value))
    return type(value) is str and escape(value) != value
