"""Replacing a file loses nothing but its old records."""

import gzip
import io
import json
import os
import random
import signal
import subprocess
import sys
from datetime import date

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.styles import Font

import goldenspec as gs
from goldenspec.formats.registry import FORMATS

NEW = [gs.Golden("new")]
TABLE = [["input", "name"], ["a", "b"]]
OWN_NAMES = [["question", "answer"], ["a", "b"]]
RECORDS = [{"input": f"café, {n}", "score": -1.5e-7, "ok": True} for n in range(2000)]


def workbook(rows, edit=lambda sheet: None):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    edit(book.active)
    book.save(data)
    return data.getvalue()


def add_chart(sheet):
    chart = BarChart()
    chart.add_data(Reference(sheet, 2, 1, 2, 2))
    sheet.add_chart(chart)


def parquet(metadata=None, **columns):
    data = io.BytesIO()
    pq.write_table(pa.table(columns, metadata=metadata), data)
    return data.getvalue()


HOLDS_MORE = {
    "key-before.json": b'{"version": 3, "goldens": [{"input": "a"}]}',
    "key-after.json": json.dumps({"goldens": RECORDS, "version": 3}, indent=2).encode(),
    "key-after.jsonl": json.dumps({"goldens": RECORDS, "version": 3}).encode() + b"\n",
    "key.json.gz": gzip.compress(json.dumps({"goldens": RECORDS, "version": 3}).encode()),
    "no-records.json": b'{"version": 3, "goldens": []}',
    "two-arrays.json": b'{"train": [{"input": "a"}], "test": [{"input": "b"}]}',
    "own-names.json": b'\xef\xbb\xbf {"data": [{"question": "a", "x": NaN}], "by": "me"}',
    "utf-16.json": '{"by": "é", "goldens": [{"input": "a"}]}'.encode("utf-16"),
    "title.csv": b"Title\n\ninput,name\na,b\n",
    "title.tsv": b"Title\t\ninput\tname\na\tb\n",
    "title.csv.gz": gzip.compress(b"Title\ninput,name\na,b\n"),
    "cp1252.csv": "Café\ninput;name\né;b\n".encode("cp1252"),
    "utf-16.tsv": "Title\r\ninput\tname\r\na\tb\r\n".encode("utf-16"),
    "own-names.csv": b"Title,\nquestion,answer\na,b\n",
    "own-names-semicolons.csv": b"Title, by me\nquestion;answer\na;b\n",
    "own-names-two-cells.csv": b"Owner,me\nquestion,answer,topic\na,b,c\n",
    "own-name.csv": b"Title\n\nquestion\na\n",
    "row-numbers.csv": b",input\n17,a\n42,b\n",
    "row-numbers.parquet": parquet(input=["a"], __index_level_0__=[17]),
    "sheets.xlsx": workbook(TABLE, lambda s: s.parent.create_sheet("notes").append(["keep"])),
    "title.xlsx": workbook([["Title"], [], *TABLE]),
    "own-names.xlsx": workbook([["Title"], *OWN_NAMES]),
    "row-numbers.xlsx": workbook([[None, "input"], [17, "a"]]),
    "comment.xlsx": workbook(TABLE, lambda s: setattr(s["A2"], "comment", Comment("check", "me"))),
    "link.xlsx": workbook(TABLE, lambda s: setattr(s["A2"], "hyperlink", "https://example.com")),
    "chart.xlsx": workbook(TABLE, add_chart),
    "late-formula.xlsx": workbook([*TABLE, *[["a", "b"]] * 2000, ["a", "=1+1"]]),
}
HOLDS_MORE |= {  # these are no datasets, or are too damaged to tell
    "cut.json": b'{"version": 3, "goldens": [{"input": "a"}',
    "cut.json.gz": HOLDS_MORE["key.json.gz"][:-99],
    "json.csv": b'{"input": "a"}\n{"input": "a", "name": "b"}\n',
    "cut.xlsx": HOLDS_MORE["sheets.xlsx"][:-99],
    **{f"noise.{f}": random.Random(0).randbytes(5000) for f in (*FORMATS, "csv.gz", "json.zst")},
    "package.json": b'{"name": "app", "contributors": [{"name": "a"}]}',
    "rollup.json": b'{\n  "input": "src/main.js",\n  "output": "dist"\n}',
    "own-names-extra-cell.csv": b"question,answer\na,b\na,b,c\n",
    "prices.csv": b"item,price\ntea,2\n",
    "ci.yaml": b"on: push\n",
    "late-comment.yaml": b"- input: a\n" * 9000 + b"# checked\n",
    "broken.yaml": b"- input: a\n- input: b: c\n# checked\n",
}
HOLDS_MORE |= {  # damage, and what another program has saved
    "extra-cell.csv": b"input,name\na,b,c\n",
    "bold.xlsx": workbook(TABLE, lambda s: setattr(s["A1"], "font", Font(bold=True))),
    "blank-sheet.xlsx": workbook(TABLE, lambda s: s.parent.create_sheet()),
    "plain.xlsx": workbook(OWN_NAMES),
    "from-column-b.xlsx": workbook([[None, *row] for row in OWN_NAMES]),
    "metadata.parquet": parquet({"writer": "other"}, input=["a"]),
}
HOLDS_NO_MORE = {
    "wrapper.json": json.dumps({"goldens": RECORDS}).encode(),
    "one-record.jsonl": b'{"input": "a", "steps": [{"x": 1}]}\n',
    "own-names.jsonl": b'{"question": "a", "steps": [{"x": 1}]}\n' * 2,
    "own-names.csv": b'question,answer\n"a, b",c\nd,\n',
    "own-name.csv": b"question\na\nb\n",
    "sep.csv": b"sep=;\nquestion;answer\na;b\n",
    **{f"empty.{format}": b"" for format in (*FORMATS, "csv.gz", "json.zst")},
}


