"""The benchmark runs, and gives no figure for a side that made the wrong data."""

import re
import subprocess
import sys

from support import ROOT

TWO_ROWS = ["--trial", "--shapes", "rag", "--only", "^load jsonl / bare msgspec$|^split / memory"]


def benchmark(change=""):
    code = f"import run, commands, library\n{change}\nrun.main()"
    command = [sys.executable, "-c", f"import sys; sys.path[0] = '{ROOT}/benchmarks'\n{code}"]
    return subprocess.run([*command, *TWO_ROWS], capture_output=True, text=True)


def test_it_prints_a_table():
    header, _, load, split = benchmark().stdout.splitlines()
    assert header == "| Work | Against | 50 | Worst case |"
    assert re.match(r"\| Load JSONL \| bare msgspec \| [\d.]+x \|", load)
    assert re.match(r"\| `split` \|  \| [\d.]+ s, \d+ MB \|", split)


def test_it_fails_if_a_call_or_a_process_loses_data():
    result = benchmark(
        "load = library.gs.load; library.gs.load = lambda path: load(path)[1:]\n"
        "count = commands._count; commands._count = lambda path: count(path) - 1"
    )
    assert result.returncode == 1
    assert result.stdout.count("| failed |") == 2
