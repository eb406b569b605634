"""Every hint can be pasted, and so can the options that `explain` prints."""

import io
import json
import re
import shlex
import warnings

import openpyxl
import pytest

import goldenspec as gs
from cli.conftest import project, run, write
from support import ROOT

__all__ = ["project", "run", "write"]

INPUTS = ROOT / "tests" / "data" / "inputs"
FILES = {path.name: path.read_bytes() for path in INPUTS.iterdir() if path.name != "expected.json"}
DOUBTFUL = {
    "unknown.csv": "id,body,label\n1,Why?,x\n2,How?,y\n",
    "unknown.jsonl": '{"a": "x", "b": "Why?"}\n{"b": "How?"}\n',
    "quoted.csv": "User's Ask,note\nWhy?,x\n",
    "headless.csv": "Q1,Why is that?,Because\nQ2,How?,So\n",
    "choices.csv": "What is 2+2?,1,2,3,4,D\n",
    "faq.yaml": "Why?:\n  answer: So\nHow?:\n  answer: Thus\n",
    "broken.csv": '"Ask\n(as typed)",n\nWhy?,1\n',
    "json.csv": '[{"input": "a"}]',
    "twice.csv": "prompt,question,answer,reference\nBe brief.,Why?,So,a.md\n",
    "groups.json": '{"data": [{"title": "T", "items": [{"ask": "Why?"}, {"ask": "How?"}]}]}',
    "keyed.yaml": "a:\n  ask: Why?\nb:\n  ask: How?\n",
    "splits.json": '{"dev": [{"ask": "Why?"}], "test": [{"ask": "How?"}]}',
    "topics.yaml": "fees:\n  items:\n  - question: a\ncards:\n  items:\n  - question: b\n",
    "either.json": '{"input": "a", "more": [{"input": "b"}]}',
    "tools.json": '[{"inputs": {"question": "a"}, "outputs": {"answer": "b"}}]',
    "alpaca.csv": "instruction,input,output\nAdd,1 and 2,3\nGreet,,Hi\n",
    "object.jsonl": '{"input": "a", "expected_output": {"rows": 1}}\n',
    "turns.jsonl": '{"scenario": "a", "turns": [{"user": "b"}]}\n',
    "lists.jsonl": '{"question": [[{"role": "user", "content": "a"}]], "id": "x"}\n',
    "late.jsonl": '{"question": "a", "answer": "b"}\n' * 9000 + '{"question": "c", "ideal": "d"}',
}
HINTS = re.compile(r"use (--.*) \(in Python, (?:the first is )?(.*)\)")


def hinted(name):
    """The messages of a file that offer options."""
    found = (HINTS.search(problem.message) for problem in gs.validate(name))
    return list(filter(None, found))


def follow(run, name):
    for found in hinted(name):
        for options in re.split(r" or (?=--)", found[1]):
            result = run(f"convert {name} - --to jsonl {options}")
            assert (result.exit_code, bool(result.stdout)) == (0, True), (options, result.stderr)
        with warnings.catch_warnings(action="ignore"):
            assert gs.load(name, **eval(f"dict({found[2]})"))


@pytest.mark.parametrize("name", DOUBTFUL)
def test_a_doubtful_file_has_hints_that_all_work(run, write, name):
    write(name, DOUBTFUL[name])
    assert hinted(name)
    follow(run, name)


def test_every_hint_for_the_small_inputs_works(run, write):
    for name, content in FILES.items():
        write(name, content)
        follow(run, name)
    assert sum(bool(hinted(name)) for name in FILES) >= 9


