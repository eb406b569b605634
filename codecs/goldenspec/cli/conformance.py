"""`goldenspec conformance`: test an implementation, or copy the suite."""

import json
import math
import os
import random
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import get_args

import click
import msgspec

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
    failure_report,
    grade,
    read_known_failures,
)
from goldenspec.conformance.process import ask_command, asking

_TOPICS = sorted({folder.name for folder in cases.SUITE.glob("[!_]*/*/")})
_SECONDS = 60

_format_option = click.option(
    "--format", multiple=True, type=click.Choice(get_args(Format)), help="Only this format."
)
_operation_option = click.option(
    "--operation",
    multiple=True,
    type=click.Choice(get_args(Operation)),
    help="Only reading, or only writing.",
)
_timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=10,
    show_default=True,
    metavar="SECONDS",
    help="How long COMMAND has for a case.",
)
_batch_option = click.option("--batch", is_flag=True, help="Start COMMAND once for many cases.")
_fail_fast_option = click.option("--fail-fast", is_flag=True, help="Stop at the first failure.")


@click.group()
def conformance() -> None:
    """Test any reader or writer against the specification.

    \b
    Example:
      goldenspec conformance run --level core -- node adapter.js
    """


class _RunCommand(click.Command):
    """Refuses `-- $ADAPTER` with the variable unset, which would test goldenspec and pass."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args[-1:] == ["--"] and args.count("--") == 1:
            raise click.UsageError("No COMMAND follows --.", ctx)
        return super().parse_args(ctx, args)


@conformance.command(cls=_RunCommand, context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, metavar="[-- COMMAND ...]")
@click.option(
    "--level", multiple=True, type=click.Choice(get_args(cases.Level)), help="Only this level."
)
@_format_option
@_operation_option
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
    "--saved",
    type=click.Path(exists=True, path_type=Path),
    help="Run this saved case, or those in this folder, and not the suite.",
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
@_timeout_option
@click.option(
    "--jobs",
    type=click.IntRange(1),
    default=os.cpu_count() or 1,
    metavar="N",
    help="Cases to run at once; by default, one a CPU.",
)
@_batch_option
@_fail_fast_option
def run(
    command: tuple[str, ...],
    saved: Path | None,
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
    also fails if any case is unsupported, and a narrower run if all are. Printing the list of
    known failures always succeeds.

    \b
    Examples:
      goldenspec conformance run
      goldenspec conformance run --level core --format csv -- node adapter.js
      goldenspec conformance run --output junit -- ./adapter > report.xml
    """
    try:
        own = cases.load_saved(saved) if saved else []
    except ValueError as error:
        raise click.BadParameter(safe(str(error)), param_hint="--saved") from error
    suite = cases.load_suite() + own
    selected = cases.select(own if saved else suite, **filters)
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
        _say_lines(report)
    click.get_current_context().exit(0 if finished.succeeded or output == "known-failures" else 1)


def _ask(
    command: tuple[str, ...], selected: list[cases.Case], timeout: float, jobs: int, batch: bool
) -> Generator[Response, None, None]:
    if not command:
        yield from ask_function(adapter.answer, selected)
        return
    with _starting(command):
        yield from ask_command(command, selected, timeout=timeout, jobs=jobs, batch=batch)


@contextmanager
def _starting(command: tuple[str, ...]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise click.UsageError(f"Cannot start {command[0]!r}: {error.strerror}.") from error


def _say_lines(text: str) -> None:
    for line in text.splitlines():
        say(safe(line))


@conformance.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, metavar="-- COMMAND ...")
@click.option(
    "--level",
    type=click.Choice(get_args(cases.Level)),
    default="core",
    show_default=True,
    help="The level that COMMAND claims.",
)
@_format_option
@_operation_option
@click.option("--seed", type=int, metavar="N", help="Repeat the run that printed this seed.")
@click.option("--examples", type=click.IntRange(1), metavar="N", help="Stop after so many inputs.")
@click.option(
    "--seconds",
    type=click.FloatRange(0, min_open=True),
    metavar="N",
    help=f"Stop after this long.  [default: {_SECONDS}, without --examples]",
)
@click.option(
    "--save",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Also save each case in this folder.",
)
@_timeout_option
@_batch_option
@_fail_fast_option
def fuzz(
    command: tuple[str, ...],
    level: cases.Level,
    format: tuple[Format, ...],
    operation: tuple[Operation, ...],
    seed: int | None,
    examples: int | None,
    seconds: float | None,
    save: Path | None,
    timeout: float,
    batch: bool,
    fail_fast: bool,
) -> None:
    """Look for inputs that COMMAND gets wrong.

    It makes valid and slightly broken files and records, and compares COMMAND, an adapter as for
    `run`, with goldenspec. Each kind of difference is shrunk, and printed as a case that
    `run --saved` takes. The exit status is 1 if there is one, or if nothing could be compared.

    \b
    Examples:
      goldenspec conformance fuzz --batch --save found -- node adapter.js
      goldenspec conformance fuzz --seed 1 --examples 5000 --batch -- ./adapter
    """
    from goldenspec.conformance.fuzz import Search

    seed = random.randrange(10**6) if seed is None else seed
    seconds = seconds or (math.inf if examples else _SECONDS)
    chosen = cases.select(cases.load_cases(), format=format, operation=operation)
    tasks = {(case.operation, case.format) for case in chosen if case.level in ("core", level)}
    if not tasks:
        raise click.UsageError("The level has no such format or operation.")
    found = 0
    with asking(command, timeout=timeout, batch=batch) as ask:
        with _starting(command):
            search = Search(ask, level, sorted(tasks), seed)
        say(f"Fuzzing the {level} level with --seed {seed}")
        for task in sorted(tasks.difference(search.tasks)):
            say(f"Unsupported: {' '.join(task)}")
        for result in search.differences(examples or math.inf, seconds):
            found += 1
            _say_lines(f"\n{failure_report(result)}\nAs a case:")
            say_json(recipe := result.case.as_recipe())
            if save:
                save.mkdir(parents=True, exist_ok=True)
                file = save / f"{result.case.name}{cases.RECIPE_SUFFIX}"
                file.write_bytes(msgspec.json.format(msgspec.json.encode(recipe)) + b"\n")
            if fail_fast:
                break
    counts = f"{search.examples:,} examples, {search.compared:,} compared"
    say(f"\n{counts}, {found} different")
    click.get_current_context().exit(1 if found or not search.compared else 0)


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
