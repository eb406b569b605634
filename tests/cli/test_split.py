import errno
import os
from hashlib import sha256
from pathlib import Path

import pytest

import goldenspec as gs

GOLDENS = [gs.Golden(f"Question {n}?", id=str(n), source_file=f"doc{n % 9}") for n in range(60)]
SPLIT = "split all.jsonl dev.jsonl=0.8 test.jsonl=0.2"


@pytest.fixture(autouse=True)
def dataset(project):
    gs.save(GOLDENS, "all.jsonl")


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def held_out(key, seed=0):
    """The documented rule, for shares of 80% and 20%."""
    digests = [sha256(f"{seed}\n{key(golden)}".encode()).hexdigest() for golden in GOLDENS]
    return [g for g, d in zip(GOLDENS, digests, strict=True) if int(d[:16], 16) >= 0.8 * 2**64]


@pytest.mark.parametrize("shares", ["0.8 .2", "80% 20%", "4 1", "80 20", "4/5 20%"])
def test_each_spelling_of_the_shares_gives_the_documented_split(run, shares):
    dev, test = shares.split()
    assert run(f"split all.jsonl dev.jsonl={dev} test.jsonl={test}").exit_code == 0
    expected = held_out(lambda golden: f"question{golden.id}")
    assert gs.load("test.jsonl") == expected
    assert gs.load("dev.jsonl") == [golden for golden in GOLDENS if golden not in expected]


def test_a_seed_and_a_group(run):
    run(f"{SPLIT} --seed autumn --group-by source_file")
    assert gs.load("test.jsonl") == held_out(lambda golden: golden.source_file, "autumn") != []


@pytest.mark.parametrize("format", ["json", "csv", "yaml", "xlsx", "parquet", "jsonl.gz"])
def test_every_format_and_an_empty_part(format):
    gs.save(GOLDENS, f"in.{format}")
    result = gs.split(f"in.{format}", {f"a.{format}": 10**12, Path(f"b.{format}"): 1})
    assert result.written == [60, 0]
    assert (gs.load(f"a.{format}"), gs.load(f"b.{format}")) == (GOLDENS, [])


def test_thirds_as_floats():
    assert sum(gs.split("all.jsonl", {f"{n}.json": 1 / 3 for n in "abc"}).written) == 60


def test_new_goldens_move_none_and_nothing_leaks(run):
    run(SPLIT)
    before = gs.load("test.jsonl")
    more = [gs.Golden(golden.input.upper().replace("?", " !")) for golden in GOLDENS]
    run(
        "split - dev.jsonl=4 test.jsonl=1 --from json --overwrite",
        gs.dumps(more + GOLDENS, format="json"),
    )
    assert gs.load("test.jsonl")[len(before) :] == before
    assert "leak" not in {p.code for p in gs.lint("test.jsonl", against="dev.jsonl")}


def test_groups_that_part_an_input_are_told(run):
    gs.save([gs.Golden("same", id=str(n)) for n in range(30)], "all.jsonl")
    assert "Another part has the input of" in run(f"{SPLIT} --group-by id").output


def test_a_missing_group_is_located(run):
    gs.save([*GOLDENS, gs.Golden("new", source_file=" ")], "all.jsonl")
    assert "all.jsonl:61: error[required]" in run(f"{SPLIT} --group-by source_file").output
    assert 'mean "source_file"' in run(f"{SPLIT} --group-by sorce_file").output
    assert list(files()) == ["all.jsonl"]


@pytest.mark.parametrize(
    "outputs",
    [
        "a.jsonl=1",
        "a.jsonl b.jsonl",
        "a.jsonl=0.8 b.jsonl=0.1",
        "a.jsonl=80 b.jsonl=0.2",
        "a.jsonl=80% b.jsonl=20",
        "a.jsonl=1 b.jsonl=0",
        "a.jsonl=1.2 b.jsonl=-0.2",
        "a.jsonl=nan b.jsonl=1/0",
        "a.jsonl=1 a.jsonl=1 b.jsonl=1",
        "a.jsonl=1 ./A.jsonl=1",
        "a.jsonl=1 ./all.jsonl=1 --force",
        "a.jsonl=1 b.unknown=1",
        "a.jsonl=1 missing/b.jsonl=1",
    ],
)
def test_wrong_outputs_write_nothing(run, outputs):
    before = files()
    assert run(f"split all.jsonl {outputs}").exit_code == 2
    assert files() == before


@pytest.mark.parametrize(
    ("old", "share"),
    [('{"title": "x", "goldens": [{"input": "a"}]}', 1), ('[{"input": "a"}]', 10**12)],
)
def test_a_later_output_that_would_lose_data_stops_all(run, write, old, share):
    write("b.json", old)
    before = files()
    assert "lossy-rewrite" in run(f"split all.jsonl a.json={share} b.json=1").output
    assert files() == before
    assert run(f"split all.jsonl a.json={share} b.json=1 --force").exit_code == 0
    assert sorted(files()) == ["a.json", "all.jsonl", "b.json"]


@pytest.mark.parametrize("call", ["fsync", "replace"])
def test_a_disk_that_fills_at_the_last_output_changes_no_file(write, monkeypatch, call):
    write("a.jsonl", '{"input": "Question 1?"}\n')
    before, real, calls = files(), getattr(os, call), []

    def fail_third(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            raise OSError(errno.ENOSPC, "No space left on device")
        real(*arguments)

    monkeypatch.setattr(os, call, fail_third)
    with pytest.raises(OSError, match="No space"):
        gs.split("all.jsonl", {"a.jsonl": 1, "b.jsonl": 1, "c.jsonl": 1}, overwrite=True)
    assert files() == before


@pytest.mark.parametrize(
    "content",
    [
        "notes",
        '{"vars": {"question": "Question 1?"}, "assert": [{"type": "equals", "value": "x"}]}',
    ],
)
def test_an_output_with_other_data_needs_force(run, write, content):
    write("test.jsonl", content)
    before = files()
    message = run(f"{SPLIT} --overwrite").stderr
    assert "--force" in message
    assert files() == before
    assert run(f"{SPLIT} --force").exit_code == 0
    assert gs.load("test.jsonl") == held_out(lambda golden: f"question{golden.id}")


def test_splitting_again_does_not_undo_corrections(run):
    assert [run(SPLIT).exit_code for _ in range(2)] == [0, 0]
    first = gs.load("test.jsonl")[0]
    gs.update("test.jsonl", [{"id": first.id, "expected_output": "corrected"}])
    gs.save([*GOLDENS, *(gs.Golden(f"New {n}") for n in range(9))], "all.jsonl")
    before = files()
    assert "--overwrite" in run(SPLIT).stderr
    assert files() == before
    assert run(f"{SPLIT} --overwrite").exit_code == 0
    assert len(gs.load("dev.jsonl") + gs.load("test.jsonl")) == 69
