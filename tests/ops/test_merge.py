# ruff: noqa: E501
import json
import re
import warnings
from collections import Counter
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import goldenspec as gs
from goldenspec import ConversationalGolden, Golden, Persona, ToolCall, Turn, strategies
from goldenspec.formats.registry import FORMATS
from support import assert_same


def merged(*sides):
    """The goldens, and the path of each conflict."""
    with TemporaryDirectory() as folder:
        texts = (gs.dumps(side, format="jsonl") for side in sides)
        result, data = merge_texts(Path(folder), "a.jsonl", *texts)
    assert (result.fallback, result.clean) == (None, not result.conflicts)
    with warnings.catch_warnings(action="ignore"):
        return gs.loads(data, format="jsonl"), [conflict.path for conflict in result.conflicts]


def unmarked(goldens):
    return [replace(golden, extra={}) for golden in goldens]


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
        "ab ay xb xy",
        "abc axc aybc ayxc",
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
        ({"a": [1, 2]}, {"a": [2, 3]}, {"a": [1, 5]}, "a"),
        ({"a": [0, 1, 0]}, {"a": [1, 0, 0]}, {"a": [0, 0, 1]}, "a"),
        ({"a": [1, 2, 3]}, {"a": [2, 1, 3]}, {"a": [1, 3, 2]}, "a"),
        ({"a": [1, 2]}, {"a": [5, 2]}, {"a": [5, 2, 3]}, {"a": [5, 2, 3]}),
        ({"a": [1, 2]}, {"a": [2]}, {"a": [2, 5]}, "a"),
        ({"a": [1, 2, 3]}, {"a": [2, 3]}, {"a": [1, 2, 4]}, {"a": [2, 4]}),
        ({"a": [{}]}, {"a": [{"x": 1}]}, {"a": [{"y": 2}]}, "a"),
        ({"a": [1, 2]}, {"a": [1, 3]}, {"a": [1, 4]}, "a"),
        ({"a": [1, 2]}, {"a": [1]}, {"a": [1, 4]}, "a"),
        ({"a": [1, 2]}, {"a": [9, 1, 2]}, {"a": [1, 2, 9]}, "a"),
        ({"a": [1, 2, 3, 4]}, {"a": [2, 5, 3, 4]}, {"a": [2, 3, 4, 6]}, "a"),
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
    base, ours, other = (
        [ConversationalGolden("s", id="1", user_description=text)] for text in "abc"
    )
    theirs = [ConversationalGolden("s", id="1", persona=Persona("a", name="N"))]
    expected = [ConversationalGolden("s", id="1", persona=Persona("b", name="N"))]
    assert merged(base, ours, theirs) == (expected, [])
    assert merged(base, ours, other)[1] == ["persona.characteristics"]


@pytest.mark.parametrize("words", ["a ab ac", "ab abcd aBef", "abc cde abCf"])
def test_two_continuations_of_a_conversation_conflict(words):
    sides = ([ConversationalGolden("s", turns=[Turn("user", t) for t in w])] for w in words.split())
    assert merged(*sides)[1] == ["turns"]


def tools(*calls):
    return [Golden("q", id="1", expected_tools=list(calls))]


def test_an_edit_follows_the_item_with_its_name():
    search, pay, why = ToolCall("search"), ToolCall("pay"), ToolCall("search", reasoning="why")
    assert merged(tools(search), tools(pay), tools(why))[1] == ["expected_tools"]
    assert merged(tools(search, pay), tools(pay), tools(why, pay))[1] == ["expected_tools"]
    assert merged(tools(search, pay), tools(pay, search), tools(why, pay)) == (tools(pay, why), [])
    said, both = ToolCall("search", output=1), ToolCall("search", reasoning="why", output=1)
    assert merged(tools(search), tools(pay, said), tools(why)) == (tools(pay, both), [])
    twice = tools(search, search), tools(said, search), tools(why, search)
    assert merged(*twice)[1] == ["expected_tools"]
    assert merged(tools(pay), tools(pay, said), tools(pay, why))[1] == ["expected_tools"]


def test_each_side_removes_one_of_two_copies():
    base, ours, theirs = ([Golden(letter) for letter in word] for word in ("aba", "ba", "ab"))
    goldens, conflicts = merged(base, ours, theirs)
    assert (sorted(golden.input for golden in goldens), conflicts) == (["a", "b"], [])


