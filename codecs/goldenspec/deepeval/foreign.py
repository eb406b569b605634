"""Values that are free JSON objects here, and classes in DeepEval: MCP calls, sound and images."""

import dataclasses
import mimetypes
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from typing import Any

from goldenspec.deepeval.classes import deepeval_module
from goldenspec.deepeval.round_trip import copied

_SERVER_LISTS = {
    "available_tools": "Tool",
    "available_resources": "Resource",
    "available_prompts": "Prompt",
}


def as_json(value: Any) -> Any:
    """One of these values, or a list or dict of them, in the form that DeepEval would save."""
    if isinstance(value, list):
        return [as_json(item) for item in value]
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True, exclude_none=True)
    if dataclasses.is_dataclass(value):
        held = {name: getattr(value, name) for name in _public_fields(value)}
        return {name: as_json(item) for name, item in held.items() if item is not None}
    return copied(value)


def _calls(call_class: str, result_class: str, calls: list[dict[str, Any]]) -> list[Any]:
    make = getattr(deepeval_module("test_case"), call_class)
    return [make(**{**call, "result": _mcp(result_class, call.get("result"))}) for call in calls]


def _servers(servers: list[dict[str, Any]]) -> list[Any]:
    def typed(key: str, value: Any) -> Any:
        return [_mcp(_SERVER_LISTS[key], item) for item in value] if key in _SERVER_LISTS else value

    make = deepeval_module("test_case").MCPServer
    return [make(**{key: typed(key, value) for key, value in one.items()}) for one in servers]


def _mcp(class_name: str, value: Any) -> Any:
    """The `mcp` package's object, if that is installed and takes the value; else the value."""
    types = _mcp_types()
    try:
        return getattr(types, class_name).model_validate(value) if types else value
    except ValueError:
        return value


@cache
def _mcp_types() -> Any:
    try:
        return import_module("mcp.types")
    except ModuleNotFoundError:
        return None


def _audio(fields: dict[str, Any]) -> Any:
    audio = _unopened(deepeval_module("test_case").Audio, fields, "audio/wav")
    if (audio.url or "").startswith(("http://", "https://")):
        audio._local = False  # lets `get_bytes` fetch it, when the user's code asks
    return audio


def _images(images: dict[str, dict[str, Any]]) -> dict[str, Any]:
    make = deepeval_module("test_case").MLLMImage
    return {key: _unopened(make, image, "image/jpeg", _id=key) for key, image in images.items()}


def register_images(extra: dict[str, Any]) -> None:
    """DeepEval resolves a placeholder only if an image with its id has been made."""
    for key in extra.keys() & {"imagesMapping", "images_mapping"}:
        with suppress(AttributeError, TypeError, ValueError):  # the key may hold anything
            _images(extra[key])


def _unopened(cls: Any, fields: dict[str, Any], usual_type: str, **private: str) -> Any:
    """DeepEval reads the file at `url` unless it is given data, so it is given empty data."""
    given = {key: fields[key] for key in _public_fields(cls) if fields.get(key) is not None}
    mime_type = mimetypes.guess_type(given.get("url", ""))[0] or usual_type
    media = cls(**{"dataBase64": "", "mimeType": mime_type, **given, **private})
    media.dataBase64 = given.get("dataBase64")
    return media


def _public_fields(dataclass: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(dataclass) if not field.name.startswith("_")]


# These are assigned rather than passed: a constructor would need the `mcp` package to check them.
MCP_CALLS: dict[str, Callable[[Any], Any]] = {
    "mcp_tools_called": partial(_calls, "MCPToolCall", "CallToolResult"),
    "mcp_resources_called": partial(_calls, "MCPResourceCall", "ReadResourceResult"),
    "mcp_prompts_called": partial(_calls, "MCPPromptCall", "GetPromptResult"),
}
BUILDERS = {**MCP_CALLS, "mcp_servers": _servers, "audio": _audio, "images_mapping": _images}
