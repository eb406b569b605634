"""Files in other tools' layouts, and under everyday names, opened with no options."""

import io
import json

import openpyxl
import pyarrow
import pytest

import goldenspec as gs

HI = {"input": "Hi", "expected_output": "Hello"}
SYSTEM = {"role": "system", "content": "Be brief."}
USER = {"role": "user", "content": "Hi"}


def read(text, format, **options):
    return [gs.to_dict(golden) for golden in gs.loads(text, format=format, **options)]


def one(record, **options):
    [golden] = read(json.dumps(record), "jsonl", **options)
    assert read(json.dumps([record, record]), "json", **options) == [golden, golden]
    return golden


def refusal(text, format, **options):
    with pytest.raises(gs.DatasetError) as error:
        gs.loads(text, format=format, **options)
    return error.value.problems[0]


@pytest.mark.parametrize(
    "header",
    [
        *(
            "question,answer",
            "Query,Ground Truth",
            "prompt,completion",
            "Q,A",
            "user_input,reference",
        ),
        *("问题,答案", "質問,回答", "질문,답변", "Pregunta,Respuesta", "Pergunta,Resposta"),
        *("Question,Réponse", "FRAGE,ANTWORT", "domanda,risposta", "Вопрос,Ответ", "السؤال,الجواب"),
        *("प्रश्न,उत्तर", "Pertanyaan,Jawaban", "prompt,referenceResponse", "商家问题,参考答案"),
        "customer_question,ideal",
    ],
)
def test_everyday_names(header):
    assert read(f"{header}\nHi,Hello\n", "csv") == [HI]
    assert one(dict(zip(header.split(","), ["Hi", "Hello"], strict=True))) == HI


@pytest.mark.parametrize(
    "text",
    [
        "question;answer\nHi;Hello\n",
        "question, answer\nHi, Hello\n",
        "Our test set\n\nquestion,answer\nHi,Hello\n",
        "Questions\nQuestion\tAnswer\nHi\tHello\n",
        ",question,answer\n0,Hi,Hello\n",
    ],
)
def test_another_tools_table_is_found_as_ours_is(text):
    assert read(text, "csv") == [HI]


def test_a_cell_that_is_a_fields_name_does_not_make_its_row_the_header():
    assert read("question,type\nHi,scenario\n", "csv") == [{"input": "Hi", "type": "scenario"}]
    assert len(read("question\nWhy?\nquery, answer\n", "csv")) == 2
    assert refusal(",text,type\n0,Hi,scenario\n1,Bye,simple\n", "csv").code == "ambiguous"


