"""Writes only some fields of each golden, as a file that `update` can apply."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import UNSET

from goldenspec.core import EncodedBatch, RecordWriter
from goldenspec.core.columns import Column
from goldenspec.core.paths import FieldPath, find_in_model, plain
from goldenspec.core.shapes import ANY_VALUE, Field, Object, normalize_key
from goldenspec.io import Reading, Writing
from goldenspec.model import AnyGolden, Model
from goldenspec.problems import DatasetError, Problem, show, warn


def field_paths(fields: str | Iterable[str]) -> list[FieldPath]:
    """The paths of a list of names, or of one text with commas between them."""
    names = map(str.strip, fields.split(",")) if isinstance(fields, str) else fields
    # A field is written under its own name, however it was spelled.
    found = {name: find_in_model(name) for name in names}
    own = (
        str(each.keys[0]) if each.is_field and len(each.keys) == 1 and not each.unwritable else name
        for name, each in found.items()
    )
    if not (paths := list(map(FieldPath, dict.fromkeys(own)))):
        raise ValueError("name at least one field")
    return paths


class _PartialBatch(EncodedBatch):
    names: list[str]

    def records(self) -> Column:
        """Every chosen key is there, in order, and is null if the golden lacks it."""
        blank = dict.fromkeys(self.names)
        return [blank | record for record in super().records()]


class PartialWriter(RecordWriter):
    """Stands in for a save's writer. A path that is not a field is written as an unknown key."""

    def __init__(
        self,
        goldens: Iterable[AnyGolden],
        save: Writing,
        paths: list[FieldPath],
        readings: list[Reading],
    ) -> None:
        super().__init__((), save.report, save.writer.options)
        self._whole = RecordWriter(goldens, save.report, save.writer.options)
        self._paths, self._readings = paths, readings
        self._without_id = 0
        # A table orders its columns by the kind's fields. Parquet has one column for all the rest.
        self._lists_unknown_keys = save.format.name != "parquet"
        self.old_header = [path.text for path in paths]
        self.kind = self._partial_kind()

    def __iter__(self) -> Iterator[EncodedBatch]:
        for batch in self._whole:
            if not self.count:
                self.kind = self._partial_kind()
            self.at = self._whole.at
            self._without_id += sum(not golden.id for golden in batch.objects)
            yield self._narrowed(batch)
            self.count += len(batch.objects)
        blank = {normalize_key(path.text) for path in self._paths if not path.is_known}
        for reading in self._readings:
            for field, name in reading.reader.layout.sources.items():
                if normalize_key(name) in blank:  # update would take the blanks for that field's
                    message = f"the dataset's {show(name)} is read as {field}; name that instead"
                    raise DatasetError([self.report.problem("unknown-path", message)])

    def adapt(self, size: int) -> None:
        self._whole.adapt(size)

    def warn_of_gaps(self) -> None:
        for path in self._paths:
            path.warn_if_unknown(self.report.file)
        if self._without_id:
            cause = f"{self._without_id:,} of the goldens have no id (fmt --add-ids gives them one)"
        elif "id" not in self.old_header:
            cause = "id is not among the fields"
        else:
            return
        message = f"update can match these rows only by what they ask: {cause}"
        warn(Problem("no-id", "warning", message, self.report.file))

    def _partial_kind(self) -> Object:
        declared = self._whole.kind.fields
        fields = {
            name: Field(name, declared[name].shape if name in declared else ANY_VALUE, False, None)
            for name in self.old_header
            if name in declared or self._lists_unknown_keys
        }
        return Object(Model, "an object", Model, fields, self._whole.kind)

    def _narrowed(self, batch: EncodedBatch) -> EncodedBatch:
        extras: list[dict[str, Any]] = [{} for _ in batch.objects]
        for path in self._paths:
            for extra, found in zip(extras, path.find_in(batch.objects), strict=True):
                if found.unwritable:
                    message = (
                        f"update could not take back {show(path.text)}, which {found.unwritable}"
                    )
                    raise DatasetError([self.report.problem("unwritable", message)])
                if found.value is not UNSET and path.text not in self._whole.kind.fields:
                    extra[path.text] = plain(found.value)
        columns = {
            name: values for name, values in batch.columns.items() if name in self.old_header
        }
        return _PartialBatch(batch.objects, columns, extras, True, list(self.old_header))
