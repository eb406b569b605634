"""`goldenspec conformance fuzz`, against our own adapter with a fault or a liberty put in."""

import json
import re
import sys

import pytest
from click.testing import CliRunner

from goldenspec.cli import goldenspec
from goldenspec.conformance import adapter
from goldenspec.conformance.cases import load_cases
from goldenspec.conformance.fuzz import Search
from goldenspec.conformance.fuzz.oracle import Oracle
from goldenspec.conformance.judge import Outcome, judge
from goldenspec.conformance.protocol import NoReply, Rejection, Reply, Response
from goldenspec.conformance.recipes import join, split
from goldenspec.lints import NOT_CORE

TASKS = [(op, format) for op in ("read", "write") for format in ("json", "jsonl", "csv")]
# Takes every byte that is not UTF-8 for a question mark, and writes nothing.
LAX = """
import json, sys, msgspec
from goldenspec.conformance.adapter import answer
for line in sys.stdin:
    operation, format, path = json.loads(line).values()
    data = open(path, "rb").read().decode(errors="replace").replace("\\ufffd", "?").encode()
    reply = answer(operation, format, data) if operation == "read" else {"unsupported": "no"}
    print(json.dumps(msgspec.to_builtins(reply)), flush=True)
"""


def invoke(*arguments):
    arguments = ["conformance", *map(str, arguments)]
    return CliRunner().invoke(goldenspec, arguments, catch_exceptions=False)


def differences(answer, examples, tasks=TASKS, seed=1):
    def ask(case):
        return Response(answer(case.operation, case.format, case.input))

    return list(Search(ask, "core", tasks, seed).differences(examples))


def test_a_difference_is_printed_as_a_case_that_can_be_saved_and_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lax = ("--batch", "--", sys.executable, "-c", LAX)
    found = invoke("fuzz", "--seed=1", "--format=jsonl", "--fail-fast", "--save=found", *lax)
    assert found.exit_code == 1
    assert "Unsupported: write jsonl" in found.stdout
    (saved,) = (tmp_path / "found").iterdir()
    printed = re.search(r"^\{\n.*^\}$", found.stdout, re.MULTILINE | re.DOTALL)[0]
    assert json.loads(printed) == json.loads(saved.read_bytes())
    assert [path.name for path in tmp_path.iterdir()] == ["found"]
    assert invoke("run", "--saved", saved).exit_code == 0
    again = invoke("run", "--saved=found", *lax)
    assert (again.exit_code, again.stdout.splitlines()[-1]) == (1, "0 passed, 1 failed (1 wrong)")
    assert "too few to claim a level" in again.stdout


def test_each_kind_of_difference_is_shrunk_and_given_once_and_a_seed_repeats_them():
    def two_bugs(operation, format, data):
        reply = adapter.answer(operation, format, data)
        if reply.error and reply.error.code == "reserved-key":
            return NoReply("exited with status 1")
        return Reply(text=reply.text.replace("\\t", " ")) if reply.text else reply

    def hunt():
        found = differences(two_bugs, 400, [("write", "jsonl")])
        return {result.verdict.outcome: result.case.input for result in found}, len(found)

    inputs, count = hunt()
    assert (inputs.keys(), count) == ({Outcome.WRONG, Outcome.CRASHED}, 2)
    assert max(map(len, inputs.values())) < 80
    assert hunt() == (inputs, count)


def test_any_problem_of_the_first_line_is_allowed():
    def last_of_the_line(operation, format, data):
        reply, problems = adapter.examine(operation, format, data)
        if reply.error:
            same = [p for p in problems if p.severity == "error" and p.line == reply.error.line]
            return Reply(error=Rejection(same[-1].code, same[-1].line))
        return reply

    assert differences(last_of_the_line, 600) == []


@pytest.mark.parametrize(
    ("code", "line", "is_allowed"),
    [
        ("wrong-type", 1, True),
        ("invalid-value", 1, True),
        ("too-deep", 1, False),
        ("wrong-type", 2, False),
    ],
)
def test_no_other_problem_is(code, line, is_allowed):
    data = b'{"input": [], "input_token_count": 1e30}\n{"input": []}\n'
    reply = Reply(error=Rejection(code, line))
    case = Oracle("core", "read", "jsonl", data).case(reply)
    assert (judge(case, Response(reply)).outcome is Outcome.PASSED) is is_allowed


