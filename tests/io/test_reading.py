"""The ways to name, map and open a dataset."""

import copy
import gc
import io
import json

import pandas
import pytest

import goldenspec as gs
from goldenspec.io import to_dicts
from support import ROOT, assert_same

REAL = ROOT.parent / "shared" / "real"
GOLDENS = [
    gs.Golden('Café, "now"?', expected_output="10 €", context=["a | b", "it's"], id="x"),
    gs.Golden("Two\nlines", input_token_count=12, additional_metadata={"hard": True, "n": None}),
]


def records(text, format, **options):
    return to_dicts(gs.loads(text, format=format, **options))


@pytest.mark.parametrize(
    "name", [".dataset.json", "A.JSON", "a.b.Csv", "a.ndjson", "a.TSV", "a.jsonl.gz", "a.CSV.zst"]
)
def test_the_name_gives_the_format(name, tmp_path):
    plain = [gs.Golden("a", context=["b", "c"])]
    gs.save(plain, tmp_path / name)
    assert gs.load(str(tmp_path / name)) == plain
    with open(tmp_path / name, "rb") as file:
        assert gs.load(file) == plain
        assert not file.closed


def test_a_text_file_object_is_refused():
    with pytest.raises(TypeError, match="text mode"):
        gs.load(io.StringIO("[]"), format="json")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-32", "utf-8-sig"])
@pytest.mark.filterwarnings("ignore::goldenspec.DatasetWarning")
@pytest.mark.parametrize("format", ["json", "jsonl", "csv"])
def test_a_named_encoding_is_read_and_an_unnamed_one_is_asked_for(format, encoding):
    data = gs.dumps(GOLDENS, format=format).decode().encode(encoding)
    assert gs.loads(data, format=format, encoding=encoding) == GOLDENS
    if encoding != "utf-8-sig":
        with pytest.raises(gs.DatasetError, match=r"invalid-encoding.*--encoding"):
            gs.loads(data, format=format)


def test_bytes_outside_a_named_encoding_are_located():
    data = b"input\n" + b"caf\xe9\n" * 100_000 + b"\x81\n"
    [problem] = gs.validate(io.BytesIO(data), format="csv", encoding="cp1252")
    assert (problem.code, problem.line) == ("invalid-encoding", 100_002)


@pytest.mark.parametrize(
    ("text", "format"),
    [
        ('[{"Question": "q", "vars": {"answers": ["a"]}, "tag": "t"}]', "json"),
        ('Question,vars:json,tag\nq,"{""answers"": [""a""]}",t', "csv"),
    ],
)
def test_columns_map_names_and_reach_into_objects(text, format):
    columns = {"input": "question", "expected_output": "vars.answers.0"}
    assert records(text, format, columns=columns) == [
        {"input": "q", "expected_output": "a", "vars": {"answers": ["a"]}, "tag": "t"}
    ]


@pytest.mark.parametrize(
    ("text", "format"),
    [('{"instruction": "i", "input": "x"}', "jsonl"), ("instruction,input\ni,x", "csv")],
)
def test_a_key_that_a_map_displaces_is_kept(text, format):
    assert records(text, format, columns={"input": "instruction"}) == [
        {"input": "i", "unmapped_input": "x"}
    ]


def test_two_fields_can_swap_names():
    columns = {"input": "name", "name": "input"}
    assert records("input,name\na,b", "csv", columns=columns) == [{"input": "b", "name": "a"}]


def test_a_scenario_that_is_only_a_label_can_be_mapped_away():
    text, columns = "scenario,input\nbilling,Hi", {"extra.label": "scenario"}
    assert records(text, "csv", columns=columns) == [{"input": "Hi", "label": "billing"}]


def test_a_problem_in_a_mapped_field_has_the_files_name_and_line():
    text = b'[{"input": "a", "vars": {\n"other": 1,\n"q": true}}]'
    [problem] = gs.validate(io.BytesIO(text), format="json", columns={"name": "vars.q"})
    assert (problem.line, problem.path) == (3, '["vars.q"]')


