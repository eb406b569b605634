"""Chat messages, in the forms of OpenAI, ShareGPT, LangChain, ragas and ADK, as turns."""

from contextlib import suppress
from typing import Any

from goldenspec.core import Frame, fits, json_text
from goldenspec.core.shapes import Object, field_named, object_shape
from goldenspec.layouts.column_map import DISPLACED_PREFIX
from goldenspec.model import ToolCall, Turn

Record = dict[str, Any]

OTHER_MESSAGES = "other_messages"  # the golden's key for the messages that are not turns
BEFORE_TURN = "before_turn"  # in each of those, the index of the turn that follows it
CONTENT_PARTS = "content_parts"  # a turn's key for content that was more than one text

_ROLE_KEYS = ("role", "from", "type", "speaker")
_CONTENT_KEYS = ("content", "value", "text", "parts", "message")
_ROLES = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "gpt", "bot", "model", "agent", "chatgpt"), "assistant"),
    **dict.fromkeys(("tool", "function", "observation"), "tool"),
    **dict.fromkeys(("system", "developer", "function_call"), "other"),
}
_TOOL_NAME_KEYS = ("name", "tool_name", "tool", "function")
_ARGUMENT_KEYS = ("arguments", "args", "tool_input", "parameters")
_TURN, _TOOL_CALL = object_shape(Turn), object_shape(ToolCall)


def is_chat(value: Any) -> bool:
    return type(value) is list and bool(value) and role_of(value[0])[1] is not None


def last_user_text(messages: list[Any]) -> str | None:
    return _last_text(messages, "user")


def last_assistant_text(messages: list[Any]) -> str | None:
    return _last_text(messages, "assistant")


def read_chat(messages: list[Any]) -> tuple[list[Record], list[Record]]:
    """The turns, and the other messages. A tool's result becomes the output of its call."""
    turns: list[Record] = []
    others: list[Record] = []
    waiting: list[Record] = []  # the calls of the last turn that have no result yet
    for message in messages:
        if type(message) is str:
            message = {"role": "user", "content": message}
        role_key, role = role_of(message)
        if role in ("user", "assistant"):
            turns.append(_turn(message, role_key, role))
            waiting = list(turns[-1].get("tools_called") or ())
        elif not (role == "tool" and _attach_result(message, role_key, waiting)):
            kept = message if type(message) is dict else {"content": message}
            others.append({BEFORE_TURN: len(turns)} | kept)
    return turns, others


def read_tool_call(call: Any) -> Record | None:
    """One call in any tool's form, or None if it names no tool."""
    if type(call) is str:
        return {"name": call}
    if type(call) is not dict:
        return None
    rest = dict(call)
    if type(rest.get("function")) is dict:
        rest |= rest.pop("function")
    name_key = next((key for key in _TOOL_NAME_KEYS if type(rest.get(key)) is str), None)
    if name_key is None:
        return None
    read: Record = {"name": rest.pop(name_key)}
    if rest.get("type") in ("function", "tool_call"):  # these say only that it is a call
        del rest["type"]
    for key in _ARGUMENT_KEYS:
        if (arguments := _as_object(rest.get(key))) is not None:
            read["input_parameters"] = arguments
            del rest[key]
            break
    return _with_rest(read, rest, _TOOL_CALL)


def prepare_adk(frame: Frame) -> None:
    """Turn each of ADK's invocations into the user's message and the agent's."""
    keys = frame.keys()
    if "conversation" in keys:
        frame.put("conversation", list(map(_adk_messages, frame.take("conversation"))))


def role_of(message: Any) -> tuple[str, str | None]:
    """The key that gives a message's role, and that role."""
    if type(message) is dict:
        for key in _ROLE_KEYS:
            if type(name := message.get(key)) is str and (role := _ROLES.get(name.lower())):
                return key, role
    return "", None


def content_key_of(message: Record) -> str:
    return next((key for key in _CONTENT_KEYS if key in message), "content")


