"""How other tools and teams name and nest the fields of a record."""

from goldenspec.core import Layout, ReadOptions
from goldenspec.layouts.column_map import DISPLACED_PREFIX, ColumnMap
from goldenspec.layouts.evidence import has_tests_or_messages, is_sure_answer, is_sure_question
from goldenspec.layouts.reading import ToolLayout
from goldenspec.layouts.tables import TABLES
from goldenspec.problems import show

__all__ = [
    "DISPLACED_PREFIX",
    "LAYOUT_NAMES",
    "OWN_LAYOUT",
    "WRITABLE_LAYOUTS",
    "has_tests_or_messages",
    "is_sure_answer",
    "is_sure_question",
    "layout_for",
]

OWN_LAYOUT = "goldenspec"
LAYOUT_NAMES = (OWN_LAYOUT, *TABLES)
WRITABLE_LAYOUTS = (
    *(OWN_LAYOUT, "openai-chat", "langsmith", "langfuse", "promptfoo", "ragas", "inspect"),
    "pydantic-evals",
)


def layout_for(options: ReadOptions) -> Layout:
    """A layout for one reading. Raises ValueError for a name that is none."""
    name, columns = options.layout, options.columns or {}
    if name is not None and name not in LAYOUT_NAMES:
        raise ValueError(f"{show(name)} is not a layout; choose from {', '.join(LAYOUT_NAMES)}")
    column_map = ColumnMap(columns) if columns else Layout()
    if name == OWN_LAYOUT or (name is None and ("input" in columns or "scenario" in columns)):
        return column_map
    return ToolLayout(TABLES[name] if name else None, column_map)
