"""The rules for records: from parsed values to goldens and back. It knows no files.

Other folders use the names below, some of which are modules of plain helper functions.
"""

from goldenspec.core import (
    columns,
    embedded,
    hints,
    json_text,
    limits,
    paths,
    placeholders,
    purposes,
    repair,
    shapes,
    text_lists,
    typed,
)
from goldenspec.core.any_values import check_writable, is_encodable, is_plain, is_shallow
from goldenspec.core.batch import Batch, Location, Locator, Position
from goldenspec.core.conditions import Conditions, Where
from goldenspec.core.decode import RecordReader, not_a_record
from goldenspec.core.encode import SAVE, EncodedBatch, RecordWriter, View, WritePurpose, as_standard
from goldenspec.core.frames import ColumnFrame, DictFrame, Frame
from goldenspec.core.gc_pause import gc_paused
from goldenspec.core.hints import Doubt
from goldenspec.core.layout import Layout, Whole
from goldenspec.core.objects import ARGUMENT_KEYS, CONFLICT_KEY
from goldenspec.core.options import (
    LIST_DELIMITER,
    TOOL_DELIMITER,
    FileKeywords,
    FormatName,
    LoadKeywords,
    ReadKeywords,
    ReadOptions,
    WriteKeywords,
    WriteOptions,
)
from goldenspec.core.paths import EXTRA_PREFIX
from goldenspec.core.report import LISTED_APART, Report, Unreadable, summarize
from goldenspec.core.scalars import fits
from goldenspec.core.typed_classes import Keys

__all__ = [
    "ARGUMENT_KEYS",
    "CONFLICT_KEY",
    "EXTRA_PREFIX",
    "LISTED_APART",
    "LIST_DELIMITER",
    "SAVE",
    "TOOL_DELIMITER",
    "Batch",
    "ColumnFrame",
    "Conditions",
    "DictFrame",
    "Doubt",
    "EncodedBatch",
    "FileKeywords",
    "FormatName",
    "Frame",
    "Keys",
    "Layout",
    "LoadKeywords",
    "Location",
    "Locator",
    "Position",
    "ReadKeywords",
    "ReadOptions",
    "RecordReader",
    "RecordWriter",
    "Report",
    "Unreadable",
    "View",
    "Where",
    "Whole",
    "WriteKeywords",
    "WriteOptions",
    "WritePurpose",
    "alignment",  # not imported here, because loading a file does without it
    "as_standard",
    "check_writable",
    "columns",
    "embedded",
    "fits",
    "gc_paused",
    "hints",
    "is_encodable",
    "is_plain",
    "is_shallow",
    "json_text",
    "limits",
    "not_a_record",
    "paths",
    "placeholders",
    "purposes",
    "repair",
    "shapes",
    "summarize",
    "text_lists",
    "typed",
]
