"""Nothing is lost in Arrow or Parquet, nor when DuckDB, Polars or pandas writes the file back."""

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import goldenspec as gs
from goldenspec.strategies import datasets, json_values, texts
from support import assert_same, through

# Generated records are meant to look like mistakes.
may_warn = pytest.mark.filterwarnings("ignore::goldenspec.DatasetWarning")

FORMATS = ["json", "jsonl", "csv", "tsv", "parquet", "parquet"]
MARKER = "deepeval_source=s,deepeval_context=c"
SINGLE = [
    gs.Golden("bare"),
    gs.Golden(
        "full",
        expected_output="",
        context=[],
        retrieval_context=["a|b", MARKER, gs.RetrievedContextData("c", "s", extra={"page": 2})],
        tools_called=[
            gs.ToolCall("find", input_parameters={}, output="42", turn=2**53 - 1),
            gs.ToolCall("add", output=42, extra={"extra": None}),
        ],
        token_cost=1,
        input_token_count=7,
        additional_metadata={"a": None, "b": [1, 1.0, True]},
        custom_column_key_values={},
        expectations=gs.Expectations(),
        expected_labels={"one": "a", "list": ["a"], "none": []},
        extra={"extra": '{"a":1}', "goldenspec_exact": {"token_cost": 2}, "n": None},
    ),
    *(gs.Golden("cost", token_cost=cost) for cost in (1.0, 0.0, -0.0, 2**53 + 1, -(10**400))),
]
MULTI = [
    gs.ConversationalGolden("bare", turns=[]),
    gs.ConversationalGolden(
        "full",
        turns=[
            gs.Turn("user", "", latency_ms=5, interrupted=False, mcp_tools_called=[{}]),
            gs.Turn("assistant", "é", latency_ms=5.0, tools_called=[gs.ToolCall("t", output=[])]),
        ],
        persona=gs.Persona(
            "p",
            background_noise=gs.BackgroundNoise("cafe", 1),
            interruption_behavior=gs.InterruptionBehavior(every=3),
        ),
    ),
    gs.ConversationalGolden(
        "range",
        persona=gs.Persona("p", interruption_behavior=gs.InterruptionBehavior(every=[3, 3])),
    ),
]


def with_duckdb(source, target, key):
    with duckdb.connect() as database:
        database.read_parquet(str(source)).filter(f"{key} <> 'drop'").write_parquet(str(target))


def with_polars(source, target, key):
    pl.read_parquet(source).filter(pl.col(key) != "drop").write_parquet(target)


def with_pandas(source, target, key, **options):
    frame = pd.read_parquet(source, **options)
    frame[frame[key] != "drop"].to_parquet(target)


def with_pandas_on_arrow(source, target, key):
    with_pandas(source, target, key, dtype_backend="pyarrow")


TOOLS = [with_duckdb, with_polars, with_pandas, with_pandas_on_arrow]


def filtered_by(tool, dataset, folder):
    kind = type(dataset[0])
    source, target = folder / "source.parquet", folder / "target.parquet"
    gs.save([dataset[0], kind("drop"), *dataset[1:]], source)
    tool(source, target, "input" if kind is gs.Golden else "scenario")
    return gs.load(target)


@may_warn
@given(dataset=datasets())
def test_a_table_and_a_file_read_back_exactly(dataset, tmp_path_factory):
    table = gs.to_arrow(dataset)
    table.validate(full=True)
    assert_same(gs.from_arrow(table), dataset)
    assert_same(gs.from_arrow(table.slice(1)), dataset[1:])

    path = tmp_path_factory.getbasetemp() / "round-trip.parquet"
    gs.save(dataset, path)
    assert_same(gs.load(path), dataset)
    assert [problem for problem in gs.validate(path) if problem.severity == "error"] == []
    assert gs.dumps(gs.load(path), format="parquet") == path.read_bytes()


@may_warn
@given(datasets(), st.lists(st.sampled_from(FORMATS), min_size=2, max_size=5))
def test_any_chain_of_conversions_is_lossless(dataset, chain):
    converted = dataset
    for format in chain:
        converted = gs.from_arrow(gs.to_arrow(through(format, converted)))
    assert gs.dumps(converted, format="jsonl") == gs.dumps(dataset, format="jsonl")


