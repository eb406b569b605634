"""A folder is one dataset."""

import gzip
import io
import os
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import goldenspec as gs
from cli.conftest import project, run, write

__all__ = ["project", "run", "write"]
pytestmark = pytest.mark.filterwarnings("error")


def inputs(source, **options):
    return [golden.input for golden in gs.load(source, **options)]


def test_files_of_any_format_and_layout_come_in_order(write):
    write("d/inner/a.yaml", "- input: d\n")
    write("d/part-10.csv", "question,answer\nc,x\n")
    write("d/part-2.jsonl.gz", gzip.compress(b'{"user_input": "b", "reference": "x"}'))
    write("d/part-1.json", '[{"input": "a"}]')
    write("d/package.json", '{"name": "x"}')
    write("d/golden.schema.json", '{"properties": {"input": {}, "expected_output": {}}}')
    write("d/README.md", "")
    write("d/.cache/a.jsonl", '{"input": "no"}')
    assert inputs("d") == ["a", "b", "c", "d"]
    assert list(gs.iter_load("d")) == gs.load("d")


@pytest.mark.parametrize(
    "first", ['{"input": "a"}', '{"input": "a", "expected_output": "x"}', '{"Input": "a"}']
)
def test_files_of_one_golden(write, first):
    write("d/1.json", first)
    write("d/2.yaml", "input: b\n")
    write("d/settings.json", '{"prompt": "Be brief", "model": "m"}')
    with pytest.warns(gs.DatasetWarning, match=r"settings.json: warning\[skipped\]"):
        assert inputs("d") == ["a", "b"]


@pytest.mark.parametrize(
    "name, content",
    [
        ("b.json", '{"input": "b", "expected_output": '),
        ("b.json", '{"id": "2", "inp'),
        ("b.json", '{"inptu": "b", "expected_output": "x"}'),
        ("b.json", ""),
        ("b.yaml", "input: [b\n"),
        ("b.csv", "nothing,known\n1,2\n"),
    ],
)
def test_a_broken_file_is_not_skipped(write, name, content):
    write("d/a.json", '{"input": "a", "expected_output": "x"}')
    write(f"d/{name}", content)
    with pytest.raises(gs.DatasetError) as caught:
        gs.load("d")
    assert caught.value.problems[0].file == os.path.join("d", name)


@pytest.mark.parametrize(
    "name, content",
    [
        ("lone.json", '{"input": "src/main.js", "plugins": []}'),
        ("deep.json", '{"a": {"b": {"c": [{"query": "q"}]}}}'),
        ("unknown.yaml", "- text: a\n  label: b\n"),
        ("unknown.json", '{"rows": [{"text": "a"}]}'),
        ("old.xls", ""),
        ("settings.yaml", "model: m\ndata:\n  columns: {question: Question, answer: Answer}\n"),
    ],
)
def test_a_file_that_may_hold_goldens_is_not_skipped_in_silence(write, name, content):
    write("d/a.jsonl", '{"input": "a"}')
    write(f"d/{name}", content)
    with pytest.warns(gs.DatasetWarning, match=name):
        assert inputs("d") == ["a"]


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_links_are_not_skipped_in_silence(write):
    write("d/a.jsonl", '{"input": "a"}')
    os.symlink("..", "d/up")
    with pytest.warns(gs.DatasetWarning, match="links"):
        assert inputs("d") == ["a"]
    os.remove("d/up")
    os.symlink("gone", "d/b.json")
    with pytest.raises(FileNotFoundError):
        gs.load("d")


def test_a_folder_with_no_dataset_is_an_error(write):
    write("d/package.json", '{"name": "x"}')
    with pytest.raises(gs.DatasetError, match="found no dataset"):
        gs.load("d")


@pytest.mark.parametrize(
    "read", [gs.load, lambda d: gs.diff(d, []), lambda d: gs.convert(d, "out.json")]
)
def test_mixed_kinds_are_located(write, read):
    write("d/a.jsonl", '{"input": "a"}')
    write("d/b.jsonl", '\n{"scenario": "b"}')
    with pytest.raises(gs.DatasetError, match=r"b.jsonl:2: error\[mixed-kinds\]"):
        read("d")


def test_a_partitioned_parquet_dataset(write):
    table = pa.table({"input": ["a", "b", "c"], "split": ["test", "dev", "dev"]})
    pq.write_to_dataset(table, "d", partition_cols=["split"])
    write("d/_SUCCESS", "")
    found = [(golden.input, golden.extra["split"]) for golden in gs.load("d")]
    assert found == [("b", "dev"), ("c", "dev"), ("a", "test")]


def test_an_output_inside_the_folder_is_not_read(run, write):
    write("d/a.jsonl", '{"input": "a"}')
    for _ in range(2):
        assert run("convert d/ d/all.jsonl").exit_code == 0
        assert inputs("d/all.jsonl") == ["a"]


def test_a_part_of_the_folder_is_not_lost_as_the_output(run, write):
    write("d/a.jsonl", '{"input": "a"}')
    write("d/b.jsonl", '{"input": "b"}')
    assert "lossy-rewrite" in run("convert d d/b.jsonl").stderr
    assert inputs("d/b.jsonl") == ["b"]
    assert run("convert d d/b.jsonl --force").exit_code == 0
    assert inputs("d/b.jsonl") == ["a"]


