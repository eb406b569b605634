"""goldenspec's own adapter: `python -m goldenspec.conformance.adapter OPERATION FORMAT|batch`."""

import io
import json
import sys
import warnings
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec

import goldenspec as gs
from goldenspec.conformance.protocol import Format, Operation, Rejection, Reply, Request
from goldenspec.core.shapes import (
    MULTI_TURN,
    SINGLE_TURN,
    Chunk,
    ListOf,
    Number,
    Object,
    OneOrMany,
    Shape,
)
from goldenspec.datasets.fingerprint import fingerprint
from goldenspec.io import to_dicts


def answer(operation: Operation, format: Format, data: bytes) -> Reply:
    """Our reply to one case, through the public API."""
    return examine(operation, format, data)[0]


def examine(
    operation: Operation, format: Format, data: bytes
) -> tuple[Reply, Sequence[gs.Problem]]:
    """Our reply, and all the problems that we found."""
    with warnings.catch_warnings(action="ignore", category=gs.DatasetWarning):
        return _read(format, data) if operation == "read" else _write(format, data)


def parse_records(data: bytes) -> list[Any]:
    """The input of `write`. Unlike `int`, Decimal takes any number of digits."""
    records: list[Any] = json.loads(data, parse_int=lambda digits: int(Decimal(digits)))
    return records


def _read(format: Format, data: bytes) -> tuple[Reply, Sequence[gs.Problem]]:
    problems = gs.validate(io.BytesIO(data), format=format, layout="goldenspec")
    if errors := [problem for problem in problems if problem.severity == "error"]:
        return _rejection(errors[0]), problems
    goldens = gs.loads(data, format=format, layout="goldenspec")
    codes = sorted({problem.code for problem in problems})
    return Reply(to_dicts(goldens), warnings=codes, fingerprint=fingerprint(goldens)), problems


def _write(format: Format, data: bytes) -> tuple[Reply, Sequence[gs.Problem]]:
    goldens = list(map(_unchecked_record, parse_records(data)))
    try:
        return Reply(text=gs.dumps(goldens, format=format).decode()), []
    except gs.DatasetError as error:
        return _rejection(error.problems[0]), error.problems


def _rejection(problem: gs.Problem) -> Reply:
    return Reply(error=Rejection(problem.code, problem.line, problem.message))


def _unchecked_record(record: Any) -> Any:
    if type(record) is not dict:
        return record
    if record.get("scenario") is None:
        record.pop("scenario", None)
    return _unchecked(record, SINGLE_TURN if record.get("scenario", "") == "" else MULTI_TURN)


def _unchecked(value: Any, shape: Shape) -> Any:
    """Build the model's value by SPEC sections 1 and 2. Faults are left for the writer to find."""
    match shape, value:
        case Number(whole=True), float() if value.is_integer():
            return int(value)
        case OneOrMany(one=one, many=many), _:
            return _unchecked(value, many if type(value) is list else one)
        case ListOf(item=item), list():
            return [_unchecked(member, item) for member in value]
        case Chunk(), {"context": str(text), **rest} if rest in ({}, {"source": None}):
            return text
        case (Chunk(sourced=kind) | (Object() as kind), dict()):
            return _unchecked_object(value, kind)
    return value


def _unchecked_object(record: dict[str, Any], shape: Object) -> Any:
    blanks: dict[str, Any] = {name: None for name, field in shape.fields.items() if field.required}
    built = shape.model(**blanks)
    for key, value in record.items():
        if key in shape.fields:
            setattr(built, key, _unchecked(value, shape.fields[key].shape))
        else:
            built.extra[key] = value
    return built


def main() -> None:
    """Answer the request in the arguments, or with `batch` those on standard input."""
    if sys.argv[1:] == ["batch"]:
        for line in sys.stdin.buffer:
            request = msgspec.json.decode(line, type=Request)
            _print(answer(request.operation, request.format, Path(request.path).read_bytes()))
        return
    try:
        operation, format = msgspec.convert(sys.argv[1:], tuple[Operation, Format])
    except msgspec.ValidationError:
        sys.exit("usage: python -m goldenspec.conformance.adapter read|write FORMAT < FILE")
    _print(answer(operation, format, sys.stdin.buffer.read()))


def _print(reply: Reply) -> None:
    print(json.dumps(msgspec.to_builtins(reply)), flush=True)


if __name__ == "__main__":
    main()
