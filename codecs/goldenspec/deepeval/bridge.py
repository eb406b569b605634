"""Converts between goldenspec's goldens and DeepEval's goldens and test cases.

In this folder `ours` is an object of goldenspec's and `theirs` is an object of DeepEval's.
"""

import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping
from copy import deepcopy
from enum import Enum
from types import NoneType
from typing import TYPE_CHECKING, Any, Literal, overload

from msgspec import UNSET
from msgspec.structs import astuple, replace

from goldenspec.core import Report, as_standard, gc_paused
from goldenspec.core.limits import TOO_DEEP
from goldenspec.core.shapes import MULTI_TURN, Object
from goldenspec.deepeval.classes import (
    ClassInfo,
    FieldInfo,
    class_info,
    deepeval_class,
    kind_of,
    object_in,
    shape_of,
)
from goldenspec.deepeval.mcp_and_media import BUILDERS, MCP_CALLS, as_json, register_images
from goldenspec.io import as_kind
from goldenspec.model import (
    AnyGolden,
    ConversationalGolden,
    Golden,
    Kind,
    Model,
    Persona,
    RetrievedContextData,
)
from goldenspec.problems import DatasetError, Path, Problem, format_path, printable, show

if TYPE_CHECKING:
    from deepeval.dataset import ConversationalGolden as TheirConversation
    from deepeval.dataset import Golden as TheirGolden
    from deepeval.test_case import ConversationalTestCase, LLMTestCase

    Theirs = TheirGolden | TheirConversation | LLMTestCase | ConversationalTestCase

# The attribute of a DeepEval object that holds the values which DeepEval dropped or changed, as
# {key: (our value, DeepEval's value)}. Metadata would not do: judges see it and users replace it.
ORIGINALS = "_goldenspec"
# The attribute that holds the empty lists which the drop-in class put in for None, by field.
FILLED_LISTS = "_goldenspec_filled"

SCALAR_TYPES = frozenset({NoneType, bool, int, float, str})
CONSTRUCTOR_ERRORS = (ValueError, TypeError, AttributeError, OverflowError)
_BATCH_SIZE = 500

# Converts a whole batch of goldens, or gives None to have them converted one by one.
Shortcut = Callable[[list[Any]], list[Any] | None]


@overload
def to_deepeval(goldens: Golden, *, test_case: Literal[False] = False) -> "TheirGolden": ...
@overload
def to_deepeval(goldens: Golden, *, test_case: Literal[True]) -> "LLMTestCase": ...
@overload
def to_deepeval(
    goldens: Iterable[Golden], *, test_case: Literal[False] = False
) -> "list[TheirGolden]": ...
@overload
def to_deepeval(goldens: Iterable[Golden], *, test_case: Literal[True]) -> "list[LLMTestCase]": ...
@overload
def to_deepeval(
    goldens: ConversationalGolden, *, test_case: Literal[False] = False
) -> "TheirConversation": ...
@overload
def to_deepeval(
    goldens: ConversationalGolden, *, test_case: Literal[True]
) -> "ConversationalTestCase": ...
@overload
def to_deepeval(
    goldens: Iterable[ConversationalGolden], *, test_case: Literal[False] = False
) -> "list[TheirConversation]": ...
@overload
def to_deepeval(
    goldens: Iterable[ConversationalGolden], *, test_case: Literal[True]
) -> "list[ConversationalTestCase]": ...
@overload
def to_deepeval(
    goldens: AnyGolden, *, test_case: Literal[False] = False
) -> "TheirGolden | TheirConversation": ...
@overload
def to_deepeval(
    goldens: AnyGolden, *, test_case: Literal[True]
) -> "LLMTestCase | ConversationalTestCase": ...
@overload
def to_deepeval(
    goldens: Iterable[AnyGolden], *, test_case: Literal[False] = False
) -> "list[TheirGolden] | list[TheirConversation]": ...
@overload
def to_deepeval(
    goldens: Iterable[AnyGolden], *, test_case: Literal[True]
) -> "list[LLMTestCase] | list[ConversationalTestCase]": ...
@overload
def to_deepeval(goldens: object, *, test_case: bool = False) -> object: ...
def to_deepeval(goldens: Any, *, test_case: bool = False) -> Any:
    """DeepEval's golden, or with `test_case` its test case, for one golden or for each of many.

    What DeepEval has no field for stays in the attribute `_goldenspec` of the object that it
    belongs to, where `from_deepeval` finds it. The result shares nothing with the argument.
    """
    return ToDeepEval(test_case=test_case).run(goldens)


