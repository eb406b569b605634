"""An edit changes the values that it means to, in the file's own names, and no other byte."""
# ruff: noqa: E501

import gzip
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import goldenspec as gs
from goldenspec import strategies
from support import assert_same

ANSWER = {"id": "1", "expected_output": "new"}

# A name, the file with [-old-]{+new+} marks, and the row that makes that change.
EDITS = [
    ("a.yaml", "# top\n- id: 1   # one\n  input: q\n  expected_output: [-old-]{+new+}  # sure\n# end\n", ANSWER),
    ("a.yaml", "by: me\ngoldens:\n- input: q # mine\n{+  expected_output: new\n+}  id: 1\nv: 1.10\n", ANSWER),
    ("a.yaml", "- {input: q, {+expected_output: \"new\", +}id: 1}\r\n\r\n- {input: é, id: 2}", ANSWER),
    ("a.yaml", "- &a {input: p, id: 0, name: n}\n- <<: *a\n  id: 1\n{+  name: m\n+}", {"id": "1", "name": "m"}),
    ("a.yaml", "- id: 1\n  input: |\n    é\n    # text\n\n  context:\n  - a # first\n  - [-b-]{+c\n  - d+}\n", {"id": "1", "context": ["a", "c", "d"]}),
    ("a.yaml", "- id: 1\n  input: [-q # mine-]{+|- # mine\n    a\n    b+}\n", {"id": "1", "input": "a\nb"}),
    ("a.yaml", "- [-name: n\n  -]id: 1\n  input: q\n", {"id": "1", "name": None}),
    ("a.yaml", "# none\ngoldens:[- []-]{+\n  - input: q\n    id: x+}\n", {"id": "x", "input": "q"}),
    ("a.yaml", "input: p\n{+---\ninput: q\nid: x\n+}", {"id": "x", "input": "q"}),
    ("a.json", '{"v": 1.10, "goldens": [\n\t{\n\t\t"input": "q",\n\t\t"id": "1"{+,\n\t\t"x": [\n\t\t\t1\n\t\t]+}\n\t}\n]}', {"id": "1", "x": [1]}),
    ("a.json", '{"v": 1, "goldens": [{+\n  {\n    "input": "q",\n    "id": "x"\n  }\n+}]}', {"id": "x", "input": "q"}),
    ("a.yaml", "cases:\n- inputs: p\n  expected_output: a\n{+- inputs: q\n+}", {"input": "q"}),
    ("a.json", '[{"input": "p"}{+, {"input": "q", "id": "x"}+}]', {"id": "x", "input": "q"}),
    ("a.jsonl", '{"id": 1, "input": "\\u00e9", "expectedOutput": [-null-]{+"new"+}, "context": "Home | Help"}\r\n', ANSWER),
    ("a.jsonl", '{"id":"1","question":"q","answer":"[-old-]{+new+}","n":0.12345678901234567890123}', ANSWER),
    ("a.jsonl", '{"id":"1","user_input":"q","response":"r"{+,"reference":"new"+}}\n', ANSWER),
    ("a.jsonl", '{"id":"1","inputs":{"question":"q"},"outputs":{"answer":"[-old-]{+new+}"},"metadata":{}}\n', ANSWER),
    ("a.jsonl", '{"id":"1","scenario":"s","user_description":"[-a-]{+b+}"}\n', {"id": "1", "user_description": "b"}),
    ("a.csv", 'Title\r\n\r\nid;Question;Answer\r\n1;"q";[-old-]{+new+}\r\n;;\r\n2;r;-5 degrees', ANSWER),
    ("a.csv", "\ufeffinput,{+expected_output,+}id\nq,{+new,+}1\n\n\"r\",{+,+}2\n", ANSWER),
    ("a.csv", "id, input, expected_output\n1, q, [-old-]{+'=1+}\n", {"id": "1", "expected_output": "=1"}),
    ("a.csv", "id,input,x{+:json+}\n1,q,[-a-]{+2+}\n2,r,[-b-]{+\"\"\"b\"\"\"+}\n", {"id": "1", "x": 2}),
    ("a.csv", "id,input,name{+,empty_fields+}\n1,q,[-n-]{+,name+}\n", {"id": "1", "name": ""}),
    ("a.csv", "input{+,id+}\n[-a, b-]{+\"a, b\",\nq,x+}\n", {"id": "x", "input": "q"}),
    ("a.csv", ",id,input\n0,1,q,\n{+,x,r,\n+}", {"id": "x", "input": "r"}),
    ("a.tsv", "id\tquestion\tanswer{+\nx\tq\tnew\n+}", {"id": "x", "input": "q", "expected_output": "new"}),
]  # fmt: skip


def versions(marked):

    def side(kept, dropped):
        return re.sub(kept, r"\1", re.sub(dropped, "", marked, flags=re.S), flags=re.S).encode()

    old, new = r"\[-(.*?)-\]", r"\{\+(.*?)\+\}"
    return side(old, new), side(new, old)


@pytest.mark.parametrize(("name", "marked", "row"), EDITS)
def test_only_the_change_is_written(tmp_path, name, marked, row):
    before, after = versions(marked)
    (path := tmp_path / name).write_bytes(before)
    assert gs.update(path, [row], add=True, clear_blanks=True)
    assert path.read_bytes().decode() == after.decode()


