"""Which key and address are chosen. No test here makes a request."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from goldenspec.cloud import CloudError
from goldenspec.cloud.api import Api

US, EU = "https://api.confident-ai.com", "https://eu.api.confident-ai.com"
STORE = ".deepeval/.deepeval"
STORED_EU = '{"confident_region": "EU"}'
IN_EU, IN_US = "CONFIDENT_REGION=EU", "CONFIDENT_REGION=US"

# The environment, the files, and the address that they give.
CASES = {
    "nothing": ({}, {}, US),
    "stored": ({}, {STORE: STORED_EU}, EU),
    "stored over the key": ({"CONFIDENT_API_KEY": "confident_us_1"}, {STORE: STORED_EU}, EU),
    "stored address": ({}, {STORE: '{"confident_base_url": "http://a/"}'}, "http://a"),
    "stored null": ({}, {STORE: '{"confident_region": null}'}, US),
    "cache folder": ({"DEEPEVAL_CACHE_FOLDER": "c"}, {"c/.deepeval": STORED_EU}, EU),
    "cache folder in dotenv": ({}, {".env": "DEEPEVAL_CACHE_FOLDER=c", STORE: STORED_EU}, EU),
    "environment over all": ({"CONFIDENT_REGION": "US"}, {".env": IN_EU, STORE: STORED_EU}, US),
    "blank environment": ({"CONFIDENT_REGION": ""}, {STORE: STORED_EU}, EU),
    "dotenv over stored": ({}, {".env": IN_US, STORE: STORED_EU}, US),
    "local over the rest": (
        {"APP_ENV": "ci"},
        {".env": IN_US, ".env.ci": IN_US, ".env.local": "export CONFIDENT_REGION='eu' # here"},
        EU,
    ),
    "app env": ({}, {".env": f"APP_ENV=ci\n{IN_US}", ".env.ci": IN_EU}, EU),
    "env dir": ({"ENV_DIR_PATH": "e"}, {".env": IN_US, "e/.env": IN_EU}, EU),
    "a folder named .env": ({}, {".env/pyvenv.cfg": "", STORE: STORED_EU}, EU),
    "key in dotenv": ({}, {".env.local": "CONFIDENT_API_KEY=confident_eu_1"}, EU),
    "address over region": (
        {"CONFIDENT_REGION": "EU"},
        {".env": "CONFIDENT_BASE_URL=http://a"},
        "http://a",
    ),
    "dotenv off": ({"DEEPEVAL_DISABLE_DOTENV": "Yes"}, {".env": IN_EU}, US),
    "store off but for its region": (
        {"DEEPEVAL_DISABLE_LEGACY_KEYFILE": "1"},
        {STORE: '{"confident_region": "EU", "confident_base_url": "http://a"}'},
        EU,
    ),
}


@pytest.fixture(autouse=True)
def arrange(service, monkeypatch):
    monkeypatch.delenv("CONFIDENT_BASE_URL")
    monkeypatch.delenv("CONFIDENT_API_KEY")
    monkeypatch.delenv("DEEPEVAL_DISABLE_DOTENV", raising=False)

    def arrange(environment, files):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        for name, text in files.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())

    return arrange


def chosen(key=None, url=None):
    api = Api(key, url, timeout=1)
    return api.key.header()["CONFIDENT-API-KEY"], api.base_url


@pytest.mark.parametrize("case", CASES)
def test_the_address(arrange, case):
    environment, files, expected = CASES[case]
    arrange(environment, files)
    before = dict(os.environ)
    assert chosen(None if "key" in case else "k")[1] == expected
    assert os.environ == before


def test_the_key(arrange):
    arrange({}, {STORE: '{"confident_api_key": "stored"}'})
    assert chosen()[0] == "stored"
    arrange({}, {".env.local": "\ufeffCONFIDENT_API_KEY=local\r\n"})
    assert chosen()[0] == "local"
    arrange({"CONFIDENT_API_KEY": "environment"}, {})
    assert (chosen()[0], chosen("given")[0]) == ("environment", "given")


@pytest.mark.parametrize(
    ("name", "text"),
    [(STORE, STORED_EU[:-1]), (STORE, "[]"), (".env.local", IN_EU.encode("utf-16"))],
)
def test_an_unreadable_file_is_an_error_only_if_it_is_needed(arrange, name, text):
    arrange({}, {name: text})
    with pytest.raises(CloudError, match=f"could not read .*{Path(name).name}"):
        chosen("k")
    assert chosen("k", "http://a") == ("k", "http://a")


def test_the_region_that_deepevals_command_stores():
    pytest.importorskip("deepeval")
    program = "from deepeval.cli.main import app; app(['set-confident-region', 'EU'])"
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
    assert json.loads(Path(STORE).read_bytes())["confident_region"] == "EU"
    assert chosen("k")[1] == EU
