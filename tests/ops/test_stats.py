import pytest

import goldenspec as gs


@pytest.mark.usefixtures("little_memory")
def test_lengths(jsonl):
    stats = gs.stats(jsonl(*({"input": "x" * size} for size in range(1, 101))))
    lengths = stats.lengths["input"]
    assert (stats.kind, stats.count) == ("single-turn", 100)
    assert (lengths.min, lengths.median, lengths.p95, lengths.max) == (1, 50, 95, 100)
    assert (lengths.mean, lengths.bin_width, lengths.histogram) == (50.5, 7, [7] * 14 + [2])


def test_coverage_sources_and_duplicates(jsonl):
    chunks = ["plain", {"context": "c", "source": "a.md"}]
    record = {"input": "a", "retrieval_context": chunks, "source_file": "b.md", "team": None}
    stats = gs.stats(jsonl(record, record, {"input": "b", "source_file": "a.md"}))
    assert (stats.coverage["retrieval_context"], stats.coverage["context"]) == (2, 0)
    assert (stats.unknown_keys, stats.sources) == ({"team": 2}, {"a.md": 3, "b.md": 2})
    assert stats.duplicates == {"duplicate-golden": 1, "duplicate-id": 0, "conflicting-outputs": 0}


def test_turns_and_their_tools(jsonl):
    reply = {"role": "assistant", "content": "Done", "tools_called": [{"name": "book"}] * 2}
    stats = gs.stats(jsonl({"scenario": "a", "turns": [{"role": "user", "content": "Hi"}, reply]}))
    assert (stats.kind, stats.roles) == ("multi-turn", {"user": 1, "assistant": 1})
    assert stats.tools == {"turns.tools_called": {"book": 2}}
    assert (stats.sizes["turns"].max, stats.lengths["turns.content"].max) == (2, 4)


def test_an_empty_dataset(jsonl):
    stats = gs.stats(jsonl())
    assert (stats.kind, stats.count, stats.lengths) == (None, 0, {})


def test_a_broken_dataset_has_no_statistics(jsonl):
    with pytest.raises(gs.DatasetError, match="missing-field"):
        gs.stats(jsonl({"input": "a"}, {}))
