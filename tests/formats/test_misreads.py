"""Files that could pass for other data than they hold."""

import gc
import io
import json
import subprocess
import sys
import warnings

import pyarrow
import pytest

import goldenspec as gs
from goldenspec.formats import window
from support import ROOT

INPUTS = ROOT / "tests" / "data" / "inputs"
EXPECTED = json.loads((INPUTS / "expected.json").read_bytes())


def warned(text, format, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        goldens = gs.loads(text, format=format, **options)
    return goldens, [warning.message.problem.code for warning in caught]


def refusal(text, format="csv", **options):
    with pytest.raises(gs.DatasetError) as error:
        gs.loads(text, format=format, **options)
    return [(problem.code, problem.line) for problem in error.value.problems]


@pytest.mark.parametrize("name", ["line-break-unquoted.csv", "cut-short.csv", "key-twice.jsonl"])
def test_damage_is_refused_at_its_line(name):
    with pytest.raises(gs.DatasetError) as error:
        gs.load(INPUTS / name)
    [problem] = error.value.problems
    assert problem.line == EXPECTED[name]["error"]["line"]
    assert EXPECTED[name]["error"].get("mentions", "") in str(problem)


def test_a_pipe_in_json_text_is_text():
    with pytest.warns(gs.DatasetWarning, match="unsplit-pipe"):
        [golden] = gs.load(INPUTS / "pipe-in-json-text.json")
    assert [gs.to_dict(golden)] == EXPECTED["pipe-in-json-text.json"]["records"]


def test_a_pipe_in_arrow_or_a_dict_is_text():
    record = {"input": "a", "context": "b|c"}
    with pytest.warns(gs.DatasetWarning, match="unsplit-pipe"):
        assert gs.from_arrow(pyarrow.Table.from_pylist([record]))[0].context == ["b|c"]
    with pytest.warns(gs.DatasetWarning, match="unsplit-pipe"):
        assert gs.from_dict(record).context == ["b|c"]


@pytest.mark.parametrize("format", ["json", "jsonl"])
@pytest.mark.parametrize("named", [{"list_delimiter": "|"}, {"delimiters": {"context": "|"}}])
def test_a_named_delimiter_splits_everywhere_without_a_warning(format, named):
    [golden], codes = warned('[{"input": "a", "context": "b | c"}]', format, **named)
    assert (golden.context, codes) == (["b ", " c"], [])


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("jsonl", '{"input": "a", "name": "x", "name": "y"}'),
        ("jsonl", '{"input": "a", "name": null, "name": "y"}\n{"input": "b"}'),
        ("json", '[{"input": "a", "name" : "x", "n\\u0061me": "y"}]'),
        ("json", '{"goldens": [{"input": "a", "name": "y"}], "v": 1, "v": 2}'),
        ("csv", 'input,name,additional_metadata\na,y,"{""k"": 1, ""k"": 2}"'),
    ],
)
def test_the_last_of_two_keys_wins_only_when_asked(format, text):
    assert refusal(text, format)[0][0] == "duplicate-key"
    with pytest.raises(gs.DatasetError, match="duplicate-key"):
        list(gs.iter_load(io.BytesIO(text.encode()), format=format))
    assert gs.loads(text, format=format, last_key_wins=True)[0].name == "y"
    problems = gs.validate(io.BytesIO(text.encode()), format=format, last_key_wins=True)
    assert "duplicate-key" in [problem.code for problem in problems]


def test_a_lone_question_gets_both_cures_and_can_be_padded():
    text = "input,expected_output\nHow?,So\nWhy?\n"
    with pytest.raises(gs.DatasetError, match=r"add the comma.*--pad-short-rows.*in quotes"):
        gs.loads(text, format="csv")
    assert gs.loads(text, format="csv", pad_short_rows=True)[1] == gs.Golden("Why?")


def test_a_broken_row_is_found_at_every_edge_of_a_block(monkeypatch):
    full = "question,answer,name\n"
    for broken in ("q,one\ntwo,n\n", "one\ntwo,a,n\n", "q,one\n\ntwo\nthree,n\n"):
        for size in range(10, 60):
            monkeypatch.setattr(window, "BLOCK", size)
            text = "input,expected_output,name\n" + full * 9 + broken + full * 9
            assert refusal(text) == [("ambiguous", 11)]


@pytest.mark.parametrize("row", ['a, "c, d"', 'a,  "c, d" ', '"a", "c, d"'])
def test_a_space_before_a_quoted_comma_is_ambiguous_in_a_file_of_any_size(row):
    for count in (0, 30_000):
        text = "input,name,comments\n" + 'q,"n, ""x"", ",c\n' * count + row + "\n"
        assert refusal(text) == [("ambiguous", count + 2)]


def test_other_quotes_inside_cells_are_text():
    [golden] = gs.loads('input,name,comments\n5" disk, "c", 3" disk\n', format="csv")
    assert (golden.input, golden.name, golden.comments) == ('5" disk', ' "c"', ' 3" disk')


