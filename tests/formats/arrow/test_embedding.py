"""Goldens, errors, warnings and problems cross between processes."""

import multiprocessing
import pickle
import warnings
from concurrent.futures import ProcessPoolExecutor

import pytest
from hypothesis import given

import goldenspec as gs
from goldenspec.strategies import datasets
from support import assert_same

BAD = b'{"input": "q"}\n{"input": true}\n'


def copies(value):
    return [pickle.loads(pickle.dumps(value, n)) for n in range(2, pickle.HIGHEST_PROTOCOL + 1)]


@given(datasets())
def test_goldens_pickle(dataset):
    for copy in copies(dataset):
        assert_same(copy, dataset)


def test_goldens_read_from_deepevals_forms_pickle():
    line = (
        '{"input": "q", "context": "a|b", "tools_called": [{"name": "t", "inputParameters": {}}]}'
    )
    goldens = gs.loads(f"{line}\n{line}\n", format="jsonl")
    for copy in copies(goldens):
        assert_same(copy, goldens)


def test_errors_and_their_problems_pickle():
    with pytest.raises(gs.DatasetError) as caught:
        gs.loads(BAD, format="jsonl")
    for copy in copies(caught.value):
        assert (type(copy), str(copy)) == (gs.DatasetError, str(caught.value))
        assert_same(copy.problems, caught.value.problems)


def test_warnings_pickle():
    with pytest.warns(gs.DatasetWarning) as caught:
        gs.from_dict({"input": "q", "expected_ouput": "a"})
    warning = caught[0].message
    for copy in copies(warning):
        assert (type(copy), str(copy), copy.problem) == (
            type(warning),
            str(warning),
            warning.problem,
        )


def test_the_codecs_work_in_a_process_pool(tmp_path):
    goldens = [gs.Golden("q", token_cost=1, tools_called=[gs.ToolCall("t", output={"a": 1.0})])]
    bad = tmp_path / "bad.jsonl"
    bad.write_bytes(BAD)
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, warnings.simplefilter, ("error", gs.DatasetWarning)) as pool:
        (batch,) = pool.submit(gs.to_arrow, goldens).result().to_batches()
        assert_same(pool.submit(gs.from_arrow, batch).result(), goldens)
        problems = pool.submit(gs.validate, bad).result()
        assert [(problem.code, problem.line) for problem in problems] == [("wrong-type", 2)]
        assert pool.submit(gs.load, bad).exception().problems == problems
        warning = pool.submit(gs.from_dict, {"input": "q", "expected_ouput": "a"}).exception()
        assert warning.problem.code == "near-miss"
