"""The options and file arguments that the commands share."""

import sys
from collections.abc import Callable, Sequence
from functools import partial, wraps
from typing import IO, Any, cast

import click

from goldenspec.cli.errors import Failure
from goldenspec.cli.progress import clear_progress
from goldenspec.cli.settings import ignore_settings, settings
from goldenspec.cli.terminal import Screen, safe, shorten
from goldenspec.core import ReadKeywords, ReadOptions
from goldenspec.discovery import Found, NoDatasets, find_datasets
from goldenspec.formats import COMPRESSIONS, FORMATS, File
from goldenspec.io import probe
from goldenspec.layouts import layout_for, layout_names
from goldenspec.problems import plural

_COMPRESSED = [
    f"{f.name}.{ending}" for f in FORMATS.values() if f.is_text for ending in COMPRESSIONS
]
FORMAT = click.Choice([*FORMATS, *_COMPRESSED], case_sensitive=False)


def _parse_map(ctx: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> Any:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write FIELD=NAME, as in --map input=question")
    return dict(pair.split("=", 1) for pair in pairs) or None


def _parse_header(ctx: click.Context, option: click.Parameter, text: str | None) -> Any:
    return None if text is None else [name.strip() for name in text.split(",")]


def paths_option(
    name: str, help: str, cls: type[click.Option] = click.Option
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """An option that takes paths with commas between them, once or more. It gives a list."""

    def parse(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[str] | None:
        paths = [path.strip() for text in texts for path in text.split(",")]
        if not all(paths):
            raise click.UsageError(f"{name} has a blank name; write it as in id,input")
        return paths or None

    return click.option(name, cls=cls, multiple=True, metavar="PATH,...", callback=parse, help=help)


class ReadingOption(click.Option):
    """An option that says how to read a dataset. Every command that reads one has them all."""


class ReadingCommand(click.Command):
    """A command whose help lists its own options first, and then the reading options."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": [], "Reading options": []}
        for parameter in self.get_params(ctx):
            if row := parameter.get_help_record(ctx):
                is_reading = isinstance(parameter, ReadingOption)
                sections["Reading options" if is_reading else "Options"].append(row)
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows)


_reading_option = partial(click.option, cls=ReadingOption)

_READ_OPTIONS = {
    "format": _reading_option(
        "--from",
        "format",
        type=FORMAT,
        metavar="FORMAT",
        help=f"Read as: {', '.join(FORMATS)}. Text may be compressed, as in jsonl.gz.",
    ),
    "layout": _reading_option(
        "--layout",
        type=click.Choice(layout_names()),
        metavar="NAME",
        help=f"Whose names the file uses, if not recognised: {', '.join(layout_names())}.",
    ),
    "records": _reading_option(
        "--records",
        metavar="PATH",
        help="Where the records are, as in data.questions. * is every member of an object.",
    ),
    "columns": _reading_option(
        "--map",
        "columns",
        multiple=True,
        metavar="FIELD=NAME",
        callback=_parse_map,
        help="The file's name for a field, or for any path. Repeatable.",
    ),
    "header": _reading_option(
        "--header",
        metavar="NAME,...",
        callback=_parse_header,
        help="The columns of a table that has no header row.",
    ),
    "encoding": _reading_option(
        "--encoding", metavar="NAME", help="The text encoding, if not UTF-8."
    ),
    "list_delimiter": _reading_option(
        "--list-delimiter", metavar="TEXT", help="What joins a list in the input, if not |."
    ),
    "tool_delimiter": _reading_option(
        "--tool-delimiter", metavar="TEXT", help="What joins tool names, if not ;."
    ),
    "sheet": _reading_option("--sheet", metavar="NAME", help="The sheet to read, or '*' for all."),
    "skip_columns": paths_option(
        "--skip-columns", "Parquet columns to leave unread, such as images.", ReadingOption
    ),
    "pad_short_rows": _reading_option(
        "--pad-short-rows",
        is_flag=True,
        default=None,
        help="Take the cells missing from any short CSV row as blank.",
    ),
}

_NO_SETTINGS = _reading_option(
    "--no-settings",
    is_flag=True,
    expose_value=False,
    callback=ignore_settings,
    help="Ignore [tool.goldenspec] in pyproject.toml.",
)

formula_guard_option = click.option(
    "--formula-guard/--no-formula-guard",
    default=None,
    help="Put a ' before CSV cells that a spreadsheet would run, as convert does by default.",
)
only_datasets_option = click.option(
    "--only-datasets",
    is_flag=True,
    help="Skip named files that a search of their folder would skip, such as package.json.",
)


def overwrite_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options that let a command replace a file. It gets `overwrite` and `replace`."""
    force = click.option(
        "--force", "replace", is_flag=True, help="Replace an output, whatever it holds."
    )
    overwrite = click.option(
        "--overwrite",
        is_flag=True,
        callback=lambda _, __, given: given or _ask,
        help="Replace the goldens in an output that exists.",
    )
    return overwrite(force(command))


def _ask(question: str) -> bool:
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    clear_progress()
    return click.confirm(safe(question), err=True)


def output_option(*choices: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """The first choice is the default."""
    return click.option(
        "--output",
        type=click.Choice(choices),
        default=choices[0],
        metavar="STYLE",
        help=f"{choices[0]} (the default), {', '.join(choices[1:])}.",
    )


_SELECT_OPTIONS = {
    "where": click.option(
        "--where",
        multiple=True,
        metavar="TEST",
        help="Only goldens with PATH=VALUE, PATH!=VALUE, PATH~TEXT (contains), PATH!~TEXT, "
        "'PATH<NUMBER' (or <=, >, >=), 'PATH in [A, B]', PATH (present) or '!PATH' (absent). "
        "Repeatable.",
    ),
    "head": click.option("--head", type=int, metavar="N", help="Only the first N."),
    "sample": click.option("--sample", type=int, metavar="N", help="Only N, picked at random."),
    "seed": click.option("--seed", type=int, metavar="N", help="Which sample to pick, if not 0."),
}


def select_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options that select goldens. The command gets them as one argument, `select`."""
    from goldenspec.datasets.select import Selection

    @wraps(command)
    def with_selection(**arguments: Any) -> Any:
        given = {name: arguments.pop(name) for name in _SELECT_OPTIONS}
        select = {name: value for name, value in given.items() if value is not None}
        if "seed" in select and "sample" not in select:
            raise click.UsageError("--seed needs --sample")
        try:
            Selection(**select)
        except ValueError as error:
            raise click.UsageError(str(error)) from error
        return command(select=select, **arguments)

    for option in reversed(_SELECT_OPTIONS.values()):
        with_selection = option(with_selection)
    return with_selection


def read_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the reading options. The command gets those that were given as one argument, `read`."""

    @wraps(command)
    def with_read_keywords(**arguments: Any) -> Any:
        given = {name: arguments.pop(name) for name in _READ_OPTIONS}
        read = with_settings({name: v for name, v in given.items() if v is not None})
        try:
            layout_for(ReadOptions(**read))
        except ValueError as error:
            raise settings().failure(error) from error
        return command(read=read, **arguments)

    for option in reversed([*_READ_OPTIONS.values(), _NO_SETTINGS]):
        with_read_keywords = option(with_read_keywords)
    return with_read_keywords


def with_settings(given: dict[str, Any]) -> ReadKeywords:
    project = settings()
    defaults = {
        "layout": project.layout,
        "records": project.records,
        "list_delimiter": project.list_delimiter,
        "tool_delimiter": project.tool_delimiter,
    }
    read = {name: value for name, value in defaults.items() if value} | given
    if project.map:
        read["columns"] = project.map | given.get("columns", {})
    return cast(ReadKeywords, read)


def guards_formulas(option: bool | None) -> bool:
    return settings().formula_guard if option is None else option


def require_one_stdin(arguments: Sequence[str]) -> None:
    if arguments.count("-") > 1:
        raise click.UsageError("standard input can be read only once; give - once")


def source(argument: str) -> File:
    if argument == "-" and sys.stdin is None:
        raise click.UsageError("standard input is closed; pipe a dataset in, or name a file")
    return sys.stdin.buffer if argument == "-" else argument


def target(argument: str) -> File:
    return standard_output() if argument == "-" else argument


def standard_output() -> IO[bytes]:
    return cast(IO[bytes], Screen()) if sys.stdout.isatty() else sys.stdout.buffer


def find_files(arguments: Sequence[str], read: ReadKeywords, *, only_datasets: bool) -> Found:
    """Turn the files and folders on a command line into dataset files."""
    require_one_stdin(arguments)
    try:
        return find_datasets(
            arguments, probe(read), settings().excludes, only_datasets=only_datasets
        )
    except NoDatasets as error:
        raise Failure(str(error)) from error


def skipped_note(found: Found) -> str:
    """A sentence to add to a summary, so that no file is skipped in silence."""
    doubtful = {problem.file for problem in found.skipped}
    if not found.others:
        return ""
    names = shorten(safe(", ".join(found.others)), 60)
    reason = " with no goldens" if doubtful.isdisjoint(found.others) else ""
    return f" Skipped {plural(len(found.others), 'file')}{reason}: {names}"
