"""DeepEval's own objects, with a value in every field, and a way to compare them."""

import dataclasses
from enum import Enum

from pydantic import AnyUrl, BaseModel

from deepeval import dataset, test_case


def attributes(value):
    """Plain values for any of DeepEval's objects, whose own `==` and `model_dump` skip fields."""
    if isinstance(value, BaseModel):
        names = type(value).model_fields
    elif dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value) if field.name[0] != "_"]
    elif isinstance(value, list):
        return [attributes(item) for item in value]
    elif isinstance(value, dict):
        return {key: attributes(item) for key, item in value.items()}
    else:
        return repr(value) if isinstance(value, Enum | AnyUrl) else value
    return {"class": type(value).__name__} | {n: attributes(getattr(value, n)) for n in names}


def with_its_id(theirs):
    """The object as it comes from goldenspec, which lets the simulator pass on a golden's id."""
    if isinstance(theirs, dataset.ConversationalGolden):
        theirs.additional_metadata["goldenspec_id"] = theirs.id
    return theirs


def chunks():
    return ["plain", test_case.RetrievedContextData(context="two\nlines", source="a.md")]


def tools():
    return [
        test_case.ToolCall(
            name="book",
            type="MCP",
            description="Books a seat",
            reasoning="Asked to",
            input_parameters={"seatCount": 2},
            output=[1, None],
            turn=1,
        )
    ]


def with_mcp_calls(holder):
    """Assigned, because the constructor would import the `mcp` package to check them."""
    holder.mcp_tools_called = [test_case.MCPToolCall(name="find", args={"q": 1}, result="ok")]
    holder.mcp_resources_called = [test_case.MCPResourceCall(uri="file:///a", result="ok")]
    holder.mcp_prompts_called = [test_case.MCPPromptCall(name="greet", result="ok")]
    return holder


def turns():
    answer = test_case.Turn(
        role="assistant",
        content="Done",
        user_id="u1",
        retrieval_context=chunks(),
        tools_called=tools(),
        metadata={"step": 1},
        audio=test_case.Audio.from_bytes(b"RIFF", "audio/wav", sampleRate=8000, duration=0.5),
        latency_ms=12.5,
        interrupted=False,
        provider_transcript="Done",
    )
    return [test_case.Turn(role="user", content="Book"), with_mcp_calls(answer)]


def _common():
    """A class ignores the keywords that it has no field for."""
    return {
        "id": "g1",
        "name": "Booking",
        "comments": "Checked",
        "context": ["a", "b"],
        "expected_tools": tools(),
        "additional_metadata": {"userId": None},
        "custom_column_key_values": {"team": "rail"},
        "expected_labels": {"intent": "book"},
        "expectations": {"must": ["book"], "must_not": ["pay"], "model": "m", "eval_mode": "llm"},
        "multimodal": True,
        "tags": ["smoke"],
        "flaky": True,
        "mcp_servers": [test_case.MCPServer("rail", "stdio", available_tools=[{"about": "x"}])],
        "imagesMapping": {
            "i1": test_case.MLLMImage(dataBase64="AA==", mimeType="image/png", _id="i1")
        },
    }


def _single_turn():
    return _common() | {
        "input": "Book",
        "actual_output": "Done",
        "expected_output": "Booked",
        "retrieval_context": chunks(),
        "tools_called": tools(),
        "token_cost": 0.5,
        "input_token_count": 3,
        "output_token_count": 4,
        "source_file": "a.md",
        "completion_time": 1.5,
    }


def _multi_turn():
    return _common() | {"scenario": "Booking", "expected_outcome": "Booked", "turns": turns()}


def full_golden():
    return dataset.Golden(**_single_turn())


def full_conversational_golden():
    persona = dataset.Persona(
        characteristics="In a hurry",
        name="Caller",
        metadata={"age": 40},
        speaks_first=False,
        muted=True,
        voice="low",
        multilingual_stt=True,
        hold_timeout=2.5,
        background_noise=dataset.BackgroundNoiseSettings(audio="cafe.wav", volume=0.5),
        interruption_behavior=dataset.InterruptionBehavior(),
    )
    return dataset.ConversationalGolden(persona=persona, **_multi_turn())


def full_test_case():
    return with_mcp_calls(test_case.LLMTestCase(**_single_turn()))


def full_conversational_test_case():
    case = test_case.ConversationalTestCase(
        user_description="In a hurry",
        chatbot_role="Agent",
        agent_channel="left",
        audio=test_case.Audio.from_bytes(b"RIFF", "audio/wav"),
        **_multi_turn(),
    )
    if "call_recording_path" in type(case).model_fields:
        case.call_recording_path = "call.wav"
    return case
