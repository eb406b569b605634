"""Goldens as Arrow data, which Parquet files hold too. docs/arrow.md describes the layout."""
