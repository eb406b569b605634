"""Hypothesis strategies for goldens, aimed at what the file formats find hard.

Every value can be saved as JSON, JSONL, CSV and TSV, and must read back exactly. Saving or loading
one may still give a `DatasetWarning`: an unknown key can be nearly a field's name, for instance.
`exclude_characters` keeps characters out of all texts and keys, for a store that lacks them.
"""

from functools import cache, partial
from typing import Any

from msgspec import Meta

from goldenspec.core import shapes
from goldenspec.core.shapes import field_named, normalize_key
from goldenspec.model import AnyGolden, ConversationalGolden, Golden, Model, RetrievedContextData
from goldenspec.problems import needs_extra

with needs_extra("hypothesis"):
    from hypothesis import strategies as st

__all__ = ["conversational_goldens", "datasets", "goldens", "json_values", "texts"]

# Each of these means something to one of the formats, or to a tool that opens them.
_FRAGMENTS = (
    *"a|\"',;\t\r\n =+-@\\[]{}:",
    *"\x00\x1a\x7f\x85\xa0\u2028\ufeffé😀",
    *("", "\r\n", "\n\n", '""', "''", "'=", "\\u003a", "_x000D_", "e\u0301", ":json"),
    *("deepeval_source=", ",deepeval_context="),
    *("deepeval_source=s,deepeval_context=c", "deepeval_source=,deepeval_context="),
    *("a|b", "| a | b |\n|---|---|\n| 1 | 2 |", "|\n|", "a;b", "sep=;", "input", "scenario"),
    *("[]", "{}", '["a"]', ' [ "a", "b" ]', '["a', '[{"context": "c"}]', "[1] note", '{"a": 1}'),
    *("['a', 'b']", "['a' 'b']", "{'a': None}", "None", "null", "true", "NaN", "N/A"),
    *("007", "1", "1.0", "-1", "+1.5e3", "1,5", "1e999", "-1+1", "=SUM(A1)", "2024-01-02"),
)
_KEYS = ("weight", "extra", "", " ", "a", "A", "a:json", "a.b", "input:json", "__proto__", "0")
_PADDED_NAMES = (" turns", " input", " Actual Output", " persona ", "\tturns", "turns;input")
_NUMBERS = (0, 1, 1.0, 0.0, -0.0, 0.1, 1.234, 1e16, 1e-7, 2**53 + 1, 2**63, 2**64, -(10**30))


@cache
def texts(*, exclude_characters: str = "") -> st.SearchStrategy[str]:
    """Any text, most often made of delimiters, markers, quotes and look-alikes of other values."""
    fragments = st.sampled_from(_without(exclude_characters, _FRAGMENTS))
    characters = st.characters(codec="utf-8", exclude_characters=exclude_characters)
    return st.one_of(
        fragments,
        st.lists(fragments, min_size=2, max_size=4).map("".join),
        st.text(characters, max_size=8),
    )


@cache
def json_values(*, exclude_characters: str = "") -> st.SearchStrategy[Any]:
    """Any JSON value up to three levels deep, with `1`, `1.0`, `True` and very big integers."""
    scalars = st.one_of(
        st.sampled_from((None, True, False, *_NUMBERS)),
        texts(exclude_characters=exclude_characters),
        st.integers(),
        st.floats(allow_nan=False, allow_infinity=False),
    )
    keys = _keys(exclude_characters)
    values: st.SearchStrategy[Any] = scalars
    for _ in range(3):
        values = scalars | st.lists(values, max_size=2) | st.dictionaries(keys, values, max_size=2)
    return values


def goldens(*, exclude_characters: str = "") -> st.SearchStrategy[Golden]:
    """Single-turn records, with any of their fields and with unknown keys at every depth."""
    return _objects(shapes.SINGLE_TURN, exclude_characters)


def conversational_goldens(
    *, exclude_characters: str = ""
) -> st.SearchStrategy[ConversationalGolden]:
    """Multi-turn records, with any of their fields and with unknown keys at every depth."""
    return _objects(shapes.MULTI_TURN, exclude_characters)


def datasets(
    *, min_size: int = 0, max_size: int = 4, exclude_characters: str = ""
) -> st.SearchStrategy[list[AnyGolden]]:
    """Lists of records that are all single-turn or all multi-turn."""
    kinds = [_objects(kind, exclude_characters) for kind in shapes.KINDS]
    return st.one_of([st.lists(kind, min_size=min_size, max_size=max_size) for kind in kinds])


def _without(excluded: str, candidates: tuple[str, ...]) -> list[str]:
    return [text for text in candidates if set(excluded).isdisjoint(text)]


