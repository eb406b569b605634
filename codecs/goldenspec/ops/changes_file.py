"""Reads a partial file: rows that have an id, and any of a golden's other fields."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, cast

from msgspec import UNSET
from msgspec.structs import replace

from goldenspec.core import (
    EXTRA_PREFIX,
    LIST_DELIMITER,
    Batch,
    ColumnFrame,
    Frame,
    Layout,
    ReadKeywords,
    RecordReader,
    Report,
    embedded,
    repair,
)
from goldenspec.core.columns import Column
from goldenspec.core.shapes import (
    ANY_VALUE,
    KINDS,
    MULTI_TURN,
    SINGLE_TURN,
    AnyValue,
    ListOf,
    MapOf,
    Object,
    OneOrMany,
    Shape,
    field_named,
    nearly_named,
    normalize_key,
    resembles,
    shell_word,
)
from goldenspec.formats import File, identify, read_dicts
from goldenspec.io import InMemory, Reading, to_dicts
from goldenspec.layouts import OWN_LAYOUT, is_sure_answer, is_sure_question
from goldenspec.model import AnyGolden, Model
from goldenspec.ops.fields import ROLES
from goldenspec.ops.sources import is_file
from goldenspec.problems import CODES, printable, show_all, warn

Rows = File | Iterable[Mapping[str, Any] | AnyGolden]
Keys = tuple[str, ...]

_CLOSE_LIKENESS = 0.8


class Target(NamedTuple):
    """Where in a golden a column's values go. `example` is a value that the dataset has there."""

    path: Keys
    shape: Shape
    example: Any
    meant: str | None = None  # the column's name, if it seems to misspell a dotted path


class Value(NamedTuple):
    """`value` is UNSET if it is blank. `is_cell` says that it was text in a table."""

    target: Target
    value: Any
    is_cell: bool
    list_delimiter: str = LIST_DELIMITER


class Row(NamedTuple):
    """`id_may_differ` if the id is from a table or is a number, either of which may respell it."""

    id: str | None
    id_may_differ: bool
    values: list[Value]
    record: int
    line: int | None
    sheet: str | None


class Partial(NamedTuple):
    rows: list[Row]
    kind: Object
    report: Report

    def add_problem(self, code: str, row: Row, path: str, message: str) -> None:
        self.report.sheet = row.sheet
        problem = self.report.problem(code, message, row.line, record=row.record)
        self.report.add_each(code, path, [0], lambda _: replace(problem, path=path))

    def emit_warnings(self) -> None:
        """Those of `load`. A title or a comment is no loss in a file that is only read."""
        for problem in self.report.problems():
            if (code := CODES[problem.code]).emitted and not code.detailed_only:
                warn(problem)


def read_partial(
    rows: Rows,
    kind: Object | None,
    examples: dict[str, Any],
    fields: Collection[str] | None,
    options: ReadKeywords,
) -> Partial:
    """`examples` has the dataset's own keys. Only `fields`, if they are given, are read.

    An empty dataset has no `kind`, so the rows tell it.
    """
    options = {**options, "layout": OWN_LAYOUT, "kind": None}
    source = rows if is_file(rows) else _in_memory(cast(Iterable[Any], rows))
    reading = Reading(source, detailed=True, **options)
    reader = reading.reader = _PartialReader(reading.reader, kind, examples, fields)
    for _ in reading.batches(warn=False):
        pass
    report = reading.report
    if reader.count and (missing := reader.missing_fields()):
        report.add("missing-field", f"no row has {show_all(missing)}; check the spelling")
        report.raise_errors()
    is_parquet = is_file(rows) and identify(report.file, options.get("format"))[0].name == "parquet"
    found = _without_blank_columns(reader.rows) if is_parquet and not fields else reader.rows
    return Partial(found, reader.shape, report)


def _in_memory(rows: Iterable[Any]) -> InMemory:
    given = list(rows)
    goldens = iter(to_dicts(cast(AnyGolden, row) for row in given if isinstance(row, Model)))
    records = [next(goldens) if isinstance(row, Model) else row for row in given]
    return InMemory(lambda reader: read_dicts(records, reader))


def _without_blank_columns(rows: list[Row]) -> list[Row]:
    """Our Parquet files have a column for every field, so a blank one does not ask for anything."""
    filled = {v.target.path for row in rows for v in row.values if v.value is not UNSET}
    return [row._replace(values=[v for v in row.values if v.target.path in filled]) for row in rows]


class _ById(Layout):
    """A header, or a record, is known by its id."""

    is_named = True

    def __init__(self, column_map: Layout) -> None:
        self.sources = column_map.sources
        self.record_names = {self.sources.get("id", "id")}
        self._column_map = column_map

    def starts_record(self, key: str) -> bool:
        return normalize_key(key) in map(normalize_key, self.record_names)

    def read(self, frame: Frame, batch: Batch) -> Frame:
        return self._column_map.read(frame, batch)

    def end(self, report: Report) -> None:
        self._column_map.end(report)


