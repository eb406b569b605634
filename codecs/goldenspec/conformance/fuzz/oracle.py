"""Which replies the SPEC allows for an input: goldenspec's own, and sometimes others."""

import re

from goldenspec.conformance import adapter
from goldenspec.conformance.cases import Case, Level
from goldenspec.conformance.fuzz.unspecified import is_unspecified
from goldenspec.conformance.protocol import Format, Operation, Rejection, Reply
from goldenspec.core import is_plain
from goldenspec.core.shapes import normalize_key
from goldenspec.lints import NOT_CORE
from goldenspec.problems import Problem

_SURROGATE = re.compile(rb"\\ud[89a-f]", re.IGNORECASE)
# After one of these problems, goldenspec may not report the record's other problems.
_HIDE_OTHERS = {"mixed-kinds", "extra-cell", "duplicate-key", "duplicate-column", "ambiguous"}
_STOP_PARSING = {"invalid-encoding", "invalid-json", "invalid-csv", "too-deep"}
# The SPEC says exactly when these warnings are given. It leaves the others to the reader.
_EXACT_WARNINGS = NOT_CORE.union(
    ["cut-table", "spaced-pipe", "unsplit-pipe", "broken-marker", "both-kinds"]
)


class Oracle:
    """What goldenspec makes of one input, and how far another implementation may differ."""

    def __init__(self, level: Level, operation: Operation, format: Format, data: bytes) -> None:
        self._level, self._operation, self._format, self._data = level, operation, format, data
        self._ours, problems = adapter.examine(operation, format, data)
        self._errors = [problem for problem in problems if problem.severity == "error"]
        self._warnings = {problem.code for problem in problems if problem.severity != "error"}
        self.is_open = operation == "read" and is_unspecified(data, format, level, problems)

    def case(self, theirs: Reply | None = None) -> Case:
        """The case for this input. If `theirs` is another allowed reply, the case expects that."""
        ours = self._ours
        expect = Reply(
            ours.records, ours.text, ours.error and Rejection(ours.error.code, ours.error.line)
        )
        case = Case("", self._operation, self._format, expect, fingerprint=ours.fingerprint)
        case.id, case.source = f"{self._level}/fuzz/example", self._data
        if theirs and theirs.error and ours.error and self._allows(theirs.error):
            case.expect = theirs
        elif theirs and theirs.warnings is not None and not ours.error and self._level != "core":
            case.warning = min(self._warnings & _EXACT_WARNINGS - {*theirs.warnings}, default=None)
        return case

    def _allows(self, theirs: Rejection) -> bool:
        """Whether the SPEC allows their error too, usually as another one on the first bad line."""
        if self._operation == "write":
            return self._allows_writer(theirs.code)
        line = self._errors[0].line or 0
        if theirs.code == "invalid-encoding" and self._may_end_before_bad_bytes(theirs.line):
            return True
        if twice := next((p for p in self._errors if p.code == "duplicate-key"), None):
            if twice.record == self._errors[0].record and theirs.code == twice.code:
                line = twice.line or 0
            # They may find an error in the key's other value (json.duplicate), on an earlier line.
            # But they may not report the duplicate key itself one line too early.
            is_at_key = theirs.code == "duplicate-key" and theirs.line == line - 1
            return (theirs.line or 0) <= line and not is_at_key
        # Whether a column is doubled depends on the kind, which a broken row may or may not show.
        if self._errors[0].code == "duplicate-column" != theirs.code and self._level != "core":
            return True
        has_broken_row = any(p.code in ("mixed-kinds", "extra-cell") for p in self._errors)
        if theirs.code == "duplicate-column" and has_broken_row:
            return self._level != "core"
        on_the_line = (problem for problem in self._errors if problem.line == line)
        return theirs.line == line and any(self._may_hide(p, theirs.code) for p in on_the_line)

    def _lines_before_bad_bytes(self) -> list[bytes]:
        """The lines up to the first byte that is not UTF-8, or none if there is no such byte."""
        try:
            self._data.decode()
        except UnicodeDecodeError as error:
            return re.split(rb"\r\n?|\n", self._data[: error.start])
        return []

    def _may_end_before_bad_bytes(self, line: int | None) -> bool:
        """Whether the first bad bytes are on this line, after what may close a record."""
        lines = self._lines_before_bad_bytes() if self._format == "json" else []
        return bool(lines) and line == len(lines) and b"}" in lines[-1]

    def _may_hide(self, ours: Problem, code: str) -> bool:
        has_no_kind = ours.code == "missing-field" and ours.path in ("input", "scenario")
        if ours.code == code or ours.code in _HIDE_OTHERS or has_no_kind:
            return True
        if ours.code not in _STOP_PARSING:
            return False
        if ours.path:  # text in place of an object is JSON only at the tolerated level
            return self._level == "core" and code == "wrong-type"
        # A line of a JSON file may have more records, which goldenspec does not reach.
        has_bad_bytes = bool(self._lines_before_bad_bytes())
        return self._format == "json" or (has_bad_bytes and code in _STOP_PARSING)

    def _allows_writer(self, code: str) -> bool:
        """goldenspec's writer checks in stages, and stops after the first that finds a problem."""
        first, records = self._errors[0], adapter.parse_records(self._data)
        if first.code in ("mixed-kinds", "too-deep"):
            return True
        if any(type(record) is not dict for record in records):
            return True
        codes = {problem.code for problem in self._errors}
        if not is_plain(records) or _SURROGATE.search(self._data):
            codes |= {"unwritable", "too-deep"}
        keys = {normalize_key(key) for record in records for key in record}
        if self._format == "csv" and normalize_key("empty_fields") in keys:
            codes.add("reserved-key")
        return code in codes
