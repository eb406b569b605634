"""The recipes of docs/schemas.md, run as they are written."""

import json
import subprocess

import pytest

from pages import page, shell
from support import NODE_FOLDER, load_schema, require_node

PAGE = page("docs/schemas.md")
VALIDATING = PAGE.section("Validate with a JSON Schema")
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


def test_the_node_recipe(write, tmp_path):
    require_node()
    VALIDATING.run_commands()
    (tmp_path / "node_modules").symlink_to(NODE_FOLDER / "node_modules")
    write("validate.mjs", VALIDATING.block("js"))
    (_, data), _ = VALIDATING.steps()
    write("support.dataset.json", data)
    result = shell("node validate.mjs")
    assert (result.stdout.split()[0], result.returncode) == ("/0/turns/0/role", 1)
    write("support.dataset.json", data.replace("customer", "user"))
    assert shell("node validate.mjs").returncode == 0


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