@pytest.mark.parametrize("name", HOLDS_MORE)
@pytest.mark.parametrize("writer", ["save", "convert"])
def test_a_file_that_holds_more_than_records_is_replaced_only_on_request(tmp_path, name, writer):
    path = tmp_path / name
    path.write_bytes(HOLDS_MORE[name])

    def write(**options):
        if writer == "save":
            return gs.save(NEW, path, **options)
        return gs.convert(
            io.BytesIO(b'{"input":"new"}'), path, format="jsonl", overwrite=True, **options
        )

    with pytest.raises(gs.DatasetError, match="replace=True") as caught:
        write()
    assert [(p.code, p.file) for p in caught.value.problems] == [("lossy-rewrite", str(path))]
    assert (path.read_bytes(), os.listdir(tmp_path)) == (HOLDS_MORE[name], [name])
    write(replace=True)
    assert gs.load(path) == NEW


@pytest.mark.parametrize("name", HOLDS_NO_MORE)
def test_a_file_of_goldens_is_replaced(tmp_path, name):
    (tmp_path / name).write_bytes(HOLDS_NO_MORE[name])
    gs.save(NEW, tmp_path / name)
    assert gs.load(tmp_path / name) == NEW


def test_a_sheet_added_to_our_own_workbook_is_noticed(tmp_path):
    gs.save(NEW, path := tmp_path / "a.xlsx")
    book = openpyxl.load_workbook(path)
    book.create_sheet("notes").append(["keep"])
    book.save(path)
    with pytest.raises(gs.DatasetError, match='"notes"'):
        gs.save(gs.load(path), path)


def test_a_file_that_this_process_has_just_saved_is_not_read_again(tmp_path, monkeypatch):
    gs.save([gs.Golden("old")], path := tmp_path / "a.jsonl")
    with monkeypatch.context() as patched:
        patched.delattr("goldenspec.datasets.overwriting.Reading")
        gs.save(NEW, path)
    assert gs.load(path) == NEW


