"""On Windows there is no relative path from one drive to another."""

import ntpath
import sys
from types import SimpleNamespace

import pytest

from goldenspec.cli.settings import Settings
from goldenspec.cli.validate import _from_workspace


@pytest.fixture(autouse=True)
def windows(monkeypatch):
    settings = sys.modules[Settings.__module__]
    monkeypatch.setattr(settings, "os", SimpleNamespace(path=ntpath, sep="\\", curdir="."))


def test_excludes_match_names_on_another_drive():
    project = Settings(exclude=["drafts"], file=r"C:\project\pyproject.toml")
    assert project.excludes(r"D:\data\drafts\a.csv")
    assert not project.excludes(r"D:\data\a.csv")


@pytest.mark.parametrize(
    ("file", "shown"), [(r"C:\repo\evals\a.csv", "evals/a.csv"), (r"D:\a.csv", "D:/a.csv")]
)
def test_an_annotation_names_a_file_on_any_drive(file, shown, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", r"C:\repo")
    monkeypatch.setattr("os.path.exists", lambda path: True)
    assert _from_workspace(file) == shown