@overload
def from_deepeval(objects: "Theirs", *, kind: type[Kind]) -> Kind: ...
@overload
def from_deepeval(objects: "Iterable[Theirs]", *, kind: type[Kind]) -> list[Kind]: ...
@overload
def from_deepeval(objects: "TheirGolden | LLMTestCase") -> Golden: ...
@overload
def from_deepeval(
    objects: "TheirConversation | ConversationalTestCase",
) -> ConversationalGolden: ...
@overload
def from_deepeval(objects: "Iterable[TheirGolden | LLMTestCase]") -> list[Golden]: ...
@overload
def from_deepeval(
    objects: "Iterable[TheirConversation | ConversationalTestCase]",
) -> list[ConversationalGolden]: ...
@overload
def from_deepeval(objects: "Iterable[Theirs]") -> list[AnyGolden]: ...
def from_deepeval(objects: Any, *, kind: Any = None) -> Any:
    """The golden for one of DeepEval's goldens or test cases, or for each of many.

    A field that only DeepEval has, such as a test case's `tags`, becomes an unknown key, unless
    the subclass `kind` has such a field. The result shares nothing with the argument.
    """
    converted = FromDeepEval().run(objects)
    if isinstance(converted, list):
        return as_kind(converted, kind)
    return as_kind([converted], kind)[0]


class ConversionError(Exception):
    """One golden cannot be converted. The arguments are a problem's code, path and message."""


class Converter:
    """Converts goldens in one direction and collects their problems."""

    def __init__(self, report: Report | None = None) -> None:
        self.report = Report(None) if report is None else report
        self.index = 0  # of the golden that is being converted

    def run(self, given: Any, shortcut: Shortcut = lambda _: None) -> Any:
        """Convert one golden or each of many, and raise every error together."""
        is_many = _is_many(given)
        items = list(given) if is_many else [given]
        results: list[Any] = []
        with gc_paused():
            for start in range(0, len(items), _BATCH_SIZE):
                batch = items[start : start + _BATCH_SIZE]
                results += shortcut(batch) or [
                    self._convert_or_report(item, index) for index, item in enumerate(batch, start)
                ]
        self.report.raise_errors()
        self.report.emit_warnings()
        return results if is_many else results[0]

    def convert(self, value: Any, path: Path) -> Any:
        raise NotImplementedError

    def add_problem(self, code: str, path: Path, message: str) -> None:
        problem = replace(self.report.problem(code, message), path=format_path(path))
        # Without the list indices, the same problem in many items is counted as one.
        keys = tuple(step for step in path if isinstance(step, str))
        self._add(problem, (keys, message))

    def _add(self, problem: Problem, cause: Hashable) -> None:
        self.report.add_each(
            problem.code, cause, [self.index], lambda index: replace(problem, record=index)
        )

    def _convert_or_report(self, item: Any, index: int) -> Any:
        self.index = index
        if kind_of(item) is None:
            message = f"expected a golden or a test case, found {show(item)}"
            self.add_problem("wrong-type", (), message)
            return None
        try:
            return self.convert(as_standard([item])[0], ())
        except DatasetError as error:  # a subclass's fields are checked as they become keys
            for problem in error.problems:
                self._add(problem, (problem.path, problem.message))
        except ConversionError as error:
            self.add_problem(*error.args)
        except RecursionError:
            self.add_problem("too-deep", (), TOO_DEEP)
        return None


