"""update applies only the rows and columns of a partial file, or else changes nothing."""

import json
import re
import warnings

import openpyxl
import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import goldenspec as gs
from goldenspec import strategies
from goldenspec.formats import FORMATS


def goldens():
    metadata = {"topic": "post", "level": 1, "hard": False}
    return [
        gs.Golden("one", id="a", expected_output="1", additional_metadata=metadata),
        gs.Golden("two\r\nlines", id="007", comments="c", token_cost=1.0, extra={"owner": "qa"}),
        gs.Golden("three", id="1.10", context=["x", "y"]),
    ]


@pytest.fixture
def dataset(tmp_path):
    gs.save(goldens(), tmp_path / "d.jsonl")
    return tmp_path / "d.jsonl"


@pytest.fixture
def apply(dataset):
    """Gives the new value at each changed path, and checks that the file agrees."""

    def apply(text, name="c.csv", **options):
        dataset.with_name(name).write_bytes(text.encode())
        old = gs.load(dataset)
        changes = gs.update(dataset, dataset.with_name(name), **options)
        assert [c.fields for c in changes] == [c.fields for c in gs.diff(old, dataset)]
        return {(c.new.golden.id, f.path): f.new for c in changes for f in c.fields}

    return apply


@pytest.fixture
def refused(dataset, apply):
    def refused(*arguments, **options):
        before = dataset.read_bytes()
        with pytest.raises(gs.DatasetError) as caught:
            apply(*arguments, **options)
        assert dataset.read_bytes() == before
        return [(problem.code, problem.line) for problem in caught.value.problems]

    return refused


@pytest.mark.filterwarnings("ignore::goldenspec.DatasetWarning")
@pytest.mark.parametrize("other", FORMATS)
@pytest.mark.parametrize("format", FORMATS)
def test_any_format_updates_any_other(tmp_path, format, other):
    dataset, changes = tmp_path / f"d.{format}", tmp_path / f"c.{other}"
    gs.save(goldens(), dataset)
    gs.save([gs.Golden("three", id="1.10", expected_tools=[gs.ToolCall("t")])], changes)
    expected = goldens()
    expected[2].expected_tools = [gs.ToolCall("t")]
    assert len(gs.update(dataset, changes)) == 1
    assert gs.load(dataset) == expected
    gs.save(expected, changes)
    assert gs.update(dataset, changes, clear_blanks=True) == []


def test_an_expert_s_sheet(dataset):
    book = openpyxl.Workbook()
    for row in (
        ["Review of the answers"],
        [],
        ["ID", "Expected Output", "Additional_Metadata.Topic", "additional_metadata.level", "Seen"],
        ["a", " ", "parcels", 2],
        ["007", 42, None, 3, "yes"],
        ["1.10"],
    ):
        book.active.append(row)
    book.save(dataset.with_name("c.xlsx"))
    gs.update(dataset, dataset.with_name("c.xlsx"), overwrite=True)
    expected = goldens()
    expected[0].additional_metadata |= {"topic": "parcels", "level": 2}
    expected[1].expected_output, expected[1].additional_metadata = "42", {"level": 3}
    expected[1].extra["Seen"] = "yes"
    assert gs.dumps(expected, format="jsonl") == dataset.read_bytes()


def passed_over(apply, *arguments, **options):
    """The changes, and the line, the path and the last option of each thing that is listed."""
    with pytest.warns(gs.DatasetWarning) as caught:
        changes = apply(*arguments, **options)
    problems = [each.message.problem for each in caught]
    assert {problem.code for problem in problems} == {"passed-over"}
    return changes, [
        (p.line, p.path, "".join(re.findall(r"--[\w-]+", p.message)[-1:])) for p in problems
    ]


