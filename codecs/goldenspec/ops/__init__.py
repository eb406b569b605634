"""Operations on whole datasets, a module each, and the helpers that lints and commands share.

Nothing is imported here, so that a command loads only the operation that it runs.
"""

__all__ = [
    "arrow",
    "convert",
    "diff",
    "duplicates",
    "fields",
    "fingerprint",
    "fmt",
    "init",
    "merge",
    "paths",
    "select",
    "show",
    "sources",
    "split",
    "stats",
    "update",
]
