"""Goldens written in another tool's layout come back exactly, and so do the tool's own records."""

import json
import re
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import goldenspec as gs
from goldenspec import strategies
from goldenspec.formats import FORMATS
from goldenspec.layouts import promptfoo, writable_layouts
from goldenspec.layouts.tables import TABLES

pytestmark = pytest.mark.filterwarnings("ignore:.*not-held")
LAYOUTS = writable_layouts()[1:]
CHAT_LAYOUTS = [name for name in LAYOUTS if TABLES[name].written.messages]
EVERY_FORMAT = [(n, f) for n in LAYOUTS for f in TABLES[n].written.formats if f in FORMATS]
FULL = gs.Golden(
    "Capital of France?",
    id="q1",
    name="capital",
    actual_output="Lyon",
    expected_output="Paris",
    context=["Paris is the capital."],
    retrieval_context=["plain", gs.RetrievedContextData("sourced", "atlas.pdf")],
    expected_tools=[gs.ToolCall("search", input_parameters={"q": "France"})],
    additional_metadata={"level": 1},
    comments="easy",
    extra={"answer": "no", "rubrics": 5, "owner": None, "": []},
)
SYSTEM = {"role": "system", "content": "Be brief."}
ASKED = {"role": "user", "content": "Q?"}


def format_of(layout):
    return "json" if layout == "pydantic-evals" else "jsonl"


def records_of(goldens, layout):
    data = gs.dumps(goldens, format=format_of(layout), layout=layout)
    if layout == "pydantic-evals":
        return json.loads(data)["cases"]
    return [json.loads(line) for line in data.split(b"\n") if line]


def goldens_of(records, layout):
    return gs.loads(json.dumps(records), format="json", layout=layout)


def without_patch(record):
    record = {key: value for key, value in record.items() if key != "goldenspec"}
    if "goldenspec" in (metadata := record.get("metadata") or {}):
        record["metadata"] = {key: value for key, value in metadata.items() if key != "goldenspec"}
    return {key: value for key, value in record.items() if value or key != "metadata"}


def assert_round_trip(goldens, layout, format):
    back = gs.loads(gs.dumps(goldens, format=format, layout=layout), format=format)
    assert back == goldens
    assert json.dumps(gs.to_dict(back[0]), sort_keys=True) == json.dumps(
        gs.to_dict(goldens[0]), sort_keys=True
    )


@pytest.mark.filterwarnings("ignore::goldenspec.DatasetWarning")
@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=25)
@given(st.lists(strategies.goldens().filter(lambda g: g.input), min_size=1, max_size=3))
def test_any_single_turn_goldens_come_back_exactly(layout, goldens):
    assert_round_trip(goldens, layout, format_of(layout))


@pytest.mark.filterwarnings("ignore::goldenspec.DatasetWarning")
@pytest.mark.parametrize("layout", CHAT_LAYOUTS)
@settings(max_examples=25)
@given(st.lists(strategies.conversational_goldens(), min_size=1, max_size=2))
def test_any_conversations_come_back_exactly(layout, goldens):
    for golden in goldens:
        golden.turns = [*(golden.turns or ()), gs.Turn("user", "Bye")]
    assert_round_trip(goldens, layout, format_of(layout))


@pytest.mark.parametrize(("layout", "format"), EVERY_FORMAT)
def test_fields_that_first_appear_late_come_back(layout, format):
    goldens = [*(gs.Golden(f"question {n} " * 20) for n in range(3000)), FULL]
    data = gs.dumps(goldens, format=format, layout=layout)
    assert gs.loads(data, format=format) == goldens


@pytest.mark.parametrize(("layout", "format"), EVERY_FORMAT)
def test_an_empty_dataset_comes_back(layout, format):
    assert gs.loads(gs.dumps([], format=format, layout=layout), format=format) == []


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_edit_in_the_tool_counts(layout):
    text = json.dumps(records_of([FULL], layout))
    text = text.replace('"Paris"', '"Nice"').replace("Capital of", "City in")
    (golden,) = goldens_of(json.loads(text), layout)
    assert (golden.input, golden.expected_output) == ("City in France?", "Nice")
    assert (golden.comments, golden.retrieval_context) == ("easy", FULL.retrieval_context)


def test_a_grader_that_is_added_in_promptfoo_is_kept():
    (record,) = records_of([gs.Golden("Q?", expected_output="A")], "promptfoo")
    record["assert"].append({"type": "is-json"})
    assert goldens_of([record], "promptfoo")[0].extra == {"assert": record["assert"]}


def test_a_patch_for_a_list_that_has_changed_is_kept_aside():
    (record,) = records_of([FULL], "ragas")
    record["retrieved_contexts"].insert(0, "new")
    (golden,) = goldens_of([record], "ragas")
    assert golden.retrieval_context == ["new", "plain", "sourced"]
    assert "atlas.pdf" in json.dumps(golden.extra["goldenspec_unplaced"])
    assert golden.name == "capital"


