"""Peak memory of `goldenspec convert` on files whose long records come after many short ones.

    python benchmarks/memory.py [--to jsonl csv ...]

Exits with 1 if a conversion takes more than the limit, or loses a record.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter
from measure import in_child, run_process

import goldenspec as gs

LIMIT_MB = 300
SHORT, LONG = 5000, 3000


def parquet(path):
    """The long inputs are one text of 500 kB, which the file holds once."""
    texts = pa.array(["short", "x" * 500_000])
    inputs = pa.DictionaryArray.from_arrays([0] * SHORT + [1] * LONG, texts)
    pq.write_table(pa.table({"input": inputs}), path, compression="zstd", store_schema=False)


def xlsx(path):
    """Each cell of a long row is one shared string, as long as a cell can be."""
    header = ["input", "actual_output", "expected_output", "comments", "name", "source_file"]
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        rows = [header] + [["short"]] * SHORT + [["x" * 32_767] * len(header)] * LONG
        for line, row in enumerate(rows):
            sheet.write_row(line, 0, row)


def jsonl(path):
    """180 MB, nearly all of it in the last records."""
    with path.open("w") as file:
        for number in range(SHORT + LONG):
            file.write(f'{{"input":"{number} {"x" * (60_000 if number >= SHORT else 5)}"}}\n')


def count(path):
    return sum(1 for _ in gs.iter_load(path))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--to", nargs="+", default=["jsonl", "csv", "parquet"])
    formats = parser.parse_args().to
    print("| Input | Bytes | To | Peak, MB |\n|---|---|---|---|")
    passed = True
    with tempfile.TemporaryDirectory() as folder:
        for build in (parquet, xlsx, jsonl):
            source = Path(folder, f"input.{build.__name__}")
            in_child(build, source)
            for format in formats:
                target = Path(folder, f"output.{format}")
                peak = run_process(["-m", "goldenspec", "convert", str(source), str(target)]).peak
                size = source.stat().st_size
                print(f"| {build.__name__} | {size:,} | {format} | {peak / 1e6:.0f} |", flush=True)
                passed &= peak < LIMIT_MB * 1e6 and in_child(count, target) == SHORT + LONG
                target.unlink()
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
