"""Regular rows are split into columns, and others by the `csv` module or by patterns."""

import csv
from itertools import product

import pytest

import goldenspec as gs
from goldenspec.formats.csv import reader as csv_reader
from goldenspec.formats.csv.regular import split_regular
from goldenspec.formats.csv.syntax import syntax_for


@pytest.fixture
def low_field_limit():
    before = csv.field_size_limit(10)
    yield
    csv.field_size_limit(before)


def test_a_cell_over_the_field_limit_is_read_and_the_limit_stays(low_field_limit, monkeypatch):
    monkeypatch.setattr(csv_reader, "split_regular", lambda *_, ended: None)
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


@pytest.mark.parametrize("separator", [b",", b""])
@pytest.mark.parametrize("ended", [True, False])
def test_the_split_into_columns_agrees_with_the_patterns_on_every_short_text(separator, ended):
    syntax, taken = syntax_for(separator), 0
    for length in range(1, 7):
        for data in map(bytes, product(b'a",\r\n', repeat=length)):
            if regular := split_regular(data, syntax, range(1, 9), ended=ended):
                taken += 1
                whole = data[: regular.size]
                assert syntax.whole_rows(whole, ended=True) == regular.size, data
                assert ended or whole.endswith((b"\n", b"\r")), data
                assert not (whole.endswith(b"\r") and data[regular.size :].startswith(b"\n")), data
                rows = [list(map(bytes.decode, row)) for row in zip(*regular.columns, strict=True)]
                assert rows == [syntax.cells(row) for _, row in syntax.rows(whole)], data
    assert taken > 1000


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
def test_regular_rows_end_before_a_cell_that_is_cut_off(ending):
    whole = b'5" pipe,"a ""b"",\r\nc"' + ending + b"d," + ending
    regular = split_regular(whole + b'"e","f\ng', syntax_for(b","), range(2, 3), ended=False)
    assert regular == (len(whole), [[b'5" pipe', b"d"], [b'a "b",\r\nc', b""]], True)
