"""docs/reference/attachments.md runs, and so does the example with images, in a moved folder."""

import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import goldenspec as gs
from pages import page
from support import ROOT

PAGE = page("docs/reference/attachments.md")
FOLDER = "examples/compare_runs"

offline = runpy.run_path(ROOT / "tests/deepeval/conftest.py")["offline"]


def python(*arguments):
    result = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_the_example_and_the_page_go_the_whole_way():
    shutil.copytree(ROOT / FOLDER, FOLDER, ignore=shutil.ignore_patterns(".*", "__*"))
    Path("images").mkdir()
    shutil.copy(f"{FOLDER}/images/go.png", "images/stop.png")  # DeepEval alone would take this one

    tested = python("-m", "pytest", "-v", FOLDER)
    assert re.findall(r"test_colour\[(\w+)\] PASSED", tested) == ["stop", "go", "wait"]
    assert python(f"{FOLDER}/compare.py").endswith("Worse:\n  wait: 1.0 -> 0.0\n")
    assert [g.input for g in gs.load(f"{FOLDER}/after.jsonl")] == [
        g.input for g in gs.load(f"{FOLDER}/goldens.jsonl")
    ]
    assert PAGE.run_python()["saved"] == gs.load("examples/go.jsonl")[0]
