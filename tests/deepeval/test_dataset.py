"""`EvaluationDataset` does what DeepEval's does, with the same arguments."""

import inspect
import json
import subprocess
import sys
from importlib.metadata import requires
from pathlib import Path

import pytest
from deepeval.evaluate import AsyncConfig, DisplayConfig
from deepeval.metrics import ExactMatchMetric
from deepeval.simulator import ConversationSimulator
from deepeval.tracing import observe, update_current_trace

import goldenspec as gs
from deepeval import dataset as theirs
from deepeval import evaluate, test_case
from deepeval_support import attributes
from goldenspec import dropin
from support import assert_same

METHODS = [name for name in dir(theirs.EvaluationDataset) if name[0] != "_"]
QUIET = DisplayConfig(show_indicator=False, print_results=False)


def loaded(format, text, *arguments, cls=None, **keywords):
    Path("data").write_text(text, encoding=keywords.get("encoding_type", "utf-8"))
    dataset = cls() if cls else gs.EvaluationDataset()
    getattr(dataset, f"add_goldens_from_{format}_file")("data", *arguments, **keywords)
    return dataset.goldens


def conversation_case(**fields):
    return test_case.ConversationalTestCase(turns=[{"role": "user", "content": "Hi"}], **fields)


@pytest.mark.parametrize("name", ["__init__", *METHODS])
def test_every_method_has_deepevals_arguments_in_order_with_its_defaults(name):
    original, ours = (
        getattr(theirs.EvaluationDataset, name),
        getattr(dropin.EvaluationDataset, name),
    )
    if isinstance(original, property):
        assert ours.fset is not None
    elif name != "evals_iterator":  # it passes on whatever it is given
        wanted = inspect.signature(original).parameters
        offered = inspect.signature(ours).parameters
        assert list(offered)[: len(wanted)] == list(wanted)
        for key, parameter in wanted.items():
            assert parameter.default in (offered[key].default, parameter.empty, [])


def test_loading_and_saving_need_no_deepeval_and_do_not_import_it():
    gs.save([gs.Golden("Hi", tools_called=[gs.ToolCall("t")])], "in.json")
    script = """
import sys, goldenspec as gs, pytest
def load():
    dataset = gs.EvaluationDataset()
    dataset.add_goldens_from_json_file("in.json")
    assert gs.load(dataset.save_as("csv", "out")) == gs.load("in.json")
    return dataset
load()
assert "deepeval" not in sys.modules
sys.modules["deepeval"] = None
assert load().goldens == gs.load("in.json")
with pytest.raises(ModuleNotFoundError, match="its deepeval extra"):
    gs.to_deepeval(gs.Golden("Hi"))
"""
    subprocess.run([sys.executable, "-c", script], check=True)


FULL_RECORDS = [
    {
        "input": "i",
        "actual_output": "a",
        "expected_output": "e",
        "context": ["c"],
        "retrieval_context": ["r"],
        "tools_called": [{"name": "t"}],
        "expected_tools": [{"name": "u"}],
        "token_cost": 0.5,
        "input_token_count": 1,
        "output_token_count": 2,
        "comments": "k",
        "name": "n",
        "source_file": "f",
        "additional_metadata": {"m": 1},
        "custom_column_key_values": {"x": "y"},
    },
    {
        "scenario": "s",
        "turns": [{"role": "user", "content": "Hi"}],
        "expected_outcome": "o",
        "user_description": "d",
        "persona": {"characteristics": "d"},
    },
]


@pytest.mark.parametrize("record", FULL_RECORDS, ids=["single", "multi"])
@pytest.mark.parametrize("format", ["json", "jsonl", "csv"])
def test_every_name_argument_maps_its_field_as_in_deepeval(format, record):
    method = getattr(theirs.EvaluationDataset, f"add_goldens_from_{format}_file")
    names = {
        argument: f"my {parameter.default}"
        for argument, parameter in inspect.signature(method).parameters.items()
        if argument.endswith("_name") and parameter.default in record
    }
    text = gs.dumps([gs.from_dict(record)], format=format).decode()
    for field in record:
        if f"my {field}" in names.values():
            old = f'"{field}":' if format != "csv" else field
            text = rename(text, old, old.replace(field, f"my {field}"), format)
    ours = loaded(format, text, cls=dropin.EvaluationDataset, **names)
    assert attributes(ours) == attributes(
        loaded(format, text, cls=theirs.EvaluationDataset, **names)
    )
    assert gs.from_deepeval(ours) == [gs.from_dict(record)]


