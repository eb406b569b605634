"""Small files of each kind that people have, with the result that default settings must give."""

import json

import pytest

import goldenspec as gs
from support import ROOT, assert_same

INPUTS = ROOT / "tests" / "data" / "inputs"
EXPECTED = json.loads((INPUTS / "expected.json").read_bytes())


def named(form):
    return [name for name, expected in EXPECTED.items() if form in expected]


@pytest.mark.parametrize("name", named("error"))
def test_a_file_is_refused(name):
    with pytest.raises(gs.DatasetError) as error:
        gs.load(INPUTS / name)
    expected, problem = EXPECTED[name]["error"], error.value.problems[0]
    assert problem.line == expected.get("line", problem.line)
    assert expected.get("mentions", "") in str(problem).split(name)[1]


@pytest.mark.parametrize("name", named("warning"))
def test_a_file_loads_with_one_warning(name):
    with pytest.warns(gs.DatasetWarning) as caught:
        assert gs.load(INPUTS / name)
    (warning,) = caught
    assert EXPECTED[name]["warning"] in warning.message.problem.message


@pytest.mark.filterwarnings("ignore:.*unsplit-pipe")
@pytest.mark.parametrize("name", named("records") + named("fields"))
def test_a_file_gives_its_records(name):
    expected = EXPECTED[name]
    records = [gs.to_dict(golden) for golden in gs.load(INPUTS / name)]
    if "fields" in expected:
        pairs = zip(records, expected["fields"], strict=True)
        records = [{key: record.get(key) for key in fields} for record, fields in pairs]
    assert_same(records, expected.get("records", expected.get("fields")))
