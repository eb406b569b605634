"""Ways in which msgspec and CSV parsers would silently change data."""

import csv
import io
import sys

import pytest

import goldenspec as gs

FILLER = "filler,row\n" * 2000
ROWS = 2000


def load_csv(rows):
    return gs.loads(f"input,name\n{FILLER}{rows}{FILLER}", format="csv")[ROWS:-ROWS]


def first_error(data, format):
    problem = gs.validate(io.BytesIO(data), format=format)[0]
    return problem.code, problem.line


def test_no_type_is_inferred():
    goldens = gs.loads("input,name\n" + '"007",N/A\n' * 2000, format="csv")
    assert goldens == [gs.Golden("007", name="N/A")] * 2000


@pytest.mark.parametrize("later", ["", 'c,"d"\n', 'c,d"\ne,"f"g\n'])
def test_an_unclosed_quote_does_not_swallow_rows(later):
    data = f'input,name\n{FILLER}a,"b\n{FILLER}{later}'.encode()
    line = ROWS * 2 + 4 if later.startswith('c,d"') else ROWS + 2
    assert first_error(data, "csv") == ("invalid-csv", line)


def test_a_bare_quote_is_text():
    assert load_csv('a 5" nail,say "hi"\n') == [gs.Golden('a 5" nail', name='say "hi"')]


def test_a_cell_may_be_larger_than_any_block_or_field_limit():
    limit, text = csv.field_size_limit(), "line\n" * 600_000
    assert load_csv(f'"{text}",x\n') == [gs.Golden(text, name="x")]
    assert csv.field_size_limit() == limit


def test_a_byte_order_mark_that_starts_a_cell_is_text():
    goldens = [gs.Golden("\ufeffa", name="b")] * 100_000
    assert gs.loads(gs.dumps(goldens, format="csv"), format="csv") == goldens


def test_nul_and_unit_separator_are_text():
    goldens = [gs.Golden("a\0b, \x1f")] * 2000
    assert gs.loads(gs.dumps(goldens, format="csv"), format="csv") == goldens


def test_a_record_whose_only_cell_is_blank_is_kept():
    goldens = [gs.Golden("")] * 2000
    assert gs.loads(gs.dumps(goldens, format="csv"), format="csv") == goldens


def test_bad_utf8_in_a_large_table_has_its_line():
    data = f"input,name\n{FILLER}".encode() + b"caf\xe9,x\n" + FILLER.encode()
    assert first_error(data, "csv") == ("invalid-encoding", ROWS + 2)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (b'"[{""name"": ""caf\xe9""}]"', "invalid-encoding"),
        (b'"[{""name"": ""a"", ""name"": ""b""}]"', "duplicate-key"),
        (b'"[{""name"": true}]"', "wrong-type"),
        (b"[oops", "invalid-json"),
        (b'"[{""name"": 1.50}]"', [gs.ToolCall("1.50")]),
        (b"'-a;b", [gs.ToolCall("-a"), gs.ToolCall("b")]),
    ],
)
def test_tool_cells_deep_in_a_table_follow_the_same_rules(cell, expected):
    filler = b'%s,"[{""name"": ""t""}]"\n' % (b"x" * 999) * 2000
    data = b"input,tools_called\n" + filler + b"a," + cell + b"\n" + filler
    if isinstance(expected, str):
        assert first_error(data, "csv") == (expected, 2002)
    else:
        assert gs.loads(data, format="csv")[2000].tools_called == expected


def test_blank_rows_do_not_shift_lines():
    data = f"input,name\n{FILLER}\n,\n\n,no input\n{FILLER}".encode()
    assert first_error(data, "csv") == ("missing-field", ROWS + 5)


def test_two_objects_on_a_line_are_not_offset_by_one_over_two():
    data = b'{"input":"a"}\n{"input":"b"}{"input":"c"}\n{"input":\n"d"}\n'
    assert first_error(data, "jsonl") == ("invalid-json", 2)


def test_unicode_line_separators_do_not_end_a_line():
    text = "a\u2028b\x85c\x0bd"
    assert (
        gs.loads(gs.dumps([gs.Golden(text)] * 2, format="jsonl"), format="jsonl")[1].input == text
    )


def test_a_lone_surrogate_is_not_called_truncation():
    [problem] = gs.validate(io.BytesIO(b'[{"name": "a",\n"input": "\\ud800"}]'), format="json")
    assert problem.line == 2
    assert "surrogate" in problem.message


@pytest.mark.parametrize(
    "record",
    [
        rb'{"input": "a", "input": "\u003a"}',
        rb'{"input": "a", "\u0069nput": "b"}',
        rb'{"input": "a", "name": null, "name": null}',
        rb'{"input": "a", "additional_metadata": {"k": null, "k": null}}',
    ],
)
def test_a_repeated_key_is_found_however_it_hides(record):
    assert first_error(b'{"input": "a"}\n' + record, "jsonl") == ("duplicate-key", 2)


def test_a_value_equal_to_deepevals_default_is_kept_and_an_absent_one_is_not_made_up():
    for noise in ({"audio": "a.wav", "volume": 0.3}, {"audio": "a.wav"}):
        persona = {"characteristics": "c", "background_noise": noise}
        assert gs.to_dict(gs.from_dict({"scenario": "s", "persona": persona}))["persona"] == persona


@pytest.mark.parametrize("value", ["{}", '{"a": 1}'])
def test_a_key_named_extra_is_an_unknown_key(value):
    [golden] = gs.loads(f'{{"input": "a", "extra": {value}}}', format="jsonl")
    assert list(golden.extra) == ["extra"]


def test_an_escaped_marker_is_still_a_marker():
    text = r'{"input": "a", "retrieval_context": ["\u0064eepeval_source=s,deepeval_context=c"]}'
    chunks = gs.loads(text, format="jsonl")[0].retrieval_context
    assert chunks == [gs.RetrievedContextData("c", "s")]


def test_the_recursion_limit_is_left_alone():
    limit = sys.getrecursionlimit()
    assert first_error(b'{"input": "a", "k": ' + b"[" * 99_999, "jsonl") == ("too-deep", 1)
    assert sys.getrecursionlimit() == limit
