"""What the commands share: a dataset, and the rules of identity, overwriting and editing.

Nothing is imported here, so that a command loads only what it uses.
"""

__all__ = [
    "duplicates",
    "editing",
    "fields",
    "fingerprint",
    "identity",
    "index",
    "overwriting",
    "rewriting",
    "select",
    "sources",
]
