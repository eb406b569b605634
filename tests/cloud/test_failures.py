"""Each call, when the service or the settings are at fault."""

import socket
import time
import traceback
from unittest import mock
from urllib.parse import quote

import pytest

from cloud.loopback import KEY, Service, hanging_up, holding, replying
from goldenspec import Golden
from goldenspec.cloud import Client, CloudError, transport
from goldenspec.cloud.settings import ApiKey, Environment, choose_base_url

SECRET = KEY.removeprefix("confident_us_")
BUSY = replying(503, {"success": False, "error": "busy"})


def failure(call, *arguments):
    """The error's message, once the error is known to be safe to show."""
    with pytest.raises(CloudError) as raised:
        call(*arguments)
    error = raised.value
    assert (error.__cause__, error.__context__) == (None, None)
    assert SECRET[:4] not in "".join(traceback.format_exception(error)) + repr(error)
    assert str(error).isprintable()
    return str(error)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (replying(500, {"success": True, "data": {"goldens": []}}), "HTTP 500"),
        (replying(502, b"<html>Bad gateway</html>"), "HTTP 502: the service gave no reason"),
        (replying(400, {"error": {"issues": ["too long"]}}), "too long"),
        (replying(400, {"error": "x" * 10**5}), "x" * 500 + "..."),
        (replying(200, {"success": False, "error": "no plan"}), "no plan"),
        (replying(200, {}), "no reason"),
        (replying(200, b"<html>Log in</html>"), "not the API's JSON"),
        (replying(200, b"\xff"), "not the API's JSON"),
        (replying(200, b"[" * 10**5), "not the API's JSON"),
        (replying(200, b"{}", {"Content-Encoding": "gzip"}), "the connection failed"),
        (replying(200, b"{}", {"Content-Length": 9, "Connection": "close"}), "connection failed"),
        (replying(200, {"success": True}), "not what the API describes"),
        (holding(), "no list of goldens"),
        (holding(goldens=[7]), "not what the API describes"),
        (holding(goldens=[{"input": "a"}], conversationalGoldens=[{"scenario": "b"}]), "both"),
        (holding(goldens=[{"input": "a"}, {}]), "set: goldens[1]: error[missing-field]"),
        (holding(goldens=[{"input": "a", "toolsCalled": [[7]]}]), "tools_called[0]"),
    ],
)
def test_a_bad_reply_is_a_clear_error(service, client, fault, message):
    service.faults = [fault] * 3
    assert message in failure(client.pull, "set")


def test_a_reply_has_a_largest_size(service, client, monkeypatch):
    monkeypatch.setattr(transport, "MAX_REPLY_BYTES", 10)
    service.faults = [holding(goldens=[])] * 3
    assert "larger than 10 bytes" in failure(client.pull, "set")


def raw(text):
    return lambda handler: handler.wfile.write(text.encode())


@pytest.mark.parametrize(
    "fault",
    [
        replying(401, {"error": f"bad key {KEY}\x1b[2J\x9b\r\n\u202e"}),
        replying(401, {"error": {"key": quote(KEY, safe="")}}),
        replying(401, {"error": "x" * 480 + KEY}),
        replying(401, {"error": KEY[:-5]}),
        raw(f"{KEY}\x1b[2J\r\n\r\n"),
        holding(goldens=[{"input": "a", "tokenCost": "x" * 40 + KEY}]),
    ],
)
def test_the_servers_text_holds_no_key_and_no_control_code(service, client, fault):
    service.faults = [fault] * 3
    assert "[API key]" in failure(client.pull, "set")


def test_nor_does_a_link(service, client):
    service.faults = [replying(200, {"success": True, "link": f"confident-ai/{KEY}\x1b]0;"})]
    assert client.push("set", [Golden("a")]) == "confident-ai/[API key]\\x1b]0;"


def test_the_key_is_in_no_repr(client):
    shown = [client, vars(client), vars(client._api), client._api.key]
    assert SECRET not in repr(shown)


@pytest.mark.parametrize("bad", ["\n", "\r\nX: y", " ", "é", "\x00", "\ud800"])
def test_a_key_with_a_bad_character_is_refused_unseen(bad):
    assert "copy it again" in failure(Client, f"{KEY}{bad}x")


def test_a_pasted_key_may_have_whitespace_around_it(service):
    Client(f" {KEY}\n").push("set", [Golden("a")])
    assert len(service.goldens("set")) == 1


