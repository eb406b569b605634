"""What counts as the expected reply."""

import json

import pytest

from goldenspec.conformance.cases import Case
from goldenspec.conformance.judge import judge
from goldenspec.conformance.protocol import Reply, Response, parse_reply


def outcome(expect, output, operation="read", **metadata):
    case = Case("record.number", operation, "json", parse_reply(expect.encode()), **metadata)
    return judge(case, Response(parse_reply(output.encode()))).outcome


@pytest.mark.parametrize(
    ("expected", "actual", "verdict"),
    [
        ("1", "1.0", "wrong"),
        ("1", "true", "wrong"),
        ("1", '"1"', "wrong"),
        ("0.0", "-0.0", "wrong"),
        ("100000000000000000001", "100000000000000000000", "wrong"),
        ("[1, 2]", "[2, 1]", "wrong"),
        ("{}", '{"a": null}', "wrong"),
        ("100.0", "1e2", "passed"),
        ('"é"', '"\\u00e9"', "passed"),
        ('{"a": 1, "b": 2}', '{"b": 2, "a": 1}', "passed"),
    ],
)
def test_records_are_compared_with_their_types(expected, actual, verdict):
    reply = '{"records": [{"value": %s}]}'
    assert outcome(reply % expected, reply % actual) == verdict


@pytest.mark.parametrize(
    ("error", "verdict"),
    [
        ({"code": "wrong-type", "line": 2, "message": "any", "path": "any"}, "passed"),
        ({"code": "wrong-type", "line": 3}, "wrong"),
        ({"code": "wrong-type"}, "wrong"),
        ({"code": "invalid-json", "line": 2}, "wrong"),
        ({"code": "wrong-type at line 2"}, "wrong"),
    ],
)
def test_a_rejection_needs_the_code_and_the_line(error, verdict):
    expect = '{"error": {"code": "wrong-type", "line": 2}}'
    assert outcome(expect, json.dumps({"error": error})) == verdict


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("20.0,1\n", "passed"),
        ("2e1,1\n", "wrong"),
        ("20,1\n", "wrong"),
        ("20.0,1.0\n", "wrong"),
        ("20.0,1\r\n", "wrong"),
        ("20.0,1", "wrong"),
    ],
)
def test_text_is_compared_exactly(text, verdict):
    replies = '{"text": "20.0,1\\n"}', json.dumps({"text": text})
    assert outcome(*replies, "write") == verdict


@pytest.mark.parametrize(
    ("warnings", "verdict"), [(None, "passed"), (["nan", "spelling"], "passed"), ([], "wrong")]
)
def test_warnings_are_checked_if_given(warnings, verdict):
    reply = json.dumps({"records": [], "warnings": warnings})
    assert outcome('{"records": []}', reply, warning="spelling") == verdict


@pytest.mark.parametrize(
    "output",
    [
        "",
        "[]",
        "{}",
        '{"records": []} done',
        '{"records": [], "unsupported": "both"}',
        '{"records": [], "warning": "misspelt"}',
        '{"error": "wrong-type"}',
        '{"records": ' + "[" * 100_000,
    ],
    ids=lambda output: output[:40],
)
def test_anything_but_a_reply_is_a_crash(output):
    assert outcome('{"records": []}', output) == "crashed"


def test_the_diff_shows_a_difference_far_into_a_large_case():
    def reply(ending):
        return Reply(records=[{"input": "a"}] * 5000 + [{"input": "x" * 5000 + ending}])

    diff = judge(Case("record.text", "read", "json", reply("right")), Response(reply("wrong"))).diff
    assert 'xright"' in diff
    assert 'xwrong"' in diff
    assert len(diff) < 500
