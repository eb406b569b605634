"""The guesses of docs/reference/untidy-files.md, which another implementation need not share."""

import io

import pytest

import goldenspec as gs
from support import assert_same

pytestmark = pytest.mark.filterwarnings("ignore::goldenspec.DatasetWarning")

READ = {
    "row-with-most-fields": (
        "csv",
        "Input,,\ninput,name,comments\nHi,a,b\n",
        [{"input": "Hi", "name": "a", "comments": "b"}],
        "outside-data",
    ),
    "space-after-each-separator": (
        "csv",
        'input, expected_output, team\nHi, "Hello, you",  two\nBye,x, \n',
        [
            {"input": "Hi", "expected_output": "Hello, you", "team": " two"},
            {"input": "Bye", "expected_output": "x"},
        ],
        "dialect",
    ),
    "array-of-records-is-chosen": (
        "json",
        '{"authors": [{"name": "a"}], "rows": [{"scenario": "Refund"}]}\n',
        [{"scenario": "Refund"}],
        "wrapper",
    ),
}
REFUSED = {
    "data-above-header": ("csv", "\nHi,a\ninput,name\nBye,b\n", "ambiguous", 2),
    "data-above-one-column": ("csv", "Hi\nBye\ninput\nAgain\n", "ambiguous", 1),
    "header-on-line-51": (
        "csv",
        "Questions" + "\n" * 50 + "input,name\nHi,a\n",
        "missing-field",
        1,
    ),
    "heading-or-title": ("csv", "Input\nWhat is it?\ninput, name\nBye\n", "ambiguous", 1),
    "markdown-fence": ("csv", "```csv\ninput,name\nHi,a\n```\n", "ambiguous", 1),
    "empty-array-in-a-record": ("jsonl", '{"question": "Why?", "tags": []}\n', "missing-field", 1),
    "record-or-wrapper": ("json", '{"input": "Hi", "rows": [{"input": "Bye"}]}\n', "ambiguous", 1),
}


def problems_of(text, format):
    return gs.validate(io.BytesIO(text.encode()), format=format, layout="goldenspec")


@pytest.mark.parametrize(("format", "text", "records", "warning"), READ.values(), ids=READ)
def test_a_safe_guess_is_made_with_a_warning(format, text, records, warning):
    goldens = gs.loads(text, format=format, layout="goldenspec")
    assert_same([gs.to_dict(golden) for golden in goldens], records)
    assert warning in {problem.code for problem in problems_of(text, format)}


@pytest.mark.parametrize(("format", "text", "code", "line"), REFUSED.values(), ids=REFUSED)
def test_a_doubtful_file_is_refused(format, text, code, line):
    with pytest.raises(gs.DatasetError) as refusal:
        gs.loads(text, format=format, layout="goldenspec")
    errors = [problem for problem in problems_of(text, format) if problem.severity == "error"]
    for first in (refusal.value.problems[0], errors[0]):
        assert (first.code, first.line) == (code, line)
