"""Shows the changes between two datasets, to people and to programs."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import UNSET

from goldenspec.cli.terminal import safe, say, say_wrapped, style
from goldenspec.cli.widths import shorten
from goldenspec.io import to_dicts
from goldenspec.ops.diff import Change, Version
from goldenspec.ops.field_changes import FieldChange, Words, field_changes
from goldenspec.ops.roles import question_field, question_of

_MARKS = {
    "added": ("+", "green"),
    "removed": ("-", "red"),
    "changed": ("~", "yellow"),
    "moved": (">", "cyan"),
}
_CONTEXT = 40  # characters of unchanged text on each side of a change
_LONGEST_LABEL = 40
_LOOKS_LIKE_A_MARK = re.compile(r"\[(?=-)|(?<=-)\]|\{(?=\+)|(?<=\+)\}")


def print_changes(changes: Sequence[Change], *, details: bool) -> None:
    records = _whole_records(changes) if details else {}
    for index, change in enumerate(changes):
        mark, colour = _MARKS[change.kind]
        title = style(f"{mark} {change.kind}", colour, bold=True)
        say_wrapped(f"{title} {_label(change)} {style(f'({_where(change)})', dim=True)}")
        if details:
            whole = records.get(index)
            for line in _record_lines(whole, colour) if whole else map(_field_line, change.fields):
                say_wrapped(f"    {line}", indent=" " * 8)


def summary(changes: Sequence[Change]) -> str:
    counts = tally(changes)
    return ", ".join(f"{n:,} {kind}" for kind, n in counts.items() if n) + "."


def tally(changes: Sequence[Change]) -> dict[str, int]:
    counts: Counter[str] = Counter(change.kind for change in changes)
    counts["moved"] = sum(change.moved for change in changes)
    return {kind: counts[kind] for kind in _MARKS}


def for_programs(changes: Sequence[Change]) -> list[dict[str, Any]]:
    olds, news = (_plain([getattr(c, side) for c in changes]) for side in ("old", "new"))
    return [
        msgspec.structs.asdict(change)
        | {"old": old, "new": new, "fields": list(map(_plain_field, change.fields))}
        for change, old, new in zip(changes, olds, news, strict=True)
    ]


def _plain(versions: Sequence[Version | None]) -> list[dict[str, Any] | None]:
    records = iter(to_dicts([version.golden for version in versions if version]))
    return [
        {"record": v.record, "line": v.line, "golden": next(records)} if v else None
        for v in versions
    ]


def _plain_field(field: FieldChange) -> dict[str, Any]:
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
    golden = _latest(change).golden
    labels = {"id": golden.id, "name": golden.name}
    field = next(filter(labels.get, labels), question_field(golden))
    return f'{field} "{shorten(safe(labels.get(field) or question_of(golden)), _LONGEST_LABEL)}"'


def _where(change: Change) -> str:
    if change.moved and change.old and change.new:
        return f"{'moved ' * (change.kind != 'moved')}{_place(change.old)} -> {_place(change.new)}"
    return f"{'was ' * (change.new is None)}{_place(_latest(change))}"


def _place(version: Version) -> str:
    return f"goldens[{version.record}]" if version.line is None else f"line {version.line}"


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


def print_names(old: str, new: str) -> None:
    say(style(f"--- {safe(old)}", bold=True))
    say(style(f"+++ {safe(new)}", bold=True))
