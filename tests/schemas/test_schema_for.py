"""The schema of a user's class accepts what is saved, and holds its own fields to their types."""

import json
from typing import Annotated, Literal

import pytest
from jsonschema import Draft202012Validator
from msgspec import Meta

import goldenspec as gs
from support import load_schema


class Ticket(gs.Golden):
    priority: Annotated[int, Meta(ge=1)] | None = None
    team: Literal["billing", "cards"] | None = None
    fallback: gs.ToolCall | None = None
    retries: int | None = 3


class Call(gs.ConversationalGolden, kw_only=True):
    line: int
    expected_outcome: str


def accepts(kind, record, **options):
    schema = gs.schema_for(kind, **options)
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema).is_valid(record)


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize(
    "golden",
    [
        gs.Golden("Hi", context=["a"]),
        Ticket("Hi"),
        Ticket("Hi", priority=2, team="cards", retries=0, extra={"x_note": None}),
        Ticket("Hi", fallback=gs.ToolCall("ask", extra={"x_cost": 1})),
        Call("Refund", line=2, expected_outcome="Paid", turns=[gs.Turn("user", "Hi")]),
    ],
)
def test_what_is_saved_is_accepted(golden, closed):
    assert accepts(type(golden), json.loads(gs.dumps([golden], format="jsonl")), closed=closed)


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize(
    ("kind", "record"),
    [
        (Ticket, {"input": "Hi", "priority": "high"}),
        (Ticket, {"input": "Hi", "priority": 0}),
        (Ticket, {"input": "Hi", "team": "loans"}),
        (Ticket, {"input": "Hi", "fallback": {}}),
        (Ticket, {"priority": 2}),
        (Call, {"scenario": "Refund", "expected_outcome": "Paid"}),
        (Call, {"scenario": "Refund", "line": 2}),
        (Call, {"scenario": "Refund", "line": 2, "expected_outcome": None}),
    ],
)
def test_a_wrong_record_is_refused(kind, record, closed):
    assert not accepts(kind, record, closed=closed)


@pytest.mark.parametrize("typo", [{"priorty": 2}, {"fallback": {"name": "a", "tpye": "MCP"}}])
def test_only_a_closed_schema_refuses_unknown_keys(typo):
    assert accepts(Ticket, {"input": "Hi", **typo})
    assert not accepts(Ticket, {"input": "Hi", **typo}, closed=True)


def test_the_standard_kinds_have_the_installed_schemas():
    assert gs.schema_for(gs.ConversationalGolden) == load_schema("conversational-golden")
    assert gs.schema_for(gs.Golden, closed=True) == load_schema("canonical-golden")


def test_a_class_that_is_no_golden_is_refused():
    with pytest.raises(TypeError, match="or a subclass"):
        gs.schema_for(gs.Turn)
