"""Small files of each kind that people have, with the result that default settings must give."""

import json

import pytest

import goldenspec as gs
from support import ROOT, assert_same

INPUTS = ROOT / "tests" / "data" / "inputs"
EXPECTED = json.loads((INPUTS / "expected.json").read_bytes())


@pytest.mark.filterwarnings("ignore:.*unsplit-pipe")
@pytest.mark.parametrize("name", EXPECTED)
def test_a_file_gives_its_expected_result(name):
    expected = EXPECTED[name]
    if "error" in expected:
        with pytest.raises(gs.DatasetError) as error:
            gs.load(INPUTS / name)
        assert error.value.problems[0].line == expected["error"]["line"]
        assert expected["error"].get("mentions", "") in str(error.value.problems[0]).split(name)[1]
        return
    records = [gs.to_dict(golden) for golden in gs.load(INPUTS / name)]
    if "fields" in expected:
        pairs = zip(records, expected["fields"], strict=True)
        records = [{key: record.get(key) for key in fields} for record, fields in pairs]
    assert_same(records, expected.get("records", expected.get("fields")))
