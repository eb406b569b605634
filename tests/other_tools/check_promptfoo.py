"""promptfoo itself runs what we write, offline, with a provider that echoes the prompt.

scripts/test_other_tools.sh runs this file. Its name keeps it out of the ordinary suite.
"""

import csv
import json
import os
import subprocess
from pathlib import Path

import pytest

import goldenspec as gs
from goldenspec.layouts.promptfoo_csv import GRADERS, graders

pytestmark = pytest.mark.filterwarnings("ignore:.*not-held")
PACKAGE = Path(os.environ["PROMPTFOO"])
SWITCHES = ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION", "REDTEAM_REMOTE_GENERATION")
TEXT_PROMPT = "{{question}}"
CHAT_PROMPT = '[{"role": "user", "content": "{{question}}"}]'


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def node(*arguments):
    environment = {f"PROMPTFOO_DISABLE_{name}": "1" for name in SWITCHES}
    environment |= {"PATH": os.environ["PATH"], "HOME": os.getcwd(), "SECRET": "leaked"}
    offline = ["--require", str(Path(__file__).with_name("offline.cjs"))]
    return subprocess.run(["node", *offline, *arguments], env=environment, capture_output=True)


def run(tests, prompt=TEXT_PROMPT):
    """The result of each test, in order."""
    tests = f"file://{tests}" if isinstance(tests, str) else tests
    config = {"prompts": [prompt], "providers": ["echo"], "tests": tests}
    Path("config.json").write_text(json.dumps(config))
    Path("results.json").unlink(missing_ok=True)
    options = ["--no-cache", "--no-share", "--no-table", "-c", "config.json", "-o", "results.json"]
    done = node(str(PACKAGE / "dist/src/entrypoint.js"), "eval", *options)
    assert Path("results.json").exists(), done.stdout + done.stderr
    results = json.loads(Path("results.json").read_bytes())["results"]["results"]
    return sorted(results, key=lambda result: result["testIdx"])


def saved(goldens, path="tests.yaml"):
    gs.save(goldens, path, layout="promptfoo")
    assert gs.load(path) == goldens
    return path


MARKS = ["{", "}", "%", "#", " a ", "\n", "{{ 7*7 }}", "{% raw %}", "{{question}}", "package:a:b"]
TEXTS = [a + b for a in MARKS for b in MARKS if b != "\n"]  # promptfoo drops a last line break
ESCAPED = ["file://a.txt", "{{ env.SECRET }}"]  # promptfoo acts on these even in a list


@pytest.mark.parametrize("path", ["tests.yaml", "tests.json", "tests.jsonl"])
def test_text_reaches_a_text_prompt_as_it_is(path):
    wanted = TEXTS + ESCAPED
    results = run(saved([gs.Golden(text, expected_output=text) for text in wanted], path))
    assert [result["response"]["output"] for result in results] == wanted
    assert all(result["success"] for result in results)


def test_text_reaches_a_chat_prompt_as_it_is():
    results = run(saved(list(map(gs.Golden, TEXTS))), CHAT_PROMPT)
    assert [json.loads(result["response"]["output"])[0]["content"] for result in results] == TEXTS


@pytest.mark.parametrize("text", ESCAPED)
def test_the_save_names_a_text_that_a_chat_prompt_gets_escaped(text):
    with pytest.warns(gs.DatasetWarning, match=r"except in a text prompt \(goldens\[1\]\)"):
        gs.dumps([gs.Golden("a"), gs.Golden(text)], format="yaml", layout="promptfoo")


def test_text_stays_text_when_the_tests_are_pasted_into_the_settings():
    goldens = [gs.Golden(t, name=t, context=[t, t], extra={"note": t}) for t in ESCAPED]
    results = run(json.loads(gs.dumps(goldens, format="json", layout="promptfoo")))
    assert [result["response"]["output"] for result in results] == ESCAPED
    assert "leaked" not in json.dumps(results)


def test_the_context_arrives_and_multiplies_no_test():
    contexts = [["One."], ["One.", "Two."], ["{{ 7*7 }}"]]
    goldens = [gs.Golden("Q?", context=context) for context in contexts]
    results = run(saved(goldens), "{{query}} {{context}}")
    outputs = [result["response"]["output"] for result in results]
    assert outputs == ["Q? One.", "Q? One.,Two.", "Q? {{ 7*7 }}"]


CELLS = [
    *("Weaving", " equals: Weaving ", "model", "answer: 42", "Contains: a", "contains : a"),
    *("word-count: 1", "word-count: 2", "contains: eav", "not-contains: eav", "icontains: WEAV"),
    *('contains-any: x, "b,c",,eav', "contains-all: W, z", "starts-with: We", "regex: ^W.*g$"),
    *("levenshtein(2): Waving", "is-json", "fn: output.length > 99", "equals: contains: a"),
]


def test_a_csv_files_graders_still_apply_after_convert():
    with open("theirs.csv", "w", newline="") as file:
        header = ["question", "__expected", "__expected2", "__metric", "__metadata:tags[]"]
        rows = [["Weaving", cell, "contains: W", "m", r"a, b\,c"] for cell in CELLS]
        csv.writer(file).writerows([header, *rows])
    gs.convert("theirs.csv", "tests.yaml", to_layout="promptfoo")
    theirs, ours = run("theirs.csv"), run("tests.yaml")
    assert [r["success"] for r in ours] == [r["success"] for r in theirs]
    assert {True, False} == {r["success"] for r in ours}
    assert [r["testCase"]["assert"] for r in ours] == [r["testCase"]["assert"] for r in theirs]
    assert ours[0]["testCase"]["metadata"]["tags"] == theirs[0]["testCase"]["metadata"]["tags"]
    assert gs.load("tests.yaml") == gs.load("theirs.csv")


def test_every_kind_of_grader_is_known():
    entry = json.dumps((PACKAGE / "dist/src/index.js").as_uri())
    script = f"import({entry}).then(m => console.log(m.BaseAssertionTypesSchema.options.join(' ')))"
    theirs = node("-e", script).stdout.decode().split()
    assert sorted(theirs) == sorted(GRADERS)
    assert [graders({"__expected": f"{kind}: a"})[0]["type"] for kind in theirs] == theirs


def test_a_list_of_inputs_and_a_template_answer_are_read_as_promptfoo_runs_them():
    tests = [
        {
            "vars": {"question": ["a", "b"], "truth": "b"},
            "assert": [{"type": "equals", "value": "{{ truth }}"}],
        }
    ]
    goldens = gs.loads(json.dumps(tests), format="json")
    ran = [(result["response"]["output"], result["success"]) for result in run(tests)]
    assert [(golden.input, golden.input == golden.expected_output) for golden in goldens] == ran
    assert [result["success"] for result in run(saved(goldens))] == [False, True]
