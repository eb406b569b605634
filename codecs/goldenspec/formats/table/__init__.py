"""The rules for headers and cells that CSV, TSV and XLSX share."""
