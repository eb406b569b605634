"""Evaluate two versions of the application, save both runs, and list the goldens that got worse."""

from pathlib import Path

from colours import metric, new_app, old_app
from deepeval.evaluate import DisplayConfig
from msgspec import UNSET

import goldenspec as gs
from deepeval import evaluate
from goldenspec.dropin import EvaluationDataset

HERE = Path(__file__).parent

dataset = EvaluationDataset()
dataset.add_goldens_from_jsonl_file(HERE / "goldens.jsonl")


def run(app, name):
    test_cases = gs.to_deepeval(dataset.goldens, test_case=True)
    for test_case in test_cases:
        test_case.actual_output = app(test_case.input)
    quiet = DisplayConfig(show_indicator=False, print_results=False, inspect_after_run=False)
    results = evaluate(test_cases, [metric()], display_config=quiet)
    gs.save(gs.from_deepeval(results, goldens=dataset.goldens), HERE / name)
    return HERE / name


before, after = run(old_app, "before.jsonl"), run(new_app, "after.jsonl")

print("Worse:")
for change in gs.diff(before, after, fields="metrics.*.score"):
    for score in change.fields:
        # A metric that failed with an error has no score.
        old, new = (None if each is UNSET else each for each in (score.old, score.new))
        if old is not None and (new is None or new < old):
            print(f"  {gs.label(change.new.golden)}: {old} -> {new}")
