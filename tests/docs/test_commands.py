"""The reference's recipes for git, settings and CI work, and so do the pre-commit hooks."""

import os
import re
import shlex
import sys

import msgspec

import goldenspec as gs
from goldenspec.cli.settings import Settings
from goldenspec.formats.registry import COMPRESSIONS, FORMATS
from pages import page, shell
from support import ROOT

PAGE = page("docs/reference/checking.md")
INIT = page("docs/reference/merging.md").section("init")
HOOKS = (ROOT / ".pre-commit-hooks.yaml").read_text(encoding="utf-8")


def test_the_git_recipe(write, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    write("evals/a.csv", "id,input\n1,Fees abroad?\n")
    write("evals/test_fees.py", "old = 1\n")
    write("evals/package.json", '{"old": 1}\n')
    shell("git init; git add evals").check_returncode()
    INIT.run_commands()
    write("evals/a.csv", "id,input\n1,Fees at home?\n")
    write("evals/test_fees.py", "new = 1\n")
    write("evals/package.json", '{"new": 1}\n')
    shown = shell("git diff").stdout
    assert "input: Fees [-abroad-]{+at home+}?" in shown
    assert "\n+new = 1\n" in shown
    assert '\n+{"new": 1}\n' in shown


def test_the_git_recipe_keeps_line_endings_under_autocrlf(run, write, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(write("config", "[core]\nautocrlf = true\n")))
    names = ["evals/a.csv", "evals/deep/a.jsonl", "evals/goldens.json", "evals/crlf.csv"]
    saved = {name: [gs.Golden("a\r\nb" if "crlf" in name else "a\nb")] for name in names}
    for name, goldens in saved.items():
        gs.save(goldens, write(name, ""))
    code = write("evals/code.py", "a = 1\n")
    shell("git init").check_returncode()
    INIT.run_commands()
    shell("git add evals; rm -r evals; git restore evals").check_returncode()
    assert code.read_bytes() == b"a = 1\r\n"  # so git did convert what it was allowed to
    assert {name: gs.load(name) for name in names} == saved
    assert run("fmt --check evals").exit_code == 0


def test_pre_commit_shows_the_warnings_of_a_run_that_passes(write, monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    hooks = [hook | {"language": "system"} for hook in msgspec.yaml.decode(HOOKS)]
    config = {"repos": [{"repo": "local", "hooks": hooks}]}
    write(".pre-commit-config.yaml", msgspec.yaml.encode(config))
    write("evals/a.csv", "input\na\na\n")
    result = shell(f"git init; git add .; {shlex.quote(sys.executable)} -m pre_commit run")
    assert result.returncode == 0
    assert "warning[duplicate-golden]" in result.stdout


def test_the_settings(run, write):
    [settings] = PAGE.blocks("toml")
    write("pyproject.toml", settings)
    write("team.schema.json", "{}")
    write("a.csv", "question,expected_output\na,b\n")
    assert run("validate .").exit_code == 0
    assert set(re.findall(r"^(\S+) =", settings, re.M)) == {*Settings.__struct_encode_fields__} - {
        "file"
    }


def test_the_hooks_and_the_workflow(run, write):
    write("evals/a.csv", "input\na\n")
    write("package.json", "{}")
    for arguments in re.findall(r"run: goldenspec (.*)", PAGE):
        assert run(arguments).exit_code == 0
    for entry in re.findall(r"entry: goldenspec (.*)", HOOKS):
        assert run(shlex.join([*entry.split(), "evals/a.csv", "package.json"])).exit_code == 0
    assert re.findall(r"id: (.*)", HOOKS) == re.findall(r"- id: (.*)", PAGE)
    names = [*(f"a.{format}" for format in FORMATS), *(f"a.csv.{end}" for end in COMPRESSIONS)]
    assert all(re.search(re.search(r"files: (.*)", HOOKS)[1], name) for name in names)
