"""fmt gives ids that are unique, and that two copies of a file agree on."""

import re
import zipfile

import pytest

import goldenspec as gs
from goldenspec.formats import FORMATS


def with_ids(path, goldens):
    gs.save(goldens, path)
    gs.fmt(path, add_ids=True)
    return gs.load(path)


@pytest.mark.parametrize("format", [*FORMATS, "jsonl.gz"])
def test_every_format_gets_the_same_ids_and_keeps_the_rest(tmp_path, format):
    path = tmp_path / f"a.{format}"
    goldens = [gs.Golden("a", context=["c"], extra={"n": 1}), gs.Golden("b", id="007")]
    gs.save(goldens, path)
    before = path.read_bytes()
    assert gs.fmt(path, add_ids=True, check=True)
    assert path.read_bytes() == before
    assert gs.fmt(path, add_ids=True)
    goldens[0].id = "g-95f5d1c970"  # pinned, since branches may have different releases
    assert gs.load(path) == goldens
    assert not gs.fmt(path, add_ids=True)


def test_equal_goldens_get_different_ids_that_are_no_numbers(tmp_path):
    ids = [g.id for g in with_ids(tmp_path / "a.jsonl", [gs.Golden("a", id="")] * 3000)]
    assert len(set(ids)) == 3000
    assert all(re.fullmatch("g-[0-9a-f]{10}", id) for id in ids)


def test_an_id_that_a_later_golden_has_is_not_given_again(tmp_path):
    [old] = with_ids(tmp_path / "a.jsonl", [gs.Golden("a")])
    first, second = with_ids(tmp_path / "b.jsonl", [gs.Golden("a"), old])
    assert first.id != second.id == old.id


def test_branches_agree_despite_appending_reordering_and_new_answers(tmp_path):
    def goldens(answer):
        asked = [("a", None), ("b", ["one"]), ("b", ["two"])]
        return [gs.Golden(text, context=c, expected_output=answer) for text, c in asked]

    ours = with_ids(tmp_path / "a.jsonl", goldens("old"))
    theirs = with_ids(tmp_path / "b.csv", [*reversed(goldens("new")), gs.Golden("a")])
    assert [g.id for g in ours] == [g.id for g in reversed(theirs[:3])]


def test_conversations_are_told_apart_by_their_personas(tmp_path):
    goldens = [gs.ConversationalGolden("s", user_description=who) for who in ("calm", "cross")]
    ours = with_ids(tmp_path / "a.jsonl", goldens)
    assert ours == with_ids(tmp_path / "b.jsonl", goldens[::-1])[::-1]


def test_our_files_are_ours_however_they_are_packed(tmp_path):
    from pyarrow import parquet

    for name in ("a.parquet", "b.xlsx"):
        gs.save([gs.Golden("a"), gs.Golden("b")], tmp_path / name)
    table = parquet.read_table(tmp_path / "a.parquet")
    parquet.write_table(table, tmp_path / "a.parquet", row_group_size=1)
    parquet.write_table(
        table.replace_schema_metadata(table.schema.metadata | {b"owner": b"qa"}),
        tmp_path / "noted.parquet",
    )
    with (
        zipfile.ZipFile(tmp_path / "b.xlsx") as old,
        zipfile.ZipFile(tmp_path / "a.xlsx", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name))
    for name in ("a.parquet", "a.xlsx"):
        assert gs.fmt(tmp_path / name, add_ids=True)
        assert all(golden.id for golden in gs.load(tmp_path / name))
    with pytest.raises(gs.DatasetError, match="lossy-rewrite"):
        gs.fmt(tmp_path / "noted.parquet", add_ids=True)


def test_a_row_of_totals_gets_no_id(tmp_path):
    (path := tmp_path / "a.csv").write_text("input,token_cost\na,1\nTotal,1\n")
    with pytest.raises(gs.DatasetError, match="looks like a sum"):
        gs.fmt(path, add_ids=True)
    assert "id" not in path.read_text()


@pytest.mark.parametrize("blank", [" ", "\t", "\u00a0"])
def test_an_id_of_whitespace_is_filled(tmp_path, blank):
    filled = with_ids(tmp_path / "a.jsonl", [gs.Golden("a", id=blank)])
    assert filled == with_ids(tmp_path / "b.jsonl", [gs.Golden("a")])


@pytest.mark.parametrize("deleted", [0, 1])
def test_a_golden_does_not_get_the_id_of_a_deleted_one_that_asked_the_same(tmp_path, deleted):
    first, second, third = (gs.Golden("Fee?", expected_output=fee) for fee in "123")
    gs.save([first, second], path := tmp_path / "a.jsonl")
    gs.fmt(path, add_ids=True)
    goldens = gs.load(path)
    gone = goldens.pop(deleted)
    gs.save([*goldens, third], path)
    gs.fmt(path, add_ids=True)
    assert len({golden.id for golden in [gone, *gs.load(path)]}) == 3
