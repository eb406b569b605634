"""Compares two datasets by meaning, whatever their formats."""

from goldenspec.ops.diff.datasets import Change, Side, Version, compare, diff
from goldenspec.ops.diff.records import FieldChange, Words, field_changes

__all__ = ["Change", "FieldChange", "Side", "Version", "Words", "compare", "diff", "field_changes"]
