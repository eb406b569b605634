"""The tutorial and the guides work when they are followed, with real git, Node and DeepEval."""

import os
import runpy
from pathlib import Path

import goldenspec as gs
from pages import Page, page, shell
from support import NODE_FOLDER, ROOT, require_node

# The folder tests/deepeval cannot be imported, because DeepEval has that name.
offline = runpy.run_path(ROOT / "tests/deepeval/conftest.py")["offline"]


def test_the_tutorial(write):
    tutorial = page("docs/tutorial.md")
    write("test_faq.py", code := tutorial.block("python"))
    tutorial.run_steps()
    assert "1 passed, 2 deselected" in shell("pytest -k freeze").stdout
    write("test_faq.py", code.replace('else "No"', 'else "Yes"'))
    assert "1 failed, 2 passed" in shell("pytest").stdout


def test_opening_another_tool_s_file():
    guide = page("docs/guides/other-tools.md")
    guide.run_steps()
    assert guide.run_python()["goldens"] == gs.load("for-ragas.jsonl")
    assert gs.load("test.jsonl") == [gs.Golden("Any limits?", expected_output="Yes")]


def test_keeping_a_dataset_as_a_team(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    team = page("docs/guides/team.md")
    # Several steps show only "...", so the exit status of each is recorded.
    checked = team.replace("\n$ git ", "\n$ trap 'echo $? >> statuses' EXIT; git ")
    checked = checked.replace("\n$ goldenspec ", "\n$ trap 'echo $? >> statuses' EXIT; goldenspec ")
    Page(checked).run_steps()
    assert set(shell("cat statuses").stdout.split()) == {"0"}
    assert len(shell("git rev-list --merges review").stdout.split()) == 1
    first, *_, last = goldens = gs.load("evals/faq.jsonl")
    assert (first.expected_output, first.extra) == ("3% of the amount", {"topic": "travel"})
    assert (len(goldens), last.input) == (4, "Can I pay by phone?")


def test_running_and_comparing_evaluations():
    guide = page("docs/guides/evaluations.md")
    guide.section("Save each run").run_steps()
    guide.run_python()
    guide.section("Compare them").run_steps()
    assert gs.diff("last.jsonl", "after.jsonl", fields="success,topic") == []


def test_embedding_the_codec():
    assert page("docs/guides/embedding.md").run_python()["problem"].line == 2


def test_validating_from_another_language(write):
    require_node()
    guide = page("docs/guides/other-languages.md")
    Path("node_modules").symlink_to(NODE_FOLDER / "node_modules")
    write("validate.mjs", guide.block("js"))
    guide.run_commands()
    guide.run_steps()
    command = "node validate.mjs record.schema.json chats.jsonl"
    assert shell(command).returncode == 1
    write("chats.jsonl", Path("chats.jsonl").read_text().replace("customer", "user"))
    assert shell(command).returncode == 0


def test_testing_a_port(write):
    guide = page("docs/guides/porting.md")
    write("adapter.py", guide.block("python"))
    guide.run_steps()
    assert "core/records/null-in-texts" in Path("known.txt").read_text()
