"""Reaches the fields of goldens by their role or their type, a column at a time."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from goldenspec.core import Batch, Location
from goldenspec.core.columns import Column, flatten, getter, is_absent
from goldenspec.core.shapes import MULTI_TURN, SINGLE_TURN, ListOf, Object, Shape, object_shape
from goldenspec.model import AnyGolden


class Roles(NamedTuple):
    """The names of the fields that say what a golden asks, and what should come of it."""

    question: str
    answer: str


ROLES = {
    SINGLE_TURN: Roles("input", "expected_output"),
    MULTI_TURN: Roles("scenario", "expected_outcome"),
}


# Fields that are dicts whose keys the user chooses.
COLLECTIONS = ("additional_metadata", "custom_column_key_values", "expected_labels")


def question_field(golden: AnyGolden) -> str:
    return ROLES[object_shape(type(golden)).kind].question


def question_of(golden: AnyGolden) -> str:
    question: str = getattr(golden, question_field(golden))
    return question


def label_of(golden: AnyGolden) -> tuple[str, str]:
    """The field that a message names a golden by, and its text."""
    field = "id" if golden.id else "name" if golden.name else question_field(golden)
    return field, getattr(golden, field)


Wanted = Callable[[Shape], bool]


def location_of(batch: Batch) -> Location:
    """The location of the batch's valid goldens."""
    return batch.records.only(batch.rows)


def columns(
    shape: Object, objects: Column, at: Location, wanted: Wanted
) -> Iterator[tuple[Shape, Column, Location]]:
    """The values that are present in each field of a wanted shape. `at.keys` names the field."""
    for name, field in shape.fields.items():
        if not _contains(field.shape, wanted):
            continue
        values = getter(name)(objects)
        if is_absent(values):
            continue
        field_at = at.key(name)
        if None in values:
            indices = [index for index, value in enumerate(values) if value is not None]
            values, field_at = [values[index] for index in indices], field_at.only(indices)
        if wanted(field.shape):
            yield field.shape, values, field_at
        match field.shape:
            case Object() as inner:
                yield from columns(inner, values, field_at, wanted)
            case ListOf(item=Object() as inner):
                yield from columns(inner, flatten(values), field_at.items(values), wanted)


def chunk_texts(chunks: Column) -> list[str]:
    return [chunk if type(chunk) is str else chunk.context for chunk in chunks]


@cache
def _contains(shape: Shape, wanted: Wanted) -> bool:
    """Whether the shape is wanted, or has a wanted field at any depth."""
    inner = shape.item if isinstance(shape, ListOf) else shape
    fields = inner.fields.values() if isinstance(inner, Object) else ()
    return wanted(shape) or any(_contains(field.shape, wanted) for field in fields)