class _PartialReader(RecordReader):
    """Decodes each column by the usual rules, but gathers `rows` and makes no goldens."""

    def __init__(
        self,
        usual: RecordReader,
        kind: Object | None,
        examples: dict[str, Any],
        fields: Collection[str] | None,
    ) -> None:
        super().__init__(usual.report, usual.options, _ById(usual.layout))
        self.joins_lists = usual.joins_lists
        self.rows: list[Row] = []
        self.shape = kind or SINGLE_TURN
        self._knows_kind = kind is not None
        self._examples = examples
        self._fields = list(fields or ())
        self._paths_seen: set[Keys] = set()

    def missing_fields(self) -> list[str]:
        seen = {path[:end] for path in self._paths_seen for end in range(1, len(path) + 1)}
        return [name for name in self._fields if self._path(name) not in seen]

    def from_frame(self, batch: Batch, frame: Frame) -> Batch:
        frame = self.layout.read(frame, batch)
        if not self._knows_kind and "scenario" in map(normalize_key, frame.keys()):
            self.shape = MULTI_TURN
        self._knows_kind = True
        targets = self._targets(frame, batch)
        delimiter = self.options.list_delimiter or LIST_DELIMITER
        ids: Column = [None] * frame.size
        may_differ = [batch.locator.is_table] * frame.size
        values: list[list[Value]] = [[] for _ in ids]
        for key, target in targets.items():
            is_cell = batch.locator.is_table and key not in batch.locator.json_keys
            given = frame.peek(key)
            if is_cell:  # a cell of spaces looks blank to the person who left it
                given = [None if type(v) is str and v.isspace() else v for v in given]
            column = repair.read(target.shape, list(given), batch.records.key(key))
            for row in frame.having(key):
                if target.path == ("id",):
                    ids[row] = column[row] if str(column[row] or "").strip() else None
                    may_differ[row] |= type(given[row]) is not str
                elif column[row] is not None:
                    values[row].append(Value(target, column[row], is_cell, delimiter))
                else:  # only a column of JSON can tell null from a blank
                    is_null = frame.value(key, row) is UNSET and target.shape is ANY_VALUE
                    values[row].append(Value(target, None if is_null else UNSET, is_cell))
        for row in range(frame.size):
            where = batch.first + row, batch.locator.locate(row, ()).line, self.report.sheet
            self.rows.append(Row(ids[row], may_differ[row], values[row], *where))
        self.count += frame.size
        return batch

    def _targets(self, frame: Frame, batch: Batch) -> dict[str, Target]:
        """The wanted keys, with whole objects before their members."""
        keys = frame.keys()
        targets: dict[str, Target] = {}
        for key in keys:
            target = self._target(key, respell=batch.locator.is_table)
            if self._is_wanted(target.path if target else self._path(key)):
                if target is None:
                    message = (
                        "names no single value; give the whole field, or leave it out with --fields"
                    )
                    frame.report_key(
                        "invalid-value", key, frame.having(key), message, batch.records
                    )
                else:
                    self._check_new_key(key, target, frame, batch)
                    targets[key] = target
        by_path: dict[Keys, list[str]] = {}
        for key, target in targets.items():
            by_path.setdefault(target.path, []).append(key)
        for spellings in by_path.values():
            if len(spellings) > 1:
                frame.report_two_spellings(spellings, batch.records)
        if isinstance(frame, ColumnFrame) and ("id",) not in by_path:
            message = (
                f"no column is named id, among {show_all(keys)}; rename the one that holds the "
                "ids, or use --map id=NAME"
            )
            self.report.abort("missing-field", message, frame.header_line)
        self._paths_seen.update(by_path)
        return dict(sorted(targets.items(), key=lambda item: len(item[1].path)))

    def _is_wanted(self, path: Keys) -> bool:
        wanted = [("id",), *map(self._path, self._fields)]
        return not self._fields or any(path[: len(start)] == start for start in wanted)

    def _path(self, key: str) -> Keys:
        target = self._target(key, respell=True)
        return target.path if target else (key,)

    def _target(self, key: str, *, respell: bool) -> Target | None:
        """A dotted key reaches into an object, unless the dataset has a key of that very name."""
        path: Keys = ()
        shape: Shape = self.shape
        example: Any = self._examples
        while True:
            known = example if type(example) is dict else {}
            name, inner = _member(shape, known, key, respell)
            head, _, rest = key.partition(".")
            if name in known:
                return Target((*path, name), inner, known[name])
            if isinstance(shape, Object) and key.startswith(EXTRA_PREFIX) and rest:
                if field_named(shape, rest.partition(".")[0]):
                    return None
                shape, key = ANY_VALUE, rest
                continue
            outer, outer_shape = _member(shape, known, head, respell)
            if not rest or (
                outer_shape is ANY_VALUE and type(known.get(outer)) not in (dict, list)
            ):
                is_new = (path or rest) and outer not in known
                meant = _path_meant(shape, path, key) if is_new else None
                return Target((*path, name), inner, None, meant)
            is_item = isinstance(outer_shape, ListOf) and rest.partition(".")[0].isdecimal()
            if not (is_item or isinstance(outer_shape, Object | MapOf | AnyValue)):
                return None if rest[0].isalnum() else Target((*path, name), inner, None)
            path, shape, example, key = (*path, outer), outer_shape, known.get(outer), rest

    def _check_new_key(self, key: str, target: Target, frame: Frame, batch: Batch) -> None:
        """Corrections under a wrong heading would be stored beside the values that they correct."""
        name = target.path[0]
        if key in self.layout.sources or name in self.layout.sources:
            return
        as_key = printable(shell_word(f"{EXTRA_PREFIX}{key}={key}"))
        keep = f"--map {as_key} to add it as a key of its own"
        if target.meant:
            advice = f"rename it to {printable(target.meant)} if you meant that, or use {keep}"
        elif name in self.shape.fields or name in self._examples or key.startswith(EXTRA_PREFIX):
            return
        elif meant := self._field_meant(name):
            as_field = printable(shell_word(f"{meant}={key}"))
            advice = f"use --map {as_field} if you meant that, or {keep}"
        elif any(field_named(kind, name) for kind in KINDS):
            advice = (
                "it belongs to the other kind of golden, so check that the file is for this "
                f"dataset, or use {keep}"
            )
        else:
            return
        message = f"is no field of these goldens; {advice}"
        frame.report_key("ambiguous", key, frame.having(key), message, batch.records)

    def _field_meant(self, name: str) -> str | None:
        roles = ROLES[self.shape.kind]
        if near := _near_fields(self.shape, name):
            return near[0]
        if is_sure_answer(name):
            return roles.answer
        is_of_other_kind = any(field_named(kind, name) for kind in KINDS)
        return roles.question if is_sure_question(name) and not is_of_other_kind else None


