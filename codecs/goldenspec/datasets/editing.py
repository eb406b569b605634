"""The rule of editing: only the records that change are written again, in the file's own names.

Everything else keeps its bytes. The file is locked from its reading to its replacement, and the
result must first read back as exactly the goldens that were meant.
"""

import codecs
import io
import os
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from itertools import chain, islice, zip_longest
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO, NamedTuple, NoReturn

from msgspec import UNSET

from goldenspec.core import LIST_DELIMITER, ReadKeywords
from goldenspec.core.json_text import is_same
from goldenspec.core.paths import NoPlace, find, with_value
from goldenspec.core.shapes import MULTI_TURN, SINGLE_TURN, field_named, normalize_key
from goldenspec.datasets.identity import NONE, Hashes, Keys
from goldenspec.datasets.index import Index, Part
from goldenspec.datasets.rewriting import rewritten, write_like
from goldenspec.datasets.sources import Source
from goldenspec.formats import TextCodec, jsonl, locked, read_dicts
from goldenspec.formats.editor import CannotEdit, Editor, Frame, Outline, Piece, Record
from goldenspec.io import InMemory, Reading, dumps, to_dicts
from goldenspec.layouts import OWN_LAYOUT, name_in
from goldenspec.model import AnyGolden
from goldenspec.problems import DatasetError, Problem, show

_HELD_IN_MEMORY = 2**24
_NO_CHANGE: Record = {}
_BY_HAND = "make the change by hand, or convert the file to a new one"
_NO_PLACE = f"the change cannot be written so that this file reads as it should; {_BY_HAND}"
_IN_A_GROUP = (
    f"{_NO_PLACE}. A record cannot change what it has from the group around it, nor join a group"
)


class Misread(DatasetError):
    """A new file would not read back as meant. `places` has the indices of the wrong entries."""

    places: Sequence[int] = ()


class Entry(NamedTuple):
    """A record to write, the hashes (`keys`) that it must read back with, and its old `number`."""

    piece: Piece
    keys: Hashes | None
    number: int = NONE


@contextmanager
def editing(
    path: str | os.PathLike[str], options: ReadKeywords, *, writes: bool = True
) -> Iterator[Source]:
    """Lock the file and open it. This waits for any other command that is editing it."""
    with locked(path) if writes else nullcontext(), Source(path, options) as source:
        yield source