@pytest.mark.parametrize(
    ("rows", "codes"),
    [
        ("a,1\nTotal,1\n", ["odd-row"]),
        ("a,1\nGRAND TOTAL:,\n\n", ["odd-row"]),
        ("Total,1\na,1\n", []),
        ("a,1\nTotal,The sum of all\n", []),
    ],
)
def test_only_a_closing_sum_gets_a_warning(rows, codes):
    assert warned("input,expected_output\n" + rows, "csv")[1] == codes


@pytest.mark.parametrize("key", ["expected_actions", "expected_levels", "context_id", "x_comments"])
def test_another_word_is_no_near_miss(key):
    assert warned(json.dumps({"input": "a", key: "b"}), "jsonl")[1] == []


@pytest.mark.parametrize("key", ["expected_ouput", "retrievedContext", "coments", "contexts"])
def test_a_slip_is_a_near_miss(key):
    assert warned(json.dumps({"input": "a", key: "b"}), "jsonl")[1] == ["near-miss"]


@pytest.mark.parametrize("bad", [b"c,,\n", b"c\xff,n\n", b"c\n", b'c, "d, e"\n', b"<<<<<<< x\n"])
@pytest.mark.parametrize("count", [2, 150_000])
def test_iter_load_yields_every_row_before_a_bad_one(bad, count):
    seen = []
    data = b"input,name\n" + b"a,b\n" * count + bad + b"z,y\n"
    with pytest.raises(gs.DatasetError):
        seen.extend(gs.iter_load(io.BytesIO(data), format="csv"))
    assert seen == [gs.Golden("a", name="b")] * count


@pytest.mark.parametrize("read", [gs.load, gs.validate])
def test_the_collector_runs_while_a_pipe_keeps_us_waiting(read):
    class Pipe(io.RawIOBase):
        def read(self, size=-1):
            running.append(gc.isenabled())
            return data.read(size)

    running, data = [], io.BytesIO(b'{"input": "a"}\n' * 50_000)
    read(Pipe(), format="jsonl")
    assert set(running) == {True}


@pytest.mark.parametrize("has_other_thread", [False, True])
def test_the_collector_is_paused_only_if_no_other_thread_runs(has_other_thread):
    code = f"""
import gc, threading, goldenspec as gs
class Watched(gs.Golden):
    def __post_init__(self):
        print(gc.isenabled())
if {has_other_thread}:
    threading.Thread(target=threading.Event().wait, daemon=True).start()
gs.loads('[{{"input": "a"}}]', format="json", kind=Watched)
"""
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert printed == f"{has_other_thread}\n"


@pytest.mark.filterwarnings("ignore::goldenspec.DatasetWarning")
@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "a.jsonl",
            '{"context": "ls | wc|b", "input": "a"}\n{"context": "c|d", "input": "b"}\n',
            '{"context": "ls | wc|b", "input": "a"}\n{"input":"b","context":["c","d"]}\n',
        ),
        ("a.csv", "context,input\nls | wc,a\n", "input,context\na,ls | wc\n"),
        (
            "a.csv",
            'input,expectations\na,"{""must"": ""x | y""}"\n"b",\n',
            'input,expectations\na,"{""must"": ""x | y""}"\nb,\n',
        ),
    ],
)
def test_fmt_leaves_text_with_a_spaced_pipe_as_it_is(name, before, after, tmp_path):
    (path := tmp_path / name).write_text(before)
    assert gs.fmt(path)
    assert path.read_text() == after
    assert not gs.fmt(path, check=True)


@pytest.mark.parametrize(
    "record",
    [
        '{"input": "a: b", "name" : "x", "name": "y"}',
        '{"input": "a", "name"\t \t: "x", "name": "y"}',
        '{"input": "a\\\\", "additional_metadata": {"k\\\\": 1, "k\\\\": 2}}',
        '{"input": "a", "name": null, "name": null}',
        '{"input": "a\\u003a", "name": "x", "name": "y"}',
        '{"input": "a", "tools_called": [{"name": "t", "output": [{"k": 1, "k": 1}]}]}',
        '{"input": "a", "retrieval_context": [{"context": "c", "source": "s", "source": "t"}]}',
        '{"scenario": "a", "persona": {"characteristics": "long enough"}, "id": "1", "id": "2"}',
        '{"scenario": "a", "user_description": "long enough", "id": "1", "id": "2", "id": "3"}',
    ],
)
@pytest.mark.parametrize("before", [0, 20])
def test_counting_keys_misses_no_repeat(record, before):
    plain = '{"scenario": "a"}\n' if "scenario" in record else '{"input": "a"}\n'
    assert refusal(plain * before + record + "\n" + plain, "jsonl")[0] == (
        "duplicate-key",
        before + 1,
    )


def test_a_field_that_only_a_late_record_uses_is_still_finished():
    late = '{"input": "b", "retrieval_context": ["deepeval_source=s,deepeval_context=c"]}'
    goldens = gs.loads('{"input": "a"}\n' * 20 + late, format="jsonl")
    assert goldens[-1].retrieval_context == [gs.RetrievedContextData("c", "s")]


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_an_empty_scenario_keeps_its_position_among_the_unknown_keys(format):
    data = gs.dumps([gs.Golden("a", extra={"scenario": "", "k": "v"})], format=format)
    assert list(gs.loads(data, format=format)[0].extra) == ["scenario", "k"]