def test_an_append_during_a_streamed_rewrite_is_kept(tmp_path):
    gs.save([gs.Golden("old")], path := tmp_path / "a.jsonl")

    def goldens():
        yield from gs.iter_load(path)
        with path.open("ab") as other:
            other.write(b'{"input":"late"}\n')

    with pytest.raises(OSError, match="changed while"):
        gs.save(goldens(), path)
    assert [golden.input for golden in gs.load(path)] == ["old", "late"]
    assert os.listdir(tmp_path) == ["a.jsonl"]


TERMINATED_SAVE = """
import os, signal, sys, threading, goldenspec as gs
def goldens():
    yield from [gs.Golden("x" * 99)] * 999
    os.kill(os.getpid(), signal.SIGTERM)
    threading.Event().wait(30)
save = lambda: gs.save(goldens(), sys.argv[1], replace=True)
"""
WAYS = {
    "main thread": "save()",
    "no unnamed files": "vars(os).pop('O_TMPFILE', None); save()",
    "while packing": "import xlsxwriter; xlsxwriter.Workbook.close = lambda _: list(goldens()); "
    "gs.save([], sys.argv[1], format='xlsx', replace=True)",
    "other thread": "thread = threading.Thread(target=save); thread.start(); thread.join()",
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", ["a.jsonl", "a.xlsx"])
def test_sigterm_ends_a_save_and_leaves_nothing_behind(tmp_path, name, way):
    if way == "other thread" and not hasattr(os, "O_TMPFILE"):
        pytest.skip("needs unnamed files")
    (tmp_path / name).write_text("old")
    code = TERMINATED_SAVE + WAYS[way]
    result = subprocess.run(
        [sys.executable, "-c", code, tmp_path / name], env=os.environ | {"TMPDIR": str(tmp_path)}
    )
    assert result.returncode == -signal.SIGTERM
    assert (os.listdir(tmp_path), (tmp_path / name).read_text()) == ([name], "old")


def test_a_save_leaves_no_signal_handler(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    before = signal.getsignal(signal.SIGTERM)
    gs.save(NEW, tmp_path / "a.xlsx")
    assert (signal.getsignal(signal.SIGTERM), gs.load(tmp_path / "a.xlsx")) == (before, NEW)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", b'{"input":"src/main.js","output":"dist"}'),
        ("a.jsonl", b'{"input":"a"}\n' * 20_000 + b"<<<<<<< ours\n"),
        ("a.csv", b"input,name\na,b\n\nGlossary\nterm,meaning,source\n"),
        ("a.csv", b"input\ncaf\xe9\n"),
    ],
    ids=["settings", "late damage", "second table", "another encoding"],
)
def test_a_file_that_only_starts_like_a_dataset_is_not_saved_over(tmp_path, name, content):
    gs.save([gs.Golden("old")], path := tmp_path / name)
    path.write_bytes(content)
    with pytest.raises(gs.DatasetError, match="lossy-rewrite"):
        gs.save([gs.Golden("new")], path)
    assert path.read_bytes() == content


def a_coloured_workbook(path):
    gs.save([gs.Golden("old")], path)
    book = openpyxl.load_workbook(path)
    book.active["A2"].font = Font(strike=True)
    book.save(path)


def a_table_with_a_date(path):
    path.write_bytes(parquet(input=["old"], created=[date(2020, 1, 2)]))


@pytest.mark.parametrize(
    ("name", "make"), [("a.xlsx", a_coloured_workbook), ("a.parquet", a_table_with_a_date)]
)
def test_another_program_s_formatting_and_column_types_are_not_saved_over(tmp_path, name, make):
    make(path := tmp_path / name)
    with pytest.raises(gs.DatasetError, match="another program saved the file"):
        gs.save(gs.load(path), path)
    gs.save([gs.Golden("new", id="q")], source := tmp_path / "a.jsonl")
    gs.convert(source, path, fields="id,input", replace=True)
    gs.convert(source, path, overwrite=True)
    gs.save([gs.Golden("newer")], path)
    assert gs.load(path) == [gs.Golden("newer")]