class Document(ExitStack):
    """A dataset file as its records' texts and a frame around them.

    A file whose records have no text of their own, such as a workbook, is edited as JSONL and then
    written whole. That is refused if it would lose anything.
    """

    def __init__(
        self,
        source: Source,
        guard_formulas: bool | None,
        watch: Callable[[list[AnyGolden]], None] = lambda _: None,
    ) -> None:
        super().__init__()
        self.source = source
        self.names: dict[str, str] = {}  # path -> the file's own name for it
        self._guard_formulas = guard_formulas
        self._starts, self._ends = array("q"), array("q")
        self._joins_lists = source.format.joins_lists
        self._watch = watch
        self.index = Index([source], watch=self._note)
        self.reader = reader = source.last_reading.reader
        if reader.headings and not reader.count:  # only a record shows the names, so make one up
            row = [dict.fromkeys(reader.headings, "text")]
            trial = Reading(
                InMemory(lambda each: read_dicts(row, each)), layout=source.options.get("layout")
            )
            self.names = {
                str(k): name for batch in trial.scan() for k, name in batch.renamed.items()
            }
        self.kind = reader.kind or (
            MULTI_TURN if "scenario" in map(normalize_key, reader.headings) else SINGLE_TURN
        )
        self.layout = reader.layout.tool
        self._no_place = _IN_A_GROUP if reader.layout.is_nested else _NO_PLACE
        self._question_name = normalize_key(
            self.names.get("input", self.names.get("turns", "input"))
        )
        self._names_by_keys: dict[tuple[str, ...], dict[str, str]] = {}
        self.is_in_place = True
        try:
            self.editor = self._edit_in_place()
        except CannotEdit:
            self.editor, self.is_in_place, self.names = self._edit_as_jsonl(), False, {}

    def has_style_of(self, other: "Document") -> bool:
        return self._question_name == other._question_name and self.editor.has_style_of(
            other.editor
        )

    def entry(self, number: int) -> Entry:
        """The entry for a record that does not change."""
        lead, _, separator = piece = self.editor.piece(number)
        return Entry(
            Piece(lead, self.copied(self, piece), separator), self.index.hashes_of(number), number
        )

    def copied(self, origin: "Document", piece: Piece) -> bytes:
        """A record's text as it was typed in any version of the file, for use in this version.

        Raises CannotEdit if the record does not fit this version.
        """
        if origin._question_name != self._question_name:
            raise CannotEdit
        return self.editor.edited(piece.text, origin.editor, _NO_CHANGE, _NO_CHANGE)

    def changed(
        self, numbers: Sequence[int], old: Sequence[AnyGolden], new: Sequence[AnyGolden]
    ) -> Iterator[Entry]:
        """Entries for changed goldens. Raises DatasetError if the file cannot hold a change."""
        keys = Keys(new)
        for index, (number, *records) in enumerate(
            zip(numbers, to_dicts(old), to_dicts(new), strict=True)
        ):
            before = self.editor.piece(number)
            try:
                piece = before._replace(text=self.edited(self, before.text, *records))
            except CannotEdit as reason:
                self.refuse(number, *reason.args)
            comments = self.editor.comments(before)
            if comments and Counter(comments) - Counter(self.editor.comments(piece)):
                self.refuse(number, f"the change would drop a comment; move it, or {_BY_HAND}")
            yield Entry(piece, keys.hashes_of(index), number)

    def added(self, goldens: Sequence[AnyGolden]) -> Iterator[Entry]:
        keys, editor = Keys(goldens), self.editor
        spacing = editor.piece(editor.size - 1).lead if editor.size else b""
        for index, record in enumerate(to_dicts(goldens)):
            try:
                _, named = self._in_own_names(editor.keys(None), {}, record)
            except CannotEdit as reason:
                self.refuse(NONE, *reason.args)
            piece = Piece(spacing if spacing.isspace() else b"", editor.added(named))
            yield Entry(piece, keys.hashes_of(index))

    def edited(self, origin: "Document", text: bytes, old: Record, new: Record) -> bytes:
        """The text of one of `origin`'s records, with a change. Raises CannotEdit."""
        if origin._question_name != self._question_name:
            raise CannotEdit
        old, new = origin._in_own_names(origin.editor.keys(text), old, new)
        return self.editor.edited(text, origin.editor, old, new)

    def written(
        self, entries: Callable[[], Iterable[Entry]], frame: Frame | None = None
    ) -> IO[bytes]:
        """The new file, not compressed. Raises DatasetError unless it reads back as the entries."""
        ids, contents, numbers = array("q"), array("q"), array("q")

        def pieces() -> Iterator[Piece]:
            del ids[:], contents[:], numbers[:]
            for piece, keys, number in entries():
                assert keys
                ids.append(keys[0])
                contents.append(keys[1])
                numbers.append(number)
                yield piece

        def misread(places: list[int], message: str) -> Misread:
            number = numbers[places[0]] if places[0] < len(ids) else NONE
            error = Misread([self._problem(number, message)])
            error.places = places
            return error

        def check(result: Source) -> None:
            try:
                found = Index([result])
            except DatasetError as error:
                reason = f"the changed file would not load ({error.problems[0].message})"
                places = [problem.record or 0 for problem in error.problems]
                is_nested = self.reader.layout.is_nested
                raise misread(
                    places, _IN_A_GROUP if is_nested else f"{reason}; {_BY_HAND}"
                ) from None
            meant, read = zip(ids, contents, strict=True), map(found.hashes_of, range(len(found)))
            if places := [n for n, (a, b) in enumerate(zip_longest(meant, read)) if a != b]:
                has_shifted = len(found) != len(ids)
                raise misread(places[:1] if has_shifted else places, self._no_place)

        content = self.joined(pieces, frame or self.editor.frame, check)
        with self.source.like(content) as result:
            check(result)
        content.seek(0)
        return content

    def accepts(self, frame: Frame) -> bool:
        """Whether the file would load with another frame around its records."""

        def pieces() -> Iterator[Piece]:
            return (self.entry(number).piece for number in range(len(self.index)))

        with suppress(DatasetError), self.source.like(self.joined(pieces, frame)) as new:
            return len(Index([new])) == len(self.index)
        return False

    def joined(
        self,
        pieces: Callable[[], Iterable[Piece]],
        frame: Frame,
        check_jsonl: Callable[[Source], None] = lambda _: None,
    ) -> IO[bytes]:
        """Join the pieces into a file of this format, without checking the result.

        A piece may add a column to a table's header. The writing then starts again.
        """
        text, header = self._scratch(), None
        while header != self.editor.header:
            header, rest = self.editor.header, iter(pieces())
            first = list(islice(rest, 1))
            if header == self.editor.header:  # most new columns show by now
                text.seek(0)
                text.truncate()
                self.editor.write(text, frame, chain(first, rest))
        text.seek(0)
        if self.is_in_place:
            return self._recoded(text, "utf-8", self._encoding)
        self.require_lossless()
        with Source(text, {"format": "jsonl", "layout": OWN_LAYOUT}) as lines:
            check_jsonl(lines)
        text.seek(0)
        batches = Reading(text, format="jsonl", layout=OWN_LAYOUT).batches(warn=False)
        goldens = chain.from_iterable(batch.goldens for batch in batches)
        write_like(self.source, goldens, content := self._scratch(), self._guard_formulas)
        content.seek(0)
        return content

    def require_lossless(self) -> None:
        if not self.is_in_place:
            with rewritten(self.source, self._guard_formulas):
                pass

    def refuse(self, number: int, message: str | None = None) -> NoReturn:
        raise DatasetError([self._problem(number, message or self._no_place)])

    def _problem(self, number: int, message: str) -> Problem:
        line = next((part.line(number) for _, _, part in self.index.find([number])), None)
        return Problem("lossy-rewrite", "error", message, self.source.name, line)

    def _note(self, part: Part) -> None:
        assert part.batch
        self._watch(part.goldens)
        self.names |= {str(path): name for path, name in part.batch.renamed.items()}
        self._joins_lists = part.batch.joins_lists
        for start, end in part.batch.locator.spans():
            self._starts.append(start)
            self._ends.append(end)

    @property
    def _encoding(self) -> str:
        name = codecs.lookup(self.source.options.get("encoding", "utf-8")).name
        return name.removesuffix("-sig")

    def _edit_in_place(self) -> Editor:
        if not isinstance(codec := self.source.format.codec, TextCodec):
            raise CannotEdit
        with self.source.content() as content:
            copyfileobj(content, text := self._scratch())
        return codec.open_editor(self._recoded(text, self._encoding, "utf-8"), self._outline())

    def _edit_as_jsonl(self) -> Editor:
        text = self._scratch()
        del self._starts[:], self._ends[:]
        for part in self.index.parts():
            for line in dumps(part.goldens, format="jsonl").splitlines(keepends=True):
                self._starts.append(text.tell())
                self._ends.append(text.tell() + text.write(line) - 1)
        return jsonl.open_editor(text, self._outline())

    def _outline(self) -> Outline:
        options = self.source.options
        as_utf8: ReadKeywords = {**options, "format": self.source.format.name, "encoding": "utf-8"}
        delimiter = options.get("list_delimiter") or (LIST_DELIMITER if self._joins_lists else None)
        fields = [self.names.get(field, field) for field in self.kind.fields]
        fields += [name.partition(".")[0] for name in fields if "." in name]
        return Outline(
            len(self.index),
            self._starts,
            self._ends,
            fields,
            None if options.get("delimiters") else delimiter,
            self._guard_formulas is not False,
            self.reader.layout.is_nested,
            Reading(io.BytesIO(), **as_utf8).reader,
        )

    def _scratch(self) -> IO[bytes]:
        is_small = self.index.size < _HELD_IN_MEMORY
        return io.BytesIO() if is_small else self.enter_context(TemporaryFile())

    def _recoded(self, text: IO[bytes], source: str, target: str) -> IO[bytes]:
        text.seek(0)
        if source == target:
            return text
        try:
            return io.BytesIO(text.read().decode(source).encode(target))
        except UnicodeEncodeError as error:
            self.refuse(NONE, f"{target} cannot hold {error.object[error.start]!a}; {_BY_HAND}")

    def _in_own_names(self, keys: list[str], old: Record, new: Record) -> tuple[Record, Record]:
        """Give two canonical records the file's own names. `keys` are the record's in the file."""
        if (names := self._names_by_keys.get(tuple(keys))) is None:
            names = {field.name: key for key in keys if (field := field_named(self.kind, key))}
            names |= {path: name for path, name in self.names.items() if name != path}
            self._names_by_keys[tuple(keys)] = names
        names = dict(names)
        if self.reader.headings and self.layout != OWN_LAYOUT:  # dotted headings are then paths
            changed = tuple(f"{key}." for key in new | old if old.get(key) != new.get(key))
            paths = [key for key in keys if key.startswith(changed) and key not in names.values()]
            old, new = _flattened(old, paths), _flattened(new, paths)
        # A reader derives each of these from the other, so a record that has one needs no second.
        made = {"persona", "user_description"} - names.keys()
        if len(made) == 1 and (made != {"persona"} or len(new.get("persona", ())) <= 1):
            old, new = ({k: v for k, v in each.items() if k not in made} for each in (old, new))
        for key in [key for key in new | old if names.get(key, key) not in keys]:
            if is_same(old.get(key, UNSET), value := new.get(key, UNSET)):
                continue
            if (name := name_in(self.layout, key, value)) is None:
                raise CannotEdit(f"a {self.layout} file has no place for {show(key)}; {_BY_HAND}")
            if "." not in names.setdefault(key, name):  # it may come from a YAML merge key
                old = {other: before for other, before in old.items() if other != key}
        return _renamed(old, names, keys), _renamed(new, names, keys)


def _renamed(record: Record, names: dict[str, str], keys: list[str]) -> Record:
    if all(path == name for path, name in names.items()):
        return record
    record = _flattened(record, [path for path in names if "." in path])  # as in --map a.b=C
    renamed: Record = {}
    for key, value in record.items():
        if (name := names.get(key, key)) == key or name in keys:
            renamed[name] = value
        else:
            renamed = with_value(renamed, tuple(name.split(".")), value)
    return renamed


def _flattened(record: Record, paths: list[str]) -> Record:
    """Move the nested value at each path to the top of the record, with the path as its key."""
    for path in reversed(paths):
        if (found := find(path, record)).value is not UNSET and len(found.keys) > 1:
            with suppress(NoPlace):
                record = with_value(record, found.keys, UNSET) | {path: found.value}
                record = {k: value for k, value in record.items() if value or k != found.keys[0]}
    return record