def test_a_patch_is_read_from_a_table_that_the_tool_exports():
    data = 'input,expectedOutput,metadata\nQ?,A,"{""goldenspec"": {""set"": {""name"": ""n""}}}"\n'
    expected = gs.Golden("Q?", expected_output="A", name="n")
    assert gs.loads(data, format="csv", layout="langfuse") == [expected]


CALL = {"id": "c9", "type": "function", "function": {"name": "f", "arguments": '{"a":1}'}}
IMAGE = [{"type": "text", "text": "Q?"}, {"type": "image_url", "image_url": {"url": "a.png"}}]
THEIRS = [
    (
        "openai-chat",
        {
            "messages": [
                SYSTEM,
                {"role": "user", "content": IMAGE, "name": "ann"},
                {"role": "assistant", "content": None, "tool_calls": [CALL]},
                {"role": "tool", "content": "7", "tool_call_id": "c9"},
                {"role": "assistant", "content": "A.", "weight": 1},
            ],
            "tools": [{"type": "function", "function": {"name": "f"}}],
        },
    ),
    (
        "ragas",
        {
            "user_input": [
                {"type": "human", "content": "Q?"},
                {"type": "ai", "content": "", "tool_calls": [{"name": "f", "args": {"a": 1}}]},
                {"type": "tool", "content": "7"},
                {"type": "ai", "content": "A."},
            ],
            "reference": "Done",
            "reference_tool_calls": [{"name": "f", "args": {"a": 1}}],
            "reference_topics": ["sums"],
        },
    ),
    ("ragas", {"user_input": "Q?", "reference": "A.", "synthesizer_name": "hop"}),
    ("inspect", {"input": [SYSTEM, ASKED], "target": ["A.", "B."], "id": "1", "choices": ["A."]}),
    ("inspect", {"input": [SYSTEM, ASKED], "metadata": {"k": 1}}),
    (
        "langsmith",
        {
            "inputs": {"question": "Q?", "user": 7},
            "outputs": {"response": "A.", "steps": ["a"]},
            "split": "test",
        },
    ),
    ("langsmith", {"inputs": {"a": 1, "b": 2}, "outputs": {"sum": 3}}),
    ("langfuse", {"input": {"text": "Q?"}, "expectedOutput": {"text": "A."}, "status": "ACTIVE"}),
    (
        "promptfoo",
        {
            "description": "d",
            "vars": {"question": "Q?", "language": ["fr", "de"]},
            "assert": [
                {"type": "python", "value": "file://a.py"},
                {"type": "similar", "value": "A."},
            ],
            "options": {"runSerially": True},
        },
    ),
    ("promptfoo", {"vars": {"question": "file://q.txt"}}),
    ("promptfoo", {"vars": {"question": "Q?"}, "options": {"prefix": "p"}}),
    ("promptfoo", {"vars": {"question": "Q?", "context": ["c", "d"]}, "providerOutput": {"x": 1}}),
    ("promptfoo", {"vars": {"question": "Q?", "context": "file://c.txt"}}),
    ("langsmith", {"inputs": {"question": "Q?", "context": "c"}, "outputs": {"answer": "A."}}),
    (
        "pydantic-evals",
        {
            "name": "n",
            "inputs": {"question": "Q?", "n": 2},
            "expected_output": {"answer": "A.", "sure": True},
            "evaluators": ["EqualsExpected", {"Contains": "A"}],
        },
    ),
]


@pytest.mark.parametrize(("layout", "record"), THEIRS)
def test_a_tools_record_is_written_back_as_it_was(layout, record):
    (written,) = records_of(goldens_of([record], layout), layout)
    assert without_patch(written) == record


@pytest.mark.parametrize(("layout", "record"), THEIRS)
def test_a_changed_input_and_answer_go_into_the_tools_structure(layout, record):
    (golden,) = goldens_of([record], layout)
    if isinstance(golden, gs.Golden):
        golden.input = golden.input.replace("Q?", "New?")
        golden.expected_output = golden.expected_output and golden.expected_output.replace(
            "A.", "Z."
        )
    for turn in getattr(golden, "turns", ()):
        turn.content = turn.content.replace("Q?", "New?").replace("A.", "Z.")
    (written,) = records_of([golden], layout)
    changed = json.loads(json.dumps(record).replace("Q?", "New?").replace("A.", "Z."))
    assert without_patch(written) == changed | {k: record[k] for k in ("choices",) if k in record}
    assert goldens_of([written], layout) == [golden]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("source", "record"), THEIRS)
