"""YAML: whatever a JSON file can hold, or several documents.

A file is read in four steps: `source` gives the parser's events, `nodes` makes trees of them,
`document` finds the records among those, and `records` gives their values and lines.
"""

from goldenspec.formats.yaml.document import outside_data, read
from goldenspec.formats.yaml.writer import write

__all__ = ["outside_data", "read", "write"]
