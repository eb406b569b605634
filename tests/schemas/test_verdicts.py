"""Ajv, jsonschema-rs and goldenspec's reader give the verdict that Python's jsonschema gives.

The reader's verdict is whether the input is core. SPEC section 9 lists where a schema cannot tell.
"""

import io
import json
import re
import subprocess

import jsonschema_rs
import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

import goldenspec as gs
from goldenspec.conformance.cases import load_cases, rule_texts
from goldenspec.model import DEEPEVAL_KEYS
from goldenspec.schema import SCHEMA_NAMES
from goldenspec.strategies import datasets, json_values
from support import NODE_FOLDER, load_schema, model_types, require_node

REFERENCE = {name: Draft202012Validator(load_schema(name)) for name in SCHEMA_NAMES}
CORE_WARNINGS = {rule.removeprefix("warn.") for rule in rule_texts() if rule.startswith("warn.")}
CORE_WARNINGS.add("unused-answer")  # the key stays unknown, as in any reader
MODELS = model_types()


def camel_case(key):
    return re.sub("_(.)", lambda match: match[1].upper(), key)


def keys_of(model):
    names = [field.name for field in MODELS[model].fields if field.name != "extra"]
    names += DEEPEVAL_KEYS.get(MODELS[model].cls, {}).values()
    return sorted({*names, *map(camel_case, names)})


def normalize_key(key):
    return re.sub("[ \t\r\n\xa0_-]", "", key).lower()


KEYS = sorted({key for model in MODELS for key in keys_of(model)})
FOLDED_KEYS = set(map(normalize_key, KEYS))

# Values on both sides of every type, range, listed word and text form.
VALUES = [
    *(None, True, -1, 0, 1, 2, 0.0, 0.5, 1.0, 1.5, 2**53 - 1, 2**53, -(2**53), 1e300, 10**30),
    *("", " ", "\n", "a", "a|b", "12", "[]", " \n[]", "\xa0[]", "{}", "null"),
    *("user", "User", "user\n", "MCP", "mcp", "yield", "rare", "llm"),
    *([], [None], ["a"], [""], [1], [1, 2.0], [0, 1], [1, 2, 3], [[]], [{}]),
    *([{"name": "a"}], [{"context": "a"}], [{"role": "user", "content": ""}]),
    *({}, {"a": "b"}, {"a": ["b"]}, {"a": [1]}, {"a": 1}, {"a": None}),
    *({"characteristics": "a"}, {"audio": "a"}, {"name": "a"}),
]
SMALLEST_RECORDS = {
    "Golden": lambda fields: {"input": "a", **fields},
    "ConversationalGolden": lambda fields: {"scenario": "a", **fields},
    "ToolCall": lambda fields: {"input": "a", "tools_called": [{"name": "a", **fields}]},
    "RetrievedContextData": lambda fields: {
        "input": "a",
        "retrieval_context": [{"context": "a", **fields}],
    },
    "Expectations": lambda fields: {"input": "a", "expectations": fields},
    "Turn": lambda fields: {"scenario": "a", "turns": [{"role": "user", "content": "a", **fields}]},
    "Persona": lambda fields: with_persona(fields),
    "BackgroundNoise": lambda fields: with_persona({"background_noise": {"audio": "a", **fields}}),
    "InterruptionBehavior": lambda fields: with_persona({"interruption_behavior": fields}),
}


def with_persona(fields):
    return {"scenario": "a", "persona": {"characteristics": "a", **fields}}


def is_core(data, format="json"):
    problems = gs.validate(io.BytesIO(data), format=format)
    return all(problem.code in CORE_WARNINGS for problem in problems)


def within_reach(value):
    """`value` without what section 9 says that a schema cannot judge."""
    if isinstance(value, list):
        return [within_reach(item) for item in value]
    if isinstance(value, dict):
        return {
            key: within_reach(item)
            for key, item in value.items()
            if (key in KEYS or normalize_key(key) not in FOLDED_KEYS)
            and not (key == "user_description" and isinstance(item, str) and value.get("persona"))
        }
    if isinstance(value, str) and value.lstrip(" \t\r\n").startswith("["):
        return "[]"
    return value


def reader_agrees(dataset):
    accepted = REFERENCE["dataset"].is_valid(dataset)
    if accepted == is_core(json.dumps(dataset).encode()):
        return True
    # A schema may accept too much where it cannot tell, but it never rejects the core.
    return accepted and is_core(json.dumps(within_reach(dataset)).encode())


