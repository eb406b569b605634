"""`goldenspec merge`, and its conflicts as text."""

import sys

import click
import msgspec
from msgspec import UNSET

from goldenspec.cli.options import ReadingCommand, formula_guard_option, read_options
from goldenspec.cli.settings import settings
from goldenspec.cli.terminal import safe, say_wrapped, shorten, style
from goldenspec.core import CONFLICT_KEY, ReadKeywords
from goldenspec.ops import merge as merging
from goldenspec.problems import plural

_MOST_SHOWN = 20
_LONGEST_VALUE = 200


@click.command(cls=ReadingCommand)
@click.argument("base")
@click.argument("ours")
@click.argument("theirs")
@click.option("--name", metavar="PATH", help="The dataset's own name, which tells the format.")
@formula_guard_option
@read_options
def merge(
    base: str,
    ours: str,
    theirs: str,
    name: str | None,
    formula_guard: bool | None,
    read: ReadKeywords,
) -> None:
    """Merge two versions of a dataset, by golden and by field.

    Brings the changes from BASE to THEIRS into OURS, which is replaced. Exits with 1 if there are
    conflicts. After goldenspec init, git runs this for you. Every difference counts as an edit, so
    use update for a sheet that a spreadsheet has saved.

    \b
    Examples:
      goldenspec merge base.jsonl ours.jsonl theirs.jsonl
    """
    guard = settings().chosen_guard if formula_guard is None else formula_guard
    merged = merging.merge(base, ours, theirs, name=name, guard_formulas=guard, **read)
    file = safe(name or ours)
    if merged.fallback and not (merged.clean and merged.fallback == merging.NO_DATASET):
        outcome = "git merged its lines" if merged.clean else "it has to be finished by hand"
        say_wrapped(f"{file}: not merged by golden, and {outcome}. The reason:", err=True)
        say_wrapped(f"    {safe(merged.fallback)}", err=True)
    for conflict in merged.conflicts[:_MOST_SHOWN]:
        _print_conflict(file, conflict)
    if merged.conflicts:
        say_wrapped(
            f"{plural(len(merged.conflicts), 'conflict')}. {file} now has each side's version, "
            f"marked with {CONFLICT_KEY} (or, outside the goldens, with <<<<<<<). Keep one, copy "
            "into it the other's edits that you want, and delete the mark.",
            err=True,
        )
    sys.exit(int(not merged.clean))


def _print_conflict(file: str, conflict: merging.Conflict) -> None:
    what = ": ".join(filter(None, (conflict.golden, conflict.path, conflict.reason)))
    say_wrapped(f"{file}: {style('conflict', 'red', bold=True)} in {safe(what)}", err=True)
    for side in ("base", "ours", "theirs") if conflict.path else ():
        value = getattr(conflict, side)
        text = "(none)" if value is UNSET else msgspec.json.encode(value).decode()
        shown = shorten(safe(text[: 2 * _LONGEST_VALUE]), _LONGEST_VALUE)
        say_wrapped(f"    {side + ':':7} {shown}", err=True, indent=" " * 12)
