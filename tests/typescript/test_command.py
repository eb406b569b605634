"""The TypeScript package's command, side by side with Python's."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
import time

import pytest

import goldenspec as gs

PYTHON = (sys.executable, "-m", "goldenspec")
NO_LINTS = "--ignore few-goldens"
FILES = {
    "a.jsonl": '{"input":"a"}\n',
    "rich.json": '[{"input":"é|\\n","token_cost":1.0,"context":["b","c"],"9":{"a":[1e30]}}]',
    "multi.ndjson": '{"scenario":"a","user_description":"b"}\n',
    "sheet.csv": "Input;Expected Output;expcted_tools\r\n007;b;c\r\n",
    "title.csv": "Title,\ninput,expected_output\na,b\n",
    "broken.csv": 'input,expected_output\n"a"b,c\nd,e\n',
    "roles.jsonl": '{"scenario":"a","turns":[{"role":"robot","content":""}]}\n',
    "conflict.jsonl": '{"input":"a","merge_conflict":"ours"}\n',
    "wrapper.json": '{"goldens":[{"input":"a","id":1}]}',
    "config.json": '{"input":"src","output":"dist"}',
    "reserved.jsonl": '{"input":"a","Empty Fields":"b"}\n',
    "none.json": "[]\n",
    "empty.json": "",
}


@pytest.fixture(scope="module")
def command(installed):
    return installed / "node_modules" / ".bin" / "goldenspec"


@pytest.fixture
def folder(tmp_path):
    return with_files(tmp_path / "node")


@pytest.fixture
def cli(command, folder):
    return lambda *args: subprocess.run(
        (command, *args), cwd=folder, capture_output=True, encoding="utf-8", timeout=60
    )


def with_files(folder):
    (folder / ".git").mkdir(parents=True)  # the search for settings stops here
    for name, text in FILES.items():
        (folder / name).write_bytes(text.encode())
    return folder


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def outcome(program, arguments, folder):
    stdin = FILES["sheet.csv"].encode()
    result = subprocess.run(
        (*program, *arguments.split()), cwd=folder, input=stdin, capture_output=True
    )
    printed = result.stdout.decode() + "--\n" + result.stderr.decode()
    # Only Python knows columns, names its own keywords, looks for duplicates and has `explain`.
    printed = re.sub(r'(?<=\| )[ ^]+\n|(?<="column": )\w+', "", printed)
    printed = re.sub(r" \(\w+=True in Python\)|(Looking for dup|For an example).*\n", "", printed)
    return result.returncode, printed, contents(folder)


@pytest.mark.parametrize(
    "arguments",
    [
        "--version",
        "validate a.jsonl --ignore wrong-type",
        f"validate a.jsonl {NO_LINTS}",
        f"validate title.csv broken.csv roles.jsonl conflict.jsonl empty.json {NO_LINTS}",
        f"validate - --from csv --strict {NO_LINTS},spelling",
        f"validate wrapper.json missing.csv --output concise {NO_LINTS}",
        f"validate roles.jsonl sheet.csv --output json {NO_LINTS}",
        f"validate broken.csv sheet.csv --output github {NO_LINTS}",
        "convert rich.json out.csv",
        "convert rich.json title.csv wrapper.json out.json",
        "convert multi.ndjson out.tsv",
        "convert none.json out.json",
        "convert - - --from csv --to jsonl",
        "convert a.jsonl /dev/stdout --to csv",
        "convert broken.csv a.jsonl --force",
        "convert a.jsonl multi.ndjson out.json",
        "convert missing.csv out.json",
        "convert a.jsonl missing/out.json",
        "convert a.jsonl a.jsonl",
        "convert a.jsonl empty.json",
        "convert a.jsonl none.json",
        "convert a.jsonl wrapper.json",
        "convert a.jsonl sheet.csv --overwrite",
        "convert a.jsonl sheet.csv --to jsonl --overwrite",
        "convert none.json a.jsonl --overwrite",
        "convert a.jsonl title.csv --overwrite",
        "convert a.jsonl broken.csv --overwrite",
        "convert a.jsonl config.json --overwrite",
        "convert a.jsonl config.json --force",
    ],
)
def test_it_does_what_python_does(command, folder, tmp_path, arguments):
    expected = outcome(PYTHON, arguments, with_files(tmp_path / "python"))
    assert outcome([command], arguments, folder) == expected


@pytest.mark.parametrize("count", [500, 1001])
@pytest.mark.parametrize("format", ["json", "jsonl", "csv"])
def test_a_file_of_several_batches_has_the_same_bytes(cli, folder, format, count):
    goldens = [gs.Golden(f"q{index}", token_cost=1.0) for index in range(count)]
    gs.save([*goldens[:-1], gs.Golden("last", extra={"a": 1})], folder / "many.jsonl")
    assert cli("convert", "many.jsonl", f"out.{format}").returncode == 0
    expected = gs.dumps(gs.load(folder / "many.jsonl"), format=format)
    assert (folder / f"out.{format}").read_bytes() == expected


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("diff a.jsonl rich.json", 2),
        ("validate a.jsonl --require id", 2),
        ("validate .", 2),
        ("validate langfuse.jsonl", 1),
        ("convert a.jsonl out.parquet", 2),
        ("convert a.jsonl out.json --from jsonl.gz", 2),
        ("convert a.jsonl out.jsonl.gz --to jsonl", 2),
        ("convert a.jsonl out.json --head=1", 2),
        ("convert langfuse.jsonl out.json", 1),
        ("convert faq.csv out.json", 1),
        ("convert title.csv title.csv --overwrite", 1),
    ],
)
def test_what_needs_python_is_refused_whole(cli, folder, arguments, status):
    (folder / "langfuse.jsonl").write_text('{"input":"a","expectedOutput":"b","datasetId":"c"}')
    (folder / "faq.csv").write_text("question,answer\na,b\n")
    before = contents(folder)
    result = cli(*arguments.split())
    assert (result.returncode, contents(folder)) == (status, before)
    assert re.search(r"(Error:|error\[).* Python package", result.stdout + result.stderr)


def test_every_command_and_option_of_python_is_known(cli):
    from goldenspec.cli import COMMANDS, convert, validate

    for name in COMMANDS.keys() - {"validate", "convert"}:
        assert "Python package" in cli(name).stderr
    for each in (validate.validate, convert.convert):
        for option in (o for p in each.params for o in p.opts + p.secondary_opts if o[0] == "-"):
            assert "No such option" not in cli(each.name, option).stderr


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "check",
        "validate",
        "validate a.jsonl --nope",
        "validate a.jsonl --output",
        "validate a.jsonl --output xml",
        "validate - - --from csv",
        "convert a.jsonl",
        "convert a.jsonl -",
    ],
)
def test_wrong_usage_has_status_2(cli, arguments):
    result = cli(*arguments.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith(("Usage: ", "Error: ", "<stdout>: error[unknown-format]"))


def test_what_a_format_cannot_hold_is_refused(cli, folder):
    before = contents(folder)
    result = cli("convert", "reserved.jsonl", "sheet.csv", "--force")
    assert (result.returncode, contents(folder)) == (1, before)
    assert re.match(r"sheet.csv: .*error\[reserved-key\] Empty Fields", result.stderr)


def test_settings_are_not_ignored_unasked(cli, folder):
    (folder / "pyproject.toml").write_text('[tool.goldenspec]\nlist-delimiter = ";"\n')
    refused = cli("convert", "a.jsonl", "out.csv")
    assert refused.returncode == 2 and "--no-settings" in refused.stderr
    assert cli("convert", "a.jsonl", "out.csv", "--no-settings").returncode == 0


def test_a_link_and_a_mode_stay(cli, folder):
    (folder / "rich.json").chmod(0o640)
    for link, target in [("link.json", "rich.json"), ("dangling.json", "new.json")]:
        (folder / link).symlink_to(target)
        assert cli("convert", "a.jsonl", link, "--overwrite").returncode == 0
        assert (folder / link).is_symlink() and gs.load(folder / target) == [gs.Golden("a")]
    assert (folder / "rich.json").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_conversion_leaves_the_folder_as_it_was(command, folder, number):
    before = contents(folder)
    arguments = (command, "convert", "-", "a.jsonl", "--from", "jsonl", "--force")
    with subprocess.Popen(arguments, cwd=folder, stdin=subprocess.PIPE) as process:
        process.stdin.write(b'{"input":"b"}\n' * 2000)
        process.stdin.flush()
        deadline = time.monotonic() + 30
        while not any(path.stat().st_size for path in folder.glob("*.tmp")):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        process.send_signal(number)
        assert process.wait(30) == -number  # which a shell shows as 128 + number
    assert contents(folder) == before


def test_a_closed_pipe_ends_it_quietly(command, folder):
    (folder / "many.jsonl").write_text('{"input":"b"}\n' * 20_000)
    arguments = (command, "convert", "many.jsonl", "-", "--to", "json")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(arguments, cwd=folder, **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_an_input_is_not_appended_to(command, folder):
    with (folder / "a.jsonl").open("ab") as file:
        arguments = (command, "convert", "a.jsonl", "-", "--to", "jsonl")
        result = subprocess.run(arguments, cwd=folder, stdout=file, stderr=subprocess.PIPE)
    assert (result.returncode, (folder / "a.jsonl").read_text()) == (2, FILES["a.jsonl"])


def on_a_terminal(command, folder, *args, typed=b""):
    ours, theirs = pty.openpty()
    os.write(ours, typed)
    subprocess.run(
        (command, *args), cwd=folder, stdin=theirs, stdout=theirs, stderr=theirs, timeout=60
    )
    shown = os.read(ours, 2**16).decode()
    os.close(theirs)
    os.close(ours)
    return shown


@pytest.mark.parametrize(("typed", "is_replaced"), [(b"y\n", True), (b"\n", False)])
def test_a_terminal_is_asked_before_overwriting(command, folder, typed, is_replaced):
    shown = on_a_terminal(command, folder, "convert", "a.jsonl", "rich.json", typed=typed)
    assert "rich.json holds 1 golden, which would be replaced with 1. Overwrite it? [y/N]" in shown
    assert (gs.load(folder / "rich.json") == [gs.Golden("a")]) is is_replaced


@pytest.mark.parametrize(
    "arguments",
    [
        *(f"validate --output {style}" for style in ("full", "concise", "json", "github")),
        "convert - --to csv",
        "convert missing/\x1b.csv",
    ],
)
def test_text_from_a_file_stays_text(command, folder, arguments):
    hostile = "\x1b[2J\x9b\u202e##[error]"
    name = f"::{hostile}.jsonl"
    record = {"input": hostile, "expectedOutput": hostile, "x": hostile}
    (folder / name).write_text(json.dumps(record, ensure_ascii=False), encoding="utf-8")
    verb, *options = arguments.split()
    shown = on_a_terminal(command, folder, verb, name, *options)
    assert re.search(r"\\(x|u00)1b", shown)
    assert not re.search(
        r"[\x1b\x9b\u202e]|##\[|^::(?!warning |notice title=)", shown, re.MULTILINE
    )
