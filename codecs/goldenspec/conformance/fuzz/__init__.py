"""Looks for inputs that an adapter treats differently from goldenspec.

`edges` has the texts and numbers that programs get wrong, `records` puts them into the fields, and
`files` lays the records out and damages the result. `oracle` knows which replies the SPEC allows,
and `search` asks the adapter and shrinks each difference.
"""

from goldenspec.problems import needs_extra

with needs_extra("hypothesis"):
    from goldenspec.conformance.fuzz.search import Search

__all__ = ["Search"]
