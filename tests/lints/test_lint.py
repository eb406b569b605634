import io
import json
import random
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import goldenspec as gs
from support import load_schema


def found(source, **options):
    problems = gs.lint(source, ignore=["few-goldens"], **options)
    return [(p.line, p.code, p.path) for p in problems]


def test_validate_stays_about_structure(jsonl):
    path = jsonl({"input": "a"}, {"input": "a"})
    assert gs.validate(path) == []
    assert [p.code for p in gs.lint(path)] == ["few-goldens", "duplicate-golden"]


def test_ten_goldens_are_enough(jsonl):
    assert gs.lint(jsonl(*({"input": f"q{n}"} for n in range(10)))) == []
    [problem] = gs.lint(jsonl(*({"input": f"q{n}"} for n in range(9))))
    assert (problem.severity, "30 to 50" in problem.message) == ("warning", True)


def test_a_broken_file_is_not_also_called_small(jsonl):
    assert [p.code for p in gs.lint(jsonl({"input": []}))] == ["wrong-type"]


def test_the_names_stay_functions_and_load_late():
    code = """
import sys, goldenspec as gs
assert "goldenspec.ops" not in sys.modules
import goldenspec.cli.diff, goldenspec.cli.fmt, goldenspec.cli.stats
import goldenspec.cli.convert, goldenspec.cli.validate
assert all(map(callable, (gs.lint, gs.diff, gs.fmt, gs.stats, gs.convert)))
assert not {"rich", "jsonschema", "pyarrow"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("a.jsonl", "line 1", 3),
        ("a.json", "line 2", 8),
        ("a.csv", "line 2", 5),
        ("a.tsv.gz", "line 2", 5),
        ("a.xlsx", "line 2", 4),
        ("a.parquet", "line 1", 3),
    ],
)
def test_a_duplicate_names_both_lines(tmp_path, name, first, second):
    gs.save([gs.Golden("a"), gs.Golden("b\nc"), gs.Golden("a")], tmp_path / name)
    [problem] = gs.lint(tmp_path / name, ignore="few-goldens")
    assert (problem.code, problem.line, problem.record) == ("duplicate-golden", second, 2)
    assert f"{first};" in problem.message


def test_types_tell_goldens_apart_and_key_order_does_not(jsonl):
    values = [{"n": 1}, {"n": 1.0}, {"n": True}, {"a": 1, "b": 2}, {"b": 2, "a": 1}]
    path = jsonl(*({"input": "q", "additional_metadata": value} for value in values))
    near = [(line, "near-duplicate", "input") for line in (2, 3, 4)]
    assert found(path) == [*near, (5, "duplicate-golden", "")]


def test_each_kind_of_repeat_is_reported_once(jsonl):
    path = jsonl(
        {"input": "a", "id": "1", "expected_output": "x"},
        {"input": "a", "id": "1", "expected_output": "x"},
        {"input": "b", "id": "1"},
        {"input": "a"},
        {"input": "a", "expected_output": "y"},
        {"input": "c", "id": ""},
        {"input": "d", "id": ""},
    )
    assert found(path) == [
        (2, "duplicate-golden", ""),
        (3, "duplicate-id", "id"),
        (4, "near-duplicate", "input"),
        (5, "conflicting-outputs", "expected_output"),
    ]


def test_scenarios_conflict_too(jsonl):
    path = jsonl(*({"scenario": "s", "expected_outcome": outcome} for outcome in "ab"))
    assert found(path) == [(2, "conflicting-outputs", "expected_outcome")]


def test_lines_stay_right_after_a_bad_record(jsonl):
    path = jsonl({"input": []}, {"input": " "}, {"input": "a"}, {"input": "a"})
    assert [row[:2] for row in found(path)] == [
        (1, "wrong-type"),
        (2, "blank-input"),
        (4, "duplicate-golden"),
    ]


@pytest.mark.usefixtures("little_memory")
def test_many_duplicates_are_folded_and_counted(jsonl):
    numbers = random.Random(1).choices(range(400), k=600)
    repeats = [line for line, n in enumerate(numbers, 1) if n in numbers[: line - 1]]
    [problem] = gs.lint(jsonl(*({"input": f"q{n}"} for n in numbers)))
    assert (problem.count, problem.lines) == (len(repeats), tuple(repeats[:5]))
    assert f"line {numbers.index(numbers[repeats[0] - 1]) + 1};" in problem.message


def test_a_stream_is_read_from_where_it_stands():
    stream = io.BytesIO(b'junk{"input": ""}\n{"input": ""}\n')
    stream.read(4)
    assert found(stream, format="jsonl") == [
        (1, "blank-input", "input"),
        (2, "duplicate-golden", ""),
    ]


def test_blank_chunks_at_every_depth(jsonl):
    turn = {"role": "user", "content": "", "retrieval_context": [{"context": " ", "source": "s"}]}
    path = jsonl({"scenario": "a"}, {"scenario": "b", "context": "x||y", "turns": [turn]})
    assert sorted(found(path)) == [
        (2, "blank-chunk", "context[1]"),
        (2, "blank-chunk", "turns[0].retrieval_context[0]"),
    ]


def test_only_placeholders_that_lead_nowhere(jsonl):
    path = jsonl(
        {"input": "[DEEPEVAL:IMAGE:https://example.com/a.png] [DEEPEVAL:PDF:docs/a.pdf]"},
        {
            "input": "[DEEPEVAL:IMAGE:ab12]",
            "imagesMapping": {"ab12": {"url": "https://example.com"}},
        },
        {"input": "a", "context": ["b", "see [DEEPEVAL:PDF:ab12]"]},
    )
    assert found(path) == [(1, "missing-attachment", "input"), (3, "placeholder", "context[1]")]


def test_the_placeholder_that_deepeval_makes(jsonl, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    from deepeval.test_case import MLLMImage

    image = MLLMImage(url="https://example.com/a.png")
    assert found(jsonl({"input": f"What is {image}?"})) == [(1, "placeholder", "input")]


def test_require(jsonl):
    full = {"expected_output": "x", "context": ["c"], "expected_tools": [], "token_cost": 0}
    path = jsonl(
        {"input": "a", **full},
        {"input": "b", **full, "expected_output": " "},
        {"input": "c", **full, "context": []},
        {"input": "d", **full, "expected_tools": None},
    )
    assert found(path, require=list(full)) == [
        (2, "required", "expected_output"),
        (3, "required", "context"),
        (4, "required", "expected_tools"),
    ]


def test_require_inside_objects(jsonl):
    path = jsonl({"input": "a", "additional_metadata": {"topic": "t"}}, {"input": "b", "team": "x"})
    assert found(path, require="additional_metadata.topic, extra.team") == [
        (1, "required", "team"),
        (2, "required", "additional_metadata.topic"),
    ]


def test_a_field_of_the_other_kind_is_not_passed_over_in_silence(jsonl):
    path = jsonl({"scenario": "a", "expected_outcome": "b"})
    assert found(path, require="expected_output") == [(None, "unused-require", "")]
    assert found(path, require="expected_output,expected_outcome") == []


@pytest.mark.parametrize(
    "options",
    [{"require": ["expected_ouput"]}, {"ignore": ["wrong-type"]}, {"schema": {"type": 3}}],
)
def test_a_wrong_rule_is_refused(jsonl, options):
    with pytest.raises(ValueError, match=r"cannot|not a JSON Schema"):
        gs.lint(jsonl(), **options)


SHORT = {"properties": {"context": {"items": {"maxLength": 3}}}, "required": ["name"]}


@pytest.mark.parametrize("schema", [SHORT, {"type": "array", "items": SHORT}])
def test_a_schema_gives_lines(tmp_path, schema):
    path = tmp_path / "a.json"
    gs.save([gs.Golden("a", name="n", context=["ok", "too long"]), gs.Golden("b")], path)
    assert found(path, schema=schema) == [(6, "schema", "context[1]"), (10, "schema", "")]


def test_a_schema_of_the_whole_dataset(jsonl):
    assert found(jsonl({"input": "a"}), schema={"type": "array", "minItems": 2}) == [
        (None, "schema", "")
    ]


def test_a_schema_reaches_its_neighbours_and_ours(jsonl, tmp_path):
    (tmp_path / "named.json").write_text('{"required": ["name"]}')
    parts = [{"$ref": "named.json"}, {"$ref": "urn:goldenspec:v1:golden"}, {"$ref": "#/$defs/id"}]
    team = {"allOf": parts, "$defs": {"id": {"required": ["id"]}}}
    (tmp_path / "team.json").write_text(json.dumps(team))
    problems = gs.lint(jsonl({"input": "a"}), schema=tmp_path / "team.json", ignore="few-goldens")
    assert [p.message.split()[0] for p in problems] == ["'name'", "'id'"]


def test_an_older_draft_is_read_as_itself(jsonl):
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "dependencies": {"name": ["id"]},
    }
    assert found(jsonl({"input": "a", "name": "n"}), schema=schema) == [(1, "schema", "")]


def test_a_remote_ref_is_never_fetched(jsonl):
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        remote = {"$ref": f"http://127.0.0.1:{server.server_port}/a.json"}
        with pytest.raises(ValueError, match="nothing is fetched"):
            gs.lint(jsonl({"input": "a"}), schema={"properties": {"input": remote}})
        server.shutdown()
    assert requests == []


def test_a_schema_that_is_a_union_of_arrays_sees_the_whole_dataset(jsonl):
    schema = load_schema("canonical-dataset")
    assert found(jsonl({"input": "a"}), schema=schema) == []
    assert [code for _, code, _ in found(jsonl({"input": "a", "b": 1}), schema=schema)] == [
        "schema"
    ]


def test_one_input_may_have_another_answer_in_another_context():
    contexts = [["UK"], ["US"], ["US"]]
    goldens = [gs.Golden("Fee?", expected_output=str(n), context=c) for n, c in enumerate(contexts)]
    problems = gs.lint(goldens, ignore=["few-goldens"])
    assert [(problem.code, problem.record) for problem in problems] == [("conflicting-outputs", 2)]


def test_a_check_for_leaks_fails_if_it_skips_a_file_that_may_hold_goldens(tmp_path):
    gs.save([gs.Golden("Limits?")], tmp_path / "a.jsonl")
    (tmp_path / "b.json").write_text('[{"text": "Fees?"}]')
    [problem] = gs.lint([gs.Golden("Fees?")], against=tmp_path)
    assert (problem.severity, problem.file) == ("error", str(tmp_path / "b.json"))