@pytest.mark.parametrize(
    ("old", "cell"),
    [
        ("007", "7"),
        ("1.10", "1.1"),
        ("+47", "47"),
        ("50%", "50.00%"),
        ("true", "TRUE"),
        ("50%", "0.5"),
        ("1,000", "1000"),
        ("$5.00", "5"),
        ("3.14159265358979", "3.141592654"),
        ("1/2", "2-Jan"),
        ("3-4", "3/4/2027"),
        ("March 5", "5-Mar"),
        ("Jan 2024", "Jan-24"),
        ("2024-01-05T10:00:00", "1/5/2024 10:00"),
        ("09:30", "9:30:00 AM"),
        ("2024-01-02", "45293"),
        ("SEPT2", "2-Sep"),
        ("(5)", "-5"),
        ("1 1/2", "1.5"),
        ("12:00", "0.5"),
        ("1.5", '"1,5"'),
        ("Done 👍", "Done ??"),
        ("café", "caf\ufffd"),
        ("-5 degrees", "#NAME?"),
        ("café", "cafÃ©"),
        ("日本", "??"),
        ("2024-01-02", "1/2/2024"),
        ("2024-01-02", "02.01.24"),
        ("4111111111111111111", "4.11111E+18"),
        ("4111111111111111111", "4111111111111110000"),
        ("a\r\nb", '"a\nb"'),
        (["a\r\nb", "c"], '"a\nb|c"'),
    ],
)
@pytest.mark.parametrize("way", ["base", "fields", None])
def test_what_a_spreadsheet_respelled_is_taken_only_with_overwrite(dataset, apply, old, cell, way):
    field = "context" if type(old) is list else "expected_output"
    gs.save([gs.Golden("q", id="a", **{field: old})], dataset)
    gs.convert(dataset, sent := dataset.with_name("sent.xlsx"), fields=["id", field])
    options = {"base": {"base": sent}, "fields": {"fields": [field]}, None: {}}[way]
    sheet = f"id,{field}\na,{cell}\n"
    assert passed_over(apply, sheet, **options) == ({}, [(2, field, "--overwrite")])
    assert apply(sheet, overwrite=True, **options)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("7", "8"),
        ("1.5", "1.50001"),
        ("2024-01-02", "2024-02-01"),
        ("no", "No"),
        ("5%", "5"),
        ("5", "$5"),
        ("1.2.3", "1.2"),
        ("9:30", "9:45"),
        ("12345678901", "12345678902"),
        ("3.14159", "3.14"),
        ("May 5", "May 6"),
        ("cafe", "café"),
    ],
)
def test_a_small_correction_is_no_respelling(dataset, apply, old, new):
    gs.save([gs.Golden("q", id="a", name=old)], dataset)
    assert apply(f"id,name\na,{new}\n", fields=["name"]) == {("a", "name"): new}


def test_a_flag_or_a_number_may_be_typed_in_any_way(apply):
    assert apply("id,additional_metadata.hard,additional_metadata.level\na,FALSE,1\n") == {}


def test_a_stale_sheet_fills_blanks_and_replaces_nothing(dataset, apply):
    sheet = "id,expected_output,comments\na,old,new\n007,,\n"
    listed = [(2, "expected_output", "--overwrite")]
    assert passed_over(apply, sheet) == ({("a", "comments"): "new"}, listed)
    listed.append((3, "comments", "--overwrite"))
    assert passed_over(apply, sheet, clear_blanks=True) == ({}, listed)
    assert apply(sheet, overwrite=True) == {("a", "expected_output"): "old"}


def test_all_that_is_passed_over_since_the_base_is_listed(dataset, apply):
    base = dataset.with_name("sent.csv")
    base.write_text("id,input,comments\na,one,\n007,,c\n1.10,three,\ngone,four,\n")
    sheet = "id,input,comments,expected_output\na,one,,older\n007,,,new\ngone,four,,\n"
    changes, listed = passed_over(apply, sheet, base=base, add=True)
    assert changes == {("007", "expected_output"): "new"}
    assert listed == [
        (2, "expected_output", "--overwrite"),
        (3, "comments", "--clear-blanks"),
        (4, "", "--overwrite"),
        (4, "", ""),
    ]
    changes, _ = passed_over(apply, sheet, base=base, add=True, overwrite=True, clear_blanks=True)
    assert list(changes) == [("a", "expected_output"), ("007", "comments")]
    assert gs.load(dataset)[-1] == gs.Golden("four", id="gone")


def test_every_stale_cell_is_listed_however_many(dataset, apply):
    gs.save([gs.Golden("q", id=f"g{n}", name="new") for n in range(99)], dataset)
    _, listed = passed_over(apply, "id,name\n" + "".join(f"g{n},old\n" for n in range(99)))
    assert [line for line, _, _ in listed] == list(range(2, 101))


@pytest.mark.parametrize(
    "cell", ['["a | b", "say "hi" | c"]', '"["a | b", "c"]', '["a | b", "c"', '"a | b", "c"]']
)
def test_a_broken_json_list_is_an_error(refused, cell):
    sheet = 'id,context\n1.10,"{}"\n'.format(cell.replace('"', '""'))
    assert refused(sheet, overwrite=True) == [("invalid-json", 2)]


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_adding_the_same_rows_again_adds_nothing(dataset, format):
    rows = [gs.Golden("new"), gs.Golden("new", context=["c"]), gs.Golden("x", id="x")]
    rows += [gs.Golden("twice", expected_output=answer) for answer in "aab"]
    gs.save(rows, changes := dataset.with_name(f"c.{format}"))
    assert [len(gs.update(dataset, changes, add=True)) for _ in range(2)] == [6, 0]


