"""`goldenspec fmt`."""

import sys

import click

from goldenspec.cli.errors import report_failure
from goldenspec.cli.options import (
    ReadingCommand,
    find_files,
    formula_guard_option,
    only_datasets_option,
    read_options,
    skipped_note,
    source,
    standard_output,
)
from goldenspec.cli.progress import clear_progress, progress_bar
from goldenspec.cli.settings import settings
from goldenspec.cli.terminal import safe, say, say_wrapped, style
from goldenspec.core import ReadKeywords
from goldenspec.datasets.rewriting import OtherLayout
from goldenspec.datasets.sources import options_for_each
from goldenspec.discovery import has_text_format
from goldenspec.ops import fmt as formatting
from goldenspec.problems import DatasetError, MissingExtra, plural


@click.command(cls=ReadingCommand)
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--check", is_flag=True, help="Write nothing; exit with 1 if a file would change.")
@click.option("--add-ids", is_flag=True, help="Only give an id to each golden that has none.")
@formula_guard_option
@only_datasets_option
@read_options
def fmt(
    paths: tuple[str, ...],
    check: bool,
    add_ids: bool,
    formula_guard: bool | None,
    only_datasets: bool,
    read: ReadKeywords,
) -> None:
    """Rewrite datasets in canonical form, or give them ids.

    PATH is a file, a folder, or - with --from. A file that holds more than its goldens, such as a
    title row, is refused and left as it is. So is another tool's file, and a table that would gain
    a formula guard, until you choose whether it should.

    \b
    Examples:
      goldenspec fmt goldens.json
      goldenspec fmt --check evals/
      goldenspec fmt --add-ids goldens.jsonl
    """
    guard = settings().chosen_guard if formula_guard is None else formula_guard
    if paths == ("-",):
        output = None if check else standard_output()
        differs = formatting.fmt_stream(source("-"), output, guard, read, add_ids=add_ids)
        sys.exit(int(check and differs))
    if "-" in paths:
        raise click.UsageError("- writes to standard output, so give it alone")
    found = find_files(paths, read, only_datasets=only_datasets).sure()
    # A binary file, or another tool's, is passed over unless it was asked for by name. Ids are
    # wanted in every format, though.
    named = () if only_datasets else paths
    files = [path for path in found.datasets if add_ids or has_text_format(path) or path in named]
    changed, left, failures = 0, 0, []
    reads = list(zip(files, options_for_each(files, read), strict=True))
    with progress_bar():
        ids = formatting.ids_for(reads) if add_ids and len(files) > 1 else add_ids
        for path, own in reads:
            try:
                differs = formatting.fmt(
                    path, check=check, add_ids=ids, guard_formulas=guard, **own
                )
            except (OSError, DatasetError, MissingExtra) as error:
                clear_progress()
                if isinstance(error, OtherLayout) and path not in named:
                    left += 1
                else:
                    failures.append(report_failure(error))
                continue
            if differs:
                changed += 1
                clear_progress()
                say(f"{'Would rewrite' if check else 'Rewrote'} {style(safe(path), bold=True)}")
    summary = _summary(len(files), changed, len(failures), left, check=check, add_ids=add_ids)
    say_wrapped(style(summary, bold=True) + skipped_note(found), indent="")
    sys.exit(max([int(check and changed > 0), *failures]))


def _summary(
    total: int, changed: int, failed: int, left: int, *, check: bool, add_ids: bool
) -> str:
    counts = {
        "to rewrite" if check else "rewritten": changed,
        "refused": failed,
        "left in another layout": left,
        "with ids already" if add_ids else "already canonical": total - changed - failed - left,
    }
    text = ", ".join(f"{plural(n, 'file')} {state}" for state, n in counts.items() if n)
    advice = " Run goldenspec fmt without --check." if check and changed else ""
    return f"{text or 'No files to format'}.{advice}"
