"""Every test here talks to a server of its own on 127.0.0.1, and to nothing else."""

import os

import pytest

from cloud.loopback import KEY, Service
from goldenspec.cloud import Client, transport

SETTINGS = ("CONFIDENT_", "APP_ENV", "ENV_DIR_PATH", "DEEPEVAL_CACHE", "DEEPEVAL_DISABLE_LEGACY")


@pytest.fixture(scope="session")
def running_service():
    service = Service()
    yield service
    service.stop()


@pytest.fixture(autouse=True)
def service(running_service, monkeypatch, tmp_path):
    running_service.reset()
    monkeypatch.chdir(tmp_path)  # away from any dotenv or key file
    for name in list(os.environ):
        if name.startswith(SETTINGS) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("CONFIDENT_BASE_URL", running_service.url)
    monkeypatch.setenv("CONFIDENT_API_KEY", KEY)
    monkeypatch.setenv("CONFIDENT_OPEN_BROWSER", "0")
    monkeypatch.setattr(transport, "PAUSES", (0,) * len(transport.PAUSES))
    return running_service


@pytest.fixture
def client(service):
    with Client(base_url=service.url) as client:
        yield client
