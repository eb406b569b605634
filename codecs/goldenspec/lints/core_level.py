"""Finds what a reader of only the core level (SPEC.md) may refuse, or read as other records."""

from collections.abc import Iterator
from typing import Literal

from msgspec.structs import replace

from goldenspec.core import ReadOptions
from goldenspec.datasets.sources import Source
from goldenspec.layouts import OWN_LAYOUT
from goldenspec.problems import CODES, TOLERATED, Problem

Level = Literal["core", "any"]

_CORE_FORMATS = ("json", "jsonl", "csv")
# These warnings show that reading the file needed a rule of the tolerated level.
NOT_CORE = {code for code, category in CODES.items() if category == TOLERATED}
NOT_CORE |= {"nan", "outside-data"}

_CONVERT = "goldenspec convert writes a .jsonl file that every reader reads"


def hold_to_core(source: Source, problems: list[Problem]) -> list[Problem]:
    """Return the file's `problems`, with an error for everything that is beyond the core level."""
    causes = [*_format_causes(source), *_option_causes(source)]
    found = [_error(source, cause) for cause in causes]
    for problem in problems:
        if problem.code in NOT_CORE:
            message = f"a core reader need not accept this: {problem.message}. {_CONVERT}"
            problem = replace(problem, code="not-core", severity="error", message=message)
        found.append(problem)
    # The rows are checked last, because any other error would show in them again.
    if source.format.name == "csv" and all(p.severity != "error" for p in found):
        from goldenspec.formats.csv.core_rows import first_irregular_row  # slow to import

        with source.content() as data:
            if irregular := first_irregular_row(data):
                found.append(_error(source, *irregular))
        found.sort(key=lambda problem: problem.line or 0)
    return found


def _error(source: Source, cause: str, line: int | None = None) -> Problem:
    return Problem("not-core", "error", f"{cause}. {_CONVERT}", source.name, line)


def _format_causes(source: Source) -> Iterator[str]:
    if source.format.name not in _CORE_FORMATS:
        yield f"a core reader knows only JSON, JSONL and CSV, and this is {source.format.name}"
    if source.compression:
        yield f"a core reader need not unpack a .{source.compression} file"


def _option_causes(source: Source) -> Iterator[str]:
    given, usual = ReadOptions(**source.options), ReadOptions()
    # Ignore the options that ask for nothing beyond what a core reader does.
    given = replace(given, format=None, kind=None)
    if given.layout == OWN_LAYOUT:
        given = replace(given, layout=None)
    if given.encoding.lower() in ("utf8", "utf-8", "utf-8-sig"):
        given = replace(given, encoding=usual.encoding)
    for name in ReadOptions.__struct_fields__:
        if (value := getattr(given, name)) and value != getattr(usual, name):
            option = "map" if name == "columns" else name.replace("_", "-")
            yield (
                f"the file is read with the option {option}, which a core reader need not have; "
                "leave it out, also from the settings, if the file does not need it"
            )
