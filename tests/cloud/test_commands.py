"""`goldenspec pull` and `goldenspec push`."""

import subprocess
import sys

import pytest
from click.testing import CliRunner

from cloud.loopback import KEY, holding, replying
from goldenspec.cli import goldenspec

LINES = (
    '{"input":"Fees?","retrieval_context":[{"context":"2%","source":"fees.md"}],"id":"q1"}\n'
    '{"input":"Hi","weight":1.0}\n'
)


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.jsonl").write_text(LINES)
    return tmp_path / "a.jsonl"


def run(*arguments, input=None):
    return CliRunner().invoke(goldenspec, arguments, input=input, catch_exceptions=False)


def test_a_file_comes_back_byte_for_byte(service, file):
    pushed = run("push", "a.jsonl", "My set")
    assert pushed.stderr == 'Pushed 2 goldens to "My set".\n'
    assert pushed.stdout == f"{service.url}/datasets/dataset-1\n"
    file.write_text('{"input": "corrected"}')
    assert "--overwrite" in run("pull", "My set", "a.jsonl").stderr
    assert (
        run("pull", "My set", "a.jsonl", "--overwrite").stderr
        == 'Pulled 2 goldens from "My set".\n'
    )
    assert file.read_text() == LINES


def test_pipes_and_options(service):
    options = ["--from", "csv", "--map", "input=q", "--unfinalized"]
    run("push", "-", "set", *options, input="q\nHi\n")
    pulled = run("pull", "set", "-", "--to", "csv", "--unfinalized", "--ids")
    assert pulled.stdout.splitlines() == ["input,id", f"Hi,{service.goldens('set')[0]['id']}"]


@pytest.mark.parametrize(
    "fault",
    [
        replying(401, {"error": f"{KEY}\x1b[2J"}),
        holding(goldens=[{"input": "fine"}, {"input": None}]),
    ],
)
def test_a_failed_pull_leaves_the_file_alone(service, file, fault):
    service.faults = [fault]
    result = run("pull", "set", "a.jsonl")
    assert (result.exit_code, result.stderr[:7]) == (2, "Error: ")
    assert KEY not in result.output
    assert "\x1b" not in result.output
    assert (file.read_text(), list(file.parent.iterdir())) == (LINES, [file])


def test_an_empty_pull_empties_the_file_only_by_force(service, file):
    service.faults = [holding(goldens=[]), holding(goldens=[])]
    assert "--force" in run("pull", "set", "a.jsonl", "--overwrite").stderr
    assert file.read_text() == LINES
    assert (run("pull", "set", "a.jsonl", "--force").exit_code, file.read_text()) == (0, "")


def test_the_projects_delimiter_holds_both_ways(service, file):
    file.with_name("pyproject.toml").write_text('[tool.goldenspec]\nlist-delimiter = "^"\n')
    file.with_name("a.csv").write_text("input,context\nHi,a^b\n")
    run("push", "a.csv", "set")
    run("pull", "set", "b.csv")
    assert service.goldens("set")[0]["context"] == ["a", "b"]
    assert file.with_name("b.csv").read_text() == "input,context\nHi,a^b\n"


def test_pull_reports_what_an_edit_cut_loose(service):
    run("push", "a.jsonl", "set")
    service.goldens("set")[0]["retrievalContext"] = ["3%"]
    result = run("pull", "set", "b.jsonl")
    assert result.exit_code == 0
    assert "set: goldens[0]: warning[service-edit] retrieval_context[0]:" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "text", "status", "message"),
    [
        (["pull", "set", "a.txt"], "", 2, "unknown-format"),
        (["pull", "", "b.json"], "", 2, "not empty"),
        (["pull", "set", "b.json", "--timeout", "0"], "", 2, "above 0"),
        (["push", "absent.json", "set"], "", 2, "absent.json"),
        (["push", "a.jsonl", "set"], "", 2, "no goldens"),
        (["push", "a.jsonl", "set"], LINES + '{"input":"a","input":"b"}', 1, "a.jsonl:3: error"),
    ],
)
def test_a_mistake_is_found_before_any_request(service, file, arguments, text, status, message):
    file.write_text(text)
    result = run(*arguments)
    assert (result.exit_code, service.requests) == (status, [])
    assert message in result.stderr


@pytest.mark.parametrize("command", ["pull", "push"])
def test_help_has_an_example_and_fits(command):
    text = run(command, "--help").stdout
    assert f"Example:\n    goldenspec {command} " in text
    assert max(map(len, text.splitlines())) <= 80


def test_without_httpx_there_is_help_and_a_hint():
    def without_httpx(*arguments):
        code = "import sys; sys.modules['httpx'] = None; from goldenspec.cli import main; main()"
        command = [sys.executable, "-c", code, *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    assert "Example" in without_httpx("pull", "--help").stdout
    assert "its cloud extra" in without_httpx("pull", "set", "b.json").stderr


def test_only_a_forced_pull_drops_a_wrappers_keys(service, file):
    run("push", "a.jsonl", "set")
    file.write_text(wrapper := '{"version": 3, "goldens": []}')
    result = run("pull", "set", "a.jsonl")
    assert (result.exit_code, "error[lossy-rewrite]" in result.stderr) == (1, True)
    assert file.read_text() == wrapper
    run("pull", "set", "a.jsonl", "--force")
    assert file.read_text() == LINES


def test_a_forced_pull_may_empty_the_file(service, file):
    service.faults = [holding(goldens=[])]
    assert (run("pull", "set", "a.jsonl", "--force").exit_code, file.read_text()) == (0, "")
