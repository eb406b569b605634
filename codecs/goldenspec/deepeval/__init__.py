"""The bridge to DeepEval's classes, and EvaluationDataset.

DeepEval is imported on first use. The module `dropin` subclasses one of its classes, so that
module is not imported here.
"""

from goldenspec.deepeval.bridge import from_deepeval, to_deepeval
from goldenspec.deepeval.classes import deepeval_module
from goldenspec.deepeval.dataset import EvaluationDataset
from goldenspec.deepeval.labels import label

__all__ = [
    "EvaluationDataset",
    "deepeval_module",
    "dropin",
    "from_deepeval",
    "label",
    "to_deepeval",
]
