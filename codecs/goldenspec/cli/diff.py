"""`goldenspec diff`, and the driver that git runs."""

import filecmp
import os
import re
import sys
from contextlib import ExitStack

import click

from goldenspec.cli.changes import print_changes
from goldenspec.cli.errors import report_failure
from goldenspec.cli.options import (
    ReadingCommand,
    output_option,
    paths_option,
    read_options,
    require_one_stdin,
    source,
)
from goldenspec.cli.progress import progress_bar
from goldenspec.cli.settings import settings
from goldenspec.cli.terminal import safe, say, style, wants_colour
from goldenspec.core import ReadKeywords
from goldenspec.datasets.editing import Document
from goldenspec.datasets.overwriting import is_dataset
from goldenspec.datasets.sources import Source, options_for_each
from goldenspec.ops.diff import (
    Change,
    Scope,
    Side,
    compare,
)
from goldenspec.problems import DatasetError, MissingExtra

_NO_FILE = ("/dev/null", os.devnull)  # git gives the first on every system
_Side = tuple[str, str | None]  # a file, and the name to know it by


@click.command(cls=ReadingCommand)
@click.argument("files", nargs=-1, required=True, metavar="OLD NEW")
@paths_option("--fields", "Compare only these, as in input,expected_output.")
@paths_option("--ignore-fields", "Compare all but these, as in turns.latency_ms.")
@click.option("--ignore-order", is_flag=True, help="Do not count a move as a change.")
@output_option("full", "concise", "json", "markdown")
@click.option("--git", is_flag=True, help="Be git's diff driver: take its arguments, exit with 0.")
@read_options
def diff(
    files: tuple[str, ...],
    fields: list[str] | None,
    ignore_fields: list[str] | None,
    ignore_order: bool,
    output: str,
    git: bool,
    read: ReadKeywords,
) -> None:
    """Compare two datasets by meaning, in any formats.

    Each is a file or a folder. Goldens are matched by id, or else by what they ask. Exits
    with 1 if the two differ. After goldenspec init, git diff runs this for you.

    \b
    Examples:
      goldenspec diff old.csv new.jsonl
      goldenspec diff before.json after.json --fields success --output markdown
    """
    scope = Scope(fields, ignore_fields)
    if git or (len(files) in (7, 9) and _is_mode(files[3]) and _is_mode(files[6])):
        _run_for_git(files, read, scope, ignore_order, output)
        return
    if len(files) != 2:
        raise click.UsageError("give two files, as in: goldenspec diff old.csv new.jsonl")
    require_one_stdin(files)
    changes = _compare((files[0], None), (files[1], None), read, scope, ignore_order)
    if output == "full" and changes:
        _print_names(*files)
    print_changes(changes, files, output)
    sys.exit(int(bool(changes)))


def _is_mode(argument: str) -> bool:
    return argument == "." or (len(argument) == 6 and argument.isdigit())


def _run_for_git(
    arguments: tuple[str, ...], read: ReadKeywords, scope: Scope, ignore_order: bool, output: str
) -> None:
    """Git gives up on the remaining files if its driver fails, so this one never does."""
    if len(arguments) == 1:
        say(f"* Unmerged path {safe(arguments[0])}")
        return
    if len(arguments) not in (7, 8, 9):
        raise click.UsageError("--git is for git to run; set it up with goldenspec init")
    old_name, old_file, new_file = arguments[0], arguments[1], arguments[4]
    new_name = arguments[7] if len(arguments) > 7 else old_name
    names = (
        old_file if old_file in _NO_FILE else f"a/{old_name}",
        new_file if new_file in _NO_FILE else f"b/{new_name}",
    )
    sides = [
        (f if f in _NO_FILE else os.path.abspath(f), name)
        for f, name in zip((old_file, new_file), names, strict=True)
    ]
    if output != "json":
        _print_names(*names)
        if "." not in (modes := (arguments[3], arguments[6])) and modes[0] != modes[1]:
            say(f"old mode {safe(modes[0])}\nnew mode {safe(modes[1])}")
    try:
        if any(_is_dataset(file, name, read) for file, name in sides):
            changes = _compare(sides[0], sides[1], read, scope, ignore_order)
            print_changes(changes, names, output)
            if output == "json":
                return
            old, new = (_outside(*side, read) for side in sides)
            # With no other change to show, a comment may have moved.
            if old == new and (
                changes or not old or filecmp.cmp(old_file, new_file, shallow=False)
            ):
                return
            say(style("The text around the goldens differs too:", bold=True))
    except BrokenPipeError:
        raise
    except (DatasetError, OSError, MissingExtra) as error:
        report_failure(error)
    _print_gits_own(sides[0][0], sides[1][0])


def _is_dataset(file: str, name: str, read: ReadKeywords) -> bool:
    if file in _NO_FILE:
        return False
    with Source(file, read, name) as version:
        return is_dataset(version.reading())


def _outside(file: str, name: str, read: ReadKeywords) -> tuple[bytes, ...]:
    """What a text file has besides its goldens: a title, a wrapper's keys, and comments."""
    if file in _NO_FILE:
        return ()
    with Source(file, read, name) as version:
        is_dataset(reading := version.reading())
        if all(problem.code != "outside-data" for problem in reading.report.problems()):
            return ()
        with Document(version, None) as document:
            editor = document.editor
            comments = (c for n in range(editor.size) for c in editor.details(editor.piece(n)))
            return (*map(bytes.strip, editor.frame), *comments)


def _print_gits_own(old: str, new: str) -> None:
    """From the first hunk on, since git's heading would name its temporary files."""
    import subprocess

    colour = "--color=always" if wants_colour(sys.stdout) else "--color=never"
    command = ["git", "diff", "--no-index", "--no-ext-diff", colour, "--", old, new]
    text = subprocess.run(command, stdout=subprocess.PIPE).stdout
    hunks = re.search(rb"(?ms)^(?:\x1b\[[0-9;]*m)?@@ .*", text)
    sys.stdout.flush()
    sys.stdout.buffer.write(
        hunks[0] if hunks else b"Binary files differ\n" * (b"\nBinary " in text)
    )


def _compare(
    old: _Side, new: _Side, read: ReadKeywords, scope: Scope, ignore_order: bool
) -> list[Change]:
    names = [name or file for file, name in (old, new) if file not in _NO_FILE]
    own = iter(options_for_each(names, read))
    with progress_bar(), ExitStack() as cleanup:
        sides = [
            Side(cleanup, [], {}, scope=scope)
            if file in _NO_FILE
            else Side(cleanup, source(file), next(own), name, settings().excludes, scope=scope)
            for file, name in (old, new)
        ]
        return compare(sides[0], sides[1], scope, ignore_order=ignore_order)


def _print_names(old: str, new: str) -> None:
    say(style(f"--- {safe(old)}", bold=True))
    say(style(f"+++ {safe(new)}", bold=True))
