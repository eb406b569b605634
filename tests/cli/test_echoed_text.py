"""An argument may be any file's name, so a command never repeats one as it is."""

import re
import shlex

import pytest

HOSTILE = "x\n::error::boom ##[error]boom \x1b[2J\r::warning::boom"


@pytest.mark.parametrize(
    "command",
    [
        "--{}",
        "{}",
        "validate --{}",
        "validate {}",
        "validate a.csv --output {}",
        "validate a.csv --from {}",
        "validate a.csv --encoding {}",
        "validate a.csv --map {}=input",
        "validate a.csv --ignore {}",
        "validate a.csv --schema {}",
        "fmt --{}",
        "fmt {}",
        "convert a.csv {}",
        "convert a.csv {}/b.csv",
        "diff a.csv {}",
        "stats {}",
        "schema golden {}",
        "pull a b.csv {}",
        "conformance --{}",
    ],
)
def test_an_argument_stays_text(run, write, command):
    write("a.csv", "input\na\n")
    result = run(command.format(shlex.quote(HOSTILE)))
    assert result.exit_code == 2
    assert "boom" in result.output
    assert not re.search(r"^\s*::|##\[|[\x1b\r]", result.output, re.MULTILINE)


def test_click_s_own_lines_are_left_alone(run):
    assert "\nCommands:\n" in run("").output
    assert run("fmt --chek").output.startswith("Usage: goldenspec fmt")
    assert "\\n" not in run("schema").output
