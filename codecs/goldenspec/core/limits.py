"""The limits that SPEC.md and the docs state."""

MAX_DEPTH = 128
MAX_RECORD_BYTES = 128 * 2**20
MAX_INTEGER_LENGTH = 4300  # characters: Python and msgspec stop there
MAX_COLUMNS = 16_384
MAX_WRAPPER_BYTES = 2**30  # a wrapper object is the one container that is held in memory whole

TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep; flatten the value"
TOO_LARGE = f"the record is larger than {MAX_RECORD_BYTES // 2**20} MiB; split it"
TOO_WIDE = f"a table has at most {MAX_COLUMNS:,} columns; use JSONL"
