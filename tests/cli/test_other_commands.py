import json
import re
from pathlib import Path

import pytest

from goldenspec.cli import COMMANDS

ONE = '{"input":"a"}\n'


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_has_an_example_and_fits(run, command):
    lines = run(f"{command} --help").stdout.splitlines()
    assert any(re.fullmatch(r" *Examples?:", line) for line in lines)
    assert max(map(len, lines)) <= 80


def test_convert_between_pipes(run):
    result = run("convert - - --from csv --to jsonl", "Input\na\n")
    assert (result.stdout, result.stderr) == (ONE, "Wrote 1 golden to standard output.\n")


@pytest.mark.parametrize(
    "arguments", ["a.jsonl -", "- b.csv", "a.jsonl b.txt", "b.json c.csv", "a"]
)
def test_convert_used_wrongly(run, write, arguments):
    write("a.jsonl", ONE)
    assert run(f"convert {arguments}", ONE).exit_code == 2


def test_convert_s_table_options(run, write):
    write("a.jsonl", '{"input": "=1+1", "context": ["a", "b"]}')
    guarded = run("convert a.jsonl - --to csv")
    assert guarded.stdout == "input,context\n'=1+1,a|b\n"
    assert ["deepeval-differs" in line for line in guarded.stderr.splitlines()] == [True, False]
    plain = run("convert a.jsonl - --to csv --no-formula-guard --output-list-delimiter ~")
    assert plain.stdout == "input,context\n=1+1,a~b\n"
    assert "warning" not in plain.stderr
    write("pyproject.toml", '[tool.goldenspec]\nignore = ["deepeval-differs"]')
    assert run("convert a.jsonl - --to csv").stderr == "Wrote 1 golden to standard output.\n"


def test_a_wildcard_does_not_cost_the_last_file(run, write):
    for name in "abc":
        write(f"{name}.jsonl", ONE)
    assert run("convert a.jsonl b.jsonl c.jsonl").exit_code == 1
    assert Path("c.jsonl").read_text() == ONE
    assert run("convert a.jsonl b.jsonl c.jsonl --overwrite").exit_code == 0
    assert run("convert a.jsonl c.jsonl c.jsonl --overwrite").exit_code == 0
    assert Path("c.jsonl").read_text() == ONE * 3


def test_fmt_goes_on_past_a_refusal(run, write):
    write("a.csv", "Title\n\ninput,name\na,b\n")
    write("b.jsonl", '{"input": "a"}')
    assert run("fmt --check b.jsonl").exit_code == 1
    result = run("fmt .")
    assert (result.exit_code, "a.csv:1: error[lossy-rewrite]" in result.stderr) == (1, True)
    assert Path("b.jsonl").read_text() == ONE
    assert run("fmt --check b.jsonl").exit_code == 0


def test_fmt_as_a_filter(run):
    assert run("fmt - --from jsonl", '{"Input": "a"}').stdout == ONE
    assert run("fmt - --from jsonl --check", '{"Input": "a"}').exit_code == 1


def test_diff_exit_status(run, write):
    write("a.jsonl", ONE)
    statuses = [run("diff - a.jsonl --from csv", f"input\n{cell}\n").exit_code for cell in "ab"]
    assert statuses == [0, 1]
    assert run("diff a.jsonl missing.csv").exit_code == run("diff a.jsonl").exit_code == 2


def test_diff_as_json(run, write):
    write("a.jsonl", '{"id": "1", "input": "a b", "n": null}')
    write("b.csv", "id,input\n1,a c\n")
    report = json.loads(run("diff a.jsonl b.csv --output json").stdout)
    [change] = report["changes"]
    assert (report["changed"], report["added"]) == (1, 0)
    assert change["new"] == {"record": 0, "line": 2, "golden": {"input": "a c", "id": "1"}}
    words = [["same", "a "], ["removed", "b"], ["added", "c"]]
    assert change["fields"] == [
        {"path": "input", "old": "a b", "new": "a c", "words": words},
        {"path": "n", "old": None},
    ]


def test_stats_as_json(run, write):
    write("evals/a.jsonl", ONE)
    one = json.loads(run("stats evals/a.jsonl --output json").stdout)
    assert (one["count"], one["lengths"]["input"]["histogram"]) == (1, [1])
    assert json.loads(run("stats evals --output json").stdout) == [one]


HOSTILE = "::error::x \x1b[2J\x9b\x07\x7f\u202e ##[error]x ##vso[task.x] [red]\n::error::y"


@pytest.mark.parametrize(
    "command",
    [
        "validate . --require name",
        "validate . --schema team.txt --output concise",
        "validate . --schema team.txt --output json",
        "stats .",
        "stats . --output json",
        "diff a.jsonl b.jsonl",
        "diff b.jsonl /dev/null",
        "diff a.jsonl b.jsonl --output json",
        "fmt --check .",
    ],
)
def test_a_dataset_s_text_stays_text(run, write, command):
    record = {"id": "1", "input": HOSTILE, HOSTILE: 1, "source_file": HOSTILE}
    write("a.jsonl", '{"id": "1", "input": "a"}')
    write("b.jsonl", json.dumps(record | {"expected_tools": [HOSTILE]}, ensure_ascii=False))
    write("::error::\x1b[2J.jsonl", '{"input": "##[error]"}')
    write("team.txt", '{"additionalProperties": false}')
    output = run(command).output
    assert "error::" in output
    assert output.replace("\n", "").isprintable()
    assert not re.search(r"^\s*::|##\[|##vso\[", output, re.MULTILINE)


@pytest.mark.parametrize("name", ["validate", "convert", "explain", "update", "push"])
def test_help_has_the_reading_options_under_their_own_heading(run, name):
    own, reading = run(f"{name} --help").stdout.split("\nOptions:\n")[1].split("Reading options:")
    assert "--help" in own
    assert [option for option in ("--from F", "--map", "--skip-columns") if option in own] == []
    assert all(option in reading for option in ("--from F", "--map", "--skip-columns"))


def test_update_does_not_call_goldens_the_same_when_it_passes_over_a_difference(run, write):
    write("d.jsonl", '{"id": "a", "input": "q", "comments": "new"}\n')
    write("c.csv", "id,comments\na,old\n")
    result = run("update d.jsonl c.csv")
    assert "passed-over" in result.stderr
    assert result.stdout == "No golden changed.\n"