def test_a_workbook_and_an_arrow_table_are_recognised(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Frage", "Antwort"])
    book.active.append(["Hi", "Hello"])
    book.save(tmp_path / "a.xlsx")
    table = pyarrow.table({"input": [[USER]], "target": ["Hello"]})
    for [golden] in (gs.load(tmp_path / "a.xlsx"), gs.from_arrow(table)):
        assert (golden.input, golden.expected_output) == ("Hi", "Hello")


def test_an_answer_is_the_actual_one_only_beside_a_ground_truth():
    both = {"question": "Hi", "answer": "Yo", "ground_truth": "Hello"}
    assert one(both) == HI | {"actual_output": "Yo"}
    cited = {"question": "Hi", "answer": "Hello", "references": [{"page": 1}]}
    assert one(cited) == HI | {"references": [{"page": 1}]}


def test_a_golden_stays_a_golden():
    record = {"input": "Hi", "question": "Other", "target": "Hello", "messages": [USER]}
    with pytest.warns(gs.DatasetWarning, match="--map expected_output=target"):
        assert one(record) == record
    assert read('{"prompt": "Be brief.", "goldens": [{"input": "Hi"}]}', "json") == [
        {"input": "Hi"}
    ]


def test_a_layout_can_be_named_overridden_and_turned_off():
    assert one({"input": "Hi", "target": "Hello"}, layout="inspect") == HI
    record = {"question": "Hi", "answer": "Yo", "best": "Hello"}
    assert one(record, columns={"expected_output": "best"}) == HI | {"answer": "Yo"}
    assert refusal(json.dumps(record), "jsonl", layout="goldenspec").code == "missing-field"
    assert "--map input=text" in refusal('{"text": "Hi"}', "jsonl", layout="ragas").message
    with pytest.raises(ValueError, match="not a layout"):
        one(record, layout="other")


def test_each_option_that_an_ambiguity_shows_works():
    text = "prompt,question,answer\nBe brief.,Hi,Hello\n"
    problem = refusal(text, "csv")
    assert problem.code == "ambiguous"
    assert "use --map input=question or --map input=prompt" in problem.message
    chosen = read(text, "csv", columns={"input": "question"})
    assert chosen == [HI | {"prompt": "Be brief."}]
    record = {"inputs": {"question": "Hi"}, "outputs": {"answer": "Hello"}}
    message = refusal(json.dumps(record), "jsonl").message
    assert "--layout langsmith" in message and "--layout mlflow" in message
    assert one(record, layout="langsmith") == HI
    assert one(record, layout="mlflow")["actual_output"] == "Hello"


@pytest.mark.parametrize(
    "record",
    [
        {"inputs": {"query": "Hi"}, "outputs": {"expected_answer": "Hello"}},
        {"inputs": {"query": "Hi"}, "expectations": {"expected_response": "Hello", "n": 1}},
        {"name": "a", "inputs": "Hi", "expected_output": "Hello"},
        {"input": {"ticket": "Hi", "priority": 2}, "expected": "Hello"},
        {"input": {"question": "Hi"}, "output": {"answer": "Hello"}},
        {"input": [SYSTEM, USER], "ideal": ["Hello", "Hey"]},
        {"vars": {"topic": "Hi"}, "assert": [{"type": "equals", "value": "Hello"}]},
        {"question": "Hi", "answers": {"text": ["Hello"], "answer_start": [3]}},
        {"question": "Hi", "answer": "Hello", "context": {"title": ["t"]}, "id": [1], "name": True},
    ],
)
def test_a_nested_record_gives_its_texts_and_keeps_every_value(record):
    def leaves(value):
        if isinstance(value, dict | list):
            return set().union(*map(leaves, value.values() if isinstance(value, dict) else value))
        return {value}

    golden = one(record)
    assert (golden["input"], golden["expected_output"]) == ("Hi", "Hello")
    assert leaves(golden) >= leaves(record)
    assert gs.loads(gs.dumps([gs.from_dict(golden)], format="jsonl"), format="jsonl")


def test_a_table_may_hold_nested_records_as_json_or_as_dotted_columns():
    cells = 'inputs,outputs,metadata\n"{""question"": ""Hi""}",{\'answer\': \'Hello\'},{}\n'
    assert read(cells, "csv") == [HI | {"additional_metadata": {}}]
    assert read("inputs.question,outputs.answer\nHi,Hello\n", "csv", layout="langsmith") == [HI]
    assert read("body,__expected\nHi,Hello\n", "csv")[0]["expected_output"] == "Hello"
    assert "expected_output" not in read("body,__expected\nHi,contains: el\n", "csv")[0]


def test_a_structured_input_with_no_one_text_is_its_json():
    assert one({"input": {"cv": "a", "job": "b"}})["input"] == '{"cv":"a","job":"b"}'


def test_a_chat_keeps_its_system_message_calls_and_results():
    call = {"id": "c1", "type": "function", "function": {"name": "f", "arguments": '{"n": 1}'}}
    messages = [
        SYSTEM,
        USER,
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "2"},
    ]
    called = {"name": "f", "input_parameters": {"n": 1}, "output": "2", "id": "c1"}
    assert one({"messages": messages}) == {
        "scenario": "Hi",
        "turns": [USER, {"role": "assistant", "content": "", "tools_called": [called]}],
        "other_messages": [{"before_turn": 0} | SYSTEM],
    }


