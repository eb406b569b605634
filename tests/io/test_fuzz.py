"""Mutates valid files. FUZZ_ROUNDS and FUZZ_SEED make the run longer or different."""

import io
import os
import random
import warnings

import pytest

import goldenspec as gs
from goldenspec.conformance.cases import load_cases
from goldenspec.core import typed
from goldenspec.formats import window
from goldenspec.formats.csv import reader as csv_reader
from support import assert_same

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 1500))
SEED = int(os.environ.get("FUZZ_SEED", 0))
FORMATS = ("json", "jsonl", "csv", "yaml")
FRAGMENTS = [
    *(bytes([byte]) for byte in b'"""\',,;:|[]{}\\\n\n\r\t =-.0\x00\x1f\xff\xc3'),
    *b"null NaN Infinity true 1.50 1e999 12.0 [] {} '= \\u0000 \\ud800 \\u003a :json sep=;".split(),
    *b'"input" "scenario" "extra" "Name" "turns" "context": "persona": empty_fields'.split(),
    b"deepeval_source=s,deepeval_context=",
    *(b"&a ", b"*a", b"<<: ", b" # ", b"\n---\n", b"!!str ", b"? ", b": ", b"- ", b"|\n"),
    b"\r\n",
    b"\xef\xbb\xbf",
    "\u2028é".encode(),
    b"[" * 130,
    b"9" * 30,
]


def seeds(format):
    """The suite's inputs, and its valid datasets as we write them, several times over."""
    found = []
    for case in load_cases():
        if case.operation == "read" and len(case.input) < 2000:
            found += [case.input] * (case.format == format.replace("yaml", "json"))
            if goldens := outcome(case.input, case.format)[0]:
                found += [written] if (written := attempt_dump(goldens * 3, format)) else []
    return found


def attempt_dump(goldens, format):
    try:
        return gs.dumps(goldens, format=format)
    except gs.DatasetError as error:
        assert (format, {problem.code for problem in error.problems}) == ("csv", {"reserved-key"})
        return None


def mutate(data, others, rng):
    for _ in range(rng.choice((1, 1, 1, 2, 3))):
        start = rng.randrange(len(data) + 1)
        end = min(len(data), start + rng.choice((0, 0, 1, 1, 3, 20)))
        other = rng.choice(others)
        cut = rng.randrange(len(other) + 1)
        pieces = (b"", rng.choice(FRAGMENTS), data[start:end] * 2, other[cut : cut + 30])
        data = data[:start] + rng.choices(pieces, (2, 6, 1, 1))[0] + data[end:]
    return data[: rng.randrange(len(data) + 1)] if rng.random() < 0.03 else data


def outcome(data, format, **options):
    try:
        return gs.loads(data, format=format, **options), None
    except gs.DatasetError as error:
        assert str(error).replace("\n", "").isprintable()
        assert all(1 <= p.line <= max(len(data.splitlines()), 1) for p in error.problems)
        return None, error.problems[0].line


def check(data, format, monkeypatch):
    goldens, line = outcome(data, format)
    errors = [p for p in gs.validate(io.BytesIO(data), format=format) if p.severity == "error"]
    if goldens is None:
        assert errors
    else:
        assert not errors
        for target in FORMATS:
            if (written := attempt_dump(goldens, target)) is not None:
                assert_same(gs.loads(written, format=target), goldens)
    with monkeypatch.context() as other_paths:
        other_paths.setattr(csv_reader, "split_regular", lambda *_, ended: None)
        other_paths.setattr(typed.Decoder, "decode", lambda *_, **__: None)
        assert_same(outcome(data, format), (goldens, line))
    if format != "csv" or data.startswith((b"input,", b"scenario,")):  # a title needs a whole block
        with monkeypatch.context() as tiny_blocks:
            # A layout is recognised from the first block, so its size would count.
            goldens, line = outcome(data, format, layout="goldenspec")
            tiny_blocks.setattr(window, "BLOCK", 7 + len(data) % 50)
            again, first_line = outcome(data, format, layout="goldenspec")
            assert_same(again, goldens)
            # YAML's parser checks a block's characters before its syntax.
            assert first_line == line or format == "yaml"


@pytest.mark.parametrize("format", FORMATS)
def test_a_mutated_file_round_trips_or_has_a_located_error(format, monkeypatch):
    warnings.simplefilter("ignore", gs.DatasetWarning)
    rng, files = random.Random(SEED), seeds(format)
    for _ in range(ROUNDS):
        data = mutate(rng.choice(files), files, rng)
        try:
            check(data, format, monkeypatch)
        except Exception as error:
            error.add_note(f"input: {data!r}")
            raise
