"""The schema files are current, valid, self-contained and described."""

import re
import shutil
import subprocess
import sys

import pytest
from jsonschema import Draft202012Validator

from goldenspec.schema import SCHEMA_NAMES, schema_text
from support import ROOT, load_schema

SCHEMA_FOLDER = ROOT / "schemas" / "v1"


def build(root, *arguments):
    command = [sys.executable, root / "scripts" / "build_schemas.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_files_are_built_from_the_current_source():
    result = build(ROOT, "--check")
    assert result.returncode == 0, result.stderr


def test_a_stale_file_is_noticed_and_rebuilt(tmp_path):
    for folder in ("scripts", "schemas"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    edited = tmp_path / "schemas" / "v1" / "record.schema.json"
    edited.write_text("{}")
    result = build(tmp_path, "--check")
    assert result.returncode == 1
    assert "record.schema.json" in result.stderr
    build(tmp_path)
    assert edited.read_text() == schema_text("record")


def test_every_file_has_a_name():
    files = {path.name for path in SCHEMA_FOLDER.iterdir()}
    assert files == {f"{name}.schema.json" for name in SCHEMA_NAMES}


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ValueError, match="golden, conversational-golden, record, dataset"):
        schema_text("goldens")


@pytest.mark.parametrize("name", SCHEMA_NAMES)
def test_schema_is_valid_and_stands_alone(name):
    schema = load_schema(name)
    Draft202012Validator.check_schema(schema)
    references = set(re.findall(r'"\$ref": "(.*?)"', schema_text(name)))
    assert references == {f"#/$defs/{definition}" for definition in schema["$defs"]}


@pytest.mark.parametrize("name", SCHEMA_NAMES)
def test_every_field_is_described_by_a_sentence(name):
    schema = load_schema(name)
    for definition in [schema, *schema["$defs"].values()]:
        for key, field in definition.get("properties", {}).items():
            assert re.fullmatch(r"[A-Z].{15,}\.", field["description"]), key


def errors(name, instance):
    validator = Draft202012Validator(load_schema(name))
    return [error.json_path for error in validator.iter_errors(instance)]


def test_a_nested_error_keeps_its_path():
    turn = {"role": "user", "content": "Hi", "retrieval_context": ["a", {"context": 7}]}
    dataset = [{"scenario": "Refund", "turns": [turn]}]
    assert errors("dataset", dataset) == ["$[0].turns[0].retrieval_context[1].context"]


@pytest.mark.parametrize(
    ("instance", "accepted_by"),
    [
        ({"input": "Hi"}, {"golden", "record"}),
        ({"input": "Hi", "scenario": ""}, {"golden", "record"}),
        ({"input": "Hi", "scenario": None, "turns": 7}, {"golden", "record"}),
        ({"scenario": "Refund"}, {"conversational-golden", "record"}),
        ({"input": "Hi", "scenario": "Refund"}, {"conversational-golden", "record"}),
        ({"input": "Hi", "scenario": 7}, set()),
        ({"scenario": ""}, set()),
        ([], {"dataset"}),
        ([{"input": "Hi"}, {"input": "Bye"}], {"dataset"}),
        ([{"scenario": "Refund"}, {"scenario": "Delay"}], {"dataset"}),
        ([{"input": "Hi"}, {"scenario": "Refund"}], set()),
        ([{"scenario": "Refund"}, {"input": "Hi"}], set()),
        ([None], set()),
    ],
)
def test_each_schema_accepts_only_its_kind(instance, accepted_by):
    names = [name for name in SCHEMA_NAMES if not name.startswith("canonical-")]
    assert {name for name in names if not errors(name, instance)} == accepted_by
