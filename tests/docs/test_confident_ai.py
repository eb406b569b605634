"""docs/reference/confident-ai.md is true, against a local server."""

import json

import goldenspec as gs
from cloud.conftest import client, running_service, service
from pages import page

__all__ = ["client", "running_service", "service"]

PAGE = page("docs/reference/confident-ai.md")


def test_the_commands():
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
