"""DeepEval's own client shares the loopback server with ours."""

import pytest

import goldenspec as gs
from cloud.loopback import KEY
from support import assert_same


@pytest.fixture
def theirs(service, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dataset = pytest.importorskip("deepeval.dataset")
    # Its settings are cached, so the address is fixed here, where no default can replace it.
    monkeypatch.setattr("deepeval.confident.api.get_base_api_url", lambda: service.url)
    monkeypatch.setattr("deepeval.dataset.dataset.open_browser", lambda _: None)
    return dataset.EvaluationDataset(confident_api_key=KEY)


TOOL = gs.ToolCall("find", type="FUNCTION", input_parameters={"page": 1}, output=["a"])
SINGLE = gs.Golden(
    "Fees?",
    id="q1",
    name="fees",
    expected_output="2%",
    retrieval_context=[gs.RetrievedContextData("2% abroad", "fees.md")],
    expected_tools=[TOOL],
    token_cost=0.25,
    additional_metadata={"teamName": "cards"},
    expectations=gs.Expectations(must_not=["Guess"], model="judge"),
    extra={"weight": 1.0},
)
TURN = gs.Turn("user", "Hi", user_id="u1", tools_called=[TOOL], latency_ms=5, metadata={"aB": 1})
MULTI = gs.ConversationalGolden("Refund", persona=gs.Persona("Calm", voice="alto"), turns=[TURN])


def test_deepeval_reads_our_single_turn_goldens(client, theirs):
    client.push("set", [SINGLE])
    theirs.pull("set")
    [golden] = theirs.goldens
    assert (golden.input, golden.expected_output, golden.token_cost) == ("Fees?", "2%", 0.25)
    assert golden.retrieval_context == ["2% abroad"]
    assert golden.expected_tools[0].input_parameters == {"page": 1}
    assert golden.expectations.must_not == ["Guess"]
    assert golden.additional_metadata["teamName"] == "cards"


def test_deepeval_reads_our_multi_turn_goldens(client, theirs):
    client.push("set", [MULTI])
    theirs.pull("set")
    [golden] = theirs.goldens
    [turn] = golden.turns
    assert (golden.scenario, golden.persona.characteristics) == ("Refund", "Calm")
    assert (turn.user_id, turn.metadata, turn.tools_called[0].output) == ("u1", {"aB": 1}, ["a"])


@pytest.mark.parametrize("golden", [SINGLE, MULTI])
def test_our_note_outlasts_an_edit_made_with_deepeval(client, theirs, golden):
    client.push("set", [golden])
    theirs.pull("set")
    theirs.goldens[0].comments = "Reviewed"
    theirs.update_golden(theirs.goldens[0])
    [pulled] = client.pull("set", fill_ids=False).goldens
    assert_same(gs.to_dict(pulled), gs.to_dict(golden) | {"comments": "Reviewed"})


def test_we_read_deepevals_goldens(client, theirs):
    from deepeval.dataset import ConversationalGolden, Golden
    from deepeval.test_case import ToolCall, Turn

    tool = {"name": "find", "type": "FUNCTION", "input_parameters": {"userId": 1}}
    single = {"input": "Hi", "context": ["a|b"], "input_token_count": 3, "source_file": "a.md"}
    turn = {"role": "user", "content": "Hi", "user_id": "u1", "retrieval_context": ["c"]}
    theirs.add_golden(Golden(**single, tools_called=[ToolCall(**tool)]))
    theirs.push("single")
    theirs.queue("multi", [ConversationalGolden(scenario="Chat", turns=[Turn(**turn)])])
    pulled = client.pull("single", fill_ids=False).goldens
    assert_same(pulled, [gs.from_dict(single | {"tools_called": [tool]})])
    pulled = client.pull("multi", finalized=False, fill_ids=False).goldens
    assert_same(pulled, [gs.from_dict({"scenario": "Chat", "turns": [turn]})])


def test_both_clients_make_the_same_requests(service, client, theirs):
    def requests_of(calls, delete_golden):
        service.reset()
        client.push("set", [gs.Golden("a")])
        calls.pull("set", version=None)
        calls.create_version("set")
        calls.get_versions("set")
        delete_golden(service.goldens("set")[0]["id"])
        calls.delete("set")
        return [(request.method, request.target, request.body) for request in service.requests]

    ours = requests_of(client, lambda found: client.delete_golden("set", "", service_id=found))
    assert ours == requests_of(theirs, theirs.delete_golden)


def test_both_clients_send_the_same_images(service, client, theirs, tmp_path):
    from deepeval.dataset import ConversationalGolden, Golden
    from deepeval.test_case import MLLMImage, Turn

    (tmp_path / "a.png").write_bytes(b"a picture")
    local, remote = MLLMImage(url="a.png"), MLLMImage(url="https://example.com/a.pdf")
    inline = MLLMImage(dataBase64="AA==", mimeType="image/png")
    turn = Turn(role="user", content=f"{remote}", retrieval_context=[f"{inline}"])
    for kind, golden in {
        "goldens": Golden(input=f"{local}", expected_output=f"{remote}", context=[f"{inline}"]),
        "conversationalGoldens": ConversationalGolden(scenario=f"{local}", turns=[turn]),
    }.items():
        client.queue(kind, gs.EvaluationDataset([golden]).goldens)
        theirs.queue(kind, [golden])
        client.queue(
            kind, gs.EvaluationDataset([golden]).goldens
        )  # DeepEval has set its images_mapping by now
        before, sent, after = (r.body[kind][0]["imagesMapping"] for r in service.requests[-3:])
        assert before == sent == after
        assert len(sent) == 3


def test_deepeval_reads_our_labels_and_expected_tools(client, theirs):
    labels, tools = {"topic": "refunds"}, [gs.ToolCall("refund", turn=1)]
    client.push(
        "set", [gs.ConversationalGolden("Hi", expected_labels=labels, expected_tools=tools)]
    )
    theirs.pull("set")
    [golden] = theirs.goldens
    assert golden.expected_labels == labels
    if "expected_tools" in type(golden).model_fields:  # 4.3.1 has none
        assert [(tool.name, tool.turn) for tool in golden.expected_tools] == [("refund", 1)]


def test_a_blank_scenario_does_not_fail_a_pull(client, theirs):
    from deepeval.dataset import ConversationalGolden
    from deepeval.test_case import Turn

    turns = [Turn(role="user", content="Hi")]
    goldens = [ConversationalGolden(scenario=text, turns=turns) for text in ("Chat", "")]
    theirs.queue("set", goldens)
    with pytest.warns(gs.DatasetWarning, match=r"goldens\[1\].*scenario is empty"):
        pulled = client.pull("set", finalized=False, fill_ids=False).goldens
    ours = [gs.Turn("user", "Hi")]
    assert pulled == [gs.ConversationalGolden(text, turns=ours) for text in ("Chat", " ")]
