"""The README's examples, in a copy of the folder that they read."""

import shutil

import pytest

import goldenspec as gs
from pages import page, shell
from support import ROOT


@pytest.fixture(autouse=True)
def in_a_clone(tmp_path):
    shutil.copytree(ROOT / "examples/datasets", tmp_path / "examples/datasets")


def test_the_main_command_converts_the_example():
    _, after_installing = page("README.md").block("sh").split("pip install . && ")
    assert shell(after_installing).returncode == 0
    assert gs.load("support.jsonl") == gs.load("examples/datasets/support.csv")


def test_the_error_is_shown_as_it_is_printed():
    page("README.md").run_steps()
