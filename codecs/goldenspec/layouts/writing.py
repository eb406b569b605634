"""Writes goldens as another tool's records, by the table that reads them.

Each record is read back at once, and what differs from the golden is stored in it as a patch.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

import msgspec

from goldenspec.core import (
    Batch,
    DictFrame,
    Doubt,
    EncodedBatch,
    Locator,
    ReadOptions,
    RecordWriter,
    Report,
    WriteOptions,
    WritePurpose,
    fits,
    json_text,
    placeholders,
)
from goldenspec.core.shapes import KINDS, MULTI_TURN, field_named
from goldenspec.layouts import names, values
from goldenspec.layouts.message_writing import STYLES, with_last_text, write_chat
from goldenspec.layouts.messages import OTHER_MESSAGES, Record, is_chat
from goldenspec.layouts.names import DISPLACED_PREFIX, normalize
from goldenspec.layouts.patches import PATCH_KEY, Patch, difference
from goldenspec.layouts.reading import PlannedLayout
from goldenspec.layouts.tables import CHAT, TABLES, Table
from goldenspec.model import AnyGolden
from goldenspec.problems import DatasetError, format_path

_NO_PATCH = Patch()
_GOLDENS_NAMED = 5
_ATTACHMENTS = "the attachments that placeholders name"
_RUN_BY_A_TOOL = ("assert", "evaluators", "options", "choices", "tools", "threshold", "rubrics")
_NOTHING: tuple[object, ...] = (None, "", [], {})


class _Place(NamedTuple):
    """Where a tool's record holds a field: under `key`, and within that under `inner`."""

    field: str
    key: str
    inner: str
    kept: list[str]  # the unknown keys under which reading may have kept the tool's structure
    escape: Callable[[str], str]
    unescape: Callable[[str], str]


