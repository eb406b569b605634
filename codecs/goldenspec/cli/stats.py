"""`goldenspec stats`."""

import sys
from collections.abc import Iterator, Mapping
from math import ceil
from typing import Any

import click

from goldenspec.cli.errors import report_failure
from goldenspec.cli.options import (
    ReadingCommand,
    find_files,
    output_option,
    paths_option,
    read_options,
    select_options,
    source,
)
from goldenspec.cli.progress import progress_bar
from goldenspec.cli.terminal import (
    columns,
    pad,
    safe,
    say,
    say_json,
    say_wrapped,
    shorten,
    style,
    wrap,
)
from goldenspec.core import ReadKeywords
from goldenspec.datasets.sources import options_for_each
from goldenspec.ops import stats as statistics
from goldenspec.ops.stats import Distribution, Stats
from goldenspec.problems import DatasetError, MissingExtra, plural

_NAME_WIDTH = 28
_BAR_WIDTH = 16
_MOST_LISTED = 10
_NO_VALUE = "(no value)"
_LEVELS, _PLAIN_LEVELS = " ▁▂▃▄▅▆▇█", " .:-=+*%@"
_REPEATS = {
    "duplicate-golden": "the same golden",
    "duplicate-id": "the same id",
    "conflicting-outputs": "same input, other output",
}


@click.command(cls=ReadingCommand)
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@select_options
@click.option("--by", metavar="PATH", help="Count goldens and their fields for each value of this.")
@paths_option("--mean", "Average the numbers at these paths. True is 1 and false is 0.")
@output_option("full", "json")
@read_options
def stats(
    paths: tuple[str, ...],
    select: dict[str, Any],
    by: str | None,
    mean: list[str] | None,
    output: str,
    read: ReadKeywords,
) -> None:
    """Describe datasets: fields, lengths, tools and sources.

    PATH is a file, a folder, or - with --from. As JSON, one file gives an object, and a folder or
    several files an array of them.

    \b
    Examples:
      goldenspec stats goldens.jsonl
      goldenspec stats goldens.csv --output json
      goldenspec stats goldens.csv --by additional_metadata.topic
      goldenspec stats run.json --by topic --mean success
    """
    if by == "":
        raise click.UsageError("--by needs a path, as in additional_metadata.topic")
    files = find_files(paths, read, only_datasets=False).datasets
    found: list[Stats] = []
    status = 0
    for path, own in zip(files, options_for_each(files, read), strict=True):
        try:
            with progress_bar():
                found.append(statistics.stats(source(path), by=by, mean=mean, **select, **own))
        except (OSError, DatasetError, MissingExtra) as error:
            status = max(status, report_failure(error))
            continue
        if output == "full":
            _print(found[-1], first=len(found) == 1)
    is_one = len(paths) == 1 and files == list(paths)
    if output == "json" and (found or not is_one):
        say_json(found[0] if is_one else found)
    sys.exit(status)


def _print(stats: Stats, *, first: bool) -> None:
    if not first:
        say()
    goldens = plural(stats.count, f"{stats.kind or ''} golden".strip())
    say_wrapped(f"{style(safe(stats.file or '<data>'), bold=True)}: {goldens}")
    if not stats.count:
        return
    for line in _sections(stats):
        say(line.rstrip())
    if absent := [name for name, count in stats.coverage.items() if not count]:
        say()
        say_wrapped(f"{style('In no golden:', bold=True)} {', '.join(absent)}", indent="  ")
    say()
    say(style("Fingerprint", bold=True))
    say(f"  {stats.fingerprint}")


def _sections(stats: Stats) -> Iterator[str]:
    """What the options ask for comes first."""
    yield from _means(stats)
    yield from _groups(stats)
    used = {name: count for name, count in stats.coverage.items() if count}
    yield from _counts("Fields", "goldens", used, stats.count, most=len(used))
    yield from _counts("Unknown keys", "goldens", stats.unknown_keys, stats.count)
    yield from _distributions("Characters in a text", stats.lengths)
    yield from _distributions("Items in a list", stats.sizes)
    yield from _counts("Turns", "turns", stats.roles)
    for field, names in stats.tools.items():
        yield from _counts(f"Tools in {field}", "calls", names)
    yield from _counts("Sources", "mentions", stats.sources)
    repeats = {label: stats.duplicates[code] for code, label in _REPEATS.items()}
    yield from _counts("Duplicates", "goldens", repeats, stats.count)


