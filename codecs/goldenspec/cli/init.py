"""`goldenspec init`."""

import click

from goldenspec.cli.settings import settings
from goldenspec.cli.terminal import plural, safe, say, say_wrapped
from goldenspec.ops import init as setup


@click.command()
@click.argument("folder", default=".")
def init(folder: str) -> None:
    """Set up git to compare and merge datasets by golden.

    Adds lines to the .gitattributes in FOLDER, and two drivers to the repository's own settings.
    Git does not share those, so run it once in each clone. It is safe to run again.

    \b
    Examples:
      goldenspec init evals
    """
    file, attributes, config = setup.init(folder, is_excluded=settings().excludes)
    if attributes:
        say(f"Added {plural(len(attributes), 'line')} to {safe(file)}; commit it. They are for:")
        say_wrapped(f"    {safe(' '.join(line.split()[0] for line in attributes))}")
    for key, value in config.items():
        say(f"Set {key} to: {safe(value)}")
    if not (attributes or config):
        say("Git is set up already; nothing changed.")
