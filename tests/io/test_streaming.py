"""Files of any size, in blocks."""

import gzip
import io
import tracemalloc

import pytest

import goldenspec as gs
from goldenspec.formats import window
from goldenspec.formats.table import writer as table_writer

FORMATS = ("json", "jsonl", "csv")


def many(count):
    return (gs.Golden(f"{n} " + "word " * 500, context=["a", "b"]) for n in range(count))


@pytest.mark.parametrize("format", FORMATS)
def test_memory_does_not_grow_with_the_file(format, tmp_path, monkeypatch):
    monkeypatch.setattr(table_writer, "_HELD_IN_MEMORY", 2**20)
    path = tmp_path / f"big.{format}"
    gs.save(many(100), path)
    gs.validate(path)  # so that imports are not counted
    tracemalloc.start()
    try:
        gs.save(many(12_000), path)
        assert sum(1 for _ in gs.iter_load(path)) == 12_000
        assert gs.validate(path) == []
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < path.stat().st_size / 4


@pytest.mark.parametrize("held", [0, 2**25])
def test_what_first_appears_in_the_last_record_is_written(held, monkeypatch):
    monkeypatch.setattr(table_writer, "_HELD_IN_MEMORY", held)
    goldens = [gs.Golden("a", extra={"k": "7", "blank": ""}) for _ in range(5000)]
    goldens.append(gs.Golden("b", name="late", context=[], extra={"k": 7, "new": "x"}))
    data = gs.dumps(iter(goldens), format="csv")
    assert data.startswith(b"input,context,name,k:json,blank,new,empty_fields\n")
    assert gs.loads(data, format="csv") == goldens


@pytest.mark.parametrize(
    ("format", "data"),
    [
        ("jsonl", b'{"input": "a"}\n{"input": "b"}\n{"input": true}\n{"input": "d"}\n'),
        ("json", b'[{"input": "a"},\n{"input": "b"},\n{"input" "c"},\n{"input": "d"}]'),
        ("csv", b"input,name\na,\nb,\nc,,too many\nd,\n"),
        ("csv", b'input\na\nb\n"c\nd\n'),
    ],
)
def test_iter_load_yields_up_to_the_first_error(format, data):
    seen = []
    with pytest.raises(gs.DatasetError):
        seen.extend(golden.input for golden in gs.iter_load(io.BytesIO(data), format=format))
    assert seen == ["a", "b"]


class Trickle(io.RawIOBase):
    """A pipe that cannot seek and gives a few bytes at a time."""

    def __init__(self, data):
        self.data = io.BytesIO(data)

    def read(self, size=-1):
        return self.data.read(min(size, 3))


@pytest.mark.parametrize("format", FORMATS)
def test_a_pipe_with_short_reads_is_read_whole(format):
    data = b"\xef\xbb\xbf" + gs.dumps(many(3), format=format)
    assert gs.load(Trickle(data), format=format) == list(many(3))


def test_gzip_is_standard_and_the_same_each_time(tmp_path):
    for name in ("a.jsonl.gz", "b.jsonl.gz"):
        gs.save(many(3), tmp_path / name)
    data = (tmp_path / "a.jsonl.gz").read_bytes()
    assert data == (tmp_path / "b.jsonl.gz").read_bytes()
    assert gzip.decompress(data) == gs.dumps(many(3), format="jsonl")


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: b"plain text" + data])
@pytest.mark.parametrize("name", ["a.jsonl.gz", "a.csv.zst"])
def test_a_damaged_compressed_file_is_an_error(name, damage, tmp_path):
    path = tmp_path / name
    gs.save(many(3000), path)
    path.write_bytes(damage(path.read_bytes()))
    assert [problem.code for problem in gs.validate(path)] == ["invalid-file"]


def test_a_quoted_crlf_survives_at_every_edge_of_a_block(monkeypatch):
    goldens = [gs.Golden("one\r\ntwo", name="\r\n" * 20)] * 400
    data = gs.dumps(goldens, format="csv", guard_formulas=False)
    for size in range(1500, 1560):
        monkeypatch.setattr(window, "BLOCK", size)
        assert gs.loads(data, format="csv") == goldens


def test_json_whose_nested_objects_open_like_its_records_is_cut_rightly(monkeypatch):
    monkeypatch.setattr(window, "BLOCK", 200)
    record = b'{"input":"a,{\\"input\\"","k":[{"input":1},{"input":2},{"input":3}]}'
    goldens = gs.loads(b"[" + b",".join([record] * 200) + b"]", format="json")
    assert goldens == gs.loads(record, format="jsonl") * 200
