"""The images and PDFs among a message's parts, as placeholders in its text."""

import re
from base64 import b64decode
from typing import Any

from goldenspec.attachments import extension_for
from goldenspec.core import placeholders
from goldenspec.core.shapes import normalize_key

# These keys are spelled as `normalize_key` gives them. The _URL_KEYS hold a part's URL or path, or
# an object that has it.
_URL_KEYS = (
    *("imageurl", "image", "url", "source", "document", "bytes"),
    *("file", "fileurl", "fileuri", "filedata", "inlinedata"),
)
_DATA_KEYS = ("data", "base64")
_MIME_TYPE_KEYS = ("mimetype", "mediatype")
_PDF = "application/pdf"
_MIME_TYPE_OF = {".pdf": _PDF, ".jpg": "image/jpeg"}
# Some tools give bare base64, whose first bytes then tell what it is.
_BASE64 = re.compile(r"([A-Za-z0-9+/]{16})[A-Za-z0-9+/]*+={0,2}")


def placeholder_for(part: dict[str, Any]) -> str:
    """The placeholder for a part that is an image or a PDF, or "" for any other part.

    It knows the forms of OpenAI, Anthropic, Gemini, inspect and others.
    """
    target, mime_type = _source(part)
    is_pdf = mime_type == _PDF or target.partition("?")[0].lower().endswith(".pdf")
    is_image = mime_type.startswith("image/") or "image" in str(part.get("type"))
    if not (target and (is_pdf or is_image)):
        return ""
    return placeholders.placeholder(placeholders.escaped(target), is_pdf=is_pdf)


def without_placeholders(text: str) -> str:
    """The text as it would be if its message had no images."""
    if placeholders.START not in text:
        return text
    return "\n".join(filter(None, (piece.strip("\n") for piece in placeholders.pieces(text)[::2])))


def with_parts(text: str, kept: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Split a text into message parts. A placeholder becomes the part in `kept` that it names."""
    by_placeholder = {placeholder_for(part): part for part in kept}
    parts, said = [], ""
    for index, piece in enumerate(placeholders.pieces(text)):
        if index % 2 and piece in by_placeholder:
            parts += [{"type": "text", "text": said.removesuffix("\n")}, by_placeholder[piece]]
            said = ""
        else:  # a line break beside a part is only what joined the two
            said += piece.removeprefix("\n") if parts and not said else piece
    parts.append({"type": "text", "text": said})
    return [part for part in parts if part != {"type": "text", "text": ""}]


def _source(part: dict[str, Any]) -> tuple[str, str]:
    """The URL or path of what a part holds, and its MIME type. Either is "" if there is none."""
    members = {normalize_key(key): value for key, value in part.items() if value}
    mime_type = next((str(members[key]) for key in _MIME_TYPE_KEYS if key in members), "")
    for key in _DATA_KEYS:
        if mime_type and type(members.get(key)) is str:
            data = "".join(members[key].split())
            return f"data:{mime_type};base64,{data}", mime_type
    place = next((members[key] for key in _URL_KEYS if key in members), "")
    if type(place) is dict:
        return _source(place)
    if type(place) is not str:
        return "", ""
    if (bare := _BASE64.fullmatch(place)) and (extension := extension_for(b64decode(bare[1]))):
        mime_type = _MIME_TYPE_OF.get(extension, f"image/{extension[1:]}")
        return f"data:{mime_type};base64,{place}", mime_type
    return place, place[5 : place.find(";")] if place.startswith("data:") else mime_type
