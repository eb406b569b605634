"""`goldenspec diff`, and its changes as text or JSON."""

import filecmp
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import click
import msgspec
from msgspec import UNSET

from goldenspec.cli.errors import report_failure
from goldenspec.cli.options import output_option, read_options, require_one_stdin, source
from goldenspec.cli.progress import progress_bar
from goldenspec.cli.settings import settings
from goldenspec.cli.terminal import safe, say, say_json, say_wrapped, shorten, style, wants_colour
from goldenspec.core import ReadKeywords
from goldenspec.datasets.editing import Document
from goldenspec.datasets.fields import label_of
from goldenspec.datasets.overwriting import is_dataset
from goldenspec.datasets.sources import Source, options_for_each
from goldenspec.io import to_dicts
from goldenspec.ops.diff import (
    Change,
    FieldChange,
    Side,
    Version,
    Words,
    compare,
    field_changes,
)
from goldenspec.problems import DatasetError, MissingExtra

_MARKS = {
    "added": ("+", "green"),
    "removed": ("-", "red"),
    "changed": ("~", "yellow"),
    "moved": (">", "cyan"),
}
_CONTEXT = 40  # characters of unchanged text on each side of a change
_LONGEST_RUN = 1_000_000  # characters of changed text that are shown in full
_LONGEST_LABEL = 40
_LOOKS_LIKE_A_MARK = re.compile(r"\[(?=-)|(?<=-)\]|\{(?=\+)|(?<=\+)\}")

_NO_FILE = ("/dev/null", os.devnull)  # git gives the first on every system
_Side = tuple[str, str | None]  # a file, and the name to know it by


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="OLD NEW")
@click.option("--ignore-order", is_flag=True, help="Do not count a move as a change.")
@output_option("full", "concise", "json")
@click.option("--git", is_flag=True, help="Be git's diff driver: take its arguments, exit with 0.")
@read_options
def diff(
    files: tuple[str, ...], ignore_order: bool, output: str, git: bool, read: ReadKeywords
) -> None:
    """Compare two datasets by meaning, in any formats.

    Each is a file or a folder. Goldens are matched by id, or else by what they ask. Exits
    with 1 if the two differ. After goldenspec init, git diff runs this for you.

    \b
    Examples:
      goldenspec diff old.csv new.jsonl
    """
    if git or (len(files) in (7, 9) and _is_mode(files[3]) and _is_mode(files[6])):
        _run_for_git(files, read, ignore_order, output)
        return
    if len(files) != 2:
        raise click.UsageError("give two files, as in: goldenspec diff old.csv new.jsonl")
    require_one_stdin(files)
    changes = _compare((files[0], None), (files[1], None), read, ignore_order)
    if output == "full" and changes:
        _print_names(*files)
    print_changes(changes, files, output)
    sys.exit(int(bool(changes)))


def _is_mode(argument: str) -> bool:
    return argument == "." or (len(argument) == 6 and argument.isdigit())


def _run_for_git(
    arguments: tuple[str, ...], read: ReadKeywords, ignore_order: bool, output: str
) -> None:
    """Git gives up on the remaining files if its driver fails, so this one never does."""
    if len(arguments) == 1:
        say(f"* Unmerged path {safe(arguments[0])}")
        return
    if len(arguments) not in (7, 8, 9):
        raise click.UsageError("--git is for git to run; set it up with goldenspec init")
    old_name, old_file, new_file = arguments[0], arguments[1], arguments[4]
    new_name = arguments[7] if len(arguments) > 7 else old_name
    names = (
        old_file if old_file in _NO_FILE else f"a/{old_name}",
        new_file if new_file in _NO_FILE else f"b/{new_name}",
    )
    sides = [
        (f if f in _NO_FILE else os.path.abspath(f), name)
        for f, name in zip((old_file, new_file), names, strict=True)
    ]
    if output != "json":
        _print_names(*names)
        if "." not in (modes := (arguments[3], arguments[6])) and modes[0] != modes[1]:
            say(f"old mode {safe(modes[0])}\nnew mode {safe(modes[1])}")
    try:
        if any(_is_dataset(file, name, read) for file, name in sides):
            changes = _compare(sides[0], sides[1], read, ignore_order)
            print_changes(changes, names, output)
            if output == "json":
                return
            old, new = (_outside(*side, read) for side in sides)
            # With no other change to show, a comment may have moved.
            if old == new and (
                changes or not old or filecmp.cmp(old_file, new_file, shallow=False)
            ):
                return
            say(style("The text around the goldens differs too:", bold=True))
    except BrokenPipeError:
        raise
    except (DatasetError, OSError, MissingExtra) as error:
        report_failure(error)
    _print_gits_own(sides[0][0], sides[1][0])


