"""Writes the parts of docs/reference that come from the code. With --check, only compares."""

import inspect
import re
import sys
import textwrap
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import click

import goldenspec as gs
from goldenspec import cli, cloud, dropin, strategies
from goldenspec.cli.options import ReadingOption
from goldenspec.layouts.tables import PLAIN, TABLES, Table
from goldenspec.model import Model

REFERENCE = Path(__file__).parent.parent / "docs" / "reference"
START = "<!-- Written by scripts/build_reference.py, down to the end mark. -->\n"
END = "<!-- End of what is generated. -->\n"
WIDTH = 100

MAIN_FIELDS = ("input", "expected_output")
GROUPS = {
    "Reading and writing": "load iter_load loads validate save dumps from_dict to_dict",
    "The commands": "lint explain convert split fmt update diff merge init show stats fingerprint",
    "Arrow": "load_arrow to_arrow from_arrow",
    "Schemas": "schema_for",
    "DeepEval": "to_deepeval from_deepeval label EvaluationDataset",
    "Problems": "Problem DatasetError DatasetWarning",
}
# The classes that the commands' functions return, by module.
RESULTS = {
    "goldenspec.ops.diff.datasets": "Change Version",
    "goldenspec.ops.diff.records": "FieldChange",
    "goldenspec.ops.explain": "Explanation",
    "goldenspec.ops.stats": "Stats Distribution Group Mean",
}
ALIASES = {
    "AnyGolden": "is a `Golden` or a `ConversationalGolden`",
    "JsonValue": "is any value that JSON can hold",
}


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(c.replace("|", "\\|") for c in row) + " |" for row in lines)


def listed(names: Any) -> str:
    return ", ".join(f"`{name}`" for name in names)


def escaped(text: str) -> str:
    """Help is plain text, in which Markdown would take these for formatting."""
    return re.sub(r"([*<~_])", r"\\\1", text)


def commands() -> Iterator[str]:
    top = click.Context(cli.goldenspec, info_name="goldenspec")
    reading: list[click.Parameter] = []
    for context in subcommands(top):
        command = context.command
        yield f"## {context.command_path.removeprefix('goldenspec ')}"
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
        yield f"```text\n{usage}\n```"
        for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
            if paragraph.startswith("\b"):  # click prints such a paragraph as it is
                yield f"```text\n{paragraph[2:]}\n```"
            else:
                yield escaped(paragraph)
        shared = [each for each in command.params if isinstance(each, ReadingOption)]
        if own := options(context, [each for each in command.params if each not in shared]):
            yield own
        if shared:
            reading = [*shared]
            yield "It also takes the [reading options](#reading-options)."
    yield "## Reading options"
    yield options(top, reading)


def subcommands(context: click.Context) -> Iterator[click.Context]:
    group = context.command
    assert isinstance(group, click.Group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        assert command
        inner = click.Context(command, context, name)
        yield from subcommands(inner) if isinstance(command, click.Group) else [inner]


def options(context: click.Context, parameters: list[click.Parameter]) -> str:
    records = (
        each.get_help_record(context) for each in parameters if isinstance(each, click.Option)
    )
    rows = [[f"`{name}`", escaped(meaning)] for name, meaning in filter(None, records)]
    return table(["Option", "Meaning"], rows) if rows else ""


def python() -> Iterator[str]:
    grouped = " ".join(GROUPS.values()).split()
    records = [name for name in gs.__all__ if name not in (*grouped, *ALIASES)]
    assert all(issubclass(getattr(gs, name), Model) for name in records), "add it to GROUPS"
    yield "## Records"
    yield table(["Class", "What it is", "Fields"], [record(getattr(gs, name)) for name in records])
    yield " ".join(f"`{name}` {meaning}." for name, meaning in ALIASES.items())
    for heading, names in GROUPS.items():
        yield f"## {heading}"
        for name in names.split():
            yield from entry(getattr(gs, name))
    yield "## Results"
    yield "The functions above return these. They are not imported by name."
    for module, names in RESULTS.items():
        for name in names.split():
            yield from entry(getattr(import_module(module), name))
    yield "## goldenspec.dropin"
    yield f"{inspect.getdoc(dropin)}\n\nThe names are {listed(dropin.__all__)}."
    for module_object in (cloud, strategies):
        yield f"## {module_object.__name__}"
        for name in module_object.__all__:
            yield from entry(getattr(module_object, name))


def record(cls: Any) -> list[str]:
    fields = [name for name in cls.__struct_fields__ if name != "extra"]
    return [f"`{cls.__name__}`", cls.__doc__, listed(fields)]


def entry(value: Any) -> Iterator[str]:
    yield f"### {value.__name__}"
    is_made_by_users = value in (gs.EvaluationDataset, cloud.Client)
    if is_made_by_users or not isinstance(value, type):
        yield f"```text\n{signature(value.__name__, value)}\n```"
    yield inspect.cleandoc(value.__doc__)
    if isinstance(value, type):
        members = [(name, each) for name, each in vars(value).items() if not name.startswith("_")]
        if lines := [member(name, each) for name, each in members if is_documented(each)]:
            yield "\n".join(lines)


def is_documented(value: Any) -> bool:
    return (inspect.isfunction(value) or isinstance(value, property)) and bool(value.__doc__)


def member(name: str, value: Any) -> str:
    call = signature(name, value) if inspect.isfunction(value) else name
    # DeepEval's loaders have an argument for the name of each field, which would fill the page.
    call = re.sub(r"(,\s+\w+_(name|delimiter)=[^,]+){3,}", ", ...", call)
    text = " ".join(f"- `{call}`: {value.__doc__}".split())
    return textwrap.fill(text, WIDTH, subsequent_indent="  ", break_on_hyphens=False)


def signature(name: str, function: Callable[..., Any]) -> str:
    """The parameters and their defaults. An editor shows the types better than a page can."""
    found = inspect.signature(function)
    parameters = [
        p.replace(annotation=p.empty) for p in found.parameters.values() if p.name != "self"
    ]
    text = name + str(found.replace(parameters=parameters, return_annotation=found.empty))
    text = re.sub(r"<function .*? at \w+>", "...", text)
    return textwrap.fill(text, WIDTH, subsequent_indent="    ", break_on_hyphens=False)


def layouts() -> Iterator[str]:
    header = ["Layout", *(f"`{field}`" for field in MAIN_FIELDS), "Other fields", "Written as"]
    yield table(header, [layout(each) for each in TABLES.values() if each is not PLAIN])


def layout(names: Table) -> list[str]:
    main = [listed(names.fields.get(field, ())) for field in MAIN_FIELDS]
    others = (f"`{f}`: {listed(each)}" for f, each in names.fields.items() if f not in MAIN_FIELDS)
    formats = names.written.formats if names.written else ()
    return [f"`{names.name}`", *main, "<br>".join(others), ", ".join(formats)]


if __name__ == "__main__":
    for paragraphs in (commands, python, layouts):
        page = REFERENCE / f"{paragraphs.__name__}.md"
        old = page.read_text(encoding="utf-8")
        before, after = old[: old.index(START)], old[old.index(END) :]
        new = before + "\n\n".join([START.strip(), *paragraphs(), after])
        if "--check" not in sys.argv:
            page.write_text(new, encoding="utf-8")
        elif new != old:
            sys.exit(f"docs/reference/{page.name} is out of date; run scripts/build_reference.py")
