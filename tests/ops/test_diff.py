import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import UNSET

import goldenspec as gs
from goldenspec import Golden
from goldenspec.formats.registry import FORMATS
from goldenspec.ops.diff import FieldChange
from goldenspec.ops.diff.long_texts import stretches


def outline(old, new, **options):
    return [
        (c.kind, c.old and c.old.record, c.new and c.new.record, [f.path for f in c.fields])
        for c in gs.diff(old, new, **options)
    ]


def goldens(letters):
    return list(map(Golden, letters))


@pytest.mark.parametrize("format", FORMATS)
def test_the_format_does_not_count(tmp_path, jsonl, format):
    old = jsonl({"expectedOutput": "b", "input": "a", "context": "c|d", "name": None})
    gs.convert(old, tmp_path / f"new.{format}")
    assert gs.diff(old, tmp_path / f"new.{format}") == []


def test_changes_come_in_order_with_lines(tmp_path, jsonl):
    old = jsonl({"input": "a"}, {"input": "gone"}, {"input": "b", "name": "x"})
    (tmp_path / "new.csv").write_text("input,name\na,\nfresh,\nB,x\n")
    changes = gs.diff(old, tmp_path / "new.csv")
    assert [(c.kind, c.old and c.old.line, c.new and c.new.line) for c in changes] == [
        ("removed", 2, None),
        ("added", None, 3),
        ("changed", 3, 4),
    ]


def test_an_id_outranks_a_name_which_outranks_the_input():
    old = [Golden("a", id="1", name="x"), Golden("b", name="y"), Golden("c")]
    new = [Golden("b", id="1", name="z"), Golden("c", name="y"), Golden("a", name="x")]
    assert outline(old, new) == [
        ("changed", 0, 0, ["input", "name"]),
        ("changed", 1, 1, ["input"]),
        ("removed", 2, None, []),
        ("added", None, 2, []),
    ]


def test_a_shared_name_pairs_nothing():
    old = [Golden("a", name="faq"), Golden("b", name="faq")]
    new = [Golden("c", name="faq"), Golden("b", name="faq", comments="!")]
    assert [row[0] for row in outline(old, new)] == ["removed", "added", "changed"]


def test_only_the_fewest_goldens_have_moved():
    assert outline(goldens("abcde"), goldens("bcdea")) == [("moved", 0, 4, [])]
    assert outline(goldens("abcde"), goldens("bcdea"), ignore_order=True) == []
    assert outline(goldens("aba"), goldens("ba")) == [("removed", 0, None, [])]


def test_a_golden_can_both_change_and_move():
    [change] = gs.diff(goldens("abc"), [*goldens("bc"), Golden("a", name="n")])
    assert (change.kind, change.moved) == ("changed", True)


@pytest.mark.parametrize(("old", "new"), [(1, 1.0), (1, True), (0.0, -0.0), ("", []), (None, {})])
def test_types_count(old, new):
    sides = ([Golden("a", additional_metadata={"n": value})] for value in (old, new))
    assert outline(*sides) == [("changed", 0, 0, ["additional_metadata.n"])]


def test_an_inserted_item_does_not_shift_the_rest():
    [change] = gs.diff([Golden("q", context=["a", "b"])], [Golden("q", context=["new", "a", "b"])])
    assert change.fields == (FieldChange("context[0]", UNSET, "new"),)


def test_words():
    assert FieldChange("input", "Pay 2% abroad.", "Pay 3% fee abroad.").words == [
        ("same", "Pay "),
        ("removed", "2"),
        ("added", "3"),
        ("same", "%"),
        ("added", " fee"),
        ("same", " abroad."),
    ]


def side(words, skipped):
    return "".join(text for kind, text in words if kind != skipped)


@given(st.text("ab .\n語", max_size=400), st.text("ab .\n語", max_size=400))
def test_words_spell_both_texts(old, new):
    words = FieldChange("input", old, new).words
    assert (side(words, "added"), side(words, "removed")) == (old, new)


@pytest.mark.parametrize("vocabulary", [20, 10**6])
def test_a_long_text_with_few_edits_shows_few(vocabulary):
    old = [f"w{n}" for n in random.Random(3).choices(range(vocabulary), k=20_000)]
    new = ["EDIT" if index % 1000 == 7 else word for index, word in enumerate(old)]
    words = FieldChange("input", " ".join(old), " ".join(new)).words
    assert [text.strip() for kind, text in words if kind == "added"] == ["EDIT"] * 20
    assert side(words, "added") == " ".join(old)


FEW = st.sampled_from([None, "a", "b", "c"])
LOOK_ALIKES = st.lists(st.builds(Golden, st.sampled_from("abc"), id=FEW, name=FEW), max_size=8)


@given(LOOK_ALIKES, LOOK_ALIKES)
def test_the_changes_turn_the_old_dataset_into_the_new(old, new):
    changes = gs.diff(old, new)
    touched = {change.old.record for change in changes if change.old}
    rebuilt = [golden for index, golden in enumerate(old) if index not in touched]
    for version in (change.new for change in changes if change.new):
        rebuilt.insert(version.record, version.golden)
    assert rebuilt == new


def test_a_duplicate_key_is_an_error(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"input": "a", "input": "b"}')
    with pytest.raises(gs.DatasetError, match="duplicate-key"):
        gs.diff(tmp_path / "a.jsonl", [])


@given(st.lists(st.tuples(st.integers(0, 3000), st.integers(0, 400), st.text("ab ", max_size=400))))
def test_the_stretches_of_long_texts_spell_both(edits):
    old = new = "".join(random.Random(1).choices("abc ", k=3000))
    for start, length, text in edits:
        new = new[:start] + text + new[start + length :]
    found = list(stretches(old, new))
    assert "".join(same + before for same, before, _ in found) == old
    assert "".join(same + after for same, _, after in found) == new


@pytest.mark.parametrize("every", [10_000, 50])
def test_a_huge_text_is_compared_more_coarsely(every):
    old = [f"w{n}" for n in range(200_000)]
    new = ["EDIT" if index % every == 7 else word for index, word in enumerate(old)]
    words = FieldChange("input", " ".join(old), " ".join(new)).words
    assert [text.strip() for kind, text in words if kind == "added"][:20] == ["EDIT"] * 20
    assert (side(words, "added"), side(words, "removed")) == (" ".join(old), " ".join(new))


def test_each_of_many_changes_has_its_own_fields():
    old = [Golden(f"q{n}", expected_output=f"old {n}") for n in range(1000)]
    new = [Golden(f"q{n}", expected_output=f"new {n}") for n in range(1000)]
    assert [change.fields for change in gs.diff(old, new)] == [
        (FieldChange("expected_output", f"old {n}", f"new {n}"),) for n in range(1000)
    ]
