import os
import sys
from contextlib import ExitStack

import click

from goldenspec.cli import changes as view
from goldenspec.cli.options import output_option, read_options, require_one_stdin, source
from goldenspec.cli.output import report_failure
from goldenspec.cli.progress import progress_bar
from goldenspec.cli.terminal import safe, say, say_json, say_wrapped, style
from goldenspec.core import ReadKeywords
from goldenspec.model import AnyGolden
from goldenspec.ops.diff import Change, compare
from goldenspec.ops.sources import Source, options_for_each
from goldenspec.problems import DatasetError, MissingExtra

_NO_FILE = ("/dev/null", os.devnull)  # git gives the first on every system
_Side = tuple[str, str | None]  # a file, and the name to know it by


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="OLD NEW")
@click.option("--ignore-order", is_flag=True, help="Do not count a move as a change.")
@output_option("full", "concise", "json")
@click.option("--git", is_flag=True, help="Be git's diff driver: take its arguments, exit with 0.")
@read_options
def diff(
    files: tuple[str, ...], ignore_order: bool, output: str, git: bool, read: ReadKeywords
) -> None:
    """Compare two datasets by meaning, in any formats.

    Goldens are matched by id, then name, then input or scenario. Exits with 1 if the two differ.

    \b
    Examples:
      goldenspec diff old.csv new.jsonl
      git config diff.goldenspec.command 'goldenspec diff --git --'
      echo 'evals/*.jsonl diff=goldenspec' >> .gitattributes
    """
    if git or (len(files) in (7, 9) and _is_mode(files[3]) and _is_mode(files[6])):
        _drive(files, read, ignore_order, output)
        return
    if len(files) != 2:
        raise click.UsageError("give two files, as in: goldenspec diff old.csv new.jsonl")
    require_one_stdin(files)
    changes = _compare((files[0], None), (files[1], None), read, ignore_order)
    if output == "full" and changes:
        view.print_names(*files)
    _print(changes, files, output)
    sys.exit(int(bool(changes)))


def _is_mode(argument: str) -> bool:
    return argument == "." or (len(argument) == 6 and argument.isdigit())


def _drive(arguments: tuple[str, ...], read: ReadKeywords, ignore_order: bool, output: str) -> None:
    """Git gives up on the remaining files if its driver fails, so this one never does."""
    if len(arguments) == 1:
        say(f"* Unmerged path {safe(arguments[0])}")
        return
    if len(arguments) not in (7, 8, 9):
        raise click.UsageError("--git is for git to run; see the example in --help")
    old_name, old_file, new_file = arguments[0], arguments[1], arguments[4]
    new_name = arguments[7] if len(arguments) > 7 else old_name
    names = (
        old_file if old_file in _NO_FILE else f"a/{old_name}",
        new_file if new_file in _NO_FILE else f"b/{new_name}",
    )
    if output != "json":
        view.print_names(*names)
    sides = [os.path.abspath(f) if f == "-" else f for f in (old_file, new_file)]
    try:
        changes = _compare((sides[0], names[0]), (sides[1], names[1]), read, ignore_order)
    except BrokenPipeError:
        raise
    except (DatasetError, OSError, MissingExtra) as error:
        report_failure(error)
        say_wrapped("Cannot compare the goldens; for the text, use git diff --no-ext-diff.")
    else:
        _print(changes, names, output)


def _compare(old: _Side, new: _Side, read: ReadKeywords, ignore_order: bool) -> list[Change]:
    names = [name or file for file, name in (old, new) if file not in _NO_FILE]
    own = iter(options_for_each(names, read))
    with progress_bar(), ExitStack() as cleanup:
        sides: list[Source | list[AnyGolden]] = [
            [] if file in _NO_FILE else cleanup.enter_context(Source(source(file), next(own), name))
            for file, name in (old, new)
        ]
        return compare(sides[0], sides[1], ignore_order=ignore_order)


def _print(changes: list[Change], names: tuple[str, ...], output: str) -> None:
    if output == "json":
        plain = view.for_programs(changes)
        say_json({"old": names[0], "new": names[1], **view.tally(changes), "changes": plain})
        return
    view.print_changes(changes, details=output == "full")
    if output == "full":
        say(style(view.summary(changes) if changes else "The goldens are the same.", bold=True))
