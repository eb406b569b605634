"""Workbooks as people and other programs make them, and damaged ones."""

import io
import random
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pandas
import pytest
import xlsxwriter
from openpyxl.comments import Comment
from openpyxl.utils.datetime import MAC_EPOCH

import goldenspec as gs

SHEET = "xl/worksheets/sheet1.xml"
MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"


def book(*rows, **other_sheets):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    for name, content in other_sheets.items():
        sheet = workbook.create_sheet(name)
        for row in content:
            sheet.append(row)
    return workbook


def saved(workbook):
    if isinstance(workbook, bytes):
        return workbook
    workbook.save(buffer := io.BytesIO())
    return buffer.getvalue()


def records(workbook, **options):
    return [gs.to_dict(golden) for golden in gs.loads(saved(workbook), format="xlsx", **options)]


def validate(workbook, **options):
    return gs.validate(io.BytesIO(saved(workbook)), format="xlsx", **options)


def problems(workbook, **options):
    return [(problem.code, problem.line) for problem in validate(workbook, **options)]


def edited(change, part=SHEET, method=zipfile.ZIP_DEFLATED):
    source = zipfile.ZipFile(io.BytesIO(gs.dumps([gs.Golden("q")], format="xlsx")))
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as target:
        for name in source.namelist():
            text = source.read(name).decode()
            target.writestr(name, change(text) if name == part else text)
    return buffer.getvalue()


def with_cell(cell):
    """A workbook whose A2, under `input`, is this XML."""
    rows = f'<row><c t="str"><v>input</v></c></row><row>{cell}</row>'
    return edited(lambda _: f'<worksheet xmlns="{MAIN}"><sheetData>{rows}</sheetData></worksheet>')


@pytest.mark.parametrize(
    ("value", "format", "text"),
    [
        (42, "General", "42"),
        (0, "General", "0"),
        (-1.5, "General", "-1.5"),
        (0.00001, "General", "0.00001"),
        (1.23456789012345e17, "General", "123456789012345000"),
        (1e300, "0.00", "1e+300"),
        (True, "General", "TRUE"),
        (False, "General", "FALSE"),
        (7, "000", "007"),
        (-7, "000", "-007"),
        (2134, "00000\\-0000", "00000-2134"),
        (5550100123, "(000) 000-0000", "(555) 010-0123"),
        (0.07, "0%", "7%"),
        (0.125, "0%", "12.5%"),
        (0.5, "0.00%", "50.00%"),
        (5, '0"%"', "5%"),
        (1.1, "0.00", "1.10"),
        (1.2345, "0.00", "1.2345"),
        (1234567, "#,##0", "1,234,567"),
        (-5, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', "-$5.00"),
        (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
        (3, '0 "days"', "3 days"),
        (0.5, "# ?/?", "0.5"),
        (1500, "0.00E+00", "1500"),
        (1500, '0,"k"', "1500"),
        (date(2024, 1, 2), "mm-dd-yy", "2024-01-02"),
        (date(2024, 1, 2), "[$-407]d. mmmm yyyy", "2024-01-02"),
        (datetime(2024, 1, 2, 13, 30), "m/d/yy h:mm", "2024-01-02T13:30:00"),
        (time(9, 5), "h:mm AM/PM", "09:05:00"),
        (time(0, 0), "h:mm", "00:00:00"),
        (time(0, 1, 2, 500_000), "mm:ss.0", "00:01:02.500"),
        (timedelta(hours=36, minutes=5), "[h]:mm", "36:05:00"),
        (10**9, "yyyy-mm-dd", "1000000000"),
        (-5, "yyyy-mm-dd", "-5"),
    ],
)
def test_a_typed_value_is_read_as_sensible_text(value, format, text):
    workbook = book(["input"], [value])
    workbook.active["A2"].number_format = format
    assert records(workbook) == [{"input": text}]


def test_dates_from_1904():
    workbook = book(["input"], [date(2024, 1, 2)])
    workbook.epoch = MAC_EPOCH
    assert records(workbook) == [{"input": "2024-01-02"}]


def test_columns_of_values_ignore_the_number_format():
    workbook = book(["input", "Price", "Input Token Count", "a:json", "b:json"])
    workbook.active.append(["q", 0.25, 1234, True, 0.5])
    for name, format in {"B2": '"$"0.00', "C2": "#,##0", "E2": "0%"}.items():
        workbook.active[name].number_format = format
    assert records(workbook, columns={"token_cost": "price"}) == [
        {"input": "q", "token_cost": 0.25, "input_token_count": 1234, "a": True, "b": 0.5}
    ]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("<c><v>42.0</v></c>", "42"),
        ("<c><v>0.10000000000000001</v></c>", "0.1"),
        ("<c><v>0.30000000000000004</v></c>", "0.30000000000000004"),
        ("<c><f>0.1+0.2</f><v>0.30000000000000004</v></c>", "0.3"),
        ('<c t="str"><f>B1</f><v>a_x000D_b</v></c>', "a\rb"),
        ('<c t="inlineStr"><v>a</v><is><t>a</t></is></c>', "a"),
        ('<c t="d"><v>2024-01-02T00:00:00Z</v></c>', "2024-01-02"),
        ('<c t="inlineStr"><is><t>\'=1+1</t></is></c>', "'=1+1"),
        ('<c t="inlineStr"><is><t>_xD83D__xDE00_</t></is></c>', "😀"),
        ('<c t="inlineStr"><is>\n<r><t>a </t></r>\n<r><rPr/><t>b</t></r></is></c>', "a b"),
        ('<c t="inlineStr"><is><t>東京</t><rPh><t>トウキョウ</t></rPh></is></c>', "東京"),
    ],
)
def test_the_ways_of_storing_a_cell(cell, text):
    assert records(with_cell(cell)) == [{"input": text}]


