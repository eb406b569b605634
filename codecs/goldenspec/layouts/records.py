"""Where the records are: in the file's array, or at the end of a path through groups."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from msgspec import UNSET

from goldenspec.core import (
    Batch,
    DictFrame,
    Doubt,
    Frame,
    Locator,
    Position,
    Whole,
    json_text,
    not_a_record,
)
from goldenspec.core.hints import Hint
from goldenspec.core.limits import MAX_RECORD_BYTES
from goldenspec.core.paths import EVERY_MEMBER, find_all, first_step, value_at
from goldenspec.core.shapes import KINDS, Text, field_named
from goldenspec.layouts import names
from goldenspec.layouts.messages import is_chat
from goldenspec.layouts.names import free_name, is_among
from goldenspec.layouts.patches import PATCH_KEY
from goldenspec.problems import Path, show, show_all

GROUP_KEY = "group"  # the unknown key that holds what a record has from the groups around it
MEMBER_KEY = "key"  # in that, the key under which `*` found the record or a group
ITSELF = "."  # the path to records that are in no group

Steps = tuple[str, ...]
IsOwn = Callable[[str], bool]  # whether a key is `input`, `scenario`, or mapped to one

_TOO_MUCH = (
    "the keys of this group, once for each record inside it, take more than "
    f"{MAX_RECORD_BYTES // 2**20} MiB; move the large ones out of the group"
)
_DEEPEST = 8  # how many steps a path may have and still be found unasked
_STARTS_WITH_INDEX = re.compile(r"\[?[0-9]+\]?(?:[.[]|$)")


class Opened(NamedTuple):
    """What a file that is one object holds."""

    holder: str | Whole
    rest: str | None = None  # the path that remains of the user's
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
    """Arrays of our own records come first, as SPEC.md has it. Raises Doubt."""
    arrays = [key for key in members if _may_wrap(key, members)]
    own = [key for key in arrays if any(map(is_own, _keys(members[key])))]
    if recognizes and _is_by_column(members):
        return Opened(Whole.COLUMNS)
    if any(map(is_own, members)):
        if own and not is_line:
            raise _record_or_wrapper(own[0])
        return Opened(Whole.RECORD)
    if recognizes and _is_promptfoos(members, is_own):
        return open_by_path(members, "tests")
    paths = list(_below([members], is_own, _DEEPEST)) if recognizes else []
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
        return names.may_ask(key) and _holds_messages(value)
    return names.is_sure_question(key) or names.is_sure_answer(key)


def find_path(frame: Frame, is_own: IsOwn, *, is_file: bool) -> str | None:
    """The one path to records with a question, if there is one. Raises Doubt if there are more."""
    rows = ({key: frame.value(key, row) for key in frame.keys_of(row)} for row in range(frame.size))
    if not is_file and any(has_question(row, is_own) for row in rows):
        return ITSELF
    groups = frame.rows()
    path = _only(list(_below(groups, is_own, _DEEPEST)))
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
    """With `in_text`, an object under a question's name does not count."""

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
        or ((is_own(key) or names.may_ask(key)) and asks(key, value))
        for key, value in record.items()
    )


def select(
    groups: list[dict[str, Any]], path: str, batch: Batch, is_own: IsOwn, *, is_file: bool
) -> DictFrame:
    """The records at the path, each with what it inherits. The batch then locates those.

    `is_file` says that the one group is the file's outermost object, whose keys stay outside.
    """
    records: list[dict[str, Any]] = []
    places: list[tuple[int, Path]] = []
    for row, group in enumerate(groups):
        found = [] if row in batch.abandoned else list(find_all(path, group))
        around = _Groups(group, path, [keys for keys, _ in found], is_file=is_file)
        for keys, record in found:
            if type(record) is str and batch.options.records:
                record = {"input": record}
            if type(record) is dict:
                record = around.with_inherited(record, keys)
                if around.size > MAX_RECORD_BYTES:
                    batch.report.abort("too-large", _TOO_MUCH, batch.locator.locate(row, ()).line)
                is_member = path.endswith(EVERY_MEMBER) and type(keys[-1]) is str
                record = UNSET if is_member and not has_question(record, is_own) else record
            if type(record) is dict:
                records.append(record)
                places.append((row, keys))
            else:
                _report_stray(record, row, keys, path, batch)
        if is_file and (outside := [key for key in group if (key,) not in around.inside]):
            message = f"{show_all(outside)} beside the records: not part of them"
            batch.report.add("outside-data", message, batch.first_line(None))
    relocate(batch, places)
    return DictFrame(records)


