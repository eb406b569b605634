"""How other tools and teams name and nest the fields of a record."""

from goldenspec.core import Layout, ReadOptions
from goldenspec.layouts.column_map import DISPLACED_PREFIX, ColumnMap

__all__ = ["DISPLACED_PREFIX", "layout_for"]


def layout_for(options: ReadOptions) -> Layout:
    """A layout for one reading."""
    return ColumnMap(options.columns) if options.columns else Layout()
