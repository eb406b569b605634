"""Makes DeepEval's objects of ours, by its own validation.

Each field is read back afterwards, and whatever DeepEval dropped or changed is kept on the object.
So nothing here needs to know what a given version strips, rounds or fills in.
"""

import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from operator import itemgetter
from typing import Any

from msgspec import UNSET

from goldenspec.core import Location
from goldenspec.core.columns import Column, present, rows_of
from goldenspec.deepeval.classes import (
    ClassInfo,
    FieldInfo,
    class_info,
    deepeval_class,
    kind_of,
    shape_of,
)
from goldenspec.deepeval.converter import (
    EXTRA,
    KEY_ORDER,
    ORIGINALS,
    Converter,
    copy,
    is_same,
    our_columns,
    refuse,
)
from goldenspec.deepeval.from_theirs import FromDeepEval
from goldenspec.deepeval.mcp_and_media import BUILDERS, MCP_CALLS, register_images
from goldenspec.layouts.runs import ID_KEY
from goldenspec.model import Model, RetrievedContextData
from goldenspec.problems import printable

CONSTRUCTOR_ERRORS = (ValueError, TypeError, AttributeError, OverflowError)

_Refused = set[tuple[int, str]]  # the row and key of each value that DeepEval did not take whole


class ToDeepEval(Converter):
    def __init__(self, *, test_case: bool, copies: bool = True) -> None:
        super().__init__(copies=copies)
        self._test_case = test_case
        self._reader = FromDeepEval(copies=False)

    def convert(self, objects: Column, at: Location) -> Column:
        is_golden = kind_of(objects[0]) is not None
        if not isinstance(objects[0], Model):
            if not is_golden:
                return self.copied(objects, at)
            objects = FromDeepEval().convert(objects, at)
            if at.batch.report.failed:
                return objects
        info = class_info(deepeval_class(shape_of(objects[0]), self._test_case and is_golden))
        columns, extras = our_columns(objects, at)
        if is_golden:
            register_images(objects, at)
        arguments = self._arguments(info, columns, extras, at)
        if type(objects[0]) is RetrievedContextData:  # DeepEval requires a source
            arguments["source"] = ["" if each.source is None else each.source for each in objects]
        refused: _Refused = set()
        theirs = _construct_all(info, arguments, len(objects)) or [
            _construct_one(info, row, index, at, refused)
            for index, row in enumerate(rows_of(arguments, len(objects)))
        ]
        if not at.batch.report.failed:
            self._keep_changed(info, columns, extras, theirs, refused, at)
            self._keep_unknown(info, extras, theirs, is_golden)
            if is_golden and "id" in columns:
                _carry_ids(info, columns["id"], theirs, self._test_case or "scenario" in columns)
        return theirs

    def _arguments(
        self, info: ClassInfo, columns: dict[str, Column], extras: Column, at: Location
    ) -> dict[str, Column]:
        """An unknown key fills DeepEval's field of the same name."""
        given = {key: values for key, values in columns.items() if key in info.fields}
        for key in set[str]().union(*extras) & info.fields.keys() - columns.keys():
            values = [extra.get(key) for extra in extras]
            given[key] = [value if _may_fill(info.fields[key], value) else None for value in values]
        for key, values in given.items():
            inner, place = info.fields[key].inner, at.key(key)
            given[key] = (
                self.convert_inside(inner, values, place) if inner else self.copied(values, place)
            )
        return given

    def _keep_changed(
        self,
        info: ClassInfo,
        columns: dict[str, Column],
        extras: Column,
        theirs: Column,
        refused: _Refused,
        at: Location,
    ) -> None:
        """Keep our value and DeepEval's, for each key that would not convert back as it was."""
        attributes: Column = list(map(vars, theirs))
        blank = [None] * len(theirs)

        def keep(row: int, key: str, ours: Any, converted: Any) -> None:
            attributes[row].setdefault(ORIGINALS, {})[key] = copy(ours), copy(converted)

        for key in dict.fromkeys((*info.filled_by_deepeval, *columns)):
            field, ours = info.fields.get(key), columns.get(key, blank)
            held = list(map(itemgetter(field.attribute), attributes)) if field else blank
            if field and field.inner:  # each object that it took keeps its own originals
                rows = sorted(row for row, name in refused if name == key)
            elif _all_same(ours, held):
                rows = []
            else:
                rows = list(range(len(theirs)) if key in info.filled_by_deepeval else present(ours))
            has_unknown = key not in columns and any(extras)
            if not (rows or has_unknown):
                continue
            read = self._reader.read_column(theirs, field, held, at.key(key)) if field else blank
            if not has_unknown and key not in BUILDERS and _all_same(ours, read):
                continue
            for row in range(len(theirs)) if has_unknown else rows:
                value = extras[row].get(key, UNSET) if ours[row] is None else ours[row]
                converted = UNSET if read[row] is None else read[row]
                # MCP and media values are always kept: `==` would miss a 1 that became 1.0 in one.
                is_built = (
                    key in BUILDERS and converted is not UNSET and not is_same(held[row], value)
                )
                if is_built or not is_same(value, converted):
                    keep(row, key, value, converted)

    def _keep_unknown(
        self, info: ClassInfo, extras: Column, theirs: Column, is_golden: bool
    ) -> None:
        """Keep the unknown keys that filled none of DeepEval's fields."""
        for extra, each in zip(extras, theirs, strict=True):
            attributes = each.__dict__
            rest = {key: value for key, value in extra.items() if key not in info.fields}
            rest = copy(rest) if self.copies else rest
            if len(rest) < len(extra):
                attributes[KEY_ORDER] = list(extra)
            if is_golden:
                attributes[EXTRA] = rest
            elif rest:
                attributes.setdefault(ORIGINALS, {}).update((k, (rest[k], UNSET)) for k in rest)


