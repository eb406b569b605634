"""The same work, done with general-purpose libraries."""

import json
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import jsonschema_rs
import msgspec
import orjson
import yaml
from files import Case, Write, broken
from measure import Process, Work, in_child

import goldenspec as gs
from goldenspec.schema import schema_text

Converter = Callable[[str, str], None]


def json_load(write: Write, case: Case) -> Work:
    path = case.file(write)

    def run() -> list[object]:
        with open(path, encoding="utf-8") as file:
            return [json.loads(line) for line in file]

    return Work(run, case.are_records)


def msgspec_load(case: Case) -> Work:
    model = gs.ConversationalGolden if case.shape == "chat" else gs.Golden
    decode, path = msgspec.json.Decoder(model).decode_lines, Path(case.source)
    return Work(lambda: decode(path.read_bytes()), case.is_data)


def msgspec_dumps(case: Case) -> Work:
    run = partial(msgspec.json.Encoder().encode_lines, gs.load(case.source))
    return Work(run, lambda data: case.is_data(gs.loads(data, format="jsonl")))


def msgspec_save(case: Case) -> Work:
    encode = msgspec_dumps(case).run

    def run() -> None:
        with open(case.out, "wb") as file:
            file.write(encode())
            file.flush()
            os.fsync(file.fileno())

    return Work(run, case.is_saved)


def jsonschema_rs_validate(case: Case) -> Work:
    schema = json.loads(schema_text("dataset" if case.format == "json" else "record"))
    fits = jsonschema_rs.validator_for(schema).is_valid

    def is_valid(path: str) -> bool:
        with open(path, "rb") as file:
            documents = [file.read()] if case.format == "json" else file
            return all(map(fits, map(orjson.loads, documents)))

    bad = case.file(broken)
    return Work(partial(is_valid, case.ours), lambda valid: valid and not is_valid(bad))


def pyyaml_load(case: Case) -> Work:
    path = Path(case.ours)
    return Work(
        lambda: yaml.load(path.read_bytes(), yaml.CSafeLoader),
        lambda records: case.is_data(gs.loads(orjson.dumps(records), format="json")),
    )


def convert(converter: Converter, source_format: str, case: Case) -> Work:
    return Work(
        partial(converter, _own_file(converter, source_format, case), case.out), case.is_saved
    )


def convert_process(converter: Converter, source_format: str, case: Case) -> Process:
    script = str(Path(__file__).with_name("engines.py"))
    source = _own_file(converter, source_format, case)
    return Process([script, converter.__name__, source, case.out], case.is_saved)


def _own_file(converter: Converter, format: str, case: Case) -> str:
    """Each side converts back the Parquet file that it wrote itself."""
    if format == "jsonl":
        return case.source
    path = case._replace(format=format).path(converter.__name__)
    if not Path(path).exists():
        in_child(converter, case.source, path)
    return path
