"""YAML: whatever a JSON file can hold, or several documents.

A file is read in four steps: `source` gives the parser's events, `nodes` makes trees of them,
`document` finds the records among those, and `records` gives their values and lines.
"""

from goldenspec.formats.yaml.document import read
from goldenspec.formats.yaml.editor import YamlEditor as open_editor
from goldenspec.formats.yaml.writer import write

__all__ = ["open_editor", "read", "write"]
