"""The operations take lists of goldens, and keep the fields of a subclass."""

import json
from pathlib import Path

import pytest

import goldenspec as gs
from support import assert_same


class Ticket(gs.Golden):
    priority: int | None = None
    team: str = "cards"
    checks: list[gs.ToolCall] | None = None


class Call(gs.ConversationalGolden):
    minutes: float | None = None


TICKETS = [Ticket("a", priority=2, checks=[gs.ToolCall("look")]), Ticket("b", team="loans")]
CALLS = [Call("a", minutes=1.5), Call("b")]
both_kinds = pytest.mark.parametrize("goldens", [TICKETS, CALLS], ids=["single", "multi"])


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lint(source, **options):
    return gs.lint(source, ignore=["few-goldens"], **options)


def test_lint_names_the_index_of_a_golden():
    goldens = [gs.Golden("a"), gs.Golden(" "), gs.Golden("a")]
    blank, repeat = sorted(lint(iter(goldens)), key=lambda problem: problem.record)
    assert (blank.code, blank.record, blank.line) == ("blank-input", 1, None)
    assert str(repeat).startswith(
        "<data>: goldens[2]: warning[duplicate-golden] repeats goldens[0]"
    )


def test_lint_returns_what_save_would_raise():
    [problem] = lint([gs.Golden("a"), gs.Golden("b", token_cost="free")])
    assert (problem.code, problem.record, problem.path) == ("wrong-type", 1, "token_cost")


def test_an_empty_list_is_a_dataset():
    assert [problem.code for problem in gs.lint([])] == ["few-goldens"]
    assert gs.stats([]).count == 0


@pytest.mark.parametrize("name", ["priority", "extra.priority"])
def test_lint_requires_a_field_of_a_subclass(name):
    gs.save(TICKETS, "a.csv")
    [in_list] = lint(TICKETS, require=[name])
    [in_file] = lint("a.csv", kind=Ticket, require=[name])
    assert (in_list.code, in_list.record, in_list.path) == ("required", 1, "priority")
    assert (in_file.code, in_file.line, in_file.path) == ("required", 3, "priority")


def test_a_schema_sees_the_fields_of_a_subclass():
    [problem] = lint(TICKETS, schema={"properties": {"priority": {"maximum": 1}}})
    assert (problem.code, problem.record, problem.path) == ("schema", 0, "priority")


def test_duplicates_go_by_every_field_and_a_default_equals_its_value():
    lines = ['{"input":"a"}', '{"input":"a","team":"cards"}', '{"input":"a","priority":1}']
    Path("a.jsonl").write_text("\n".join(lines))
    found = [(p.code, p.line) for p in lint("a.jsonl", kind=Ticket)]
    assert found == [("duplicate-golden", 2), ("near-duplicate", 3)]
    assert gs.convert("a.jsonl", "b.jsonl", kind=Ticket, drop_duplicates=True) == (2, 1)


@both_kinds
def test_stats_of_a_list_are_those_of_its_file(goldens):
    gs.save(goldens, "a.jsonl")
    of_list, of_file = gs.stats(goldens), gs.stats("a.jsonl", kind=type(goldens[0]))
    assert (of_list.count, of_list.coverage) == (2, of_file.coverage)
    assert (of_list.lengths, of_list.kind) == (of_file.lengths, of_file.kind)
    assert of_list.coverage["priority" if goldens is TICKETS else "minutes"] == 1


def test_diff_compares_the_fields_of_a_subclass():
    gs.save(TICKETS, "a.jsonl")
    assert gs.diff("a.jsonl", TICKETS) == []
    [change] = gs.diff("a.jsonl", [TICKETS[0], Ticket("b", team="fees")], kind=Ticket)
    assert [(f.path, f.old, f.new) for f in change.fields] == [("team", "loans", "fees")]
    assert (change.old.golden, change.old.line) == (TICKETS[1], 2)


def test_diff_reads_a_list_as_the_kind():
    [change] = gs.diff([], [gs.Golden("a", extra={"priority": 2})], kind=Ticket)
    assert change.new.golden == Ticket("a", priority=2)


def test_convert_gives_a_column_its_type():
    Path("a.csv").write_text("input,priority,team\na,2,007\n")
    gs.convert("a.csv", "a.jsonl", kind=Ticket)
    assert json.loads(Path("a.jsonl").read_text()) == {"input": "a", "priority": 2, "team": "007"}


@both_kinds
@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet"])
def test_convert_can_run_twice_into_its_folder(goldens, format):
    kind = type(goldens[0])
    gs.save(goldens, "part.jsonl")
    for _ in range(2):
        gs.convert(".", f"all.{format}", kind=kind)
    assert_same(gs.load(f"all.{format}", kind=kind), goldens)


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.csv", "priority,input\n2,a\n"), ("a.jsonl", '{"priority": 2,  "input": "a"}')],
)
def test_fmt_keeps_the_fields_of_a_subclass(name, text):
    Path(name).write_text(text)
    assert gs.fmt(name, kind=Ticket)
    assert gs.load(name, kind=Ticket) == [Ticket("a", priority=2)]
    assert not gs.fmt(name, kind=Ticket)


def test_a_problem_as_a_dict_is_plain_json():
    [problem] = lint([gs.Golden(" ")])
    record = problem.to_dict()
    assert json.loads(json.dumps(record)) == record
    assert gs.Problem(**record | {"lines": tuple(record["lines"])}) == problem
