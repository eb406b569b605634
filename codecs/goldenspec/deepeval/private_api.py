"""The private names of DeepEval's that goldenspec needs, because nothing public does their job.

tests/deepeval/test_private_api.py fails when DeepEval changes one of them.
"""

from typing import Any

# DeepEval's own dataset passes this, so that the Synthesizer sends nothing to Confident AI.
SYNTHESIZER_NO_UPLOAD = {"_send_data": False}


class DatasetState:
    """The private attributes of DeepEval's dataset class, which its own methods read."""

    goldens: list[Any]
    test_cases: list[Any]

    def __init__(self) -> None:
        # The dataset on Confident AI that this one stands for.
        self._alias: str | None = None
        self._id: str | None = None
        self._version: str | None = None
        self._multi_turn = False  # as in DeepEval, emptying the dataset does not reset it

    @property
    def _goldens(self) -> list[Any]:
        return [] if self._multi_turn else self.goldens

    @property
    def _conversational_goldens(self) -> list[Any]:
        return self.goldens if self._multi_turn else []

    @property
    def _llm_test_cases(self) -> list[Any]:
        return [] if self._multi_turn else self.test_cases

    @property
    def _conversational_test_cases(self) -> list[Any]:
        return self.test_cases if self._multi_turn else []


def link_to_dataset(objects: list[Any], dataset: DatasetState) -> None:
    """Mark goldens or test cases, so that DeepEval links their test run to the dataset."""
    for each in objects:
        each._dataset_alias = dataset._alias
        each._dataset_id = dataset._id
        each._dataset_version = dataset._version


def rank_test_cases(test_cases: list[Any], first_rank: int) -> None:
    """DeepEval orders a test run by the ranks of its test cases."""
    for rank, test_case in enumerate(test_cases, first_rank):
        test_case._dataset_rank = rank


def rank_goldens(goldens: list[Any]) -> None:
    """DeepEval gives every golden the length of the list as its rank, and `==` compares ranks."""
    for golden in goldens:
        golden._dataset_rank = len(goldens)


def image_id_keyword(image_id: str) -> dict[str, str]:
    """The argument that gives an image the id by which a placeholder in text refers to it."""
    return {"_id": image_id}


def mark_remote(audio: Any) -> None:
    """Let the audio's `get_bytes` fetch its URL, when the user's code calls that."""
    audio._local = False
