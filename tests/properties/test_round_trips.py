"""Nothing is lost in JSON, JSONL, CSV or TSV, whatever the records hold."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

import goldenspec as gs
from goldenspec.formats.csv import reader as csv_reader
from goldenspec.schema import SCHEMA_NAMES
from goldenspec.strategies import conversational_goldens, datasets, goldens, json_values, texts
from support import assert_same, load_schema, through

# The records are meant to look like mistakes, and to need cells that DeepEval reads differently.
pytestmark = pytest.mark.filterwarnings("ignore::goldenspec.DatasetWarning")

SEPARATORS = {"csv": ",", "tsv": "\t"}
FORMATS = ["json", "jsonl", "yaml", *SEPARATORS]
KINDS = {"golden": goldens(), "conversational-golden": conversational_goldens()}
VALIDATORS = {name: Draft202012Validator(load_schema(name)) for name in SCHEMA_NAMES}


def assert_survives_every_format(dataset):
    for format in FORMATS:
        assert_same(through(format, dataset), dataset, format)


@pytest.mark.parametrize("kind", KINDS)
@given(data=st.data())
def test_a_saved_file_loads_exactly(kind, data, tmp_path_factory):
    dataset = data.draw(st.lists(KINDS[kind], max_size=3))
    for format in FORMATS:
        path = tmp_path_factory.getbasetemp() / f"round-trip.{format}"
        gs.save(dataset, path)
        assert_same(gs.load(path), dataset, format)
        assert [problem for problem in gs.validate(path) if problem.severity == "error"] == []


@given(st.lists(texts(), max_size=20))
def test_text_survives_alone_in_a_row(inputs):
    assert_survives_every_format([gs.Golden(text) for text in inputs])


@given(st.lists(st.lists(texts(), max_size=3), max_size=10))
def test_lists_of_text_survive(lists):
    assert_survives_every_format(
        [gs.Golden("q", context=items, retrieval_context=items) for items in lists]
    )


@given(st.lists(st.lists(texts() | st.builds(gs.RetrievedContextData, texts(), texts()))))
def test_sourced_chunks_survive(lists):
    assert_survives_every_format([gs.Golden("q", retrieval_context=items) for items in lists])


@given(st.lists(st.dictionaries(st.sampled_from(["a", "a:json", ""]), texts() | json_values())))
def test_values_of_any_types_share_an_unknown_column(extras):
    assert_survives_every_format([gs.Golden("q", extra=extra) for extra in extras])


@given(datasets(), st.lists(st.sampled_from(FORMATS), min_size=2, max_size=6))
def test_any_chain_of_conversions_is_lossless(dataset, chain):
    converted = dataset
    for format in chain:
        converted = through(format, converted)
    assert_same(converted, dataset)


@given(datasets())
def test_bytes_are_the_same_twice_and_after_a_reload(dataset):
    for format in FORMATS:
        first = gs.dumps(dataset, format=format)
        assert gs.dumps(dataset, format=format) == first
        assert gs.dumps(gs.loads(first, format=format), format=format) == first


@given(datasets(), st.sampled_from(["utf-8", "utf-8-sig"]))
def test_a_table_survives_being_rewritten_with_other_quoting(dataset, encoding):
    styles = [(csv.QUOTE_ALL, "\n"), (csv.QUOTE_ALL, "\r"), (csv.QUOTE_MINIMAL, "\r\n")]
    for format, separator in SEPARATORS.items():
        written = io.StringIO(gs.dumps(dataset, format=format).decode(), newline="")
        rows = list(csv.reader(written, delimiter=separator, strict=True))
        for quoting, ending in styles:
            text = io.StringIO(newline="")
            csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending).writerows(
                rows
            )
            assert_same(gs.loads(text.getvalue().encode(encoding), format=format), dataset)


@given(datasets())
def test_all_that_is_written_passes_the_schemas(dataset):
    records = json.loads(gs.dumps(dataset, format="json"))
    lines = gs.dumps(dataset, format="jsonl").splitlines()
    assert_same([json.loads(line) for line in lines], records)
    assert_same([gs.to_dict(golden) for golden in dataset], records)

    VALIDATORS["dataset"].validate(records)
    for golden, record in zip(dataset, records, strict=True):
        kind = "golden" if isinstance(golden, gs.Golden) else "conversational-golden"
        VALIDATORS[kind].validate(record)
        VALIDATORS["record"].validate(record)


@given(datasets())
def test_a_table_reads_the_same_by_rows_as_by_columns(dataset):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(csv_reader, "split_regular", lambda *_, ended: None)
        for format in SEPARATORS:
            assert_same(through(format, dataset), dataset, format)
