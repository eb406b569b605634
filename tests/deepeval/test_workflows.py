"""Whole jobs, as a user of DeepEval does them."""

from deepeval.synthesizer import Synthesizer
from deepeval.test_case import LLMTestCase

import goldenspec as gs
from goldenspec.dropin import EvaluationDataset
from support import ROOT

EXAMPLES = ROOT / "examples" / "deepeval_pytest"


def test_loaded_goldens_make_test_cases_and_save_under_a_dot_name():
    dataset = EvaluationDataset()
    dataset.add_goldens_from_jsonl_file(str(EXAMPLES / "questions.jsonl"))
    for golden in dataset.goldens:
        test_case = LLMTestCase(
            input=golden.input,
            actual_output="9 euros",
            retrieval_context=golden.retrieval_context,
            expected_tools=golden.expected_tools,
        )
        dataset.add_test_case(test_case)
    dataset.save_as("json", "evals", ".dataset")
    assert gs.load("evals/.dataset.json") == gs.load(EXAMPLES / "questions.jsonl")


def test_conversations_come_back_from_deepeval():
    goldens = gs.load(EXAMPLES / "conversations.json")
    assert gs.from_deepeval(gs.to_deepeval(goldens)) == goldens


def test_a_generated_golden_is_saved_with_its_score(scripted_model):
    model = scripted_model(data=[{"input": "Dogs?"}], response="Do dogs pay?", score=1, feedback="")
    dataset = EvaluationDataset()
    dataset.generate_goldens_from_contexts([["Dogs travel free."]], synthesizer=Synthesizer(model))
    [golden] = gs.load(dataset.save_as("csv", "evals"))
    assert golden.context == ["Dogs travel free."]
    assert golden.additional_metadata["synthetic_input_quality"] == 1
