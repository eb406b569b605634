"""Small CSV blocks are split by the `csv` module, whose field limit the process shares."""

import csv
from itertools import product

import pytest

import goldenspec as gs
from goldenspec.formats.csv.syntax import syntax_for


@pytest.fixture
def low_field_limit():
    before = csv.field_size_limit(10)
    yield
    csv.field_size_limit(before)


def test_a_cell_over_the_field_limit_is_read_and_the_limit_stays(low_field_limit):
    goldens = [gs.Golden('a "long" cell,\r\nover ten characters', name="b")]
    assert gs.loads(gs.dumps(goldens, format="csv"), format="csv") == goldens
    assert csv.field_size_limit() == 10


@pytest.mark.parametrize("separator", [b",", b" ", b""])
def test_the_csv_module_splits_as_the_patterns_do(separator):
    """The patterns locate the rows that the module splits, so the two must agree."""
    syntax = syntax_for(separator)
    for pieces in product([b'"', b",", b" ", b"\r", b"\n", b"\0", b"\xe2"], repeat=5):
        data = b"\n" + b"".join(pieces)  # a short first line selects the module
        valid = data[: syntax.whole_rows(data, ended=True)]
        assert syntax.split(valid) == [syntax.cells(row) for _, row in syntax.rows(valid)], data
