"""What the commands do with files in other layouts, and with files that are no datasets."""

import gzip
import json

import pytest

RAGAS = '{"user_input": "a", "reference": "b"}\n'
NOTE = "a.jsonl: read as ragas: user_input -> input, reference -> expected_output"
DATASETS = {
    "promptfooconfig.yaml": "prompts: [p]\ntests:\n- vars: {t: a}\n  assert:\n  - type: is-json\n",
    "adk.json": '{"eval_set_id": "s", "eval_cases": [{"eval_id": "1", "conversation": '
    '[{"user_content": {"parts": [{"text": "a"}], "role": "user"}}]}]}',
    "cases.yaml": "cases:\n- inputs: a\n  expected_output: b\n",
    "questions.yaml": "- question: a\n",
    "prompts.yml": "- prompt: a\n  ideal: b\n",
    "chats.yaml": "- messages:\n  - role: user\n    content: a\n",
    "ours.yaml": "- input: a\n",
    "one.yaml": "input: a\nexpected_output: b\n",
    "broken.yaml": "- input: [a\n",
    "broken.json": '{"data": [{"question": "a"',
}
OTHERS = {
    "workflow.yml": "on:\n  workflow_dispatch:\n    inputs:\n      a: {}\njobs:\n  b: {}\n",
    "action.yml": "name: a\ninputs:\n  b: {default: c}\noutputs:\n  d: {value: e}\n",
    "compose.yaml": "services:\n  web:\n    image: a\n",
    "playbook.yaml": "- hosts: all\n  vars: {a: b}\n  tasks:\n  - assert: {that: a}\n",
    "hooks.yaml": "- id: a\n  name: b\n- id: c\n  name: d\n",
    "chart.yaml": "{{- if .Values.a }}\nkind: Job\nquery: {{ .Values.q }}\n{{- end }}\n",
    "stack.yaml": "Resources:\n  A: !Ref B\n",
    "objects.yaml": "kind: A\n---\nkind: B\n",
    "model.yaml": "model: m\nprompt: Be brief\noutput: out/\n",
    "agent.yaml": "model: m\nmessages:\n- role: user\n  content: a\n",
    "search.json": '{"query": "a", "target": "prod"}',
    "panels.json": '{"panels": [{"query": "a"}, {"query": "b"}]}',
    "empty.yaml": "",
}


@pytest.mark.parametrize("name", [*DATASETS, *OTHERS])
def test_a_hook_tells_datasets_from_other_files(run, write, name):
    write(name, (DATASETS | OTHERS)[name])
    checked = json.loads(run(f"validate {name} --only-datasets --output json").stdout)["files"]
    assert checked == [name] * (name in DATASETS)


@pytest.mark.parametrize(
    "command", ["stats a.jsonl", "diff a.jsonl a.jsonl", "convert a.jsonl b.csv --drop-duplicates"]
)
def test_a_command_says_once_how_it_read_a_file(run, write, command):
    write("a.jsonl", RAGAS)
    assert run(command).stderr.splitlines().count(NOTE) == 1


def test_convert_says_which_option_uses_an_answer(run, write):
    write("a.jsonl", '{"input": "a", "target": "b"}')
    assert "--map expected_output=target" in run("convert a.jsonl b.csv").stderr


def test_validate_warns_instead(run, write):
    write("a.jsonl", RAGAS)
    result = run("validate a.jsonl --ignore few-goldens --strict")
    assert (result.exit_code, "read as" in result.stderr) == (1, False)
    assert "warning[other-layout]" in result.stdout


def test_the_layout_is_an_option_and_a_setting(run, write):
    write("a.jsonl", RAGAS)
    write("pyproject.toml", '[tool.goldenspec]\nlayout = "goldenspec"')
    assert [run(f"stats a.jsonl {o}").exit_code for o in ("", "--layout ragas")] == [1, 0]
    write("pyproject.toml", '[tool.goldenspec]\nlayout = "nobody"')
    assert "pyproject.toml" in run("stats a.jsonl").stderr


def test_a_table_with_no_header_row(run):
    result = run("convert - - --from csv --to jsonl --header 'input, name'", "a,b\n")
    assert json.loads(result.stdout) == {"input": "a", "name": "b"}


def test_convert_writes_for_another_tool(run):
    result = run("convert - - --from csv --to jsonl --to-layout ragas", "input\na\n")
    assert json.loads(result.stdout)["user_input"] == "a"


def test_fmt_leaves_another_tool_s_file(run, write):
    path = write("a.jsonl", RAGAS)
    named = run("fmt a.jsonl")
    assert (named.exit_code, "in the ragas layout" in named.stderr) == (1, True)
    for arguments in (".", "a.jsonl --only-datasets", "--check ."):
        found = run(f"fmt {arguments}")
        assert (found.exit_code, found.stdout) == (0, "1 file left in another layout.\n")
    assert path.read_text() == RAGAS


@pytest.mark.parametrize("command", ["convert - - --to jsonl.gz", "fmt -"])
def test_compressed_pipes(run, command):
    result = run(f"{command} --from jsonl.gz", gzip.compress(b'{"input": "a"}'))
    assert gzip.decompress(result.stdout_bytes) == b'{"input":"a"}\n'
