"""Makes goldens of the results of `evaluate`, and joins each to the golden that it came from."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from copy import copy
from typing import Any

from goldenspec.core import Batch, Report
from goldenspec.datasets.fields import question_of
from goldenspec.io import from_dicts
from goldenspec.layouts.runs import RUN_LAYOUT
from goldenspec.model import AnyGolden
from goldenspec.problems import show

# The attributes of a result that a run's file has too. Its other keys differ only in spelling.
_ATTRIBUTES = (
    *("name", "input", "actual_output", "expected_output", "context", "retrieval_context"),
    *("turns", "metadata", "success", "classifications"),
)
# The fields that say what happened in a run, rather than what was asked or expected.
_OF_THE_RUN = {
    *("actual_output", "retrieval_context", "tools_called", "turns"),
    *("token_cost", "input_token_count", "output_token_count"),
}


def is_result(value: object) -> bool:
    return _is_deepevals(value, "TestResult")


def results_in(value: Any) -> Any:
    """The results of an evaluation in the order of its test cases. Anything else as it is."""
    if not _is_deepevals(value, "EvaluationResult"):
        return value
    return sorted(value.test_results, key=lambda result: result.index or 0)


def from_results(results: list[Any]) -> list[AnyGolden]:
    """They are read as a run's file is, so that both give the same."""
    return from_dicts(list(map(_as_in_a_file, results)), layout=RUN_LAYOUT)


def _as_in_a_file(result: Any) -> dict[str, Any]:
    from pydantic_core import to_jsonable_python

    record = {key: value for key in _ATTRIBUTES if (value := getattr(result, key)) is not None}
    record["metricsData"] = result.metrics_data or []
    # A run that has been paid for is not refused for an odd value in its metadata.
    plain: dict[str, Any] = to_jsonable_python(
        record, by_alias=True, exclude_none=True, inf_nan_mode="null", fallback=str
    )
    return plain


def joined(results: list[AnyGolden], goldens: list[AnyGolden]) -> list[AnyGolden]:
    """Each result with all that its golden has. Raises DatasetError if that is not just one."""
    by_sign: dict[Hashable, list[AnyGolden]] = defaultdict(list)
    for golden in goldens:
        for sign in {("id", golden.id), *_signs(golden, golden.name), *_signs(golden, golden.id)}:
            by_sign[sign].append(golden)
    report, merged = Report(None), []
    at = Batch(report, 0).records
    for row, result in enumerate(results):
        signs = [("id", result.id)] if result.id else _signs(result, result.name)
        found = [by_sign[sign] for sign in signs if sign in by_sign]
        if only := [each[0] for each in found if len(each) == 1]:
            merged.append(_merged(only[0], result))
            continue
        what = show(result.id or question_of(result))
        advice = "give each golden an id, and make its test case with to_deepeval"
        code, fit = ("ambiguous", "several goldens") if found else ("unknown-id", "no golden")
        at.report(code, [row], f"the result for {what} fits {fit}; {advice}")
    report.raise_errors()
    return merged


def _signs(golden: AnyGolden, name: str | None) -> Iterator[Hashable]:
    """What a test case that was made by hand may share with its golden, the surest first."""
    question = question_of(golden)
    if name:
        yield "question and name", question, name
    yield "answer", question, getattr(golden, "expected_output", None), *(golden.context or ())
    yield "question", question
    if name:
        yield "name", name


def _merged(golden: AnyGolden, result: AnyGolden) -> AnyGolden:
    merged = copy(golden)
    for field in _OF_THE_RUN.intersection(result.__struct_fields__, golden.__struct_fields__):
        if (value := getattr(result, field)) is not None:
            setattr(merged, field, value)
    if result.additional_metadata:
        merged.additional_metadata = (merged.additional_metadata or {}) | result.additional_metadata
    merged.extra = golden.extra | result.extra
    return merged


def _is_deepevals(value: object, class_name: str) -> bool:
    return type(value).__name__ == class_name and type(value).__module__.startswith("deepeval.")
