"""docs/reference/formats.md is true."""

import re

import duckdb
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

import goldenspec as gs
from pages import page, shell
from support import ROOT, assert_same

PAGE = page("docs/reference/formats.md")
QUERYING = PAGE.section("Query a dataset")


def test_the_queries():
    names = QUERYING.run_python()
    assert_same(names["cheap"], names["goldens"][:1])
    query, shown = QUERYING.block("sql").split("-- ")
    with duckdb.connect() as database:
        [row] = database.execute(query).fetchall()
    assert str(row) == shown.strip()


def test_the_dask_example(tmp_path):
    def shard(number, address):
        return [gs.Golden(f"Mail {address}.", token_cost=n, extra={"n": number}) for n in range(3)]

    (tmp_path / "shards").mkdir()
    for number in range(3):
        gs.save(shard(number, "a.b@example.com"), tmp_path / "shards" / f"{number}.parquet")
    pq.write_table(pa.table({"input": ["q", None]}), tmp_path / "shards" / "bad.parquet")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    [command] = QUERYING.commands()
    result = shell(command, tmp_path)
    problem, summary = result.stdout.splitlines()
    assert "bad.parquet:2: error[missing-field]" in problem
    assert (summary, result.returncode) == ("3 of 4 shards written", 1)
    written = [gs.load(path) for path in sorted((tmp_path / "masked").iterdir())]
    assert_same(written, [shard(number, "<email>") for number in range(3)])


def test_a_workbook_goes_out_and_comes_back():
    goldens = [gs.Golden("=1+1", expected_output="007")]
    gs.save(goldens, "goldens.jsonl")
    PAGE.section("XLSX").run_commands()
    assert gs.load("reviewed.jsonl") == gs.load("review.xlsx", sheet="goldens") == goldens


def test_the_table_of_typed_values():
    rows = re.findall(r"^\| `([\d.]+)` \| `(.+)` \| `(.+)` \|$", PAGE, re.MULTILINE)
    assert rows
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = "input"
    for line, (stored, format, _) in enumerate(rows, 2):
        workbook.active.cell(line, 1, float(stored)).number_format = format
    workbook.save("typed.xlsx")
    assert [golden.input for golden in gs.load("typed.xlsx")] == [row[2] for row in rows]


def test_the_yaml_example():
    assert PAGE.section("YAML").run_python()["golden"].id == "007"