class FromDeepEval(Converter):
    """Reads DeepEval's objects by attribute, because `model_dump` flattens and omits fields."""

    def convert(self, value: Any, path: Path) -> Any:
        """Convert an object of either library, or a list of them. Anything else is copied."""
        if type(value) is str:
            return value
        if isinstance(value, list | tuple):
            return [self.convert(item, (*path, index)) for index, item in enumerate(value)]
        shape = shape_of(value)
        if shape is None:
            return _copy(value)
        if isinstance(value, Model):
            return self.build(shape, self._record_of_ours(shape, value, path), path)
        return self.build(shape, self._record_of_theirs(value, path), path)

    def read_field(self, theirs: Any, field: FieldInfo, path: Path) -> Any:
        """Our form of one field. It is UNSET if it is None, or a default that nobody chose."""
        value = getattr(theirs, field.attribute)
        if value is None or _is_unchosen_default(theirs, field, value):
            return UNSET
        if type(value) is str:
            return value
        value = self.coerce(theirs, field, value)
        if field.holds_objects:
            return self.convert(value, (*path, field.key))
        if field.key in BUILDERS:
            return _copy(as_json(value))
        if field.is_text and hasattr(value, "a_generate"):
            message = "a model object cannot be stored, so it is left out; use the model's name"
            self.add_problem("deepeval-differs", (*path, field.key), message)
            return UNSET
        if field.is_text and isinstance(value, Enum):
            return value.value
        if field.is_list and isinstance(value, tuple):
            value = list(value)
        return _copy(value)

    def coerce(self, theirs: Any, field: FieldInfo, value: Any) -> Any:
        """A subclass may change a field's value here, before it is converted."""
        return value

    def _record_of_theirs(self, theirs: Any, path: Path) -> dict[str, Any]:
        attributes = vars(theirs)
        record: dict[str, Any] = {}
        for key, field in class_info(theirs.__class__).fields.items():
            value = attributes.get(field.attribute)
            if value is None:
                continue
            if type(value) is str and field.default is None:  # the usual case, so it is kept quick
                record[key] = value
            else:
                record[key] = self.read_field(theirs, field, path)
        if FILLED_LISTS in attributes:
            for key in still_filled(attributes):
                del record[key]
        for key, (original, converted) in attributes.get(ORIGINALS, {}).items():
            if is_same(record.get(key, UNSET), converted):  # otherwise the user has edited it
                record[key] = _copy(original)
        # A test case has no persona, only its text, which the user may have edited.
        persona = record.get("persona")
        if "persona" not in attributes and isinstance(persona, Persona):
            persona.characteristics = attributes.get("user_description") or persona.characteristics
        return record

    def _record_of_ours(self, shape: Object, ours: Model, path: Path) -> dict[str, Any]:
        """One of our objects may have DeepEval's objects inside it."""
        record = _flat_record(ours, path)
        for key, value in record.items():
            if key in shape.fields and object_in(shape.fields[key].shape):
                record[key] = self.convert(value, (*path, key))
            else:
                record[key] = _copy(value)
        return record

    def build(self, shape: Object, record: dict[str, Any], path: Path) -> Model:
        fields: dict[str, Any] = {}
        extra: dict[str, Any] = {}
        for key, value in record.items():
            if value is UNSET:
                continue
            if key in shape.fields:
                fields[key] = value
            else:
                extra[key] = value
        if shape is MULTI_TURN:
            self._check_conversation(fields, path)
        try:
            return shape.model(**fields, extra=extra)
        except TypeError:
            required = [name for name, field in shape.fields.items() if field.required]
            name = next(name for name in required if name not in fields)
            raise ConversionError("missing-field", (*path, name), f"{name} is required") from None

    def _check_conversation(self, fields: dict[str, Any], path: Path) -> None:
        """Require a scenario, and drop a user description that contradicts the persona."""
        if not fields.get("scenario"):
            message = "a multi-turn golden needs a scenario"
            raise ConversionError("missing-field", (*path, "scenario"), message)
        persona, description = fields.get("persona"), fields.get("user_description")
        if isinstance(persona, Persona) and description not in (None, persona.characteristics):
            message = "it differs from persona.characteristics, which is kept, as in DeepEval"
            self.add_problem("deepeval-differs", (*path, "user_description"), message)
            del fields["user_description"]