@pytest.mark.parametrize(
    "record",
    [
        {"conversations": [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Hello"}]},
        {"turns": [{"user": "Hi", "bot": "Hello"}]},
        {"turns": [{"q": "Hi", "answer": "Hello"}]},
        {"user_input": [{"type": "human", "content": "Hi"}, {"type": "ai", "content": "Hello"}]},
        {
            "eval_id": "a",
            "conversation": [
                {
                    "user_content": {"parts": [{"text": "Hi"}]},
                    "final_response": {"parts": [{"text": "Hello"}]},
                }
            ],
        },
    ],
)
def test_other_forms_of_chat(record):
    assert one(record)["turns"] == [USER, {"role": "assistant", "content": "Hello"}]


def test_text_is_never_split_and_joined_text_gets_a_warning():
    assert read("question,context\nHi,S | M\n", "csv")[0]["context"] == ["S | M"]
    with pytest.warns(gs.DatasetWarning, match="looks like items joined"):
        assert read("question,context\nHi,a|||b\n", "csv")[0]["context"] == ["a|||b"]
    split = read("question,context\nHi,a|||b\n", "csv", list_delimiter="|||")
    assert split[0]["context"] == ["a", "b"]


def test_problems_name_the_files_own_keys_and_lines():
    problem = refusal('{"question": "Hi"}\n{"answer": "Hello"}\n', "jsonl")
    assert (problem.line, problem.path) == (2, "question")
    columns = '{"question": ["Hi",\n null],\n "answer": ["a", "b"]}'
    assert refusal(columns, "json").line == 2
    assert (
        "differ in length" in refusal('{"question": ["a", "b"], "answer": ["c"]}', "json").message
    )


def test_validate_says_what_was_done():
    [problem] = gs.validate(io.BytesIO(b"user_input,reference\nHi,Hello\n"), format="csv")
    assert (problem.code, problem.severity, problem.line) == ("other-layout", "warning", 1)
    assert problem.message.startswith(
        "read as ragas: user_input -> input, reference -> expected_output"
    )


def test_the_layout_holds_beyond_the_first_batch():
    text = (
        '{"question": "Hi", "answer": 1.10}\n' * 20_000 + '{"question": "Bye", "contexts": ["c"]}\n'
    )
    goldens = gs.loads(text, format="jsonl")
    assert goldens[-2:] == [
        gs.Golden("Hi", expected_output="1.10"),
        gs.Golden("Bye", retrieval_context=["c"]),
    ]


@pytest.mark.parametrize("key", ["Kategorie", "题号", "query_style", "sql_query", "system_prompt"])
def test_the_first_hint_is_the_key_most_like_a_question(key):
    message = refusal(f"{key},text\nA1,Where is it?\n", "csv").message
    assert "use --map input=text " in message
    assert '"text" ("Where is it?")' in message


def test_a_hint_reaches_into_nested_records():
    message = refusal('[{"case": {"search_query": "Hi", "n": 1}}]', "json").message
    assert "use --map input=case.search_query " in message


def test_a_table_with_no_header_is_read_under_the_given_names(tmp_path):
    assert "--header" in refusal("Hi\tHello\n", "tsv").message
    for text in ("Hi\tHello\n", "Hi;Hello\n"):
        assert read(text, "tsv", header=["input", "expected_output"]) == [HI]
    book = openpyxl.Workbook()
    book.active.append(["Hi", "Hello"])
    book.save(tmp_path / "a.xlsx")
    assert gs.load(tmp_path / "a.xlsx", header=["question", "answer"]) == [gs.from_dict(HI)]


def test_no_encoding_is_guessed():
    message = refusal("问题,答案\n几点？,九点\n".encode("gbk"), "csv").message
    assert "--encoding" in message and "1252" not in message


def test_a_config_of_equal_lists_is_a_wrapper_and_not_columns():
    config = {"prompts": ["Say {{q}}"], "providers": ["echo"], "tests": [{"vars": {"q": "Hi"}}]}
    assert [golden["input"] for golden in read(json.dumps(config), "json")] == ["Hi"]


def test_a_single_message_gives_its_text_and_not_its_role():
    message = {"role": "user", "parts": [{"text": "Hi"}]}
    golden = one({"prompt": message, "reference": {"role": "model", "parts": [{"text": "Hello"}]}})
    assert (golden["input"], golden["expected_output"]) == ("Hi", "Hello")


def test_a_structured_answer_beside_a_text_input_names_the_option_that_reads_it():
    record = {"input": "Hi", "expected_output": {"rows": [1]}}
    with pytest.raises(gs.DatasetError, match="--layout plain"):
        one(record)
    assert one(record, layout="plain")["expected_output"] == '{"rows":[1]}'


def test_a_flag_in_yaml_is_text_under_another_name_too():
    assert read("- question: Hi\n  answer: True\n", "yaml") == [HI | {"expected_output": "True"}]


@pytest.mark.parametrize(
    "text",
    [
        '{"question": {"0": "a", "1": "b"}, "answer": {"0": "c", "1": "d"}}',
        '{"name": "set", "question": ["a", "b"], "answer": ["c", "d"]}',
    ],
)
def test_columns_are_never_read_as_one_record(text):
    assert "column by column" in refusal(text, "json").message


def test_a_choice_is_not_the_answer():
    with pytest.warns(gs.DatasetWarning, match="use --map expected_output=label "):
        assert "expected_output" not in read("Question,A,B,label\nHi,1,2,B\n", "csv")[0]
    [golden] = read("Q,A,B,Answer\nHi,1,2,B\n", "csv")
    assert golden == {"input": "Hi", "expected_output": "B", "A": "1", "B": "2"}


def test_a_cell_of_several_answers_gives_the_first_and_keeps_all():
    [golden] = read("question,ground_truths\nHi,\"['Hello', 'Hey']\"\n", "csv")
    assert golden == HI | {"ground_truths": ["Hello", "Hey"]}
    assert read('question,answer\nHi,"[""a""]"\n', "csv")[0]["expected_output"] == '["a"]'


def test_langfuses_csv_is_named_and_then_read():
    text = 'input,expectedOutput\n"{""question"": ""Hi""}","""Hello"""\n'
    problems = gs.validate(io.BytesIO(text.encode()), format="csv")
    assert any("--layout langfuse" in problem.message for problem in problems)
    [golden] = read(text, "csv", layout="langfuse")
    assert (golden["input"], golden["expected_output"]) == ("Hi", "Hello")


def test_a_ground_truth_that_comes_late_puts_the_answers_in_doubt():
    text = '{"question": "Hi", "answer": "Yo"}\n' * 20_000
    problem = refusal(text + '{"question": "z", "answer": "a", "ground_truth": "b"}\n', "jsonl")
    assert (problem.code, problem.line) == ("ambiguous", 20_001)
    assert "--map expected_output=ground_truth" in problem.message


@pytest.mark.parametrize("layout", ["langfuse", "inspect", None])
def test_a_tools_file_whose_records_are_goldens_is_not_rewritten_unasked(layout, tmp_path):
    path = tmp_path / "a.jsonl"
    if layout:
        gs.save([gs.Golden("Hi", expected_output="Hello")], path, layout=layout)
    else:
        path.write_text('{"input": "Hi", "expectedOutput": "Hello", "datasetId": "d"}\n')
    before = path.read_bytes()
    for rewrite in (lambda: gs.fmt(path), lambda: gs.save(gs.load(path), path)):
        with pytest.raises(gs.DatasetError, match="lossy-rewrite"):
            rewrite()
    assert path.read_bytes() == before
    assert any(f"read as {layout or 'langfuse'}" in p.message for p in gs.validate(path))


def test_numbers_go_back_to_the_tool_as_numbers():
    goldens = gs.loads('{"cases": [{"inputs": 4, "expected_output": 0}]}', format="json")
    assert (goldens[0].input, goldens[0].expected_output) == ("4", "0")
    [case] = json.loads(gs.dumps(goldens, format="json", layout="pydantic-evals"))["cases"]
    assert (case["inputs"], case["expected_output"]) == (4, 0)


@pytest.mark.parametrize("layout", ["ragas", "goldenspec"])
def test_naming_a_layout_converts_in_place(layout, tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"user_input": "Hi", "reference": "Hello"}\n')
    gs.convert(path, path, to_layout=layout, overwrite=True)
    assert ("user_input" in path.read_text()) == (layout == "ragas")
    assert gs.load(path) == [gs.from_dict(HI)]


def test_a_record_with_a_scenario_is_ours_whatever_its_unknown_keys():
    record = {"input": {"question": "Hi"}, "expected_output": {}, "scenario": "Greeting"}
    with pytest.warns(gs.DatasetWarning, match="both-kinds"):
        assert one(record) == record


@pytest.mark.parametrize("cell", ["docs/a.md", "Hey", ""])
def test_a_reference_beside_an_answer_is_ambiguous_whatever_it_says(cell):
    text = f"question,answer,reference\nHi,Hello,{cell}\n"
    assert refusal(text, "csv").code == "ambiguous"
    assert read(text, "csv", columns={"comments": "reference"})[0]["expected_output"] == "Hello"


def test_a_map_changes_only_what_it_names():
    text = "question,answer,context\nHi,Hello,S | M\n"
    assert read(text, "csv", columns={"input": "question"}) == [HI | {"context": ["S | M"]}]


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ({"answer": {"must_not_contain": "password"}}, '{"must_not_contain":"password"}'),
        ({"answer": {"label": "spam", "why": "links"}}, "spam"),
        ({"answer": ["red"]}, "red"),
        ({"answer": ["red", "green"]}, '["red","green"]'),
        ({"answers": ["red", "scarlet"]}, "red"),
        ({"answer": {"aliases": ["a"], "ground_truths": ["red", "scarlet"]}}, "red"),
    ],
)
def test_nothing_is_picked_out_of_an_answer_by_luck(answer, text):
    assert one({"question": "Hi"} | answer) == {"input": "Hi", "expected_output": text} | answer


