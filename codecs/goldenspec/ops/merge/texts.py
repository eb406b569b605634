"""Puts the merged file together from the texts of the three versions."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import IO, NamedTuple

from msgspec import UNSET, UnsetType

from goldenspec.core import CONFLICT_KEY
from goldenspec.core.paths import with_value
from goldenspec.datasets.editing import Document, Entry, Misread
from goldenspec.datasets.identity import NONE, Hashes, Keys
from goldenspec.formats.editor import CannotEdit, Frame, Piece
from goldenspec.io import to_dict
from goldenspec.model import AnyGolden
from goldenspec.ops.merge.frames import (
    has_moved_heading,
    merge_frames,
    merge_gap,
    place_comments,
    with_markers,
)
from goldenspec.ops.merge.order import MAY_BE_REWORDED, Numbers, Order
from goldenspec.ops.merge.records import Conflict, merge_golden, other_differences, whole_conflict
from goldenspec.ops.merge.values import merge_runs

_ABSENT = Piece(b"", b"")
_LOST = "removed or reworded on both sides, which add different goldens"
_FRAME_CONFLICT = "changed in two ways"

# The ways to write a merged golden, best first. If it reads back wrong, the next way is tried.
_AS_TYPED, _EDITED, _CONFLICT, _CONFLICT_ANEW = range(4)


class _Record(NamedTuple):
    """One golden in one version of the file. `keys` is None if that version lacks it."""

    document: Document
    number: int
    keys: Hashes | None
    piece: Piece

    def is_like(self, other: "_Record") -> bool:
        """Compare the hashes too, since one text can mean two goldens under different headers."""
        return self.keys == other.keys and self.piece.text == other.piece.text

    def details(self) -> Counter[bytes]:
        return Counter(self.document.editor.details(self.piece))


class TextMerge:
    def __init__(self, versions: Sequence[Document]) -> None:
        base, ours, theirs = self._versions = versions
        self._order = Order(base.index, ours.index, theirs.index)
        # The host is the version whose style the result takes: ours, unless only theirs changed it.
        is_restyled = ours.has_style_of(base) and not theirs.has_style_of(base)
        takes_theirs = is_restyled or theirs.is_in_place > ours.is_in_place
        self._host, other = (theirs, ours) if takes_theirs else (ours, theirs)
        self._host.editor.take_columns(base.editor, other.editor)
        self.conflicts: list[Conflict] = []
        self._goldens: dict[Document, dict[int, AnyGolden]] = {}
        self._fetched: set[Numbers] = set()
        self._ways: Counter[Numbers] = Counter()
        self._leads: dict[Numbers, bytes] = {}  # from place_comments, which also sets the order

    def result(self) -> IO[bytes]:
        """The merged file. Raises DatasetError if no way of writing it reads back correctly."""
        host, editors = self._host, [version.editor for version in self._versions]
        frame: Frame | None = host.editor.frame
        has_comments = bool(host.source.format.comment_mark)
        if all(version.is_in_place for version in self._versions[1:]):
            frame = merge_frames(editors, host.editor, by_line=has_comments)
            if has_comments and (placed := place_comments(editors, host.editor, self._order)):
                frame, self._leads = placed
            elif has_comments and has_moved_heading(editors):
                frame = None
            if frame and frame != host.editor.frame and not host.accepts(frame):
                frame = None
        content = self._written(frame)
        if frame is None:
            marked = Frame(*map(with_markers, editors[1].frame, editors[2].frame))
            content = host.joined(lambda: (entry.piece for entry in self._entries()), marked)
            self.conflicts.append(Conflict("the text around the goldens", "", _FRAME_CONFLICT))
        lost = (self._goldens[self._versions[0]][number] for number in self._order.lost)
        self.conflicts += [whole_conflict(_LOST, golden, None, None) for golden in lost]
        return content

    def _written(self, frame: Frame | None) -> IO[bytes]:
        self._fetch_goldens(lambda numbers: self._merged_keys(numbers) is UNSET)
        while True:
            try:
                return self._host.written(self._entries, frame)
            except Misread as error:
                owners = [n for n in self._steps() for _ in self._entries_of(n)]
                wrong = {owners[place] for place in error.places if place < len(owners)}
                if not wrong or any(self._ways[n] == _CONFLICT_ANEW for n in wrong):
                    raise
                self._ways.update(wrong)

    def _fetch_goldens(self, is_wanted: Callable[[Numbers], bool]) -> None:
        """Load the wanted goldens, in one pass over each version."""
        self._fetched = set(filter(is_wanted, self._order))
        wanted = [*self._fetched, *((number, NONE, NONE) for number in self._order.lost)]
        for side, version in enumerate(self._versions):
            found = version.index.find(numbers[side] for numbers in wanted)
            self._goldens[version] = {number: golden for number, golden, _ in found}

    def _steps(self) -> Iterator[Numbers]:
        yield from self._leads
        yield from (numbers for numbers in self._order if numbers not in self._leads)

    def _entries(self) -> Iterator[Entry]:
        self.conflicts = []
        for numbers in self._steps():
            yield from self._entries_of(numbers)

    def _entries_of(self, numbers: Numbers) -> list[Entry]:
        if (entries := self._entries_from_texts(numbers)) is not None:
            return entries
        if numbers not in self._fetched:  # rarely, the texts clash where the hashes do not
            self._fetch_goldens(lambda each: self._entries_from_texts(each) is None)
        return self._entries_from_goldens(numbers)

    def _merged_keys(self, numbers: Numbers) -> Hashes | UnsetType | None:
        """UNSET if the hashes do not tell what the golden becomes, and None if it is deleted."""
        is_in_doubt = numbers in self._order.doubts or numbers in self._ways
        return UNSET if is_in_doubt else self._order.merged(numbers)

    def _records(self, numbers: Numbers) -> list[_Record]:
        records = []
        for each, number in zip(self._versions, numbers, strict=True):
            piece = _ABSENT if number == NONE else each.editor.piece(number)
            if self._leads:
                piece = piece._replace(lead=self._leads.get(numbers, b""))
            records.append(_Record(each, number, each.index.hashes_of(number), piece))
        return records

    def _entries_from_texts(self, numbers: Numbers) -> list[Entry] | None:
        """Merge a golden that at most one side has changed, without loading it.

        Returns no entries if it is deleted, and None if the goldens are needed after all.
        """
        if (keys := self._merged_keys(numbers)) is UNSET:
            return None
        base, ours, theirs = records = self._records(numbers)
        if keys is None:
            return [] if (ours.details() | theirs.details()) <= base.details() else None
        text = self._as_typed(records)
        for side in (ours, theirs) if text is None else ():
            with suppress(CannotEdit):
                if side.keys == keys and self._keeps_details(records, side.piece.text):
                    text = text or self._host.copied(side.document, side.piece)
        return self._entry(records, text, keys)

    def _entries_from_goldens(self, numbers: Numbers) -> list[Entry]:
        records, way = self._records(numbers), self._ways[numbers]
        base, ours, theirs = goldens = [self._goldens[r.document].get(r.number) for r in records]
        reason = self._order.doubts.get(numbers)
        if not reason and base and not (ours and theirs):
            deleter, editor = ("theirs", "ours") if ours else ("ours", "theirs")
            reason = f"deleted in {deleter} and edited in {editor}"
        if not reason:
            merged = merge_golden(base, ours, theirs) if ours and theirs else ours or theirs
            if isinstance(merged, list):
                self.conflicts += merged
                paths = ", ".join(conflict.path for conflict in merged)
                note = f"{paths} {merged[0].reason}".lstrip()
                if others := other_differences(ours, theirs, merged):
                    note += f"; the versions also differ in {', '.join(others)}"
                return self._marked(records, note, way)
            assert merged
            for text in self._texts(records, merged, way):
                if entries := self._entry(records, text, Keys([merged]).hashes_of(0)):
                    return entries
            reason = "the two sides' texts or comments cannot be combined"
        if reason != MAY_BE_REWORDED:
            self.conflicts.append(whole_conflict(reason, *goldens))
        return self._marked(records, reason, way)

    def _texts(self, records: list[_Record], merged: AnyGolden, way: int) -> Iterator[bytes | None]:
        base, ours, theirs = records
        if way == _AS_TYPED:
            yield self._as_typed(records)
        # If only one side changed the text and it read back wrong, editing it would hide that.
        if way == _AS_TYPED or (way == _EDITED and len({r.piece.text for r in records}) == 3):
            sides = (ours, theirs) if self._host is ours.document else (theirs, ours)
            texts = [self._edited(side, merged) for side in sides if side.keys]
            yield from (text for text in texts if text and self._keeps_details(records, text))
            if not (base.keys or any(texts)):
                yield next(self._host.added([merged])).piece.text

    def _as_typed(self, records: list[_Record]) -> bytes | None:
        """Merge the record as text. Returns None if the two sides' edits overlap."""
        base, ours, theirs = records
        with suppress(CannotEdit):
            for side, other in (ours, theirs), (theirs, ours):
                if side.keys and (other.is_like(base) or other.is_like(side)):
                    return self._host.copied(side.document, side.piece)
            if base.keys:
                editor = self._host.editor
                was, mine, other_parts = (
                    editor.cut(r.piece.text, r.document.editor) for r in records
                )
                if was == mine == other_parts:  # as when both sides have added a column
                    return self._host.copied(ours.document, ours.piece)
                if (parts := merge_runs(was, mine, other_parts, tuple.__add__)) is not None:
                    return editor.rejoined(parts)
        return None

    def _edited(self, side: _Record, new: AnyGolden) -> bytes | None:
        with suppress(CannotEdit):
            old = self._goldens[side.document][side.number]
            return self._host.edited(side.document, side.piece.text, to_dict(old), to_dict(new))
        return None

    def _keeps_details(self, records: list[_Record], text: bytes) -> bool:
        """Whether `text` respects each detail, such as a comment, that a side added or removed."""
        was, *sides = (r._replace(piece=Piece(b"", r.piece.text)).details() for r in records)
        found = Counter(self._host.editor.details(Piece(b"", text)))
        return all(each - was <= found - was and was - each <= was - found for each in sides)

    def _entry(
        self, records: list[_Record], text: bytes | None, keys: Hashes | None
    ) -> list[Entry] | None:
        """An entry for `text` with the merged comments above it, or None if they conflict."""
        base, ours, theirs = (record.piece for record in records)
        lead = merge_gap(base.lead, ours.lead, theirs.lead, by_line=True)
        own = ours if self._host is records[1].document else theirs
        if text is None or lead is None:
            return None
        return [Entry(Piece(lead, text, own.separator), keys)]

    def _marked(self, records: list[_Record], note: str, way: int) -> list[Entry]:
        """Entries for a conflict: each side's whole version, marked with the conflict key."""
        entries: list[Entry] = []
        for name, side in zip(("ours", "theirs"), records[1:], strict=True):
            if golden := self._goldens[side.document].get(side.number):
                marked = with_value(golden, (CONFLICT_KEY,), f"{name}: {note}")
                text = way < _CONFLICT_ANEW and self._edited(side, marked)
                text = text or next(self._host.added([marked])).piece.text
                is_said = entries and entries[0].piece.lead == side.piece.lead
                piece = Piece(b"" if is_said else side.piece.lead, text)
                entries.append(Entry(piece, Keys([marked]).hashes_of(0)))
        return entries
