"""`goldenspec convert`."""

import sys
from typing import Any

import click

from goldenspec.cli.errors import Failure
from goldenspec.cli.options import (
    FORMAT,
    ReadingCommand,
    formula_guard_option,
    guards_formulas,
    overwrite_options,
    paths_option,
    read_options,
    require_one_stdin,
    select_options,
    source,
    target,
)
from goldenspec.cli.progress import progress_bar
from goldenspec.cli.settings import settings
from goldenspec.cli.terminal import safe, say_wrapped
from goldenspec.core import LIST_DELIMITER, FormatName, ReadKeywords
from goldenspec.datasets.overwriting import Overwrite
from goldenspec.formats import identify
from goldenspec.layouts import writable_layouts
from goldenspec.ops import convert as converting
from goldenspec.problems import plural


@click.command(cls=ReadingCommand)
@click.argument("files", nargs=-1, metavar="INPUT... OUTPUT")
@click.option(
    "--to",
    type=FORMAT,
    metavar="FORMAT",
    help="Write as this, such as jsonl.gz, whatever OUTPUT's name.",
)
@click.option(
    "--to-layout",
    type=click.Choice(writable_layouts()),
    metavar="NAME",
    help=f"Write for another tool: {', '.join(writable_layouts())}.",
)
@select_options
@paths_option("--fields", "Write only these, as in id,input,comments.")
@click.option("--drop-duplicates", is_flag=True, help="Keep the first of goldens that are equal.")
@click.option(
    "--drop-near-duplicates",
    is_flag=True,
    help="Keep the first of goldens with one input and context, ignoring case and punctuation.",
)
@click.option(
    "--output-list-delimiter", metavar="TEXT", help="What joins a list in a table, if not |."
)
@formula_guard_option
@overwrite_options
@read_options
def convert(
    files: tuple[str, ...],
    to: FormatName | None,
    to_layout: str | None,
    select: dict[str, Any],
    fields: list[str] | None,
    drop_duplicates: bool,
    drop_near_duplicates: bool,
    output_list_delimiter: str | None,
    formula_guard: bool | None,
    overwrite: Overwrite,
    replace: bool,
    read: ReadKeywords,
) -> None:
    """Write datasets as one, in any format.

    INPUT is a file or a folder. A file's name gives its format. - is standard input or output,
    with --from or --to. OUTPUT is written whole or not at all.

    \b
    Examples:
      goldenspec convert goldens.csv goldens.jsonl
      goldenspec convert a.json b.csv all.parquet --drop-duplicates
      goldenspec convert evals/ ragas.jsonl --to-layout ragas
      goldenspec convert all.jsonl review.xlsx --sample 50 --fields id,input
      cat goldens.csv | goldenspec convert - - --from csv --to jsonl
    """
    if len(files) < 2:
        raise click.UsageError("name what to read and what to write, as in: goldens.csv out.jsonl")
    inputs, output = files[:-1], files[-1]
    require_one_stdin(inputs)
    if output_list_delimiter == "":
        raise click.UsageError("a delimiter cannot be empty")
    if fields and to_layout:
        raise click.UsageError("give either --fields or --to-layout, not both")
    sources = list(map(source, inputs))
    onto_terminal = output == "-" and sys.stdout.isatty()
    if onto_terminal and to:
        format, compression = identify(None, to)
        if compression or not format.is_text:
            raise Failure(f"{to} is not text; redirect the output, or name a file")
    with progress_bar(wanted=not onto_terminal):
        written, dropped = converting.convert(
            sources,
            target(output),
            to=to,
            to_layout=to_layout,
            drop_duplicates=drop_duplicates,
            drop_near_duplicates=drop_near_duplicates,
            guard_formulas=guards_formulas(formula_guard),
            output_list_delimiter=(
                output_list_delimiter or settings().list_delimiter or LIST_DELIMITER
            ),
            overwrite=overwrite,
            replace=replace,
            is_excluded=settings().excludes,
            fields=fields,
            **select,
            **read,
        )
    sys.stdout.flush()  # so that a closed pipe fails here, where it is handled, and not at exit
    if drop_duplicates or drop_near_duplicates:
        say_wrapped(f"Dropped {plural(dropped, 'duplicate')}.", err=True)
    where = "standard output" if output == "-" else safe(output)
    say_wrapped(f"Wrote {plural(written, 'golden')} to {where}.", err=True)
