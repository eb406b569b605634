"""The commands as real processes: terminals, signals, pipes, locales and git."""

import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pty = pytest.importorskip("pty")
termios = pytest.importorskip("termios")

GOLDENSPEC = [sys.executable, "-m", "goldenspec"]
IMPATIENT = [
    sys.executable,
    "-c",
    "import goldenspec.cli as cli; cli.progress.DELAY = 0; cli.main()",
]
MANY = b"".join(b'{"input": "question %d"}\n' % number for number in range(50_000))


def on_terminal(command, **environment):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=os.environ | environment):
        os.close(theirs)
        output = b""
        while select.select([ours], [], [], 60)[0]:
            try:
                block = os.read(ours, 2**16)
            except OSError:  # how Linux says that the other end has closed
                break
            if not block:
                break
            output += block
    os.close(ours)
    return output.decode()


def test_a_terminal_gets_colour_unless_it_declines_and_lines_that_fit(write):
    write("a.csv", f"text,{'long ' * 30}\na,b\n")
    assert "\x1b[31m" in on_terminal([*GOLDENSPEC, "validate", "a.csv"])
    plain = on_terminal([*GOLDENSPEC, "validate", "a.csv"], NO_COLOR="1")
    assert "\x1b" not in plain
    assert 70 < max(map(len, plain.splitlines())) <= 80


def test_data_that_is_shown_on_a_terminal_stays_text(write):
    write("a.jsonl", '{"input": "\\u001b[2Jé"}')
    shown = on_terminal([*GOLDENSPEC, "convert", "a.jsonl", "-", "--to", "csv"], PYTHONUTF8="1")
    assert shown.splitlines() == ["input", "\\x1b[2Jé", "Wrote 1 golden to standard output."]


def test_progress_shows_only_on_a_terminal(write):
    write("[red]a.jsonl", MANY)
    command = [*IMPATIENT, "convert", "[red]a.jsonl", "b.csv"]
    shown = on_terminal(command)
    assert "[red]a.jsonl" in shown
    assert "%" in shown
    assert shown.rindex("\x1b[?25h") > shown.rindex("\x1b[?25l")  # the cursor is back
    piped = subprocess.run(command, capture_output=True, check=True)
    assert (piped.stdout, piped.stderr) == (b"", b"Wrote 50,000 goldens to b.csv.\n")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.xlsx", "out.parquet"])
def test_an_interrupt_leaves_nothing_behind(write, tmp_path, name, number):
    write(f"work/{name}", "old")
    (tmp_path / "temporary").mkdir()
    with subprocess.Popen(
        [*GOLDENSPEC, "convert", "-", f"work/{name}", "--from", "jsonl"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path / "temporary")},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(MANY)  # returns once most of it has been read
        process.stdin.flush()
        process.send_signal(number)
        assert (process.communicate()[1], process.returncode) == (b"", 128 + number)
    assert (os.listdir("work"), os.listdir("temporary")) == ([name], [])
    assert Path("work", name).read_text() == "old"


@pytest.mark.parametrize(
    "arguments",
    [
        "convert a.jsonl - --to csv",
        "convert a.jsonl - --to jsonl",
        "diff /dev/null a.jsonl",
        "validate a.jsonl",
        "stats a.jsonl --output json",
        "fmt --check a.jsonl",
    ],
)
def test_a_closed_pipe_ends_quietly(write, arguments):
    write("a.jsonl", '{"input": "a"}\n')
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        [*GOLDENSPEC, *arguments.split()], stdout=writer, stderr=subprocess.PIPE, check=False
    )
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


def test_a_locale_without_utf8(write):
    write("a.jsonl", '{"input": "日本", "source_file": "é", "name": true}')
    write("b.jsonl", '{"input": "日本", "source_file": "é"}')
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}

    def output(arguments):
        command = [*GOLDENSPEC, *arguments.split()]
        return subprocess.run(command, capture_output=True, env=environment, check=False).stdout

    text, pointer = output("validate a.jsonl").decode("ascii").splitlines()[1:3]
    assert pointer.index("^") == text.index("true")
    assert "\\xe9" in output("stats b.jsonl").decode("ascii")
    assert output("convert b.jsonl - --to csv").decode() == "input,source_file\n日本,é\n"


def test_as_git_s_diff_driver(write, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)

    def git(*arguments):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    git("init")
    git("config", "diff.goldenspec.command", f"'{sys.executable}' -m goldenspec diff --git --")
    write(".gitattributes", "*.csv diff=goldenspec\n")
    rows = "".join(f"question {number}\n" for number in range(20))
    write("-changed.csv", "id,input\n1,Fees abroad?\n")
    write("broken.csv", "input\nfine\n")
    write("deleted.csv", "scenario\ngone\n")
    write("old name.csv", f"input\n{rows}")
    git("add", ".")
    git("commit", "-m", "First")
    write("-changed.csv", "id,input\n1,Fees at home?\n")
    write("added.csv", "input,name\nfresh,\n")
    write("broken.csv", 'input\n"open\n')
    os.remove("deleted.csv")
    os.rename("old name.csv", "renamed.csv")
    write("renamed.csv", f"input\n{rows}last\n")
    git("add", ".")
    output = git("diff", "--cached")
    for expected in [
        "input: Fees [-abroad-]{+at home+}?",
        '--- /dev/null\n+++ b/added.csv\n+ added input "fresh" (line 2)',
        "+++ b/broken.csv\n@@ -1,2 +1,2 @@",
        '+++ /dev/null\n- removed scenario "gone" (was line 2)',
        '--- a/old name.csv\n+++ b/renamed.csv\n+ added input "last" (line 22)',
    ]:
        assert expected in output


@pytest.mark.parametrize("closed", [0, 1])
@pytest.mark.parametrize("command", ["validate", "fmt"])
def test_a_closed_standard_stream_is_wrong_usage(command, closed):
    run = subprocess.run(
        [*GOLDENSPEC, command, "-", "--from", "csv"],
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: os.close(closed),
    )
    assert run.returncode == 2
    assert b"is closed" in run.stderr
