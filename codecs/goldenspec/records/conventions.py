"""DeepEval's conventions for holding lists and sourced chunks in text (SPEC.md section 3)."""

import re

from goldenspec.model import RetrievedContextData

WHITESPACE = " \t\r\n"
MARKER_START = "deepeval_source="
_MARKER_MIDDLE = ",deepeval_context="

_ARRAY_START = re.compile(r"""[ \t\r\n]*\[[ \t\r\n]*["'{\]]""")
_TABLE_EDGE = re.compile(r"\|[ \t]*(?::?---|\r?\n[ \t]*\|)")


class KeptText(str):
    """Joined text that a formatter writes back as it is, in place of its list."""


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


def write_marker(chunk: RetrievedContextData) -> str | None:
    """The marker for a chunk, or None if no marker would read back as it."""
    if chunk.source is None or _MARKER_MIDDLE in chunk.source:
        return None
    return f"{MARKER_START}{chunk.source}{_MARKER_MIDDLE}{chunk.context}"


def may_hold_markers(texts: list[str]) -> bool:
    """A quick test: `in` with one character is a memchr."""
    return any(map(has_marker_key, [text for text in texts if "=" in text]))


def has_marker_key(text: str) -> bool:
    return MARKER_START in text or "deepeval_context=" in text
