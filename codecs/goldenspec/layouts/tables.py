"""Each tool's layout, as a table of names."""

from collections.abc import Callable
from typing import NamedTuple

from goldenspec.core import Frame
from goldenspec.layouts import promptfoo
from goldenspec.layouts.messages import prepare_adk
from goldenspec.layouts.names import CHATS


class Table(NamedTuple):
    """`fields` gives the tool's names for each field, the usual one first. A dot goes inside.

    A field that the table leaves out is looked for under its everyday names. A file is the tool's
    if it has all the keys of one of the `marks`, in which * stands for anything. Of several marks
    that fit, the one with the most keys wins. A layout with no marks reads as the plain one does.
    """

    name: str
    fields: dict[str, tuple[str, ...]]
    marks: tuple[str, ...] = ()
    keeps_chats: bool = False  # messages are a conversation, even with an answer beside them
    prepare: Callable[[Frame], None] | None = None  # for what names alone cannot say


PLAIN = Table("plain", {})
CHAT = Table("openai-chat", {"input": CHATS}, keeps_chats=True)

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
        ),
        Table(
            "langfuse",
            {"input": ("input",), "expected_output": ("expectedOutput",)},
            marks=("input expectedOutput", "input datasetId", "input expectedOutput datasetId"),
        ),
        Table(
            "promptfoo",
            {
                "input": ("vars.question", "vars"),
                "expected_output": ("expected_output",),
                "actual_output": ("providerOutput",),
                "context": ("vars.context",),
                "name": ("description", "__description"),
            },
            marks=("vars.*", "__expected*"),
            prepare=promptfoo.prepare,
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
        ),
        Table(
            "inspect",
            {"input": ("input",), "expected_output": ("target", "ideal")},
            marks=("input target", "input ideal", "input choices"),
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
                "inputs.* outputs expectations metadata",
            ),
        ),
        Table(
            "pydantic-evals",
            {"input": ("inputs",), "expected_output": ("expected_output",)},
            marks=("inputs expected_output", "inputs evaluators"),
        ),
        Table(
            "braintrust",
            {"input": ("input",), "expected_output": ("expected",)},
            marks=("input expected",),
        ),
        Table(
            "adk",
            {"input": ("conversation",), "id": ("eval_id",)},
            marks=("eval_id conversation",),
            keeps_chats=True,
            prepare=prepare_adk,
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
