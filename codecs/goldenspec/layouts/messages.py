"""Chat messages, in the forms of OpenAI, ShareGPT, LangChain and ragas, as turns."""

from contextlib import suppress
from itertools import chain
from typing import Any

from goldenspec.core import ARGUMENT_KEYS, fits, json_text
from goldenspec.core.shapes import Object, field_named, object_shape
from goldenspec.layouts.image_parts import placeholder_for, without_placeholders
from goldenspec.layouts.names import ANSWERS, DISPLACED_PREFIX, QUESTIONS, is_among
from goldenspec.model import ToolCall, Turn

Record = dict[str, Any]

OTHER_MESSAGES = "other_messages"  # the golden's key for the messages that are not turns
BEFORE_TURN = "before_turn"  # in each such message, the index of the turn that follows it
CONTENT_PARTS = "content_parts"  # a turn's key for content that was more than one text
# Prefixes of the ids that goldenspec makes for calls that have none. MADE_LEADING_ID marks calls
# that belong in one turn with the text of the assistant's next message.
MADE_ID, MADE_LEADING_ID = "gs_call_", "gs_lead_"
ENVELOPES = ("data", "kwargs")  # LangChain and LangSmith keep a message's members under these

_ROLE_KEYS = ("role", "from", "type", "speaker")
_CONTENT_KEYS = ("content", "value", "text", "parts", "message")
_ROLES = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "gpt", "bot", "model", "agent", "chatgpt"), "assistant"),
    **dict.fromkeys(("tool", "function", "observation"), "tool"),
    **dict.fromkeys(("system", "developer", "function_call"), "other"),
}
_SCALARS = (str, int, float)
_SPEAKERS = ("user", "assistant")
_TOOL_NAME_KEYS = ("name", "tool_name", "tool", "function")
_TURN, _TOOL_CALL = object_shape(Turn), object_shape(ToolCall)


def is_chat(value: Any) -> bool:
    return type(value) is list and bool(value) and role_of(_unwrapped(value[0])[0])[1] is not None


def last_text(messages: list[Any], role: str) -> str | None:
    for message in reversed([each for given in messages for each in _unwrapped(given)]):
        if role_of(message)[1] == role:
            return text_of(message.get(content_key_of(message)))
    return None


def first_said(turns: list[Record]) -> str | None:
    """The first thing that the user says, or else that anyone does. Words come before images."""
    ordered = sorted(turns, key=lambda turn: turn.get("role") != "user")
    texts = [text for turn in ordered if type(text := turn.get("content")) is str]
    return next(filter(None, chain(map(without_placeholders, texts), texts)), None)


def is_one_exchange(messages: list[Any], *roles: str) -> bool:
    """Whether there is exactly one plain text message for each of these roles, in order."""
    return (
        len(messages) == len(roles)
        and all(map(_is_a_turn, messages))
        and tuple(message["role"] for message in messages) == roles
    )


def _is_a_turn(message: Any) -> bool:
    return (
        type(message) is dict
        and len(message) == 2
        and message.get("role") in _SPEAKERS
        and type(message.get("content")) is str
    )


def read_chat(messages: list[Any]) -> tuple[list[Record], list[Record]]:
    """The turns, and the other messages. A tool's result becomes the output of its call."""
    if all(map(_is_a_turn, messages)):  # the usual case
        return [{"role": each["role"], "content": each["content"]} for each in messages], []
    turns: list[Record] = []
    others: list[Record] = []
    waiting: list[Record] = []  # the calls of the last turn that have no result yet
    for message in (each for given in messages for each in _unwrapped(_with_speakers(given))):
        if type(message) is str:
            message = {"role": "user", "content": message}
        role_key, role = role_of(message)
        if role in ("user", "assistant"):
            turn = _turn(message, role_key, role)
            waiting = list(turn.get("tools_called") or ())
            if role == "assistant" and not waiting and turns and _has_only_leading_calls(turns[-1]):
                turn["tools_called"] = _without_made_ids(turns.pop()["tools_called"])
            turns.append(turn)
        elif not (role == "tool" and _attach_result(message, role_key, waiting)):
            kept = message if type(message) is dict else {"content": message}
            others.append({BEFORE_TURN: len(turns)} | kept)
    for turn in turns:
        if "tools_called" in turn:
            _without_made_ids(turn["tools_called"])
    return turns, others


