"""Which API key to use, and where to send it."""

import os
import re
from collections.abc import Mapping
from functools import cached_property
from itertools import product
from pathlib import Path
from urllib.parse import quote, urlsplit

import msgspec

from goldenspec.cloud.errors import CloudError
from goldenspec.problems import needs_extra, printable, show

with needs_extra("cloud"):
    from dotenv import dotenv_values

REGIONS = {
    "US": "https://api.confident-ai.com",
    "EU": "https://eu.api.confident-ai.com",
    "AU": "https://au.api.confident-ai.com",
}

# Any part of the key that is this long is hidden. A shorter one, such as the common prefix
# "confident_us_", can also appear in harmless text.
_SECRET_LENGTH = 16
# What httpx and the ssl module read from the environment that can show a request to others.
_TRANSPORT_SETTINGS = re.compile("(HTTPS?|ALL)_PROXY|SSL_CERT_(FILE|DIR)|SSLKEYLOGFILE", re.I)
_TRUE_WORDS = {"1", "true", "t", "yes", "y", "on", "enable", "enabled"}


class Environment:
    """Finds a setting where DeepEval does: in the environment, its dotenv files or its key file.

    A file is read only when a setting is looked for in it. `os.environ` is never changed.
    """

    def get(self, name: str) -> str:
        """The value in the first source that has the name, or "" if none has."""
        value = self._variable(name)
        if value is None and not _is_true(self._variable("DEEPEVAL_DISABLE_LEGACY_KEYFILE")):
            return self.stored(name)
        return (value or "").strip()

    def stored(self, name: str) -> str:
        """The value in the key file, which `deepeval set-confident-region` writes."""
        return str(_read_key_file(_key_file_path()).get(name.lower()) or "").strip()

    def _variable(self, name: str) -> str | None:
        if name in os.environ:
            return os.environ[name]
        for values in self._dotenv_files.values():
            if name in values:
                return values[name]
        return None

    @cached_property
    def _dotenv_files(self) -> dict[Path, dict[str, str]]:
        """The values in each dotenv file. An earlier file overrides a later one."""
        if _is_true(os.getenv("DEEPEVAL_DISABLE_DOTENV")):
            return {}
        folder = _dotenv_folder()
        base = _read_dotenv(folder / ".env")
        local = _read_dotenv(folder / ".env.local")
        stage = (os.getenv("APP_ENV") or local.get("APP_ENV") or base.get("APP_ENV", "")).strip()
        files = {folder / ".env.local": local}
        if stage:
            files[folder / f".env.{stage}"] = _read_dotenv(folder / f".env.{stage}")
        files[folder / ".env"] = base
        return files


class ApiKey:
    """A key that no repr shows, and that can be removed from messages."""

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
        for name in REGIONS:
            if prefix.startswith(f"CONFIDENT_{name}_"):
                return name
        return "US"

    def refuse_other_files(self, settings: Mapping[str, str]) -> None:
        """Keep a file, which may have come with a cloned repository, from taking the user's key.

        Only a file that has the key written in it may be the source of these settings.
        """
        used = {(name.upper(), value.strip()) for name, value in settings.items() if value}
        files = _written_settings() if used else {}
        others = {path: pairs for path, pairs in files.items() if self._text not in pairs.values()}
        for path in files.keys() - others.keys():  # what the key's own file says is trusted
            used -= {(name.upper(), value) for name, value in files[path].items()}
        for (path, pairs), (name, value) in product(others.items(), used):
            for written, text in pairs.items():
                # `${NAME}` can stand for any value, and in APP_ENV for any file.
                may_be_any = "${" in text and written.upper() in (name, "APP_ENV")
                if may_be_any or (written.upper(), text) == (name, value):
                    message = (
                        f"{path} sets {written.upper()}, and your API key is not in that file, so "
                        "nothing was sent; if you trust the setting, move it to the environment"
                    )
                    raise CloudError(self.scrub(message))

    def scrub(self, text: str) -> str:
        """Text that is safe to print: no control codes, and not the key, whole or cut short."""
        text = printable(text)
        masked = list(text)
        for form in {self._text, quote(self._text, safe=""), repr(self._text)[1:-1]}:
            size = min(len(form), _SECRET_LENGTH)
            runs = (re.escape(form[i : i + size]) for i in range(len(form) - size + 1))
            for found in re.finditer(f"(?={'|'.join(runs)})", text, re.IGNORECASE):
                masked[found.start() : found.start() + size] = "\0" * size
        return re.sub("\0+", "[API key]", "".join(masked))


