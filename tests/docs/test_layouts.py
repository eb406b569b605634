"""docs/layouts.md is true."""

import subprocess
import sys

import goldenspec as gs
from pages import page
from support import ROOT


def test_the_table_is_current():
    command = [sys.executable, ROOT / "scripts" / "build_layouts_page.py", "--check"]
    assert subprocess.run(command, capture_output=True, text=True).stderr == ""


def test_the_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    layouts = page("docs/layouts.md")
    goldens = layouts.run_python()["goldens"]
    layouts.run_commands()
    assert gs.load("inspect.jsonl") == goldens
