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
    """The response to each case of an adapter that runs in this process."""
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
    """The result of each case, or with `fail_fast` of those up to the first failure."""
    results = []
    for case, response in zip(cases, responses, strict=True):
        results.append(Result(case, judge(case, response), response.log, case.id in known_failures))
        if fail_fast and results[-1].status == "failed":
            break
    return results


def succeeded(results: Sequence[Result]) -> bool:
    """Whether nothing failed, and at least one case was supported."""
    statuses = {result.status for result in results}
    return "failed" not in statuses and statuses != {"unsupported"}


def read_known_failures(path: Path, suite: Iterable[Case]) -> set[str]:
    """The case ids in a file that has one on each line. Raises ValueError for any other entry."""
    ids = {case.id for case in suite}
    lines = path.read_text(encoding="utf-8-sig").split("\n")
    entries = [line.partition("#")[0].strip() for line in lines]
    for number, entry in enumerate(entries, 1):
        if entry and entry not in ids:
            raise ValueError(f"{path}:{number}: no case has the id {entry!r}")
    return set(entries) & ids
