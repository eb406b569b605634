import hashlib
import io

import pytest
from hypothesis import given

import goldenspec as gs
from goldenspec import strategies
from goldenspec.formats import FORMATS

GOLDENS = [
    gs.Golden("a", context=["b"], extra={"y": 1, "x": {"q": 1.0, "p": None}}),
    gs.Golden("c"),
]


@pytest.mark.parametrize("format", FORMATS)
def test_it_is_that_of_the_sorted_lines_in_every_format(format):
    lines = b'{"context":["b"],"input":"a","x":{"p":null,"q":1.0},"y":1}\n{"input":"c"}\n'
    file = io.BytesIO(gs.dumps(GOLDENS, format=format))
    assert gs.fingerprint(file, format=format) == hashlib.sha256(lines).hexdigest()


def test_the_order_of_records_and_the_types_of_values_count():
    others = [
        GOLDENS[::-1],
        GOLDENS[:1],
        *([gs.Golden("a", extra={"n": n})] for n in (1, 1.0, True)),
    ]
    assert len(set(map(gs.fingerprint, [GOLDENS, *others]))) == 6


def test_a_subclass_has_the_fingerprint_of_its_file():
    class Ticket(gs.Golden):
        priority: int | None = None

    plain = gs.Golden("a", extra={"priority": 2})
    assert gs.fingerprint([Ticket("a", priority=2)]) == gs.fingerprint([plain])


@given(strategies.datasets())
@pytest.mark.filterwarnings("ignore::goldenspec.DatasetWarning")
def test_saving_keeps_it(goldens):
    file = io.BytesIO(gs.dumps(goldens, format="csv"))
    assert gs.fingerprint(file, format="csv") == gs.fingerprint(goldens)


def test_a_dataset_with_an_error_has_none():
    with pytest.raises(gs.DatasetError):
        gs.fingerprint(io.BytesIO(b'{"input": "a"}\n{}\n'), format="jsonl")


def test_stats_gives_it_too():
    assert gs.stats(GOLDENS * 3000).fingerprint == gs.fingerprint(GOLDENS * 3000)