@pytest.mark.parametrize("key", ["gold_sql", "correctOption", "gt_text", "reference_sql"])
def test_a_likely_answer_gets_one_warning_unless_an_answer_was_found(key):
    with pytest.warns(gs.DatasetWarning, match=f"use --map expected_output={key} ") as caught:
        read(f"question,{key}\n" + "Hi,Hello\n" * 50_000, "csv")
    assert len(caught) == 1
    assert read(f"question,answer,{key}\nHi,Hello,x\n", "csv") == [HI | {key: "x"}]


@pytest.mark.parametrize(
    "key", ["reference_url", "gold_doc_ids", "is_correct", "x_answer", "length"]
)
def test_another_key_gets_none(key):
    assert read(f"input,{key}\nHi,x\n", "csv") == [{"input": "Hi", key: "x"}]


@pytest.mark.parametrize(
    ("cell", "answer"),
    [("word-count: 1", None), ("model", "model"), ("answer: 42", "answer: 42"), ("file://a", None)],
)
def test_promptfoos_graders_are_told_from_its_answers(cell, answer):
    assert read(f"question,__expected\nHi,{cell}\n", "csv")[0].get("expected_output") == answer


def test_promptfoos_list_of_inputs_is_a_golden_for_each():
    goldens = read('[{"vars": {"question": ["a", "b"]}}]', "json")
    assert goldens == [{"input": "a"}, {"input": "b"}]


