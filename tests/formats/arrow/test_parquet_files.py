"""Parquet files: refusals, damage, pipes and streaming."""

import io
import random
import struct
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import goldenspec as gs
from goldenspec.core import encode as writer
from goldenspec.formats import parquet
from goldenspec.formats.arrow import encode
from goldenspec.io import Reading
from support import assert_same

GOLDENS = [gs.Golden(f"question {n}", context=[str(n)], token_cost=n) for n in range(200)]


def command(*arguments, input):
    return subprocess.run(
        [sys.executable, "-m", "goldenspec", *arguments], input=input, capture_output=True
    )


def codes(data):
    return [problem.code for problem in gs.validate(io.BytesIO(data), format="parquet")]


@pytest.mark.parametrize(
    ("fields", "code", "path"),
    [
        ({"input_token_count": 1.5}, "wrong-type", "input_token_count"),
        ({"input_token_count": 2**63}, "invalid-value", "input_token_count"),
        ({"context": "abc"}, "wrong-type", "context"),
        ({"name": b"bytes"}, "wrong-type", "name"),
        ({"name": "\ud800"}, "unwritable", "name"),
        ({"token_cost": True}, "wrong-type", "token_cost"),
        ({"token_cost": float("nan")}, "unwritable", "token_cost"),
        ({"additional_metadata": {"a": {1}}}, "unwritable", "additional_metadata.a"),
        ({"tools_called": [{"name": "t"}]}, "wrong-type", "tools_called[0]"),
        ({"extra": {"Name": "n"}}, "reserved-key", "Name"),
    ],
)
def test_a_bad_value_is_refused_and_never_coerced(fields, code, path, tmp_path):
    dataset = [*GOLDENS, gs.Golden("q", **fields)]
    for write in (gs.to_arrow, lambda goldens: gs.save(goldens, tmp_path / "out.parquet")):
        with pytest.raises(gs.DatasetError) as error:
            write(dataset)
        assert [(p.code, p.record, p.path) for p in error.value.problems] == [(code, 200, path)]
    assert list(tmp_path.iterdir()) == []


def test_a_table_has_one_kind():
    with pytest.raises(gs.DatasetError, match="mixed-kinds"):
        gs.to_arrow([gs.Golden("q"), gs.ConversationalGolden("s")])
    with pytest.raises(gs.DatasetError, match="mixed-kinds"):
        gs.to_arrow(GOLDENS, kind=gs.ConversationalGolden)
    with pytest.raises(TypeError, match="kind is"):
        gs.to_arrow([], kind=gs.Turn)


def test_only_a_record_that_is_too_large_is_refused(monkeypatch):
    for module in (encode, writer):
        monkeypatch.setattr(module, "MAX_RECORD_BYTES", 10_000)
    dataset = [gs.Golden("x" * 5000)] * 3
    assert gs.from_arrow(gs.to_arrow(dataset)) == dataset
    with pytest.raises(gs.DatasetError, match=r"goldens\[3\]: error\[too-large\]"):
        gs.to_arrow([*dataset, gs.Golden("x" * 20_000)])


def test_offsets_never_wrap_around():
    with pytest.raises(struct.error):
        encode._offsets([range(2**30)] * 2)


def test_objects_with_nothing_in_them_need_no_empty_struct():
    dataset = [gs.Golden("q", additional_metadata={}, expectations=gs.Expectations())]
    assert_same(gs.loads(gs.dumps(dataset, format="parquet"), format="parquet"), dataset)


def test_every_cut_of_a_file_is_invalid():
    data = gs.dumps(GOLDENS, format="parquet")
    for cut in [b"input\nq\n", data[10:], *(data[:end] for end in range(0, len(data), 397))]:
        assert codes(cut) == ["invalid-file"]


def test_a_changed_byte_in_the_data_is_found():
    data = gs.dumps(GOLDENS, format="parquet")
    changed = bytearray(data)
    changed[100] ^= 1
    assert codes(changed) == ["invalid-file"]


def test_damage_anywhere_gives_problems_and_no_traceback():
    data, chance, found = gs.dumps(GOLDENS[:5], format="parquet"), random.Random(1), set()
    for _ in range(300):
        changed = bytearray(data)
        changed[chance.randrange(len(data))] = chance.randrange(256)
        found.update(codes(changed))
    assert "invalid-file" in found


def test_a_stream_that_fails_halfway_is_no_valid_file(monkeypatch):
    monkeypatch.setattr(parquet, "_ROW_GROUP_BYTES", 1)
    stream = io.BytesIO()
    with pytest.raises(gs.DatasetError):
        gs.save(iter([*GOLDENS, gs.Golden(None)]), stream, format="parquet")
    assert stream.getvalue().startswith(b"PAR1")
    assert codes(stream.getvalue()) == ["invalid-file"]


def test_a_stream_is_read_from_where_it_stands_and_left_open():
    stream = io.BytesIO()
    stream.write(b"before")
    gs.save(iter(GOLDENS), stream, format="parquet")
    stream.seek(6)
    assert_same(gs.load(stream, format="parquet"), GOLDENS)
    assert not stream.closed


def test_pipes_both_ways():
    lines = gs.dumps(GOLDENS, format="jsonl")
    written = command("convert", "-", "-", "--from", "jsonl", "--to", "parquet", input=lines)
    read = command("convert", "-", "-", "--from", "parquet", "--to", "jsonl", input=written.stdout)
    assert (written.returncode, read.returncode, read.stdout) == (0, 0, lines)


def test_groups_are_written_as_they_fill_and_a_late_key_is_kept(monkeypatch):
    monkeypatch.setattr(parquet, "_ROW_GROUP_BYTES", 1)
    stream = io.BytesIO()
    last = gs.Golden("last", name="n", extra={"late": [1]})

    def goldens():
        yield from GOLDENS * 20
        assert stream.tell() > 1000
        yield last

    gs.save(goldens(), stream, format="parquet")
    assert_same(gs.loads(stream.getvalue(), format="parquet"), [*GOLDENS * 20, last])


@pytest.mark.parametrize("encoded", [pa.array, lambda texts: pa.array(texts).dictionary_encode()])
def test_batches_stay_small_when_one_group_repeats_a_long_text(encoded, tmp_path):
    pq.write_table(pa.table({"input": encoded(["x" * 200_000] * 200)}), tmp_path / "one.parquet")
    sizes = [len(batch.goldens) for batch in Reading(tmp_path / "one.parquet").batches()]
    assert (sum(sizes), max(sizes)) == (200, 16)


def test_pandas_is_never_imported():
    script = """if True:
        import sys, goldenspec as gs
        assert "pyarrow" not in sys.modules
        turn = gs.Turn("user", "é", retrieval_context=["c"], latency_ms=1, interrupted=True)
        goldens = [gs.ConversationalGolden("s", turns=[turn]), gs.ConversationalGolden("t")]
        assert gs.loads(gs.dumps(goldens, format="parquet"), format="parquet") == goldens
        assert gs.from_arrow(gs.to_arrow(goldens)) == goldens
        assert "pandas" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", script], check=True)
