"""Goldens are chosen and named, and the results of the real DeepEval come back to them."""

import base64
import json
from pathlib import Path

import pytest
from deepeval.evaluate import AsyncConfig, DisplayConfig, ErrorConfig
from deepeval.metrics import ConversationalGEval, ExactMatchMetric, GEval
from deepeval.simulator import ConversationSimulator
from deepeval.test_case import (
    ConversationalTestCase,
    LLMTestCase,
    MLLMImage,
    MultiTurnParams,
    SingleTurnParams,
    ToolCall,
    Turn,
)
from deepeval.tracing import observe, update_current_span

import goldenspec as gs
from deepeval import evaluate
from goldenspec.dropin import EvaluationDataset, Golden
from support import PNG

GOLDENS = [
    gs.Golden("Fees?", expected_output="None", id="q1", extra={"topic": "fees"}),
    gs.Golden("Fees?", expected_output="2%", id="q2", name="Abroad", extra={"topic": "fees"}),
    gs.Golden("Lost card?", expected_output="Call", additional_metadata={"a": 1}, id="q3"),
]


def run(test_cases, metrics):
    """The results, and the file that DeepEval writes of them."""
    display = DisplayConfig(False, False, results_folder="runs", inspect_after_run=False)
    results = evaluate(test_cases, metrics, display_config=display, async_config=AsyncConfig(False))
    return results, max(Path("runs").glob("test_run_*.json"), key=lambda p: p.stat().st_mtime_ns)


@pytest.fixture
def metrics(scripted_model):
    judge = scripted_model(score=7, reason="Close")
    params = [SingleTurnParams.ACTUAL_OUTPUT]
    twins = [GEval("Tone", params, evaluation_steps=["Look."], model=judge) for _ in range(2)]
    return [ExactMatchMetric(), *twins]


def answered(goldens):
    cases = gs.to_deepeval(goldens, test_case=True)
    for case in cases:
        case.actual_output = "None"
    return cases


def test_results_and_their_file_give_the_same_goldens(metrics):
    results, file = run(answered(GOLDENS), metrics)
    assert [result.name for result in results.test_results] == ["q1", "Abroad", "q3"]
    latest = [".deepeval/.latest_run_full.json", ".deepeval/.latest_test_run.json"]
    for goldens in (gs.from_deepeval(results), *map(gs.load, [file, *latest])):
        assert [(g.id, g.name, g.additional_metadata) for g in goldens] == [
            (g.id, g.name, g.additional_metadata) for g in GOLDENS
        ]
        assert [(g.actual_output, g.extra["success"]) for g in goldens] == [
            ("None", success) for success in (True, False, False)
        ]
        found = goldens[1].extra["metrics"]
        assert list(found) == ["Exact Match", "Tone [GEval]", "Tone [GEval] 2"]
        assert list(found["Tone [GEval]"].items())[:3] == [
            *{"score": 0.7, "success": True, "reason": "Close"}.items()
        ]
    assert (
        gs.diff(gs.from_deepeval(results), gs.load(file), fields="actual_output,success,metrics")
        == []
    )
    assert gs.from_deepeval(results.test_results[2]) == gs.from_deepeval(results)[2]
    assert gs.explain(file).layout == "deepeval-run"
    assert gs.load(file, **gs.explain(file).options) == gs.load(file)
    assert [g.id for g in gs.load(file, where="metrics.exact_match.score<1")] == ["q2", "q3"]


def test_a_converted_run_is_a_plain_dataset_and_a_run_is_not_replaced(metrics):
    _, file = run(answered(GOLDENS), metrics)
    for name in ("run.jsonl", "run.csv"):
        with pytest.warns(gs.DatasetWarning, match="outside-data.*totals"):
            gs.convert(file, name)
        assert gs.load(name) == gs.load(file)
    before = file.read_bytes()
    for rewrite in (lambda: gs.save(GOLDENS, file), lambda: gs.fmt(file)):
        with pytest.raises(gs.DatasetError, match="lossy-rewrite"):
            rewrite()
    assert file.read_bytes() == before


