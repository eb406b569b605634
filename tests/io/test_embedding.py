"""What a program that embeds the codecs needs: uploads, pydantic and FastAPI, clear refusals."""

import gzip
import io
from typing import Annotated

import pytest

import goldenspec as gs

GOLDENS = [gs.Golden("a" * 1000, name=str(number)) for number in range(100)]


class Ticket(gs.Golden):
    priority: int | None = None


def test_validate_takes_bytes():
    assert gs.validate(b'{"input": "a"}', format="jsonl") == []
    [problem] = gs.validate(gzip.compress(b"input,token_cost\na,free\n"), format="csv.gz")
    assert (problem.code, problem.line) == ("wrong-type", 2)


@pytest.mark.parametrize("format", ["jsonl", "json.gz", "csv.zst", "yaml.gz", "parquet", "xlsx"])
def test_what_an_upload_unpacks_to_can_be_capped(format):
    data = gs.dumps(GOLDENS, format=format)
    assert gs.loads(data, format=format, max_bytes=1_000_000) == GOLDENS
    most = 50_000  # a workbook and Parquet store the repeated text once, in less than this
    [problem] = gs.validate(data, format=format, max_bytes=most)
    assert (problem.code, problem.message) == (
        "too-large",
        f"the data unpacks to more than {most:,} bytes",
    )


def test_the_cap_is_exact_and_stops_the_reading():
    line = b'{"input": "a"}\n'
    assert gs.loads(line, format="jsonl", max_bytes=len(line))
    stream = io.BytesIO(line * 10**6)
    with pytest.raises(gs.DatasetError, match="too-large"):
        gs.load(stream, format="jsonl", max_bytes=len(line) - 1)
    assert stream.tell() < 2**20


def test_the_cap_counts_what_aliases_stand_for():
    text = f"- {{input: &a {'a' * 1000}}}\n" + "- {input: *a}\n" * 100
    assert [p.code for p in gs.validate(text.encode(), format="yaml", max_bytes=9000)] == [
        "too-large"
    ]


def test_a_url_or_a_table_is_told_what_to_use():
    frame = pytest.importorskip("pandas").DataFrame({"input": ["a"]})
    for work in (lambda: gs.load("s3://bucket/a"), lambda: gs.save([], "https://a.test/a.csv")):
        with pytest.raises(FileNotFoundError, match="a URL is not opened"):
            work()
    for work in (
        lambda: gs.load(frame),
        lambda: gs.save(frame, "a.csv"),
        lambda: gs.save([], frame),
    ):
        with pytest.raises(TypeError, match="from_arrow"):
            work()
    with pytest.raises(TypeError, match="use loads"):
        gs.load(b"input\na\n", format="csv")


@pytest.mark.parametrize("field", ["input_token_count", "token_cost", "additional_metadata"])
def test_a_text_that_is_refused_does_not_also_stand_for_a_value(field):
    [problem] = gs.validate(b'{"input": "a", "%b": "high"}' % field.encode(), format="jsonl")
    assert problem.severity == "error"


def test_pydantic_validates_and_writes_by_our_rules():
    pydantic = pytest.importorskip("pydantic")
    adapter = pydantic.TypeAdapter(list[Ticket])
    text = b'[{"input":"a","context":["c"],"priority":2,"topic":"t"}]'
    tickets = adapter.validate_json(text)
    assert tickets == [Ticket("a", context=["c"], priority=2, extra={"topic": "t"})]
    assert adapter.dump_json(adapter.validate_python(tickets)) == text
    for wrong in (
        {"input": "a", "tools_called": [{"name": []}]},
        Ticket("a", tools_called=[gs.ToolCall([])]),
    ):
        with pytest.raises(pydantic.ValidationError) as error:
            adapter.validate_python([wrong])
        [found] = error.value.errors()
        assert (found["type"], found["loc"]) == ("wrong-type", (0, "tools_called", 0, "name"))


def test_a_golden_is_a_fastapi_body_with_our_schema():
    fastapi, jsonschema = pytest.importorskip("fastapi"), pytest.importorskip("jsonschema")
    from fastapi.testclient import TestClient

    app = fastapi.FastAPI()

    @app.post("/one")
    def one(ticket: Annotated[Ticket, fastapi.Body()]) -> Ticket:
        return ticket

    @app.post("/many")
    def many(goldens: list[gs.AnyGolden]) -> list[gs.AnyGolden]:
        return goldens

    client, record = TestClient(app), {"input": "a", "priority": 1, "topic": "t"}
    assert client.post("/one", json=record).json() == record
    chats = [{"scenario": "s", "turns": [{"role": "user", "content": "c"}]}]
    assert client.post("/many", json=[record, *chats]).json() == [record, *chats]
    refused = client.post("/one", json={"input": "a", "priority": "high"})
    assert refused.status_code == 422
    assert refused.json()["detail"][0]["loc"] == ["body", "priority"]
    as_json = {"content-type": "application/json"}
    assert (
        client.post("/one", content='{"input": "a", "n": NaN}', headers=as_json).status_code == 422
    )

    schemas = client.get("/openapi.json").json()["components"]["schemas"]
    fits = jsonschema.Draft202012Validator(schemas["Ticket"]).is_valid
    assert fits(record)
    assert not fits({"input": "a", "priority": "high"})
    assert not fits({"input": "a", "tools_called": [{"type": "MCP"}]})


def test_pydantic_names_a_wrong_class_and_leaves_out_what_it_is_told_to():
    pydantic = pytest.importorskip("pydantic")
    adapter = pydantic.TypeAdapter(Ticket)
    with pytest.raises(pydantic.ValidationError, match="expected a Ticket"):
        adapter.validate_python(gs.Golden("a"))
    ticket = Ticket("a", name="n", extra={"secret": 1})
    assert adapter.dump_json(ticket, exclude={"secret"}) == b'{"input":"a","name":"n"}'
    assert adapter.dump_python(ticket, include={"input"}) == {"input": "a"}


class Hooked(gs.Golden):
    priority: int = 0

    def __post_init__(self):
        if self.priority < 0:
            raise ValueError("a priority is not negative")
        self.name = f"{self.priority} {self.extra.get('topic')}"


@pytest.mark.parametrize("format", ["jsonl", "json", "csv", "yaml", "parquet"])
def test_a_subclass_s_hook_sees_the_whole_golden_and_may_refuse_it(format):
    goldens = [gs.Golden("a", extra={"priority": 1, "topic": "t"}), gs.Golden("b")]
    read = gs.loads(gs.dumps(goldens, format=format), format=format, kind=Hooked)
    assert [golden.name for golden in read] == ["1 t", "0 None"]
    goldens[1].extra["priority"] = -1
    [problem] = gs.validate(gs.dumps(goldens, format=format), format=format, kind=Hooked)
    assert (problem.code, problem.record) == ("invalid-value", 1)
    assert problem.message == "a priority is not negative"
