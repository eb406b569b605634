"""A three-way merge of datasets, by golden and by field."""

from goldenspec.ops.merge.files import NO_DATASET, Merged, merge
from goldenspec.ops.merge.records import Conflict

__all__ = ["NO_DATASET", "Conflict", "Merged", "merge"]
