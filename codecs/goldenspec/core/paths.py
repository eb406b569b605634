"""The path language, in which options and headings name a value: `additional_metadata.topic`.

A step is a field in any spelling, a key, or an index. An exact key wins over a path with the same
spelling. A step into a list with no index names that value in every item, and `*` in every member
of an object, so neither can be written.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
from msgspec import UNSET

from goldenspec.core.shapes import (
    ANY_VALUE,
    KINDS,
    AnyValue,
    Chunk,
    ListOf,
    MapOf,
    Object,
    OneOrMany,
    Shape,
    field_named,
    nearly_named,
    normalize_key,
    object_shape,
    resembles,
)
from goldenspec.model import AnyGolden, Model, RetrievedContextData, ToolCall
from goldenspec.problems import DatasetError, Path, Problem, plural, show, warn

EXTRA_PREFIX = "extra."  # says that an unknown key follows
EVERY_MEMBER = "*"

_BETWEEN_STEPS = re.compile(r"\.(?=\S)|(?<=.)(?=\[[0-9]+\])")
_BEFORE_ANY_STEP = re.compile(_BETWEEN_STEPS.pattern + r'|(?<=.)(?=\[")')
_QUOTED_KEY = re.compile(r'\["(.*?)"\](?:\.|(?=\[)|$)')  # as a problem or a diff prints one
_INDEX = re.compile(r"\[?([0-9]{1,9})\]?")
_NUMBER = re.compile(r"[+-]?(?:[0-9]{1,300}(?:\.[0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]{1,2})?")
_CLOSE_LIKENESS = 0.8
_MISSING = "a path is missing; name a field, as in additional_metadata.topic"
_EXAMPLES = 200  # how many goldens are searched for the path that a wrong one was meant as


class Found(NamedTuple):
    """Where a path leads in one value. `value` is UNSET if nothing is there yet."""

    keys: Path
    shape: Shape
    value: Any
    is_field: bool  # whether the model declares every step
    unwritable: str | None = None  # why the path cannot be written, if it cannot
    meant: str | None = None  # the path that this one seems to misspell
    # If it names many values: the index or key of each part, and where it leads from there.
    each: Sequence[tuple[str | int, "Found"]] = ()

    def places(self) -> list[Path]:
        """The keys of each value that is there."""
        if self.each:
            return [(*self.keys, key, *rest) for key, inner in self.each for rest in inner.places()]
        return [] if self.value is UNSET else [self.keys]


def find(
    path: str,
    holder: Any,
    shape: Shape = ANY_VALUE,
    *,
    exact: bool = False,
    unpack: Callable[[Any], Any] = lambda value: value,
) -> Found:
    """With `exact`, only fields have other spellings. `unpack` opens a value that is in a text."""
    if shape is ANY_VALUE and type(holder) is dict and path in holder and path:  # the usual case
        return Found((path,), shape, holder[path], False)
    keys: Path = ()
    key: str | int
    is_field = True
    while path:
        holder = unpack(holder)
        if isinstance(shape, Chunk):  # one with no source is held as its text alone
            shape, holder = shape.sourced, _as_chunk(holder)
        shape = shape.many if isinstance(shape, OneOrMany) else shape
        if type(holder) is list or isinstance(shape, ListOf):
            shape = shape.item if isinstance(shape, ListOf) else ANY_VALUE
            step, rest = _splits(path)[-1]
            if not (index := _INDEX.fullmatch(step)):
                listed = enumerate(holder) if type(holder) is list else ()
                return _find_in_each(rest if step == EVERY_MEMBER else path, listed, shape, keys, 0)
            key, path = int(index[1]), rest
        elif not isinstance(shape, Object | MapOf | AnyValue):
            return Found(keys, shape, UNSET, False, f"leads into {shape.noun}, which has no parts")
        else:
            key, rest = _member(path, holder, shape, exact, unpack)
            field = shape.fields.get(key) if isinstance(shape, Object) else None
            inner = field.shape if field else shape.value if isinstance(shape, MapOf) else ANY_VALUE
            if key == path and not field and value_at(holder, (key,)) is UNSET:
                step, rest = _splits(path)[-1]
                if step == EVERY_MEMBER and not isinstance(shape, Object):
                    named = holder.items() if type(holder) is dict else ()
                    return _find_in_each(rest, named, inner, keys, "KEY")
                return Found((*keys, key), inner, UNSET, False, meant=_meant(keys, path, shape))
            is_field &= field is not None
            shape, path = inner, rest
        keys, holder = (*keys, key), value_at(holder, (key,))
    return Found(keys, shape, holder, is_field)


def find_in_model(path: str) -> Found:
    """Where the path leads in a golden that has nothing yet, of the kind that has its field."""
    if not path:
        raise ValueError(_MISSING)
    kinds = [kind for kind in KINDS if field_named(kind, _splits(path)[-1][0])]
    found = [find(path, UNSET, kind) for kind in kinds or KINDS]
    return max(found, key=lambda each: bool(each.meant))


def find_all(path: str, holder: Any, keys: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Each value that a path names in plain JSON, with its keys. It is UNSET where one is missing.

    A list at the end stands for its items. Beside objects, `*` passes over other members.
    """
    step, rest = _splits(path)[-1]
    index = _INDEX.fullmatch(step) if type(holder) is list else None
    if type(holder) is list and not index:
        for number, item in enumerate(holder):
            yield from find_all(path, item, (*keys, number)) if path else [((*keys, number), item)]
    elif not path:
        yield keys, holder
    elif step == EVERY_MEMBER and type(holder) is dict:
        members = [key for key, member in holder.items() if _holds_objects(member)]
        members = members or [
            key for key, member in holder.items() if type(member) is str and not rest
        ]
        if holder and not members:
            yield keys, UNSET
        for key in members:
            yield from find_all(rest, holder[key], (*keys, key))
    else:
        first, rest = (int(index[1]), rest) if index else first_step(path, holder)
        if (inner := value_at(holder, (first,))) is UNSET or inner is None:
            yield keys, UNSET
        else:
            yield from find_all(rest, inner, (*keys, first))


