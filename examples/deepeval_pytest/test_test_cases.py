"""Build the test cases first, and keep them in the dataset."""

from pathlib import Path

import pytest
from deepeval.metrics import ExactMatchMetric
from deepeval.test_case import LLMTestCase
from scripted import answer

from deepeval import assert_test
from goldenspec.dropin import EvaluationDataset

dataset = EvaluationDataset()
dataset.add_goldens_from_jsonl_file(Path(__file__).with_name("questions.jsonl"))
for golden in dataset.goldens:
    reply, tools = answer(golden.input)
    dataset.add_test_case(
        LLMTestCase(
            input=golden.input,
            actual_output=reply,
            expected_output=golden.expected_output,
            tools_called=tools,
        )
    )


@pytest.mark.parametrize("test_case", dataset.test_cases)
def test_answer(test_case):
    assert_test(test_case, [ExactMatchMetric()])
