"""What a type checker sees: the docs' examples and the public names, in one run of strict mypy."""

import subprocess
import sys
from typing import get_args

from goldenspec.core import FormatName
from goldenspec.formats import COMPRESSIONS, FORMATS
from pages import MANUAL, page
from support import ROOT


def write_examples(folder):
    """A module for each page, with each line of Python where the page has it."""
    for path in MANUAL:
        text = page(path)
        if "```python\n" in text:
            code, end = "", 0
            for block in text.blocks("python"):
                start = text.index(block, end)
                code += "\n" * text.count("\n", end, start) + block
                end = start + len(block)
            (folder / f"page_{path.stem.replace('-', '_')}.py").write_text(code, encoding="utf-8")


def test_the_examples_and_the_public_names_pass_strict_mypy(tmp_path):
    write_examples(tmp_path)
    examples = sorted(tmp_path.glob("page_*.py"))
    assert {"page_tutorial.py", "page_library.py"} < {path.name for path in examples}
    command = [sys.executable, "-m", "mypy", "--strict", "tests/public_types.py", *examples]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_literal_of_formats_has_every_name_that_a_format_goes_by():
    names = {name: f for f in FORMATS.values() for name in (f.name, *f.other_extensions)}
    packed = {f"{name}.{end}" for name, f in names.items() if f.is_text for end in COMPRESSIONS}
    assert set(get_args(FormatName)) == {*names, *packed}
