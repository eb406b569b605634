"""Reads records in the layout that the user named, or that the first of them show.

The tables and the translation are imported late, because a file of goldens needs neither.
"""

from typing import TYPE_CHECKING

from goldenspec.core import Batch, Frame, Layout, Report
from goldenspec.core.columns import is_absent
from goldenspec.core.shapes import shell_word
from goldenspec.layouts.messages import is_chat
from goldenspec.layouts.names import normalize
from goldenspec.layouts.patches import patch_in
from goldenspec.layouts.samples import Sample, first_line, sample_of
from goldenspec.problems import printable, show

if TYPE_CHECKING:
    from goldenspec.layouts.tables import Table
    from goldenspec.layouts.translation import Translator

_UNUSED_ANSWERS = ("target", "ideal", "expected", "groundtruth")


class ToolLayout(Layout):
    """`table` is None if the layout is to be recognised. `column_map` is applied first."""

    def __init__(self, table: "Table | None", column_map: Layout) -> None:
        self.record_names = column_map.record_names
        self.is_named = table is not None
        self._named_table = table
        self._column_map = column_map
        self.restart(0)

    def restart(self, first: int) -> None:
        self.name, self.note, self.written_for = Layout.name, None, None
        self.sources = dict(self._column_map.sources)
        self._first = first
        self._translator: Translator | None = None

    def starts_record(self, key: str) -> bool:
        return self._column_map.starts_record(key)

    def may_start_record(self, key: str) -> bool:
        from goldenspec.layouts.recognize import may_start_record

        return may_start_record(key)

    def read(self, frame: Frame, batch: Batch) -> Frame:
        frame = self._column_map.read(frame, batch)
        is_first = batch.first == self._first and frame.size > 0
        if is_first and (self.is_named or not self._holds_goldens(frame, batch)):
            from goldenspec.layouts.translation import Translator

            self._translator = Translator(self, self._named_table, self._column_map.sources)
        return self._translator.read(frame, batch, is_first=is_first) if self._translator else frame

    def end(self, report: Report) -> None:
        self._column_map.end(report)

    def _holds_goldens(self, frame: Frame, batch: Batch) -> bool:
        keys = frame.keys()
        own = [key for key in keys if normalize(key) in ("input", "scenario")]
        if any(any(frame.peek(key)) for key in own if normalize(key) == "scenario"):
            return True  # no other tool's conversations have one, and the rest are unknown keys
        if not _is_ours(sample_of(frame, own), is_table=batch.locator.is_table):
            return False
        answers = [key for key in keys if normalize(key) == "expectedoutput"]
        unused = [key for key in keys if normalize(key) in _UNUSED_ANSWERS]
        if any(dict in map(type, frame.peek(key)) for key in answers):
            message = (
                "a golden's answer is text, but these are objects, as in Langfuse's files; "
                "to take the text or the JSON of each, use --layout plain"
            )
            batch.report.add("wrong-type", message, first_line(frame, batch))
        self.written_for = _tool_of_goldens(frame, keys)
        if self.written_for:
            self.note = (
                f"this is a file for {self.written_for}, read as the goldens that its records also "
                f"are; to read all their fields, use --layout {self.written_for}"
            )
            batch.report.add("unused-answer", self.note, first_line(frame, batch))
        elif unused and all(is_absent(frame.peek(key)) for key in answers):
            option = printable(shell_word(f"expected_output={unused[0]}"))
            self.note = (
                f"{show(unused[0])} is kept as an unknown key, and the goldens have no "
                f"expected_output; to read it as that, use --map {option}"
            )
            batch.report.add("unused-answer", self.note, first_line(frame, batch))
        return True


def _tool_of_goldens(frame: Frame, keys: list[str]) -> str | None:
    """The tool whose file this surely is, although its records have a text `input`."""
    if "metadata" in keys and (patch := patch_in(frame.value("metadata", 0))):
        from goldenspec.layouts.tables import TABLES

        return patch.layout if patch.layout in TABLES else None
    if "expectedOutput" not in keys:
        return None
    first = frame.value("input", 0) if "input" in keys else None
    has_json_input = type(first) is str and first.startswith('{"') and bool(frame.header_line)
    return "langfuse" if has_json_input or "datasetId" in keys or "datasetName" in keys else None


def _is_ours(sample: Sample, *, is_table: bool) -> bool:
    """Whether the records have a text `input` or a `scenario`, and so are goldens as they stand."""
    for key, values in sample.items():
        if normalize(key) == "scenario" and (any(values) or (is_table and not values)):
            return True
        if normalize(key) == "input" and (values or is_table):
            return not values or not all(type(value) is dict or is_chat(value) for value in values)
    return False
