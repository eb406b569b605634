"""Measures goldenspec beside its peers and prints one Markdown table. Needs the test extra."""

import argparse
import os
import re
import sys
import tempfile
import time
import traceback
import warnings
from contextlib import chdir
from functools import cache
from itertools import product
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

os.environ["DEEPEVAL_TELEMETRY_OPT_OUT"] = "1"

from comparisons import BULK, EVERYDAY, HUGE, LARGE, ROWS, SMALL, Row, Side
from files import Case
from measure import Measured, in_child, measure
from samples import SHAPES

_SIZES = [*EVERYDAY, LARGE, BULK]


class Cell(NamedTuple):
    case: Case
    ours: Measured
    theirs: Measured | None

    @property
    def speed(self) -> float:
        return self.theirs.seconds / self.ours.seconds if self.theirs else 1

    @property
    def is_right(self) -> bool:
        return self.ours.is_right and (self.theirs is None or self.theirs.is_right)


@cache
def measured(side: Side, case: Case) -> Measured:
    try:
        result: Measured = in_child(measure, side, case._replace(size=SMALL), case)
    except Exception:  # one failure should not cost the other rows
        traceback.print_exc()
        result = Measured(float("inf"), is_right=False)
    Path(case.out).unlink(missing_ok=True)
    return result


def compare(row: Row, case: Case) -> Cell:
    cell = Cell(case, measured(row.ours, case), measured(row.theirs, case) if row.theirs else None)
    times = (
        f"{side.seconds * 1000:,.2f} ms{'' if side.is_right else ', failed'}"
        for side in (cell.ours, cell.theirs)
        if side
    )
    print(f"{name(row)}: {case}: {figure([cell])} ({' against '.join(times)})", file=sys.stderr)
    return cell


def name(row: Row) -> str:
    return f"{row.work} / {row.against or 'memory'}".replace("`", "")


def figure(cells: list[Cell]) -> str:
    if not cells:
        return ""
    if not all(cell.is_right for cell in cells):
        return "failed"
    if cells[0].theirs is None:
        seconds, peak = max(c.ours.seconds for c in cells), max(c.ours.peak for c in cells)
        return f"{seconds:.1f} s, {peak / 1e6:,.0f} MB"
    speed = geometric_mean(cell.speed for cell in cells)
    return f"{speed:.{2 if speed < 2 else 1}f}x"


def print_table(results: dict[Row, list[Cell]]) -> None:
    sizes = sorted({cell.case.size for cells in results.values() for cell in cells})
    print("| Work | Against |", *(f"{size:,} |" for size in sizes), "Worst case |")
    print(f"|---|---|{'--:|' * len(sizes)}---|")
    for row, cells in results.items():
        by_size = (figure([cell for cell in cells if cell.case.size == size]) for size in sizes)
        worst = min(cells, key=lambda cell: cell.speed if cell.is_right else 0)
        last = f"{figure([worst])}, {worst.case}" if row.theirs and len(cells) > 1 else ""
        print("|", " | ".join([row.work, row.against, *by_size, last]), "|")


def run(rows: list[Row], sizes: list[int], shapes: list[str]) -> dict[Row, list[Cell]]:
    results: dict[Row, list[Cell]] = {row: [] for row in rows}
    for size, shape in product(sizes, shapes):
        # DeepEval, too, leaves files where it runs.
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            for row in rows:
                if size in row.sizes:
                    results[row] += (compare(row, case) for case in row.cases(shape, size))
    return {row: cells for row, cells in results.items() if cells}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", default="", help='a pattern for the rows\' names, "work / against"')
    add("--sizes", type=int, nargs="+", choices=[*_SIZES, HUGE], default=_SIZES)
    add("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    add("--memory", action="store_true", help=f"also run the commands on {HUGE:,} goldens")
    add("--trial", action="store_true", help=f"run every row on {SMALL} goldens, to see it work")
    options = parser.parse_args()
    warnings.simplefilter("ignore", DeprecationWarning)
    rows = [row for row in ROWS if re.search(options.only, name(row), re.IGNORECASE)]
    sizes = sorted({*options.sizes, *[HUGE] * options.memory})
    if options.trial:
        rows, sizes = [row._replace(sizes=(SMALL,)) for row in rows], [SMALL]
    start = time.perf_counter()
    if not (results := run(rows, sizes, options.shapes)):
        parser.error("no row has that name at those sizes and shapes")
    print_table(results)
    print(f"Took {time.perf_counter() - start:.0f} s.", file=sys.stderr)
    if not all(cell.is_right for cells in results.values() for cell in cells):
        sys.exit("A side failed, or gave wrong data.")


if __name__ == "__main__":
    main()
