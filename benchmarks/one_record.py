"""Work on one record at a time, as a service does it, by goldenspec and by DeepEval's classes."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from deepeval.dataset import ConversationalGolden, Golden
from files import Case, Write
from measure import Work

import goldenspec as gs


def _lines(write: Write, case: Case) -> list[bytes]:
    return Path(case.file(write)).read_bytes().splitlines()


def _their_class(case: Case) -> Any:
    return ConversationalGolden if case.shape == "chat" else Golden


def from_dict(write: Write, case: Case) -> Work:
    records = list(map(json.loads, _lines(write, case)))
    return Work(lambda: [gs.from_dict(record) for record in records], case.is_data)


def model_validate(write: Write, case: Case) -> Work:
    records, model = list(map(json.loads, _lines(write, case))), _their_class(case)
    return Work(lambda: [model.model_validate(record) for record in records], case.is_data)


def loads(write: Write, case: Case) -> Work:
    lines = _lines(write, case)
    return Work(lambda: [gs.loads(line, format="jsonl")[0] for line in lines], case.is_data)


def model_validate_json(write: Write, case: Case) -> Work:
    lines, model = _lines(write, case), _their_class(case)
    return Work(lambda: [model.model_validate_json(line) for line in lines], case.is_data)


def to_dict(write: Write, case: Case) -> Work:
    goldens = gs.load(case.file(write))
    return Work(lambda: [gs.to_dict(golden) for golden in goldens], case.are_records)


def dumps(write: Write, case: Case) -> Work:
    goldens = gs.load(case.file(write))
    return Work(lambda: [gs.dumps([golden], format="jsonl") for golden in goldens], case.are_lines)


def model_dump(write: Write, case: Case) -> Work:
    goldens = model_validate_json(write, case).run()
    return Work(
        lambda: [golden.model_dump(exclude_none=True) for golden in goldens],
        partial(_ask_the_same, goldens),
    )


def model_dump_json(write: Write, case: Case) -> Work:
    goldens = model_validate_json(write, case).run()
    return Work(
        lambda: [golden.model_dump_json(exclude_none=True) for golden in goldens],
        lambda lines: _ask_the_same(goldens, list(map(json.loads, lines))),
    )


def _ask_the_same(goldens: list[Any], records: list[dict[str, Any]]) -> bool:
    """DeepEval's records are not whole: they lack unknown keys, and flatten sourced chunks."""
    key = "input" if isinstance(goldens[0], Golden) else "scenario"
    return [record[key] for record in records] == [getattr(golden, key) for golden in goldens]
