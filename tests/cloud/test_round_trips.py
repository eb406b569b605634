"""Push then pull loses nothing, and an edit on the service wins."""

import copy
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import goldenspec as gs
from cloud.loopback import SCHEMA, holding
from goldenspec import ConversationalGolden, Golden, Persona, ToolCall, Turn
from goldenspec import RetrievedContextData as Sourced
from goldenspec.cloud.images import IMAGES_KEY
from goldenspec.cloud.notes import API_FIELDS
from goldenspec.cloud.wire import NOTE_KEY, SERVICE_ONLY, camel_case, to_wire
from goldenspec.strategies import datasets, json_values
from support import assert_same

resets_the_service = settings(suppress_health_check=list(HealthCheck))
odd_on_purpose = pytest.mark.filterwarnings("ignore::goldenspec.DatasetWarning")

A_NOTE = to_wire([Golden("Hi", name="stale")])[0]["additionalMetadata"][NOTE_KEY]
METADATA = st.one_of(
    st.sampled_from([None, {}, {NOTE_KEY: A_NOTE}, {NOTE_KEY: None, "n": 1.0}]),
    st.fixed_dictionaries({NOTE_KEY: json_values()}),
)
KEYS_THE_SERVICE_USES = st.dictionaries(
    st.sampled_from([*SERVICE_ONLY, IMAGES_KEY, "images_mapping", "finalized", "createdAt"]),
    st.sampled_from([None, [], ["a"], {"1": {"url": "u", "local": False}}]) | json_values(),
)


def there_and_back(client, goldens):
    client.push("set", goldens)
    return client.pull("set", fill_ids=False).goldens


@odd_on_purpose
@resets_the_service
@given(datasets(min_size=1))
def test_push_then_pull_is_lossless(service, client, goldens):
    service.reset()
    before = copy.deepcopy(goldens)
    assert_same(there_and_back(client, goldens), before)
    assert_same(goldens, before)


@odd_on_purpose
@resets_the_service
@given(datasets(min_size=1, max_size=1), METADATA, KEYS_THE_SERVICE_USES)
def test_a_users_keys_may_be_ours_or_the_services(service, client, goldens, metadata, extra):
    service.reset()
    goldens[0].additional_metadata = metadata
    goldens[0].extra = extra
    assert_same(there_and_back(client, goldens), goldens)


@pytest.mark.parametrize("name", [None, "noted"])
@pytest.mark.parametrize("metadata", [None, {}, {"userId": 1.0}, {NOTE_KEY: A_NOTE}])
def test_metadata_stays_absent_empty_or_the_users(client, metadata, name):
    goldens = [Golden("Hi", name=name, additional_metadata=metadata)]
    assert_same(there_and_back(client, goldens), goldens)


def test_a_chunk_that_looks_like_a_marker_stays_text(service, client):
    chunks = ["deepeval_source=s,deepeval_context=c"]
    goldens = [Golden("Hi", retrieval_context=chunks)]
    assert_same(there_and_back(client, goldens), goldens)
    assert service.goldens("set")[0]["retrievalContext"] == chunks


def test_what_has_a_place_is_sent_in_it_with_the_users_keys_untouched(service, client):
    tool = ToolCall("find", input_parameters={"user_id": 1, "orderId": 2}, output={"a_b": 3})
    client.push("set", [Golden("Hi", expected_tools=[tool], custom_column_key_values={"a_B": "c"})])
    sent_tool = {"name": "find", "inputParameters": tool.input_parameters, "output": {"a_b": 3}}
    sent = {"input": "Hi", "expectedTools": [sent_tool], "customColumnKeyValues": {"a_B": "c"}}
    assert service.requests[0].body == {"finalized": True, "goldens": [sent]}


def test_labels_and_expected_tools_are_sent_as_fields(service, client):
    labels, tools = {"risk_area": ["a", "b"]}, [ToolCall("find", turn=0)]
    sent = {"expectedLabels": labels, "expectedTools": [{"name": "find", "turn": 0}]}
    for model, key in {Golden: "input", ConversationalGolden: "scenario"}.items():
        client.push(key, [model("Hi", expected_labels=labels, expected_tools=tools)])
        assert [{key: "Hi", **sent}] in service.requests[-1].body.values()


def test_the_codec_uses_every_place_in_the_schema():
    ours = [{camel_case(name) for name in fields} for fields in API_FIELDS.values()]
    for definition in SCHEMA["$defs"].values():
        assert definition["properties"].keys() - {*SERVICE_ONLY, IMAGES_KEY} in ours


def edited(service, client, golden, edit):
    client.push("set", [golden])
    edit(service.goldens("set")[0])
    return client.pull("set", fill_ids=False).goldens[0]


def test_edited_fields_win_and_the_rest_is_restored(service, client):
    expectations = gs.Expectations(must=["a"], model="judge")
    golden = Golden(
        "Hi", id="q1", token_cost=1.0, expectations=expectations, additional_metadata={"n": 1.0}
    )

    def edit(stored):
        stored.update(input="Hello", tokenCost=2, name="named there")
        stored["expectations"]["mustNot"] = ["b"]
        stored["additionalMetadata"]["n"] = True

    expected = Golden(
        "Hello",
        id="q1",
        name="named there",
        token_cost=2,
        expectations=gs.Expectations(must=["a"], must_not=["b"], model="judge"),
        additional_metadata={"n": True},
    )
    assert_same(edited(service, client, golden, edit), expected)


@pytest.mark.parametrize(("tags", "extra"), [(["b"], {"tags": ["b"]}), ([], {})])
def test_edited_tags_win(service, client, tags, extra):
    golden = Golden("Hi", extra={"tags": ["a"]})
    assert edited(service, client, golden, lambda stored: stored.update(tags=tags)).extra == extra
    assert service.requests[0].body["goldens"][0]["tags"] == ["a"]


