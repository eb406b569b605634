"""The TypeScript and Python packages write the same bytes, and find the same problems."""

import io
import json
import random
import struct
import subprocess

import pytest
from hypothesis import Phase, given, settings

import goldenspec as gs
from goldenspec.strategies import datasets
from support import assert_same

pytestmark = pytest.mark.filterwarnings("ignore::goldenspec.DatasetWarning")

FORMATS = ("json", "jsonl", "csv")
SAMPLE = [
    gs.Golden("Two\nlines, é", context=["a", "b"], token_cost=1.0, input_token_count=12),
    gs.Golden(
        "b", expected_tools=[gs.ToolCall("f", type="MCP", input_parameters={"a": 1, "b": 2})]
    ),
    gs.Golden("c", expected_output="", additional_metadata={"a": [True, None, -2.5e-7]}),
]


@pytest.fixture(scope="module")
def ask(package, tmp_path_factory):
    """Gives the adapter's reply, as the text that it printed."""
    path = tmp_path_factory.mktemp("requests") / "input"
    command = ("node", package / "adapter.js", "batch")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as adapter:

        def ask(operation, format, data):
            path.write_bytes(data)
            request = {"operation": operation, "format": format, "path": str(path)}
            adapter.stdin.write(json.dumps(request).encode() + b"\n")
            adapter.stdin.flush()
            return adapter.stdout.readline()

        yield ask


def assert_same_bytes(ask, dataset, format):
    """TypeScript reads what Python wrote, and then writes what Python writes."""
    reply = ask("read", format, gs.dumps(dataset, format=format))
    assert_same(json.loads(reply)["records"], [gs.to_dict(golden) for golden in dataset])
    records = reply.removeprefix(b'{"records":').rpartition(b',"fingerprint":')[0]
    # A table has one order of unknown keys for all its records, so JSON made from it may differ.
    for target in ["csv"] if format == "csv" else FORMATS:
        written = json.loads(ask("write", target, records))["text"]
        assert written.encode() == gs.dumps(dataset, format=target)


@settings(max_examples=60, deadline=None, derandomize=True, phases=[Phase.generate])
@given(dataset=datasets(max_size=3))
def test_datasets_have_the_same_bytes(ask, dataset):
    for format in FORMATS:
        assert_same_bytes(ask, dataset, format)


def test_floats_have_the_same_spelling(ask):
    rng = random.Random(1)
    floats = [
        struct.unpack("d", struct.pack("Q", rng.randrange(0x7FF << 52)))[0] for _ in range(5000)
    ]
    floats += [rng.uniform(-1, 1) * 10.0**power for power in range(-9, 24) for _ in range(100)]
    floats += [10.0**power for power in range(-9, 24)]
    assert_same_bytes(ask, [gs.Golden("a", additional_metadata={"floats": floats})], "jsonl")


@pytest.mark.parametrize("format", FORMATS)
def test_damaged_files_have_the_same_problems(ask, format):
    rng = random.Random(2)
    clean = gs.dumps(SAMPLE, format=format)
    compared = 0
    for _ in range(600):
        # The first line is spared: a header cut to one cell belongs to the tolerated level.
        at = rng.randrange(clean.index(b"\n") + 1, len(clean))
        inserted = rng.choice([b"", b'"', b",", b"}", b"]", b"\n", b"\\", b"\xff", b"7", b"a"])
        data = clean[:at] + inserted + clean[at + rng.randrange(3) :]
        if not (problems := core_errors(data, format)):
            continue
        error = json.loads(ask("read", format, data))["error"]
        on_the_first_line = [(p.code, p.line) for p in problems if p.line == problems[0].line]
        if inserted == b"\xff":  # It may break the syntax too, and either problem is right.
            on_the_first_line.append(("invalid-encoding", problems[0].line))
        assert (error["code"], error["line"]) in on_the_first_line, data
        compared += 1
    assert compared > 150


def core_errors(data, format):
    """Python's errors, unless it met something that only the tolerated level gives a meaning."""
    problems = gs.validate(io.BytesIO(data), format=format, layout="goldenspec")
    if any(p.severity != "error" or p.code == "ambiguous" for p in problems):
        return []
    return problems