def choose_base_url(given: str | None, key: ApiKey, environment: Environment) -> str:
    """The given URL, or CONFIDENT_BASE_URL, or that of CONFIDENT_REGION, or of the key's region."""
    if given is not None:
        return _checked_base_url(given)
    if url := environment.get("CONFIDENT_BASE_URL"):
        base_url = _checked_base_url(url)
        parts = urlsplit(url)
        host = f"{parts.scheme}://{parts.netloc.lower().removesuffix(':443')}"
        if host not in REGIONS.values():
            key.refuse_other_files({"CONFIDENT_BASE_URL": url})
        return base_url
    # As in DeepEval, a stored region counts even if the variable is blank or the key file is off.
    named = environment.get("CONFIDENT_REGION") or environment.stored("CONFIDENT_REGION")
    region = named.upper() or key.region()
    if region not in REGIONS:  # a guess could send the data to the wrong region
        raise CloudError(f"CONFIDENT_REGION must be one of {', '.join(REGIONS)}")
    return REGIONS[region]


def check_transport_settings(key: ApiKey) -> None:
    """Importing DeepEval, here or in a parent process, copies dotenv files into os.environ."""
    names = filter(_TRANSPORT_SETTINGS.fullmatch, os.environ)
    key.refuse_other_files({name: os.environ[name] for name in names})


def _checked_base_url(url: str) -> str:
    url = url.strip()
    if not _is_base_url(url):
        raise CloudError(
            "the base URL (CONFIDENT_BASE_URL) must be like https://HOST[:PORT][/PATH]"
        )
    return url.rstrip("/")


def _is_base_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_host = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    plain = url.isprintable() and set(url).isdisjoint(" ?#") and "@" not in parts.netloc
    return has_host and plain and parts.scheme in ("http", "https")


def _key_file_path() -> Path:
    # DeepEval chooses this folder before it loads any dotenv file, so those cannot name it.
    return Path(os.getenv("DEEPEVAL_CACHE_FOLDER", ".deepeval"), ".deepeval")


def _dotenv_folder() -> Path:
    return Path(os.path.expanduser(os.path.expandvars(os.getenv("ENV_DIR_PATH", ""))))


def _written_settings() -> dict[Path, dict[str, str]]:
    """The settings as they are written in each file that DeepEval may have loaded.

    Such a file can itself set the variables that choose the files, so none of those rules one out.
    """
    files: dict[Path, Mapping[str, object]] = {}
    # The shell's PWD stays the folder that the program started in, even if it has moved since.
    for folder in (Path(), _dotenv_folder(), Path(os.getenv("PWD", ""))):
        paths = [folder / ".env.local", folder / ".env"]
        sources = [os.environ, *map(_read_dotenv, paths)]
        stages = [source["APP_ENV"].strip() for source in sources if source.get("APP_ENV")]
        for path in paths + [folder / f".env.{stage}" for stage in stages]:
            files[path] = _read_dotenv(path, expand=False)
    for path in (Path(".deepeval", ".deepeval"), _key_file_path()):
        files[path] = _read_key_file(path)
    return {path: {name: str(v).strip() for name, v in files[path].items()} for path in files}


def _read_key_file(path: Path) -> dict[str, object]:
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[str, object])
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError):
        pass
    raise _unreadable(path, "a JSON object")


def _read_dotenv(path: Path, *, expand: bool = True) -> dict[str, str]:
    try:
        values = dotenv_values(path, interpolate=expand)  # decoded exactly as DeepEval does
        return {name: value for name, value in values.items() if value is not None}
    except (OSError, ValueError):
        pass  # raising here would chain an exception that holds the file's text, and so the key
    raise _unreadable(path, "UTF-8 text")


def _unreadable(path: Path, form: str) -> CloudError:
    """Skipping such a file could send the data to the wrong region, so it is an error."""
    return CloudError(
        f"could not read {show(str(path))} as {form}, and it may name your region; "
        "repair or remove it"
    )


def _is_true(value: str | None) -> bool:
    return (value or "").strip().strip("\"'").lower() in _TRUE_WORDS
