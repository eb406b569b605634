"""Tells records that are goldens as they stand from those that need a plan."""

from collections.abc import Mapping

from goldenspec.core import Batch, Doubt, Frame, hints
from goldenspec.core.columns import Column, scatter
from goldenspec.core.shapes import normalize_key
from goldenspec.layouts.messages import is_chat
from goldenspec.layouts.patches import PATCH_KEY, patch_in
from goldenspec.problems import show

# No canonical record has `expectedOutput`, so these signs never match a canonical file.
_LANGFUSE = {"expectedOutput", "datasetId"}
_PARQUET_COLUMN = "goldenspec_exact"
_OTHER_TOOL_KEYS = {*_LANGFUSE, "datasetName", _PARQUET_COLUMN, PATCH_KEY}


def signs_in(frame: Frame, batch: Batch, moves: Mapping[str, str]) -> set[str]:
    """The keys in a batch that show whether its records are goldens or Langfuse's items.

    A file's signs are the union of those of its batches. `moves` is the user's column map.
    """
    keys, found = frame.keys(), set[str]()
    taken = set(map(normalize_key, moves.values()))
    for key in keys:
        if (name := normalize_key(key)) in taken or name not in ("input", "scenario"):
            continue
        given = (value for value in frame.peek(key) if value is not None)
        if name == "scenario":
            is_ours = any(value and type(value) not in (dict, list) for value in given)
        else:
            is_blank_column = bool(frame.header_line) and not any(frame.peek(key))
            is_ours = is_blank_column or any(type(v) is not dict and not is_chat(v) for v in given)
        found |= {name} if is_ours else set()
    if "expectedOutput" in keys:
        found.add("expectedOutput")
    if "datasetId" in keys or "datasetName" in keys or _exporter(frame) is not None:
        found.add("datasetId")
    return found


def are_absent(keys: frozenset[str], records: Column) -> bool:
    """Whether records with these keys surely have no sign of another tool."""
    if "metadata" in keys and any(patch_in(record.get("metadata")) for record in records):
        return False
    return keys.isdisjoint(_OTHER_TOOL_KEYS)


def are_goldens(signs: set[str]) -> bool:
    return "scenario" in signs or ("input" in signs and not are_from_langfuse(signs))


def are_from_langfuse(signs: set[str]) -> bool:
    return signs >= _LANGFUSE


def other_tool(frame: Frame, batch: Batch) -> tuple[str | None, Doubt] | None:
    """For goldens that seem to come from another tool: the tool's name if known, and a warning."""
    keys = frame.keys()
    for key in () if "scenario" in keys else keys:
        if normalize_key(key) in ("input", "expectedoutput"):
            _report_structures(key, frame, batch)
    tool = _exporter(frame)
    if frame.header_line and {"input", "expectedOutput"} <= set(keys):
        has_json = str(frame.value("input", 0)).startswith('{"')
        tool = "langfuse" if has_json else None
    if tool:
        message = f"this is a file for {tool}, read as goldens as they stand; to read it whole"
        return tool, Doubt("unused-answer", message, [{"layout": tool}])
    turns = frame.value("turns", 0) if "turns" in keys and "scenario" in keys else None
    if type(turns) is list and is_chat(turns) and "role" not in map(normalize_key, turns[0]):
        return None, Doubt(
            "missing-field", "to read these messages as turns", [{"layout": "plain"}]
        )
    is_arrow = batch.locator.is_table and not frame.header_line
    if _PARQUET_COLUMN in keys and "extra" in keys and not is_arrow:
        message = (
            f'"extra" and "{_PARQUET_COLUMN}" are columns of goldenspec\'s Parquet files, and here '
            "only unknown keys; to unpack them, export to Parquet and read that"
        )
        return None, Doubt("near-miss", message, [])
    return None


def _report_structures(key: str, frame: Frame, batch: Batch) -> None:
    """Report objects and lists in a text field. Decoding would too, but without the advice."""
    values = frame.peek(key)
    if not {dict, list}.isdisjoint(map(type, values)):
        rows = [row for row, value in enumerate(values) if type(value) in (dict, list)]
        advice = f"to take the text or the JSON of each, {hints.advice([{'layout': 'plain'}])}"
        batch.records.key(key).report(
            "wrong-type", rows, lambda row: f"expected text, found {show(values[row])}; {advice}"
        )
        frame.put(key, scatter([""] * len(rows), rows, list(values)))  # or it is reported twice


def _exporter(frame: Frame) -> str | None:
    """The layout that the records' patches name: "" if they name none, None with no patches."""
    if "metadata" not in frame.keys():  # noqa: SIM118
        return None
    stored = list(filter(None, map(patch_in, frame.peek("metadata"))))
    if not stored:
        return None
    from goldenspec.layouts.tables import TABLES

    return next((patch.layout for patch in stored if patch.layout in TABLES), "")
