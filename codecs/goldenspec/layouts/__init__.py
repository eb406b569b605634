"""How other tools and teams name and nest the fields of a record."""

from collections.abc import Iterable

from goldenspec.core import Layout, ReadOptions, RecordWriter, Report, WriteOptions
from goldenspec.layouts.column_map import DISPLACED_PREFIX, ColumnMap
from goldenspec.layouts.evidence import has_tests_or_messages, is_sure_answer, is_sure_question
from goldenspec.layouts.reading import ToolLayout
from goldenspec.layouts.tables import PLAIN, TABLES
from goldenspec.model import AnyGolden
from goldenspec.problems import show

__all__ = [
    "DISPLACED_PREFIX",
    "LAYOUT_NAMES",
    "OWN_LAYOUT",
    "PLAIN_LAYOUT",
    "WRITABLE_LAYOUTS",
    "has_tests_or_messages",
    "is_sure_answer",
    "is_sure_question",
    "layout_for",
    "writer_for",
]

OWN_LAYOUT = "goldenspec"
PLAIN_LAYOUT = PLAIN.name
LAYOUT_NAMES = (OWN_LAYOUT, *TABLES)
WRITABLE_LAYOUTS = (OWN_LAYOUT, *(name for name, table in TABLES.items() if table.written))


def layout_for(options: ReadOptions) -> Layout:
    """A layout for one reading. Raises ValueError for a name that is none."""
    name, columns = options.layout, options.columns or {}
    if name is not None and name not in LAYOUT_NAMES:
        raise ValueError(f"{show(name)} is not a layout; choose from {', '.join(LAYOUT_NAMES)}")
    column_map = ColumnMap(columns) if columns else Layout()
    if name == OWN_LAYOUT or (name is None and ("input" in columns or "scenario" in columns)):
        return column_map
    return ToolLayout(TABLES[name] if name else None, column_map)


def writer_for(
    goldens: Iterable[AnyGolden], report: Report, options: WriteOptions, format: str
) -> RecordWriter:
    """A writer for one save. Raises ValueError for a layout that cannot be written."""
    if (name := options.layout) is None or name == OWN_LAYOUT:
        return RecordWriter(goldens, report, options)
    if name not in WRITABLE_LAYOUTS:
        choices = ", ".join(WRITABLE_LAYOUTS)
        raise ValueError(f"{show(name)} is not a layout that can be written; choose from {choices}")
    from goldenspec.layouts.writing import ToolWriter

    return ToolWriter(goldens, report, options, TABLES[name], format)