class ToolWriter(RecordWriter):
    """Gives a format the tool's records in place of the canonical ones."""

    def __init__(
        self,
        goldens: Iterable[AnyGolden],
        report: Report,
        options: WriteOptions,
        table: Table,
        format: str,
        purpose: WritePurpose,
    ) -> None:
        super().__init__(goldens, report, options, purpose)
        assert table.written
        self._table, self._written = table, table.written
        self._seen: set[str] = set()  # the values of the key that must be unique
        self._not_held: dict[str, list[int]] = {}  # by each value that the tool lacks, its rows
        self.wrapper_key = table.written.wrapper_key
        if format not in (formats := table.written.formats):
            message = (
                f"{table.name} does not read this layout from {format}; "
                f"write a .{' or .'.join(formats)} file"
            )
            raise DatasetError([report.problem("unknown-format", message)])

    def __iter__(self) -> Iterator[EncodedBatch]:
        for batch in super().__iter__():
            goldens = _copy(batch.records())
            self._refuse_unfit(goldens)
            records = [self._record(each, self.count + row) for row, each in enumerate(goldens)]
            self._add_patches(records, goldens)
            yield EncodedBatch(records, {}, [], changed=False)
        if self._not_held:
            values = "; ".join(f"{what} ({_listed(rows)})" for what, rows in self._not_held.items())
            message = f"{self._table.name} does not get these, though goldenspec reads them back"
            self.report.add("not-held", f"{message}: {values}")

    def _refuse_unfit(self, goldens: list[Record]) -> None:
        name = self._table.name
        if self.kind is MULTI_TURN and not self._written.messages:
            able = (t.name for t in TABLES.values() if t.written and t.written.messages)
            message = f"{name} cannot hold conversations; use {', '.join(able)} or goldenspec"
            raise DatasetError([self.report.problem("unwritable", message)])
        if self.kind is MULTI_TURN:
            texts = ([turn["content"] for turn in g.get("turns", ())] for g in goldens)
            silent = [row for row, said in enumerate(texts) if not any(said)]
            message = (
                f"{name} holds a conversation as its messages, and this one has none with text; "
                "add turns, or use goldenspec's own layout"
            )
            self.at.key("turns").report("unwritable", silent, message)
        elif self._written.needs_input:
            empty = [row for row, golden in enumerate(goldens) if not golden["input"]]
            message = f"{name} refuses an empty input; fill it in, or delete the golden"
            self.at.key("input").report("unwritable", empty, message)
        self.report.raise_errors()

    def _record(self, golden: Record, number: int) -> Record:
        written = self._written
        if self.kind is MULTI_TURN:
            record = self._conversation(golden)
        elif self._table is CHAT:
            record = {"messages": _question_and_answer(golden)}
        else:
            record = self._fields(golden)
        given = golden.get("additional_metadata") or {}
        record.pop("metadata", None)
        if (
            metadata := {k: v for k, v in given.items() if k != PATCH_KEY}
        ) or written.null_metadata:
            record["metadata"] = metadata or None
        for key, value in golden.items():
            if key not in record and self._has_place_for(key, value):
                record[key] = value
        if written.unique:
            self._keep_unique(record, written.unique, str(number + 1))
        return written.finish(record, golden) if written.finish else record

    def _keep_unique(self, record: Record, key: str, position: str) -> None:
        if record.get(key) in self._seen:
            del record[key]
        if key not in record and self._written.numbers_records:
            if position not in self._seen:
                self._seen.add(position)
                return
            record[key] = f"no-id-{position}"
        if key in record:
            self._seen.add(record[key])

    def _has_place_for(self, key: str, value: Any) -> bool:
        if key in self._written.keys:
            return fits(value, self._written.keys[key])
        return self._written.ignores_other_keys and _is_unclaimed(key)

    def _conversation(self, golden: Record) -> Record:
        record: Record = {}
        if self._table.keeps_chats:  # elsewhere, an answer would make the record single-turn
            shared = {field: golden.get(field) for field in ("context", "expected_tools")}
            record = self._fields(shared | {"expected_output": golden.get("expected_outcome")})
        messages = write_chat(golden, STYLES[self._written.messages or ""])
        return {self._table.fields["input"][0]: messages} | record

    @cached_property
    def _places(self) -> list[_Place]:
        """Worked out at the first golden, when the kind is known."""
        places = []
        for field, paths in self._table.fields.items():
            key, _, inner = paths[0].partition(".")
            heads = (path.partition(".")[0] for path in paths)
            kept = [DISPLACED_PREFIX + h if field_named(self.kind, h) else h for h in heads]
            escapes = self._table.escapes if field == "input" else None
            places.append(_Place(field, key, inner, kept, *escapes or (str, str)))
        return places

    def _fields(self, golden: Record) -> Record:
        record: Record = {}
        for place in self._places:
            field = place.field
            value = golden.get(field)
            if field in ("input", "expected_output"):
                value = self._text_in_place(place, golden)
                if field != "input" and self._written.blank_answer:
                    record[place.key] = None
            elif place.inner:
                _put_member(record, place, value, finishes=bool(self._written.finish))
                continue
            elif value is None:
                continue
            elif field == "retrieval_context":
                value = [chunk if type(chunk) is str else chunk["context"] for chunk in value]
            elif field == "expected_tools":
                value = list(map(STYLES[self._written.messages or ""].call, value))
            if value is not None:
                record[place.key] = value
        return record

    def _text_in_place(self, place: _Place, golden: Record) -> Any:
        """The input or the answer, within the structure that it was read from if there is one."""
        field, key, inner, kept, escape, unescape = place
        text, original = golden.get(field), None
        for name in kept:
            if (original := golden.get(name)) is not None:
                break
        # With no answer beside them, messages would read back as a conversation.
        has_answer = "expected_output" in golden or self._written.blank_answer
        is_usable = has_answer or not is_chat(original)
        if (
            original not in _NOTHING
            and is_usable
            and fits(original, self._written.structures.get(key))
        ):
            member = original.get(inner) if inner and type(original) is dict else None
            given = original if member is None else member
            found = values.fit_text(field, given, self._table.has_alternatives)
            if text == (None if found is None else unescape(str(found))):
                return original
            if text is not None and (
                placed := _with_text_replaced(original, escape(text), field, inner)
            ):
                return placed
        if text is None:
            return None
        return {inner: escape(text)} if inner else text

    def _add_patches(self, records: list[Record], goldens: list[Record]) -> None:
        written = self._written
        is_exchange = self._table is CHAT and self.kind is not MULTI_TURN
        read_back = self._read_back(records, self._table.name, is_exchange)[0]
        for row, (record, read, golden) in enumerate(zip(records, read_back, goldens, strict=True)):
            patch = difference(read, golden)
            patch.single_turn = is_exchange
            is_first = self.count + row == 0
            if written.needs_name(record, is_first) or (
                is_first and not self._is_recognized(record, is_exchange)
            ):
                patch.layout = self._table.name
            attached = [_ATTACHMENTS] if placeholders.rows_with_any([record]) else []
            for what in written.caveats(record, golden) + attached:
                self._not_held.setdefault(what, []).append(self.count + row)
            if patch != _NO_PATCH:
                if not written.patch_at_top:
                    self._move_unknown_keys(patch, record)
                for what in dict.fromkeys(_not_held(patch)):
                    self._not_held.setdefault(what, []).append(self.count + row)
                stored = msgspec.to_builtins(patch)
                holder = record if written.patch_at_top else _metadata(record)
                holder[PATCH_KEY] = written.guard(stored) if written.guard else stored

    def _move_unknown_keys(self, patch: Patch, record: Record) -> None:
        """Move unknown keys from the patch to the metadata, where the tool can use them."""
        guard = self._written.guard
        for key, value in list(patch.add.items()):
            is_free = key not in (PATCH_KEY, *patch.remove, *(record.get("metadata") or ()))
            is_harmless = guard is None or type(guard({key: value})) is dict
            if is_free and is_harmless and key not in self.kind.fields and value not in _NOTHING:
                _metadata(record)[key] = patch.add.pop(key)
                patch.keys.append(key)

    def _is_recognized(self, record: Record, is_exchange: bool) -> bool:
        with suppress(Doubt):
            return self._read_back([record], None, is_exchange)[1] == self._table.name
        return False

    def _read_back(
        self, records: list[Record], layout: str | None, is_exchange: bool
    ) -> tuple[list[Record], str]:
        """The records as they read back, and the name of the layout that they are read as."""
        frame, options = DictFrame(_copy(records)), ReadOptions(layout=layout)
        if is_exchange:
            frame.holders[0][PATCH_KEY] = {"single_turn": True}
        reading = PlannedLayout(options)
        read = reading.read(frame, Batch(Report(None), 0, Locator(), options)).holders
        for record in read:
            for key in ("input", "expected_output"):
                if type(record.get(key)) in (int, float):
                    record[key] = json_text.encode(record[key]).decode()
        return read, reading.name


