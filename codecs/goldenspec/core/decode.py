"""Turns each batch of a file's records into goldens, and holds the file to one kind."""

from collections.abc import Sequence

from goldenspec.core import repair
from goldenspec.core.any_values import check_depth
from goldenspec.core.batch import Batch, Locator
from goldenspec.core.by_type import apply_by_type
from goldenspec.core.columns import Column, Rule, getter, present, set_all, unchanged
from goldenspec.core.frames import DictFrame, Frame
from goldenspec.core.layout import Layout
from goldenspec.core.objects import CONFLICT_KEY, read_frame
from goldenspec.core.options import ReadOptions
from goldenspec.core.purposes import STREAM, Purpose
from goldenspec.core.report import Report
from goldenspec.core.shapes import (
    KIND_NAMES,
    MULTI_TURN,
    SINGLE_TURN,
    Object,
    golden_shape,
    normalize_key,
)
from goldenspec.core.typed import Decoder
from goldenspec.problems import Problem, show

_SMALL_LOAD = 2**24  # bytes; up to this size, speed matters more than memory
_ONLY_TEXTS: dict[type, Rule] = {str: repair.read, list: unchanged}
_LABEL_ADVICE = "if the scenario is only a label, use --map extra.label=scenario"


class RecordReader:
    """Decodes the records of one file.

    Its format calls `start` for each batch, and then one of:

    - `from_texts`, the fast path, for JSON that has not been parsed;
    - `from_values`, for any parsed JSON;
    - `from_frame`, for records that come as columns.
    """

    def __init__(
        self,
        report: Report,
        options: ReadOptions,
        layout: Layout | None = None,
        purpose: Purpose = STREAM,
        joins_lists: bool = False,
    ) -> None:
        self.report = report
        self.options = options
        self.layout = layout or Layout()
        self.purpose = purpose
        self.joins_lists = joins_lists  # a fact of the format: whether | separates items in text
        self.checks_keys = purpose.detailed or not options.last_key_wins
        self._asked_for = golden_shape(options.kind) if options.kind else None
        # Unless the caller asks for a kind, the first record with an input or a scenario sets it.
        self.kind: Object | None = self._asked_for.kind if self._asked_for else None
        self.count = 0
        self.sample: Column = []  # the last sample that suited the fast path
        self.headings: list[str] = []  # the names of the columns, if the file is a table
        self.total_row: Problem | None = None  # warns that the last row so far looks like a total
        # Whether the text so far has a placeholder. It stays None for a binary format.
        self.has_placeholders: bool | None = None
        self._size = 0

    def add_size(self, size: int) -> None:
        """Count bytes towards `max_bytes`. A format calls this as it reads or unpacks them."""
        self._size += size
        if (most := self.options.max_bytes) is not None and self._size > most:
            self.report.abort("too-large", f"the data unpacks to more than {most:,} bytes")

    def start(self, locator: Locator) -> Batch:
        batch = Batch(self.report, self.count, locator, self.options)
        batch.joins_lists = self.joins_lists
        batch.checks_keys = self.checks_keys
        return batch

    def start_sheet(self, name: str | None) -> None:
        """Go on to another sheet, with its own header and layout. None ends the last."""
        self._report_total_row()
        self.layout.restart(self.count, self.report)
        self.report.sheet = name

    def end(self) -> None:
        """Report what can be told only after the last record."""
        self._report_total_row()
        self.layout.end(self.report, self.count)

    def _report_total_row(self) -> None:
        if total := self.total_row:
            self.report.add_each(total.code, "total", [0], lambda _: total)
        self.total_row = None

    def from_texts(
        self, batch: Batch, texts: Sequence[bytes], sample: Column, *, in_array: bool = False
    ) -> Batch | None:
        """The fast path, for the JSON of each record, or of one array of them.

        It needs a `sample` of them, parsed. If it gives None, nothing has been read or reported.
        """

        def decode(decoder: Decoder) -> Column | None:
            if decoder is batch.decoder:  # it has failed on this batch before
                return None
            batch.decoder = decoder
            keeps = self.purpose.keeps and self._size > _SMALL_LOAD
            values = decoder.decode(texts, in_arrays=in_array, keeps=keeps)
            return values[0] if values and in_array else values

        shape = self._asked_for or self.kind
        if not (goldens := self.layout.read_simply(sample, shape, batch, decode)):
            return None
        shape = shape or golden_shape(type(goldens[0]))
        self.kind, self.sample = shape.kind, sample
        for name in batch.decoder.keys.joined:
            at = batch.records.key(name)
            lists = apply_by_type(
                _ONLY_TEXTS, shape.fields[name].shape, getter(name)(goldens), at, nullable=True
            )
            set_all(goldens, name, lists)
        return self._finish(batch, goldens)

    def from_values(self, batch: Batch, values: Column) -> Batch:
        """Read parsed JSON values, which are taken apart in the process."""
        if set(map(type, values)) - {dict}:
            strays = [row for row, value in enumerate(values) if type(value) is not dict]
            check_depth(None, [values[row] for row in strays], batch.records.only(strays))
            batch.records.report("wrong-type", strays, lambda row: not_a_record(values[row]))
            batch.abandoned.update(strays)
            return self.from_frame(batch, DictFrame([v if type(v) is dict else {} for v in values]))
        return self.from_frame(batch, DictFrame(values))

    def from_frame(self, batch: Batch, frame: Frame) -> Batch:
        frame = self.layout.read(frame, batch)
        if not self.layout.makes_goldens:
            self.count += frame.size
            return batch
        keys = frame.keys()
        kind = self._check_kinds(batch, frame, keys)
        if CONFLICT_KEY in keys:
            marked = (row for row, mark in enumerate(frame.peek(CONFLICT_KEY)) if mark)
            message = "a merge left this version to be chosen; delete the golden, or this mark"
            code = "merge-conflict" if self.purpose.validates else "merge-mark"
            batch.records.key(CONFLICT_KEY).report(code, marked, message)
        return self._finish(
            batch, read_frame(self._asked_for or kind, frame, keys, batch.records, repair.read)
        )

    def _finish(self, batch: Batch, goldens: Column) -> Batch:
        self.count += len(goldens)
        batch.keep_valid(goldens)
        return batch

    def _why_mixed(self, kind: Object) -> str:
        if self._asked_for is None:
            return mixed_kinds_message(kind)
        return (
            f"this record is not {KIND_NAMES[kind]}, so it is no {self._asked_for.model.__name__}"
        )

    def _check_kinds(self, batch: Batch, frame: Frame, keys: list[str]) -> Object:
        """The kind to read this batch as. Records of the other kind are reported."""
        input_keys = [key for key in keys if normalize_key(key) == "input"]
        scenario_keys = [key for key in keys if normalize_key(key) == "scenario"]
        if not scenario_keys and self.kind is SINGLE_TURN:
            return SINGLE_TURN
        with_input = {row for key in input_keys for row in present(frame.peek(key))}
        with_scenario = {
            row
            for key in scenario_keys
            for row, value in enumerate(frame.peek(key))
            if value is not None and value != ""
        }
        if self.kind is None and (known := (with_input | with_scenario) - batch.abandoned):
            self.kind = MULTI_TURN if min(known) in with_scenario else SINGLE_TURN
        kind = self.kind or (MULTI_TURN if scenario_keys and not input_keys else SINGLE_TURN)
        odd = sorted(with_scenario if kind is SINGLE_TURN else with_input - with_scenario)
        advice = f", or {_LABEL_ADVICE}" if odd and with_input & with_scenario else ""
        batch.records.report("mixed-kinds", odd, self._why_mixed(kind) + advice)
        for key in input_keys + scenario_keys:
            _report_spelling(frame, key, odd, batch)
        batch.abandoned.update(odd)
        if kind is MULTI_TURN:
            message = (
                "the record has a scenario, so it is multi-turn and its input is an unknown key; "
                + _LABEL_ADVICE
            )
            batch.records.report("both-kinds", sorted(with_input), message)
        for key in scenario_keys:  # null is absent, and "" is kept only as an unknown key
            absent = (None,) if kind is SINGLE_TURN else (None, "")
            rows = [row for row, value in enumerate(frame.peek(key)) if value in absent]
            rows = [row for row in rows if row not in with_scenario]
            _report_spelling(frame, key, rows, batch)
            frame.drop(key, rows)
        return kind


def _report_spelling(frame: Frame, key: str, rows: list[int], batch: Batch) -> None:
    """Report another spelling of input or scenario, in rows where it is not read as a field."""
    if rows and key != (name := normalize_key(key)):
        given = sorted(set(frame.having(key)).intersection(rows))
        frame.report_key("spelling", key, given, f"is read as {name}", batch.records)


def mixed_kinds_message(kind: Object) -> str:
    other = SINGLE_TURN if kind is MULTI_TURN else MULTI_TURN
    return (
        f"a {KIND_NAMES[other]} record in a {KIND_NAMES[kind]} dataset; "
        "keep each kind in a file of its own"
    )


def not_a_record(value: object) -> str:
    if type(value) is str and value.startswith("file://"):  # as promptfoo names its tests
        return f"the records are in {show(value, 200)}, which is not opened; read that file instead"
    return f"expected a record, which is an object, found {show(value)}"