def test_test_cases_made_by_hand_find_their_goldens(metrics):
    cases = [
        LLMTestCase(input=g.input, expected_output=g.expected_output, actual_output="2%")
        for g in reversed(GOLDENS)
    ]
    results, file = run(cases, metrics[:1])
    assert [golden.name for golden in gs.load(file)] == [None] * 3
    for given in (results, gs.load(file)):
        joined = gs.from_deepeval(given, goldens=EvaluationDataset(GOLDENS).goldens)
        assert [(g.id, g.extra.get("topic"), g.extra["success"]) for g in joined] == [
            ("q3", None, False),
            ("q2", "fees", True),
            ("q1", "fees", False),
        ]
    stats = gs.stats(joined, by="topic", mean="metrics.Exact Match.score")
    assert [mean.value for group in stats.groups for mean in group.means.values()] == [0.5, 0]


@pytest.mark.parametrize(
    ("result", "code"),
    [
        (gs.Golden("Fees?"), "ambiguous"),
        (gs.Golden("Other?"), "unknown-id"),
        (gs.Golden("Other?", name="Abroad"), "unknown-id"),
        (gs.Golden("Lost card?", expected_output="Write"), "unknown-id"),
        (gs.Golden("Lost card?", id="q9"), "unknown-id"),
    ],
)
def test_a_result_is_never_given_to_a_golden_by_a_guess(result, code):
    with pytest.raises(gs.DatasetError) as raised:
        gs.from_deepeval([result], goldens=GOLDENS)
    assert [problem.code for problem in raised.value.problems] == [code]


def test_a_simulated_conversation_and_its_result_have_the_goldens_id(scripted_model):
    goldens = [
        gs.ConversationalGolden("Refund", id="c1", extra={"topic": "fees"}),
        gs.ConversationalGolden("Late", id="c2", name="Parcel"),
    ]

    async def chatbot(input):
        call = ToolCall(name="find", input_parameters={"a": 1})
        return Turn(role="assistant", content="Done", tools_called=[call], retrieval_context=["x"])

    user = scripted_model(simulated_input="Help", is_complete=False, reason="No")
    simulator = ConversationSimulator(model_callback=chatbot, simulator_model=user)
    cases = simulator.simulate(EvaluationDataset(goldens).goldens, max_user_simulations=1)
    assert list(map(gs.label, cases)) == ["c1", "c2"]
    judge = scripted_model(score=10, reason="Yes")
    metric = ConversationalGEval(
        "Done", [MultiTurnParams.CONTENT], evaluation_steps=["."], model=judge
    )
    results, file = run(cases, [metric])
    for found in (gs.from_deepeval(cases), gs.from_deepeval(results), gs.load(file)):
        assert [(g.id, g.name) for g in found] == [("c1", None), ("c2", "Parcel")]
        answer = found[0].turns[1]
        assert (answer.tools_called[0].input_parameters, answer.extra) == ({"a": 1}, {})
    [first, _] = gs.from_deepeval(results, goldens=goldens)
    assert (first.scenario, first.extra["topic"], len(first.turns)) == ("Refund", "fees", 2)


def test_runs_of_an_image_dataset_hold_its_own_paths(metrics):
    metrics[1].model.supports_multimodal = lambda: True
    Path("evals").mkdir()
    Path("evals/cat.png").write_bytes(PNG)
    gs.save([gs.Golden("[DEEPEVAL:IMAGE:cat.png]", expected_output="cat", id="q")], "evals/a.json")
    dataset = EvaluationDataset()
    dataset.add_goldens_from_json_file("evals/a.json")
    first = gs.load(run(answered(dataset.goldens), metrics[1:2])[1])
    MLLMImage.parse_multimodal_string(dataset.goldens[0].input)  # as a judge does
    results, second = run(answered(dataset.goldens), metrics[1:2])
    assert first[0].input == gs.from_deepeval(results)[0].input == "[DEEPEVAL:IMAGE:cat.png]"
    assert gs.diff(first, gs.load(second), ignore_fields="runDuration") == []
    Path("cat.png").write_bytes(PNG + b"another")
    for found in (gs.from_deepeval(results), gs.from_deepeval(first, goldens=dataset)):
        with pytest.raises(gs.DatasetError, match="is another file"):
            gs.save(found, "run.jsonl")
        [saved] = gs.load(EvaluationDataset(found).save_as("jsonl", ".", "run"))
        assert saved.input == "[DEEPEVAL:IMAGE:evals/cat.png]"


