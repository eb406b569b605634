"""The test cases of a DeepEval run as goldens, each with what its metrics found."""

import re
from collections.abc import Mapping
from typing import Any

from goldenspec.core import placeholders
from goldenspec.core.shapes import MULTI_TURN, SINGLE_TURN, Object, field_named, object_shape
from goldenspec.layouts.messages import Record, first_said
from goldenspec.model import Turn

RUN_LAYOUT = "deepeval-run"
# The key of a test case's metadata that holds its golden's id. DeepEval has no field for it.
ID_KEY = "goldenspec_id"

_CASES = ("testCases", "conversationalTestCases")
_LATEST = "testRunData"  # .latest_test_run.json has the run under this key
_NUMBERED = re.compile(r"(?:conversational_)?test_case_(?:[0-9]+|None)")
_LEADING = ("score", "success", "reason")
_TURN = object_shape(Turn)


def paths_to_cases(members: Mapping[str, Any]) -> list[str]:
    """If the object is a run: the path to each kind of test case that it has. Otherwise none."""
    run, start = (members[_LATEST], f"{_LATEST}.") if _LATEST in members else (members, "")
    if not isinstance(run, Mapping) or any(type(run.get(key)) is not list for key in _CASES):
        return []
    return [start + key for key in [key for key in _CASES if run[key]] or _CASES[:1]]


def as_golden(case: Record) -> Record:
    kind = SINGLE_TURN if "input" in case else MULTI_TURN
    if "metadata" in case and "additional_metadata" not in case:
        case = {"additional_metadata" if key == "metadata" else key: case[key] for key in case}
    record = _with_field_names(kind, case)
    # These give only a position, by which a diff would pair different goldens.
    record.pop("order", None)
    if _NUMBERED.fullmatch(str(record.get("name"))):
        del record["name"]
    if (golden_id := take_id(record)) is not None:
        give_id(record, golden_id)
    if kind is MULTI_TURN and _are_objects(record.get("turns")):
        turns = (_with_field_names(_TURN, turn) for turn in record["turns"])
        record["turns"] = [_without("order", turn) for turn in turns]
        record["scenario"] = record.get("scenario") or first_said(record["turns"])
    _name_the_metrics(record)
    if record.get("metrics") == {}:  # DeepEval calls a test case that no metric judged a success
        record.pop("success", None)
    if placeholders.rows_with_any([record]):
        _restore_paths(record)
    return record


def dataset_folders(cases: list[Record]) -> dict[int, str]:
    """By row, the folder of the dataset that a test case took its attachments from."""
    return {
        row: folder
        for row in placeholders.rows_with_any(cases)
        for _, target in placeholders.targets(cases[row])
        if (folder := placeholders.folder_in(target))
    }


def take_id(record: Record) -> str | None:
    """Remove the id from the record's metadata, and the metadata if it has nothing else."""
    metadata = record.get("additional_metadata")
    if type(metadata) is not dict or type(found := metadata.get(ID_KEY)) is not str:
        return None
    record["additional_metadata"] = _without(ID_KEY, metadata)
    if not record["additional_metadata"]:
        del record["additional_metadata"]
    return found


def give_id(record: Record, golden_id: str) -> None:
    """Set the id, and remove a name that only stood in for it."""
    record.setdefault("id", golden_id)
    if record.get("name") == golden_id:
        del record["name"]


def _with_field_names(shape: Object, record: Record) -> Record:
    """Rename keys to their fields. A field's second spelling stays, for the reader to refuse."""
    renamed: Record = {}
    for key, value in record.items():
        field = field_named(shape, key)
        is_free = field and field.name not in record and field.name not in renamed
        renamed[field.name if field and is_free else key] = value
    return renamed


def _name_the_metrics(record: Record) -> None:
    """Turn DeepEval's list of metrics into an object by name, so that a path can reach each."""
    if "metrics" in record or not _are_objects(record.get("metricsData")):
        return
    listed = record.pop("metricsData") + _taken(record, "classifications")
    if type(record.get("expectationsData")) is dict:
        listed.append({"name": "Expectations"} | record.pop("expectationsData"))
    for span in _spans(record.get("trace")):
        listed += (
            m | {"name": f"{span.get('name')}: {m.get('name')}"} for m in span["metricsData"]
        )
    record["metrics"] = named = {}
    for metric in listed:
        name, number = (first := str(metric.get("name"))), 1
        while name in named:
            number += 1
            name = f"{first} {number}"
        leading = {key: metric[key] for key in _LEADING if key in metric}
        named[name] = leading | _without("name", metric)


def _spans(trace: Any) -> list[Record]:
    """The spans of a trace that have metrics of their own."""
    lists = filter(_are_objects, trace.values()) if type(trace) is dict else ()
    return [span for spans in lists for span in spans if _are_objects(span.get("metricsData"))]


def _taken(record: Record, key: str) -> list[Record]:
    return record.pop(key) if _are_objects(record.get(key)) else []


def _restore_paths(record: Record) -> None:
    """Give each image a target that is the same in every run, and in every clone.

    DeepEval adds a copy of a dataset's file if it has opened it before, so that copy is left out.
    """
    new_ids: dict[str, str] = {}
    if type(images := record.get("imagesMapping")) is dict and _are_objects(list(images.values())):
        held = {key: image for key, image in images.items() if placeholders.is_id(key)}
        new_ids = {key: _lasting_id(key, image) for key, image in held.items()}
        record["imagesMapping"] = {new_ids[key]: _without("_id", held[key]) for key in held}
        if not held:
            del record["imagesMapping"]
    record |= placeholders.with_targets(
        record, lambda t: new_ids.get(t) or placeholders.as_written(t)
    )


def _lasting_id(image_id: str, image: Record) -> str:
    """Replace one of DeepEval's random ids with a stable one. An id that a user chose stays."""
    if not re.fullmatch("[0-9a-f]{32}", image_id):
        return image_id
    data, url = image.get("dataBase64"), str(image.get("url"))
    is_remote = placeholders.is_url(url) and placeholders.can_hold(url)
    return url if is_remote else placeholders.id_for(data or url)


def _without(key: str, record: Record) -> Record:
    return {name: value for name, value in record.items() if name != key}


def _are_objects(value: Any) -> bool:
    return type(value) is list and all(type(item) is dict for item in value)
