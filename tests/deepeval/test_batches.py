"""A golden is converted the same, whatever others are in its batch."""

import copy
import dataclasses
import warnings
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

import goldenspec as gs
from deepeval import dataset, test_case
from goldenspec import strategies
from goldenspec.deepeval.bridge import loaded_to_deepeval
from goldenspec.deepeval.dropin import _CoercingConverter
from goldenspec.deepeval.from_theirs import FromDeepEval

batches = st.lists(strategies.goldens(), max_size=4) | st.lists(
    strategies.conversational_goldens(), max_size=4
)
TOOLS = [gs.ToolCall("a", "MCP", output=[1]), gs.ToolCall("b"), gs.ToolCall("c", "FUNCTION")]
USUAL = [
    gs.Golden("a", context=["b"], tools_called=TOOLS, additional_metadata={"k": [{"n": 1}]}),
    gs.Golden("a", retrieval_context=["b", gs.RetrievedContextData("c", "d")], token_cost=0.5),
    gs.ConversationalGolden("s", turns=[gs.Turn("user", "a")], persona=gs.Persona("p")),
]
UNUSUAL = [
    gs.Golden("[DEEPEVAL:IMAGE:1]"),
    gs.Golden("a", token_cost=1, extra={"owner": ["me"]}),
    gs.Golden("a", extra={"multimodal": True}),
    gs.Golden("a", extra={"flaky": "yes"}),
    gs.Golden("a", retrieval_context=[gs.RetrievedContextData("no source")]),
    gs.Golden("a", tools_called=[gs.ToolCall("t", turn=1, extra={"id": 1})]),
    gs.Golden("a", expectations=gs.Expectations(must=[" padded ", ""])),
    gs.ConversationalGolden("s", context=["[DEEPEVAL:PDF:1]"]),
    gs.ConversationalGolden("s", persona=gs.Persona("p", speaks_first=True, hold_timeout=1)),
]


def state(value):
    """All that an object holds, with what pydantic keeps beside its fields."""
    if isinstance(value, BaseModel):
        hidden = sorted(value.model_fields_set), value.__pydantic_private__, value.model_extra
        private = {k: v for k, v in (hidden[1] or {}).items() if k != "_identifier"}  # it is random
        return type(value), state(vars(value)), hidden[0], private, hidden[2]
    if dataclasses.is_dataclass(value):
        return type(value), state({k: v for k, v in vars(value).items() if k != "_id"})
    if isinstance(value, dict):
        return [(key, state(item)) for key, item in value.items()]
    if isinstance(value, list):
        return [state(item) for item in value]
    return repr(value)


def outcome(convert, objects, **options):
    """What each object becomes, or else the codes and paths of those that are refused."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return state(convert(objects, **options)), set()
        except gs.DatasetError as error:
            return None, {(p.record, p.code, p.path) for p in error.problems}


def one_by_one(convert, objects, **options):
    each = [outcome(convert, [one], **options) for one in objects]
    problems = {(n, *problem[1:]) for n, (_, found) in enumerate(each) for problem in found}
    return (None if problems else [states[0] for states, _ in each]), problems


def assert_saved_alike(theirs):
    for converter in (FromDeepEval, _CoercingConverter):
        for run in (converter(copies=False).run, converter().run):
            assert outcome(run, theirs) == one_by_one(run, theirs)


def assert_alike(goldens, as_cases):
    expected = one_by_one(gs.to_deepeval, goldens, test_case=as_cases)
    assert outcome(loaded_to_deepeval, copy.deepcopy(goldens), test_case=as_cases) == expected
    with warnings.catch_warnings(action="ignore"):
        try:
            theirs = gs.to_deepeval(goldens, test_case=as_cases)
        except gs.DatasetError:
            return
    assert_saved_alike(theirs)


@given(batches, st.booleans())
def test_any_batch(goldens, as_cases):
    assert_alike(goldens, as_cases)


@pytest.mark.parametrize("as_cases", [False, True])
@pytest.mark.parametrize("golden", UNUSUAL)
def test_an_unusual_golden_among_usual_ones(golden, as_cases):
    assert_alike([*USUAL, golden, *USUAL], as_cases)


def cycle():
    value = []
    value += [value] * 100
    return value


@pytest.mark.parametrize(
    "value",
    [None, "a", 1, ("a",), {1: 2}, [{"name": "t"}], [[date(2024, 1, 2)]], np.arange(2), cycle()],
    ids=lambda value: type(value).__name__,
)
@pytest.mark.parametrize(
    "field",
    ["input", "context", "tools_called", "additional_metadata", "expectations", "multimodal"],
)
def test_a_value_assigned_to_a_field(field, value):
    theirs = gs.to_deepeval(USUAL)
    setattr(theirs[1], field, value)
    assert_saved_alike(theirs)


def test_objects_that_are_not_plain_goldens():
    class Owned(dataset.Golden):
        owner: str = "me"

    others = [Owned(input="a", owner="you"), dataset.Golden.model_construct(), USUAL[0]]
    for other in [*others, test_case.ToolCall(name="t"), "text"]:
        assert_saved_alike([dataset.Golden(input="a"), other])


def test_a_problem_in_a_later_batch_names_its_record():
    theirs = gs.to_deepeval([gs.Golden("a")] * 1200)
    theirs[1100].input = None
    assert outcome(gs.from_deepeval, theirs) == (None, {(1100, "missing-field", "input")})


def test_an_unknown_key_that_deepeval_refuses_keeps_its_place():
    golden = gs.Golden("a", extra={"u": 1, "tags": "x"})
    assert list(gs.from_deepeval(gs.to_deepeval(golden, test_case=True)).extra) == ["u", "tags"]