def relocate(batch: Batch, places: list[tuple[int, Path]]) -> None:
    """Make the batch's rows those that stand at these places in its present ones."""
    batch.locator = _Inside(batch.locator, places)
    batch.invalid = {new for new, (row, _) in enumerate(places) if row in batch.invalid}
    batch.abandoned = {new for new, (row, _) in enumerate(places) if row in batch.abandoned}


class _Inside(Locator):
    def __init__(self, outer: Locator, places: list[tuple[int, Path]]) -> None:
        self.has_plain_text = outer.has_plain_text
        self._outer, self._places = outer, places
        self._spelled: tuple[int, Any] = (-1, None)  # of the last group that was asked for

    def locate(self, row: int, path: Path) -> Position:
        group, keys = self._places[row]
        return self._outer.locate(group, keys + path)

    def spans(self) -> Iterable[tuple[int, int]]:
        are_apart = len(set(self._places)) == len(self._places)
        return self._outer.spans_at(self._places) if are_apart else ()

    def as_spelled(self, row: int) -> Any:
        group, keys = self._places[row]
        if self._spelled[0] != group:
            self._spelled = group, self._outer.as_spelled(group)
        return None if (record := value_at(self._spelled[1], keys)) is UNSET else record

    def plain_text(self, row: int, path: Path, value: float) -> str:
        group, keys = self._places[row]
        return self._outer.plain_text(group, keys + path, value)


class _Groups:
    """The groups within one value that the format has given. `found` are its records' keys."""

    def __init__(self, top: Any, path: str, found: list[Path], *, is_file: bool) -> None:
        self._top, self._path, self._is_file = top, path, is_file
        self.inside = {keys[:end] for keys in found for end in range(1, len(keys) + 1)}
        self.size = 0  # of all that the records have inherited, as JSON
        self._own: dict[Path, tuple[dict[str, Any], int]] = {}

    def with_inherited(self, record: dict[str, Any], keys: Path) -> dict[str, Any]:
        """The nearest group comes first."""
        record, inherited = dict(record), dict[str, Any]()
        starred = _starred(self._path, self._top, keys)
        if len(keys) - 1 in starred and record.get("id") is None:
            record["id"] = keys[starred.pop()]
        for end in reversed(range(len(keys))):
            if end in starred:
                inherited[free_name(MEMBER_KEY, inherited)] = keys[end]
            for key, value in self._members(keys[:end]).items():
                if key == "context" and record.get(key) is None:
                    record[key] = list(value) if type(value) is list else value
                else:
                    inherited[free_name(key, inherited)] = value
        if inherited:
            record[free_name(GROUP_KEY, record)] = inherited
        return record

    def _members(self, keys: Path) -> dict[str, Any]:
        """Those of a group that lead to no record. The file's outermost object passes on none."""
        if keys not in self._own:
            group = None if self._is_file and not keys else value_at(self._top, keys)
            pairs = group.items() if type(group) is dict else ()
            own = {key: value for key, value in pairs if (*keys, key) not in self.inside}
            self._own[keys] = own, len(json_text.encode(own))
        own, size = self._own[keys]
        self.size += size
        return own


def _starred(path: str, top: Any, keys: Path) -> list[int]:
    """Which of the keys a `*` of the path has stood for."""
    found = []
    for end, key in enumerate(keys) if EVERY_MEMBER in path else ():
        if type(key) is str and path.partition(".")[0] == EVERY_MEMBER:
            found.append(end)
            path = path.partition(".")[2]
        elif type(key) is str:
            path = first_step(path.lstrip("0123456789[]."), value_at(top, keys[:end]))[1]
    return found


