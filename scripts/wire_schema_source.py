"""The source of the schema `confident-ai`, from the service's contract and DeepEval's client."""

from typing import Any

Schema = dict[str, Any]


def typed(json_type: str, description: str, **constraints: Any) -> Schema:
    return {"description": description, "type": json_type, **constraints}


def texts(description: str) -> Schema:
    return typed("array", description, items={"type": "string"})


def array_of(name: str, description: str, **constraints: Any) -> Schema:
    return typed("array", description, items={"$ref": f"#/$defs/{name}"}, **constraints)


def closed(title: str, required: list[str], **properties: Schema) -> Schema:
    return {
        "title": title,
        "type": "object",
        **({"required": required} if required else {}),
        "properties": properties,
        "additionalProperties": False,
    }


COMMON = {
    "context": texts("The facts that the golden rests on."),
    "expectedTools": array_of("wire-tool-call", "The tool calls that the application should make."),
    "expectedLabels": typed(
        "object",
        "The label or labels that each classifier should give.",
        additionalProperties={"anyOf": [{"type": "string"}, texts("Several labels.")]},
    ),
    "comments": typed("string", "Notes for the people who keep the dataset."),
    "additionalMetadata": typed(
        "object",
        "The user's metadata. Its key goldenspec holds, as JSON text, what the API lacks.",
    ),
    "customColumnKeyValues": typed(
        "object", "Further columns, by name.", additionalProperties={"type": "string"}
    ),
    "expectations": {
        "description": "What the application must and must not do.",
        "$ref": "#/$defs/wire-expectations",
    },
    "tags": texts("The golden's tags on the service."),
    "sourceFiles": texts("The documents that the golden was made from."),
    "imagesMapping": typed(
        "object",
        "The images that the golden's text refers to, by id. Each has a url or dataBase64.",
        additionalProperties={"type": "object"},
    ),
}

WIRE_DEFINITIONS: dict[str, Schema] = {
    "wire-golden": closed(
        "Single-turn golden",
        ["input"],
        input=typed("string", "What the application is given."),
        actualOutput=typed("string", "What the application answered."),
        expectedOutput=typed("string", "The ideal answer to the input."),
        retrievalContext=texts("The text of each retrieved chunk."),
        toolsCalled=array_of("wire-tool-call", "The tool calls that the application made."),
        tokenCost=typed("number", "What it cost to produce the actual output."),
        inputTokenCount=typed("integer", "How many tokens the model was given."),
        outputTokenCount=typed("integer", "How many tokens the model produced."),
        sourceFile=typed("string", "The document that the golden was made from."),
        **COMMON,
    ),
    "wire-conversational-golden": closed(
        "Multi-turn golden",
        ["scenario"],
        scenario=typed("string", "What the user is trying to do."),
        expectedOutcome=typed("string", "How the conversation should end."),
        userDescription=typed("string", "The characteristics of the persona."),
        turns=array_of("wire-turn", "The messages of the conversation, in order."),
        **COMMON,
    ),
    "wire-turn": closed(
        "Turn",
        ["role", "content"],
        role=typed("string", "Who speaks in this turn.", enum=["user", "assistant"]),
        content=typed("string", "What is said in this turn."),
        userId=typed("string", "Which user speaks, when there are several."),
        retrievalContext=texts("The text of each chunk retrieved for this turn."),
        toolsCalled=array_of("wire-tool-call", "The tool calls made in this turn."),
        metadata=typed("object", "Anything else about this turn."),
    ),
    "wire-tool-call": closed(
        "Tool call",
        ["name"],
        name=typed("string", "The name of the tool."),
        type=typed("string", "Whether it is a function or an MCP tool.", enum=["FUNCTION", "MCP"]),
        description=typed("string", "What the tool does."),
        reasoning=typed("string", "Why the application called the tool."),
        inputParameters=typed("object", "The arguments of the call, by name."),
        output={"description": "What the tool returned: any JSON value."},
        turn=typed("integer", "The turn of the conversation that the call belongs to."),
    ),
    "wire-expectations": closed(
        "Expectations",
        ["must", "mustNot"],
        must=texts("Conditions that have to hold."),
        mustNot=texts("Conditions that may not hold."),
    ),
}

WIRE_ROOT: Schema = {
    **closed(
        "Goldens for Confident AI",
        [],
        finalized=typed("boolean", "In a push, whether the goldens are ready for use."),
        version=typed("string", "In a push, the version of the dataset to add to."),
        alias=typed("string", "In a request to queue, the dataset's alias."),
        goldens=array_of("wire-golden", "The single-turn goldens to add.", minItems=1),
        conversationalGoldens=array_of(
            "wire-conversational-golden", "The multi-turn goldens to add.", minItems=1
        ),
    ),
    "description": "The body of a request to push or queue goldens, as goldenspec sends it.",
    "oneOf": [
        {"required": [key], "properties": {key: True}}
        for key in ("goldens", "conversationalGoldens")
    ],
}
