"""Puts the merged file together from the texts of the three versions."""

import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO

from msgspec import UNSET

from goldenspec.core import CONFLICT_KEY, json_text
from goldenspec.core.alignment import common_ends
from goldenspec.core.paths import with_value
from goldenspec.datasets.editing import Document, Entry
from goldenspec.datasets.identity import NONE, Keys
from goldenspec.formats.editor import CannotEdit, Frame, Piece
from goldenspec.io import to_dicts
from goldenspec.model import AnyGolden
from goldenspec.ops.merge.order import MAY_BE_REWORDED, Numbers, Order
from goldenspec.ops.merge.records import Conflict, merge_golden, whole_conflict
from goldenspec.ops.merge.values import Clash, merge_runs, merge_values, three_way

_SIDES = {1: "ours", 2: "theirs"}
_RECORDS = b'"\\u0000"'  # stands for the records in a frame
_LOST = "removed or reworded on both sides, which add different goldens"
_AROUND = "what stands around the goldens is changed in two ways"

_Goldens = Sequence[AnyGolden | None]  # the versions of one, in the order of `Numbers`


class TextMerge:
    """Unless it `combines` two changes to one text, that is a conflict."""

    def __init__(self, versions: Sequence[Document], *, combines: bool) -> None:
        base, ours, theirs = self._versions = versions
        self._combines = combines
        self._order = Order(base.index, ours.index, theirs.index)
        # The result looks as ours does, unless only theirs has given the file a new look.
        restyled = [not side.has_style_of(base) for side in (ours, theirs)]
        takes_theirs = restyled == [False, True] or theirs.is_in_place > ours.is_in_place
        self._host, other = (theirs, ours) if takes_theirs else (ours, theirs)
        self._host.editor.take_columns(base.editor, other.editor)
        # The goldens themselves are needed only where no side's text will do as it stands.
        self._hard = [numbers for numbers in self._order if self._copied(numbers) is None]
        wanted = [list(column) for column in zip(*self._hard, strict=True)] or [[], [], []]
        wanted[0] += self._order.lost
        self._goldens = [
            {number: golden for number, golden, _ in version.index.find(numbers)}
            for version, numbers in zip(versions, wanted, strict=True)
        ]
        self.conflicts: list[Conflict] = []

    def result(self) -> IO[bytes]:
        """Raises DatasetError if it would not read back as it should."""
        frame = self._frame()
        content = self._host.written(self._entries, frame)
        if frame is None:
            marked = Frame(*map(_with_markers, *(each.editor.frame for each in self._versions)))
            content = self._host.joined(lambda: (entry.piece for entry in self._entries()), marked)
            self.conflicts.append(Conflict("", "", _AROUND))
        lost = (self._goldens[0][b] for b in self._order.lost)
        self.conflicts += [whole_conflict(_LOST, golden, None, None) for golden in lost]
        return content

    def _entries(self) -> Iterator[Entry]:
        self.conflicts, hard = [], set(self._hard)
        for numbers in self._order:
            yield from self._merged(numbers) if numbers in hard else self._copied(numbers) or ()

    def _pieces(self, numbers: Numbers) -> list[Piece | None]:
        return [
            None if n == NONE else version.editor.piece(n)
            for version, n in zip(self._versions, numbers, strict=True)
        ]

    def _copied(self, numbers: Numbers) -> list[Entry] | None:
        """The text of a side that has all the changes, or nothing if the golden is deleted."""
        wholes, pieces = self._order.wholes(numbers), self._pieces(numbers)
        if (wanted := three_way(*wholes)) is UNSET or numbers in self._order.doubts:
            return None
        if wanted is None:
            editors = (version.editor for version in self._versions)
            base, kept = (set(e.comments(p)) for e, p in zip(editors, pieces, strict=True) if p)
            return [] if kept <= base else None
        for side in (
            (2, 1) if pieces[0] and pieces[1] and pieces[0].text == pieces[1].text else (1, 2)
        ):
            with suppress(CannotEdit):
                if wholes[side] == wanted:
                    text = self._host.copied(self._versions[side], numbers[side]).piece.text
                    return [Entry(self._keeping_details(pieces, text, side), wanted)]
        return None

    def _merged(self, numbers: Numbers) -> list[Entry]:
        goldens = [found.get(n) for found, n in zip(self._goldens, numbers, strict=True)]
        base, ours, theirs = goldens
        reason = self._order.doubts.get(numbers)
        if not reason and base and not (ours and theirs):
            reason = "deleted in {} and edited in {}".format(
                *(("theirs", "ours") if ours else ("ours", "theirs"))
            )
        if not reason:
            merged = merge_golden(base, ours, theirs) if ours and theirs else ours or theirs
            if isinstance(merged, list):
                self.conflicts += merged
                paths = ", ".join(conflict.path for conflict in merged)
                return self._marked(numbers, goldens, f"{paths} {merged[0].reason}".lstrip())
            assert merged
            for text in self._texts(numbers, goldens, merged):
                with suppress(CannotEdit):
                    return [
                        Entry(
                            self._keeping_details(self._pieces(numbers), text),
                            Keys([merged]).whole(0),
                        )
                    ]
            reason = "its text or its comments are changed in two ways"
        if reason != MAY_BE_REWORDED:
            self.conflicts.append(whole_conflict(reason, *goldens))
        return self._marked(numbers, goldens, reason)

    def _texts(self, numbers: Numbers, goldens: _Goldens, merged: AnyGolden) -> Iterator[bytes]:
        """Ways to write the merged golden: as an edit of either side's text, or as both spliced."""
        pieces = self._pieces(numbers)
        if all(pieces) and not self._combines:
            return
        for side in _SIDES:
            with suppress(CannotEdit):
                if (piece := pieces[side]) and (golden := goldens[side]):
                    yield self._host.edited_text(
                        self._versions[side], piece.text, *to_dicts([golden, merged])
                    )
        if len(texts := [piece.text for piece in pieces if piece]) < 3:
            yield next(self._host.added([merged])).piece.text
        elif spliced := _spliced(*(re.split(rb"(?=[,;\t\n])", text) for text in texts)):
            yield spliced

    def _keeping_details(self, pieces: list[Piece | None], text: bytes, side: int = 0) -> Piece:
        """The text after the merged comments. Raises CannotEdit if it undoes what a side typed."""
        base, ours, theirs = (piece or Piece(b"", b"") for piece in pieces)
        if (lead := _between(base.lead, ours.lead, theirs.lead, by_line=True)) is None:
            raise CannotEdit
        if not (
            side and (ours, theirs)[2 - side].text in (base.text, (ours, theirs)[side - 1].text)
        ):
            editors = (version.editor for version in (*self._versions, self._host))
            was, mine, other, found = (
                Counter(e.details(Piece(b"", each)))
                for e, each in zip(editors, (base.text, ours.text, theirs.text, text), strict=True)
            )
            if any(
                (each - was) - (found - was) or (was - each) - (was - found)
                for each in (mine, other)
            ):
                raise CannotEdit
        own = (ours, theirs)[self._host is self._versions[2]]
        return Piece(lead, text, own.separator)

    def _marked(self, numbers: Numbers, goldens: _Goldens, note: str) -> list[Entry]:
        """Each side's version, whole."""
        entries = []
        for side, name in _SIDES.items():
            if (golden := goldens[side]) and (piece := self._pieces(numbers)[side]):
                marked = with_value(golden, (CONFLICT_KEY,), f"{name}: {note}")
                try:
                    text = self._host.edited_text(
                        self._versions[side], piece.text, *to_dicts([golden, marked])
                    )
                except CannotEdit:
                    text = next(self._host.added([marked])).piece.text
                entries.append(Entry(Piece(piece.lead, text), Keys([marked]).whole(0)))
        return entries

    def _frame(self) -> Frame | None:
        """None if the two sides have changed one part of it in two ways."""
        host = self._host
        if not all(version.is_in_place for version in self._versions[1:]):
            return host.editor.frame
        newline = host.editor.newline
        frames = [
            Frame(*(re.sub(rb"\r\n?|\n", newline, part) for part in version.editor.frame))
            for version in self._versions
        ]
        frames[self._versions.index(host)] = host.editor.frame
        # A comment is a part by itself, as is each key of a JSON wrapper. A title is one part.
        by_line = bool(host.source.format.comment_mark) and self._combines
        head, tail = (_between(*parts, by_line=by_line) for parts in zip(*frames, strict=True))
        if head is not None and tail is not None:
            return Frame(head, tail)
        return self._wrapper(list(map(_RECORDS.join, frames))) if self._combines else None

    def _wrapper(self, texts: list[bytes]) -> Frame | None:
        clashes: list[Clash] = []
        editor, own = self._host.editor, self._versions.index(self._host)
        with suppress(CannotEdit, ValueError):
            base, *_ = values = [json_text.decode(text.removeprefix(BOM_UTF8)) for text in texts]
            merged = merge_values(
                base if type(base) is dict else UNSET, values[1], values[2], (), clashes
            )
            if not clashes:
                return Frame(
                    *editor.edited(texts[own], editor, values[own], merged).split(_RECORDS)
                )
        return None