@pytest.mark.parametrize(
    ("name", "marked", "options"),
    [
        ("a.csv", "Title\n\nquestion,answer{+,id+}\nWhy?,-5 degrees{+,g-407a830763+}\n", {}),
        ("a.csv", "text,{+id,+}Topic\nWhy?,{+g-407a830763,+}x\n", {"columns": {"input": "text", "expected_labels.a": "Topic"}}),
        ("a.yaml", "# mine\n- input: Why?\n{+  id: g-407a830763\n+}  python: 3.10\n", {}),
        ("a.jsonl.gz", '{"input": "Why?"{+, "id": "g-407a830763"+}}\n{ "input":"a","id":1 }\n', {}),
        ("a.csv", "input,{+id,+}x\nWhy?,{+g-407a830763,+}é\n", {"encoding": "cp1252"}),
    ],
)  # fmt: skip
def test_only_the_ids_are_written(tmp_path, name, marked, options):
    before, after = (v.decode().encode(options.get("encoding", "utf-8")) for v in versions(marked))
    pack, unpack = (gzip.compress, gzip.decompress) if name.endswith("gz") else (bytes, bytes)
    (path := tmp_path / name).write_bytes(pack(before))
    assert gs.fmt(path, add_ids=True, **options)
    assert unpack(path.read_bytes()) == after


@pytest.mark.parametrize(
    ("name", "text", "row", "line"),
    [
        ("a.yaml", "- input: p\n- input: q\n  id: 1\n  name: n  # mine\n", {"name": None}, 2),
        ("a.yaml", "- {id: 1, input: &q q}\n- {id: 2, input: *q}\n", {"input": "r"}, None),
        ("a.yaml", "- id: 1\n  vars: {question: q}\n  assert: [{type: equals, value: a}]\n", ANSWER, 1),
        ("a.json", '{"id": ["1"], "question": ["q"]}', ANSWER, 1),
    ],
)  # fmt: skip
def test_a_change_with_no_place_is_refused_and_nothing_is_lost(tmp_path, name, text, row, line):
    (path := tmp_path / name).write_text(text)
    with pytest.raises(gs.DatasetError) as caught:
        gs.update(path, [{"id": "1", **row}], clear_blanks=True)
    assert [problem.code for problem in caught.value.problems] == ["lossy-rewrite"]
    assert (path.read_text(), os.listdir(tmp_path)) == (text, [name])
    assert line in (None, caught.value.problems[0].line) or name == "a.json"


def test_joined_text_comes_back_as_a_list(jsonl):
    path = jsonl({"id": "1", "input": "q", "context": "Home | Help"})
    [change] = gs.update(path, [ANSWER])
    assert change.new.golden.context == change.old.golden.context == ["Home ", " Help"]


def test_changes_may_use_the_dataset_s_own_names(tmp_path):
    (path := tmp_path / "a.csv").write_text("id,question,answer\n1,q,\n")
    (changes := tmp_path / "b.csv").write_text("ID,Question,Answer\n1,q,new\n")
    gs.update(path, changes)
    assert path.read_text() == "id,question,answer\n1,q,new\n"


@pytest.mark.filterwarnings("ignore::goldenspec.DatasetWarning")
@pytest.mark.parametrize("format", ["json", "jsonl", "yaml", "csv"])
@given(
    kind=st.sampled_from([strategies.goldens, strategies.conversational_goldens]), data=st.data()
)
def test_any_golden_can_become_any_other(tmp_path_factory, format, kind, data):
    old, new, other = (replace(data.draw(kind()), id=id) for id in "aab")
    base, ours, theirs = (tmp_path_factory.mktemp("any") / f"a.{format}" for _ in range(3))
    gs.save([old, other], base)
    gs.save([replace(old, comments="ours"), other], ours)
    gs.save([replace(new, comments=old.comments), other], theirs)
    assert gs.merge(base, ours, theirs) == (True, [], None)
    assert_same(gs.load(ours), [replace(new, comments="ours"), other])


def add_fifty(path, worker):
    for number in range(50):
        gs.update(path, [{"id": f"{worker}-{number}", "input": "q"}], add=True)


@pytest.mark.parametrize("pool", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_editors_wait_their_turn(jsonl, tmp_path, pool):
    path = jsonl({"input": "first"})
    with pool(4) as workers:
        list(workers.map(add_fifty, [path] * 4, range(4)))
    assert (len(gs.load(path)), os.listdir(tmp_path)) == (201, [path.name])


HOLDER = """
import sys, time, goldenspec as gs
from goldenspec.io import on_progress
on_progress.set(lambda *_: (print(flush=True), time.sleep(600)))
gs.update(sys.argv[1], [{"id": "1", "name": "never"}])
"""


def test_a_killed_editor_blocks_no_other(jsonl):
    path = jsonl({"input": "q", "id": "1"})
    holder = subprocess.Popen([sys.executable, "-c", HOLDER, path], stdout=subprocess.PIPE)
    with holder, ThreadPoolExecutor() as pool:
        holder.stdout.readline()
        waiting = pool.submit(gs.update, path, [ANSWER])
        try:
            with pytest.raises(TimeoutError):
                waiting.result(0.3)
        finally:
            holder.send_signal(signal.SIGKILL)
        assert waiting.result(60)
    assert gs.load(path) == [gs.Golden("q", id="1", expected_output="new")]
