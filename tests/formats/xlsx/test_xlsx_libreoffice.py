"""Real round trips through LibreOffice."""

import shutil
import subprocess

import pytest

import goldenspec as gs
from support import assert_same

pytestmark = pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")

TEXTS = [
    *("007", "=1+1", "'=1+1", "-5", "TRUE", "#N/A", "1e5", "2024-01-02", "12345678901234567890"),
    *(" both ", " ", "a\tb", "two\nlines", "end\n", "a\rb", "\x01\x1b", "é😀 東京 שלום"),
    *("_x000D_", "_x005F_", "x005F_", "_x9_", "<r><t>a</t></r>", "https://example.com/?a=1&b=2"),
    "a" * 32_767,
]
DATASET = [
    *(gs.Golden(text, expected_output="") for text in TEXTS),
    gs.Golden(
        "Fees?",
        context=["a | b", "c"],
        retrieval_context=[gs.RetrievedContextData("2%\nabroad", "fees.md")],
        expected_tools=[gs.ToolCall("look_up", input_parameters={"seats": 2})],
        token_cost=1.0,
        extra={"weight": 2},
    ),
]
TYPED = "input\n42\n1.5\n15%\n$5.00\n2024-01-02\n13:30\nTRUE\n=6*7\n"


@pytest.fixture(scope="module")
def resaved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libreoffice")
    gs.save(DATASET, folder / "ours.xlsx")
    gs.save([gs.Golden("a\r\nb")], folder / "crlf.xlsx")
    (folder / "typed.csv").write_text(TYPED)
    soffice = ["soffice", f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless"]
    convert = [*soffice, "--convert-to", "xlsx", "--outdir", "out"]
    as_if_typed = "--infilter=CSV:44,34,76,1,,1033,false,true,,,,,true"
    for arguments in (["ours.xlsx", "crlf.xlsx"], [as_if_typed, "typed.csv"]):
        subprocess.run([*convert, *arguments], cwd=folder, check=True, timeout=120)
    return folder / "out"


def test_a_dataset_comes_back_unharmed(resaved):
    assert_same(gs.load(resaved / "ours.xlsx"), DATASET)
    assert gs.validate(resaved / "ours.xlsx") == []


def test_libreoffice_makes_crlf_a_plain_line_break(resaved):
    assert gs.load(resaved / "crlf.xlsx") == [gs.Golden("a\nb")]


def test_typed_values_come_back_as_text(resaved):
    inputs = [golden.input for golden in gs.load(resaved / "typed.xlsx")]
    assert inputs == ["42", "1.5", "15.00%", "$5.00", "2024-01-02", "13:30:00", "TRUE", "42"]
