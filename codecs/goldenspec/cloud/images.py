"""The images that a golden's placeholders stand for, as the service's `imagesMapping`.

Only what is already in memory is sent. A path in a dataset is never opened.
"""

import dataclasses
import re
import sys
from typing import Any

from goldenspec.core.json_text import encode
from goldenspec.model import JsonObject

IMAGES_KEY = "imagesMapping"

_PLACEHOLDER = re.compile(r"\[DEEPEVAL:(?:IMAGE|PDF):([^\]\[]*+)\]")


def images_to_send(record: JsonObject) -> JsonObject:
    """The record's own images, and those of its placeholders that DeepEval holds."""
    return _registered_images(record) | _own_images(record)


def restore_images(record: JsonObject, received: Any) -> None:
    """Give a pulled record the service's images, unless they are just its own."""
    if received and received != _own_images(record):
        record[_own_key(record)] = received


def _own_key(record: JsonObject) -> str:
    """A golden that came from one of DeepEval's has its images under that attribute's name."""
    return "images_mapping" if _are_images(record.get("images_mapping")) else IMAGES_KEY


def _own_images(record: JsonObject) -> JsonObject:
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


def _registered_images(record: JsonObject) -> JsonObject:
    """DeepEval registers each MLLMImage as it is made, so there are none until it is imported."""
    module = sys.modules.get("deepeval.test_case.llm_test_case")
    registry = getattr(module, "_MLLM_IMAGE_REGISTRY", None)
    if not registry:
        return {}
    images = {}
    for image_id in _PLACEHOLDER.findall(encode(record).decode()):
        image = registry.get(image_id)
        # If the id is a path, DeepEval opened that file only because some text named it. The
        # user never chose to upload it.
        if image is not None and image.url != image_id:
            fields = dataclasses.asdict(image)
            images[image_id] = {name: value for name, value in fields.items() if value is not None}
    return images
