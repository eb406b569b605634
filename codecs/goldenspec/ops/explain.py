"""Shows the plan by which a file is read, and the options that pin it."""

from typing import Any, Unpack

import msgspec

from goldenspec.core import ReadKeywords, hints, json_text
from goldenspec.core.paths import plain
from goldenspec.formats import File
from goldenspec.io import Reading, is_folder
from goldenspec.layouts import PLAIN_LAYOUT
from goldenspec.model import AnyGolden
from goldenspec.problems import DatasetError, Problem, plural, printable, show, show_all

_SETTINGS = ("layout", "records", "list_delimiter", "tool_delimiter")


class Explanation(msgspec.Struct, frozen=True):
    """The result of `explain`: how a file is read. Print it for a readable report.

    - `file`, `format` and `layout` are the names of the file, its format and its layout.
    - `records` is the path to the records, if there is one, and `count` is how many there are.
    - `fields` maps each field that the file gives to the file's name for it.
    - `left_over` lists the file's other keys, which are kept as unknown keys.
    - `first` is the first golden, or `None`.
    - `options` are keyword arguments for `load` that pin this plan, so that later changes to the
      file do not alter how it is read.
    - `warnings` lists the problems that were found.
    """

    file: str | None
    format: str
    layout: str
    records: str | None
    count: int
    fields: dict[str, str]
    left_over: list[str]
    first: AnyGolden | None
    options: dict[str, Any]
    warnings: list[Problem]

    def __str__(self) -> str:
        where = f", at {self.records}" if self.records else ""
        room = max(map(len, self.fields), default=0)
        lines = [
            f"{self.file or '<data>'}: {plural(self.count, 'golden')}{where}, read from "
            f"{self.format} in the {self.layout} layout",
            "",
            "Fields",
            *(f"  {field:{room}} <- {name}" for field, name in self.fields.items()),
            "",
            f"Kept as unknown keys: {show_all(self.left_over, 50) or 'none'}",
            *(
                f"Warning: {problem.path}{' ' * bool(problem.path)}{problem.message}"
                for problem in self.warnings
            ),
            "",
            "First golden",
            *(f"  {key}: {_short(value)}" for key, value in (plain(self.first) or {}).items()),
            "",
            "Options that pin this",
            f"  Command line: {hints.as_arguments(self._hint)}",
            f"  Python: {hints.as_keywords(self._hint)}",
            "  pyproject.toml, which holds for every file in the project:",
            *(f"    {line}" for line in self._settings()),
        ]
        return "\n".join(map(printable, lines))

    @property
    def _hint(self) -> Any:
        return self.options

    def _settings(self) -> list[str]:
        lines = ["[tool.goldenspec]"]
        for name, value in self.options.items():
            if (name, value) == ("layout", PLAIN_LAYOUT):
                continue  # it is recognised anyway, and would change how files of goldens are read
            if name in _SETTINGS:
                lines.append(f"{name.replace('_', '-')} = {_json(value)}")
            elif name == "columns":
                pairs = (f"{_json(field)} = {_json(key)}" for field, key in value.items())
                lines.append(f"map = {{ {', '.join(pairs)} }}")
            else:
                lines.append(f"# {hints.as_arguments({name: value})} has no setting")  # type: ignore[misc]
        return lines


def explain(source: File, **options: Unpack[ReadKeywords]) -> Explanation:
    """Read one file, and return the plan by which it was read.

    `options` are those of `load`, except `where`. Returns an `Explanation`, with `file`, `format`,
    `layout`, `records`, `count`, `fields`, `left_over`, `first`, `options` and `warnings`.

    Raises `DatasetError` if `source` is a folder or has errors. If an option would make the file
    readable, the message names it.
    """
    if is_folder(source):
        message = "each file of a folder has a plan of its own; name one of them"
        raise DatasetError([Problem("unknown-format", "error", message, str(source))])
    reading = Reading(source, **options)
    layout, first = reading.layout, None
    name, pins = layout.name, dict[str | None, hints.Hint]()
    fields: dict[str, str] = {}
    left_over: dict[str, None] = {}
    for batch in reading.scan():
        first = first or next(iter(batch.goldens), None)
        name, pins[reading.report.sheet] = layout.name, layout.pinned()
        sources = batch.renamed | layout.shown
        for golden in batch.goldens:
            new = (f for f in golden.__struct_fields__ if f not in fields and f != "extra")
            fields |= {f: sources.get(f, f) for f in new if getattr(golden, f) is not None}
            left_over |= dict.fromkeys(golden.extra)
        if layout.plan and layout.plan.is_chat and "scenario" not in sources:
            fields["scenario"] = "(the first message)"
    if name == "promptfoo" and fields.get("expected_output") == "expected_output":
        fields["expected_output"] = "(a grader or a variable)"
    reading.report.raise_errors()
    pinned, *others = pins.values() or [hints.Hint()]
    if any(other != pinned for other in others):  # the sheets have plans of their own
        pinned = {}
    given_options = {key: value for key, value in options.items() if value and key != "kind"}
    return Explanation(
        reading.report.file,
        reading.format.name,
        name,
        layout.records,
        reading.reader.count,
        {field: fields[field] for field in (plain(first) or {}) | fields if field in fields},
        list(left_over),
        first,
        dict(hints.combined(pinned, given_options)),  # type: ignore[arg-type]
        reading.report.problems(),
    )


def _short(value: Any) -> str:
    return show(value, 200) if type(value) is str else show(_json(value), 200)[1:-1]


def _json(value: Any) -> str:
    return json_text.encode(value).decode()