def rename(text, old, new, format):
    """Rename a key of the record itself; "name" is also a key of each tool call."""
    if format == "csv":
        header, rest = text.split("\n", 1)
        return ",".join(new if cell == old else cell for cell in header.split(",")) + "\n" + rest
    return new.join(text.rsplit(old, 1))


def test_positional_names_and_delimiters():
    text = "q,a,e,c,r,t,u\nHi,Yo,Hey,1/2|3,4~5,x+y,z;w\n"
    [golden] = loaded("csv", text, "q", "a", "e", "c", "/", "r", "~", "t", "+", "u")
    tools = [[gs.ToolCall(name) for name in pair] for pair in ("xy", "zw")]
    assert golden == gs.Golden("Hi", "Yo", "Hey", ["1", "2|3"], ["4", "5"], *tools)


def test_encoding():
    assert loaded("json", '[{"input": "é"}]', encoding_type="cp1252") == [gs.Golden("é")]


@pytest.mark.parametrize("format", ["json", "csv"])
def test_one_key_can_fill_two_fields(format):
    marker = "deepeval_source=s,deepeval_context=c"
    text = gs.dumps([gs.Golden("Hi", context=[marker])], format=format).decode()
    ending = "key_name" if format == "json" else "col_name"
    [golden] = loaded(
        format, text, name_key_name="input", **{f"retrieval_context_{ending}": "context"}
    )
    chunks = [gs.RetrievedContextData("c", "s")]
    assert golden == gs.Golden("Hi", context=[marker], retrieval_context=chunks, name="Hi")


def test_a_field_named_none_is_not_read_and_not_lost():
    text = "input,scenario,token_cost\nHi,billing,cheap\n"
    names = dict.fromkeys(["scenario_col_name", "token_cost_col_name", "context_col_name"])
    extra = {"unmapped_scenario": "billing", "unmapped_token_cost": "cheap"}
    assert loaded("csv", text, **names) == [gs.Golden("Hi", extra=extra)]


def test_a_name_that_no_record_has_gives_a_warning_at_the_callers_line():
    with pytest.warns(gs.DatasetWarning, match="answr") as caught:
        loaded("json", '[{"input": "Hi", "answer": "Yo"}]', expected_output_key_name="answr")
    assert caught[0].filename == __file__


def test_test_cases_from_files():
    record = {"q": "Hi", "a": "Yo", "expected_output": "007", "m": {"k": 1}, "weight": 2}
    Path("cases.json").write_text(json.dumps([record]))
    Path("cases.csv").write_text("q,a,context,expected_tools\nHi,Yo,x;y,t\n")
    dataset = dropin.EvaluationDataset()
    dataset.add_test_cases_from_json_file("cases.json", "q", "a", addtional_metadata_key_name="m")
    dataset.add_test_cases_from_csv_file("cases.csv", "q", "a", context_col_delimiter=";")
    first, second = dataset.test_cases
    assert isinstance(first, test_case.LLMTestCase)
    assert (first.actual_output, first.expected_output, first.metadata) == ("Yo", "007", {"k": 1})
    assert (second.context, second.expected_tools) == (["x", "y"], [test_case.ToolCall(name="t")])
    assert (dataset.goldens, first._dataset_rank, second._dataset_rank) == ([], 0, 1)
    saved = gs.load(dataset.save_as("json", ".", include_test_cases=True))
    assert saved[0].extra == {"weight": 2}


