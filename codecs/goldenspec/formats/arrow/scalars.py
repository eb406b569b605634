"""Arrow's scalar types as JSON's: text, numbers and booleans."""

import re
import shlex
from collections.abc import Callable, Sequence
from decimal import Decimal
from math import isfinite, isinf, isnan
from sys import float_info

import pyarrow as pa
from pyarrow import types

from goldenspec.core import Location
from goldenspec.core.columns import Column, present
from goldenspec.core.shapes import Number, Shape, Text
from goldenspec.problems import printable

_DIGITS_OF_FRACTION = {"s": 0, "ms": 3, "us": 6, "ns": 9}
_ZERO_FRACTION = re.compile(r"\.0+(?![0-9])")
_BARE_OFFSET = re.compile(r"(?<=[+-][0-9]{2})(?=[0-9]{2}$)")


def to_scalars(array: pa.Array, shape: Shape | None, at: Location) -> Column:
    kind = array.type
    if is_text(kind) or _is_binary(kind):
        return _texts(array, at)
    if types.is_integer(kind) or types.is_boolean(kind):
        return _listed(array)
    if types.is_floating(kind):
        return _floats(array, at)
    if types.is_decimal(kind):
        return _each(_decimal_reader(kind, shape), _listed(array))
    if types.is_duration(kind):
        scale = -_DIGITS_OF_FRACTION[kind.unit]
        return _each(lambda ticks: _duration(ticks, scale), _listed(array.view(pa.int64())))
    if types.is_timestamp(kind) or types.is_date(kind) or types.is_time(kind):
        return _dates_and_times(array, at)
    message = f"JSON has nothing like Arrow's {printable(str(kind))}; cast it to text"
    return refuse_all("wrong-type", message, array, at)


def is_text(kind: pa.DataType) -> bool:
    return bool(types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind))


def abandon(code: str, indices: Sequence[int], message: str, at: Location) -> None:
    """Report values that cannot be read, and skip the other checks of their rows."""
    at.report(code, indices, message)
    at.batch.abandoned.update(at.resolve(index)[0] for index in indices)


def refuse_all(code: str, message: str, array: pa.Array, at: Location) -> Column:
    valid = _listed(array.is_valid())
    abandon(code, [index for index, flag in enumerate(valid) if flag], message, at)
    return [None] * len(array)


def _is_binary(kind: pa.DataType) -> bool:
    tests = types.is_binary, types.is_large_binary, types.is_binary_view, types.is_fixed_size_binary
    return any(test(kind) for test in tests)


def _listed(array: pa.Array) -> Column:
    values: Column = array.to_pylist()
    return values


def _each(convert: Callable[..., object], values: Column) -> Column:
    return [None if value is None else convert(value) for value in values]


def _texts(array: pa.Array, at: Location) -> Column:
    """Some tools store text as binary. Even a Parquet string may turn out not to be UTF-8."""
    try:
        return _listed(array) if is_text(array.type) else _each(bytes.decode, _listed(array))
    except UnicodeDecodeError:
        raw = _listed(array.cast(pa.large_binary()))
    texts = _each(lambda data: data.decode(errors="replace"), raw)
    broken = [index for index in present(raw) if texts[index].encode() != raw[index]]
    column = printable(at.keys[0])
    message = (
        "these bytes are not UTF-8 text; to read the rest, pass "
        f"--skip-columns {shlex.quote(column)} (skip_columns=[{column!r}] in Python)"
    )
    abandon("invalid-encoding", broken, message, at)
    return texts


def _floats(array: pa.Array, at: Location) -> Column:
    if types.is_float32(array.type):  # by way of its shortest digits, so that 0.1 stays 0.1
        array = array.cast(pa.string()).cast(pa.float64())
    numbers = _listed(array.cast(pa.float64()) if types.is_float16(array.type) else array)
    if all(map(isfinite, filter(None, numbers))):
        return numbers
    missing = (index for index in present(numbers) if isnan(numbers[index]))
    at.report("nan", missing, "NaN is not a JSON number, and is read as null; store null")
    infinite = [index for index in present(numbers) if isinf(numbers[index])]
    abandon("invalid-value", infinite, "infinity is not a JSON number; store null or a number", at)
    return _each(lambda number: number if isfinite(number) else None, numbers)


def _decimal_reader(kind: pa.DataType, shape: Shape | None) -> Callable[[Decimal], object]:
    """Read a decimal as a number if its field is one or no digit is lost, else as text."""
    if not isinstance(shape, Text):
        if kind.scale <= 0:
            return int
        if isinstance(shape, Number) or kind.precision <= float_info.dig:
            return float
    return "{:f}".format


def _duration(ticks: int, scale: int) -> str:
    seconds = Decimal(f"{abs(ticks)}e{scale}")
    sign = "-" if ticks < 0 else ""
    return _ZERO_FRACTION.sub("", f"{sign}PT{seconds:f}S")


def _dates_and_times(array: pa.Array, at: Location) -> Column:
    """ISO 8601. Arrow does the formatting, since Python's own types stop at microseconds."""
    try:
        texts = _listed(array.cast(pa.string()))
    except pa.ArrowInvalid as error:
        return refuse_all("invalid-value", printable(str(error)), array, at)
    # Arrow writes such a value as <value out of range: ...>.
    out_of_range = [index for index in present(texts) if texts[index].startswith("<")]
    abandon(
        "invalid-value", out_of_range, "this date or time is out of range; cast it to a number", at
    )
    return _each(_iso, texts)


def _iso(moment: str) -> str:
    return _BARE_OFFSET.sub(":", _ZERO_FRACTION.sub("", moment.replace(" ", "T")))
