"""The pytest examples and the migration page's code run."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from pages import page
from support import ROOT

PAGE = page("docs/deepeval.md")
EXAMPLES = ROOT / "examples" / "deepeval_pytest"
OUR_IMPORT = "from goldenspec.dropin import EvaluationDataset"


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


def test_the_migration_pages_code_runs(monkeypatch):
    copy_examples()
    monkeypatch.syspath_prepend(Path.cwd())
    assert PAGE.run_python()["golden"].context == ["Dogs travel free."]


def test_the_migration_pages_command_runs():
    copy_examples("examples/deepeval_pytest")
    PAGE.run_commands()
