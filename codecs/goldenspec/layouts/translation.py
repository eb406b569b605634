"""Applies a plan to a batch of another tool's records."""

from collections.abc import Collection
from contextlib import suppress
from functools import partial
from typing import Any

from goldenspec.core import Batch, DictFrame, Frame, Locator, embedded
from goldenspec.core.columns import Column, flatten
from goldenspec.core.limits import MAX_DEPTH
from goldenspec.core.paths import steps
from goldenspec.core.shapes import MULTI_TURN, SINGLE_TURN, Object, field_named, is_joinable
from goldenspec.layouts import names, values
from goldenspec.layouts.groups import relocate
from goldenspec.layouts.messages import OTHER_MESSAGES, first_said, holds_text, is_chat, read_chat
from goldenspec.layouts.names import free_name, is_among
from goldenspec.layouts.patches import Patch, apply_patches
from goldenspec.layouts.plan import Plan
from goldenspec.layouts.promptfoo_csv import GRADER_COLUMN
from goldenspec.layouts.renaming import rename
from goldenspec.layouts.tables import TABLES, Table
from goldenspec.problems import Path

# A table's cells under these headings may hold JSON.
_OBJECT_KEYS = ("inputs", "outputs", "expectations", "vars")
_JSON_COLUMNS = (
    *(*_OBJECT_KEYS, "assert", "metadata", "user_input", "persona", "additional_metadata"),
    *("expected_tools", "tools_called", "expected_labels", "custom_column_key_values"),
    *names.CHATS,
    *names.OTHER_FIELDS["expected_tools"],
)
# These may too, but only in a tool's file with an `input` column. Elsewhere they are likely text.
_TOOL_JSON_COLUMNS = ("input", "output", "expected", "expected_output", "target", "ideal")
_LONGEST_ABBREVIATION = 2
_JOINED = (
    "the text looks like items joined by |, but is read as one item; to split it, "
    "name what joins them with --list-delimiter"
)


def restore_structure(frame: Frame, batch: Batch, *, is_tool_file: bool) -> None:
    """Rebuild the nested values that a table holds as JSON cells or under dotted headings."""
    is_table, keys = batch.locator.is_table, frame.keys()
    is_tool_file &= "input" in keys
    for key in keys if is_table else ():
        holds_texts = is_tool_file and is_among(key, _TOOL_JSON_COLUMNS)
        if holds_texts or is_among(key, _JSON_COLUMNS) or names.lists_alternatives(key):
            frame.put(key, _parsed(frame.peek(key), key, batch, quotes_texts=holds_texts))
    for key in filter(names.may_be_input_key, keys) if batch.locator.has_plain_text else ():
        for message in flatten(filter(is_chat, frame.peek(key))):
            _respell(message, batch.locator)
    # In promptfoo's tables each column is a variable.
    if any(key.startswith(GRADER_COLUMN) for key in keys):
        return
    groups: dict[str, dict[str, Path]] = {}
    for key in keys:
        if "." in key and 1 < len(path := steps(key)) <= MAX_DEPTH:
            groups.setdefault(str(path[0]), {})[key] = path
    for head, paths in groups.items():
        if head not in keys and (
            head in _OBJECT_KEYS or (is_table and _is_structure_name(head, paths))
        ):
            _nest(paths, head, frame)


def translate(
    plan: Plan, frame: Frame, batch: Batch, mapped: Collection[str], patches: list[Patch | None]
) -> Frame:
    """Apply the plan. `mapped` has the fields that the user mapped, which keep even a bad value."""
    table, kind = TABLES[plan.layout], MULTI_TURN if plan.is_chat else SINGLE_TURN
    if table.expand and len(expanded := table.expand(frame.rows())) > frame.size:
        relocate(batch, [(row, ()) for row, _ in expanded])
        patches = [patches[row] for row, _ in expanded if patches]
        frame = DictFrame([record for _, record in expanded])
    originals = list(map(dict, frame.rows())) if patches else []
    kept = plan.prepare(frame) if plan.prepare else {}
    # Writing puts a field at the first of the tool's paths, so any other must be remembered.
    copied = {path for paths in table.fields.values() for path in paths[1:]}
    copied.update(path for field in mapped for path in plan.sources.get(field, ())[:1])
    batch.joins_lists = False
    batch.renamed |= rename(
        frame,
        {field: (*paths, field) for field, paths in plan.sources.items()},
        partial(_fit, table, kind, batch, mapped),
        lambda key: bool(field_named(kind, key)) or is_among(key, ("input", "scenario")),
        copied,
    )
    for key, column in kept.items():
        left = frame.take(key) if key in frame.keys() else column  # noqa: SIM118
        frame.put(key, [b if a is None else a for a, b in zip(column, left, strict=True)])
    if "turns" in plan.sources:
        _read_chats(frame, batch)
    return apply_patches(patches, frame.rows(), originals) if patches else frame


