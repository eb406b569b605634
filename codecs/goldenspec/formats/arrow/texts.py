"""Works on whole arrays of text, without making a Python string of each."""

from collections.abc import Sequence
from functools import cache
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from goldenspec.formats.arrow.encode import text_array

Piece: TypeAlias = str | pa.Array  # one text for all rows, or an array with a text for each


def joined(pieces: Sequence[Piece]) -> pa.Array:
    """Each row's pieces as one text, which is null if any of them is."""
    merged: list[Piece] = []
    for piece in pieces:
        if isinstance(piece, str) and merged and isinstance(merged[-1], str):
            merged[-1] += piece
        else:
            merged.append(piece)
    arguments = [scalar(piece) if isinstance(piece, str) else piece for piece in merged]
    return pc.binary_join_element_wise(*arguments, scalar(""))


@cache
def scalar(text: str) -> pa.Scalar:
    """A text as an Arrow scalar. `pyarrow.scalar` would import pandas."""
    return text_array([text])[0]


def text_bytes(texts: pa.Array) -> pa.Buffer:
    """The texts, end to end."""
    _, offsets, data = texts.buffers()
    ends = memoryview(offsets[4 * texts.offset :][: 4 * len(texts) + 4]).cast("i")
    return data[ends[0] : ends[-1]]
