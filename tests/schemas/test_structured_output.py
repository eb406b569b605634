"""A schema for generating goldens suits the three vendors' SDKs, and what fits it loads."""

import json
from copy import deepcopy
from typing import Annotated, Any, Literal

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis_jsonschema import from_schema
from jsonschema import Draft202012Validator
from msgspec import Meta

import goldenspec as gs
from goldenspec.core.shapes import Chunk, ListOf, MapOf, Object, object_shape
from pages import shell


class Ticket(gs.Golden, kw_only=True):
    team: Literal["billing", "cards"]
    priority: Annotated[int, Meta(gt=0, lt=6, description="How urgent it is.")] | None = None
    weight: Annotated[float, Meta(gt=0, lt=1)] = 0.5
    code: Annotated[str, Meta(pattern="^[a-c]+$", max_length=4)] | None = None
    tags: Annotated[list[str], Meta(min_length=2, max_length=3)] | None = None
    scores: dict[str, int | float] | None = None
    fallback: gs.ToolCall | None = None
    sources: list[str | gs.RetrievedContextData] | None = None
    notes: list | None = None
    anything: Any = None


class Call(gs.ConversationalGolden, kw_only=True):
    expected_outcome: Annotated[str, Meta(min_length=3)]
    opening: gs.Turn | None = None


def paths_in(shape):
    """The rest of every path that can be generated, each starting with its dot."""
    match shape:
        case ListOf():
            return paths_in(shape.item)
        case Chunk():
            return paths_in(shape.sourced)
        case MapOf():
            return [".topic"]
        case Object():
            fields = shape.fields.values()
            own = [f".{field.name}{rest}" for field in fields for rest in paths_in(field.shape)]
            return [*own, ".extra.why", *([""] if any(field.required for field in fields) else [])]
    return [""]


PATHS = {
    kind: [
        path[1:] for path in paths_in(object_shape(kind)) if path not in ("", ".user_description")
    ]
    for kind in (gs.Golden, gs.ConversationalGolden, Ticket, Call)
}


def record_of(kind, fields):
    return gs.schema_for(kind, fields=fields)["properties"]["goldens"]["items"]


def outline(schema):
    if schema["type"] == "object":
        return {key: outline(value) for key, value in schema["properties"].items()}
    return [outline(schema["items"])] if schema["type"] == "array" else schema["type"]


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("expected_output", "string"),
        ("token_cost", "number"),
        ("expected_tools", [{"name": "string"}]),
        ("expected_tools.output", [{"name": "string", "output": "string"}]),
        (
            "expected_tools.inputParameters.city",
            [{"name": "string", "input_parameters": {"city": "string"}}],
        ),
        ("retrieval_context", ["string"]),
        ("retrieval_context.source", [{"context": "string", "source": "string"}]),
        ("additional_metadata.a.b", {"a": {"b": "string"}}),
        ("expected_labels.tone", {"tone": "string"}),
        ("expectations.must", {"must": ["string"]}),
        ("scores.a", {"a": "number"}),
        ("fallback", {"name": "string"}),
        ("notes", ["string"]),
    ],
)
def test_a_record_has_its_required_fields_and_the_named_ones(path, value):
    expected = {"input": "string", "team": "string", path.split(".")[0]: value}
    assert outline(record_of(Ticket, [path])) == expected


def test_fields_keep_the_order_in_which_they_are_named():
    record = record_of(gs.ConversationalGolden, "Expected Outcome, extra.why, turns.content, turns")
    assert list(record["properties"]) == ["scenario", "expected_outcome", "why", "turns"]
    assert list(record["properties"]["turns"]["items"]["properties"]) == ["role", "content"]
    assert record_of(gs.Golden, "context,input")["required"] == ["context", "input"]


def test_descriptions_and_bounds_are_kept():
    fields = record_of(Ticket, "expected_output,priority")["properties"]
    assert fields["expected_output"]["description"] == "The ideal answer to the input."
    described = {"description": "How urgent it is.", "type": "integer"}
    assert fields["priority"] == described | {"minimum": 1, "maximum": 5}


class Batched(gs.Golden):
    size: Annotated[int, Meta(multiple_of=8)] | None = None


