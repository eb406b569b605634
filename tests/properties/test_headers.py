"""No header that is written may be read as another one."""

from itertools import product

import pytest
from hypothesis import find, settings

import goldenspec as gs
from goldenspec import strategies
from goldenspec.core.shapes import KINDS, field_named
from support import assert_same

pytestmark = pytest.mark.filterwarnings("ignore::goldenspec.DatasetWarning")

PADDING = ("", " ", "  ", "\t", "\n", "\xa0", "\ufeff", "-", "'", "'=", '"', ",", ";", ":json")
KINDS_AND_NAMES = [(gs.Golden, "Turns"), (gs.Golden, "a"), (gs.ConversationalGolden, "input")]


@pytest.mark.parametrize("format", ["csv", "tsv", "xlsx"])
@pytest.mark.parametrize(("kind", "name"), KINDS_AND_NAMES)
def test_a_padded_key_reads_back(format, kind, name):
    for before, after in product(PADDING, ("", " ")):
        for key in (before + name + after, after + name + before):
            goldens = [kind("q", extra={key: " x", " b": "y"})]
            assert_same(gs.loads(gs.dumps(goldens, format=format), format=format), goldens)


def test_a_key_that_looks_like_a_spaced_field_is_headed_as_json():
    data = gs.dumps([gs.Golden("q", extra={" turns": "x", " a": "y"})], format="csv")
    assert data == b'input, turns:json, a\nq,"""x""",y\n'


def test_the_strategies_reach_such_a_header():
    def looks_spaced(golden):
        _, *keys = gs.to_dict(golden)
        names_a_field = any(field_named(kind, key) for key in keys for kind in KINDS)
        return names_a_field and all(key.startswith(" ") for key in keys)

    quick = settings(max_examples=200, phases=["generate"], derandomize=True, database=None)
    assert looks_spaced(find(strategies.goldens(), looks_spaced, settings=quick))
