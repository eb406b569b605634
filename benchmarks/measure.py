"""Times one piece of work in a process of its own, so that no side inherits another's heap."""

import gc
import hashlib
import multiprocessing
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from functools import cache
from typing import Any, NamedTuple

_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
_SECONDS_EACH = 0.6
_MOST_RUNS = 200
_FIELDS = (  # noqa: SIM905
    "input actual_output expected_output context retrieval_context tools_called expected_tools "
    "additional_metadata name input_parameters output scenario expected_outcome user_description "
    "turns role content"
).split()
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(status, time.perf_counter() - start, usage.ru_maxrss)
"""


class Work(NamedTuple):
    """`run` is timed. `data` gives what it produced, for comparing with the other side."""

    run: Callable[[], Any]
    data: Callable[[Any], Any] = lambda result: result


class Process(NamedTuple):
    """A whole process, which checks its own result and exits with 0."""

    arguments: list[str]


class Measured(NamedTuple):
    seconds: float
    peak_bytes: int
    digest: str


def in_child(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


def measure(prepare: Callable[[Any], Work | Process], warm_up: Any, subject: Any) -> Measured:
    """The best of as many runs as fit in the time, and the memory that the first one added."""
    with open(os.devnull, "w") as quiet, redirect_stdout(quiet):
        small = prepare(warm_up)
        if isinstance(small, Process):
            return _measure_process(prepare(subject))
        small.run()
        work = prepare(subject)
        before = _peak()
        seconds, result = _timed(work.run)
        peak, digest = _peak() - before, _digest(work.data(result))
        del result
        again = [_timed(work.run)[0] for _ in range(_repeats(seconds))]
    return Measured(min([seconds, *again]), peak, digest)


def _repeats(seconds: float) -> int:
    return min(_MOST_RUNS, max(seconds < 1.5, int(_SECONDS_EACH / seconds)))


def _timed(run: Callable[[], Any]) -> tuple[float, Any]:
    gc.collect(1)
    start = time.perf_counter()
    result = run()
    gc.collect(0)  # charges a side that paused the collector for the pass that it put off
    return time.perf_counter() - start, result


def run_process(arguments: list[str]) -> tuple[float, int]:
    """The seconds and the peak bytes of one run of Python."""
    # A small launcher, since a child's peak memory starts at its parent's.
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, *arguments]
    finished = subprocess.run(command, capture_output=True, text=True, check=True)
    status, seconds, peak = finished.stdout.split()
    if status != "0":
        raise RuntimeError(f"{arguments} failed: {finished.stderr}")
    return float(seconds), int(peak) * _RSS_UNIT


def _measure_process(process: Any) -> Measured:
    first = run_process(process.arguments)
    again = [run_process(process.arguments) for _ in range(_repeats(first[0]))]
    return Measured(*min([first, *again]), "")


def _peak() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _RSS_UNIT


def _digest(data: Any) -> str:
    """Of goldens from any library, by attribute. Beyond 20,000 it takes an even sample."""
    if isinstance(data, list):
        data = [len(data), *map(_plain, data[:: max(1, len(data) // 20_000)])]
    return hashlib.sha256(repr(data).encode()).hexdigest()


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, str | dict):
        return value
    fields = ((name, getattr(value, name)) for name in _compared_fields(type(value)))
    return {name: _plain(field) for name, field in fields if field}


@cache
def _compared_fields(model: Any) -> list[str]:
    """A golden's own name is left out: the clean twin of the untidy shape keeps text there."""
    own = getattr(model, "__struct_fields__", None) or model.model_fields
    return [name for name in _FIELDS if name in own and (name != "name" or "output" in own)]