def test_a_missing_or_wrong_key(monkeypatch):
    assert "HTTP 401: Invalid API key; check CONFIDENT_" in failure(Client("wrong").pull, "set")
    assert "no API key" in failure(Client, "")
    monkeypatch.delenv("CONFIDENT_API_KEY")
    assert "set the environment variable CONFIDENT_API_KEY" in failure(Client)


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_no_redirect_is_followed(service, client, status):
    elsewhere = Service()
    service.faults = [replying(status, b"", {"Location": f"{elsewhere.url}/{KEY}"})]
    try:
        assert "redirect" in failure(client.pull, "set")
    finally:
        elsewhere.stop()
    assert (len(service.requests), elsewhere.requests) == (1, [])


def test_reads_and_updates_are_retried_twice(service, client):
    client.push("set", [Golden("a")])
    service.faults = [BUSY, hanging_up]
    [golden] = client.pull("set").goldens
    service.faults = [hanging_up, replying(429, b"")]
    client.update_golden("set", golden)
    service.faults = [BUSY] * 4
    assert "HTTP 503: busy" in failure(client.pull, "set")
    assert len(service.requests) == 1 + 3 + 3 + 3


@pytest.mark.parametrize("fault", [replying(429, b"", {"Retry-After": 999}), replying(404, b"")])
def test_what_waiting_cannot_fix_is_not_retried(service, client, fault):
    service.faults = [fault]
    failure(client.pull, "set")
    assert len(service.requests) == 1


@pytest.mark.parametrize("fault", [BUSY, hanging_up, replying(200, b"<html>")])
@pytest.mark.parametrize(
    "call",
    [
        lambda client: client.push("set", [Golden("b")]),
        lambda client: client.queue("set", [Golden("b")]),
        lambda client: client.create_version("set"),
        lambda client: client.delete("set"),
    ],
)
def test_nothing_else_is_sent_twice(service, client, fault, call):
    client.push("set", [Golden("a")])
    service.faults = [fault]
    assert "may have been made" in failure(call, client)
    assert len(service.requests) == 2


def test_a_push_that_never_left_is_retried(monkeypatch):
    pauses = []
    monkeypatch.setattr(transport.time, "sleep", pauses.append)
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        client = Client(base_url=f"http://127.0.0.1:{not_listening.getsockname()[1]}")
        message = failure(client.push, "set", [Golden("a")])
    assert "no connection was made" in message
    assert "may have been made" not in message
    assert len(pauses) == 2


@pytest.mark.parametrize(
    ("start", "drop"),
    [
        (b"", b""),
        (b"HTTP/1.1 200 OK\r\nX-Slow: ", b"x"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n", b" "),
    ],
)
def test_silence_or_a_slow_drip_times_out(service, start, drop):
    def drip(handler):
        handler.wfile.write(start)
        for _ in range(300):
            handler.wfile.write(drop)
            time.sleep(0.01)
        handler.close_connection = True

    service.faults = [drip]
    assert "no whole reply came within 0.3 seconds" in failure(Client(timeout=0.3).pull, "set")


def test_a_missing_certificate_file_is_a_clear_error(monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent.pem"))
    assert "certificate settings" in failure(Client().pull, "set")


def base_url(given=None, key="k", **environ):
    """The choice alone: no client is made, and no request."""
    with mock.patch.dict("os.environ", environ, clear=True):
        return choose_base_url(given, ApiKey(key, Environment()), Environment())


def test_the_choice_of_base_url():
    us, eu = "https://api.confident-ai.com", "https://eu.api.confident-ai.com"
    assert base_url() == base_url(CONFIDENT_BASE_URL="", CONFIDENT_REGION="") == us
    assert base_url(key="confident_eu_1") == base_url(CONFIDENT_REGION="eu") == eu
    assert base_url(key="confident_eu_1", CONFIDENT_REGION="US") == us
    assert base_url(CONFIDENT_REGION="AU") == "https://au.api.confident-ai.com"
    assert base_url(CONFIDENT_BASE_URL="http://a/b/", CONFIDENT_REGION="EU") == "http://a/b"
    assert base_url("https://given", CONFIDENT_BASE_URL="http://a") == "https://given"
    assert "one of US, EU, AU" in failure(lambda: base_url(CONFIDENT_REGION="Europe"))


@pytest.mark.parametrize(
    "url", ["", "host", "ftp://a", "http://", "http://a:x", "http://[", "http://u:p@a", "http://a?"]
)
def test_a_bad_base_url_is_refused(url):
    assert "must be like" in failure(base_url, url)
