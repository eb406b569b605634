"""Converts between goldenspec's goldens and DeepEval's goldens and test cases."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, overload

from goldenspec.core import gc_paused
from goldenspec.core.limits import TOO_DEEP
from goldenspec.deepeval.classes import kind_of, shape_of
from goldenspec.deepeval.from_deepeval import Inward
from goldenspec.deepeval.round_trip import Refused, Trip
from goldenspec.deepeval.to_deepeval import Outward
from goldenspec.model import AnyGolden
from goldenspec.problems import Path, show


def to_deepeval(goldens: Any, *, test_case: bool = False) -> Any:
    """DeepEval's golden, or with `test_case` its test case, for one golden or for each of many.

    What DeepEval has no place for stays in the attribute `_goldenspec` of the object that it
    belongs to, where `from_deepeval` finds it. The result shares nothing with the argument.
    """
    outward = Outward(test_case=test_case)
    return convert_each(goldens, outward.golden, outward)


@overload
def from_deepeval(objects: list[Any]) -> list[AnyGolden]: ...
@overload
def from_deepeval(objects: object) -> Any: ...
def from_deepeval(objects: Any) -> Any:
    """The golden for one of DeepEval's goldens or test cases, or for each of many.

    A field that only DeepEval has, such as a test case's `tags`, becomes an unknown key. The
    result shares nothing with the argument.
    """
    inward = Inward()
    return convert_each(objects, inward.nested, inward)


def convert_each(given: Any, convert: Callable[[Any, Path], Any], trip: Trip) -> Any:
    """Convert one golden or each of many, and raise every problem together."""
    is_many = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)
    is_many = is_many and shape_of(given) is None  # a pydantic model is iterable too
    items = list(given) if is_many else [given]
    with gc_paused():
        results = [_convert_one(item, index, convert, trip) for index, item in enumerate(items)]
    trip.report.raise_errors()
    trip.report.emit_warnings()
    return results if is_many else results[0]


def _convert_one(item: Any, index: int, convert: Callable[[Any, Path], Any], trip: Trip) -> Any:
    trip.record = index
    if kind_of(item) is None:
        trip.note("wrong-type", (), f"expected a golden or a test case, found {show(item)}")
        return None
    try:
        return convert(item, ())
    except Refused as refused:
        trip.note(*refused.args)
    except RecursionError:
        trip.note("too-deep", (), TOO_DEEP)
    return None
