"""DeepEval's `EvaluationDataset`, on goldenspec's codecs. docs/deepeval.md lists what differs."""

from collections.abc import Generator
from typing import Any

from goldenspec.deepeval.bridge import to_deepeval
from goldenspec.deepeval.classes import deepeval_module
from goldenspec.deepeval.dataset.confident import Confident
from goldenspec.deepeval.dataset.files import Files
from goldenspec.deepeval.dataset.generation import Generation


class EvaluationDataset(Files, Generation, Confident):
    """Goldens of one kind, and the test cases made from them.

    `goldens` holds goldenspec's objects. The class in `goldenspec.dropin` holds DeepEval's.
    """

    def evals_iterator(self, *args: Any, **kwargs: Any) -> Generator[Any, None, Any]:
        """Run DeepEval's `evals_iterator`, with its arguments, over these goldens."""
        goldens = to_deepeval(self.goldens)
        self._link(goldens)
        theirs = deepeval_module("dataset").EvaluationDataset(goldens)
        return (yield from theirs.evals_iterator(*args, **kwargs))

    def evaluate(self, task: Any) -> None:
        """Schedule a task inside `evals_iterator`."""
        deepeval_module("dataset").EvaluationDataset().evaluate(task)
