"""The source of schemas/v1. After an edit, run `python scripts/build_schemas.py`.

It is written by hand, apart from the Structs, so that the tests can hold each to the other.

A value is described as a reader accepts it. The `canonical-*` schemas leave out null, and where a
value has the key `canonical`, they take the simpler form under that key.
"""

from typing import Any

from wire_schema_source import WIRE_DEFINITIONS, WIRE_ROOT

Schema = dict[str, Any]

LARGEST_EXACT_INTEGER = 2**53 - 1

# No field will ever start with this, so a closed schema can allow such keys.
RESERVED_PREFIX = "x_"


def ref(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def optional(json_type: str, **constraints: Any) -> Schema:
    return {"type": [json_type, "null"], **constraints}


def words(*listed: str) -> Schema:
    return {"enum": [*listed, None]}


def either(json_type: str, nested: Schema, plain: Schema) -> Schema:
    """`nested` for a value of `json_type`, and `plain` for any other."""
    # Unlike anyOf, if/else leaves an error inside `nested` at its own path.
    return {"if": {"type": json_type}, "then": nested, "else": plain}


def array_or(text: Schema, item: Schema) -> Schema:
    """An array, or the text that stands for one. Any other value is asked to be an array."""
    array = optional("array", items=item)
    return {"if": text, "else": array, "canonical": array}


def field(schema: Schema, description: str) -> Schema:
    return {"description": description, **schema}


# json-schema-to-typescript takes a schema that has only a description for an object.
ANY: Schema = {"canonical": {"anyOf": [{}]}}
STRING = {"type": "string"}
TEXT = optional("string")
NUMBER = optional("number")
BOOLEAN = optional("boolean")
OBJECT = optional("object")
OBJECTS = optional("array", items={"type": "object"})
INTEGER = optional("integer", minimum=-LARGEST_EXACT_INTEGER, maximum=LARGEST_EXACT_INTEGER)
CADENCE = {"type": "integer", "minimum": 1, "maximum": LARGEST_EXACT_INTEGER}
CADENCES = {"type": "array", "items": CADENCE, "minItems": 2, "maxItems": 2}
JSON_TEXT = {"type": "string", "anyOf": [{"const": ""}, {"pattern": "^[ \\t\\r\\n]*\\["}]}
STRINGS = {"type": "array", "items": STRING}
LABELS = either("array", STRINGS, STRING) | {"canonical": {"anyOf": [STRING, STRINGS]}}
# Of an object that has none of a chunk's fields, VS Code reports what the first choice says.
CHUNK = either("object", ref("sourced-chunk"), STRING) | {
    "canonical": {"anyOf": [ref("sourced-chunk"), STRING]}
}
TEXTS = array_or(STRING, STRING)
CHUNKS = array_or(STRING, CHUNK)
TOOL_CALLS = array_or(JSON_TEXT, ref("tool-call"))
NO_SCENARIO = {"enum": ["", None]}

MULTI_TURN = {
    "type": "object",
    "required": ["scenario"],
    "properties": {"scenario": {"not": NO_SCENARIO}},
}

COMMON_FIELDS = {
    "id": field(TEXT, "An identifier for this record that stays the same when it is edited."),
    "name": field(TEXT, "A short label for this record, shown in reports."),
    "comments": field(TEXT, "Notes for the people who keep the dataset."),
    "additional_metadata": field(OBJECT, "Anything else about this record, as a JSON object."),
    "custom_column_key_values": field(
        optional("object", additionalProperties=STRING),
        "Further columns, by name. Every value is text.",
    ),
    "expectations": field(ref("expectations"), "What the application must and must not do."),
    "expected_labels": field(
        optional("object", additionalProperties=LABELS),
        "The label, or list of labels, that each classifier should give, by the classifier's name.",
    ),
}

# `deepeval_keys` maps a field to the other key that it may have (form.keys).
DEFINITIONS: dict[str, Schema] = {
    "golden": {
        "title": "Golden",
        "description": "One input to an LLM application, and what should come of it.",
        "type": "object",
        "required": ["input"],
        "properties": {
            "input": field(STRING, "What the application is given, such as a user's question."),
            "actual_output": field(TEXT, "What the application answered."),
            "expected_output": field(TEXT, "The ideal answer to the input."),
            "context": field(TEXTS, "The facts that the ideal answer rests on."),
            "retrieval_context": field(
                CHUNKS,
                "What the application retrieved. Each chunk is text, or has a context and source.",
            ),
            "tools_called": field(TOOL_CALLS, "The tool calls that the application made."),
            "expected_tools": field(TOOL_CALLS, "The tool calls that the application should make."),
            "token_cost": field(NUMBER, "What it cost to produce the actual output."),
            "input_token_count": field(INTEGER, "How many tokens the model was given."),
            "output_token_count": field(INTEGER, "How many tokens the model produced."),
            "source_file": field(TEXT, "The document that this record was made from."),
            **COMMON_FIELDS,
        },
        "dependentSchemas": {"scenario": {"properties": {"scenario": NO_SCENARIO}}},
    },
    "conversational-golden": {
        "title": "Conversational golden",
        "description": "A scenario for a conversation, and how the conversation should end.",
        "type": "object",
        "required": ["scenario"],
        "properties": {
            "scenario": field(
                {**STRING, "minLength": 1}, "What the user is trying to do in the conversation."
            ),
            "expected_outcome": field(TEXT, "How the conversation should end."),
            "turns": field(
                array_or(JSON_TEXT, ref("turn")),
                "The messages of the conversation, or of its opening, in order.",
            ),
            "persona": field(ref("persona"), "Who the user is and how they behave."),
            "user_description": field(
                TEXT, "The older name of persona.characteristics. If both are given, they match."
            ),
            "context": field(TEXTS, "The facts that the conversation rests on."),
            "expected_tools": field(
                TOOL_CALLS, "The tool calls that the application should make in the conversation."
            ),
            **COMMON_FIELDS,
        },
    },
    "turn": {
        "title": "Turn",
        "description": "One message of a conversation.",
        "type": "object",
        "required": ["role", "content"],
        "deepeval_keys": {"metadata": "additional_metadata"},
        "properties": {
            "role": field({"enum": ["user", "assistant"]}, "Who speaks in this turn."),
            "content": field(STRING, "What is said in this turn."),
            "user_id": field(TEXT, "Which user speaks, when there are several."),
            "retrieval_context": field(
                CHUNKS,
                "What was retrieved for this turn. A chunk is text, or has a context and source.",
            ),
            "tools_called": field(TOOL_CALLS, "The tool calls made in this turn."),
            "mcp_tools_called": field(
                OBJECTS, "The MCP tools called in this turn, usually with name, args and result."
            ),
            "mcp_resources_called": field(
                OBJECTS, "The MCP resources read in this turn, usually with uri and result."
            ),
            "mcp_prompts_called": field(
                OBJECTS, "The MCP prompts called in this turn, usually with name and result."
            ),
            "metadata": field(OBJECT, "Anything else about this turn, as a JSON object."),
            "audio": field(OBJECT, "The turn's sound, usually a url, or dataBase64 and mimeType."),
            "latency_ms": field(NUMBER, "How many milliseconds passed before this reply."),
            "interrupted": field(BOOLEAN, "Whether this turn was cut short."),
            "provider_transcript": field(TEXT, "The voice provider's own transcript of this turn."),
        },
    },
    "tool-call": {
        "title": "Tool call",
        "description": "A call to a tool that was made, or is expected.",
        "type": "object",
        "required": ["name"],
        "deepeval_keys": {"input_parameters": "inputParameters"},
        "properties": {
            "name": field(STRING, "The name of the tool."),
            "type": field(words("FUNCTION", "MCP"), "Whether it is a function or an MCP tool."),
            "description": field(TEXT, "What the tool does."),
            "reasoning": field(TEXT, "Why the application called the tool."),
            "input_parameters": field(OBJECT, "The arguments of the call, by name."),
            "output": field(ANY, "What the tool returned: any JSON value."),
            "turn": field(INTEGER, "The turn of the conversation in which the call is expected."),
        },
    },
    "sourced-chunk": {
        "title": "Retrieved chunk",
        "description": "A retrieved text, and where it came from.",
        "type": "object",
        "required": ["context"],
        "properties": {
            "context": field(STRING, "The text that was retrieved."),
            "source": field(TEXT, "Where the text came from, such as a file name or URL."),
        },
    },
    "persona": {
        "title": "Persona",
        **OBJECT,
        "required": ["characteristics"],
        "properties": {
            "characteristics": field(STRING, "Who the user is and how they talk."),
            "name": field(TEXT, "What the user is called."),
            "metadata": field(OBJECT, "Further details about the user, as a JSON object."),
            "speaks_first": field(BOOLEAN, "Whether the user opens a call."),
            "muted": field(BOOLEAN, "Whether the user stays silent during a call."),
            "voice": field(TEXT, "The text-to-speech voice that speaks for the user."),
            "multilingual_stt": field(
                BOOLEAN, "Whether speech is recognised in several languages."
            ),
            "hold_timeout": field(
                optional("number", exclusiveMinimum=0),
                "How many seconds of silence pass before the user hangs up.",
            ),
            "background_noise": field(
                ref("background-noise"), "The sound played under the user's speech."
            ),
            "interruption_behavior": field(
                ref("interruption-behavior"), "When the user talks over the agent."
            ),
        },
    },
    "background-noise": {
        "title": "Background noise",
        **OBJECT,
        "required": ["audio"],
        "properties": {
            "audio": field(STRING, "The name of the sound file to play."),
            "volume": field(
                optional("number", minimum=0, maximum=1), "How loud the sound is, from 0 to 1."
            ),
        },
    },
    "interruption-behavior": {
        "title": "Interruption behavior",
        **OBJECT,
        "properties": {
            "overlap": field(
                words("yield", "adaptive", "insist"), "What the user does when both talk at once."
            ),
            "frequency": field(words("rare", "normal", "frequent"), "How often the user cuts in."),
            "every": field(
                either("array", CADENCES, CADENCE | optional("integer"))
                | {"canonical": {"anyOf": [CADENCE, CADENCES]}},
                "How many agent turns pass between interruptions: a number, or [fewest, most].",
            ),
        },
    },
    "expectations": {
        "title": "Expectations",
        **OBJECT,
        "deepeval_keys": {"must_not": "mustNot"},
        "properties": {
            "must": field(TEXTS, "Conditions that have to hold, each in plain language."),
            "must_not": field(TEXTS, "Conditions that may not hold, each in plain language."),
            "model": field(TEXT, "The model that judges the conditions."),
            "eval_mode": field(words("llm", "system_one"), "How the conditions are judged."),
        },
    },
    **WIRE_DEFINITIONS,
}


MULTI_TURN_FIELDS = [
    name
    for name in DEFINITIONS["conversational-golden"]["properties"]
    if name not in DEFINITIONS["golden"]["properties"]
]

NOT_YET_MULTI_TURN = {
    "type": "object",
    # Naming `scenario` here makes an editor offer it in a record that does not have one yet.
    "properties": {
        "scenario": field({}, "What the user is trying to do. It makes the record multi-turn.")
    },
    "$comment": "A record with multi-turn fields and no input is told that it needs a scenario.",
    "if": {
        "properties": {"input": False},
        "not": {"properties": dict.fromkeys(MULTI_TURN_FIELDS, False)},
    },
    "then": ref("conversational-golden"),
    "else": ref("golden"),
}


def array_of_kind(kind: str, signs: list[str]) -> Schema:
    """An array of one kind of record, as a choice of an anyOf.

    VS Code reports the errors of the choice that the most items match, and a record with a mistake
    matches neither kind. So a second test, which refuses nothing, counts each record that has one
    of the fields `signs`. It is under `then`, since type generators would merge an allOf or anyOf.
    """
    has_sign = {"type": "object", "properties": dict.fromkeys(signs, True)}
    return {
        "type": "array",
        "items": ref(kind),
        "$comment": "The if and then refuse nothing. They tell an editor which kind is meant.",
        "if": True,
        "then": {"items": has_sign},
    }


# One file each. A root that names a definition is that definition.
ROOTS: dict[str, Schema | str] = {
    "golden": "golden",
    "conversational-golden": "conversational-golden",
    "record": {
        "title": "Record",
        "description": "One record of either kind, such as a line of a JSONL file.",
        "type": "object",
        "if": MULTI_TURN,
        "then": ref("conversational-golden"),
        "else": NOT_YET_MULTI_TURN,
    },
    "dataset": {
        "title": "Golden dataset",
        "description": "A list of records that are all single-turn or all multi-turn.",
        "type": "array",
        "if": {"contains": MULTI_TURN},
        "then": {"items": ref("conversational-golden")},
        "else": {"items": NOT_YET_MULTI_TURN},
    },
    "canonical-golden": "golden",
    "canonical-conversational-golden": "conversational-golden",
    "canonical-dataset": {
        "title": "Dataset",
        "description": "A list of records that are all single-turn or all multi-turn.",
        "anyOf": [
            array_of_kind("golden", ["input"]),
            array_of_kind("conversational-golden", MULTI_TURN_FIELDS),
        ],
    },
    "confident-ai": WIRE_ROOT,
}
