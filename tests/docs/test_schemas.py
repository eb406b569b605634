"""The recipes of docs/reference/schemas.md, run as they are written."""

import json
import subprocess
from pathlib import Path

import pytest

import goldenspec as gs
from goldenspec.schema import SCHEMA_NAMES
from pages import page, shell
from support import NODE_FOLDER, load_schema, require_node

PAGE = page("docs/reference/schemas.md")
VALIDATING = PAGE.section("Validate from a shell")
DEFINITIONS = load_schema("dataset")["$defs"]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    shell(PAGE.block("sh"), folder).check_returncode()
    (folder / ".vscode").mkdir()
    (folder / ".vscode" / "settings.json").write_text(
        PAGE.section("Completion in VS Code").block("json")
    )
    return folder


def test_the_shell_recipe(write):
    VALIDATING.run_commands()
    VALIDATING.run_steps()
    (_, data), (command, _) = VALIDATING.steps()
    assert shell(command).returncode == 1
    write("support.dataset.json", data.replace("customer", "user"))
    assert shell(command).returncode == 0


GENERATING = PAGE.section("Generate goldens with a model")
REPLY = {"goldens": [{"input": "Fees?", "expected_output": "None", "difficulty": "easy"}]}


def test_the_commands_for_structured_output(write):
    GENERATING.run_commands()
    printed = json.loads(Path("reply.schema.json").read_text())
    assert printed == gs.schema_for(gs.Golden, fields="input,expected_output,expected_tools")
    write("reply.json", json.dumps(REPLY))
    shell("goldenspec convert reply.json dataset.jsonl").check_returncode()
    assert [gs.to_dict(golden) for golden in gs.load("dataset.jsonl")] == REPLY["goldens"]


def mocked(http, body, sent):
    """An HTTP client that opens no connection. It answers with `body`, and notes each request."""

    def answer(request):
        sent.append(json.loads(request.content))
        return http.Response(200, json=body)

    return http.Client(transport=http.MockTransport(answer))


def test_the_anthropic_recipe():
    import anthropic
    import httpx2

    names, sent = GENERATING.run_python(), []
    body = {"content": [{"type": "text", "text": json.dumps(REPLY)}]}
    client = anthropic.Anthropic(api_key="none", http_client=mocked(httpx2, body, sent))
    assert names["ask_anthropic"](client, "a-model")[0].difficulty == "easy"
    record = sent[0]["output_config"]["format"]["schema"]["properties"]["goldens"]["items"]
    assert record["required"] == list(REPLY["goldens"][0])


def test_the_gemini_recipe():
    import httpx
    from google import genai

    names, sent = GENERATING.run_python(), []
    body = {"candidates": [{"content": {"parts": [{"text": json.dumps(REPLY)}]}}]}
    options = {"httpx_client": mocked(httpx, body, sent)}
    client = genai.Client(vertexai=False, api_key="none", http_options=options)
    assert names["ask_gemini"](client, "a-model")[0].difficulty == "easy"
    assert sent[0]["generationConfig"]["responseJsonSchema"] == names["schema"]


def test_the_openai_recipe():
    import httpx2
    import openai

    names, sent = GENERATING.run_python(), []
    content = [{"type": "output_text", "text": json.dumps(REPLY)}]
    body = {"output": [{"type": "message", "content": content}]}
    client = openai.OpenAI(api_key="none", http_client=mocked(httpx2, body, sent))
    assert names["ask_openai"](client, "a-model")[0].difficulty == "easy"
    assert sent[0]["text"]["format"]["schema"] == names["schema"]


OPENAPI = PAGE.section("Use a schema in OpenAPI 3.1")
CONVERSATION = {"scenario": "Refund", "turns": [{"role": "user", "content": "Hi"}]}
WRONG_ROLE = {"scenario": "Refund", "turns": [{"role": "customer", "content": "Hi"}]}
QUESTION = {"input": "Fees?", "retrieval_context": ["a", {"context": "b", "source": "c"}]}
WRONG_CHUNK = {"input": "Fees?", "retrieval_context": [{"source": "c"}]}


