"""The command line. It parses options and prints; the work is done in ops/ and lints/."""

import io
import signal
import sys
from importlib import import_module
from typing import Any

import click

from goldenspec.cli.errors import (
    notes_printed,
    report_failure,
    usage_errors_escaped,
    warnings_printed,
)
from goldenspec.cli.settings import settings
from goldenspec.cli.terminal import say
from goldenspec.problems import DatasetError, MissingExtra

__all__ = ["main"]

# Each command, and the module that has a function of its name.
COMMANDS = {
    "validate": "validate",
    "explain": "explain",
    "convert": "convert",
    "split": "split",
    "fmt": "fmt",
    "update": "update",
    "diff": "diff",
    "merge": "merge",
    "init": "init",
    "show": "show",
    "stats": "stats",
    "pull": "cloud",
    "push": "cloud",
    "schema": "schema",
    "conformance": "conformance",
}


class _Commands(click.Group):
    """Imports a command only when it is used, and turns every expected failure into a message."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"{__name__}.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with usage_errors_escaped():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with (
                usage_errors_escaped(),
                notes_printed(),
                warnings_printed(lambda code: code in settings().ignore),
            ):
                return super().invoke(ctx)
        except BrokenPipeError:
            _leave_quietly(ctx, 128 + 13)  # SIGPIPE, which Windows has no name for
        except KeyboardInterrupt:
            _leave_quietly(ctx, 128 + signal.SIGINT)
        except (OSError, DatasetError, MissingExtra) as error:
            ctx.exit(report_failure(error))


def _leave_quietly(ctx: click.Context, status: int) -> None:
    sys.stdout = None  # or Python would try, and fail, to flush it on the way out
    ctx.exit(status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="goldenspec")
def goldenspec() -> None:
    """Check, convert and compare LLM evaluation datasets.

    Exit status: 0 fine, 1 the data has errors or differs, 2 wrong usage or an unreadable file.

    \b
    Examples:
      goldenspec validate goldens.csv
      goldenspec convert goldens.csv goldens.jsonl
      goldenspec diff old.csv new.jsonl
    """


def main() -> None:
    # Leaving by an exception lets an unfinished save remove its temporary file.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    if sys.stdout is None:
        say("Error: standard output is closed; send it to /dev/null instead", err=True)
        sys.exit(2)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the locale may lack a character
    goldenspec(prog_name="goldenspec")
