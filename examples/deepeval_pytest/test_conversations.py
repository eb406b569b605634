"""Let the simulator play each multi-turn golden's user."""

from pathlib import Path

import pytest
from deepeval.metrics import ConversationalGEval
from deepeval.simulator import ConversationSimulator
from deepeval.test_case import MultiTurnParams
from scripted import ScriptedModel, chatbot

from deepeval import assert_test
from goldenspec.dropin import EvaluationDataset

dataset = EvaluationDataset()
dataset.add_goldens_from_json_file(Path(__file__).with_name("conversations.json"))

user = ScriptedModel(simulated_input="I want my money back.", is_complete=False, reason="Not yet")
simulator = ConversationSimulator(model_callback=chatbot, simulator_model=user)
test_cases = simulator.simulate(conversational_goldens=dataset.goldens, max_user_simulations=2)


@pytest.mark.parametrize("test_case", test_cases)
def test_conversation(test_case):
    assert test_case.turns[-1].content == "Your refund is on its way."
    refunded = ConversationalGEval(
        name="Refunded",
        evaluation_steps=["Check that the assistant grants a refund."],
        evaluation_params=[MultiTurnParams.CONTENT],
        model=ScriptedModel(score=10, reason="It does."),
    )
    assert_test(test_case, [refunded])