def _is_dataset(file: str, name: str, read: ReadKeywords) -> bool:
    if file in _NO_FILE:
        return False
    with Source(file, read, name) as version:
        return is_dataset(version.reading())


def _outside(file: str, name: str, read: ReadKeywords) -> tuple[bytes, ...]:
    """What a text file has besides its goldens: a title, a wrapper's keys, and comments."""
    if file in _NO_FILE:
        return ()
    with Source(file, read, name) as version:
        is_dataset(reading := version.reading())
        if all(problem.code != "outside-data" for problem in reading.report.problems()):
            return ()
        with Document(version, None) as document:
            editor = document.editor
            comments = (c for n in range(editor.size) for c in editor.details(editor.piece(n)))
            return (*map(bytes.strip, editor.frame), *comments)


def _print_gits_own(old: str, new: str) -> None:
    """From the first hunk on, since git's heading would name its temporary files."""
    import subprocess

    colour = "--color=always" if wants_colour(sys.stdout) else "--color=never"
    command = ["git", "diff", "--no-index", "--no-ext-diff", colour, "--", old, new]
    text = subprocess.run(command, stdout=subprocess.PIPE).stdout
    hunks = re.search(rb"(?ms)^(?:\x1b\[[0-9;]*m)?@@ .*", text)
    sys.stdout.flush()
    sys.stdout.buffer.write(
        hunks[0] if hunks else b"Binary files differ\n" * (b"\nBinary " in text)
    )


def _compare(old: _Side, new: _Side, read: ReadKeywords, ignore_order: bool) -> list[Change]:
    names = [name or file for file, name in (old, new) if file not in _NO_FILE]
    own = iter(options_for_each(names, read))
    with progress_bar(), ExitStack() as cleanup:
        sides = [
            Side(cleanup, [], {})
            if file in _NO_FILE
            else Side(cleanup, source(file), next(own), name, settings().excludes)
            for file, name in (old, new)
        ]
        return compare(sides[0], sides[1], ignore_order=ignore_order)


def print_changes(changes: list[Change], names: tuple[str, ...], output: str) -> None:
    if output == "json":
        plain = _json_changes(changes)
        say_json({"old": names[0], "new": names[1], **_tally(changes), "changes": plain})
        return
    _print_changes(changes, details=output == "full")
    if output == "full":
        say(style(_summary(changes) if changes else "The goldens are the same.", bold=True))


def _print_changes(changes: Sequence[Change], *, details: bool) -> None:
    records = _whole_records(changes) if details else {}
    for index, change in enumerate(changes):
        mark, colour = _MARKS[change.kind]
        title = style(f"{mark} {change.kind}", colour, bold=True)
        say_wrapped(f"{title} {_label(change)} {style(f'({_where(change)})', dim=True)}")
        if details:
            whole = records.get(index)
            lines = _record_lines(whole, colour) if whole else map(_field_line, change.fields)
            for line in lines:
                say_wrapped(f"    {line}", indent=" " * 8)


def _summary(changes: Sequence[Change]) -> str:
    counts = _tally(changes)
    return ", ".join(f"{n:,} {kind}" for kind, n in counts.items() if n) + "."


def _tally(changes: Sequence[Change]) -> dict[str, int]:
    counts: Counter[str] = Counter(change.kind for change in changes)
    counts["moved"] = sum(change.moved for change in changes)
    return {kind: counts[kind] for kind in _MARKS}


