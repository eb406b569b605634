"""The adapter in docs/guides/porting.md, and the example of one for DeepEval."""

import runpy
import sys

from goldenspec.conformance.cases import load_cases, select
from goldenspec.conformance.process import ask_command
from goldenspec.conformance.protocol import Reply, parse_reply
from pages import page, shell
from support import ROOT

CASES = load_cases()
PAGE = page("docs/guides/porting.md")
DEEPEVAL_ADAPTER = ROOT / "examples" / "deepeval_adapter" / "adapter.py"


def test_a_failure_of_that_adapter_shows_the_input_and_a_diff(write):
    write("adapter.py", PAGE.block("python"))
    result = shell("goldenspec conformance run --case '*/null-in-texts' -- python adapter.py")
    assert result.stdout.startswith("WRONG core/records/null-in-texts\n  accepted an invalid input")
    assert '1 | {"input": "Hi", "context": ["a", null]}' in result.stdout
    assert "-error wrong-type at line 1" in result.stdout
    assert result.stdout.endswith("0 passed, 1 failed (1 wrong)\n")


def test_the_deepeval_adapter_replies_to_the_cases_in_its_conventions():
    answer = runpy.run_path(str(DEEPEVAL_ADAPTER))["answer"]
    for case in (case for case in CASES if case.deepeval):
        output = answer(case.operation, case.format, case.input)
        assert isinstance(parse_reply(output.encode()), Reply), case.id


def test_the_deepeval_adapter_replies_in_json_whatever_deepeval_lets_through():
    answer = runpy.run_path(str(DEEPEVAL_ADAPTER))["answer"]
    output = answer("read", "jsonl", rb'{"input": "a", "token_cost": 1e999, "name": "\ud800"}')
    (record,) = parse_reply(output.encode()).records
    assert (record["token_cost"], record["name"]) == ("Infinity", "?")


def test_the_deepeval_adapter_is_a_program_too():
    cases = select(CASES, id=["core/forms/marker"])
    (response,) = ask_command([sys.executable, str(DEEPEVAL_ADAPTER)], cases, timeout=120, jobs=1)
    assert response.reply == cases[0].expect
