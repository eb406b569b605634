"""Saving."""

import io
import os
from collections.abc import Iterable, Sized
from typing import IO, Any, Unpack

from goldenspec import formats
from goldenspec.atomic import is_replaceable, replacing, stamp
from goldenspec.collector import collector_paused, may_wait
from goldenspec.formats import outside_data
from goldenspec.model import AnyGolden
from goldenspec.options import WriteKeywords, WriteOptions
from goldenspec.problems import DatasetError
from goldenspec.records import json_text
from goldenspec.records.writer import RecordWriter
from goldenspec.report import Report
from goldenspec.streams import File, buffered, compressed, name_of

REPLACE_ADVICE = "write to another file, or replace this one with --force (replace=True in Python)"


class Writing:
    """One save. Afterwards `report` holds its warnings and `writer.count` the number of goldens."""

    def __init__(
        self, goldens: Iterable[AnyGolden], target: File, **options: Unpack[WriteKeywords]
    ) -> None:
        self.target = target
        self.report = Report(name_of(target))
        self.writer = RecordWriter(goldens, self.report, WriteOptions(**options))
        self.format, self._compression = formats.identify(self.report.file, options.get("format"))
        self._in_memory = isinstance(goldens, Sized)

    def run(self) -> None:
        if isinstance(self.target, str | os.PathLike):
            # An iterator may be reading the target, and would miss what is added to it meanwhile.
            before = None if self._in_memory else stamp(self.target)
            self.require_no_loss()
            with replacing(self.target, unchanged_since=before) as stream:
                self.write_to(stream)
            return
        with buffered(self.target) as stream:
            if self._in_memory:  # a stream cannot be rolled back, so a refusal has to come first
                stream.write(self.to_bytes())
            else:
                self.write_to(stream)

    def require_no_loss(self) -> None:
        """Refuse a target that holds more than records, unless `replace` is set."""
        target = self.target
        if self.writer.options.replace or not is_replaceable(target):
            return
        # The file may be in the format of its name, though another is to be written.
        named, _ = formats.split_name(os.fspath(target))
        for format in dict.fromkeys([self.format, named or self.format]):
            if lost := outside_data.find(target, format, self._compression):
                message = f"replacing the file would lose {lost}; {REPLACE_ADVICE}"
                raise DatasetError([self.report.problem("lossy-rewrite", message)])

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        self.write_to(buffer)
        return buffer.getvalue()

    def write_to(self, stream: IO[bytes]) -> None:
        # A generator runs the caller's code, which may need the collector.
        with (
            collector_paused(unless=not self._in_memory or may_wait(stream)),
            compressed(stream, self._compression) as data,
        ):
            formats.codec(self.format).write(data, self.writer)
        self.report.raise_errors()


def save(goldens: Iterable[AnyGolden], target: File, **options: Unpack[WriteKeywords]) -> None:
    """Write goldens to a path, atomically, or to a binary file.

    Raises DatasetError for a value that would not read back the same, and, unless `replace` is
    set, for a file that holds more than records.
    """
    writing = Writing(goldens, target, **options)
    writing.run()
    writing.report.emit_warnings(stacklevel=2)


def dumps(goldens: Iterable[AnyGolden], **options: Unpack[WriteKeywords]) -> bytes:
    """The bytes that `save` would write. `format` is required."""
    writing = Writing(goldens, io.BytesIO(), **options)
    data = writing.to_bytes()
    writing.report.emit_warnings(stacklevel=2)
    return data


def to_dict(golden: AnyGolden) -> dict[str, Any]:
    """The canonical record, as plain JSON values that share nothing with the golden."""
    return to_dicts([golden])[0]


def to_dicts(goldens: Iterable[AnyGolden]) -> list[dict[str, Any]]:
    """The canonical records of goldens of one kind."""
    records = []
    for batch in RecordWriter(goldens, Report(None), WriteOptions()):
        records += json_text.decode(json_text.encode(batch.records()))
    return records
