"""The placeholders that stand for images and PDFs in text, such as `[DEEPEVAL:IMAGE:cat.png]`.

What a placeholder holds is its target: a path, a URL, or an id. Nothing here opens a file.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from typing import Any
from urllib.parse import quote, unquote

import msgspec

from goldenspec.model import JsonObject, Model
from goldenspec.problems import Path

START = "[DEEPEVAL:"
MARK = START.encode()  # to search encoded goldens for
# The unknown keys under which a golden has images of its own, by id. DeepEval's object has the
# first, and the service's record the second.
IMAGE_KEYS = ("images_mapping", "imagesMapping")

# It matches what DeepEval does. An unclosed one matches too, so that no text is searched twice.
_PLACEHOLDER = re.compile(r"\[DEEPEVAL:(?:IMAGE|PDF):([^\]\n]*+)(\]?)")
_ID = re.compile(r"[^./\\]*")
_URL = re.compile(r"(?i)https?://|data:")
# An anchored path starts with its dataset's folder. This marks where the folder ends, and the
# system reads it as one slash.
_AFTER_FOLDER = "//./"
_SEARCHED_TOGETHER = 64
_FILE_URL = "file://"
_pack = msgspec.msgpack.Encoder(enc_hook=lambda _: None).encode


def placeholder(target: str, *, is_pdf: bool) -> str:
    return f"{START}{'PDF' if is_pdf else 'IMAGE'}:{target}]"


def can_hold(target: str) -> bool:
    return "]" not in target and "\n" not in target


def escaped(url: str) -> str:
    """The URL without the characters that would end its placeholder."""
    return url.replace("]", "%5D").replace("\n", "%0A")


def is_url(target: str) -> bool:
    return bool(_URL.match(target))


def is_id(target: str) -> bool:
    return bool(_ID.fullmatch(target))


def id_for(contents: str) -> str:
    """An id for an image that a golden holds itself. DeepEval has one table of ids for all."""
    from hashlib import sha256

    return sha256(ascii(contents).encode()).hexdigest()[:32]


def anchored(folder: str, path: str) -> str:
    """A target for the path that works from any working directory. `as_written` undoes it."""
    whole = folder.replace("\\", "/").rstrip("/") + _AFTER_FOLDER + path
    # DeepEval escapes some characters when it puts a list of texts in a prompt.
    quoted = quote(whole, safe="/:", errors="surrogateescape")
    return whole if quoted == whole else _FILE_URL + quoted


def as_written(target: str) -> str:
    """The path that the dataset has for an anchored target. Any other target stays as it is."""
    _, found, path = target.partition(_AFTER_FOLDER)
    if not found or is_url(target):
        return target
    return unquote(path) if target.startswith(_FILE_URL) else path


def folder_in(target: str) -> str | None:
    """The dataset's folder, if the target is an anchored one."""
    folder, found, _ = target.partition(_AFTER_FOLDER)
    if not found or is_url(target):
        return None
    return unquote(folder.removeprefix(_FILE_URL)) if target.startswith(_FILE_URL) else folder


def is_in(data: bytes) -> bool:
    return data.rfind(MARK) >= 0  # measured to be three times as fast as `in`


def rows_with_any(goldens: Sequence[Any]) -> list[int]:
    """The rows that may have a placeholder. Most datasets have none, so it searches in blocks."""
    rows: list[int] = []
    for start in range(0, len(goldens), _SEARCHED_TOGETHER):
        if _may_have_any(some := goldens[start : start + _SEARCHED_TOGETHER]):
            rows += (row for row, golden in enumerate(some, start) if _may_have_any(golden))
    return rows


def _may_have_any(value: Any) -> bool:
    try:
        return is_in(_pack(value))
    except RecursionError:  # whatever takes such a golden refuses it
        return False
    except (TypeError, ValueError, OverflowError):
        return True


def targets(value: Any, path: Path = ()) -> Iterator[tuple[Path, str]]:
    """The target of each placeholder at any depth of a value, keys included, with its path."""
    if isinstance(value, str):
        yield from ((path, target) for target, end in _PLACEHOLDER.findall(value) if end)
        return
    for key, part in _parts(value):
        if type(key) is str and START in key:
            yield from targets(key, path)
        is_extra = key == "extra" and isinstance(value, Model)
        yield from targets(part, path if is_extra else (*path, key))


def texts(value: Any) -> Iterator[str]:
    """Each text at any depth of a value that may have a placeholder."""
    for _, part in _parts(value):
        if isinstance(part, str):
            yield part
        else:
            yield from texts(part)


def with_texts(value: Any, new_text: Callable[[str], str]) -> Any:
    """The value with those texts replaced. What holds a replaced text is copied."""
    if isinstance(value, str):
        return new_text(value)
    changed = value
    for key, part in _parts(value):
        if (new := with_texts(part, new_text)) is not part:
            changed = copy(value) if changed is value else changed
            if isinstance(value, Model):
                msgspec.structs.force_setattr(changed, key, new)
            else:
                changed[key] = new
    return changed


def with_targets(value: Any, new_target: Callable[[str], str]) -> Any:
    """The value with new targets in its texts."""

    def retarget(match: re.Match[str]) -> str:
        return f"{match[0][: match.start(1) - match.start()]}{new_target(match[1])}]"

    return with_texts(value, lambda text: _replaced(text, retarget))


def pieces(text: str) -> list[str]:
    """The text, cut before and after each placeholder. The placeholders have the odd indexes."""
    cuts = [cut for match in _PLACEHOLDER.finditer(text) if match[2] for cut in match.span()]
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]


def as_names(text: str) -> str:
    """The text with a file's name for each placeholder, which is the same in every process."""

    def name(match: re.Match[str]) -> str:
        target = as_written(match[1])
        is_nameless = is_id(target) or target.startswith("data:")
        return "image" if is_nameless else re.split(r"[/\\]", target.partition("?")[0])[-1]

    return _replaced(text, name)


def own_images(extra: JsonObject) -> dict[str, JsonObject]:
    """The images that a golden has among its unknown keys, by id."""
    mappings = (extra.get(key) for key in IMAGE_KEYS)
    pairs = (pair for each in mappings if isinstance(each, dict) for pair in each.items())
    return {image_id: image for image_id, image in pairs if isinstance(image, dict)}


def own_paths(extra: JsonObject) -> list[str]:
    """The paths of the golden's own images that have no data, but a file as their `url`."""
    urls = (each.get("url") for each in own_images(extra).values() if not each.get("dataBase64"))
    return [url for url in urls if type(url) is str and not is_url(url)]


def _replaced(text: str, replace: Callable[[re.Match[str]], str]) -> str:
    new = _PLACEHOLDER.sub(lambda match: replace(match) if match[2] else match[0], text)
    return text if new == text else new


def _parts(value: Any) -> list[tuple[Any, Any]]:
    """The parts of an object or a list that may hold a placeholder, each with its key or index."""
    pairs: Any = ()
    if isinstance(value, Model):
        pairs = zip(value.__struct_fields__, msgspec.structs.astuple(value), strict=True)
    elif isinstance(value, dict | list):
        pairs = value.items() if isinstance(value, dict) else enumerate(value)
    return [
        (key, part)
        for key, part in pairs
        if (part is not None and (type(part) is not str or START in part)) or START in str(key)
    ]
