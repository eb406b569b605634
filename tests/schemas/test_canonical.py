"""The closed schemas catch typos, and real generators make types from them that read our files."""

import json
import re
import runpy
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from jsonschema import Draft202012Validator

import goldenspec as gs
from goldenspec.strategies import datasets
from support import NODE_FOLDER, ROOT, load_schema, model_types, require_node

SCHEMA = ROOT / "schemas" / "v1" / "canonical-dataset.schema.json"
VALIDATOR = Draft202012Validator(load_schema("canonical-dataset"))
CALLS = [
    {"name": "fee", "type": "MCP", "input_parameters": {"a": [1]}, "output": output, "turn": 1}
    for output in ("2%", 2, [None], {"rate": 0.5})
]
CHUNKS = ["plain", {"context": "2% abroad", "source": "fees.md"}]
COMMON = {
    "context": ["a"],
    "expected_tools": CALLS,
    "additional_metadata": {"deep": {"x": None}},
    "custom_column_key_values": {"team": "cards"},
    "expectations": {"must_not": ["guess"], "eval_mode": "llm"},
    "expected_labels": {"topic": "fees", "tone": ["calm", "short"]},
}
SINGLE_TURN = [
    {"input": "Fees?", "retrieval_context": CHUNKS, "token_cost": 0.5, **COMMON},
    {"input": "", "input_token_count": 2**53 - 1, "context": []},
]
MULTI_TURN = [
    {
        "scenario": "Refund",
        "turns": [{"role": "user", "content": "Hi", "retrieval_context": CHUNKS}],
        "persona": {
            "characteristics": "Curt",
            "muted": False,
            "background_noise": {"audio": "cafe.wav", "volume": 0.5},
            "interruption_behavior": {"overlap": "yield", "every": every},
        },
        **COMMON,
    }
    for every in (2, [1, 3])
]
FILES = [gs.dumps(map(gs.from_dict, r), format="json").decode() for r in (SINGLE_TURN, MULTI_TURN)]


def prefix_unknown_keys(value):
    if isinstance(value, list):
        for item in value:
            prefix_unknown_keys(item)
    elif hasattr(value, "extra"):
        value.extra = {f"x_{key}": kept for key, kept in value.extra.items()}
        prefix_unknown_keys([getattr(value, name) for name in value.__struct_fields__])


@settings(max_examples=40)
@given(datasets(max_size=2))
def test_what_is_saved_is_valid_if_its_unknown_keys_have_the_prefix(dataset):
    prefix_unknown_keys(dataset)
    VALIDATOR.validate(json.loads(gs.dumps(dataset, format="json")))


def test_the_definitions_have_just_the_fields_of_the_model():
    described = [set(d["properties"]) for d in load_schema("canonical-dataset")["$defs"].values()]
    declared = [{f.name for f in model.fields} - {"extra"} for model in model_types().values()]
    assert sorted(map(sorted, described)) == sorted(map(sorted, declared))
    assert not [name for names in declared for name in names if name.startswith("x_")]


@pytest.mark.parametrize(
    "wrong",
    [
        {"expected_ouput": "a"},
        {"expected_output": None},
        {"context": "a|b"},
        {"expected_tools": "[]"},
        {"expected_tools": [{"name": "a", "inputParameters": {}}]},
        {"retrieval_context": [{"context": "a", "sorce": "b"}]},
        {"expectations": {"musts": []}},
        {"scenario": "Refund"},
    ],
)
def test_typos_and_forms_that_are_not_canonical_are_refused(wrong):
    assert VALIDATOR.is_valid([{"input": "Hi"}])
    assert not VALIDATOR.is_valid([{"input": "Hi", **wrong}])


def run(*command, **options):
    return subprocess.run(command, capture_output=True, encoding="utf-8", **options)


def generate(language):
    require_node()
    return run(
        "node", NODE_FOLDER / "generate.js", language, "canonical-dataset", check=True
    ).stdout


def test_typescript_types_take_our_files_and_refuse_wrong_values(tmp_path):
    types = generate("typescript")
    assert re.findall(r"(\w+)\??: (?:unknown|any)\b", types) == ["output"]
    good = [f"export const good{n}: Dataset = {file};" for n, file in enumerate(FILES)]
    uses = """
        export const role = (g: ConversationalGolden): "user" | "assistant" => g.turns![0].role;
        // @ts-expect-error
        export const joined: Golden = { input: "Hi", context: "a|b" };
        // @ts-expect-error
        export const nameless: Golden = { input: "Hi", expected_tools: [{}] };
    """
    (tmp_path / "a.ts").write_text("\n".join([types, *good, uses]), encoding="utf-8")
    tsc = NODE_FOLDER / "node_modules" / "typescript" / "bin" / "tsc"
    result = run("node", tsc, "--strict", "--noEmit", "a.ts", cwd=tmp_path)
    assert result.returncode == 0, result.stdout


GO_PROGRAM = """package main

import (
    "io"
    "os"
)

func main() {
    data, _ := io.ReadAll(os.Stdin)
    dataset, err := UnmarshalDataset(data)
    if err != nil {
        panic(err)
    }
    data, _ = dataset.Marshal()
    os.Stdout.Write(data)
}
"""


def test_go_types_read_our_files_and_write_them_back(tmp_path):
    types = generate("go")
    assert re.findall(r"^\s*(\w+) +\*?(?:\[\])?interface\{\} +`", types, re.M) == ["Output"]
    if not shutil.which("go"):
        pytest.skip("needs Go")
    (tmp_path / "types.go").write_text(types, encoding="utf-8")
    (tmp_path / "main.go").write_text(GO_PROGRAM)
    built = run("go", "build", "-o", "echo.exe", "main.go", "types.go", cwd=tmp_path)
    assert built.returncode == 0, built.stderr
    for file in FILES:
        written = run(tmp_path / "echo.exe", input=file, check=True).stdout
        assert gs.loads(written, format="json") == gs.loads(file, format="json")
    assert run(tmp_path / "echo.exe", input='[{"input": "Hi", "context": "a|b"}]').returncode


# The `if` that the generator cannot check is the one that only guides an editor.
@pytest.mark.filterwarnings("ignore:The validators of .* if at [^ ]*anyOf/0, [^ ]*anyOf/1.$")
def test_pydantic_models_read_our_files_and_refuse_typos(tmp_path):
    from datamodel_code_generator.__main__ import main
    from pydantic import ValidationError

    output = tmp_path / "models.py"
    options = "--input-file-type jsonschema --output-model-type pydantic_v2.BaseModel"
    options += " --generate-schema-validators --use-annotated --formatters builtin"
    assert main([*options.split(), "--input", str(SCHEMA), "--output", str(output)]) == 0
    assert re.findall(r"(\w+): Annotated\[\s*(?:list\[)?Any\b", output.read_text()) == ["output"]
    models = runpy.run_path(str(output))
    dataset = models["Dataset"]
    dataset.model_rebuild(_types_namespace=models)
    for file in [*FILES, '[{"input": "Hi", "x_team": 1}]']:
        read = dataset.model_validate_json(file)
        assert read.model_dump(mode="json", exclude_unset=True) == json.loads(file)
    with pytest.raises(ValidationError, match="expected_ouput"):
        dataset.model_validate([{"input": "Hi", "expected_ouput": "a"}])
