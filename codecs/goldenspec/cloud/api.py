"""The conventions that all of the service's endpoints share: paths, replies and failures."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from math import isfinite
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

import msgspec

from goldenspec.cloud.errors import CloudError
from goldenspec.cloud.settings import ApiKey, Environment, check_transport_settings, choose_base_url
from goldenspec.cloud.transport import Answer, Connection, NoAnswer, SetupError, connect
from goldenspec.core import is_encodable
from goldenspec.core.json_text import PARSE_ERRORS, decode, encode
from goldenspec.problems import show

T = TypeVar("T")

_LONGEST_QUOTED = 500
_MAY_HAVE_SUCCEEDED = "; the change may have been made, so check before you try again"
_ADVICE = {
    401: "check CONFIDENT_API_KEY and CONFIDENT_REGION",
    413: "send fewer goldens at a time",
}


class Reply(msgspec.Struct):
    """The body of a reply. Any types are accepted, so an odd field cannot hide a success."""

    success: Any = None
    data: Any = None
    error: Any = None
    link: Any = None
    deprecated: Any = None


class Api:
    def __init__(self, api_key: str | None, base_url: str | None, timeout: float) -> None:
        if not (isfinite(timeout) and timeout > 0):
            raise ValueError("the timeout must be a number of seconds above 0")
        environment = Environment()
        self.key = ApiKey(api_key, environment)
        self.base_url = choose_base_url(base_url, self.key, environment)
        self._timeout = timeout
        self._shared: Connection | None = None

    def share_connection(self, stack: ExitStack) -> None:
        """Use one connection for every request, until the stack closes."""
        self._shared = self._connect(stack)
        stack.callback(setattr, self, "_shared", None)

    def call(
        self,
        action: str,
        method: str,
        path: Sequence[str],
        *,
        query: Mapping[str, str] | None = None,
        body: Any = None,
    ) -> Reply:
        """The reply to a request that succeeded. `action` completes "could not ..."."""
        url = f"{self.base_url}/v1/datasets/{'/'.join(map(_segment, path))}"
        url += f"?{urlencode(query)}" if query else ""
        with ExitStack() as stack:
            connection = self._shared or self._connect(stack)
            outcome = connection.send(method, url, None if body is None else encode(body))
        caution = "" if method == "GET" else _MAY_HAVE_SUCCEEDED
        if isinstance(outcome, NoAnswer):
            reason = outcome.reason + (caution if outcome.sent else "")
            raise self.error(action, f"{self.base_url}: {reason}")
        return self._accept(action, outcome, caution)

    def data(self, action: str, reply: Reply, annotation: type[T]) -> T:
        try:
            return msgspec.convert(reply.data, annotation)
        except msgspec.ValidationError as error:
            reason = f"the reply's data is not what the API describes: {error}"
        raise self.error(action, reason)

    def link(self, reply: Reply) -> str | None:
        return self.key.scrub(reply.link) if isinstance(reply.link, str) and reply.link else None

    def error(self, action: str, reason: str, status: int | None = None) -> CloudError:
        """Raise this outside any `except` block: a chained exception could show the key."""
        return CloudError(self.key.scrub(f"could not {action}: {reason}"), status)

    def _connect(self, stack: ExitStack) -> Connection:
        check_transport_settings(self.key)  # httpx reads them now, and not when `Api` is made
        headers = {**self.key.header(), "Accept": "application/json", "User-Agent": "goldenspec"}
        try:
            return stack.enter_context(connect(headers, self._timeout))
        except SetupError as error:
            reason = str(error)
        raise self.error("use the environment's proxy or certificate settings", reason)

    def _accept(self, action: str, answer: Answer, caution: str) -> Reply:
        status, reply = answer.status, _parse(answer)
        if 300 <= status < 400:
            reason = "a redirect, which is never followed; check CONFIDENT_BASE_URL and the region"
        elif 200 <= status < 300 and reply is None:
            reason = f"the reply is not the API's JSON{caution}"
        elif 200 <= status < 300 and reply and _says_success(reply):
            if reply.deprecated is True:
                warnings.warn("Confident AI has deprecated this API", FutureWarning, stacklevel=4)
            return reply
        else:
            reason = self._quote(reply.error if reply else None)
            if status in _ADVICE:
                reason += f"; {_ADVICE[status]}"
            elif status >= 500:
                reason += caution
        raise self.error(action, f"HTTP {status}: {reason}", status)

    def _quote(self, error: Any) -> str:
        if not error:
            return "the service gave no reason"
        text = error if isinstance(error, str) else encode(error).decode()
        text = self.key.scrub(text[: 2 * _LONGEST_QUOTED])
        return text if len(text) <= _LONGEST_QUOTED else f"{text[:_LONGEST_QUOTED]}..."


def _segment(text: str) -> str:
    if not (isinstance(text, str) and text and is_encodable([text])):
        raise ValueError(f"an alias or id must be text that is not empty, not {show(text)}")
    if text in (".", ".."):  # unescaped, these would be read as a relative path
        return text.replace(".", "%2E")
    return quote(text, safe="")


def _parse(answer: Answer) -> Reply | None:
    if answer.status == 204:
        return Reply(success=True)
    with suppress(*PARSE_ERRORS):
        return msgspec.convert(decode(answer.body), Reply)
    return None


def _says_success(reply: Reply) -> bool:
    if reply.success is None:  # the published reply to a push is a link alone
        return not reply.error and bool(reply.link or reply.data)
    return reply.success is True
