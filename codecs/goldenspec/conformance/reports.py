"""Results as text, JSON, JUnit XML or a list of known failures."""

import json
import textwrap
from collections import Counter
from collections.abc import Callable, Sequence
from xml.etree import ElementTree

from goldenspec.conformance.cases import VERSION, rule_texts
from goldenspec.conformance.judge import Outcome
from goldenspec.conformance.runner import Result, Run
from goldenspec.problems import printable

_STATUSES = ("passed", "failed", "unsupported", "known_failures")
_MAX_LINES = 40
_MAX_WIDTH = 300
_MAX_JSON_TEXT = 10_000  # `export` gives the whole of a large input


def text_report(run: Run) -> str:
    """Each failure in full, then the counts."""
    results = run.results
    failures = (f"{failure_report(r)}\n\n" for r in results if r.status == "failed")
    return "".join(failures) + _advice(run) + f"{_conclusion(run)}\n{_summary(results)}\n"


def _advice(run: Run) -> str:
    """Where to start on many failures, or why a run with none has not succeeded."""
    rules = Counter(result.case.rule for result in run.results if result.status == "failed")
    if len(rules) > 1:
        counts = ", ".join(f"{rule} ({count})" for rule, count in rules.most_common())
        return textwrap.fill(f"Failures by rule: {counts}", 100, break_on_hyphens=False) + "\n\n"
    if not (rules or run.succeeded):
        return "Too many cases are unsupported; select others with --format and --operation.\n\n"
    return ""


def failure_report(result: Result) -> str:
    label = "FAILED" if result.listed else result.verdict.outcome.upper()
    return f"{label} {result.case.id}\n{textwrap.indent(_explanation(result), '  ')}"


def json_report(run: Run) -> str:
    """The counts, and every result."""
    results = run.results
    outcomes = Counter(result.verdict.outcome for result in results)
    report = {
        **_run_properties(run),
        **_counts(results),
        "total": len(results),
        "outcomes": {outcome: outcomes[outcome] for outcome in Outcome},
        "results": [_as_json(result) for result in results],
    }
    return json.dumps(report, indent=2) + "\n"


def junit_report(run: Run) -> str:
    """One test suite, in which known failures and unsupported cases are skipped."""
    results = run.results
    suite = ElementTree.Element("testsuite", name="goldenspec conformance", tests=str(len(results)))
    properties = ElementTree.SubElement(suite, "properties")
    for name, value in _run_properties(run).items():
        text = value if isinstance(value, str) else json.dumps(value)
        ElementTree.SubElement(properties, "property", name=name, value=text)
    suite.extend([_as_testcase(result) for result in results])
    for count, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(count, str(len(suite.findall(f"testcase/{tag}"))))
    root = ElementTree.Element("testsuites")
    root.append(suite)
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, encoding="us-ascii", xml_declaration=True)
    return document.decode() + "\n"


def known_failures_report(run: Run) -> str:
    """The known-failures file under which this run would succeed."""
    ids = "".join(f"{result.case.id}\n" for result in run.results if result.faulty)
    return f"# {_conclusion(run)}\n{ids}"


REPORTS: dict[str, Callable[[Run], str]] = {
    "text": text_report,
    "json": json_report,
    "junit": junit_report,
    "known-failures": known_failures_report,
}


def _run_properties(run: Run) -> dict[str, str | bool | None]:
    return {"suite_version": VERSION, "level": run.level, "partial": run.partial}


def _conclusion(run: Run) -> str:
    claim = f"conforms to {run.level}" if run.level else "no level is met"
    if run.partial:
        answered = f"{len(run.answered)} of {len(run.suite)} cases answered"
        claim = f"partial run ({answered}), {claim if run.level else 'too few to claim a level'}"
    return f"Suite version {VERSION}: {claim}"


def _counts(results: Sequence[Result]) -> dict[str, int]:
    counts = Counter(result.status for result in results)
    return {status: counts[status] for status in _STATUSES}


def _summary(results: Sequence[Result]) -> str:
    counts = _counts(results)
    causes = Counter(
        "no longer failing" if result.listed else result.verdict.outcome.replace("-", " ")
        for result in results
        if result.status == "failed"
    )
    summary = f"{counts['passed']} passed, {counts['failed']} failed"
    if causes:
        summary += f" ({', '.join(f'{count} {cause}' for cause, count in causes.items())})"
    if counts["unsupported"]:
        summary += f", {counts['unsupported']} unsupported"
    if counts["known_failures"]:
        summary += f", {counts['known_failures']} known to fail"
    return summary


def _reason(result: Result) -> str:
    if result.listed and not result.faulty:
        return f"is a known failure, but its outcome is now {result.verdict.outcome}: unlist it"
    return result.verdict.reason


def _explanation(result: Result) -> str:
    case = result.case
    parts = [_shown(_reason(result))]
    if wording := rule_texts().get(case.rule):
        parts.append(textwrap.fill(f"Rule {case.rule}: {wording}", 76, subsequent_indent="  "))
    blocks = {
        f"Input ({case.operation} {case.format})": _numbered(case.input),
        "Diff": result.verdict.diff,
        "Output": result.log,
    }
    for title, block in blocks.items():
        if block:
            parts += [f"{title}:", textwrap.indent(_shown(block), "  ")]
    return "\n".join(parts)


def _numbered(data: bytes) -> str:
    lines = (line.removesuffix(b"\n") for line in data.splitlines(keepends=True))
    numbered = (
        f"{number:>2} | {line.decode(errors='backslashreplace')}"
        for number, line in enumerate(lines, 1)
    )
    return "\n".join(numbered) or "(empty)"


def _shown(text: str) -> str:
    """Text from a case or an adapter, cut to a readable size."""
    lines = text.rstrip("\n").split("\n")
    shown = [_shown_line(line) for line in lines[:_MAX_LINES]]
    if len(lines) > _MAX_LINES:
        shown.append(f"... and {len(lines) - _MAX_LINES} more lines")
    return "\n".join(shown)


def _shown_line(line: str) -> str:
    """Shorten a line, and escape what a terminal would act on or XML cannot hold."""
    return printable(line[:_MAX_WIDTH]) + ("..." if len(line) > _MAX_WIDTH else "")


def _as_json(result: Result) -> dict[str, str | bool]:
    case, verdict = result.case, result.verdict
    entry: dict[str, str | bool] = {
        "id": case.id,
        "rule": case.rule,
        "operation": case.operation,
        "format": case.format,
        "outcome": verdict.outcome,
        "failed": result.status == "failed",
        "known_failure": result.listed,
    }
    if result.status != "passed":
        entry |= {"reason": _reason(result), "output": result.log}
        entry["diff"] = verdict.diff[:_MAX_JSON_TEXT]
        entry["input"] = case.input[:_MAX_JSON_TEXT].decode(errors="backslashreplace")
    return entry


def _as_testcase(result: Result) -> ElementTree.Element:
    group, _, name = result.case.id.rpartition("/")
    testcase = ElementTree.Element("testcase", classname=group.replace("/", "."), name=name)
    outcome, message = result.verdict.outcome, _shown_line(_reason(result))
    if result.status == "failed":
        tag = "error" if outcome in (Outcome.CRASHED, Outcome.TIMED_OUT) else "failure"
        failure = ElementTree.SubElement(testcase, tag, type=outcome.value, message=message)
        failure.text = _explanation(result)
    elif result.status != "passed":
        label = "known failure" if result.listed else "unsupported"
        ElementTree.SubElement(testcase, "skipped", message=f"{label}: {message}")
    return testcase
