"""How other tools and teams name and nest the fields of a record."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from goldenspec.core import (
    CONFLICT_KEY,
    ReadOptions,
    RecordWriter,
    Report,
    WriteOptions,
    WritePurpose,
    fits,
)
from goldenspec.layouts import names, runs, simple
from goldenspec.layouts.column_map import ColumnMap
from goldenspec.layouts.messages import first_said
from goldenspec.layouts.names import (
    DISPLACED_PREFIX,
    OWN_LAYOUT,
    PLAIN_LAYOUT,
    is_sure_answer,
    is_sure_question,
)
from goldenspec.layouts.reading import PlannedLayout
from goldenspec.layouts.records import open_object
from goldenspec.model import AnyGolden
from goldenspec.problems import show

if TYPE_CHECKING:
    from goldenspec.layouts.tables import Table

__all__ = [
    "DISPLACED_PREFIX",
    "OWN_LAYOUT",
    "PLAIN_LAYOUT",
    "ColumnMap",
    "PlannedLayout",
    "first_said",
    "is_sure_answer",
    "is_sure_question",
    "layout_for",
    "layout_names",
    "name_in",
    "names",
    "open_object",
    "runs",
    "simple",
    "writable_layouts",
    "writer_for",
]


def layout_names() -> tuple[str, ...]:
    return (OWN_LAYOUT, *_tables())


def writable_layouts() -> tuple[str, ...]:
    return (OWN_LAYOUT, *(name for name, table in _tables().items() if table.written))


def layout_for(options: ReadOptions) -> PlannedLayout:
    """A layout for one reading. Raises ValueError for an unknown layout name."""
    if (name := options.layout) not in (None, OWN_LAYOUT) and name not in _tables():
        raise ValueError(f"{show(name)} is not a layout; choose from {', '.join(layout_names())}")
    return PlannedLayout(options)


def writer_for(
    goldens: Iterable[AnyGolden],
    report: Report,
    options: WriteOptions,
    format: str,
    purpose: WritePurpose,
) -> RecordWriter:
    """A writer for one save. Raises ValueError for a layout that cannot be written."""
    if (name := options.layout) is None or name == OWN_LAYOUT:
        return RecordWriter(goldens, report, options, purpose)
    if name not in writable_layouts():
        choices = ", ".join(writable_layouts())
        raise ValueError(f"{show(name)} is not a layout that can be written; choose from {choices}")
    from goldenspec.layouts.writing import ToolWriter

    return ToolWriter(goldens, report, options, _tables()[name], format, purpose)


def name_in(layout: str, key: str, value: object) -> str | None:
    """The name under which a golden's key can be put in a layout's record, if the tool has one."""
    if layout in (OWN_LAYOUT, PLAIN_LAYOUT) or key == CONFLICT_KEY:
        return key
    table = _tables()[layout]
    if key in table.fields:  # a name that `prepare` makes is not in the file
        return None if table.prepare and key in table.fields[key] else table.fields[key][0]
    if (written := table.written) and key in written.keys:
        return key if fits(value, written.keys[key]) else None
    return key if not written or written.ignores_other_keys or layout == "inspect" else None


def _tables() -> "dict[str, Table]":
    from goldenspec.layouts.tables import TABLES  # reading goldenspec's own layout needs no tables

    return TABLES