def test_a_row_without_an_id_is_for_the_golden_that_asks_the_same(dataset, apply, refused):
    gs.save([gs.Golden("Summarise", context=[text]) for text in "abb"], dataset)
    apply("input,context,expected_output\nSummarise,a,A\n")
    assert [golden.expected_output for golden in gs.load(dataset)] == ["A", None, None]
    for row in ("Summarise,b,B", "Summarise,,B"):
        assert refused(f"input,context,expected_output\n{row}\n") == [("missing-field", 2)]


@pytest.mark.parametrize("id", ["7", "1.1", "A"])
@pytest.mark.parametrize("add", [False, True])
def test_an_id_that_a_spreadsheet_may_have_respelled_is_refused(refused, id, add):
    assert refused(f"id,input\n{id},x\n", add=add) == [("ambiguous", 2)]


@pytest.mark.parametrize("add", [False, True])
def test_a_sheet_that_lacks_the_context_does_not_guess_the_golden(dataset, refused, add):
    gs.save([gs.Golden("Fee?", context=["UK"]), gs.Golden("Fee?")], dataset)
    assert refused("input,expected_output\nFee?,2 GBP\n", add=add) == [("ambiguous", 2)]


@pytest.mark.parametrize("with_base", [False, True])
def test_an_edit_does_not_land_on_an_item_that_has_taken_its_place(dataset, apply, with_base):
    sheet = "id,expected_tools.0.name,expected_tools.0.reasoning\na,search,{}\n"
    (base := dataset.with_name("sent.csv")).write_text(sheet.format(""))
    options = {"base": base} if with_base else {}
    tools = [gs.ToolCall("login"), gs.ToolCall("search")]
    gs.save([gs.Golden("q", id="a", expected_tools=tools)], dataset)
    assert passed_over(apply, sheet.format("why"), **options)[0] == {}
    gs.save([gs.Golden("q", id="a", expected_tools=tools[::-1])], dataset)
    assert apply(sheet.format("why"), **options) == {("a", "expected_tools[0].reasoning"): "why"}


def test_a_key_is_the_one_that_each_golden_has(dataset, apply):
    gs.save([gs.Golden("q", id=key, extra={key: "x"}) for key in ("Team", "team")], dataset)
    assert apply("id,team\nTeam,x\nteam,x\n") == apply("id,Team,team\nTeam,x,\nteam,,x\n") == {}
    assert apply("id,team\nTeam,y\n", overwrite=True) == {("Team", "Team"): "y"}


@pytest.mark.parametrize("context", [['use row["name"]'], ["k", '["a"]'], ['x", "y"]']])
def test_an_untouched_list_is_never_a_broken_array(dataset, context):
    gs.save([gs.Golden("q", id="a", context=context)], dataset)
    gs.convert(dataset, sent := dataset.with_name("sent.xlsx"), fields="id,context")
    (returned := dataset.with_name("returned.xlsx")).write_bytes(sent.read_bytes())
    assert gs.update(dataset, returned, base=sent) == []


def test_dotted_columns_are_read_as_their_fields(apply, refused):
    assert apply("id,expectations.must\na,x|y\n") == {("a", "expectations"): {"must": ["x", "y"]}}
    assert apply("id,context.0\n1.10,z\n", overwrite=True) == {("1.10", "context[0]"): "z"}
    assert refused("id,context.3\n1.10,z\na,z\n") == [("wrong-type", 2), ("wrong-type", 3)]
    assert refused("id,tools_called.name\n1.10,z\n") == [("invalid-value", 1)]


@pytest.mark.parametrize("format", FORMATS)
def test_what_convert_sends_out_comes_back(dataset, format):
    def conversation(text, level):
        return gs.ConversationalGolden(
            "s",
            id="a",
            turns=[gs.Turn("user", text)],
            persona=gs.Persona(text, muted=True),
            additional_metadata={"level": level},
        )

    sheet, bare = dataset.with_name(f"c.{format}"), gs.ConversationalGolden("t", id="b")
    fields = "id,turns.0.content,user_description,persona.muted,additional_metadata.level,name"
    gs.save([conversation("new", 2), bare], dataset)
    gs.convert(dataset, sheet, fields=fields.split(","))
    assert gs.update(dataset, sheet, clear_blanks=True) == []
    gs.save([conversation("old", 1), bare], dataset)
    gs.update(dataset, sheet, overwrite=True)
    assert gs.load(dataset) == [conversation("new", 2), bare]