def api_accepts(method, path, body):
    from openapi_core import OpenAPI
    from openapi_core.testing import MockRequest
    from openapi_core.validation.request.exceptions import InvalidRequestBody

    api = OpenAPI.from_file_path("openapi.yaml")  # this validates the description too
    try:
        api.validate_request(
            MockRequest("http://localhost", method, path, data=json.dumps(body).encode())
        )
    except InvalidRequestBody:
        return False
    return True


def test_the_openapi_recipe(write):
    OPENAPI.run_commands()
    write("openapi.yaml", OPENAPI.block("yaml"))
    for good, bad in [(QUESTION, WRONG_CHUNK), (CONVERSATION, WRONG_ROLE)]:
        assert api_accepts("post", "/dataset/goldens", good)
        assert not api_accepts("post", "/dataset/goldens", bad)
        assert api_accepts("put", "/dataset", [good, good])
        assert not api_accepts("put", "/dataset", [good, bad])
    assert not api_accepts("put", "/dataset", [QUESTION, CONVERSATION])


@pytest.mark.parametrize("name", sorted(set(SCHEMA_NAMES) - {"record", "dataset", "confident-ai"}))
def test_the_other_schemas_work_in_openapi(write, name):
    write("other.schema.json", json.dumps(load_schema(name)))
    write("openapi.yaml", OPENAPI.block("yaml").replace("./dataset", "./other"))
    write("record.schema.json", json.dumps(load_schema("record")))
    bodies = (CONVERSATION, WRONG_ROLE) if "conversational" in name else (QUESTION, WRONG_CHUNK)
    good, bad = ([body] if "dataset" in name else body for body in bodies)
    assert api_accepts("put", "/dataset", good)
    assert not api_accepts("put", "/dataset", bad)


def test_strategies_recipe():
    PAGE.section("Generate test data").run_python()["test_records_survive_my_store"]()


@pytest.fixture
def editor(workspace):
    require_node()

    def ask(text, name="support.dataset.json"):
        command = ["node", NODE_FOLDER / "editor.js", name, text]
        return json.loads(subprocess.check_output(command, cwd=workspace))

    return ask


@pytest.mark.parametrize(
    ("text", "definition", "difference"),
    [
        ("[{^}]", "golden", {"scenario"}),
        ('[{"scenario": "Refund", ^}]', "conversational-golden", {"scenario"}),
        ('[{"scenario": "Refund", "turns": [{^}]}]', "turn", set()),
        ('[{"scenario": "Refund", "persona": {^}}]', "persona", set()),
        ('[{"input": "Hi", "expected_tools": [{^}]}]', "tool-call", set()),
        ('[{"input": "Hi", "retrieval_context": [{^}]}]', "sourced-chunk", set()),
    ],
)
def test_editor_completes_the_fields_of_the_object(editor, text, definition, difference):
    offered = set(editor(text)["completions"])
    assert offered == DEFINITIONS[definition]["properties"].keys() ^ difference


def test_editor_completes_listed_words(editor):
    offered = editor('[{"scenario": "Refund", "turns": [{"role": ^}]}]')["completions"]
    assert offered == ['"user"', '"assistant"']


@pytest.mark.parametrize("field", ["expected_output", "retrieval_context", "expectations"])
def test_editor_shows_a_description(editor, field):
    hover = editor(f'[{{"input": "Hi", "^{field}": null}}]')["hover"]
    assert DEFINITIONS["golden"]["properties"][field]["description"] in hover


@pytest.mark.parametrize(
    ("name", "underlined"),
    [("support.dataset.json", ["7"]), (".dataset.json", ["7"]), ("other.json", [])],
)
def test_editor_underlines_a_mistake_in_matching_files(editor, name, underlined):
    assert editor('^[{"input": "Hi", "context": ["a", 7]}]', name)["underlined"] == underlined


@pytest.mark.parametrize("wrong", [WRONG_ROLE, {"input": "", "expectedOutput": ""}, {"turns": []}])
def test_editor_gives_the_messages_that_are_shown(editor, wrong):
    [message] = editor(f"^{json.dumps([wrong])}")["messages"]
    assert f"| {message} |" in PAGE.section("Completion in VS Code")
