"""YAML: whatever a JSON file can hold, or several documents.

A file is read in four steps: `source` gives the parser's events, `nodes` makes trees of them,
`document` finds the records among those, and `records` gives their values and lines.
"""

from typing import IO

from goldenspec.formats.editor import Editor, Outline
from goldenspec.formats.yaml.document import read
from goldenspec.formats.yaml.writer import write

__all__ = ["open_editor", "read", "write"]


def open_editor(text: IO[bytes], outline: Outline) -> Editor:
    from goldenspec.formats.yaml.editor import YamlEditor  # loading a file does without it

    return YamlEditor(text, outline)