@settings(max_examples=40)
@given(st.sampled_from([strategies.goldens, strategies.conversational_goldens]), st.data())
def test_a_whole_record_with_its_blanks_replaces_the_fields(tmp_path_factory, kind, data):
    old, new = (replace(data.draw(kind()), id="a", extra={}) for _ in range(2))
    path = tmp_path_factory.mktemp("whole") / "d.jsonl"
    gs.save([old], path)
    gs.update(path, [dict.fromkeys(gs.to_dict(old)) | gs.to_dict(new)], clear_blanks=True)
    assert gs.diff(path, [new]) == []


def test_a_dotted_key_of_the_dataset_s_own_stays_one(dataset, apply):
    gs.save([gs.Golden("q", id="a", extra={"additional_metadata.topic": "x"})], dataset)
    apply("id,additional_metadata.topic\na,y\n", overwrite=True)
    assert gs.load(dataset)[0].extra == {"additional_metadata.topic": "y"}


def test_blanks_and_nulls_remove_only_when_asked(dataset, apply, refused):
    null = '{"id": "007", "comments": null}\n{"id": "a"}\n'
    assert apply("id,comments\n007,\n") == {}
    with pytest.warns(gs.DatasetWarning, match="--clear-blanks"):
        assert apply(null, "c.jsonl") == {}
    clear = {"clear_blanks": True, "overwrite": True}
    assert list(apply(null, "c.jsonl", **clear)) == [("007", "comments")]
    assert list(apply("id,owner\n007,\n", **clear)) == [("007", "owner")]
    assert refused("id,input\na,\n", **clear) == [("missing-field", 2)]


def test_the_unused_columns_of_parquet_clear_nothing(dataset):
    changes = dataset.with_name("c.parquet")
    gs.save([gs.Golden("one", id="a")], changes)
    assert gs.update(dataset, changes, clear_blanks=True) == []
    assert gs.update(dataset, changes, clear_blanks=True, fields=["expected_output"])


def test_a_stale_column_is_left_out_by_fields_or_base(dataset, apply, refused):
    base = dataset.with_name("sent.csv")
    base.write_text("id,input,expected_output\na,stale,1\n")
    sheet = "id,input,expected_output\na,stale,{}\n"
    assert apply(sheet.format(2), base=base) == {("a", "expected_output"): "2"}
    assert refused(sheet.format(3), base=base) == [("ambiguous", 2)]
    assert apply(sheet.format(3), fields=["Expected Output"]) == {("a", "expected_output"): "3"}
    assert refused(sheet.format(4), fields=["coments"]) == [("missing-field", None)]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("id,name\na,x\nb,y\n", ("unknown-id", 3)),
        ("id,name\na,x\na,y\n", ("repeated-id", 3)),
        ("id,name\na,x\n,y\n", ("missing-field", 3)),
        ("key,name\na,x\n", ("missing-field", 2)),
        ("id,token_cost\na,much\n", ("wrong-type", 2)),
        ("id,name,Name\na,x,y\n", ("duplicate-column", 1)),
        ("id,expected_ouput\na,x\n", ("ambiguous", 1)),
        ("id,Correct answer\na,x\n", ("ambiguous", 1)),
        ("id,scenario\na,x\n", ("ambiguous", 1)),
    ],
)
def test_a_bad_row_or_column_is_located(refused, text, problem):
    assert refused(text) == [problem]


def test_a_map_names_the_columns_of_the_changes(apply):
    columns = {"id": "Key", "expected_output": "Answer", "extra.truth": "truth"}
    changed = apply("Key,Answer,truth\na,x,y\n", columns=columns, overwrite=True)
    assert changed == {("a", "expected_output"): "x", ("a", "truth"): "y"}


def test_ids_that_could_be_two_goldens_are_refused(dataset, apply, refused):
    gs.save([gs.Golden("q", id=id) for id in ("1.1", "1.10", "b", "b")], dataset)
    assert refused("id,name\n1.1,x\n") == [("ambiguous", 2)]
    assert refused("id,name\nb,x\n") == [("repeated-id", 2)]
    assert apply("id,name\n1.1,x\n1.10,\n") == {("1.1", "name"): "x"}
    assert apply('{"id": "1.1", "name": "y"}', "c.json", overwrite=True) == {("1.1", "name"): "y"}


def test_add_appends_whole_goldens(dataset, apply, refused):
    assert refused("id,name\nnew,x\n", add=True) == [("missing-field", 2)]
    assert refused("id,input\nn,x\nn,y\n", add=True) == [("repeated-id", 3)]
    apply("id,input\nnew,four\n,five\n", add=True)
    *old, four, five = gs.load(dataset)
    assert (old, four) == (goldens(), gs.Golden("four", id="new"))
    assert five.id.startswith("g-")