def test_a_map_that_matches_nothing_warns():
    with pytest.warns(gs.DatasetWarning, match="unused-map"):
        gs.loads("input,note\na,b", format="csv", columns={"comments": "notes"})


def test_a_map_to_no_field_is_refused():
    with pytest.raises(ValueError, match="not a field"):
        gs.loads("question\na", format="csv", columns={"question": "input"})


def test_custom_delimiters():
    text = "input,context,retrieval_context,expected_tools\nq,a|1;;b,c~d,x+y"
    options = {"list_delimiter": ";;", "tool_delimiter": "+"}
    assert records(text, "csv", delimiters={"retrieval_context": "~"}, **options) == [
        {
            "input": "q",
            "context": ["a|1", "b"],
            "retrieval_context": ["c", "d"],
            "expected_tools": [{"name": "x"}, {"name": "y"}],
        }
    ]


@pytest.mark.parametrize("context", [["a|b", "c"], ["a;", ";b"], ["a;", "b"]])
def test_a_custom_list_delimiter_round_trips(context):
    goldens = [gs.Golden("q", context=context)]
    data = gs.dumps(goldens, format="tsv", list_delimiter=";;")
    assert gs.loads(data, format="tsv", list_delimiter=";;") == goldens


@pytest.mark.filterwarnings("ignore::goldenspec.DatasetWarning")
@pytest.mark.parametrize(
    ("format", "write"),
    [
        ("csv", lambda frame: frame.to_csv()),
        ("csv", lambda frame: frame.to_csv(sep=";", decimal=",", index=False)),
        ("json", lambda frame: frame.to_json(orient="records")),
        ("json", lambda frame: frame.to_json(orient="records", lines=True)),
        ("json", lambda frame: json.dumps(frame.to_dict("records"))),
    ],
)
def test_what_pandas_writes_reads_back(format, write):
    assert_same(gs.loads(write(pandas.DataFrame(to_dicts(GOLDENS))), format=format), GOLDENS)


def test_from_dict_leaves_the_record_alone_and_shares_nothing():
    record = {"Input": "a", "expected_tools": [{"name": "t", "output": {"k": []}}], "extra": [1]}
    before = copy.deepcopy(record)
    golden = gs.from_dict(record)
    golden.expected_tools[0].output["k"].append(1)
    assert record == before
    assert golden.extra == {"extra": [1]}


def test_from_dict_refuses_what_json_cannot_hold():
    with pytest.raises(gs.DatasetError, match=r"additional_metadata\.tags: JSON cannot hold"):
        gs.from_dict({"input": "a", "additional_metadata": {"tags": {"x"}}})


@pytest.mark.parametrize("enabled", [True, False])
def test_the_collector_is_left_as_it_was(enabled):
    (gc.enable if enabled else gc.disable)()
    try:
        for _ in gs.iter_load(io.BytesIO(b"input\na"), format="csv"):
            assert gc.isenabled() is enabled
        with pytest.raises(gs.DatasetError):
            gs.loads("{", format="json")
        gs.dumps(GOLDENS, format="json")
        assert gc.isenabled() is enabled
    finally:
        gc.enable()


@pytest.mark.skipif(not REAL.is_dir(), reason="needs a folder of public datasets")
@pytest.mark.parametrize("path", sorted([*REAL.glob("*.json"), *REAL.glob("*.csv")]), ids=str)
def test_a_public_file_loads_with_nothing_lost(path):
    loaded = to_dicts(gs.load(path))
    fields = {name: field for field, name in gs.explain(path).fields.items()}
    if path.suffix == ".csv":
        frame = pandas.read_csv(path, dtype=str, keep_default_na=False)
        originals = [{k: v for k, v in row.items() if v} for row in frame.to_dict("records")]
    else:
        originals = json.loads(path.read_bytes())
        originals = originals["test_data"] if isinstance(originals, dict) else originals
    for original, record in zip(originals, loaded, strict=True):
        for key, value in original.items():
            kept = record.get(fields.get(key, key))
            if isinstance(value, str) and isinstance(kept, list):
                assert kept
                assert all(item in value for item in kept if isinstance(item, str))
            else:
                assert kept in (value, str(value))
