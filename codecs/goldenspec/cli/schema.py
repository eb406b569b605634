"""`goldenspec schema`."""

import click

from goldenspec.cli.terminal import say, say_json
from goldenspec.model import AnyGolden, ConversationalGolden, Golden
from goldenspec.schema import SCHEMA_NAMES, schema_for, schema_text

_KINDS: dict[str, type[AnyGolden]] = {
    "golden": Golden,
    "conversational-golden": ConversationalGolden,
}


@click.command()
@click.argument("name", type=click.Choice(SCHEMA_NAMES), metavar="NAME")
@click.option("--fields", metavar="PATH,...", help="Print a schema for generating these fields.")
def schema(name: str, fields: str | None) -> None:
    """Print a JSON Schema.

    NAME is golden, conversational-golden, record (either kind: a JSONL line), dataset (a whole
    JSON file) or confident-ai (what push sends).

    To generate types or catch misspelled keys, take canonical-golden,
    canonical-conversational-golden or canonical-dataset. They describe records as goldenspec
    writes them, and refuse unknown keys that do not start with x_.

    For a model's structured output, take golden or conversational-golden with --fields. The
    model then replies with {"goldens": [...]}, which goldenspec reads as it is.

    \b
    Examples:
      goldenspec schema dataset > dataset.schema.json
      goldenspec schema golden --fields input,expected_output
    """
    if fields is None:
        for line in schema_text(name).splitlines():
            say(line)
    elif kind := _KINDS.get(name.removeprefix("canonical-")):
        try:
            say_json(schema_for(kind, fields=fields))
        except ValueError as error:
            raise click.UsageError(f"--fields: {error}") from None
    else:
        raise click.UsageError("with --fields, NAME is golden or conversational-golden")
