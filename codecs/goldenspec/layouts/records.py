"""Finds where the records are: in the file's array, or at the end of a path through groups."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from goldenspec.core import (
    Doubt,
    Frame,
    Whole,
)
from goldenspec.core.hints import Hint
from goldenspec.core.paths import EVERY_MEMBER, find_all, first_step
from goldenspec.core.shapes import KINDS, Text, field_named
from goldenspec.layouts import names
from goldenspec.layouts.messages import is_chat
from goldenspec.layouts.names import is_among
from goldenspec.layouts.patches import PATCH_KEY
from goldenspec.problems import show, show_all

ITSELF = "."  # the path to records that are in no group

Steps = tuple[str, ...]
IsOwn = Callable[[str], bool]  # whether a key is `input`, `scenario`, or mapped to one

_DEEPEST = 8  # the most steps in a path that is found without the `records` option
_STARTS_WITH_INDEX = re.compile(r"\[?[0-9]+\]?(?:[.[]|$)")


class Opened(NamedTuple):
    """What a file that is one object holds."""

    holder: str | Whole
    rest: str | None = None  # the rest of the user's path, below the holder
    passed_over: Sequence[str] = ()  # other arrays that hold records


def open_by_path(members: Mapping[str, Any], path: str) -> Opened:
    key, rest = first_step(path, dict(members))
    items = members.get(key)
    is_array = type(items) is list and (dict in map(type, items) or not items)
    if is_array and not _STARTS_WITH_INDEX.match(rest):
        return Opened(key, rest or ITSELF)
    return Opened(Whole.RECORD if path == ITSELF else Whole.GROUP, path)


def open_object(
    members: Mapping[str, Any], is_own: IsOwn, *, recognizes: bool, is_line: bool
) -> Opened:
    """Decide where the records are in a file that is one object. Raises Doubt.

    An array of records with goldenspec's names is preferred, as SPEC.md requires.
    """
    arrays = [key for key in members if _may_wrap(key, members)]
    own = [key for key in arrays if any(map(is_own, _keys(members[key])))]
    is_golden = any(is_own(key) and type(value) is str for key, value in members.items())
    if recognizes and not is_golden and _is_by_column(members):
        return Opened(Whole.COLUMNS)
    if any(map(is_own, members)):
        if own and not is_line:
            raise _record_or_wrapper(own[0])
        return Opened(Whole.RECORD)
    if recognizes and _is_promptfoo_config(members, is_own):
        return open_by_path(members, "tests")
    paths = list(_paths_to_records([members], is_own, _DEEPEST)) if recognizes else []
    others = [path[0] for path in paths if type(members.get(path[0])) is list]
    if recognizes and has_question(members, is_own):
        # A wrapper may have a "prompt" for all its records, but no sure question or answer.
        is_sure = any(_is_sure(key, value) for key, value in members.items())
        if is_sure and own and not is_line:
            raise _record_or_wrapper(own[0])
        if is_sure or not (own or others):
            return Opened(Whole.RECORD)
    if len(own) == 1:
        return Opened(own[0], None, [key for key in others if key != own[0]])
    path = _only(paths or [(key,) for key in own or arrays])
    if path and type(members.get(path[0])) is list:
        return Opened(path[0])
    return Opened(Whole.GROUP if path and not is_line else Whole.RECORD)


def _record_or_wrapper(key: str) -> Doubt:
    message = f"this may be one record, or a wrapper around those in {show(key)}"
    return Doubt("ambiguous", message, _hints([(key,), (ITSELF,)]))


def _is_sure(key: str, value: Any) -> bool:
    if type(value) is list and dict in map(type, value):
        return names.may_be_input_key(key) and _holds_messages(value)
    return names.is_sure_question(key) or names.is_sure_answer(key)


def find_path(frame: Frame, is_own: IsOwn, *, is_file: bool) -> str | None:
    """The one path to records with a question, if there is one. Raises Doubt if there are more."""
    rows = ({key: frame.value(key, row) for key in frame.keys_of(row)} for row in range(frame.size))
    if not is_file and any(has_question(row, is_own) for row in rows):
        return ITSELF
    groups = frame.rows()
    path = _only(list(_paths_to_records(groups, is_own, _DEEPEST)))
    if is_file and len(path) == len(groups[0]) == 1 and type(groups[0].get(path[0])) is dict:
        return EVERY_MEMBER  # records that are keyed by id read the same, however few they are
    return ".".join(path) or None


def covers(path: str, other: str) -> bool:
    """Whether the first path leads to all that the second does."""
    start = path.removesuffix(EVERY_MEMBER)
    return path == other or (
        start != path and other.startswith(start) and "." not in other[len(start) :]
    )


def has_question(record: Mapping[str, Any], is_own: IsOwn, *, in_text: bool = False) -> bool:
    """Whether a record seems to have an input. With `in_text`, an object is not itself one."""

    def asks(key: str, value: Any) -> bool:
        if type(value) is list:
            return _holds_messages(value) or (is_own(key) and dict not in map(type, value))
        if is_among(key, ("vars", "inputs", "input")) and type(value) is dict:
            return not in_text or has_question(value, is_own, in_text=True)
        if type(value) is dict:
            is_a_record = has_question(value, is_own) and any(map(names.may_answer, value))
            return not (
                in_text or is_among(key, names.PLURALS) or (is_a_record and not is_own(key))
            )
        return is_own(key) or not is_among(key, names.CHATS)

    return any(
        key.startswith("__expected")
        or (is_among(key, ("turns",)) and type(value) is list)
        or ((is_own(key) or names.may_be_input_key(key)) and asks(key, value))
        for key, value in record.items()
    )


def _only(paths: list[Steps]) -> Steps:
    if len(paths) > 1:
        shown = show_all(".".join(path) for path in paths)
        raise Doubt("ambiguous", f"the records may be in any of {shown}", _hints(paths))
    return paths[0] if paths else ()


def _hints(paths: list[Steps]) -> list[Hint]:
    """A hint for each path. Paths that are alike also get one with `*`, which reads them all."""
    steps = [set(step) for step in zip(*paths, strict=False)]
    are_alike = not any(step == ITSELF or names.may_answer(step) for path in paths for step in path)
    if len(set(map(len, paths))) == 1 and are_alike:
        paths = [tuple(step.pop() if len(step) == 1 else EVERY_MEMBER for step in steps), *paths]
    return [{"records": ".".join(path)} for path in paths]


def _paths_to_records(groups: list[Any], is_own: IsOwn, depth: int) -> Iterator[Steps]:
    """The paths from these objects to the outermost records inside them."""
    members: dict[str, list[Any]] = {}
    for group in groups:
        for key, value in group.items():
            if type(value) in (dict, list):
                members.setdefault(key, []).append(value)
    siblings = []  # the keys of objects that are records
    for key, values in members.items() if depth else ():
        items = [item for v in values if type(v) is list for item in v if type(item) is dict]
        objects = [value for value in values if type(value) is dict]
        if _is_part_of_record(key) or any(map(is_chat, values)):
            continue
        if any(has_question(item, is_own) for item in items):
            yield (key,)
        elif any(has_question(each, is_own, in_text=True) for each in objects):
            siblings.append(key)
        else:
            yield from (
                (key, *rest) for rest in _paths_to_records(items + objects, is_own, depth - 1)
            )
    if siblings:
        # An object that shares a key with a record is one too, though it may lack its question.
        own = _keys(members[siblings[0]])
        alike = [key for key, values in members.items() if own & _keys(values)]
        yield (siblings[0] if len(alike) == len(siblings) == 1 else EVERY_MEMBER,)


def _is_part_of_record(key: str) -> bool:
    """Whether the objects under this key are parts of a record, such as its tool calls."""
    fields = filter(None, (field_named(kind, key) for kind in KINDS))
    is_structure = any(not isinstance(field.shape, Text) for field in fields)
    return is_structure or key == PATCH_KEY or is_among(key, names.OTHER_FIELDS["expected_tools"])


def _keys(items: list[Any]) -> set[str]:
    return {key for item in items if type(item) is dict for key in item}


def path_inside(key: str, value: Any, *, with_answers: bool) -> str | None:
    """The path to more records nested under one key of a record, if there are at least two."""
    path = ".".join(next(_paths_to_records([{key: value}], lambda _: False, _DEEPEST), ()))
    found = [record for _, record in islice(find_all(path, {key: value}), 2)] if path else []
    has_answers = any(map(names.may_answer, _keys(found)))
    return path if len(found) > 1 and (has_answers or not with_answers) else None


def _holds_messages(items: list[Any]) -> bool:
    is_adk = bool(_keys(items[:1]) & {"user_content", "userContent"})
    return is_adk or is_chat(items) or any(map(is_chat, islice(items, 1)))


def _may_wrap(key: str, members: Mapping[str, Any]) -> bool:
    """Whether this key may hold a wrapper's records. A field, such as `turns`, never does."""
    value = members[key]
    is_field = _is_part_of_record(key) or any(field_named(kind, key) for kind in KINDS)
    if type(value) is not list or is_field:
        return False
    # Any record may have an empty array, which must not turn it into an empty dataset.
    return type(value[0]) is dict if value else len(members) == 1 or key == "goldens"


def _is_promptfoo_config(members: Mapping[str, Any], is_own: IsOwn) -> bool:
    """A config's `prompts` and `providers` stand beside its `tests`, and are not an input."""
    rest = {key: value for key, value in members.items() if key not in ("prompts", "providers")}
    return "tests" in rest and len(rest) < len(members) and not has_question(rest, is_own)


def _is_by_column(members: Mapping[str, Any]) -> bool:
    """Whether the input is an array of texts or chats, and no array holds records."""
    asked = {key: value for key, value in members.items() if names.may_be_input_key(key)}
    by_row = all(type(v) is dict and "".join(v).isdecimal() for v in members.values())
    if by_row and any(dict not in map(type, column.values()) for column in asked.values()):
        message = 'the data is stored column by column; from pandas, write orient="records"'
        raise Doubt("wrong-type", message, [])
    arrays = [value for value in members.values() if type(value) is list]
    return (
        len(arrays) >= min(2, len(members))
        and "tests" not in members
        and all(type(value) is list for value in asked.values())
        and any(value and type(value[0]) in (str, list) for value in asked.values())
        and not any(names.may_be_input_key(key) for array in arrays for key in _keys(array))
    )
