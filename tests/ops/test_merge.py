import io
import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import goldenspec as gs
from goldenspec import ConversationalGolden, Golden, Persona, Turn, strategies
from goldenspec.formats.registry import FORMATS
from goldenspec.ops.diff import Index
from goldenspec.ops.merge.datasets import DatasetMerge
from support import assert_same


def merged(*sides):
    """The goldens, and the path of each conflict."""
    merge = DatasetMerge(*map(Index, sides), io.BytesIO())
    return list(merge.goldens()), [conflict.path for conflict in merge.conflicts]


def merge_texts(folder, name, *texts, **options):
    paths = [folder / side for side in ("base", "ours", "theirs")]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(text.encode() if isinstance(text, str) else text)
    return gs.merge(*paths, name=name, **options), paths[1].read_bytes()


@pytest.mark.parametrize(
    "case",
    [
        "ab abx aby abxy",
        "ab abxs absy abxsy",
        "abc cab abcx cabx",
        "abcd bcda bacd bcda",
        "abcde bcdea eabcd ebcda",
        "abc ac abxc axc",
        "abc bc ab b",
        "abc bca bc bc",
    ],
)
def test_order(case):
    *sides, expected = ([Golden(letter, id=letter) for letter in word] for word in case.split())
    assert merged(*sides) == (expected, [])


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ({"a": 1}, {"a": 2}, {"a": 1, "b": 3}, {"a": 2, "b": 3}),
        (None, {"a": 1}, {"b": 2}, {"a": 1, "b": 2}),
        ({"a": 1}, None, {"a": 1, "b": 2}, {"b": 2}),
        ({"a": 1}, {"a": 1.0}, {"a": True}, "a"),
        ({"a": 1}, {}, {"a": 2}, "a"),
        ({"a": [1]}, {"a": [1, 2]}, {"a": [1, 3]}, {"a": [1, 2, 3]}),
        ({"a": [1, 2]}, {"a": [5, 2]}, {"a": [1, 6]}, {"a": [5, 6]}),
        ({"a": [1, 2, 3]}, {"a": [2, 3]}, {"a": [1, 2, 4]}, {"a": [2, 4]}),
        ({"a": [{}]}, {"a": [{"x": 1}]}, {"a": [{"y": 2}]}, {"a": [{"x": 1, "y": 2}]}),
        ({"a": [1, 2]}, {"a": [1, 3]}, {"a": [1, 4]}, "a[1]"),
        ({"a": [1, 2]}, {"a": [1]}, {"a": [1, 4]}, "a"),
        ({"a": [1, 2]}, {"a": [9, 1, 2]}, {"a": [1, 2, 9]}, "a"),
        ({"a": [1, 2, 3]}, {"a": [2, 3, 1]}, {"a": [2, 3]}, "a"),
    ],
)
def test_values_inside_a_field(base, ours, theirs, expected):
    goldens, paths = merged(*([Golden("q", additional_metadata=m)] for m in (base, ours, theirs)))
    if isinstance(expected, str):
        assert paths == [f"additional_metadata.{expected}"]
        assert_same([golden.additional_metadata for golden in goldens], [ours, theirs])
    else:
        assert (goldens, paths) == ([Golden("q", additional_metadata=expected)], [])


def test_a_description_merges_with_the_rest_of_the_persona():
    base, ours, other = ([ConversationalGolden("s", user_description=text)] for text in "abc")
    theirs = [ConversationalGolden("s", persona=Persona("a", name="N"))]
    expected = [ConversationalGolden("s", persona=Persona("b", name="N"))]
    assert merged(base, ours, theirs) == (expected, [])
    assert merged(base, ours, other)[1] == ["persona.characteristics"]


def test_two_continuations_of_a_conversation_conflict():
    words = ["a"], ["a", "b"], ["a", "c"]
    sides = ([ConversationalGolden("s", turns=[Turn("user", t) for t in ts])] for ts in words)
    assert merged(*sides)[1] == ["turns"]


