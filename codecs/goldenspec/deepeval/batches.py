"""The quick way to convert goldens: a batch at a time, column by column.

It holds no rule. DeepEval validates every object, and `bridge` converts whatever does not cross
unchanged. A batch with a problem is given up, so that `bridge` reports it with its path.
Values are not copied, because the goldens on our side are only on their way from or to a file.
"""

from collections.abc import Callable, Iterable
from enum import Enum
from functools import cache
from operator import itemgetter
from types import NoneType
from typing import Any, NoReturn

from msgspec import UNSET

from goldenspec.core import Report, as_standard
from goldenspec.core.columns import (
    Column,
    columns_of,
    flatten,
    of_type,
    present,
    regroup,
    scatter,
    set_all,
)
from goldenspec.core.shapes import MULTI_TURN, Object
from goldenspec.deepeval.bridge import (
    CONSTRUCTOR_ERRORS,
    FILLED_LISTS,
    ORIGINALS,
    SCALAR_TYPES,
    ConversionError,
    FromDeepEval,
    ToDeepEval,
    is_same,
    still_filled,
)
from goldenspec.deepeval.classes import (
    ClassInfo,
    FieldInfo,
    class_info,
    deepeval_class,
    kind_of,
    object_in,
    shape_of,
)
from goldenspec.deepeval.mcp_and_media import BUILDERS, IMAGE_KEYS
from goldenspec.model import Model
from goldenspec.problems import DatasetError

_JSON_TYPES = SCALAR_TYPES | {list, dict}
_PLAIN_DEPTH = 20  # a deeper value may be a cycle, so `bridge` looks at it


class _ProblemFoundError(Exception):
    """The batch has to be converted one golden at a time."""


