"""Build a test case from each golden."""

from pathlib import Path

import pytest
from deepeval.metrics import ExactMatchMetric, ToolCorrectnessMetric
from deepeval.test_case import LLMTestCase
from scripted import ScriptedModel, answer

from deepeval import assert_test
from goldenspec.dropin import EvaluationDataset

dataset = EvaluationDataset()
dataset.add_goldens_from_jsonl_file(Path(__file__).with_name("questions.jsonl"))


@pytest.mark.parametrize("golden", dataset.goldens)
def test_answer(golden):
    reply, tools = answer(golden.input)
    test_case = LLMTestCase(
        input=golden.input,
        actual_output=reply,
        expected_output=golden.expected_output,
        retrieval_context=golden.retrieval_context,
        tools_called=tools,
        expected_tools=golden.expected_tools,
    )
    assert_test(test_case, [ExactMatchMetric(), ToolCorrectnessMetric(model=ScriptedModel())])
