"""Typed msgspec decoders: the direct path, which well-formed records take.

msgspec gives a field one name and one type. So DeepEval's forms are decoded into *twins*:
subclasses with the same slots under its keys, whose lists may also be strings.
"""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import msgspec

from goldenspec.core.json_text import PARSE_ERRORS
from goldenspec.core.shapes import ListOf, Object, Shape
from goldenspec.model import Model, ToolCall

# DeepEval reads other keys for other objects too, but these are the ones that it writes.
_RENAMED_BY_DEEPEVAL = (ToolCall,)


def decode_first(
    annotations: Iterable[Any], decode: Callable[[Any], list[Any]]
) -> tuple[Any, list[Any]] | None:
    """The first annotation that the data fits, with the values."""
    for annotation in annotations:
        try:
            return annotation, decode(annotation)
        except PARSE_ERRORS:
            continue
    return None


@cache
def twin_annotation(shape: Shape) -> Any:
    if isinstance(shape, ListOf):
        return list[twin_annotation(shape.item)]  # type: ignore[misc]
    return _twin(shape) if isinstance(shape, Object) else shape.annotation


def _twin(shape: Object) -> type[Model]:
    changed = []
    for field in shape.fields.values():
        annotation = twin_annotation(field.shape)
        if isinstance(field.shape, ListOf):
            annotation |= str
        key = field.deepeval_key if shape.model in _RENAMED_BY_DEEPEVAL else None
        if key or annotation != field.shape.annotation:
            changed.append((field.name, annotation | None, msgspec.field(default=None, name=key)))
    if not changed:
        return shape.model
    keyword_only = changed[-1][0] not in shape.model.__match_args__
    twin: Any = msgspec.defstruct(
        shape.model.__name__, changed, bases=(shape.model,), kw_only=keyword_only
    )
    return twin  # type: ignore[no-any-return]
