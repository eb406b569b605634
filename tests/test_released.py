"""What users stored with a released version must never change. Never write these files again."""

import json

import pytest

import goldenspec as gs
from support import ROOT, assert_same

RELEASED = ROOT / "tests" / "data" / "released"
FILES = sorted([*RELEASED.glob("*/single.*"), *RELEASED.glob("*/multi.*")])
STABLE = json.loads((RELEASED / "0.2.0" / "stable.json").read_bytes())


@pytest.mark.filterwarnings("ignore:.*spaced-pipe")  # one cell is "a | b", for ["a ", " b"]
@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_released_file_opens_whole(path):
    kind, middle, *_ = path.name.split(".")
    layout = middle if middle in gs.layouts.layout_names() else None
    expected = json.loads((path.parent / "records.json").read_bytes())[kind]
    assert_same([gs.to_dict(golden) for golden in gs.load(path, layout=layout)], expected)


def test_every_released_file_is_there():
    versions = [path.parent.name for path in FILES]
    assert (versions.count("0.1.0"), versions.count("0.2.0")) == (16, 30)


@pytest.mark.parametrize("kind", ["single", "multi"])
def test_fingerprints_stay(kind):
    assert gs.fingerprint(RELEASED / "0.2.0" / f"{kind}.jsonl") == STABLE["fingerprints"][kind]


def test_new_ids_stay(jsonl):
    path = jsonl(*(record | {"id": None} for record in STABLE["with_ids"]))
    gs.fmt(path, add_ids=True)
    assert list(map(gs.to_dict, gs.load(path))) == STABLE["with_ids"]


def test_splits_stay(jsonl, tmp_path):
    gs.split(jsonl(*STABLE["with_ids"]), {tmp_path / "a.jsonl": 1, tmp_path / "b.jsonl": 1})
    assert [golden.id for golden in gs.load(tmp_path / "a.jsonl")] == STABLE["first_half"]
