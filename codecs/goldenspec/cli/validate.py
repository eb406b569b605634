"""`goldenspec validate`, and its problems as text, JSON or GitHub annotations."""

import os
import sys
from collections import Counter
from typing import get_args

import click

from goldenspec.cli.errors import exit_status, explain, headline
from goldenspec.cli.options import (
    ReadingCommand,
    find_files,
    only_datasets_option,
    output_option,
    read_options,
    require_one_stdin,
    skipped_note,
    source,
)
from goldenspec.cli.progress import clear_progress, progress_bar
from goldenspec.cli.settings import relative_path, settings
from goldenspec.cli.snippets import Snippet, read_snippets
from goldenspec.cli.terminal import (
    columns,
    safe,
    say,
    say_annotation,
    say_json,
    say_wrapped,
    style,
)
from goldenspec.core import ReadKeywords
from goldenspec.datasets.sources import Dataset, Source, options_for_each
from goldenspec.discovery import Found
from goldenspec.lints import Level, Linter, Overlaps, WrongRule
from goldenspec.problems import DatasetError, MissingExtra, Problem, plural, printable

_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


@click.command(cls=ReadingCommand)
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--require", multiple=True, metavar="FIELD,...", help="Fail goldens that lack these.")
@click.option("--schema", metavar="FILE", help="Also apply this JSON Schema.")
@click.option("--against", multiple=True, metavar="PATH", help="Fail inputs that are also here.")
@click.option("--ignore", multiple=True, metavar="CODE,...", help="Leave out these warnings.")
@click.option(
    "--level",
    type=click.Choice(get_args(Level)),
    help="core: fail unless every conforming reader reads the same records.",
)
@click.option("--strict/--no-strict", default=None, help="Fail on warnings too.")
@output_option("full", "concise", "json", "github")
@only_datasets_option
@read_options
def validate(
    paths: tuple[str, ...],
    require: tuple[str, ...],
    schema: str | None,
    against: tuple[str, ...],
    ignore: tuple[str, ...],
    level: Level | None,
    strict: bool | None,
    output: str,
    only_datasets: bool,
    read: ReadKeywords,
) -> None:
    """Report every problem in some datasets.

    PATH is a file, a folder, or - with --from. Besides errors, it warns of duplicates, blanks and
    whatever else spoils an evaluation.

    \b
    Examples:
      goldenspec validate goldens.csv
      goldenspec validate evals/ --require expected_output --strict
      goldenspec validate test.jsonl --against train.jsonl
      goldenspec validate faq.csv --map input=question --ignore few-goldens
    """
    require_one_stdin([*paths, *against])
    project = settings()
    strict = project.strict if strict is None else strict
    try:
        linter = Linter(
            [*project.require, *require],
            schema or project.schema_path,
            [*project.ignore, *ignore],
            level=level or project.level,
        )
        found = find_files(paths, read, only_datasets=only_datasets)
        every = [*found.datasets, *against]
        reads = dict(zip(every, options_for_each(every, read), strict=True))
        with progress_bar(), Overlaps() as overlaps:
            for other in against:
                overlaps.against_files(source(other), reads[other], project.excludes)
            problems = _check_all(linter, overlaps, found.datasets, set(paths), reads, output)
            if not only_datasets:  # a hook is given whichever files have changed
                overlaps.require_another()
    except WrongRule as error:
        raise project.failure(error) from error
    if not only_datasets and "skipped" not in linter.ignored:
        _print_all(found.skipped, {}, output)
        problems += found.skipped
    if output == "json":
        say_json({"files": found.datasets, "problems": problems})
    elif output == "full":
        say_wrapped(_summary(found, problems, strict=strict), indent="")
        if problems:
            worst = min(problems, key=lambda problem: problem.severity != "error")
            say(f"For an example and its fix, run: goldenspec explain {worst.code}", err=True)
    elif output == "github" and problems:
        # GitHub shows ten annotations of each kind, so the total is of a kind of its own.
        total = click.unstyle(_summary(found, problems, strict=strict))
        say_annotation(f"notice title=goldenspec::{total.replace('%', '%25')}")
    sys.exit(exit_status(problems, strict=strict))


def _check_all(
    linter: Linter,
    overlaps: Overlaps,
    paths: list[str],
    named: set[str],
    reads: dict[str, ReadKeywords],
    output: str,
) -> list[Problem]:
    """Print each file's problems, and then those between files. `named` are the arguments."""
    everything: list[Problem] = []
    for path in paths:
        snippets: dict[Problem, Snippet] = {}
        try:
            dataset = Source(source(path), reads[path])
            overlaps.keep(dataset, in_folder=path not in named and len(paths) > 1)
            problems = linter.check(dataset, overlaps)
            snippets = _snippets(dataset, problems, output)
            dataset.release()
        except DatasetError as error:
            problems = error.problems
        except (OSError, MissingExtra) as error:
            problems = [Problem("unreadable", "error", printable(explain(error)), path)]
        _print_all(problems, snippets, output)
        everything += problems
    for sharing, problems in overlaps.problems(linter.ignored):
        _print_all(problems, _snippets(sharing, problems, output), output)
        everything += problems
    return everything


def _snippets(dataset: Dataset, problems: list[Problem], output: str) -> dict[Problem, Snippet]:
    if output == "full" and isinstance(dataset, Source):
        return read_snippets(dataset, problems)
    return {}


def _print_all(problems: list[Problem], snippets: dict[Problem, Snippet], output: str) -> None:
    for problem in problems:
        clear_progress()
        _print(problem, snippets.get(problem), output)


def _print(problem: Problem, snippet: Snippet | None, output: str) -> None:
    if output == "github":
        _print_annotation(problem)
    elif output == "concise":
        say(headline(problem))
    elif output == "full":
        say_wrapped(headline(problem))
        for line in snippet.render(problem, columns(sys.stdout)) if snippet else ():
            say(line)
        say()


def _summary(found: Found, problems: list[Problem], *, strict: bool) -> str:
    counts: Counter[str] = Counter()
    for problem in problems:
        counts[problem.severity] += problem.count
    tally = " and ".join(plural(counts[kind], kind) for kind in sorted(counts)) or "No problems"
    text = f"{tally} in {plural(len(found.datasets), 'file')}."
    if strict and list(counts) == ["warning"]:
        text += " In strict mode warnings fail; fix them, or use --ignore CODE."
    return style(text, None if counts else "green", bold=True) + skipped_note(found)


def _print_annotation(problem: Problem) -> None:
    properties = {
        "file": _from_workspace(problem.file),
        "line": problem.line,
        "title": f"goldenspec {problem.code}",
    }
    listed = ",".join(
        f"{name}={safe(str(value)).translate(_PROPERTY)}"
        for name, value in properties.items()
        if value is not None
    )
    # The job's log shows only an annotation's message, so that holds the whole problem.
    say_annotation(f"{problem.severity} {listed}::{safe(str(problem)).replace('%', '%25')}")


def _from_workspace(file: str | None) -> str | None:
    """GitHub looks for the file from the repository's root, wherever the step runs."""
    if file is None or not os.path.exists(file):
        return file
    return relative_path(file, os.environ.get("GITHUB_WORKSPACE") or os.curdir)