def _with_speakers(message: Any) -> Any:
    """Rename the keys of `{"question": ..., "answer": ...}` to `user` and `assistant`."""
    if type(message) is not dict or role_of(_unwrapped(message)[0])[1]:
        return message
    speakers: dict[str, str] = {}
    for role, words in (("user", ("input", *QUESTIONS)), ("assistant", ANSWERS)):
        keys = [
            key for key, text in message.items() if type(text) in _SCALARS and is_among(key, words)
        ]
        speakers |= {keys[0]: role} if len(keys) == 1 and role not in message else {}
    if "user" not in speakers.values():
        return message
    return {speakers.get(key, key): value for key, value in message.items()}


def _unwrapped(message: Any) -> list[Any]:
    """A list of the message without its envelope. `{"user": ..., "bot": ...}` gives two."""
    if type(message) is not dict or "role" in message:
        return [message]
    for key in ENVELOPES:
        if type(inner := message.get(key)) is dict and "content" in inner:
            return [
                inner if "lc" in message else {k: v for k, v in message.items() if k != key} | inner
            ]
    if _ROLES.keys().isdisjoint(message):
        return [message]
    speakers = [k for k, v in message.items() if type(v) in _SCALARS and _ROLES.get(k) in _SPEAKERS]
    if role_of(message)[1] or "user" not in map(_ROLES.get, speakers):
        return [message]
    rest = {key: value for key, value in message.items() if key not in speakers}
    if any(key in rest for key in _CONTENT_KEYS):  # then the key gives a user's name
        return [message]
    first, *later = sorted(speakers, key=lambda key: _ROLES[key] != "user")
    return [
        {"role": key, "content": message[key]} | (rest if key == first else {})
        for key in (first, *later)
    ]


def has_made_id(call: Record) -> bool:
    return str(call.get("id")).startswith((MADE_ID, MADE_LEADING_ID))


def _has_only_leading_calls(turn: Record) -> bool:
    calls = turn.get("tools_called") or [{}]
    return not turn["content"] and str(calls[0].get("id")).startswith(MADE_LEADING_ID)


def _without_made_ids(calls: list[Record]) -> list[Record]:
    """Remove the ids that writing made, and the empty result and arguments that it added."""
    for call in calls:
        if has_made_id(call):
            del call["id"]
            for key, blank in (("output", ""), ("input_parameters", {})):
                if call.get(key) == blank:
                    del call[key]
    return calls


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
    for key in ARGUMENT_KEYS:
        if (arguments := _as_object(rest.get(key))) is not None:
            read["input_parameters"] = arguments
            del rest[key]
            break
    return _with_rest(read, rest, _TOOL_CALL)


def role_of(message: Any) -> tuple[str, str | None]:
    """The key that gives a message's role, and that role."""
    if type(message) is dict:
        for key in _ROLE_KEYS:
            if type(name := message.get(key)) is str and (role := _ROLES.get(name.lower())):
                return key, role
    return "", None


def holds_text(key: str, message: Record) -> bool:
    return key == content_key_of(message) or key in _ROLES


def content_key_of(message: Record) -> str:
    return next((key for key in _CONTENT_KEYS if key in message), "content")


def text_of(content: Any) -> str:
    """The text of a message's content, which may be a list of parts or an object with them."""
    if type(content) is dict:
        if content.get("thought") is True:  # a model's reasoning, which is no part of its answer
            return ""
        return text_of(content.get("parts", content.get("text"))) or placeholder_for(content)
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
    """Make a tool's message the output of its call.

    Returns whether the message can be dropped: a call took it, and it holds nothing else.
    """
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
            if type(parsed) is dict and not json_text.may_repeat_keys(text, [parsed]):
                return parsed
    return arguments if type(arguments) is dict else None


def _with_rest(read: Record, rest: Record, shape: Object) -> Record:
    """Add the keys of `rest` to `read`.

    A key with a field's name gets a prefix if that field is set already, or the value does not fit.
    """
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