def test_langsmiths_messages_give_their_text():
    inputs = {"input": [{"type": "human", "data": {"content": "Hi"}}]}
    outputs = {"output": {"type": "ai", "data": {"content": "Hello"}}}
    golden = one({"inputs": inputs, "outputs": outputs}, layout="langsmith")
    assert golden == HI | {"inputs": inputs, "outputs": outputs}


def test_adks_events_give_calls_and_its_thoughts_no_answer():
    call = {"functionCall": {"id": "c", "name": "f", "args": {"n": 1}}}
    result = {"functionResponse": {"id": "c", "name": "f", "response": {"sum": 2}}}
    invocation = {
        "userContent": {"parts": [{"text": "Hi"}]},
        "finalResponse": {"parts": [{"text": "Hm", "thought": True}, {"text": "Hello"}]},
        "intermediateData": {"invocationEvents": [{"content": {"parts": [call, result]}}]},
    }
    reply = one({"evalId": "a", "conversation": [invocation]})["turns"][1]
    assert (reply["content"], reply["tools_called"][0]["output"]) == ("Hello", {"sum": 2})
    plan = {"starting_prompt": "Hi", "conversation_plan": "Greet"}
    golden = one({"eval_id": "a", "conversation_scenario": plan})
    assert (golden["scenario"], golden["turns"]) == ("Greet", [USER])