@pytest.mark.parametrize("ours", [[], [Golden("reworded", id="1")], [Golden("reworded")]])
def test_to_be_given_an_id_keeps_no_golden(ours):
    assert merged([Golden("q")], ours, [Golden("q", id="1")]) == (ours, [])


def test_long_lists_merge_in_linear_time():
    ours, theirs = ([f"{side}{n}" for n in range(50_000)] for side in "ab")
    sides = ([Golden("q", id="1", context=["x", *items])] for items in ([], ours, theirs))
    assert merged(*sides)[0][0].context == ["x", *ours, *theirs]


def test_an_answer_never_moves_to_another_question():
    a, b = (Golden("Summarise", context=[text]) for text in "ab")
    noted, answered = replace(b, comments="ok"), replace(a, expected_output="A")
    goldens, paths = merged([a, b], [noted], [answered, b])
    assert (unmarked(goldens), paths) == ([answered, noted], [""])


@pytest.mark.parametrize("shared", [{"input": "q"}, {"name": "n"}])
def test_goldens_with_two_ids_are_two_goldens(shared):
    old, new = (Golden(**{"input": id, **shared}, id=id) for id in "12")
    answered = replace(old, expected_output="A")
    goldens, paths = merged([old], [new], [answered])
    assert (unmarked(goldens), paths) == ([new, answered], [""])


def test_a_golden_that_both_sides_removed_needs_the_same_additions():
    old, new, other = Golden("old"), Golden("new"), Golden("other", id="1")
    assert merged([old], [new], [new, other]) == ([new, other], [])
    goldens, paths = merged([old], [new], [other])
    assert ([bool(golden.extra) for golden in goldens], paths) == ([True, False], [""])
    assert merged([replace(old, id="0")], [new], []) == ([new], [])


def test_a_rewording_is_not_hidden_by_new_ids():
    base = [Golden("kept"), Golden("old")]
    assert merged(base, [Golden("kept", id="1"), Golden("new", id="2")], base[:1])[1] == [""]


@pytest.mark.parametrize("ours", ["fees abroad today", "unlike"])
@pytest.mark.parametrize("theirs", ["fees abroad now", "different"])
def test_an_input_edited_in_two_ways_is_not_doubled_in_silence(ours, theirs):
    assert merged([Golden("fees abroad")], [Golden(ours)], [Golden(theirs)])[1] == [""]


def test_both_versions_are_marked_where_only_a_new_id_links_them():
    ours, theirs = Golden("reworded", id="1"), Golden("q", id="1", comments="c")
    goldens, _ = merged([Golden("q")], [ours], [theirs])
    assert sorted(g.extra["merge_conflict"].split(":")[0] for g in goldens) == ["ours", "theirs"]


@pytest.mark.parametrize("format", FORMATS)
def test_both_sides_give_a_golden_its_first_metadata(tmp_path, format):
    def version(team, **metadata):
        return [Golden("q", id="1", additional_metadata=metadata or None, extra={"team": team})]

    sides = version("x"), version("x", a="1"), version("y", b="2")
    with warnings.catch_warnings(action="ignore"):
        texts = [gs.dumps(side, format=format) for side in sides]
    result, data = merge_texts(tmp_path, f"a.{format}", *texts)
    assert (result.clean, gs.loads(data, format=format)) == (True, version("y", a="1", b="2"))


def test_one_side_renames_a_column(tmp_path):
    base, renamed, edited = (
        "id,input,topic\n1,q,x\n",
        "id,input,area\n1,q,x\n",
        "id,input,topic\n1,r,x\n",
    )
    for sides in (renamed, edited), (edited, renamed):
        result, data = merge_texts(tmp_path, "a.csv", base, *sides)
        assert (result.clean, data) == (True, b"id,input,area\n1,r,x\n")


def test_an_edit_does_not_land_on_an_unrelated_replacement():
    goldens, paths = merged([Golden("fees")], [Golden("pin")], [Golden("fees", comments="!")])
    assert paths == [""]
    assert [(g.input, g.extra) for g in goldens] == [
        ("pin", {}),
        ("fees", {"merge_conflict": "theirs: deleted in ours and edited in theirs"}),
    ]


