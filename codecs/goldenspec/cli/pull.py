import sys

import click

from goldenspec.cli.cloud_options import connected, timeout_option
from goldenspec.cli.options import FORMAT, target
from goldenspec.cli.output import Failure
from goldenspec.cli.settings import settings
from goldenspec.cli.terminal import plural, say_wrapped
from goldenspec.core import LIST_DELIMITER, WriteKeywords
from goldenspec.io import Writing, save
from goldenspec.ops.convert import may_hold_records
from goldenspec.problems import show


@click.command()
@click.argument("alias")
@click.argument("file")
@click.option("--to", type=FORMAT, metavar="FORMAT", help="The format to write.")
@click.option("--version", metavar="VERSION", help="The version to pull, if not the latest.")
@click.option("--unfinalized", is_flag=True, help="Pull the goldens that await review.")
@click.option("--public", is_flag=True, help="ALIAS names a public dataset.")
@click.option("--ids", is_flag=True, help="Give the service's id to goldens that have none.")
@click.option("--force", is_flag=True, help="Replace FILE even if that may lose data.")
@timeout_option
def pull(
    alias: str,
    file: str,
    to: str | None,
    version: str | None,
    unfinalized: bool,
    public: bool,
    ids: bool,
    force: bool,
    timeout: float | None,
) -> None:
    """Save a dataset from Confident AI to a file.

    FILE is replaced, but only once the whole dataset has arrived. Use - for standard output. The
    API key comes from CONFIDENT_API_KEY or `deepeval login`.

    \b
    Example:
      goldenspec pull "Support questions" goldens.jsonl
    """
    write = WriteKeywords(
        format=to,
        list_delimiter=settings().list_delimiter or LIST_DELIMITER,
        guard_formulas=settings().formula_guard,
        replace=force,
    )
    trial = Writing([], target(file), **write)  # fails before the download, if it is going to
    trial.to_bytes()
    trial.require_no_loss()
    with connected(timeout) as client:
        goldens = client.pull(
            alias, finalized=not unfinalized, public=public, version=version, fill_ids=ids
        ).goldens
    if not goldens and not force and may_hold_records(target(file), to):
        state = "unfinalized" if unfinalized else "finalized"
        raise Failure(
            f"{show(alias)} has no {state} goldens, so {file} was left as it is; "
            "use --force to empty it"
        )
    save(goldens, target(file), **write)
    sys.stdout.flush()  # here, a closed pipe is still ours to deal with
    say_wrapped(f"Pulled {plural(len(goldens), 'golden')} from {show(alias)}.", err=True)
