"""Arrow arrays to and from their buffers.

`pyarrow.array` is slower for text, coerces what it is given, and imports pandas if it can.
"""

from array import array
from collections.abc import Iterable, Sequence, Sized
from itertools import accumulate
from typing import Any

import pyarrow as pa

from goldenspec.core.columns import Column

_DIGITS = bytes.maketrans(b"\0\1", b"01")


def bitmap(flags: Sequence[bool]) -> pa.Buffer:
    digits = bytes(flags).translate(_DIGITS)[::-1]
    return pa.py_buffer(int(digits, 2).to_bytes((len(flags) + 7) // 8, "little"))


def offsets(items: Iterable[Sized]) -> pa.Buffer:
    """Raises OverflowError past 2**31."""
    return pa.py_buffer(array("i", list(accumulate(map(len, items), initial=0))))


def numbers(code: str, values: Column) -> pa.Buffer:
    return pa.py_buffer(array(code, values))


def binary(items: list[bytes]) -> list[pa.Buffer]:
    return [offsets(items), pa.py_buffer(b"".join(items))]


def utf8(texts: list[str]) -> list[pa.Buffer]:
    if all(map(str.isascii, texts)):
        return [offsets(texts), pa.py_buffer("".join(texts).encode())]
    return binary(list(map(str.encode, texts)))


def with_nulls_of(source: pa.Array, values: Column) -> Column:
    """The values, with None wherever `source` is null."""
    if not source.null_count:
        return values
    bits: list[Any] = [None, source.buffers()[0]]
    flags = pa.Array.from_buffers(pa.bool_(), len(source), bits, offset=source.offset).to_pylist()
    return [value if valid else None for value, valid in zip(values, flags, strict=True)]
