"""Divides a dataset by a hash, so that a golden's part never depends on the other goldens."""

import os
import re
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from decimal import Decimal
from fractions import Fraction
from hashlib import sha256
from itertools import accumulate, combinations, compress
from math import ceil
from typing import Any, NamedTuple, TypeVar, Unpack

from msgspec import json

from goldenspec.core import (
    LIST_DELIMITER,
    Batch,
    FormatName,
    ReadKeywords,
    WritePurpose,
    gc_paused,
    purposes,
)
from goldenspec.core.paths import FieldPath, plain
from goldenspec.datasets.duplicates import HashTable, hashes, normal_inputs
from goldenspec.datasets.fields import location_of
from goldenspec.datasets.overwriting import Overwrite, make_files
from goldenspec.datasets.select import batches_of
from goldenspec.datasets.sources import Source, opened, readings_of
from goldenspec.formats import File, identify
from goldenspec.io import Writing, as_one_dataset, files_of
from goldenspec.model import AnyGolden
from goldenspec.ops.convert import is_same_file
from goldenspec.problems import printable, show

Target = TypeVar("Target", bound=str | os.PathLike[str])

_SHARE = re.compile(r"([0-9]*\.?[0-9]+|[0-9]+/[1-9][0-9]*) ?(%?)")
_LONGEST_SHARE = 40
_ROUNDING = Fraction(1, 10**9)  # three times the float 1/3 is not quite 1


class WrongSplit(ValueError):
    """The shares or the outputs of a split are not valid."""


class Split(NamedTuple):
    """The result of `split`.

    - `written` is the number of goldens in each output, in the order of `shares`.
    - `leaked` counts the goldens whose input first appeared in another part. That can happen only
      with `group_by`.
    """

    written: list[int]
    leaked: int


def split(
    source: File,
    shares: Mapping[Target, float | str],
    *,
    group_by: str | None = None,
    seed: int | str = 0,
    to: FormatName | None = None,
    guard_formulas: bool = True,
    output_list_delimiter: str = LIST_DELIMITER,
    overwrite: Overwrite = False,
    replace: bool = False,
    is_excluded: Callable[[str], bool] = lambda _: False,
    **options: Unpack[ReadKeywords],
) -> Split:
    """Divide the goldens of a file or a folder among several files. All are written, or none.

    A hash of a golden's input or scenario decides its part, so the sizes are approximate.

    - `shares` maps each output path to a fraction (`0.8`), a percentage (`"80%"`) or a whole weight
      (`4` and `1`). Changing their order moves goldens.
    - `group_by` is a path to hash instead, so that goldens with the same value stay together.
    - `seed` is hashed too, so another seed gives another split.
    - `to`, `guard_formulas`, `output_list_delimiter`, `overwrite`, `replace` and `is_excluded` are
      those of `convert`.
    - `options` are those of `load`, except `where`.

    Returns a named tuple with `written` and `leaked`. Raises `ValueError` for wrong shares or
    outputs. Raises `DatasetError` where `convert` would, and if a golden has no value at
    `group_by`.
    """
    targets = [os.fsdecode(target) for target in shares]
    bounds = _bounds(list(shares.values()))
    files = files_of(source, options, is_excluded)
    _check_targets(targets, files, to)
    path = None if group_by is None else FieldPath(group_by)
    with opened([Source(file, options) for file in files]) as sources:
        salt = f"{seed}\n".encode(errors="surrogatepass")
        parts, leaked = _assign(sources, bounds, path, salt)
        written = [parts.count(part) for part in range(len(targets))]
        purpose = WritePurpose(sources=files, attachments={})
        writings = [
            Writing(
                _goldens_of(part, parts, sources),
                target,
                purpose,
                format=to,
                guard_formulas=guard_formulas,
                list_delimiter=output_list_delimiter,
                replace=replace,
            )
            for part, target in enumerate(targets)
        ]
        make_files(writings, overwrite)
    return Split(written, leaked)


