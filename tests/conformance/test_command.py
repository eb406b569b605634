"""`goldenspec conformance`, against implementations that are broken on purpose."""

import json
import os
import shlex
import subprocess
import sys
from xml.etree import ElementTree

import msgspec
import pytest
from click.testing import CliRunner

from goldenspec.cli import goldenspec
from goldenspec.conformance import adapter
from goldenspec.conformance.cases import SUITE, VERSION, Case, load_suite, select
from goldenspec.conformance.protocol import Reply
from support import ROOT

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the adapters are shell scripts")

CASES = load_suite()
EMPTY = "core/records/empty-dataset"
INVALID = "core/records/null-in-texts"
READS_NOTHING = """echo '{"records": []}'"""
UNSUPPORTED = """echo '{"unsupported": "not yet"}'"""


def invoke(*arguments):
    return CliRunner().invoke(
        goldenspec, ["conformance", *map(str, arguments)], catch_exceptions=False
    )


def run(script, *options, cases=(EMPTY,)):
    filters = [f"--case={case}" for case in cases]
    return invoke("run", *filters, *options, "--", "sh", "-c", script, "adapter")


def report(script, *options, **filters):
    return json.loads(run(script, "--output=json", *options, **filters).stdout)


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(int(pid))], capture_output=True).stdout
    return state.strip()[:1] in (b"", b"Z")


def test_with_no_command_our_codecs_are_tested():
    result = invoke("run")
    assert result.exit_code == 0
    assert result.stdout.splitlines() == [
        f"Suite version {VERSION}: conforms to core and tolerated",
        f"{len(CASES)} passed, 0 failed",
    ]


def test_our_adapter_is_a_program_too():
    filters = ["--case=*/windows-1252", "--case=*/beyond-ascii", "--case=*/no-bom-in-csv"]
    command = [sys.executable, "-m", "goldenspec.conformance.adapter"]
    assert invoke("run", "--timeout=60", *filters, "--", *command).stdout.splitlines() == [
        f"Suite version {VERSION}: partial run (3 of {len(CASES)} cases answered), "
        "too few to claim a level",
        "3 passed, 0 failed",
    ]


@pytest.mark.parametrize("command", [["true"], ["false"], ["cat"], ["sh", "-c", "cat"]], ids=str)
def test_a_program_that_does_nothing_passes_nothing(command):
    result = invoke("run", "--output=json", "--", *command)
    counts = json.loads(result.stdout)
    assert (result.exit_code, counts["passed"], counts["failed"]) == (1, 0, len(CASES))
    assert counts["outcomes"]["crashed"] == len(CASES)


@pytest.mark.parametrize(
    ("script", "outcome", "reason"),
    [
        (READS_NOTHING, "passed", ""),
        (f"yes | head -c 3000000 >&2; {READS_NOTHING}", "passed", ""),
        ("""echo '{"records": [{}]}'""", "wrong", "gave other records"),
        ("""echo '{"error": {"code": "x", "message": "no"}}'""", "wrong", "valid input: no"),
        (f"{READS_NOTHING}; exit 1", "crashed", "exited with status 1"),
        ("kill -9 $$", "crashed", "signal 9"),
        (r"""printf '{"text": "\377"}'""", "crashed", "other than a reply"),
        (r"""printf '{"text": "\\ud800"}'""", "crashed", "lone surrogate"),
        ("yes", "crashed", "more than 16,777,216 bytes"),
        (UNSUPPORTED, "unsupported", "not yet"),
    ],
)
def test_outcomes_are_kept_apart(script, outcome, reason):
    (result,) = report(script)["results"]
    assert result["outcome"] == outcome
    assert reason in result.get("reason", "")


@pytest.mark.parametrize("script", ["sleep 600 & echo $! >&2; wait", "sleep 600 & echo $! >&2"])
def test_a_time_out_ends_the_children_too(script):
    (result,) = report(script, "--timeout=1")["results"]
    assert result["outcome"] == "timed-out"
    assert has_ended(result["output"])


