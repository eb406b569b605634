import gzip
import json

import pytest

import goldenspec as gs

ONE = '{"input": "a"}\n'
QUIET = "--ignore few-goldens"


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("good.jsonl", 0),
        ("good.jsonl --strict", 1),
        (f"good.jsonl --strict {QUIET}", 0),
        ("good.jsonl --require expected_output", 1),
        ("good.jsonl bad.jsonl", 1),
        ("bad.jsonl missing.jsonl", 2),
        ("notes.txt", 2),
        ("notes.txt --from jsonl", 0),
        ("-", 2),
        ("- - --from jsonl", 2),
        ("empty", 2),
        ("good.jsonl --ignore nonsense", 2),
        ("good.jsonl --require expected_ouput", 2),
        ("good.jsonl --schema missing.json", 2),
        ("good.jsonl --schema empty/broken.txt", 2),
        ("good.jsonl --map answer=a", 2),
    ],
)
def test_exit_status(run, write, arguments, status):
    write("good.jsonl", ONE)
    write("notes.txt", ONE)
    write("bad.jsonl", '{"input": "a", "input": "b"}')
    write("empty/broken.txt", "{")
    assert run(f"validate {arguments}", ONE).exit_code == status


def test_json_has_every_field_and_goes_on_past_a_missing_file(run, write):
    write("a.jsonl", "{}")
    problems = json.loads(run("validate missing.csv a.jsonl --output json").stdout)["problems"]
    assert [p["code"] for p in problems] == ["unreadable", "missing-field"]
    assert all(tuple(p) == gs.Problem.__struct_fields__ for p in problems)


def test_github_annotations(run, write, monkeypatch, tmp_path):
    write("sub/a,b.jsonl", '{"input": "a", "expectations": {"eval_mode": "5%0A\\n::error::x"}}')
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    monkeypatch.chdir("sub")
    line, total = run("validate a,b.jsonl --output github").stdout.splitlines()
    assert total == "::notice title=goldenspec::1 error in 1 file."
    assert line.startswith("::error file=sub/a%2Cb.jsonl,line=1,title=goldenspec invalid-value::")
    assert r'"5%250A\n::error::x"' in line


def pointed_at(output):
    text, pointer = output.splitlines()[1:3]
    assert len(text) <= 100
    return text[pointer.index("^") : len(pointer)]


BAD = '"name": true}'


@pytest.mark.parametrize(
    ("name", "content", "options", "marked"),
    [
        ("a.jsonl", '\ufeff{"input": "é", ' + BAD, "", "true"),
        ("a.jsonl", ONE + "\r\n\r" + '{"input": "\t", ' + BAD, "", "\\t"),
        ("a.jsonl.gz", gzip.compress(b'{"input": "a", ' + BAD.encode()), "", "true"),
        ("a.json", '[{"input": "' + "long " * 200_000 + '", ' + BAD + "]", "", "true"),
        ("a.jsonl", "\n" * 600_000 + '{"input": "a", ' + BAD, "", "true"),
        ("a.csv", "input,token_cost,name\nb,a;b,c\n", "", "a;b"),
        ("a.csv", "input,token_cost\né,dear\n".encode("utf-16"), "--encoding utf-16", "dear"),
        ("a.csv", b"input\nCaf\xe9!\n", "", "\\xe9"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_the_pointer(run, write, name, content, options, marked):
    write(name, content)
    assert pointed_at(run(f"validate {name} {options}").stdout) == marked


def test_the_pointer_allows_for_wide_characters(run):
    output = run("validate - --from jsonl", '{"input": "日本語", ' + BAD).stdout
    text, pointer = output.splitlines()[1:3]
    assert pointer.index("^") == text.index("true") + 3


def files_checked(run, arguments):
    return json.loads(run(f"validate {arguments} --output json").stdout)["files"]


def test_a_folder_gives_its_datasets(run, write):
    datasets = {
        ".dataset.json": '[{"input": "a"}]',
        "broken.json": '{"goldens": [{"input": "a"',
        "emptied.json": "",
        "wrapped.json": '{"goldens": [{"input": "a"}]}',
        "evals/a.csv": "question\na\n",
        "evals/b.jsonl.gz": gzip.compress(ONE.encode()),
    }
    others = {
        "package.json": '{"name": "x", "contributors": [{"name": "a"}]}',
        "tsconfig.json": '// comment\n{"compilerOptions": {}}',
        "bundler.json": '{"input": "src/main.js", "output": "dist"}',
        "team.schema.json": '{"properties": {"input": {}}}',
        "words.json": '["a"]',
        "~$book.xlsx": "",
        "README.md": "",
        "env/pyvenv.cfg": "",
        **{f"{folder}/a.jsonl": ONE for folder in (".git", ".venv", "env", "node_modules")},
    }
    for name, content in (datasets | others).items():
        write(name, content)
    assert files_checked(run, ". evals") == list(datasets)
    assert "Skipped 5 files" in run("validate .").stdout
    assert files_checked(run, "package.json") == ["package.json"]
    assert run("validate package.json README.md --only-datasets").exit_code == 0


def test_settings(run, write, monkeypatch):
    write("evals/a.csv", "question,answer\nq,\n")
    write("evals/old/b.csv", "nonsense\n")
    write("team.json", '{"required": ["name"]}')
    write(
        "pyproject.toml",
        """[tool.goldenspec]
        map = { input = "question", expected_output = "answer" }
        require = ["expected_output"]
        ignore = ["few-goldens"]
        schema = "team.json"
        exclude = ["evals/old"]
        """,
    )
    monkeypatch.chdir("evals")

    def codes(arguments):
        report = json.loads(run(f"validate {arguments} --output json").stdout)
        return {problem["code"] for problem in report["problems"]}

    assert codes(".") == {"required", "schema"}
    assert codes("a.csv --no-settings") == {"other-layout", "few-goldens"}


@pytest.mark.parametrize("table", ["requires = []", 'strict = "yes"', "ignore = ['x']", "= ="])
def test_wrong_settings_are_named(run, write, table):
    write("a.jsonl", ONE)
    write("pyproject.toml", f"[tool.goldenspec]\n{table}")
    result = run("validate a.jsonl")
    assert (result.exit_code, "pyproject.toml" in result.stderr) == (2, True)