def _json_changes(changes: Sequence[Change]) -> list[dict[str, Any]]:
    olds, news = (_json_versions([getattr(c, side) for c in changes]) for side in ("old", "new"))
    return [
        msgspec.structs.asdict(change)
        | {"old": old, "new": new, "fields": list(map(_json_field, change.fields))}
        for change, old, new in zip(changes, olds, news, strict=True)
    ]


def _json_versions(versions: Sequence[Version | None]) -> list[dict[str, Any] | None]:
    records = iter(to_dicts([version.golden for version in versions if version]))
    return [
        {"record": v.record, "line": v.line, **_place(v), "golden": next(records)} if v else None
        for v in versions
    ]


def _place(version: Version) -> dict[str, str]:
    """The file in a folder, and the sheet among several, that a golden is from."""
    place = {"file": version.file, "sheet": version.sheet}
    return {key: name for key, name in place.items() if name is not None}


def _json_field(field: FieldChange) -> dict[str, Any]:
    plain: dict[str, Any] = msgspec.to_builtins(field)
    return plain | {"words": words} if (words := field.words) else plain


def _whole_records(changes: Sequence[Change]) -> dict[int, dict[str, Any]]:
    records: dict[int, dict[str, Any]] = {}
    for kind in ("added", "removed"):  # apart, as the two datasets may be of different kinds
        goldens = {i: _latest(c).golden for i, c in enumerate(changes) if c.kind == kind}
        records |= zip(goldens, to_dicts(list(goldens.values())), strict=True)
    return records


def _latest(change: Change) -> Version:
    version = change.new or change.old
    assert version is not None
    return version


def _label(change: Change) -> str:
    field, text = label_of(_latest(change).golden)
    return f'{field} "{shorten(safe(text), _LONGEST_LABEL)}"'


def _where(change: Change) -> str:
    if change.moved and change.old and change.new:
        move = f"{_location(change.old)} -> {_location(change.new)}"
        return move if change.kind == "moved" else f"moved {move}"
    location = _location(_latest(change))
    return location if change.new else f"was {location}"


def _location(version: Version) -> str:
    where = f"goldens[{version.record}]" if version.line is None else f"line {version.line}"
    return safe(", ".join([*_place(version).values(), where]))


def _record_lines(record: dict[str, Any], colour: str) -> Iterator[str]:
    for field in field_changes({}, record):
        yield f"{safe(field.path)}: {style(_as_json(field.new), colour)}"


def _field_line(field: FieldChange) -> str:
    if words := field.words:
        text = "".join(_word_runs(words))
    else:
        sides = ("removed", field.old), ("added", field.new)
        text = "".join(_marked(kind, _as_json(side)) for kind, side in sides if side is not UNSET)
    return f"{safe(field.path)}: {text}"


def _word_runs(words: Words) -> Iterator[str]:
    for index, (kind, text) in enumerate(words):
        if kind == "same":
            text = _elided(text, start=index > 0, end=index < len(words) - 1)
        elif len(text) > _LONGEST_RUN:
            text = f"{text[:_CONTEXT]} ... ({len(text):,} characters) ... {text[-_CONTEXT:]}"
        # Doubled, a backslash cannot be taken for an escape, such as that of a line break.
        text = _LOOKS_LIKE_A_MARK.sub(r"\\\g<0>", safe(text.replace("\\", "\\\\")))
        yield text if kind == "same" else _marked(kind, text)


def _elided(text: str, *, start: bool, end: bool) -> str:
    """Keep the start or end, or both, of long text that has not changed."""
    if len(text) <= _CONTEXT * (start + end + 0.5):
        return text
    first, last = text[:_CONTEXT], text[-_CONTEXT:]
    first, last = first.rpartition(" ")[0] or first, last.partition(" ")[2] or last
    return f"{first + ' ' if start else ''}...{' ' + last if end else ''}"


def _marked(kind: str, text: str) -> str:
    return style(f"[-{text}-]", "red") if kind == "removed" else style(f"{{+{text}+}}", "green")


def _as_json(value: Any) -> str:
    return safe(msgspec.json.format(msgspec.json.encode(value), indent=0).decode())


def _print_names(old: str, new: str) -> None:
    say(style(f"--- {safe(old)}", bold=True))
    say(style(f"+++ {safe(new)}", bold=True))