def test_a_run_of_both_kinds_is_refused_with_both_paths():
    turns = [{"role": "user", "content": "Hi", "order": 0}]
    text = json.dumps(
        {"testCases": [{"input": "a"}], "conversationalTestCases": [{"turns": turns}]}
    )
    with pytest.raises(gs.DatasetError, match=r"--records testCases.*conversationalTestCases"):
        gs.loads(text, format="json")
    [golden] = gs.loads(text, format="json", records="conversationalTestCases")
    assert golden == gs.ConversationalGolden("Hi", turns=[gs.Turn("user", "Hi")])


@pytest.mark.parametrize("metadata", [None, {}, {"a": 1}])
@pytest.mark.parametrize("name", [None, "q", "Other"])
def test_what_carries_the_id_is_not_saved(metadata, name):
    shared = {"id": "q", "name": name, "additional_metadata": metadata}
    turns = [gs.Turn("user", "Hi")]
    for golden in (gs.Golden("a", **shared), gs.ConversationalGolden("a", turns=turns, **shared)):
        for test_case in (False, True):
            assert gs.from_deepeval(gs.to_deepeval(golden, test_case=test_case)) == golden


def test_a_teams_columns_are_read_and_changed_in_extra():
    dataset = EvaluationDataset(GOLDENS)
    assert [golden.extra.get("topic") for golden in dataset.goldens] == ["fees", "fees", None]
    dataset.goldens[2].extra["topic"] = "cards"
    del dataset.goldens[0].extra["topic"]
    saved = gs.load(dataset.save_as("jsonl", ".", "a"))
    assert [golden.extra for golden in saved] == [{}, {"topic": "fees"}, {"topic": "cards"}]
    assert GOLDENS[0].extra == {"topic": "fees"}
    assert "extra" not in dataset.goldens[1].model_dump()
    dataset.goldens[0].extra["name"] = "x"
    with pytest.raises(gs.DatasetError, match="reserved-key"):
        dataset.save_as("jsonl", ".", "a")


@pytest.mark.parametrize("cls", [EvaluationDataset, gs.EvaluationDataset])
def test_a_part_of_a_file_is_loaded_and_does_not_replace_it(cls):
    gs.save(GOLDENS, "a.csv")
    dataset = cls()
    dataset.add_goldens_from_csv_file("a.csv", where="topic=fees")
    dataset.add_test_cases_from_csv_file("a.csv", where=["id in [q2, q3]", "!topic"])
    assert list(map(gs.label, [*dataset.goldens, *dataset.test_cases])) == ["q1", "q2", "q3"]
    with pytest.raises(gs.DatasetError, match="only a selection"):
        dataset.save_as("csv", ".", "a")
    assert gs.load("a.csv") == GOLDENS
    assert len(gs.load(dataset.save_as("csv", ".", "a", replace=True))) == 2


def test_a_label_is_the_id_or_the_name_or_the_start_of_the_input():
    image = MLLMImage(url="https://example.com/a.png")
    labels = {
        "q1": gs.Golden("a", id="q1", name="n"),
        "Two lines": Golden(input="a", name="Two\nlines"),
        "word word word word word word word wo...": LLMTestCase(input="word " * 100),
        "What is image?": Golden(input=f"What is {image}?"),
        "cat.png": gs.Golden("[DEEPEVAL:IMAGE:/a//./images/cat.png]"),
        "Refund": gs.ConversationalGolden("Refund"),
        "Hi": ConversationalTestCase(turns=[Turn(role="user", content="Hi")]),
        None: 0.5,
    }
    assert list(map(gs.label, labels.values())) == list(labels)


def test_a_joined_result_has_what_was_judged_and_nothing_of_an_earlier_run(metrics):
    old = {"actual_output": "old", "token_cost": 5, "tools_called": [gs.ToolCall("old")]}
    own = {"order": "A-1", "success": "is refunded"}
    golden = gs.Golden("Fees?", expected_output="None", id="q", comments="c", extra=own, **old)
    [case] = answered([golden])
    case.token_cost, case.tools_called = 1.0, [ToolCall(name="new")]
    results, file = run([case], metrics[:1])
    golden.expected_output = "Edited since"
    [of_results], [of_file] = (
        gs.from_deepeval(given, goldens=gs.EvaluationDataset([golden]))
        for given in (results, gs.load(file))
    )
    assert (of_results.token_cost, of_results.tools_called) == (None, None)
    assert (of_file.token_cost, of_file.tools_called[0].name) == (1.0, "new")
    for each in (of_results, of_file):
        assert (each.expected_output, each.comments, each.extra["order"]) == ("None", "c", "A-1")
        assert (each.extra["success"], each.extra["unmapped_success"]) == (True, "is refunded")


