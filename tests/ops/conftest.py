import json

import pytest


@pytest.fixture
def jsonl(tmp_path):
    """Writes records, one on a line, and returns the path."""

    def write(*records, name="data.jsonl"):
        path = tmp_path / name
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return path

    return write


@pytest.fixture
def little_memory(monkeypatch):
    """Makes a few hundred records take the paths that millions take."""
    monkeypatch.setattr("goldenspec.ops.repeats._HELD_BYTES", 64)
    monkeypatch.setattr("goldenspec.ops.repeats._HELD_KEYS", 8)
    monkeypatch.setattr("goldenspec.formats.window.BLOCK", 512)