@given(st.lists(st.lists(texts() | st.builds(gs.RetrievedContextData, texts(), texts()))))
def test_chunks_survive(lists):
    dataset = [gs.Golden("q", retrieval_context=items) for items in lists]
    assert_same(through("parquet", dataset), dataset)


@given(st.lists(json_values()))
def test_any_value_survives_as_the_output_of_a_tool(values):
    dataset = [gs.Golden("q", tools_called=[gs.ToolCall("t", output=value)]) for value in values]
    assert_same(through("parquet", dataset), dataset)


@may_warn
@settings(max_examples=settings().max_examples // 2)
@given(dataset=datasets(min_size=1))
def test_any_dataset_survives_a_filter_in_another_tool(dataset, tmp_path_factory):
    for tool in TOOLS:
        assert_same(filtered_by(tool, dataset, tmp_path_factory.getbasetemp()), dataset)


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("dataset", [SINGLE, MULTI, SINGLE[:2], MULTI[:1]])
def test_the_hard_cases_survive_a_filter_in_another_tool(tool, dataset, tmp_path):
    assert_same(filtered_by(tool, dataset, tmp_path), dataset)


@pytest.mark.parametrize("dataset", [SINGLE, MULTI])
def test_results_are_read_straight_from_each_tool(dataset):
    table = gs.to_arrow(dataset)
    batch = table.to_batches()[0]
    results = [duckdb.from_arrow(table), pl.from_arrow(table), table.to_pandas(), table.to_reader()]
    for result in [*results, batch, batch.to_struct_array()]:
        assert_same(gs.from_arrow(result), dataset)


def test_an_edit_to_the_visible_value_wins():
    table = gs.to_arrow([gs.Golden("a", token_cost=1), gs.Golden("b", token_cost=1)])
    change = "* REPLACE (if(input = 'a', 2.5, token_cost) AS token_cost)"
    costs = [golden.token_cost for golden in gs.from_arrow(duckdb.from_arrow(table).select(change))]
    assert_same(costs, [2.5, 1])
    cleared = duckdb.from_arrow(table).select("* REPLACE (NULL AS token_cost)")
    assert gs.from_arrow(cleared) == [gs.Golden("a"), gs.Golden("b")]


def test_an_edit_to_one_label_leaves_the_others_exact():
    table = gs.to_arrow([gs.Golden("q", expected_labels={"a": "x", "b": "y"})])
    (row,) = table.to_pylist()
    row["expected_labels"][0]["value"] = ["x", "z"]
    (golden,) = gs.from_arrow(pa.Table.from_pylist([row], table.schema))
    assert golden.expected_labels == {"a": ["x", "z"], "b": "y"}


def test_some_columns_can_be_chosen_and_others_added():
    columns = "input, tools_called, additional_metadata, extra, goldenspec_exact, 5 AS rank"
    chosen = gs.from_arrow(duckdb.from_arrow(gs.to_arrow(SINGLE)).select(columns))[1]
    assert_same(chosen.tools_called, SINGLE[1].tools_called)
    assert_same(chosen.additional_metadata, SINGLE[1].additional_metadata)
    assert_same(chosen.extra, {"rank": 5, **SINGLE[1].extra})


def test_a_column_that_contradicts_an_unknown_key_is_an_error():
    rows = duckdb.from_arrow(gs.to_arrow([gs.Golden("q", extra={"rank": n}) for n in (5, 6)]))
    with pytest.raises(gs.DatasetError) as error:
        gs.from_arrow(rows.select("*, 5 AS rank"))
    assert [(p.code, p.line, p.path) for p in error.value.problems] == [
        ("duplicate-key", 2, "rank")
    ]


def test_an_unknown_key_can_be_mapped_to_a_field():
    table = gs.to_arrow([gs.Golden("q", extra={"answer": "a"})])
    assert gs.from_arrow(table, columns={"expected_output": "answer"}) == [
        gs.Golden("q", expected_output="a")
    ]


def test_shards_concatenate(tmp_path):
    gs.save(MULTI[:1], tmp_path / "first.parquet")
    empty = gs.to_arrow([], kind=gs.ConversationalGolden)
    shards = [pq.read_table(tmp_path / "first.parquet"), empty, gs.to_arrow(iter(MULTI[1:]))]
    assert_same(gs.from_arrow(pa.concat_tables(shards)), MULTI)
    assert {shard.schema.metadata[b"goldenspec.version"] for shard in shards} == {b"1"}
