"""Merges two versions of a dataset that come from a third, by golden and by field."""

from goldenspec.ops.merge.files import Merged, merge
from goldenspec.ops.merge.records import Conflict

__all__ = ["Conflict", "Merged", "merge"]
