"""docs/excel.md is true."""

import re

import openpyxl

import goldenspec as gs
from pages import page

PAGE = page("docs/excel.md")


def test_the_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PAGE.run_python()
    gs.save([gs.Golden("007")], "goldens.jsonl")
    PAGE.run_commands()
    assert gs.load("reviewed.jsonl") == [gs.Golden("007")]


def test_the_table_of_typed_values(tmp_path):
    rows = re.findall(r"^\| `([\d.]+)` \| `(.+)` \| `(.+)` \|$", PAGE, re.MULTILINE)
    assert rows
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = "input"
    for line, (stored, format, _) in enumerate(rows, 2):
        workbook.active.cell(line, 1, float(stored)).number_format = format
    workbook.save(tmp_path / "typed.xlsx")
    assert [golden.input for golden in gs.load(tmp_path / "typed.xlsx")] == [row[2] for row in rows]
