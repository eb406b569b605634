"""What the two directions of the bridge share."""

from copy import deepcopy
from types import NoneType
from typing import Any

from msgspec.structs import astuple, replace

from goldenspec.core import Report
from goldenspec.model import Model
from goldenspec.problems import Path, format_path

# The attribute of a DeepEval object that holds {key: (our value, what DeepEval made of it)}.
# It is not metadata, which DeepEval shows to judges and which users replace.
KEPT = "_goldenspec"
# The attribute that holds {field: the very list that was put there in place of None}.
FILLED = "_goldenspec_filled"

_IMMUTABLE = frozenset({NoneType, bool, int, float, str})


class Refused(Exception):
    """A golden cannot be converted. The arguments are those of `Trip.note`."""


class Trip:
    """One conversion of many goldens. `record` is the index of the current one."""

    def __init__(self) -> None:
        self.report = Report(None)
        self.record = 0

    def note(self, code: str, path: Path, message: str) -> None:
        problem = self.report.problem(code, message)
        keys = tuple(step for step in path if isinstance(step, str))
        self.report.add_each(
            code,
            (keys, message),
            [self.record],
            lambda record: replace(problem, record=record, path=format_path(path)),
        )


def flat_record(ours: Model, at: Path) -> dict[str, Any]:
    """The fields that are present, and then the unknown keys."""
    names = ours.__struct_fields__
    record = {name: v for name, v in zip(names, astuple(ours), strict=True) if v is not None}
    for key, value in record.pop("extra", {}).items():
        if key in names and key != "extra":
            raise Refused("reserved-key", (*at, key), "an unknown key has the name of a field")
        record[key] = value
    return record


def copied(value: Any) -> Any:
    """A deep copy, several times faster than `deepcopy` on JSON values."""
    kind = type(value)
    if kind in _IMMUTABLE:
        return value
    if kind is list:
        return [item if type(item) is str else copied(item) for item in value]
    if kind is dict:
        return {key: item if type(item) is str else copied(item) for key, item in value.items()}
    try:
        return deepcopy(value)
    except TypeError:  # a live object, such as a client, has no copy
        return value


def is_same(one: Any, other: Any) -> bool:
    return one is other or (type(one) is type(other) and one == other)
