"""Turns as chat messages, in the forms of OpenAI, inspect and ragas."""

from collections.abc import Callable
from itertools import takewhile
from typing import Any, NamedTuple

from goldenspec.core import fits, json_text
from goldenspec.layouts.image_parts import with_parts
from goldenspec.layouts.messages import (
    BEFORE_TURN,
    CONTENT_PARTS,
    ENVELOPES,
    MADE_ID,
    MADE_LEADING_ID,
    OTHER_MESSAGES,
    Record,
    content_key_of,
    has_made_id,
    last_text,
    role_of,
    text_of,
)


class Style(NamedTuple):
    """How one tool writes messages."""

    role_key: str
    roles: dict[str, str]  # the tool's name for each role that it has
    keys: dict[str, Any]  # the type of each other key that a message may have
    call: Callable[[Record], Record]
    has_ids: bool = True  # whether a result names its call; if not, their order pairs them
    has_parts: bool = True  # whether content may be a list of parts
    no_text: str | None = ""  # the content of a message that only calls tools


def _openai_call(call: Record) -> Record:
    function = {"name": call["name"], "arguments": _as_text(call.get("input_parameters", {}))}
    return {"id": call["id"], "type": "function", "function": function}


def _inspect_call(call: Record) -> Record:
    arguments = call.get("input_parameters", {})
    return {"id": call["id"], "function": call["name"], "arguments": arguments}


def _ragas_call(call: Record) -> Record:
    return {"name": call["name"], "args": call.get("input_parameters", {})}


_ROLES = {role: role for role in ("user", "assistant", "system", "tool")}
STYLES = {
    "openai": Style(
        "role",
        _ROLES | {"developer": "developer"},
        {"name": str, "weight": int, "refusal": str | None},
        _openai_call,
        no_text=None,
    ),
    "inspect": Style("role", _ROLES | {"developer": "system"}, {"metadata": dict}, _inspect_call),
    "ragas": Style(
        "type",
        {"user": "human", "assistant": "ai", "tool": "tool"},
        {"metadata": dict},
        _ragas_call,
        has_ids=False,
        has_parts=False,
    ),
}


def write_chat(record: Record, style: Style) -> list[Record]:
    """A conversation's turns, with the results of their calls and the messages between them."""
    others: dict[int, list[Record]] = {}
    if fits(kept := record.get(OTHER_MESSAGES), list[dict[str, Any]]):
        for other in kept or ():
            if type(other.get(BEFORE_TURN)) is int:
                others.setdefault(other[BEFORE_TURN], []).append(other)
    messages = _other_messages(others.get(0, []), style, after_calls=False)
    for index, turn in enumerate(record["turns"]):
        if len(turn) == 2 and index + 1 not in others:  # as most turns are: a role and its text
            messages.append({style.role_key: style.roles[turn["role"]], "content": turn["content"]})
            continue
        calls = turn.get("tools_called", []) if turn["role"] == "assistant" else []
        following = _other_messages(others.get(index + 1, []), style, after_calls=bool(calls))
        # In a golden, a turn's text comes after its calls, so it is written as a later message.
        # Calls that have ids came from a tool's file, and stay in one message with the text.
        leads = style.has_ids and calls and turn["content"] and not any(map(_has_id, calls))
        start = f"{MADE_LEADING_ID if leads else MADE_ID}{index}_"
        calls = [c if _has_id(c) else c | {"id": f"{start}{n}"} for n, c in enumerate(calls)]
        is_last = index + 1 == len(record["turns"]) and not following
        results = _results(calls, following, style, may_wait=is_last)
        if leads:
            calling = _message({"role": "assistant", "content": ""}, calls, style)
            messages += [calling, *results, _message(turn, [], style), *following]
        else:
            messages += [_message(turn, calls, style), *results, *following]
    return messages


def with_last_text(messages: list[Any], role: str, text: str) -> list[Any] | None:
    """The messages, with `text` in the last one that has this role. None if no message has it."""
    for index in reversed(range(len(messages))):
        if last_text([message := messages[index]], role) is not None:
            return [
                *messages[:index],
                _message_with_text(message, role, text),
                *messages[index + 1 :],
            ]
    return None


def _message_with_text(message: Record, role: str, text: str) -> Record:
    key = role if role in message else content_key_of(message)
    for envelope in ENVELOPES if key not in message else ():
        if type(inner := message.get(envelope)) is dict:
            return message | {envelope: _message_with_text(inner, role, text)}
    return message | {key: _with_text(message.get(key), text)}


def _with_text(content: Any, text: str) -> Any:
    """Content with this text. A list of typed parts keeps its images and other non-text parts."""
    if type(content) is not list or not all(type(p) is dict and "type" in p for p in content):
        return text
    if text_of(content) == text:
        return content
    return [*with_parts(text, content), *(part for part in content if not text_of(part))]


def _has_id(call: Record) -> bool:
    return type(call.get("id")) is str


def _message(turn: Record, calls: list[Record], style: Style) -> Record:
    content = _with_text(turn.get(CONTENT_PARTS) if style.has_parts else None, turn["content"])
    message = {style.role_key: style.roles[turn["role"]], "content": content}
    if calls:
        message |= {"content": content or style.no_text, "tool_calls": list(map(style.call, calls))}
    return message | {k: turn[k] for k in style.keys if k in turn and fits(turn[k], style.keys[k])}


def _results(
    calls: list[Record], following: list[Record], style: Style, *, may_wait: bool
) -> list[Record]:
    """A result message for each call, unless its original result is in `following`.

    A model's API refuses a call with no result, so a call with no output gets an empty one. The
    exception is at the end of a chat (`may_wait`), for a call whose id goldenspec did not make.
    """
    if style.has_ids:
        calls = [c for c in calls if "output" in c or not may_wait or has_made_id(c)]
    results = [
        {style.role_key: "tool", "content": _as_text(call.get("output", ""))}
        | ({"tool_call_id": call["id"]} if style.has_ids else {})
        for call in (calls if style.has_ids else takewhile(lambda call: "output" in call, calls))
    ]
    key = "tool_call_id" if style.has_ids else "content"
    return [result for result in results if all(m.get(key) != result[key] for m in following)]


def _other_messages(kept: list[Record], style: Style, *, after_calls: bool) -> list[Record]:
    """The kept messages that are not turns, in the tool's form. Any it cannot hold is left out."""
    messages = []
    for other in kept:
        role_key, key = role_of(other)[0], content_key_of(other)
        role = style.roles.get(other[role_key].lower()) if role_key else None
        names_call = type(other.get("tool_call_id")) is str
        if role is None or (role == "tool" and not (names_call if style.has_ids else after_calls)):
            continue
        content = _with_text(other.get(key) if style.has_parts else None, text_of(other.get(key)))
        rest = {k: v for k, v in other.items() if k not in (role_key, key, BEFORE_TURN)}
        messages.append(rest | {style.role_key: role, "content": content})
    return messages


def _as_text(value: Any) -> str:
    return value if type(value) is str else json_text.encode(value).decode()