def _holds_objects(value: Any) -> bool:
    return type(value) is dict or (type(value) is list and dict in map(type, value))


def first_step(path: str, holder: Any) -> tuple[str, str]:
    """The key of an object that the path starts with, and the rest of the path."""
    return _member(path, holder, ANY_VALUE, False, lambda value: value)


def steps(path: str) -> Path:
    """Split a path into keys and indexes by its syntax alone, with no value to look in."""
    parts = _BETWEEN_STEPS.split(path)
    return (parts[0], *(int(i[1]) if (i := _INDEX.fullmatch(part)) else part for part in parts[1:]))


@lru_cache(maxsize=1024)
def _splits(path: str) -> list[tuple[str, str]]:
    """Each way to split the path into a first key and the rest, the longest key first."""
    if quoted := _QUOTED_KEY.match(path):
        return [(path, ""), (quoted[1], path[quoted.end() :])]
    cuts = [(path[: cut.start()], path[cut.end() :]) for cut in _BEFORE_ANY_STEP.finditer(path)]
    return [(path, ""), *reversed(cuts)]


def _member(
    path: str, holder: Any, shape: Shape, exact: bool, unpack: Callable[[Any], Any]
) -> tuple[str, str]:
    """The path's first key, and the rest. If no key matches, the whole path is one new key."""
    own = holder.extra if isinstance(holder, Model) else holder if type(holder) is dict else {}
    cuts = _splits(path)

    def leads_on(key: str, rest: str) -> bool:
        return not rest or isinstance(unpack(own[key]), dict | list)

    for step, rest in cuts:
        if step in own and leads_on(step, rest):
            return step, rest
    step, rest = cuts[-1]
    if isinstance(shape, Object):
        if field := field_named(shape, step):
            return field.name, rest
        if path.startswith(EXTRA_PREFIX) and rest:
            return _member(rest, own, ANY_VALUE, exact, unpack)
    for step, rest in () if exact else cuts:
        alike = [key for key in own if _folded(key) == _folded(step)]
        if len(alike) == 1 and leads_on(alike[0], rest):
            return alike[0], rest
    return (path, "") if cuts[-1][1] else cuts[-1]


@lru_cache(maxsize=4096)
def _folded(key: str) -> str:
    return normalize_key(key.casefold())


def _find_in_each(
    path: str, parts: Iterable[tuple[Any, Any]], shape: Shape, keys: Path, example: str | int
) -> Found:
    """Follow the path in each of `parts`: the (index or key, value) pairs of a container."""
    each = [(key, find(path, part, shape)) for key, part in parts]
    values = (inner.value for _, inner in each)
    present = [value for value in values if value is not UNSET and value is not None]
    inner, is_field, reason = _describe_each(path, shape, keys, example)
    return Found(keys, inner, present or UNSET, is_field, reason, None, each)


