"""What `convert` will and will not write over."""

import subprocess
import sys
from pathlib import Path

import pytest

import goldenspec as gs
from goldenspec.formats.registry import FORMATS
from goldenspec.io import on_progress

A, B = '{"input":"a"}\n', '{"input":"b"}\n'


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    "source", ["- --from jsonl", "in/empty.csv", "in/none.json --drop-duplicates"]
)
def test_records_are_replaced_with_none_only_by_force(run, write, source, format):
    write("in/empty.csv", "")
    write("in/none.json", "[]")
    gs.save([gs.Golden("a")], output := f"data.{format}")
    result = run(f"convert {source} {output}", "")
    assert (result.exit_code, "error[lossy-rewrite]" in result.stderr) == (1, True)
    assert gs.load(output) == [gs.Golden("a")]
    assert run(f"convert {source} {output} --force", "").exit_code == 0
    assert gs.load(output) == []
    assert run(f"convert {source} {output}", "").exit_code == 0


@pytest.mark.parametrize("inputs", ["a.jsonl", "./a.jsonl", "in/../a.jsonl", "in/c.csv a.jsonl"])
def test_an_output_like_an_input_needs_force(run, write, inputs):
    write("a.jsonl", A)
    write("b.jsonl", B)
    write("in/c.csv", "input\n")
    assert run(f"convert {inputs} b.jsonl").exit_code == 2
    assert Path("b.jsonl").read_text() == B
    assert run(f"convert {inputs} b.jsonl --force").exit_code == 0
    assert Path("b.jsonl").read_text() == A


@pytest.mark.parametrize("output", ["a.jsonl", "a.csv", "a.jsonl.gz", "out/a.jsonl"])
def test_the_input_itself_and_other_outputs_need_no_force(run, write, output):
    write("a.jsonl", A)
    Path("out").mkdir()
    assert [run(f"convert a.jsonl {output}").exit_code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("source", ["a.jsonl", "titled.csv"])
def test_force_replaces_a_title(run, write, source):
    write("a.jsonl", A)
    write("titled.csv", "Title\n\ninput\na\n")
    assert run(f"convert {source} titled.csv").exit_code == 1
    assert run(f"convert {source} titled.csv --force").exit_code == 0
    assert Path("titled.csv").read_text() == "input\na\n"


@pytest.mark.parametrize("files", ["a.jsonl -", "- - --from jsonl", "a.jsonl /dev/stdout"])
def test_output_that_is_appended_to_an_input_is_refused(write, files):
    path = write("a.jsonl", A)
    command = [sys.executable, "-m", "goldenspec", "convert", *files.split(), "--to", "jsonl"]
    with path.open("rb") as stdin, path.open("ab") as stdout:
        result = subprocess.run(command, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE)
    assert (result.returncode, b"goes into this input" in result.stderr) == (2, True)
    assert path.read_text() == A


def test_an_append_during_a_conversion_in_place_is_kept(write):
    path = write("a.jsonl", A)

    def append(*_):
        with path.open("a") as other:
            other.write(B)

    listening = on_progress.set(append)
    try:
        with pytest.raises(OSError, match="changed while"):
            gs.convert(path, path, replace=True)
    finally:
        on_progress.reset(listening)
    assert path.read_text() == A + B
