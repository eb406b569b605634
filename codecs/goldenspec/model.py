"""The records. Each field is declared here and nowhere else in the code."""

from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

from msgspec import Meta, Struct, field

LARGEST_EXACT_INTEGER = 2**53 - 1

Integer = Annotated[int, Meta(ge=-LARGEST_EXACT_INTEGER, le=LARGEST_EXACT_INTEGER)]
Cadence = Annotated[int, Meta(ge=1, le=LARGEST_EXACT_INTEGER)]
Fraction = Annotated[int, Meta(ge=0, le=1)] | Annotated[float, Meta(ge=0, le=1)]
Positive = Annotated[int, Meta(gt=0)] | Annotated[float, Meta(gt=0)]
JsonObject = dict[str, Any]
JsonValue: TypeAlias = bool | int | float | str | list["JsonValue"] | dict[str, "JsonValue"] | None

# No dict can meet these bounds. So msgspec refuses a record that has a key named "extra", and the
# slower path keeps it as an unknown key like any other.
_UNDECODABLE = Meta(min_length=1, max_length=0)


class Model(
    Struct,
    kw_only=True,
    omit_defaults=True,
    repr_omit_defaults=True,
    forbid_unknown_fields=True,
    gc=False,  # records are trees, so garbage collection has nothing to find in them
):
    """What every object in a record shares: `extra` holds the keys that it has no field for."""

    extra: Annotated[JsonObject, _UNDECODABLE] = field(default_factory=dict)


class RetrievedContextData(Model):
    """A retrieved chunk that says where it came from."""

    context: str
    source: str | None = None


Chunk = str | RetrievedContextData


class ToolCall(Model):
    """A call that was made, or is expected, to a tool."""

    name: str
    type: Literal["FUNCTION", "MCP"] | None = None
    description: str | None = None
    reasoning: str | None = None
    input_parameters: JsonObject | None = None
    output: Any = None
    turn: Integer | None = None


class Turn(Model):
    """One message of a conversation."""

    role: Literal["user", "assistant"]
    content: str
    user_id: str | None = None
    retrieval_context: list[Chunk] | None = None
    tools_called: list[ToolCall] | None = None
    mcp_tools_called: list[JsonObject] | None = None
    mcp_resources_called: list[JsonObject] | None = None
    mcp_prompts_called: list[JsonObject] | None = None
    metadata: JsonObject | None = None
    audio: JsonObject | None = None
    latency_ms: int | float | None = None
    interrupted: bool | None = None
    provider_transcript: str | None = None


class BackgroundNoise(Model):
    """Sound played under a simulated caller's speech."""

    audio: str
    volume: Fraction | None = None


class InterruptionBehavior(Model):
    """When a simulated caller talks over the agent."""

    overlap: Literal["yield", "adaptive", "insist"] | None = None
    frequency: Literal["rare", "normal", "frequent"] | None = None
    every: Cadence | Annotated[list[Cadence], Meta(min_length=2, max_length=2)] | None = None


class Persona(Model):
    """Who the simulated user is."""

    characteristics: str
    name: str | None = None
    metadata: JsonObject | None = None
    speaks_first: bool | None = None
    muted: bool | None = None
    voice: str | None = None
    multilingual_stt: bool | None = None
    hold_timeout: Positive | None = None
    background_noise: BackgroundNoise | None = None
    interruption_behavior: InterruptionBehavior | None = None


class Expectations(Model):
    """What an answer or a conversation must and must not do."""

    must: list[str] | None = None
    must_not: list[str] | None = None
    model: str | None = None
    eval_mode: Literal["llm", "system_one"] | None = None


class BaseGolden(Model, kw_only=True):
    """The fields that both kinds of golden have."""

    id: str | None = None
    name: str | None = None
    comments: str | None = None
    additional_metadata: JsonObject | None = None
    custom_column_key_values: dict[str, str] | None = None
    expectations: Expectations | None = None
    expected_labels: dict[str, str | list[str]] | None = None

    def _repr_html_(self) -> str:
        from goldenspec.notebook import to_html

        return to_html(self)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        return import_module("goldenspec.pydantic_hook").schema_of(cls)

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: Any) -> Any:
        return import_module("goldenspec.pydantic_hook").json_schema_of(cls)


class Golden(BaseGolden):
    """A single-turn record: one input and what should come of it."""

    input: str
    actual_output: str | None = None
    expected_output: str | None = None
    context: list[str] | None = None
    retrieval_context: list[Chunk] | None = None
    tools_called: list[ToolCall] | None = None
    expected_tools: list[ToolCall] | None = None
    token_cost: int | float | None = None
    input_token_count: Integer | None = None
    output_token_count: Integer | None = None
    source_file: str | None = None


class ConversationalGolden(BaseGolden):
    """A multi-turn record: a scenario, and how the conversation should end."""

    scenario: Annotated[str, Meta(min_length=1)]
    expected_outcome: str | None = None
    turns: list[Turn] | None = None
    persona: Persona | None = None
    user_description: str | None = None
    context: list[str] | None = None
    expected_tools: list[ToolCall] | None = None

    def __post_init__(self) -> None:
        """Keep `persona.characteristics` and `user_description` in step."""
        if self.persona is None:
            if self.user_description is not None:
                self.persona = Persona(self.user_description)
        elif isinstance(self.persona, Persona):  # any other type is refused on save, with its path
            if self.user_description is None:
                self.user_description = self.persona.characteristics
            elif self.user_description != self.persona.characteristics:
                raise ValueError(
                    "user_description differs from persona.characteristics; "
                    "make them equal or remove user_description"
                )


AnyGolden = Golden | ConversationalGolden

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    Kind = TypeVar("Kind", bound=AnyGolden, default=AnyGolden)
else:  # Python has defaults for type variables from 3.13
    from typing import TypeVar

    Kind = TypeVar("Kind", bound=AnyGolden)

# Keys under which DeepEval itself writes a field. Unlike other spellings, they get no warning.
DEEPEVAL_KEYS: dict[type[Model], dict[str, str]] = {
    ToolCall: {"input_parameters": "inputParameters"},
    Turn: {"metadata": "additional_metadata"},
    Expectations: {"must_not": "mustNot"},
}
