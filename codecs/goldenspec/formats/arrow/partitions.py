"""The columns that a partitioned dataset keeps in its folders' names, such as `split=dev/`."""

import os
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from goldenspec.core.shapes import normalize_key
from goldenspec.formats.arrow import buffers

_NULL = "__HIVE_DEFAULT_PARTITION__"


def partition_values(path: str | None, columns: list[str]) -> dict[str, str | None]:
    """From the `key=value` folders directly above a file, for the columns that it lacks."""
    if path is None or not os.path.isfile(path):
        return {}
    values: dict[str, str | None] = {}
    taken = set(map(normalize_key, columns))
    for folder in Path(os.path.abspath(path)).parents:
        key, equals, value = folder.name.partition("=")
        if not (key and equals):
            break
        key = _unescaped(key)
        if normalize_key(key) not in taken:
            taken.add(normalize_key(key))
            values[key] = None if value == _NULL else _unescaped(value)
    return dict(reversed(values.items()))


def _unescaped(text: str) -> str:
    """Escapes that do not spell UTF-8 are kept as they are written."""
    try:
        return unquote(text, errors="strict")
    except UnicodeDecodeError:
        return text


def with_columns(rows: pa.RecordBatch, values: dict[str, str | None]) -> pa.RecordBatch:
    """The rows with a column for each of these values."""
    for name, value in values.items():
        if value is None:
            column = pa.nulls(len(rows), pa.string())
        else:
            texts = buffers.utf8([value] * len(rows))
            column = pa.Array.from_buffers(pa.string(), len(rows), [None, *texts])
        rows = rows.append_column(name, column)
    return rows
