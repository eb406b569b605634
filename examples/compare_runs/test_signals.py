"""Test the goldens of one topic. Each test is named after its golden."""

from pathlib import Path

import pytest
from colours import metric, old_app

import goldenspec as gs
from deepeval import assert_test
from goldenspec.dropin import EvaluationDataset

dataset = EvaluationDataset()
dataset.add_goldens_from_jsonl_file(
    Path(__file__).with_name("goldens.jsonl"), where="topic=signals"
)


@pytest.mark.parametrize("golden", dataset.goldens, ids=gs.label)
def test_colour(golden):
    test_case = gs.to_deepeval(golden, test_case=True)
    test_case.actual_output = old_app(golden.input)
    assert_test(test_case, [metric()])
