"""`to_deepeval` and `from_deepeval`, with the real DeepEval."""

import builtins
import copy
import pickle
import warnings
from datetime import date

import pytest
from hypothesis import example, given

import deepeval_support as theirs
import goldenspec as gs
from deepeval import dataset, test_case
from deepeval_support import attributes, with_its_id
from goldenspec import strategies
from goldenspec.deepeval.classes import class_info, deepeval_class, object_shapes
from support import assert_same

any_golden = strategies.goldens() | strategies.conversational_goldens()
may_be_refused = pytest.mark.filterwarnings("ignore::goldenspec.DatasetWarning")
FULL = [
    (theirs.full_golden, False),
    (theirs.full_conversational_golden, False),
    (theirs.full_test_case, True),
    (theirs.full_conversational_test_case, True),
]


def can_be_a_test_case(golden):
    return isinstance(golden, gs.Golden) or bool(golden.turns)


@pytest.mark.parametrize("shape", object_shapes(), ids=lambda shape: shape.model.__name__)
def test_we_have_every_field_of_the_installed_deepeval(shape):
    fields = class_info(deepeval_class(shape)).fields
    worked_out_from_the_text = {"multimodal", "images_mapping"}
    assert fields.keys() - shape.fields.keys() - worked_out_from_the_text == set()


@may_be_refused
@given(any_golden)
@example(gs.Golden("Hi", extra={"persona": "a", "user_description": "b"}))
def test_a_golden_comes_back_exactly(golden):
    before = copy.deepcopy(golden)
    for as_case in {False, can_be_a_test_case(golden)}:
        assert_same(gs.from_deepeval(gs.to_deepeval(golden, test_case=as_case)), before)
    assert_same(golden, before)


def forget_kept(value):
    """Make an object that came over the bridge into one that DeepEval could have made."""
    for item in value if isinstance(value, list) else ():
        forget_kept(item)
    if type(value).__module__.startswith("deepeval.") and not hasattr(value, "_value_"):
        vars(value).pop("_goldenspec", None)
        forget_kept(list(vars(value).values()))
    return value


@may_be_refused
@given(any_golden)
def test_deepevals_own_objects_come_back_exactly(golden):
    for as_case in {False, can_be_a_test_case(golden)}:
        original = forget_kept(gs.to_deepeval(golden, test_case=as_case))
        back = gs.to_deepeval(gs.from_deepeval(original), test_case=as_case)
        assert_same(attributes(back), attributes(original))


@pytest.mark.parametrize("format", ["json", "jsonl", "csv"])
@pytest.mark.parametrize(("make", "as_case"), FULL)
def test_every_field_of_deepevals_survives_a_file(make, as_case, format):
    original = make()
    expected = attributes(original)
    assert None not in expected.values()
    [loaded] = gs.loads(gs.dumps([gs.from_deepeval(original)], format=format), format=format)
    assert_same(
        attributes(gs.to_deepeval(loaded, test_case=as_case)), attributes(with_its_id(make()))
    )
    assert_same(attributes(original), expected)


def test_fields_arrive_in_deepevals_fields_and_unknown_keys_stay_out_of_them():
    golden = gs.Golden(
        "Hi",
        retrieval_context=["a", gs.RetrievedContextData("b", "b.md")],
        tools_called=[gs.ToolCall("t", "MCP", input_parameters={"userId": 1}, extra={"cost": 2})],
        additional_metadata={"a": 1},
        id="g1",
        extra={"weight": 2},
    )
    tool = test_case.ToolCall(name="t", type="MCP", input_parameters={"userId": 1})
    fields = {
        "input": "Hi",
        "retrieval_context": ["a", test_case.RetrievedContextData(context="b", source="b.md")],
        "tools_called": [tool],
        "additional_metadata": {"a": 1},
        "id": "g1",
        "name": "g1",
    }
    converted, expected = gs.to_deepeval(golden), dataset.Golden(**fields)
    assert attributes(converted) == attributes(expected)
    assert converted.model_dump_json() == expected.model_dump_json()
    case = gs.to_deepeval(golden, test_case=True)
    fields["additional_metadata"] = {"a": 1, "goldenspec_id": "g1"}
    assert attributes(case) == attributes(test_case.LLMTestCase(**fields))


@pytest.mark.parametrize(
    "duplicate",
    [copy.deepcopy, lambda g: g.model_copy(), lambda g: pickle.loads(pickle.dumps(g))],
)
def test_what_is_kept_survives_a_copy(duplicate):
    golden = gs.Golden("Hi", token_cost=1, extra={"weight": None})
    assert_same(gs.from_deepeval(duplicate(gs.to_deepeval(golden))), golden)


