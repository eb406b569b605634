"""The packed package works in each module system and in Jest, and with DeepEval's real SDK."""

import json
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings

import goldenspec as gs
from goldenspec.strategies import datasets
from pages import page
from support import ROOT

TOOLS = ROOT / "codecs" / "typescript" / "node_modules"
JEST = TOOLS / "jest" / "bin" / "jest.js"
TSC = TOOLS / "typescript" / "bin" / "tsc"
STRICT = ("--strict", "--skipLibCheck", "--target", "es2022")


@pytest.fixture(scope="module")
def project(installed, tmp_path_factory):
    """The installed project, with DeepEval and the files of `project/`."""
    folder = tmp_path_factory.mktemp("project")
    shutil.copytree(installed, folder, symlinks=True, dirs_exist_ok=True)
    shutil.copytree(ROOT / "tests" / "typescript" / "project", folder, dirs_exist_ok=True)
    (folder / "node_modules" / "deepeval").symlink_to(TOOLS / "deepeval")
    return folder


@pytest.fixture(scope="module")
def node(run, project):
    """Runs Node in the project, with no way to reach any host."""
    offline = ROOT / "tests" / "other_tools" / "offline.cjs"
    environment = os.environ | {
        "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
        "NODE_OPTIONS": f'--require "{offline}"',
    }
    return lambda *args, **options: run("node", *args, cwd=project, env=environment, **options)


def test_import_and_require_give_one_library_that_needs_no_other_package(run, installed):
    assert [path.name for path in installed.glob("node_modules/[!.]*")] == ["goldenspec"]
    code = """
        const required = require("goldenspec");
        import("goldenspec").then((imported) => {
          const names = Object.keys(required).filter((name) => imported[name] === required[name]);
          console.log(JSON.stringify([names, Object.keys(required)]));
        });
    """
    # Before 20.19, Node could not require an ES module.
    options = ["--no-experimental-require-module"]
    if "require-module" not in run("node", "--help"):
        options = []
    same, every = json.loads(run("node", *options, "--eval", code, cwd=installed))
    assert same == every and "DatasetError" in same


@pytest.mark.parametrize(("conditions", "folder"), [("node", "cjs"), ("module", "dist")])
def test_both_entries_are_of_one_build(node, conditions, folder):
    code = """
        import { DatasetError } from "goldenspec";
        import { toDeepEval } from "goldenspec/deepeval";
        try { toDeepEval({}); } catch (error) { console.log(error instanceof DatasetError); }
        console.log(import.meta.resolve("goldenspec").split("/").at(-2));
    """
    printed = node(f"--conditions={conditions}", "--input-type=module", "--eval", code)
    assert printed.split() == ["true", folder]


def test_default_jest_runs_the_library_and_the_bridge(node):
    report = json.loads(node(JEST, "--json", "--runInBand"))
    assert report["numPassedTestSuites"] == 2


@pytest.mark.parametrize(
    ("module", "resolution", "endings"),
    [
        ("node16", "node16", ["mts", "cts"]),
        ("esnext", "bundler", ["ts"]),
        ("commonjs", "node10", ["ts"]),
    ],
)
def test_the_types_are_right(node, project, module, resolution, endings):
    files = [shutil.copy(project / "types.ts", project / f"main.{ending}") for ending in endings]
    node(TSC, *STRICT, "--noEmit", "--module", module, "--moduleResolution", resolution, *files)


def test_any_dataset_comes_back_from_deepeval(node):
    texts = []

    @settings(max_examples=150, deadline=None, derandomize=True, phases=[Phase.generate])
    @given(dataset=datasets(max_size=3))
    def gather(dataset):
        texts.extend(gs.dumps([golden], format="jsonl").decode() for golden in dataset)

    gather()
    code = """
        const { parse, stringify } = require("goldenspec");
        const { fromDeepEval, toDeepEval } = require("goldenspec/deepeval");
        const format = "jsonl";
        const results = JSON.parse(fs.readFileSync(0, "utf8")).map((text) => {
          const [golden] = parse(text, { format, onWarning() {} });
          const canBeTestCase = !golden.scenario || golden.turns?.length > 0;
          const objects = [toDeepEval(golden), toDeepEval(golden, { testCase: canBeTestCase })];
          return objects.map((theirs) => stringify([fromDeepEval(theirs)], { format }));
        });
        console.log(JSON.stringify(results));
    """
    assert len(texts) > 100
    assert json.loads(node("--eval", code, input=json.dumps(texts))) == [[t, t] for t in texts]


def test_the_page_of_the_docs_runs(node, project, monkeypatch):
    docs = page("docs/reference/typescript.md")
    monkeypatch.chdir(project)
    monkeypatch.setenv("npm_config_offline", "true")
    docs.run_steps()

    Path("docs.example.js").write_text(docs.block("js"), encoding="utf-8")
    report = node(JEST, "--json", "--testMatch", "**/docs.example.js")
    assert json.loads(report)["numPassedTests"] == 1

    sources = [Path(f"example{index}.mts") for index in range(len(docs.blocks("ts")))]
    for source, code in zip(sources, docs.blocks("ts"), strict=True):
        source.write_text(code, encoding="utf-8")
    node(TSC, *STRICT, "--module", "nodenext", *sources)
    printed = [node(source.with_suffix(".mjs")) for source in sources]
    assert printed == [f"{text}\n" for text in docs.blocks("text")]
