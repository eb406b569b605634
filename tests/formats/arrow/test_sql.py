"""DuckDB can query each part of a Parquet file, and write a dataset back."""

import duckdb
import pytest

import goldenspec as gs
from support import assert_same

CHUNKS = [gs.RetrievedContextData("2% abroad", "fees.md"), "None at home"]
TOOLS = [gs.ToolCall("book", input_parameters={"seats": 4})]
GOLDENS = [
    gs.Golden("Fees?", retrieval_context=CHUNKS, token_cost=1, extra={"weight": 2}),
    gs.Golden("Book a table", tools_called=TOOLS, token_cost=2.5),
]


@pytest.fixture
def query(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gs.save(GOLDENS, "a.parquet")
    with duckdb.connect() as database:
        yield lambda sql: database.execute(sql).fetchall()


def test_chunks_are_structs(query):
    rows = query("SELECT c.source FROM (SELECT unnest(retrieval_context) AS c FROM 'a.parquet')")
    assert rows == [("fees.md",), (None,)]


def test_free_form_values_and_unknown_keys_are_json(query):
    columns = "extra ->> 'weight', tools_called[1].input_parameters ->> 'seats'"
    assert query(f"SELECT {columns} FROM 'a.parquet'") == [("2", None), (None, "4")]


def test_a_filtered_copy_is_a_dataset(query):
    query("COPY (SELECT * FROM 'a.parquet' WHERE token_cost < 2) TO 'cheap.parquet'")
    assert_same(gs.load("cheap.parquet"), GOLDENS[:1])
