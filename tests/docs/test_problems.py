"""Each code has an entry in docs/reference/problems.md, whose example causes it and is fixed."""

import json
import re
import warnings

import pytest

import goldenspec as gs
from cloud.conftest import client, running_service, service
from goldenspec.problems import CODES
from pages import Page, page, shell

__all__ = ["client", "running_service", "service"]

PAGE = page("docs/reference/problems.md")
BLOCK = re.compile(r"^```.*?^```$", re.DOTALL | re.MULTILINE)
IN_PYTHON = [code for code in sorted(CODES) if f"[{code}]" in "".join(PAGE.blocks("python"))]
IN_A_SHELL = sorted(CODES.keys() - {*IN_PYTHON, "service-edit"})


def examples(code):
    """The block that causes the problem, and the block that fixes it."""
    return [Page(block) for block in BLOCK.findall(PAGE.section(code))]


def raised_by(example):
    """The error or the warning of a Python block, as a traceback would end, or else None."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", gs.DatasetWarning)
        try:
            example.run_python()
        except (gs.DatasetError, gs.DatasetWarning) as problem:
            return f"{type(problem).__name__}: {problem}"
    return None


def check_in_a_shell(code):
    cause, fix = examples(code)
    cause.run_steps()
    _, shown = cause.steps()[-1]
    assert f"{CODES[code].severity}[{code}]" in shown

    fix.run_steps()
    commands = [command for command, _ in cause.steps() + fix.steps()]
    result = shell([command for command in commands if command.startswith("goldenspec ")][-1])
    printed = result.stdout + result.stderr
    assert result.returncode == 0, printed
    left = set(re.findall(r"(?:error|warning)\[([a-z-]+)\]", fix + printed))
    assert left <= {"few-goldens"} - {code}, printed


def test_the_headings_are_the_codes_in_order():
    assert re.findall(r"^## (.*)", PAGE, re.MULTILINE) == sorted(CODES)


@pytest.mark.parametrize("code", sorted(CODES))
def test_an_entry_has_its_severity_and_suits_a_terminal(code):
    meaning, fix, rest = (text.strip() for text in BLOCK.split(PAGE.section(code)))
    assert meaning.startswith(f"**{CODES[code].severity.title()}.** ")
    assert fix.startswith("**Fix.** ")
    assert not rest
    prose = f"{meaning}\n{fix}"
    assert not re.search(r"\]\(|\]\[|<https?:", prose), "a link"
    assert not re.search(r"^\|", prose, re.MULTILINE), "a table"
    assert max(map(len, prose.splitlines())) <= 100


@pytest.mark.parametrize("code", IN_A_SHELL)
def test_a_command_gives_the_code_until_it_is_fixed(code):
    check_in_a_shell(code)


@pytest.mark.parametrize("code", IN_PYTHON)
def test_python_gives_the_code_until_it_is_fixed(code):
    cause, fix = examples(code)
    shown = " ".join(re.findall(r"^# (.*)", cause, re.MULTILINE))
    assert f"{CODES[code].severity}[{code}]" in shown
    assert raised_by(cause) == shown
    assert raised_by(fix) is None


def test_a_pull_gives_service_edit_until_it_is_fixed(service, client):
    cause, _ = examples("service-edit")
    _, pushed = cause.steps()[0]
    client.push("Fees", gs.loads(pushed, format="jsonl"))
    service.goldens("Fees")[0]["retrievalContext"] = ["3%"]
    check_in_a_shell("service-edit")


@pytest.mark.parametrize("code", sorted(CODES))
def test_explain_prints_the_whole_entry_and_no_other(run, code):
    written = re.sub(r"```\w*|\*\*", "", PAGE.section(code))
    assert run(f"explain {code}").stdout.split() == [code, *written.split()]


def test_explain_tells_a_code_from_a_file(run, write):
    write("nan", "input\nAny fees?\n")
    assert json.loads(run("explain NaN --output json").stdout)["severity"] == "warning"
    assert "1 golden" in run("explain nan --from csv").stdout
    misspelled = run("explain duplicate-keys")
    assert (misspelled.exit_code, "did you mean duplicate-key " in misspelled.stderr) == (2, True)


def test_validate_mentions_explain_once_and_only_to_a_person(run, write):
    write("a.csv", "Input,token_cost\na,free\nb,c,d\n")
    assert re.findall("goldenspec explain .*", run("validate a.csv").output) == [
        "goldenspec explain wrong-type"
    ]
    for output in ("concise", "json", "github"):
        assert "explain" not in run(f"validate a.csv --output {output}").output
    write("b.csv", "input\na\n")
    assert "explain" not in run("validate b.csv --ignore few-goldens").output
