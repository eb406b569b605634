"""Each library reads what the other writes."""

from pathlib import Path

import pytest
from hypothesis import given

import goldenspec as gs
from deepeval import dataset as theirs
from deepeval_support import attributes
from goldenspec import dropin, strategies
from support import assert_same

formats = pytest.mark.parametrize("format", ["json", "jsonl", "csv"])
CHUNKS = ["plain", gs.RetrievedContextData('a, "quoted" fact', "a.md")]
TOOLS = [gs.ToolCall("book", "MCP", "Books", "Asked to", {"seatCount": 2}, [1, None])]
COMMON = {
    "context": ["é", "two\nlines"],
    "name": "Booking",
    "comments": "Checked; twice",
    "additional_metadata": {"userId": None},
    "custom_column_key_values": {"team": "rail"},
    "expectations": gs.Expectations(["book"], ["pay"], "m", "llm"),
}
# These have every field that DeepEval saves and loads in all three formats.
GOLDENS = {
    "single": gs.Golden(
        "Book, please",
        "Done",
        "Booked 😀",
        retrieval_context=CHUNKS,
        tools_called=TOOLS,
        expected_tools=TOOLS,
        source_file="a.md",
        **COMMON,
    ),
    "multi": gs.ConversationalGolden(
        "Booking",
        "Booked",
        [
            gs.Turn("user", "Book"),
            gs.Turn("assistant", "Done", "u1", CHUNKS, TOOLS, metadata={"a": 1}),
        ],
        gs.Persona("In a hurry"),
        **COMMON,
    ),
}
kinds = pytest.mark.parametrize("golden", GOLDENS.values(), ids=GOLDENS)


def read_by_deepeval(path):
    dataset = theirs.EvaluationDataset()
    getattr(dataset, f"add_goldens_from_{Path(path).suffix[1:]}_file")(path)
    return dataset.goldens


@formats
@kinds
def test_deepeval_reads_our_files(golden, format):
    gs.save([golden, golden], f"ours.{format}")
    assert_same(gs.from_deepeval(read_by_deepeval(f"ours.{format}")), [golden, golden])


@formats
@kinds
def test_we_read_deepevals_files(golden, format):
    bare = type(golden)("Bare")
    path = theirs.EvaluationDataset(gs.to_deepeval([golden, bare])).save_as(format, ".")
    assert gs.validate(path) == []
    assert_same(gs.load(path), [golden, bare])


@formats
@kinds
def test_both_datasets_load_the_same_objects(golden, format):
    path = theirs.EvaluationDataset(gs.to_deepeval([golden])).save_as(format, ".")
    dataset = dropin.EvaluationDataset()
    getattr(dataset, f"add_goldens_from_{format}_file")(path)
    assert_same(attributes(dataset.goldens), attributes(read_by_deepeval(path)))


@pytest.mark.parametrize("format", ["json", "jsonl"])
@given(text=strategies.texts().filter(lambda text: not text.startswith("deepeval_source=")))
def test_deepeval_reads_any_text_from_our_json(format, text):
    chunks = [text, gs.RetrievedContextData(text, text)]
    tools = [gs.ToolCall(text, output=text)]
    golden = gs.Golden(text, text, text, [text, text], chunks, tools, token_cost=0.5)
    gs.save([golden], f"ours.{format}")
    assert_same(gs.from_deepeval(read_by_deepeval(f"ours.{format}")), [golden])


@pytest.mark.filterwarnings("ignore::goldenspec.DatasetWarning")
@given(strategies.datasets(min_size=1))
def test_a_file_is_unchanged_by_a_stay_in_deepevals_objects(goldens):
    gs.save(goldens, "before.jsonl")
    dataset = dropin.EvaluationDataset()
    dataset.add_goldens_from_jsonl_file("before.jsonl")
    assert isinstance(dataset.goldens[0], theirs.Golden | theirs.ConversationalGolden)
    assert_same(gs.load(dataset.save_as("jsonl", ".", "after")), goldens)
