"""Each field has a valid core case and a wrong-type one, at every place where it can occur."""

import io
import re

import pytest

import goldenspec as gs
from goldenspec.conformance.cases import load_cases, select
from goldenspec.core.shapes import MULTI_TURN, SINGLE_TURN, AnyValue, Chunk, ListOf, Object

READS = select(load_cases(), level=["core"], operation=["read"], format=["jsonl"])
KINDS = pytest.mark.parametrize("kind", [SINGLE_TURN, MULTI_TURN], ids=["single", "multi"])


def places(shape, prefix=""):
    """Each field's path, such as `turns.tools_called.name`, with its shape."""
    match shape:
        case ListOf(item=inner) | Chunk(sourced=inner):
            yield from places(inner, prefix)
        case Object(fields=fields):
            for name, field in fields.items():
                yield prefix + name, field.shape
                yield from places(field.shape, f"{prefix}{name}.")


def paths(value, prefix=""):
    if isinstance(value, list):
        for item in value:
            yield from paths(item, prefix)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield prefix + key
            yield from paths(item, f"{prefix}{key}.")


def cases_of(kind):
    return [case for case in READS if (b'"scenario"' in case.input) == (kind is MULTI_TURN)]


@KINDS
def test_every_field_has_a_valid_case(kind):
    covered = {path for case in cases_of(kind) for path in paths(case.expect.records)}
    assert {path for path, _ in places(kind)} - covered == set()


@KINDS
def test_every_field_has_a_wrong_type_case(kind):
    covered = set()
    for case in cases_of(kind):
        if case.expect.error and case.expect.error.code == "wrong-type":
            problems = gs.validate(io.BytesIO(case.input), format="jsonl", layout="goldenspec")
            covered.add(re.sub(r"\[\d+\]\.", ".", problems[0].path or ""))
    typed = {path for path, shape in places(kind) if not isinstance(shape, AnyValue)}
    assert typed - covered == set()