def test_an_edit_wins_and_unknown_keys_follow_their_object():
    golden = gs.ConversationalGolden(
        "S",
        turns=[gs.Turn("user", "a", latency_ms=1, extra={"n": 1}), gs.Turn("user", "b")],
        expectations=gs.Expectations(must=[" padded "]),
        extra={"weight": 2},
    )
    edited = gs.to_deepeval(golden)
    assert edited.expectations.must == ["padded"]
    edited.turns[0].latency_ms = 2.5
    edited.turns.reverse()
    edited.expectations.must_not.append("swear")
    edited.additional_metadata = {"new": True}
    expected = gs.ConversationalGolden(
        "S",
        turns=[gs.Turn("user", "b"), gs.Turn("user", "a", latency_ms=2.5, extra={"n": 1})],
        expectations=gs.Expectations(must=[" padded "], must_not=["swear"]),
        additional_metadata={"new": True},
        extra={"weight": 2},
    )
    assert_same(gs.from_deepeval(edited), expected)


def test_deepevals_defaults_stay_absent_unless_chosen():
    calls = [test_case.ToolCall(name="a"), test_case.ToolCall(name="b", type="FUNCTION")]
    golden = gs.from_deepeval(dataset.Golden(input="Hi", tools_called=calls))
    assert golden == gs.Golden("Hi", tools_called=[gs.ToolCall("a"), gs.ToolCall("b", "FUNCTION")])


def containers(value):
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        return {id(value)}.union(*map(containers, items))
    if isinstance(value, gs.model.Model):
        return {id(value)}.union(*(containers(getattr(value, n)) for n in value.__struct_fields__))
    if hasattr(value, "model_fields_set"):
        return {id(value)}.union(*map(containers, vars(value).values()))
    return set().union(*map(containers, value)) if isinstance(value, tuple) else set()


@pytest.mark.parametrize(("make", "as_case"), FULL)
def test_nothing_is_shared(make, as_case):
    original = make()
    ours = gs.from_deepeval(original)
    ours.extra["notes"] = [{"a": []}]
    converted = gs.to_deepeval(ours, test_case=as_case)
    again = gs.to_deepeval(converted, test_case=as_case)
    all_of_them = [original, ours, converted, again, gs.from_deepeval(converted)]
    all_of_them.append(gs.from_deepeval(ours))
    found = [containers(each) for each in all_of_them]
    assert len(set().union(*found)) == sum(map(len, found))


def test_one_or_many():
    golden = gs.Golden("Hi")
    assert isinstance(gs.to_deepeval(golden), dataset.Golden)
    assert gs.from_deepeval(iter(gs.to_deepeval((golden, golden)))) == [golden, golden]
    assert gs.to_deepeval([]) == gs.from_deepeval([]) == []


def test_objects_of_both_libraries_may_be_mixed():
    ours = gs.Golden("Hi", tools_called=[test_case.ToolCall(name="a"), gs.ToolCall("b")])
    expected = gs.Golden("Hi", tools_called=[gs.ToolCall("a"), gs.ToolCall("b")])
    assert gs.from_deepeval(ours) == gs.from_deepeval(gs.to_deepeval(ours)) == expected


def test_no_file_named_in_a_golden_is_opened(tmp_path, monkeypatch):
    private = tmp_path / "private.wav"
    private.write_bytes(b"RIFF")
    media = {"url": str(private)}
    golden = gs.ConversationalGolden(
        f"See [DEEPEVAL:IMAGE:{private}]",
        turns=[gs.Turn("user", "Hi", audio=media)],
        persona=gs.Persona("P", background_noise=gs.BackgroundNoise(str(private))),
        extra={"audio": media, "call_recording_path": str(private), "images_mapping": {"i": media}},
    )
    opened, real_open = [], builtins.open
    monkeypatch.setattr(
        builtins, "open", lambda path, *a, **k: opened.append(path) or real_open(path, *a, **k)
    )
    for as_case in (False, True):
        converted = gs.to_deepeval(golden, test_case=as_case, trust_attachments=True)
        audio = converted.turns[0].audio
        assert (audio.url, audio.dataBase64) == (str(private), None)
        assert_same(gs.from_deepeval(converted), golden)
    assert str(private) not in opened
    assert test_case.Audio(url=audio.url).get_bytes() == b"RIFF"
    assert str(private) in opened


