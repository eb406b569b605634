"""Each tool's own code reads what we write, and writes what we read.

scripts/test_other_tools.sh runs this file. Its name keeps it out of the ordinary suite.
"""

import json
from datetime import UTC, datetime
from uuid import uuid4

import duckdb
import inspect_ai
import pytest
from google.adk.evaluation import eval_case as adk
from google.adk.evaluation.conversation_scenarios import ConversationScenario
from google.adk.evaluation.eval_set import EvalSet
from google.genai import types as genai
from inspect_ai import Task
from inspect_ai.dataset import Sample, json_dataset
from inspect_ai.model import ChatMessageSystem, ChatMessageUser
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage as LangChainAI
from langchain_core.messages import HumanMessage as LangChainHuman
from langchain_core.messages import SystemMessage as LangChainSystem
from langfuse.api import CreateDatasetItemRequest, DatasetItem
from langfuse.api.core.pydantic_utilities import parse_obj_as
from langsmith.schemas import Example, ExampleCreate
from langsmith.utils import convert_langchain_message
from mlflow.entities.dataset_record import DatasetRecord
from openai.types.chat import ChatCompletionMessageParam
from pydantic import TypeAdapter
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EqualsExpected
from ragas import EvaluationDataset, MultiTurnSample, SingleTurnSample
from ragas.messages import AIMessage, HumanMessage, ToolCall, ToolMessage

import goldenspec as gs

pytestmark = pytest.mark.filterwarnings("ignore:.*not-held")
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
    assert gs.load(path) == goldens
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
    assert [message.text for message in first.input] == [FIRST.input]
    assert (first.target, first.id, first.choices) == ("no", "q1", None)
    assert (first.metadata["level"], bare.input[0].text, bare.target) == (1, "Bare", "")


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
    assert first.model_dump(by_alias=True)["outputs"] == {"answer": "no", "context": ["a|b"]}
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
    record["metadata"].pop("goldenspec", None)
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
    record["metadata"].pop("goldenspec", None)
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


def test_inspect_numbers_no_sample_with_the_id_of_another():
    goldens = [gs.Golden("a", id="2"), gs.Golden("b"), gs.Golden("c"), gs.Golden("d", id="3")]
    task = Task(dataset=json_dataset(saved(goldens, "inspect")), solver=[])
    (log,) = inspect_ai.eval(task, model=None, display="none", log_dir="logs")
    assert (log.status, len(log.samples)) == ("success", 4)


def test_inspect_gets_unknown_keys_in_the_metadata():
    (sample,) = json_dataset(saved([gs.Golden("a", extra={"team": "cards"})], "inspect"))
    assert sample.metadata["team"] == "cards"


def test_langsmiths_chat_examples_are_read():
    said = [
        convert_langchain_message(m) for m in (LangChainSystem("Be brief."), LangChainHuman("Q?"))
    ]
    record = {
        "inputs": {"input": said},
        "outputs": {"output": convert_langchain_message(LangChainAI("A"))},
    }
    dumped = {"inputs": {"messages": [dumpd(LangChainHuman("Q?"))]}, "outputs": {"answer": "A"}}
    goldens = gs.loads(json.dumps([record, dumped]), format="json", layout="langsmith")
    assert texts(goldens) == [("Q?", "A")] * 2


@pytest.mark.parametrize("by_alias", [False, True])
@pytest.mark.parametrize("as_events", [False, True])
def test_adks_calls_and_results_are_read_and_its_thoughts_are_no_answer(by_alias, as_events):
    call = genai.FunctionCall(id="c", name="weather", args={"city": "Oslo"})
    result = genai.FunctionResponse(id="c", name="weather", response={"sky": "Rain"})
    steps = adk.IntermediateData(tool_uses=[call], tool_responses=[result])
    if as_events:
        parts = (genai.Part(function_call=call), genai.Part(function_response=result))
        events = [adk.InvocationEvent(author="a", content=genai.Content(parts=[p])) for p in parts]
        steps = adk.InvocationEvents(invocation_events=events)
    said = [genai.Part(text="Hm", thought=True), genai.Part(text="Wet.")]
    invocation = adk.Invocation(
        user_content=genai.Content(role="user", parts=[genai.Part(text="Weather?")]),
        final_response=genai.Content(role="model", parts=said),
        intermediate_data=steps,
    )
    plan = ConversationScenario(starting_prompt="Hi", conversation_plan="Ask about the weather")
    cases = [
        adk.EvalCase(eval_id="a", conversation=[invocation]),
        adk.EvalCase(eval_id="b", conversation_scenario=plan),
    ]
    text = EvalSet(eval_set_id="s", eval_cases=cases).model_dump_json(by_alias=by_alias)
    recorded, simulated = gs.loads(text, format="json")
    (called,) = recorded.turns[1].tools_called
    assert (recorded.id, recorded.turns[1].content) == ("a", "Wet.")
    assert (called.input_parameters, called.output) == ({"city": "Oslo"}, {"sky": "Rain"})
    assert (simulated.scenario, simulated.turns) == (
        plan.conversation_plan,
        [gs.Turn("user", "Hi")],
    )


def test_duckdbs_export_of_our_parquet_is_not_read_in_silence():
    gs.save([gs.Golden("a", extra={"team": "cards"})], "a.parquet")
    duckdb.sql("COPY (FROM 'a.parquet') TO 'a.jsonl' (FORMAT json)")
    with pytest.warns(gs.DatasetWarning, match="Parquet"):
        gs.load("a.jsonl")
