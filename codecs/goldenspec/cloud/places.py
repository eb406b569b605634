"""The fields that Confident AI's API has a place for. Any other field is carried."""

import re
from typing import Annotated, Any

from msgspec import Meta

from goldenspec.core.shapes import (
    MULTI_TURN,
    SINGLE_TURN,
    Chunk,
    ListOf,
    Object,
    Shape,
    object_shape,
)
from goldenspec.model import (
    ConversationalGolden,
    Expectations,
    Golden,
    Model,
    RetrievedContextData,
    ToolCall,
    Turn,
)

_COMMON = """context expected_tools comments additional_metadata custom_column_key_values
    expectations expected_labels"""
_NAMES: dict[type[Model], str] = {
    Golden: f"""input actual_output expected_output retrieval_context tools_called
        token_cost input_token_count output_token_count source_file {_COMMON}""",
    ConversationalGolden: f"scenario expected_outcome turns user_description {_COMMON}",
    Turn: "role content user_id retrieval_context tools_called metadata",
    ToolCall: "name type description reasoning input_parameters output turn",
    RetrievedContextData: "context",
    Expectations: "must must_not",
}

PLACES: dict[Object, dict[str, Shape]] = {
    (shape := object_shape(model)): {name: shape.fields[name].shape for name in names.split()}
    for model, names in _NAMES.items()
}

LIST_KEYS = {SINGLE_TURN: "goldens", MULTI_TURN: "conversationalGoldens"}

# Lists that the service requires, even if they are empty.
REQUIRED_LISTS = {object_shape(Expectations): ("must", "must_not")}


# The service's fields that a golden lacks, and holds as unknown keys, with their types.
SERVICE_ONLY: dict[str, Any] = {
    "tags": Annotated[list[str], Meta(min_length=1)],
    "sourceFiles": Annotated[list[str], Meta(min_length=1)],
}


def camel_case(name: str) -> str:
    return re.sub("_(.)", lambda match: match[1].upper(), name)


def item_object(shape: Shape) -> Object | None:
    """The shape of a list's items, if they are turns, tool calls or chunks."""
    if not isinstance(shape, ListOf):
        return None
    item = shape.item.sourced if isinstance(shape.item, Chunk) else shape.item
    return item if isinstance(item, Object) else None
