"""The fuzzer finds no difference between the TypeScript and Python packages."""

import sys

import pytest


@pytest.mark.parametrize("level", ["core", "tolerated"])
def test_the_packages_agree(run, package, level):
    fuzz = (sys.executable, "-m", "goldenspec", "conformance", "fuzz", f"--level={level}")
    output = run(
        *fuzz, "--seed=1", "--examples=3000", "--batch", "--", "node", package / "adapter.js"
    )
    assert "Unsupported" not in output