def test_one_tools_record_survives_another_layout(layout, source, record):
    goldens = goldens_of([record], source)
    if isinstance(goldens[0], gs.Golden) or layout in CHAT_LAYOUTS:
        assert_round_trip(goldens, layout, format_of(layout))
    else:
        with pytest.raises(gs.DatasetError, match=r"cannot hold conversations; use .*ragas"):
            records_of(goldens, layout)


def texts_in(value):
    if isinstance(value, dict):
        return [*value, *texts_in(list(value.values()))]
    if isinstance(value, list):
        return [text for item in value for text in texts_in(item)]
    return [value] if isinstance(value, str) else []


@pytest.mark.parametrize(
    "text", ["file://a.py", "package:a:b", "{{ env.KEY }}", "{% if %}", "{# a #}", '{{ "{" }}']
)
def test_text_stays_text_in_promptfoo(text):
    golden = gs.Golden(
        text,
        name=text,
        expected_output=text,
        actual_output=text,
        context=[text, "b"],
        additional_metadata={"a": [text], "b": {"$ref": "a.json"}, "c": 1},
        extra={"vars": "a", "provider": "exec:a", "options": {"transform": "a"}},
    )
    (record,) = records_of([golden], "promptfoo")
    assert record.keys() - {"options"} == {"vars", "assert", "metadata"}
    assert record["metadata"]["c"] == 1
    active = record
    if "options" in record:  # promptfoo leaves the items of a list alone, but for these two forms
        assert record["options"] == {"disableVarExpansion": True}
        assert (record["vars"]["question"], record["vars"]["context"]) == ([text], [text, "b"])
        assert not re.search("^file://|env", text)
        active = record | {"vars": {"query": record["vars"]["query"]}}
    for written in texts_in(active):
        assert not written.startswith(("file://", "package:", "$ref"))
        assert not re.search(r"\{[{%#]|#\}", re.sub(r'\{\{ "[{#]?" \}\}', " ", written))
    assert goldens_of([record], None) == [golden]


@given(st.lists(st.sampled_from([*'{}%# "a', "file://", '{{ "{" }}', '{{ "" }}'])).map("".join))
def test_an_escape_can_be_undone(text):
    assert promptfoo.unescape(promptfoo.escape(text)) == text


def test_a_name_that_must_be_unique_is_written_once():
    goldens = [gs.Golden("a", name="same"), gs.Golden("b", name="same")]
    records = records_of(goldens, "pydantic-evals")
    assert [record.get("name") for record in records] == ["same", None]
    assert goldens_of(records, None) == goldens


@pytest.mark.parametrize(
    ("golden", "layout", "format", "message"),
    [
        (FULL, "ragas", "csv", r"write a \.jsonl file"),
        (gs.Golden(""), "inspect", "json", "refuses an empty input"),
        (gs.ConversationalGolden("A refund"), "openai-chat", "jsonl", "add turns"),
    ],
)
def test_what_the_tool_cannot_read_is_refused(golden, layout, format, message):
    with pytest.raises(gs.DatasetError, match=message):
        gs.dumps([golden], format=format, layout=layout)


def test_a_layout_that_is_only_read_is_refused():
    with pytest.raises(ValueError, match="choose from goldenspec, openai-chat"):
        gs.dumps([FULL], format="json", layout="mlflow")


