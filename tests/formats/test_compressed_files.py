"""Checksums, several frames and cuts in .gz and .zst files."""

import gzip
import io
import random
import sys
import zlib
from importlib import import_module

import pyarrow as pa
import pytest

import goldenspec as gs

random_bits = random.Random(1).getrandbits
GOLDENS = [gs.Golden(f"é {random_bits(400):x}", name=str(n)) for n in range(12_000)]


def codes(source, **options):
    return [problem.code for problem in gs.validate(source, **options)]


@pytest.mark.parametrize("name", ["a.jsonl.gz", "a.jsonl.zst"])
def test_no_changed_bit_loads_as_other_data(name, tmp_path):
    gs.save(GOLDENS[:20], path := tmp_path / name)
    data, refused = path.read_bytes(), 0
    for bit in random.Random(0).sample(range(len(data) * 8), 300):
        changed = bytearray(data)
        changed[bit // 8] ^= 1 << bit % 8
        path.write_bytes(changed)
        try:
            assert gs.load(path) == GOLDENS[:20]
        except gs.DatasetError:
            refused += 1
    assert refused > 280


@pytest.mark.parametrize("count", [0, 3])
def test_another_library_reads_our_zst(count, tmp_path):
    gs.save(GOLDENS[:count], path := tmp_path / "a.jsonl.zst")
    assert pa.input_stream(path).read() == gs.dumps(GOLDENS[:count], format="jsonl")
    assert gs.load(path) == GOLDENS[:count]


@pytest.mark.parametrize(("extension", "codec"), [("gz", "gzip"), ("zst", "zstd")])
def test_every_frame_is_read_and_none_may_be_cut(extension, codec, tmp_path):
    first, second = (
        pa.compress(gs.dumps([golden], format="jsonl"), codec, asbytes=True)
        for golden in GOLDENS[:2]
    )
    (path := tmp_path / f"a.jsonl.{extension}").write_bytes(first + second)
    assert gs.load(path) == GOLDENS[:2]
    for tail in [b"junk", *(second[:size] for size in range(1, len(second)))]:
        path.write_bytes(first + tail)
        assert codes(path) == ["invalid-file"]


def unpacked_part(path):
    if path.suffix == ".gz":
        return zlib.decompressobj(wbits=31).decompress(path.read_bytes())
    zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
    return zstd.ZstdDecompressor().decompress(path.read_bytes())


@pytest.mark.parametrize("share", [0.15, 0.9])
@pytest.mark.parametrize("extension", ["gz", "zst"])
@pytest.mark.parametrize("format", ["jsonl", "json", "csv"])
def test_a_cut_is_reported_at_the_line_that_was_reached(format, extension, share, tmp_path):
    gs.save(GOLDENS, path := tmp_path / f"a.{format}.{extension}")
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    text = unpacked_part(path)
    [problem] = gs.validate(path)
    assert (problem.code, problem.line) == ("invalid-file", text.count(b"\n") + 1)
    assert "cut short" in problem.message
    read = []
    with pytest.raises(gs.DatasetError):
        read.extend(gs.iter_load(path))
    assert read == GOLDENS[: len(read)]
    assert len(read) >= text.count("é".encode()) - 1 > 100


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("csv", b'input,name\r\n"a\nb",c\r\n'),
        ("csv", b" \ninput\na\n"),
        ("json", b'{"goldens": [\n{"input": "a"}]}\n'),
        ("json", b'[{"input": "a"},\r\n{"input": "b"}]\r\n'),
        ("jsonl", b'\n{"input": "a"}\r\n{"input": "b"}\n'),
    ],
)
def test_a_cut_anywhere_is_the_only_error(format, text, tmp_path):
    data, path = gzip.compress(text, compresslevel=0), tmp_path / f"a.{format}.gz"
    for size in range(len(data)):
        path.write_bytes(data[:size])
        assert [p.code for p in gs.validate(path) if p.severity == "error"] == ["invalid-file"]


def test_a_cut_is_reported_in_a_file_from_gzip_open():
    data = gzip.compress(gs.dumps(GOLDENS[:9], format="jsonl"))
    assert codes(gzip.open(io.BytesIO(data[:-20])), format="jsonl") == ["invalid-file"]  # noqa: SIM115