def test_a_formula_is_not_part_of_the_records():
    assert problems(with_cell("<c><f>1+1</f><v>2</v></c>")) == [("outside-data", 2)]
    assert records(with_cell('<c t="str"><f>""</f><v></v></c>')) == []


@pytest.mark.parametrize("value", ["#N/A", "#DIV/0!", "=1+1"])
@pytest.mark.parametrize("column", [0, 1])
def test_an_error_or_a_formula_with_no_result_is_never_blank(value, column):
    workbook = book(["input", "name"], ["q", "n"], ["q", "n"])
    cell = workbook.active.cell(3, column + 1, value)
    [error] = [problem for problem in validate(workbook) if problem.severity == "error"]
    assert (error.code, error.line, error.record) == ("invalid-value", 3, 1)
    assert error.path == ["input", "name"][column]
    assert cell.coordinate in error.message


def test_an_error_in_the_header():
    assert problems(book(["input", "#REF!"], ["q", "a"])) == [("invalid-value", 1)]


def test_the_zero_that_a_library_stores_for_a_formula_is_no_result():
    with xlsxwriter.Workbook(buffer := io.BytesIO(), {"in_memory": True}) as workbook:
        workbook.add_worksheet().write_column(0, 0, ["input", "=1+1"])
    assert ("invalid-value", 2) in problems(buffer.getvalue())


def test_a_table_at_b3_under_a_merged_title_with_blank_rows():
    workbook = book(
        [None, "Support questions"],
        [],
        [None, "Input", None, "Token Cost"],
        [None, "a", None, 1],
        [],
        [None, "b"],
    )
    workbook.active.merge_cells("B1:D1")
    assert records(workbook) == [{"input": "a", "token_cost": 1}, {"input": "b"}]
    workbook.active["D6"] = "much"
    assert {("outside-data", 1), ("wrong-type", 6)} <= set(problems(workbook))


def test_a_cell_merged_down_belongs_to_each_record():
    workbook = book(["input", "context"], ["a", "shared"], ["b"], [], ["c"])
    workbook.active.merge_cells("B2:B4")
    shared = {"context": ["shared"]}
    assert records(workbook) == [{"input": "a"} | shared, {"input": "b"} | shared, {"input": "c"}]


@pytest.mark.parametrize("merged", ["B2:B3", "A3:B3"])
def test_a_value_hidden_under_a_merged_cell_is_ambiguous(merged):
    workbook = book(["input", "name"], ["a", "seen"], ["b", "hidden"])
    workbook.active.merged_cells.add(merged)
    assert problems(workbook) == [("ambiguous", 3)]


@pytest.mark.parametrize("dimension", ["A1", "A1:XFD1048576", "nonsense"])
def test_the_stated_dimension_is_ignored(dimension):
    data = edited(lambda xml: xml.replace('<dimension ref="', f'<dimension ref="{dimension}" x="'))
    assert records(data) == [{"input": "q"}]


def test_strict_open_xml():
    strict = "http://purl.oclc.org/ooxml/spreadsheetml/main"
    assert records(edited(lambda xml: xml.replace(MAIN, strict))) == [{"input": "q"}]


def test_lines_stay_right_deep_into_a_sheet():
    workbook = book(["input", "token_cost"], *[["q", 1]] * 12_000, ["q", "much"])
    assert [(p.line, p.record) for p in validate(workbook)] == [(12_002, 12_000)]


