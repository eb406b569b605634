"""Each fast path gives just what the slow one does. FUZZ_ROUNDS and FUZZ_SEED vary the search."""

import enum
import json
import os
import random
import sys
from collections import OrderedDict
from contextlib import contextmanager
from typing import Annotated, Any

import msgspec
import pytest

import goldenspec as gs
from goldenspec import one_record
from goldenspec.core import decode, typed
from goldenspec.formats import window
from support import assert_same, outcome

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 1200))
SEED = int(os.environ.get("FUZZ_SEED", 0))
MARKER = "deepeval_source=s,deepeval_context=c"
CALL = {"name": "f", "type": "MCP", "input_parameters": {"a": [1, 1.0]}, "output": "o: k"}
TURN = {"role": "user", "content": "订单: 1", "retrieval_context": ["r"], "tools_called": [CALL]}
GOOD = [
    {"input": 'a "b": c', "expected_output": "é"},
    {"input": "a", "topic": "t", "tags": ["x"], "metadata": {"n": 1}},
    {"input": "a", "expected_output": "b", "z": 1, "y": None, "token_cost": 1},
    {"input": "a", "context": ["c"], "retrieval_context": ["r", {"context": "c", "source": "s"}]},
    {"input": "a", "name": None, "tools_called": [{"name": "f", "inputParameters": {}}]},
    {"input": "a", "context": "c|d", "expected_tools": [CALL], "expectations": {"must": ["m"]}},
    {"question": "a", "answer": "b", "id": "1"},
    {"query": "a", "ground_truth": "b", "answer": "c", "contexts": ["c"], "metadata": {"n": 1}},
    {"user_input": "a", "reference": "b", "reference_tool_calls": [CALL], "topic": "t"},
    {"scenario": "s", "turns": [TURN, {"role": "assistant", "content": "", "user_id": None}]},
    {"scenario": "s", "user_description": "u", "expected_outcome": "o", "topic": "t"},
    {"scenario": "s", "persona": {"characteristics": "u", "background_noise": {"audio": "a"}}},
]
KEYS = """input Input scenario question Question answer answers expected_output expectedOutput
    expected_ouput actual_output response reference label context retrieval_context turns topic
    metadata additional_metadata goldenspec datasetId merge_conflict extra persona user_description
    name source arguments inputParameters input_parameters a.b inputs vars priority level notes
    instruction messages x_gold tools_called mustNot correct""".split()  # noqa: SIM905
VALUES = [
    *(None, None, "", "t", "a|b", "u", MARKER, "deepeval_context=", '["a"]', 0, 3, 1.0, True),
    *([], ["t"], [MARKER], [1], [None], [{"context": "c"}], [CALL], [TURN], [["t"]], 2**70),
    *({}, {"answer": "t"}, {"goldenspec": {"layout": "ragas"}}, {"layout": "ragas"}, CALL),
    [{"question": "q", "answer": "a"}] * 2,
    json.loads("[" * 6 + "]" * 6),
    json.loads("[" * 128 + "]" * 128),
]
NOT_JSON = [
    *(float("nan"), ("t",), {"t"}, b"t", {1: 2}, "\ud800", ["\ud800"], -(10**4299), object()),
    *(enum.StrEnum("Word", "t").t, [enum.IntEnum("Rank", "a").a], OrderedDict(a=1)),
    *({enum.StrEnum("Key", "t").t: 1}, gs.ToolCall("f"), [gs.ToolCall("f")], gs.Persona("p")),
    *([gs.RetrievedContextData("c")], [gs.Turn("user", "c", extra={"k": 1})]),
]


class Ticket(gs.Golden):
    priority: int | None = 3
    level: float = 0.5
    notes: Annotated[list[Any], msgspec.Meta(max_length=1)] | None = None


class Checked(gs.Golden):
    notes: list[gs.ToolCall] | None = None

    def __post_init__(self):
        self.comments = "made"


def objects_in(value):
    if type(value) is dict:
        yield value
    for inner in value.values() if type(value) is dict else value if type(value) is list else ():
        yield from objects_in(inner)


def copy(value):
    return json.loads(json.dumps(value))


def varied(record, rng):
    record = copy(record)
    for _ in range(rng.choice((0, 0, 1, 1, 2))):
        holder = rng.choice([record, record, *objects_in(record)])
        key = rng.choice([*holder, *holder, *rng.sample(KEYS, 6)])
        value = holder.pop(key, None)
        if rng.random() < 0.8:
            holder[key] = copy(rng.choice([value, *rng.sample(VALUES, 3)]))
    return record


def text_of(record, rng):
    """Sometimes with a key twice, and a colon written as an escape to hide that."""
    style = rng.choice([{}, {"separators": (",", ":"), "ensure_ascii": False}])
    text = json.dumps(record, **style)
    if rng.random() < 0.1 and (holder := rng.choice(list(objects_in(record)))):
        key = json.dumps(rng.choice(list(holder)))
        text = text.replace(f"{key}:", f"{key}:{rng.choice(['null', '1'])},{key}:", 1)
        text = text.replace('": c', '"\\u003a c') if rng.random() < 0.5 else text
    return text


@contextmanager
def no_fast_path():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(typed.Decoder, "decode", lambda *_, **__: None)
        patch.setattr(typed.Decoder, "convert", lambda *_: None)
        yield


def hold(work, subject):
    fast = outcome(work)
    with no_fast_path():
        slow = outcome(work)
    try:
        assert_same(fast, slow)
        assert repr(fast) == repr(slow)  # the order of keys
    except AssertionError as error:
        error.add_note(f"input: {subject!r}")
        raise


