"""Finds text that no metric can use: blanks, and placeholders that lead nowhere."""

import re
from collections.abc import Iterator
from typing import Any

from goldenspec.core import Location
from goldenspec.core.columns import Column, flatten, getter
from goldenspec.core.shapes import Object, is_joinable, normalize_key
from goldenspec.model import AnyGolden, Model
from goldenspec.ops.roles import ROLES
from goldenspec.ops.walk import chunk_texts, columns
from goldenspec.problems import Path, show

# DeepEval looks the name up in its own process, and then tries it as a URL or a path.
_PLACEHOLDER = re.compile(r"\[DEEPEVAL:(?:IMAGE|PDF):([^\]\[\n./\\]*+)\]")
_PLACEHOLDER_START = b"[DEEPEVAL:"


def check_blanks(kind: Object, goldens: Column, at: Location) -> None:
    question = ROLES[kind].question
    message = "is blank; write it, or delete the golden"
    _report_blank(getter(question)(goldens), at.key(question), "blank-input", message)
    for _, lists, place in columns(kind, goldens, at, is_joinable):
        message = "is blank; remove it, or the stray delimiter that made it"
        _report_blank(chunk_texts(flatten(lists)), place.items(lists), "blank-chunk", message)


def check_placeholders(goldens: Column, lines: bytes, at: Location) -> None:
    """`lines` has the goldens as JSONL, which shows quickly which of them need a look."""
    if _PLACEHOLDER_START not in lines:
        return
    found = [
        (index, path, placeholder)
        for index, line in enumerate(lines.split(b"\n"))
        if _PLACEHOLDER_START in line
        for path, placeholder in _dead_placeholders(goldens[index])
    ]
    at.below(lambda case: found[case][:2], ()).report(
        "placeholder",
        range(len(found)),
        lambda case: (
            f"{show(found[case][2])} means something only to the process that made it; "
            "put the file's URL or path in place of the id"
        ),
    )


def _report_blank(texts: list[str], at: Location, code: str, message: str) -> None:
    if not all(map(str.strip, texts)):
        at.report(code, (index for index, text in enumerate(texts) if not text.strip()), message)


def _dead_placeholders(golden: AnyGolden) -> Iterator[tuple[Path, str]]:
    images = next(
        (v for key, v in golden.extra.items() if normalize_key(key) == "imagesmapping"), None
    )
    for path, text in _texts(golden, ()):
        for match in _PLACEHOLDER.finditer(text):
            if not (isinstance(images, dict) and match[1] in images):
                yield path, match[0]


def _texts(value: Any, path: Path) -> Iterator[tuple[Path, str]]:
    if isinstance(value, Model):
        fields = {name: getattr(value, name) for name in value.__struct_fields__ if name != "extra"}
        value = fields | value.extra
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(item, (*path, step))
