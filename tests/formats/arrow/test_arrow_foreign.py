"""Tables that other tools made."""

import datetime as dt
import io
import uuid
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import goldenspec as gs
from support import assert_same

TEXTS = ["a", None, "é"]
LISTS = [["a", "b"], None, ["c", "d"]]
NAIVE = dt.datetime(2024, 1, 2, 3, 4, 5)


def table(**columns):
    size = len(next(iter(columns.values())))
    return pa.table({"input": ["q"] * size, **columns})


def parquet(data):
    file = io.BytesIO()
    pq.write_table(data, file)
    return io.BytesIO(file.getvalue())


def errors(data, **options):
    with pytest.raises(gs.DatasetError) as error:
        gs.from_arrow(data, **options)
    return [(problem.code, problem.line, problem.path) for problem in error.value.problems]


@pytest.mark.parametrize(
    "column",
    [
        pa.array(TEXTS, pa.large_string()),
        pa.array(TEXTS, pa.string_view()),
        pa.array(TEXTS, pa.binary()),
        pa.array(TEXTS).dictionary_encode(),
        pa.DictionaryArray.from_arrays([0, None, 1], pa.array(["a", "é"], pa.string_view())),
        pc.run_end_encode(pa.array(TEXTS)),
        pa.chunked_array([TEXTS[:1], [], TEXTS[1:]], pa.string()),
    ],
    ids=lambda column: str(column.type),
)
def test_every_kind_of_string(column):
    assert [golden.name for golden in gs.from_arrow(table(name=column))] == TEXTS
    assert [golden.name for golden in gs.from_arrow(table(name=column).slice(1))] == TEXTS[1:]


@pytest.mark.parametrize(
    "kind",
    [
        pa.list_(pa.string()),
        pa.large_list(pa.string_view()),
        pa.list_(pa.string(), 2),
        pa.list_view(pa.string()),
        pa.large_list_view(pa.string()),
    ],
    ids=str,
)
def test_every_kind_of_list(kind):
    data = table(context=pa.array(LISTS, kind), retrieval_context=pa.array(LISTS, kind))
    expected = [gs.Golden("q", context=items, retrieval_context=items) for items in LISTS]
    assert gs.from_arrow(data) == expected
    assert gs.from_arrow(data.slice(1)) == expected[1:]


@pytest.mark.parametrize(
    ("column", "value"),
    [
        (pa.array([2**64 - 1], pa.uint64()), 2**64 - 1),
        (pa.array([0.1], pa.float32()), 0.1),
        (pa.array([0.5]).cast(pa.float16()), 0.5),
        (pa.array([Decimal("1.50")]), 1.5),
        (pa.array([Decimal(10**30)]), 10**30),
        (pa.array([Decimal("0.12345678901234567890")]), "0.12345678901234567890"),
        (pa.array([NAIVE]), "2024-01-02T03:04:05"),
        (pa.array([NAIVE], pa.timestamp("ms", "UTC")), "2024-01-02T03:04:05Z"),
        (pa.array([5], pa.timestamp("ns", "+05:30")), "1970-01-01T05:30:00.000000005+05:30"),
        (pa.array([NAIVE.date()]), "2024-01-02"),
        (pa.array([NAIVE.time()]), "03:04:05"),
        (pa.array([-dt.timedelta(minutes=2)]), "-PT120S"),
        (pa.array([1500], pa.duration("ms")), "PT1.500S"),
        (pa.array([uuid.UUID(int=1).bytes], pa.uuid()), str(uuid.UUID(int=1))),
        (pa.array([1], pa.bool8()), True),
        (pa.array(['{"a": [null]}'], pa.json_()), {"a": [None]}),
        (pa.array([["1"], None]).cast(pa.list_(pa.json_()))[:1], [1]),
        (pa.array([[(1, None)]], pa.map_(pa.int8(), pa.string())), {"1": None}),
        (pa.array([[{"key": "k", "value": 1}]]), [{"key": "k", "value": 1}]),
        (pa.array([{"a": 1, "b": None, "c": [None, {}]}]), {"a": 1, "c": [None, {}]}),
    ],
    ids=lambda value: str(getattr(value, "type", "")),
)
def test_an_unknown_column_is_kept_as_json(column, value):
    (golden,) = gs.from_arrow(table(other=column))
    assert_same(golden.extra, {"other": value})


