"""Tells a file's layout from the names and shapes in its first records."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from typing import Any, NamedTuple

from goldenspec.core.columns import Column
from goldenspec.core.shapes import shell_word
from goldenspec.layouts import names
from goldenspec.layouts.messages import is_chat
from goldenspec.layouts.names import normalize
from goldenspec.layouts.samples import Sample
from goldenspec.layouts.tables import PLAIN, TABLES, Table
from goldenspec.problems import printable, show_all

_QUESTIONS = frozenset(map(normalize, (*names.QUESTIONS, *names.CHATS)))
_TRUTHS = frozenset(map(normalize, names.TRUTHS))
_TOOL_KEYS = frozenset(("input", "vars", "evalid"))
# Such as `customer_question`. It counts only where no key has a name from the list.
_SOME_QUESTION = re.compile(
    r"(?!(?i:is|has|num|sub|next|related|rewritten)[_ Q])"
    r"(?:[A-Za-z]+_[Qq]|[A-Za-z]+ ?Q)uestion|\w{2}(?:问题|問題|提问|質問| ?질문)"
)
_CITATION = re.compile(r"https?://\S+|[^\n]+\.(?:md|pdf|txt|docx?|html?)", re.IGNORECASE)


class Ambiguous(Exception):
    """The message gives the options that choose each reading."""


class Plan(NamedTuple):
    """How to read a file: the key, or dotted path, that gives each field."""

    sources: dict[str, str]
    is_chat: bool


def may_start_record(key: str) -> bool:
    """Whether some layout takes a record's input from this key."""
    head = normalize(key).partition(".")[0]
    if head in _QUESTIONS or head in _TOOL_KEYS:
        return True
    return key.startswith("__expected") or _SOME_QUESTION.fullmatch(key) is not None


def choose_table(sample: Sample, mapped: Mapping[str, str]) -> Table:
    """The tool whose marks fit best, or else the plain layout. Raises Ambiguous."""
    keys = [*sample, *(f"{key}.{inner}" for key in sample for inner in _inner_keys(sample[key]))]
    best = _best_tables(tuple(keys))
    if len(best) < 2:
        return best[0] if best else PLAIN
    plans = {table.name: plan(table, sample, mapped) for table in best}
    if all(other == plans[best[0].name] for other in plans.values()):
        return best[0]
    options = (f"--layout {name} ({describe(p.sources if p else {})})" for name, p in plans.items())
    raise Ambiguous(f"the records fit more than one layout; choose {' or '.join(options)}")


def plan(table: Table, sample: Sample, mapped: Mapping[str, str]) -> Plan | None:
    """None if no key gives the input. `mapped` has the fields that the user has named."""
    by_name = {normalize(key): key for key in sample}
    sources = {field: field for field in mapped if field in sample}
    for field, paths in table.fields.items():
        found = (_find(path, by_name, sample) for path in paths)
        if field not in sources and (path := next(filter(None, found), None)):
            sources[field] = path
    taken = {*sources.values(), *(path.partition(".")[0] for path in sources.values())}
    free = {key: values for key, values in sample.items() if key not in taken}
    if "input" not in sources and table is PLAIN:
        sources |= _choose("input", _questions(free), table)
    if "input" not in sources and "scenario" not in sources:
        return None
    free.pop(sources.get("input", ""), None)
    _add_everyday_names(sources, free, table, mapped)
    source = sources.get("input", "")
    has_chats = any(map(is_chat, sample.get(source, ()))) or normalize(source) == "turns"
    return Plan(sources, has_chats and (table.keeps_chats or "expected_output" not in sources))


def describe(sources: Mapping[str, str]) -> str:
    moves = (f"{name} -> {field}" for field, name in sources.items() if name != field)
    return printable(", ".join(moves))


def _inner_keys(values: Column) -> set[str]:
    return {key for value in values if type(value) is dict for key in value}


@lru_cache(maxsize=64)
def _best_tables(keys: tuple[str, ...]) -> list[Table]:
    scores = [(_score(table, keys), table) for table in TABLES.values()]
    most = max(score for score, _ in scores)
    return [table for score, table in scores if score == most > 0]