def test_stopping_the_runner_ends_the_adapter(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    script = ["sh", "-c", "cat > /dev/null; echo $$ > pipe; exec sleep 600"]
    options = ["--jobs=1", "--timeout=600"]
    command = [sys.executable, "-m", "goldenspec", "conformance", "run", *options, "--", *script]
    with subprocess.Popen(command, cwd=tmp_path) as runner:
        pid = (tmp_path / "pipe").read_text().strip()
        runner.terminate()
    assert runner.returncode == 143
    assert has_ended(pid)


def test_the_adapter_gets_the_arguments_and_the_raw_bytes(tmp_path):
    (case,) = select(CASES, id=["*/windows-1252"])
    run(f'(echo "$@"; cat) > {shlex.quote(str(tmp_path / "got"))}', cases=[case.id])
    assert (tmp_path / "got").read_bytes() == b"read csv\ninput\nplain\nCaf\xe9?\n"


def test_our_adapter_has_a_batch_mode():
    command = [sys.executable, "-m", "goldenspec.conformance.adapter"]
    result = invoke("run", "--batch", "--topic=files", "--timeout=60", "--", *command)
    assert result.exit_code == 0, result.stdout


@pytest.mark.parametrize(
    ("fault", "outcome"),
    [("exit 3", "crashed"), ("echo hello", "crashed"), ("sleep 600", "timed-out")],
)
def test_a_fault_in_a_batch_costs_one_case(fault, outcome):
    answer = f"case $request in *empty-csv-file*) {fault};; *) {UNSUPPORTED};; esac"
    script = f'[ "$1" = batch ] && while read -r request; do {answer}; done'
    cases = ["*/empty-csv-file", "core/writing/*"]
    counts = report(script, "--batch", "--jobs=1", "--timeout=2", cases=cases)
    assert counts["results"][0]["outcome"] == outcome
    assert counts["unsupported"] == counts["total"] - 1 > 0


def test_one_process_takes_a_whole_batch():
    script = """while read -r request; do echo '{"unsupported": "'$$'"}'; done"""
    results = report(script, "--batch", "--jobs=1", cases=["core/files/*"])["results"]
    (pid,) = {result["reason"] for result in results}
    assert has_ended(pid)


def test_fail_fast_stops_at_the_first_failure():
    counts = report(READS_NOTHING, "--fail-fast", cases=[EMPTY, INVALID, "core/writing/*"])
    assert [result["outcome"] for result in counts["results"]] == ["passed", "wrong"]


@pytest.mark.parametrize("options", [["--batch", "--topic=files"], ["--fail-fast"]], ids=str)
def test_the_runner_ends_its_adapters_quietly(options):
    script = f'[ "$1" = batch ] || exit; while read -r request; do {UNSUPPORTED}; done'
    command = [sys.executable, "-m", "goldenspec", "conformance", "run", "--jobs=4", *options]
    result = subprocess.run([*command, "--", "sh", "-c", script, "adapter"], capture_output=True)
    assert (result.returncode, result.stderr) == (1, b"")


def test_cases_run_side_by_side(tmp_path):
    pipe = shlex.quote(str(tmp_path / "pipe"))
    os.mkfifo(tmp_path / "pipe")
    meet = f'if [ "$2" = json ]; then echo > {pipe}; else read _ < {pipe}; fi; {READS_NOTHING}'
    assert report(meet, "--jobs=2", cases=[EMPTY, "*/empty-csv-file"])["passed"] == 2


def test_a_failure_shows_the_rule_the_input_the_diff_and_the_log():
    result = run(f"echo thinking >&2; {READS_NOTHING}", cases=[INVALID])
    assert result.exit_code == 1
    for part in (
        f"WRONG {INVALID}",
        "Rule record.null: A field whose value is `null` is absent.",
        '1 | {"input": "Hi", "context": ["a", null]}',
        "-error wrong-type at line 1",
        "+[]",
        "thinking",
    ):
        assert part in result.stdout


@pytest.mark.parametrize("output", ["text", "json", "junit"])
def test_control_characters_stay_text(output):
    text = "\x1b]0;title\x07\x9b2J\0\r\u202e\uffff]]><a>"
    reply = json.dumps({"error": {"code": text, "message": text}})
    script = rf"printf '\033]0;log\007\377' >&2; printf %s {shlex.quote(reply)}"
    printed = run(script, f"--output={output}", cases=["*/utf-16", "*/crlf-in-csv"]).stdout
    assert "title" in printed
    assert printed.replace("\n", "").isprintable()
    if output == "junit":
        failure = ElementTree.fromstring(printed).find(".//failure")
        assert "]]><a>" in failure.text
        assert failure.text.replace("\n", "").isprintable()


def test_junit_separates_failures_errors_and_skips():
    script = f'case "$1 $2" in *csv) exit 3;; write*) {UNSUPPORTED};; *) {READS_NOTHING};; esac'
    cases = [EMPTY, INVALID, "*/empty-csv-file", "*/empty-json-dataset"]
    suite = ElementTree.fromstring(run(script, "--output=junit", cases=cases).stdout)[0]
    counts = [suite.get(name) for name in ("tests", "failures", "errors", "skipped")]
    assert counts == ["4", "1", "1", "1"]
    assert suite.find("testcase[failure]").get("name") == "null-in-texts"
    assert suite.find("testcase[error]").get("name") == "empty-csv-file"


def test_claiming_a_level_means_supporting_all_of_it(monkeypatch):
    def standing(*options):
        result = invoke("run", "--level=core", "--output=json", *options)
        found = json.loads(result.stdout)
        return result.exit_code, found["failed"], found["level"], found["partial"]

    replies = {(case.operation, case.format, case.input): case.expect for case in CASES}
    monkeypatch.setattr(adapter, "answer", lambda *request: replies[request])
    assert standing() == (0, 0, "core", False)
    replies |= {request: Reply(unsupported="no") for request in replies if request[1] != "jsonl"}
    assert standing() == (1, 0, None, True)
    assert standing("--format=jsonl") == (0, 0, None, True)


@pytest.mark.parametrize(
    ("output", "form"),
    [
        ("text", "Suite version {}: partial run"),
        ("known-failures", "# Suite version {}: partial run"),
        ("json", '"suite_version": "{}"'),
        ("junit", '<property name="suite_version" value="{}"'),
    ],
)
def test_every_report_has_the_version(output, form):
    assert form.format(VERSION) in run(READS_NOTHING, f"--output={output}").stdout


def test_unsupported_cases_fail_a_narrow_run_only_if_all_are():
    script = f'if [ "$2" = json ]; then {READS_NOTHING}; else {UNSUPPORTED}; fi'
    assert run(script, cases=[EMPTY, INVALID]).exit_code == 0
    assert run(script, cases=[INVALID]).exit_code == 1


@pytest.mark.parametrize(
    ("script", "status", "summary"),
    [
        ("exit 1", 0, "0 passed, 0 failed, 1 known to fail"),
        (READS_NOTHING, 1, "0 passed, 1 failed (1 no longer failing)"),
        (UNSUPPORTED, 1, "0 passed, 1 failed (1 no longer failing)"),
    ],
)
def test_a_known_failure_has_to_keep_failing(tmp_path, script, status, summary):
    listing = tmp_path / "known.txt"
    listing.write_text(f"# Not done yet\n\n{EMPTY}  # a reason\n{INVALID}\n")
    result = run(script, "--known-failures", listing)
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (status, summary)


def test_a_known_failure_has_to_be_a_case(tmp_path):
    listing = tmp_path / "known.txt"
    listing.write_text(f"{EMPTY}\ncore/records/gone\n")
    result = run("exit 1", "--known-failures", listing)
    assert result.exit_code == 2
    assert "known.txt:2: no case has the id 'core/records/gone'" in result.stderr


def test_filters_combine():
    filters = ["--level=core", "--topic=files", "--format=csv", "--format=jsonl", "--rule=file.*"]
    results = json.loads(invoke("run", "--output=json", *filters).stdout)["results"]
    assert {result["id"].rpartition("/")[0] for result in results} == {"core/files"}
    assert {result["format"] for result in results} == {"csv", "jsonl"}
    assert {result["rule"] for result in results} == {"file.encoding", "file.lines"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--level=tolerated", "--operation=write"], "No case matches"),
        (["--topic=nothing"], "'nothing' is not one of"),
        (["--level=core", "--"], "No COMMAND follows"),
        (["--", "./no-such-adapter"], "Cannot start './no-such-adapter'"),
    ],
)
def test_wrong_usage_is_not_a_result(arguments, message):
    result = invoke("run", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_export_copies_the_suite_byte_for_byte(tmp_path):
    assert invoke("export", tmp_path / "new" / "vendor").exit_code == 0
    copy = tmp_path / "new" / "vendor"
    originals = [*SUITE.glob("*/*/*"), *SUITE.glob("*.json"), *ROOT.glob("schemas/v1/*")]
    originals = [path for path in [*originals, SUITE / "VERSION"] if path.parent.name != "large"]
    expected = {
        path.relative_to(ROOT): path.read_bytes() for path in [*originals, ROOT / "SPEC.md"]
    }
    copied = [path for path in copy.rglob("[!.]*") if path.is_file()]
    copied = [path for path in copied if path.parent.name != "large"]
    assert {path.relative_to(copy): path.read_bytes() for path in copied} == expected


def test_export_writes_large_cases_as_ordinary_files(tmp_path):
    invoke("export", tmp_path)
    folder = tmp_path / "conformance"
    (huge,) = folder.glob("*/large/*.recipe.json")
    assert invoke("run", "--saved", huge).exit_code == 0
    large = [case for case in select(CASES, topic=["large"]) if case.name not in huge.name]
    assert len(list(folder.glob("*/large/*"))) == 2 * len(large) + 1 > 1
    for case in large:
        metadata = (folder / f"{case.id}.case.json").read_bytes()
        assert json.loads(metadata).keys() == {"rule", "operation", "format", "expect"}
        assert msgspec.json.decode(metadata, type=Case).expect == case.expect
        assert (folder / case.input_name).read_bytes() == case.input


def test_export_overwrites_nothing(tmp_path):
    (tmp_path / "SPEC.md").write_text("mine")
    result = invoke("export", tmp_path)
    assert result.exit_code == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("command", [[], ["run"], ["fuzz"], ["export"]])
def test_help_has_an_example_and_fits_a_terminal(command):
    text = invoke(*command, "--help").stdout
    assert "Example" in text
    assert max(map(len, text.splitlines())) <= 80
