"""The bugs of scripts/broken_implementations.py still fit the source. .ci/run runs them all."""

import dataclasses
import runpy

import pytest

from support import ROOT

SCRIPT = runpy.run_path(str(ROOT / "scripts" / "broken_implementations.py"))
VARIANTS = SCRIPT["load_variants"]()


@pytest.mark.parametrize("variant", VARIANTS.values(), ids=VARIANTS)
def test_the_substitution_applies(variant):
    assert variant.source() != (SCRIPT["PACKAGE"] / "src" / variant.file).read_text("utf-8")


@pytest.mark.parametrize("old", ["in no source", "const"])
def test_a_substitution_needs_exactly_one_place(old):
    with pytest.raises(ValueError, match="occurs"):
        dataclasses.replace(VARIANTS["greedy-marker"], old=old).source()


@pytest.mark.parametrize(
    ("outcomes", "is_caught"),
    [(["passed"], False), (["crashed"], False), (["wrong"], True), (["passed", "crashed"], True)],
)
def test_a_bug_is_caught_by_any_failure_but_a_crash_at_once(outcomes, is_caught):
    results = [
        {"id": "a-case", "outcome": outcome, "failed": outcome != "passed", "output": ""}
        for outcome in outcomes
    ]
    report = {"passed": outcomes.count("passed"), "results": results}
    assert SCRIPT["judge"](report)[0] is is_caught
