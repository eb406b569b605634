"""Gives another tool's records our names, by the table that was named or that they fit."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from goldenspec.core import Batch, Frame, Layout, embedded
from goldenspec.core.columns import Column, present
from goldenspec.core.shapes import (
    MULTI_TURN,
    SINGLE_TURN,
    Field,
    Object,
    field_named,
    is_joinable,
    shell_word,
)
from goldenspec.layouts import names, recognize, values
from goldenspec.layouts.column_map import DISPLACED_PREFIX
from goldenspec.layouts.messages import OTHER_MESSAGES, read_chat
from goldenspec.layouts.names import normalize
from goldenspec.layouts.patches import Patch, apply_patches, take_patches
from goldenspec.layouts.recognize import Plan
from goldenspec.layouts.samples import first_line, sample_of
from goldenspec.layouts.tables import CHAT, PLAIN, TABLES, Table
from goldenspec.problems import printable, show

# A table's cells under these headings may hold JSON. The second group needs the layout named,
# because in a file of unknown origin their cells are more likely text.
_JSON_COLUMNS = frozenset(
    map(
        normalize,
        (
            *("inputs", "outputs", "expectations", "vars", "assert", "metadata", "user_input"),
            *names.CHATS,
            *names.OTHER_FIELDS["expected_tools"],
            *("expected_tools", "tools_called", "additional_metadata", "expected_labels"),
            "custom_column_key_values",
        ),
    )
)
_TOOL_JSON_COLUMNS = _JSON_COLUMNS | {
    "input",
    "output",
    "expected",
    "expectedoutput",
    "target",
    "ideal",
}
_NESTED_HEADS = ("inputs", "outputs", "expectations", "vars")


class Translator:
    """Translates one file or sheet, and tells `layout` its name, note and sources.

    `table` is None if the layout is to be recognised. `mapped` has the fields that the user named.
    """

    def __init__(self, layout: Layout, table: Table | None, mapped: Mapping[str, str]) -> None:
        self._layout = layout
        self._table = table
        self._mapped = mapped
        self._plan: Plan | None = None
        self._keys_seen: set[str] = set()

    def read(self, frame: Frame, batch: Batch, *, is_first: bool) -> Frame:
        if not (is_first or self._plan):
            return frame
        if batch.locator.is_table:
            _parse_cells(
                frame, batch, _TOOL_JSON_COLUMNS if self._layout.is_named else _JSON_COLUMNS
            )
        _nest_dotted_keys(frame)
        patches = take_patches(frame)
        if is_first:
            self._recognize(frame, batch, next(filter(None, patches), Patch()))
        elif self._table and self._table.prepare:
            self._table.prepare(frame)
        if self._plan and self._table:
            self._add_late_sources(frame, batch, self._table, self._plan)
            _Translation(frame, batch, self._table, self._plan).run()
        return apply_patches(patches, frame) if patches else frame

    def _add_late_sources(self, frame: Frame, batch: Batch, table: Table, plan: Plan) -> None:
        """A field may first appear after the records that the plan was made from."""
        keys, sources = frame.keys(), plan.sources
        if self._keys_seen and not self._keys_seen.issuperset(keys):
            try:
                late = recognize.plan(table, sample_of(frame, keys), self._mapped)
            except recognize.Ambiguous:  # the names that the first records use come first
                late = None
            for field, path in late.sources.items() if late else ():
                if path.partition(".")[0] in self._keys_seen:
                    continue
                if sources.setdefault(field, path) != path and field == "expected_output":
                    _report_late_answer(sources[field], path, frame, batch)
        self._keys_seen.update(keys)
        for field, paths in table.fields.items():
            for path in paths:
                key, _, inner = path.partition(".")
                is_open = inner and key in keys and sources.get(field, key) == key
                if is_open and any(type(v) is dict and inner in v for v in frame.peek(key)):
                    sources[field] = path

    def _recognize(self, frame: Frame, batch: Batch, patch: Patch) -> None:
        """A file that goldenspec wrote may say in its first patch how it is to be read."""
        self._table = self._table or TABLES.get(patch.layout or CHAT.name * patch.single_turn)
        layout, mapped, line = self._layout, self._mapped, first_line(frame, batch)
        try:
            layout.name = "ambiguous"  # which stands if the marks of several tools fit
            table = self._table or recognize.choose_table(sample_of(frame, frame.keys()), mapped)
            layout.name = Layout.name
            if table.prepare:
                table.prepare(frame)
            sample = sample_of(frame, frame.keys())
            plan = recognize.plan(table, sample, mapped)
        except recognize.Ambiguous as doubt:
            batch.report.abort("ambiguous", str(doubt), line)
        if plan is None and layout.is_named and table is not PLAIN:
            message = (
                f"the layout {table.name} takes the input from {show(table.fields['input'][-1])}, "
                "which these records lack; leave out --layout, or add --map input=NAME"
            )
            batch.report.abort("missing-field", message, line)
        if plan is None:
            return
        if patch.single_turn and (source := plan.sources.get("input")):
            plan = Plan(plan.sources | {"expected_output": source}, is_chat=False)
        self._table, self._plan = table, plan
        layout.sources |= {
            field: plan.sources[field] for field in plan.sources.keys() - mapped.keys()
        }
        shown = {
            field: mapped.get(path, _path_to_text(path, field, sample))
            for field, path in _for_kind(plan).items()
        }
        layout.name = CHAT.name if table is PLAIN and plan.is_chat else table.name
        moves = recognize.describe(shown)
        layout.note = f"read as {layout.name}" + f": {moves}" * bool(moves)
        message = f"{layout.note}. DeepEval cannot read the file as it is; convert it for DeepEval"
        batch.report.add("other-layout", message, line)


class _Translation:
    """Gives one batch's values our names. What a field cannot hold whole stays as it was."""

    def __init__(self, frame: Frame, batch: Batch, table: Table, plan: Plan) -> None:
        self._frame = frame
        self._escapes = table.escapes
        self._structures = table.written.structures if table.written else {}
        self._batch = batch
        self._kind: Object = MULTI_TURN if plan.is_chat else SINGLE_TURN
        self._sources = _for_kind(plan)
        self._keys = frame.keys()
        self._fields: dict[str, Column] = {}
        self._used_up: dict[str, Column | None] = {}  # by key, the rows where a field has all of it

    def run(self) -> None:
        frame, batch = self._frame, self._batch
        batch.joins_lists = False
        for name, path in self._with_own_names().items():
            key, _, inner = (path, "", "") if path in self._keys else path.partition(".")
            batch.renamed.setdefault(name, path)
            if key not in self._keys:
                continue
            if name == "turns":
                self._read_chats(key)
            else:
                self._read_field(self._kind.fields[name], key, inner)
        for key in self._keys:
            if key in self._used_up or self._names_a_field(key):
                self._keep_the_rest(key)
        for name, column in self._fields.items():
            frame.put(name, column)

    def _with_own_names(self) -> dict[str, str]:
        """A key that has a field's own name gives that field, unless another key does."""
        used = {path.partition(".")[0] for path in self._sources.values()}
        fields = ((field_named(self._kind, key), key) for key in self._keys if key not in used)
        return {field.name: key for field, key in fields if field} | self._sources

    def _names_a_field(self, key: str) -> bool:
        return bool(field_named(self._kind, key)) or normalize(key) in ("input", "scenario")

    def _read_field(self, field: Field, key: str, inner: str) -> None:
        given = self._frame.peek(key)
        column = [values.inside(value, inner, field.name) for value in given] if inner else given
        column, whole = values.fit_column(
            field, column, flags_are_text=self._batch.locator.has_plain_text
        )
        if inner:
            alone = [type(value) is dict and value.keys() == {inner} for value in given]
            whole = alone if whole is None else list(map(min, alone, whole))
        if key in self._structures and not {int, float}.isdisjoint(map(type, column)):
            # The tool has numbers there, so each is kept beside its text, to be written back.
            is_text = [type(value) not in (int, float) for value in column]
            whole = list(map(min, is_text, whole or is_text))
        if self._escapes and field.name == "input":
            # Text that the tool would act on stays in its place too, to be written back as it is.
            escape, unescape = self._escapes
            texts = [unescape(value) if type(value) is str else value for value in column]
            is_plain = [
                type(t) is not str or escape(t) == v for t, v in zip(texts, column, strict=True)
            ]
            column, whole = texts, list(map(min, is_plain, whole or is_plain))
        if is_joinable(field.shape) and not self._has_delimiter(field):
            joined = (row for row, value in enumerate(column) if values.looks_joined(value))
            message = (
                "the text looks like items joined by |, but is read as one item; to split it, "
                "name what joins them with --list-delimiter"
            )
            self._batch.records.key(field.name).report("unsplit-pipe", joined, message)
            column = values.as_one_item(column)
        self._fields[field.name] = column
        if (before := self._used_up.get(key)) and whole:  # two fields are inside one key
            whole = list(map(max, before, whole))
        self._used_up[key] = whole

    def _has_delimiter(self, field: Field) -> bool:
        options = self._batch.options
        return bool(options.list_delimiter or field.name in (options.delimiters or ()))

    def _read_chats(self, key: str) -> None:
        given = self._frame.peek(key)
        chats = [read_chat([] if c is None else c if type(c) is list else [c]) for c in given]
        self._used_up[key] = None
        self._fields["turns"] = [turns for turns, _ in chats]
        self._fields[_free_name(OTHER_MESSAGES, self._keys)] = [other or None for _, other in chats]
        if "scenario" not in self._fields:
            self._fields["scenario"] = scenarios = [_scenario(turns) for turns, _ in chats]
            silent = [row for row, scenario in enumerate(scenarios) if scenario is None]
            message = "the conversation has no message with text; add one, or delete the record"
            self._batch.records.key("turns").report("missing-field", silent, message)
            self._batch.abandoned.update(silent)

    def _keep_the_rest(self, key: str) -> None:
        """Remove what the fields have used up. The rest must not be taken for a field."""
        column = self._frame.take(key)
        if key in self._used_up:
            if (whole := self._used_up[key]) is None:
                return
            column = [None if used else value for value, used in zip(column, whole, strict=True)]
        name = _free_name(key, self._keys) if self._names_a_field(key) else key
        self._frame.put(name, column)


