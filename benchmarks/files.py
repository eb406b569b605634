"""The files that a case is measured on, and the check that goldens are the ones generated."""

import hashlib
import json
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import pyarrow.parquet as pq
from deepeval.dataset import EvaluationDataset
from measure import in_child
from samples import generate

import goldenspec as gs

Write = Callable[["Case", str], object]

DEEPEVAL_FORMATS = ("json", "jsonl", "csv")
_MOST_COMPARED = 200
_FIELDS = (  # noqa: SIM905
    "input actual_output expected_output context retrieval_context source source_file tools_called "
    "expected_tools additional_metadata name input_parameters output scenario expected_outcome "
    "user_description turns role content"
).split()


class Case(NamedTuple):
    """Its files are in the working directory, and each is made when it is first asked for."""

    shape: str
    size: int
    format: str = "jsonl"
    layout: str | None = None

    def __str__(self) -> str:
        return f"{self.shape} {self.layout or self.format} {self.size:,}"

    def path(self, name: str) -> str:
        return f"{self.shape}-{self.size}-{self.layout or 'own'}-{name}.{self.format}"

    def file(self, write: Write) -> str:
        path = self.path(write.__name__)
        if not Path(path).exists():
            in_child(write, self, path)
        return path

    @property
    def ours(self) -> str:
        return self.file(by_goldenspec)

    @property
    def source(self) -> str:
        """The canonical JSONL file, from which the others are made."""
        return Case(self.shape, self.size).ours

    @property
    def out(self) -> str:
        return self.path("out")

    def sample(self, items: Any) -> Any:
        """An even sample, in which the fields are compared. All the goldens are counted."""
        step = max(1, self.size // _MOST_COMPARED)
        return items[step - 1 :: step]

    def is_data(self, goldens: list[Any]) -> bool:
        """Whether these goldens, of any library, are the generated ones."""
        return self._matches(len(goldens), self.sample(goldens))

    def are_records(self, records: list[Any]) -> bool:
        return self.are_lines([msgspec.json.encode(record) for record in records])

    def are_lines(self, lines: list[bytes]) -> bool:
        sample = gs.loads(b"\n".join(self.sample(lines)), format="jsonl", layout=self.layout)
        return self._matches(len(lines), sample)

    def is_table(self, table: Any) -> bool:
        rows = table.take(list(self.sample(range(len(table)))))
        return self._matches(len(table), gs.from_arrow(rows))

    def is_saved(self, _: object = None) -> bool:
        """Checks the output, then removes it, so that no other side can pass on it."""
        try:
            if self.format == "parquet":
                return self.is_table(pq.read_table(self.out))
            if self.format != "jsonl":
                return self.is_data(gs.load(self.out))
            with open(self.out, "rb") as file:
                return self.are_lines(file.readlines())
        finally:
            Path(self.out).unlink()

    def _matches(self, count: int, sample: list[Any]) -> bool:
        return count == self.size and _digest(sample) == Path(self.source + ".digest").read_text()


def by_goldenspec(case: Case, path: str) -> None:
    if case != Case(case.shape, case.size):
        gs.save(gs.iter_load(case.source), path, layout=case.layout)
        return
    goldens = list(generate(case.shape, case.size))
    Path(path + ".digest").write_text(_digest(case.sample(goldens)))
    gs.save(goldens, path)


def by_deepeval(case: Case, path: str) -> None:
    """In all its formats at once, to spare its slow load."""
    dataset = load_dataset(case.source)
    with redirect_stdout(None):
        for format in DEEPEVAL_FORMATS:
            dataset.save_as(format, ".", Path(path).stem)


def with_own_keys(case: Case, path: str) -> None:
    """As Python's json module writes them, with three keys that are no fields."""
    records = map(gs.to_dict, gs.iter_load(case.source))
    own = ({"topic": "fees", "priority": n % 5, "tags": ["eu", "card"]} for n in range(case.size))
    _write_lines(map(dict.__or__, records, own), path)


def with_other_names(case: Case, path: str) -> None:
    names = {"input": "question", "expected_output": "answer"}
    records = map(gs.to_dict, gs.iter_load(case.source))
    _write_lines(({names.get(k, k): v for k, v in record.items()} for record in records), path)


def _write_lines(records: Iterable[dict[str, Any]], path: str) -> None:
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def broken(case: Case, path: str) -> None:
    """The last of a few goldens has a tool of an unknown type."""
    goldens = list(islice(gs.iter_load(case.source), 50))
    goldens[-1].expected_tools = [gs.ToolCall("last", type="MCP")]
    Path(path).write_bytes(gs.dumps(goldens, format=case.format).replace(b'"MCP"', b'"RPC"'))


def load_dataset(path: str, dataset_class: Any = EvaluationDataset) -> Any:
    dataset = dataset_class()
    getattr(dataset, f"add_goldens_from_{Path(path).suffix[1:]}_file")(path)
    return dataset


def _digest(goldens: list[Any]) -> str:
    return hashlib.sha256(repr(_plain(goldens)).encode()).hexdigest()


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        return sorted(value.items())
    fields = ((name, getattr(value, name)) for name in _compared_fields(type(value)))
    plain = {name: _plain(field) for name, field in fields if field}
    # Parquet gives every chunk the form of a sourced one, and the peers hand that on.
    return plain["context"] if plain.keys() == {"context"} else plain


@cache
def _compared_fields(model: Any) -> list[str]:
    own = getattr(model, "__struct_fields__", None) or model.model_fields
    return [name for name in _FIELDS if name in own]
