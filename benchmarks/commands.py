"""Work that is done by a whole process, and the check of what each one printed or wrote."""

import shutil
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from files import Case
from measure import Process

import goldenspec as gs

_EDIT_EVERY = 25
_LONG_CELL = 50_000_000


def _command(words: str, is_right: Callable[[str], bool], **more: Any) -> Process:
    return Process(["-m", "goldenspec", *words.split()], is_right, **more)


def with_ids(case: Case, path: str) -> None:
    _save_edited(case, path, None)


def commented(case: Case, path: str) -> None:
    _save_edited(case, path, "comments")


def named(case: Case, path: str) -> None:
    _save_edited(case, path, "name")


def _save_edited(case: Case, path: str, field: str | None) -> None:
    """Every golden gets an id, and a few get a value in `field`."""

    def edit(number: int, golden: gs.AnyGolden) -> gs.AnyGolden:
        golden.id = f"g{number}"
        if field and number % _EDIT_EVERY == 0:
            setattr(golden, field, "reviewed")
        return golden

    gs.save((edit(*pair) for pair in enumerate(gs.iter_load(case.source))), path)


def _has_edits(case: Case, *fields: str) -> bool:
    found = [n for n, g in enumerate(gs.iter_load(case.out)) if all(getattr(g, f) for f in fields)]
    return found == list(range(0, case.size, _EDIT_EVERY))


def _copying(source: str, case: Case) -> Callable[[], object]:
    return partial(shutil.copy, source, case.out)


def _removing(case: Case) -> Callable[[], object]:
    return partial(Path(case.out).unlink, missing_ok=True)


def _count(path: str) -> int:
    return sum(1 for _ in gs.iter_load(path))


def fresh_load(case: Case) -> Process:
    code = f"import goldenspec; print(len(goldenspec.load({case.ours!r})))"
    return Process(["-c", code], lambda output: int(output) == case.size)


def fresh_deepeval_load(case: Case) -> Process:
    code = (
        "from deepeval.dataset import EvaluationDataset; d = EvaluationDataset(); "
        f"d.add_goldens_from_{case.format}_file({case.ours!r}); print(len(d.goldens))"
    )
    return Process(["-c", code], lambda output: int(output) == case.size)


def validate(case: Case) -> Process:
    return _command(f"validate {case.ours}", lambda output: " in 1 file" in output)


def a_leak(case: Case, path: str) -> None:
    gs.save(islice(gs.iter_load(case.source), 7, 8), path)


def against(case: Case) -> Process:
    words = f"validate {case.ours} --against {case.file(a_leak)}"
    return _command(words, lambda output: f"{case.ours}:8" in output, status=1)


def convert(source_format: str, case: Case) -> Process:
    return _command(f"convert {case._replace(format=source_format).ours} {case.out}", case.is_saved)


def select(case: Case) -> Process:
    words = f"convert {case.file(commented)} {case.out} --where comments=reviewed --sample 2"
    return _command(
        words,
        lambda _: [g.comments for g in gs.load(case.out)] == ["reviewed"] * 2,
        reset=_removing(case),
    )


def to_layout(case: Case) -> Process:
    words = f"convert {case.source} {case.out} --to-layout {case.layout}"
    return _command(words, case.is_saved, reset=_removing(case))


def show(case: Case) -> Process:
    words = f"show {case.file(with_ids)} --head 50"
    return _command(words, lambda output: "g49" in output and "g50" not in output)


def stats(case: Case) -> Process:
    path = case.ours
    return _command(f"stats {path}", lambda output: gs.fingerprint(path) in output)


def split(case: Case) -> Process:
    dev, test = case.path("dev"), case.path("test")
    return _command(
        f"split {case.ours} {dev}=0.8 {test}=0.2",
        lambda _: 0 < (held := _count(test)) < case.size / 2 and _count(dev) + held == case.size,
    )


def add_ids(case: Case) -> Process:
    def is_right(_: str) -> bool:
        return (
            len({golden.id for golden in gs.iter_load(case.out)}) == case.size and case.is_saved()
        )

    return _command(f"fmt --add-ids {case.out}", is_right, reset=_copying(case.ours, case))


def comments(case: Case, path: str) -> None:
    numbers = range(0, case.size, _EDIT_EVERY)
    Path(path).write_text("".join(f'{{"id":"g{n}","comments":"reviewed"}}\n' for n in numbers))


def update(case: Case) -> Process:
    return _command(
        f"update {case.out} {case.file(comments)}",
        lambda _: _has_edits(case, "comments") and case.is_saved(),
        reset=_copying(case.file(with_ids), case),
    )


def merge(case: Case) -> Process:
    return _command(
        f"merge {case.file(with_ids)} {case.out} {case.file(named)}",
        lambda _: _has_edits(case, "comments", "name"),
        reset=_copying(case.file(commented), case),
    )


def diff(case: Case) -> Process:
    return _command(
        f"diff {case.file(with_ids)} {case.file(commented)}",
        lambda output: output.count("reviewed") == len(range(0, case.size, _EDIT_EVERY)),
        status=1,
    )


def long_cell(case: Case, path: str, middle: str = "") -> None:
    goldens = gs.load(case.source)
    half = "".join(f"line {number:>12}\n" for number in range(_LONG_CELL // 36))
    goldens[0].comments = half + middle + half.upper()
    gs.save(goldens, path)


def long_cell_edited(case: Case, path: str) -> None:
    long_cell(case, path, "reviewed ")


def diff_long_cell(case: Case) -> Process:
    words = f"diff {case.file(long_cell)} {case.file(long_cell_edited)}"
    return _command(words, lambda output: "reviewed" in output, status=1)
