"""Conversions by DuckDB and Polars. Each is imported late, since its threads do not survive a fork.

python benchmarks/engines.py with_duckdb SOURCE TARGET
"""

import sys


def with_duckdb(source: str, target: str) -> None:
    import duckdb

    with duckdb.connect() as database:
        rows = database.sql(f"FROM '{source}'")
        if target.endswith(".csv"):  # its own notation for nested values is not JSON
            columns = (
                f"to_json({name}) AS {name}" if kind.id in ("list", "struct") else name
                for name, kind in zip(rows.columns, rows.types, strict=True)
            )
            rows = rows.select(", ".join(columns))
        database.sql(f"COPY rows TO '{target}'")


def with_polars(source: str, target: str) -> None:
    import polars as pl

    rows = pl.scan_ndjson(source) if source.endswith(".jsonl") else pl.scan_parquet(source)
    if target.endswith(".parquet"):
        rows.sink_parquet(target)
    elif target.endswith(".jsonl"):
        rows.sink_ndjson(target)
    else:  # it writes no nested value to CSV, and gives JSON only for a struct
        nested = (name for name, kind in rows.collect_schema().items() if kind.is_nested())
        as_json = (
            pl.struct(x=name).struct.json_encode().str.slice(len('{"x":')).str.head(-1).alias(name)
            for name in nested
        )
        rows.with_columns(as_json).sink_csv(target)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