@pytest.mark.parametrize(
    ("kind", "fields", "advice"),
    [
        (gs.Golden, [], "a name is missing"),
        (gs.Golden, "input,", "a name is missing"),
        (gs.Golden, "expected_ouput", 'did you mean "expected_output"'),
        (gs.Golden, "expected_tools.nmae", 'did you mean "expected_tools.name"'),
        (gs.Golden, "team", 'write "extra.team"'),
        (gs.Golden, "extra.Name", "is a field; name it without extra."),
        (gs.Golden, "turns", "multi-turn goldens only"),
        (gs.Golden, "extra.scenario", "multi-turn goldens only"),
        (Call, "input", "single-turn goldens only"),
        (gs.Golden, "additional_metadata", 'as in "additional_metadata.KEY"'),
        (gs.Golden, "additional_metadata..a", "has a blank key"),
        (gs.Golden, "tools_called.input_parameters", 'as in "tools_called.input_parameters.KEY"'),
        (gs.Golden, "expectations", 'as in "expectations.must"'),
        (gs.Golden, "input.text", "has no parts"),
        (gs.Golden, "expected_tools[0].name", "names one item"),
        (Call, "persona.name,user_description", "name only persona"),
        (Batched, "size", "multipleOf"),
    ],
)
def test_what_cannot_be_generated_is_refused_with_advice(kind, fields, advice):
    with pytest.raises(ValueError, match=advice):
        gs.schema_for(kind, fields=fields)


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("dataset --fields input", "NAME is golden or conversational-golden"),
        ("canonical-golden --fields inptu", 'did you mean "input"'),
    ],
)
def test_the_command_refuses_as_a_usage_error(arguments, advice):
    result = shell(f"goldenspec schema {arguments}")
    assert result.returncode == 2
    assert advice in result.stderr


@pytest.fixture(params=PATHS)
def widest(request):
    return gs.schema_for(request.param, fields=PATHS[request.param])


def keys_in(schema):
    """The keys of each object, which no SDK should add to or drop."""
    if items := schema.get("items"):
        return [keys_in(items)]
    assert schema.get("required", []) == list(schema.get("properties", []))
    return {key: keys_in(value) for key, value in schema.get("properties", {}).items()}


def test_openai_finds_nothing_to_make_strict(widest):
    import openai
    import pydantic

    class Reply(pydantic.BaseModel):  # the public helper takes only a class
        @classmethod
        def model_json_schema(cls):
            return deepcopy(widest)

    assert openai.pydantic_function_tool(Reply)["function"]["parameters"] == widest


def test_anthropic_keeps_every_key(widest):
    from anthropic import transform_schema

    assert keys_in(transform_schema(widest)) == keys_in(widest)


def test_anthropic_need_not_change_a_schema_with_no_bounds():
    from anthropic import transform_schema

    schema = gs.schema_for(gs.Golden, fields="expected_output,context,expected_tools.reasoning")
    assert transform_schema(schema) == schema


def test_gemini_keeps_every_key(widest):
    from google.genai import _transformers  # what the SDK applies to a `response_schema`

    converted = _transformers.t_schema(None, deepcopy(widest))
    assert keys_in(converted.model_dump(exclude_none=True)) == keys_in(widest)


def holds(written, generated):
    """Loading adds defaults and `user_description`, and makes a lone `context` plain text."""
    if isinstance(generated, dict) and isinstance(written, dict):
        return all(holds(written[key], value) for key, value in generated.items())
    if isinstance(generated, list):
        return len(written) == len(generated) and all(map(holds, written, generated))
    return generated in (written, {"context": written})


@pytest.mark.parametrize("kind", PATHS)
@settings(suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_whatever_fits_the_schema_loads(kind, data):
    fields = data.draw(st.lists(st.sampled_from(PATHS[kind]), min_size=1, max_size=5))
    schema = gs.schema_for(kind, fields=fields)
    Draft202012Validator.check_schema(schema)
    schema["properties"]["goldens"] |= {"minItems": 1, "maxItems": 2}
    reply = data.draw(from_schema(schema))
    goldens = gs.loads(json.dumps(reply), format="json", kind=kind)
    assert holds(list(map(gs.to_dict, goldens)), reply["goldens"])


def test_a_reply_with_no_goldens_loads():
    assert gs.loads('{"goldens": []}', format="json", kind=Ticket) == []