def _between(base: bytes, ours: bytes, theirs: bytes, *, by_line: bool) -> bytes | None:
    """Merge text that is no record's. Blank lines alone are no reason for a conflict."""
    if (whole := three_way(base, ours, theirs)) is not UNSET:
        return bytes(whole)
    if not (ours + theirs).strip(b" \t\r\n,;"):
        return ours
    return _spliced(_lines(base), _lines(ours), _lines(theirs)) if by_line else None


def _spliced(base: list[bytes], ours: list[bytes], theirs: list[bytes]) -> bytes | None:
    merged = merge_runs(base, ours, theirs, tuple.__add__)
    return None if merged is None else b"".join(merged)


def _lines(text: bytes) -> list[bytes]:
    return text.splitlines(keepends=True)


def _with_markers(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    """As git marks a conflict, so that the file does not load until someone has chosen."""
    if (whole := three_way(base, ours, theirs)) is not UNSET:
        return bytes(whole)
    mine, other = _lines(ours), _lines(theirs)
    start, end = common_ends(mine, other)
    middles = (b"".join(lines[start : len(lines) - end]).rstrip(b"\r\n") for lines in (mine, other))
    before = b"".join(mine[:start]) or b"\n" * (base[:1] == b"]")
    return b"%b<<<<<<< ours\n%b\n=======\n%b\n>>>>>>> theirs\n%b" % (
        before,
        *middles,
        b"".join(mine[len(mine) - end :]),
    )
