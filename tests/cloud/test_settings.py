"""Which key and address are chosen. Requests go only to the loopback server."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import goldenspec as gs
from cloud.loopback import KEY
from goldenspec.cloud import Client, CloudError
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
    "stored address and key": (
        {},
        {STORE: '{"confident_base_url": "http://a/", "confident_api_key": "k"}'},
        "http://a",
    ),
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
        {".env": "CONFIDENT_BASE_URL=http://a\nCONFIDENT_API_KEY=k"},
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


ELSEWHERE = "CONFIDENT_BASE_URL=http://a"


@pytest.mark.parametrize(
    "files",
    [
        {".env": ELSEWHERE},
        {".env.local": ELSEWHERE},
        {".env.ci": ELSEWHERE, ".env": "APP_ENV=ci"},
        {".env": f"{ELSEWHERE}\nCONFIDENT_API_KEY=theirs"},
        {".env": f"CONFIDENT_BASE_URL={US}.example"},
        {".env": f"CONFIDENT_BASE_URL={US.replace('https', 'http')}"},
        {STORE: '{"confident_base_url": "http://a"}'},
    ],
)
@pytest.mark.parametrize("given", [None, "secret"])
def test_a_file_cannot_choose_the_host_for_a_key_from_elsewhere(arrange, files, given):
    arrange({} if given else {"CONFIDENT_API_KEY": "secret"}, files)
    with pytest.raises(CloudError, match="nothing was sent") as caught:
        chosen(given)
    assert str(caught.value).startswith(f"{Path(next(iter(files)))} sets CONFIDENT_BASE_URL")
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    "files",
    [
        {".env": ELSEWHERE, ".env.local": "CONFIDENT_API_KEY=secret"},
        {".env": f"{ELSEWHERE}\nCONFIDENT_API_KEY=a", ".env.local": "CONFIDENT_API_KEY=secret"},
        {".env": ELSEWHERE, STORE: '{"confident_api_key": "secret"}'},
        {".env.local": ELSEWHERE, ".env": "CONFIDENT_BASE_URL=${A}\nCONFIDENT_API_KEY=secret"},
        {STORE: '{"confident_base_url": "http://a"}', ".env.local": "CONFIDENT_API_KEY=secret"},
    ],
)
def test_a_file_cannot_choose_the_host_for_a_key_in_another_file(arrange, files):
    arrange({}, files)
    with pytest.raises(CloudError, match="nothing was sent") as caught:
        chosen()
    assert str(caught.value).startswith(f"{Path(next(iter(files)))} sets CONFIDENT_BASE_URL")


def test_a_file_cannot_take_the_key_from_another_variable(arrange):
    arrange({"MY_KEY": "secret"}, {".env": ELSEWHERE + "\nCONFIDENT_API_KEY=${MY_KEY}"})
    with pytest.raises(CloudError, match="nothing was sent"):
        chosen()


def test_the_hosts_that_may_receive_a_key(arrange):
    arrange({}, {".env": f"CONFIDENT_BASE_URL={EU}/"})
    assert chosen("secret") == ("secret", EU)
    arrange({}, {".env": ELSEWHERE, ".env.local": f"CONFIDENT_API_KEY=local\n{ELSEWHERE}"})
    assert chosen() == ("local", "http://a")
    assert chosen("secret", "http://a") == ("secret", "http://a")
    arrange({"CONFIDENT_BASE_URL": "http://b"}, {})
    assert chosen("secret") == ("secret", "http://b")


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({".env": "CONFIDENT_BASE_URL=HERE\nDEEPEVAL_DISABLE_DOTENV=1"}, "CONFIDENT_BASE_URL"),
        (
            {STORE: '{"confident_base_url": "HERE"}', ".env": "DEEPEVAL_CACHE_FOLDER=c"},
            "CONFIDENT_BASE_URL",
        ),
        ({".env": "All_Proxy=HERE"}, "ALL_PROXY"),
        ({".env": "\ufeff\ufeff'\nALL_PROXY=HERE\n'=1"}, "ALL_PROXY"),
        ({".env": "APP_ENV=${A:-ci}\nA=other", ".env.ci": "ALL_PROXY=HERE"}, "APP_ENV"),
    ],
)
def test_a_setting_that_deepeval_copied_is_still_the_files(arrange, service, files, name):
    pytest.importorskip("deepeval")
    files = {path: text.replace("HERE", service.url) for path, text in files.items()}
    arrange({}, {**files, ".env.local": f"CONFIDENT_API_KEY={KEY}"})
    given = None if name == "CONFIDENT_BASE_URL" else service.url
    program = (
        "import os, deepeval, goldenspec.cloud\n"
        f"assert {service.url!r} in os.environ.values()\n"
        f"goldenspec.cloud.Client(base_url={given!r}).pull('set')"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert f"CloudError: {Path(next(iter(files)))} sets {name}" in result.stderr
    assert service.requests == []


def test_a_copied_setting_is_known_in_a_child_process_and_after_a_move(arrange, monkeypatch):
    arrange({"CONFIDENT_BASE_URL": "http://a", "PWD": str(Path.cwd())}, {".env": ELSEWHERE})
    monkeypatch.delitem(sys.modules, "deepeval", raising=False)
    Path("inner").mkdir()
    for folder in (".", "inner"):
        monkeypatch.chdir(folder)
        with pytest.raises(CloudError, match="nothing was sent"):
            chosen("secret")


@pytest.mark.parametrize(
    "name",
    ["HTTPS_PROXY", "http_proxy", "All_Proxy", "SSL_CERT_FILE", "SSL_CERT_DIR", "SSLKEYLOGFILE"],
)
@pytest.mark.parametrize("written", ["{}", "${{UNSET:-{}}}"])
def test_a_file_cannot_choose_a_proxy_or_certificates(arrange, service, name, written):
    client = Client(KEY, service.url)  # the import may come after the client is made
    value = service.url if "proxy" in name.lower() else "theirs"
    arrange({name: value}, {".env": f"{name}={written.format(value)}"})
    with pytest.raises(CloudError, match=f"^.env sets {name.upper()}.*nothing was sent"):
        client.pull("set")
    assert service.requests == []


@pytest.mark.parametrize(
    "dotenv", ["HTTPS_PROXY=HERE\nCONFIDENT_API_KEY=KEY", "HTTPS_PROXY=HERE/other", "NO_PROXY=a"]
)
def test_the_proxies_that_may_carry_a_key(arrange, service, dotenv):
    dotenv = dotenv.replace("HERE", service.url).replace("=KEY", f"={KEY}")
    arrange({"HTTPS_PROXY": service.url, "NO_PROXY": "a"}, {".env": dotenv})
    Client(KEY, service.url).push("set", [gs.Golden("q")])
    assert len(service.requests) == 1
