"""The same work, done with general-purpose libraries."""

import gc
import json
from functools import cache
from pathlib import Path
from typing import Any

import jsonschema
import jsonschema_rs
import msgspec
import orjson
import pydantic
from files import Subject
from measure import Work

from goldenspec.core.shapes import MULTI_TURN, SINGLE_TURN, Chunk, ListOf, Object, Shape
from goldenspec.schema import schema_text


def _kind(subject: Subject) -> Object:
    return MULTI_TURN if subject.shape == "chat" else SINGLE_TURN


@cache
def _pydantic_type(shape: Shape) -> Any:
    """A type equal to ours, which like ours keeps unknown keys."""
    match shape:
        case Object():
            fields: Any = {
                name: (inner, ...) if field.required else (inner | None, None)
                for name, field in shape.fields.items()
                for inner in [_pydantic_type(field.shape)]
            }
            config = pydantic.ConfigDict(extra="allow")
            return pydantic.create_model(shape.model.__name__, __config__=config, **fields)
        case Chunk():
            return str | _pydantic_type(shape.sourced)
        case ListOf():
            return list[_pydantic_type(shape.item)]  # type: ignore[misc]
    return shape.annotation


def pydantic_load(subject: Subject) -> Work:
    model, path = _pydantic_type(_kind(subject)), Path(subject.path("ours"))
    if subject.format == "json":
        array = pydantic.TypeAdapter(list[model])  # type: ignore[valid-type]
        return Work(lambda: array.validate_json(path.read_bytes()))
    validate = pydantic.TypeAdapter(model).validator.validate_json
    return Work(lambda: list(map(validate, path.read_bytes().splitlines())))


def pydantic_save(subject: Subject, target: Path) -> Any:
    model, goldens = _pydantic_type(_kind(subject)), pydantic_load(subject).run()
    if subject.format == "json":
        array = pydantic.TypeAdapter(list[model])  # type: ignore[valid-type]
        return lambda: target.write_bytes(array.dump_json(goldens, indent=2, exclude_none=True))
    dump = pydantic.TypeAdapter(model).serializer.to_json
    return lambda: target.write_bytes(b"\n".join([dump(g, exclude_none=True) for g in goldens]))


def bare_msgspec(subject: Subject) -> Work:
    decode = msgspec.json.Decoder(_kind(subject).model).decode_lines
    return Work(lambda: decode(Path(subject.path("ours")).read_bytes()))


def bare_msgspec_without_collector(subject: Subject) -> Work:
    gc.disable()
    return bare_msgspec(subject)


def python_jsonschema(subject: Subject) -> Work:
    validator = jsonschema.Draft202012Validator(_schema(subject))
    return _validating(subject, json.loads, validator.is_valid)


def orjson_and_jsonschema_rs(subject: Subject) -> Work:
    return _validating(
        subject, orjson.loads, jsonschema_rs.validator_for(_schema(subject)).is_valid
    )


def _schema(subject: Subject) -> Any:
    return json.loads(schema_text("dataset" if subject.format == "json" else "record"))


def _validating(subject: Subject, parse: Any, is_valid: Any) -> Work:
    def run() -> bool:
        with open(subject.everyday, "rb") as file:
            documents = [file.read()] if subject.format == "json" else file
            return all(is_valid(parse(document)) for document in documents)

    return Work(run)
