"""Hints: the reading options that would settle a doubt, ready to paste."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple, cast

from goldenspec.core.embedded import unpacked, write
from goldenspec.core.options import ReadKeywords
from goldenspec.core.paths import EVERY_MEMBER
from goldenspec.core.report import Unreadable
from goldenspec.core.shapes import resembles, shell_word
from goldenspec.problems import printable, show

Hint = ReadKeywords

_FLAGS = {"columns": "map", "format": "from"}
_MOST_TRIED, _MOST_SHOWN = 6, 3
_DEEPEST_TRIAL = 3  # how many more options may complete a hint
_DEEPEST = 6
_KEYS_SHOWN, _MOST_KEYS = 12, 100
_HALF = 0.5  # a hint that reads no more of the records than this is not given
_ANSWER_PATH = re.compile(r"(?i)^[^.]*(?:truth|expect|gold(?!en)|answer|reference)")
_NOT_A_QUESTION = re.compile(r"answer|expected|reference|@|^role$", re.IGNORECASE)
_QUESTION_KEY = re.compile(
    r"(?!sql|expected|gold|system|rewritten|is_|has_|num)"
    r".*(?:question|query|input|prompt|task|text|sentence|claim|request|message|entradas?)",
    re.IGNORECASE,
)
_PLURAL_QUESTION_KEY = re.compile(r".*(?:questions|queries|prompts)", re.IGNORECASE)
_CLOSE_LIKENESS = 0.75


class Doubt(Unreadable):
    """The file cannot be read without an option. `Reading` tries the hints, the likeliest first."""

    def __init__(
        self, code: str, message: str, hints: Sequence[Hint], line: int | None = None
    ) -> None:
        self.code, self.message, self.line = code, message, line
        # No path leads to an empty key.
        self.hints: Sequence[Hint] = [hint for hint in hints if hint.get("records") != ""]


class Trial(NamedTuple):
    share: float  # the fraction of the first records that read as goldens
    hints: Sequence[Hint]  # for the doubt that remains, if one does


def that_work(hints: Sequence[Hint], attempt: Callable[[Hint], Trial]) -> list[Hint]:
    """The hints under which the most records read, each completed with whatever else it needs."""

    def completed(hint: Hint, depth: int) -> tuple[float, Hint]:
        share, further = attempt(hint)
        for more in further[:_MOST_SHOWN] if depth and not (share and "layout" in hint) else ():
            if not _overrules(more, hint):
                found = completed(combined(hint, more), depth - 1)
                if found[0] and found[0] >= share:
                    return found
        return share, hint

    tried = [completed(hint, _DEEPEST_TRIAL) for hint in hints[:_MOST_TRIED]]
    most = max((share for share, _ in tried), default=0)
    return [hint for share, hint in tried if share == most > _HALF][:_MOST_SHOWN]


def _overrules(second: Hint, first: Hint) -> bool:
    old, new = first.get("columns") or {}, second.get("columns") or {}
    return bool(first.keys() & second.keys() - {"columns"} or old.keys() & new.keys())


def combined(first: Hint, second: Hint) -> Hint:
    both: Hint = {**first, **second}
    if "columns" in both:
        both["columns"] = {**(first.get("columns") or {}), **(second.get("columns") or {})}
    return both


def as_arguments(hint: Hint) -> str:
    """The options as a shell takes them."""
    words: list[str] = []
    for name, value in cast(dict[str, Any], hint).items():
        flag = "--" + _FLAGS.get(name, name).replace("_", "-")
        if isinstance(value, Mapping):  # a space is a spelling of a line break in a heading
            pairs = (re.sub(r"[\t\r\n]", " ", f"{field}={key}") for field, key in value.items())
            words += (f"{flag} {shell_word(pair)}" for pair in pairs)
        elif isinstance(value, bool):
            words += [flag] * value
        else:
            words.append(f"{flag} {shell_word(value if type(value) is str else ','.join(value))}")
    return printable(" ".join(words))


def as_keywords(hint: Hint) -> str:
    """The options as Python takes them."""
    return ", ".join(f"{name}={value!r}" for name, value in hint.items())


def advice(hints: Sequence[Hint]) -> str:
    """The end of a message. No punctuation touches an option, so that it can be copied."""
    options = " or ".join(map(as_arguments, hints))
    return f"use {options} (in Python, {'the first is ' * (len(hints) > 1)}{as_keywords(hints[0])})"


def no_input(record: Mapping[str, Any], line: int | None) -> Doubt:
    """The doubt for a file in which no key is known to be the input.

    `record` is the file's first. Its texts only decide the order of the hints.
    """
    record = dict(islice(record.items(), _MOST_KEYS))
    hints: list[Hint] = []
    for group, path, _ in sorted(_texts(record, "", ""), key=_likelihood, reverse=True):
        if not (_NOT_A_QUESTION.search(path) or asks(path)):
            where: Hint = {"records": group} if group else {}
            hints.append(combined(where, {"columns": {"input": path}} if path else {}))
    first = {path: text for group, path, text in _texts(record, "", "") if not group}
    shown = [f"{show(path)} ({show(text, longest=24)})" for path, text in first.items()]
    shown += (show(key) for key in record if not any(path.startswith(key) for path in first))
    more = " and more" * (len(shown) > _KEYS_SHOWN)
    keys = f", but the keys here are {', '.join(shown[:_KEYS_SHOWN])}{more}" * bool(shown)
    return Doubt("missing-field", f"input is required{keys}", hints, line)


def likeliest_first(hints: Sequence[Hint], record: Mapping[str, Any]) -> list[Hint]:
    def likelihood(hint: Hint) -> tuple[bool, bool]:
        field, name = next(iter((hint.get("columns") or {"": ""}).items()))
        is_text = type(value := record.get(name)) is str
        return is_text and field == "input" and asks(str(value)), is_text

    return sorted(hints, key=likelihood, reverse=True)


def _texts(value: Any, group: str, path: str) -> Iterator[tuple[str, str, str]]:
    """Each text, with the path to the records that would hold it and its path within them."""
    value, whole = unpacked(value), _joined(group, path)
    if whole.count(".") > _DEEPEST:
        return
    if type(value) is dict:
        key, first = next(iter(value.items()), ("", None))
        shapes = {frozenset(inner) if type(inner) is dict else None for inner in value.values()}
        if (len(value) > 1 or asks(key)) and len(shapes) == 1 and None not in shapes:  # keyed by id
            yield _joined(whole, EVERY_MEMBER), "id", key
            yield from _texts(first, _joined(whole, EVERY_MEMBER), "")
        elif type(first) is str and _PLURAL_QUESTION_KEY.fullmatch(path):
            yield _joined(whole, EVERY_MEMBER), "", first
        else:
            for key, inner in islice(value.items(), _MOST_KEYS):
                yield from _texts(inner, group, _joined(path, key))
    elif type(value) is list:
        if value and type(value[0]) is dict:
            yield from _texts(value[0], whole, "")
        elif value and type(value[0]) is str and _PLURAL_QUESTION_KEY.fullmatch(path):
            yield whole, "", value[0]
        elif value and _is_named_like_input(path):
            yield group, path, write(value)
    elif path and (value is None or type(value) is str):
        yield group, path, value or ""


def _joined(start: str, rest: str) -> str:
    return f"{start}.{rest}" if start and rest else start or rest


def _likelihood(found: tuple[str, str, str]) -> tuple[bool, int, bool, int]:
    _, path, text = found
    signs = (not path or _is_named_like_input(path)) + 2 * asks(text) + path.endswith("question")
    is_prose = " " in text or not text.isascii()
    return not _ANSWER_PATH.search(path), signs, is_prose, len(text)


def _is_named_like_input(path: str) -> bool:
    key = path.rpartition(".")[2]
    return resembles(key, "input", cutoff=_CLOSE_LIKENESS) or bool(_QUESTION_KEY.fullmatch(key))


def asks(text: str) -> bool:
    return text.rstrip().endswith(("?", "\uff1f", "\u061f"))
