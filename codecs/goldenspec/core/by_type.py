"""Gives each value of a column to the rule for its type."""

from collections.abc import Mapping
from itertools import compress, count, repeat
from operator import is_
from types import NoneType
from typing import Any

from goldenspec.core.any_values import first_fault
from goldenspec.core.batch import Location
from goldenspec.core.columns import Column, Rule, scatter, unchanged
from goldenspec.problems import show

_MAY_BE_FAULTY = (str, int, float, list, dict)


def apply_by_type(
    rules: Mapping[type, Rule], shape: Any, values: Column, at: Location, *, nullable: bool
) -> Column:
    """Give each value to the rule for its type. A type with no rule is the wrong one."""
    kinds = set(map(type, values))
    result = values
    for kind in sorted(kinds, key=str) if len(kinds) > 1 else kinds:
        rule = rules.get(dict if issubclass(kind, dict) else kind, wrong_type)
        if rule is unchanged or (nullable and kind is NoneType):
            continue
        if len(kinds) == 1:
            return rule(shape, values, at)
        chosen = list(map(is_, map(type, values), repeat(kind)))
        indices, part = list(compress(count(), chosen)), list(compress(values, chosen))
        if (changed := rule(shape, part, at.only(indices))) is not part:
            result = scatter(changed, indices, list(values) if result is values else result)
    return result


def wrong_type(shape: Any, values: Column, at: Location) -> Column:
    """Report the values as wrong-type, or as unwritable if JSON cannot hold them at all."""
    others = []
    for index, value in enumerate(values):
        fault = first_fault(value, at.depth + 1) if type(value) in _MAY_BE_FAULTY else None
        if fault and not fault[1]:
            at.report(fault[0], [index], fault[2])
        else:
            others.append(index)
    at.report("wrong-type", others, lambda i: f"expected {shape.noun}, found {show(values[i])}")
    return values
