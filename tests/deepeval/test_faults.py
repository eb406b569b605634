"""Inputs that DeepEval 4.3 loses or crashes on, through our `EvaluationDataset`.

Its faults in generation are covered in test_generation.py: goldens saved twice, and `.dataset`.
"""

import errno
from pathlib import Path

import pytest
from deepeval.test_case import RetrievedContextData

import deepeval_support
import goldenspec as gs
from deepeval import dataset as theirs
from deepeval_support import attributes, with_its_id
from goldenspec import dropin

formats = pytest.mark.parametrize("format", ["json", "jsonl", "csv"])


def load(path, dataset=None):
    dataset = dataset or dropin.EvaluationDataset()
    getattr(dataset, f"add_goldens_from_{Path(path).suffix[1:]}_file")(path)
    return dataset.goldens


def load_text(format, text, dataset=None):
    Path(f"data.{format}").write_text(text, encoding="utf-8")
    return load(f"data.{format}", dataset)


def round_trip(golden, format):
    return load(dropin.EvaluationDataset([golden]).save_as(format, "."))[0]


@formats
@pytest.mark.filterwarnings("ignore:.*deepeval-differs")
def test_a_chunk_that_holds_a_table_stays_one_chunk(format):
    table = ["| Ticket | Price |\n|---|---|\n| Day | 9 |"]
    back = round_trip(theirs.Golden(input="Hi", context=table, retrieval_context=table), format)
    assert back.context == back.retrieval_context == table


@formats
def test_a_sourced_chunk_of_several_lines_keeps_its_source(format):
    chunks = [RetrievedContextData(context="two\nlines", source="a.md")]
    golden = theirs.Golden(input="Hi", retrieval_context=chunks)
    assert round_trip(golden, format).retrieval_context == chunks
    [from_theirs] = load(theirs.EvaluationDataset([golden]).save_as(format, ".", "theirs"))
    assert from_theirs.retrieval_context == chunks


def test_text_in_csv_stays_text():
    goldens = load_text("csv", "input,expected_output\n007,N/A\n1.50,null\n")
    assert [(g.input, g.expected_output) for g in goldens] == [("007", "N/A"), ("1.50", "null")]


@formats
@pytest.mark.parametrize(
    "make", [deepeval_support.full_golden, deepeval_support.full_conversational_golden]
)
def test_ids_labels_tokens_latency_personas_and_mcp_calls_are_kept(make, format):
    assert attributes(round_trip(make(), format)) == attributes(with_its_id(make()))


@formats
def test_unknown_keys_are_kept(format):
    golden = gs.Golden("Hi", tools_called=[gs.ToolCall("t", extra={"ms": 3})], extra={"weight": 2})
    assert gs.from_deepeval(round_trip(golden, format)) == golden


@formats
def test_mcp_calls_that_deepeval_saved_load(format):
    original = deepeval_support.full_conversational_golden()
    [loaded] = load(theirs.EvaluationDataset([original]).save_as(format, "."))
    for name in ("mcp_tools_called", "mcp_resources_called", "mcp_prompts_called"):
        assert getattr(loaded.turns[1], name) == getattr(original.turns[1], name)


def test_tools_may_be_names():
    [golden] = load_text("csv", "input,expected_tools\nHi,a;b\n")
    assert [tool.name for tool in golden.expected_tools] == ["a", "b"]


def test_a_byte_order_mark_is_skipped():
    assert load_text("json", '\ufeff[{"input": "Hi"}]')[0].input == "Hi"


def test_one_chunk_as_text_is_one_chunk():
    [golden] = load_text("json", '[{"input": "Hi", "retrieval_context": "France"}]')
    assert golden.retrieval_context == ["France"]


def test_a_cell_too_many_is_an_error():
    with pytest.raises(gs.DatasetError, match=r"data\.csv:2: error\[extra-cell\]"):
        load_text("csv", "input,expected_output\nHello, world,hi\nBye, now,ciao\n")


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("json", '[{"input": "a"},\n{"input": "b"},\n{"name": "c"},\n{"input": "d"}]'),
        ("jsonl", '{"input": "a"}\n{"input": "b"}\n{"name": "c"}\n{"input": "d"}\n'),
        ("csv", "input,name\na,\n,c\nd,\n"),
    ],
)
def test_a_bad_record_is_located_and_nothing_is_added(format, text):
    dataset = dropin.EvaluationDataset([theirs.Golden(input="Old")])
    with pytest.raises(gs.DatasetError, match=rf"data\.{format}:3: error\[missing-field\]"):
        load_text(format, text, dataset)
    assert [golden.input for golden in dataset.goldens] == ["Old"]


@formats
@pytest.mark.parametrize("cause", ["value", "disk"])
def test_a_save_that_fails_leaves_the_old_file(format, cause, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    dataset = dropin.EvaluationDataset([theirs.Golden(input="Old")])
    path = Path(dataset.save_as(format, "out", "only-copy"))
    before = path.read_bytes()
    dataset.goldens += [theirs.Golden(input="New") for _ in range(200)]
    if cause == "value":
        dataset.goldens[-1].additional_metadata = {"when": object()}
    else:
        monkeypatch.setattr("os.fsync", full)
    with pytest.raises(gs.DatasetError if cause == "value" else OSError):
        dataset.save_as(format, "out", "only-copy")
    assert path.read_bytes() == before
    assert list(Path("out").iterdir()) == [path]
