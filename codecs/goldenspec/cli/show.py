"""`goldenspec show`."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import click

from goldenspec.cli.options import (
    ReadingCommand,
    output_option,
    paths_option,
    read_options,
    select_options,
    source,
)
from goldenspec.cli.settings import settings
from goldenspec.cli.terminal import columns, pad, safe, say, shorten, style, width, wrap
from goldenspec.core import ReadKeywords
from goldenspec.core.columns import rows_of
from goldenspec.core.paths import FieldPath, as_text, members, plain
from goldenspec.datasets.select import Selection, field_paths
from goldenspec.model import AnyGolden, Turn
from goldenspec.ops.show import selected
from goldenspec.problems import plural

Record = dict[str, Any]

_MEASURED = 200  # the first goldens, which decide a table's columns
_NARROWEST_COLUMN = 20
_WIDEST_ID = 36  # a UUID
_SLACK = 4
_GAP = "  "
_LEADING = ("id", "input", "scenario", "expected_output", "expected_outcome", "turns", "name")


@click.command(cls=ReadingCommand)
@click.argument("path")
@select_options
@paths_option("--fields", "Print only these, as in id,input,topic.")
@output_option("auto", "table", "full")
@read_options
def show(
    path: str, select: dict[str, Any], fields: list[str] | None, output: str, read: ReadKeywords
) -> None:
    """Print goldens: several as a table, and one in full.

    PATH is a file, a folder, or - with --from. For output that a program can read, use convert.

    \b
    Examples:
      goldenspec show goldens.jsonl --head 5
      goldenspec show goldens.xlsx --where id=a41f
      goldenspec show run.json --where success=false --fields id,actual_output
      goldenspec show goldens.csv --where input~refund --sample 3 --output full
    """
    batches = selected(source(path), Selection(**select), read, settings().excludes)
    paths = field_paths(fields) if fields else []
    records = chain.from_iterable(_records(goldens, paths) for goldens in batches)
    first = list(islice(records, _MEASURED))
    room = columns(sys.stdout)
    if not first:
        say("No goldens match." if select["where"] else "No goldens.", err=True)
    elif output == "full" or (output == "auto" and len(first) == 1):
        for number, record in enumerate(chain(first, records)):
            if number:
                say(style("-" * room, dim=True))
            for line in _in_full(record, room):
                say(line)
    else:
        names = sorted(dict.fromkeys(chain.from_iterable(first)), key=_rank)
        _print_table([each.text for each in paths] or names, first, records, room)
    for each in paths:
        each.warn_if_unknown(path)


def _records(goldens: list[AnyGolden], paths: Sequence[FieldPath]) -> list[Record]:
    """What is shown of each golden, in order."""
    if not paths:
        return list(map(_members, goldens))
    return rows_of({path.text: path.values(goldens) for path in paths}, len(goldens))


def _print_table(names: list[str], first: list[Record], rest: Iterable[Record], room: int) -> None:
    widths = _widths(names, first, room)
    say(style(_row(dict(zip(names, names, strict=True)), widths), bold=True))
    count, seen = 0, dict.fromkeys(names)
    for record in chain(first, rest):
        say(_row(record, widths))
        count += 1
        seen.update(record)
    summary = f"{plural(count, 'golden')}."
    if hidden := ", ".join(name for name in seen if name not in widths):
        summary += f" --output full also shows {shorten(safe(hidden), 200)}."
    for line in wrap(summary, room) if sys.stderr.isatty() else [summary]:
        say(style(line, dim=True), err=True)


def _widths(names: list[str], records: list[dict[str, Any]], room: int) -> dict[str, int]:
    """As many columns as fit. The narrow ones get what they need, and the others share the rest."""
    needs: dict[str, int] = {}
    widths: dict[str, int] = {}
    spare = room + len(_GAP)
    for name in names:
        cells = [name, *(record.get(name) for record in records)]
        needs[name] = max(1, *(width(_cell(cell, room)) for cell in cells))
        if len(records) == _MEASURED:  # later values, such as numbered ids, may be longer
            needs[name] += _SLACK
        least = min(needs[name], min(_WIDEST_ID, room - 22) if name == "id" else _NARROWEST_COLUMN)
        if least + len(_GAP) > spare:
            break
        widths[name] = least
        spare -= least + len(_GAP)
    while spare and (cut := [name for name in widths if widths[name] < needs[name]][:spare]):
        for name in cut:
            widths[name] += 1
        spare -= len(cut)
    return widths


def _row(record: dict[str, Any], widths: dict[str, int]) -> str:
    cells = (
        # An id is never cut, because people copy it.
        pad(safe(record.get(name, "")) if name == "id" else _cell(record.get(name), room), room)
        for name, room in widths.items()
    )
    return _GAP.join(cells).rstrip()


def _cell(value: Any, room: int) -> str:
    if value is None:
        return ""
    if _are_turns(value):
        value = plural(len(value), "turn")
    # The cut spares work on a long text. It leaves more than can fit, so the dots still show.
    words = as_text(value).split(maxsplit=room)
    return shorten(safe(" ".join(words)[: room * 4]), room)


def _are_turns(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], Turn)


def _members(golden: AnyGolden) -> dict[str, Any]:
    record = members(golden)
    if "persona" in record and list(members(record["persona"])) == ["characteristics"]:
        del record["persona"]  # it only repeats user_description
    return {name: record[name] for name in sorted(record, key=_rank)}


def _rank(name: str) -> int:
    return _LEADING.index(name) if name in _LEADING else len(_LEADING)


def _in_full(record: Record, room: int) -> Iterator[str]:
    turns = record.pop("turns") if _are_turns(record.get("turns")) else []
    for name in record:
        yield from _entry(f"{name}:", plain(record[name]), "", room)
    if turns:
        yield style("turns:", bold=True)
    for turn in turns:
        details = plain(turn)
        role, content = details.pop("role"), details.pop("content")
        yield from _entry(f"{role}:", content, "  ", room, "cyan" if role == "user" else "green")
        for name, value in details.items():
            yield from _entry(f"{name}:", value, "    ", room)


def _entry(
    label: str, value: Any, indent: str, room: int, colour: str | None = None
) -> Iterator[str]:
    """A label with its value beside it, if that fits on the line, or else indented below it."""
    label = safe(label)
    start = indent + style(label, colour, bold=True)
    inner = indent + "  " if len(indent) < room // 2 else indent
    if value and isinstance(value, dict | list):
        yield start
        if isinstance(value, dict):
            entries = [(f"{key}:", item) for key, item in value.items()]
        else:
            entries = [(f"{number}.", item) for number, item in enumerate(value, 1)]
        for name, item in entries:
            yield from _entry(name, item, inner, room)
        return
    text = as_text(value).replace("\r\n", "\n") or '""'
    lines = [safe(line.expandtabs(4)) for line in text.split("\n")]
    if len(lines) == 1 and width(f"{indent}{label} {lines[0]}") <= room:
        yield f"{start} {lines[0]}"
        return
    yield start
    for line in lines:
        yield from (inner + part for part in wrap(line, room - len(inner)))
