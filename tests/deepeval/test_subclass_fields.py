"""A subclass's own fields survive DeepEval's objects and EvaluationDataset."""

from pathlib import Path

import pytest

import goldenspec as gs
from goldenspec import dropin


class Ticket(gs.Golden):
    priority: int | None = None
    tags: list[str] | None = None
    checks: list[gs.ToolCall] | None = None


TICKET = Ticket("a", priority=2, tags=["smoke"], checks=[gs.ToolCall("look")])


@pytest.mark.parametrize("test_case", [False, True])
def test_there_and_back(test_case):
    theirs = gs.to_deepeval(TICKET, test_case=test_case)
    assert gs.from_deepeval(theirs, kind=Ticket) == TICKET
    assert gs.from_deepeval([theirs], kind=Ticket) == [TICKET]
    assert gs.to_dict(gs.from_deepeval(theirs)) == gs.to_dict(TICKET)


def test_a_field_fills_deepevals_field_of_that_name():
    assert gs.to_deepeval(TICKET, test_case=True).tags == ["smoke"]


def test_a_wrong_value_names_its_golden():
    with pytest.raises(gs.DatasetError) as caught:
        gs.to_deepeval([TICKET, Ticket("b", priority="high")])
    assert [(p.code, p.record, p.path) for p in caught.value.problems] == [
        ("wrong-type", 1, "priority")
    ]


@pytest.mark.parametrize("cls", [gs.EvaluationDataset, dropin.EvaluationDataset])
def test_a_dataset_saves_the_fields(cls):
    assert gs.load(cls([TICKET]).save_as("csv", "."), kind=Ticket) == [TICKET]


def test_a_dataset_of_a_kind_holds_only_that_class():
    Path("a.csv").write_text("input,priority\nb,3\n")
    dataset = gs.EvaluationDataset([TICKET, gs.Golden("c", extra={"priority": 1})], kind=Ticket)
    dataset.add_goldens_from_csv_file("a.csv")
    dataset.add_golden(gs.to_deepeval(TICKET))
    assert dataset.goldens == [TICKET, Ticket("c", priority=1), Ticket("b", priority=3), TICKET]
    assert dataset.goldens[0] is TICKET
