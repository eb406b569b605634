import io
import os
import random

import pytest

import goldenspec as gs
from support import assert_same


def test_several_inputs_in_several_formats(tmp_path, jsonl):
    (tmp_path / "b.csv").write_text("input,note\nb,late\n")
    sources = [jsonl({"input": "a"}), jsonl(name="empty.jsonl"), tmp_path / "b.csv"]
    assert gs.convert(sources, tmp_path / "all.csv") == (2, 0)
    assert (tmp_path / "all.csv").read_text() == "input,note\na,\nb,late\n"


@pytest.mark.parametrize("drop_duplicates", [False, True])
def test_mixed_kinds_are_located_and_nothing_is_written(tmp_path, jsonl, drop_duplicates):
    (tmp_path / "b.csv").write_text("scenario\nb\n")
    sources = [jsonl({"input": "a"}), tmp_path / "b.csv"]
    with pytest.raises(gs.DatasetError) as caught:
        gs.convert(sources, tmp_path / "all.json", drop_duplicates=drop_duplicates)
    [problem] = caught.value.problems
    assert (problem.code, problem.file, problem.line) == ("mixed-kinds", str(sources[1]), 2)
    assert sorted(os.listdir(tmp_path)) == ["b.csv", "data.jsonl"]


def test_only_exact_duplicates_are_dropped(tmp_path, jsonl):
    values = [1, 1.0, True, "1", {"a": 1, "b": 2}, {"b": 2, "a": 1}, 1]
    path = jsonl(*({"input": "q", "n": value} for value in values))
    assert gs.convert([path, path], tmp_path / "out.json", drop_duplicates=True) == (5, 9)
    assert_same([golden.extra["n"] for golden in gs.load(tmp_path / "out.json")], values[:5])


@pytest.mark.usefixtures("little_memory")
def test_dropping_many_duplicates_in_place(jsonl):
    inputs = [f"q{n}" for n in random.Random(2).choices(range(300), k=900)]
    path = jsonl(*({"input": text} for text in inputs))
    gs.convert(path, path, drop_duplicates=True, overwrite=True)
    assert [golden.input for golden in gs.load(path)] == list(dict.fromkeys(inputs))


def test_the_format_is_for_the_input_that_has_none(jsonl):
    out = io.BytesIO()
    gs.convert([io.BytesIO(b"input\na\n"), jsonl({"input": "b"})], out, format="csv", to="csv")
    assert out.getvalue() == b"input\na\nb\n"


def test_what_is_left_out_is_a_warning_and_a_spelling_is_not(tmp_path):
    (tmp_path / "a.csv").write_text("Title\n\nInput,Name\na,b\n")
    with pytest.warns(gs.DatasetWarning) as caught:
        gs.convert(tmp_path / "a.csv", tmp_path / "a.json")
    assert [warning.message.problem.code for warning in caught] == ["outside-data"]


def test_a_link_to_an_input_is_that_input(tmp_path):
    (tmp_path / "a.csv").write_text("Title\n\ninput,name\na,b\n")
    (tmp_path / "link.csv").symlink_to("a.csv")
    with pytest.raises(gs.DatasetError, match="lossy-rewrite"):
        gs.convert(tmp_path / "a.csv", tmp_path / "link.csv")


@pytest.mark.usefixtures("little_memory")
def test_every_error_in_the_input_is_raised(tmp_path, jsonl):
    path = jsonl({"input": []}, *[{"input": "fine"}] * 100, {})
    with pytest.raises(gs.DatasetError) as caught:
        gs.convert(path, tmp_path / "out.csv")
    assert [p.line for p in caught.value.problems] == [1, 102]


@pytest.mark.filterwarnings("ignore:.*merge-mark")
def test_choosing_fields_does_not_hide_a_merge_conflict(tmp_path):
    gs.save([gs.Golden("a", id="q", extra={"merge_conflict": "ours"})], tmp_path / "a.jsonl")
    with pytest.raises(gs.DatasetError, match="finish the merge"):
        gs.convert(tmp_path / "a.jsonl", tmp_path / "b.csv", fields="id,input")
    assert not (tmp_path / "b.csv").exists()


def test_a_share_may_be_a_float_that_python_prints_with_an_exponent(tmp_path):
    gs.save([gs.Golden("a")], tmp_path / "a.jsonl")
    shares = {tmp_path / "b.jsonl": 0.99999, tmp_path / "c.jsonl": 0.00001}
    assert gs.split(tmp_path / "a.jsonl", shares).written == [1, 0]