def _report_stray(value: Any, row: int, keys: Path, path: str, batch: Batch) -> None:
    if value is not UNSET:
        batch.records.report_inside("wrong-type", row, keys, not_a_record(value))
    elif batch.options.records:
        message = f"this gives no record at {show(path)}"
        batch.records.report_inside("skipped", row, keys, message)
    else:
        line = batch.locator.locate(row, keys).line
        message = f"this gives no record at {show(path)}, as others do, and may be skipped"
        raise Doubt("missing-field", message, [{"records": path}], line)


def _only(paths: list[Steps]) -> Steps:
    if len(paths) > 1:
        shown = show_all(".".join(path) for path in paths)
        raise Doubt("ambiguous", f"the records may be in any of {shown}", _hints(paths))
    return paths[0] if paths else ()


def _hints(paths: list[Steps]) -> list[Hint]:
    """Paths that differ in one step can be read together, and then no record is left out."""
    steps = [set(step) for step in zip(*paths, strict=False)]
    are_alike = not any(step == ITSELF or names.may_answer(step) for path in paths for step in path)
    if len(set(map(len, paths))) == 1 and are_alike:
        paths = [tuple(step.pop() if len(step) == 1 else EVERY_MEMBER for step in steps), *paths]
    return [{"records": ".".join(path)} for path in paths]


def _below(groups: list[Any], is_own: IsOwn, depth: int) -> Iterator[Steps]:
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
        if _is_a_records_own(key) or any(map(is_chat, values)):
            continue
        if any(has_question(item, is_own) for item in items):
            yield (key,)
        elif any(has_question(each, is_own, in_text=True) for each in objects):
            siblings.append(key)
        else:
            yield from ((key, *rest) for rest in _below(items + objects, is_own, depth - 1))
    if siblings:
        # An object that shares a key with a record is one too, though it may lack its question.
        own = _keys(members[siblings[0]])
        alike = [key for key, values in members.items() if own & _keys(values)]
        yield (siblings[0] if len(alike) == len(siblings) == 1 else EVERY_MEMBER,)


def _is_a_records_own(key: str) -> bool:
    """Whether the objects under this key are parts of a record, such as its tool calls."""
    fields = filter(None, (field_named(kind, key) for kind in KINDS))
    is_structure = any(not isinstance(field.shape, Text) for field in fields)
    return is_structure or key == PATCH_KEY or is_among(key, names.OTHER_FIELDS["expected_tools"])


def _keys(items: list[Any]) -> set[str]:
    return {key for item in items if type(item) is dict for key in item}


def path_inside(key: str, value: Any, *, with_answers: bool) -> str | None:
    """The path to several records with a question that a record has under this key, if it has."""
    path = ".".join(next(_below([{key: value}], lambda _: False, _DEEPEST), ()))
    found = [record for _, record in islice(find_all(path, {key: value}), 2)] if path else []
    has_answers = any(map(names.may_answer, _keys(found)))
    return path if len(found) > 1 and (has_answers or not with_answers) else None


def _holds_messages(items: list[Any]) -> bool:
    is_adk = bool(_keys(items[:1]) & {"user_content", "userContent"})
    return is_adk or is_chat(items) or any(map(is_chat, islice(items, 1)))


def _may_wrap(key: str, members: Mapping[str, Any]) -> bool:
    """Only an unknown key counts: a field, such as `turns`, makes the object a record."""
    value = members[key]
    is_field = _is_a_records_own(key) or any(field_named(kind, key) for kind in KINDS)
    if type(value) is not list or is_field:
        return False
    # Any record may have an empty array, which must not turn it into an empty dataset.
    return type(value[0]) is dict if value else len(members) == 1 or key == "goldens"


def _is_promptfoos(members: Mapping[str, Any], is_own: IsOwn) -> bool:
    """Its settings have `prompts`, and `vars` outside the tests, and neither is a record's."""
    rest = {key: value for key, value in members.items() if key not in ("prompts", "providers")}
    return "tests" in rest and len(rest) < len(members) and not has_question(rest, is_own)


def _is_by_column(members: Mapping[str, Any]) -> bool:
    """Whether the input is an array of texts or chats, and no array holds records."""
    asked = {key: value for key, value in members.items() if names.may_ask(key)}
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
        and not any(names.may_ask(key) for array in arrays for key in _keys(array))
    )