@pytest.mark.parametrize(
    ("old", "new", "answer"),
    [
        ("Is shipping free?", "Can I freeze my card?", "Yes"),
        ("What is the fee abroad", "What is the PIN limit", None),
    ],
)
def test_an_answer_never_moves_to_another_question(old, new, answer):
    base = [Golden(old, expected_output=answer)]
    replaced, edited = [Golden(new, expected_output=answer)], [Golden(old, expected_output="No")]
    reworded = [Golden(f"{old} now", expected_output="No")]
    for other in edited, reworded:
        for sides in (replaced, other), (other, replaced):
            goldens, paths = merged(base, *sides)
            assert paths == [""]
            found = {g.input: g.expected_output for g in goldens}
            assert found == {new: answer, other[0].input: "No"}
    assert merged(base, replaced, [])[1] == [""]


@pytest.mark.parametrize("ours", ["fees abroad today", "unlike"])
@pytest.mark.parametrize("theirs", ["fees abroad now", "different"])
def test_an_input_edited_in_two_ways_is_not_doubled_in_silence(ours, theirs):
    assert merged([Golden("fees abroad")], [Golden(ours)], [Golden(theirs)])[1] == [""]


def test_an_edit_does_not_land_on_an_unrelated_replacement():
    goldens, paths = merged([Golden("fees")], [Golden("pin")], [Golden("fees", comments="!")])
    assert paths == [""]
    assert [(g.input, g.extra) for g in goldens] == [
        ("pin", {}),
        ("fees", {"merge_conflict": "theirs: deleted in ours and edited in theirs"}),
    ]


def test_what_both_sides_add():
    assert merged([], [Golden("a", id="1")], [Golden("b", id="1")])[1] == ["input"]
    assert merged([], [Golden("a", id="1")], [Golden("a")]) == ([Golden("a", id="1")], [])
    two = [Golden("a", id="1"), Golden("a", id="2")]
    assert merged([], two[:1], two[1:]) == (two, [])
    ours, theirs = [Golden("a", id="1")], [Golden("a"), Golden("b", id="1")]
    assert merged([Golden("a")], ours, theirs)[1] == ["", ""]


FEW = st.sampled_from([None, "a", "b", "c"])
QUESTIONS = st.sampled_from(["a", "b", "a b", "a c"])
LOOK_ALIKES = st.lists(
    st.builds(Golden, QUESTIONS, id=FEW, name=FEW, expected_output=FEW), max_size=6
)


@settings(max_examples=300)
@given(LOOK_ALIKES, LOOK_ALIKES)
def test_an_unchanged_side_gives_the_other(base, other):
    assert merged(base, base, other) == merged(base, other, base) == (other, [])
    assert merged(base, other, other) == (other, [])


@settings(max_examples=15)
@given(strategies.datasets(), strategies.datasets())
def test_any_goldens_come_through_whole(base, other):
    assert_same(merged(base, base, other)[0], other)


VERSIONS = st.lists(st.tuples(st.sampled_from("abcdefg"), FEW, FEW), unique_by=lambda row: row[0])


@settings(max_examples=300)
@given(VERSIONS, VERSIONS, VERSIONS)
def test_no_golden_is_lost_or_doubled(base, ours, theirs):
    sides = [
        {id: Golden(id, id=id, comments=x, source_file=y) for id, x, y in rows}
        for rows in (base, ours, theirs)
    ]
    goldens, _ = merged(*(list(side.values()) for side in sides))
    expected = Counter()
    for id in "abcdefg":
        b, o, t = (side.get(id) for side in sides)
        if o and t:
            fields = [{getattr(g, f, None) for g in (b, o, t)} for f in ("comments", "source_file")]
            expected[id] = 2 if 3 in map(len, fields) else 1
        else:
            expected[id] = int((o or t) not in (None, b))
    assert Counter(golden.id for golden in goldens) == expected


