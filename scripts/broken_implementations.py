"""Test the conformance suite: give the TypeScript package one bug at a time, and expect a failure.

The bugs are in broken_implementations.toml.
It needs Node, and `npm install` in codecs/typescript. The exit status is 1 if a bug survives.
"""

import argparse
import json
import re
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
BUGS = Path(__file__).with_suffix(".toml")
SURVIVED = "SURVIVED"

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
    level: str = "core"

    def source(self) -> str:
        """The text of the file, with the bug in it."""
        text = (PACKAGE / "src" / self.file).read_text(encoding="utf-8")
        if (count := text.count(self.old)) != 1:
            raise ValueError(f"{self.name}: {self.old!r} occurs {count} times in {self.file}")
        return text.replace(self.old, self.new)


def load_variants(file: Path = BUGS) -> dict[str, Variant]:
    tables = tomllib.loads(file.read_text(encoding="utf-8"))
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


def conformance(package: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    """Runs a conformance command on the package, up to the first failure."""
    command = [sys.executable, "-m", "goldenspec", "conformance", *arguments]
    command += ["--batch", "--fail-fast", "--", "node", str(package / "adapter.js")]
    return subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8")


def run_cases(package: Path, level: str) -> tuple[bool, str]:
    levels = ["--level=core", f"--level={level}"]
    return judge(
        json.loads(conformance(package, "run", *levels, "--jobs=1", "--output=json").stdout)
    )


def judge(report: dict[str, Any]) -> tuple[bool, str]:
    """Whether the cases caught the bug, and how."""
    failure = next((result for result in report["results"] if result["failed"]), None)
    if failure is None:
        return False, SURVIVED
    if failure["outcome"] == "crashed" and not report["passed"]:
        return False, f"CRASHED AT ONCE, so it does not count: {failure['output']}"
    return True, f"{failure['id']} ({failure['outcome']})"


def run_fuzzer(package: Path, level: str, examples: int, seed: int) -> tuple[bool, str]:
    """Whether the fuzzer caught the bug, and how."""
    done = conformance(
        package, "fuzz", f"--level={level}", f"--examples={examples}", f"--seed={seed}"
    )
    counts = re.search(r"^(\S+) examples, \S+ compared, (\d+) different\n\Z", done.stdout, re.M)
    if counts is None:
        sys.exit(f"The fuzzer failed on {package.name}")
    return (True, f"the fuzzer, at example {counts[1]}") if done.returncode else (False, SURVIVED)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the bugs to run; by default, all")
    parser.add_argument("--bugs", type=Path, default=BUGS, help="another file of bugs")
    parser.add_argument(
        "--fuzz", type=int, metavar="EXAMPLES", help="use the fuzzer, not the cases"
    )
    parser.add_argument("--seed", type=int, default=1, help="the fuzzer's seed")
    options = parser.parse_args()

    def hunt(package: Path, level: str) -> tuple[bool, str]:
        if options.fuzz:
            return run_fuzzer(package, level, options.fuzz, options.seed)
        return run_cases(package, level)

    known = load_variants(options.bugs)
    variants = [known[name] for name in options.names or known]
    with tempfile.TemporaryDirectory() as temporary, ThreadPoolExecutor(cpu_count()) as pool:
        folder = Path(temporary)
        build(folder, variants)
        # The fuzzer gives every package the same examples, so what it then finds is the bug.
        for level in {variant.level for variant in variants}:
            if (how := hunt(folder / "unbroken", level)[1]) != SURVIVED:
                sys.exit(f"The unbroken package fails: {how}")
        caught = 0
        verdicts = pool.map(lambda variant: hunt(folder / variant.name, variant.level), variants)
        for variant, (is_caught, how) in zip(variants, verdicts, strict=True):
            print(f"{variant.name:40} {how}", flush=True)
            caught += is_caught
    print(f"Caught {caught} of {len(variants)} bugs")
    return int(caught < len(variants))


if __name__ == "__main__":
    sys.exit(main())
