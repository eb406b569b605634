"""The same programs give the same results with `deepeval.dataset` and `goldenspec.dropin`."""

import copy
import dataclasses
import json
import pickle
from collections import Counter, OrderedDict, namedtuple
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum, IntEnum, StrEnum
from pathlib import Path
from uuid import UUID

import numpy as np
import pytest
from deepeval.metrics import ToolCorrectnessMetric
from deepeval.test_case import ConversationalTestCase, LLMTestCase, ToolCall, Turn
from pydantic import BaseModel

import goldenspec as gs
from deepeval import dataset as theirs
from deepeval_support import attributes
from goldenspec import dropin
from support import assert_same

formats = pytest.mark.parametrize("format", ["json", "jsonl", "csv"])


def in_both(program):
    """What a program returns, given each module in turn."""
    ours = program(dropin)
    assert_same(attributes(ours), attributes(program(theirs)))
    return ours


def loaded(module, method, text, **names):
    Path("data").write_text(text)
    dataset = module.EvaluationDataset()
    getattr(dataset, f"add_{method}_file")("data", **names)
    return dataset


def test_every_name_of_deepevals_module_is_there():
    assert sorted(dropin.__all__) == sorted(theirs.__all__)
    others = [name for name in theirs.__all__ if getattr(dropin, name) is not getattr(theirs, name)]
    assert others == ["EvaluationDataset"]
    assert not hasattr(dropin, "Goldn")


LISTS = "input,actual_output,context,retrieval_context,tools_called,expected_tools\n"
BLANKS = LISTS + 'a,b,,,,\nc,d,x|y,z,"[{""name"": ""t""}]",[]\n'
CSV_CASE = {"input_col_name": "input", "actual_output_col_name": "actual_output"}
JSON_CASE = {"input_key_name": "input", "actual_output_key_name": "actual_output"}
LOADS = [
    ("goldens_from_csv", BLANKS, {}),
    ("goldens_from_csv", LISTS + "a,b,,,,\n" * 20_000, {}),
    ("goldens_from_csv", "input,context\na,\n", {}),
    ("goldens_from_csv", "input\na\n", {}),
    ("goldens_from_csv", "input,facts\na,\n", {"context_col_name": "facts"}),
    ("goldens_from_csv", "input,context\na,\n", {"context_col_name": None}),
    ("goldens_from_csv", "scenario,context,turns,expected_tools\ns,,,\n", {}),
    ("goldens_from_csv", "scenario\ns\n", {}),
    ("goldens_from_json", '[{"input": "a", "context": null, "expected_tools": []}]', {}),
    ("goldens_from_json", '[{"scenario": "s"}, {"scenario": "t", "turns": null}]', {}),
    ("goldens_from_jsonl", '{"input": "a", "context": "", "retrieval_context": null}\n', {}),
    ("goldens_from_jsonl", '{"scenario": "s"}\n', {}),
    ("test_cases_from_csv", BLANKS, CSV_CASE),
    ("test_cases_from_csv", "input,actual_output\na,b\n", CSV_CASE),
    ("test_cases_from_json", '[{"input": "a", "actual_output": "b"}]', JSON_CASE),
]
loads = pytest.mark.parametrize(("method", "text", "names"), LOADS, ids=range(len(LOADS)))


@loads
def test_absent_lists_load_as_in_deepeval(method, text, names):
    ours, original = (loaded(module, method, text, **names) for module in (dropin, theirs))
    for held in ("goldens", "test_cases"):
        assert attributes(getattr(ours, held)[-2:]) == attributes(getattr(original, held)[-2:])
    assert ours._multi_turn == original._multi_turn
    assert ours.goldens == original.goldens


@loads
def test_filled_lists_are_saved_as_absent(method, text, names):
    saved = [
        Path(loaded(module, method, text, **names).save_as("jsonl", ".", None, True)).read_text()
        for module in (dropin, gs)
    ]
    assert saved[0] == saved[1]


def test_only_the_drop_in_class_fills_lists():
    assert loaded(gs, "goldens_from_csv", BLANKS).goldens[0] == gs.Golden("a", "b")
    assert loaded(gs, "test_cases_from_csv", BLANKS).test_cases[0].expected_tools is None


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]
)
def test_a_filled_list_is_saved_once_it_is_edited(duplicate):
    dataset = duplicate(loaded(dropin, "goldens_from_csv", BLANKS))
    golden = dataset.goldens[0]
    golden.context.append("added")
    golden.expected_tools = []
    golden.tools_called = None
    saved = gs.load(dataset.save_as("csv", "."))[0]
    assert saved == gs.Golden("a", "b", context=["added"], expected_tools=[])


