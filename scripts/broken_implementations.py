"""Test the conformance suite: give the TypeScript package one bug at a time, and expect a failure.

The bugs are in broken_implementations.toml. Arguments name the ones to run; the default is all.
It needs Node, and `npm install` in codecs/typescript. The exit status is 1 if a bug survives.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from os import cpu_count
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).resolve().parent.parent / "codecs" / "typescript"

# Compiles a JSON array of sources. Types go unchecked, since a bug may leave an import unused.
COMPILER = """
const ts = require("typescript");
const compilerOptions = { target: "ES2022", module: "ES2022", verbatimModuleSyntax: true };
const sources = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(sources.map((source) => ts.transpile(source, compilerOptions))));
"""


@dataclass(frozen=True)
class Variant:
    name: str
    bug: str
    file: str
    old: str
    new: str

    def source(self) -> str:
        """The text of the file, with the bug in it."""
        text = (PACKAGE / "src" / self.file).read_text(encoding="utf-8")
        if (count := text.count(self.old)) != 1:
            raise ValueError(f"{self.name}: {self.old!r} occurs {count} times in {self.file}")
        return text.replace(self.old, self.new)


def load_variants() -> dict[str, Variant]:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: Variant(name, **table) for name, table in tables.items()}


def compile_sources(sources: list[str]) -> list[str]:
    command = ["node", "--input-type=commonjs", "--eval", COMPILER]
    output = subprocess.check_output(command, input=json.dumps(sources).encode(), cwd=PACKAGE)
    scripts: list[str] = json.loads(output)
    return scripts


def build(folder: Path, variants: list[Variant]) -> None:
    """Make a package named `unbroken` in the folder, and one named after each variant."""
    files = [path.relative_to(PACKAGE / "src") for path in (PACKAGE / "src").rglob("*.ts")]
    sources = [(PACKAGE / "src" / file).read_text(encoding="utf-8") for file in files]
    scripts = compile_sources(sources + [variant.source() for variant in variants])

    def write(package: str, file: Path, script: str) -> None:
        path = folder / package / "dist" / file.with_suffix(".js")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(script, encoding="utf-8")

    for file, script in zip(files, scripts[: len(files)], strict=True):
        write("unbroken", file, script)
    for name in ("package.json", "adapter.js", "reply.js"):
        shutil.copy(PACKAGE / name, folder / "unbroken")
    for variant, script in zip(variants, scripts[len(files) :], strict=True):
        shutil.copytree(folder / "unbroken", folder / variant.name)
        write(variant.name, Path(variant.file), script)


def run_suite(package: Path) -> dict[str, Any]:
    """The report of the core cases, up to the first that fails."""
    command = [sys.executable, "-m", "goldenspec", "conformance", "run", "--level", "core"]
    command += ["--batch", "--fail-fast", "--jobs", "1", "--output", "json"]
    command += ["--", "node", str(package / "adapter.js")]
    report: dict[str, Any] = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)
    return report


def judge(report: dict[str, Any]) -> tuple[bool, str]:
    """Whether the suite caught the bug, and how."""
    failure = next((result for result in report["results"] if result["failed"]), None)
    if failure is None:
        return False, "SURVIVED"
    if failure["outcome"] == "crashed" and not report["passed"]:
        return False, f"CRASHED AT ONCE, so it does not count: {failure['output']}"
    return True, f"{failure['id']} ({failure['outcome']})"


def main(names: list[str]) -> int:
    known = load_variants()
    variants = [known[name] for name in names or known]
    with tempfile.TemporaryDirectory() as temporary, ThreadPoolExecutor(cpu_count()) as pool:
        folder = Path(temporary)
        build(folder, variants)
        unbroken = run_suite(folder / "unbroken")
        if unbroken["passed"] != unbroken["total"]:
            sys.exit(f"The unbroken package does not pass every case: {judge(unbroken)[1]}")
        caught = 0
        reports = pool.map(run_suite, [folder / variant.name for variant in variants])
        for variant, (is_caught, how) in zip(variants, map(judge, reports), strict=True):
            print(f"{variant.name:32} {how}", flush=True)
            caught += is_caught
    print(f"{unbroken['total']} core cases caught {caught} of {len(variants)} bugs")
    return int(caught < len(variants))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
