"""The TypeScript package passes both levels, and works once it is installed."""

import json
import os
import re
import sys

from support import ROOT, require_node

SOURCE = ROOT / "codecs" / "typescript"
CONFORMANCE = (sys.executable, "-m", "goldenspec", "conformance")


def test_the_generated_files_are_current(run):
    require_node(SOURCE)
    run("node", "scripts/generate.js", "--check", cwd=SOURCE)


def test_it_passes_both_levels(run, package):
    options = ("--batch", "--output", "json")
    report = json.loads(run(*CONFORMANCE, "run", *options, "--", "node", package / "adapter.js"))
    assert report["passed"] == report["total"] > 0


def test_the_adapter_answers_one_case(run, package):
    reply = run("node", package / "adapter.js", "read", "csv", input="input\nHi\n")
    assert json.loads(reply)["records"] == [{"input": "Hi"}]


def test_its_own_tests_run_an_exported_suite(run, package, tmp_path):
    suite = tmp_path / "suite"
    run(*CONFORMANCE, "export", suite)
    environment = {**os.environ, "GOLDENSPEC_SUITE": str(suite)}
    output = run("npm", "test", cwd=package, env=environment)
    cases = list((suite / "conformance").rglob("*.case.json"))
    assert int(re.search(r"^\S+ pass (\d+)", output, re.MULTILINE)[1]) > len(cases) > 0


def test_the_readme_runs_in_a_strict_project_that_installed_it(run, package, tmp_path):
    readme = (package / "README.md").read_text(encoding="utf-8")
    code, printed = re.search(r"```ts\n(.*?)```\n```text\n(.*?)```", readme, re.DOTALL).groups()
    misuse = "// @ts-expect-error\nexport const wrong: Golden = { input: 'a', context: [1] };\n"
    (tmp_path / "main.ts").write_text(code + misuse, encoding="utf-8")
    (tmp_path / "package.json").write_text('{"type": "module"}')

    run("npm", "pack", "--pack-destination", tmp_path, cwd=package)
    [archive] = tmp_path.glob("goldenspec-*.tgz")
    run("npm", "install", "--offline", "--no-audit", archive, cwd=tmp_path)
    options = ("--strict", "--module", "nodenext", "--target", "es2022")
    run(package / "node_modules" / ".bin" / "tsc", *options, "main.ts", cwd=tmp_path)
    assert run("node", "main.js", cwd=tmp_path) == printed
