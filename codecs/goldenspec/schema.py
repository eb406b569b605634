"""The JSON Schemas that are installed with the package."""

from importlib.resources import files

SCHEMA_NAMES = (
    "golden",
    "conversational-golden",
    "record",
    "dataset",
    "canonical-golden",
    "canonical-conversational-golden",
    "canonical-dataset",
    "confident-ai",
)


def schema_text(name: str) -> str:
    """The schema called `name`, one of `SCHEMA_NAMES`, as JSON."""
    if name not in SCHEMA_NAMES:
        raise ValueError(f"there is no schema {name!r}; choose from {', '.join(SCHEMA_NAMES)}")
    return (files("goldenspec.schemas") / "v1" / f"{name}.schema.json").read_text(encoding="utf-8")
