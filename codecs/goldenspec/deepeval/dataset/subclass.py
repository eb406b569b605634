"""The drop-in class: our `EvaluationDataset` as a subclass of DeepEval's."""

import dataclasses
from collections.abc import Collection, Iterable
from typing import Any

from goldenspec.deepeval import dataset
from goldenspec.deepeval.bridge import convert_each, to_deepeval
from goldenspec.deepeval.classes import deepeval_module
from goldenspec.deepeval.dataset.contents import Contents
from goldenspec.deepeval.lenient import LenientInward, fill_lists
from goldenspec.model import AnyGolden, Model

_DeepEvals: Any = deepeval_module("dataset").EvaluationDataset


def _list_of_kind(name: str, *, multi_turn: bool) -> property:
    def get(self: Contents) -> list[Any]:
        return getattr(self, name) if self._multi_turn == multi_turn else []

    return property(get)


class EvaluationDataset(dataset.EvaluationDataset, _DeepEvals):  # type: ignore[misc]
    """`goldens` holds DeepEval's own objects, since its test cases and simulator take no others."""

    # DeepEval's class is a dataclass with a list for each kind.
    _goldens = _list_of_kind("goldens", multi_turn=False)
    _conversational_goldens = _list_of_kind("goldens", multi_turn=True)
    _llm_test_cases = _list_of_kind("test_cases", multi_turn=False)
    _conversational_test_cases = _list_of_kind("test_cases", multi_turn=True)

    __repr__ = _DeepEvals.__repr__
    evals_iterator = _DeepEvals.evals_iterator
    evaluate = _DeepEvals.evaluate

    def __eq__(self, other: object) -> bool:
        """As in DeepEval, whose own method does not compare a subclass with its base."""
        if not isinstance(other, _DeepEvals):
            return NotImplemented
        names = [field.name for field in dataclasses.fields(_DeepEvals)]
        return all(getattr(self, name) == getattr(other, name) for name in names)

    def _adopted(self, goldens: list[Any]) -> list[Any]:
        converted = iter(to_deepeval([golden for golden in goldens if isinstance(golden, Model)]))
        return [next(converted) if isinstance(golden, Model) else golden for golden in goldens]

    def _records(self, objects: Iterable[Any]) -> list[AnyGolden]:
        inward = LenientInward()
        records: list[AnyGolden] = convert_each(list(objects), inward.nested, inward)
        return records

    def _fill_lists(self, objects: list[Any], fields: Collection[str]) -> None:
        fill_lists(objects, fields)

    def _stamp_goldens(self, goldens: list[Any], *, linked: bool) -> None:
        for golden in goldens:
            golden._dataset_rank = len(goldens)  # DeepEval's value, which `==` compares
        if linked:
            self._link(goldens)