def test_deepevals_goldens_stay_the_same_objects_and_edits_are_saved():
    first, second, third = (theirs.Golden(input=text) for text in "abc")
    given = [first]
    dataset = dropin.EvaluationDataset(given)
    dataset.add_golden(second)
    dataset.goldens.append(third)
    dataset.add_golden(gs.Golden("d", extra={"weight": 2}))
    first.actual_output = "A"
    dataset.goldens[3].tools_called = [test_case.ToolCall(name="t")]
    assert given == [first]
    assert [type(golden) for golden in dataset.goldens] == [theirs.Golden] * 4
    assert gs.load(dataset.save_as("jsonl", ".")) == [
        gs.Golden("a", "A"),
        gs.Golden("b"),
        gs.Golden("c"),
        gs.Golden("d", tools_called=[gs.ToolCall("t")], extra={"weight": 2}),
    ]
    dataset.goldens = (golden for golden in dataset.goldens if golden.actual_output)
    assert len(dataset.goldens) == 1
    assert dataset.goldens[0] is first


def test_a_native_dataset_holds_our_goldens():
    ours = gs.Golden("a")
    dataset = gs.EvaluationDataset([ours, theirs.Golden(input="b")])
    assert dataset.goldens == [ours, gs.Golden("b")]
    assert dataset.goldens[0] is ours


def test_loads_add_in_order_to_the_same_list():
    gs.save([gs.Golden("file")], "a.json")
    dataset = dropin.EvaluationDataset()
    dataset.add_goldens_from_json_file("a.json")
    dataset.add_golden(theirs.Golden(input="added"))
    held = dataset.goldens
    dataset.add_goldens_from_json_file(Path("a.json"))
    assert [golden.input for golden in held] == ["file", "added", "file"]


SINGLE = [
    lambda d: d.add_golden(gs.Golden("Hi")),
    lambda d: d.add_golden(theirs.Golden(input="Hi")),
    lambda d: d.add_test_case(test_case.LLMTestCase(input="Hi")),
    lambda d: d.add_goldens_from_csv_file("single.csv"),
]
MULTI = [
    lambda d: d.add_golden(gs.ConversationalGolden("S")),
    lambda d: d.add_golden(theirs.ConversationalGolden(scenario="S")),
    lambda d: d.add_test_case(conversation_case()),
    lambda d: d.add_goldens_from_csv_file("multi.csv"),
]


@pytest.mark.parametrize("single", SINGLE)
@pytest.mark.parametrize("multi", MULTI)
def test_the_kinds_exclude_each_other(single, multi):
    Path("single.csv").write_text("input\nHi\n")
    Path("multi.csv").write_text("scenario\nS\n")
    for first, second in [(single, multi), (multi, single)]:
        dataset = dropin.EvaluationDataset()
        first(dataset)
        with pytest.raises(TypeError, match="-turn dataset"):
            second(dataset)
        assert len(dataset.goldens) + len(dataset.test_cases) == 1


@pytest.mark.parametrize(
    "bad", [gs.ConversationalGolden("S"), {"input": "Hi"}, test_case.LLMTestCase(input="Hi")]
)
def test_a_refused_assignment_changes_nothing(bad):
    dataset = gs.EvaluationDataset([gs.Golden("Old")])
    with pytest.raises(TypeError):
        dataset.goldens = [gs.Golden("New"), bad]
    with pytest.raises(TypeError):
        dataset.test_cases = [test_case.LLMTestCase(input="Hi"), gs.Golden("New")]
    assert (dataset.goldens, dataset.test_cases) == ([gs.Golden("Old")], [])


def test_save_as_makes_its_folder_and_takes_a_name_with_dots():
    path = dropin.EvaluationDataset([gs.Golden("Hi")]).save_as("json", "tests/evals", ".dataset")
    assert Path(path) == Path("tests/evals/.dataset.json")
    assert isinstance(path, str)
    assert gs.load(path) == [gs.Golden("Hi")]


def test_saves_in_the_same_second_keep_their_own_files(monkeypatch):
    monkeypatch.setattr("time.strftime", lambda _: "20240102_030405")
    paths = [dropin.EvaluationDataset([gs.Golden(text)]).save_as("csv", "out") for text in "abc"]
    assert Path(paths[0]).name == "20240102_030405.csv"
    assert [gs.load(path)[0].input for path in paths] == ["a", "b", "c"]


