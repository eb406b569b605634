"""Decides whether a response is the one that a case expects."""

import difflib
import re
from collections.abc import Sequence
from enum import StrEnum

import msgspec

from goldenspec.conformance.cases import Case
from goldenspec.conformance.protocol import NoReply, Reply, Response

_LINE_END = re.compile(r"(?<=\n)")
_MAX_DIFFED_LINES = 200  # difflib is quadratic
_CONTEXT_LINES = 3
_CONTEXT_CHARACTERS = 100


class Outcome(StrEnum):
    PASSED = "passed"
    WRONG = "wrong"
    CRASHED = "crashed"
    TIMED_OUT = "timed-out"
    UNSUPPORTED = "unsupported"


class Verdict(msgspec.Struct):
    """An outcome, and what explains it."""

    outcome: Outcome
    reason: str = ""
    diff: str = ""


def judge(case: Case, response: Response) -> Verdict:
    """Compare an adapter's response with what the case expects."""
    reply = response.reply
    if isinstance(reply, NoReply):
        return Verdict(Outcome.TIMED_OUT if reply.timed_out else Outcome.CRASHED, reply.reason)
    if reply.unsupported is not None:
        return Verdict(Outcome.UNSUPPORTED, reply.unsupported)
    try:
        expected, actual = _comparable(case, case.expect), _comparable(case, reply)
    except RecursionError:
        return Verdict(Outcome.WRONG, "gave records that nest too deep to compare")
    if expected != actual:
        return Verdict(Outcome.WRONG, _mismatch(case.expect, reply), _diff(expected, actual))
    if case.warning and reply.warnings is not None and case.warning not in reply.warnings:
        diff = _diff([f"warning {case.warning}"], [f"warning {code}" for code in reply.warnings])
        return Verdict(Outcome.WRONG, f"did not give the warning {case.warning}", diff)
    if case.fingerprint and reply.fingerprint not in (None, case.fingerprint):
        diff = _diff([case.fingerprint], [str(reply.fingerprint)])
        return Verdict(Outcome.WRONG, "gave another fingerprint", diff)
    return Verdict(Outcome.PASSED)


def _comparable(case: Case, reply: Reply) -> list[str]:
    """The part of a reply that must match, as lines of text, so that 1 and 1.0 differ."""
    if reply.error is not None:
        location = f" at line {reply.error.line}" if case.operation == "read" else ""
        return [f"error {reply.error.code}{location}"]
    if reply.text is not None:
        return [f"text {line!r}" for line in _LINE_END.split(reply.text) if line] or ["text ''"]
    records = msgspec.json.encode(reply.records, order="sorted")
    return msgspec.json.format(records).decode().split("\n")


def _mismatch(expected: Reply, actual: Reply) -> str:
    if actual.error is not None:
        what = "gave another problem" if expected.error else "rejected a valid input"
        return f"{what}: {actual.error.message}" if actual.error.message else what
    if expected.error is not None:
        return "accepted an invalid input"
    if (expected.text is None) != (actual.text is None):
        return "replied as to the other operation"
    return "gave other records" if expected.text is None else "wrote another file"


def _diff(expected: list[str], actual: list[str]) -> str:
    """A diff that starts near the first difference, however far into a large case that is."""
    first = _first_difference(expected, actual)
    start = max(first - _CONTEXT_LINES, 0)
    expected, actual = (lines[start : first + _MAX_DIFFED_LINES] for lines in (expected, actual))
    index = first - start
    if index < min(len(expected), len(actual)):
        cut = _first_difference(expected[index], actual[index]) - _CONTEXT_CHARACTERS
        if cut > 0:
            for lines in (expected, actual):
                lines[index] = f"...{lines[index][cut:]}"
    return "\n".join(difflib.unified_diff(expected, actual, "expected", "actual", lineterm=""))


def _first_difference(left: Sequence[str], right: Sequence[str]) -> int:
    pairs = enumerate(zip(left, right, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(left), len(right)))
