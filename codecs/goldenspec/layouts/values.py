"""Makes another tool's values fit our fields.

Each function gives the value for the field, or None if there is none, and whether that value
is whole, meaning that it holds all of the original. If not, the original is kept as an unknown key.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial
from types import NoneType
from typing import Any

from goldenspec.core import Locator, fits, json_text
from goldenspec.core.columns import Column, flatten, of_type
from goldenspec.core.shapes import Field, ListOf, Number, Text, is_joinable
from goldenspec.core.text_lists import looks_like_array
from goldenspec.layouts import names
from goldenspec.layouts.messages import is_chat, is_one_exchange, last_text, read_tool_call
from goldenspec.layouts.names import is_among
from goldenspec.model import RetrievedContextData, ToolCall

Fitted = tuple[Any, bool]

TEXT_FIELDS = ("input", "expected_output", "expected_outcome", "actual_output")

_SCALARS = (str, int, float)
_LABELS = ("role", "type", "id")  # text under these keys says what a value is, and is not the value
_PASSAGE_KEYS = ("context", "text", "content", "page_content", "chunk")
# The keys that may hold the text of a structured value. The first group that matches is used.
_INNER_QUESTIONS = (("input", *names.QUESTIONS, *names.CHATS), ("text", "message", "content"))
_INNER_ANSWERS = (
    ("expected_output", "expected_response", *names.TRUTHS),
    (*names.ANSWERS, "response", "result", "messages"),
    ("label", "value", "text", "message", "content"),
)
_JOINED = re.compile(r"\|\||[^\s|]\|[^\s|]")


def fit_texts(
    field: str, path: str, values: Column, locator: Locator, are_alternatives: bool = False
) -> tuple[Column, Column | None]:
    """Like `fit_column`, for the inputs or answers that were found at `path`."""
    if set(map(type, values)) <= {NoneType, *_text_types(locator)}:
        return values, None
    are_alternatives |= any(map(names.lists_alternatives, path.split(".")))
    if field == "input":
        return _fit_each(partial(_fit_question, is_among(path, ("turns",))), values)
    return _fit_each(partial(_fit_answer, are_alternatives), values)


def fit_column(field: Field, values: Column, locator: Locator) -> tuple[Column, Column | None]:
    """The values for a field, and for each whether it is whole. None says that all of them are."""
    if _fit_as_they_are(field, values, _text_types(locator)):
        return values, None
    return _fit_each(_fitter(field), values)


def fit_text(field: str, value: Any, are_alternatives: bool) -> Any:
    """The input or the answer that a value gives."""
    return fit_texts(field, "", [value], Locator(), are_alternatives)[0][0]


def fit_passages(value: Any) -> Any:
    """The context that a value gives."""
    return None if value is None else as_one_item([_fit_passages(False, value)[0]])[0]


def is_one_item(text: str) -> bool:
    """Whether this text, written in place of a list, surely reads back as a list of one item."""
    return as_one_item([text]) == [[text]] and "|" not in text and not text.endswith("]")


def path_to_text(path: str, field: str, record: Mapping[str, Any]) -> str:
    """The path, extended to the member that holds the text if this record has an object there."""
    value = record.get(path)
    key = inner_key(value, field) if type(value) is dict and field in TEXT_FIELDS else None
    return f"{path}.{key}" if key else path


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
    """The key of the member that holds a field's text, or None unless there is exactly one.

    It must have a known name, except that an input may be the object's only text.
    """
    known = [key for key in _known_keys(tuple(value), field != "input") if value[key] is not None]
    if field == "input" and not known:
        known = [key for key, inner in value.items() if type(inner) is str and key not in _LABELS]
    return known[0] if len(known) == 1 else None


def has_known_member(keys: Iterable[str], *, is_answer: bool) -> bool:
    return bool(_known_keys(tuple(keys), is_answer))


def _text_types(locator: Locator) -> set[type]:
    """The types that may stand for text. In YAML that includes flags, such as `true`."""
    return {*_SCALARS, bool} if locator.has_plain_text else {*_SCALARS}


def _fit_each(fit: Callable[[Any], Fitted], values: Column) -> tuple[Column, Column]:
    fitted = [(None, True) if value is None else fit(value) for value in values]
    return [value for value, _ in fitted], [whole for _, whole in fitted]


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
    if isinstance(shape, Text | Number):  # a table's numbers are still text, and are parsed later
        return lambda value: (value, True) if type(value) in _SCALARS else (None, False)
    if is_joinable(shape):
        return partial(_fit_passages, field.name == "retrieval_context")
    if isinstance(shape, ListOf) and shape.item.annotation is ToolCall:
        return _fit_tool_calls
    return partial(_fit_exactly, shape.annotation)


@lru_cache(maxsize=256)
def _known_keys(keys: tuple[str, ...], is_answer: bool) -> list[str]:
    for group in _INNER_ANSWERS if is_answer else _INNER_QUESTIONS:
        if found := [key for key in keys if is_among(key, group)]:
            return found
    return []


def _fit_question(is_turns: bool, value: Any) -> Fitted:
    """`is_turns` says that texts in a list are what a user says, one after another."""
    if type(value) in _SCALARS:
        return value, True
    if type(value) is list and is_one_exchange(value, "user"):
        return value[0]["content"], True
    if type(value) is dict and not is_chat([value]) and (key := inner_key(value, "input")):
        return _fit_question(is_among(key, ("turns",)), value[key])[0], False
    messages = [value] if type(value) is dict else value
    if is_chat(messages) and (text := last_text(messages, "user")) is not None:
        return text, False
    if type(value) is list and value and (len(value) == 1 or (is_turns and type(value[-1]) is str)):
        return _fit_question(False, value[-1])[0], False
    return json_text.encode(value).decode(), False


def _fit_answer(are_alternatives: bool, value: Any) -> Fitted:
    if type(value) in _SCALARS or value is None:
        return value, True
    if type(value) is bool:
        return str(value).lower(), False
    if is_chat(messages := [value] if type(value) is dict else value):
        return last_text(messages, "assistant"), is_one_exchange(messages, "user", "assistant")
    if type(value) is dict and (key := inner_key(value, "expected_output")):
        return _fit_answer(are_alternatives or names.lists_alternatives(key), value[key])[0], False
    if (
        type(value) is list
        and value
        and (len(value) == 1 or (are_alternatives and _are_all_answers(value)))
    ):
        return _fit_answer(are_alternatives, value[0])[0], False
    return json_text.encode(value).decode() if value else None, False


def _are_all_answers(items: list[Any]) -> bool:
    """Whether each object in a list is a right answer by itself.

    An object with no answer key is only part of one, and an object with a flag is a quiz's choice.
    """
    return all(
        inner_key(item, "expected_output") and bool not in map(type, item.values())
        for item in of_type(dict, items)
    )


def _fit_passages(takes_sources: bool, value: Any) -> Fitted:
    if type(value) is str:
        return value, True
    items = value if type(value) is list else [value]
    if all(type(i) in _SCALARS or (takes_sources and fits(i, RetrievedContextData)) for i in items):
        return items, True
    if None not in (texts := list(map(_passage_text, items))):
        return texts, False
    # A non-text among texts is a mistake, so pass the list on for decoding to refuse.
    return (items, True) if str in map(type, items) else (None, False)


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