@lru_cache(maxsize=1024)
def _describe_each(
    path: str, shape: Shape, keys: Path, example: str | int
) -> tuple[Shape, bool, str]:
    """The shape of many values, whether they are fields, and why they cannot be written."""
    one = show(".".join(map(str, (*keys, example, *filter(None, [path])))))
    part, whole = ("item of a list", "list") if example == 0 else ("member of an object", "object")
    reason = f"names a value in each {part}; name one, as in {one}, or the whole {whole}"
    inner = find(path, UNSET, shape)
    return inner.shape, inner.is_field and example == 0, reason


@lru_cache(maxsize=1024)
def _meant(keys: Path, path: str, shape: Shape) -> str | None:
    step, rest = _splits(path)[-1]
    if not isinstance(shape, Object):
        return None
    required = (name for name, field in shape.fields.items() if field.required)
    near = (name for name in required if resembles(step, name, cutoff=_CLOSE_LIKENESS))
    for name in (*nearly_named(shape, step), *near):
        if not rest or isinstance(shape.fields[name].shape, Object | MapOf | ListOf):
            return ".".join(map(str, (*keys, name, *filter(None, [rest]))))
    return None


def _as_chunk(value: Any) -> Any:
    return RetrievedContextData(value) if type(value) is str else value


def value_at(holder: Any, keys: Path) -> Any:
    """The value that the keys lead to, or UNSET if there is none."""
    for key in keys:
        if isinstance(key, int):
            holder = holder[key] if type(holder) is list and key < len(holder) else UNSET
        elif not isinstance(holder, Model):
            holder = holder.get(key, UNSET) if type(holder) is dict else UNSET
        elif key not in object_shape(type(holder)).fields:
            holder = holder.extra.get(key, UNSET)
        elif (holder := getattr(holder, key)) is None:
            return UNSET
    return holder


class NoPlace(Exception):
    """The keys lead into a text or a number, or would leave a gap in a list."""


def with_value(holder: Any, keys: Path, value: Any, shape: Shape = ANY_VALUE) -> Any:
    """A copy that has the value, and any object or list on the way to it. UNSET removes a value."""
    if not keys:
        return value
    key = keys[0]
    if isinstance(shape, Chunk):
        chunk = with_value(_as_chunk(holder), keys, value, shape.sourced)
        return chunk if chunk is UNSET or chunk.source is not None or chunk.extra else chunk.context
    if value is UNSET and value_at(holder, keys[:1]) is UNSET:
        return holder
    if holder is UNSET or holder is None:
        holder = [] if isinstance(key, int) else blank(shape) if isinstance(shape, Object) else {}
    if isinstance(key, int):
        if type(holder) is not list or key > len(holder) or (value is UNSET and not keys[1:]):
            raise NoPlace
        inner = shape.item if isinstance(shape, ListOf) else ANY_VALUE
        item = with_value(value_at(holder, keys[:1]), keys[1:], value, inner)
        return [*holder[:key], item, *holder[key + 1 :]]
    if isinstance(holder, Model):
        holder = copy(holder)
        if field := object_shape(holder.__class__).fields.get(key):
            new = with_value(value_at(holder, keys[:1]), keys[1:], value, field.shape)
            setattr(holder, key, None if new is UNSET else new)
        else:
            holder.extra = with_value(holder.extra, keys, value)
        return holder
    if type(holder) is not dict:
        raise NoPlace
    members = holder | {key: with_value(holder.get(key, UNSET), keys[1:], value)}
    return {name: member for name, member in members.items() if member is not UNSET}


def blank(shape: Object) -> Any:
    """An object with None even in its required fields."""
    model: Any = shape.model
    return model(**{name: None for name, field in shape.fields.items() if field.required})


