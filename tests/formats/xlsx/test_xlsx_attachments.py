"""Drawings and comments are reported only if they hold something."""

import io
import re
import zipfile

import pytest
import xlsxwriter

import goldenspec as gs


def messages(part, change):
    """Of a workbook whose two sheets have this kind of part, changed."""
    with xlsxwriter.Workbook(made := io.BytesIO()) as workbook:
        sheets = workbook.add_worksheet(), workbook.add_worksheet()
        sheets[0].write_column(0, 0, ["input", "q"])
        for sheet in sheets:
            if part == "drawing":
                sheet.insert_textbox("C3", "a note")
            else:
                sheet.write_comment("A2", "a note")
    with zipfile.ZipFile(made) as source, zipfile.ZipFile(data := io.BytesIO(), "w") as target:
        for name in source.namelist():
            text = source.read(name).decode()
            target.writestr(name, change(text) if re.search(rf"/{part}\d.xml$", name) else text)
    return [problem.message for problem in gs.validate(io.BytesIO(data.getvalue()), format="xlsx")]


@pytest.mark.parametrize(
    ("part", "content", "words"),
    [
        ("drawing", r"<xdr:twoCellAnchor.*</xdr:twoCellAnchor>", "pictures"),
        ("comments", r"<comment .*</comment>", "comments"),
    ],
)
def test_an_empty_part_as_google_sheets_exports_is_not_reported(part, content, words):
    assert messages(part, lambda text: re.sub(content, "", text)) == []
    for change in (lambda text: text, lambda text: text[:70]):
        other_sheet, attachment = messages(part, change)
        assert "Sheet2" in other_sheet
        assert words in attachment
