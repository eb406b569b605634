"""`save` does not replace a file with a selection from it."""

import msgspec
import pytest

import goldenspec as gs

GOLDENS = [
    gs.Golden(question, extra={"topic": topic})
    for question, topic in [("Fees?", "fees"), ("Fees?", "cards"), ("PIN?", "pins")]
]


@pytest.fixture(params=["a.jsonl", "a.csv.gz", "a.parquet"])
def path(request, tmp_path):
    gs.save(GOLDENS, tmp_path / request.param)
    return tmp_path / request.param


@pytest.mark.parametrize(
    "selected",
    [
        lambda path: gs.load(path, where="topic=fees"),
        lambda path: gs.load(path.parent, where="topic!=cards"),
        lambda path: gs.show(path, head=1),
        lambda path: gs.show(path, where="topic=pins"),
        lambda path: gs.iter_load(path, where="topic=fees"),
        lambda path: gs.load(path, where="topic=fees") + gs.load(path, where="topic=cards"),
        lambda path: gs.load(path, where="topic=fees") + [gs.Golden("New")] * 5,
        lambda path: [msgspec.structs.replace(g) for g in gs.load(path, where="topic=fees")],
    ],
)
def test_a_selection_does_not_replace_its_file(path, selected):
    with pytest.raises(gs.DatasetError, match=r"lossy-rewrite.*only a selection"):
        gs.save(selected(path), path)
    assert (gs.load(path), list(path.parent.iterdir())) == (GOLDENS, [path])


def test_the_selected_goldens_may_be_removed_from_the_whole(path):
    unwanted = gs.load(path, where="topic=pins")
    gs.save([golden for golden in gs.load(path) if golden not in unwanted], path)
    assert gs.load(path) == GOLDENS[:2]


def test_replace_keeps_only_the_selection_and_ends_the_guard(path):
    gs.save(gs.load(path, where="topic!=pins"), path, replace=True)
    assert gs.load(path) == GOLDENS[:2]
    gs.save(GOLDENS[2:], path)
    gs.save(GOLDENS[:1], path)
    assert gs.load(path) == GOLDENS[:1]


def test_the_whole_may_be_edited_after_a_look_at_a_part(path):
    goldens = gs.load(path)
    gs.show(path, head=1), gs.load(path, where="topic=fees")
    gs.save([goldens[0], goldens[2], gs.Golden("New")], path)
    assert len(gs.load(path)) == 3


def test_the_whole_may_be_given_ids_after_a_look_at_a_part(path):
    gs.show(path, head=1)
    gs.save([msgspec.structs.replace(g, id=str(n)) for n, g in enumerate(gs.load(path))], path)
    assert [golden.id for golden in gs.load(path)] == ["0", "1", "2"]
