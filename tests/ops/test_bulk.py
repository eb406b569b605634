"""The bulk roads are held to the ordinary one. FUZZ_ROUNDS and FUZZ_SEED vary the search."""

import errno
import io
import json
import os
import random
import subprocess
import sys
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import goldenspec as gs
from goldenspec.conformance.cases import load_cases
from goldenspec.core.shapes import MULTI_TURN, SINGLE_TURN
from goldenspec.formats import parquet, shortcut, window
from goldenspec.formats.arrow import from_json
from goldenspec.formats.arrow.canonical import is_canonical
from goldenspec.formats.arrow.to_json import json_lines
from goldenspec.ops import convert as converting
from support import outcome

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 150))
SEED = int(os.environ.get("FUZZ_SEED", 0))
TEXT = 'é "q" \\ \n\t\x00\x1f\x7f \u2028 😀 a=b'
SOURCED = gs.RetrievedContextData(TEXT, "s")
PERSONA = gs.Persona("p", muted=True, background_noise=gs.BackgroundNoise("n", 0.5))
PLAIN = [
    [gs.Golden(TEXT, expected_output=""), gs.Golden("", id="1", context=[], token_cost=1e-7)],
    [gs.Golden("a", retrieval_context=[TEXT, ""], input_token_count=-3), gs.Golden("b")],
    [gs.Golden("a", retrieval_context=[SOURCED], tools_called=[gs.ToolCall("t", "MCP", turn=1)])],
    [gs.Golden("a", expectations=gs.Expectations(must_not=[TEXT])), gs.Golden("b", context=["c"])],
    [gs.Golden("a", expectations=gs.Expectations()), gs.Golden("b", expected_tools=[])],
    [
        gs.ConversationalGolden("s", turns=[gs.Turn("user", TEXT, interrupted=False)]),
        gs.ConversationalGolden("t", turns=[], persona=PERSONA),
    ],
]
NESTED = [
    [gs.Golden("a", retrieval_context=["b", SOURCED]), gs.Golden("b", additional_metadata={})],
    [gs.Golden("a", tools_called=[gs.ToolCall("t", input_parameters={TEXT: [1.0]}, output=0)])],
]
ODD_VALUES = [
    *(None, True, 0, -1, 2, 1.0, -0.0, 1.5, 2**53, 2**70, 1e300, float("nan"), float("inf")),
    *("", "user", "USER", "p", "a|b", "\udc00", "\ud800", "null", "{}", "[1]", '{"a": 1}', "1.50"),
    *('{"a":1,"a":2}', '{"a":1}\n{"a":2}', '{"a":' * 127 + "1" + "}" * 127, '{"input":"x"}'),
    *("deepeval_source=s,deepeval_context=c", "deepeval_context="),
    *([], [None], ["a"], [1, 2], [{}], {}, {"context": "c"}, [{"key": "k", "value": "v"}] * 2),
]
ODD_KEYS = ["input", "scenario", "name", "Name", "extra", "user_description", "source", "output"]
ODD_BYTES = [
    *(bytes([byte]) for byte in b'"{}[],:\n\r \0\x1f\xff0-.'),
    *(b"}\n{", b"}{", b"\r\n", b"\xef\xbb\xbf", b"\xed\xb0\x80", b"e9", b"/**/", b"\0}\n"),
    *(b'"name":null,"name":"n",', b'"input":null,', b'"\\u0069nput":"i",', b'"id":"a","id":null,'),
]


@pytest.fixture(autouse=True)
def finished(monkeypatch):
    """Tiny files take the shortcut, in many blocks. Gives the blocks that have taken it."""
    monkeypatch.setattr(shortcut, "SMALLEST_FILE", 0)
    monkeypatch.setattr(window, "BLOCK", 200)
    monkeypatch.setattr(from_json, "_BLOCK_BYTES", 500)
    monkeypatch.setattr(from_json, "_SAMPLE", 1)
    monkeypatch.setattr(parquet, "_FIRST_BATCH_ROWS", 1)
    blocks, start = [], shortcut.Finished.__init__
    monkeypatch.setattr(shortcut.Finished, "__init__", lambda *a: blocks.append(start(*a)))
    return blocks


def contents(table):
    return table.schema.metadata, table


def converted(path, to, **options):
    output = io.BytesIO()
    counts = gs.convert(path, output, to=to, **options)
    return counts, output.getvalue() if to == "jsonl" else contents(pq.ParquetFile(output).read())


