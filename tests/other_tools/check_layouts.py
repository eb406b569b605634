"""Each tool's own code reads what we write, and writes what we read.

scripts/test_other_tools.sh runs this file. Its name keeps it out of the ordinary suite.
"""

import json
import subprocess
from datetime import UTC, datetime
from uuid import uuid4

import pytest
import yaml
from inspect_ai.dataset import Sample, json_dataset
from inspect_ai.model import ChatMessageSystem, ChatMessageUser
from langfuse.api import CreateDatasetItemRequest, DatasetItem
from langfuse.api.core.pydantic_utilities import parse_obj_as
from langsmith.schemas import Example, ExampleCreate
from mlflow.entities.dataset_record import DatasetRecord
from openai.types.chat import ChatCompletionMessageParam
from pydantic import TypeAdapter
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EqualsExpected
from ragas import EvaluationDataset, MultiTurnSample, SingleTurnSample
from ragas.messages import AIMessage, HumanMessage, ToolCall, ToolMessage

import goldenspec as gs

GOLDENS = [
    gs.Golden(
        "Is it 1.10?\nOr not",
        id="q1",
        name="twice",
        actual_output="007",
        expected_output="no",
        context=["a|b"],
        retrieval_context=["plain", gs.RetrievedContextData("sourced", "atlas.pdf")],
        additional_metadata={"level": 1},
        extra={"rubrics": 5, "choices": 5, "split": 5, "status": "draft", "evaluators": 5},
    ),
    gs.Golden("Bare", name="twice"),
]
CALL = gs.ToolCall("weather", input_parameters={"city": "Oslo"}, output="Rain")
CHAT = gs.ConversationalGolden(
    "Planning a walk",
    expected_outcome="Takes a coat",
    expected_tools=[gs.ToolCall("weather")],
    turns=[
        gs.Turn("user", "Weather?"),
        gs.Turn("assistant", "", tools_called=[CALL]),
        gs.Turn("assistant", "Wet."),
    ],
)
FIRST = GOLDENS[0]
NOW = datetime(2025, 1, 1, tzinfo=UTC)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(goldens, layout, path="ours.jsonl"):
    gs.save(goldens, path, layout=layout)
    assert gs.load(path, layout=layout) == goldens
    return path


def lines(goldens, layout):
    with open(saved(goldens, layout), encoding="utf-8") as file:
        return list(map(json.loads, file))


def texts(goldens):
    return [(golden.input, golden.expected_output) for golden in goldens]


def test_ragas_reads_single_turn_goldens():
    first, bare = EvaluationDataset.from_jsonl(saved(GOLDENS, "ragas")).samples
    assert bare == SingleTurnSample(user_input="Bare")
    assert first == SingleTurnSample(
        user_input=FIRST.input,
        response="007",
        reference="no",
        reference_contexts=["a|b"],
        retrieved_contexts=["plain", "sourced"],
    )


RAGAS_CHAT = MultiTurnSample(
    user_input=[
        HumanMessage(content="Weather?"),
        AIMessage(content="", tool_calls=[ToolCall(name="weather", args={"city": "Oslo"})]),
        ToolMessage(content="Rain"),
        AIMessage(content="Wet."),
    ],
    reference="Takes a coat",
    reference_tool_calls=[ToolCall(name="weather", args={})],
)


def test_ragas_reads_a_conversation():
    assert EvaluationDataset.from_jsonl(saved([CHAT], "ragas")).samples == [RAGAS_CHAT]


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_a_file_from_ragas_returns_to_it(format):
    sample = SingleTurnSample(user_input="Q?", reference="A", retrieved_contexts=["a|b", "it's"])
    getattr(EvaluationDataset([sample, sample]), f"to_{format}")(f"theirs.{format}")
    goldens = gs.load(f"theirs.{format}")
    assert goldens == [gs.Golden("Q?", expected_output="A", retrieval_context=["a|b", "it's"])] * 2
    assert EvaluationDataset.from_jsonl(saved(goldens, "ragas")).samples == [sample, sample]


def test_a_conversation_from_ragas_returns_to_it():
    EvaluationDataset([RAGAS_CHAT] * 2).to_jsonl("theirs.jsonl")
    goldens = gs.load("theirs.jsonl")
    assert goldens[0].turns[1].tools_called == [CALL]
    assert EvaluationDataset.from_jsonl(saved(goldens, "ragas")).samples == [RAGAS_CHAT] * 2


@pytest.mark.parametrize("path", ["ours.json", "ours.jsonl"])
def test_inspect_reads_single_turn_goldens(path):
    first, bare = json_dataset(saved(GOLDENS, "inspect", path))
    assert (first.input, first.target, first.id, first.choices) == (FIRST.input, "no", "q1", None)
    assert (first.metadata["level"], bare.input, bare.target) == (1, "Bare", "")


def test_inspect_reads_a_conversation():
    (sample,) = json_dataset(saved([CHAT], "inspect"))
    assert [message.text for message in sample.input] == ["Weather?", "", "Rain", "Wet."]
    (call,) = sample.input[1].tool_calls
    assert (call.function, call.arguments) == ("weather", {"city": "Oslo"})
    assert sample.input[2].tool_call_id == call.id


def test_a_sample_from_inspect_returns_to_it():
    messages = [ChatMessageSystem(content="Be brief."), ChatMessageUser(content="Q?")]
    record = Sample(messages, target=["A", "B"], choices=["A", "C"], id="s").model_dump_json()
    goldens = gs.loads(f"{record}\n{record}", format="jsonl")[:1]
    assert texts(goldens) == [("Q?", "A")]
    (sample,) = json_dataset(saved(goldens, "inspect"))
    assert [message.text for message in sample.input] == ["Be brief.", "Q?"]
    assert (sample.target, sample.choices, sample.id) == (["A", "B"], ["A", "C"], "s")


