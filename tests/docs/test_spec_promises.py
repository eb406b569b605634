"""What SPEC.md says of floats, long integers and users' keys is true of our codecs."""

import math
import re
import struct
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

import goldenspec as gs
from goldenspec.core.shapes import normalize_key
from goldenspec.model import DEEPEVAL_KEYS
from pages import page
from support import model_types

FORMATS = ["json", "jsonl", "csv"]


def spelled_by_the_rule(number):
    """write.float, on the digits that Python's own algorithm finds."""
    sign = "-" if math.copysign(1, number) < 0 else ""
    size = Decimal(repr(abs(number))).normalize()
    if size == 0 or Decimal("0.00001") <= size < Decimal("1e16"):
        whole, _, fraction = f"{size:f}".partition(".")
        return f"{sign}{whole}.{fraction or 0}"
    first, *others = map(str, size.as_tuple().digits)
    return f"{sign}{first}{'.' if others else ''}{''.join(others)}e{size.adjusted()}"


def assert_written_by_the_rule(numbers):
    goldens = [gs.Golden(input="", token_cost=number, extra={"x": number}) for number in numbers]
    expected = [spelled_by_the_rule(number) for number in numbers for _ in range(2)]
    for format in FORMATS:
        text = gs.dumps(goldens, format=format).decode()
        assert re.findall(r"-?[0-9][0-9.eE+-]*", text) == expected


ANY_BITS = st.binary(min_size=8, max_size=8).map(lambda bits: struct.unpack("d", bits)[0])


@given(st.lists((st.floats() | ANY_BITS).filter(math.isfinite)))
def test_any_float_is_written_by_the_rule(numbers):
    assert_written_by_the_rule(numbers)


def test_floats_around_each_power_are_written_by_the_rule():
    powers = [float(f"1e{n}") for n in range(-323, 309)] + [2.0**n for n in range(-1074, 1024)]
    around = [math.nextafter(power, way) for power in powers for way in (0, power, math.inf)]
    assert_written_by_the_rule(around + [-number for number in around])


def test_the_examples_of_floats_follow_the_rule():
    rows = re.search(r"\| Magnitude .*?\n\n", page("SPEC.md"), re.DOTALL)[0].strip().splitlines()
    examples = [text for row in rows for text in re.findall("`(.*?)`", row.split("|")[3])]
    assert examples
    assert [spelled_by_the_rule(float(text)) for text in examples] == examples


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("number", [10**4300, -(10**4299)], ids=["positive", "negative"])
def test_an_integer_of_4301_characters_is_unwritable(number, format):
    with pytest.raises(gs.DatasetError) as refusal:
        gs.dumps([gs.Golden(input="Hi", extra={"tag": number})], format=format)
    assert [problem.code for problem in refusal.value.problems] == ["unwritable"]


def test_no_key_of_a_user_can_be_a_spelling_of_a_field():
    names = [field.name for model in model_types().values() for field in model.fields]
    names += [key for keys in DEEPEVAL_KEYS.values() for key in keys.values()]
    assert [name for name in names if normalize_key(name).startswith("x")] == []
