"""Stand-ins for an application and a judge that look at images, so that no key is needed."""

import base64
import os

os.environ["DEEPEVAL_TELEMETRY_OPT_OUT"] = "1"

from deepeval.metrics import GEval
from deepeval.models import DeepEvalBaseLLM
from deepeval.test_case import MLLMImage, SingleTurnParams

COLOURS = {"ff0000": "red", "00a000": "green", "ffdc00": "yellow", "0000ff": "blue"}


def colour_in(text):
    """That of the text's first image. Each is a PNG whose palette has one colour."""
    image = next(p for p in MLLMImage.parse_multimodal_string(text) if isinstance(p, MLLMImage))
    return COLOURS[base64.b64decode(image.dataBase64).partition(b"PLTE")[2][:3].hex()]


def old_app(question):
    return f"It is {colour_in(question)}."


def new_app(question):
    """This version has a bug: it takes yellow for green."""
    return old_app(question).replace("yellow", "green")


class Judge(DeepEvalBaseLLM):
    """Gives full marks if the answer names the colour of the image in its prompt."""

    def load_model(self):
        return self

    def get_model_name(self):
        return "scripted"

    def supports_multimodal(self):
        return True

    def generate(self, prompt, schema):
        colour = colour_in(prompt)
        return schema(score=10 * (f"It is {colour}." in prompt), reason=f"The image is {colour}.")

    async def a_generate(self, prompt, schema):
        return self.generate(prompt, schema)


def metric():
    return GEval(
        name="Colour",
        evaluation_steps=["Check that the answer names the image's colour."],
        evaluation_params=[SingleTurnParams.INPUT, SingleTurnParams.ACTUAL_OUTPUT],
        model=Judge(),
    )
