"""`kind=`, and subclasses of the goldens with fields of their own."""

import datetime
import io
from typing import Annotated, Any, Literal

import msgspec
import pytest

import goldenspec as gs
from goldenspec.formats import FORMATS
from support import assert_same


class Ticket(gs.Golden):
    priority: int | None = None
    score: float | None = None
    urgent: bool | None = None
    team: Literal["billing", "sales"] | None = None
    tags: list[str] | None = None
    notes: dict[str, Any] | None = None
    steps: list[gs.ToolCall] | None = None
    code: Annotated[str, msgspec.Meta(pattern="^[A-Z]+$")] | None = None


class Graded(gs.Golden, kw_only=True):
    grade: int
    weight: float = 1.0
    labels: list[str] = []  # noqa: RUF012


class Call(gs.ConversationalGolden):
    minutes: int | None = None


TICKETS = [
    Ticket("a", priority=2, score=0.5, urgent=False, team="sales", tags=["x|y"], id="1", code="AB"),
    Ticket("b", notes={"n": [1]}, steps=[gs.ToolCall("f")], tags=[], extra={"other": "kept"}),
]
GRADED = [Graded("a", grade=1), Graded("b", grade=2, weight=0.5, labels=["x"])]
CALLS = [Call("s", user_description="Rushed", minutes=3)]


def refusal(text, format, kind):
    with pytest.raises(gs.DatasetError) as error:
        gs.loads(text, format=format, kind=kind)
    return [(p.code, p.line, p.path) for p in error.value.problems]


@pytest.mark.parametrize("goldens", [TICKETS, TICKETS[:1], GRADED, CALLS])
@pytest.mark.filterwarnings("ignore:.*deepeval-differs")
@pytest.mark.parametrize("format", FORMATS)
def test_a_subclass_is_saved_as_ordinary_keys_and_loads_back(format, goldens):
    data = gs.dumps(goldens, format=format)
    assert_same(gs.loads(data, format=format, kind=type(goldens[0])), goldens)
    plain = gs.loads(data, format=format)
    assert_same(list(map(gs.to_dict, plain)), list(map(gs.to_dict, goldens)))
    assert gs.dumps(plain, format=format) == data


def test_a_default_is_written_and_fills_in_for_an_absent_key():
    assert gs.to_dict(GRADED[0]) == {"input": "a", "grade": 1, "weight": 1.0, "labels": []}
    assert gs.loads("input,grade,weight\na,1,\nb,2,3\n", format="csv", kind=Graded) == [
        GRADED[0],
        Graded("b", grade=2, weight=3.0),
    ]
    with pytest.raises(gs.DatasetError, match="read back as the field's default"):
        gs.dumps([Graded("a", grade=1, weight=None)], format="jsonl")


def test_plain_cells_take_the_types_of_the_fields():
    text = "input,Priority,score,urgent,tags\na,2,1,TRUE,x|y\n"
    expected = Ticket("a", priority=2, score=1.0, urgent=True, tags=["x", "y"])
    assert_same(gs.loads(text, format="csv", kind=Ticket), [expected])
    assert_same(
        gs.from_dict({"question": "a", "priority": 2}, kind=Ticket), Ticket("a", priority=2)
    )


def test_a_wrong_value_is_located():
    assert refusal("input,priority\na,1\nb,high\n", "csv", Ticket) == [
        ("wrong-type", 3, "priority")
    ]
    assert refusal('{"input": "a"}\n', "jsonl", Graded) == [("missing-field", 1, "grade")]
    assert refusal('{"input": "a", "code": "x"}', "jsonl", Ticket) == [("invalid-value", 1, "code")]
    twice = '{"input": "a", "grade": 1, "grade": 2, "grade": 3}'
    assert refusal(twice, "jsonl", Graded)[0][0] == "duplicate-key"
    [problem] = gs.validate(io.BytesIO(b'{"input": "a", "team": "x"}'), format="jsonl", kind=Ticket)
    assert (problem.code, problem.path) == ("invalid-value", "team")


@pytest.mark.parametrize(
    "golden", [Ticket("a", priority="2"), Ticket("a", code="x"), Ticket("a", extra={"priority": 1})]
)
def test_a_wrong_value_is_not_saved(golden):
    with pytest.raises(gs.DatasetError):
        gs.dumps([golden], format="jsonl")


def test_the_other_kind_is_a_located_error():
    assert refusal('\n{"scenario": "s"}', "jsonl", gs.Golden) == [("mixed-kinds", 2, "")]
    assert refusal("input\na\n", "csv", gs.ConversationalGolden) == [("mixed-kinds", 2, "")]
    with pytest.raises(TypeError, match="kind is"):
        gs.loads("[]", format="json", kind=dict)


def test_a_list_may_mix_a_kind_with_its_subclasses():
    data = gs.dumps([gs.Golden("a"), Ticket("b", priority=1), gs.Golden("c")], format="csv")
    assert data == b"input,priority:json\na,\nb,1\nc,\n"
    assert gs.from_arrow(gs.to_arrow(TICKETS, kind=Ticket), kind=Ticket) == TICKETS


def test_a_field_that_no_file_could_hold_is_named():
    class Dated(gs.Golden):
        day: datetime.date | None = None

    with pytest.raises(TypeError, match=r"Dated\.day"):
        gs.dumps([Dated("a")], format="json")
