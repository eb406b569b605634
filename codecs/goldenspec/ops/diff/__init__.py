"""Compares two datasets by meaning, whatever their formats."""

from goldenspec.ops.diff.alignment import align
from goldenspec.ops.diff.datasets import Change, Version, compare, diff, open_files
from goldenspec.ops.diff.index import Files, Index, repeated
from goldenspec.ops.diff.matching import NONE, Pairs, match
from goldenspec.ops.diff.records import FieldChange, Words, field_changes

__all__ = [
    "NONE",
    "Change",
    "FieldChange",
    "Files",
    "Index",
    "Pairs",
    "Version",
    "Words",
    "align",
    "compare",
    "diff",
    "field_changes",
    "match",
    "open_files",
    "repeated",
]
