"""The pytest examples and docs/reference/deepeval.md run."""

import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

from pages import page
from support import ROOT

PAGE = page("docs/reference/deepeval.md")
EXAMPLES = ROOT / "examples" / "deepeval_pytest"
OUR_IMPORT = "from goldenspec.dropin import EvaluationDataset"

# The folder tests/deepeval cannot be imported, because DeepEval has that name.
offline = runpy.run_path(ROOT / "tests/deepeval/conftest.py")["offline"]


def copy_examples(folder="."):
    shutil.copytree(
        EXAMPLES, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*", "__*")
    )


def test_the_examples_pass_with_either_import_and_fail_on_a_wrong_answer():
    copy_examples()
    for path in list(Path().glob("test_*.py")):
        source = path.read_text()
        assert source.count("goldenspec") == source.count(OUR_IMPORT) == 1
        path.with_stem(f"{path.stem}_before").write_text(
            source.replace("goldenspec.dropin", "deepeval.dataset")
        )
    wrong = Path("test_goldens.py").read_text().replace("actual_output=reply", 'actual_output="7"')
    Path("test_wrong.py").write_text(wrong)
    result = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True)
    assert re.search(r"\b2 failed, 12 passed", result.stdout), result.stdout
    assert result.stdout.count("FAILED test_wrong.py") == 2


def test_the_conversion_example():
    assert PAGE.section("Convert objects").run_python()["test_case"].actual_output == "Hello"


def test_the_command_runs():
    copy_examples("examples/deepeval_pytest")
    PAGE.section("The drop-in class").run_commands()