def test_a_writer_may_name_the_type_of_a_value_that_is_too_deep():
    reply = Reply(error=Rejection("wrong-type", None))
    case = Oracle("core", "write", "jsonl", b'[{"input":%s}]' % (b"[" * 130 + b"]" * 130)).case(
        reply
    )
    assert judge(case, Response(reply)).outcome is Outcome.PASSED


def test_a_reader_need_not_check_the_first_of_two_spellings():
    data = b'[{"input": "a",\n"tokenCost": [],\n"token_cost": 1}]'
    reply = Reply(error=Rejection("duplicate-key", 3))
    case = Oracle("tolerated", "read", "json", data).case(reply)
    assert judge(case, Response(reply)).outcome is Outcome.PASSED


@pytest.mark.parametrize(("gap", "line", "is_allowed"), [(b"", 2, True), (b"\n", 3, False)])
def test_bad_bytes_on_a_record_s_last_line_may_hide_its_problems(gap, line, is_allowed):
    data = b'[{"input": []\n},%s{"input": "\xff"}]' % gap
    reply = Reply(error=Rejection("invalid-encoding", line))
    case = Oracle("core", "read", "json", data).case(reply)
    assert (judge(case, Response(reply)).outcome is Outcome.PASSED) is is_allowed


def test_a_broken_row_may_show_that_two_columns_name_one_field():
    reply = Reply(error=Rejection("duplicate-column", 1))
    case = Oracle("tolerated", "read", "csv", b"scenario,Scenario,\na,a,a\n").case(reply)
    assert judge(case, Response(reply)).outcome is Outcome.PASSED


def test_an_input_is_open_at_the_core_level_if_a_tolerated_rule_reads_it():
    beyond = [case for case in load_cases() if case.warning in NOT_CORE]
    assert len(beyond) > 50
    assert [c.id for c in beyond if not Oracle("core", "read", c.format, c.input).is_open] == []


@pytest.mark.parametrize("level", ["core", "tolerated"])
def test_few_of_a_level_s_own_cases_are_taken_for_open(level):
    cases = [case for case in load_cases() if case.level == level]
    left_open = [c.id for c in cases if Oracle(level, c.operation, c.format, c.input).is_open]
    assert len(left_open) < len(cases) / 20, left_open


@pytest.mark.skipif(sys.platform == "win32", reason="the adapters are shell scripts")
@pytest.mark.parametrize(
    ("script", "last_line"),
    [
        ("""echo '{"unsupported": "not yet"}'""", "0 examples, 0 compared, 0 different"),
        ("sleep 10", "1 examples, 1 compared, 1 different"),
    ],
)
def test_an_adapter_that_answers_nothing_does_not_pass(script, last_line):
    options = ("--seed=1", "--operation=write", "--format=csv", "--timeout=0.5", "--fail-fast")
    result = invoke("fuzz", *options, "--", "sh", "-c", script)
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (1, last_line)


def test_a_budget_of_time_ends_a_run_that_finds_nothing():
    ours = (sys.executable, "-m", "goldenspec.conformance.adapter")
    result = invoke(
        "fuzz", "--seconds=0.5", "--level=tolerated", "--seed=1", "--batch", "--", *ours
    )
    assert result.exit_code == 0, result.stdout


def test_without_hypothesis_it_says_how_to_get_it(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("goldenspec.conformance.fuzz")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "hypothesis", None)
    result = invoke("fuzz", "--", "true")
    assert (result.exit_code, "its hypothesis extra" in result.output) == (2, True)


def test_a_file_that_is_no_recipe_is_refused(tmp_path):
    (tmp_path / "a.recipe.json").write_text(
        '{"operation": "read", "format": "csv", "input": [256]}'
    )
    result = invoke("run", "--saved", tmp_path)
    assert (result.exit_code, "a.recipe.json is not a recipe" in result.output) == (2, True)


def test_any_bytes_survive_a_recipe():
    data = "é<n>".encode() + b"\xff\xed\xa0\x80\r\n"
    assert join(split(data)) == data
