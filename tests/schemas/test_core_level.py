"""`level="core"` passes just the files that every core reader reads as we do."""

import io

import pytest
from click.testing import CliRunner

import goldenspec as gs
from goldenspec.cli import goldenspec
from goldenspec.conformance.cases import load_cases

VALID = [case for case in load_cases() if case.operation == "read" and not case.expect.error]
# These show where a tolerated rule stops, so the core alone gives their records.
CORE_ALL_THE_SAME = {
    "tolerated/files/one-line-with-records-inside",
    "tolerated/tables/comma-comes-first",
    "tolerated/tables/exact-first-row-is-header",
    "tolerated/tables/quoted-cell-in-one-column",
    "tolerated/tables/space-before-only-unknown-names",
    "tolerated/tables/three-decimals-in-number",
    "tolerated/tables/two-spellings-and-no-rows",
    "tolerated/tables/two-spellings-of-the-other-kinds-field",
    "tolerated/values/literal-with-an-unknown-escape",
    "tolerated/values/nan-in-array-text",
    "tolerated/values/only-ascii-is-folded",
}


def errors(source, **options):
    source = io.BytesIO(source) if isinstance(source, bytes) else source
    return [p for p in gs.lint(source, level="core", **options) if p.severity == "error"]


def test_the_conformance_cases_pass_or_fail_by_their_level():
    passed = {case.id for case in VALID if not errors(case.input, format=case.format)}
    core = {case.id for case in VALID if case.level == "core"}
    # A warn rule changes no record, so it does not decide the level.
    only_warn = {case.id for case in VALID if case.rule.startswith("warn.")} - core
    assert passed - only_warn == core | CORE_ALL_THE_SAME


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (b'input\n"a,\r\n""b"""\nHello, world\n', 4, "into 2 cells"),
        (b'input\nsay,"hi\n', 2, 'holds a "'),
        (b"input\n,,\n", 2, "only commas"),
        (b'input,name\rHi,a\rA 5" nail,a', 3, 'holds a "'),
        (b'input,size 5"\nHi,a\n', 1, 'holds a "'),
        (b"input,,name\nHi,,a\n", 1, "has no name"),
        (b"input,name\nHi,\n  \n", 3, "lacks some"),
        (b";;\ninput,name\nHi,a\n", 1, "for the header"),
        (b"input;name\nHi;a\n", 1, 'separated by ";"'),
        (b"input,token_cost\nHi, \n", 2, "whitespace"),
        (b'input,token_cost:json\nHi,"""1"""\n', 2, "stands for a number"),
        (b"input,name,empty_fields\nHi,,Name\n", 2, 'the column "name"'),
        (b"question,answer\nHi,Hello\n", 1, "read as plain"),
    ],
)
def test_a_form_that_is_only_tolerated_is_located(text, line, cause):
    assert gs.loads(text, format="csv")
    [problem] = errors(text, format="csv")
    assert (problem.code, problem.line) == ("not-core", line)
    assert cause in problem.message
    assert "goldenspec convert" in problem.message


@pytest.mark.parametrize("ending", ["tsv", "yaml", "xlsx", "parquet", "jsonl.gz", "csv.zst"])
def test_other_formats_fail_until_they_are_converted(tmp_path, ending):
    gs.save([gs.Golden("Hi", name="a")], tmp_path / f"a.{ending}")
    [problem] = errors(tmp_path / f"a.{ending}")
    assert ending.split(".")[-1] in problem.message
    gs.convert(tmp_path / f"a.{ending}", tmp_path / "b.jsonl")
    assert errors(tmp_path / "b.jsonl") == []


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"columns": {"name": "title"}}, "map"),
        ({"encoding": "cp1252"}, "encoding"),
        ({"list_delimiter": ";"}, "list-delimiter"),
        ({"header": ["input", "name"]}, "header"),
        ({"pad_short_rows": True}, "pad-short-rows"),
    ],
)
def test_an_option_that_a_core_reader_may_lack_fails(options, named):
    [problem] = errors(b"input,title\nHi,a\n", format="csv", **options)
    assert f"the option {named}," in problem.message


def test_options_that_change_nothing_pass():
    options = {"layout": "goldenspec", "encoding": "UTF8", "kind": gs.Golden, "columns": {}}
    assert errors(b"input\nHi\n", format="csv", **options) == []


def test_ignoring_a_warning_does_not_hide_its_error():
    assert errors(b'{"Input": "Hi"}', format="jsonl", ignore=["spelling"])


def test_an_unknown_level_is_refused():
    with pytest.raises(ValueError, match="choose core or any"):
        gs.lint(io.BytesIO(), format="csv", level="Core")


def test_the_option_overrides_the_setting(tmp_path, monkeypatch):
    def status(*options):
        return CliRunner().invoke(goldenspec, ["validate", "a.csv", *options]).exit_code

    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("input\nHello, world\n")
    assert (status(), status("--level", "core")) == (0, 1)
    (tmp_path / "pyproject.toml").write_text('[tool.goldenspec]\nlevel = "core"\n')
    assert (status(), status("--level", "any")) == (1, 0)
