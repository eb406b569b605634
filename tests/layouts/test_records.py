"""Records that are inside groups, keyed by id or wrapped one by one."""

import json

import pyarrow.parquet
import pytest
import yaml

import goldenspec as gs

QAS = [{"question": "a", "answer": 1.10}, {"question": "b", "answer": "y"}]
SQUAD = {"version": 1, "data": [{"title": "T", "paragraphs": [{"context": "C", "qas": QAS}]}]}


def read(value, format="json", **options):
    text = {"json": json.dumps, "yaml": yaml.safe_dump}.get(format, lines)(value)
    return [gs.to_dict(golden) for golden in gs.loads(text, format=format, **options)]


def lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


def refusal(value, format="json", **options):
    with pytest.raises(gs.DatasetError) as error:
        read(value, format, **options)
    return error.value.problems[0]


@pytest.mark.parametrize("format", ["json", "yaml"])
@pytest.mark.parametrize("path", [None, "data.paragraphs.qas", "Data.0.paragraphs[0].QAS"])
def test_only_a_groups_context_becomes_a_field(format, path):
    first, _ = read(SQUAD, format, records=path)
    assert first == {
        "input": "a",
        "expected_output": "1.1",
        "context": ["C"],
        "group": {"title": "T"},
    }


def test_the_nearest_value_counts_and_the_others_are_kept():
    inner = {"title": "in", "context": "near", "qas": [{"question": "a", "group": 1}]}
    (golden,) = read([{"title": "out", "context": "far", "id": "g", "parts": [inner]}])
    kept = {"title": "in", "unmapped_title": "out", "context": "far", "id": "g"}
    assert golden == {"input": "a", "context": ["near"], "group": 1, "unmapped_group": kept}


@pytest.mark.parametrize("count", [1, 2])
def test_an_objects_key_is_its_id(count):
    keyed = {f"q{n}": {"question": "a"} for n in range(count)}
    for file in (keyed, {"version": 1, "cases": keyed}):
        assert read(file, records=None if file is keyed else "cases.*")[0] == {
            "input": "a",
            "id": "q0",
        }
    assert read({"k": {"question": "a", "id": "own"}})[0]["group"] == {"key": "k"}


@pytest.mark.parametrize("count", [1, 2])
def test_a_wrapper_around_each_record(count):
    wrapped = [{"n": 1, "item": {"input": "a", "ideal": "b"}}] * count
    wanted = [{"input": "a", "expected_output": "b", "group": {"n": 1}}] * count
    assert read(wrapped, "jsonl") == read(wrapped, "jsonl", records="item") == wanted


def test_sibling_arrays_are_ambiguous():
    splits = {"version": 1, "train": QAS[:1], "test": QAS[1:]}
    assert "--records '*' or --records train or --records test" in refusal(splits).message
    assert [golden["input"] for golden in read(splits, records="test")] == ["b"]
    assert [golden["group"] for golden in read(splits, records="*")] == [
        {"key": "train"},
        {"key": "test"},
    ]


def test_a_second_array_of_records_is_not_passed_over_in_silence():
    with pytest.warns(gs.DatasetWarning, match="--records drafts"):
        assert read({"goldens": [{"input": "a"}], "drafts": QAS}) == [{"input": "a"}]


def test_a_group_with_no_records_is_skipped_only_when_the_path_is_named():
    groups = [{"qas": QAS}, {"header": 1}]
    problem = refusal(groups, "jsonl")
    assert (problem.line, "use --records qas " in problem.message) == (2, True)
    with pytest.warns(gs.DatasetWarning, match=":2: warning.skipped"):
        assert len(read(groups, "jsonl", records="qas")) == 2


@pytest.mark.parametrize("file", [SQUAD, QAS])
def test_a_path_that_leads_nowhere_is_an_error(file):
    assert "no record is at" in refusal(file, records="nothing").message


def test_a_problem_has_the_line_of_its_record():
    text = '{"data": [{"qas": [\n{"question": "a"},\n{"answer": "b"},\n7]}]}'
    with pytest.raises(gs.DatasetError) as error:
        gs.loads(text, format="json")
    assert [(p.line, p.code) for p in error.value.problems] == [
        (3, "missing-field"),
        (4, "wrong-type"),
    ]


