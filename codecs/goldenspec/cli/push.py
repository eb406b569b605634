import click

from goldenspec.cli.cloud_options import connected, timeout_option
from goldenspec.cli.options import read_options, source
from goldenspec.cli.terminal import plural, say, say_wrapped
from goldenspec.core import ReadKeywords
from goldenspec.io import Reading
from goldenspec.problems import printable, show


@click.command()
@click.argument("file")
@click.argument("alias")
@click.option("--version", metavar="VERSION", help="The version to add to, if not the latest.")
@click.option("--unfinalized", is_flag=True, help="Mark the goldens as awaiting review.")
@timeout_option
@read_options
def push(
    file: str,
    alias: str,
    version: str | None,
    unfinalized: bool,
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
    reading = Reading(source(file), detailed=True, **read)
    goldens = reading.load()
    with connected(timeout) as client:
        link = client.push(alias, goldens, finalized=not unfinalized, version=version)
    say_wrapped(f"Pushed {plural(len(goldens), 'golden')} to {show(alias)}.", err=True)
    if link:
        say(printable(link))
