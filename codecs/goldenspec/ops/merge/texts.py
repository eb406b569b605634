"""Puts the merged file together from the texts of the three versions."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO, NamedTuple

from msgspec import UNSET

from goldenspec.core import CONFLICT_KEY
from goldenspec.core.paths import with_value
from goldenspec.datasets.editing import Document, Entry
from goldenspec.datasets.identity import NONE, Keys
from goldenspec.formats.editor import CannotEdit, Frame, Piece
from goldenspec.io import to_dicts
from goldenspec.model import AnyGolden
from goldenspec.ops.merge.frames import merge_frames, merge_gap, spliced, with_markers
from goldenspec.ops.merge.order import MAY_BE_REWORDED, Numbers, Order
from goldenspec.ops.merge.records import Conflict, merge_golden, whole_conflict
from goldenspec.ops.merge.values import three_way

_ABSENT = Piece(b"", b"")
_LOST = "removed or reworded on both sides, which add different goldens"
_AROUND = "what stands around the goldens is changed in two ways"


class _Record(NamedTuple):
    """One golden as one version of the file has it. `keys` is None if it has not."""

    document: Document
    number: int
    keys: tuple[int, int] | None
    piece: Piece

    def details(self) -> Counter[bytes]:
        return Counter(self.document.editor.details(self.piece._replace(lead=b"")))


class TextMerge:
    """Unless it `combines` two changes to one text, they are a conflict."""

    def __init__(self, versions: Sequence[Document], *, combines: bool) -> None:
        base, ours, theirs = self._versions = versions
        self._combines = combines
        self._order = Order(base.index, ours.index, theirs.index)
        # The result looks as ours does, unless only theirs has given the file a new look.
        is_restyled = ours.has_style_of(base) and not theirs.has_style_of(base)
        takes_theirs = is_restyled or theirs.is_in_place > ours.is_in_place
        self._host, other = (theirs, ours) if takes_theirs else (ours, theirs)
        self._host.editor.take_columns(base.editor, other.editor)
        self.conflicts: list[Conflict] = []
        self._goldens: dict[Document, dict[int, AnyGolden]] = {}

    def result(self) -> IO[bytes]:
        """Raises DatasetError if it would not read back as it should."""
        host, editors = self._host, [version.editor for version in self._versions]
        frame: Frame | None = host.editor.frame
        if all(version.is_in_place for version in self._versions[1:]):
            by_line = bool(host.source.format.comment_mark) and self._combines
            frame = merge_frames(editors, host.editor, by_line=by_line)
        self._fetch_goldens()
        content = host.written(self._entries, frame)
        if frame is None:
            marked = Frame(*map(with_markers, *(editor.frame for editor in editors)))
            content = host.joined(lambda: (entry.piece for entry in self._entries()), marked)
            self.conflicts.append(Conflict("", "", _AROUND))
        lost = (self._goldens[self._versions[0]][number] for number in self._order.lost)
        self.conflicts += [whole_conflict(_LOST, golden, None, None) for golden in lost]
        return content

    def _fetch_goldens(self) -> None:
        """Read, in one pass, those for which no side's text will do as it stands."""
        order = self._order
        changed = (n for n in order if len(set(order.wholes(n))) > 1)
        wanted = [numbers for numbers in changed if self._copied(numbers) is None]
        wanted += [(number, NONE, NONE) for number in order.lost]
        for side, version in enumerate(self._versions):
            found = version.index.find(numbers[side] for numbers in wanted)
            self._goldens[version] = {number: golden for number, golden, _ in found}

    def _golden(self, record: _Record) -> AnyGolden | None:
        document, number, _, _ = record
        found = (golden for _, golden, _ in document.index.find([number]))
        return self._goldens[document].get(number) or next(found, None)

    def _records(self, numbers: Numbers) -> list[_Record]:
        return [
            _Record(each, n, each.index.whole(n), _ABSENT if n == NONE else each.editor.piece(n))
            for each, n in zip(self._versions, numbers, strict=True)
        ]

    def _entries(self) -> Iterator[Entry]:
        self.conflicts = []
        for numbers in self._order:
            copied = self._copied(numbers)
            yield from self._merged(numbers) if copied is None else copied

    def _copied(self, numbers: Numbers) -> list[Entry] | None:
        """The text of a side that has all the changes, or nothing if the golden is deleted."""
        base, ours, theirs = records = self._records(numbers)
        keys = three_way(base.keys, ours.keys, theirs.keys)
        if keys is UNSET or numbers in self._order.doubts:
            return None
        if keys is None:
            was, *now = (set(each.document.editor.comments(each.piece)) for each in records)
            return [] if was.issuperset(set().union(*now)) else None
        sides = [(ours, theirs), (theirs, ours)]
        for side, other in reversed(sides) if ours.piece.text == base.piece.text else sides:
            if side.keys == keys:
                try:
                    text = self._host.copied(side.document, side.piece)
                except CannotEdit:
                    continue
                is_whole = other.piece.text in (base.piece.text, side.piece.text)
                if (is_whole or self._keeps_details(records, text)) and (
                    piece := self._piece(records, text)
                ):
                    return [Entry(piece, keys)]
        return None

    def _merged(self, numbers: Numbers) -> list[Entry]:
        records = self._records(numbers)
        base, ours, theirs = goldens = list(map(self._golden, records))
        reason = self._order.doubts.get(numbers)
        if not reason and base and not (ours and theirs):
            deleter, editor = ("theirs", "ours") if ours else ("ours", "theirs")
            reason = f"deleted in {deleter} and edited in {editor}"
        if not reason:
            merged = merge_golden(base, ours, theirs) if ours and theirs else ours or theirs
            if isinstance(merged, list):
                self.conflicts += merged
                paths = ", ".join(conflict.path for conflict in merged)
                return self._marked(records, f"{paths} {merged[0].reason}".lstrip())
            assert merged
            for text in self._texts(records, merged) if self._combines or not base else ():
                if self._keeps_details(records, text) and (piece := self._piece(records, text)):
                    return [Entry(piece, Keys([merged]).whole(0))]
            reason = "its text or its comments are changed in two ways"
        if reason != MAY_BE_REWORDED:
            self.conflicts.append(whole_conflict(reason, *goldens))
        return self._marked(records, reason)

    def _texts(self, records: list[_Record], merged: AnyGolden) -> Iterator[bytes]:
        """Ways to write a golden: as an edit of a side's text, as both spliced, or anew."""
        for side in records[1:]:
            with suppress(CannotEdit):
                if golden := self._golden(side):
                    old, new = to_dicts([golden, merged])
                    yield self._host.edited(side.document, side.piece.text, old, new)
        if len(texts := [record.piece.text for record in records if record.keys]) < 3:
            yield next(self._host.added([merged])).piece.text
        elif text := spliced(*(re.split(rb"(?=[,;\t\n])", text) for text in texts)):
            yield text

    def _keeps_details(self, records: list[_Record], text: bytes) -> bool:
        """Whether a text has what either side has typed, and lacks what either has taken out."""
        was, *sides = map(_Record.details, records)
        found = Counter(self._host.editor.details(Piece(b"", text)))
        return all(each - was <= found - was and was - each <= was - found for each in sides)

    def _piece(self, records: list[_Record], text: bytes) -> Piece | None:
        """The text after the merged comments, or None if those conflict."""
        base, ours, theirs = (record.piece for record in records)
        lead = merge_gap(base.lead, ours.lead, theirs.lead, by_line=True)
        own = ours if self._host is records[1].document else theirs
        return None if lead is None else Piece(lead, text, own.separator)

    def _marked(self, records: list[_Record], note: str) -> list[Entry]:
        """Each side's version, whole."""
        entries = []
        for name, side in zip(("ours", "theirs"), records[1:], strict=True):
            if golden := self._golden(side):
                marked = with_value(golden, (CONFLICT_KEY,), f"{name}: {note}")
                text = next(self._texts([side, side], marked))
                entries.append(Entry(Piece(side.piece.lead, text), Keys([marked]).whole(0)))
        return entries
