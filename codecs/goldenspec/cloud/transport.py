"""One HTTP exchange, with its deadline and its retries."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import msgspec

from goldenspec.problems import needs_extra

with needs_extra("cloud"):
    import httpx  # noqa: I001 (first, so that the install hint names httpx)
    import anyio
    from anyio.from_thread import BlockingPortal, start_blocking_portal

PAUSES = (0.5, 2.0)  # seconds before each retry
MAX_REPLY_BYTES = 2**30

_CONNECT_SECONDS = 10
_TEMPORARY_STATUSES = frozenset({429, 500, 502, 503, 504})
_IDEMPOTENT_METHODS = frozenset({"GET", "PUT"})


class Answer(msgspec.Struct):
    status: int
    body: bytes
    retry_after: float = 0


class NoAnswer(msgspec.Struct):
    """A failed exchange. It replaces httpx's exception, which holds the request and its key."""

    reason: str
    sent: bool


class Connection:
    """Sends requests, each within one deadline.

    httpx's own timeout limits only the wait for each read. So this uses its async client, which
    can be cancelled at any moment, from a thread that `portal` runs.
    """

    def __init__(self, portal: BlockingPortal, http: httpx.AsyncClient, timeout: float) -> None:
        self._portal = portal
        self._http = http
        self._timeout = timeout

    def send(self, method: str, url: str, body: bytes | None) -> Answer | NoAnswer:
        deadline = time.monotonic() + self._timeout
        outcome = self._attempt(method, url, body, deadline)
        for pause in PAUSES:
            if isinstance(outcome, Answer):
                pause = max(pause, outcome.retry_after)
            if not _may_retry(method, outcome) or time.monotonic() + pause >= deadline:
                break
            time.sleep(pause)
            outcome = self._attempt(method, url, body, deadline)
        return outcome

    def _attempt(
        self, method: str, url: str, body: bytes | None, deadline: float
    ) -> Answer | NoAnswer:
        try:
            return self._portal.call(self._exchange, method, url, body, deadline)
        except TimeoutError:
            return NoAnswer(f"no whole reply came within {self._timeout:g} seconds", sent=True)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL, UnicodeError) as error:
            return NoAnswer(f"no connection was made ({_describe(error)})", sent=False)
        except (httpx.HTTPError, OSError) as error:
            return NoAnswer(f"the connection failed ({_describe(error)})", sent=True)

    async def _exchange(
        self, method: str, url: str, body: bytes | None, deadline: float
    ) -> Answer | NoAnswer:
        headers = {} if body is None else {"Content-Type": "application/json"}
        with anyio.fail_after(deadline - time.monotonic()):
            async with self._http.stream(method, url, content=body, headers=headers) as response:
                return await _read(response)


class SetupError(Exception):
    """httpx cannot use the environment's proxy or certificates."""


@contextmanager
def connect(headers: Mapping[str, str], timeout: float) -> Iterator[Connection]:
    try:
        http = httpx.AsyncClient(
            headers=headers,
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
            follow_redirects=False,
        )
    except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
        raise SetupError(_describe(error)) from error
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(http):
        yield Connection(portal, http, timeout)


async def _read(response: httpx.Response) -> Answer | NoAnswer:
    chunks, size = [], 0
    async for chunk in response.aiter_bytes():
        chunks.append(chunk)
        size += len(chunk)
        if size > MAX_REPLY_BYTES:
            return NoAnswer(f"the reply is larger than {MAX_REPLY_BYTES:,} bytes", sent=True)
    wait = response.headers.get("Retry-After", "")
    return Answer(response.status_code, b"".join(chunks), float(wait) if wait.isdecimal() else 0)


def _may_retry(method: str, outcome: Answer | NoAnswer) -> bool:
    if isinstance(outcome, NoAnswer):
        return method in _IDEMPOTENT_METHODS or not outcome.sent
    return method in _IDEMPOTENT_METHODS and outcome.status in _TEMPORARY_STATUSES


def _describe(error: Exception) -> str:
    return str(error) or type(error).__name__
