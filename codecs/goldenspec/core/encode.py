"""Checks goldens, and gives them to a format in canonical form, a batch at a time.

msgspec validates nothing that it encodes, so every value is checked here first. An object stays a
Struct, which encodes fastest, unless it has to change; then it becomes a dict. The caller's
objects are never touched.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain, groupby, islice
from types import NoneType
from typing import IO, Any, NamedTuple, Protocol

import msgspec

from goldenspec.core import json_text, scalars
from goldenspec.core.any_values import check_writable, is_encodable
from goldenspec.core.batch import Batch, Location
from goldenspec.core.by_type import apply_by_type
from goldenspec.core.columns import (
    Column,
    Rule,
    apply_to_items,
    apply_to_values,
    columns_of,
    flatten,
    getter,
    rows_of,
    unchanged,
)
from goldenspec.core.decode import mixed_kinds_message
from goldenspec.core.limits import MAX_RECORD_BYTES, TOO_LARGE
from goldenspec.core.objects import reconcile_personas
from goldenspec.core.options import WriteOptions
from goldenspec.core.report import Report
from goldenspec.core.shapes import (
    ANY_VALUE,
    KINDS,
    MULTI_TURN,
    SINGLE_TURN,
    AnyValue,
    Chunk,
    Flag,
    ListOf,
    MapOf,
    Number,
    Object,
    OneOrMany,
    Shape,
    Text,
    field_named,
    golden_shape,
    normalize_key,
    object_shape,
)
from goldenspec.core.text_lists import may_hold_markers, read_marker
from goldenspec.model import AnyGolden, ConversationalGolden, Golden, Persona, RetrievedContextData
from goldenspec.problems import show

_FIRST_BATCH = 64
_LARGEST_BATCH = 2048
_BATCH_BYTES = 2**19  # the size to aim for, estimated from the batch before
_MOST_BYTES = 2**22  # a batch ends early at this size, in case the estimate was too low
_STEP = 16  # how many goldens are measured at a time


class View(Protocol):
    """Writes other records for the goldens, such as some of their fields."""

    def kind(self, whole: Object) -> Object: ...

    def records(self, batch: "EncodedBatch", whole: Object) -> "EncodedBatch": ...

    def end(self) -> None: ...


class WritePurpose(NamedTuple):
    """What a writer is told when it is made, beyond the user's options."""

    name: str | None = None  # stands for the target in problems
    header: Sequence[str] = ()  # a table keeps these columns even if they are blank
    view: View | None = None
    are_checked: bool = False  # whether the goldens come straight from a reader
    first: int = 0  # how many goldens another writer has written before these
    write: Callable[[IO[bytes], "RecordWriter"], None] | None = None  # in place of the format's
    sources: Sequence[Any] = ()  # the files that the goldens come from, if they are known
    attachments: dict[str, str] | None = None  # shared by the outputs of one command
    check: Callable[[Column, Location], None] | None = None  # called on each valid batch


SAVE = WritePurpose()


