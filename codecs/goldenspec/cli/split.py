"""`goldenspec split`."""

import click

from goldenspec.cli.options import (
    FORMAT,
    ReadingCommand,
    formula_guard_option,
    guards_formulas,
    overwrite_options,
    read_options,
    source,
)
from goldenspec.cli.progress import progress_bar
from goldenspec.cli.settings import settings
from goldenspec.cli.terminal import safe, say_wrapped
from goldenspec.core import LIST_DELIMITER, FormatName, ReadKeywords
from goldenspec.datasets.overwriting import Overwrite
from goldenspec.ops import split as splitting
from goldenspec.problems import plural


@click.command(cls=ReadingCommand)
@click.argument("dataset", metavar="INPUT")
@click.argument("outputs", nargs=-1, metavar="OUTPUT=SHARE...")
@click.option("--group-by", metavar="PATH", help="Keep goldens together by this, not by input.")
@click.option("--seed", default="0", metavar="TEXT", help="Another seed gives another split.")
@click.option("--to", type=FORMAT, metavar="FORMAT", help="Write as this, whatever the names.")
@formula_guard_option
@overwrite_options
@read_options
def split(
    dataset: str,
    outputs: tuple[str, ...],
    group_by: str | None,
    seed: str,
    to: FormatName | None,
    formula_guard: bool | None,
    overwrite: Overwrite,
    replace: bool,
    read: ReadKeywords,
) -> None:
    """Divide a dataset, as to hold out a test set.

    A hash of its input decides each golden's part, so adding or reordering goldens moves none, and
    the sizes are approximate. Keep the outputs in the same order. All are written, or none.

    \b
    Examples:
      goldenspec split all.jsonl dev.jsonl=0.8 test.jsonl=0.2
      goldenspec split all.csv dev.csv=4 test.csv=1 --group-by source_file
    """
    shares = _shares(outputs)
    if group_by == "":
        raise click.UsageError("--group-by is blank; name a field, as in source_file")
    try:
        with progress_bar():
            written, leaked = splitting.split(
                source(dataset),
                shares,
                group_by=group_by,
                seed=seed,
                to=to,
                guard_formulas=guards_formulas(formula_guard),
                output_list_delimiter=settings().list_delimiter or LIST_DELIMITER,
                overwrite=overwrite,
                replace=replace,
                is_excluded=settings().excludes,
                **read,
            )
    except splitting.WrongSplit as error:
        raise click.UsageError(str(error)) from error
    for output, count in zip(shares, written, strict=True):
        share = count / (sum(written) or 1)
        say_wrapped(f"Wrote {plural(count, 'golden')} ({share:.0%}) to {safe(output)}.", err=True)
    if any(written) and not all(written):
        say_wrapped("A part is empty. Add goldens, or try another --seed.", err=True)
    if leaked:
        say_wrapped(
            f"Another part has the input of {plural(leaked, 'golden')}, in another group. "
            "validate --against lists them.",
            err=True,
        )


def _shares(outputs: tuple[str, ...]) -> dict[str, str]:
    shares = {}
    for output in outputs:
        name, _, share = output.rpartition("=")
        if name in ("", "-"):
            raise click.UsageError(f"write {output} as a file and its share, as in test.jsonl=0.2")
        if name in shares:
            raise click.UsageError(f"{name} is named twice; give each part its own file")
        shares[name] = share
    return shares
