"""Fast, lossless codecs for LLM evaluation datasets. SPEC.md describes the formats."""

from importlib import import_module
from typing import TYPE_CHECKING

from goldenspec.datasets.overwriting import save
from goldenspec.io import dumps, from_dict, iter_load, load, loads, to_dict, validate
from goldenspec.model import (
    AnyGolden,
    BackgroundNoise,
    ConversationalGolden,
    Expectations,
    Golden,
    InterruptionBehavior,
    JsonValue,
    Persona,
    RetrievedContextData,
    ToolCall,
    Turn,
)
from goldenspec.problems import DatasetError, DatasetWarning, Problem
from goldenspec.problems import needs_package as _needs_package

if TYPE_CHECKING:
    from goldenspec.datasets.fingerprint import fingerprint
    from goldenspec.deepeval import EvaluationDataset, from_deepeval, label, to_deepeval
    from goldenspec.lints import lint
    from goldenspec.ops.arrow import from_arrow, load_arrow, to_arrow
    from goldenspec.ops.convert import convert
    from goldenspec.ops.diff import diff
    from goldenspec.ops.explain import explain
    from goldenspec.ops.fmt import fmt
    from goldenspec.ops.init import init
    from goldenspec.ops.merge import merge
    from goldenspec.ops.show import show
    from goldenspec.ops.split import split
    from goldenspec.ops.stats import stats
    from goldenspec.ops.update import update
    from goldenspec.schema import schema_for

# Names whose modules load on first use, so that the codecs import none of them.
_LAZY: dict[str, str] = {
    "convert": "goldenspec.ops.convert",
    "diff": "goldenspec.ops.diff",
    "explain": "goldenspec.ops.explain",
    "fingerprint": "goldenspec.datasets.fingerprint",
    "fmt": "goldenspec.ops.fmt",
    "init": "goldenspec.ops.init",
    "lint": "goldenspec.lints",
    "merge": "goldenspec.ops.merge",
    "schema_for": "goldenspec.schema",
    "show": "goldenspec.ops.show",
    "split": "goldenspec.ops.split",
    "stats": "goldenspec.ops.stats",
    "update": "goldenspec.ops.update",
    "EvaluationDataset": "goldenspec.deepeval",
    "from_deepeval": "goldenspec.deepeval",
    "label": "goldenspec.deepeval",
    "to_deepeval": "goldenspec.deepeval",
    "from_arrow": "goldenspec.ops.arrow",
    "load_arrow": "goldenspec.ops.arrow",
    "to_arrow": "goldenspec.ops.arrow",
}

__all__ = [
    "AnyGolden",
    "BackgroundNoise",
    "ConversationalGolden",
    "DatasetError",
    "DatasetWarning",
    "EvaluationDataset",
    "Expectations",
    "Golden",
    "InterruptionBehavior",
    "JsonValue",
    "Persona",
    "Problem",
    "RetrievedContextData",
    "ToolCall",
    "Turn",
    "convert",
    "diff",
    "dumps",
    "explain",
    "fingerprint",
    "fmt",
    "from_arrow",
    "from_deepeval",
    "from_dict",
    "init",
    "iter_load",
    "label",
    "lint",
    "load",
    "load_arrow",
    "loads",
    "merge",
    "save",
    "schema_for",
    "show",
    "split",
    "stats",
    "to_arrow",
    "to_deepeval",
    "to_dict",
    "update",
    "validate",
]


if not TYPE_CHECKING:  # a checker that saw this would accept any misspelt name

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        with _needs_package():
            value = globals()[name] = getattr(import_module(_LAZY[name]), name)
        return value