class RecordWriter:
    """Iterate over it for the batches. `at` is the location of the current one's records."""

    wrapper_key: str | None = None  # JSON and YAML write the list under this key

    def __init__(
        self,
        goldens: Iterable[AnyGolden],
        report: Report,
        options: WriteOptions,
        purpose: WritePurpose = SAVE,
    ) -> None:
        self.report = report
        self.options = options
        self.purpose = purpose
        self.count = purpose.first
        self.at = self._location()
        self._kind: Object | None = None
        self._goldens = iter(goldens)
        self._in_memory = isinstance(goldens, list | tuple)
        self._last_length = 0
        self._batch_size = _FIRST_BATCH

    @property
    def kind(self) -> Object:
        kind, view = self._kind or SINGLE_TURN, self.purpose.view
        return view.kind(kind) if view else kind

    def __iter__(self) -> Iterator["EncodedBatch"]:
        view = self.purpose.view
        for goldens in chain.from_iterable(map(self._split_by_class, self._batches())):
            self._last_length = len(goldens)
            self.at = self._location()
            shape = golden_shape(type(goldens[0]))
            checked = _encode_objects(shape, goldens, self.at)
            self.report.raise_errors()
            if self.purpose.check:
                self.purpose.check(goldens, self.at)
            yield view.records(checked, shape.kind) if view else checked
            self.report.raise_errors()
            self.count += len(goldens)
        if view:
            view.end()

    def adapt(self, size: int) -> None:
        """Learn how many bytes a batch took, so that the next ones stay small in memory."""
        self._batch_size = max(
            1, min(_LARGEST_BATCH, self._last_length * _BATCH_BYTES // (size + 1))
        )

    def refuse_large(self, sizes: Iterable[int]) -> None:
        """Refuse the records of the current batch that no reader would accept."""
        large = (row for row, size in enumerate(sizes) if size > MAX_RECORD_BYTES)
        self.at.report("too-large", large, TOO_LARGE)
        self.report.raise_errors()

    def _batches(self) -> Iterator[Column]:
        if not self._in_memory:
            yield from self._measured(self._goldens)
            return
        # Goldens that are in memory anyway are only sampled, since measuring all is slow.
        while goldens := list(islice(self._goldens, self._batch_size)):
            if _size(goldens[_STEP // 2 :: _STEP]) * _STEP <= _MOST_BYTES:
                yield goldens
            else:
                yield from self._measured(iter(goldens))

    def _measured(self, goldens: Iterator[AnyGolden]) -> Iterator[Column]:
        """Batches that end early once they hold too many bytes."""
        batch: Column = []
        size = 0
        while some := list(islice(goldens, min(_STEP, self._batch_size - len(batch)))):
            batch += some
            size += _size(some)
            if len(batch) == self._batch_size or size > _MOST_BYTES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _location(self) -> Location:
        batch = Batch(self.report, self.count)
        batch.are_checked = self.purpose.are_checked
        return batch.records

    def _split_by_class(self, goldens: Column) -> list[Column]:
        """Split the goldens into runs of one class. Refuse any that is of the wrong kind."""
        found = (kind for kind in KINDS if isinstance(goldens[0], kind.model))
        self._kind = kind = self._kind or next(found, SINGLE_TURN)
        classes = set(map(type, goldens))
        if all(issubclass(each, kind.model) for each in classes):
            return (
                [goldens] if len(classes) == 1 else [list(run) for _, run in groupby(goldens, type)]
            )
        at, models = self._location(), tuple(each.model for each in KINDS)
        odd = [row for row, golden in enumerate(goldens) if not isinstance(golden, kind.model)]
        at.report(
            "mixed-kinds",
            (row for row in odd if isinstance(goldens[row], models)),
            mixed_kinds_message(kind),
        )
        at.report(
            "wrong-type",
            (row for row in odd if not isinstance(goldens[row], models)),
            lambda row: (
                f"expected a Golden or a ConversationalGolden, found {show(goldens[row])}; "
                "convert it with from_dict, from_arrow or from_deepeval"
            ),
        )
        self.report.raise_errors()
        return []


def as_standard(goldens: Iterable[Any]) -> Column:
    """The goldens, with each instance of a subclass converted to the plain class.

    The subclass's own fields become unknown keys.
    """
    goldens = list(goldens)
    if set(map(type, goldens)) <= {Golden, ConversationalGolden}:
        return goldens
    return [
        _standard(golden)
        if isinstance(golden, Golden | ConversationalGolden) and object_shape(type(golden)).base
        else golden
        for golden in goldens
    ]


def _standard(golden: AnyGolden) -> Any:
    shape = object_shape(type(golden))
    report = Report(None)
    at = Batch(report, 0).records
    [extra] = _encode_objects(shape, [golden], at).extras
    report.raise_errors()
    model: Any = shape.kind.model
    fields = {name: getattr(golden, name) for name in shape.kind.fields}
    return model(**fields, extra=json_text.decode(json_text.encode(extra)))


def _size(goldens: Column) -> int:
    """The goldens' rough size in bytes, or 0 if they cannot be encoded and so will be refused."""
    # MessagePack is the faster, but has no integers beyond 64 bits.
    for encode in (msgspec.msgpack.encode, msgspec.json.encode):
        with suppress(TypeError, ValueError, OverflowError, RecursionError, AttributeError):
            return len(encode(goldens))
    return 0


class EncodedBatch(msgspec.Struct):
    """Checked objects, with a column for each field that any of them has."""

    objects: Column
    columns: dict[str, Column]
    extras: list[dict[str, Any]]
    changed: bool  # whether `records` must rebuild the objects to make them canonical

    def records(self) -> Column:
        """Values that msgspec encodes as the canonical records."""
        if not self.changed:
            return self.objects
        records = rows_of(self.columns, len(self.objects))
        for record, extra in zip(records, self.extras, strict=True):
            record.update(extra)
        return records


def _encode_objects(shape: Object, objects: Column, at: Location) -> EncodedBatch:
    """Check objects of one shape. The result means nothing if a problem was reported."""
    if shape.kind is MULTI_TURN:
        objects = _with_personas_reconciled(objects, at)
    columns, changed = {}, False
    given = columns_of(objects)
    for name, field in shape.fields.items():
        values = given.get(name)
        if field.required and (values is None or NoneType in set(map(type, values))):
            missing = (i for i, owner in enumerate(objects) if getattr(owner, name) is None)
            at.key(name).report("missing-field", missing, f"{name} is required")
        elif shape.has_defaults and not field.required:
            _require_defaults_kept(shape, name, objects, at)
        if values is not None:
            columns[name] = _prepare(field.shape, values, at.key(name))
            changed |= columns[name] is not values
    extras = _checked_extras(shape, given.get("extra", [None] * len(objects)), at)
    changed |= any(extras)
    if shape.base is None:
        return EncodedBatch(objects, columns, extras, changed)
    changed |= shape.has_defaults or list(columns) != [name for name in given if name in columns]
    scalars.check_constraints(shape, given, at)
    own = {name: columns.pop(name) for name in shape.own_fields if name in columns}
    return EncodedBatch(objects, columns, _as_unknown_keys(own, extras), changed)


def _require_defaults_kept(shape: Object, name: str, objects: Column, at: Location) -> None:
    """Refuse None in a field with another default: it would read back as that default."""
    [field] = [field for field in msgspec.structs.fields(shape.model) if field.name == name]
    if field.default is not None:
        rows = (row for row, owner in enumerate(objects) if getattr(owner, name) is None)
        at.key(name).report("unwritable", rows, "None would read back as the field's default")


def _as_unknown_keys(own: dict[str, Column], extras: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A subclass's own fields come first among the unknown keys."""
    for name, values in reversed(own.items()):
        pairs = zip(values, extras, strict=True)
        extras = [extra if value is None else {name: value, **extra} for value, extra in pairs]
    return extras


def _prepare(shape: Shape, values: Column, at: Location, *, nullable: bool = True) -> Column:
    if at.batch.are_checked and not _may_change(shape):
        return values
    if isinstance(shape, AnyValue):
        return check_writable(shape, values, at)
    return apply_by_type(_rules(shape), _named_for_python(shape), values, at, nullable=nullable)


_prepare_required = partial(_prepare, nullable=False)


@cache
def _may_change(shape: Shape) -> bool:
    """Whether a value that is valid may still be written in another form."""
    return (
        _may_change(shape.item) if isinstance(shape, ListOf) else isinstance(shape, Object | Chunk)
    )


@cache
def _rules(shape: Shape) -> Mapping[type, Rule]:
    match shape:
        case Text():
            return {str: _check_texts}
        case Number(whole=whole):
            return dict.fromkeys((int,) if whole else (int, float), _check_numbers)
        case Flag():
            return {bool: unchanged}
        case Chunk():
            return {str: _escape_markers, RetrievedContextData: _prepare_sourced}
        case ListOf():
            return {list: _prepare_lists}
        case MapOf():
            return {dict: _check_maps}
        case OneOrMany(one=one, many=many):
            return {
                **dict.fromkeys(_rules(one), lambda _, values, at: _prepare(one, values, at)),
                list: lambda _, lists, at: _prepare_lists(many, lists, at),
            }
    return {shape.annotation: lambda _, objects, at: _encode_objects(shape, objects, at).records()}  # type: ignore[arg-type]


@cache
def _named_for_python(shape: Shape) -> Shape:
    """The shape with a noun that tells a Python caller which class to use."""
    inner = shape.sourced if isinstance(shape, Chunk) else shape
    if not isinstance(inner, Object):
        return shape
    noun = f"{'text or ' * (inner is not shape)}a goldenspec.{inner.model.__name__}"
    return msgspec.structs.replace(shape, noun=noun)


def _check_texts(shape: Text, texts: Column, at: Location) -> Column:
    if not is_encodable(texts):
        check_writable(shape, texts, at)
    return scalars.check_words(shape, texts, at)


def _check_numbers(shape: Number, numbers: Column, at: Location) -> Column:
    return scalars.check_bounds(shape, check_writable(shape, numbers, at), at)


def _prepare_lists(shape: ListOf, lists: Column, at: Location) -> Column:
    scalars.check_lengths(shape, lists, at)
    return apply_to_items(_prepare_required, shape.item, lists, at)


def _check_maps(shape: MapOf, dicts: Column, at: Location) -> Column:
    check_writable(shape, dicts, at)
    if not isinstance(shape.value, AnyValue):
        apply_to_values(_prepare_required, shape.value, dicts, at)
    return dicts


def _escape_markers(shape: Chunk, texts: Column, at: Location) -> Column:
    if not (at.batch.are_checked or is_encodable(texts)):
        check_writable(shape, texts, at)
    if not may_hold_markers(texts):
        return texts
    return [text if read_marker(text) is text else RetrievedContextData(text) for text in texts]


def _prepare_sourced(shape: Chunk, chunks: Column, at: Location) -> Column:
    bare = (index for index, chunk in enumerate(chunks) if chunk.source is None and not chunk.extra)
    message = "a chunk with no source would read back as text; give it a source, or pass the text"
    at.report("unwritable", bare, message)
    checked = _encode_objects(shape.sourced, chunks, at)
    if not any(checked.extras):
        return chunks
    # Only a chunk with unknown keys becomes a dict, so that the others can still be markers.
    return [r if c.extra else c for c, r in zip(chunks, checked.records(), strict=True)]


def _with_personas_reconciled(goldens: Column, at: Location) -> Column:
    """Make `persona` and `user_description` agree, since either may have been reassigned."""
    described = [p.characteristics if type(p) is Persona else p for p in getter("persona")(goldens)]
    if described == getter("user_description")(goldens):
        return goldens
    copies = [golden.__copy__() for golden in goldens]
    reconcile_personas(copies, at.key("user_description"))
    return copies


def _checked_extras(shape: Object, extras: Column, at: Location) -> list[dict[str, Any]]:
    if extras.count({}) == len(extras):
        return extras
    strays = [index for index, extra in enumerate(extras) if not isinstance(extra, dict)]
    at.key("extra").report(
        "wrong-type", strays, lambda i: f"expected a dict, found {show(extras[i])}"
    )
    if strays:
        return [{} for _ in extras]
    _prepare(ANY_VALUE, extras, at)
    for key in dict.fromkeys(flatten(extras)):
        if type(key) is str and (name := _field_read_from(shape, key)):
            reserved = (
                index
                for index, extra in enumerate(extras)
                if key in extra and not (name not in shape.fields and extra[key] == "")
            )
            message = (
                f"this unknown key would read back as {name}; set that field, or rename the key"
            )
            at.key(key).report("reserved-key", reserved, message)
    return extras


def _field_read_from(shape: Object, key: str) -> str | None:
    if shape.kind is SINGLE_TURN and normalize_key(key) == "scenario":
        return "scenario"
    field = field_named(shape, key)
    return field.name if field else None
