import os

import pytest

import goldenspec as gs

QUIET = "--ignore few-goldens --output concise"


def save(name, *inputs):
    os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
    gs.save([gs.Golden(text) for text in inputs], name)


def found(source, **options):
    return [(p.code, p.record) for p in gs.lint(source, ignore=["few-goldens"], **options)]


@pytest.mark.parametrize("format", ["jsonl", "json", "csv", "yaml", "xlsx", "parquet"])
def test_a_leak_in_any_format_and_with_any_context(format):
    save(f"train.{format}", "a", "Any fees?")
    gs.save([gs.Golden("any  FEES", context=["x"]), gs.Golden("b")], f"test.{format}")
    assert found(f"test.{format}", against=f"train.{format}") == [("leak", 0)]


def test_a_leak_fails_and_gives_both_lines(run):
    save("train.csv", "a", "b", "Any fees?")
    result = run("validate - --from jsonl --against train.csv", '\n{"input": "any fees"}\n')
    assert result.exit_code == 1
    assert ":2: error[leak] input: is also in the golden on line 4 of train.csv" in result.output


def test_goldens_in_memory_and_blank_inputs():
    goldens = [gs.Golden("A."), gs.Golden("")]
    against = [gs.Golden(""), gs.Golden("a")]
    assert set(found(goldens, against=against)) == {("leak", 0), ("blank-input", 1)}


def test_a_file_is_not_checked_against_itself(run):
    save("evals/a.jsonl", "one", "two")
    save("evals/b.jsonl", "Two!", "three")
    assert found("evals/a.jsonl", against="evals") == [("leak", 1)]
    assert found("evals", against="evals/a.jsonl") == [("leak", 0)]
    assert found("evals", against="evals") == [("leak", 1), ("leak", 0)]
    result = run("validate evals/a.jsonl --against ./evals/a.jsonl")
    assert result.exit_code == 2
    assert "nothing but itself" in result.output


def test_another_dataset_that_cannot_be_read_fails(run, write):
    save("test.jsonl", "a")
    write("train.jsonl", "{}\n")
    assert run("validate test.jsonl --against train.jsonl").exit_code == 1
    assert run("validate test.jsonl --against absent.jsonl").exit_code == 2


def test_a_repeat_is_reported_under_one_code():
    goldens = [
        gs.Golden("Fees?", expected_output="no"),
        gs.Golden("Fees?", expected_output="no"),
        gs.Golden("Fees?", expected_output="yes"),
        gs.Golden("fees"),
        gs.Golden("fees", context=["another document"]),
    ]
    expected = [("duplicate-golden", 1), ("conflicting-outputs", 2), ("near-duplicate", 3)]
    assert found(goldens) == expected


def test_one_scenario_with_two_personas_is_two_tests():
    pairs = [("Refund", "calm"), ("refund.", "angry"), ("REFUND", "calm")]
    goldens = [gs.ConversationalGolden(text, user_description=who) for text, who in pairs]
    assert found(goldens) == [("near-duplicate", 2)]


def test_near_duplicates_across_a_folder(run):
    save("evals/a.jsonl", "one", "two")
    save("evals/b.jsonl", "three", "Two!", "Two!")
    own, shared = run(f"validate evals {QUIET}").output.splitlines()
    assert "b.jsonl:3: warning[duplicate-golden]" in own
    assert (
        "b.jsonl:2: warning[near-duplicate] input: matches that of the golden on line 2" in shared
    )
    assert found("evals", against=[]) == [("near-duplicate", 1), ("duplicate-golden", 2)]


def test_a_copy_in_another_format_is_one_warning():
    for name in ("evals/all.csv", "evals/all.jsonl"):
        save(name, *"abcdefghijkl")
    assert [(p.code, p.count) for p in gs.lint("evals")] == [("near-duplicate", 12)]


def test_convert_keeps_the_first_of_near_duplicates(run):
    kept = [gs.Golden("Fees?"), gs.Golden("fees", context=["x"])]
    kept += [gs.Golden("", id="1"), gs.Golden("", id="2")]
    gs.save([*kept, gs.Golden("FEES", expected_output="no"), kept[-1]], "all.jsonl")
    assert "Dropped 2" in run("convert all.jsonl out.json --drop-near-duplicates").output
    assert gs.load("out.json") == kept
