"""Files that released versions wrote must open whole, with no options. Never write them again."""

import json

import pytest

import goldenspec as gs
from support import ROOT, assert_same

RELEASED = ROOT / "tests" / "data" / "released"
FILES = sorted(path for path in RELEASED.glob("*/*") if path.name != "records.json")


@pytest.mark.filterwarnings("ignore:.*spaced-pipe")  # one cell is "a | b", for ["a ", " b"]
@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_released_file_opens_whole(path):
    expected = json.loads((path.parent / "records.json").read_bytes())[path.name.split(".")[0]]
    assert_same([gs.to_dict(golden) for golden in gs.load(path)], expected)


def test_every_format_of_version_1_is_there():
    assert len([path for path in FILES if path.parent.name == "v1"]) == 16
