"""Asks an adapter about one example after another, and shrinks each kind of difference."""

import hashlib
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from random import Random
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.database import InMemoryExampleDatabase

from goldenspec.conformance.cases import Level
from goldenspec.conformance.fuzz.dice import Dice
from goldenspec.conformance.fuzz.files import make_input
from goldenspec.conformance.fuzz.oracle import Oracle
from goldenspec.conformance.judge import Outcome, judge
from goldenspec.conformance.process import Ask
from goldenspec.conformance.protocol import Format, NoReply, Operation, Reply
from goldenspec.conformance.runner import Result

Task = tuple[Operation, Format]
Example = tuple[Operation, Format, bytes]

# There is more to get wrong in reading, and in tables.
_WEIGHTS = {("read", "json"): 3, ("read", "jsonl"): 3, ("read", "csv"): 4, ("write", "csv"): 4}
_RANDOM_BYTES = 2048  # for the choices of one example
_SHRINKS = 1000  # the most inputs that an adapter is asked about to shrink one difference


class _Difference(NamedTuple):
    """A reply that the SPEC does not allow. Those of one `kind` probably have one cause."""

    kind: tuple[str, ...]
    result: Result


class _Differs(Exception):
    """Tells Hypothesis that an example is the one to keep."""


class Search:
    """Looks for differences between an adapter and goldenspec.

    `examples` counts the inputs that were made. `compared` counts those that the SPEC specifies and
    the adapter supports.
    """

    def __init__(self, ask: Ask, level: Level, tasks: Sequence[Task], seed: int) -> None:
        self._ask, self._level, self._random = ask, level, Random(seed)
        self._kinds: list[tuple[str, ...]] = []
        self._found: _Difference | None = None  # the one that is being shrunk
        self._answers: dict[Example, _Difference | None] = {}
        self.examples = self.compared = 0
        self.tasks = [task for task in tasks if self._is_supported(*task)]

    def differences(self, examples: float, seconds: float = math.inf) -> Iterator[Result]:
        """Yield one difference of each kind, until the examples or the seconds run out.

        Hypothesis's own search makes runs of examples that are nearly alike, and finds far less in
        the same time. So it is fed random bytes, as a fuzzer would, and is used only for shrinking.
        """
        deadline = time.monotonic() + seconds
        test = self._new_test()
        while self.tasks and self.examples < examples and time.monotonic() < deadline:
            with suppress(_Differs):
                test.hypothesis.fuzz_one_input(self._random.randbytes(_RANDOM_BYTES))
            if self._found:
                yield self._shrink(test)
                test = self._new_test()

    def _is_supported(self, operation: Operation, format: Format) -> bool:
        empty = b"[]" if operation == "write" or format == "json" else b""
        reply = self._ask(Oracle(self._level, operation, format, empty).case()).reply
        return isinstance(reply, NoReply) or reply.unsupported is None

    def _new_test(self) -> Any:
        """A Hypothesis test that records a failing example. Calling it shrinks that example."""
        tasks = [task for task in self.tasks for _ in range(_WEIGHTS.get(task, 1))]

        @st.composite
        def examples(draw: st.DrawFn) -> Example:
            task = (dice := Dice(draw)).pick(tasks)
            return *task, make_input(dice, *task, self._level == "tolerated")

        @hypothesis.settings(
            database=InMemoryExampleDatabase(),
            deadline=None,
            derandomize=False,
            phases=[Phase.reuse, Phase.shrink],
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
            verbosity=Verbosity.quiet,
        )
        @hypothesis.seed(0)
        @hypothesis.given(examples())
        def test(example: Example) -> None:
            if found := self._shrunk(example) if self._found else self._new(example):
                self._found = found
                raise _Differs

        return test

    def _new(self, example: Example) -> _Difference | None:
        self.examples += 1
        if not (found := self._compare(example)) or found.kind in self._kinds:
            return None
        self._kinds.append(found.kind)
        self._answers = {example: found}
        return found

    def _shrunk(self, example: Example) -> _Difference | None:
        """The difference for an example tried while shrinking, if it is still of the same kind.

        Answers are cached, because Hypothesis needs the same one each time and an adapter may vary.
        """
        assert self._found is not None
        is_no_longer = len(example[2]) <= len(self._found.result.case.input)
        if example not in self._answers and is_no_longer and len(self._answers) < _SHRINKS:
            self._answers[example] = self._compare(example)
        found = self._answers.get(example)
        return found if found and found.kind == self._kinds[-1] else None

    def _shrink(self, test: Any) -> Result:
        assert self._found is not None
        if self._found.result.verdict.outcome is not Outcome.TIMED_OUT:  # each try would be as slow
            with TemporaryDirectory() as folder:
                set_hypothesis_home_dir(folder)  # or it leaves a cache in the working directory
                with suppress(_Differs):
                    test()  # its last call is with the smallest example
                set_hypothesis_home_dir(None)
        result, self._found = self._found.result, None
        case = result.case
        digest = hashlib.sha256(case.input).hexdigest()[:8]
        case.id = f"{self._level}/fuzz/{case.operation}-{case.format}-{digest}"
        return result

    def _compare(self, example: Example) -> _Difference | None:
        try:
            oracle = Oracle(self._level, *example)
        except Exception as error:
            error.add_note(f"This is a bug in goldenspec itself, met in {example!r}")
            raise
        if oracle.is_open:
            return None
        response = self._ask(oracle.case())
        reply = None if isinstance(response.reply, NoReply) else response.reply
        case = oracle.case(reply)
        result = Result(case, judge(case, response), response.log, listed=False)
        self.compared += not self._found and result.verdict.outcome is not Outcome.UNSUPPORTED
        if not result.faulty:
            return None
        theirs = _gist(reply) if reply else result.verdict.outcome
        kind = (case.operation, case.format, _gist(case.expect), theirs, case.warning or "")
        return _Difference(kind, result)


def _gist(reply: Reply) -> str:
    return reply.error.code if reply.error else "accepted"
