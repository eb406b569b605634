"""The undocumented parts of pyarrow that formats/parquet.py relies on."""

import io

import pyarrow as pa
import pyarrow.parquet as pq

from goldenspec.formats import parquet


def file_of(columns):
    stream = io.BytesIO()
    pq.write_table(pa.table(columns), stream)
    return pq.ParquetFile(stream)


def test_the_batch_size_can_change_in_the_middle_of_a_row_group():
    file = file_of({"a": list(range(10))})
    batches = file.iter_batches(2, [0], use_threads=False)
    assert len(next(batches)) == 2
    parquet._set_batch_size(file, 5)
    assert [len(batch) for batch in batches] == [5, 3]


def test_a_column_is_read_by_its_number_where_two_have_the_same_dotted_name():
    file = file_of({"a.b": ["flat"], "a": [{"b": "nested", "c": "other"}]})
    read = [next(parquet._column_batches(file, 128, 0, column)).to_pylist() for column in (0, 1)]
    assert read == [[{"a.b": "flat"}], [{"a": {"b": "nested"}}]]