def test_what_both_sides_add():
    both = [Golden("a", id="2"), Golden("b", id="2", expected_output="B")]
    goldens, paths = merged([], both[:1], both[1:])
    assert (unmarked(goldens), paths) == (both, [""])
    assert [golden.extra["merge_conflict"].split(":")[0] for golden in goldens] == [
        "ours",
        "theirs",
    ]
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
def test_a_conflict_keeps_both_versions_whole(tmp_path, format):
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
    assert [(g.expected_output, g.comments) for g in goldens] == [("2", None), ("3", "ok")]
    assert all(g.extra["merge_conflict"].endswith("also differ in comments") for g in goldens)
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
        ("a.yaml", "# Reviewed\n- input: z\n", "# On {0}\n- input: {0}\n", "# End\n"),
        ("a.yaml", "by: me\ngoldens:\n", "  - {{input: {}}}\n", "later: 1.10\n"),
        ("a.yaml", "input: z\n", "---\ninput: {}\n", ""),
        ("a.jsonl", "", '{{"vars": {{"question": "{0}"}}, "assert": []}}\n', ""),
        ("a.jsonl", "", '{{"input": "{}", "context": "Home | Help"}}\r\n', ""),
        ("a.json", '{"by": "me", "goldens": [\n', '{{"input": "{}"}},\n', '{"input": "z"}]}\n'),
        ("a.csv", "\ufeffTitle\r\n\r\nquestion;answer\r\n", '"{}";-5 degrees\r\n', ""),
    ],
)
def test_a_file_keeps_its_own_form(tmp_path, name, head, row, tail):
    def text(letters):
        return (head + "".join(map(row.format, letters)) + tail).encode()

    for case in ("abc axbc abcy axbcy", "a ax ay axy", "abc acb ab ab"):
        *sides, expected = map(text, case.split())
        assert merge_texts(tmp_path, name, *sides) == ((True, [], None), expected)


AROUND = {
    "a.yaml": "# {0}\nversion: {1}\ngoldens:\n  # {2}\n  - input: a\n"
    "  # {3}\n  - input: b  # {4}\n    name: v{5}\n    x: {6}0\n    id: b\n# {7}\n",
    "a.json": '{{"by": {0}, "version": {1}, "goldens": [{{"input": "a", "id": "a", '
    '"x": {2}0, "y": {3}0}}], "z": {4}}}',
    "a.csv": "Title {0}\nid,input,x,y\na,a,-{1} degrees,'-{2} degrees\n",
}


@pytest.mark.parametrize("name", AROUND)
def test_changes_to_different_parts_merge_and_two_to_one_part_conflict(tmp_path, name):
    def text(*changes):
        return AROUND[name].format(*(dict(changes).get(n, 1.1) for n in range(8))).encode()

    parts = range(len(re.findall(r"{\d}", AROUND[name])))
    for ours, theirs in product([(n, 2.2) for n in parts], [(n, 3.3) for n in parts]):
        result, data = merge_texts(tmp_path, name, text(), text(ours), text(theirs))
        assert (result.clean, result.fallback) == (ours[0] != theirs[0], None), (ours, theirs)
        if result.clean:
            assert data == text(ours, theirs)
        else:
            assert b"2.2" in data
            assert b"3.3" in data
            assert "error" in [p.severity for p in gs.validate(tmp_path / "ours", format=name[2:])]


def y(*lines):
    return "".join(
        f"{line}\n" if line[0] in "# " or ":" in line else f"- input: {line}\n" for line in lines
    )


