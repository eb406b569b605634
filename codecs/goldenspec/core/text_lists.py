"""Lists and sourced chunks that are held in text, as DeepEval holds them (SPEC.md section 3)."""

import re
from itertools import pairwise, repeat
from typing import Any

from goldenspec.core import embedded
from goldenspec.core.batch import Location
from goldenspec.core.columns import Column, flatten, getter, of_type
from goldenspec.core.limits import TOO_DEEP
from goldenspec.core.options import LIST_DELIMITER
from goldenspec.core.shapes import Chunk, ListOf, normalize_key
from goldenspec.model import RetrievedContextData
from goldenspec.problems import show

WHITESPACE = " \t\r\n"
MARKER_START = "deepeval_source="
_MARKER_MIDDLE = ",deepeval_context="

_ARRAY_START = re.compile(r"""[ \t\r\n]*\[[ \t\r\n]*["'{\]]""")
_TABLE_EDGE = re.compile(r"\|[ \t]*(?::?---|\r?\n[ \t]*\|)")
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


def split_texts(shape: ListOf, texts: Column, at: Location, delimiter: str | None) -> Column:
    """A list for each text: the array that it holds, or else its pieces.

    Without a `delimiter` from the user, the format says whether | separates items.
    """
    splits = delimiter is not None or at.batch.joins_lists
    separator = delimiter or LIST_DELIMITER
    if splits:
        lists: Column = [text.split(separator) if text else [] for text in texts]
    else:
        lists = [_split_before_markers(shape, text) for text in texts]
    explained = set()
    for index in [index for index, text in enumerate(texts) if "[" in text or "\n" in text]:
        text = texts[index]
        if looks_like_array(text) and (array := _read_array(shape, text, index, at)) is not None:
            lists[index] = array
            explained.add(index)
        elif splits and separator == LIST_DELIMITER and looks_like_table(text):
            message = "looks like a table, but each | starts a new item; write a JSON array"
            at.report("cut-table", [index], message)
            explained.add(index)
        elif text[-1] == "]" and _PRINTED_LIST.fullmatch(text):
            message = f"{show(text)} looks like a printed list, but is read as text; write JSON"
            at.report("broken-array", [index], message)
    if delimiter is None:
        _report_doubtful_pipes(lists, explained, at)
    return lists


def _split_before_markers(shape: ListOf, text: str) -> list[str]:
    if isinstance(shape.item, Chunk) and LIST_DELIMITER in text:
        return _PIPE_BEFORE_MARKER.split(text)
    return [text] if text else []


def _report_doubtful_pipes(lists: Column, explained: set[int], at: Location) -> None:
    """A | may separate items, or belong to a shell command or a sentence."""
    if at.batch.joins_lists:
        pieces = of_type(str, flatten(lists))
        if not any(map(str.startswith, pieces, repeat(" "))):
            return
        code, message, is_doubtful = "spaced-pipe", _SPACED_PIPE, _has_spaced_pipe
    else:
        code, message, is_doubtful = "unsplit-pipe", _UNSPLIT_PIPE, _has_pipe
    doubtful = (i for i, items in enumerate(lists) if i not in explained and is_doubtful(items))
    at.report(code, doubtful, message)


def _has_spaced_pipe(pieces: list[str]) -> bool:
    """Whether a space stood on both sides of a |. Looking at the ends saves searching the text."""
    return any(a[-1:] == " " == b[:1] for a, b in pairwise(pieces))


def _has_pipe(pieces: list[str]) -> bool:
    return any(LIST_DELIMITER in piece for piece in pieces)


def split_tool_names(text: str, delimiter: str) -> list[str]:
    return [name for piece in text.split(delimiter) if (name := piece.strip(WHITESPACE))]


def own_delimiter(at: Location) -> str | None:
    """The delimiter that the caller chose for the field at this location alone."""
    own = at.batch.options.delimiters or {}
    return next(
        (own[field] for field in own if normalize_key(field) == normalize_key(at.keys[-1])), None
    )


def _read_array(shape: ListOf, text: str, index: int, at: Location) -> list[Any] | None:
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
        return "context" in map(normalize_key, item)
    return isinstance(item, str)


def looks_like_array(text: str) -> bool:
    return _ARRAY_START.match(text) is not None


def looks_like_table(text: str) -> bool:
    return "\n" in text and _TABLE_EDGE.search(text) is not None


def read_marker(text: str) -> RetrievedContextData | str:
    """The sourced chunk that this text marks, or else the text itself."""
    if text.startswith(MARKER_START):
        head, middle, context = text.partition(_MARKER_MIDDLE)
        if middle:
            return RetrievedContextData(context, head[len(MARKER_START) :])
    return text


def read_markers(shape: Chunk, texts: Column, at: Location) -> Column:
    # Searching for one character is many times faster than searching for a word.
    suspects = [index for index, text in enumerate(texts) if "=" in text]
    if not suspects:
        return texts
    chunks = list(texts)
    for index in suspects:
        chunks[index] = read_marker(texts[index])
    broken = (i for i in suspects if chunks[i] is texts[i] and has_marker_key(texts[i]))
    message = (
        "this is read as plain text, not as a chunk with a source; a marker is "
        "deepeval_source=S,deepeval_context=C, with no spaces"
    )
    at.report("broken-marker", broken, message)
    return chunks


def unwrap_plain_chunks(shape: Chunk, chunks: Column, at: Location) -> Column:
    """A chunk with nothing but its context is that text."""
    if None not in getter("source")(chunks):
        return chunks
    return [
        chunk.context if chunk.source is None and not chunk.extra else chunk for chunk in chunks
    ]


def write_marker(chunk: RetrievedContextData) -> str | None:
    """The marker for a chunk, or None if no marker would read back as it."""
    if chunk.source is None or _MARKER_MIDDLE in chunk.source:
        return None
    return f"{MARKER_START}{chunk.source}{_MARKER_MIDDLE}{chunk.context}"


def may_hold_markers(texts: list[str]) -> bool:
    """Looks for "=" first, because searching for one character is many times faster."""
    return any(map(has_marker_key, [text for text in texts if "=" in text]))


def has_marker_key(text: str) -> bool:
    return MARKER_START in text or "deepeval_context=" in text