@pytest.mark.parametrize("layout", [None, "langsmith"])
@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz"])
def test_another_tools_file_is_not_replaced_unasked(tmp_path, layout, name):
    path = tmp_path / name
    gs.save([FULL], path, layout="ragas")
    before = path.read_bytes()
    with pytest.raises(gs.DatasetError, match=r"its layout \(ragas\).*--to-layout ragas"):
        gs.save([FULL], path, layout=layout)
    with pytest.raises(gs.DatasetError, match="ragas layout"):
        gs.fmt(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("options", [{"layout": "goldenspec"}, {"replace": True}])
def test_another_tools_file_is_replaced_when_asked(tmp_path, options):
    path = tmp_path / "a.csv"
    path.write_text("user_input,reference\nQ?,A\n")
    goldens = gs.load(path)
    with pytest.raises(gs.DatasetError, match="ragas"):
        gs.save(goldens, path)
    gs.save(goldens, path, **options)
    assert gs.load(path, layout="goldenspec") == goldens


@pytest.mark.parametrize(("layout", "format"), EVERY_FORMAT)
def test_a_layout_replaces_itself(tmp_path, layout, format):
    path = tmp_path / f"a.{format}"
    for golden in (gs.Golden("Q?"), FULL):
        gs.save([golden], path, layout=layout)
    assert gs.load(path, layout=layout) == [FULL]


def test_a_file_that_may_be_either_of_two_tools_is_not_replaced(tmp_path):
    path = tmp_path / "a.json"
    path.write_text('[{"inputs": {"question": "Q?"}, "outputs": {"answer": "A"}}]')
    with pytest.raises(gs.DatasetError, match="does not read as a dataset"):
        gs.save([FULL], path)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_questions_and_answers_are_stored_plainly_and_in_silence(layout):
    goldens = [gs.Golden("Q?", expected_output="A"), gs.Golden("R?", expected_output="B")]
    with warnings.catch_warnings(action="error"):
        _, second = records_of([*goldens, gs.Golden("S?")], layout)[:2]
    stored = second.get("goldenspec") or second.get("metadata")
    assert stored == ({"single_turn": True} if layout == "openai-chat" else None)


def test_the_save_says_which_goldens_a_tool_does_not_get_whole():
    goldens = [gs.Golden("a"), gs.Golden("b", context=["c"], extra={"assert": [{"type": "pi"}]})]
    with pytest.warns(gs.DatasetWarning) as caught:
        records_of(goldens, "inspect")
    (warning,) = caught
    assert str(warning.message).endswith("context (goldens[1]); assert (goldens[1])")


def test_the_context_is_where_the_tool_reads_it():
    golden = gs.Golden("Q?", context=["c"])
    assert records_of([golden], "promptfoo") == [
        {"vars": {"question": "Q?", "context": "c", "query": "Q?"}}
    ]
    assert records_of([golden], "langsmith")[0]["outputs"] == {"context": ["c"]}


def test_the_graders_in_promptfoos_columns_are_written_as_graders():
    goldens = gs.loads("q,__expected1,__expected2\nQ?,contains: a,similar(0.9): b\n", format="csv")
    (record,) = records_of(goldens, "promptfoo")
    similar = {"type": "similar", "value": "b", "threshold": 0.9}
    assert record["assert"] == [{"type": "contains", "value": "a"}, similar]
    assert goldens_of([record], None) == goldens


def test_each_call_has_a_result_before_the_text_that_follows():
    calls = [gs.ToolCall("f", output="7"), gs.ToolCall("g")]
    turns = [gs.Turn("user", "Q?"), gs.Turn("assistant", "A.", tools_called=calls)]
    (record,) = records_of([gs.ConversationalGolden("Q?", turns=turns)], "openai-chat")
    said = [(message["role"], message["content"]) for message in record["messages"][1:]]
    assert said == [("assistant", None), ("tool", "7"), ("tool", ""), ("assistant", "A.")]
    assert record.keys() == {"messages"}
    assert goldens_of([record], None)[0].turns == turns


def test_no_id_is_the_number_that_inspect_gives_another_sample():
    goldens = [gs.Golden("a", id="2"), gs.Golden("b"), gs.Golden("c"), gs.Golden("d", id="3")]
    records = records_of(goldens, "inspect")
    assert len({record.get("id", str(n)) for n, record in enumerate(records, 1)}) == 4
    assert goldens_of(records, None) == goldens


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_record_loads_without_the_first(layout):
    goldens = [FULL, gs.Golden("Q?", expected_output="A"), gs.Golden("R?"), FULL]
    goldens.append(gs.Golden("S?", additional_metadata={"goldenspec": "0.2"}))
    goldens.append(gs.Golden("T?", additional_metadata={"k": 1}))
    records = records_of(goldens, layout)
    assert [goldens_of([record], None)[0] for record in records] == goldens


def test_an_edit_counts_even_where_a_value_is_stored_for_goldenspec():
    _, second = records_of([gs.Golden("a", id="same"), gs.Golden("b", id="same")], "inspect")
    assert [goldens_of([each], None)[0].id for each in (second, second | {"id": "b"})] == [
        "same",
        "b",
    ]
    turns = [
        gs.Turn("user", "Q?"),
        gs.Turn("assistant", "", tools_called=[gs.ToolCall("f", output=[1])]),
    ]
    text = gs.dumps(
        [gs.ConversationalGolden("S", turns=turns)], format="jsonl", layout="openai-chat"
    )
    (edited,) = gs.loads(text.replace(b'"[1]"', b'"[2]"').replace(b"Q?", b"R?"), format="jsonl")
    assert (edited.scenario, edited.turns[1].tools_called[0].output) == ("S", "[2]")


@pytest.mark.parametrize(
    ("layout", "golden", "named"),
    [
        ("ragas", gs.Golden("a", expected_tools=[gs.ToolCall("f")]), "expected_tools"),
        ("promptfoo", gs.Golden("a", actual_output=""), "actual_output"),
        ("promptfoo", gs.Golden("a", extra={"options": {"prefix": "b"}}), "options"),
        ("inspect", gs.Golden("a", extra={"target": "b"}), "target"),
    ],
)
def test_a_value_that_the_tool_would_not_use_is_named(layout, golden, named):
    with pytest.warns(gs.DatasetWarning, match=f"back: {named} "):
        records_of([golden], layout)