@pytest.mark.filterwarnings("ignore:'outputs' is deprecated")
def test_langsmith_reads_goldens():
    first, bare = (ExampleCreate(**record) for record in lines(GOLDENS, "langsmith"))
    assert (first.inputs, bare.inputs) == ({"question": FIRST.input}, {"question": "Bare"})
    assert first.model_dump(by_alias=True)["outputs"] == {"answer": "no"}
    assert first.metadata["level"] == 1


def test_an_example_from_langsmith_returns_to_it():
    example = Example(
        id=uuid4(),
        dataset_id=uuid4(),
        created_at=NOW,
        inputs={"question": "Q?", "user": 7},
        outputs={"answer": "A"},
        metadata={"level": 1},
    )
    goldens = gs.loads(f"[{example.model_dump_json()}]", format="json")
    assert texts(goldens) == [("Q?", "A")]
    (record,) = lines(goldens, "langsmith")
    del record["metadata"]["goldenspec"]
    assert Example(**record) == example


def test_langfuse_reads_goldens():
    records = lines(GOLDENS, "langfuse")
    first, bare = (
        parse_obj_as(CreateDatasetItemRequest, {"datasetName": "d"} | r) for r in records
    )
    assert (first.input, first.expected_output, first.id) == (FIRST.input, "no", "q1")
    assert (first.metadata["level"], first.status, bare.input) == (1, None, "Bare")


def test_an_item_from_langfuse_returns_to_it():
    item = DatasetItem(
        id="i",
        status="ACTIVE",
        input={"question": "Q?"},
        expected_output={"answer": "A", "sure": True},
        metadata={"level": 1},
        dataset_id="d",
        dataset_name="n",
        created_at=NOW,
        updated_at=NOW,
        media_references=[],
    )
    goldens = gs.loads(json.dumps([item.dict()], default=datetime.isoformat), format="json")
    assert texts(goldens) == [("Q?", "A")]
    (record,) = lines(goldens, "langfuse")
    del record["metadata"]["goldenspec"]
    assert parse_obj_as(DatasetItem, record) == item


@pytest.mark.parametrize("path", ["ours.json", "ours.yaml"])
def test_pydantic_evals_reads_goldens(path):
    first, bare = Dataset[str, str, dict].from_file(saved(GOLDENS, "pydantic-evals", path)).cases
    assert (first.name, first.inputs, first.expected_output) == ("twice", FIRST.input, "no")
    assert (first.metadata["level"], bare.inputs, bare.name) == (1, "Bare", None)


@pytest.mark.parametrize("format", ["json", "yaml"])
def test_a_file_from_pydantic_evals_returns_to_it(format):
    dataset = Dataset[dict, str, dict]
    case = Case(
        name="c", inputs={"query": "Q?"}, expected_output="A", evaluators=[EqualsExpected()]
    )
    dataset(name="d", cases=[case]).to_file(f"theirs.{format}")
    goldens = gs.load(f"theirs.{format}")
    assert texts(goldens) == [("Q?", "A")]
    (back,) = dataset.from_file(saved(goldens, "pydantic-evals", f"ours.{format}")).cases
    back.metadata = None
    assert back == case


def test_openai_accepts_the_messages():
    (chat,) = lines([CHAT], "openai-chat")
    adapter = TypeAdapter(list[ChatCompletionMessageParam])
    _, calling, result, _ = adapter.validate_python(chat["messages"])
    (call,) = calling["tool_calls"]
    assert json.loads(call["function"]["arguments"]) == {"city": "Oslo"}
    assert result == {"role": "tool", "content": "Rain", "tool_call_id": call["id"]}
    first, _ = lines(GOLDENS, "openai-chat")
    said = [(m["role"], m["content"]) for m in adapter.validate_python(first["messages"])]
    assert said == [("user", FIRST.input), ("assistant", "no")]


def test_a_record_from_mlflow_is_read():
    record = DatasetRecord(
        dataset_id="d",
        dataset_record_id="r",
        created_time=0,
        last_update_time=0,
        inputs={"question": "Q?"},
        outputs={"response": "B"},
        expectations={"expected_response": "A"},
    )
    (golden,) = gs.loads(json.dumps([record.to_dict()]), format="json")
    assert (golden.input, golden.expected_output, golden.actual_output) == ("Q?", "A", "B")


RENDER = """
const nunjucks = require("nunjucks").configure({autoescape: false});
const templates = JSON.parse(require("fs").readFileSync(0));
console.log(JSON.stringify(templates.map((template) => nunjucks.renderString(template, {}))));
"""


def test_promptfoos_template_engine_gives_the_text_back():
    marks = ["{", "}", "%", "#", " a ", "\n", "{{ 7*7 }}", "{% raw %}", "file://", '{{ "{" }}']
    wanted = [a + b + c for a in marks for b in marks for c in marks]
    goldens = [gs.Golden(text, expected_output=text) for text in wanted]
    with open(saved(goldens, "promptfoo", "ours.yaml"), encoding="utf-8") as file:
        tests = yaml.safe_load(file)
    templates = [test["vars"]["question"] for test in tests]
    assert templates == [test["assert"][0]["value"] for test in tests]
    node = subprocess.run(
        ["node", "-e", RENDER], input=json.dumps(templates), text=True, capture_output=True
    )
    assert json.loads(node.stdout or "null") == wanted, node.stderr
