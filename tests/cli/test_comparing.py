"""Choosing goldens and fields, averaging, and a diff that can be reviewed."""

import json
import re

import pytest
from markdown_it import MarkdownIt

import goldenspec as gs


def result(id, topic, score, latency, reason="ok"):
    metrics = {"Exact Match": {"score": score, "reason": reason}, "Tone": {"score": 1}}
    keys = {"topic": topic, "Cost in USD": score * 10, "latency": latency, "metrics": metrics}
    return gs.Golden(f"Question {id}?", id=id, extra=keys)


OLD = [result("a", "fees", 1, 5), result("b", "cards, lost", 0.5, 6), result("c", "fees", 0, 7)]
NEW = [result("a", "fees", 0, 8, "no"), result("b", "cards, lost", 0.5, 9, "so so"), OLD[2]]


@pytest.fixture(autouse=True)
def runs(project):
    gs.save(OLD, "old.jsonl"), gs.save(NEW, "new.jsonl")


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("latency<6", "a"),
        ("latency <= 6", "ab"),
        ("latency>6.5", "c"),
        ("latency>=-1e3", "abc"),
        ("Cost in USD>4", "ab"),
        ("Cost in USD=5", "b"),
        ("metrics.*.score<1", "bc"),
        ("topic in [fees]", "ac"),
        ('topic in [x, "cards, lost"]', "b"),
        ("topic not in ['fees', x]", "b"),
        ("latency in [5.0, 7]", "ac"),
        ("topic in (x, fees)", "ac"),
        ("topic=cards, lost", "b"),
        ('topic!="fees"', "b"),
        ("topic = 'fees'", "ac"),
        ('topic!="fees and latency=5"', "abc"),
        ("input!~ in [a]", "abc"),
        (["latency>5", "topic=fees"], "c"),
    ],
)
def test_where_chooses_the_same_goldens_everywhere(where, ids):
    gs.save(OLD, "old.csv")
    for file in ("old.jsonl", "old.csv"):
        for choose in (gs.load, gs.iter_load, gs.show):
            assert "".join(golden.id for golden in choose(file, where=where)) == ids


def test_a_tables_text_is_compared_as_a_number_and_other_text_is_reported(write):
    path = write("a.csv", "input,score\na,10\nb, 9.5\nc,\nd,N/A\n")
    with pytest.warns(gs.DatasetWarning, match=r'not-a-number.*1 value.*"N/A"'):
        assert [golden.input for golden in gs.load(path, where="score>9")] == ["a", "b"]
    with pytest.warns(gs.DatasetWarning, match="not-a-number"):
        mean = gs.stats(path, mean="score").means["score"]
    assert (mean.value, mean.count) == (9.75, 2)


def test_a_wrong_condition_or_path_is_an_error(run):
    with pytest.raises(TypeError, match="not a dict"):
        gs.load("old.jsonl", where={"topic": "fees"})
    with pytest.warns(gs.DatasetWarning, match="no-match"):
        assert gs.load("old.jsonl", where="topic=Fees") == []
    with pytest.raises(ValueError, match="needs a number"):
        gs.load("old.jsonl", where="latency<slow")
    with pytest.raises(gs.DatasetError, match='did you mean "topic"'):
        gs.load("old.jsonl", where="topik=fees")
    for command in ("diff old.jsonl new.jsonl --fields topik", "stats old.jsonl --mean topik"):
        assert "unknown-path" in run(command).stderr


@pytest.mark.parametrize(
    ("options", "paths"),
    [
        ({"fields": "metrics.*.score"}, {"a": ["metrics.Exact Match.score"]}),
        ({"fields": ["Input", "topic"]}, {}),
        (
            {"ignore_fields": "latency,Cost in USD,metrics.*.reason"},
            {"a": ["metrics.Exact Match.score"]},
        ),
        ({"fields": "metrics", "ignore_fields": "metrics.exact_match"}, {}),
    ],
)
def test_diff_compares_only_what_is_chosen(options, paths):
    changes = gs.diff("old.jsonl", "new.jsonl", **options)
    assert {c.new.golden.id: [field.path for field in c.fields] for c in changes} == paths


