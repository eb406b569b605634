"""These tests use the real DeepEval, offline, in a folder of their own."""

import os
import runpy
import socket

import pytest

from support import ROOT

os.environ["DEEPEVAL_DISABLE_DOTENV"] = "1"


@pytest.fixture(autouse=True)
def offline(tmp_path, monkeypatch):
    attempts = []

    def refuse(*arguments, **_):
        attempts.append(arguments)
        raise OSError("these tests are offline")

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CONFIDENT_API_KEY", raising=False)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    yield
    assert not attempts


@pytest.fixture(scope="session")
def scripted_model():
    return runpy.run_path(ROOT / "examples/deepeval_pytest/scripted.py")["ScriptedModel"]
