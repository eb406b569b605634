"""`goldenspec explain`."""

import click

from goldenspec.cli.options import output_option, read_options, source
from goldenspec.cli.terminal import say, say_json
from goldenspec.core import ReadKeywords
from goldenspec.io import to_dict
from goldenspec.ops import explain as explaining


@click.command()
@click.argument("path", metavar="FILE")
@output_option("full", "json")
@read_options
def explain(path: str, output: str, read: ReadKeywords) -> None:
    """Show how a file is read, and the options that pin it.

    It prints where the records are, which name gives each field, the keys that are left over and
    the first golden. FILE may be - with --from.

    \b
    Examples:
      goldenspec explain faq.csv
      goldenspec explain squad.json --records data.paragraphs.qas
    """
    found = explaining.explain(source(path), **read)
    if output == "json":
        members = {name: getattr(found, name) for name in found.__struct_fields__}
        say_json(members | {"first": found.first and to_dict(found.first)})
    else:
        for line in str(found).split("\n"):
            say(line)
