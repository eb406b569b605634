"""Reads one file by its plan: finds the records, and gives them goldenspec's names.

The other tools' tables are imported late, because goldenspec's own layout does not need them.
"""

from collections.abc import Container, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from goldenspec.core import (
    Batch,
    DictFrame,
    Doubt,
    Frame,
    Layout,
    ReadOptions,
    Report,
    Whole,
    hints,
    typed,
)
from goldenspec.core.columns import Column, present
from goldenspec.core.limits import TOO_DEEP
from goldenspec.core.shapes import SINGLE_TURN, Object, normalize_key
from goldenspec.layouts import groups, names, records, runs, signs, simple, values
from goldenspec.layouts.column_map import ColumnMap
from goldenspec.layouts.names import OWN_LAYOUT, PLAIN_LAYOUT
from goldenspec.layouts.records import ITSELF
from goldenspec.layouts.unused import Unused
from goldenspec.problems import printable, show, show_all

if TYPE_CHECKING:
    from goldenspec.layouts.plan import Names, Plan

_QUESTION_FIELDS = ("input", "scenario", "turns")


class _FastPath(NamedTuple):
    """A sample that suits the fast path under the present plan, and how it is read."""

    sample: Column
    decoder: typed.Decoder
    renamed: dict[str, str]


class PlannedLayout(Layout):
    """The state of one reading. `plan` is None while the records are goldens as they stand."""

    def __init__(self, options: ReadOptions) -> None:
        self.map = ColumnMap(options.columns or {})
        self._options = options
        self._recognizes = options.layout != OWN_LAYOUT
        self.is_named = self._recognizes and options.layout is not None
        mapped = (name for field, name in self.map.sources.items() if field in _QUESTION_FIELDS)
        self.record_names = {"input", "scenario", *mapped}
        heads = {name.partition(".")[0] for name in self.record_names}
        self._record_keys = set(map(normalize_key, self.record_names | heads))
        self._needs_slow_path = bool(self.map.moves or self.is_named or options.records)
        self.is_run = options.layout == runs.RUN_LAYOUT
        self._holder: str | Whole = Whole.RECORD
        self._path = options.records  # the path to the records in each value. None until found
        self._finds_path = self._recognizes and not options.records
        self._has_groups = False
        self.dataset_folders: dict[int, str] = {}  # by row, for the last batch of a DeepEval run
        self.first_keys: list[str] | None = None  # the keys of the first batch of records
        self._fast_path: _FastPath | None = None
        self._unused: Unused
        self._start(0)

    @property
    def records(self) -> str | None:
        """The path to the records, or None if they are at the top of the file."""
        return self._full_path(self._path or ITSELF) if self._is_wrapped else None

    @property
    def _is_wrapped(self) -> bool:
        return self.is_nested or type(self._holder) is str

    @property
    def is_in_one_object(self) -> bool:
        """Whether the file is one object with its records nested in it, and not a plain wrapper."""
        return self._holder is Whole.GROUP

    def pinned(self) -> hints.Hint:
        """The options that would give this same plan with no detection."""
        options: hints.Hint = (
            {"layout": self.name} if self.plan or self.is_run or not self.map.moves else {}
        )
        if self.records:
            options["records"] = self.records
        everyday = self.plan.everyday_names() if self.plan else {}
        if chosen := {field: name for field, name in everyday.items() if field in self.sources}:
            options["columns"] = chosen
        return options

    def starts_record(self, key: str) -> bool:
        return normalize_key(key) in self._record_keys

    def may_start_record(self, key: str) -> bool:
        is_known = names.may_be_input_key(key.partition(".")[0]) or key.startswith("__expected")
        return self._recognizes and is_known

    def may_answer(self, key: str) -> bool:
        return self._recognizes and names.may_answer(key)

    def open(self, members: Mapping[str, Any], *, is_line: bool) -> str | Whole:
        if self._options.layout in (None, runs.RUN_LAYOUT) and "input" not in members:
            self._open_run(runs.paths_to_cases(members))
        if self._path:
            opened = records.open_by_path(members, self._path)
        else:
            opened = records.open_object(
                members, self.starts_record, recognizes=self._recognizes, is_line=is_line
            )
        self._holder, self._path, passed_over = opened
        self._finds_path &= self._path is None
        if is_line and self._holder is Whole.GROUP:  # a file of one line reads as one of many
            self._holder = Whole.RECORD
        if passed_over:
            message = f"the records in {show_all(passed_over)} are not read; to read those"
            self._unused.add(Doubt("skipped", message, [{"records": key} for key in passed_over]))
        return self._holder

    def read_simply(
        self, sample: Column, shape: Object | None, batch: Batch, decode: typed.Decode
    ) -> Column | None:
        if (last := self._fast_path) and last.sample is sample:
            if goldens := self._decode(last.decoder, decode):
                batch.renamed |= last.renamed
        elif self._needs_slow_path or self._has_groups or not (keys := typed.keys_in(sample)):
            return None
        elif "input" not in keys and "scenario" not in keys:
            goldens = self._read_renamed(sample, keys, shape or SINGLE_TURN, batch, decode)
        else:
            decoder = None if self.plan else simple.decoder_for_goldens(sample, keys, shape)
            goldens = self._decode(decoder, decode)
        if goldens:
            self._fast_path = _FastPath(sample, batch.decoder, batch.renamed)
            self.first_keys = self.first_keys or sorted(sample[0])
            self._unused.note_answers(goldens)
        return goldens

    def read(self, frame: Frame, batch: Batch) -> Frame:
        self._fast_path = None
        try:
            return self._read(frame, batch)
        except RecursionError:
            batch.report.abort("too-deep", TOO_DEEP, batch.first_line(frame.header_line))
        except Doubt as doubt:
            doubt.line = doubt.line or batch.first_line(frame.header_line)
            for hint in doubt.hints:
                if path := hint.get("records"):
                    hint["records"] = self._full_path(path)
            raise

    def restart(self, first: int, report: Report) -> None:
        self._unused.report_to(report)
        self._start(first)

    def end(self, report: Report, count: int) -> None:
        self._unused.report_to(report)
        if count:
            self.map.end(report)
        elif self._has_groups and self._options.records:
            message = f"no record is at {show(self._options.records)}; check the path"
            report.add("missing-field", message, 1)

    def _open_run(self, paths: list[str]) -> None:
        """Detect a test run by the keys around its records, which alone would look like goldens."""
        if paths[1:] and not self._path:
            message = "this run has both single-turn and multi-turn test cases"
            raise Doubt("ambiguous", message, [{"records": path} for path in paths])
        if paths:
            self.is_run = self._needs_slow_path = self.translates = True
            self._path, self.name = self._path or paths[0], runs.RUN_LAYOUT

    def _start(self, first: int) -> None:
        self.name, self.note, self.written_for = OWN_LAYOUT, None, None
        self.sources = self.map.moves
        self.translates = self._needs_slow_path
        self.plan: Plan | None = None
        self.shown: dict[str, str] = {}  # the path that gives each field of the first record
        self._names: Names | None = None
        self._signs: set[str] = set()
        self._first = first
        self._fast_path = None
        self._unused = Unused(self.map.sources)

    def _full_path(self, path: str) -> str:
        if type(self._holder) is not str:
            return path
        return self._holder if path == ITSELF else f"{self._holder}.{path}"

    def _read(self, frame: Frame, batch: Batch) -> Frame:
        had_goldens = batch.first > self._first and self.plan is None and not self._has_groups
        if had_goldens:
            self._signs.add("input")  # batches that took the fast path added no signs
        elif self._path != ITSELF:
            frame = self._select(frame, batch)
        if len(batch.abandoned) == frame.size:
            return frame
        self.first_keys = frame.keys() if self.first_keys is None else self.first_keys
        if self.is_run:
            return self._read_run(frame, batch)
        if self._recognizes and not (self.is_named or self.is_nested):
            self._signs |= signs.signs_in(frame, batch, self.map.moves)
        if not self._recognizes or signs.are_goldens(self._signs):
            if self.plan:
                message = "this is a golden as it stands, but earlier records have other names"
                raise Doubt("ambiguous", message, [{"layout": self.name}], _line(frame, batch))
            self._read_goldens(frame, batch)
        elif had_goldens and self._signs != {"input"}:
            message = "this has Langfuse's keys, but earlier records were read as goldens"
            raise Doubt("ambiguous", message, [{"layout": "langfuse"}, {"layout": OWN_LAYOUT}])
        else:
            frame = self._translate(frame, batch)
        self.map.finish(frame, batch)
        if self._recognizes:
            self._unused.watch(frame, batch, self.name, self.records)
        return frame

    def _select(self, frame: Frame, batch: Batch) -> Frame:
        """The records at the path. Each batch is searched, in case its records are elsewhere."""
        is_file = self._holder is Whole.GROUP
        if self._finds_path and not frame.header_line:
            path = records.find_path(frame, self.starts_record, is_file=is_file)
            earlier = self._path or (ITSELF if self.plan else None)
            if earlier and path and not records.covers(earlier, path):
                message = f"earlier records were at {show(earlier)}, but these are at {show(path)}"
                raise Doubt("ambiguous", message, [{"records": earlier}, {"records": path}])
            self._path = self._path or path
        if self._path in (None, ITSELF):
            return frame
        self.is_nested = self.translates = self._has_groups = True
        return groups.select(
            frame.rows(), self._path or "", batch, self.starts_record, is_file=is_file
        )

    def _read_run(self, frame: Frame, batch: Batch) -> Frame:
        self.name, self.note = runs.RUN_LAYOUT, f"read as {runs.RUN_LAYOUT}"
        cases = frame.rows()
        self.dataset_folders = runs.dataset_folders(cases)
        frame = DictFrame(list(map(runs.as_golden, cases)))
        self.map.rename(frame, batch)
        self.map.finish(frame, batch)
        return frame

    def _read_goldens(self, frame: Frame, batch: Batch) -> None:
        self.map.rename(frame, batch, fits_texts=self._recognizes)
        if self._recognizes and (found := signs.other_tool(frame, batch)):
            self.written_for = self.written_for or found[0]
            self._unused.add(found[1], batch.first_line(frame.header_line))

    def _decode(self, decoder: typed.Decoder | None, decode: typed.Decode) -> Column | None:
        if decoder and (goldens := decode(decoder)):
            return (
                goldens
                if not self._recognizes or simple.gives_no_warning(goldens, decoder.keys)
                else None
            )
        return None

    def _read_renamed(
        self,
        sample: Column,
        keys: frozenset[str],
        shape: Object,
        batch: Batch,
        decode: typed.Decode,
    ) -> Column | None:
        """The fast path for renamed keys. `_translate` handles a new name or a new plan."""
        is_flat = self._path in (None, ITSELF) and self._holder is not Whole.GROUP
        is_planned = bool(self.plan) or batch.first == self._first
        if not (self._recognizes and is_flat and is_planned) or batch.locator.is_table:
            return None
        from goldenspec.layouts import plan

        found = plan.names_in(DictFrame(sample), [], ())
        if self._names and self._names.including(found) != self._names:
            return None
        try:
            chosen = self.plan or plan.choose(found, None, {})
        except Doubt:
            return None
        if not (
            goldens := self._decode(simple.decoder_for_plan(sample, keys, shape, chosen), decode)
        ):
            return None
        batch.renamed |= {
            f: path for f, paths in chosen.sources.items() for path in paths if path in keys
        }
        self._describe(chosen, batch, {} if self.plan else sample[0], None)
        self._names, self.plan, self._path = self._names or found, chosen, ITSELF
        return goldens

    def _translate(self, frame: Frame, batch: Batch) -> Frame:
        from goldenspec.layouts import patches, plan, translation

        is_tool_file = self._options.layout not in (None, PLAIN_LAYOUT)
        is_tool_file |= signs.are_from_langfuse(self._signs)
        translation.restore_structure(frame, batch, is_tool_file=is_tool_file)
        self.map.note_use(frame)
        stored = patches.take_patches(frame)
        found = plan.names_in(frame, stored, self.map.sources.values())
        before, earlier = self._names, self.plan
        example = {} if earlier else _first_record(frame, batch)
        self._names = before.including(found) if before else found
        if self._names != before:
            try:
                self.plan = plan.choose(self._names, self._options.layout, self.map.sources)
                if earlier and before:
                    plan.require_same_reading(earlier, before, self.plan)
            except Doubt as doubt:
                doubt.hints = hints.likeliest_first(doubt.hints, example)
                late = found.types.keys() - before.types.keys() if before else ()
                doubt.line = _line(frame, batch, late) if late else None
                raise
        assert self.plan
        frame = translation.translate(self.plan, frame, batch, self.map.sources, stored)
        if not earlier and batch.renamed.keys().isdisjoint(_QUESTION_FIELDS):
            raise hints.no_input(example, None)
        self._describe(self.plan, batch, example, frame.header_line)
        return frame

    def _describe(
        self, plan: "Plan", batch: Batch, example: Mapping[str, Any], header_line: int | None
    ) -> None:
        """Set the layout's name, sources and note. Only the first batch has an `example`."""
        self.name, self.translates = plan.layout, True
        moves = {str(field): path for field, path in batch.renamed.items() if field != path}
        self.sources = moves | self.sources
        if not example:
            return
        for field, path in batch.renamed.items():
            self.shown[field] = values.path_to_text(path, field, example)
        if self.is_nested or not (moves and moves.keys() <= self.map.moves.keys()):
            renamed = (field for field in plan.sources if self.shown.get(field, field) != field)
            shown = ", ".join(f"{self.shown[field]} -> {field}" for field in renamed)
            where = f", records at {self.records}" * self.is_nested
            self.note = printable(f"read as {plan.layout}{where}" + f": {shown}" * bool(shown))
        if self.note and batch.report.wants("other-layout"):
            advice = "DeepEval cannot read the file as it is; convert it for DeepEval"
            batch.report.add(
                "other-layout", f"{self.note}. {advice}", batch.first_line(header_line)
            )


def _first_record(frame: Frame, batch: Batch) -> dict[str, Any]:
    row = next(row for row in range(frame.size) if row not in batch.abandoned)
    return {key: frame.value(key, row) for key in frame.keys_of(row)}


def _line(frame: Frame, batch: Batch, keys: Container[str] = ("input", "scenario")) -> int | None:
    """The line of the first record that has one of the keys."""
    rows = (row for key in frame.keys() if key in keys for row in present(frame.peek(key)))  # noqa: SIM118
    return batch.locator.locate(min(rows, default=0), ()).line