def test_another_tools_export_of_our_parquet_gets_a_warning():
    with pytest.warns(gs.DatasetWarning, match="Parquet"):
        read('{"input": "Hi", "extra": "{}", "goldenspec_exact": null}', "jsonl")


def test_a_mapped_name_may_still_be_the_input():
    assert one({"question": "Hi"}, columns={"name": "question"}) == {"input": "Hi", "name": "Hi"}


def test_a_map_that_fits_nothing_changes_nothing():
    with pytest.warns(gs.DatasetWarning, match="unused-map"):
        (golden,) = read("question,answer\nHi,Yo\n", "csv", columns={"expected_output": "gold"})
    assert golden == {"input": "Hi", "expected_output": "Yo"}


def test_mlflows_own_expectations_are_not_left_out_in_silence():
    with pytest.warns(gs.DatasetWarning, match="use --map expected_output=expectations.code "):
        one({"inputs": {"query": "Hi"}, "expectations": {"code": "print()"}})


@pytest.mark.parametrize("title", ["Prompt:,Be brief", "Scenario,Lost card"])
def test_a_title_of_two_cells_is_not_taken_for_the_header(title):
    problem = refusal(f"{title}\n,\nQuestion,Answer\nHi,Hello\n", "csv")
    assert "line 3 looks like the header" in problem.message


def test_a_number_in_a_message_is_text_as_it_is_spelled():
    for turns in ("{role: user, content: Hi}, {role: ai, content: 3.10}", "{user: Hi, bot: 3.10}"):
        (golden,) = read(f"- messages: [{turns}]", "yaml")
        assert golden["turns"][1] == {"role": "assistant", "content": "3.10"}


@pytest.mark.parametrize("mark", ["correct", "correctIndex", "label"])
def test_the_first_choice_of_a_quiz_is_not_its_answer(mark):
    problem = refusal(json.dumps({"question": "Q", "answers": ["no", "yes"], mark: 1}), "jsonl")
    assert problem.code == "ambiguous"
    assert f"use --map expected_output={mark} " in problem.message


def test_choices_are_not_an_actual_output():
    golden = one({"question": "Q", "answers": ["no", "yes"], "correct_answer": "yes"})
    assert golden == {"input": "Q", "expected_output": "yes", "answers": ["no", "yes"]}


@pytest.mark.parametrize(
    "answers",
    [
        [{"text": "no", "correct": False}, {"text": "yes", "correct": True}],
        [{"text": "no", "label": 0}, {"text": "yes", "label": 1}],
        [{"name": "f", "arguments": {}}, {"name": "g", "arguments": {}}],
    ],
)
def test_objects_that_are_no_alternatives_stay_together(answers):
    assert json.loads(one({"question": "Q", "answers": answers})["expected_output"]) == answers


