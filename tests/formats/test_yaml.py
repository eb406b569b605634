import io
import warnings

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

import goldenspec as gs
from goldenspec.core import RecordWriter, Report, WriteOptions
from goldenspec.formats import window
from goldenspec.formats.yaml import write
from goldenspec.io import to_dicts
from goldenspec.strategies import datasets, json_values, texts
from support import assert_same

SPELLINGS = [
    *("no", "007", "1.10", "true", "True", "FALSE", "1e5", "2024-01-02"),
    *("12", "-0", "+47", "0x1F", ".5", ".inf", "1_000", "1:30"),
]
AWKWARD = st.lists(
    st.sampled_from([*SPELLINGS, *" \t\n\n\n\r#:-?|>'\"\\a~é\x85\u2028\ufeff", "---", "<<"]),
    max_size=6,
).map("".join)


def load(text, **options):
    return gs.loads(text, format="yaml", **options)


def problems(text):
    return [(p.code, p.line) for p in gs.validate(io.BytesIO(text.encode()), format="yaml")]


@pytest.mark.parametrize("text", SPELLINGS)
def test_a_text_field_keeps_its_spelling_without_a_warning(text):
    data = (
        f"- input: {text}\n  context:\n  - {text}\n  retrieval_context:\n  - {text}\n"
        f"  tools_called:\n  - name: {text}\n  custom_column_key_values:\n    {text}: {text}\n"
    )
    [golden] = load(data)
    assert [golden.input, *golden.context, *golden.retrieval_context] == [text] * 3
    assert (golden.tools_called[0].name, golden.custom_column_key_values) == (text, {text: text})
    assert problems(data) == []


@pytest.mark.parametrize("text", ["no", "007", "1.10", "1e5", "12", "2024-01-02"])
@pytest.mark.parametrize(
    "data",
    [
        "- {question: q, answer: X}",
        "- {inputs: {question: q}, outputs: {answer: X}, metadata: {}}",
        "tests:\n- vars: {question: q, other: 1.1}\n  assert: [{type: equals, value: X}]",
    ],
)
def test_spelling_survives_a_layout(data, text):
    assert load(data.replace("X", text))[0].expected_output == text


def test_other_values_have_their_types():
    values = "[~, '~', True, 12, 1.10, 1e5, no, 007, !!str 1, !!float 1, 1e999]"
    [golden] = load(f"input: '~'\nexpected_output: ~\nv: {values}")
    assert (golden.input, golden.expected_output) == ("~", None)
    assert_same(golden.extra["v"], [None, "~", True, 12, 1.1, 1e5, "no", "007", "1", 1.0, "1e999"])


@pytest.mark.parametrize(
    "data",
    [
        "- input: a\n- input: b\n",
        "\ufeff- input: a\r\n- input: b\r\n",
        "about: x\ntests:\n- input: a\n- input: b\nmore: [1]\n",
        "---\ninput: a\n---\ninput: b\n---\n",
        "- input: a\n---\n- input: b\n",
        "input: [a, b]\nexpected_output: [c, d]\n",
    ],
)
def test_the_records_are_found(data):
    assert [golden.input for golden in load(data)] == ["a", "b"]


def test_aliases_are_copies_and_own_keys_win_a_merge():
    first, second = load("- &a {input: a, id: x, v: [1]}\n- {input: b, <<: [{id: y}, *a]}\n")
    assert (second.input, second.id, second.extra) == ("b", "y", {"v": [1]})
    assert first.extra["v"] is not second.extra["v"]


BOMB = "- input: a\n  a0: &a0 [x]\n" + "".join(
    f"  a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30)
)


