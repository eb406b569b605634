"""`goldenspec explain`: how a file is read, or what a problem's code means."""

import os
import re
from difflib import get_close_matches
from importlib.resources import files

import click

from goldenspec.cli.options import ReadingCommand, output_option, read_options, source
from goldenspec.cli.terminal import say, say_json, style
from goldenspec.core import ReadKeywords
from goldenspec.formats import split_name
from goldenspec.io import to_dict
from goldenspec.ops import explain as explaining
from goldenspec.problems import CODES


@click.command(cls=ReadingCommand)
@click.argument("subject", metavar="FILE|CODE")
@output_option("full", "json")
@read_options
def explain(subject: str, output: str, read: ReadKeywords) -> None:
    """Show how a file is read, or what a problem code means.

    For a FILE, it prints where the records are, which name gives each field, the unknown keys, the
    first golden, and the options that read the file in just this way. FILE may be - with --from.

    For a CODE, it prints an input that causes the problem, and the fix.

    \b
    Examples:
      goldenspec explain faq.csv
      goldenspec explain squad.json --records data.paragraphs.qas
      goldenspec explain duplicate-key
    """
    # A file whose name has no extension can be read only with --from.
    code = subject.lower().replace("_", "-")
    if "format" not in read and subject != "-" and not split_name(subject)[0]:
        if code in CODES:
            _print_entry(code, output)
            return
        if not os.path.exists(subject):
            near = get_close_matches(code, CODES, n=3)
            advice = f"; did you mean {' or '.join(near)}?" if near else ""
            raise click.UsageError(f"{subject} is neither a file nor a problem code{advice}")
    _print_plan(explaining.explain(source(subject), **read), output)


def _print_plan(found: explaining.Explanation, output: str) -> None:
    if output == "json":
        members = {name: getattr(found, name) for name in found.__struct_fields__}
        say_json(members | {"first": found.first and to_dict(found.first)})
    else:
        for line in str(found).split("\n"):
            say(line)


def _print_entry(code: str, output: str) -> None:
    page = (files("goldenspec.docs") / "reference" / "problems.md").read_text(encoding="utf-8")
    entry = page.split(f"\n## {code}\n")[1].split("\n## ")[0].strip()
    if output == "json":
        say_json({"code": code, "severity": CODES[code].severity, "markdown": entry})
        return
    say(style(code, bold=True) + "\n")
    in_example = False
    for line in entry.split("\n"):
        if line.startswith("```"):
            in_example = not in_example
        elif in_example:
            say(f"    {line}".rstrip())
        else:
            say(re.sub(r"\*\*(.+?)\*\*", lambda bold: style(bold[1], bold=True), line))
