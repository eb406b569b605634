"""Work around an evaluation: choosing goldens, attachments, and runs. Each has a plainer twin."""

import json
import random
from functools import partial
from pathlib import Path
from typing import Any

from deepeval.evaluate.types import TestResult
from deepeval.test_run import MetricData
from files import Case
from measure import Process, Work

import goldenspec as gs
from goldenspec import dropin

_TOPICS = ("fees", "cards", "loans", "app", "fraud")
_METRICS = ("Faithfulness", "Answer Relevancy", "Tone [GEval]")
_WORSE_EVERY = 25


def _goldens(case: Case) -> list[Any]:
    goldens = gs.load(case.source)
    for number, golden in enumerate(goldens):
        golden.id, golden.extra = f"g{number}", {"topic": _TOPICS[number % 5], "level": number % 10}
    return goldens


def with_topics(case: Case, path: str) -> None:
    gs.save(_goldens(case), path)


def with_images(case: Case, path: str) -> None:
    """Each golden has an image of its own."""
    Path("images").mkdir(exist_ok=True)
    goldens = _goldens(case)
    for golden in goldens:
        Path(f"images/{golden.id}.png").write_bytes(b"\x89PNG\r\n\x1a\n" + golden.id.encode())
        golden.input += f" [DEEPEVAL:IMAGE:images/{golden.id}.png]"
    gs.save(goldens, path)


def _results(case: Case, *, is_worse: bool = False) -> list[TestResult]:
    """Every reason differs between two runs, and a few scores."""
    draw, results = random.Random(is_worse).random, []
    for number, golden in enumerate(_goldens(case)):
        score = 0.0 if is_worse and number % _WORSE_EVERY == 0 else 1.0
        data = [
            MetricData(name=name, score=score, success=bool(score), reason=f"Because of {draw()}.")
            for name in _METRICS
        ]
        texts = {"input": golden.input, "actual_output": golden.expected_output}
        metadata = {"goldenspec_id": golden.id}
        results.append(TestResult(golden.id, bool(score), data, False, metadata=metadata, **texts))
    return results


def run_file(case: Case, path: str) -> None:
    cases = [
        {"name": r.name, "input": r.input, "actualOutput": r.actual_output, "success": r.success}
        | {"metricsData": [m.model_dump(by_alias=True, exclude_none=True) for m in r.metrics_data]}
        | {"metadata": r.metadata}
        for r in _results(case)
    ]
    Path(path).write_text(json.dumps({"testCases": cases, "conversationalTestCases": []}))


def first_run(case: Case, path: str) -> None:
    gs.save(gs.from_deepeval(_results(case), goldens=_goldens(case)), path)


def second_run(case: Case, path: str) -> None:
    gs.save(gs.from_deepeval(_results(case, is_worse=True), goldens=_goldens(case)), path)


def load(where: list[str], share: float, case: Case) -> Work:
    work = partial(gs.load, case.file(with_topics), where=where)
    return Work(work, lambda goldens: len(goldens) == case.size * share)


def _dataset(path: str) -> Any:
    dataset = dropin.EvaluationDataset()
    dataset.add_goldens_from_jsonl_file(path)
    return dataset


def dropin_load(write: Any, case: Case) -> Work:
    path = case.file(write)
    return Work(partial(_dataset, path), lambda d: gs.from_deepeval(d.goldens) == gs.load(path))


def dropin_save(write: Any, case: Case) -> Work:
    path = case.file(write)
    work = partial(_dataset(path).save_as, "jsonl", ".", Path(case.out).stem)
    return Work(work, lambda saved: Path(saved).read_bytes() == Path(path).read_bytes())


def lint(write: Any, case: Case) -> Work:
    codes = {"missing-attachment", "out-of-bounds"}
    return Work(partial(gs.lint, case.file(write)), lambda ps: not codes & {p.code for p in ps})


def load_run(case: Case) -> Work:
    last = f"g{case.size - 1}"
    return Work(partial(gs.load, case.file(run_file)), lambda goldens: goldens[-1].id == last)


def parse_run(case: Case) -> Work:
    path = Path(case.file(run_file))
    return Work(lambda: json.loads(path.read_bytes()), lambda r: len(r["testCases"]) == case.size)


def from_results(case: Case) -> Work:
    work = partial(gs.from_deepeval, _results(case), goldens=_goldens(case))
    return Work(work, lambda run: run[-1].extra["topic"] == _TOPICS[-1])


def to_test_cases(case: Case) -> Work:
    work = partial(gs.to_deepeval, _goldens(case), test_case=True)
    return Work(work, lambda cases: gs.label(cases[-1]) == f"g{case.size - 1}")


def command(words: str, printed: str, case: Case) -> Process:
    """A command on two runs, or on the second. It must print `printed`."""
    name, *options = words.split()
    runs = [case.file(first_run), case.file(second_run)][0 if name == "diff" else 1 :]
    arguments = ["-m", "goldenspec", name, *runs, *options]
    return Process(arguments, lambda output: printed in output, status=int(name == "diff"))
