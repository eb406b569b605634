"""The names of `deepeval.dataset`, for test files that change their import and nothing else.

`EvaluationDataset` is ours, and the rest are DeepEval's own. Using any of them imports DeepEval.
"""

from typing import TYPE_CHECKING

from goldenspec.deepeval import deepeval_module

if TYPE_CHECKING:
    from deepeval.dataset import (
        BackgroundNoiseSettings,
        ConversationalGolden,
        Expectations,
        Golden,
        InterruptionBehavior,
        Persona,
        get_current_golden,
    )

    from goldenspec.deepeval.dropin import EvaluationDataset

__all__ = [
    "BackgroundNoiseSettings",
    "ConversationalGolden",
    "EvaluationDataset",
    "Expectations",
    "Golden",
    "InterruptionBehavior",
    "Persona",
    "get_current_golden",
]


if not TYPE_CHECKING:  # a checker that saw this would accept any misspelt name

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        if name != "EvaluationDataset":
            return getattr(deepeval_module("dataset"), name)
        from goldenspec.deepeval.dropin import EvaluationDataset

        return EvaluationDataset
