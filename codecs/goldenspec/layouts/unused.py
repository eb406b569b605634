"""Notices a likely question or answer that the plan leaves unused, for one warning."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from msgspec import UNSET

from goldenspec.core import Batch, DictFrame, Doubt, Frame, Report, hints
from goldenspec.core.columns import Column, is_absent
from goldenspec.core.hints import Hint
from goldenspec.core.shapes import (
    MULTI_TURN,
    SINGLE_TURN,
    field_named,
    golden_shape,
    nearly_named,
    normalize_key,
)
from goldenspec.layouts import names
from goldenspec.layouts.groups import GROUP_KEY
from goldenspec.layouts.names import is_among
from goldenspec.layouts.records import path_inside
from goldenspec.model import Golden
from goldenspec.problems import show

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_A-Za-z]+")
_ANSWER_WORDS = {
    *("reference", "ref", "correct", "gold", "golden", "gt", "truth", "ideal", "expected"),
    *("answer", "answers", "solution", "target", "true", "expectation", "expectations"),
    *("esperado", "esperada", "attendu", "attendue", "erwartet", "erwartete"),
}
# Beside an answer word, these show that the key is not the answer itself, as in `answer_id`.
_OTHER_WORDS = {
    *("id", "ids", "url", "urls", "source", "sources", "doc", "docs", "document", "documents"),
    *("page", "pages", "file", "files", "context", "contexts", "chunk", "chunks", "citations"),
    *("tool", "tools", "count", "type", "format", "lang", "language", "length", "start", "score"),
    *("is", "has", "not", "incorrect", "wrong", "by", "model", "route", "retrieval"),
    *("terms", "keywords", "contains", "criteria", "topics", "blocked", "hallucinated", "rejected"),
    *("prev", "previous", "plausible", "error"),
}
_LIKELY_ANSWERS = ("response", "label", "sql", "query", "chosen", "expect")
_CHECK_KEYS = ("expect", "expectations")  # an object under these is not itself an answer
_MOST_KEYS = 200


class Unused:
    """Watches one file's records once they have our names. `mapped` has the user's choices."""

    def __init__(self, mapped: Mapping[str, str]) -> None:
        self._mapped = mapped
        self._doubt: Doubt | None = None
        self._has_answers = False
        self._gap: Doubt | None = None
        self._question: str | None = None
        self._answers: list[str] = []
        self._field = "expected_output"
        self._line: int | None = None

    def add(self, doubt: Doubt, line: int | None = 1) -> None:
        """Note data that is surely unused. The first such doubt is reported in place of a guess."""
        if not self._doubt:
            self._doubt, self._line = doubt, line

    def note_answers(self, goldens: Column) -> None:
        """Note whether goldens from the fast path, which `watch` does not see, have answers."""
        self._has_answers = self._has_answers or any(map(has_answer, goldens))

    def watch(self, frame: Frame, batch: Batch, layout: str, records: str | None) -> None:
        keys = frame.keys()
        own = {normalize_key(key): key for key in keys}
        is_chat = "scenario" in own and any(frame.peek(own["scenario"]))
        if is_chat and "input" in own and not all(frame.peek(own["scenario"])):
            return  # the kinds are mixed, which is an error of its own
        kind = MULTI_TURN if is_chat else SINGLE_TURN
        self._field = "expected_outcome" if is_chat else "expected_output"
        if not self._has_answers and (key := own.get(normalize_key(self._field))):
            self._has_answers = not is_absent(frame.peek(key))
        if layout == names.PLAIN_LAYOUT and not (self._gap or self._field in self._mapped):
            self._gap = _answer_under_other_name(frame, batch, self._field)
        if self._question or self._answers:
            return
        shape = golden_shape(batch.options.kind) if batch.options.kind else kind
        unknown = [
            key
            for key in keys[:_MOST_KEYS]
            # A near miss has a warning of its own.
            if not (key in self._mapped or field_named(shape, key) or nearly_named(shape, key))
            and not key.startswith(("x_", "__") if layout == "promptfoo" else "x_")
        ]
        if "input" not in self._mapped:
            self._question = next((key for key in unknown if _is_question(frame, key)), None)
        for key in unknown if not self._doubt else ():
            is_group = key == GROUP_KEY and records is not None
            if (is_group or not self._has_answers) and (
                path := path_inside(key, _first(frame, key), with_answers=not is_group)
            ):
                message = f"{show(path)} holds records too, and is kept as an unknown key"
                hint: Hint = {"records": f"{records}.{path}" if records else path}
                doubt = Doubt(
                    "skipped", message + "; to read those" * (not is_group), [hint] * (not is_group)
                )
                self.add(doubt, batch.first_line(frame.header_line))
        is_mapped = self._field in self._mapped and layout == names.OWN_LAYOUT
        is_judged = {"metrics", "success"} <= own.keys()  # a run, whose other answers are the app's
        if not (self._has_answers or is_mapped or is_judged):
            actual = batch.renamed.get("actual_output")
            found = {
                p: name
                for key in unknown
                if key != actual
                for p, name in _paths(key, _first(frame, key))
            }
            if actual and layout == names.PLAIN_LAYOUT and "actual_output" not in self._mapped:
                found[actual] = actual
            chosen = self._mapped.get(self._field)
            likely = (
                path for path, name in found.items() if _answer_score(name) and path != chosen
            )
            group = _first(frame, GROUP_KEY) if records and GROUP_KEY in keys else None
            for name, value in group.items() if type(group) is dict else ():
                if type(value) in (list, dict) and names.lists_alternatives(name):
                    message = f"the goldens have no answers, as {show(name)} stands apart from them"
                    self.add(Doubt("unused-answer", f"{message}; put each in its record", []))
            self._answers = sorted(likely, key=lambda p: 2 * ("." in p) - _answer_score(found[p]))
        if self._question or self._answers:
            self._line = self._line or batch.first_line(frame.header_line)
        if (
            self._question
            and kind is SINGLE_TURN
            and "input" in own
            and None in frame.peek(own["input"])
        ):
            message = f"some records have no input, but all have {show(self._question)}"
            raise Doubt("missing-field", message, [{"columns": {"input": self._question}}])

    def report_to(self, report: Report) -> None:
        if doubt := self._doubt or self._likely() or (self._gap if self._has_answers else None):
            advice = f", {hints.advice(doubt.hints)}" if doubt.hints else ""
            report.add(doubt.code, doubt.message + advice, doubt.line or self._line)
            report.hints = doubt.hints

    def _likely(self) -> Doubt | None:
        question, field = self._question, self._field
        answers = [] if self._has_answers else self._answers
        if question and field == "expected_outcome":
            message = f"{show(question)} is an unknown key; if the scenario is only a label"
            return Doubt("unused-answer", message, [{"columns": {"extra.label": "scenario"}}])
        if answers and answers[0].startswith("__expected"):
            message = f"{show(answers[0])} is an unknown key; to read it as promptfoo's graders"
            return Doubt("unused-answer", message, [{"layout": "promptfoo"}])
        said, choices = [], list[Hint]()
        if answers:
            said.append(f"the goldens have no {field}, though the records have {show(answers[0])}")
            choices = [{"columns": {field: path}} for path in answers[:3]]
        if question:
            said.append(f"{show(question)} is not read as the input")
            asking: Hint = {"columns": {"input": question}}
            choices = [*(hints.combined(asking, each) for each in choices[:1] or [{}]), *choices]
        message = f"{', and '.join(said)}; to change that"
        return Doubt("unused-answer", message, choices) if said else None


def _answer_under_other_name(frame: Frame, batch: Batch, field: str) -> Doubt | None:
    """A record that lacks the file's answer may have its own under another name."""
    keys = frame.keys()[:_MOST_KEYS]
    answers = frame.peek(field) if field in keys else [None] * frame.size
    for key in keys if None in answers else ():
        # Beside a blank cell of a table, an "answer" is a reply that nobody has judged yet.
        is_reply = key == "actual_output" and not batch.locator.is_table
        name = batch.renamed.get(key, key) if is_reply else key.removeprefix(names.DISPLACED_PREFIX)
        if (
            key == field
            or key.startswith("x_")
            or field_named(SINGLE_TURN, name)
            or _answer_score(name) < 2
        ):
            continue
        for row, (answer, value) in enumerate(zip(answers, frame.peek(key), strict=True)):
            if answer is None and value and type(value) is str:
                message = f"some goldens have no {field}, though their records have {show(name)}"
                line = batch.locator.locate(row, ()).line
                return Doubt(
                    "unused-answer",
                    f"{message}; to change that",
                    [{"columns": {field: name}}],
                    line,
                )
    return None