def test_mapping_the_truth_elsewhere_does_not_make_the_reply_the_truth():
    record = {"question": "Q", "answer": "reply", "ground_truth": "G"}
    with pytest.warns(gs.DatasetWarning, match="--map expected_output=answer"):
        golden = one(record, columns={"comments": "ground_truth"})
    assert golden == {"input": "Q", "actual_output": "reply", "comments": "G"}


def test_a_colon_in_one_passage_does_not_remove_the_context():
    problem = refusal("- question: Q\n  context:\n  - Open\n  - Note: closed", "yaml")
    assert (problem.code, problem.line) == ("wrong-type", 4)


def test_a_hint_that_was_followed_is_not_given_again():
    record = {"question": "Q", "answers": {"text": []}}
    assert "expected_output" not in one(record, columns={"expected_output": "answers"})


@pytest.mark.parametrize(
    ("own", "other", "name"),
    [
        ({"answer": "A"}, {"answer": "B", "ground_truth": "C"}, "answer"),
        ({"gold_sql": "SELECT 1"}, {"expected": "refuse"}, "gold_sql"),
    ],
)
def test_an_answer_that_few_records_have_does_not_hide_that_of_the_rest(own, other, name):
    records = [{"question": "Q", **own}, {"question": "R", **other}]
    for ordered in (records, records[::-1]):
        with pytest.warns(gs.DatasetWarning, match=f"use --map expected_output={name} "):
            read(json.dumps(ordered), "json")


def test_an_object_beside_an_answer_may_be_a_check_on_it():
    record = {"question": "Q", "answer": "A", "expected": {"zone": 1}}
    assert "use --map expected_output=answer " in refusal(json.dumps(record), "jsonl").message


def test_the_first_hint_takes_no_input_from_inside_an_answer():
    record = {"alert": {"summary": "Down"}, "ground_truth_fix": {"title": "Restart the pod"}}
    assert "use --map input=alert.summary " in refusal(json.dumps([record]), "json").message


def test_an_earlier_turns_answer_is_not_offered():
    assert read("question,prev_answer\nQ,A\n", "csv") == [{"input": "Q", "prev_answer": "A"}]


@pytest.mark.parametrize("format", ["json", "jsonl"])
def test_a_lone_conversation_with_lists_is_not_stored_by_column(format):
    record = {"scenario": "s", "context": ["a"], "question": ["x"]}
    assert read(json.dumps(record), format, kind=gs.ConversationalGolden) == [record]


def test_a_structure_as_the_answer_hides_no_other_error():
    problems = gs.validate(b'{"input":"a","token_cost":"x","expected_output":[]}', format="jsonl")
    assert [problem.path for problem in problems] == ["token_cost", "expected_output"]


@pytest.mark.parametrize("key", ["expect", "expectations", "true_category"])
def test_a_name_that_is_only_sometimes_an_answer_gets_a_warning(key):
    with pytest.warns(gs.DatasetWarning, match=f"use --map expected_output={key} "):
        assert "expected_output" not in one({"question": "Q", key: "refuse"})


def test_a_key_is_kept_out_of_its_field_by_a_map_to_an_unknown_key():
    record = {"question": "Q", "answer": "A"}
    for name in ("", None):
        with pytest.raises(ValueError, match=r"as in extra\.note=NAME"):
            one(record, columns={"expected_output": name})
    assert one(record, columns={"extra.note": "answer"}) == {"input": "Q", "note": "A"}


def test_an_object_of_checks_is_not_offered_as_the_answer():
    assert "expected_output" not in one({"question": "Q", "expect": {"must_include": ["a"]}})


@pytest.mark.parametrize(
    ("record", "name"),
    [
        ({"path": "tests.fixtures.sample_graph.func_a", "change": "A new signature"}, "change"),
        ({"entradas": ["Hola"], "justificacion": "Debe citar el codigo."}, "entradas"),
    ],
)
def test_the_first_hint_is_the_likeliest_input(record, name):
    assert f"use --map input={name} " in refusal(json.dumps([record]), "json").message