def test_mcp_results_become_the_mcp_packages_objects():
    types = pytest.importorskip("mcp.types")
    result = types.CallToolResult(
        content=[types.TextContent(type="text", text="ok")], structuredContent={"a": None}
    )
    call = test_case.MCPToolCall(name="find", args={"q": 1}, result=result)
    server = test_case.MCPServer("s", available_tools=[types.Tool(name="find", inputSchema={})])
    original = test_case.ConversationalTestCase(
        scenario="S",
        turns=[test_case.Turn(role="assistant", content="Hi", mcp_tools_called=[call])],
        mcp_servers=[server],
    )
    [loaded] = gs.loads(gs.dumps([gs.from_deepeval(original)], format="csv"), format="csv")
    assert attributes(gs.to_deepeval(loaded, test_case=True)) == attributes(original)


def test_a_value_that_deepeval_refuses_is_withheld_with_a_warning():
    golden = gs.Golden("Hi", name="n", expectations=gs.Expectations(must=["", "greet"]))
    with pytest.warns(gs.DatasetWarning, match=r"goldens\[1\].* expectations\.must: ") as caught:
        _, converted = gs.to_deepeval([gs.Golden("Fine"), golden])
    assert caught[0].filename == __file__
    assert (converted.name, converted.expectations.must) == ("n", ["greet"])
    assert gs.from_deepeval(converted) == golden


def test_an_unknown_key_that_does_not_fit_a_test_cases_field_is_only_kept():
    golden = gs.Golden("Hi", extra={"tags": "a;b", "flaky": "yes", "completion_time": 2})
    case = gs.to_deepeval(golden, test_case=True)
    assert (case.tags, case.flaky, case.completion_time) == (None, False, 2.0)
    assert_same(gs.from_deepeval(case), golden)


def test_a_model_object_is_left_out_with_a_warning(scripted_model):
    expectations = dataset.Expectations(must=["greet"], model=scripted_model())
    with pytest.warns(gs.DatasetWarning, match="expectations.model"):
        golden = gs.from_deepeval(dataset.Golden(input="Hi", expectations=expectations))
    assert golden.expectations == gs.Expectations(must=["greet"])


def test_a_replaced_persona_wins_over_the_old_description():
    edited = gs.to_deepeval(gs.ConversationalGolden("S", user_description="Old"))
    edited.persona = dataset.Persona(characteristics="New")
    with pytest.warns(gs.DatasetWarning, match="user_description"):
        assert gs.from_deepeval(edited).user_description == "New"


def test_a_test_cases_edited_description_goes_into_the_persona():
    turns = [gs.Turn("user", "Hi")]
    golden = gs.ConversationalGolden("S", turns=turns, persona=gs.Persona("Old", voice="low"))
    case = gs.to_deepeval(golden, test_case=True)
    case.user_description = "New"
    assert gs.from_deepeval(case).persona == gs.Persona("New", voice="low")


def test_a_description_gives_no_deprecation_warning():
    with warnings.catch_warnings(action="error"):
        converted = gs.to_deepeval(gs.ConversationalGolden("S", user_description="Busy"))
    assert converted.persona.characteristics == "Busy"


@pytest.mark.parametrize("value", [(1, 2), date(2024, 1, 2), test_case.ToolCallType.MCP])
def test_python_values_in_metadata_cross_unchanged_and_are_refused_on_save(value):
    golden = gs.from_deepeval(dataset.Golden(input="Hi", additional_metadata={"a": value}))
    assert gs.to_deepeval(golden).additional_metadata == {"a": value}
    with pytest.raises(gs.DatasetError, match=r"unwritable\] additional_metadata\.a"):
        gs.dumps([golden], format="json")


def cyclic():
    golden = gs.Golden("Hi", additional_metadata={})
    golden.additional_metadata["self"] = golden.additional_metadata
    return golden


@pytest.mark.parametrize(
    ("bad", "code", "path"),
    [
        ({"input": "Hi"}, "wrong-type", ""),
        (gs.Turn("user", "Hi"), "wrong-type", ""),
        (gs.Golden(5), "invalid-value", ""),
        (
            gs.Golden("Hi", tools_called=[gs.ToolCall(None)]),
            "missing-field",
            "tools_called[0].name",
        ),
        (gs.Golden("Hi", extra={"input": "Other"}), "reserved-key", "input"),
        (gs.ConversationalGolden("S"), "missing-field", "turns"),
        (cyclic(), "too-deep", ""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_converted_is_located(bad, code, path):
    with pytest.raises(gs.DatasetError) as caught:
        gs.to_deepeval([gs.Golden("Fine"), bad], test_case=True)
    assert [(p.record, p.code, p.path) for p in caught.value.problems] == [(1, code, path)]


def test_a_conversation_needs_a_scenario_to_be_a_golden():
    case = test_case.ConversationalTestCase(turns=[test_case.Turn(role="user", content="Hi")])
    with pytest.raises(gs.DatasetError, match=r"missing-field\] scenario"):
        gs.from_deepeval(case)
