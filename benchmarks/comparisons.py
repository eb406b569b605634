"""The rows of the table: what is measured, against what, and on which cases."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

import commands
import evaluations
import library
import one_record
import peers
from deepeval.dataset import EvaluationDataset
from engines import with_duckdb, with_polars
from files import (
    DEEPEVAL_FORMATS,
    Case,
    by_deepeval,
    by_goldenspec,
    with_other_names,
    with_own_keys,
)
from measure import Process, Work
from samples import SHAPES

from goldenspec import dropin

Side = Callable[[Case], Work | Process]

SMALL, LARGE, BULK, HUGE = 50, 50_000, 100_000, 500_000
EVERYDAY = (SMALL, 500, 5_000, 20_000)


class Row(NamedTuple):
    """Without `theirs`, the row gives the time and peak memory of our process."""

    work: str
    against: str
    ours: Side
    theirs: Side | None = None
    formats: tuple[str, ...] = ("jsonl",)
    shapes: tuple[str, ...] = SHAPES
    sizes: tuple[int, ...] = EVERYDAY
    layouts: tuple[str | None, ...] = (None,)

    def cases(self, shape: str, size: int) -> list[Case]:
        pairs = product(self.formats, self.layouts) if shape in self.shapes else ()
        return [Case(shape, size, format, layout) for format, layout in pairs]


def _in_our_layout(side: Side, case: Case) -> Work | Process:
    return side(case._replace(layout=None))


def _against_deepeval() -> Iterator[Row]:
    row = partial(Row, formats=DEEPEVAL_FORMATS)
    load, dropin_load, save, dropin_save = (
        partial(work, dataset_class)
        for work in (library.dataset_load, library.dataset_save)
        for dataset_class in (EvaluationDataset, dropin.EvaluationDataset)
    )
    yield row("Load DeepEval's files", "DeepEval", partial(library.load_file, by_deepeval), load)
    yield row("Save", "DeepEval", library.save, save)
    yield row("Save over another process's file", "DeepEval", library.save_over_unknown, save)
    yield row("Load with the drop-in class", "DeepEval", dropin_load, load, sizes=EVERYDAY[:3])
    yield row("Save with the drop-in class", "DeepEval", dropin_save, save, sizes=EVERYDAY[:3])
    fresh = commands.fresh_load, commands.fresh_deepeval_load
    yield row("Start a process and load", "DeepEval", *fresh, shapes=("rag",), sizes=(SMALL,))


def _one_record() -> Iterator[Row]:
    for suffix, write in (("", by_goldenspec), (", three unknown keys", with_own_keys)):
        for ours, theirs in (
            (one_record.from_dict, one_record.model_validate),
            (one_record.loads, one_record.model_validate_json),
            (one_record.to_dict, one_record.model_dump),
            (one_record.dumps, one_record.model_dump_json),
        ):
            names = f"One record: `{ours.__name__}`{suffix}", f"`{theirs.__name__}`"
            yield Row(*names, partial(ours, write), partial(theirs, write), sizes=(500,))


def _against_parsers() -> Iterator[Row]:
    for suffix, write, shapes in (
        ("", by_goldenspec, SHAPES),
        (", three unknown keys", with_own_keys, SHAPES),
        (", `question` and `answer`", with_other_names, SHAPES[:3]),
    ):
        sides = partial(library.load_file, write), partial(peers.json_load, write)
        yield Row(f"Load JSONL{suffix}", "`json.loads`", *sides, shapes=shapes, sizes=EVERYDAY[:3])
    yield Row("Load JSONL", "bare msgspec", library.load, peers.msgspec_load)
    yield Row("Save JSONL", "bare msgspec and `fsync`", library.save, peers.msgspec_save)
    yield Row("`dumps` JSONL", "bare msgspec", library.dumps, peers.msgspec_dumps)
    validators = library.validate, peers.jsonschema_rs_validate
    yield Row("Validate", "orjson and jsonschema-rs", *validators, ("json", "jsonl"))
    loaders = library.load, peers.pyyaml_load
    yield Row("Load YAML", "`CSafeLoader`", *loaders, ("yaml",), sizes=EVERYDAY[:3])


def _against_ourselves() -> Iterator[Row]:
    to_arrow = library.load_arrow, library.load_to_arrow
    yield Row("`load_arrow`", "`to_arrow(load())`", *to_arrow, sizes=(*EVERYDAY, BULK))
    single_turn = partial(Row, shapes=SHAPES[:3])
    yield single_turn("Load a subclass", "`Golden`", library.subclass_load, library.load)
    yield single_turn("Save a subclass", "`Golden`", library.subclass_save, library.save)
    for work, side in (("Load", library.load), ("Save", library.save)):
        yield single_turn(
            f"{work} another tool's layout",
            "our layout",
            side,
            partial(_in_our_layout, side),
            sizes=EVERYDAY[:3],
            layouts=("ragas", "langsmith"),
        )


def _conversions() -> Iterator[Row]:
    for source, target in (("JSONL", "Parquet"), ("Parquet", "JSONL"), ("JSONL", "CSV")):
        row = partial(Row, formats=(target.lower(),), sizes=(BULK,))
        work, format = f"{source} to {target}", source.lower()
        ours = partial(library.convert, format)
        duckdb, polars = (partial(peers.convert, e, format) for e in (with_duckdb, with_polars))
        yield row(f"`gs.convert`, {work}", "DuckDB", ours, duckdb)
        # Polars cannot keep a list that mixes text and objects, as RAG chunks do.
        yield row(f"`gs.convert`, {work}", "Polars, without RAG", ours, polars, shapes=_NO_RAG)
        if target != "CSV":
            theirs = partial(peers.convert_process, with_duckdb, format)
            yield row(
                f"`convert`, {work}", "a DuckDB process", partial(commands.convert, format), theirs
            )


def _commands() -> Iterator[Row]:
    on_rag = partial(Row, shapes=("rag",))
    for work, side in _COMMANDS.items():
        yield on_rag(work, "`validate`", side, commands.validate, sizes=(SMALL,))
    for work in ("`merge`", "`update`"):
        yield Row(
            f"{work}, all shapes",
            "`validate`",
            _COMMANDS[work],
            commands.validate,
            sizes=(5_000, 20_000),
        )
    sides = commands.to_layout, partial(_in_our_layout, commands.validate)
    yield on_rag("`convert --to-layout`", "`validate`", *sides, sizes=(SMALL,), layouts=("ragas",))
    yield on_rag("`diff` with one 50 MB cell", "", commands.diff_long_cell, sizes=(SMALL,))
    for work, side in {"`validate`": commands.validate, **_COMMANDS}.items():
        yield on_rag(work, "", side, sizes=(BULK, HUGE) if side is commands.diff else (HUGE,))


def _evaluations() -> Iterator[Row]:
    row, e = partial(Row, shapes=("qa",), sizes=(SMALL, LARGE)), evaluations
    chosen = partial(e.load, ["topic in [fees, app]", "level<5"], 0.2)
    yield row("Evaluation: `load` with two conditions", "none", chosen, partial(e.load, [], 1))
    for work, side in (
        ("drop-in load", e.dropin_load),
        ("`save_as`", e.dropin_save),
        ("`lint`", e.lint),
    ):
        sides = partial(side, e.with_images), partial(side, e.with_topics)
        yield row(f"Evaluation: {work}, an image each", "no images", *sides)
    yield row("Evaluation: load a run", "`json.loads`", e.load_run, e.parse_run, formats=("json",))
    yield row("Evaluation: join results", "`to_deepeval`", e.from_results, e.to_test_cases)
    for words, plain, printed in (
        ("diff --fields metrics.*.score", "diff", "g25"),
        ("diff --ignore-fields metrics.*.reason", "diff", "g25"),
        ("diff --output markdown", "diff", "g25"),
        ("stats --by topic --mean metrics.*.score", "stats --by topic", "fees"),
        ("show --fields id,topic,success", "show", "g25"),
    ):
        sides = partial(e.command, words, printed), partial(e.command, plain, printed)
        yield row(f"Evaluation: `{words}`", f"`{plain}`", *sides)


_NO_RAG = ("qa", "agent", "chat")
_COMMANDS: dict[str, Side] = {
    "`diff`": commands.diff,
    "`merge`": commands.merge,
    "`update`": commands.update,
    "`fmt --add-ids`": commands.add_ids,
    "`show --head 50`": commands.show,
    "`convert --where --sample`": commands.select,
    "`split`": commands.split,
    "`validate --against`": commands.against,
    "`stats`": commands.stats,
}
ROWS = [
    *_one_record(),
    *_against_deepeval(),
    *_against_parsers(),
    *_against_ourselves(),
    *_conversions(),
    *_commands(),
    *_evaluations(),
]
