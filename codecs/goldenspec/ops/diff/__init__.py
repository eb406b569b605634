"""Compares two datasets by meaning, whatever their formats."""

from goldenspec.ops.diff.datasets import Change, Files, Version, compare, diff, open_files
from goldenspec.ops.diff.records import FieldChange, Words, field_changes

__all__ = [
    "Change",
    "FieldChange",
    "Files",
    "Version",
    "Words",
    "compare",
    "diff",
    "field_changes",
    "open_files",
]