def test_tool_correctness_scores_a_row_with_blank_tools(scripted_model):
    def program(module):
        metric = ToolCorrectnessMetric(model=scripted_model(), async_mode=False)
        cases = loaded(module, "test_cases_from_csv", BLANKS, **CSV_CASE).test_cases
        return [metric.measure(case, _show_indicator=False) for case in cases]

    assert in_both(program) == [1, 0]


def test_isinstance_and_equality():
    def program(module):
        def make(*inputs, cls=module.EvaluationDataset):
            return cls([module.Golden(input=text) for text in inputs])

        original, with_case = make("a", cls=theirs.EvaluationDataset), make("a")
        with_case.add_test_case(LLMTestCase(input="a"))
        with pytest.raises(TypeError, match="unhashable"):
            hash(make())
        return [
            [isinstance(make(), theirs.EvaluationDataset), make() == make()],
            [make("a") == make("a"), make("a") == original, original == make("a")],
            [make("a") == make("b"), make("a") == with_case, make() == []],
            repr(with_case),
        ]

    assert in_both(program)[:3] == [[True] * 2, [True] * 3, [False] * 3]


CASE = ConversationalTestCase(turns=[Turn(role="user", content="Hi")])
STEPS = {
    "golden": lambda d: d.add_golden(theirs.Golden(input="a")),
    "assign": lambda d: setattr(d, "goldens", [theirs.Golden(input=text) for text in "ab"]),
    "case": lambda d: d.add_test_case(LLMTestCase(input="a")),
    "talk": lambda d: d.add_golden(theirs.ConversationalGolden(scenario="s")),
    "talk_case": lambda d: d.add_test_case(CASE.model_copy()),
    "empty": lambda d: setattr(d, "goldens", []),
    "name": lambda d: setattr(d, "_alias", "trains"),
}


@pytest.mark.parametrize(
    "steps", ["", "golden case case", "name assign golden case", "talk", "talk empty", "talk_case"]
)
def test_the_private_state_is_deepevals(steps):
    def program(module):
        dataset = module.EvaluationDataset()
        for step in steps.split():
            STEPS[step](dataset)
        stamps = [each.__pydantic_private__ for each in dataset.goldens + dataset.test_cases]
        links = [[stamp["_dataset_rank"], stamp["_dataset_alias"]] for stamp in stamps]
        return [links, [getattr(dataset, field.name) for field in dataclasses.fields(dataset)]]

    in_both(program)


Level = Enum("Level", {"HARD": "hard"}, type=str)
Point = namedtuple("Point", "x y")


class Seat(BaseModel):
    row: int = 1
    note: str | None = None


JSON_VALUES = [
    np.float64(0.1),
    np.str_("text"),
    Level.HARD,
    StrEnum("Tone", ["warm"]).warm,
    IntEnum("Rank", ["first"]).first,
    (1, (2.0, Level.HARD)),
    Point(1, 2),
    OrderedDict(b=1, a=2),
    Counter("aab"),
    {1: "a", 2.5: "b", False: "c", None: "d", Level.HARD: {7: np.float64(1)}},
]
PYDANTIC_VALUES = [
    date(2024, 1, 2),
    datetime(2024, 1, 2, 3, 4),
    timedelta(hours=1),
    Decimal("1.10"),
    UUID(int=1),
    Path("a/b"),
    {3},
    b"bytes",
    Enum("Plain", ["one"]).one,
    Seat(),
    dataclasses.make_dataclass("Fare", ["price"])(9),
    {date(2024, 1, 2): [Seat()]},
]


def saved_by_both(format, make_golden):
    ours, original = (
        gs.load(module.EvaluationDataset([make_golden()]).save_as(format, ".", "saved"))
        for module in (dropin, theirs)
    )
    return ours[0], original[0]


@formats
@pytest.mark.parametrize("value", JSON_VALUES, ids=lambda value: type(value).__name__)
def test_metadata_is_saved_as_deepeval_saves_it(format, value):
    held = {"value": value}
    turns = [Turn(role="user", content="Hi", metadata=held)]
    assert_same(*saved_by_both(format, lambda: theirs.Golden(input="a", additional_metadata=held)))
    assert_same(
        *saved_by_both(format, lambda: theirs.ConversationalGolden(scenario="s", turns=turns))
    )
    assert held["value"] is value


@pytest.mark.parametrize(
    "value", JSON_VALUES + PYDANTIC_VALUES, ids=lambda value: type(value).__name__
)
def test_a_tool_call_is_saved_as_deepeval_saves_it(value):
    tools = [ToolCall(name="t", input_parameters={"value": value}, output=value)]
    ours, original = saved_by_both("json", lambda: theirs.Golden(input="a", tools_called=tools))
    for field in ("input_parameters", "output"):
        assert_same(getattr(ours.tools_called[0], field), getattr(original.tools_called[0], field))


