"""`init` and `merge`, through real git."""

import os
import subprocess
from pathlib import Path

import pytest

import goldenspec as gs
from goldenspec import Golden
from goldenspec.formats.registry import FORMATS

A, B, C, X, Y = (Golden(f"{letter}\nline", id=letter) for letter in "abcxy")


def git(*arguments, check=True):
    return subprocess.run(["git", *arguments], capture_output=True, text=True, check=check)


@pytest.fixture(autouse=True)
def repository(project, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    git("init", "-b", "main")
    for setting in ("user.name=test", "user.email=test@example.com", "core.autocrlf=true"):
        git("config", *setting.split("="))
    os.mkdir("evals")


def branches(base, ours, theirs, names):
    """Commit each version under each name. Ours is checked out."""

    def commit(goldens):
        for name in names if goldens else ():
            gs.save(goldens, name)
        git("add", ".")
        git("commit", "-m", "Edit")

    gs.init("evals")
    commit(base)
    git("switch", "-c", "other")
    commit(theirs)
    git("switch", "main")
    commit(ours)


def test_a_merge_in_every_format():
    names = [f"evals/it's a.{format}" for format in (*FORMATS, "jsonl.gz")]
    ours = [C, Golden(A.input, id="a", comments="ok"), B, X]
    theirs = [Golden(A.input, id="a", context=["1\r\n2"]), B, C, Y]
    branches([A, B, C], ours, theirs, names)
    git("merge", "other")
    both = Golden(A.input, id="a", comments="ok", context=["1\r\n2"])
    for name in names:
        assert gs.load(name) == [C, both, B, X, Y]
        assert not gs.fmt(name, check=True)


def test_a_rebase():
    branches([A], [A, X], [A, Y], ["evals/a.csv"])
    git("rebase", "other")
    assert gs.load("evals/a.csv") == [A, Y, X]


def test_both_sides_add_the_file():
    names = ["evals/a.json", "evals/a.xlsx", "evals/a.csv"]
    branches(None, [A, X], [A, Y], names)
    git("merge", "other")
    assert [gs.load(name) for name in names] == [[A, X, Y]] * 3


def test_a_conflict_is_named_and_fails_validate_until_it_is_resolved(run):
    name = "evals/a.csv"
    branches(*([Golden("q", id="7", expected_output=text)] for text in "abc"), [name])
    result = git("merge", "other", check=False)
    assert result.returncode == 1
    assert 'evals/a.csv: conflict in id "7": expected_output: changed in two ways' in result.stderr
    assert 'theirs: "c"' in result.stderr
    assert run("validate evals").exit_code == 1
    header, ours, _ = Path(name).read_text().splitlines()
    Path(name).write_text(f"{header}\n{ours.partition('ours:')[0]}\n")
    assert run("validate evals").exit_code == 0
    assert gs.load(name) == [Golden("q", id="7", expected_output="b")]


def driver_of(name):
    return git("check-attr", "merge", "--", name).stdout.split()[-1]


def test_init_keeps_other_lines_and_can_run_again(run, write):
    attributes = write("evals/.gitattributes", "# mine\r\n*.png binary")
    write("evals/my [1] settings.json", '{"a": 1}')
    assert "merge.goldenspec.driver" in run("init evals").output
    first = attributes.read_bytes()
    assert first.startswith(b"# mine\r\n*.png binary\r\n*.json ")
    assert "nothing changed" in run("init evals").output
    assert attributes.read_bytes() == first
    assert driver_of("evals/deep/later.yml") == "goldenspec"
    others = "evals/a.py", "a.csv", "evals/my [1] settings.json"
    assert set(map(driver_of, others)) == {"unspecified"}


def test_init_at_the_top_leaves_settings_files_alone(run, write):
    write("evals/goldens.json", '[{"input": "a"}]')
    run("init")
    assert driver_of("evals/goldens.json") == driver_of("later.csv") == "goldenspec"
    assert driver_of(".github/ci.yml") == driver_of("package.json") == "unspecified"


def test_init_outside_a_repository_changes_nothing(run):
    os.rename(".git", "gone")
    result = run("init evals")
    assert (result.exit_code, os.listdir("evals")) == (2, [])
    assert "not a git repository" in result.output
