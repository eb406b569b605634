"""What a released version pushed must pull whole. Never record the file again."""

import json

import pytest

import goldenspec as gs
from cloud.loopback import as_stored, holding
from support import ROOT, assert_same

PUSHED = json.loads((ROOT / "tests" / "data" / "released" / "pushed-v1.json").read_bytes())

# The ways in which a service may report fields that it was never sent.
UNSET_FIELDS = [
    {},
    {"expectedLabels": None, "expectedTools": None, "imagesMapping": None},
    {"expectedLabels": {}, "imagesMapping": {}},
]


def pull(service, client, kind, records):
    service.faults = [holding(**{kind: as_stored(records)})]
    return [gs.to_dict(golden) for golden in client.pull("set").goldens]


@pytest.mark.parametrize("unset", UNSET_FIELDS)
@pytest.mark.parametrize("kind", PUSHED)
def test_a_released_push_pulls_whole(service, client, kind, unset):
    pulled = pull(service, client, kind, [unset | sent for sent in PUSHED[kind]["sent"]])
    expected = PUSHED[kind]["records"]
    if unset.get("expectedLabels") == {}:
        expected = [{"expected_labels": {}} | record for record in expected]
    assert_same(pulled, expected)


def test_a_field_set_on_the_service_wins_over_the_one_in_the_note(service, client):
    kind = "conversationalGoldens"
    edit = {"expectedLabels": {"topic": "billing"}, "expectedTools": []}
    [pulled] = pull(service, client, kind, [PUSHED[kind]["sent"][1] | edit])
    assert_same(pulled, PUSHED[kind]["records"][1] | {"expected_labels": {"topic": "billing"}})
