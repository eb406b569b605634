"""Builds the TypeScript package, in a copy, so that tests in parallel do not share its output."""

import shutil
import subprocess

import pytest

from support import ROOT, require_node

SOURCE = ROOT / "codecs" / "typescript"


@pytest.fixture(scope="session")
def run():
    def run(*command, **options):
        result = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
        assert result.returncode == 0, result.stdout[-5000:] + result.stderr[-5000:]
        return result.stdout

    return run


@pytest.fixture(scope="session")
def package(run, tmp_path_factory):
    require_node(SOURCE)
    folder = tmp_path_factory.mktemp("typescript") / "package"
    shutil.copytree(SOURCE, folder, ignore=shutil.ignore_patterns("node_modules", "dist"))
    (folder / "node_modules").symlink_to(SOURCE / "node_modules")
    run("npm", "run", "build", cwd=folder)
    return folder
