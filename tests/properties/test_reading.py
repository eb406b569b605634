"""The rule of reading: a plan comes from names and types, and an option changes what it names."""

import io
import json
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import goldenspec as gs
from goldenspec.formats import window

MESSAGES = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yo"}]
VALUES = st.sampled_from(
    [
        *("Why?", "a|b", "docs/a.md", "7", "", 7, None, ["x"], ["x", "y"], MESSAGES, MESSAGES[:1]),
        *({"question": "q"}, {"answer": "a", "context": "c"}, {"other": "o"}, [{"question": "n"}]),
        {"goldenspec": {"layout": "langfuse"}},
    ]
)
QUESTIONS = ["question", "input", "user_input", "inputs", "messages", "turns", "vars", "item", "q"]
OTHERS = [
    *("answer", "answers", "reference", "ground_truth", "response", "outputs", "target", "a", "b"),
    *("expectedOutput", "expected_output", "context", "contexts", "metadata", "datasetId", "id"),
    *("scenario", "prompt", "expectations", "output", "__expected", "note", "expected_outcome"),
]


@st.composite
def files(draw):
    """Records that mostly share a name for the question, as those of a real file do."""
    name, value = draw(st.sampled_from(QUESTIONS)), draw(VALUES)
    others = st.dictionaries(st.sampled_from(draw(st.permutations(OTHERS))[:4]), VALUES, max_size=3)
    questions = st.one_of(st.just({name: value}), st.builds(lambda other: {name: other}, VALUES))
    return draw(st.lists(st.builds(dict.__or__, questions, others), min_size=2, max_size=4))


def reading(records, /, **options):
    """The goldens, in no order, or None if the file is refused."""
    text = "".join(json.dumps(record) + "\n" for record in records)
    try:
        with warnings.catch_warnings(action="ignore"):
            goldens = gs.loads(text, format="jsonl", **options)
    except gs.DatasetError:
        return None
    return tuple(sorted(json.dumps(gs.to_dict(golden), sort_keys=True) for golden in goldens))


@settings(max_examples=settings().max_examples * 4)
@given(files(), st.data())
def test_no_order_of_the_records_gives_other_goldens(records, data):
    orders = [records, records[::-1], data.draw(st.permutations(records))]
    at_once = set(map(reading, orders))
    assert len(at_once) == 1
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(window, "BLOCK", 8)  # so that most records come after the plan is made
        assert len({*at_once, *map(reading, orders)} - {None}) <= 1


@given(files())
def test_naming_what_the_plan_has_chosen_changes_nothing(records):
    if (usual := reading(records)) is not None:
        text = "".join(json.dumps(record) + "\n" for record in records).encode()
        options = gs.explain(io.BytesIO(text), format="jsonl").options
        del options["format"]
        assert reading(records, **options) == usual
        for field, name in options.get("columns", {}).items():
            assert reading(records, columns={field: name}, records=options.get("records")) == usual
