"""Which key to use, and where to send it."""

import re
from urllib.parse import quote, urlsplit

from goldenspec.cloud.environment import Environment
from goldenspec.cloud.errors import CloudError
from goldenspec.problems import printable

REGIONS = {
    "US": "https://api.confident-ai.com",
    "EU": "https://eu.api.confident-ai.com",
    "AU": "https://au.api.confident-ai.com",
}

_TELLING_RUN = 16  # longer than "confident_us_", which every key may share with a link


class ApiKey:
    """A key that shows in no repr, and can be struck out of text."""

    def __init__(self, given: str | None, environment: Environment) -> None:
        self._text = (environment.get("CONFIDENT_API_KEY") if given is None else given).strip()
        if not self._text:
            raise CloudError("there is no API key; set the environment variable CONFIDENT_API_KEY")
        if not re.fullmatch("[!-~]+", self._text):
            raise CloudError(
                "the API key holds a space, a line break or a character that is not ASCII; "
                "copy it again"
            )

    def header(self) -> dict[str, str]:
        return {"CONFIDENT-API-KEY": self._text}

    def region(self) -> str:
        prefix = self._text.upper()
        return next((name for name in REGIONS if prefix.startswith(f"CONFIDENT_{name}_")), "US")

    def scrub(self, text: str) -> str:
        """Text that is safe to print: no control codes, and not the key, whole or cut short."""
        text = printable(text)
        masked = list(text)
        for form in {self._text, quote(self._text, safe=""), repr(self._text)[1:-1]}:
            size = min(len(form), _TELLING_RUN)
            runs = (re.escape(form[i : i + size]) for i in range(len(form) - size + 1))
            for found in re.finditer(f"(?={'|'.join(runs)})", text, re.IGNORECASE):
                masked[found.start() : found.start() + size] = "\0" * size
        return re.sub("\0+", "[API key]", "".join(masked))


def choose_base_url(given: str | None, key: ApiKey, environment: Environment) -> str:
    """The given URL, or CONFIDENT_BASE_URL, or that of CONFIDENT_REGION, or of the key's region."""
    url = environment.get("CONFIDENT_BASE_URL") or None if given is None else given
    if url is not None:
        if not _is_base_url(url.strip()):
            raise CloudError(
                "the base URL (CONFIDENT_BASE_URL) must be like https://HOST[:PORT][/PATH]"
            )
        return url.strip().rstrip("/")
    # As in DeepEval, a stored region counts even if the variable is blank or the key file is off.
    named = environment.get("CONFIDENT_REGION") or environment.stored("CONFIDENT_REGION")
    region = named.upper() or key.region()
    if region not in REGIONS:  # a guess could send the data to the wrong part of the world
        raise CloudError(f"CONFIDENT_REGION must be one of {', '.join(REGIONS)}")
    return REGIONS[region]


def _is_base_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        addressed = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    plain = url.isprintable() and set(url).isdisjoint(" ?#") and "@" not in parts.netloc
    return addressed and plain and parts.scheme in ("http", "https")