def test_a_refused_save_leaves_no_file():
    with pytest.raises(ValueError, match="no goldens"):
        dropin.EvaluationDataset().save_as("json", ".")
    with pytest.raises(ValueError, match="not a format"):
        dropin.EvaluationDataset([gs.Golden("Hi")]).save_as("toml", ".")
    with pytest.raises(gs.DatasetError):
        dropin.EvaluationDataset([gs.Golden("Hi", additional_metadata={"a": {1}})]).save_as(
            "json", "."
        )
    assert list(Path().iterdir()) == []


def test_test_cases_are_saved_only_when_asked():
    dataset = dropin.EvaluationDataset([gs.ConversationalGolden("S")])
    dataset.add_test_case(conversation_case(scenario="T", chatbot_role="Agent", name="n"))
    case = gs.ConversationalGolden(
        "T", turns=[gs.Turn("user", "Hi")], name="n", extra={"chatbot_role": "Agent"}
    )
    assert gs.load(dataset.save_as("json", ".", "a", True)) == [gs.ConversationalGolden("S"), case]
    assert gs.load(dataset.save_as("json", ".", "b")) == [gs.ConversationalGolden("S")]


def test_evaluate_takes_the_test_cases():
    gs.save([gs.Golden("a", "007", "007"), gs.Golden("b", "7", "007")], "cases.csv")
    dataset = dropin.EvaluationDataset()
    dataset.add_test_cases_from_csv_file("cases.csv", "input", "actual_output")
    results = evaluate(dataset.test_cases, [ExactMatchMetric()], display_config=QUIET).test_results
    assert {result.input: result.success for result in results} == {"a": True, "b": False}


@pytest.mark.parametrize("native", [False, True])
@pytest.mark.parametrize("run_async", [False, True])
def test_evals_iterator_scores_each_golden(native, run_async):
    if any(line.startswith("confident-trace") for line in requires("deepeval")):
        pytest.importorskip("confident_trace")  # missing if DeepEval was installed with --no-deps

    @observe()
    def application(golden):
        update_current_trace(input=golden.input, output="1", expected_output=golden.expected_output)

    async def call(golden):
        application(golden)

    goldens = [gs.Golden(text, expected_output=text) for text in "12"]
    dataset = (gs if native else dropin).EvaluationDataset(goldens)
    iterator = dataset.evals_iterator(
        [ExactMatchMetric()], display_config=QUIET, async_config=AsyncConfig(run_async=run_async)
    )
    with pytest.raises(StopIteration) as finished:
        while golden := next(iterator):
            dataset.evaluate(call(golden)) if run_async else application(golden)
    results = finished.value.value.test_results
    assert {result.input: result.success for result in results} == {"1": True, "2": False}


@pytest.mark.parametrize("async_mode", [False, True])
def test_turns_and_a_persona_reach_the_simulator(scripted_model, async_mode):
    opening = gs.Turn(
        "assistant",
        "Hello",
        retrieval_context=[gs.RetrievedContextData("c", "s.md")],
        tools_called=[gs.ToolCall("greet", "MCP")],
    )
    persona = gs.Persona("A night owl", metadata={"tier": "platinum"})
    gs.save([gs.ConversationalGolden("S", "Done", [opening], persona)], "talks.csv")
    dataset = dropin.EvaluationDataset()
    dataset.add_goldens_from_csv_file("talks.csv")
    model = scripted_model(simulated_input="Hi", is_complete=False, reason="")
    simulator = ConversationSimulator(
        lambda input: test_case.Turn(role="assistant", content="Yo"),
        simulator_model=model,
        async_mode=async_mode,
    )
    [case] = simulator.simulate(conversational_goldens=dataset.goldens, max_user_simulations=1)
    assert any("A night owl" in prompt and "platinum" in prompt for prompt in model.prompts)
    turns = [opening, gs.Turn("user", "Hi"), gs.Turn("assistant", "Yo")]
    assert_same(gs.from_deepeval(case).turns, turns)
