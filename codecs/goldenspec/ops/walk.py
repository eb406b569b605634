"""Reaches the values of chosen fields, at any depth, a column at a time."""

from collections.abc import Callable, Iterator
from functools import cache

from goldenspec.core import Batch, Location
from goldenspec.core.columns import Column, flatten, getter, is_absent
from goldenspec.core.shapes import ListOf, Object, Shape

Wanted = Callable[[Shape], bool]


def location_of(batch: Batch) -> Location:
    """The place of the batch's valid goldens."""
    return batch.records.only(batch.rows)


def columns(
    shape: Object, objects: Column, at: Location, wanted: Wanted
) -> Iterator[tuple[Shape, Column, Location]]:
    """The values that are present in each field of a wanted shape. `at.keys` names the field."""
    for name, field in shape.fields.items():
        if not _leads_to(field.shape, wanted) or is_absent(values := getter(name)(objects)):
            continue
        place = at.key(name)
        if None in values:
            indices = [index for index, value in enumerate(values) if value is not None]
            values, place = [values[index] for index in indices], place.only(indices)
        if wanted(field.shape):
            yield field.shape, values, place
        match field.shape:
            case Object() as inner:
                yield from columns(inner, values, place, wanted)
            case ListOf(item=Object() as inner):
                yield from columns(inner, flatten(values), place.items(values), wanted)


def chunk_texts(chunks: Column) -> list[str]:
    return [chunk if type(chunk) is str else chunk.context for chunk in chunks]


@cache
def _leads_to(shape: Shape, wanted: Wanted) -> bool:
    inner = shape.item if isinstance(shape, ListOf) else shape
    fields = inner.fields.values() if isinstance(inner, Object) else ()
    return wanted(shape) or any(_leads_to(field.shape, wanted) for field in fields)