def _carry_ids(info: ClassInfo, ids: Column, theirs: Column, is_run: bool) -> None:
    """DeepEval passes on only a name and metadata, to a simulated conversation and to a result.

    The id stands in for a missing name. The metadata gets it too if the object itself `is_run`.
    """
    metadata = info.fields["additional_metadata"].attribute
    for golden_id, each in zip(ids, theirs, strict=True):
        if not golden_id:
            continue
        attributes = each.__dict__
        if attributes["name"] is None:
            attributes["name"] = golden_id
            attributes.setdefault(ORIGINALS, {}).setdefault("name", (UNSET, golden_id))
        if is_run:
            if (given := attributes[metadata]) == {}:
                attributes.setdefault(ORIGINALS, {})["additional_metadata"] = {}, UNSET
            attributes[metadata] = (given or {}) | {ID_KEY: golden_id}


def _construct_all(info: ClassInfo, arguments: dict[str, Column], count: int) -> Column | None:
    """DeepEval's objects, unless it refuses any, or some value has to be built first."""
    if hasattr(info.cls, "model_fields") and BUILDERS.keys().isdisjoint(arguments):
        keywords = {info.fields[key].keyword: values for key, values in arguments.items()}
        with suppress(*CONSTRUCTOR_ERRORS):
            return _list_validator(info.cls)(rows_of(keywords, count))
    return None


@cache
def _list_validator(cls: Any) -> Callable[[Column], Column]:
    """Runs the validation of DeepEval's constructor on each dict of a list, in one call."""
    from pydantic import TypeAdapter

    return TypeAdapter(list[cls]).validate_python


def _construct_one(
    info: ClassInfo, arguments: dict[str, Any], index: int, at: Location, refused: _Refused
) -> Any:
    """Leave out what this DeepEval refuses."""
    with suppress(*CONSTRUCTOR_ERRORS):
        return _construct(info, arguments)
    required = {key: arguments.get(key) for key, field in info.fields.items() if field.required}
    for key, value in required.items():
        if value is None or value == []:
            message = f"DeepEval's {info.cls.__name__} needs {key}"
            return refuse(at.key(key), "missing-field", index, message)
    accepted = dict(required)
    for key, value in () if _refusal(info, required) else arguments.items():
        if reason := _refusal(info, {**required, key: value}):
            refused.add((index, key))
            if not info.fields[key].is_ours:  # an unknown key that only has the same name
                continue
            message = "DeepEval will not see all of this, though from_deepeval restores it"
            at.key(key).report("deepeval-differs", [index], f"{message}: {reason}")
            value = _accepted_part(info, required, key, value)
        if value is not None:
            accepted[key] = value
    if reason := _refusal(info, accepted):
        return refuse(at, "invalid-value", index, f"DeepEval refuses this: {reason}")
    return _construct(info, accepted)


def _accepted_part(info: ClassInfo, required: dict[str, Any], key: str, value: Any) -> Any:
    """Those of a value's items that DeepEval accepts, or None."""

    def accepts(part: Any) -> bool:
        return not _refusal(info, {**required, key: part})

    part: Any = None
    if type(value) is list:
        part = [item for item in value if accepts([item])]
    elif type(value) is dict:
        part = {name: item for name, item in value.items() if accepts({name: item})}
    return part if part and accepts(part) else None


def _all_same(ours: Column, theirs: Column) -> bool:
    """`is_same` for whole columns."""
    return list(map(type, ours)) == list(map(type, theirs)) and ours == theirs


def _construct(info: ClassInfo, arguments: dict[str, Any]) -> Any:
    """Call DeepEval's constructor. `arguments` are named by our keys."""
    fields = info.fields
    keywords, mcp_calls = {}, {}
    for key, value in arguments.items():
        if key in MCP_CALLS:
            mcp_calls[key] = MCP_CALLS[key](value)
        elif key in BUILDERS and not fields[key].is_text:  # a background noise's `audio` is a path
            keywords[fields[key].keyword] = BUILDERS[key](value)
        else:
            keywords[fields[key].keyword] = value
    theirs = info.cls(**keywords)
    # These are assigned afterwards, because the constructor needs the `mcp` package to check them.
    for key, calls in mcp_calls.items():
        setattr(theirs, key, calls)
    return theirs


def _refusal(info: ClassInfo, arguments: dict[str, Any]) -> str | None:
    """Why DeepEval's constructor refuses these arguments, if it does."""
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            _construct(info, arguments)
    except CONSTRUCTOR_ERRORS as error:
        details = getattr(error, "errors", None)  # pydantic's own text is several lines long
        return printable(details()[0]["msg"] if details else str(error))
    return None


def _may_fill(field: FieldInfo, value: Any) -> bool:
    """An unknown key fills one of DeepEval's flags only if its value is a boolean.

    DeepEval would read a column of "yes" as its `flaky` flag, and then let failed tests pass.
    """
    return field.is_ours or type(field.default) is not bool or type(value) is bool