@pytest.mark.parametrize(
    ("column", "code", "path"),
    [
        (pa.array([b"ok", b"\xff"]), "invalid-encoding", "other"),
        (pa.array([b"ok", b"\xff"]).view(pa.string()), "invalid-encoding", "other"),
        (pa.array([[1.0], [2.0, float("inf")]]), "invalid-value", "other[1]"),
        (pa.array([0, 2**62], pa.timestamp("s")), "invalid-value", "other"),
        (pa.array([None, 0], pa.timestamp("s", "No/Where")), "invalid-value", "other"),
        (pa.array([None, (1, 2, 3)], pa.month_day_nano_interval()), "wrong-type", "other"),
        (pa.array(pd.Series([None, "2024-01"], dtype="period[M]")), "wrong-type", "other"),
        (pa.array(["1", "{"], pa.json_()), "invalid-json", "other"),
        (
            pa.array([[], [("k", 1), ("k", 2)]], pa.map_(pa.string(), pa.int8())),
            "duplicate-key",
            "other.k",
        ),
        (
            pa.StructArray.from_arrays([[1, 1], [2, 2]], ["k", "k"], mask=pa.array([True, False])),
            "duplicate-key",
            "other.k",
        ),
    ],
)
def test_what_json_cannot_hold_is_a_located_error(column, code, path):
    assert errors(table(other=column)) == [(code, 2, path)]


def test_sparks_timestamps_do_not_wrap_around(tmp_path):
    path = tmp_path / "spark.parquet"
    data = table(until=[dt.datetime(9999, 12, 31)])
    pq.write_table(data, path, use_deprecated_int96_timestamps=True, store_schema=False)
    assert gs.load(path)[0].extra == {"until": "9999-12-31T00:00:00"}


def test_a_union_is_refused():
    assert errors(duckdb.sql("SELECT 'q' AS input, union_value(n := 1) AS u")) == [
        ("wrong-type", 1, "u")
    ]


def test_nesting_has_its_limit():
    column = pa.array([1])
    for _ in range(127):
        column = pa.ListArray.from_arrays([0, 1], column)
    assert len(gs.from_arrow(table(deep=column))) == 1
    assert errors(table(deep=pa.ListArray.from_arrays([0, 1], column)))[0][:2] == ("too-deep", 1)


def test_structs_and_maps_fill_the_fields():
    rows = duckdb.sql("""
        SELECT 'q' AS "Input", 1.10 AS expected_output, 0.25 AS token_cost, 7 AS id,
            {'topic': 'fees', 'score': 0.5} AS additional_metadata,
            MAP {'team': 'a'} AS custom_column_key_values,
            MAP {'tone': ['calm']} AS expected_labels,
            [{'name': 'find', 'inputParameters': {'n': 1}, 'output': '42', 'ms': 3}]
                AS tools_called,
            ['find'] AS expected_tools, ['a', 'b'] AS context,
            ['deepeval_source=s,deepeval_context=c'] AS retrieval_context
    """)
    expected = gs.Golden(
        "q",
        expected_output="1.10",
        token_cost=0.25,
        id="7",
        additional_metadata={"topic": "fees", "score": 0.5},
        custom_column_key_values={"team": "a"},
        expected_labels={"tone": ["calm"]},
        tools_called=[gs.ToolCall("find", input_parameters={"n": 1}, output="42", extra={"ms": 3})],
        expected_tools=[gs.ToolCall("find")],
        context=["a", "b"],
        retrieval_context=[gs.RetrievedContextData("c", "s")],
    )
    assert_same(gs.from_arrow(rows), [expected])


@pytest.mark.parametrize("value", ["note", '{"input":"other"}', 5, {"a": 1}])
def test_a_column_or_member_called_extra_is_an_unknown_key(value):
    data = table(extra=[value], tools_called=[[{"name": "t", "extra": value}]])
    tool = gs.ToolCall("t", extra={"extra": value})
    expected = [gs.Golden("q", tools_called=[tool], extra={"extra": value})]
    assert_same(gs.from_arrow(data), expected)
    assert_same(gs.from_arrow(gs.to_arrow(expected)), expected)


def test_a_chunk_with_a_note_called_extra_keeps_it():
    data = table(retrieval_context=[[{"context": "c", "source": "s", "extra": "note"}]])
    (chunk,) = gs.from_arrow(data)[0].retrieval_context
    assert chunk == gs.RetrievedContextData("c", "s", extra={"extra": "note"})


def test_conversations_from_polars():
    frame = pl.DataFrame(
        {"scenario": ["s"], "turns": [[{"role": "User", "content": "Hi"}]], "tag": ["t"]},
        schema_overrides={"tag": pl.Categorical},
    )
    turns = [gs.Turn("user", "Hi")]
    assert gs.from_arrow(frame) == [gs.ConversationalGolden("s", turns=turns, extra={"tag": "t"})]


