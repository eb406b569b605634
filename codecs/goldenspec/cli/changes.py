"""The changes between two datasets, as text, Markdown or JSON."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import UNSET

from goldenspec.cli.terminal import safe, say, say_json, say_wrapped, shorten, style
from goldenspec.core.placeholders import as_names
from goldenspec.datasets.fields import label_of, question_field, question_of
from goldenspec.io import to_dicts
from goldenspec.ops.diff import Change, FieldChange, Version, Words, field_changes
from goldenspec.problems import plural

_MARKS = {
    "added": ("+", "green"),
    "removed": ("-", "red"),
    "changed": ("~", "yellow"),
    "moved": (">", "cyan"),
}
_CONTEXT = 40  # characters of unchanged text on each side of a change
_LONGEST_RUN = 1_000_000  # characters of changed text that are shown in full
_LONGEST_LABEL = 40
_LONGEST_QUESTION = 60
_LONGEST_VALUE = 100  # of one that is added or removed whole
_LONGEST_MARKDOWN_LINE = 1000
_LONGEST_MARKDOWN = 60_000  # bytes. GitHub refuses a comment of more than 65,536 characters
_LOOKS_LIKE_A_MARK = re.compile(r"\[(?=-)|(?<=-)\]|\{(?=\+)|(?<=\+)\}")


def print_changes(changes: list[Change], names: tuple[str, ...], output: str) -> None:
    if output == "json":
        plain = _json_changes(changes)
        say_json({"old": names[0], "new": names[1], **_tally(changes), "changes": plain})
    elif output == "markdown":
        _print_markdown(changes, names)
    else:
        _print_text(changes, details=output == "full")


def _print_text(changes: Sequence[Change], *, details: bool) -> None:
    records = _whole_records(changes) if details else {}
    for index, change in enumerate(changes):
        mark, colour = _MARKS[change.kind]
        title = style(f"{mark} {change.kind}", colour, bold=True)
        label = " ".join(f'{field} "{text}"' for field, text in _label(change))
        say_wrapped(f"{title} {label} {style(f'({_where(change)})', dim=True)}")
        if details:
            whole = (f"{path}: {style(text, colour)}" for path, text in _values(records.get(index)))
            for line in (*whole, *map(_field_line, change.fields)):
                say_wrapped(f"    {line}", indent=" " * 8)
    if details:
        say(style(_summary(changes), bold=True))


def _print_markdown(changes: Sequence[Change], names: Sequence[str]) -> None:
    """All of a dataset's text is in code, where nothing is HTML, a link, an image or a mention."""
    say(f"**{_summary(changes)}** From {_code(safe(names[0]))} to {_code(safe(names[1]))}.")
    records, room = _whole_records(changes), _LONGEST_MARKDOWN
    for index, change in enumerate(changes):
        label = " ".join(_code(text) for _, text in _label(change))
        lines = ["", f"**{change.kind.title()}** {label} ({_code(_where(change))})"]
        mark, _ = _MARKS[change.kind]
        values = [f"{mark} {path}: {text}" for path, text in _values(records.get(index))]
        values += (line for field in change.fields for line in _old_and_new(field))
        if values:  # each starts with its mark, so none can close the block
            cut = (shorten(line, _LONGEST_MARKDOWN_LINE) for line in values)
            lines += ["", "```diff", *cut, "```"]
        room -= sum(len(line.encode()) + 1 for line in lines)
        if room < 0:
            say(f"\nAnd {plural(len(changes) - index, 'more change')}, which would not fit here.")
            return
        for line in lines:
            say(line)


def _code(text: str) -> str:
    """A code span, for text of one line. It ends only at as many backticks as it starts with."""
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text or not text else f"`{text}`"


def _old_and_new(field: FieldChange) -> Iterator[str]:
    runs = list(_shown_runs(field.words or []))
    for mark, kind, value in ("-", "removed", field.old), ("+", "added", field.new):
        if value is not UNSET:
            kept = (text for run, text in runs if run in ("same", kind))
            yield f"{mark} {safe(field.path)}: {''.join(kept) if runs else _short(value)}"


def _summary(changes: Sequence[Change]) -> str:
    counts = ", ".join(f"{n:,} {kind}" for kind, n in _tally(changes).items() if n)
    return f"{counts}." if changes else "The goldens are the same."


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


def _where(change: Change) -> str:
    if change.moved and change.old and change.new:
        move = f"{_location(change.old)} -> {_location(change.new)}"
        return move if change.kind == "moved" else f"moved {move}"
    location = _location(_latest(change))
    return location if change.new else f"was {location}"


def _location(version: Version) -> str:
    where = f"goldens[{version.record}]" if version.line is None else f"line {version.line}"
    return safe(", ".join([*_place(version).values(), where]))


def _label(change: Change) -> list[tuple[str, str]]:
    """The golden's id or name, if it has one, and its question: each a field and its text."""
    golden = _latest(change).golden
    field, text = label_of(golden)
    question = (
        question_field(golden),
        shorten(safe(as_names(question_of(golden))), _LONGEST_QUESTION),
    )
    named = field, shorten(safe(text), _LONGEST_LABEL)
    return [question] if field == question[0] else [named, question]


def _values(record: dict[str, Any] | None) -> Iterator[tuple[str, str]]:
    for field in field_changes({}, record or {}):
        yield safe(field.path), _short(field.new)


def _field_line(field: FieldChange) -> str:
    if words := field.words:
        runs = ((kind, _LOOKS_LIKE_A_MARK.sub(r"\\\g<0>", t)) for kind, t in _shown_runs(words))
        text = "".join(text if kind == "same" else _marked(kind, text) for kind, text in runs)
    else:
        sides = ("removed", field.old), ("added", field.new)
        text = "".join(_marked(kind, _short(side)) for kind, side in sides if side is not UNSET)
    return f"{safe(field.path)}: {text}"


def _shown_runs(words: Words) -> Iterator[tuple[str, str]]:
    for index, (kind, text) in enumerate(words):
        if kind == "same":
            text = _elided(text, start=index > 0, end=index < len(words) - 1)
        elif len(text) > _LONGEST_RUN:
            text = f"{text[:_CONTEXT]} ... ({len(text):,} characters) ... {text[-_CONTEXT:]}"
        # Doubled, a backslash cannot be taken for an escape, such as that of a line break.
        yield kind, safe(text.replace("\\", "\\\\"))


def _elided(text: str, *, start: bool, end: bool) -> str:
    """Keep the start or end, or both, of long text that has not changed."""
    if len(text) <= _CONTEXT * (start + end + 0.5):
        return text
    first, last = text[:_CONTEXT], text[-_CONTEXT:]
    first, last = first.rpartition(" ")[0] or first, last.partition(" ")[2] or last
    return f"{first + ' ' if start else ''}...{' ' + last if end else ''}"


def _marked(kind: str, text: str) -> str:
    return style(f"[-{text}-]", "red") if kind == "removed" else style(f"{{+{text}+}}", "green")


def _short(value: Any) -> str:
    text = msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
    if len(text) <= _LONGEST_VALUE + _CONTEXT:
        return safe(text)
    return f"{safe(text[:_LONGEST_VALUE])}... ({len(text):,} characters)"
