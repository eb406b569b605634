"""The generated parts of the reference are current, and the shorter pages' examples run."""

import re
import shutil
import subprocess
import sys

import pytest

import goldenspec as gs
from goldenspec.core.options import LoadKeywords, WriteKeywords
from pages import page
from support import ROOT


def check(root):
    command = [sys.executable, root / "scripts" / "build_reference.py", "--check"]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_generated_parts_are_current():
    result = check(ROOT)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("name", "word"), [("commands", "--strict"), ("python", "max_bytes"), ("layouts", "user_input")]
)
def test_a_page_that_has_drifted_is_noticed(tmp_path, name, word):
    for folder in ("scripts", "docs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    path = tmp_path / "docs" / "reference" / f"{name}.md"
    path.write_text(path.read_text().replace(word, "other"))
    assert f"{name}.md is out of date" in check(tmp_path).stderr


@pytest.mark.parametrize(
    ("function", "keywords"), [(gs.load, LoadKeywords), (gs.save, WriteKeywords)]
)
def test_every_option_is_described(function, keywords):
    described = set(re.findall(r"`(\w+)", function.__doc__))
    assert keywords.__annotations__.keys() - described == set()


@pytest.mark.parametrize("name", ["checking", "selecting", "layouts"])
def test_the_commands_print_what_is_shown(name):
    page(f"docs/reference/{name}.md").run_steps()


@pytest.mark.parametrize("name", ["library", "merging", "hashes-and-limits"])
def test_the_python_runs(name):
    page(f"docs/reference/{name}.md").run_python()


def test_the_id_that_is_worked_out_is_the_one_that_is_given():
    gs.save([gs.Golden("What is the fee abroad?")], "a.jsonl")
    gs.fmt("a.jsonl", add_ids=True)
    example = page("docs/reference/hashes-and-limits.md").block("python")
    assert f'"{gs.load("a.jsonl")[0].id.removeprefix("g-")}"' in example