def validator_agrees(is_valid, dataset):
    records = dataset if isinstance(dataset, list) else [dataset]
    checks = [("dataset", dataset), *(("record", record) for record in records)]
    return all(is_valid(name, value) == REFERENCE[name].is_valid(value) for name, value in checks)


@pytest.fixture(scope="module")
def ajv():
    require_node()
    command = ["node", NODE_FOLDER / "verdicts.js"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as node:

        def is_valid(name, value):
            print(json.dumps([name, value]), file=node.stdin, flush=True)
            return json.loads(node.stdout.readline())

        yield is_valid


@pytest.fixture(scope="module")
def rust():
    validators = {name: jsonschema_rs.validator_for(load_schema(name)) for name in SCHEMA_NAMES}
    return lambda name, value: validators[name].is_valid(value)


@pytest.fixture(scope="module", params=["ajv", "rust", "reader"])
def agrees(request):
    if request.param == "reader":
        return reader_agrees
    is_valid = request.getfixturevalue(request.param)
    return lambda dataset: validator_agrees(is_valid, dataset)


def test_ajv_compiles_each_schema_in_strict_mode_with_no_warning(ajv):
    accepted_by = [name for name in SCHEMA_NAMES if ajv(name, {"input": "Hi"})]
    assert accepted_by == ["golden", "record", "canonical-golden"]


def without_repeats(pairs):
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return dict(pairs)


def parse(data):
    msgspec.json.decode(data)  # unlike json.loads, refuses NaN, lone surrogates and huge floats
    return json.loads(data, object_pairs_hook=without_repeats)


def record_level_cases():
    """The JSON and JSONL inputs that any parser turns into the same values, with those values."""
    for case in load_cases():
        if case.operation != "read" or case.format == "csv" or case.rule.startswith("limit."):
            continue
        data = case.input.removeprefix(b"\xef\xbb\xbf")
        lines = [line for line in data.splitlines() if line.strip(b" \t")]
        try:
            yield case, parse(data) if case.format == "json" else list(map(parse, lines))
        except ValueError:
            continue


CASES = list(record_level_cases())


def test_conformance_cases(agrees):
    assert len(CASES) > 100
    assert [case.id for case, dataset in CASES if not agrees(dataset)] == []


def test_schemas_accept_the_valid_core_cases_and_the_records_of_all_cases():
    valid = [(case.id, dataset) for case, dataset in CASES if is_core(case.input, case.format)]
    results = [(case.id, case.expect.records) for case in load_cases() if case.expect.records]
    assert valid
    assert [id for id, data in valid + results if not REFERENCE["dataset"].is_valid(data)] == []


@pytest.mark.parametrize("model", MODELS)
def test_every_key_with_every_kind_of_value(agrees, model):
    smallest = SMALLEST_RECORDS[model]
    records = [smallest({key: value}) for key in keys_of(model) for value in VALUES]
    other_keys = DEEPEVAL_KEYS.get(MODELS[model].cls, {})
    records += [smallest(dict.fromkeys(both)) for both in other_keys.items()]
    assert [record for record in records if not agrees([record])] == []


def containers_in(value):
    if isinstance(value, dict | list):
        yield value
        for item in value.values() if isinstance(value, dict) else value:
            yield from containers_in(item)


@st.composite
def mutated_datasets(draw):
    """Valid records in which one item or key was added, replaced, removed or respelled."""
    dataset = [gs.to_dict(golden) for golden in draw(datasets(min_size=1, max_size=2))]
    dataset = json.loads(json.dumps(dataset))
    target = draw(st.sampled_from(list(containers_in(dataset))))
    value = draw(st.sampled_from(VALUES) | json_values())
    if isinstance(target, list):
        target.append(draw(st.sampled_from([value, {"input": "a"}, {"scenario": "a"}])))
        return dataset
    key = draw(st.sampled_from(list(target) or KEYS) | st.sampled_from(KEYS))
    old = target.pop(key, None)
    replacements = [{key: value}, {}, {camel_case(key): old}, {key.title(): old}, {key: [old]}]
    target.update(draw(st.sampled_from(replacements)))
    return dataset


@given(dataset=mutated_datasets())
def test_mutated_records(agrees, dataset):
    assert agrees(dataset)