class FieldPath:
    """A path into goldens. It remembers whether any golden had it, to report a wrong path."""

    def __init__(self, text: str) -> None:
        if not text:
            raise ValueError(_MISSING)
        self.text = text
        self.is_known = False
        self._examples: list[AnyGolden] = []
        self._non_numbers, self._first_non_number = 0, None

    def find_in(self, goldens: Sequence[AnyGolden]) -> list[Found]:
        found = list(map(self.find_one, goldens))
        if not self.is_known:
            self.is_known = any(each.is_field or each.value is not UNSET for each in found)
            self._examples += goldens[: _EXAMPLES - len(self._examples)]
        return found

    def values(self, goldens: Sequence[AnyGolden]) -> list[Any]:
        """The value in each golden, or None where there is none."""
        return [None if each.value is UNSET else each.value for each in self.find_in(goldens)]

    def numbers(self, value: Any) -> list[float]:
        """The numbers in a value from this path. Anything else, unless it is blank, is counted."""
        if type(value) in (int, float):
            return [value]
        found = []
        for item in items(value):
            if (number := as_number(item)) is not None:
                found.append(number)
            elif as_text(item).strip():
                self._first_non_number = self._first_non_number if self._non_numbers else item
                self._non_numbers += 1
        return found

    def warn_of_non_numbers(self, file: str | None) -> None:
        if self._non_numbers:
            message = (
                f"{show(self.text)} has {plural(self._non_numbers, 'value')} that no number stands "
                f"for, such as {show(plain(self._first_non_number))}; each counts as absent"
            )
            warn(Problem("not-a-number", "warning", message, file))

    def require_known(self, file: str | None) -> None:
        """Raise DatasetError if the path is no field, and no golden had it."""
        if message := self._doubt("no golden"):
            raise DatasetError([Problem("unknown-path", "error", message, file)])

    def warn_if_unknown(self, file: str | None) -> None:
        """Like `require_known`, but only warns. For commands in which a new key makes sense."""
        if message := self._doubt("none of these goldens"):  # they may be only a selection
            warn(Problem("unused-path", "warning", message, file))

    def find_one(self, golden: AnyGolden) -> Found:
        """`find`, with a shortcut for the usual paths: a field's name or an unknown key."""
        shape, path = object_shape(type(golden)), self.text
        if field := shape.fields.get(path):
            value = getattr(golden, path)
            return Found((path,), field.shape, UNSET if value is None else value, True)
        if path in golden.extra:
            return Found((path,), ANY_VALUE, golden.extra[path], False)
        return find(path, golden, shape)

    def _doubt(self, subject: str) -> str | None:
        if self.is_known or not self._examples:
            return None
        from difflib import get_close_matches

        known = set(object_shape(type(self._examples[0])).fields)
        known.update(path for golden in self._examples for path in _paths_in(golden))
        known = {path for path in known if not f"{self.text}.".startswith(f"{path}.")}
        same_end = sorted(path for path in known if path.endswith("." + self.text.split(".")[-1]))
        meant = same_end or get_close_matches(self.text, known, 1, 0.75)
        advice = f"did you mean {show(meant[0])}?" if meant else "check its spelling"
        return f"{subject} has {show(self.text)}; {advice}"


def is_filled(found: Found) -> bool:
    """Whether a value is not blank. An empty list of tool calls counts: it says to call none."""
    if found.value is UNSET or is_tool_list(found.shape):
        return found.value is not UNSET
    return any(each.strip() if type(each) is str else each != {} for each in items(found.value))


def is_tool_list(shape: Shape) -> bool:
    return isinstance(shape, ListOf) and shape.item.annotation is ToolCall


def members(value: Model) -> dict[str, Any]:
    """The fields that are present, in canonical order, and then the unknown keys."""
    fields = ((name, getattr(value, name)) for name in object_shape(type(value)).fields)
    return {name: inner for name, inner in fields if inner is not None} | value.extra


def plain(value: Any) -> Any:
    """The value with a dict for each of the model's objects."""
    if isinstance(value, Model):
        return {name: plain(inner) for name, inner in members(value).items()}
    return list(map(plain, value)) if isinstance(value, list) else value


def items(value: Any) -> list[Any]:
    """A value by itself, or the items of a list. A chunk counts as its text."""
    if isinstance(value, list):
        return [item for inner in value for item in items(inner)]
    if isinstance(value, RetrievedContextData):
        return [value.context]
    return [] if value is None else [value]


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(plain(value)).decode()


def as_number(value: Any) -> float | None:
    """The number that a value is, or that a table's text spells. True is 1, and false 0."""
    if type(value) is str:
        text = value.strip().lower()
        if _NUMBER.fullmatch(text):
            return int(text) if text.lstrip("+-").isdigit() else float(text)
        return {"true": 1, "false": 0}.get(text)
    return +value if type(value) in (int, float, bool) else None


def _paths_in(value: Any, prefix: str = "") -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _paths_in(item, prefix)
    elif isinstance(value, Model | dict):
        for key, inner in (members(value) if isinstance(value, Model) else value).items():
            yield prefix + key
            yield from _paths_in(inner, f"{prefix}{key}.")
