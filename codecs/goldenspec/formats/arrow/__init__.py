"""Records as Arrow data, for Parquet files and for `to_arrow` and `from_arrow`.

Importing this folder imports pyarrow, so `formats` names it without importing it.
"""

from goldenspec.formats.arrow.encode import record_batches, text_array, unchecked_batch
from goldenspec.formats.arrow.reader import ROWS_IN_BATCH, TableReader, holds_row_numbers
from goldenspec.formats.arrow.schema import schema_of

__all__ = [
    "ROWS_IN_BATCH",
    "TableReader",
    "holds_row_numbers",
    "record_batches",
    "schema_of",
    "text_array",
    "unchecked_batch",
]