def _report_late_answer(first: str, late: str, frame: Frame, batch: Batch) -> None:
    """The records before were read as if `first` were the right answer, which is now in doubt."""
    options = (f"--map {printable(shell_word(f'expected_output={key}'))}" for key in (first, late))
    message = (
        f"earlier records have their expected_output in {show(first)}, but this one has "
        f"{show(late)}; choose {' or '.join(options)}"
    )
    row = min(present(frame.peek(late.partition(".")[0])), default=0)
    batch.report.abort("ambiguous", message, batch.locator.locate(row, ()).line)


def _for_kind(plan: Plan) -> dict[str, str]:
    """The plan's sources under the names of the kind that the file holds."""
    if not plan.is_chat:
        return {field: path for field, path in plan.sources.items() if field in SINGLE_TURN.fields}
    renamed = {"input": "turns", "expected_output": "expected_outcome"}
    sources = {renamed.get(field, field): path for field, path in plan.sources.items()}
    return {field: path for field, path in sources.items() if field in MULTI_TURN.fields}


def _scenario(turns: list[dict[str, Any]]) -> str | None:
    """The first thing that the user says, or else that anyone does."""
    for turn in turns:
        if turn["content"] and turn["role"] == "user":
            text: str = turn["content"]
            return text
    return next(filter(None, (turn["content"] for turn in turns)), None)