def assert_roads_agree(path, **options):
    targets = ["parquet", "jsonl"] if path.suffix == ".parquet" else ["parquet"]
    for to in targets:
        quick = outcome(lambda to=to: converted(path, to, **options))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(converting, "_is_bulk_work", lambda *_: False)
            assert quick == outcome(lambda to=to: converted(path, to, **options))
    assert_tables_agree(path, **options)


def assert_tables_agree(path, **options):
    kind = options.get("kind")
    table, warned = outcome(lambda: gs.load_arrow(path, **options))
    assert (table, warned) == outcome(lambda: gs.to_arrow(gs.load(path, **options), kind=kind))
    return table


def spoil(value, rng):
    """Change one value somewhere inside a record."""
    steps = list(value) if isinstance(value, dict) else list(range(len(value)))
    if isinstance(value, dict) and rng.random() < 0.7:
        steps = [key for key in steps if value[key] is not None]
    if isinstance(value, dict) and (not steps or rng.random() < 0.15):
        steps = ODD_KEYS
        value.update(dict.fromkeys(set(steps) - set(value)) if None in value.values() else {})
    if steps:
        step = rng.choice(steps)
        inner = value.get(step) if isinstance(value, dict) else value[step]
        if inner and isinstance(inner, dict | list) and rng.random() < 0.8:
            spoil(inner, rng)
        else:
            alike = [odd for odd in ODD_VALUES if type(odd) is type(inner)]
            value[step] = rng.choice(alike if alike and rng.random() < 0.6 else ODD_VALUES)


@pytest.mark.parametrize("format", ["jsonl", "parquet"])
@pytest.mark.parametrize("goldens", PLAIN + NESTED)
def test_valid_records_take_the_shortcut(goldens, format, finished, tmp_path):
    path = tmp_path / f"a.{format}"
    gs.save(goldens * 20, path)
    assert_roads_agree(path)
    assert bool(finished) == (format == "parquet" or goldens in PLAIN)


def test_spoiled_jsonl_gives_the_same_on_every_road(tmp_path):
    rng, path = random.Random(SEED), tmp_path / "a.jsonl"
    for _ in range(ROUNDS):
        lines = gs.dumps(rng.choice(PLAIN) * 8, format="jsonl").splitlines(keepends=True)
        row = rng.randrange(len(lines))
        if rng.random() < 0.6:
            spoil(record := json.loads(lines[row]), rng)
            lines[row] = json.dumps(record).encode() + b"\n"
        else:
            cut = rng.choice((1, len(lines[row]) - 1, rng.randrange(len(lines[row]))))
            odd, rest = rng.choice(ODD_BYTES), lines[row][cut + rng.randrange(2) :]
            lines[row] = lines[row][:cut] + odd + rest
        path.write_bytes(b"".join(lines))
        assert_roads_agree(path)


