"""Displays goldens and stats in a notebook. All of a dataset's text is escaped."""

import re
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from msgspec import Struct

_MOST_ROWS = 100
_LONGEST_CELL = 300  # characters, in a table of several goldens
_FIRST = ("id", "input", "scenario", "role")
_HIDDEN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CELL = 'style="text-align:left;vertical-align:top;white-space:pre-wrap;overflow-wrap:break-word"'


def to_html(value: Any) -> str:
    return _block(_html(value))


def goldens_html(goldens: Sequence[Any]) -> str:
    if len(goldens) == 1:
        return to_html(goldens[0])
    return _block(_records(goldens, _LONGEST_CELL) if goldens else "No goldens")


def _block(html: str) -> str:
    """These classes keep Jupyter from reading the text between two dollar signs as a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'


def _html(value: Any, longest: int | None = None) -> str:
    if isinstance(value, Struct):
        value = _members(value)
    if isinstance(value, dict) and value:
        pairs = list(value.items())[:_MOST_ROWS]
        rows = (_cell(key, "th") + _cell(inner, "td", longest) for key, inner in pairs)
        return _table(rows) + _rest(len(value))
    if isinstance(value, list) and value:
        if all(isinstance(item, Struct) for item in value):
            return _records(value, longest)
        if not all(isinstance(item, int | float) for item in value):
            rows = (_cell(item, "td", longest) for item in value[:_MOST_ROWS])
            return _table(rows) + _rest(len(value))
    text = str(value)
    if longest and len(text) > longest:
        text = text[:longest] + "..."
    lines = _HIDDEN.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
    return escape(lines).replace("\n", "<br>")


def _records(objects: Sequence[Any], longest: int | None) -> str:
    records = list(map(_members, objects[:_MOST_ROWS]))
    names = sorted(dict.fromkeys(name for record in records for name in record), key=_rank)
    rows = ["".join(_cell(each.get(name, ""), "td", longest) for name in names) for each in records]
    return _table(["".join(_cell(name, "th") for name in names), *rows]) + _rest(len(objects))


def _members(value: Struct) -> dict[str, Any]:
    fields = {name: getattr(value, name) for name in sorted(value.__struct_fields__, key=_rank)}
    extra = fields.pop("extra", {})
    return {name: inner for name, inner in fields.items() if inner is not None} | dict(extra)


def _rank(name: str) -> int:
    return _FIRST.index(name) if name in _FIRST else len(_FIRST)


def _cell(value: Any, tag: str, longest: int | None = None) -> str:
    return f"<{tag} {_CELL}>{_html(value, longest)}</{tag}>"


def _table(rows: Iterable[str]) -> str:
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def _rest(count: int) -> str:
    return f"<p>and {count - _MOST_ROWS:,} more</p>" if count > _MOST_ROWS else ""
