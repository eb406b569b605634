"""A save changes the file whole or not at all, and never changes a value."""

import copy
import datetime
import decimal
import enum
import errno
import io
import os
import signal
import stat
import subprocess
import sys
from collections import OrderedDict

import pytest

import goldenspec as gs

FORMATS = ("json", "jsonl", "csv")
GOLDENS = [gs.Golden("new")]


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "data.jsonl"
    path.write_bytes(b'{"input":"old"}\n')
    return path


def assert_untouched(path):
    assert path.read_bytes() == b'{"input":"old"}\n'
    assert os.listdir(path.parent) == [path.name]


def run_python(code, *arguments):
    prelude = "import os, resource, signal, sys, goldenspec as gs\n"
    return subprocess.run([sys.executable, "-c", prelude + code, *arguments], capture_output=True)


@pytest.mark.parametrize("failure", [RuntimeError, KeyboardInterrupt])
@pytest.mark.parametrize("format", FORMATS)
def test_a_failure_halfway_leaves_the_old_file(old, format, failure):
    def goldens():
        yield from GOLDENS * 5000
        raise failure

    with pytest.raises(failure):
        gs.save(goldens(), old, format=format)
    assert_untouched(old)


def test_a_disk_that_fills_leaves_the_old_file(old):
    result = run_python(
        "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))\n"
        "gs.save([gs.Golden('x' * 99)] * 999, sys.argv[1])",
        old,
    )
    assert os.strerror(errno.EFBIG).encode() in result.stderr
    assert_untouched(old)


def test_a_kill_leaves_the_old_file(old):
    result = run_python(
        "def goldens():\n"
        "    yield from [gs.Golden('x' * 99)] * 9999\n"
        "    os.kill(os.getpid(), signal.SIGKILL)\n"
        "gs.save(goldens(), sys.argv[1])",
        old,
    )
    assert result.returncode == -signal.SIGKILL
    assert gs.load(old) == [gs.Golden("old")]


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_the_mode_is_kept(old, mode):
    old.chmod(mode)
    gs.save(GOLDENS, old)
    assert stat.S_IMODE(old.stat().st_mode) == mode


def test_a_new_file_follows_the_umask(tmp_path):
    run_python("os.umask(0o027); gs.save([], sys.argv[1])", tmp_path / "a.json")
    assert stat.S_IMODE((tmp_path / "a.json").stat().st_mode) == 0o640


def test_a_read_only_file_is_refused(old):
    old.chmod(0o444)
    old.parent.chmod(0o777)
    result = run_python(
        "gs.dumps([], format='jsonl'); os.chdir(sys.argv[1])\n"
        "os.getuid() or os.setuid(65534)\n"  # root may write anything
        "gs.save([], 'data.jsonl')",
        old.parent,
    )
    assert b"PermissionError: [Errno 13] Permission denied: 'data.jsonl'" in result.stderr
    assert_untouched(old)


def test_a_symbolic_link_stays_one(old, tmp_path):
    link = tmp_path / "link.jsonl"
    link.symlink_to(old.name)
    gs.save(GOLDENS, link)
    assert link.is_symlink()
    assert gs.load(old) == GOLDENS


def test_a_file_can_be_streamed_onto_itself(old):
    gs.save(GOLDENS * 50_000, old)
    gs.save(gs.iter_load(old), old)
    assert gs.load(old) == GOLDENS * 50_000