@pytest.mark.parametrize(
    ("name", "text", "ours", "theirs"),
    [
        ("a.csv", "id;input;token_cost\n1;q;0,5\n", (";q", ";r"), ("0,5", "0,75")),
        ("a.csv", 'id,input,context\n"1","q","[\'a\', \'b\']"\n', ('"q"', '"r"'), ("\'b", "\'c")),
        ("a.csv", "id,input,min,max\n1,q,0.50,0.90\n", ("0.50", "0.90"), ("0.90\n", "1.00\n")),
        ("a.jsonl", '{"id":"1","input":"q","name":"$1.50"}\n', ('"q"', '"$1.50?"'), ('50"}', '60"}')),
        ("a.jsonl", '{"id":"1","input":"q","context":"a|b"}\n', ('"q"', '"r"'), ("|b", "|c")),
        ("a.json", '[{"id":"1","input":"q"}]', ('"q"', '"r"'), ("}", ',"retrievalContext":["a"]}')),
        ("a.jsonl", '{"id":"1","messages":[{"role":"system","content":"s"},{"role":"user","content":"u"},{"role":"assistant","content":"a"}]}', ('"s"', '"t"'), ('"a"', '"b"')),
        ("a.yaml", y("q", "  id: 1", "  ok: no", "  in: NO"), (": q", ": r"), ("no\n  in: NO", 'yes\n  in: "NO"')),
        ("a.yaml", y("q", "  id: 1", "  x: >-", "    one", "    two"), (": q", ": r"), ("two", "three")),
        ("a.yaml", y("d: &d", "  x: a", "goldens:", "q", "  id: 1", "  <<: *d"), (": q", ": r"), ("x: a", "x: b")),
        ("a.yaml", y("a", "# cards", "c"), ("cards\n", "cards\n- input: m\n"), ("# c", "- input: n\n# c")),
        ("a.yaml", y("a", "# cards", "c", "d", "e"), (y("c"), ""), (y("d"), "")),
        ("a.yaml", y("a", "# cards", "c"), ("# cards", "# Cards"), (y("c"), y("m", "c"))),
        ("a.yaml", y("# on a", "a", "# on b", "b"), (y("# on a", "a"), ""), (y("b"), y("b", "  x: 1"))),
    ],
)  # fmt: skip
def test_both_changes_stay_as_they_were_typed(tmp_path, name, text, ours, theirs):
    sides = text.replace(*ours), text.replace(*theirs)
    both = sides[1].replace(*ours).encode()
    for order in sides, sides[::-1]:
        assert merge_texts(tmp_path, name, text, *order) == ((True, [], None), both)


def test_a_heading_that_both_sides_add_under_is_there_once(tmp_path):
    sides = (y("a", "# cards", *added, "c") for added in ("", "m", "n"))
    assert merge_texts(tmp_path, "a.yaml", *sides)[1].decode() == y("a", "# cards", *"mnc")


@pytest.mark.parametrize(
    "case",
    ["abcde abdec ab#cde abde#c", "abc abnc ab#c abn#c", "abcd abd ab#cd", "ab#c #cab ab", "ab#c abc #cab"],
)  # fmt: skip
def test_a_comment_goes_with_its_golden_or_conflicts(tmp_path, case):
    base, ours, theirs, *expected = (y(*word).encode() for word in case.split())
    for sides in (ours, theirs), (theirs, ours):
        result, data = merge_texts(tmp_path, "a.yaml", base, *sides)
        assert [data] * result.clean == expected


@pytest.mark.parametrize("head", ["# heading\n\n", "goldens:\n"])
def test_the_first_golden_has_its_own_comment_too(tmp_path, head):
    base, ours, theirs, expected = (head + y(*word) for word in ("abc", "bca", "#abc", "bc#a"))
    assert merge_texts(tmp_path, "a.yaml", base, ours, theirs)[1].decode() == expected


def test_a_comment_never_lands_on_another_item(tmp_path):
    head = y("q", "  id: 1", "  context:")
    sides = (
        head + items for items in ("  - a\n  - b\n", "  - a # on a\n  - b\n", "  - b\n  - a\n")
    )
    assert b"- a # on a" in merge_texts(tmp_path, "a.yaml", *sides)[1]


@pytest.mark.filterwarnings("ignore:.*merge-mark")
@pytest.mark.parametrize("more", ["  x: a\n", "- {<<: *d, input: r}\n"])
def test_a_golden_that_relies_on_an_anchor_which_has_changed_is_a_conflict(tmp_path, more):
    base = y("d: &d", "  x: a", "goldens:", "q", "  id: 1", "  <<: *d")
    result, data = merge_texts(tmp_path, "a.yaml", base, base.replace("x: a", "x: b"), base + more)
    assert (len(result.conflicts), result.fallback) == (1, None)
    assert [golden.extra["x"] for golden in gs.loads(data, format="yaml")] == ["b", "a"]