def test_what_pandas_writes():
    frame = pandas.DataFrame({"input": ["a", "b"], "context": [["x", "y"], None]})
    frame.to_excel(buffer := io.BytesIO())
    assert records(buffer.getvalue()) == [{"input": "a", "context": ["x", "y"]}, {"input": "b"}]


def test_an_empty_workbook_is_an_empty_dataset():
    assert records(book()) == records(book(["input"])) == []


def test_the_only_dataset_is_read_and_other_content_is_reported():
    workbook = book(["Read me first"], Data=[["input"], ["q"]], Empty=[], Lists=[["yes"]])
    workbook["Lists"].sheet_state = "hidden"
    assert records(workbook) == [{"input": "q"}]
    [problem] = validate(workbook)
    assert problem.code == "outside-data"
    assert problem.message.endswith('"Sheet", "Lists" (hidden)')


def test_several_datasets_need_a_choice():
    workbook = book(["input"], ["a"], Second=[["input"], ["b"]])
    [problem] = validate(workbook)
    assert problem.code == "ambiguous"
    assert '"Sheet", "Second"' in problem.message
    assert records(workbook, sheet="second") == [{"input": "b"}]
    assert problems(workbook, sheet="Second") == [("outside-data", None)]
    [problem] = validate(workbook, sheet="Third")
    assert problem.code == "invalid-value"
    assert '"Sheet", "Second"' in problem.message


def test_a_hidden_dataset_does_not_stand_in_for_the_visible_sheet():
    workbook = book(["question"], ["new"], Old=[["input"], ["old"]])
    workbook["Old"].sheet_state = "hidden"
    assert problems(workbook) == [("ambiguous", None)]
    assert records(workbook, sheet="Old") == [{"input": "old"}]
    assert records(workbook, sheet="Sheet", columns={"input": "question"}) == [{"input": "new"}]


def test_a_note_on_a_cell_is_reported():
    workbook = book(["input"], ["q"])
    workbook.active["A2"].comment = Comment("Too vague", "")
    assert problems(workbook) == [("outside-data", None)]


def test_a_cell_in_the_far_corner_is_named():
    workbook = book(["input"], ["q"])
    workbook.active["XFD1048576"] = "stray"
    [problem] = validate(workbook)
    assert (problem.code, problem.line) == ("extra-cell", 1_048_576)
    assert "XFD1048576" in problem.message


def test_a_column_far_away_is_read():
    workbook = book(["input"], ["q"])
    workbook.active["XFD1"], workbook.active["XFD2"] = "name", "n"
    assert records(workbook) == [{"input": "q", "name": "n"}]


DAMAGED = {
    "empty": lambda: b"",
    "csv": lambda: b"input\nq\n",
    "xls or encrypted": lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504),
    "cut short": lambda: edited(str)[:-100],
    "no workbook": lambda: edited(lambda _: "<a/>", "_rels/.rels"),
    "broken XML": lambda: edited(lambda xml: xml[:-20]),
    "not a sheet": lambda: edited(lambda _: "<html/>"),
    "entities": lambda: edited(lambda xml: xml.replace("?>", '?><!DOCTYPE a [<!ENTITY b "c">]>')),
    "bzip2": lambda: edited(str, method=zipfile.ZIP_BZIP2),
    "a row twice": lambda: edited(lambda xml: xml.replace('<row r="2"', '<row r="1"')),
    "past the last row": lambda: edited(lambda x: x.replace('<row r="2"', '<row r="1048577"')),
    "past the last column": lambda: with_cell('<c r="XFE2"><v>1</v></c>'),
    "a cell twice": lambda: with_cell('<c r="A2"><v>1</v></c>' * 2),
    "no such string": lambda: with_cell('<c t="s"><v>9</v></c>'),
    "no number": lambda: with_cell("<c><v>NaN</v></c>"),
    "half a character": lambda: with_cell('<c t="str"><v>_xD83D_</v></c>'),
}


@pytest.mark.parametrize("damage", DAMAGED)
def test_a_damaged_file_is_invalid(damage):
    assert problems(DAMAGED[damage]()) == [("invalid-file", None)]


def test_a_zip_bomb_is_too_large():
    assert problems(edited(lambda xml: xml + " " * 2**25)) == [("too-large", None)]


def test_a_changed_byte_is_noticed_or_harmless():
    data, chance = edited(str), random.Random(0)
    for _ in range(500):
        changed = bytearray(data)
        changed[chance.randrange(len(data))] = chance.randrange(256)
        if found := problems(bytes(changed)):
            assert found in ([("invalid-file", None)], [("too-large", None)])
        else:
            assert records(bytes(changed)) == [{"input": "q"}]
