"""The types of public results. This file is checked by test_types.py, and never run.

Strict mypy refuses a `type: ignore` that is not needed, so each one asserts an error.
"""

from collections.abc import Iterator
from typing import assert_type

from deepeval.dataset import ConversationalGolden, Golden
from deepeval.test_case import ConversationalTestCase, LLMTestCase
from msgspec import UnsetType

import goldenspec as gs
from goldenspec import dropin
from goldenspec.cloud import Client, DatasetVersion


class Ticket(gs.Golden):
    priority: int | None = None


def reading(table: object) -> None:
    assert_type(gs.load("a.csv"), list[gs.AnyGolden])
    assert_type(gs.load("a.csv", kind=Ticket), list[Ticket])
    assert_type(gs.loads("", format="csv", kind=gs.Golden), list[gs.Golden])
    assert_type(gs.iter_load("a.csv", kind=Ticket), Iterator[Ticket])
    assert_type(gs.from_dict({}, kind=gs.ConversationalGolden), gs.ConversationalGolden)
    assert_type(gs.from_arrow(table, kind=Ticket), list[Ticket])
    assert_type(gs.validate("a.csv", kind=Ticket), list[gs.Problem])


def operations(tickets: list[Ticket]) -> None:
    assert_type(gs.dumps(tickets, format="csv"), bytes)
    assert_type(gs.to_dict(tickets[0]), dict[str, gs.JsonValue])
    assert_type(gs.lint(tickets)[0].to_dict(), dict[str, gs.JsonValue])
    assert_type(gs.stats(tickets).coverage, dict[str, int])
    assert_type(gs.convert("a.csv", "a.json", kind=Ticket).written, int)
    assert_type(gs.fmt("a.csv", kind=Ticket), bool)
    [change], [typed] = gs.diff("a.csv", tickets), gs.diff("a.csv", tickets, kind=Ticket)
    assert_type(change.fields[0].old, gs.JsonValue | UnsetType)
    if change.new and typed.new:
        assert_type(change.new.golden, gs.AnyGolden)
        assert_type(typed.new.golden, Ticket)


def bridge(ticket: Ticket, call: gs.ConversationalGolden, case: LLMTestCase) -> None:
    assert_type(gs.to_deepeval(ticket), Golden)
    assert_type(gs.to_deepeval([ticket], test_case=True), list[LLMTestCase])
    assert_type(gs.to_deepeval(call, test_case=True), ConversationalTestCase)
    assert_type(gs.to_deepeval(gs.load("a.csv")), list[Golden] | list[ConversationalGolden])
    assert_type(gs.from_deepeval(case), gs.Golden)
    assert_type(gs.from_deepeval(gs.to_deepeval([call])), list[gs.ConversationalGolden])
    assert_type(gs.from_deepeval(case, kind=Ticket), Ticket)
    assert_type(gs.from_deepeval([case], kind=Ticket), list[Ticket])


def datasets() -> None:
    dataset = gs.EvaluationDataset()
    assert_type(dataset.goldens, list[gs.AnyGolden])
    assert_type(dataset.test_cases, list[LLMTestCase] | list[ConversationalTestCase])
    assert_type(next(dataset.evals_iterator()), Golden | ConversationalGolden)
    assert_type(gs.EvaluationDataset(kind=Ticket).goldens, list[Ticket])
    assert_type(dropin.EvaluationDataset().goldens, list[Golden | ConversationalGolden])


def cloud(client: Client, tickets: list[Ticket]) -> None:
    assert_type(client.pull("set").goldens, list[gs.AnyGolden])
    assert_type(client.pull("set", kind=Ticket).goldens, list[Ticket])
    assert_type(client.push("set", tickets), str | None)
    assert_type(client.get_versions("set"), list[DatasetVersion])


def mistakes(ticket: Ticket) -> None:
    gs.laod("a.csv")  # type: ignore[attr-defined]
    dropin.EvaluationDatset()  # type: ignore[attr-defined]
    gs.dumps([], format="jsnol")  # type: ignore[arg-type]
    gs.load("a.csv", fromat="csv")  # type: ignore[call-overload]
    gs.load("a.csv", kind=gs.Turn)  # type: ignore[type-var]
    ticket.priority = "high"  # type: ignore[assignment]
