"""`goldenspec update`."""

import click

from goldenspec.cli.changes import print_changes
from goldenspec.cli.options import (
    ReadingCommand,
    formula_guard_option,
    output_option,
    read_options,
    require_one_stdin,
    source,
)
from goldenspec.cli.progress import progress_bar
from goldenspec.cli.settings import settings
from goldenspec.cli.terminal import safe, say
from goldenspec.core import FileKeywords
from goldenspec.ops import update as updating


@click.command(cls=ReadingCommand)
@click.argument("dataset")
@click.argument("changes")
@click.option("--fields", metavar="PATH,...", help="Take only these columns, over any value.")
@click.option(
    "--base", metavar="FILE", help="CHANGES as it was sent out; take only what was edited since."
)
@click.option("--add", is_flag=True, help="Append the rows that match no golden.")
@click.option("--overwrite", is_flag=True, help="Take values that may be stale or respelled.")
@click.option("--clear-blanks", is_flag=True, help="Let a blank cell or a null remove a value.")
@click.option("--dry-run", is_flag=True, help="Print the changes, and write nothing.")
@output_option("full", "concise", "json")
@formula_guard_option
@read_options
def update(
    dataset: str,
    changes: str,
    fields: str | None,
    base: str | None,
    add: bool,
    overwrite: bool,
    clear_blanks: bool,
    dry_run: bool,
    output: str,
    formula_guard: bool | None,
    read: FileKeywords,
) -> None:
    """Apply a file of changes to a dataset.

    CHANGES, in any format, has each golden's id (or else its input) and the columns to change, such
    as expected_output. It fills blanks, but replaces a value only with --base, --fields or
    --overwrite. Whatever is passed over is listed. Options such as --map are for CHANGES.

    \b
    Examples:
      goldenspec update goldens.jsonl review.xlsx --base sent.xlsx --dry-run
      goldenspec update goldens.jsonl review.xlsx --fields expected_output
    """
    if dataset == "-":
        raise click.UsageError("update rewrites DATASET in place, so it needs a file")
    require_one_stdin([changes, base or ""])
    try:
        with progress_bar():
            made = updating.update(
                dataset,
                source(changes),
                fields=None if fields is None else [name.strip() for name in fields.split(",")],
                base=None if base is None else source(base),
                add=add,
                overwrite=overwrite,
                clear_blanks=clear_blanks,
                dry_run=dry_run,
                guard_formulas=settings().chosen_guard if formula_guard is None else formula_guard,
                dataset_columns=settings().map or None,
                **read,
            )
    except updating.WrongUpdate as error:
        raise click.UsageError(str(error)) from error
    if output == "full" and not made:
        say("No golden changed.")
        return
    print_changes(made, (dataset, dataset), output)
    if output == "full":
        say(f"{'Would update' if dry_run else 'Updated'} {safe(dataset)}")