def _put_member(record: Record, place: _Place, value: Any, *, finishes: bool) -> None:
    """Put a field inside one of the tool's objects, unless the tool `finishes` that itself."""
    holder = record.get(place.key, {})
    others = (each for key, each in record.items() if key != place.key and type(each) is dict)
    is_there = any(place.inner in each for each in others)
    has_place = type(holder) is dict and not (finishes or is_there or value is None)
    if has_place and values.fit_passages(holder.get(place.inner)) != value:
        record[place.key] = holder | {place.inner: value}


def _metadata(record: Record) -> Record:
    metadata: Record = record.get("metadata") or {}
    record["metadata"] = metadata
    return metadata


def _not_held(patch: Patch, path: tuple[str, ...] = ()) -> list[str]:
    """The paths of the values that the tool cannot use: in the patch, or idle in the metadata."""
    added = {key: value for key, value in patch.add.items() if key not in patch.remove}
    keys = [key for key, value in (patch.set | added).items() if value not in _NOTHING]
    keys += [key for key in patch.keys if key in _RUN_BY_A_TOOL or not _is_unclaimed(key)]
    found = [format_path((*path, key)) for key in keys]
    for key, inner in patch.inside.items():
        found += _not_held(inner, path if patch.length is not None else (*path, key))
    return found


def _listed(rows: list[int]) -> str:
    more = f" and {len(rows) - _GOLDENS_NAMED:,} more" * (len(rows) > _GOLDENS_NAMED)
    return ", ".join(f"goldens[{row}]" for row in rows[:_GOLDENS_NAMED]) + more


def _copy(records: list[Any]) -> list[Record]:
    copies: list[Record] = json_text.decode(json_text.encode(records))
    return copies


def _question_and_answer(golden: Record) -> list[Record]:
    """A single-turn golden as messages, with any earlier messages that reading kept."""
    kept: Any = golden.get("messages", golden.get(DISPLACED_PREFIX + "input"))
    is_openai = is_chat(kept) and all(type(m) is dict and "role" in m for m in kept)
    messages = with_last_text(kept, "user", golden["input"]) if is_openai else None
    messages = messages or [{"role": "user", "content": golden["input"]}]
    if (answer := golden.get("expected_output")) is None:
        return messages
    if messages[-1]["role"] != "assistant":
        messages.append({"role": "assistant"})
    return with_last_text(messages, "assistant", answer) or messages


def _with_text_replaced(original: Any, text: str, field: str, inner: str = "") -> Any:
    """The original structure with `text` in place of its old text. None if there is no place."""
    if type(original) is dict:
        key = (
            inner
            if original.get(inner) is not None and inner
            else values.inner_key(original, field)
        )
        if key is not None:
            placed = _with_text_replaced(original[key], text, field)
            return original | {key: text if placed is None else placed}
        with suppress(*json_text.PARSE_ERRORS):  # the input was the JSON of all of it
            if field == "input" and type(parsed := json_text.decode(text)) is dict:
                return parsed
        return original | {inner: text} if inner else None
    if is_chat(original):
        return with_last_text(original, "user" if field == "input" else "assistant", text)
    if type(original) is list and field != "input":  # the first of several right answers
        return [text, *original[1:]]
    return None


@lru_cache(maxsize=1024)
def _is_unclaimed(key: str) -> bool:
    """Whether a key is safe to write: reading did not make it, and takes it for no field."""
    if key == OTHER_MESSAGES or key.startswith(DISPLACED_PREFIX):
        return False
    return normalize(key) not in _names_with_meaning()


@cache
def _names_with_meaning() -> frozenset[str]:
    """The keys that reading may take for a field."""
    paths = (path for t in TABLES.values() for paths in t.fields.values() for path in paths)
    everyday = (*names.CHATS, *names.QUESTIONS, *names.TRUTHS, *names.ANSWERS, PATCH_KEY)
    others = (name for group in names.OTHER_FIELDS.values() for name in group)
    fields = (field for kind in KINDS for field in kind.fields)
    heads = (path.partition(".")[0] for path in paths)
    return frozenset(map(normalize, (*heads, *everyday, *others, *fields)))