def test_a_persona_is_saved_as_deepeval_saves_it():
    persona = theirs.Persona(characteristics="c", metadata={1: date(2024, 1, 2), "t": (1, 2)})
    assert_same(
        *saved_by_both("json", lambda: theirs.ConversationalGolden(scenario="s", persona=persona))
    )


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("actual_output", np.str_("b")),
        ("actual_output", Level.HARD),
        ("actual_output", b"b"),
        ("context", (Level.HARD, np.str_("b"))),
        ("context", {"only"}),
        ("retrieval_context", np.array(["a", "b"])),
        ("tools_called", [{"name": "t", "type": "MCP"}]),
        ("expectations", {"must": ["book"]}),
        ("custom_column_key_values", {Level.HARD: Level.HARD}),
    ],
)
def test_an_assigned_value_is_saved_as_deepeval_saves_it(field, value):
    def make_golden():
        golden = theirs.Golden(input="a")
        setattr(golden, field, value)
        return golden

    ours, original = gs.to_deepeval(saved_by_both("json", make_golden))
    assert attributes(ours) == attributes(original)


def test_numpy_numbers_in_a_test_case_are_saved():
    case = LLMTestCase(input="a", metadata={1: np.float64(0.5)})
    case.token_cost, case.input_token_count = np.float32(0.25), np.int64(3)
    dataset = dropin.EvaluationDataset()
    dataset.add_test_case(case)
    golden = gs.Golden("a", token_cost=0.25, input_token_count=3, additional_metadata={"1": 0.5})
    assert_same(gs.load(dataset.save_as("csv", ".", include_test_cases=True)), [golden])


@pytest.mark.parametrize(
    "value", [{1: "a", "1": "b"}, np.float64("nan"), object(), iter([1]), b"\xff"], ids=type
)
def test_a_value_that_converting_would_lose_is_refused(value):
    for fields in (
        {"additional_metadata": {"value": value}},
        {"tools_called": [ToolCall(name="t", output=value)]},
    ):
        with pytest.raises(gs.DatasetError, match=next(iter(fields))):
            dropin.EvaluationDataset([theirs.Golden(input="a", **fields)]).save_as("json", ".")


@pytest.mark.parametrize("value", [np.float64(0.1), Level.HARD, {1: "a"}, (1,)], ids=type)
def test_only_the_drop_in_class_converts_values(value):
    golden = theirs.Golden(input="a", additional_metadata={"value": value})
    with pytest.raises(gs.DatasetError, match="JSON cannot hold"):
        gs.EvaluationDataset([golden]).save_as("json", ".")


def test_read_options_are_passed_on():
    options = {"list_delimiter": "/", "columns": {"input": "q"}, "context_col_delimiter": "|"}
    text = json.dumps({"q": "a", "context": "b/c|d", "retrieval_context": "b/c|d"})
    [golden] = loaded(dropin, "goldens_from_jsonl", text, **options).goldens
    assert (golden.context, golden.retrieval_context) == (["b/c", "d"], ["b", "c|d"])


def test_save_as_replaces_a_file_with_other_keys_only_when_told_to():
    Path("set.json").write_text('{"owner": "rail", "goldens": [{"input": "old"}]}')
    dataset = dropin.EvaluationDataset([dropin.Golden(input="new")])
    with pytest.raises(gs.DatasetError, match="lossy-rewrite"):
        dataset.save_as("json", ".", "set")
    assert gs.load(dataset.save_as("json", ".", "set", replace=True)) == [gs.Golden("new")]


@pytest.mark.parametrize(
    ("method", "text", "option"),
    [
        ("goldens_from_json", '[{"input": "a", "input": "b"}]', "last_key_wins"),
        ("goldens_from_jsonl", '{"input": "a", "input": "b"}\n', "last_key_wins"),
        ("goldens_from_csv", "input,name\na,n\nb", "pad_short_rows"),
    ],
)
def test_a_doubtful_file_loads_as_in_deepeval_only_with_its_option(method, text, option):
    with pytest.raises(gs.DatasetError):
        loaded(dropin, method, text)
    ours = loaded(dropin, method, text, **{option: True})
    assert ours == loaded(theirs, method, text)


def test_a_pipe_in_text_splits_as_in_deepeval_but_not_in_json():
    record = '{"input": "a", "context": "ls | wc"}'
    with pytest.warns(gs.DatasetWarning):
        split = in_both(lambda module: loaded(module, "goldens_from_jsonl", record).goldens)
    with pytest.warns(gs.DatasetWarning):
        whole = loaded(dropin, "goldens_from_json", f"[{record}]").goldens
    assert (split[0].context, whole[0].context) == (["ls ", " wc"], ["ls | wc"])