def test_what_was_said_first_is_not_taken_for_a_scenario():
    turns = [gs.Turn("user", "Hi"), gs.Turn("assistant", "Refunded")]
    result, chat = (gs.ConversationalGolden("Hi", turns=t) for t in (turns, turns[:1]))
    with pytest.raises(gs.DatasetError, match="fits no golden"):
        gs.from_deepeval([result], goldens=[chat, gs.ConversationalGolden("Wants a refund")])


def test_the_metrics_of_spans_come_with_their_golden(metrics):
    @observe(metrics=metrics[:1])
    def step(question):
        update_current_span(input=question, output="None", expected_output="None")

    iterator = EvaluationDataset(GOLDENS).evals_iterator(
        display_config=DisplayConfig(False, False, inspect_after_run=False),
        async_config=AsyncConfig(False),
    )
    with pytest.raises(StopIteration) as stop:
        while True:
            observe()(lambda question: step(question))(next(iterator).input)
    with pytest.warns(gs.DatasetWarning, match="3 results of spans"):
        joined = gs.from_deepeval(stop.value.value, goldens=GOLDENS)
    assert [golden.id for golden in joined] == ["q1", "q2", "q3"]
    of_file = gs.load(".deepeval/.latest_run_full.json")
    assert [g.extra["metrics"]["step: Exact Match"]["score"] for g in of_file] == [1, 1, 1]


def test_runs_of_images_that_were_made_in_python_can_be_compared(metrics):
    metrics[1].model.supports_multimodal = lambda: True
    Path("cat.png").write_bytes(PNG)
    runs = []
    for _ in range(2):
        text = f"{MLLMImage(url='cat.png')} {MLLMImage(dataBase64='AA==', mimeType='image/png')}"
        runs.append(gs.load(run([LLMTestCase(input=text, actual_output="a")], metrics[1:2])[1]))
    assert gs.diff(*runs, ignore_fields="runDuration") == []


def test_each_run_keeps_its_own_image_though_the_path_is_one(metrics):
    metrics[1].model.supports_multimodal = lambda: True
    runs = []
    for content in (PNG + b"first", PNG + b"second"):
        Path("out.png").write_bytes(content)
        golden = Golden(input=f"{MLLMImage(url='out.png')}", name="Chart")
        file = run([LLMTestCase(input=golden.input, actual_output="a")], metrics[1:2])[1]
        runs += gs.from_deepeval(gs.load(file), goldens=[golden])
    images = [MLLMImage.parse_multimodal_string(g.input)[0] for g in gs.to_deepeval(runs)]
    assert [base64.b64decode(image.dataBase64)[len(PNG) :] for image in images] == [
        b"first",
        b"second",
    ]
    assert [golden.name for golden in runs] == ["Chart"] * 2


def test_a_saved_run_does_not_offer_the_apps_answer_as_the_expected_one():
    record = {"input": "Q", "success": True, "metrics": {}, "trace": {"output": "A"}}
    assert gs.validate(json.dumps(record).encode(), format="jsonl") == []


def test_a_path_that_the_app_types_stays_the_file_that_was_judged(metrics):
    for folder in (".git", "evals"):
        Path(folder).mkdir()
    Path("a.png").write_bytes(PNG + b"answered"), Path("evals/a.png").write_bytes(PNG + b"asked")
    Path("evals/a.jsonl").write_text('{"input": "[DEEPEVAL:IMAGE:a.png]", "expected_output": "a"}')
    cases = answered(gs.load("evals/a.jsonl"))
    cases[0].actual_output = "[DEEPEVAL:IMAGE:a.png]"
    metrics[1].model.supports_multimodal = lambda: True
    for given in (cases, run(cases, metrics[1:2])[0]):
        [golden] = gs.from_deepeval(given)
        assert golden.input == "[DEEPEVAL:IMAGE:a.png]"
        assert golden.actual_output == "[DEEPEVAL:IMAGE:../a.png]"


