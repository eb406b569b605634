"""Every example in SPEC.md gives the records, or the problem, that is shown after it."""

import json
import re

import pytest

import goldenspec as gs
from pages import page
from support import assert_same

SPEC = page("SPEC.md")
EXAMPLE = re.compile(r"```(\w+) example\n([^`]*)```\n```\w+ (records|problem)\n([^`]*)```")
EXAMPLES = list(EXAMPLE.finditer(SPEC))


def examples_of(outcome):
    return [
        pytest.param(found[1], found[2].encode(), found[4], id=f"line-{line_of(found)}")
        for found in EXAMPLES
        if found[3] == outcome
    ]


def line_of(found):
    return SPEC.count("\n", 0, found.start()) + 1


def test_every_code_block_is_part_of_an_example():
    assert SPEC.count("```") == 4 * len(EXAMPLES) > 0


@pytest.mark.parametrize(("format", "data", "records"), examples_of("records"))
def test_example_gives_its_records(format, data, records):
    loaded = gs.loads(data, format=format)
    assert_same([gs.to_dict(golden) for golden in loaded], json.loads(records))


@pytest.mark.parametrize(("format", "data", "problem"), examples_of("problem"))
def test_example_gives_its_problem(format, data, problem):
    with pytest.raises(gs.DatasetError) as caught:
        gs.loads(data, format=format)
    errors = [found for found in caught.value.problems if found.severity == "error"]
    assert [f"{error.line}: {error.code}" for error in errors] == problem.splitlines()