@cache
def _keys(excluded: str) -> st.SearchStrategy[str]:
    field_names = [name for kind in shapes.KINDS for name in kind.fields]
    near_names = ("inputParameters", "Expected Output", "Input", "Turns", "empty_fields")
    return st.one_of(
        st.sampled_from(_without(excluded, _KEYS)),
        st.sampled_from(_without(excluded, (*field_names, *near_names))),
        st.sampled_from(_without(excluded, _PADDED_NAMES)),
        texts(exclude_characters=excluded),
    )


@cache
def _objects(shape: shapes.Object, excluded: str) -> st.SearchStrategy[Any]:
    optional = {name: _values(field.shape, excluded) for name, field in shape.fields.items()}
    required = {name: optional.pop(name) for name, field in shape.fields.items() if field.required}
    required["extra"] = st.builds(dict) | _unknown_keys(shape, excluded)
    fields = st.fixed_dictionaries(required, optional=optional)
    if shape in shapes.KINDS:  # a header is easiest to misread when it names few fields
        fields |= st.fixed_dictionaries(required | {"extra": _padded_names(shape, excluded)})
    return fields.map(partial(_build, shape.model))


def _build(model: type[Model], fields: dict[str, Any]) -> Any:
    if "persona" in fields:
        fields.pop("user_description", None)  # the persona fills it in (SPEC: record.persona)
    if model is RetrievedContextData and "source" not in fields and not fields["extra"]:
        return fields["context"]  # a chunk with no source is text (SPEC: fields.chunk)
    return model(**fields)


def _unknown_keys(shape: shapes.Object, excluded: str) -> st.SearchStrategy[dict[str, Any]]:
    """Unknown keys that may be saved on an object (SPEC: write.reserved), with their values."""
    reserved = set()
    if shape in shapes.KINDS:
        reserved = {normalize_key("scenario"), normalize_key("empty_fields")}
    keys = _keys(excluded).filter(
        lambda key: not (field_named(shape, key) or normalize_key(key) in reserved)
    )
    values = texts(exclude_characters=excluded) | json_values(exclude_characters=excluded)
    unknown = st.dictionaries(keys, values, min_size=1, max_size=3)
    if shape is shapes.SINGLE_TURN:
        # A single-turn record may have a scenario only if it is empty (SPEC: record.kind).
        return unknown | unknown.map(lambda extra: {**extra, "scenario": ""})
    return unknown


def _padded_names(shape: shapes.Object, excluded: str) -> st.SearchStrategy[dict[str, str]]:
    """Unknown keys that look like a field of the other kind."""
    keys = [key for key in _without(excluded, _PADDED_NAMES) if not field_named(shape, key)]
    values = texts(exclude_characters=excluded)
    return st.dictionaries(st.sampled_from(keys), values, max_size=2) if keys else st.builds(dict)


def _values(shape: shapes.Shape, excluded: str) -> st.SearchStrategy[Any]:
    text = texts(exclude_characters=excluded)
    match shape:
        case shapes.Object():
            return _objects(shape, excluded)
        case shapes.Chunk(sourced=sourced):
            return text | _objects(sourced, excluded)
        case shapes.OneOrMany(one=one, many=many):
            return _values(one, excluded) | _values(many, excluded)
        case shapes.ListOf(item=item, length=length):
            return st.lists(_values(item, excluded), min_size=length or 0, max_size=length or 3)
        case shapes.MapOf(value=value):
            return st.dictionaries(_keys(excluded), _values(value, excluded), max_size=2)
        case shapes.Text(choices=choices) if choices:
            return st.sampled_from(choices)
        case shapes.Text(min_length=least):
            return text.filter(lambda drawn: len(drawn) >= least) if least else text
        case shapes.Number():
            return _numbers(shape)
        case shapes.Flag():
            return st.booleans()
        case shapes.AnyValue():
            return json_values(exclude_characters=excluded)
    raise NotImplementedError(f"no strategy for {shape.noun}")


def _numbers(shape: shapes.Number) -> st.SearchStrategy[int | float]:
    bounds = shape.bounds or Meta()
    low: Any = bounds.ge if bounds.gt is None else bounds.gt
    high: Any = bounds.le if bounds.lt is None else bounds.lt
    awkward = [
        number
        for number in _NUMBERS
        if (isinstance(number, int) or not shape.whole)
        and (low is None or number >= low)
        and (high is None or number <= high)
    ]
    numbers = st.sampled_from(awkward) | st.integers(low, high)
    if not shape.whole:
        numbers |= st.floats(low, high, allow_nan=False, allow_infinity=False)
    return numbers.filter(lambda number: number not in (bounds.gt, bounds.lt))
