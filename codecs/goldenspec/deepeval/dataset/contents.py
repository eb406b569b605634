"""What a dataset holds, and the rule that it is all of one kind."""

from collections.abc import Collection, Iterable
from itertools import chain
from typing import Any

from goldenspec.core.shapes import KIND_NAMES, MULTI_TURN, SINGLE_TURN, Object
from goldenspec.deepeval.bridge import from_deepeval
from goldenspec.deepeval.classes import is_test_case, kind_of
from goldenspec.model import AnyGolden, Model
from goldenspec.problems import show


class Contents:
    def __init__(self, goldens: Iterable[Any] = (), confident_api_key: str | None = None) -> None:
        self.confident_api_key = confident_api_key
        self._alias: str | None = None
        self._id: str | None = None
        self._version: str | None = None
        self._multi_turn = False  # as in DeepEval, emptying the dataset does not reset it
        self._held_goldens: list[Any] = []
        self._held_test_cases: list[Any] = []
        self._stamp_goldens(self._add_goldens(goldens), linked=False)

    def __repr__(self) -> str:
        goldens, test_cases = len(self.goldens), len(self.test_cases)
        return f"<{type(self).__name__}: {goldens} goldens, {test_cases} test cases>"

    @property
    def goldens(self) -> list[Any]:
        """The dataset's own list: changes to it, or to a golden in it, are saved."""
        return self._held_goldens

    @goldens.setter
    def goldens(self, goldens: Iterable[Any]) -> None:
        checked = of_one_kind(goldens, kind_of_first(self.test_cases), test_cases=False)
        self._held_goldens = self._adopted(checked)
        self._stamp_goldens(self.goldens, linked=True)
        self._note_kind()

    @property
    def test_cases(self) -> list[Any]:
        return self._held_test_cases

    @test_cases.setter
    def test_cases(self, test_cases: Iterable[Any]) -> None:
        checked = of_one_kind(test_cases, kind_of_first(self.goldens), test_cases=True)
        self._held_test_cases = []
        self._add_test_cases(checked)

    def add_golden(self, golden: Any) -> None:
        """Add a golden of either library."""
        self._add_goldens([golden])

    def add_test_case(self, test_case: Any) -> None:
        """Add DeepEval's `LLMTestCase` or `ConversationalTestCase`."""
        self._add_test_cases([test_case])

    @property
    def _kind(self) -> Object | None:
        return kind_of_first(chain(self.goldens, self.test_cases))

    def _note_kind(self) -> None:
        if kind := self._kind:
            self._multi_turn = kind is MULTI_TURN

    def _add_goldens(self, goldens: Iterable[Any]) -> list[Any]:
        """Add all or none, and return them as the dataset holds them."""
        added = self._adopted(of_one_kind(goldens, self._kind, test_cases=False))
        self.goldens.extend(added)
        self._note_kind()
        return added

    def _add_test_cases(self, test_cases: Iterable[Any]) -> list[Any]:
        added = of_one_kind(test_cases, self._kind, test_cases=True)
        for rank, test_case in enumerate(added, len(self.test_cases)):
            test_case._dataset_rank = rank  # DeepEval orders a test run by it
        self._link(added)
        self.test_cases.extend(added)
        self._note_kind()
        return added

    def _link(self, objects: list[Any]) -> None:
        """DeepEval links a test run to a dataset by these attributes of its objects."""
        for each in objects:
            each._dataset_alias = self._alias
            each._dataset_id = self._id
            each._dataset_version = self._version

    # The drop-in class, which holds DeepEval's goldens, overrides the four methods below.

    def _adopted(self, goldens: list[Any]) -> list[Any]:
        """Goldens of the library in use stay the same objects, and the others are converted."""
        converted = iter(from_deepeval([g for g in goldens if not isinstance(g, Model)]))
        return [golden if isinstance(golden, Model) else next(converted) for golden in goldens]

    def _records(self, objects: Iterable[Any]) -> list[AnyGolden]:
        """Goldens or test cases as the codecs take them."""
        return self._adopted(list(objects))

    def _fill_lists(self, objects: list[Any], fields: Collection[str]) -> None:
        """Called after a load, with the fields in which DeepEval would not leave None."""

    def _stamp_goldens(self, goldens: list[Any], *, linked: bool) -> None:
        """Called with a whole new list of goldens."""


def check_kind(kind: Object, expected: Object | None, noun: str = "golden") -> None:
    if expected not in (None, kind):
        other = SINGLE_TURN if kind is MULTI_TURN else MULTI_TURN
        raise TypeError(f"cannot add a {KIND_NAMES[kind]} {noun} to a {KIND_NAMES[other]} dataset")


def kind_of_first(objects: Iterable[Any]) -> Object | None:
    return next((kind_of(first) for first in objects), None)


def of_one_kind(objects: Iterable[Any], kind: Object | None, *, test_cases: bool) -> list[Any]:
    noun = "test case" if test_cases else "golden"
    checked = list(objects)
    for cls, example in {type(each): each for each in checked}.items():
        shape = kind_of(example)
        if shape is None or is_test_case(cls) != test_cases:
            raise TypeError(f"expected a {noun}, found {show(example)}")
        check_kind(shape, kind, noun)
        kind = shape
    return checked