def _free_name(key: str, taken: list[str]) -> str:
    while key in taken:
        key = DISPLACED_PREFIX + key
    return key


def _path_to_text(path: str, field: str, sample: Mapping[str, Column]) -> str:
    match sample.get(path):
        case [dict(first), *_] if field.endswith("put") and (key := values.inner_key(first, field)):
            return f"{path}.{key}"
    return path


def _parse_cells(frame: Frame, batch: Batch, headings: frozenset[str]) -> None:
    """Replace the cells that hold a structure, as JSON or as Python prints it, with that value."""
    keys = frame.keys()
    for key in keys:
        if normalize(key) not in headings and not _is_of_answers(key):
            continue
        column, at = list(frame.take(key)), batch.records.key(key)
        # A tool that writes JSON in these cells puts its texts in quotes too.
        starts = ("{", "[", '"') if normalize(key) in headings - _JSON_COLUMNS else ("{", "[")
        for row, cell in enumerate(column):
            if type(cell) is str and cell.lstrip().startswith(starts):
                with suppress(RecursionError):  # it then stays text
                    parsed = embedded.parse(cell)
                    if parsed and _holds_objects(parsed.value, key):
                        column[row] = embedded.accept(parsed, row, at)
        frame.put(key, column)


def _holds_objects(value: Any, key: str) -> bool:
    if type(value) is str:
        return True
    if _is_of_answers(key):
        return type(value) is list and set(map(type, value)) == {str}
    is_of_texts = "tool" in key.lower() or normalize(key) in ("turns", "target", "ideal")
    return type(value) is dict or is_of_texts or dict in map(type, value)


def _is_of_answers(key: str) -> bool:
    """Whether the heading says that a cell has several right answers."""
    return normalize(key).endswith(("answers", "truths", "targets"))


def _nest_dotted_keys(frame: Frame) -> None:
    """Columns such as `inputs.question` are how a table holds a nested record."""
    keys = frame.keys()
    for head in _NESTED_HEADS:
        dotted = [key for key in keys if key.startswith(f"{head}.")]
        if not dotted or head in keys:
            continue
        inner = [key.removeprefix(f"{head}.") for key in dotted]
        rows = (zip(inner, row, strict=True) for row in zip(*map(frame.take, dotted), strict=True))
        frame.put(head, [{k: v for k, v in row if v is not None} or None for row in rows])