def test_columns_can_be_mapped():
    data = pa.table({"question": ["q"], "answer": [{"text": "a"}], "price": [Decimal("1.10")]})
    assert gs.from_arrow(data)[0].expected_output == "a"
    names = {"input": "question", "expected_output": "answer.text", "comments": "price"}
    extra = {"answer": {"text": "a"}}
    expected = [gs.Golden("q", expected_output="a", comments="1.10", extra=extra)]
    assert gs.from_arrow(data, columns=names) == expected
    assert gs.load(parquet(data), format="parquet", columns=names) == expected
    with pytest.warns(gs.DatasetWarning, match="unused-map"):
        gs.from_arrow(data, columns={**names, "name": "title"})


def test_the_row_numbers_of_pandas_are_left_out_but_any_other_index_is_kept():
    frame = pd.DataFrame({"input": list("abc"), "input_token_count": [1, None, 3]}, index=[0, 5, 6])
    expected = [gs.Golden(text, input_token_count=n) for text, n in [("a", 1), ("b", None)]]
    assert_same(gs.from_arrow(frame)[:2], expected)
    (warning,) = gs.validate(io.BytesIO(frame.to_parquet()), format="parquet")
    assert (warning.code, warning.severity) == ("outside-data", "warning")
    assert gs.from_arrow(frame.set_axis(list("xyz")))[0].extra == {"__index_level_0__": "x"}
    assert gs.from_arrow(frame.rename_axis("row"))[1].extra == {"row": 5}


def test_nan_is_absent_with_a_warning():
    with pytest.warns(gs.DatasetWarning, match=r":2: warning\[nan\] token_cost"):
        goldens = gs.from_arrow(table(token_cost=[0.5, float("nan")]))
    assert [golden.token_cost for golden in goldens] == [0.5, None]


def test_problems_are_located_by_row_deep_into_the_data():
    turns = [[{"role": "user", "content": "Hi"}]] * 5000
    turns[4500] = [*turns[0], {"role": "robot", "content": None}]
    data = pa.table({"scenario": ["s"] * 5000, "turns": turns})
    expected = [
        ("invalid-value", 4501, "turns[1].role"),
        ("missing-field", 4501, "turns[1].content"),
    ]
    assert errors(data) == expected
    problems = gs.validate(parquet(data), format="parquet")
    assert [(p.code, p.line, p.path) for p in problems] == expected
    assert {problem.record for problem in problems} == {4500}


def test_the_record_rules_hold():
    assert errors(pa.table({"input": ["q", None]})) == [("missing-field", 2, "input")]
    assert errors(table(context=[["a"], [None]])) == [("wrong-type", 2, "context[0]")]
    assert errors(table(input_token_count=[1.0, 1.5])) == [("wrong-type", 2, "input_token_count")]
    assert errors(table(scenario=[None, "s"])) == [("mixed-kinds", 2, "")]


@pytest.mark.parametrize("second", ["input", "Input"])
def test_two_columns_for_one_key_are_an_error(second):
    data = pa.table([["a"], ["b"]], names=["input", second])
    assert errors(data) == [("duplicate-column", None, "")]
    assert [p.code for p in gs.validate(parquet(data), format="parquet")] == ["duplicate-column"]


def test_broken_json_in_our_layout_is_located():
    data = gs.to_arrow([gs.Golden("q")] * 2)
    data = data.set_column(data.schema.get_field_index("extra"), "extra", [['{"a":1,"a":2}', "{"]])
    problems = gs.validate(parquet(data), format="parquet")
    assert [(p.code, p.line) for p in problems] == [("duplicate-key", 1), ("invalid-json", 2)]


def test_a_newer_version_is_refused():
    data = gs.to_arrow([gs.Golden("q")]).replace_schema_metadata({"goldenspec.version": "2"})
    for read in (lambda: gs.from_arrow(data), lambda: gs.load(parquet(data), format="parquet")):
        with pytest.raises(gs.DatasetError, match=r'invalid-file.* version "2".*upgrade'):
            read()


def test_what_is_no_table_is_refused():
    with pytest.raises(TypeError, match="expected an Arrow table"):
        gs.from_arrow([{"input": "q"}])
    for data in (pa.array([1]), pl.Series(["q"]), pd.DataFrame({"input": ["q", 1.5, {}]})):
        assert errors(data) == [("wrong-type", None, "")]


def test_no_rows_are_no_goldens():
    assert gs.from_arrow(pa.table({})) == gs.from_arrow(gs.to_arrow([])) == []
