"""MCP calls and servers, audio and images: JSON objects in goldenspec, and classes in DeepEval."""

import dataclasses
import mimetypes
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from typing import Any

from goldenspec.attachments import registered_image
from goldenspec.core import Location, placeholders
from goldenspec.deepeval.classes import deepeval_module
from goldenspec.deepeval.private_api import image_id_keyword, mark_remote
from goldenspec.problems import show

_DATA_URL = re.compile(r"data:([^;,]+)[^,]*;base64,(.*)")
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
        attributes = {name: getattr(value, name) for name in _public_fields(value)}
        return {name: as_json(item) for name, item in attributes.items() if item is not None}
    return value


def _calls(call_class: str, result_class: str, calls: list[dict[str, Any]]) -> list[Any]:
    cls = getattr(deepeval_module("test_case"), call_class)
    built = []
    for call in calls:
        result = _mcp_object(result_class, call.get("result"))
        built.append(cls(**{**call, "result": result}))
    return built


def _servers(servers: list[dict[str, Any]]) -> list[Any]:
    cls = deepeval_module("test_case").MCPServer
    built = []
    for server in servers:
        fields = {**server}
        for key, class_name in _SERVER_LISTS.items():
            if key in fields:
                fields[key] = [_mcp_object(class_name, item) for item in fields[key]]
        built.append(cls(**fields))
    return built


def _mcp_object(class_name: str, value: Any) -> Any:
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
    audio = _media(deepeval_module("test_case").Audio, fields, "audio/wav")
    if (audio.url or "").startswith(("http://", "https://")):
        mark_remote(audio)
    return audio


def _images(images: dict[str, dict[str, Any]]) -> dict[str, Any]:
    cls = deepeval_module("test_case").MLLMImage
    return {
        image_id: _media(cls, fields, "image/jpeg", **image_id_keyword(image_id))
        for image_id, fields in images.items()
    }


def register_images(goldens: list[Any], at: Location) -> None:
    """DeepEval resolves an id, or a data URL, only if an image with that id has been made."""
    owners = ((row, golden.extra) for row, golden in enumerate(goldens) if golden.extra)
    mappings = [(row, own) for row, extra in owners if (own := placeholders.own_images(extra))]
    for row in placeholders.rows_with_any(goldens):
        urls = (_DATA_URL.fullmatch(target) for _, target in placeholders.targets(goldens[row]))
        mappings.append((row, {m[0]: {"mimeType": m[1], "dataBase64": m[2]} for m in urls if m}))
    for row, images in mappings:
        if taken := next((id for id, image in images.items() if _is_taken(id, image)), None):
            message = f"{show(taken)} already names another image in DeepEval; rename one of them"
            at.report_inside("invalid-value", row, (), message)
        elif images:
            with suppress(AttributeError, TypeError, ValueError):  # the key may hold anything
                _images(images)


def _is_taken(image_id: str, fields: dict[str, Any]) -> bool:
    """DeepEval has one table of ids, so a second image would reach the judge for the first too."""
    if (known := registered_image(image_id)) is None:
        return False
    key = "dataBase64" if known.dataBase64 and fields.get("dataBase64") else "url"
    return bool(getattr(known, key) != fields.get(key))


def _media(cls: Any, fields: dict[str, Any], default_type: str, **keywords: str) -> Any:
    """Make audio or an image without opening the file at its `url`.

    DeepEval reads that file unless it is given data, so it is given empty data at first.
    """
    given = {key: fields[key] for key in _public_fields(cls) if fields.get(key) is not None}
    mime_type = mimetypes.guess_type(given.get("url", ""))[0] or default_type
    media = cls(**{"dataBase64": "", "mimeType": mime_type, **given, **keywords})
    media.dataBase64 = given.get("dataBase64")
    return media


def _public_fields(dataclass: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(dataclass) if not field.name.startswith("_")]


# By key, the function that builds DeepEval's objects from our JSON value.
MCP_CALLS: dict[str, Callable[[Any], Any]] = {
    "mcp_tools_called": partial(_calls, "MCPToolCall", "CallToolResult"),
    "mcp_resources_called": partial(_calls, "MCPResourceCall", "ReadResourceResult"),
    "mcp_prompts_called": partial(_calls, "MCPPromptCall", "GetPromptResult"),
}
BUILDERS = {**MCP_CALLS, "mcp_servers": _servers, "audio": _audio, "images_mapping": _images}
