"""A dataset that is spread over the sheets of a workbook."""

import pytest
import xlsxwriter

import goldenspec as gs


@pytest.fixture
def book(tmp_path):
    def book(**sheets):
        with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
            for name, rows in sheets.items():
                sheet = workbook.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
                if name == "Hidden":
                    sheet.hide()
        return tmp_path / "a.xlsx"

    return book


def test_each_sheet_has_its_own_header_and_layout(book):
    path = book(
        Ragas=[["user_input", "reference"], ["a", "1"]],
        Empty=[],
        Ours=[["A title"], ["expected_output", "input", "sheet"], ["2", "b", "mine"]],
        Plain=[["question", "answer"], ["c", "3"]],
    )
    assert gs.load(path, sheet="*") == [
        gs.Golden("a", expected_output="1", extra={"sheet": "Ragas"}),
        gs.Golden("b", expected_output="2", extra={"sheet": "mine", "source_sheet": "Ours"}),
        gs.Golden("c", expected_output="3", extra={"sheet": "Plain"}),
    ]
    with pytest.raises(gs.DatasetError, match=r"--sheet '\*'"):
        gs.load(path)


def test_problems_name_the_sheet(book):
    header = ["input", "token_cost"]
    path = book(A=[header, ["a", 1], ["b", "x"]], B=[header, ["c", "y"]], C=[["scenario"], ["s"]])
    found = [(p.code, p.line, p.message.split(",")[0]) for p in gs.validate(path, sheet="*")]
    assert found == [
        ("wrong-type", 3, 'on the sheet "A"'),
        ("wrong-type", 2, 'on the sheet "B"'),
        ("mixed-kinds", 2, 'on the sheet "C"'),
    ]


def test_a_repeat_and_a_change_name_the_sheets(book):
    path = book(A=[["id", "input"], ["1", "a"]], B=[["id", "input"], ["1", "b"]])
    [problem] = gs.lint(path, sheet="*", ignore=["few-goldens"])
    assert problem.message.startswith('on the sheet "B"')
    assert 'line 2 of the sheet "A"' in problem.message
    assert [change.new.sheet for change in gs.diff([], path, sheet="*")] == ["A", "B"]


@pytest.mark.parametrize(
    "name, rows", [("Notes", [["Ask Support"]]), ("Hidden", [["input"], ["b"]])]
)
def test_a_sheet_is_not_skipped_in_silence(book, name, rows):
    path = book(A=[["input"], ["a"]], **{name: rows})
    with pytest.warns(gs.DatasetWarning, match=f'"{name}" is not read'):
        assert [golden.input for golden in gs.load(path, sheet="*")] == ["a"]


def test_sheets_with_no_header_row(book):
    path = book(A=[["a"]], B=[["b"]])
    assert [golden.input for golden in gs.load(path, sheet="*", header=["input"])] == ["a", "b"]
    with pytest.raises(gs.DatasetError, match='on the sheet "A"'):
        gs.load(path, sheet="*")