def has_answer(golden: Any) -> bool:
    is_single_turn = isinstance(golden, Golden)
    return (golden.expected_output if is_single_turn else golden.expected_outcome) is not None


def gives_no_warning(unknown: frozenset[str], records: Column, *, has_answers: bool) -> bool:
    """Whether `Unused.watch` would surely find nothing under these keys of some records."""
    if _names_a_question(unknown):
        return False
    for key in () if has_answers else unknown:
        value = _first(DictFrame(records), key)
        if any(_answer_score(name) for _, name in _paths(key, value)):
            return False
        if type(value) in (dict, list) and path_inside(key, value, with_answers=True):
            return False
    return True


@lru_cache(maxsize=256)
def _names_a_question(keys: frozenset[str]) -> bool:
    return any(names.is_sure_question(key) or is_among(key, ("instruction",)) for key in keys)


def _is_question(frame: Frame, key: str) -> bool:
    """Whether a key looks like the input. One that only some records have is taken for a note."""
    return _names_a_question(frozenset([key])) and set(map(type, frame.peek(key))) == {str}


def _first(frame: Frame, key: str) -> Any:
    values = (frame.value(key, row) for row in range(frame.size))
    return next((value for value in values if value is not None and value is not UNSET), None)


def _paths(key: str, value: Any) -> Iterator[tuple[str, str]]:
    """The paths of a key and of its direct members, if not empty, each with a name to score."""
    key = key.removeprefix(names.DISPLACED_PREFIX)
    if value not in (None, [], {}) and not (key in _CHECK_KEYS and type(value) is dict):
        yield key, key
    if type(value) is list and len(value) == 1:
        key, value = f"{key}.0", value[0]
    for name, inner in value.items() if type(value) is dict else ():
        is_expected = key == "expectations" and type(inner) is str  # MLflow takes any names there
        if inner not in (None, [], {}):
            yield f"{key}.{name}", f"expected_{name}" if is_expected else name


@lru_cache(maxsize=4096)
def _answer_score(key: str) -> int:
    if is_among(key, (*names.TRUTHS, "expected_output")):
        return 4
    if is_among(key, names.ANSWERS) and not is_among(key, ("a",)):
        return 3
    words = set(map(str.lower, _WORD.findall(key)))
    if key.endswith("s"):  # such as expected_keywords, which are checks on an answer
        words.discard("expected")
    if words & _ANSWER_WORDS and not words & _OTHER_WORDS:
        return 2
    return int(is_among(key, _LIKELY_ANSWERS))
