"""Looks for what a file holds besides its records, which replacing the file would lose.

Each format has one function, from a stream to a few words that name the first such thing, or None.
It reads little of an ordinary file, and finds nothing in a damaged one. It does not know the
options that the file is read with, so it allows for any column names and encoding.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from goldenspec.report import Report, Unreadable
from goldenspec.streams import decompressed


def find(path: str | os.PathLike[str], format: str, compression: str | None) -> str | None:
    with (
        suppress(Unreadable),
        open(path, "rb") as file,
        decompressed(file, compression, Report(None)) as stream,
    ):
        return _look(format)(stream)
    return None


def _look(format: str) -> Callable[[IO[bytes]], str | None]:
    if format in ("json", "jsonl"):
        from goldenspec.formats.outside_data.json import in_json

        return in_json
    if format == "xlsx":
        from goldenspec.formats.outside_data.xlsx import in_xlsx

        return in_xlsx
    if format == "parquet":
        from goldenspec.formats.outside_data.parquet import in_parquet

        return in_parquet
    from goldenspec.formats.outside_data.tables import in_csv, in_tsv

    return {"csv": in_csv, "tsv": in_tsv}[format]
