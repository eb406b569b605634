"""The rules for lists of text that arrive as one string."""

import re
from itertools import pairwise
from typing import Any

from goldenspec.limits import TOO_DEEP
from goldenspec.options import LIST_DELIMITER
from goldenspec.problems import show
from goldenspec.records import embedded
from goldenspec.records.batch import Place
from goldenspec.records.columns import Column
from goldenspec.records.conventions import (
    MARKER_START,
    WHITESPACE,
    KeptText,
    looks_like_array,
    looks_like_table,
)
from goldenspec.records.keys import fold
from goldenspec.shapes import Chunk, ListOf

# PowerShell's name for a list, Python's repr of objects, and quotes that an editor has curled.
_PRINTED_LIST = re.compile(
    r"System\.[\w.`]+\[[\w.]*\]|\[[A-Za-z][\w.]*\((?:\w+=|['\"]).*\)\]|\[\u201c.*\u201d\]",
    re.DOTALL,
)
_PIPE_BEFORE_MARKER = re.compile(rf"\|(?={MARKER_START})")
_SPACED_PIPE = (
    'the text is split at " | ", as DeepEval splits it; write a JSON array to keep it whole, '
    "or confirm the split with --list-delimiter '|'"
)
_UNSPLIT_PIPE = (
    "the text holds a |, but is read as one item; write an array, "
    "or split it with --list-delimiter '|'"
)


def split_texts(shape: ListOf, texts: Column, at: Place, delimiter: str | None) -> Column:
    """A list for each text: the array that it spells, or else its pieces.

    Without a `delimiter` from the user, the format says whether | separates items.
    """
    splits = delimiter is not None or at.batch.joins_lists
    separator = delimiter or LIST_DELIMITER
    if splits:
        lists: Column = [text.split(separator) if text else [] for text in texts]
    else:
        lists = [_split_before_markers(shape, text) for text in texts]
    settled = set()
    for index in [index for index, text in enumerate(texts) if "[" in text or "\n" in text]:
        text = texts[index]
        if looks_like_array(text) and (array := _read_array(shape, text, index, at)) is not None:
            lists[index] = array
            settled.add(index)
        elif splits and separator == LIST_DELIMITER and looks_like_table(text):
            message = "looks like a table, but each | starts a new item; write a JSON array"
            at.report("cut-table", [index], message)
            settled.add(index)
        elif text[-1] == "]" and _PRINTED_LIST.fullmatch(text):
            message = f"{show(text)} looks like a printed list, but is read as text; write JSON"
            at.report("broken-array", [index], message)
    if delimiter is None:
        _report_doubtful_pipes(lists, settled, at)
    return lists


def _split_before_markers(shape: ListOf, text: str) -> list[str]:
    if isinstance(shape.item, Chunk) and LIST_DELIMITER in text:
        return _PIPE_BEFORE_MARKER.split(text)
    return [text] if text else []


def _report_doubtful_pipes(lists: Column, settled: set[int], at: Place) -> None:
    """A | may separate items, or belong to a shell command or a sentence."""
    if at.batch.joins_lists:
        code, message, is_doubtful = "spaced-pipe", _SPACED_PIPE, _has_spaced_pipe
    else:
        code, message, is_doubtful = "unsplit-pipe", _UNSPLIT_PIPE, _has_pipe
    doubtful = (i for i, items in enumerate(lists) if i not in settled and is_doubtful(items))
    at.report(code, doubtful, message)


def keep_spaced_texts(texts: Column, lists: Column, at: Place) -> Column:
    """The lists, with the text itself in place of each that was split at a spaced |."""
    is_cell = at.batch.origin.is_table and at.depth == 1  # which is joined again when written
    if is_cell or not at.batch.joins_lists:
        return lists
    return [
        KeptText(text) if " | " in text and not looks_like_array(text) else items
        for text, items in zip(texts, lists, strict=True)
    ]


def _has_spaced_pipe(pieces: list[str]) -> bool:
    """Whether a space stood on both sides of a |. Looking at the ends saves searching the text."""
    return any(a[-1:] == " " == b[:1] for a, b in pairwise(pieces))


def _has_pipe(pieces: list[str]) -> bool:
    return any(LIST_DELIMITER in piece for piece in pieces)


def split_tool_names(text: str, delimiter: str) -> list[str]:
    return [name for piece in text.split(delimiter) if (name := piece.strip(WHITESPACE))]


def own_delimiter(at: Place) -> str | None:
    """The delimiter that the caller chose for the field at this place alone."""
    own = at.batch.options.delimiters or {}
    return next((own[field] for field in own if fold(field) == fold(at.keys[-1])), None)


def _read_array(shape: ListOf, text: str, index: int, at: Place) -> list[Any] | None:
    try:
        parsed = embedded.parse(text)
    except RecursionError:
        at.report("too-deep", [index], TOO_DEEP)
        return []
    if parsed and all(_is_item(shape, item) for item in parsed.value):
        items: list[Any] = embedded.accept(parsed, index, at)
        return items
    message = f"{show(text)} looks like an array but is not an array of text, so it is read as text"
    at.report("broken-array", [index], message)
    return None


def _is_item(shape: ListOf, item: Any) -> bool:
    if isinstance(item, dict) and isinstance(shape.item, Chunk):
        return "context" in map(fold, item)
    return isinstance(item, str)
