"""The private methods of XlsxWriter that formats/xlsx/writer.py overrides or calls."""

import io
import re
import zipfile

from xlsxwriter import Workbook

import goldenspec as gs
from goldenspec.formats.xlsx.writer import _Sheet


def sheet_xml(text):
    data = gs.dumps([gs.Golden(text)], format="xlsx")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return archive.read("xl/worksheets/sheet1.xml").decode()


def test_our_escaping_replaces_the_librarys():
    assert ">_x005F_x0041_x005F_x0042_<" in sheet_xml("_x0041_x0042_")


def test_a_row_has_a_height_that_is_not_fixed():
    rows = re.findall("<row [^>]*>", sheet_xml("a\nb\nc"))
    assert rows == ['<row r="1" ht="15">', '<row r="2" ht="45">']


def test_closing_a_sheet_closes_its_temporary_file(tmp_path):
    book = Workbook(tmp_path / "a.xlsx", {"constant_memory": True, "tmpdir": tmp_path})
    sheet = book.add_worksheet("a", _Sheet)
    assert not sheet.row_data_fh.closed
    sheet.close()
    assert sheet.row_data_fh.closed
