"""Estimates the column widths and row heights at which a sheet can be read without resizing."""

import re
from collections.abc import Iterable

from goldenspec.core.columns import Column

NARROWEST = 12  # characters
_WIDEST = 60
_LINE_HEIGHT = 15  # points
_TALLEST = 409  # Excel's limit
_DOUBLE_WIDTH = re.compile("[\u2e80-\ud7ff\uff00-\uff60\U0001f300-\U0003ffff]")


def column_width(heading: str, cells: Column) -> int:
    """Room for the heading, and for nine cells in ten to fit on one line."""
    lengths = sorted(map(_length, filter(None, cells))) or [0]
    usual = lengths[len(lengths) * 9 // 10]
    return min(max(usual + 2, _length(heading) + 4, NARROWEST), _WIDEST)


def row_height(cells: Iterable[str | None], widths: Iterable[int]) -> int:
    lines = (_lines(cell, width) for cell, width in zip(cells, widths, strict=True) if cell)
    return min(max(lines, default=1) * _LINE_HEIGHT, _TALLEST)


def _lines(text: str, width: int) -> int:
    if "\n" in text:
        return sum(_lines(line, width) for line in text.split("\n"))
    return _length(text) // (width - 1) + 1


def _length(text: str) -> int:
    return len(text) if text.isascii() else len(text) + len(_DOUBLE_WIDTH.findall(text))