def test_a_number_keeps_its_spelling():
    text = '{"data": [{"qas": [{"question": "a", "answer": 1.10}]}]}'
    assert {gs.loads(text, format=format)[0].expected_output for format in ("json", "yaml")} == {
        "1.10"
    }


def test_dotted_columns_are_paths_unless_the_records_are_goldens():
    text = "question,additional_metadata.topic,tags.0,tags.1\na,fees,x,y\n"
    (golden,) = gs.loads(text, format="csv")
    assert (golden.additional_metadata, golden.extra) == ({"topic": "fees"}, {"tags": ["x", "y"]})
    assert gs.loads("input,a.b\nq,1\n", format="csv")[0].extra == {"a.b": "1"}


def test_a_dotted_column_is_edited_under_its_own_heading(tmp_path):
    (path := tmp_path / "a.csv").write_text("id,question,meta.topic,meta.level\n1,a,x,2\n")
    gs.update(path, [{"id": "1", "meta.topic": "y"}], overwrite=True)
    assert path.read_text() == "id,question,meta.topic,meta.level\n1,a,y,2\n"


@pytest.fixture(params=["json", "yaml"])
def squad(request, tmp_path):
    qas = [{"id": str(n), "question": f"q{n}", "answer": f"a{n}"} for n in range(3)]
    groups = [{"title": "T", "context": "C", "qas": qas[:2]}, {"title": "U", "qas": qas[2:]}]
    file = {"version": 1, "data": groups}
    text = json.dumps(file, indent=1) if request.param == "json" else yaml.safe_dump(file)
    (path := tmp_path / f"a.{request.param}").write_text(text)
    return path


def test_a_nested_record_is_edited_in_place(squad):
    before = squad.read_text()
    gs.update(squad, [{"id": n, "expected_output": f"new{n}"} for n in "12"], overwrite=True)
    assert squad.read_text() == before.replace("a1", "new1").replace("a2", "new2")


@pytest.mark.parametrize("change", [{"context": ["D"]}, {"group.title": "V"}])
def test_what_was_inherited_cannot_be_edited(squad, change):
    before = squad.read_bytes()
    with pytest.raises(gs.DatasetError, match="from the group around"):
        gs.update(squad, [{"id": "1"} | change], overwrite=True)
    assert squad.read_bytes() == before


def test_groups_are_not_flattened_unasked(squad):
    before = squad.read_bytes()
    for rewrite in (lambda: gs.fmt(squad), lambda: gs.save(gs.load(squad), squad)):
        with pytest.raises(gs.DatasetError, match="lossy-rewrite"):
            rewrite()
    assert squad.read_bytes() == before


@pytest.mark.parametrize("key", ["prompt", "scenario"])
def test_records_under_a_group_that_looks_like_one_get_a_warning(key):
    groups = [{key: "Be brief.", "cases": QAS}]
    with pytest.warns(gs.DatasetWarning, match="use --records cases "):
        read(groups)
    assert len(read(groups, records="cases")) == 2


def test_records_that_stay_in_a_group_get_a_warning():
    with pytest.warns(gs.DatasetWarning, match="group.parts.qas.* holds records too"):
        read([{"qas": QAS, "parts": [{"qas": QAS}]}], records="qas")


def test_a_text_at_a_named_path_is_a_question():
    keyed = {"queries": {"a": "Why?", "b": "How?"}, "corpus": {"c": "So."}}
    assert "use --records 'queries.*' " in refusal(keyed).message
    assert read(keyed, records="queries.*")[1] == {"input": "How?", "id": "b"}
    topics = [{"topic": "t", "questions": ["Why?", "How?"]}]
    assert "use --records questions " in refusal(topics).message
    with pytest.warns(gs.DatasetWarning, match="stands apart"):
        read([topics[0] | {"answers": ["So.", "Thus."]}], records="questions")


def test_a_member_with_no_question_is_skipped_only_when_the_path_is_named():
    keyed = {"meta": {"by": "us"}, "query": QAS[0], "b": QAS[1]}
    assert "use --records '*' " in refusal(keyed).message
    with pytest.warns(gs.DatasetWarning, match="skipped"):
        assert [golden["id"] for golden in read(keyed, records="*")] == ["query", "b"]


