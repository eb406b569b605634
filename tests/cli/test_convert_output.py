"""What `convert` will and will not write over."""

import os
import pty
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
    result = run(f"convert {source} {output} --overwrite", "")
    assert (result.exit_code, "error[lossy-rewrite]" in result.stderr) == (1, True)
    assert gs.load(output) == [gs.Golden("a")]
    assert run(f"convert {source} {output} --force", "").exit_code == 0
    assert gs.load(output) == []
    assert run(f"convert {source} {output}", "").exit_code == 0


@pytest.mark.parametrize("format", [*FORMATS, "csv.gz"])
@pytest.mark.parametrize("option", ["--overwrite", "--force"])
def test_other_goldens_are_replaced_only_on_request(run, write, format, option):
    write("review.jsonl", A)
    gs.save(old := [gs.Golden(str(n)) for n in range(120)], output := f"all.{format}")
    result = run(f"convert review.jsonl {output}")
    assert (result.exit_code, gs.load(output)) == (1, old)
    assert "holds 120 goldens, which would be replaced with 1; " in result.stderr
    assert run(f"convert review.jsonl {output} {option}").exit_code == 0
    assert gs.load(output) == [gs.Golden("a")]
    before = os.stat(output)
    assert run(f"convert review.jsonl {output}").exit_code == 0  # it has these very bytes
    assert (os.stat(output).st_ino, len(os.listdir())) == (before.st_ino, 3)


@pytest.mark.parametrize(("answer", "status", "content"), [("y", 0, A), ("", 1, B + B)])
def test_a_terminal_is_asked(write, answer, status, content):
    write("a.jsonl", A)
    output = write("b.jsonl", B + B)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    command = [sys.executable, "-m", "goldenspec", "convert", "a.jsonl", "b.jsonl"]
    result = subprocess.run(command, stdin=terminal, stderr=terminal, timeout=60)
    assert b"b.jsonl holds 2 goldens, which would be replaced with 1." in os.read(keyboard, 9999)
    assert (result.returncode, output.read_text()) == (status, content)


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


def test_damage_after_the_goldens_needs_force(run, write):
    write("a.jsonl", A)
    write("notes.jsonl", B * 99_999 + "my notes\n")
    assert "--force" in run("convert a.jsonl notes.jsonl --overwrite").stderr


def test_a_file_that_changes_during_the_question_stays(write):
    output = write("b.jsonl", B)
    with pytest.raises(OSError, match="changed while"):
        gs.convert(write("a.jsonl", A), output, overwrite=lambda _: output.write_text("precious"))
    assert output.read_text() == "precious"
