"""The package works once it is installed, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from goldenspec.conformance.cases import rule_texts
from support import ROOT

INSTALLED_AS = {
    "codecs/goldenspec/": "goldenspec/",
    "SPEC.md": "goldenspec/SPEC.md",
    "conformance/": "goldenspec/cases/",
    "schemas/": "goldenspec/schemas/",
}


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def project_files():
    names = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    return [name for name in names.splitlines() if (ROOT / name).exists()]


@pytest.fixture(scope="module")
def wheel(project_files, tmp_path_factory):
    """Built as pip builds it from a git URL, here of a repository that holds the working tree."""
    folder = tmp_path_factory.mktemp("repository")
    for name in project_files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    for arguments in (("init",), ("add", "."), (*identity, "commit", "-m", "all")):
        run("git", *arguments, cwd=folder)
    wheels = tmp_path_factory.mktemp("wheels")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", wheels, f"git+{folder.as_uri()}")
    return next(wheels.iterdir())


def test_the_wheel_holds_every_file_and_runs_elsewhere(wheel, project_files, tmp_path):
    expected = {
        target + name.removeprefix(source)
        for name in project_files
        for source, target in INSTALLED_AS.items()
        if name.startswith(source)
    }
    packed = zipfile.ZipFile(wheel).namelist()
    assert {name for name in packed if name.startswith("goldenspec/")} == expected

    site = tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, wheel)
    away = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(site)}}
    where = "import goldenspec.cases as c, goldenspec as g; print(c.__file__, g.__file__)"
    assert run(sys.executable, "-c", where, **away).count(str(site)) == 2
    command = site / "bin" / "goldenspec"
    run(command, "convert", ROOT / "examples/datasets/support.csv", "out.jsonl", **away)
    run(command, "validate", "--strict", "out.jsonl", **away)
    assert json.loads(run(command, "schema", "golden", **away))["required"] == ["input"]
    assert (
        json.loads(run(command, "conformance", "run", "--output", "json", **away))["passed"] > 300
    )
    run(command, "conformance", "export", "suite", **away)
    assert (tmp_path / "suite" / "SPEC.md").read_bytes() == (ROOT / "SPEC.md").read_bytes()
    rules = "from goldenspec.conformance import cases; print(cases.rule_texts().keys())"
    assert run(sys.executable, "-c", rules, **away) == f"{rule_texts().keys()}\n"


def test_no_file_is_a_symbolic_link(project_files):
    """Git on Windows checks a link out as a text file that holds the target's name."""
    assert [name for name in project_files if (ROOT / name).is_symlink()] == []