@pytest.mark.parametrize(
    "row",
    [
        {"user_description": "new"},
        {"persona.characteristics": "new"},
        {"user_description": "new", "persona": {"characteristics": "old", "name": "N"}},
        {"user_description": "old", "persona": {"characteristics": "new", "name": "N"}},
    ],
)
def test_the_description_and_the_persona_stay_in_step(dataset, row):
    gs.save([gs.ConversationalGolden("s", id="a", persona=gs.Persona("old", "N"))], dataset)
    gs.update(dataset, [{"id": "a", **row}])
    record = json.loads(dataset.read_text())
    assert record["persona"] == {"characteristics": "new", "name": "N"}
    assert record["user_description"] == "new"


def test_a_description_can_be_given_and_removed(dataset, apply, refused):
    bare = gs.ConversationalGolden("s", id="a")
    gs.save([bare], dataset)
    assert refused("id,persona.name\na,N\n") == [("missing-field", 2)]
    assert refused("id,user_description,persona.characteristics\na,x,y\n") == [("ambiguous", 2)]
    apply("id,user_description\na,calm\n")
    assert gs.load(dataset)[0].persona == gs.Persona("calm")
    apply("id,user_description\na,\n", clear_blanks=True, overwrite=True)
    assert gs.load(dataset) == [bare]


def test_a_dry_run_and_an_update_with_no_changes_write_nothing(dataset):
    text = '{"id": "a",   "input": "q"}\n'
    dataset.write_text(text)
    assert len(gs.update(dataset, [{"id": "a", "name": "n"}], dry_run=True)) == 1
    assert gs.update(dataset, [{"id": "a", "input": "q"}]) == []
    assert dataset.read_text() == text


def test_an_empty_dataset_takes_the_kind_of_the_rows(dataset):
    dataset.write_text("")
    gs.update(dataset, [{"id": "a", "scenario": "s", "user_description": "calm"}], add=True)
    assert gs.load(dataset) == [gs.ConversationalGolden("s", id="a", user_description="calm")]


def test_a_column_may_name_an_unknown_key_as_convert_does(dataset, apply):
    sent = dataset.with_name("sent.csv")
    gs.convert(dataset, sent, fields="id,extra.owner")
    assert apply(sent.read_text().replace("qa", "ops"), base=sent) == {("007", "owner"): "ops"}
    assert apply("id,extra.answer\na,x\n") == {("a", "answer"): "x"}


@pytest.mark.parametrize(
    ("golden", "column", "advice"),
    [
        (gs.Golden("q"), "additional_metdata.topic", "additional_metadata.topic"),
        (gs.Golden("q"), "inptu", "input=inptu"),
        (gs.Golden("q"), "input.text", "has no parts"),
        (gs.Golden("q"), "scenario", "other kind"),
        (gs.ConversationalGolden("s"), "input", "other kind"),
        (gs.ConversationalGolden("s"), "persona.charactristics", "persona.characteristics"),
    ],
)
def test_a_wrong_heading_gets_the_right_advice(dataset, apply, golden, column, advice):
    gs.save([replace(golden, id="a")], dataset)
    with pytest.raises(gs.DatasetError, match=advice):
        apply(f"id,{column}\na,x\n")


def test_a_near_miss_can_be_kept_as_a_key(dataset, apply):
    key = "additional_metdata.topic"
    apply(f"id,{key}\na,x\n", columns={f"extra.{key}": key})
    assert gs.load(dataset)[0].extra == {key: "x"}


@pytest.mark.parametrize(
    ("old", "cell", "new"),
    [
        (["a", "b"], "a|c", ["a", "c"]),
        (["a"], "c", ["c"]),
        ([1], "2 | 3", [2, 3]),
        ([], "a", ["a"]),
    ],
)
def test_a_list_stays_a_list(dataset, apply, old, cell, new):
    gs.save([gs.Golden("q", id="a", extra={"tags": old})], dataset)
    with pytest.raises(gs.DatasetError, match="list with text"):
        apply("id,tags\na,[1\n")
    apply(f"id,tags\na,{cell}\n", overwrite=True)
    assert gs.load(dataset)[0].extra == {"tags": new}


def test_goldens_give_the_fields_that_they_have(dataset):
    gs.update(dataset, [gs.Golden("z", id="a"), {"id": "007", "comments": "d"}])
    first, second, third = goldens()
    assert gs.load(dataset) == [replace(first, input="z"), replace(second, comments="d"), third]


@pytest.fixture
def sent(dataset):
    gs.convert(dataset, path := dataset.with_name("sent.csv"), fields=["id", "input"], head=2)
    return path


