"""Runs the conformance cases against an implementation.

Choose some `cases`, get an adapter's responses (`ask_function`, or `process.ask_command` for an
external program), `grade` them, and print the `Run` as one of the `REPORTS`.

`adapter`, `process` and `fuzz` are not imported here: the first also runs as a program, once for
each case, and the others load asyncio and Hypothesis, which would slow each of those starts.
"""

from goldenspec.conformance import cases
from goldenspec.conformance.protocol import Format, Operation, Response
from goldenspec.conformance.reports import REPORTS, failure_report
from goldenspec.conformance.runner import Run, ask_function, grade, read_known_failures

__all__ = [
    "REPORTS",
    "Format",
    "Operation",
    "Response",
    "Run",
    "adapter",
    "ask_function",
    "cases",
    "failure_report",
    "fuzz",
    "grade",
    "process",
    "read_known_failures",
    "recipes",
]