def test_a_value_in_every_turn_can_be_left_out():
    old, new = (
        [
            gs.ConversationalGolden(
                "s", turns=[gs.Turn("user", "a"), gs.Turn("assistant", "b", latency_ms=ms)]
            )
        ]
        for ms in (None, 5)
    )
    assert gs.diff(old, new, ignore_fields="turns.latency_ms") == []
    [change] = gs.diff(old, new, fields="turns.latency_ms")
    assert [(field.path, field.new) for field in change.fields] == [("turns[1].latency_ms", 5)]


def test_stats_prints_the_means_first(run):
    lines = run("stats old.jsonl --by topic --mean latency").stdout.splitlines()
    assert [" ".join(line.split()) for line in lines[2:6]] == [
        "Mean of latency, by topic",
        "fees 6.000 of 2 values",
        "cards, lost 6.000 of 1 value",
        "(all) 6.000 of 3 values",
    ]
    assert run("stats old.jsonl --by topic").stdout.splitlines()[2].startswith("By topic")
    stats = json.loads(run("stats new.jsonl --mean metrics.*.score --output json").stdout)
    assert stats["means"] == {"metrics.*.score": {"value": 3.5 / 6, "count": 6}}


def test_show_prints_the_chosen_fields_in_their_order(run):
    assert run("show old.jsonl --fields topic,id --where latency>5").stdout.splitlines() == [
        "topic        id",
        "cards, lost  b",
        "fees         c",
    ]
    assert (
        run("show old.jsonl --fields metrics.tone.score --head 1").stdout
        == "metrics.tone.score: 1\n"
    )


def test_a_removed_golden_is_named_and_shortened(run):
    gs.save([*OLD, gs.Golden("Long?", context=["word " * 400], id="d")], "long.jsonl")
    lines = run("diff long.jsonl old.jsonl").stdout.splitlines()
    assert lines[2] == '- removed id "d" input "Long?" (was line 4)'
    assert max(map(len, lines)) < 160
    assert lines[4].endswith("... (2,004 characters)")


@pytest.mark.parametrize(
    "text",
    [
        "<img src=x> <b>@team</b> #12 https://example.com ![a](b) [c](d) &amp;",
        "` <b>@team</b>",
        "`` <b>@team</b> ```",
        "a\n```\n<b>@team</b>\r\n\n# @team\u2028@team",
        "\\",
    ],
)
def test_in_markdown_a_datasets_text_stays_text(run, text):
    changed = gs.Golden(text, expected_output=text, id=text, extra={text: text})
    gs.save([changed, gs.Golden(text, name=text)], "a.jsonl")
    gs.save(
        [gs.Golden("a", expected_output="b", id=text), gs.Golden("b", comments=text)], "b.jsonl"
    )
    output = run("diff a.jsonl b.jsonl --output markdown").stdout
    html = MarkdownIt("commonmark").enable("table").render(output)
    outside = re.sub(r"(?s)<code[^>]*>[^<]*</code>|</?(p|pre|strong)>", " ", html)
    assert re.findall(r"[^\s().,]+", outside) == [
        *("1", "added", "1", "removed", "1", "changed", "From", "to", "Changed", "Removed", "Added")
    ]


def test_markdown_fits_in_a_comment(run):
    gs.save([gs.Golden(f"{n} " + "问" * 300, id=str(n)) for n in range(2000)], "many.jsonl")
    output = run("diff old.jsonl many.jsonl --output markdown").stdout
    assert output.startswith("**2,000 added, 3 removed.**")
    assert len(output) < 65_536
    shown, more = output.count("\n**"), re.search(r"And ([\d,]+) more changes", output)[1]
    assert shown + int(more.replace(",", "")) == 2003


@pytest.mark.parametrize(
    "where",
    ["topic in [fees,x] and id in [b]", "topic!=fees and latency=5", 'topic="a" OR topic="b"'],
)
def test_two_conditions_in_one_text_are_refused(where):
    with pytest.raises(ValueError, match="give each on its own"):
        gs.load("old.jsonl", where=where)


def test_empty_quotes_stand_for_no_value():
    gs.save([gs.Golden("a", name="n"), gs.Golden("b")], "a.jsonl")
    assert [golden.input for golden in gs.load("a.jsonl", where='name!=""')] == ["a"]