def _means(stats: Stats) -> Iterator[str]:
    for path, overall in stats.means.items():
        yield ""
        yield style(safe(f"Mean of {path}" + (f", by {stats.by}" if stats.by else "")), bold=True)
        rows = [(group.value or _NO_VALUE, group.means[path]) for group in stats.groups]
        for name, mean in [*rows, ("(all)", overall)]:
            yield f"{_name(name)}{_mean(mean.value):>11}  of {plural(mean.count, 'value')}"


def _mean(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.3f}" if not value or 0.01 <= abs(value) < 10**9 else f"{value:.3g}"


def _groups(stats: Stats) -> Iterator[str]:
    """Each group's size, and below it the coverage of the fields that only some goldens have."""
    if stats.by is None:
        return
    uneven = [name for name, count in stats.coverage.items() if 0 < count < stats.count]
    yield from _counts_heading(f"By {stats.by}", "goldens")
    for group in stats.groups:
        yield _count(group.value or _NO_VALUE, group.count, stats.count)
        shares = (f"{name} {_percent(group.coverage[name], group.count)}" for name in uneven)
        for line in wrap(", ".join(shares), columns(sys.stdout) - 4) if uneven else ():
            yield style(f"    {line}", dim=True)


def _counts(
    title: str, unit: str, counts: Mapping[str, int], total: int = 0, most: int = _MOST_LISTED
) -> Iterator[str]:
    if not counts:
        return
    total = total or sum(counts.values())
    yield from _counts_heading(title, unit)
    for name, count in list(counts.items())[:most]:
        yield _count(name, count, total)
    if len(counts) > most:
        yield f"  and {len(counts) - most:,} more"


def _counts_heading(title: str, unit: str) -> list[str]:
    room = _name_width() + 2
    return ["", style(f"{pad(shorten(safe(title), room), room)}{unit:>11}", bold=True)]


def _count(name: str, count: int, total: int) -> str:
    figures = f"{count:>11,} {_percent(count, total):>4}  "
    room = columns(sys.stdout) - len(figures) - 2
    bar_width = min(_BAR_WIDTH, room - _name_width())
    return _name(name) + figures + style(_levels()[-1] * ceil(count * bar_width / total), "cyan")


def _distributions(title: str, distributions: Mapping[str, Distribution]) -> Iterator[str]:
    if not distributions:
        return
    yield ""
    heads = "".join(f"{head:>8}" for head in ("min", "median", "p95", "max"))
    yield style(f"{title:<{_name_width() + 2}}{heads}  min to max", bold=True)
    for name, d in distributions.items():
        figures = "".join(f" {_figure(figure):>7}" for figure in (d.min, d.median, d.p95, d.max))
        levels, tallest = _levels(), max(d.histogram)
        bars = "".join(levels[ceil(n * (len(levels) - 1) / tallest)] for n in d.histogram)
        yield f"{_name(name)}{figures}  {style(bars, 'cyan')}"


def _figure(number: int) -> str:
    return f"{number:,}" if number < 10**6 else f"{number / 10**6:.1f}M"


def _percent(count: int, total: int) -> str:
    """A share is never rounded up to 100% or down to 0%."""
    percent = round(100 * count / total)
    if 0 < count < total and percent in (0, 100):
        return ">99%" if percent else "<1%"
    return f"{percent}%"


def _name(name: str) -> str:
    return f"  {pad(shorten(safe(name), _name_width()), _name_width())}"


def _name_width() -> int:
    """In a narrow window, names give way to the figures."""
    return min(_NAME_WIDTH, columns(sys.stdout) - 20)


def _levels() -> str:
    return _LEVELS if safe(_LEVELS) == _LEVELS else _PLAIN_LEVELS