class ToDeepEval(Converter):
    """Makes DeepEval's objects with its own constructors.

    Each field is read back afterwards, and whatever DeepEval dropped or changed is kept on the
    object. So nothing here needs to know what a given version strips, rounds or fills in.
    """

    def __init__(self, report: Report | None = None, *, test_case: bool) -> None:
        super().__init__(report)
        self._test_case = test_case
        self._reader = FromDeepEval(self.report)

    def convert(self, value: Any, path: Path) -> Any:
        self._reader.index = self.index
        golden = value if isinstance(value, Model) else self._reader.convert(value, path)
        register_images(golden.extra)
        return self._convert_object(golden, deepeval_class(shape_of(golden), self._test_case), path)

    def convert_nested(self, value: Any, path: Path) -> Any:
        if type(value) is list:
            return [
                item if type(item) is str else self.convert_nested(item, (*path, index))
                for index, item in enumerate(value)
            ]
        if isinstance(value, Model):
            return self._convert_object(value, deepeval_class(shape_of(value)), path)
        return _copy(value)

    def _convert_object(self, ours: Model, cls: Any, path: Path) -> Any:
        info = class_info(cls)
        record = _flat_record(ours, path)
        arguments = {}
        for key, value in record.items():
            field = info.fields.get(key)
            if field is None or not _may_fill(field, value):
                continue
            if field.holds_objects:
                arguments[key] = self.convert_nested(value, (*path, key))
            else:
                arguments[key] = _copy(value)
        if type(ours) is RetrievedContextData:
            arguments.setdefault("source", "")  # DeepEval requires one
            record.setdefault("source", UNSET)
        try:
            theirs = _construct(info, arguments)
        except CONSTRUCTOR_ERRORS:
            theirs = self._construct_from_accepted(info, arguments, path)
        self._keep_changed(info, record, arguments, theirs, path)
        return theirs

    def keep_originals(self, ours: Model, theirs: Any) -> None:
        """Finish an object that was made elsewhere, from every field that DeepEval's class has."""
        record = _flat_record(ours, ())
        self._keep_changed(class_info(theirs.__class__), record, dict(record), theirs, ())

    def _keep_changed(
        self,
        info: ClassInfo,
        record: dict[str, Any],
        arguments: dict[str, Any],
        theirs: Any,
        path: Path,
    ) -> None:
        """Keep our value and DeepEval's, for each key that would not convert back as it was."""
        changed = {}
        attributes = vars(theirs)
        for key in info.filled_by_deepeval:
            record.setdefault(key, UNSET)
        for key, value in record.items():
            field = info.fields.get(key)
            if field is None:
                changed[key] = _copy(value), UNSET
                continue
            if field.holds_objects and key in arguments:  # each object keeps its own originals
                continue
            if field.is_ours and is_same(attributes[field.attribute], value):
                continue
            converted = self._reader.read_field(theirs, field, path)
            # MCP and media values are always kept: `==` would miss a 1 that became 1.0 inside one.
            if not is_same(value, converted) or (key in arguments and key in BUILDERS):
                changed[key] = _copy(value), converted
        if changed:
            attributes[ORIGINALS] = changed

    def _construct_from_accepted(
        self, info: ClassInfo, arguments: dict[str, Any], path: Path
    ) -> Any:
        """Leave out what this DeepEval refuses. Such keys are removed from `arguments`."""
        required = {key: arguments.get(key) for key, field in info.fields.items() if field.required}
        for key, value in required.items():
            if value is None or value == []:
                message = f"DeepEval's {info.cls.__name__} needs {key}"
                raise ConversionError("missing-field", (*path, key), message)
        accepted = dict(required)
        if not _refusal(info, required):
            optional = [key for key in arguments if key not in required]
            for key in optional:
                accepted[key] = self._accepted_part(info, required, key, arguments[key], path)
                if accepted[key] is not arguments[key]:
                    del arguments[key]
        accepted = {key: value for key, value in accepted.items() if value is not None}
        if reason := _refusal(info, accepted):
            raise ConversionError("invalid-value", path, f"DeepEval refuses this: {reason}")
        return _construct(info, accepted)

    def _accepted_part(
        self, info: ClassInfo, required: dict[str, Any], key: str, value: Any, path: Path
    ) -> Any:
        """The value if DeepEval accepts it, or else those of its items that it accepts, or None."""

        def refusal(part: Any) -> str | None:
            return _refusal(info, {**required, key: part})

        reason = refusal(value)
        if not reason:
            return value
        if not info.fields[key].is_ours:  # an unknown key that only has the same name
            return None
        message = f"DeepEval will not see all of this, though from_deepeval restores it: {reason}"
        self.add_problem("deepeval-differs", (*path, key), message)
        part: Any = None
        if type(value) is list:
            part = [item for item in value if not refusal([item])]
        elif type(value) is dict:
            part = {name: item for name, item in value.items() if not refusal({name: item})}
        return part if part and not refusal(part) else None


