"""docs/confident-ai.md is true."""

import json

import goldenspec as gs
from goldenspec.cloud.notes import API_FIELDS
from pages import page

PAGE = page("docs/confident-ai.md")


def test_the_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    goldens = [gs.Golden("Hi", name="greeting")]
    gs.save(goldens, "goldens.jsonl")
    PAGE.run_commands()
    assert gs.load("goldens.csv") == goldens


def test_the_python_example(service):
    PAGE.run_python()
    assert service.goldens("Fees")[0]["expectedOutput"] == "Only abroad"


def test_the_wire_example(service, client):
    record, sent = map(json.loads, PAGE.blocks("json"))
    client.push("set", [gs.from_dict(record)])
    assert service.requests[0].body["goldens"] == [sent]


def test_the_table_of_carried_fields():
    for shape, places in API_FIELDS.items():
        carried = ", ".join(f"`{name}`" for name in shape.fields if name not in places)
        assert not carried or f"| {carried} |" in PAGE
