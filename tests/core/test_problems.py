"""What a problem says, and where it says that it is."""

import io
import json

import pytest

import goldenspec as gs

FORMATS = ("json", "jsonl", "csv")


def problems(text, format, **options):
    data = text.encode() if isinstance(text, str) else text
    return gs.validate(io.BytesIO(data), format=format, **options)


def summary(found):
    return [(problem.line, problem.code, problem.path) for problem in found]


def test_a_problem_prints_as_file_line_code_path_and_message(tmp_path):
    file = tmp_path / "data.csv"
    file.write_text('input,tools_called\n"a\nb",\nc,"[{""name"": true}]"\n')
    [problem] = gs.validate(file)
    expected = f"{file}:4: error[wrong-type] tools_called[0].name: expected text, found true"
    assert str(problem) == expected
    assert (problem.record, problem.severity, problem.column) == (1, "error", 3)


def test_every_problem_is_reported_in_one_run():
    text = '{"input": true, "token_cost": []}\n{broken\n\n[]\n{"name": "x"}\n{"input": "fine"}\n'
    assert summary(problems(text, "jsonl")) == [
        (1, "wrong-type", "input"),
        (1, "wrong-type", "token_cost"),
        (2, "invalid-json", ""),
        (4, "wrong-type", ""),
        (5, "missing-field", "input"),
    ]


def test_records_before_broken_json_are_still_checked():
    text = '[\n{"input": true},\n{"input": "a"}\n{"input": "b"}]'
    assert summary(problems(text, "json")) == [(2, "wrong-type", "input"), (4, "invalid-json", "")]


def test_a_failed_load_raises_every_error_and_no_warning():
    with pytest.raises(gs.DatasetError) as failure:
        gs.loads('{"input": true}\n{"input": "a", "coments": "x"}\n{}', format="jsonl")
    assert [problem.line for problem in failure.value.problems] == [1, 3]
    assert isinstance(failure.value, ValueError)


def test_a_path_names_the_key_of_a_map():
    [problem] = problems('{"input": "a", "custom_column_key_values": {"a.b": []}}', "jsonl")
    assert problem.path == 'custom_column_key_values["a.b"]'


def test_values_are_cut_short_and_cannot_drive_a_terminal():
    record = {"scenario": "s", "turns": [{"role": "\x1b[2J\u202e" + "x" * 999, "content": ""}]}
    [problem] = problems(json.dumps(record), "jsonl")
    assert "\\x1b[2J\\u202e" in str(problem)
    assert len(str(problem)) < 200


@pytest.mark.parametrize(
    ("text", "format"), [("id,my_query\n1,Hi", "csv"), ('{"id": "1", "my_query": "Hi"}', "jsonl")]
)
def test_a_missing_input_lists_the_keys_and_shows_the_map(text, format):
    [problem] = problems(text, format)
    assert '"id" ("1"), "my_query" ("Hi")' in problem.message
    assert "--map input=my_query" in problem.message


def test_a_file_with_another_name_for_input_gets_one_message():
    [problem] = problems('{"text": "Hi"}\n' * 12, "jsonl")
    assert (problem.code, problem.count) == ("missing-field", 1)


def test_the_suggested_map_can_be_pasted_into_a_shell():
    [problem] = problems("User's Question\nHi", "csv")
    assert "--map 'input=User'\\''s Question'" in problem.message


def test_a_misspelt_required_key_is_pointed_out():
    [problem] = problems('{"answer": "b", "imput": "a"}', "jsonl")
    assert "use --map input=imput " in problem.message


def test_a_misspelt_key_warns_once_and_is_kept():
    with pytest.warns(gs.DatasetWarning, match="you meant expected_output") as caught:
        goldens = gs.loads("input,expected_ouput\na,b\nc,d", format="csv")
    assert goldens[1].extra == {"expected_ouput": "d"}
    assert [(w.filename, w.message.problem.line) for w in caught] == [(__file__, 1)]


@pytest.mark.parametrize("key", ["notes", "tags", "source_url", "category"])
def test_another_word_is_no_near_miss(key):
    assert problems(f"input,{key}\na,b", "csv") == []


@pytest.mark.parametrize(
    ("row", "code"),
    [
        ('{"input": true}', "wrong-type"),
        ('{"Input": "a"}', "spelling"),
        ("{oops}", "invalid-json"),
        ('{"input": "a", "name": NaN}', "nan"),
    ],
)
def test_a_cause_that_repeats_is_reported_once(row, code):
    [problem] = problems(f"{row}\n" * 100_000, "jsonl")
    assert (problem.code, problem.count, problem.lines) == (code, 100_000, (1, 2, 3, 4, 5))
    assert problem.message.endswith("(100,000 times, first on lines 1, 2, 3, 4, 5)")


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("format", FORMATS)
def test_lines_stay_right_deep_in_a_file(format, newline):
    goldens = [
        gs.Golden(f"line\nbreak {n} é" + "x" * (n % 90), token_cost=n) for n in range(30_000)
    ]
    goldens[-7].token_cost = 0.125
    data = gs.dumps(goldens, format=format)
    line = data[: data.index(b"0.125")].count(b"\n") + (format != "csv")
    [problem] = problems(data.replace(b"0.125", b"true").replace(b"\n", newline), format)
    assert (problem.code, problem.line, problem.record) == ("wrong-type", line, 29_993)


@pytest.mark.parametrize("name", ["data", "data.txt", "data.gz", "data.xlsx.gz", "json"])
def test_a_format_that_cannot_be_told_is_said_so(name, tmp_path):
    (tmp_path / name).write_text("[]")
    assert [problem.code for problem in gs.validate(tmp_path / name)] == ["unknown-format"]
    with pytest.raises(gs.DatasetError, match="unknown-format"):
        gs.save([], tmp_path / name)


def test_a_header_with_broken_quotes_does_not_pass_for_a_title():
    assert summary(problems('input,"a"b\nx,input\ny,z\n', "csv")) == [(1, "invalid-csv", "")]


def test_json_under_a_csv_name_is_named_as_the_cause():
    [problem] = problems('[\n  {"input": "a"}\n]', "csv")
    assert "looks like JSON" in problem.message


def test_the_default_layout_of_pandas_is_named_as_the_cause():
    [problem] = problems('{"input": {"0": "a", "1": "b"}}', "json")[-1:]
    assert 'orient="records"' in problem.message