def test_a_new_row_cannot_take_the_id_of_a_golden_that_was_not_sent(apply, sent):
    text = 'id,input,expected_output\na,one,\n007,"two\r\nlines",\n1.10,%s,3\n'
    found = passed_over(apply, text % "four", base=sent, add=True, overwrite=True)
    assert found == ({}, [(5, "id", "--base")])
    assert passed_over(apply, text % "four", add=True) == ({}, [(5, "id", "--overwrite")])
    assert apply(text % "three", base=sent) == {("1.10", "expected_output"): "3"}


@pytest.mark.parametrize("fields", [None, ["comments"]])
@pytest.mark.parametrize("with_base", [True, False])
def test_a_row_that_was_sorted_without_its_id_is_passed_over(apply, sent, with_base, fields):
    text = 'id,input,comments\na,three,on three\n007,"two\r\nlines",c\n'
    options = {"base": sent if with_base else None, "fields": fields}
    assert passed_over(apply, text, **options) == ({}, [(2, "id", "--overwrite")])
    assert apply(text, overwrite=True, **options)["a", "comments"] == "on three"


@pytest.mark.parametrize("sent_in", ["utf-8", "cp1252"])
def test_the_base_may_have_another_encoding_than_the_sheet(dataset, sent_in):
    (sent := dataset.with_name("sent.csv")).write_text("id,expected_output\na,Café\n", sent_in)
    (back := dataset.with_name("back.csv")).write_text("id,expected_output\na,Café\n", "cp1252")
    assert gs.update(dataset, back, base=sent, encoding="cp1252", overwrite=True) == []


def test_a_workbook_s_other_tabs_and_notes_are_listed(dataset):
    gs.convert(dataset, sent := dataset.with_name("sent.xlsx"), fields=["id", "expected_output"])
    book = openpyxl.load_workbook(sent)
    book.active.title, book.active["B2"] = "Reviewed", "one"
    book.active["B3"].comment = openpyxl.comments.Comment("Wrong", "expert")
    book.create_sheet("Notes").append(["a was wrong"])
    book.save(back := dataset.with_name("back.xlsx"))
    for sheet in None, "Reviewed":
        with pytest.warns(gs.DatasetWarning) as caught:
            [change] = gs.update(dataset, back, base=sent, sheet=sheet, dry_run=True)
        assert change.new.golden.expected_output == "one"
        assert re.search('"Notes".*notes or comments', " ".join(str(w.message) for w in caught))


@pytest.mark.filterwarnings("ignore:.*deepeval-differs")
def test_a_formula_guard_that_a_workbook_shows_is_no_edit(dataset):
    gs.save([gs.Golden("q", id="a", expected_output="- Open the app")], dataset)
    gs.convert(dataset, sent := dataset.with_name("sent.csv"), fields=["id", "expected_output"])
    book = openpyxl.Workbook()
    for line in sent.read_text("utf-8-sig").splitlines():
        book.active.append(line.split(","))
    book.save(back := dataset.with_name("back.xlsx"))
    with pytest.warns(gs.DatasetWarning, match="a spreadsheet made"):
        assert gs.update(dataset, back, base=sent) == []


def test_a_mapped_column_takes_the_place_of_the_field_s_own(apply):
    options = {"columns": {"expected_output": "Corrected"}, "overwrite": True}
    changes = apply("id,expected_output,Corrected\na,1,one\n", **options)
    assert changes == {("a", "expected_output"): "one"}


def test_an_index_is_passed_over_if_the_rest_of_its_list_has_moved(dataset, apply):
    (sent := dataset.with_name("sent.csv")).write_text("id,context.0,context.1\na,x,ok\n")
    gs.save([gs.Golden("q", id="a", context=["new", "ok", "x", "ok"])], dataset)
    found = passed_over(apply, "id,context.0,context.1\na,x,fine\n", base=sent)
    assert found == ({}, [(2, "context[1]", "--overwrite")])


def test_columns_that_fields_leaves_out_still_show_what_a_row_is_for(dataset, apply):
    tools = [gs.ToolCall("refund"), gs.ToolCall("look")]
    twins = [gs.Golden("Fee?", id=plan, context=[plan], expected_tools=tools) for plan in "ab"]
    gs.save(twins, dataset)
    found = passed_over(apply, "id,input,context,name\na,Fee?,b,\n", fields=["name"])
    assert found == ({}, [(2, "id", "--overwrite")])
    text = "id,expected_tools.0.name,expected_tools.0.reasoning\na,%s,why\n"
    fields, path = ["expected_tools.0.reasoning"], "expected_tools[0].reasoning"
    assert passed_over(apply, text % "look", fields=fields) == ({}, [(2, path, "--overwrite")])
    assert apply(text % "refund", fields=fields) == {("a", path): "why"}