def test_either_side_of_a_conflict_in_the_wrapper_can_be_chosen(tmp_path):
    text = '{{"v": {}, "goldens": [{{"input": "a"}}]}}'.format
    result, data = merge_texts(tmp_path, "a.json", text(1), text(2), '[{"input": "a"}]')
    ours = re.sub(rb"(?s)<{7} ours\n(.*?)={7}\n.*?>{7} theirs\n", rb"\1", data)
    assert (result.clean, json.loads(ours)) == (False, json.loads(text(2)))


def test_a_comment_on_a_golden_that_is_deleted_is_not_lost(tmp_path):
    base = "- input: a\n- input: b\n"
    result, data = merge_texts(tmp_path, "a.yaml", base, "- input: a\n", base[:-1] + " # keep\n")
    assert (result.clean, b"# keep" in data) == (False, True)


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        (
            "a.csv",
            [
                "id,input\n1,a\n",
                "id,input,x\n1,a,X\n",
                "id,input,y\n1,a,Y\n2,b,\n",
                "id,input,x,y\n1,a,X,Y\n2,b,,\n",
            ],
        ),
        (
            "a.csv",
            ["id,input,x\n1,a,X\n", "id,input,x\n1,b,X\n", "id,input\n1,a\n", "id,input\n1,b\n"],
        ),
        ("a.csv", ["input,x\na,X\n", "input,x\na,X\nb,Y\n", "input\na\n", "input,x\na,\nb,Y\n"]),
        (
            "a.csv",
            [
                "input,x\na,X\n",
                "input,x\na,X\nb;c,Y\n",
                "X;Input\r\nX;a\r\n".replace("X;I", "x;I"),
                'x;Input\r\nX;a\r\nY;"b;c"\r\n',
            ],
        ),
        (
            "a.csv",
            [
                "input\na, b\n",
                "input\na, b\nc, d\n",
                'input,x\n"a, b",X\n',
                'input,x\n"a, b",X\n"c, d",\n',
            ],
        ),
        (
            "a.csv",
            [
                "input,x\na,X\n",
                "input,x\na,X\nb,Y\n",
                "input,x:json\na,1\n",
                'input,x:json\na,1\nb,"""Y"""\n',
            ],
        ),
        (
            "a.jsonl",
            [
                '{"question":"a"}\n',
                '{"question":"a"}\n{"question":"b"}\n',
                '{"input":"a"}\n',
                '{"input":"a"}\n{"input":"b"}\n',
            ],
        ),
        (
            "a.yaml",
            [
                "- input: a\n",
                "- input: a\n- input: b\n  name: B\n",
                "goldens:\n  - input: a\n",
                "goldens:\n  - input: a\n  - input: b\n    name: B\n",
            ],
        ),
        (
            "a.yaml",
            [
                "# c\n[]\n",
                "# c\n- input: a\n",
                "# c\n- input: b\n",
                "# c\n- input: a\n- input: b\n",
            ],
        ),
        (
            "a.yaml",
            [
                "goldens:\n- input: a\n- input: b\n",
                "goldens:\n- input: a\n",
                "goldens:\n- input: b\n",
                "goldens: []\n",
            ],
        ),
        (
            "a.json",
            ['[{"input": "a"}, {"input": "b"}]', '[{"input": "a"}]', '[{"input": "b"}]', "[]"],
        ),
    ],
)
def test_sides_that_differ_in_form(tmp_path, name, texts):
    assert merge_texts(tmp_path, name, *texts[:3]) == ((True, [], None), texts[3].encode())


@pytest.mark.parametrize(("theirs", "clean"), [("b", True), ("x", False), ("broken", False)])
def test_lines_are_merged_only_where_a_file_does_not_parse(tmp_path, theirs, clean):
    def text(*ids):
        return "".join(f'{{"input":"q","id":"{id}"}}\n' if id != "broken" else '{"\n' for id in ids)

    sides = text("a", "broken", 1, 2), text("a", "x", 1, 2), text("a", "broken", 1, 2, theirs)
    result, data = merge_texts(tmp_path, "a.jsonl", *sides)
    assert (result.clean, data.decode()) == (clean, text("a", "x", 1, 2, theirs))
    assert "invalid-json" in result.fallback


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
