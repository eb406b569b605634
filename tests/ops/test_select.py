import io

import pytest

import goldenspec as gs

FORMATS = ["json", "jsonl", "yaml", "csv", "tsv", "xlsx", "parquet"]
GOLDENS = [
    gs.Golden(
        "Refund?",
        id="007",
        additional_metadata={"topic": "fees", "level": 2.0, "hard": True, "a.b": "x"},
        tools_called=[gs.ToolCall("search"), gs.ToolCall("pay")],
    ),
    gs.Golden("a=b", id="7", additional_metadata={"level": 1, "hard": 1}, tools_called=[]),
    gs.Golden("<b>", id="c", expected_output="Yes", extra={"team": "TRUE"}),
]


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("id=7", "7"),
        ("id != 7", "007 c"),
        ("input=a=b", "7"),
        ("input~REFUND", "007"),
        ("input!~refund", "7 c"),
        ("additional_metadata.level=2", "007"),
        ("additional_metadata.level=true", ""),
        ("additional_metadata.hard=True", "007"),
        ("additional_metadata.hard=1", "7"),
        ("additional_metadata.a.b=x", "007"),
        ("tools_called.name=pay", "007"),
        ("tools_called.0.name=pay", ""),
        ("tools_called", "007 7"),
        ("!expected_output", "007 7"),
        ("team=true", "c"),
        ("extra.team", "c"),
        ("comments", ""),
        (["id~7", "!additional_metadata.topic"], "7"),
    ],
)
def test_where(where, ids):
    assert [golden.id for golden in gs.show(GOLDENS, where=where)] == ids.split()


@pytest.mark.parametrize("where", ["topic=fees", "additional_metadata.topik!=fees"])
def test_a_misspelt_path_is_an_error(where):
    with pytest.raises(gs.DatasetError, match=r'did you mean "additional_metadata\.topic"'):
        gs.show(GOLDENS, where=where, head=1)


@pytest.mark.parametrize("format", FORMATS)
def test_a_sample_depends_only_on_the_seed(tmp_path, format):
    goldens = [gs.Golden(f"q{number:04}") for number in range(3000)]
    gs.save(goldens, path := tmp_path / f"all.{format}")
    sample = gs.show(path, sample=9, seed=4)
    assert sample == gs.show(goldens, sample=9, seed=4) != gs.show(goldens, sample=9)
    assert sample == sorted(sample, key=lambda golden: golden.input)
    assert gs.stats(path, sample=9).count == len(sample) == 9


def test_head_reads_only_the_start():
    stream = io.BytesIO(b'{"input": "a question"}\n' * 10**6)
    assert len(gs.show(stream, head=5, format="jsonl")) == 5
    assert stream.tell() < len(stream.getvalue()) / 4


@pytest.mark.parametrize("options", [{"head": 1}, {"where": "id=7"}, {"fields": "id,input"}])
@pytest.mark.parametrize("piped", [False, True])
def test_a_part_does_not_replace_the_whole(tmp_path, options, piped):
    gs.save(GOLDENS, path := tmp_path / "all.jsonl")
    source = io.BytesIO(path.read_bytes()) if piped else path
    with pytest.raises(gs.DatasetError, match="--overwrite"):
        gs.convert(source, path, format="jsonl", **options)
    assert gs.load(path) == GOLDENS


@pytest.mark.parametrize("format", FORMATS)
def test_fields_in_every_format(tmp_path, format):
    gs.save(GOLDENS, path := tmp_path / "all.jsonl")
    part = tmp_path / f"part.{format}"
    gs.convert(path, part, head=1, fields="id,additional_metadata.topic,input,comments")
    assert gs.load(part) == [
        gs.Golden("Refund?", id="007", extra={"additional_metadata.topic": "fees"})
    ]


def test_fields_keep_their_order_and_blank_columns(tmp_path):
    gs.save([gs.ConversationalGolden("s", user_description="u")], path := tmp_path / "a.jsonl")
    with pytest.warns(gs.DatasetWarning) as caught:
        gs.convert(path, tmp_path / "b.csv", fields=["verdict", "user_description", "comments"])
    assert (tmp_path / "b.csv").read_text() == "verdict,user_description,comments\n,u,\n"
    assert [each.message.problem.code for each in caught] == ["unused-path", "no-id"]


def test_stats_by():
    groups = gs.stats(GOLDENS, by="tools_called.name").groups
    assert [(group.value, group.count, group.coverage["expected_output"]) for group in groups] == [
        (None, 2, 1),
        ("search", 1, 0),
        ("pay", 1, 0),
    ]


def test_html_is_escaped():
    for value in (GOLDENS[2], gs.show(GOLDENS), gs.stats(GOLDENS, by="input")):
        assert "&lt;b&gt;" in value._repr_html_()
        assert "<b>" not in value._repr_html_()


def test_a_chunk_is_found_with_or_without_a_source():
    chunks = ["text", gs.RetrievedContextData("text", "a.pdf")]
    goldens = [gs.Golden("q", retrieval_context=[chunk]) for chunk in chunks]
    for path in ("retrieval_context", "retrieval_context.context"):
        assert gs.show(goldens, where=f"{path}=text") == goldens


def test_show_gives_a_list_s_own_goldens_and_does_not_guard_their_file(tmp_path):
    gs.save([gs.Golden("a"), gs.Golden("b")], path := tmp_path / "a.jsonl")
    goldens = gs.load(path)
    gs.show(goldens, head=1)[0].comments = "checked"
    gs.save(goldens[:1], path)
    assert gs.load(path) == [gs.Golden("a", comments="checked")]