def test_a_role_does_not_show_that_a_turn_has_stayed(dataset, apply):
    turns = [
        gs.Turn(role, text) for role, text in zip(["user", "assistant"] * 2, "hifa", strict=True)
    ]
    gs.save([gs.ConversationalGolden("s", id="a", turns=turns)], dataset)
    text = "id,turns.0.content,turns.1.role,turns.1.content\na,f,assistant,b\n"
    found = passed_over(apply, text, fields=["turns.1.content"])
    assert found == ({}, [(2, "turns[1].content", "--overwrite")])


@pytest.mark.parametrize("true", ["TRUE", "True"])
def test_a_boolean_comes_back_from_a_spreadsheets_csv(dataset, true):
    gs.save([gs.Golden(id, id=id, extra={"ok": id == "a"}) for id in "ab"], dataset)
    sent, back = dataset.with_name("sent.csv"), dataset.with_name("back.csv")
    gs.convert(dataset, sent)
    back.write_text(re.sub("true|false", true, sent.read_text()))
    assert len(gs.update(dataset, back, base=sent)) == 1
    assert [golden.extra["ok"] is True for golden in gs.load(dataset)] == [True, True]


@pytest.mark.parametrize("heading", ["own", "own:json"])
@pytest.mark.parametrize(
    ("value", "saved"),
    [(True, "1.0"), (False, "0"), (True, "0.0"), (12345678901234567, "1.2345678901234568e+16")],
)
def test_a_float_that_pandas_made_of_a_value_is_passed_over(dataset, heading, value, saved):
    gs.save([gs.Golden("one", id="a", extra={"own": value})], dataset)
    sent, back = dataset.with_name("sent.csv"), dataset.with_name("back.csv")
    gs.convert(dataset, sent)
    back.write_text(f"id,{heading}\na,{saved}\n")
    with pytest.warns(gs.DatasetWarning, match="may be what a spreadsheet made"):
        assert gs.update(dataset, back, base=sent) == []


def through_pandas(dataset, sent, back, edit=lambda frame: frame, **options):
    """Sends the dataset as a sheet, has pandas save it, and gives `update` the result.

    A sheet that returns as no sheet cannot be a base, so then every column is asked for.
    """
    sent, back = dataset.with_name(f"sent.{sent}"), dataset.with_name(f"back.{back}")
    with warnings.catch_warnings(action="ignore"):  # that DeepEval would misread a guard
        gs.convert(dataset, sent)
    frame = edit((pandas.read_csv if sent.suffix == ".csv" else pandas.read_excel)(sent, **options))
    if back.suffix == ".jsonl":
        frame.to_json(back, orient="records", lines=True)
    else:
        writers = {".csv": frame.to_csv, ".xlsx": frame.to_excel, ".parquet": frame.to_parquet}
        writers[back.suffix](back, index=False)
    if back.suffix in (".csv", ".xlsx"):
        return gs.update(dataset, back, base=sent)
    return gs.update(dataset, back, fields=list(frame.columns))


@pytest.mark.filterwarnings("ignore::goldenspec.DatasetWarning")
@pytest.mark.parametrize("back", ["csv", "xlsx", "jsonl", "parquet"])
@pytest.mark.parametrize("sent", ["csv", "xlsx"])
@pytest.mark.parametrize(
    "text", ["9876543210987653", "02134", "1.50", "x\r\ny", "-5 degrees", "mailto:a@example.com"]
)
def test_an_untouched_text_survives_pandas_in_any_format(dataset, text, sent, back):
    gs.save([gs.Golden("one", id="a", expected_output=text, extra={"own": text})], dataset)
    assert through_pandas(dataset, sent, back) == []


@pytest.mark.parametrize(
    ("text", "sent", "back"),
    [("- first", "csv", "xlsx"), ("=1", "csv", "jsonl"), ("x\r\ny", "xlsx", "csv")],
)
def test_an_edit_that_still_has_the_sent_files_escape_is_passed_over(dataset, text, sent, back):
    gs.save([gs.Golden("one", id="a", comments=text)], dataset)
    with pytest.warns(gs.DatasetWarning, match="still has the escape"):
        made = through_pandas(dataset, sent, back, lambda f: f.assign(comments=f.comments + " 2"))
    assert made == []


def test_an_apostrophe_that_was_typed_is_taken(apply):
    found = apply(
        '{"id":"a","expected_output":"\'-\' is a dash"}', "c.jsonl", fields=["expected_output"]
    )
    assert found == {("a", "expected_output"): "'-' is a dash"}


