"""A conformance adapter for DeepEval's own loaders and `save_as`.

goldenspec conformance run --timeout 60 --case '*/marker*' -- python adapter.py
"""

import contextlib
import dataclasses
import enum
import io
import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

os.environ.setdefault("DEEPEVAL_TELEMETRY_OPT_OUT", "1")

from deepeval.dataset import ConversationalGolden, EvaluationDataset, Golden
from pydantic import BaseModel

_DERIVED_FIELDS = {"multimodal", "images_mapping"}


def answer(operation: str, format: str, data: bytes) -> str:
    """The reply to one case, as JSON."""
    if format == "tsv":
        return json.dumps({"unsupported": "DeepEval has no TSV loader"})
    # DeepEval prints where it saved, and standard output is for the reply alone.
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        try:
            reply = (read if operation == "read" else write)(format, data, Path(folder))
        except Exception as error:  # DeepEval refuses a file with any exception, and has no codes
            reply = {"error": {"code": type(error).__name__, "message": str(error)}}
    # DeepEval lets through Infinity and lone surrogates, which JSON cannot hold. They become the
    # texts "Infinity" and "?", so that the runner sees a wrong answer and not a crash.
    loose = json.dumps(reply, default=as_plain, ensure_ascii=False).encode(errors="replace")
    return json.dumps(json.loads(loose, parse_constant=str))


def read(format: str, data: bytes, folder: Path) -> dict[str, Any]:
    path = folder / f"input.{format}"
    path.write_bytes(data)
    dataset = EvaluationDataset()
    getattr(dataset, f"add_goldens_from_{format}_file")(str(path))
    return {"records": dataset.goldens}


def write(format: str, data: bytes, folder: Path) -> dict[str, Any]:
    dataset = EvaluationDataset()
    for record in json.loads(data):
        kind = ConversationalGolden if record.get("scenario") else Golden
        dataset.add_golden(kind.model_validate(record))
    path = dataset.save_as(format, str(folder), "output")
    return {"text": Path(path).read_bytes().decode()}


def as_plain(value: Any) -> Any:
    """The fields that were given to an object. `model_dump` would drop some and flatten chunks."""
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, BaseModel):
        fields = {name: getattr(value, name) for name in value.model_fields_set - _DERIVED_FIELDS}
        return {name: item for name, item in fields.items() if item is not None}
    return dataclasses.asdict(value)


if __name__ == "__main__":
    operation, format = sys.argv[1:]
    print(answer(operation, format, sys.stdin.buffer.read()))
