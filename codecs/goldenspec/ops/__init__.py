"""The work behind each command. Nothing is imported here, so that a command loads only its own."""

__all__ = [
    "arrow",
    "convert",
    "diff",
    "explain",
    "fmt",
    "init",
    "merge",
    "show",
    "split",
    "stats",
    "update",
]