def test_a_parquet_row_may_be_a_group(tmp_path):
    rows = [{"context": "C", "qas": [{"question": "a"}, {"question": "b"}]}]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "a.parquet")
    assert [golden.input for golden in gs.load(tmp_path / "a.parquet")] == ["a", "b"]


def test_an_abbreviation_in_a_heading_is_no_path():
    (golden,) = gs.loads("Q.No,Question\n1,a\n", format="csv")
    assert (golden.input, golden.extra) == ("a", {"Q.No": "1"})


@pytest.mark.parametrize("dump", [yaml.safe_dump, lambda value: json.dumps(value, indent=1)])
def test_a_merge_adds_a_record_under_its_key(dump, tmp_path):
    base = {"a": QAS[1], "b": {"question": "c"}}
    edited, added = {"a": QAS[1] | {"answer": "z"}}, {"c": {"question": "d"}}
    paths = [tmp_path / f"{name}.{'yaml' if dump is yaml.safe_dump else 'json'}" for name in "bot"]
    for path, version in zip(paths, (base, base | edited, base | added), strict=True):
        path.write_text(dump(version))
    gs.merge(*paths)
    assert paths[1].read_text() == dump(base | edited | added)


def test_update_takes_the_path_for_the_dataset_and_keeps_a_number(tmp_path):
    (path := tmp_path / "a.yaml").write_text("dev:\n- q: a\n  a: 1\ntest:\n- q: b\n  a: 2\n")
    gs.update(path, [{"input": "b", "expected_output": "3"}], records="*")
    assert path.read_text() == "dev:\n- q: a\n  a: 1\ntest:\n- q: b\n  a: 3\n"


def test_a_keyed_record_that_lacks_its_question_is_not_dropped():
    assert refusal({"a": {"answer": "x"}, "b": QAS[1]}).code == "missing-field"


@pytest.mark.parametrize(
    "side", ["target.lang", "input.tokens", "output.tokens", "reference.url", "prompt.id"]
)
def test_a_dotted_column_beside_the_question_and_the_answer_is_neither(side):
    (golden,) = gs.loads(f"question,{side},answer\na,x,b\n", format="csv")
    assert golden == gs.Golden("a", expected_output="b", extra={side: "x"})


def test_a_blank_cell_leaves_no_gap_in_a_list():
    (golden,) = gs.loads("question,answers.0,answers.1\na,,b\n", format="csv")
    assert golden.expected_output == "b"


def test_every_member_inherits_from_its_group():
    groups = [{"topic": "t", "context": "C", "easy": QAS[:1], "hard": QAS[1:]}]
    _, hard = read(groups, records="*")
    assert (hard["context"], hard["group"]) == (["C"], {"key": "hard", "topic": "t"})


def test_a_records_key_may_be_the_name_of_a_field():
    assert [golden["id"] for golden in read({"a": QAS[0], "name": QAS[1]})] == ["a", "name"]
    assert refusal({"en": QAS, "id": QAS}).code == "ambiguous"


CALLING = {
    "role": "assistant",
    "content": "b",
    "tool_calls": [{"name": "f", "args": {"query": "x"}}],
}


@pytest.mark.parametrize(
    "record",
    [
        {"query": "a", "expected_tool_calls": [{"name": "f", "input": {"q": "x"}}]},
        {"question": "a", "answer": "b", "examples": [{"input": "1", "output": "2"}]},
        {"messages": [{"role": "user", "content": "a"}, CALLING], "rubrics": [{"question": "c"}]},
    ],
)
def test_a_file_of_one_record_reads_as_a_file_of_two(record):
    assert read([record], "jsonl") == read([record, record], "jsonl")[:1]


def test_a_group_that_would_grow_past_the_limit_is_refused():
    group = {"passage": "x" * 2**20, "qas": QAS * 100}
    assert refusal([group]).code == "too-large"


@pytest.mark.parametrize("key", ["question", "input", "item"])
@pytest.mark.parametrize("lines", [1, 2])
def test_deep_nesting_is_refused_without_a_crash(key, lines):
    text = f'{{"{key}": ' * 600 + '"a"' + "}" * 600 + "\n"
    with pytest.raises(gs.DatasetError):
        gs.loads(text * lines, format="jsonl")
