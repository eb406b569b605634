"""Google ADK's invocations as messages. Each of its keys may be in snake_case or in camelCase."""

from typing import Any

from goldenspec.core import Frame
from goldenspec.core.columns import Column
from goldenspec.core.shapes import normalize_key
from goldenspec.layouts.messages import Record


def prepare(frame: Frame) -> dict[str, Column]:
    """Turn each case's conversation into messages.

    A case may have a scenario for a simulated user instead. That gives the first message, the
    scenario and the user's description, and is also kept as an unknown key.
    """
    for key in frame.keys():  # noqa: SIM118
        if key == "conversation":
            frame.put(key, list(map(_messages, frame.peek(key))))
    for key in frame.keys():  # noqa: SIM118
        if normalize_key(key) == "conversationscenario":
            plans = frame.peek(key)
            given = frame.take("conversation") if "conversation" in frame.keys() else None  # noqa: SIM118
            pairs = zip(given or [None] * frame.size, plans, strict=True)
            frame.put("conversation", [chat or _opening(plan) for chat, plan in pairs])
            frame.put("scenario", [_get(plan, "conversation_plan") for plan in plans])
            personas = (_get(plan, "user_persona") for plan in plans)
            frame.put("user_description", [_get(each, "description") for each in personas])
    return {}


def _opening(plan: Any) -> list[Record] | None:
    text = _get(plan, "starting_prompt")
    return None if text is None else [{"role": "user", "content": text}]


def _messages(invocations: Any) -> Any:
    if type(invocations) is not list or set(map(type, invocations)) != {dict}:
        return invocations
    messages = []
    for invocation in invocations:
        rest = dict(invocation)
        asked = _content(_pop(rest, "user_content"))
        answer = _content(_pop(rest, "final_response"))
        steps = _pop(rest, "intermediate_data")
        calls = _calls(steps) if type(steps) is dict else None
        if steps and (type(steps) is not dict or any(steps.values())):
            rest["intermediate_data"] = steps
        messages.append(rest | {"role": "user", "content": asked})
        if answer is not None or calls:
            reply = {"role": "assistant", "content": answer}
            messages.append(reply | {"tool_calls": calls} if calls else reply)
    return messages


def _calls(steps: Record) -> Any:
    """The tool calls, each with its result. This removes `tool_uses` from `steps`."""
    events = _list(_get(steps, "invocation_events"))
    parts = [part for event in events for part in _list(_get(_get(event, "content"), "parts"))]
    calls = _pop(steps, "tool_uses") or [_get(part, "function_call") for part in parts]
    results = _list(_get(steps, "tool_responses")) or [_get(p, "function_response") for p in parts]
    if type(calls) is not list:
        return calls
    waiting = [result for result in results if type(result) is dict]
    return [_with_result(call, waiting) for call in calls if call is not None]


def _with_result(call: Any, waiting: list[Record]) -> Any:
    if type(call) is not dict:
        return call
    for index, result in enumerate(waiting):
        if (result.get("id"), result.get("name")) == (call.get("id"), call.get("name")):
            return call | {"output": waiting.pop(index).get("response")}
    return call


def _content(content: Any) -> Any:
    """Just the text, if that is all there is: ADK writes a null for each other kind of part."""
    match content:
        case {"parts": [{"text": str(text), **others}]} if not any(others.values()):
            return text if content.keys() <= {"parts", "role"} else content
    return content


def _list(value: Any) -> list[Any]:
    return value if type(value) is list else []


def _key(record: Any, name: str) -> str | None:
    keys = record if type(record) is dict else ()
    return next((key for key in keys if normalize_key(key) == normalize_key(name)), None)


def _get(record: Any, name: str) -> Any:
    return None if (key := _key(record, name)) is None else record[key]


def _pop(record: Record, name: str) -> Any:
    return record.pop(_key(record, name) or name, None)