def _bounds(shares: Sequence[float | str]) -> list[int]:
    """The 64-bit hash at which each part but the first begins."""
    if len(shares) < 2:
        raise WrongSplit("name at least two outputs, as in dev.jsonl=0.8 test.jsonl=0.2")
    values = list(map(_share, shares))
    total = sum(values, Fraction())
    are_weights = all(str(share).strip().isdecimal() for share in shares)
    if not are_weights and abs(total - 1) > _ROUNDING:
        raise WrongSplit(
            f"the shares add up to {float(total * 100):.10g}%; make that 100%, "
            "or give whole weights such as 4 and 1"
        )
    return [ceil(end / total * 2**64) for end in accumulate(values[:-1])]


def _share(share: float | str) -> Fraction:
    text = f"{Decimal(str(share)):f}" if isinstance(share, float) else str(share).strip()
    match = _SHARE.fullmatch(text) if len(text) <= _LONGEST_SHARE else None
    if not match or not Fraction(match[1]):
        raise WrongSplit(f"{show(text)} is not a share above 0; write it as 0.8, 80%, 4/5 or 4")
    return Fraction(match[1]) / (100 if match[2] else 1)


def _check_targets(targets: list[str], files: Sequence[File], format: str | None) -> None:
    for target in targets:
        identify(target, format)
        if any(is_same_file(file, target) for file in files):
            raise WrongSplit(f"{printable(target)} is also read; write the parts to other files")
    # Some file systems ignore case, and files that do not exist yet cannot be compared.
    real = {target: os.path.realpath(target).casefold() for target in targets}
    for first, second in combinations(targets, 2):
        if real[first] == real[second] or is_same_file(first, second):
            names = f"{printable(first)} and {printable(second)}"
            raise WrongSplit(f"{names} may be one file; give each part its own")


def _assign(
    sources: list[Source], bounds: list[int], path: FieldPath | None, salt: bytes
) -> tuple["array[int]", int]:
    """The part of each golden, and how many have their input in another part."""
    parts = array("I")
    with closing(HashTable()) as table:
        for reading in as_one_dataset(readings_of(sources)):
            for batch in reading.batches():
                if not (batch.goldens and (kind := reading.reader.kind)):
                    continue
                with gc_paused():
                    inputs = normal_inputs(kind, batch.goldens)
                    keys = _groups(path, batch) if path else inputs
                    digests = (sha256(salt + key).digest()[:8] for key in keys)
                    found = [bisect_right(bounds, int.from_bytes(each)) for each in digests]
                if path:
                    table.add(
                        number=array("q", range(len(parts), len(parts) + len(found))),
                        input=hashes(inputs),
                        part=array("q", [part + 1 for part in found]),  # 0 would be no value
                    )
                parts.extend(found)
        return parts, sum(1 for _ in table.repeats("input", "part", same=False))


def _groups(path: FieldPath, batch: Batch) -> list[bytes]:
    """The group of each golden.

    A missing group is an error, because the golden could change parts once it was given one.
    """
    texts = list(map(_group_text, path.values(batch.goldens)))
    missing = (index for index, text in enumerate(texts) if not text)
    path.require_known(batch.report.file)
    message = f"has no {printable(path.text)} to group by; fill it in"
    location_of(batch).report("required", missing, message)
    return [text.encode() for text in texts]


def _group_text(value: Any) -> str:
    """7, 7.0 and "7" are one group, since a spreadsheet may turn one into another."""
    if value in (None, [], {}):
        return ""
    if type(value) is float and value.is_integer():
        value = int(value)
    if isinstance(value, str):
        return value.strip()
    return json.encode(plain(value), order="sorted").decode()


def _goldens_of(part: int, parts: "array[int]", sources: list[Source]) -> Iterator[AnyGolden]:
    start = 0
    for goldens in batches_of(readings_of(sources, purposes.STREAM), warn=False):
        yield from compress(goldens, map(part.__eq__, parts[start : start + len(goldens)]))
        start += len(goldens)
    for source in sources:
        source.require_unchanged()