def test_a_missing_folder_is_reported_under_the_targets_name(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nowhere/a\.json"):
        gs.save(GOLDENS, tmp_path / "nowhere" / "a.json")


def holds_itself_twice():
    value = []
    value += [value, value]
    return value


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    "value",
    [
        float("nan"),
        float("inf"),
        {"a"},
        (1, 2),
        b"bytes",
        datetime.date(2024, 1, 2),
        decimal.Decimal(1),
        enum.StrEnum("Word", "A").A,
        {1: "int key"},
        "\ud800",
        {"\ud800": 1},
        pytest.param(10**5000, id="huge"),
        gs.ToolCall("inside free-form"),
        object(),
    ],
)
def test_a_value_that_json_cannot_hold_is_refused_with_its_path(old, value, format):
    bad = gs.Golden("a", tools_called=[gs.ToolCall("t"), gs.ToolCall("t", output={"k": [value]})])
    with pytest.raises(gs.DatasetError) as failure:
        gs.save([*GOLDENS * 3000, bad], old, format=format)
    [problem] = failure.value.problems
    assert (problem.code, problem.record) == ("unwritable", 3000)
    assert problem.path == "tools_called[1].output.k[0]"
    assert_untouched(old)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    ("golden", "code", "path"),
    [
        (gs.Golden(7), "wrong-type", "input"),
        (gs.Golden(None), "missing-field", "input"),
        (gs.Golden("\udfff"), "unwritable", "input"),
        (gs.Golden("a", context="text"), "wrong-type", "context"),
        (gs.Golden("a", context=["b", None]), "wrong-type", "context[1]"),
        (gs.Golden("a", token_cost=True), "wrong-type", "token_cost"),
        (gs.Golden("a", token_cost=float("nan")), "unwritable", "token_cost"),
        (gs.Golden("a", input_token_count=1.0), "wrong-type", "input_token_count"),
        (gs.Golden("a", input_token_count=2**53), "invalid-value", "input_token_count"),
        (gs.Golden("a", expected_tools=[{"name": "t"}]), "wrong-type", "expected_tools[0]"),
        (gs.Golden("a", expected_labels={"k": [1]}), "wrong-type", "expected_labels.k[0]"),
        (gs.Golden("a", extra=None), "wrong-type", "extra"),
        (gs.Golden("a", extra={"Expected Output": 1}), "reserved-key", "Expected Output"),
        (gs.Golden("a", extra={"scenario": "s"}), "reserved-key", "scenario"),
        (gs.Golden("a", extra={"k": holds_itself_twice()}), "too-deep", ""),
        (
            gs.Golden("a", retrieval_context=[gs.RetrievedContextData("c")]),
            "unwritable",
            "retrieval_context[0]",
        ),
        (gs.ConversationalGolden(""), "invalid-value", "scenario"),
        (gs.ConversationalGolden("s", persona="text"), "wrong-type", "persona"),
        (
            gs.ConversationalGolden("s", turns=[gs.Turn("bot", "")]),
            "invalid-value",
            "turns[0].role",
        ),
        ({"input": "a"}, "wrong-type", ""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_field_is_refused_with_its_path(golden, code, path, format):
    with pytest.raises(gs.DatasetError) as failure:
        gs.dumps([golden], format=format)
    assert [(problem.code, problem.path) for problem in failure.value.problems] == [(code, path)]


def test_a_refusal_writes_nothing_to_a_stream():
    stream = io.BytesIO()
    with pytest.raises(gs.DatasetError, match=r"goldens\[5000\]: error\[mixed-kinds\]"):
        gs.save([*GOLDENS * 5000, gs.ConversationalGolden("s")], stream, format="jsonl")
    assert stream.getvalue() == b""


def test_a_persona_assigned_later_is_written_both_ways_or_refused():
    golden = gs.ConversationalGolden("s")
    golden.persona = gs.Persona("calm")
    assert gs.to_dict(golden)["user_description"] == "calm"
    assert golden.user_description is None
    golden.user_description = "angry"
    with pytest.raises(gs.DatasetError, match="persona-conflict"):
        gs.to_dict(golden)


def test_a_subclass_of_dict_is_an_object():
    golden = gs.Golden("a", additional_metadata=OrderedDict(k=OrderedDict(n=1)))
    assert gs.to_dict(golden)["additional_metadata"] == {"k": {"n": 1}}


@pytest.mark.parametrize("format", ["json", "tsv"])
def test_saving_does_not_change_the_goldens(format):
    chunks = ["deepeval_source=a,deepeval_context=b", gs.RetrievedContextData("c", extra={"k": 1})]
    goldens = [gs.Golden("=a", retrieval_context=chunks, extra={"k": ""})]
    before = copy.deepcopy(goldens)
    gs.dumps(goldens, format=format)
    assert goldens == before


def test_a_csv_that_deepeval_would_misread_says_so_once():
    goldens = [gs.Golden("=1+1", context=["a|b"]), gs.Golden("-5", context=["a", "b"])]
    with pytest.warns(gs.DatasetWarning, match="2 cells differently.*JSONL") as caught:
        assert gs.dumps(goldens, format="csv").splitlines()[1].startswith(b"'=1+1,")
    assert len(caught) == 1


def test_the_formula_guard_can_be_turned_off_without_loss():
    goldens = [gs.Golden("=1+1"), gs.Golden("'=1+1")]
    data = gs.dumps(goldens, format="tsv", guard_formulas=False)
    assert data == b"input\n=1+1\n''=1+1\n"
    assert gs.loads(data, format="tsv") == goldens


def test_a_save_keeps_extended_attributes(tmp_path):
    gs.save([gs.Golden("old")], path := tmp_path / "a.jsonl")
    try:
        os.setxattr(path, "user.owner", b"billing")
    except (AttributeError, OSError):
        pytest.skip("this file system has no extended attributes")
    gs.save([gs.Golden("new")], path)
    assert os.getxattr(path, "user.owner") == b"billing"
