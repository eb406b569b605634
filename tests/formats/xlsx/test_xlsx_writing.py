"""What is saved as XLSX reads back exactly, or is refused whole."""

import errno
import io
import subprocess
import sys
import tempfile
import time
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import goldenspec as gs
from goldenspec.formats.xlsx import writer as xlsx_writer
from goldenspec.strategies import datasets, json_values, texts
from support import assert_same

pytestmark = pytest.mark.filterwarnings("ignore::goldenspec.DatasetWarning")

HARD_TEXTS = [
    *(
        "007",
        "=1+1",
        "'=1+1",
        "{=A1}",
        "@a",
        "TRUE",
        "#N/A",
        "1e5",
        "2024-01-02",
        " ",
        " a\t",
        "\n",
    ),
    *("a\rb", "a\r\nb", "\x00\x01\x1b\x7f\x85", "\ufffe\uffff", "😀", "x005F_", "_x005F_"),
    *("_x000D_", "_x0041_x0042_", "_x000D\r", "_xD83D_", "_x9_", "<r><t>a</t></r>", "<r>&</r>"),
    *("]]>", "&amp;", "https://example.com/" + "a" * 3000, "mailto:a@example.com"),
]

OLD = gs.dumps([gs.Golden("old")], format="xlsx")


def assert_survives(dataset):
    data = gs.dumps(dataset, format="xlsx")
    assert_same(gs.loads(data, format="xlsx"), dataset)
    return data


def refusals(dataset, path):
    path.write_bytes(OLD)
    with pytest.raises(gs.DatasetError) as refused:
        gs.save(dataset, path)
    assert path.read_bytes() == OLD
    return [(problem.code, problem.record, problem.path) for problem in refused.value.problems]


@given(datasets())
def test_any_dataset_survives_and_gives_the_same_bytes_again(dataset):
    data = assert_survives(dataset)
    assert gs.dumps(gs.loads(data, format="xlsx"), format="xlsx") == data
    assert [p for p in gs.validate(io.BytesIO(data), format="xlsx") if p.severity == "error"] == []


@given(st.lists(texts(), max_size=20))
def test_text_survives_alone_in_a_row(inputs):
    assert_survives([gs.Golden(text) for text in inputs])


@given(st.lists(st.lists(texts() | st.builds(gs.RetrievedContextData, texts(), texts()))))
def test_chunks_survive(lists):
    assert_survives([gs.Golden("q", retrieval_context=items) for items in lists])


@given(st.lists(st.dictionaries(st.sampled_from(["a", "a:json", ""]), texts() | json_values())))
def test_values_of_any_types_share_an_unknown_column(extras):
    assert_survives([gs.Golden("q", extra=extra) for extra in extras])


@given(
    st.lists(st.lists(st.sampled_from(["_", "_x", "000D", "005F", "x", "\r", "9"])).map("".join))
)
def test_pieces_of_escapes_survive(inputs):
    assert_survives([gs.Golden(text) for text in inputs])


def test_hard_texts_survive_as_cells_and_as_headings():
    assert_survives([gs.Golden(text, extra={text: text}) for text in HARD_TEXTS])


def test_the_bytes_do_not_depend_on_the_clock(monkeypatch):
    first = gs.dumps([gs.Golden("q")], format="xlsx")
    monkeypatch.setattr(time, "time", lambda: 2e9)
    assert gs.dumps([gs.Golden("q")], format="xlsx") == first
    assert openpyxl.load_workbook(io.BytesIO(first)).properties.modified.year == 1980


def test_the_sheet_is_text_and_fit_to_edit():
    dataset = [gs.Golden("=1+1", expected_output="word " * 50, token_cost=0.5, name="http://a.b")]
    sheet = openpyxl.load_workbook(io.BytesIO(gs.dumps(dataset, format="xlsx"))).active
    cells = [cell for cell in sheet[2] if cell.value]
    assert [cell.value for cell in cells] == ["=1+1", "word " * 50, "0.5", "http://a.b"]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}
    columns = sheet.column_dimensions
    for styled in (*cells, *columns.values()):
        assert (styled.number_format, styled.alignment.wrap_text) == ("@", True)
    assert max(column.max for column in columns.values()) > len(cells)
    assert (int(columns["A"].width), int(columns["B"].width)) == (12, 60)
    assert (sheet.freeze_panes, sheet["A1"].font.bold) == ("A2", True)


def test_rows_are_as_tall_as_their_text_and_can_still_grow():
    inputs = ["a", "a\nb", "word " * 30, "東" * 40, "\n" * 100]
    data = gs.dumps([gs.Golden(text) for text in inputs], format="xlsx")
    rows = openpyxl.load_workbook(io.BytesIO(data)).active.row_dimensions
    assert [row.height for row in rows.values()] == [15, 15, 30, 45, 30, 409]
    assert b"customHeight" not in zipfile.ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml")


def test_a_full_cell_survives():
    assert_survives([gs.Golden("a" * 32_767, name="😀" * 16_383 + "a", comments="\r" * 32_767)])


def test_every_long_cell_is_refused_with_its_record_and_field(tmp_path):
    dataset = [gs.Golden("q") for _ in range(200)]
    dataset[1] = gs.Golden("😀" * 16_384)
    dataset[150] = gs.Golden("q", context=["a" * 20_000] * 2)
    dataset[199] = gs.Golden("q", extra={"notes": ["a" * 32_767]})
    assert refusals(dataset, tmp_path / "a.xlsx") == [
        ("unwritable", 1, "input"),
        ("unwritable", 150, "context"),
        ("unwritable", 199, "notes"),
    ]


def test_a_long_key_is_refused(tmp_path):
    dataset = [gs.Golden("q", extra={"k" * 32_768: "v"})]
    assert refusals(dataset, tmp_path / "a.xlsx") == [("unwritable", None, "")]


def test_a_record_past_the_last_row_is_refused(tmp_path):
    dataset = [gs.Golden("q")] * 1_048_576
    assert refusals(dataset, tmp_path / "a.xlsx") == [("unwritable", 1_048_575, "")]


def test_repetitive_data_is_not_taken_for_a_zip_bomb():
    assert_survives([gs.Golden("a" * 30_000)] * 200)


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "Disk full")])
@pytest.mark.parametrize("step", [(xlsx_writer._Sheet, "write_string"), (zipfile.ZipFile, "write")])
def test_a_failed_save_leaves_only_the_old_file(step, failure, tmp_path, monkeypatch):
    def fail(*arguments):
        raise failure

    path = tmp_path / "a.xlsx"
    path.write_bytes(OLD)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(*step, fail)
    with pytest.raises(type(failure)):
        gs.save([gs.Golden("q")], path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], OLD)


def test_a_workbook_goes_through_pipes():
    def convert(data, source, target):
        command = ["-m", "goldenspec", "convert", "-", "-", "--from", source, "--to", target]
        return subprocess.check_output([sys.executable, *command], input=data)

    lines = b'{"input":"007"}\n'
    workbook = convert(lines, "jsonl", "xlsx")
    assert workbook == gs.dumps([gs.Golden("007")], format="xlsx")
    assert convert(workbook, "xlsx", "jsonl") == lines


def test_a_missing_library_gives_the_install_hint(monkeypatch):
    monkeypatch.delitem(sys.modules, xlsx_writer.__name__)
    monkeypatch.setitem(sys.modules, "xlsxwriter", None)
    with pytest.raises(ModuleNotFoundError, match="xlsx extra"):
        gs.dumps([], format="xlsx")