def still_filled(attributes: dict[str, Any]) -> list[str]:
    """The fields whose filled-in list nobody has replaced or added to."""
    lists = attributes[FILLED_LISTS].items()
    return [key for key, filled in lists if attributes[key] is filled and not filled]


def _construct(info: ClassInfo, arguments: dict[str, Any]) -> Any:
    """Call DeepEval's constructor. `arguments` are named by our keys."""
    fields = info.fields
    if BUILDERS.keys().isdisjoint(arguments):
        return info.cls(**{fields[key].keyword: value for key, value in arguments.items()})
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


def _is_unchosen_default(theirs: Any, field: FieldInfo, value: Any) -> bool:
    if not is_same(value, field.default):
        return False
    if not field.is_ours:
        return True
    chosen = getattr(theirs, "model_fields_set", None)  # a dataclass does not record them
    return chosen is not None and field.attribute not in chosen


def _is_many(given: Any) -> bool:
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        return False
    return shape_of(given) is None  # a pydantic model is iterable too


def _flat_record(ours: Model, path: Path) -> dict[str, Any]:
    """The fields that are present, and then the unknown keys."""
    names = ours.__struct_fields__
    fields = zip(names, astuple(ours), strict=True)
    record = {name: value for name, value in fields if value is not None}
    for key, value in record.pop("extra", {}).items():
        if key in names and key != "extra":
            message = "an unknown key has the name of a field"
            raise ConversionError("reserved-key", (*path, key), message)
        record[key] = value
    return record


def _copy(value: Any) -> Any:
    """A deep copy, several times faster than `deepcopy` on JSON values."""
    cls = type(value)
    if cls in SCALAR_TYPES:
        return value
    if cls is list:
        return [item if type(item) is str else _copy(item) for item in value]
    if cls is dict:
        return {key: item if type(item) is str else _copy(item) for key, item in value.items()}
    try:
        return deepcopy(value)
    except TypeError:  # a live object, such as a client, cannot be copied
        return value


def is_same(one: Any, other: Any) -> bool:
    """Like `==`, but 1, 1.0 and True differ."""
    return one is other or (type(one) is type(other) and one == other)