def kind_for(rng):
    return rng.choice([None] * 5 + [gs.Golden, Ticket, Checked])


def test_files_read_the_same(monkeypatch):
    rng = random.Random(SEED)
    for _ in range(ROUNDS):
        model, kind = varied(rng.choice(GOOD), rng), kind_for(rng)
        records = [rng.choice([model, varied(model, rng)]) for _ in range(rng.randint(1, 4))]
        texts, format = [text_of(record, rng) for record in records], rng.choice(["json", "jsonl"])
        data = ("\n".join(texts) if format == "jsonl" else f"[{','.join(texts)}]").encode()
        monkeypatch.setattr(window, "BLOCK", rng.choice([100, 2**18]))
        options = {"format": format, "kind": kind}
        hold(lambda: gs.loads(data, **options), (data, kind))  # noqa: B023
        hold(lambda: list(map(str, gs.validate(data, **options))), (data, kind))  # noqa: B023


def test_one_record_reads_the_same():
    rng = random.Random(SEED)
    for _ in range(ROUNDS):
        record, kind = varied(rng.choice(GOOD), rng), kind_for(rng)
        line = text_of(record, rng) + rng.choice(["", "\n", "\r\n"])
        hold(lambda: gs.loads(line, format="jsonl", kind=kind), (line, kind))  # noqa: B023
        if rng.random() < 0.3:
            rng.choice(list(objects_in(record)))[rng.choice(KEYS)] = rng.choice(NOT_JSON)
        hold(lambda: gs.from_dict(record, kind=kind), (record, kind))  # noqa: B023


def test_one_golden_is_written_the_same():
    rng = random.Random(SEED)
    for _ in range(ROUNDS):
        record = rng.choice(GOOD)
        kind = None if "scenario" in record else kind_for(rng)
        golden = outcome(lambda: gs.from_dict(record, kind=kind))[0]  # noqa: B023
        for _ in range(rng.choice((0, 1, 1, 2))):
            inner = [*(golden.expected_tools or ()), *(getattr(golden, "turns", None) or ())]
            owner = rng.choice(
                [golden, golden, *(x for x in inner if isinstance(x, gs.ToolCall | gs.Turn))]
            )
            value = rng.choice([*copy(VALUES), *NOT_JSON[:-5]])
            if rng.random() < 0.4 and type(owner.extra) is dict:
                owner.extra[rng.choice(KEYS)] = value
                continue
            name = rng.choice(owner.__struct_fields__)
            setattr(owner, name, rng.choice([value, value, rng.choice(NOT_JSON)]))
            break
        hold(lambda: gs.to_dict(golden), golden)  # noqa: B023
        hold(lambda: gs.dumps([golden], format="jsonl"), golden)  # noqa: B023


@pytest.mark.parametrize("record", GOOD)
def test_good_files_take_the_fast_path(record, monkeypatch):
    monkeypatch.delattr(decode.RecordReader, "from_frame")
    assert len(gs.loads(f"{json.dumps(record)}\n" * 3, format="jsonl")) == 3


def test_a_key_that_the_first_record_lacks_does_not_leave_the_fast_path(monkeypatch):
    monkeypatch.delattr(decode.RecordReader, "from_frame")
    records = [{"input": "a", "expected_output": "b"}, {"input": "c", "z": 1, "y": 2}]
    assert gs.loads(json.dumps(records), format="json")[1].extra == {"z": 1, "y": 2}


@pytest.mark.parametrize("record", [GOOD[0], GOOD[1], GOOD[3], GOOD[9], GOOD[10]])
def test_one_good_record_needs_no_reader_or_writer(record):
    [golden] = one_record.from_line(json.dumps(record), None)
    assert one_record.from_dict(record, None) == [golden]
    assert gs.from_dict(one_record.to_record(golden)[0]) == golden


def test_one_record_shares_no_container_with_its_golden():
    record = {"input": "a", "additional_metadata": {"k": [[1]]}, "tags": [[1]]}
    golden = gs.from_dict(record)
    again = gs.to_dict(golden)
    golden.additional_metadata["k"][0].clear()
    golden.extra["tags"][0].clear()
    assert record == again == {"input": "a", "additional_metadata": {"k": [[1]]}, "tags": [[1]]}


def test_a_large_load_keeps_no_second_copy_of_its_texts(monkeypatch):
    monkeypatch.setattr(decode, "_SMALL_LOAD", 0)
    text = "订单" * 100
    goldens = gs.loads(json.dumps([{"input": text}] * 2), format="json")
    assert sys.getsizeof(goldens[0].input) == sys.getsizeof("订单" * 100)


def test_a_subclass_sees_no_class_or_assignment_of_ours():
    seen = []

    class Noting(gs.Golden):
        def __init_subclass__(cls):
            seen.append(cls)

    class Loose(gs.Golden, dict=True, weakref=True, gc=True):
        either: str | list[Any] | None = None

    for kind in (Noting, Loose):
        assert gs.loads('{"input": "a"}\n' * 2, format="jsonl", kind=kind) == [kind("a")] * 2
    assert seen == []


@pytest.mark.parametrize(
    "key", ["", "__class__", 'a"b', "a\\b", "a\nb", "\0", "Answer\n", "\ud800"]
)
@pytest.mark.parametrize("question", ["input", "question"])
def test_any_key_reads_the_same(key, question):
    data = json.dumps([{question: "a", key: "b"}] * 2)
    hold(lambda: gs.loads(data, format="json"), data)
