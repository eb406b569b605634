"""Compares two datasets by meaning, whatever their formats."""

from goldenspec.ops.diff.datasets import Change, Side, Version, compare, diff
from goldenspec.ops.diff.records import FieldChange, Words, field_changes
from goldenspec.ops.diff.scope import Scope

__all__ = [
    "Change",
    "FieldChange",
    "Scope",
    "Side",
    "Version",
    "Words",
    "compare",
    "diff",
    "field_changes",
]
