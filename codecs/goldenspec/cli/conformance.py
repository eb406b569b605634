"""`goldenspec conformance`: test an implementation, or copy the suite."""

import json
import os
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import get_args

import click

from goldenspec.cli.terminal import safe, say, say_json
from goldenspec.conformance import (
    REPORTS,
    Format,
    Operation,
    Response,
    Run,
    adapter,
    ask_function,
    cases,
    grade,
    read_known_failures,
)
from goldenspec.conformance.process import ask_command

_TOPICS = sorted({folder.name for folder in cases.SUITE.glob("[!_]*/*/")})


@click.group()
def conformance() -> None:
    """Test any reader or writer against the specification.

    \b
    Example:
      goldenspec conformance run --level core -- node adapter.js
    """


@conformance.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, metavar="[-- COMMAND ...]")
@click.option(
    "--level", multiple=True, type=click.Choice(get_args(cases.Level)), help="Only this level."
)
@click.option(
    "--format", multiple=True, type=click.Choice(get_args(Format)), help="Only this format."
)
@click.option(
    "--operation",
    multiple=True,
    type=click.Choice(get_args(Operation)),
    help="Only reading, or only writing.",
)
@click.option(
    "--topic",
    multiple=True,
    type=click.Choice(_TOPICS),
    metavar="TOPIC",
    help=f"Only this topic: {', '.join(_TOPICS)}.",
)
@click.option("--rule", multiple=True, metavar="PATTERN", help="Only these rules, as in 'table.*'.")
@click.option(
    "--case", "id", multiple=True, metavar="PATTERN", help="Only these ids, as in '*/bom*'."
)
@click.option(
    "--known-failures",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Ids, one on a line, of cases that have to keep failing.",
)
@click.option(
    "--output",
    type=click.Choice(list(REPORTS)),
    default="text",
    metavar="REPORT",
    help=f"What to print: {', '.join(REPORTS)}.  [default: text]",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=10,
    show_default=True,
    metavar="SECONDS",
    help="How long COMMAND has for a case.",
)
@click.option(
    "--jobs",
    type=click.IntRange(1),
    default=os.cpu_count() or 1,
    metavar="N",
    help="Cases to run at once; by default, one a CPU.",
)
@click.option("--batch", is_flag=True, help="Start COMMAND once for many cases.")
@click.option("--fail-fast", is_flag=True, help="Stop at the first failure.")
def run(
    command: tuple[str, ...],
    known_failures: Path | None,
    output: str,
    timeout: float,
    jobs: int,
    batch: bool,
    fail_fast: bool,
    **filters: tuple[str, ...],
) -> None:
    """Run the cases against COMMAND, or against goldenspec.

    COMMAND is started for each case with two more arguments, read or write and the format, and
    the input on stdin. It prints one of these and exits with 0:

    \b
      {"records": [...]}    {"error": {"code": "wrong-type", "line": 3}}
      {"text": "..."}       {"unsupported": "why"}

    With --batch it is started with the argument batch, and prints one reply on a line for each
    line of stdin, such as:

    \b
      {"operation": "read", "format": "csv", "path": "/tmp/input.csv"}

    Each filter may be repeated. The exit status is 1 if any case fails. A run of a whole level
    also fails if any case is unsupported, and a narrower run if all are.

    \b
    Examples:
      goldenspec conformance run
      goldenspec conformance run --level core --format csv -- node adapter.js
      goldenspec conformance run --output junit -- ./adapter > report.xml
    """
    suite = cases.load_suite()
    selected = cases.select(suite, **filters)
    if not selected:
        raise click.UsageError("No case matches these filters.")
    try:
        listed = read_known_failures(known_failures, suite) if known_failures else set()
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--known-failures") from error
    with closing(_ask(command, selected, timeout, jobs, batch)) as responses:
        results = grade(selected, responses, listed, fail_fast=fail_fast)
    finished = Run(results, suite, selected)
    report = REPORTS[output](finished)
    if output == "json":  # the escapes of `say` would not be valid JSON
        say_json(json.loads(report))
    else:
        for line in report.splitlines():
            say(safe(line))
    click.get_current_context().exit(0 if finished.succeeded else 1)


def _ask(
    command: tuple[str, ...], selected: list[cases.Case], timeout: float, jobs: int, batch: bool
) -> Generator[Response, None, None]:
    if not command:
        yield from ask_function(adapter.answer, selected)
        return
    try:
        yield from ask_command(command, selected, timeout=timeout, jobs=jobs, batch=batch)
    except OSError as error:
        raise click.UsageError(f"Cannot start {command[0]!r}: {error.strerror}.") from error


@conformance.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def export(folder: Path) -> None:
    """Copy the cases, the schemas and SPEC.md into DIR.

    DIR has to be new or empty, so that nothing is overwritten.

    \b
    Example:
      goldenspec conformance export vendor/goldenspec
    """
    try:
        cases.export(folder)
    except OSError as error:
        raise click.BadParameter(str(error), param_hint="DIR") from error
    say(
        f"Exported {len(cases.load_suite())} cases (suite version {cases.VERSION}), "
        "the schemas and SPEC.md."
    )
