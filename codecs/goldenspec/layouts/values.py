"""Makes another tool's values fit our fields.

Each function gives the value for the field, or None if there is none, and whether that value
stands for all of the original. If it does not, the original is kept beside it.
"""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from types import NoneType
from typing import Any

from goldenspec.core import fits, json_text
from goldenspec.core.columns import Column, flatten, of_type
from goldenspec.core.shapes import Field, ListOf, Number, Text, is_joinable
from goldenspec.core.text_lists import looks_like_array
from goldenspec.layouts import names
from goldenspec.layouts.messages import is_chat, last_assistant_text, last_user_text, read_tool_call
from goldenspec.layouts.names import normalize
from goldenspec.model import ToolCall

Fitted = tuple[Any, bool]

_SCALARS = (str, int, float)
_LABELS = ("role", "type", "id")  # text under these keys says what a value is, and is not the value
_ANSWER_FIELDS = ("expected_output", "expected_outcome", "actual_output")
_PASSAGE_KEYS = ("context", "text", "content", "page_content", "chunk")
# The keys that hold the text of a structured value. A later group counts only without an earlier.
_INNER_QUESTIONS = (("input", *names.QUESTIONS, *names.CHATS), ("text", "message", "content"))
_INNER_ANSWERS = (
    ("expected_output", "expected_response", *names.TRUTHS),
    (*names.ANSWERS, "response", "result", "messages"),
    ("text", "message", "content"),
)
_JOINED = re.compile(r"\|\||[^\s|]\|[^\s|]")


def fit_column(
    field: Field, values: Column, *, flags_are_text: bool
) -> tuple[Column, Column | None]:
    """The values for a field, and for each whether it is whole. None says that all of them are.

    In YAML, `true` in a text field is text, which the usual rules then take from the file.
    """
    if _fit_as_they_are(field, values, {*_SCALARS, bool} if flags_are_text else {*_SCALARS}):
        return values, None
    fit = _fitter(field)
    fitted = [(None, True) if value is None else fit(value) for value in values]
    return [value for value, _ in fitted], [whole for _, whole in fitted]


def fit_text(field: str, value: Any) -> Any:
    """The input or the answer that a value gives."""
    if value is None:
        return None
    return (_fit_question if field == "input" else _fit_answer)(value)[0]


def inside(value: Any, inner: str, field: str) -> Any:
    """A question that is not under the usual key is looked for in the whole value."""
    if type(value) is dict and value.get(inner) is not None:
        found = value[inner]
        return list(found) if type(found) is list else found
    return (
        value if (field, inner) in (("input", "question"), ("expected_output", "answer")) else None
    )


def as_one_item(values: Column) -> Column:
    """Text in place of a list is one item, unless it holds an array."""
    return [
        [value] if type(value) is str and value and not looks_like_array(value) else value
        for value in values
    ]


def looks_joined(value: Any) -> bool:
    """Whether | seems to separate items in this text, rather than a table's cells or commands."""
    if type(value) is not str or "|" not in value or looks_like_array(value):
        return False
    return "|||" in value or ("\n" not in value and _JOINED.search(value) is not None)


def inner_key(value: dict[str, Any], field: str) -> str | None:
    """The key of a structured value's one known text, or else of its only text."""
    known = _known_keys(tuple(value), field in _ANSWER_FIELDS)
    texts = [key for key in known if value[key] is not None] or [
        key for key, inner in value.items() if type(inner) is str and key not in _LABELS
    ]
    return texts[0] if len(texts) == 1 else None


def _fit_as_they_are(field: Field, values: Column, texts: set[type]) -> bool:
    types = set(map(type, values))
    if isinstance(field.shape, Text):
        return types - {NoneType} <= texts
    if is_joinable(field.shape):
        items = flatten(of_type(list, values))
        return types <= {NoneType, str, list} and set(map(type, items)) <= texts
    return field.name == "additional_metadata" and types <= {NoneType, dict}


def _fitter(field: Field) -> Callable[[Any], Fitted]:
    shape = field.shape
    if field.name == "input":
        return _fit_question
    if field.name in _ANSWER_FIELDS:
        return _fit_answer
    if isinstance(shape, Text):
        return lambda value: (value, True) if type(value) in _SCALARS else (None, False)
    if is_joinable(shape):
        return _fit_passages
    if isinstance(shape, ListOf) and shape.item.annotation is ToolCall:
        return _fit_tool_calls
    if isinstance(shape, Number):  # which is text in a table, for the usual rules to read
        return lambda value: (value, True) if type(value) in _SCALARS else (None, False)
    return partial(_fit_exactly, shape.annotation)


@lru_cache(maxsize=256)
def _known_keys(keys: tuple[str, ...], is_answer: bool) -> list[str]:
    for group in _INNER_ANSWERS if is_answer else _INNER_QUESTIONS:
        wanted = set(map(normalize, group))
        if found := [key for key in keys if normalize(key) in wanted]:
            return found
    return []


def _fit_question(value: Any) -> Fitted:
    if type(value) in _SCALARS:
        return value, True
    if type(value) is dict and (key := inner_key(value, "input")) is not None:
        return _fit_question(value[key])[0], False
    if is_chat([value]):
        value = [value]
    if is_chat(value) and (text := last_user_text(value)) is not None:
        return text, False
    return json_text.encode(value).decode(), False


def _fit_answer(value: Any) -> Fitted:
    if type(value) in _SCALARS:
        return value, True
    if type(value) is bool:
        return str(value).lower(), False
    if type(value) is dict:
        key = inner_key(value, "expected_output")
        if key is not None:
            return _fit_answer(value[key])[0], False
        if not is_chat([value]):
            return json_text.encode(value).decode() if value else None, False
        value = [value]
    if is_chat(value):
        return last_assistant_text(value), False
    return _fit_answer(value[0])[0] if value and value[0] is not None else None, False


def _fit_passages(value: Any) -> Fitted:
    if type(value) is str:
        return value, True
    items = value if type(value) is list else [value]
    if all(type(item) in _SCALARS for item in items):
        return items, True
    texts = list(map(_passage_text, items))
    return None if None in texts else texts, False


def _passage_text(item: Any) -> str | None:
    if type(item) is dict:
        return next((item[key] for key in _PASSAGE_KEYS if type(item.get(key)) is str), None)
    return item if type(item) is str else None


def _fit_tool_calls(value: Any) -> Fitted:
    if type(value) is str and not value.lstrip().startswith(("[", "{")):
        return value, True  # the names of tools
    calls = list(map(read_tool_call, value)) if type(value) is list else [None]
    return (None, False) if None in calls else (calls, True)


def _fit_exactly(annotation: Any, value: Any) -> Fitted:
    return (value, True) if fits(value, annotation) else (None, False)
