"""Makes goldens of the results of `evaluate`, and joins each to the golden that it came from."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from copy import copy
from typing import Any, cast

from goldenspec.attachments import origins
from goldenspec.core import Batch, Report, placeholders
from goldenspec.core.shapes import normalize_key
from goldenspec.datasets.fields import question_of
from goldenspec.layouts import first_said
from goldenspec.layouts.names import free_name
from goldenspec.model import AnyGolden, ConversationalGolden
from goldenspec.problems import Problem, plural, show, warn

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
# The unknown keys that say so too, as `normalize_key` gives them. `joined` puts back the images
# that the result still shows.
_KEYS_OF_THE_RUN = {"completiontime", "runduration", "evaluationcost", "trace", "imagesmapping"}
# The fields that say what was asked or expected, which a test case may have changed.
_JUDGED = {"input", "scenario", "expected_output", "expected_outcome", "context", "expected_tools"}
_GIVE_IDS = (
    "give each golden its own id (fmt --add-ids), and make its test case with to_deepeval or the "
    "simulator"
)


def is_result(value: object) -> bool:
    return _is_deepevals(value, "TestResult")


def results_in(value: Any) -> Any:
    """The results of an evaluation in the order of its test cases. Anything else as it is."""
    if not _is_deepevals(value, "EvaluationResult"):
        return value
    return sorted(value.test_results, key=lambda result: result.index or 0)


def as_in_a_file(results: list[Any]) -> list[dict[str, Any]]:
    """Give results the shape of the test cases in a run's file, so one reader serves both."""
    # DeepEval leaves this flag unset for a span, and does not say whose span it is.
    cases = [each for each in results if each.conversational or each.multimodal is not None]
    if 0 < len(cases) < len(results):
        message = (
            f"{plural(len(results) - len(cases), 'result')} of spans cannot be traced to a golden, "
            "and are left out; load the run's file, which has their metrics"
        )
        warn(Problem("skipped", "warning", message))
        results = cases
    return list(map(_as_test_case, results))


def _as_test_case(result: Any) -> dict[str, Any]:
    from pydantic_core import to_jsonable_python

    record = {key: value for key in _ATTRIBUTES if (value := getattr(result, key)) is not None}
    record["metricsData"] = result.metrics_data or []
    # A run that has been paid for is not refused for an odd value in its metadata.
    plain: dict[str, Any] = to_jsonable_python(
        record, by_alias=True, exclude_none=True, inf_nan_mode="null", fallback=str
    )
    return plain


def goldens_of(results: list[AnyGolden], goldens: list[AnyGolden]) -> list[AnyGolden]:
    """The golden of each result. Raises DatasetError if that is not just one."""
    by_key: dict[Hashable, list[AnyGolden]] = defaultdict(list)
    for golden in goldens:
        question = question_of(golden)
        keys = (
            key for name in (golden.name, golden.id) for key in _match_keys(golden, question, name)
        )
        for key in {("id", golden.id), *keys}:
            by_key[key].append(golden)
    report, matched = Report(None), []
    at = Batch(report, 0).records
    for row, result in enumerate(results):
        own = (
            [("id", result.id)]
            if result.id
            else _match_keys(result, _question(result), result.name)
        )
        fitting = ([g for g in by_key.get(key, ()) if _may_be_of(result, g)] for key in own)
        found = list(filter(None, fitting))
        if only := [each[0] for each in found if _are_copies(each)]:
            matched.append(only[0])
            continue
        what = show(result.id or question_of(result))
        code, fit = ("ambiguous", "several goldens") if found else ("unknown-id", "no golden")
        at.report(code, [row], f"the result for {what} fits {fit}; {_GIVE_IDS}")
    report.raise_errors()
    return matched


def _are_copies(goldens: list[AnyGolden]) -> bool:
    """A golden may be run several times, to see how much its score varies."""
    first = goldens[0], origins.get(goldens[0])
    return all((golden, origins.get(golden)) == first for golden in goldens[1:])


def warn_of_lost_chunks(results: list[Any], goldens: list[AnyGolden]) -> None:
    has_images = any(is_result(result) and result.multimodal for result in results)
    if has_images and any(getattr(golden, "retrieval_context", None) for golden in goldens):
        message = (
            "DeepEval leaves the retrieval_context out of a result that has images; "
            "load the run's file, which has it"
        )
        warn(Problem("skipped", "warning", message))


def _may_be_of(result: AnyGolden, golden: AnyGolden) -> bool:
    """Without the golden's id, a result must not differ from it in what was asked or expected."""
    if golden.id and golden.id in (result.id, result.name):
        return True
    pairs = ((_judged(result, field), getattr(golden, field, None)) for field in _JUDGED)
    return all(not (judged and own) or judged == own for judged, own in pairs)


def _judged(result: AnyGolden, field: str) -> Any:
    return _question(result) if field == "scenario" else getattr(result, field, None)


def _question(result: AnyGolden) -> str | None:
    """A conversation's result may have no scenario, and what was said first then stands for it."""
    if isinstance(result, ConversationalGolden):
        turns = [{"role": turn.role, "content": turn.content} for turn in result.turns or ()]
        return None if result.scenario == first_said(turns) else result.scenario
    return result.input


def _match_keys(golden: AnyGolden, question: str | None, name: str | None) -> Iterator[Hashable]:
    """The keys by which a result with no id is matched to a golden, the most reliable first."""
    if question is not None:
        if name:
            yield "question and name", question, name
        yield "answer", question, getattr(golden, "expected_output", None), *(golden.context or ())
        yield "question", question
    if name:
        yield "name", name
    if turns := getattr(golden, "turns", None):
        yield "turns", *(turn.content for turn in turns)


def joined(golden: AnyGolden, result: AnyGolden) -> AnyGolden:
    """The result, with its golden's other values. Values from an earlier run are left out."""
    own: Any = copy(golden)
    for field in (_OF_THE_RUN | _JUDGED).intersection(
        golden.__struct_fields__, result.__struct_fields__
    ):
        value = _judged(result, field)
        if field in _OF_THE_RUN or value is not None:
            setattr(own, field, value)
    if result.additional_metadata:
        own.additional_metadata = (golden.additional_metadata or {}) | result.additional_metadata
    own.extra = {k: v for k, v in golden.extra.items() if normalize_key(k) not in _KEYS_OF_THE_RUN}
    if "success" in own.extra and "metrics" in result.extra and "success" not in result.extra:
        name = free_name("success", own.extra)  # or it would pass for this run's verdict
        own.extra[name] = own.extra.pop("success")
    for key, value in result.extra.items():
        if own.extra.get(key, value) != value:
            own.extra[free_name(key, own.extra)] = own.extra[key]
        own.extra[key] = value
    if images := placeholders.own_images(golden.extra):
        shown = {target for _, target in placeholders.targets(own)}
        kept = {image_id: image for image_id, image in images.items() if image_id in shown}
        if kept := kept | placeholders.own_images(own.extra):
            own.extra["imagesMapping"] = kept
    return cast(AnyGolden, own)


def _is_deepevals(value: object, class_name: str) -> bool:
    return type(value).__name__ == class_name and type(value).__module__.startswith("deepeval.")
