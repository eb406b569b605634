"""`init` and `merge`, through real git."""

import os
import shutil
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
    write("evals/settings.json", '{"a": 1}')
    write("evals/my [1] set.json", '[{"input": "a"}]')
    assert "merge.goldenspec.driver" in run("init evals").output
    first = attributes.read_bytes()
    assert first.startswith(b"# mine\r\n*.png binary\r\n*.jsonl ")
    assert "nothing changed" in run("init evals").output
    assert attributes.read_bytes() == first
    assert driver_of("evals/deep/later.yml") == driver_of("evals/my [1] set.json") == "goldenspec"
    others = "evals/a.py", "a.csv", "evals/settings.json"
    assert set(map(driver_of, others)) == {"unspecified"}


def test_init_at_the_top_claims_only_the_datasets(run, write):
    write("evals/goldens.json", '[{"input": "a"}]')
    write("faq.csv", "question,answer\na,b\n")
    write("prices.csv", "item,price\ntea,2\n")
    write("log.jsonl", '{"level": "info"}\n')
    run("init")
    assert driver_of("evals/goldens.json") == driver_of("faq.csv") == "goldenspec"
    others = "prices.csv", "log.jsonl", "later.csv", ".github/ci.yml", "package.json"
    assert set(map(driver_of, others)) == {"unspecified"}


def test_init_finds_a_dataset_that_needs_the_project_s_settings(run, write):
    write("pyproject.toml", '[tool.goldenspec]\nmap = {input = "text"}\n')
    write("evals/own.csv", "id,text\n1,q\n")
    run("init", "evals")
    assert driver_of("evals/own.csv") == "goldenspec"


@pytest.mark.parametrize("folder", [".", "evals"])
def test_init_says_what_attributes_there_were(run, write, folder):
    write(".gitattributes", "* text=auto\nbig.csv merge=union\n*.tsv filter=lfs\n")
    for name in ("big.csv", "small.csv"):
        write(f"evals/{name}", "input\na\n")
    output = run(f"init {folder}").output
    assert "big.csv is left with merge=union" in output
    assert "small.csv had text=auto" in output
    names = "evals/big.csv", "evals/small.csv", "evals/later.tsv"
    assert list(map(driver_of, names)) == ["union", "goldenspec", "unspecified"]


def commit(name, text):
    Path(name).write_text(text)
    git("add", ".")
    git("commit", "-m", "Edit")


def fork(name, base, ours, theirs):
    commit(name, base)
    git("switch", "-c", "other")
    commit(name, theirs)
    git("switch", "main")
    commit(name, ours)


@pytest.mark.parametrize("name", ["evals/prices.csv", "evals/settings.yaml"])
def test_a_file_that_is_no_dataset_gets_git_s_own_diff_and_merge(name):
    gs.init("evals")
    lines = "a: {}\nb: 2\nc: 3\nd: {}\n".format
    fork(name, lines(1, 4), lines(0, 4), lines(1, 5))
    assert git("diff", "HEAD~").stdout.endswith(
        git("diff", "--no-ext-diff", "HEAD~").stdout.split("\n", 2)[2]
    )
    assert git("merge", "other").stderr == ""
    assert Path(name).read_text() == lines(0, 5)


def test_a_change_outside_the_goldens_is_not_hidden():
    gs.init("evals")
    for comment in ("old", "new"):
        commit("evals/a.yaml", f"# {comment}\n- input: a\n")
    assert "-# old\n+# new\n" in git("diff", "HEAD~").stdout
    commit("evals/a.yaml", "# new\n- input: b\n")
    assert "@@" not in git("diff", "HEAD~").stdout
    for text in "- input: b # new\n  name: n\n", "- input: b\n  name: n # new\n":
        commit("evals/a.yaml", text)
    assert "+  name: n # new" in git("diff", "HEAD~").stdout
    Path("evals/a.yaml").chmod(0o755)
    assert git("diff").stdout.endswith("new mode 100755\nThe goldens are the same.\n")


def test_a_criss_cross_merge_loses_no_resolution():
    name = "evals/a.jsonl"
    gs.init("evals")
    line = '{{"input":"q","id":"1"{}}}\n'.format
    base, ours, theirs = line(',"comments":"base"'), line(""), line(',"comments":"theirs"')
    fork(name, base, ours, theirs)
    git("branch", "first")
    for branch, merged, resolution in ("main", "other", ours), ("other", "first", theirs):
        git("switch", branch)
        assert git("merge", merged, check=False).returncode == 1
        commit(name, resolution)
    git("switch", "main")
    assert git("merge", "other", check=False).returncode == 1
    with pytest.warns(gs.DatasetWarning, match="merge-mark"):
        assert [golden.comments for golden in gs.load(name)] == [None, "theirs"]


def test_without_its_python_git_still_compares_and_no_merge_looks_finished(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sys.executable", "/gone/100% bin/python")
        gs.init("evals")
    name, lines = "evals/it's a.csv", "input\n{}\nb\nc\n{}\n".format
    fork(name, lines("a", "d"), lines("ours", "d"), lines("a", "theirs"))
    compared = git("diff", "HEAD~")
    assert ("\n+ours\n" in compared.stdout, "goldenspec init" in compared.stderr) == (True, True)
    merged = git("merge", "other", check=False)
    assert (merged.returncode, "goldenspec init" in merged.stderr) == (1, True)
    assert "<<<<<<< ours" in Path(name).read_text()
    gs.init("evals")
    git("checkout", "--merge", name)
    assert Path(name).read_text() == lines("ours", "theirs")


@pytest.mark.skipif(not (shutil.which("git-lfs") or os.environ.get("CI")), reason="needs Git LFS")
def test_pointers_to_lfs_are_not_merged(write):
    gs.init("evals")
    git("lfs", "install", "--local", "--skip-repo")
    write(".gitattributes", "*.csv filter=lfs diff=lfs merge=lfs -text\n")
    fork(name := "evals/a.csv", "input\na\n", "input\na\nx\n", "input\na\ny\n")
    merged = git("merge", "other", check=False)
    assert (merged.returncode, "git cat-file --filters" in merged.stderr) == (1, True)
    assert "<<<<<<< ours" in Path(name).read_text()
    for stage in "123":
        write(stage, git("cat-file", "--filters", f":{stage}:{name}").stdout)
    assert gs.merge(*"123", name=name).clean
    assert Path("2").read_text() == "input\na\nx\ny\n"


def test_init_outside_a_repository_changes_nothing(run):
    os.rename(".git", "gone")
    result = run("init evals")
    assert (result.exit_code, os.listdir("evals")) == (2, [])
    assert "not a git repository" in result.output
