"""`goldenspec pull` and `goldenspec push`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from goldenspec.attachments import Folder
from goldenspec.cli.errors import Failure
from goldenspec.cli.options import (
    FORMAT,
    ReadingCommand,
    overwrite_options,
    read_options,
    source,
    target,
)
from goldenspec.cli.settings import settings
from goldenspec.cli.terminal import say, say_wrapped
from goldenspec.core import LIST_DELIMITER, FormatName, ReadKeywords, WriteKeywords, purposes
from goldenspec.datasets.overwriting import Overwrite, make_files, require_only_goldens
from goldenspec.io import Reading, Writing
from goldenspec.problems import DatasetError, plural, printable, show

if TYPE_CHECKING:
    from goldenspec.cloud import Client

_timeout_option = click.option(
    "--timeout",
    type=float,
    metavar="SECONDS",
    help="Give up after this long. The default is 120.",
)


@contextmanager
def _connected(timeout: float | None) -> Iterator["Client"]:
    """A client whose errors are printed as a command's failures."""
    from goldenspec.cloud import Client, CloudError  # here, so that --help needs no extra

    try:
        with Client() if timeout is None else Client(timeout=timeout) as client:
            yield client
    except DatasetError:
        raise
    except (CloudError, ValueError) as error:
        raise Failure(str(error)) from error


@click.command()
@click.argument("alias")
@click.argument("file")
@click.option("--to", type=FORMAT, metavar="FORMAT", help="The format to write.")
@click.option("--version", metavar="VERSION", help="The version to pull, if not the latest.")
@click.option("--unfinalized", is_flag=True, help="Pull the goldens that await review.")
@click.option("--public", is_flag=True, help="ALIAS names a public dataset.")
@click.option("--ids", is_flag=True, help="Give the service's id to goldens that have none.")
@overwrite_options
@_timeout_option
def pull(
    alias: str,
    file: str,
    to: FormatName | None,
    version: str | None,
    unfinalized: bool,
    public: bool,
    ids: bool,
    overwrite: Overwrite,
    replace: bool,
    timeout: float | None,
) -> None:
    """Save a dataset from Confident AI to a file.

    FILE is written only once the whole dataset has arrived. Use - for standard output. The
    API key comes from CONFIDENT_API_KEY or `deepeval login`.

    \b
    Example:
      goldenspec pull "Support questions" goldens.jsonl
    """
    write = WriteKeywords(
        format=to,
        list_delimiter=settings().list_delimiter or LIST_DELIMITER,
        guard_formulas=settings().formula_guard,
        replace=replace,
    )
    trial = Writing([], target(file), **write)  # fails before the download, if it is going to
    trial.to_bytes()
    require_only_goldens(trial)
    with _connected(timeout) as client:
        goldens = client.pull(
            alias, finalized=not unfinalized, public=public, version=version, fill_ids=ids
        ).goldens
    make_files([Writing(goldens, target(file), **write)], overwrite)
    sys.stdout.flush()  # so that a closed pipe fails here, where it is handled, and not at exit
    say_wrapped(f"Pulled {plural(len(goldens), 'golden')} from {show(alias)}.", err=True)


@click.command(cls=ReadingCommand)
@click.argument("file")
@click.argument("alias")
@click.option("--version", metavar="VERSION", help="The version to add to, if not the latest.")
@click.option("--unfinalized", is_flag=True, help="Mark the goldens as awaiting review.")
@click.option("--attachments", is_flag=True, help="Send the images and PDFs that FILE names too.")
@_timeout_option
@read_options
def push(
    file: str,
    alias: str,
    version: str | None,
    unfinalized: bool,
    attachments: bool,
    timeout: float | None,
    read: ReadKeywords,
) -> None:
    """Add a file's goldens to a dataset on Confident AI.

    The dataset is made if it does not exist. Pushing a file twice adds its goldens twice. Nothing
    is sent if the file has an error. The API key comes from CONFIDENT_API_KEY or `deepeval login`.

    \b
    Example:
      goldenspec push goldens.jsonl "Support questions"
    """
    reading = Reading(source(file), purposes.INSPECT, **read)
    goldens = reading.load()
    with _connected(timeout) as client:
        link = client.push(
            alias,
            goldens,
            finalized=not unfinalized,
            version=version,
            attachments=Folder.of(source(file)) if attachments else None,
        )
    say_wrapped(f"Pushed {plural(len(goldens), 'golden')} to {show(alias)}.", err=True)
    if link:
        say(printable(link))
