"""`goldenspec init`."""

import click

from goldenspec.cli.options import with_settings
from goldenspec.cli.settings import settings
from goldenspec.cli.terminal import safe, say, say_wrapped
from goldenspec.ops import init as setup
from goldenspec.problems import plural


@click.command()
@click.argument("folder", default=".")
def init(folder: str) -> None:
    """Set up git to compare and merge datasets by golden.

    Adds lines to the .gitattributes in FOLDER, and two drivers to the repository's own settings.
    Git does not share those, so run it once in each clone. Run it again after you add a dataset
    that it does not cover.

    \b
    Examples:
      goldenspec init evals
    """
    file, attributes, config, notes = setup.init(
        folder, is_excluded=settings().excludes, **with_settings({})
    )
    if attributes:
        say(f"Added {plural(len(attributes), 'line')} to {safe(file)}; commit it. They are for:")
        say_wrapped(f"    {safe(' '.join(line.split()[0] for line in attributes))}")
    if config:
        say(f"Set {' and '.join(config)} in the repository's own settings.")
    for note in notes:
        say_wrapped(f"{safe(note)}.")
    if not (attributes or config):
        say("Git is set up already; nothing changed.")