@pytest.mark.parametrize("format", FORMATS)
def test_a_conflict_keeps_both_versions_and_the_other_edits(tmp_path, format):
    sides = [
        [Golden("q", expected_output=answer, comments=comments)]
        for answer, comments in (("1", None), ("2", None), ("3", "ok"))
    ]
    result, data = merge_texts(
        tmp_path, f"a.{format}", *(gs.dumps(s, format=format) for s in sides)
    )
    [conflict] = result.conflicts
    assert (conflict.golden, conflict.path) == ('input "q"', "expected_output")
    with pytest.warns(gs.DatasetWarning, match="merge-mark"):
        goldens = gs.loads(data, format=format)
    assert [(g.expected_output, g.comments) for g in goldens] == [("2", "ok"), ("3", "ok")]
    problems = gs.lint(tmp_path / "ours", format=format)
    assert [p.code for p in problems if p.severity == "error"] == ["merge-conflict"] * 2
    assert [p.code for p in gs.validate(tmp_path / "ours", format=format)] == ["merge-conflict"] * 2


def test_blank_columns_stay(tmp_path):
    base = "input,expected_output,reviewer\na,,\n"
    result, data = merge_texts(tmp_path, "a.csv", base, base + "b,,\n", base + "c,,\n")
    assert (result.clean, data.decode().split()) == (True, [*base.split(), "b,,", "c,,"])


def test_a_file_keeps_its_own_spacing_where_its_lines_merge(tmp_path):
    def text(letters):
        return "".join(json.dumps({"input": x, "name": None}) + "\r\n" for x in letters).encode()

    result, data = merge_texts(tmp_path, "a.jsonl", text("abc"), text("xabc"), text("abcy"))
    assert (result, data) == ((True, [], None), text("xabcy"))
    _, data = merge_texts(tmp_path, "a.jsonl", text("abc"), text("xabc"), text("abcx"))
    assert [golden.input for golden in gs.loads(data, format="jsonl")] == list("xabc")


@pytest.mark.parametrize(
    ("name", "head", "row", "tail"),
    [
        ("a.yaml", "# Reviewed\n", "- input: {}\n", ""),
        ("a.jsonl", "", '{{"inputs": {{"question": "{0}"}}, "outputs": {{"answer": "x"}}}}\n', ""),
        ("a.json", '{"goldens": [\n', '{{"input": "{}"}},\n', '{"input": "z"}]}\n'),
        ("a.json", "{\n", '"{}": 1,\n', '"input": "z"}\n'),
        ("a.jsonl", "broken\n", '{{"input": "{}"}}\n', ""),
        ("a.txt", "", "{}\n", ""),
    ],
)
def test_what_a_rewrite_would_harm_is_merged_by_lines(tmp_path, name, head, row, tail):
    def text(letters):
        return (head + "".join(map(row.format, letters)) + tail).encode()

    result, data = merge_texts(tmp_path, name, text("abc"), text("xabc"), text("abcy"))
    assert (result.clean, bool(result.fallback), data) == (True, True, text("xabcy"))
    result, data = merge_texts(tmp_path, name, text("a"), text("ax"), text("ay"))
    assert not result.clean
    assert b"<<<<<<< ours" in data


def test_markers_in_a_table_fail_the_check(tmp_path):
    (tmp_path / "a.csv").write_text("input\n<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n")
    assert "merge-conflict" in [problem.code for problem in gs.lint(tmp_path / "a.csv")]


def test_a_binary_file_that_cannot_be_read_stays(tmp_path):
    result, data = merge_texts(tmp_path, "a.xlsx", b"\0a", b"\0b", b"\0c")
    assert (result.clean, data) == (False, b"\0b")


def test_a_missing_file_changes_nothing(tmp_path, jsonl):
    ours = jsonl({"input": "a"})
    with pytest.raises(FileNotFoundError):
        gs.merge(ours, ours, tmp_path / "missing.jsonl")
    assert gs.load(ours) == [Golden("a")]


@settings(max_examples=25)
@given(st.sampled_from([strategies.goldens, strategies.conversational_goldens]), st.data())
def test_any_edit_merges_with_an_edit_of_another_field(kind, data):
    base, edited, other = (replace(data.draw(kind()), id="1", comments=None) for _ in range(3))
    noted = replace(base, comments="ok")
    assert_same(merged([base], [edited], [noted])[0], [replace(edited, comments="ok")])
    goldens, conflicts = merged([base], [edited], [other])
    assert len(goldens) == (2 if conflicts else 1)
