"""The row numbers that pandas or Dask stored. Column types and metadata do not count."""

from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from goldenspec.formats.arrow.reader import TableReader
from goldenspec.formats.table.outside_data import ROW_NUMBERS, new_reader


def in_parquet(stream: IO[bytes]) -> str | None:
    try:
        schema = pq.read_schema(stream)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        if getattr(error, "errno", None):  # the disk's fault, not the file's
            raise
        return None
    reader = new_reader()
    TableReader(schema, reader)
    is_indexed = any(problem.code == "outside-data" for problem in reader.report.problems())
    return ROW_NUMBERS if is_indexed else None