def test_a_new_run_has_neither_the_times_nor_the_images_of_an_old_one():
    images = {name: {"url": f"https://example.com/{name}"} for name in ("asked", "old", "new")}
    extra = {"completionTime": 9.0, "runDuration": 1.0, "topic": "fees"}
    extra["imagesMapping"] = {name: images[name] for name in ("asked", "old")}
    old = gs.Golden(
        "[DEEPEVAL:IMAGE:asked]", actual_output="[DEEPEVAL:IMAGE:old]", id="1", extra=extra
    )
    new = gs.Golden(old.input, actual_output="[DEEPEVAL:IMAGE:new]", id="1")
    new.extra["imagesMapping"] = {"new": images["new"]}
    [joined] = gs.from_deepeval([new], goldens=[old])
    del images["old"]
    assert joined.extra == {"topic": "fees", "imagesMapping": images}


def test_the_chunks_that_a_result_with_images_lacks_are_told_of(metrics):
    metrics[1].model.supports_multimodal = lambda: True
    image = MLLMImage(dataBase64="AA==", mimeType="image/png")
    goldens = [gs.Golden(f"{image}", retrieval_context=["a"], id="1")]
    results, file = run(answered(goldens), metrics[1:2])
    with pytest.warns(gs.DatasetWarning, match="leaves the retrieval_context out"):
        gs.from_deepeval(results, goldens=goldens)
    assert gs.from_deepeval(gs.load(file), goldens=goldens)[0].retrieval_context == ["a"]


def test_an_image_keeps_the_id_that_its_golden_chose(metrics):
    metrics[1].model.supports_multimodal = lambda: True
    images = {"chosen": {"dataBase64": "AA==", "mimeType": "image/png"}}
    goldens = [gs.Golden("[DEEPEVAL:IMAGE:chosen]", extra={"imagesMapping": images})]
    file = run(answered(goldens), metrics[1:2])[1]
    assert gs.from_deepeval(gs.load(file), goldens=goldens)[0].input == goldens[0].input


def test_the_file_of_a_run_leads_to_the_images_of_its_dataset(metrics, monkeypatch):
    Path("project/evals").mkdir(parents=True), Path("private").mkdir()
    monkeypatch.chdir("project")
    Path("a.png").write_bytes(PNG + b"another"), Path("evals/a.png").write_bytes(PNG + b"asked")
    Path("evals/a.jsonl").write_text('{"input": "[DEEPEVAL:IMAGE:a.png]", "expected_output": "a"}')
    metrics[1].model.supports_multimodal = lambda: True
    _, file = run(answered(gs.load("evals/a.jsonl")), metrics[1:2])

    def shown():
        [image] = MLLMImage.parse_multimodal_string(gs.to_deepeval(gs.load(file))[0].input)
        return base64.b64decode(image.dataBase64).removeprefix(PNG)

    assert shown() == b"asked"
    assert {p.code for p in gs.lint(file)}.isdisjoint({"missing-attachment", "out-of-bounds"})
    with pytest.warns(gs.DatasetWarning) as caught:
        gs.convert(file, file.with_suffix(".jsonl"))
    assert "left-behind" in {warning.message.problem.code for warning in caught}
    Path("../private/a.png").write_bytes(PNG + b"private")
    file.write_text(file.read_text().replace("project/evals", "private"))
    with pytest.raises(gs.DatasetError, match=r"could mean .*project/evals/a.png"):
        shown()


def test_a_test_case_that_no_metric_judged_is_not_a_success(metrics):
    cases = answered([gs.Golden("Unanswered"), gs.Golden("Fees?", expected_output="2%")])
    results = evaluate(cases, metrics[:1], error_config=ErrorConfig(skip_on_missing_params=True))
    assert [golden.extra.get("success") for golden in gs.from_deepeval(results)] == [None, False]


def test_an_unjudged_result_does_not_inherit_an_earlier_success(metrics):
    goldens = [gs.Golden("Unanswered", id="q", extra={"success": True})]
    skipping = ErrorConfig(skip_on_missing_params=True)
    results = evaluate(answered(goldens), metrics[:1], error_config=skipping)
    [joined] = gs.from_deepeval(results, goldens=goldens)
    assert joined.extra == {"unmapped_success": True, "metrics": {}}


def test_a_golden_may_be_run_twice_and_its_place_is_no_change_of_score(metrics):
    results, _ = run(answered(GOLDENS * 2), metrics[:1])
    twice = gs.from_deepeval(results, goldens=GOLDENS * 2)
    assert [golden.id for golden in twice] == ["q1", "q2", "q3"] * 2
    assert gs.diff(twice[:3], twice[:2:-1], fields="metrics.*.score") == []
