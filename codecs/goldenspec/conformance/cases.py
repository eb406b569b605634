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

Level = Literal["core", "tolerated"]

SUITE = Path(str(files("goldenspec.cases")))
_SPEC = SUITE.parent / "SPEC.md"  # both in the repository and in an installed package
_SCHEMAS = Path(str(files("goldenspec.schemas")))
_METADATA_SUFFIX = ".case.json"
_RULE = re.compile(r"^- \*\*([a-z]+\.[a-z-]+)\*\* (.*(?:\n  .*)*)", re.MULTILINE)


class Case(msgspec.Struct, forbid_unknown_fields=True):
    """One input and the right reply to it. The id, `LEVEL/TOPIC/NAME`, comes from its path."""

    rule: str
    operation: Operation
    format: Format
    expect: Reply
    warning: str | None = None
    deepeval: bool = False
    id: str = ""

    @property
    def level(self) -> str:
        return self.id.split("/")[0]

    @property
    def topic(self) -> str:
        return self.id.split("/")[1]

    @property
    def input_name(self) -> str:
        """The path of the input in an exported suite."""
        extension = self.format if self.operation == "read" else "json"
        return f"{self.id}.input.{extension}"

    @property
    def input_path(self) -> Path:
        return SUITE / self.input_name

    @property
    def input(self) -> bytes:
        return self.input_path.read_bytes()


def load_cases() -> list[Case]:
    """Every case, in order of id."""
    cases = map(_load_case, SUITE.glob(f"*/*/*{_METADATA_SUFFIX}"))
    return sorted(cases, key=lambda case: case.id)


def _load_case(path: Path) -> Case:
    case = msgspec.json.decode(path.read_bytes(), type=Case)
    case.id = path.relative_to(SUITE).as_posix().removesuffix(_METADATA_SUFFIX)
    return case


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
    python_files = shutil.ignore_patterns("*.py", "__pycache__")
    shutil.copytree(SUITE, target / "conformance", ignore=python_files)
    shutil.copyfile(_SPEC, target / "SPEC.md")
    shutil.copytree(_SCHEMAS, target / "schemas", ignore=python_files)
    # Git must not convert line endings, because some cases test them.
    (target / ".gitattributes").write_text("conformance/** -text\n")
