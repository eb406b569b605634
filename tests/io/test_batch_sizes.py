"""Long records after many short ones do not make a large batch."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

import goldenspec as gs
from goldenspec.core import json_text
from goldenspec.io import Reading

LONG = "x" * 30_000
TEXTS = ["short"] * 2500 + [LONG] * 2500


def longest_batch(path):
    """In long records."""
    batches = [batch.goldens for batch in Reading(path).batches()]
    assert sum(map(len, batches)) == len(TEXTS)
    return max(sum(len(str(gs.to_dict(g))) > len(LONG) for g in batch) for batch in batches)


@pytest.mark.parametrize(
    "column",
    [
        lambda: pa.array(TEXTS),
        lambda: pa.array(TEXTS, pa.large_string()),
        lambda: pa.array(TEXTS).dictionary_encode(),
        lambda: pa.array([f'"{text}"' for text in TEXTS], pa.json_()),
        lambda: pa.array([[text] if text == LONG else [] for text in TEXTS]),
        lambda: pa.array([{"a": 1, "b": [text]} for text in TEXTS]),
        lambda: pa.array([{"k": text} for text in TEXTS], pa.map_(pa.string(), pa.string())),
    ],
)
def test_a_text_that_parquet_holds_once(column, tmp_path):
    table = pa.table({"input": ["q"] * len(TEXTS), "other": column()})
    pq.write_table(table, path := tmp_path / "a.parquet")
    assert longest_batch(path) < 600


@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_BYTE_ARRAY"])
def test_parquet_with_no_dictionary(encoding, tmp_path):
    path = tmp_path / "a.parquet"
    pq.write_table(pa.table({"input": TEXTS}), path, use_dictionary=False, column_encoding=encoding)
    assert longest_batch(path) < 600


def test_a_shared_string_of_a_workbook(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as workbook:
        workbook.add_worksheet().write_column(0, 0, ["input", *TEXTS])
    assert longest_batch(path) < 100


@pytest.mark.parametrize("extra", [{}, {"beyond 64 bits": 2**70}])
@pytest.mark.parametrize("container", [list, iter])
def test_saving(container, extra, tmp_path, monkeypatch):
    def encode_lines(records, real=json_text.encode_lines):
        sizes.append(len(lines := real(records)))
        return lines

    sizes = []
    monkeypatch.setattr(json_text, "encode_lines", encode_lines)
    goldens = [gs.Golden(text, extra=extra) for text in TEXTS]
    gs.save(container(goldens), path := tmp_path / "a.jsonl")
    assert max(sizes) < 5e6
    assert gs.load(path) == goldens
