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


@pytest.fixture(scope="session")
def installed(run, package, tmp_path_factory):
    """A project that has installed the packed package, and nothing else."""
    folder = tmp_path_factory.mktemp("installed")
    (folder / "package.json").write_text("{}")
    run("npm", "pack", "--ignore-scripts", "--pack-destination", folder, cwd=package)
    [archive] = folder.glob("goldenspec-*.tgz")
    run("npm", "install", "--offline", "--no-audit", archive, cwd=folder)
    return folder
