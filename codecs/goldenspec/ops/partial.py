"""Writes only some fields of each golden, as a file that `update` can apply."""

from typing import Any

from msgspec import UNSET

from goldenspec.core import CONFLICT_KEY, EncodedBatch
from goldenspec.core.columns import Column
from goldenspec.core.paths import FieldPath, plain
from goldenspec.core.shapes import ANY_VALUE, KINDS, Field, Object, normalize_key
from goldenspec.io import Reading
from goldenspec.model import Model
from goldenspec.problems import DatasetError, Problem, plural, show, warn


class _PartialBatch(EncodedBatch):
    names: list[str]

    def records(self) -> Column:
        """Every chosen key is there, in order, and is null if the golden lacks it."""
        blank = dict.fromkeys(self.names)
        return [blank | record for record in super().records()]


class Partial:
    """Gives a writer only the chosen paths. One that is not a field becomes an unknown key."""

    def __init__(
        self, paths: list[FieldPath], readings: list[Reading], target: str | None, format: str
    ) -> None:
        self.header = [path.text for path in paths]
        self._paths, self._readings, self._target = paths, readings, target
        self._without_id = 0
        # A table orders its columns by the kind's fields, so unknown keys are listed as fields too.
        # In Parquet they go in the `extra` column instead.
        self._lists_unknown_keys = format != "parquet"
        self._kinds = {kind: self._partial_kind(kind) for kind in KINDS}

    def kind(self, whole: Object) -> Object:
        return self._kinds[whole]

    def records(self, batch: EncodedBatch, whole: Object) -> EncodedBatch:
        if CONFLICT_KEY not in self.header and any(
            g.extra.get(CONFLICT_KEY) for g in batch.objects
        ):
            message = f"these fields leave out the mark {CONFLICT_KEY}; finish the merge first"
            raise DatasetError([Problem("merge-conflict", "error", message, self._target)])
        self._without_id += sum(not golden.id for golden in batch.objects)
        extras: list[dict[str, Any]] = [{} for _ in batch.objects]
        for path in self._paths:
            for extra, found in zip(extras, path.find_in(batch.objects), strict=True):
                if found.unwritable:
                    message = (
                        f"update could not take back {show(path.text)}, which {found.unwritable}"
                    )
                    raise DatasetError([Problem("unwritable", "error", message, self._target)])
                if found.value is not UNSET and path.text not in whole.fields:
                    extra[path.text] = plain(found.value)
        columns = {name: values for name, values in batch.columns.items() if name in self.header}
        return _PartialBatch(batch.objects, columns, extras, True, self.header)

    def end(self) -> None:
        """Refuse a path that is only the source file's name for a field.

        Its column would be blank, and `update` would read that as blank values for the field.
        """
        blank = {normalize_key(path.text) for path in self._paths if not path.is_known}
        for reading in self._readings:
            for field, name in reading.layout.sources.items():
                if normalize_key(name) in blank:
                    message = f"the dataset's {show(name)} is read as {field}; name that instead"
                    raise DatasetError([Problem("unknown-path", "error", message, self._target)])

    def warn_of_gaps(self) -> None:
        for path in self._paths:
            path.warn_if_unknown(self._target)
        if self._without_id:
            cause = (
                f"there is no id in {plural(self._without_id, 'golden')} (fmt --add-ids adds ids)"
            )
        elif "id" not in self.header:
            cause = "id is not among the fields"
        else:
            return
        message = f"update can match these rows only by what they ask: {cause}"
        warn(Problem("no-id", "warning", message, self._target))

    def _partial_kind(self, whole: Object) -> Object:
        declared = whole.fields
        fields = {
            name: Field(name, declared[name].shape if name in declared else ANY_VALUE, False, None)
            for name in self.header
            if name in declared or self._lists_unknown_keys
        }
        return Object(Model, "an object", Model, fields, whole)