def _last_text(messages: list[Any], role: str) -> str | None:
    for message in reversed(messages):
        if role_of(message)[1] == role:
            return text_of(message.get(content_key_of(message)))
    return None


def text_of(content: Any) -> str:
    """The text of a message's content, which may be a list of parts or an object with them."""
    if type(content) is dict:
        return text_of(content.get("parts", content.get("text")))
    if type(content) is list:
        return "\n".join(filter(None, map(text_of, content)))
    if content is None or type(content) is str:
        return content or ""
    return json_text.encode(content).decode()


def _turn(message: Record, role_key: str, role: str) -> Record:
    if len(message) == 2 and type(message.get("content")) is str:  # as most messages are
        return {"role": role, "content": message["content"]}
    rest = dict(message)
    del rest[role_key]
    content = rest.pop(content_key_of(rest), None)
    turn: Record = {"role": role, "content": text_of(content)}
    if type(content) in (list, dict):
        turn[CONTENT_PARTS] = content
    if type(rest.get("tool_calls")) is list:
        calls = list(map(read_tool_call, rest["tool_calls"]))
        if None not in calls:
            turn["tools_called"] = calls
            del rest["tool_calls"]
    elif call := read_tool_call(rest.get("function_call")):
        turn["tools_called"] = [call]
        del rest["function_call"]
    return _with_rest(turn, rest, _TURN)


def _attach_result(message: Record, role_key: str, waiting: list[Record]) -> bool:
    """Returns whether a call took the result, and the message holds nothing else."""
    content_key, call_id = content_key_of(message), message.get("tool_call_id")
    call = next((call for call in waiting if call_id in (None, call.get("id"))), None)
    if call is None or "output" in call or message.get(content_key) is None:
        return False
    waiting[:] = [other for other in waiting if other is not call]
    call["output"] = message[content_key]
    said = {role_key, content_key, "tool_call_id"}
    return all(
        key in said or value is None or (key, value) == ("name", call["name"])
        for key, value in message.items()
    )


def _as_object(arguments: Any) -> Record | None:
    if type(arguments) is str:
        with suppress(*json_text.PARSE_ERRORS):
            text = arguments.encode()
            parsed = json_text.decode(text)
            if type(parsed) is dict and not json_text.may_repeat_keys(text, parsed):
                return parsed
    return arguments if type(arguments) is dict else None


def _with_rest(read: Record, rest: Record, shape: Object) -> Record:
    """Add the other keys. One that would be taken for a field that it does not fit is renamed."""
    for key, value in rest.items():
        field = field_named(shape, key)
        if field and value is None:
            continue
        if field and (field.name in read or not fits(value, field.shape.annotation)):
            key = DISPLACED_PREFIX + key
        while key in read:
            key = DISPLACED_PREFIX + key
        read[key] = value
    return read


def _adk_messages(invocations: Any) -> Any:
    if type(invocations) is not list or set(map(type, invocations)) != {dict}:
        return invocations
    messages = []
    for invocation in invocations:
        rest = dict(invocation)
        asked = _adk_content(_pop(rest, "user_content", "userContent"))
        answer = _adk_content(_pop(rest, "final_response", "finalResponse"))
        steps = _pop(rest, "intermediate_data", "intermediateData")
        calls = _pop(steps, "tool_uses", "toolUses") if type(steps) is dict else None
        if steps and (type(steps) is not dict or any(steps.values())):
            rest["intermediate_data"] = steps
        messages.append(rest | {"role": "user", "content": asked})
        if answer is not None or calls:
            messages.append({"role": "assistant", "content": answer, "tool_calls": calls})
            if not calls:
                del messages[-1]["tool_calls"]
    return messages


def _adk_content(content: Any) -> Any:
    """Just the text, if that is all there is: ADK writes a null for each other kind of part."""
    match content:
        case {"parts": [{"text": str(text), **others}]} if not any(others.values()):
            return text if content.keys() <= {"parts", "role"} else content
    return content


def _pop(record: Record, snake_case: str, camel_case: str) -> Any:
    return record.pop(snake_case if snake_case in record else camel_case, None)