def test_diff_names_the_file_and_keeps_to_the_settings(run, write):
    write("pyproject.toml", '[tool.goldenspec]\nexclude = ["raw"]')
    write("old.csv", "input\na\nb\n")
    write("d/a.jsonl", '{"input": "a"}')
    write("d/b.jsonl", '{"input": "b"}\n{"input": "c"}')
    write("d/raw/c.jsonl", '{"input": "no"}')
    where = os.path.join("d", "b.jsonl")
    assert run("diff old.csv d --output concise").stdout == f'+ added input "c" ({where}, line 2)\n'
    assert run("convert d out.json").stderr == "Wrote 3 goldens to out.json.\n"


@pytest.mark.skipif(os.name == "nt", reason="no limit to lower")
def test_more_files_than_can_be_open(write):
    for number in range(100):
        write(f"d/{number}.json", f'{{"input": "{number // 2}"}}')
    program = (
        "import resource, goldenspec as gs; resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40));"
        "print(*gs.convert('d', 'out.json', drop_duplicates=True), len(gs.diff('out.json', 'd')))"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"50"] * 3


@pytest.mark.parametrize("format", ["jsonl.gz", "csv.zst"])
def test_a_format_may_name_its_compression(write, format):
    goldens = [gs.Golden("a")]
    data = gs.dumps(goldens, format=format)
    assert (
        gs.load(write(f"a.{format}", data)) == gs.load(io.BytesIO(data), format=format) == goldens
    )


@pytest.mark.parametrize("format", ["gz", "parquet.gz", "a.jsonl", "jsonl.bz2"])
def test_a_wrong_compression_is_refused(format):
    with pytest.raises(gs.DatasetError, match="unknown-format"):
        gs.dumps([], format=format)


@pytest.mark.parametrize("name, more", [("1.json", ', "name": "n"'), ("1.jsonl", "")])
def test_a_lone_golden_beside_a_list_is_read_but_not_rewritten(run, write, name, more):
    record = f'{{"input": "a"{more}}}'
    write(f"d/{name}", record if name == "1.jsonl" else f"[{record}]")
    lone = write("d/2.json", f'{{"input": "b"{more}}}')
    before = lone.read_bytes()
    assert inputs("d") == ["a", "b"]
    assert "in 2 files" in run("validate d").stdout
    run("fmt d")
    assert lone.read_bytes() == before


def test_validate_warns_of_a_skipped_file_that_may_hold_goldens(run, write):
    write("d/1.json", '[{"input": "a"}]')
    write("d/2.json", '{"question": "c", "topic": "y"}')
    result = run("validate d --strict --ignore few-goldens")
    assert result.exit_code == 1
    assert "2.json: warning[skipped]" in result.stdout
    assert "no goldens" not in result.stdout
    assert run("validate d --strict --ignore few-goldens,skipped").exit_code == 0


@pytest.mark.parametrize(
    "name, content",
    [
        ("b.json", '{"notes": "' + "x" * 70_000 + '", "input": "b", "expected_output": "y"}'),
        ("b.yaml", "'input': b\n'expected_output': y\n"),
        ("b.yaml", "input: b\nname: n\n"),
        ("b.json", '{"data": [{"qas": [{"question": "b"}]}]}'),
    ],
    ids=["late", "quoted", "lone", "nested"],
)
@pytest.mark.parametrize("neighbour", ["package.json", "notes.txt"])
def test_each_file_is_judged_alone(write, name, content, neighbour):
    write("d/a.jsonl", '{"input": "a"}')
    write(f"d/{neighbour}", '{"name": "x"}')
    write(f"d/{name}", content)
    assert inputs("d") == ["a", "b"]


def test_validate_and_stats_take_a_folder(write):
    write("d/a.jsonl", '{"input": "a"}\n{"input": "b"}')
    write("d/b.csv", "input\nb\n")
    found = gs.stats("d")
    assert (found.count, found.duplicates["duplicate-golden"]) == (3, 1)
    assert found.fingerprint == gs.fingerprint("d")
    write("d/c.jsonl", '{"input": true}')
    write("d/d.json", '{"question": "q", "topic": "t"}')
    assert {(p.code, os.path.basename(p.file)) for p in gs.validate("d")} == {
        ("wrong-type", "c.jsonl"),
        ("skipped", "d.json"),
    }


@pytest.mark.parametrize("layout", ["promptfoo", "langsmith", "inspect", "pydantic-evals"])
def test_an_export_with_no_answers_is_a_dataset(write, layout):
    write("d/a.json", gs.dumps([gs.Golden("a")], format="json", layout=layout))
    write("d/b.yaml", "prompts: [p]\ndefaultTest: {vars: {question: x}}\ntests: file://a.json\n")
    assert inputs("d") == ["a"]


def test_a_file_may_be_one_chat(write):
    write("d/a.yaml", "messages:\n- {role: user, content: a}\n- {role: assistant, content: b}\n")
    assert len(gs.load("d")[0].turns) == 2
