"""Finds, selects and exports the installed cases."""

import re
import shutil
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Literal

import msgspec

from goldenspec.conformance.protocol import Format, Operation, Reply
from goldenspec.conformance.recipes import Parts, Recipe, join, split

Level = Literal["core", "tolerated"]

SUITE = Path(str(files("goldenspec.cases")))
VERSION = (SUITE / "VERSION").read_text(encoding="utf-8").strip()
_SPEC = SUITE.parent / "SPEC.md"  # both in the repository and in an installed package
_SCHEMAS = Path(str(files("goldenspec.schemas")))
_METADATA_SUFFIX = ".case.json"
RECIPE_SUFFIX = ".recipe.json"
_LARGEST_EXPORT = 2**24  # bytes: a larger input stays a recipe, so that an export can be committed
_RULE = re.compile(r"^- \*\*([a-z]+\.[a-z-]+)\*\* (.*(?:\n  .*)*)", re.MULTILINE)


class Case(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """One input and the right reply to it.

    The id, `LEVEL/TOPIC/NAME`, comes from the case's path, and the input from the file beside it.
    """

    rule: str
    operation: Operation
    format: Format
    expect: Reply
    warning: str | None = None
    fingerprint: str | None = None
    deepeval: bool = False
    id: str = ""
    source: bytes | Parts = b""

    @property
    def input(self) -> bytes:
        """A recipe's input is built only when it is needed, since it may be huge."""
        return self.source if isinstance(self.source, bytes) else join(self.source)

    @property
    def level(self) -> str:
        return self.id.split("/")[0]

    @property
    def topic(self) -> str:
        return self.id.split("/")[1]

    @property
    def name(self) -> str:
        return self.id.split("/")[-1]

    @property
    def input_name(self) -> str:
        """The path of the input within the suite."""
        extension = self.format if self.operation == "read" else "json"
        return f"{self.id}.input.{extension}"

    def as_recipe(self) -> Recipe:
        records, text = self.expect.records, self.expect.text
        return Recipe(
            rule=self.rule,
            operation=self.operation,
            format=self.format,
            input=split(self.input),
            records=None if records is None else split(msgspec.json.encode(records)),
            text=None if text is None else [text],
            error=self.expect.error,
            warning=self.warning,
            fingerprint=self.fingerprint,
        )


def load_suite() -> list[Case]:
    """Every case: the stored ones, then the large ones, so that a small failure shows first."""
    return [*load_cases(), *_large_cases()]


def load_cases() -> list[Case]:
    """The cases that are stored as files, in order of id."""
    cases = map(_load_case, SUITE.glob(f"*/*/*{_METADATA_SUFFIX}"))
    return sorted(cases, key=lambda case: case.id)


def _load_case(path: Path) -> Case:
    case = msgspec.json.decode(path.read_bytes(), type=Case)
    case.id = _id(path, _METADATA_SUFFIX)
    case.source = (SUITE / case.input_name).read_bytes()
    return case


@cache
def _large_cases() -> list[Case]:
    paths = SUITE.glob(f"*/*/*{RECIPE_SUFFIX}")
    cases = (_build_case(path, _id(path, RECIPE_SUFFIX)) for path in paths)
    return sorted(cases, key=lambda case: case.id)


def load_saved(path: Path) -> list[Case]:
    """Load a recipe file, or all those in a folder. Raises ValueError for an invalid recipe."""
    cases = []
    for file in sorted(path.glob(f"*{RECIPE_SUFFIX}")) if path.is_dir() else [path]:
        try:
            cases.append(_build_case(file, f"saved/{file.name.removesuffix(RECIPE_SUFFIX)}"))
        except ValueError as error:
            raise ValueError(f"{file} is not a recipe: {error}") from error
    return cases


def _build_case(path: Path, id: str) -> Case:
    recipe = msgspec.json.decode(path.read_bytes(), type=Recipe)
    return Case(
        recipe.rule,
        recipe.operation,
        recipe.format,
        recipe.expected_reply(),
        recipe.warning,
        recipe.fingerprint,
        id=id,
        source=recipe.input,
    )


def _id(path: Path, suffix: str) -> str:
    return path.relative_to(SUITE).as_posix().removesuffix(suffix)


def select(cases: Iterable[Case], **patterns: Collection[str]) -> list[Case]:
    """The cases in which each named attribute matches one of its shell patterns, if it has any."""
    selected = list(cases)
    for attribute, choices in patterns.items():
        if choices:
            selected = [case for case in selected if _matches(getattr(case, attribute), choices)]
    return selected


def _matches(text: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(text, pattern) for pattern in patterns)


@cache
def rule_texts() -> dict[str, str]:
    """The wording of each rule of the SPEC, by id."""
    spec = _SPEC.read_text(encoding="utf-8")
    return {rule: " ".join(text.split()) for rule, text in _RULE.findall(spec)}


def export(target: Path) -> None:
    """Copy the cases, the SPEC and the schemas into a new or empty folder."""
    # Copying over an older export would leave its withdrawn cases among the new ones.
    if target.exists() and any(target.iterdir()):
        raise FileExistsError(f"{target} is not empty; remove it or choose another folder")
    left_out = shutil.ignore_patterns("*.py", "__pycache__", f"*{RECIPE_SUFFIX}")
    folder = target / "conformance"
    shutil.copytree(SUITE, folder, ignore=left_out)
    for case in _large_cases():
        if len(data := case.input) > _LARGEST_EXPORT:
            shutil.copy(SUITE / f"{case.id}{RECIPE_SUFFIX}", folder / f"{case.id}{RECIPE_SUFFIX}")
            continue
        metadata = msgspec.structs.replace(case, id="", source=b"")  # defaults are not written
        (folder / f"{case.id}{_METADATA_SUFFIX}").write_bytes(msgspec.json.encode(metadata) + b"\n")
        (folder / case.input_name).write_bytes(data)
    shutil.copyfile(_SPEC, target / "SPEC.md")
    shutil.copytree(_SCHEMAS, target / "schemas", ignore=left_out)
    # Git must not convert line endings, because some cases test them.
    (target / ".gitattributes").write_text("conformance/** -text\n")
