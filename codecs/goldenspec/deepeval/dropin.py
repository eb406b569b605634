"""The drop-in class: an `EvaluationDataset` that holds and treats values as DeepEval's does."""

import dataclasses
import json
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from numbers import Integral, Rational, Real
from typing import TYPE_CHECKING, Any

from goldenspec.core import Location
from goldenspec.core.columns import Column, flatten
from goldenspec.deepeval import dataset
from goldenspec.deepeval.bridge import loaded_to_deepeval
from goldenspec.deepeval.classes import FieldInfo, deepeval_module, kind_of, shape_of
from goldenspec.deepeval.converter import FILLED_LISTS, SCALAR_TYPES, guarded
from goldenspec.deepeval.files import LoadedFile
from goldenspec.deepeval.from_theirs import FromDeepEval
from goldenspec.deepeval.mcp_and_media import BUILDERS
from goldenspec.deepeval.private_api import link_to_dataset, rank_goldens
from goldenspec.model import AnyGolden, Model, Persona, ToolCall
from goldenspec.problems import needs_extra

if TYPE_CHECKING:
    from deepeval.dataset import ConversationalGolden, Golden

    TheirGolden = Golden | ConversationalGolden

with needs_extra("deepeval"):
    from pydantic import TypeAdapter
    from pydantic_core import to_jsonable_python

_DeepEvalDataset: Any = deepeval_module("dataset").EvaluationDataset


class EvaluationDataset(dataset.EvaluationDataset["TheirGolden"], _DeepEvalDataset):  # type: ignore[misc]
    """`goldens` holds DeepEval's own objects, since its test cases and simulator take no others."""

    __repr__ = _DeepEvalDataset.__repr__
    if not TYPE_CHECKING:  # a checker keeps the types of the methods that these replace
        evals_iterator = _DeepEvalDataset.evals_iterator
        evaluate = _DeepEvalDataset.evaluate

    def __eq__(self, other: object) -> bool:
        """As in DeepEval, whose own method does not compare a subclass with its base."""
        if not isinstance(other, _DeepEvalDataset):
            return NotImplemented
        names = [field.name for field in dataclasses.fields(_DeepEvalDataset)]
        return all(getattr(self, name) == getattr(other, name) for name in names)

    def _take_loaded(self, loaded: LoadedFile) -> list[Any]:
        return loaded_to_deepeval(loaded.for_deepeval(self._trusts_attachments))

    def _to_held_goldens(self, goldens: list[Any]) -> list[Any]:
        if not any(issubclass(cls, Model) for cls in set(map(type, goldens))):
            return goldens
        ours: list[Any] = [golden for golden in goldens if isinstance(golden, Model)]
        converted = iter(self._to_deepeval(ours))
        return [next(converted) if isinstance(golden, Model) else golden for golden in goldens]

    def _to_our_goldens(self, objects: Iterable[Any]) -> list[AnyGolden]:
        ours: list[AnyGolden] = _CoercingConverter(copies=False).run(list(objects))
        return ours

    def _fill_lists(self, objects: list[Any], fields: Collection[str]) -> None:
        """Put `[]` in those of these fields that are None, marked so that it is saved as absent."""
        for theirs in objects if fields else ():
            attributes = vars(theirs)
            filled: dict[str, list[Any]] = {}
            for field in fields:
                if field in attributes and attributes[field] is None:
                    attributes[field] = filled[field] = []
            if filled:
                attributes[FILLED_LISTS] = filled

    def _mark_goldens(self, *, linked: bool) -> None:
        rank_goldens(self.goldens)
        if linked:
            link_to_dataset(self.goldens, self)


class _CoercingConverter(FromDeepEval):
    """Coerces the values that DeepEval's `save_as` does. The writer refuses any other."""

    def coerce(self, objects: Column, field: FieldInfo, values: Column, at: Location) -> Column:
        if field.is_list and _are_usual_lists([value for value in values if value is not None]):
            return values
        pairs = enumerate(zip(objects, values, strict=True))
        return [
            guarded(partial(_coerce, theirs, field), v, index, at) for index, (theirs, v) in pairs
        ]


def _coerce(theirs: Any, field: FieldInfo, value: Any) -> Any:
    if value is None or (field.is_list and _are_usual_lists([value])):
        return value
    if field.key in BUILDERS or isinstance(value, Iterator):
        return value  # the bridge converts the first, and reading the second would use it up
    if (field.inner or field.is_list or field.is_text) and kind_of(theirs):
        # DeepEval checks a value that was assigned to a field only when it saves.
        with suppress(ValueError):
            value = _field_type(theirs.__class__, field.attribute).validate_python(value)
    if field.inner:
        return value
    shape = shape_of(theirs)
    # DeepEval saves tool calls and personas with pydantic, and all else with `json`.
    if shape is not None and shape.model in (ToolCall, Persona):
        return _coerce_all(value, _as_pydantic_saves)
    return _coerce_all(value, _as_json_saves)


def _are_usual_lists(values: Column) -> bool:
    """Text needs no converting, and an object's fields are converted in their turn."""
    if set(map(type, values)) != {list}:
        return False
    examples = dict(zip(map(type, items := flatten(values)), items, strict=True))
    return all(cls is str or shape_of(item) is not None for cls, item in examples.items())


@cache
def _field_type(cls: Any, attribute: str) -> TypeAdapter[Any]:
    return TypeAdapter(cls.model_fields[attribute].annotation)


def _coerce_all(value: Any, convert: Callable[[Any], Any]) -> Any:
    """Apply `convert` to everything in the value that is not of a JSON type."""
    if type(value) in SCALAR_TYPES:
        return value
    if isinstance(value, list | tuple):
        return [_coerce_all(item, convert) for item in value]
    if not isinstance(value, dict):
        return convert(value)
    keys = [key if type(key) is str else _key_text(key, convert) for key in value]
    if len(set(keys)) < len(keys):  # 1 beside "1": converting would lose a value
        keys = list(value)
    items = [_coerce_all(item, convert) for item in value.values()]
    return dict(zip(keys, items, strict=True))


def _key_text(key: Any, convert: Callable[[Any], Any]) -> Any:
    """The text that pydantic or `json` writes for a key, or the key itself if it is refused."""
    with suppress(TypeError, ValueError):
        if convert is _as_pydantic_saves:
            return next(iter(to_jsonable_python({key: None})))
        return next(iter(json.loads(json.dumps({key: None}))))
    return key


def _as_json_saves(value: Any) -> Any:
    if isinstance(value, str):
        return str.__str__(value)  # an enum's own `__str__` gives its name
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real) and not isinstance(value, Rational):
        return float(value)
    return value


def _as_pydantic_saves(value: Any) -> Any:
    scalar = _as_json_saves(value)
    if scalar is not value:
        return scalar
    if not isinstance(value, Iterator):
        with suppress(TypeError, ValueError):
            return to_jsonable_python(value, by_alias=True, exclude_none=True)
    return value
