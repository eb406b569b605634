"""Prints text from a dataset so that it stays text, in a terminal or a CI log."""

import codecs
import io
import json
import os
import re
import sys
from collections.abc import Iterator
from typing import Any, TextIO

import click
import msgspec

from goldenspec.problems import printable

# CI runners obey a line that starts with ::, and ##[...] or ##vso[...] anywhere in one.
_INLINE_COMMAND = re.compile(r"(?<=##)\[|(?<=##vso)\[", re.IGNORECASE)
_LINE_COMMAND = re.compile(r"^(\s*)(?=::)")
_WIDTH_OF_A_LOG = 100
_NARROWEST = 40


def safe(text: str) -> str:
    """The text as it will be shown: with escapes for controls, and for what the locale lacks."""
    text = printable(text)
    if "##" in text:
        text = _INLINE_COMMAND.sub(r"\\[", text)
    if text.isascii():
        return text
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def say(line: str = "", *, err: bool = False) -> None:
    """Print one line, in which whatever came from outside has been through `safe`."""
    stream = sys.stderr if err else sys.stdout
    harmless = plain = click.unstyle(line)
    if "::" in plain or "##" in plain:
        harmless = _LINE_COMMAND.sub(r"\1\\", _INLINE_COMMAND.sub(r"\\[", plain))
    in_colour = line != plain and harmless == plain and wants_colour(stream)
    # click can colour a Windows console, which print cannot.
    click.echo(line if in_colour else harmless, stream, color=True)


def say_annotation(command: str) -> None:
    """Print a command that GitHub Actions is meant to obey, which `say` would escape."""
    click.echo(f"::{command}")


def say_json(value: Any) -> None:
    """All ASCII, so that it is the same in every locale and holds no control codes."""
    text = json.dumps(msgspec.to_builtins(value), indent=2).replace("\x7f", r"\u007f")
    sys.stdout.write(_INLINE_COMMAND.sub(r"\\u005b", text) + "\n")


def say_wrapped(line: str, *, err: bool = False, indent: str = "    ") -> None:
    """Break a line between words on a terminal. In a log it stays whole, for grep."""
    stream = sys.stderr if err else sys.stdout
    if stream.isatty():
        room, start = columns(stream), len(line) - len(line.lstrip(" "))
        first, *words = line[start:].split(" ")
        line = line[:start] + first
        for word in words:
            if width(click.unstyle(f"{line} {word}")) > room:
                say(line, err=err)
                line = indent + word
            else:
                line += " " + word
    say(line, err=err)


class Screen(io.RawIOBase):
    """Standard output for a dataset's own bytes, when that is a terminal."""

    name = "<stdout>"

    def __init__(self) -> None:
        self._decode = codecs.getincrementaldecoder("utf-8")("backslashreplace").decode

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        text = self._decode(bytes(data))
        click.echo(re.sub(r"[^\t\n]+", lambda run: safe(run[0]), text), nl=False)
        return len(data)


def style(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    return click.style(text, fg=colour, bold=bold or None, dim=dim or None)


def columns(stream: TextIO) -> int:
    try:
        return max(os.get_terminal_size(stream.fileno()).columns or _WIDTH_OF_A_LOG, _NARROWEST)
    except (OSError, ValueError):
        return _WIDTH_OF_A_LOG


def width(text: str) -> int:
    """How many terminal cells printable text takes."""
    if text.isascii():  # the usual case, which is spared the import
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def head(text: str, cells: int) -> str:
    """As much of the start of printable text as fits."""
    if text.isascii() or not cells:
        return text[:cells]
    from rich.cells import chop_cells

    return chop_cells(text[:cells], cells)[0]


def shorten(text: str, cells: int) -> str:
    if (start := text[: cells + 1]).isascii():  # the rest is cut, so it need not be measured
        text = start
    return text if width(text) <= cells else head(text, cells - 3) + "..."


def pad(text: str, cells: int) -> str:
    return text + " " * (cells - width(text))


def wrap(text: str, cells: int) -> Iterator[str]:
    """Printable text in lines that fit, broken at a space where there is one."""
    start = 0
    while (line := head(text[start : start + cells], cells)) and start + len(line) < len(text):
        end = text.rfind(" ", start + 1, start + len(line) + 1)
        yield line if end < 0 else text[start:end]
        start = start + len(line) if end < 0 else end + 1
    yield line


def wants_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    if os.environ.get("FORCE_COLOR"):
        return True
    behind_pager = stream is sys.stdout and "GIT_PAGER_IN_USE" in os.environ
    return (stream.isatty() or behind_pager) and os.environ.get("TERM") != "dumb"
