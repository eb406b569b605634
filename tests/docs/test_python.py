"""docs/python.md is true."""

import re
import shutil

import goldenspec as gs
from goldenspec.core.options import ReadKeywords
from pages import page
from support import ROOT

PAGE = page("docs/python.md")


def test_the_examples_run():
    shutil.copytree(ROOT / "examples" / "datasets", "examples/datasets")
    assert PAGE.run_python()["problem"].line == 2


def test_every_public_name_and_reading_option_is_there():
    names = [*gs.__all__, *ReadKeywords.__annotations__]
    assert [name for name in names if not re.search(rf"`{name}\b", PAGE)] == []