class _NoProblems(Report):
    """A report that gives up the batch at its first problem."""

    def add_each(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise _ProblemFoundError


_GIVE_UP = (_ProblemFoundError, ConversionError, DatasetError, RecursionError)


def loaded_to_deepeval(goldens: Column, *, test_case: bool = False) -> Column:
    """`to_deepeval` for goldens that were just read, and that nothing else refers to."""
    shortcut = _BatchToDeepEval(test_case=test_case)
    theirs: Column = ToDeepEval(test_case=test_case).run(goldens, shortcut)
    return theirs


def from_deepeval_to_save(objects: Column, converter: type[FromDeepEval]) -> Column:
    """What `converter` gives, for goldens that are only going to be written."""
    ours: Column = converter().run(objects, _BatchFromDeepEval(converter))
    return ours


class _BatchFromDeepEval:
    """Gives what `converter` would give for each golden or test case, or None to give up."""

    def __init__(self, converter: type[FromDeepEval]) -> None:
        self._single = converter(_NoProblems(None))

    def __call__(self, objects: Column) -> Column | None:
        if any(isinstance(each, Model) or not kind_of(each) for each in _examples(objects)):
            return None
        try:
            return _by_class(self._objects, objects)
        except _GIVE_UP:
            return None

    def read_column(self, objects: Column, field: FieldInfo, values: Column) -> Column:
        """Our form of one field of these objects, with None where it is absent."""
        if field.default is None and not field.holds_objects and _is_plain(values):
            return values
        if field.holds_objects and field.default is None:
            if _holds_usual_objects(objects[0], field, values):
                return _by_class(self._objects, values)
        elif all(
            type(value) in SCALAR_TYPES or isinstance(value, Enum) for value in _examples(values)
        ):
            return self._read_constants(objects, field, values)
        return [self._read(theirs, field) for theirs in objects]

    def _read_constants(self, objects: Column, field: FieldInfo, values: Column) -> Column:
        """Read a flag or an enum once where it was chosen, and once where it was not."""
        chosen = [field.attribute in theirs.model_fields_set for theirs in objects]
        cases = list(zip(map(id, values), chosen, strict=True))
        examples = dict(zip(cases, objects, strict=True))
        read = {case: self._read(theirs, field) for case, theirs in examples.items()}
        return list(map(read.__getitem__, cases))

    def _read(self, theirs: Any, field: FieldInfo) -> Any:
        value = self._single.read_field(theirs, field, ())
        return None if value is UNSET else value

    def _one_by_one(self, objects: Column) -> Column:
        return [self._single.convert(theirs, ()) for theirs in objects]

    def _objects(self, objects: Column) -> Column:
        """Convert objects of one class."""
        info, shape = class_info(objects[0].__class__), shape_of(objects[0])
        assert shape is not None
        if not _is_pydantic(info):
            return self._one_by_one(objects)
        attributes: Column = list(map(vars, objects))
        if marked := [index for index, each in enumerate(attributes) if ORIGINALS in each]:
            converted = self._one_by_one([objects[index] for index in marked])
            result = scatter(converted, marked, list(objects))
            rest = [index for index, each in enumerate(attributes) if ORIGINALS not in each]
            others = [objects[index] for index in rest]
            return scatter(_by_class(self._objects, others), rest, result)
        try:
            held = _held_columns(info, attributes)
        except KeyError:  # an object that was made without validation may lack a field
            return self._one_by_one(objects)
        for index, each in enumerate(attributes):
            if FILLED_LISTS in each:
                for key in still_filled(each):
                    held[key][index] = None
        return self._build(shape, info, objects, held)

    def _build(
        self, shape: Object, info: ClassInfo, objects: Column, held: dict[str, Column]
    ) -> Column:
        columns = {}
        for key, values in held.items():
            read = (
                values
                if _is_absent(values)
                else self.read_column(objects, info.fields[key], values)
            )
            if not _is_absent(read):
                columns[key] = read
        required = [name for name, field in shape.fields.items() if field.required]
        is_complete = all(NoneType not in map(type, columns.get(name, [None])) for name in required)
        has_unknown_keys = not columns.keys() <= shape.fields.keys()
        if shape is MULTI_TURN or has_unknown_keys or not (required and is_complete):
            return [self._single.build(shape, row, ()) for row in _rows(columns, len(objects))]
        ours = list(map(shape.model, *map(columns.pop, required)))
        for key, values in columns.items():
            set_all(ours, key, values)
        return ours


class _BatchToDeepEval:
    """Gives what `to_deepeval` would give for each loaded golden, or None to give up."""

    def __init__(self, *, test_case: bool) -> None:
        self._test_case = test_case
        self._single = ToDeepEval(_NoProblems(None), test_case=test_case)
        self._reader = _BatchFromDeepEval(FromDeepEval)

    def __call__(self, goldens: Column) -> Column | None:
        try:
            return _by_class(self._objects, as_standard(goldens))
        except _GIVE_UP:
            return None

    def _objects(self, objects: Column) -> Column:
        """Convert objects of one class."""
        is_golden = kind_of(objects[0]) is not None
        info = class_info(deepeval_class(shape_of(objects[0]), self._test_case and is_golden))
        columns = columns_of(objects)
        extras = columns.pop("extra")
        unknown_keys = set(flatten(filter(None, extras)))
        if (
            _is_pydantic(info)
            and columns.keys().isdisjoint(BUILDERS)
            and unknown_keys.isdisjoint([*info.fields, *IMAGE_KEYS])
        ):
            theirs = self._construct(info, columns, len(objects))
            if theirs is not None:
                changed = self._changed(info, columns, theirs)
                if unknown_keys:
                    changed.update(index for index, extra in enumerate(extras) if extra)
                for index in changed:
                    self._single.keep_originals(objects[index], theirs[index])
                return theirs
        convert = self._single.convert if is_golden else self._single.convert_nested
        return [convert(ours, ()) for ours in objects]

    def _construct(self, info: ClassInfo, columns: dict[str, Column], count: int) -> Column | None:
        """DeepEval's objects, or None if it refuses any."""
        arguments = {}
        for key, values in columns.items():
            if field := info.fields.get(key):
                nested = field.holds_objects
                arguments[field.keyword] = _by_class(self._objects, values) if nested else values
        try:
            return _list_validator(info.cls)(_rows(arguments, count))
        except CONSTRUCTOR_ERRORS:
            return None

    def _changed(self, info: ClassInfo, columns: dict[str, Column], theirs: Column) -> set[int]:
        """The indices of the objects in which DeepEval dropped, changed or added a value."""
        changed: set[int] = set()
        attributes = list(map(vars, theirs))
        for key in {*columns, *info.filled_by_deepeval}:
            field = info.fields.get(key)
            if field is None:
                changed.update(present(columns[key]))
            elif not field.holds_objects:  # each object keeps its own originals
                ours = columns.get(key) or [None] * len(theirs)
                held = list(map(itemgetter(field.attribute), attributes))
                if _all_same(ours, held):
                    continue
                read = self._reader.read_column(theirs, field, held)
                if not _all_same(ours, read):
                    same = map(is_same, ours, read)
                    changed.update(index for index, kept in enumerate(same) if not kept)
        return changed


def _by_class(convert: Callable[[Column], Column], values: Column) -> Column:
    """Convert the objects among these values, and in these lists, one class at a time."""
    classes: set[type] = set(map(type, values))
    result = values
    for cls in classes - SCALAR_TYPES:
        part: Column = (
            values if len(classes) == 1 else [value for value in values if type(value) is cls]
        )
        converted = (
            regroup(_by_class(convert, flatten(part)), part) if cls is list else convert(part)
        )
        if part is values:
            return converted
        remaining = iter(converted)
        pairs = zip(values, result, strict=True)
        result = [next(remaining) if type(value) is cls else done for value, done in pairs]
    return result


def _examples(values: Column) -> Iterable[Any]:
    """One value of each type."""
    return dict(zip(map(type, values), values, strict=True)).values()


def _held_columns(info: ClassInfo, attributes: list[dict[str, Any]]) -> dict[str, Column]:
    get = itemgetter(*(field.attribute for field in info.fields.values()))
    cells = flatten(map(get, attributes))
    return {key: cells[index :: len(info.fields)] for index, key in enumerate(info.fields)}


def _rows(columns: dict[str, Column], count: int) -> list[dict[str, Any]]:
    """A dict for each object, without the values that are None."""
    rows: list[dict[str, Any]] = [{} for _ in range(count)]
    for key, values in columns.items():
        for row, value in zip(rows, values, strict=True):
            if value is not None:
                row[key] = value
    return rows


def _is_absent(values: Column) -> bool:
    """This goes by type, because a user's value, such as an array, may have any `==`."""
    return values[0] is None and set(map(type, values)) == {NoneType}


def _all_same(ours: Column, theirs: Column) -> bool:
    """`is_same` for whole columns."""
    return ours == theirs and list(map(type, ours)) == list(map(type, theirs))


def _holds_usual_objects(owner: Any, field: FieldInfo, values: Column) -> bool:
    """Whether the values are of the class that the field declares, in lists if it is a list."""
    shape = shape_of(owner)
    assert shape is not None
    usual = deepeval_class(object_in(shape.fields[field.key].shape))
    types = set(map(type, values)) - {NoneType}
    if not field.is_list:
        return types <= {usual}
    return types <= {list} and set(map(type, flatten(of_type(list, values)))) <= {usual, str}


def _is_plain(values: Column) -> bool:
    """Whether the values hold only JSON's own types, which no converter changes."""
    for _ in range(_PLAIN_DEPTH):
        types = set(map(type, values))
        if types <= SCALAR_TYPES:
            return True
        if not types <= _JSON_TYPES:
            return False
        # Each container is opened once, or one that holds itself many times would fill the memory.
        containers = list(
            {id(each): each for each in values if type(each) in (list, dict)}.values()
        )
        dicts = of_type(dict, containers)
        if not set(map(type, flatten(dicts))) <= {str}:
            return False
        values = flatten([*of_type(list, containers), *map(dict.values, dicts)])
    return False


def _is_pydantic(info: ClassInfo) -> bool:
    return hasattr(info.cls, "model_fields")


@cache
def _list_validator(cls: Any) -> Callable[[Column], Column]:
    """Runs the validation of DeepEval's constructor on each dict of a list, in one call."""
    from pydantic import TypeAdapter

    return TypeAdapter(list[cls]).validate_python
