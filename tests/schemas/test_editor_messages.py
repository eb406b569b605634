"""VS Code's JSON language service underlines a mistake, names it, and underlines nothing else.

In each document, « and » enclose what should be underlined.
"""

import json
import subprocess

import pytest

from support import NODE_FOLDER, require_node


def question(fields):
    return f'{{"input": "Hi", {fields}}}'


def conversation(fields):
    return f'{{"scenario": "Refund", {fields}}}'


def persona(fields):
    return conversation(f'"persona": {{"characteristics": "Curt", {fields}}}')


def in_either_kind(fields, message):
    return [(question(fields), message), (conversation(fields), message)]


MISTAKES = [
    (conversation('"turns": [{"role": «"bot"», "content": ""}]'), '"user", "assistant"'),
    (conversation('"turns": [«{»"role": "user"}]'), 'Missing property "content"'),
    (conversation('"turns": [{"role": "user", "content": «["Hi"]»}]'), 'Expected "string"'),
    (conversation('"turns": [«"Hi"»]'), 'Expected "object"'),
    (conversation('"turns": «"Hi"»'), "array"),
    (conversation('"turns": «{}»'), "array"),
    (conversation('"persona": «"Curt"»'), "object"),
    (conversation('«"persona"»: {"name": "Al"}'), 'Missing property "characteristics"'),
    (persona('"muted": «"yes"»'), "boolean"),
    (persona('"background_noise": {"audio": "a", "volume": «30»}'), "maximum of 1"),
    (persona('"interruption_behavior": {"every": «0»}'), "minimum of 1"),
    (persona('"interruption_behavior": {"every": «[1]»}'), "Expected 2 or more"),
    ('{"scenario": «""»}', "minimum length of 1"),
    ('{"scenario": «7»}', 'Expected "string"'),
    ('«{»"turns": []}', 'Missing property "scenario"'),
    ('«{»"expected_outcome": "Paid"}', 'Missing property "scenario"'),
    ('«{»"expected_output": "2%"}', 'Missing property "input"'),
    ('{"input": «7»}', 'Expected "string"'),
    ('«"Hi"»', 'Expected "object"'),
    (question('"expected_output": «42»'), "string"),
    (question('"token_cost": «"0.5"»'), "number"),
    (question('"input_token_count": «1.5»'), "integer"),
    (question('"retrieval_context": [«{»"source": "a"}]'), 'Missing property "context"'),
    (question('"retrieval_context": [«{»}]'), 'Missing property "context"'),
    (question('"retrieval_context": [{"context": «7»}]'), 'Expected "string"'),
    *in_either_kind('"id": «1»', "string"),
    *in_either_kind('"context": ["a", «7»]', 'Expected "string"'),
    *in_either_kind('"expected_tools": «"search"»', "array"),
    *in_either_kind('"expected_tools": [«"search"»]', 'Expected "object"'),
    *in_either_kind('"expected_tools": [{"name": "a", "type": «"function"»}]', '"FUNCTION"'),
    *in_either_kind('"additional_metadata": «[]»', "object"),
    *in_either_kind('"custom_column_key_values": {"a": «1»}', 'Expected "string"'),
    *in_either_kind('"expected_labels": {"a": «true»}', 'Expected "string"'),
    *in_either_kind('"expected_labels": {"a": [«1»]}', 'Expected "string"'),
]
CAMEL_CASE = [
    (question('«"expectedOutput"»: "a"'), '"expected_output"'),
    (conversation('«"expectedOutcome"»: "a"'), '"expected_outcome"'),
    (conversation('"turns": [{"role": "user", "content": "", «"userId"»: "a"}]'), '"user_id"'),
    (persona('«"speaksFirst"»: true'), '"speaks_first"'),
    *in_either_kind('"expectations": {«"evalMode"»: "llm"}', '"eval_mode"'),
]
UNKNOWN_KEYS = [
    *(record for record, _ in CAMEL_CASE),
    question('«"expected_ouput"»: "a"'),
    question('«"expected_outcome"»: "a"'),
    conversation('«"expected_output"»: "a"'),
    conversation('«"messages"»: []'),
]
CASES = {
    "dataset": [*MISTAKES, *CAMEL_CASE, (question('"retrieval_context": [«7»]'), "string")],
    "canonical-dataset": [
        *MISTAKES,
        *((record, "is not allowed") for record in UNKNOWN_KEYS),
        *in_either_kind('"name": «null»', 'Expected "string"'),
        *in_either_kind('"context": «"a|b"»', 'Expected "array"'),
    ],
}


@pytest.mark.parametrize("after_a_good_record", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_each_mistake_is_underlined_and_named(name, after_a_good_record):
    require_node()
    marked = []
    for record, _ in CASES[name]:
        is_multi_turn = any(key in record for key in ("scenario", "turns", "outcome"))
        good = '{"scenario": "a"}' if is_multi_turn and '"input"' not in record else '{"input": ""}'
        marked.append(f"[{good}, {record}]" if after_a_good_record else f"[{record}]")
    documents = [text.replace("«", "").replace("»", "") for text in marked]
    command = ["node", NODE_FOLDER / "mistakes.js", name]
    found = json.loads(subprocess.check_output(command, input=json.dumps(documents).encode()))
    for text, (_, words), problems in zip(marked, CASES[name], found, strict=True):
        start, end = text.index("«"), text.index("»") - 1
        assert [problem[:2] for problem in problems] == [[start, end - start]], (text, problems)
        assert words in problems[0][2], text
