"""What the two directions of conversion share. Both work on a batch, column by column."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from copy import deepcopy
from itertools import repeat
from operator import is_
from types import NoneType
from typing import Any

from msgspec.structs import astuple

from goldenspec.core import Batch, Location, Report, as_standard, gc_paused
from goldenspec.core.columns import Column, flatten, regroup, scatter
from goldenspec.core.limits import TOO_DEEP
from goldenspec.core.shapes import Object
from goldenspec.deepeval.classes import kind_of, shape_of
from goldenspec.problems import DatasetError, parse_path, show

# The attribute of a DeepEval object that holds the values which DeepEval dropped or changed, as
# {key: (our value, DeepEval's value)}. Metadata would not do: users replace it.
ORIGINALS = "_goldenspec"
# The attribute of a golden or a test case that holds the unknown keys, as ours does.
EXTRA = "extra"
# The attribute that holds the order of the unknown keys, if some have filled fields of DeepEval's.
KEY_ORDER = "_goldenspec_order"
# The attribute that holds the empty lists which the drop-in class put in for None, by field.
FILLED_LISTS = "_goldenspec_filled"

NAMES_A_FIELD = "an unknown key has the name of a field"
SCALAR_TYPES = frozenset({NoneType, bool, int, float, str})
_BATCH_SIZE = 500


class Converter:
    """Without `copies`, the results share values with goldens that nothing else will change."""

    def __init__(self, *, copies: bool = True) -> None:
        self.copies = copies

    def run(self, given: Any) -> Any:
        """Convert one golden or each of many, and raise every error together."""
        many = is_many(given)
        items, report = list(given) if many else [given], Report(None)
        results: Column = []
        with gc_paused():
            for start in range(0, len(items), _BATCH_SIZE):
                at = Batch(report, start).records
                results += by_class(self._goldens, items[start : start + _BATCH_SIZE], at, set())
        report.raise_errors()
        report.emit_warnings()
        return results if many else results[0]

    def convert(self, objects: Column, at: Location) -> Column:
        """Convert objects of one class. One that is refused gives None."""
        raise NotImplementedError

    def convert_inside(self, shape: Object, values: Column, at: Location) -> Column:
        """Convert the values of a field that holds such objects, alone or in lists."""

        def objects(part: Column, at: Location) -> Column:
            return self.convert(part, at) if shape_of(part[0]) is shape else self.copied(part, at)

        def objects_or_lists(part: Column, at: Location) -> Column:
            if not isinstance(part[0], list | tuple):
                return objects(part, at)
            return regroup(by_class(objects, flatten(part), at.items(part)), part)

        return by_class(objects_or_lists, values, at)

    def copied(self, values: Column, at: Location) -> Column:
        if not self.copies or SCALAR_TYPES.issuperset(map(type, values)):
            return values
        return [guarded(copy, value, index, at) for index, value in enumerate(values)]

    def _goldens(self, objects: Column, at: Location) -> Column:
        if kind_of(objects[0]) is None:
            found = "expected a golden or a test case, found "
            at.report("wrong-type", range(len(objects)), lambda i: found + show(objects[i]))
            return objects
        try:
            return self.convert(as_standard(objects), at)
        except DatasetError:  # a subclass's fields are checked as they become keys
            for index, each in enumerate(objects):
                try:
                    as_standard([each])
                except DatasetError as error:
                    for problem in error.problems:
                        path = parse_path(problem.path)
                        at.report_inside(problem.code, index, path, problem.message)
        return objects


def by_class(
    convert: Callable[[Column, Location], Column],
    values: Column,
    at: Location,
    kept: Set[type] = SCALAR_TYPES,
) -> Column:
    """Convert the values one class at a time, but for the classes that are `kept`."""
    classes: set[type] = set(map(type, values))
    if len(classes) == 1:
        return convert(values, at)
    result = list(values)
    for cls in classes - kept:
        rows = [row for row, value in enumerate(values) if type(value) is cls]
        scatter(convert([values[row] for row in rows], at.only(rows)), rows, result)
    return result


def our_columns(objects: Column, at: Location) -> tuple[dict[str, Column], Column]:
    """The fields that any of these objects of ours has, and the unknown keys of each."""
    columns = cut_into_columns(map(astuple, objects), objects[0].__struct_fields__)
    extras = columns.pop("extra")
    for key in set[str]().union(*extras).intersection(objects[0].__struct_fields__) - {"extra"}:
        for index in (index for index, extra in enumerate(extras) if key in extra):
            refuse(at.key(key), "reserved-key", index, NAMES_A_FIELD)
    return columns, extras


def cut_into_columns(rows: Iterable[Any], names: Sequence[str]) -> dict[str, Column]:
    """The columns that have any value."""
    cells = flatten(rows)
    columns = ((name, cells[index :: len(names)]) for index, name in enumerate(names))
    return {name: values for name, values in columns if not is_absent(values)}


def refuse(at: Location, code: str, index: int, message: str) -> Any:
    """Report why a golden cannot be converted, and say no more about it. Gives None."""
    at.report(code, [index], message)
    at.batch.abandoned.add(at.resolve(index)[0])


def guarded(work: Callable[[Any], Any], value: Any, index: int, at: Location) -> Any:
    """For work that goes all through a value, which may hold itself."""
    try:
        return work(value)
    except RecursionError:
        return refuse(at.batch.records, "too-deep", at.resolve(index)[0], TOO_DEEP)


def is_absent(values: Column) -> bool:
    """This goes by identity, because a user's value, such as an array, may have any `==`."""
    return all(map(is_, values, repeat(None)))


def is_many(given: Any) -> bool:
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        return False
    return shape_of(given) is None  # a pydantic model is iterable too


def copy(value: Any) -> Any:
    """A deep copy, several times faster than `deepcopy` on JSON values."""
    cls = type(value)
    if cls in SCALAR_TYPES:
        return value
    if cls is list:
        return [item if type(item) is str else copy(item) for item in value]
    if cls is dict:
        return {key: item if type(item) is str else copy(item) for key, item in value.items()}
    try:
        return deepcopy(value)
    except TypeError:  # a live object, such as a client, cannot be copied
        return value


def is_same(one: Any, other: Any) -> bool:
    """Like `==`, but 1, 1.0 and True differ."""
    return one is other or (type(one) is type(other) and one == other)
