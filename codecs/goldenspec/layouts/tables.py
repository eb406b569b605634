"""Each tool's layout, as a table of names."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple, TypedDict

from msgspec import Meta

from goldenspec.core import Frame
from goldenspec.core.columns import Column
from goldenspec.layouts import adk, promptfoo
from goldenspec.layouts.messages import Record
from goldenspec.layouts.names import CHATS, PLAIN_LAYOUT
from goldenspec.layouts.runs import RUN_LAYOUT

# Reshapes a frame where renaming is not enough. Returns the columns to keep as unknown keys.
Prepare = Callable[[Frame], dict[str, Column]]

_JSON = ("jsonl", "json")
_OBJECT = dict[str, Any]
_UUID = Annotated[str, Meta(pattern=r"\A[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\Z")]
_TIME = Annotated[str, Meta(pattern=r"\A\d{4}-\d\d-\d\d[T ]\d\d:")]


class _Grader(TypedDict):
    type: str


class _Message(TypedDict):
    role: Literal["system", "user", "assistant", "tool"]
    content: str | list[_OBJECT]


class Written(NamedTuple):
    """What writing needs besides the names. A field is written under the first of its names."""

    formats: tuple[str, ...]  # the formats that the tool reads
    keys: dict[str, Any]  # the tool's other keys, each with the type that it accepts
    structures: dict[str, Any]  # the type that the input or the answer may have besides text
    messages: str | None = None  # a style in message_writing.py, if the tool holds conversations
    unique: str | None = None  # a key whose value no two records may share
    ignores_other_keys: bool = False
    numbers_records: bool = False  # whether the tool numbers, from 1, records that lack that key
    needs_input: bool = False  # whether the tool refuses an empty input
    patch_at_top: bool = False  # whether the patch is a key of the record, not of its metadata
    # Whether a record's patch must name the layout, given the record and whether it is the first. A
    # first record that would not be recognised names it in any case.
    needs_name: Callable[[Record, bool], bool] = lambda _record, _is_first: False
    null_metadata: bool = False  # write null for no metadata, since the key is a mark
    blank_answer: bool = False  # write null for no answer, since the key is a mark
    wrapper_key: str | None = None
    finish: Callable[[Record, Record], Record] | None = None  # given the record and the golden
    guard: Callable[[Any], Any] | None = None  # makes a patch harmless to the tool
    # Given the record and the golden, names the values that are written but the tool may ignore.
    caveats: Callable[[Record, Record], list[str]] = lambda _record, _golden: []


class Table(NamedTuple):
    """`fields` gives the tool's names for each field, the usual one first. They may be paths.

    A field that the table leaves out is looked for under its everyday names. A file is the tool's
    if it has all the keys of one of the `marks`, in which * stands for anything. Of several marks
    that fit, the one with the most keys wins. A layout with no marks reads as the plain one does.
    """

    name: str
    fields: dict[str, tuple[str, ...]]
    marks: tuple[str, ...] = ()
    keeps_chats: bool = False  # messages are a conversation, even with an answer beside them
    has_only_chats: bool = False  # every record is a conversation, once `prepare` has run
    has_alternatives: bool = False  # each item of a list of answers is a right one
    variables: str | None = None  # the key under which `prepare` gathers a table's columns
    prepare: Prepare | None = None
    # For a tool that makes several records of one. Gives each record with its original row.
    expand: Callable[[list[Record]], list[tuple[int, Record]]] | None = None
    # Functions that escape and unescape the input.
    escapes: tuple[Callable[[str], str], Callable[[str], str]] | None = None
    written: Written | None = None

    def paths_for(self, name: str) -> tuple[str, ...]:
        """Where a name that the user has mapped is found."""
        return (name, f"{self.variables}.{name}") if self.variables else (name,)


def _input_as_message(record: Record, golden: Record) -> Record:
    """Write the input as a message. As text, it would read as a golden with an unused target."""
    if type(record["input"]) is str:
        record["input"] = [{"role": "user", "content": record["input"]}]
    return record


def _unread_by_ragas(record: Record, golden: Record) -> list[str]:
    field = "context" if "scenario" in golden else "expected_tools"
    return [field] if golden.get(field) else []


PLAIN = Table(PLAIN_LAYOUT, {})
CHAT = Table(
    "openai-chat",
    {"input": CHATS},
    keeps_chats=True,
    written=Written(
        ("jsonl",),
        {"tools": list[_OBJECT], "functions": list[_OBJECT], "parallel_tool_calls": bool},
        structures={},
        messages="openai",
        patch_at_top=True,
    ),
)

TABLES = {
    table.name: table
    for table in (
        PLAIN,
        CHAT,
        Table(
            "langsmith",
            {
                "input": ("inputs.question", "inputs"),
                "expected_output": ("outputs.answer", "outputs", "reference_outputs"),
                "context": ("outputs.context", "inputs.context"),
            },
            marks=(
                "inputs.* outputs.*",
                "inputs.* reference_outputs.*",
                *(f"inputs.* outputs.* {key}" for key in ("metadata", "split*", "dataset_id")),
                *(f"inputs.* outputs.* outputs.{key}*" for key in ("expected", "ref", "ground")),
            ),
            written=Written(
                _JSON,
                {
                    **dict.fromkeys(("id", "dataset_id", "source_run_id"), _UUID),
                    **dict.fromkeys(("created_at", "modified_at"), _TIME),
                    "split": str | list[str],
                },
                structures={"inputs": _OBJECT, "outputs": _OBJECT},
                needs_name=lambda record, _: "outputs" not in record,
                null_metadata=True,
                unique="id",
            ),
        ),
        Table(
            "langfuse",
            {"input": ("input",), "expected_output": ("expectedOutput",)},
            marks=("input expectedOutput", "input datasetId", "input expectedOutput datasetId"),
            written=Written(
                _JSON,
                {
                    **dict.fromkeys(("id", "datasetId", "datasetName"), str),
                    **dict.fromkeys(("sourceTraceId", "sourceObservationId"), str | None),
                    **dict.fromkeys(("createdAt", "updatedAt"), _TIME),
                    "status": Literal["ACTIVE", "ARCHIVED"],
                    "mediaReferences": list[_OBJECT],
                },
                structures={"input": Any, "expectedOutput": Any},
                messages="openai",
                unique="id",
                needs_name=lambda record, is_first: is_first or "metadata" in record,
                blank_answer=True,
            ),
        ),
        Table(
            "promptfoo",
            {
                "input": ("vars.question", "vars"),
                "expected_output": ("expected_output",),
                "actual_output": ("providerOutput", "__providerOutput"),
                "context": ("vars.context",),
                "name": ("description", "__description"),
                "additional_metadata": ("metadata",),
            },
            marks=("vars.*", "__expected*"),
            variables="vars",
            expand=promptfoo.expand,
            prepare=promptfoo.prepare,
            escapes=(promptfoo.escape, promptfoo.unescape),
            written=Written(
                ("yaml", *_JSON),
                {
                    "assert": list[_Grader],
                    "threshold": float,
                    "options": _OBJECT,
                    "provider": str | _OBJECT,
                    **dict.fromkeys(("providers", "prompts"), list[str]),
                    "assertScoringFunction": str,
                },
                structures={"vars": _OBJECT},
                finish=promptfoo.finish,
                guard=promptfoo.guard,
                caveats=promptfoo.caveats,
            ),
        ),
        Table(
            "ragas",
            {
                "input": ("user_input", "question"),
                "actual_output": ("response", "answer"),
                "expected_output": ("reference", "ground_truth", "ground_truths"),
                "context": ("reference_contexts",),
                "retrieval_context": ("retrieved_contexts", "contexts"),
                "expected_tools": ("reference_tool_calls",),
            },
            marks=(
                *(f"user_input {key}" for key in ("reference", "response", "*_contexts")),
                "user_input reference_tool_calls",
                "question contexts ground_truth",
                "question contexts ground_truths",
            ),
            keeps_chats=True,
            written=Written(
                ("jsonl",),
                {
                    **dict.fromkeys(
                        ("retrieved_context_ids", "reference_context_ids"), list[str | int]
                    ),
                    **dict.fromkeys(("multi_responses", "reference_topics"), list[str]),
                    **dict.fromkeys(("persona_name", "query_style", "query_length"), str),
                    "rubrics": dict[str, str],
                },
                structures={},
                messages="ragas",
                caveats=_unread_by_ragas,
                ignores_other_keys=True,
                patch_at_top=True,
            ),
        ),
        Table(
            "inspect",
            {"input": ("input",), "expected_output": ("target", "ideal")},
            marks=("input target", "input ideal", "input choices"),
            has_alternatives=True,
            written=Written(
                _JSON,
                {
                    "id": str,
                    "choices": list[str],
                    "description": str,
                    "sandbox": str | tuple[str, str],
                    "files": dict[str, str],
                    "setup": str,
                    "checkpoint": _OBJECT,
                },
                structures={"input": list[_Message], "target": list[str]},
                messages="inspect",
                unique="id",
                numbers_records=True,
                needs_input=True,
                blank_answer=True,
                finish=_input_as_message,
            ),
        ),
        Table(
            "mlflow",
            {
                "input": ("inputs.question", "inputs"),
                "actual_output": ("outputs",),
                "expected_output": ("expectations.expected_response",),
                "context": ("expectations.expected_retrieved_context",),
            },
            marks=(
                "inputs.* outputs",
                "inputs.* expectations",
                *(f"inputs.* outputs {key}" for key in ("expectations", "tags", "trace")),
                *(f"inputs.* outputs expectations {key}" for key in ("metadata", "dataset_id")),
            ),
        ),
        Table(
            "pydantic-evals",
            {"input": ("inputs",), "expected_output": ("expected_output",)},
            marks=("inputs expected_output", "inputs evaluators"),
            written=Written(
                ("yaml", "json"),
                {"name": str, "evaluators": list[str | _OBJECT]},
                structures={"inputs": Any, "expected_output": Any},
                messages="openai",
                unique="name",
                wrapper_key="cases",
            ),
        ),
        Table(
            "braintrust",
            {"input": ("input",), "expected_output": ("expected",)},
            marks=("input expected",),
        ),
        Table(
            "adk",
            {
                "input": ("conversation",),
                "scenario": ("scenario",),
                "user_description": ("user_description",),
                "id": ("eval_id",),
            },
            marks=("eval_id conversation", "eval_id conversation_scenario"),
            keeps_chats=True,
            has_only_chats=True,
            prepare=adk.prepare,
        ),
        Table(
            RUN_LAYOUT,
            {
                "input": ("input",),
                "expected_output": ("expectedOutput",),
                "actual_output": ("actualOutput",),
                "additional_metadata": ("metadata",),
            },
        ),
        Table(
            "phoenix",
            {"input": ("input",), "expected_output": ("output",)},
            marks=("input.* output.*",),
        ),
        Table(
            "azure",
            {
                "input": ("query",),
                "actual_output": ("response",),
                "expected_output": ("ground_truth",),
            },
        ),
        Table("bedrock", {"input": ("prompt",), "expected_output": ("referenceResponse",)}),
        Table(
            "vertex",
            {
                "input": ("prompt",),
                "actual_output": ("response",),
                "expected_output": ("reference",),
            },
        ),
    )
}
