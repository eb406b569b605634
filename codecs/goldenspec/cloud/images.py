"""The images that a golden's placeholders stand for, as the service's `imagesMapping`.

What is in memory is always sent. A file is opened only if the caller gives its dataset's folder.
"""

import base64
import dataclasses
import mimetypes
import os
from typing import Any

from goldenspec.attachments import Folder, held_image
from goldenspec.core import Location, placeholders
from goldenspec.model import JsonObject
from goldenspec.problems import show

IMAGES_KEY = "imagesMapping"

_STAYS_BEHIND = (
    "stays behind, and the service gets only its path; to send the files, use push --attachments "
    "(attachments= in Python)"
)


def with_images(
    record: JsonObject, folder: Folder | None, at: Location
) -> tuple[JsonObject, JsonObject]:
    """The record with an id for each file that is sent, and its images. `at` is its location."""
    images, ids = own_images(record), dict[str, str]()
    for path, target in placeholders.targets(record):
        written = placeholders.as_written(target)
        if written in images or target in ids or placeholders.is_url(target):
            continue
        if image := held_image(target):
            images[target] = {k: v for k, v in dataclasses.asdict(image).items() if v is not None}
        elif placeholders.is_id(target):
            continue
        elif folder is None:
            at.report_inside("left-behind", 0, path, f"{show(written)} {_STAYS_BEHIND}")
        elif (found := folder.find(target)).file and found.is_from_folder and not found.flaw:
            image = _read_image(found.file)
            ids[target] = image_id = placeholders.id_for(image["dataBase64"])
            images[image_id] = image | {"_id": image_id}
        else:
            reason = found.flaw or "is not found from the dataset's folder"
            message = f"{show(written)} {reason}, so it cannot be sent"
            at.report_inside("invalid-value", 0, path, message)
    sent = placeholders.with_targets(record, lambda t: ids.get(t) or placeholders.as_written(t))
    return sent, images


def _read_image(file: str) -> dict[str, Any]:
    with open(file, "rb") as stream:
        data = base64.b64encode(stream.read()).decode()
    mime_type = mimetypes.guess_type(file)[0] or f"image/{file.rpartition('.')[2].lower()}"
    return {"dataBase64": data, "mimeType": mime_type, "filename": os.path.basename(file)}


def restore_images(record: JsonObject, received: Any) -> None:
    """Give a pulled record the service's images, unless they are just its own."""
    if received and received != own_images(record):
        record[_own_key(record)] = received


def _own_key(record: JsonObject) -> str:
    """A golden that came from one of DeepEval's has its images under that attribute's name."""
    return "images_mapping" if _are_images(record.get("images_mapping")) else IMAGES_KEY


def own_images(record: JsonObject) -> JsonObject:
    images = record.get(_own_key(record), {})
    if not _are_images(images):
        return {}
    # DeepEval matches a pulled image to its placeholder by `_id`, not by its key.
    return {image_id: image | {"_id": image_id} for image_id, image in images.items()}


def _are_images(value: Any) -> bool:
    return isinstance(value, dict) and all(
        isinstance(image, dict) and ("url" in image or "dataBase64" in image)
        for image in value.values()
    )