def _near_fields(shape: Object, key: str) -> list[str]:
    """A partial file may lack the required fields, so nothing else would show one misspelt."""
    required = (name for name, field in shape.fields.items() if field.required)
    near = (name for name in required if resembles(key, name, cutoff=_CLOSE_LIKENESS))
    return [*nearly_named(shape, key), *near]


def _path_meant(shape: Shape, path: Keys, key: str) -> str | None:
    """The whole path, if the key's first step is nearly a field of the object at `path`."""
    head, dot, rest = key.partition(".")
    if isinstance(shape, Object) and not field_named(shape, head):
        for name in _near_fields(shape, normalize_key(head)):
            if not rest or isinstance(shape.fields[name].shape, Object | MapOf | ListOf | AnyValue):
                return ".".join([*path, name]) + dot + rest
    return None


def _member(shape: Shape, known: dict[str, Any], key: str, respell: bool) -> tuple[str, Shape]:
    """The name and shape of an object's member. A table may spell a known key in another way."""
    if isinstance(shape, Object) and (field := field_named(shape, key)):
        return field.name, field.shape
    if isinstance(shape, ListOf):
        return key, shape.item
    if respell and key not in known:
        normal = normalize_key(key.casefold())
        alike = [name for name in known if normalize_key(name.casefold()) == normal]
        key = alike[0] if len(alike) == 1 else key
    return key, shape.value if isinstance(shape, MapOf) else ANY_VALUE


def typed_like(given: Value, old: Any) -> Any:
    """A cell is text. Where any type may stand, it gets that of the value that it replaces."""
    text, model = given.value, given.target.example if old is UNSET or old is None else old
    is_open = isinstance(given.target.shape, AnyValue | OneOrMany)
    if not (given.is_cell and is_open and type(text) is str):
        return text
    value = _parsed_like(text, model)
    if type(value) is not str or type(model) is not list or text.lstrip().startswith(("[", "{")):
        return value
    items = [item.strip() for item in text.split(given.list_delimiter) if item.strip()]
    is_single = isinstance(given.target.shape, OneOrMany) and len(items) == 1
    if is_single or any(type(item) in (dict, list) for item in model):
        return text
    return [_parsed_like(item, model[0] if model else None) for item in items]


def _parsed_like(text: str, model: Any) -> Any:
    if type(model) is str or model is None:
        return text
    with suppress(RecursionError):
        if parsed := embedded.parse(text.lower() if type(model) is bool else text):
            types = {type(model), type(parsed.value)}
            if len(types) == 1 or types == {int, float}:
                return parsed.value
    return text
