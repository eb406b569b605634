"""The package works once it is installed, away from the checkout."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from itertools import chain

import pytest

from goldenspec.conformance.cases import rule_texts
from support import ROOT

INSTALLED_AS = {
    "codecs/goldenspec/": "goldenspec/",
    "SPEC.md": "goldenspec/SPEC.md",
    "conformance/": "goldenspec/cases/",
    "docs/": "goldenspec/docs/",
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
    assert "Fix." in run(command, "explain", "duplicate-key", **away)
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


def test_the_small_install_reads_and_writes_text_formats(wheel, tmp_path):
    """These are the commands of docs/reference/library.md."""
    run(sys.executable, "-m", "venv", tmp_path / "small")
    python, command = (tmp_path / "small" / "bin" / name for name in ("python", "goldenspec"))
    run(python, "-m", "pip", "install", "--no-deps", wheel)
    run(python, "-m", "pip", "install", "msgspec")
    code = """
import goldenspec as gs
goldens = gs.loads("question,answer,topic\\na,b,c\\n", format="csv")
for name in ("a.json", "a.jsonl.gz", "a.csv", "a.tsv"):
    gs.save(goldens, name)
    assert gs.load(name) == goldens and not gs.validate(name)
for work in (lambda: gs.save(goldens, "a.parquet"), lambda: gs.to_arrow(goldens)):
    try:
        work()
    except ModuleNotFoundError as error:
        print(error)
"""
    assert run(python, "-c", code, cwd=tmp_path).count("pip install pyarrow") == 2
    run(python, "-m", "pip", "install", "click", "rich")
    for words in ("validate a.csv", "convert a.csv b.jsonl", "diff a.csv b.jsonl", "stats a.json"):
        run(command, *words.split(), cwd=tmp_path)
    refused = subprocess.run(
        [command, "convert", "a.csv", "a.parquet"], cwd=tmp_path, capture_output=True
    )
    assert (refused.returncode, b"pip install pyarrow" in refused.stderr) == (2, True)


def test_every_package_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = {
        k: v for k, v in project["optional-dependencies"].items() if k not in ("test", "lint")
    }
    required = [*project["dependencies"], *chain(*extras.values())]
    declared = {re.match(r"[\w.-]+", line)[0].replace("_", "-").lower() for line in required}
    imported = set()
    for path in (ROOT / "codecs" / "goldenspec").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                name = getattr(node, "module", None) or node.names[0].name
                imported.add(name.partition(".")[0])
    # One is the standard library's from Python 3.14, and only a type checker imports the other.
    imported -= {*sys.stdlib_module_names, "goldenspec", "compression", "typing_extensions"}
    owners = packages_distributions() | {"backports": ["backports.zstd"]}
    assert {owners[name][0].replace("_", "-").lower() for name in imported} <= declared