def test_an_edited_description_is_the_personas(service, client):
    golden = ConversationalGolden("Refund", persona=Persona("Calm", voice="alto"))
    pulled = edited(service, client, golden, lambda stored: stored.update(userDescription="Angry"))
    assert pulled == ConversationalGolden("Refund", persona=Persona("Angry", voice="alto"))


def test_a_removed_description_takes_the_persona_and_says_so(service, client):
    golden = ConversationalGolden("Refund", persona=Persona("Calm", voice="alto"))
    with pytest.warns(gs.DatasetWarning, match=r'set: goldens\[0\].* persona: .* lost "voice"'):
        pulled = edited(service, client, golden, lambda stored: stored.pop("userDescription"))
    assert pulled == ConversationalGolden("Refund")


def chunks_of(text):
    return [Sourced(word[0], word[1]) if word[1:] else word for word in text.split()]


@odd_on_purpose
@pytest.mark.parametrize(
    ("pushed", "on_the_service", "pulled"),
    [
        ("a1 b2 c", "c b a", "c b2 a1"),
        ("a1 b2", "b", "b2"),
        ("a1 b2", "x b", "x b2"),
        ("a1 b2", "x a b", "x a1 b2"),
        ("a1 b2", "a a", "a1 a"),
        ("a1 b2", "", ""),
        ("a1 a2 a", "a a a", "a1 a2 a"),
        ("a1 a2 b3", "a a x", "a1 a2 x"),
        ("a1 a2", "a", "a"),
        ("a1 a", "a", "a"),
        ("a1 a1", "a", "a1"),
        ("a1 a2 b3", "b a a", "b3 a a"),
    ],
)
def test_a_source_follows_its_own_chunk(service, client, pushed, on_the_service, pulled):
    golden = Golden("Hi", retrieval_context=chunks_of(pushed))
    change = {"retrievalContext": on_the_service.split()}
    result = edited(service, client, golden, lambda stored: stored.update(change))
    assert result.retrieval_context == chunks_of(pulled)


def numbered_turn(n):
    tools = [
        ToolCall("find", input_parameters={"page": i}, extra={"step": 10 * n + i}) for i in range(2)
    ]
    chunks = [Sourced("same text", f"{n}.md")]
    return Turn("user", f"said {n}", latency_ms=n, tools_called=tools, retrieval_context=chunks)


@odd_on_purpose
@resets_the_service
@given(st.lists(st.integers(0, 3), unique=True), st.lists(st.integers(0, 1), unique=True))
def test_reordered_and_deleted_turns_and_tools_keep_their_own(service, client, order, tool_order):
    service.reset()
    turns = [numbered_turn(n) for n in range(4)]

    def edit(stored):
        stored["turns"] = [stored["turns"][n] for n in order]
        for turn in stored["turns"]:
            turn["toolsCalled"] = [turn["toolsCalled"][i] for i in tool_order]

    pulled = edited(service, client, ConversationalGolden("Chat", turns=turns), edit)
    for turn in turns:
        turn.tools_called = [turn.tools_called[i] for i in tool_order]
    assert_same(pulled.turns, [turns[n] for n in order])


def test_turns_that_say_the_same_are_told_apart_by_their_tools(service, client):
    turns = [Turn("user", "Yes", latency_ms=n, tools_called=[ToolCall(f"t{n}")]) for n in (1, 2)]
    golden = ConversationalGolden("Chat", turns=turns)
    assert edited(service, client, golden, lambda s: s["turns"].reverse()).turns == turns[::-1]


def test_a_rewritten_turn_gets_nothing_restored_and_says_so(service, client):
    golden = ConversationalGolden("Chat", turns=[numbered_turn(1), numbered_turn(2)])
    with pytest.warns(gs.DatasetWarning, match=r'turns\[0\]: .* "latency_ms", "source", "step"'):
        pulled = edited(service, client, golden, lambda s: s["turns"][0].update(content="New"))
    assert (pulled.turns[0].latency_ms, pulled.turns[0].retrieval_context) == (None, ["same text"])
    assert pulled.turns[1] == numbered_turn(2)


@pytest.mark.parametrize("value", ["mine", {"version": 1}, '{"version": 2}', A_NOTE[:-1]])
def test_anything_else_under_our_key_is_left_in_the_metadata(service, client, value):
    service.faults = [holding(goldens=[{"input": "Hi", "additionalMetadata": {NOTE_KEY: value}}])]
    assert client.pull("set").goldens == [Golden("Hi", additional_metadata={NOTE_KEY: value})]


def test_the_note_cannot_change_a_field_that_the_service_holds(service, client):
    note = json.dumps({"version": 1, "keep": {"input": "x"}, "exact": {"input": "Bye"}})
    record = {"input": "Hi", "additionalMetadata": {NOTE_KEY: note}}
    service.faults = [holding(goldens=[record])]
    assert client.pull("set").goldens == [Golden("Hi")]


def test_unknown_reply_fields_are_tolerated_and_the_published_ones_kept(service, client):
    turn = {"id": "t1", "role": "user", "content": "Hi", "order": 0}
    record = {"id": "g1", "scenario": "Chat", "turns": [turn], "tags": ["a"], "datasetId": "d"}
    service.faults = [holding(goldens=[], conversationalGoldens=[record], owner="x")]
    expected = ConversationalGolden("Chat", turns=[Turn("user", "Hi")], id="g1")
    expected.extra = {"tags": ["a"]}
    assert client.pull("set").goldens == [expected]
