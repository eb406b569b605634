"""Partitioned datasets and VARIANT columns, as DuckDB, Polars and pyarrow write them."""

import shutil
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

import goldenspec as gs

SPLITS = ["dev", "007", "a/b c+é%=", "", "NULL", None]
KEYS = ["the split", "name"]


def by_pyarrow(table, folder, keys):
    pq.write_to_dataset(table, folder, partition_cols=keys)


def by_duckdb(table, folder, keys):
    names = ", ".join(f'"{key}"' for key in keys)
    with duckdb.connect() as database:
        database.register("goldens", table)
        database.execute(f"COPY goldens TO '{folder}' (FORMAT parquet, PARTITION_BY ({names}))")


def by_polars(table, folder, keys):
    pl.from_arrow(table).write_parquet(folder, partition_by=keys)


def load_all(folder):
    goldens = [golden for path in folder.rglob("*.parquet") for golden in gs.load(path)]
    return sorted(goldens, key=lambda golden: golden.input)


@pytest.mark.parametrize("write", [by_pyarrow, by_duckdb, by_polars])
def test_the_folders_are_columns(write, tmp_path):
    rows = [{"input": str(n), "the split": split, "name": "n"} for n, split in enumerate(SPLITS)]
    write(table := pa.Table.from_pylist(rows), tmp_path / "data", KEYS)
    assert load_all(tmp_path) == gs.from_arrow(table)


@pytest.mark.parametrize("write", [by_pyarrow, by_duckdb])
@pytest.mark.parametrize("key", KEYS)
def test_our_own_table_partitioned_by_another_tool(write, key, tmp_path):
    table = gs.to_arrow([gs.Golden("q", name="n", token_cost=1, extra={"weight": 2})])
    write(table.append_column("the split", [["dev"]]), tmp_path / "data", [key])
    extra = {"weight": 2, "the split": "dev"}
    assert load_all(tmp_path) == [gs.Golden("q", name="n", token_cost=1, extra=extra)]


@pytest.mark.parametrize("keys", [["split"], ["source_file"], ["split", "source_file"]])
@pytest.mark.parametrize(
    "options",
    [
        {"compression": "zstd"},
        {"compression": "zstd", "use_dictionary": False},
        {"compression": "zstd", "use_dictionary": False, "data_page_version": "2.0"},
        {"compression": "snappy", "write_page_checksum": True},
    ],
)
def test_our_own_table_keeps_its_partition_columns_in_any_compression(keys, options, tmp_path):
    table = gs.to_arrow([gs.Golden("q", source_file="a")]).append_column("split", [["dev"]])
    pq.write_to_dataset(table, tmp_path / "a", partition_cols=keys, **options)
    ds.write_dataset(
        table,
        tmp_path / "b",
        format="parquet",
        partitioning=keys,
        partitioning_flavor="hive",
        file_options=ds.ParquetFileFormat().make_write_options(**options),
    )
    assert gs.load(tmp_path) == [gs.Golden("q", source_file="a", extra={"split": "dev"})] * 2


@pytest.mark.parametrize(
    "goldens",
    [
        [],
        [gs.Golden("q")],
        [gs.Golden(str(n) * 50) for n in range(5000)],
        [gs.ConversationalGolden("s")],
    ],
)
def test_a_file_that_we_wrote_is_the_same_in_any_folder(goldens, tmp_path):
    (folder := tmp_path / "split=dev").mkdir()
    gs.save(goldens, folder / "a.parquet")
    assert gs.load(tmp_path) == goldens


@pytest.mark.parametrize("name", ["single.parquet", "multi.parquet"])
def test_a_released_file_is_the_same_in_any_folder(name, tmp_path):
    released = Path(__file__).parents[2] / "data/released/0.1.0" / name
    (folder := tmp_path / "split=dev").mkdir()
    assert gs.load(shutil.copy(released, folder)) == gs.load(released)


def test_only_the_folders_directly_above_count_and_a_column_wins(tmp_path, monkeypatch):
    (folder := tmp_path / "run=1/data/split=dev/Name=folder").mkdir(parents=True)
    pq.write_table(pa.table({"input": ["q"], "name": ["column"]}), folder / "a.parquet")
    monkeypatch.chdir(folder)
    assert gs.load("a.parquet") == [gs.Golden("q", name="column", extra={"split": "dev"})]


@pytest.mark.parametrize("value", ["{'a': 1}", "'text'", "[1, 2]", "7"])
def test_a_variant_is_refused_by_name_and_the_advice_works(value, tmp_path):
    path, query = tmp_path / "a.parquet", f"SELECT 'q' AS input, {value}::VARIANT AS v"
    duckdb.sql(f"COPY ({query}) TO '{path}'")
    [problem] = gs.validate(path)
    assert (problem.code, problem.line, problem.path) == ("wrong-type", 1, "v")
    assert "VARIANT" in problem.message
    for in_memory in (query, f"SELECT input, [v] AS nested FROM ({query})"):
        with pytest.raises(gs.DatasetError, match="VARIANT"):
            gs.from_arrow(duckdb.sql(in_memory))
    duckdb.sql(f"COPY (SELECT input, v::JSON AS v FROM ({query})) TO '{path}'")
    assert gs.load(path)[0].extra == {"v": duckdb.sql(f"SELECT {value}").fetchall()[0][0]}


@pytest.mark.parametrize("text", ["about", b"notes"])
def test_a_struct_with_the_names_of_a_variant_is_an_object(text):
    table = pa.table({"input": ["q"], "v": [{"metadata": text, "value": text}]})
    assert gs.from_arrow(table)[0].extra["v"].keys() == {"metadata", "value"}
