"""Merges what stands outside the records: comments, a title, and a wrapper's keys."""

import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from msgspec import UNSET

from goldenspec.core import json_text
from goldenspec.core.alignment import common_ends
from goldenspec.formats.editor import CannotEdit, Editor, Frame
from goldenspec.ops.merge.order import Numbers, Order
from goldenspec.ops.merge.values import Clash, merge_runs, merge_values, three_way

_RECORDS = b'"\\u0000"'  # stands for the records inside a JSON wrapper


def merge_frames(editors: Sequence[Editor], host: Editor, *, by_line: bool) -> Frame | None:
    """Merge the text around the records, or return None if both sides changed one part of it.

    With `by_line`, which is for comments, each line is a part. Each key of a JSON wrapper is a part
    too, and a title is a single part.
    """
    frames = [
        Frame(*(re.sub(rb"\r\n?|\n", host.newline, part) for part in editor.frame))
        for editor in editors
    ]
    own = editors.index(host)
    frames[own] = host.frame
    head, tail = (merge_gap(*parts, by_line=by_line) for parts in zip(*frames, strict=True))
    if head is not None and tail is not None:
        return Frame(head, tail)
    texts = list(map(_RECORDS.join, frames))
    clashes: list[Clash] = []
    with suppress(CannotEdit, ValueError):
        base, ours, theirs = values = [json_text.decode(t.removeprefix(BOM_UTF8)) for t in texts]
        merged = merge_values(base if type(base) is dict else UNSET, ours, theirs, (), clashes)
        if not clashes:
            return Frame(*host.edited(texts[own], host, values[own], merged).split(_RECORDS))
    return None


def merge_gap(base: bytes, ours: bytes, theirs: bytes, *, by_line: bool) -> bytes | None:
    """Merge text outside the records, or return None. Blank lines alone never conflict."""
    if (whole := three_way(base, ours, theirs)) is not UNSET:
        return bytes(whole)
    if not (ours + theirs).strip(b" \t\r\n,;"):
        return ours
    lines = merge_runs(_lines(base), _lines(ours), _lines(theirs), tuple.__add__)
    return b"".join(lines) if by_line and lines is not None else None


def place_comments(
    editors: Sequence[Editor], host: Editor, order: Order
) -> tuple[Frame, dict[Numbers, bytes]] | None:
    """Merge comments and goldens as lines. Return the frame, and the lines above each golden.

    A comment may be a heading for many goldens, so it keeps its own place among them. Returns None
    if the merge fails, repeats a golden or misplaces a comment. The caller then keeps each comment
    with the golden below it.
    """
    if any(editor.separator != host.newline or not editor.size for editor in editors):
        return None
    steps = list(order)
    sequences: list[list[Any]] = []
    for side, editor in enumerate(editors):
        named = {numbers[side]: numbers for numbers in steps}
        sequences.append(_lines(editor.frame.head))
        for number in range(editor.size):
            sequences[-1] += [*_lines(editor.piece(number).lead), named.get(number, number)]
        sequences[-1] += _lines(editor.frame.tail.removeprefix(host.newline))
    merged = merge_runs(sequences[0], sequences[1], sequences[2], tuple.__add__)
    heading = set.intersection(*(set(_lines(editor.frame.head)) for editor in editors))
    if merged is None or _misplaces_comment([*sequences, merged], heading):
        return None
    leads: dict[Numbers, bytes] = {}
    above: list[bytes] = []
    for item in merged:
        if type(item) is bytes:
            above.append(item)
        elif item in leads:
            return None
        else:
            leads[item], above = b"".join(above), []
    kept = {numbers for numbers in steps if order.merged(numbers) is not None}
    if not leads or leads.keys() != kept:
        return None
    head, leads[next(iter(leads))] = leads[next(iter(leads))], b""
    tail = host.newline * bool(above or host.frame.tail) + b"".join(above)
    return Frame(head, tail), leads


def _misplaces_comment(versions: list[list[Any]], heading: set[bytes]) -> bool:
    """Whether a deleted comment is back, or a new one stands above another golden than it did."""
    base, ours, theirs, result = (list(_comments_above(each, heading)) for each in versions)
    was, *sides, now = (Counter(line for line, _ in each) for each in (base, ours, theirs, result))
    if any(now[line] > side[line] < was[line] for side in sides for line in was):
        return True
    had_one = {below for _, below in base}  # a new comment above these may be a reworded heading
    new = {(line, below) for line, below in ours + theirs if now[line] > was[line]}
    return any(below not in had_one for _, below in new - set(result))


def _comments_above(sequence: list[Any], heading: set[bytes]) -> Iterator[tuple[bytes, Any]]:
    """Each comment, with the golden below it."""
    below = None
    for item in reversed(sequence):
        if type(item) is not bytes:
            below = item
        elif item.strip() and item not in heading:
            yield item.strip(), below


def has_moved_heading(editors: Sequence[Editor]) -> bool:
    """Whether a comment at the top of only one side is above a golden in some version."""
    ours, theirs = (set(_lines(editor.frame.head)) for editor in editors[1:])
    doubtful = {line for line in ours ^ theirs if line.strip()}
    leads = (each.piece(number).lead for each in editors for number in range(each.size))
    return bool(doubtful) and not all(doubtful.isdisjoint(_lines(lead)) for lead in leads)


def with_markers(ours: bytes, theirs: bytes) -> bytes:
    """Both texts with git's conflict markers, so that the file does not load until it is fixed."""
    if ours == theirs:
        return ours
    mine, other = _lines(ours), _lines(theirs)
    start, end = common_ends(mine, other)
    first, second = (b"".join(lines[start : len(lines) - end]).rstrip() for lines in (mine, other))
    before = b"".join(mine[:start]) or b"\n" * ours.startswith(b"]")
    marked = b"<<<<<<< ours\n%b\n=======\n%b\n>>>>>>> theirs\n" % (first, second)
    return before + marked + b"".join(mine[len(mine) - end :])


def _lines(text: bytes) -> list[bytes]:
    return text.splitlines(keepends=True)
