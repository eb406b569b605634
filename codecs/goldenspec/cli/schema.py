"""`goldenspec schema`."""

import click

from goldenspec.cli.terminal import say
from goldenspec.schema import SCHEMA_NAMES, schema_text


@click.command()
@click.argument("name", type=click.Choice(SCHEMA_NAMES), metavar="NAME")
def schema(name: str) -> None:
    """Print a JSON Schema.

    NAME is golden, conversational-golden, record (either kind: a JSONL line), dataset (a whole
    JSON file) or confident-ai (what push sends).

    To generate types or catch misspelled keys, take canonical-golden,
    canonical-conversational-golden or canonical-dataset. They describe records as goldenspec
    writes them, and refuse unknown keys that do not start with x_.

    \b
    Example:
      goldenspec schema dataset > dataset.schema.json
    """
    for line in schema_text(name).splitlines():
        say(line)
