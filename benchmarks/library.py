"""Work that is done by calling goldenspec, or DeepEval's class of the same name as ours."""

import os
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from files import Case, Write, broken, by_deepeval, load_dataset
from measure import Work
from samples import Ticket

import goldenspec as gs


def load(case: Case) -> Work:
    return Work(partial(gs.load, case.ours), case.is_data)


def load_file(write: Write, case: Case) -> Work:
    return Work(partial(gs.load, case.file(write)), case.is_data)


def save(case: Case) -> Work:
    return Work(partial(gs.save, gs.load(case.source), case.out, layout=case.layout), case.is_saved)


def save_over_unknown(case: Case) -> Work:
    """`save` reads a file before replacing it, unless its time shows that this process wrote it."""
    work = save(case)
    work.run()

    def run() -> None:
        os.utime(case.out, ns=(0, 0))
        work.run()

    def is_right(_: object) -> bool:
        was_saved = case.is_saved()
        work.run()  # checking removes the file
        return was_saved

    return Work(run, is_right)


def dumps(case: Case) -> Work:
    expected = Path(case.ours).read_bytes()
    return Work(partial(gs.dumps, gs.load(case.source), format=case.format), expected.__eq__)


def validate(case: Case) -> Work:
    def is_valid(path: str) -> bool:
        return all(problem.severity != "error" for problem in gs.validate(path))

    bad = case.file(broken)
    return Work(partial(is_valid, case.ours), lambda valid: valid and not is_valid(bad))


def dataset_load(dataset_class: Any, case: Case) -> Work:
    path = case.file(by_deepeval)
    return Work(lambda: load_dataset(path, dataset_class).goldens, case.is_data)


def dataset_save(dataset_class: Any, case: Case) -> Work:
    dataset = load_dataset(case.source, dataset_class)
    return Work(partial(dataset.save_as, case.format, ".", Path(case.out).stem), case.is_saved)


def convert(source_format: str, case: Case) -> Work:
    source = case._replace(format=source_format).ours
    return Work(partial(gs.convert, source, case.out), case.is_saved)


def load_arrow(case: Case) -> Work:
    return Work(partial(gs.load_arrow, case.ours), case.is_table)


def load_to_arrow(case: Case) -> Work:
    path = case.ours
    return Work(lambda: gs.to_arrow(gs.load(path)), case.is_table)


def tickets(case: Case, path: str) -> None:
    goldens = gs.iter_load(case.source)
    gs.save((Ticket(**msgspec.structs.asdict(golden), priority=2) for golden in goldens), path)


def subclass_load(case: Case) -> Work:
    return Work(
        partial(gs.load, case.file(tickets), kind=Ticket),
        lambda found: case.is_data(found) and all(ticket.priority == 2 for ticket in found),
    )


def subclass_save(case: Case) -> Work:
    path = case.file(tickets)
    return Work(
        partial(gs.save, gs.load(path, kind=Ticket), case.out),
        lambda _: Path(case.out).read_bytes() == Path(path).read_bytes() and case.is_saved(),
    )
