"""Which fields of each kind say what a golden asks, and what should come of it."""

from typing import NamedTuple

from goldenspec.core.shapes import MULTI_TURN, SINGLE_TURN, object_shape
from goldenspec.model import AnyGolden


class Roles(NamedTuple):
    question: str
    answer: str


ROLES = {
    SINGLE_TURN: Roles("input", "expected_output"),
    MULTI_TURN: Roles("scenario", "expected_outcome"),
}


def question_field(golden: AnyGolden) -> str:
    return ROLES[object_shape(type(golden))].question


def question_of(golden: AnyGolden) -> str:
    question: str = getattr(golden, question_field(golden))
    return question
