"""The choices that a caller can make when reading and writing."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypedDict

import msgspec

from goldenspec.core.shapes import KINDS, ListOf, Object, Shape
from goldenspec.model import AnyGolden
from goldenspec.problems import show

LIST_DELIMITER = "|"
TOOL_DELIMITER = ";"

# For type checkers. tests/test_types.py holds it to the registry of formats.
FormatName = Literal[
    "json", "jsonl", "ndjson", "yaml", "yml", "csv", "tsv", "tab", "xlsx", "parquet",
    "json.gz", "jsonl.gz", "ndjson.gz", "yaml.gz", "yml.gz", "csv.gz", "tsv.gz", "tab.gz",
    "json.zst", "jsonl.zst", "ndjson.zst", "yaml.zst", "yml.zst", "csv.zst", "tsv.zst", "tab.zst",
]  # fmt: skip


class FileKeywords(TypedDict, total=False):
    """The keyword arguments of every function that reads: see `ReadOptions`."""

    format: FormatName | None
    layout: str | None
    records: str | None
    columns: Mapping[str, str] | None
    encoding: str
    list_delimiter: str | None
    tool_delimiter: str
    delimiters: Mapping[str, str] | None
    sheet: str | None
    skip_columns: Sequence[str]
    header: Sequence[str] | None
    pad_short_rows: bool
    last_key_wins: bool
    max_bytes: int | None


class ReadKeywords(FileKeywords, total=False):
    """With `kind`, which the functions whose result depends on it declare for themselves."""

    kind: type[AnyGolden] | None


class LoadKeywords(FileKeywords, total=False):
    """With the conditions that a golden must meet, for the functions that give the goldens."""

    where: str | Iterable[str]


class WriteKeywords(TypedDict, total=False):
    """The keyword arguments of every function that writes: see `WriteOptions`."""

    format: FormatName | None
    layout: str | None
    list_delimiter: str
    guard_formulas: bool
    replace: bool


class ReadOptions(msgspec.Struct, frozen=True, kw_only=True):
    kind: type[AnyGolden] | None = None  # the class that every golden must be
    format: FormatName | None = None
    layout: str | None = None  # recognised if it is not named
    records: str | None = None  # the path to them, which is looked for if it is not named
    columns: Mapping[str, str] | None = None  # a path in a golden -> the file's name for it
    encoding: str = "utf-8"
    list_delimiter: str | None = None  # naming one splits text in every format
    tool_delimiter: str = TOOL_DELIMITER
    delimiters: Mapping[str, str] | None = None  # field -> a delimiter of its own
    sheet: str | None = None
    skip_columns: Sequence[str] = ()  # those of Parquet or Arrow data that are left unread
    header: Sequence[str] | None = None  # the columns of a table that has no header row
    pad_short_rows: bool = False  # even a row that may be part of a broken one
    last_key_wins: bool = False  # only for loading: whatever judges or rewrites a file refuses
    max_bytes: int | None = None  # how much a file may unpack to

    def __post_init__(self) -> None:
        _check_delimiters(
            self.list_delimiter, self.tool_delimiter, *(self.delimiters or {}).values()
        )
        try:
            "".encode(self.encoding)  # refuses codecs, such as hex, that are not for text
        except LookupError:
            raise ValueError(f"{show(self.encoding)} is not a known text encoding") from None
        if self.max_bytes is not None and self.max_bytes < 0:
            raise ValueError("max_bytes cannot be negative")
        if self.records == "":
            raise ValueError("records is a path, such as data.questions")
        if isinstance(self.header, str) or (self.header is not None and not self.header):
            raise ValueError("header is a list of column names, such as ['input', 'name']")
        if isinstance(self.skip_columns, str):
            raise ValueError("skip_columns is a list of column names, such as ['image']")
        for field in self.delimiters or ():
            if field not in _list_fields(*KINDS):
                raise ValueError(f"{show(field)} is not a list field, so it takes no delimiter")


class WriteOptions(msgspec.Struct, frozen=True, kw_only=True):
    format: FormatName | None = None
    layout: str | None = None  # our own if it is not named
    list_delimiter: str = LIST_DELIMITER
    guard_formulas: bool = True
    replace: bool = False  # replace a file even if it holds more than its records

    def __post_init__(self) -> None:
        _check_delimiters(self.list_delimiter)


def _list_fields(*shapes: Shape) -> set[str]:
    """The names of the fields, at any depth, that hold lists."""
    names = set()
    for field in (
        f for shape in shapes if isinstance(shape, Object) for f in shape.fields.values()
    ):
        if isinstance(field.shape, ListOf):
            names |= {field.name} | _list_fields(field.shape.item)
        names |= _list_fields(field.shape)
    return names


def _check_delimiters(*delimiters: str | None) -> None:
    if "" in delimiters:
        raise ValueError("a delimiter cannot be empty")
