"""Settings for the whole suite. `--hypothesis-profile=long` searches harder, from a new seed."""

import json
import os

import pytest
from hypothesis import HealthCheck, settings

os.environ["DEEPEVAL_TELEMETRY_OPT_OUT"] = "1"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile(
    "long", settings.get_profile("seeded"), derandomize=False, max_examples=1000, print_blob=True
)
settings.load_profile("seeded")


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
    monkeypatch.setattr("goldenspec.datasets.duplicates._HELD_BYTES", 64)
    monkeypatch.setattr("goldenspec.datasets.duplicates._HELD_KEYS", 8)
    monkeypatch.setattr("goldenspec.formats.window.BLOCK", 512)