def test_spoiled_parquet_gives_the_same_on_every_road(tmp_path):
    rng, path = random.Random(SEED), tmp_path / "a.parquet"
    for _ in range(ROUNDS // 2):
        table = gs.to_arrow(rng.choice(PLAIN + NESTED) * 3)
        rows = table.to_pylist()
        spoil(rng.choice(rows), rng)
        with suppress(pa.ArrowException, TypeError, ValueError, OverflowError):
            table = pa.Table.from_pylist(rows, table.schema)
        pq.write_table(table, path, row_group_size=3)
        assert_roads_agree(path)


def test_the_conformance_inputs_give_the_same_on_every_road(tmp_path):
    proved = 0
    for case in load_cases():
        if case.operation != "read" or len(case.input) > 5000:
            continue
        path, data = tmp_path / f"a.{case.format}", case.input
        if case.format == "jsonl":  # behind a first block, which never takes the shortcut
            key = b"scenario" if b'"scenario"' in data else b"input"
            data = b'{"%s":"%s"}\n' % (key, b"a" * 80) * 4 + data
        path.write_bytes(data)
        if isinstance(table := assert_tables_agree(path), pa.Table):
            kind = MULTI_TURN if "scenario" in table.schema.names else SINGLE_TURN
            for rows in table.to_batches():
                if is_canonical(kind, rows):
                    proved += 1
                    assert json_lines(kind, rows) == gs.dumps(gs.from_arrow(rows), format="jsonl")
    assert proved > 100


@pytest.mark.parametrize(
    "lines",
    [
        b'{"input":"a","expected_tools":[\n{"name":"t"}]}{"input":"b"}\n',
        b'{"input":"a","expected_tools":[{"name":"t"}\n]}{"input":"b"}\n',
        b'{"input":"a"}{"input":"b"}\n',
        b'{"input":"a"}\0}\n',
    ],
)
def test_a_record_has_a_line_of_its_own(lines, tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_bytes(b'{"input":"a"}\n' * 20 + lines)
    with pytest.raises(gs.DatasetError) as caught:
        gs.load_arrow(path)
    assert caught.value.problems[0].line == 21


class Labelled(gs.Golden):
    label: str = "none"


@pytest.mark.parametrize("format", ["jsonl", "parquet"])
@pytest.mark.parametrize(
    "options",
    [
        {"kind": Labelled},
        {"kind": gs.Golden},
        {"kind": gs.ConversationalGolden},
        {"columns": {"comments": "expected_output"}},
        {"layout": "plain"},
    ],
)
def test_options_hold_on_every_road(options, format, tmp_path):
    gs.save(PLAIN[0] * 20, tmp_path / f"a.{format}")
    assert_roads_agree(tmp_path / f"a.{format}", **options)


def test_the_shortcut_is_tried_again_after_a_run_of_misses(finished, monkeypatch, tmp_path):
    monkeypatch.setattr(shortcut, "_BLOCKS_OF_REST", 2)
    gs.save(NESTED[1] * 100 + PLAIN[0] * 100, tmp_path / "a.jsonl")
    assert_roads_agree(tmp_path / "a.jsonl")
    assert finished


def test_a_cut_archive_gives_the_same_problems(tmp_path):
    path = tmp_path / "a.jsonl.gz"
    gs.save([gs.Golden(str(number)) for number in range(500)], path)
    path.write_bytes(path.read_bytes()[:-200])
    assert_roads_agree(path)


def test_a_folder_is_one_table_of_one_kind(tmp_path):
    gs.save(PLAIN[0] * 20, tmp_path / "a.jsonl")
    gs.save(PLAIN[1] * 20, tmp_path / "b.parquet")
    assert gs.from_arrow(gs.load_arrow(tmp_path)) == PLAIN[0] * 20 + PLAIN[1] * 20
    gs.save(PLAIN[-1] * 20, tmp_path / "c.jsonl")
    assert_roads_agree(tmp_path)


def test_threads_read_only_a_little_ahead():
    taken = []
    size = shortcut._BYTES_AHEAD // 2
    blocks = (taken.append(1) or shortcut.Block(size, list, id) for _ in range(20))
    for done, _ in enumerate(shortcut._ahead(id, blocks)):
        assert len(taken) - done <= 3


def test_a_failed_write_in_a_thread_is_raised(monkeypatch):
    class Full(io.BytesIO):
        def write(self, data):
            raise OSError(errno.ENOSPC, "no space")

    monkeypatch.setattr(parquet, "_THREAD_BYTES", 0)
    with pytest.raises(OSError, match="no space"):
        gs.save(iter(PLAIN[0]), Full(), format="parquet")


def test_a_large_file_can_be_saved_while_python_exits(tmp_path):
    code = (
        "import atexit, goldenspec as gs, goldenspec.formats.parquet\n"
        "atexit.register(gs.save, [gs.Golden('a' * 2**20)] * 20, 'a.parquet')"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert len(gs.load(tmp_path / "a.parquet")) == 20


@pytest.mark.parametrize(
    "text",
    [
        *('{"a": 1}', '{"a":1,"a":2}', '{"a":1.50}', '{"a":NaN}', "{}\n{}", "null", "[]", ""),
        *(pytest.param('{"a":' * n + "1" + "}" * n, id=f"depth {n}") for n in (127, 128)),
    ],
)
def test_json_text_in_a_column_gives_the_same_on_every_road(text, tmp_path):
    table = gs.to_arrow([gs.Golden("a")] * 2)
    rows = table.to_pylist()
    rows[1]["additional_metadata"] = text
    pq.write_table(pa.Table.from_pylist(rows, table.schema), tmp_path / "a.parquet")
    assert_roads_agree(tmp_path / "a.parquet")


def test_an_empty_delimiter_is_refused_though_parquet_uses_none():
    source = io.BytesIO(b'{"input": "a"}')
    with pytest.raises(ValueError, match="a delimiter cannot be empty"):
        gs.convert(source, io.BytesIO(), format="jsonl", to="parquet", output_list_delimiter="")
