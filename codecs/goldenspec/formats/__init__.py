"""The containers that hold records. Each one's module is imported on first use."""

from goldenspec.formats.atomic import (
    Rename,
    Stamp,
    all_or_none,
    is_replaceable,
    locked,
    replacing,
    require_unchanged,
    stamp,
)
from goldenspec.formats.json.records import read_dicts
from goldenspec.formats.registry import (
    COMPRESSIONS,
    FORMATS,
    BinaryCodec,
    Comparison,
    Format,
    TableCodec,
    TextCodec,
    identify,
    split_name,
)
from goldenspec.formats.streams import (
    File,
    buffered,
    compressed,
    decompressed,
    may_wait,
    name_of,
    open_source,
    rewinder,
)

__all__ = [
    "COMPRESSIONS",
    "FORMATS",
    "BinaryCodec",
    "Comparison",
    "File",
    "Format",
    "Rename",
    "Stamp",
    "TableCodec",
    "TextCodec",
    "all_or_none",
    "arrow",  # not imported here, because it loads pyarrow
    "buffered",
    "compressed",
    "csv",
    "decompressed",
    "editor",
    "identify",
    "is_replaceable",
    "jsonl",
    "locked",
    "may_wait",
    "name_of",
    "open_source",
    "parquet",
    "read_dicts",
    "replacing",
    "require_unchanged",
    "rewinder",
    "shortcut",
    "split_name",
    "stamp",
]
