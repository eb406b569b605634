"""A project's settings, from [tool.goldenspec] in the nearest pyproject.toml that has it."""

import os
from fnmatch import fnmatchcase
from typing import Annotated, Literal

import click
import msgspec

from goldenspec.cli.errors import Failure

_Delimiter = Annotated[str, msgspec.Meta(min_length=1)]


class _Table(msgspec.Struct, forbid_unknown_fields=True, rename="kebab"):
    layout: str | None = None
    records: str | None = None
    map: dict[str, str] = {}
    list_delimiter: _Delimiter | None = None
    tool_delimiter: _Delimiter | None = None
    chosen_guard: bool | None = msgspec.field(default=None, name="formula-guard")
    require: list[str] = []
    ignore: list[str] = []
    schema: str | None = None
    level: Literal["core", "any"] = "any"
    strict: bool = False
    exclude: list[str] = []


class Settings(_Table):
    file: str = ""

    @property
    def formula_guard(self) -> bool:
        return self.chosen_guard is not False

    @property
    def schema_path(self) -> str | None:
        return self.schema and os.path.join(os.path.dirname(self.file), self.schema)

    def excludes(self, path: str) -> bool:
        """Whether a pattern matches the path, one of its folders, or one of its names.

        Paths are taken from the folder of the settings file.
        """
        if not self.exclude:
            return False
        names = relative_path(path, os.path.dirname(self.file) or os.curdir).split("/")
        paths = ["/".join(names[: end + 1]) for end in range(len(names))]
        patterns = [pattern.removeprefix("./").rstrip("/") for pattern in self.exclude]
        return any(fnmatchcase(text, pattern) for text in names + paths for pattern in patterns)

    def failure(self, error: ValueError) -> Failure:
        """The error as a failure that names the settings file, which may be its cause."""
        return Failure(f"{error} (with the settings in {self.file})" if self.file else str(error))


def settings() -> Settings:
    """The settings of the running command, which are read on first use."""
    meta = click.get_current_context().meta
    if __name__ not in meta:
        meta[__name__] = _find()
    found: Settings = meta[__name__]
    return found


def ignore_settings(ctx: click.Context, option: click.Parameter, given: bool) -> None:
    if given:
        ctx.meta[__name__] = Settings()


def relative_path(path: str, start: str) -> str:
    """The path from `start`, with forward slashes. On another Windows drive it is absolute."""
    try:
        path = os.path.relpath(path, start)
    except ValueError:
        path = os.path.abspath(path)
    return path.replace(os.sep, "/")


def _find() -> Settings:
    folder = os.getcwd()
    while True:
        if found := _read(os.path.relpath(os.path.join(folder, "pyproject.toml"))):
            return found
        if os.path.exists(os.path.join(folder, ".git")) or os.path.dirname(folder) == folder:
            return Settings()
        folder = os.path.dirname(folder)


def _read(path: str) -> Settings | None:
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        content = file.read()
    if b"goldenspec" not in content:
        return None
    try:
        tools = msgspec.toml.decode(content).get("tool")
    except ValueError as error:
        raise Failure(f"{path}: {error}; correct it, or use --no-settings") from None
    if not isinstance(tools, dict) or "goldenspec" not in tools:
        return None
    try:
        table = msgspec.convert(tools["goldenspec"], _Table)
    except msgspec.ValidationError as error:
        known = ", ".join(_Table.__struct_encode_fields__)
        raise Failure(f"{path}: [tool.goldenspec]: {error}; the settings are {known}") from None
    return Settings(**msgspec.structs.asdict(table), file=path)
