"""Reads Arrow record batches of any schema as records."""

import re
from collections.abc import Iterator

import pyarrow as pa

from goldenspec.core import Batch, ColumnFrame, Locator, Position, RecordReader
from goldenspec.core.limits import MAX_COLUMNS, TOO_WIDE
from goldenspec.core.shapes import KINDS, Shape, field_named, normalize_key
from goldenspec.formats.arrow.decode import has_our_schema, repeated, to_members
from goldenspec.formats.arrow.schema import VERSION, VERSION_KEY
from goldenspec.problems import Path, show

ROWS_IN_BATCH = 2048

_UNNAMED_INDEX = re.compile(r"__index_level_[0-9]+__|__null_dask_index__")


class TableReader:
    """Reads the batches of one schema."""

    def __init__(self, schema: pa.Schema, reader: RecordReader) -> None:
        self.reader = reader
        self.added = 0  # records so far minus rows so far, since a row may be a group of records
        self._ours = self._check_version(schema) or any(
            has_our_schema(kind, schema.names) for kind in KINDS
        )
        self._check_names(schema.names)
        self._names = [field.name for field in schema if not self._skips(field)]
        self._mapped = {normalize_key(name): field for field, name in reader.layout.sources.items()}

    def read(self, data: pa.RecordBatch) -> Iterator[Batch]:
        for first in range(0, len(data), ROWS_IN_BATCH):
            rows, before = data.slice(first, ROWS_IN_BATCH), self.reader.count
            batch = self._read_rows(rows)
            self.added += self.reader.count - before - len(rows)
            yield batch

    def _read_rows(self, data: pa.RecordBatch) -> Batch:
        reader = self.reader
        batch = reader.start(_RowLocator(reader.count - self.added))
        arrays = {name: data.column(name) for name in self._names}
        members = to_members(arrays, self._hint, batch.records, ours=self._ours)
        if members.extras is None:
            return reader.from_frame(batch, ColumnFrame(members.columns, len(data), None))
        return reader.from_values(batch, members.dicts(len(data), batch.records))

    def _hint(self, name: str) -> Shape | None:
        name = self._mapped.get(normalize_key(name), name)
        fields = (field_named(kind, name) for kind in KINDS)
        return next((field.shape for field in fields if field), None)

    def _check_version(self, schema: pa.Schema) -> bool:
        """Refuse a version that we cannot read. Returns whether the data states a version."""
        version = (schema.metadata or {}).get(VERSION_KEY)
        if version not in (None, b"%d" % VERSION):
            message = (
                f"the data is in version {show(version.decode(errors='replace'))} of the format, "
                f"and this goldenspec reads version {VERSION}; upgrade goldenspec"
            )
            self.reader.report.abort("invalid-file", message)
        return version is not None

    def _check_names(self, names: list[str]) -> None:
        if len(names) > MAX_COLUMNS:
            self.reader.report.abort("too-large", TOO_WIDE)
        if twice := repeated(names):
            message = f"two columns are named {show(twice[0])}; rename or drop one"
            self.reader.report.abort("duplicate-column", message)

    def _skips(self, field: pa.Field) -> bool:
        """Whether a column is left out, by the user or as row numbers. That is reported."""
        if field.name in self.reader.options.skip_columns:
            self.reader.report.add("outside-data", f"the column {show(field.name)} is not read")
            return True
        if not holds_row_numbers(field):
            return False
        if field.name in self.reader.layout.sources.values():
            return False
        message = f"the row numbers in {field.name} are not part of the records"
        self.reader.report.add("outside-data", message)
        return True


def holds_row_numbers(field: pa.Field) -> bool:
    """Whether pandas or Dask stored its row numbers here. Any other index is data."""
    return bool(_UNNAMED_INDEX.fullmatch(field.name) and pa.types.is_integer(field.type))


class _RowLocator(Locator):
    is_table = True

    def __init__(self, first: int) -> None:
        self._first = first

    def locate(self, row: int, path: Path) -> Position:
        return Position(self._first + row + 1)
