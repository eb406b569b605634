import json

import pytest

import goldenspec as gs

DATASET = '{"input":"q","expected_output":"old","id":"a"}\n'


def test_it_prints_the_diff_and_a_dry_run_writes_nothing(write, run):
    dataset = write("d.jsonl", DATASET)
    write("c.csv", "id,expected_output\na,new\n")
    assert "[-old-]{+new+}" in run("update d.jsonl c.csv --overwrite --dry-run").output
    assert dataset.read_text() == DATASET
    result = run(
        "update d.jsonl - --from csv --overwrite --output json", "id,expected_output\na,new\n"
    )
    assert (result.exit_code, json.loads(result.stdout)["changed"]) == (0, 1)
    assert dataset.read_text() == DATASET.replace("old", "new")


def test_an_unknown_id_fails_with_its_line(write, run):
    write("d.jsonl", DATASET)
    write("c.csv", "id,name\nb,x\n")
    result = run("update d.jsonl c.csv")
    assert result.exit_code == 1
    assert result.stderr.startswith("c.csv:2: error[unknown-id]")


def test_fmt_adds_ids_in_a_folder_and_on_a_stream(write, run):
    write("evals/a.jsonl", '{"input":"q"}\n')
    assert run("convert evals/a.jsonl evals/b.parquet").exit_code == 0
    assert "2 files rewritten" in run("fmt --add-ids evals").output
    piped = run("fmt --add-ids - --from jsonl", '{"input":"q"}\n').stdout
    assert piped == run("convert evals/b.parquet - --to jsonl").stdout


def test_goldens_in_two_files_of_a_folder_get_different_ids(write, run):
    for name in "ab":
        write(f"evals/{name}.jsonl", f'{{"input":"q","expected_output":"{name}"}}\n')
        run(f"fmt --add-ids evals/{name}.jsonl")
    assert "b.jsonl:1: warning[duplicate-id] id: " in run("validate evals").output
    for name in "abc":
        write(f"evals/{name}.jsonl", f'{{"input":"q","expected_output":"{name}"}}\n')
    run("fmt --add-ids evals/c.jsonl")
    run("fmt --add-ids evals")
    assert len({golden.id for golden in gs.load("evals")}) == 3
    assert "duplicate-id" not in run("validate evals").output


def test_the_project_s_map_is_for_the_dataset_too(write, run):
    write("pyproject.toml", '[tool.goldenspec]\nmap = {expected_output = "gold"}\n')
    dataset = write("d.csv", "id,input,gold\n1,Q,OLD\n")
    assert "is read as expected_output" in run("convert d.csv s.csv --fields id,gold").output
    run("convert d.csv s.csv --fields id,expected_output")
    write("r.csv", "id,expected_output\n1,NEW\n")
    assert run("update d.csv r.csv --base s.csv").exit_code == 0
    assert dataset.read_text() == "id,input,gold\n1,Q,NEW\n"


@pytest.mark.parametrize(
    ("arguments", "reason"), [("a.csv b.csv --base ./b.csv", "one file"), (". b.csv", "a folder")]
)
def test_arguments_that_make_no_update_are_wrong_usage(run, write, arguments, reason):
    write("a.csv", "id,input\n1,old\n"), write("b.csv", "id,input\n1,new\n")
    result = run(f"update {arguments}")
    assert (result.exit_code, reason in result.stderr) == (2, True)
