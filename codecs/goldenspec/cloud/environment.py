"""Finds a setting where DeepEval does: in the environment, its dotenv files or its key file."""

import os
from functools import cached_property
from pathlib import Path

import msgspec

from goldenspec.cloud.errors import CloudError
from goldenspec.problems import needs_extra, show

with needs_extra("cloud"):
    from dotenv import dotenv_values

_TRUE_WORDS = {"1", "true", "t", "yes", "y", "on", "enable", "enabled"}


class Environment:
    """A file is read only once a setting is looked for in it. `os.environ` is never changed."""

    def get(self, name: str) -> str:
        """The value in the first source that has the name, or "" if none has."""
        value = self._variable(name)
        if value is None and not _is_true(self._variable("DEEPEVAL_DISABLE_LEGACY_KEYFILE")):
            return self.stored(name)
        return (value or "").strip()

    def stored(self, name: str) -> str:
        """The value in the key file, which `deepeval set-confident-region` writes."""
        return str(self._key_file.get(name.lower()) or "").strip()

    def _variable(self, name: str) -> str | None:
        return os.environ[name] if name in os.environ else self._dotenv.get(name)

    @cached_property
    def _dotenv(self) -> dict[str, str]:
        if _is_true(os.getenv("DEEPEVAL_DISABLE_DOTENV")):
            return {}
        folder = Path(os.path.expanduser(os.path.expandvars(os.getenv("ENV_DIR_PATH", ""))))
        base, local = _read_dotenv(folder / ".env"), _read_dotenv(folder / ".env.local")
        stage = (os.getenv("APP_ENV") or local.get("APP_ENV") or base.get("APP_ENV", "")).strip()
        return base | (_read_dotenv(folder / f".env.{stage}") if stage else {}) | local

    @cached_property
    def _key_file(self) -> dict[str, object]:
        # DeepEval settles this folder before it loads any dotenv file.
        path = Path(os.getenv("DEEPEVAL_CACHE_FOLDER", ".deepeval"), ".deepeval")
        try:
            return msgspec.json.decode(path.read_bytes(), type=dict[str, object])
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (OSError, ValueError):
            pass
        raise _unreadable(path, "a JSON object")


def _read_dotenv(path: Path) -> dict[str, str]:
    try:
        values = dotenv_values(path, encoding="utf-8-sig")
        return {name: value for name, value in values.items() if value is not None}
    except (OSError, ValueError):
        pass  # a chained exception would hold the file's text, with the key
    raise _unreadable(path, "UTF-8 text")


def _unreadable(path: Path, form: str) -> CloudError:
    """To go on without the file could send the data to the wrong part of the world."""
    return CloudError(
        f"could not read {show(str(path))} as {form}, and it may name your region; "
        "repair or remove it"
    )


def _is_true(value: str | None) -> bool:
    return (value or "").strip().strip("\"'").lower() in _TRUE_WORDS