def _score(table: Table, keys: tuple[str, ...]) -> int:
    """How many keys the longest of the table's marks that fits has."""
    normal = list(map(normalize, keys))

    def has(pattern: str) -> bool:
        if pattern.startswith("__"):  # its underscores are what marks it
            return any(fnmatchcase(key, pattern) for key in keys)
        return any(fnmatchcase(key, normalize(pattern)) for key in normal)

    return max((len(m.split()) for m in table.marks if all(map(has, m.split()))), default=0)


def _find(path: str, by_name: Mapping[str, str], sample: Sample) -> str | None:
    head, _, inner = path.partition(".")
    if (key := by_name.get(normalize(head))) is None or not inner:
        return key
    return f"{key}.{inner}" if inner in _inner_keys(sample[key]) else None


def _named(sample: Sample, wanted: tuple[str, ...]) -> list[str]:
    """The keys with one of these names. An empty column counts only if there is no other."""
    normal = _normalized(wanted)
    keys = [key for key in sample if normalize(key) in normal]
    return [key for key in keys if sample[key]] or keys[:1]


@cache
def _normalized(wanted: tuple[str, ...]) -> frozenset[str]:
    return frozenset(map(normalize, wanted))


def _questions(sample: Sample) -> list[str]:
    if own := _named(sample, ("input",)):
        return own
    chats = [key for key in _named(sample, names.CHATS) if any(map(is_chat, sample[key]))]
    texts = [key for key in _named(sample, names.QUESTIONS) if _may_be_questions(sample[key])]
    # MT-Bench has only the user's side of each conversation, as a list of texts.
    turns = [key for key in _named(sample, ("turns",)) if any(map(_is_texts, sample[key]))]
    others = [key for key in sample if _SOME_QUESTION.fullmatch(key)]
    return texts + chats or turns or [key for key in others if _may_be_questions(sample[key])]


def _may_be_questions(values: Column) -> bool:
    """A column of numbers counts or names the questions, and a list of them is not one."""
    if len(values) > 1 and all(_is_integer(value) for value in values):
        return False
    return all(type(value) is not list or is_chat(value) for value in values)


def _is_texts(value: Any) -> bool:
    return type(value) is list and set(map(type, value)) == {str}


def _is_integer(value: Any) -> bool:
    return type(value) is int or (type(value) is str and value.isascii() and value.isdigit())


def _add_everyday_names(
    sources: dict[str, str], free: Sample, table: Table, mapped: Mapping[str, str]
) -> None:
    """Fill the fields that the table has not. A field's own name comes first."""
    truths = _named(free, ("expected_output",)) or [
        key for key in _named(free, names.TRUTHS) if not _cites_sources(key, free[key])
    ]
    if normalize(sources.get("input", "")) != "q" or _named(free, ("b",)):
        # "A" is the answer only beside "Q". Otherwise it is the first of several choices.
        free = {key: values for key, values in free.items() if normalize(key) != "a"}
    answers = _named(free, names.ANSWERS)
    if "expected_output" not in sources:
        sources |= _choose("expected_output", truths or answers, table)
    elif normalize(mapped.get("expected_output", "")) not in _TRUTHS:
        truths = []
    else:
        truths = ["expected_output"]
    for field, wanted in names.OTHER_FIELDS.items():
        keys = _named(free, (field,)) or _named(free, wanted)
        if field == "actual_output" and truths and not keys:
            keys = answers
        if field not in sources and len(keys) == 1:
            sources[field] = keys[0]


def _cites_sources(key: str, values: Column) -> bool:
    """A "reference" is as often the document that an answer comes from."""
    if not (values and normalize(key).startswith("reference")):
        return False
    items = [item for value in values for item in (value if type(value) is list else [value])]
    if normalize(key) in ("reference", "references") and dict in map(type, items):
        return not is_chat(items)
    return all(type(item) is str and _CITATION.fullmatch(item) for item in items)


def _choose(field: str, keys: list[str], table: Table) -> dict[str, str]:
    if len(keys) > 1 and table is PLAIN:
        layout = "--layout plain " * (field == "input")  # or the map would end the recognition
        options = (f"{layout}--map {printable(shell_word(f'{field}={key}'))}" for key in keys)
        raise Ambiguous(f"{field} may be any of {show_all(keys)}; choose {' or '.join(options)}")
    return {field: keys[0]} if len(keys) == 1 else {}
