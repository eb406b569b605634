"""Turns an implementation's responses into results, given the failures that are known."""

import traceback
from collections.abc import Callable, Collection, Generator, Iterable, Sequence
from pathlib import Path

from msgspec import Struct

from goldenspec.conformance.cases import Case
from goldenspec.conformance.judge import Outcome, Verdict, judge
from goldenspec.conformance.protocol import Format, NoReply, Operation, Reply, Response

Adapter = Callable[[Operation, Format, bytes], Reply]


class Result(Struct):
    """How one case went. `listed` says that it is among the known failures."""

    case: Case
    verdict: Verdict
    log: str
    listed: bool

    @property
    def faulty(self) -> bool:
        return self.verdict.outcome in (Outcome.WRONG, Outcome.CRASHED, Outcome.TIMED_OUT)

    @property
    def status(self) -> str:
        """The count that this adds to: passed, failed, unsupported or known_failures."""
        if self.listed:
            return "known_failures" if self.faulty else "failed"
        return "failed" if self.faulty else self.verdict.outcome.value


def ask_function(adapter: Adapter, cases: Iterable[Case]) -> Generator[Response, None, None]:
    """Ask an adapter that runs in this process, and yield its response to each case."""
    return (_call(adapter, case) for case in cases)


def _call(adapter: Adapter, case: Case) -> Response:
    try:
        return Response(adapter(case.operation, case.format, case.input))
    except Exception as error:
        return Response(NoReply(f"raised {type(error).__name__}"), traceback.format_exc(-5))


def grade(
    cases: Iterable[Case],
    responses: Iterable[Response],
    known_failures: Collection[str] = (),
    *,
    fail_fast: bool = False,
) -> list[Result]:
    """The result of each case. With `fail_fast`, stop after the first failure."""
    results = []
    for case, response in zip(cases, responses, strict=True):
        results.append(Result(case, judge(case, response), response.log, case.id in known_failures))
        if fail_fast and results[-1].status == "failed":
            break
    return results


class Run(Struct):
    """The results of the selected cases, and what they show of the whole suite."""

    results: Sequence[Result]
    suite: Sequence[Case]
    selected: Sequence[Case]

    @property
    def answered(self) -> set[str]:
        """The ids of the cases that were asked and are supported."""
        return {result.case.id for result in self.results if result.status != "unsupported"}

    @property
    def partial(self) -> bool:
        """Whether the answered cases are neither the whole suite nor exactly the core level."""
        return self.answered not in self._claims().values()

    @property
    def level(self) -> str | None:
        """The most that the implementation may claim: "core", "core and tolerated" or nothing."""
        passed = {r.case.id for r in self.results if r.verdict.outcome is Outcome.PASSED}
        return next((claim for claim, ids in self._claims().items() if ids <= passed), None)

    @property
    def succeeded(self) -> bool:
        """Whether nothing failed, and enough cases were supported.

        If whole levels were selected, every case must be supported. Otherwise one is enough.
        """
        statuses = {result.status for result in self.results}
        levels = {case.level for case in self.selected}
        whole_levels = len(self.selected) == sum(case.level in levels for case in self.suite)
        too_few = "unsupported" in statuses if whole_levels else statuses == {"unsupported"}
        return "failed" not in statuses and not too_few

    def _claims(self) -> dict[str, set[str]]:
        return {
            "core and tolerated": {case.id for case in self.suite},
            "core": {case.id for case in self.suite if case.level == "core"},
        }


def read_known_failures(path: Path, suite: Iterable[Case]) -> set[str]:
    """The case ids in a file that has one on each line. Raises ValueError for any other entry."""
    ids = {case.id for case in suite}
    lines = path.read_text(encoding="utf-8-sig").split("\n")
    entries = [line.partition("#")[0].strip() for line in lines]
    for number, entry in enumerate(entries, 1):
        if entry and entry not in ids:
            raise ValueError(f"{path}:{number}: no case has the id {entry!r}")
    return set(entries) & ids