def _fit(
    table: Table,
    kind: Object,
    batch: Batch,
    mapped: Collection[str],
    name: str,
    path: str,
    given: Column,
) -> tuple[Column, Column | None]:
    if name in values.TEXT_FIELDS:
        return _fit_texts(table, name, path, given, batch)
    if name == "turns" or (field := kind.fields.get(name)) is None:
        return given, None
    column, whole = values.fit_column(field, given, batch.locator)
    is_chosen_by_user = name in mapped and not is_among(path, names.OTHER_FIELDS.get(name, ()))
    if whole and is_chosen_by_user:  # keep a bad value, so that decoding reports it
        whole = [is_whole or part is None for part, is_whole in zip(column, whole, strict=True)]
        column = [
            value if part is None else part for value, part in zip(given, column, strict=True)
        ]
    has_delimiter = batch.options.list_delimiter or name in (batch.options.delimiters or ())
    if is_joinable(field.shape) and not has_delimiter:
        joined = (row for row, value in enumerate(column) if values.looks_joined(value))
        batch.records.key(path).report("unsplit-pipe", joined, _JOINED)
        column = values.as_one_item(column)
    return column, whole


def _fit_texts(
    table: Table, name: str, path: str, given: Column, batch: Batch
) -> tuple[Column, Column | None]:
    """Fit inputs or answers. A value is not whole if writing for the tool needs the original."""
    column, whole = values.fit_texts(name, path, given, batch.locator, table.has_alternatives)
    structures = table.written.structures if table.written else {}
    if path.partition(".")[0] in structures and not {int, float}.isdisjoint(map(type, column)):
        is_text = [type(value) not in (int, float) for value in column]
        whole = list(map(min, is_text, whole or is_text))
    if table.escapes and name == "input":
        column = [table.escapes[1](value) if type(value) is str else value for value in column]
    return column, whole


def _read_chats(frame: Frame, batch: Batch) -> None:
    keys = frame.keys()
    given = frame.take("turns") if "turns" in keys else [None] * frame.size
    chats = [read_chat([] if c is None else c if type(c) is list else [c]) for c in given]
    frame.put("turns", [None if c is None else t for c, (t, _) in zip(given, chats, strict=True)])
    frame.put(free_name(OTHER_MESSAGES, keys), [others or None for _, others in chats])
    own = frame.take("scenario") if "scenario" in keys else [None] * frame.size
    scenarios = [text or first_said(turns) for text, (turns, _) in zip(own, chats, strict=True)]
    frame.put("scenario", scenarios)
    silent = [row for row, scenario in enumerate(scenarios) if scenario is None]
    message = "a conversation with no text in its messages needs a scenario; add one, or delete it"
    batch.records.key("turns").report("missing-field", silent, message)
    batch.abandoned.update(silent)


def _parsed(cells: Column, key: str, batch: Batch, *, quotes_texts: bool) -> Column:
    """Each cell that holds a structure, as JSON or as Python prints it, becomes that value."""
    column, at = list(cells), batch.records.key(key)
    starts = ("{", "[", '"') if quotes_texts else ("{", "[")
    for row, cell in enumerate(column):
        if type(cell) is str and cell.lstrip().startswith(starts):
            with suppress(RecursionError):  # it then stays text
                if (parsed := embedded.parse(cell)) and _is_structure(parsed.value, key):
                    column[row] = embedded.accept(parsed, row, at)
    return column


def _is_structure(value: Any, key: str) -> bool:
    """Under most headings, a list of numbers or texts is more likely a text that looks like one."""
    if type(value) is str:
        return True
    if names.lists_alternatives(key):
        return type(value) is list and set(map(type, value)) == {str}
    is_of_texts = "tool" in key.lower() or is_among(key, ("turns", "target", "ideal"))
    return type(value) is dict or is_of_texts or dict in map(type, value)


def _respell(message: Any, locator: Locator) -> None:
    """In YAML, a message's text `3.10` is parsed as a float. Restore the text as it was typed."""
    for key, value in message.items() if type(message) is dict else ():
        if type(value) is float and holds_text(key, message):
            message[key] = locator.plain_text(0, (), value)


def _is_structure_name(head: str, paths: dict[str, Path]) -> bool:
    """Whether dotted headings are members of one object. `S.No` and `answer.score` are not."""
    members = {path[1] for path in paths.values()}
    if int in map(type, members) or not (names.may_be_input_key(head) or names.may_answer(head)):
        return len(head) > _LONGEST_ABBREVIATION
    return values.has_known_member(map(str, members), is_answer=names.may_answer(head))


def _nest(paths: dict[str, Path], head: str, frame: Frame) -> None:
    """Merge dotted columns into one, `head`. If both `a.b` and `a.b.c` exist, the latter stays."""
    holders: Column = [{} for _ in range(frame.size)]
    taken: set[Path] = set()
    for key, path in sorted(paths.items(), key=lambda item: len(item[1])):
        if any(path[:end] in taken for end in range(2, len(path) + 1)):
            continue
        taken.add(path)
        for holder, value in zip(holders, frame.take(key), strict=True):
            if value is not None:
                for step in path[1:-1]:
                    holder = holder.setdefault(step, {})
                holder[path[-1]] = value
    frame.put(head, [_with_lists(holder) or None for holder in holders])


def _with_lists(value: Any) -> Any:
    """Turn each object whose keys are all indexes into a list. A blank cell leaves no gap."""
    if type(value) is not dict:
        return value
    if set(map(type, value)) == {int}:
        return [_with_lists(value[index]) for index in sorted(value)]
    return {str(key): _with_lists(inner) for key, inner in value.items()}
