"""Finds the files whose result the SPEC leaves to the reader. A doubtful file counts as one."""

import codecs
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from goldenspec.conformance.cases import Level
from goldenspec.conformance.protocol import Format
from goldenspec.core import json_text
from goldenspec.core.limits import MAX_DEPTH
from goldenspec.core.shapes import KINDS, field_named, normalize_key
from goldenspec.core.text_lists import WHITESPACE
from goldenspec.formats.csv.syntax import syntax_for, unguard
from goldenspec.lints import NOT_CORE
from goldenspec.problems import Problem

_REQUIRED = {"input", "scenario"}
_DEEPEST_FIELD = 8
_OPENING = re.compile(rb"[\[{]|\\u00[57][bB]")
_QUOTED_LINE = re.compile(rb'(?<![^\r\n])"(?:[^"]|"")*+"')


def is_unspecified(data: bytes, format: Format, level: Level, problems: Sequence[Problem]) -> bool:
    """Whether the SPEC leaves this file's result open. `problems` are goldenspec's for the file."""
    data, codes = data.removeprefix(codecs.BOM_UTF8), {problem.code for problem in problems}
    may_be_too_deep = len(_OPENING.findall(data)) > MAX_DEPTH - _DEEPEST_FIELD
    if "broken-array" in codes and may_be_too_deep:
        return True  # form.array-text
    if b"\0" in data[:2]:
        return True  # file.encoding
    is_table = format in ("csv", "tsv")
    if level == "tolerated" and is_table:
        # A row with bad bytes need not count toward the width of the rows around it.
        has_unknown_width = "invalid-encoding" in codes and codes & {"ambiguous", "extra-cell"}
        return bool(has_unknown_width) or not _has_clear_header(
            data, b"," if format == "csv" else b"\t"
        )
    if level == "tolerated":
        is_unparsed = may_be_too_deep or not _is_json(data)
        return _may_be_wrapper(data, format) if is_unparsed else _has_unclear_arrays(data)
    # A record that cannot be parsed gets no warning for the NaN in it.
    has_nan = b"NaN" in data and any(problem.severity == "error" for problem in problems)
    if codes & NOT_CORE or "ambiguous" in codes or has_nan:
        return True
    return _is_tolerated_table(data) if is_table else _is_other_container(data, format)


def _is_json(data: bytes) -> bool:
    try:
        json_text.decode(json_text.replace_nan(data))
    except json_text.PARSE_ERRORS:
        return False
    return True


def _may_be_wrapper(data: bytes, format: Format) -> bool:
    text = data.strip(WHITESPACE.encode())
    is_lines = format == "jsonl" and re.match(rb"\{[ \t]*[^ \t\r\n][^\r\n]*[\r\n]", text)
    return not is_lines and re.match(rb"\{.*?\[[ \t\r\n]*\{", text, re.DOTALL) is not None


def _has_unclear_arrays(data: bytes) -> bool:
    arrays = [array for array in _wrapper_arrays(data) if array]
    return len(arrays) > 1 and not any(_is_record(array[0]) for array in arrays)


def _is_other_container(data: bytes, format: Format) -> bool:
    """Whether the rules tolerate.container or tolerate.wrapper may apply to the file."""
    text = data.strip(WHITESPACE.encode())
    if format == "json":
        return not text.startswith(b"[") and re.search(rb"[{\r\n]", text) is not None
    return bool(re.match(rb"\[|\{[ \t]*[\r\n]", text) or _wrapper_arrays(text))


def _wrapper_arrays(data: bytes) -> list[list[Any]]:
    """The arrays in a file that is a single object, unless that object is itself a record."""
    try:
        only = json.loads(data.decode(errors="replace"), parse_int=len)
    except (ValueError, RecursionError):
        return []
    if type(only) is not dict or _is_record(only):
        return []
    return [value for value in only.values() if type(value) is list]


def _is_record(value: Any) -> bool:
    keys = (key for key in value if value[key] is not None) if type(value) is dict else ()
    return not _REQUIRED.isdisjoint(map(normalize_key, keys))


class _Row(NamedTuple):
    text: bytes
    cells: list[str]

    @property
    def keys(self) -> list[str]:
        return [cell.removesuffix(":json") for cell in self.cells]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell.strip(WHITESPACE)]


def _rows(data: bytes, separator: bytes) -> Iterator[_Row]:
    """The rows that are not blank. The last has no cells if its quotes are broken."""
    syntax, start = syntax_for(separator), 0
    while start < len(data):
        if not (row := syntax.row.match(data, start)):
            yield _Row(data[start:], [])
            return
        if any(cells := syntax.cells(row[1])):
            yield _Row(row[1], list(map(unguard, cells)))
        start = row.end()


def _is_tolerated_table(data: bytes) -> bool:
    """Whether a tolerated rule (SPEC section 8) affects how a CSV file is read."""
    if not (rows := list(_rows(data, b","))):
        return False
    keys, width = rows[0].keys, len(rows[0].cells)
    if any(_is_respelled(key) or not key.strip(WHITESPACE) for key in keys):
        return True
    if _REQUIRED.isdisjoint(keys):  # it may be a title, or have another separator
        return len(rows) > 1 or re.search(rb'[;\t"=]', data) is not None
    if not _has_clear_header(data, b",") or (width == 1 and b"," in _QUOTED_LINE.sub(b"", data)):
        return True
    strict = syntax_for(b",", strict=True)
    return any(
        not strict.row.fullmatch(text) or (len(cells) != width and not any(cells[width:]))
        for text, cells in rows
        if cells
    )


def _is_respelled(key: str) -> bool:
    names = [field.name for kind in KINDS if (field := field_named(kind, key))]
    if normalize_key(key) == normalize_key("empty_fields"):
        names.append("empty_fields")
    return bool(names) and key not in names


def _has_clear_header(data: bytes, usual: bytes) -> bool:
    """Whether the rules find the header and the separator, with no guess."""
    separators = list(dict.fromkeys([usual, b",", b";", b"\t"]))
    if declared := re.match(rb"sep=([,;|\t])(?:\r\n?|\n)", data):
        data, separators = data[declared.end() :], [declared[1]]
    first = next(_rows(data, separators[0]), None)
    if first is None or not _REQUIRED.isdisjoint(first.cells):
        return True  # tolerate.plain-header
    tables = [list(_rows(data, separator)) for separator in separators]
    headers = [
        (rows[:index], row)
        for rows in tables
        for index, row in enumerate(rows)
        if not _REQUIRED.isdisjoint(map(normalize_key, row.keys))
    ]
    if len({tuple(row.cells) for _, row in headers}) != 1 or data.lower().count(b"sep="):
        return False
    match headers[0]:
        case [], _:
            return True
        case [title], header if sum(map(bool, title.cells)) == len(title.filled) == 1:
            return len(header.filled) > 1 and not title.filled[0].startswith("```")
    return False
