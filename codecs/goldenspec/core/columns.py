"""Working on a column of values at once, which keeps the loops in C."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from itertools import accumulate, pairwise, repeat
from operator import attrgetter, iadd
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from goldenspec.core.batch import Location

Column = list[Any]
# A rule takes the shape, values of one Python type and their location. It returns the very same
# list if nothing changed, so that callers can skip rebuilding what holds the values.
Rule = Callable[[Any, Column, Location], Column]


def unchanged(shape: Any, values: Column, at: Location) -> Column:
    return values


def scatter(values: Iterable[Any], indices: Iterable[int], into: Column) -> Column:
    for index, value in zip(indices, values, strict=True):
        into[index] = value
    return into


def apply_to_items(rule: Rule, shape: Any, lists: Column, at: Location) -> Column:
    items = flatten(lists)
    if (changed := rule(shape, items, at.items(lists))) is items:
        return lists
    return regroup(changed, lists)


def regroup(items: Column, lists: Column) -> Column:
    """Undo `flatten`: cut the items into lists with the same lengths as `lists`."""
    return [items[start:end] for start, end in pairwise(accumulate(map(len, lists), initial=0))]


def apply_to_values(rule: Rule, shape: Any, dicts: Column, at: Location) -> Column:
    values = flatten(map(dict.values, dicts))
    if (changed := rule(shape, values, at.items(dicts))) is values:
        return dicts
    remaining = iter(changed)
    return [dict(zip(keys, remaining, strict=False)) for keys in dicts]


def flatten(groups: Iterable[Iterable[Any]]) -> Column:
    return reduce(iadd, groups, [])  # faster than itertools.chain, which makes an iterator for each


def is_absent(values: Column) -> bool:
    return not values or (values[0] is None and values.count(None) == len(values))


def present(values: Column) -> Iterable[int]:
    """The indices of the values that are not None, found only if they are asked for."""
    return (index for index, value in enumerate(values) if value is not None)


def of_type(kind: type, values: Column) -> Column:
    types = set(map(type, values))  # much faster than filtering, and often enough
    if types == {kind}:
        return values
    return [value for value in values if type(value) is kind] if kind in types else []


def getter(field: str) -> Callable[[Sequence[Any]], Column]:
    """A function that takes one field from many objects."""
    get = attrgetter(field)
    return lambda objects: list(map(get, objects))


def columns_of(structs: Sequence[Struct]) -> dict[str, Column]:
    """A column for each field of these Structs of one class, unless it is None in all of them."""
    if not structs:
        return {}
    names, cells = structs[0].__struct_fields__, flatten(map(astuple, structs))
    columns = {name: cells[index :: len(names)] for index, name in enumerate(names)}
    return {name: values for name, values in columns.items() if not is_absent(values)}


def rows_of(columns: Mapping[str, Column], count: int) -> list[dict[str, Any]]:
    """A dict for each row, without the values that are None."""
    rows: list[dict[str, Any]] = [{} for _ in range(count)]
    for key, values in columns.items():
        for row, value in zip(rows, values, strict=True):
            if value is not None:
                row[key] = value
    return rows


def set_all(objects: Iterable[Any], name: str, values: Iterable[Any]) -> None:
    deque(map(setattr, objects, repeat(name), values), maxlen=0)
