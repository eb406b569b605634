"""A path means the same in every option."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import UNSET

import goldenspec as gs
from goldenspec import strategies
from goldenspec.core.paths import find, plain, value_at, with_value
from goldenspec.core.shapes import object_shape


def golden(text):
    """Every path below leads to this text."""
    return gs.Golden(
        "q",
        id="1",
        expected_output=text,
        tools_called=[gs.ToolCall(text)],
        retrieval_context=[text],
        additional_metadata={"topic": text, "a.b": text, "a": {"b": "hidden", "c": [text]}},
        extra={"team": text, "v1.2": text},
    )


PATHS = [
    "team",
    "Team",
    "extra.team",
    "v1.2",
    "Expected Output",
    "tools_called.0.name",
    "Tools Called[0].Name",
    "retrieval_context.0.context",
    "additional_metadata.topic",
    "additional_metadata.a.b",
    'additional_metadata["a.b"]',
    'additional_metadata["a"].c[0]',
    '["v1.2"]',
    "additional_metadata.a.c.0",
]


@pytest.fixture
def dataset(tmp_path):
    gs.save([golden("old"), gs.Golden("bare", id="2")], tmp_path / "d.jsonl")
    return tmp_path / "d.jsonl"


@pytest.mark.parametrize("path", [*PATHS, "tools_called.name"])
def test_reading(dataset, path):
    assert gs.show(dataset, where=f"{path}=old") == gs.show(dataset, where=path) == [golden("old")]
    assert [group.value for group in gs.stats(dataset, by=path).groups] == ["old", None]
    assert [p.line for p in gs.lint(dataset, require=[path]) if p.code == "required"] == [2]


@pytest.mark.parametrize("path", [path for path in PATHS if not path.startswith("retr")])
def test_mapping_from(path):
    text = gs.dumps([golden("old")], format="jsonl")
    assert gs.loads(text, format="jsonl", columns={"comments": path})[0].comments == "old"


@pytest.mark.parametrize("format", ["csv", "xlsx", "jsonl", "parquet"])
@pytest.mark.parametrize("path", PATHS)
def test_a_sheet_goes_out_and_comes_back(dataset, path, format):
    sent, returned = (dataset.with_name(f"{name}.{format}") for name in ("sent", "returned"))
    gs.convert(dataset, sent, fields=["id", path])
    assert gs.update(dataset, sent, clear_blanks=True, overwrite=True) == []
    gs.save([golden("new")], other := dataset.with_name("other.jsonl"))
    gs.convert(other, returned, fields=["id", path])
    [change] = gs.update(dataset, returned, fields=[path])
    assert [(field.old, field.new) for field in change.fields] == [("old", "new")]
    assert gs.show(dataset, where=f"{path}=new") == [change.new.golden]


@pytest.mark.parametrize("path", ["tools_called.name", "input.text", "additional_metadata.a.c.x"])
def test_a_path_that_cannot_be_written_makes_no_sheet(dataset, path):
    with pytest.raises(gs.DatasetError, match="unwritable"):
        gs.convert(dataset, dataset.with_name("sent.csv"), fields=["id", path])
    assert not dataset.with_name("sent.csv").exists()


def test_a_column_can_be_mapped_to_any_path():
    text = 'input,A,Topic,Tool,Group,additional_metadata\nq,a,fees,search,qa,"{""n"": 1}"\n'
    paths = "Expected Output", "additional_metadata.topic", "tools_called.0.name", "team"
    columns = dict(zip(paths, ["A", "Topic", "Tool", "Group"], strict=True))
    assert gs.to_dict(gs.loads(text, format="csv", columns=columns)[0]) == {
        "input": "q",
        "expected_output": "a",
        "tools_called": [{"name": "search"}],
        "additional_metadata": {"n": 1, "topic": "fees"},
        "team": "qa",
    }
    with pytest.raises(gs.DatasetError, match="another value there"):
        gs.loads(text, format="csv", columns={"additional_metadata.n": "Topic"})
    with pytest.raises(ValueError, match="each item"):
        gs.loads(text, format="csv", columns={"tools_called.name": "Tool"})


def test_a_map_reads_a_value_in_each_item():
    text = '{"input": "q", "passages": [{"text": "a"}, {"text": "b"}]}'
    assert gs.loads(text, format="jsonl", columns={"context": "passages.text"})[0].context == [
        "a",
        "b",
    ]


def places(value, keys=()):
    value = plain(value)
    for key, inner in (
        value.items() if type(value) is dict else enumerate(value) if type(value) is list else ()
    ):
        yield (*keys, key)
        yield from places(inner, (*keys, key))


@given(strategies.goldens() | strategies.conversational_goldens(), st.data())
def test_what_is_written_at_a_path_is_read_there(golden, data):
    path = ".".join(map(str, data.draw(st.sampled_from(list(places(golden))))))
    shape = object_shape(type(golden))
    found = find(path, golden, shape)
    if found.value is not UNSET and not found.unwritable:
        before = gs.to_dict(golden)
        changed = with_value(golden, found.keys, "new")
        assert find(path, changed, shape).value == value_at(changed, found.keys) == "new"
        assert gs.to_dict(golden) == before


def test_a_map_finds_each_record_s_own_spelling():
    text = '{"input":"p","Gold Reply":"a"}\n{"input":"q","gold_reply":"b"}\n'
    goldens = gs.loads(text, format="jsonl", columns={"expected_output": "gold_reply"})
    assert goldens == [gs.Golden("p", expected_output="a"), gs.Golden("q", expected_output="b")]