@pytest.mark.parametrize("back", ["jsonl", "parquet"])
@pytest.mark.parametrize("fields", [{"extra": {"ok": True}}, {"context": []}])
def test_a_sheets_own_heading_does_not_become_a_key(dataset, fields, back):
    gs.save([gs.Golden("one", id="a", **fields)], dataset)
    before = dataset.read_bytes()
    with pytest.raises(gs.DatasetError, match="save the sheet as CSV or XLSX"):
        through_pandas(dataset, "csv", back)
    assert dataset.read_bytes() == before


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_pandas_keeps_a_sheet_that_it_reads_as_text(dataset, format):
    extra = {"ok": True, "n": 3, "long": 1234567890123456789, "zip": "02134"}
    old = [gs.Golden("N/A", id="007", comments="- a", extra=extra), gs.Golden("two", id="b")]
    gs.save(old, dataset)

    def edit(frame):
        return frame.replace({"n:json": {"3": "4"}})

    through_pandas(dataset, format, format, edit, dtype=str, keep_default_na=False)
    assert repr(gs.load(dataset)) == repr([replace(old[0], extra=extra | {"n": 4}), old[1]])


@pytest.mark.filterwarnings("ignore::goldenspec.DatasetWarning")
@pytest.mark.parametrize(
    ("sent", "back"),
    [("xlsx", "jsonl"), ("csv", "parquet"), ("parquet", "jsonl"), ("parquet", "csv")],
)
def test_a_table_must_return_in_a_format_like_its_base(dataset, sent, back):
    sent, back = dataset.with_name(f"sent.{sent}"), dataset.with_name(f"back.{back}")
    gs.convert(dataset, sent), gs.convert(dataset, back)
    with pytest.raises(gs.DatasetError, match=f"save the changes as .*{sent.suffix[1:]}"):
        gs.update(dataset, back, base=sent)
    assert len(gs.update(dataset, [{"id": "a", "expected_output": "2"}], base=sent)) == 1


def test_some_fields_in_parquet_come_back_from_pandas(dataset):
    sent, back = dataset.with_name("sent.parquet"), dataset.with_name("back.parquet")
    gs.convert(dataset, sent, fields=["id", "input", "owner"])
    pandas.read_parquet(sent).replace({'{"owner":"qa"}': '{"owner":"ops"}'}).to_parquet(back)
    assert len(gs.update(dataset, back, base=sent)) == 1
    assert [golden.extra for golden in gs.load(dataset)] == [{}, {"owner": "ops"}, {}]


@pytest.mark.parametrize(
    ("value", "saved"),
    [
        ("2024-01-02T10:00:00Z", 1704189600000),
        (1 / 41, 0.0243902439),
        (["x"], "['x']"),
        ({"s": [2 / 3], "t": "a"}, {"s": [0.6666666667], "t": "edited"}),
    ],
)
def test_what_pandas_respells_in_jsonl_is_passed_over(dataset, apply, value, saved):
    gs.save([gs.Golden("one", id="a", extra={"own": value})], dataset)
    found = passed_over(apply, json.dumps({"id": "a", "own": saved}), "c.jsonl", fields=["own"])
    assert found == ({}, [(1, "own", "--overwrite")])


def test_parquet_s_extra_column_does_not_become_a_key(dataset):
    sent, back = dataset.with_name("sent.parquet"), dataset.with_name("back.parquet")
    gs.convert(dataset, sent)
    pandas.read_parquet(sent)[["id", "input", "extra"]].to_parquet(back)
    with pytest.raises(gs.DatasetError, match="keep its goldenspec_exact column"):
        gs.update(dataset, back, base=sent)


def test_a_null_removes_a_value_and_an_absent_key_does_not(apply):
    assert apply('{"id": "007"}', "c.jsonl", overwrite=True, clear_blanks=True) == {}
    found = apply('{"id": "007", "comments": null}', "c.jsonl", overwrite=True, clear_blanks=True)
    assert list(found) == [("007", "comments")]


@pytest.mark.parametrize(
    ("sent", "now"),
    [
        ("12345678901234568", "12345678901234567"),
        ("0.00000000002", "0.00000000001"),
        ("wiki", "internal:wiki"),
        ("3", "2024-01-02T10:00:00Z"),
    ],
)
def test_newer_work_is_a_conflict_though_pandas_could_make_the_base_of_it(
    dataset, refused, sent, now
):
    gs.save([gs.Golden("one", id="a", comments=now)], dataset)
    base = dataset.with_name("sent.csv")
    base.write_text(f"id,comments\na,{sent}\n")
    assert refused("id,comments\na,edited\n", base=base) == [("ambiguous", 2)]


def test_a_sheet_may_add_a_key_that_ends_like_a_json_heading(dataset, apply):
    apply("id,b:json:json\na,1\n")
    assert gs.load(dataset)[0].extra == {"b:json": 1}