@pytest.mark.parametrize(
    ("data", "code", "line"),
    [
        ("", "invalid-yaml", 1),
        ("- input: a\n  id: b\n  input: c\n", "duplicate-key", 3),
        ("- input: a\n  v: !!python/object/apply:os.getcwd []\n", "invalid-yaml", 2),
        ("- input: a\n  v: !!int x\n", "invalid-yaml", 2),
        ("- input: a\n- input: {{name}}\n", "invalid-yaml", 2),
        ("- input: a\n id: b\n", "invalid-yaml", 2),
        ("- input: a\n\tid: b\n", "invalid-yaml", 2),
        ("- input: a\n- input: 'b\n- input: c\n", "invalid-yaml", 2),
        ("- input: a\n- input: \x1b\n", "invalid-yaml", 2),
        ("- input: a\n  v: &v [*v]\n", "invalid-yaml", 2),
        ("- input: a\n  <<: 1\n", "invalid-yaml", 2),
        ('- input: "a\u2028b"\n- input: b\n  token_cost: [1]\n- input: c\n', "wrong-type", 3),
        ("tests:\n- input: a\n- input: b\n  context:\n  - a\n  - {}\n", "wrong-type", 6),
        ("a: [{input: a}]\nb: [{input: b}]\n", "ambiguous", 1),
        ("input: [a, b]\nid: [c]\n", "ambiguous", 1),
        ("- input: a\n  v: " + "[" * 5000, "too-deep", 2),
        (BOMB, "too-large", 9),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_fault_is_located(data, code, line):
    with pytest.raises(gs.DatasetError) as error:
        load(data)
    assert [(p.code, p.line) for p in error.value.problems] == [(code, line)]


@pytest.mark.parametrize(
    ("data", "line"),
    [
        ("# note\n- input: a\n", 1),
        ("- input: é#é\n- input: b # note\n", 2),
        ("- input: a\n- input: | # note\n    # text\n", 2),
        ("- input: |\n    # text\n# note\n", 3),
        ("- input: 'é # a'\r\n- input: b\r\n# note", 3),
        ("about: x\ntests:\n- input: a\n", 1),
    ],
)
def test_what_is_outside_the_records_is_not_dropped_unasked(data, line, tmp_path):
    path = tmp_path / "a.yml"
    path.write_bytes(data.encode())
    assert ("outside-data", line) in problems(data)
    with pytest.raises(gs.DatasetError, match=f"more than goldens on line {line}"):
        gs.save(gs.load(path), path)
    with pytest.warns(gs.DatasetWarning, match="not part of"):
        gs.convert(path, tmp_path / "a.json")
    assert path.read_bytes() == data.encode()
    gs.save([], path, replace=True)
    assert gs.load(path) == []


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_comment_is_seen_in_any_encoding(encoding, tmp_path):
    path = tmp_path / "a.yaml"
    path.write_bytes("- input: é\n# note\n".encode(encoding))
    assert gs.load(path, encoding=encoding) == [gs.Golden("é")]
    with pytest.raises(gs.DatasetError, match="lossy-rewrite"):
        gs.save([], path)


def test_fmt_does_not_round_a_number(tmp_path):
    path = tmp_path / "a.yaml"
    path.write_text("- {input: a, v: 0.12345678901234567890123}\n")
    with pytest.raises(gs.DatasetError, match="12345678901234567890123"):
        gs.fmt(path)


def test_a_hash_in_text_is_no_comment(tmp_path, monkeypatch):
    monkeypatch.setattr(window, "BLOCK", 16)
    goldens, path = [gs.Golden("# é\n\n## b\n", name="C# é #1")] * 9, tmp_path / "a.yaml.gz"
    gs.save(goldens, path)
    gs.save(goldens, path)
    assert gs.validate(path) == []


def test_a_list_is_read_as_a_stream():
    stream = io.BytesIO(b"- input: some text\n" * 100_000)
    assert next(gs.iter_load(stream, format="yaml")).input == "some text"
    assert stream.tell() <= 2 * window.BLOCK


def test_lines_of_text_are_written_as_a_block():
    written = gs.dumps([gs.Golden("a\nb", expected_output="no", context=["c"])], format="yaml")
    assert written == b'- input: |-\n    a\n    b\n  expected_output: "no"\n  context:\n    - c\n'


@pytest.mark.parametrize("goldens", [[], [gs.Golden(" a\nb")] * 100])
def test_the_list_may_be_wrapped(goldens):
    writer, stream = RecordWriter(goldens, Report(None), WriteOptions()), io.BytesIO()
    writer.wrapper_key = "cases"
    write(stream, writer)
    assert yaml.safe_load(stream.getvalue()) == {"cases": to_dicts(goldens)}
    assert load(stream.getvalue()) == goldens


def assert_all_readers_agree(goldens):
    warnings.simplefilter("ignore", gs.DatasetWarning)
    written = gs.dumps(goldens, format="yaml")
    assert_same(load(written), goldens)
    for other_reader in (yaml.safe_load, YAML(typ="safe", pure=True).load):
        assert_same(other_reader(written), to_dicts(goldens))


@given(datasets())
def test_other_readers_get_the_same_records(dataset):
    assert_all_readers_agree(dataset)


@given(st.dictionaries(AWKWARD | texts(), AWKWARD | st.lists(AWKWARD) | json_values()))
def test_other_readers_get_the_same_values(values):
    metadata = {**values, "k" * 2000: [[1e22, 1e-7]]}
    assert_all_readers_agree([gs.Golden("q", additional_metadata=metadata)])


@pytest.mark.parametrize(
    "value",
    [
        *(
            "use #!/bin/sh",
            "a ##b",
            "Order #123?",
            "#1 seller",
            "é\n    more  #字",
            "&more text",
            "! important",
        ),
        *("[a #b\n   ]", "{a: Hello, you}"),
    ],
)
@pytest.mark.parametrize("start", ["", "tests:\n"])
def test_text_that_would_be_cut_is_ambiguous(start, value):
    with pytest.raises(gs.DatasetError, match=r"error\[ambiguous\].*quotes") as error:
        gs.loads(f"{start}- input: a\n  note: {value}\n", format="yaml")
    assert error.value.problems[0].line == 2 + len(start.splitlines())


@pytest.mark.parametrize(
    "text",
    [
        "#first\n- input: a#b  # a comment\n  #second\n",
        "- input: 'a#b' #quoted\n  note: |  #block\n    a #b\n",
        "- input: &q a#b\n  note: *q\n  more: &unused [1]\n",
        "level: 1 #low\ntests: #these\n- input: a#b\nlast: {a, b}\n",
    ],
)
def test_a_comment_stays_a_comment(text):
    assert gs.loads(text, format="yaml")[0].input == "a#b"