def test_the_hints_for_a_workbook_work(run):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("Second one")):
        sheet.append(["question", "answer", "reference"])
        sheet.append(["Why?", "So", "a.md"])
    book.save("a.xlsx")
    assert "--sheet 'Second one' --map expected_output=answer" in hinted("a.xlsx")[0][1]
    follow(run, "a.xlsx")


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("unknown.csv", "--map input=body --map expected_output=label"),
        ("twice.csv", "--map input=question --map expected_output=answer"),
        ("headless.csv", "--header column_1,input,expected_output"),
        ("choices.csv", "--header input,column_2,column_3,column_4,column_5,expected_output"),
        ("faq.yaml", "--records '*' --map input=id"),
        ("groups.json", "--records data.items --map input=ask"),
        ("splits.json", "--records '*' --map input=ask"),
        ("topics.yaml", "--records '*.items'"),
    ],
)
def test_the_first_hint_is_complete_and_leaves_no_record_out(write, name, first):
    write(name, DOUBTFUL[name])
    assert shlex.split(hinted(name)[0][1].split(" or ")[0]) == shlex.split(first)


def test_a_key_that_some_records_lack_is_not_offered(write):
    write("a.jsonl", DOUBTFUL["unknown.jsonl"])
    assert "input=a" not in hinted("a.jsonl")[0][1]


def test_an_open_file_is_tried_from_where_it_was_given():
    stream = io.BytesIO(b"junk" + DOUBTFUL["twice.csv"].encode())
    stream.seek(4)
    with pytest.raises(gs.DatasetError, match="input=question --map expected_output=answer"):
        gs.load(stream, format="csv")


EXPECTED = json.loads((INPUTS / "expected.json").read_bytes())


@pytest.mark.filterwarnings("ignore::goldenspec.DatasetWarning")
@pytest.mark.parametrize("name", [name for name in FILES if "error" not in EXPECTED[name]])
def test_the_options_that_explain_prints_read_the_same(run, write, name):
    write(name, FILES[name])
    explained, goldens = gs.explain(name), gs.load(name)
    assert (explained.first, explained.count) == (goldens[0], len(goldens))
    assert gs.load(name, **explained.options) == goldens
    printed, usual = run(f"explain {name}").stdout, run(f"convert {name} - --to jsonl").stdout
    arguments = re.search("Command line: (.*)", printed)[1]
    assert run(f"convert {name} - --to jsonl {arguments}").stdout == usual
    write("pyproject.toml", printed.partition("pyproject.toml:")[2])
    assert run(f"convert {name} - --to jsonl").stdout == usual


def test_explain_shows_the_plan_and_what_is_left_over(run, write):
    write("a.json", FILES["nested-groups.json"])
    found = json.loads(run("explain a.json --output json").stdout)
    assert (found["records"], found["left_over"]) == ("data.paragraphs.qas", ["group", "answers"])
    assert (found["fields"]["input"], found["first"]["expected_output"]) == ("question", "1820")


def test_explain_prints_a_files_text_as_text(run, write):
    write("a.jsonl", json.dumps({"question": "\x1b[2J", "\x1b]0;": ["\x1b[2J"]}))
    assert "\x1b" not in run("explain a.jsonl").stdout + str(gs.explain("a.jsonl"))


def test_sheets_with_plans_of_their_own_are_not_pinned_to_one(project):
    book = openpyxl.Workbook()
    for sheet, answer in ((book.active, "Answer"), (book.create_sheet(), "Ideal")):
        sheet.append(["Question", answer])
        sheet.append(["Why?", "So"])
    book.save("a.xlsx")
    wanted = gs.load("a.xlsx", sheet="*")
    assert [golden.expected_output for golden in wanted] == ["So", "So"]
    assert gs.load("a.xlsx", **gs.explain("a.xlsx", sheet="*").options) == wanted
    assert gs.load("a.xlsx", sheet="*", columns={"expected_output": "Answer"}) == wanted


def test_a_header_with_a_field_s_name_is_not_offered_as_a_record():
    [problem] = gs.validate(b"text,expected_output\nAny fees?,No\n", format="csv")
    assert "--map input=text" in problem.message
    assert "--header" not in problem.message


def test_a_file_of_both_kinds_gets_no_advice_to_rename_its_answers():
    data = b'{"input": "a", "expected_output": "b"}\n{"scenario": "s"}'
    assert [problem.code for problem in gs.validate(data, format="jsonl")] == ["mixed-kinds"]
