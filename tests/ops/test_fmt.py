import gzip
import os

import pytest
from hypothesis import given, settings

import goldenspec as gs
from goldenspec import strategies
from goldenspec.formats.registry import FORMATS
from support import assert_same


def test_a_file_is_rewritten_once(tmp_path):
    path = tmp_path / "a.json"
    path.write_text('{"goldens": [{"expectedOutput": 1.50, "input": "a", "context": null}]}')
    before = path.read_bytes()
    assert gs.fmt(path, check=True)
    assert path.read_bytes() == before
    assert gs.fmt(path)
    assert path.read_bytes() == gs.dumps([gs.Golden("a", expected_output="1.50")], format="json")
    assert not gs.fmt(path)


@pytest.mark.parametrize("extension", [*FORMATS, "jsonl.gz", "csv.zst"])
def test_a_canonical_file_is_not_touched(tmp_path, extension):
    path = tmp_path / f"a.{extension}"
    gs.save([gs.Golden("a", context=["b"], extra={"c": 1})], path)
    before = os.stat(path)
    assert not gs.fmt(path)
    assert (os.stat(path).st_ino, os.stat(path).st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


@pytest.mark.filterwarnings("ignore::goldenspec.DatasetWarning")
@settings(max_examples=15)
@given(goldens=strategies.datasets())
def test_whatever_is_saved_is_canonical(tmp_path_factory, goldens):
    folder = tmp_path_factory.mktemp("canonical")
    for name in ("a.json", "a.jsonl", "a.csv"):
        gs.save(goldens, folder / name)
        assert not gs.fmt(folder / name, check=True)


def test_compression_is_kept_and_not_judged(tmp_path):
    path = tmp_path / "a.jsonl.gz"
    path.write_bytes(gzip.compress(b'{"input":"a"}\n', 1))
    assert not gs.fmt(path)
    path.write_bytes(gzip.compress(b'{"input": "a"}\n'))
    assert gs.fmt(path)
    assert gzip.decompress(path.read_bytes()) == b'{"input":"a"}\n'


def test_the_same_options_read_the_same_afterwards(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("context,input\na|b~c,q\n")
    assert gs.fmt(path, list_delimiter="~")
    assert_same(gs.load(path, list_delimiter="~"), [gs.Golden("q", context=["a|b", "c"])])


LOSSY = {
    "title.csv": ("My title\n\ninput,name\na,b\n", {}),
    "index.csv": (",input\n0,a\n", {}),
    "wrapper.json": ('{"version": 2, "goldens": [{"input": "a"}]}', {}),
    "table.jsonl": ('{"input": "a", "context": "|a|\\n|---|"}', {}),
    "array.csv": ("input,context\na,['b\n", {}),
    "nan.jsonl": ('{"input": "a", "score": NaN}', {}),
    "mapped.csv": ("question\na\n", {"columns": {"input": "question"}}),
    "mapped-template.csv": ("question,name\n", {"columns": {"input": "question"}}),
    "stray.csv": ("input,name,empty_fields\na,,name|ask Sam\n", {}),
    "stray.tsv": ('input\tEmpty Fields\na\t"[""later""]"\n', {}),
    "tiny.jsonl": ('{"input": "a", "x": 1e-400}', {}),
    "tiny-in-text.jsonl": ('{"input": "a", "token_cost": "1e-400"}', {}),
    "tiny-and-quoted.jsonl": ('{"input": "Is 1e-400 zero?", "token_cost": 1e-400}', {}),
    "subnormal.json": ('[{"input": "a", "additional_metadata": {"x": [3E-324]}}]', {}),
    "pi.jsonl": ('{"input": "a", "x": -3.14159265358979323846}', {}),
    "odd.jsonl": ('{"input": "a", "x": 9007199254740993.0}', {}),
    "count.csv": ("input,input_token_count\na,12.0000000000000000001\n", {}),
    "comma.csv": ("token_cost;input\n0,12345678901234567890;a\n", {}),
    "cell.csv": ("input,x:json\na,[1e-400]\n", {}),
    "literal.csv": ("input,additional_metadata\na,{'x': 1e-400}\n", {}),
    "inner.jsonl": ('{"input": "a", "additional_metadata": "{\\"x\\": 1e-400}"}', {}),
    "encoded.csv": ("input\né\n", {"encoding": "cp1252"}),
}


@pytest.mark.parametrize("name", LOSSY)
@pytest.mark.parametrize(
    "rewrite", [gs.fmt, lambda path, **read: gs.convert(path, path, overwrite=True, **read)]
)
def test_a_rewrite_that_would_drop_something_is_refused(tmp_path, name, rewrite):
    text, options = LOSSY[name]
    (tmp_path / name).write_bytes(text.encode())
    with pytest.raises(gs.DatasetError) as caught:
        rewrite(tmp_path / name, **options)
    assert [p.code for p in caught.value.problems] == ["lossy-rewrite"]
    assert (tmp_path / name).read_bytes() == text.encode()
    assert os.listdir(tmp_path) == [name]


def test_a_map_that_the_file_does_not_need_is_no_obstacle(jsonl):
    assert gs.fmt(jsonl({"input": "a"}), columns={"input": "question"})


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Comments,input,note\n,a,\n,b,x\n", "input,comments,note\na,,\nb,,x\n"),
        ("reviewer,note,n:json,input\n,x,,a\n", "input,reviewer,note,n:json\na,,x,\n"),
        ("Expected Outcome;scenario;team\n", "scenario,expected_outcome,team\n"),
        ("turns,input,scenario\n,,s\n", "scenario,turns,input\ns,,\n"),
        ("scenario,input,name\n,a,\n", "input,name,scenario\na,,\n"),
        (" turns,input\n,a\n", "input, turns:json\na,\n"),
        ("name,input,id,empty_fields\n,a,,name\n", "input,id,name,empty_fields\na,,,name\n"),
        ("input,name,empty_fields\na,since filled,name\n", "input,name\na,since filled\n"),
    ],
)
def test_blank_columns_are_kept(tmp_path, before, after):
    path = tmp_path / "a.csv"
    path.write_text(before)
    goldens = gs.load(path)
    assert gs.fmt(path)
    assert path.read_text() == after
    assert_same(gs.load(path), goldens)
    assert not gs.fmt(path)


@pytest.mark.parametrize("text", ["input,reviewer\na,\n", "scenario,expected_outcome\n"])
def test_convert_in_place_does_not_drop_a_template_s_columns(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(gs.DatasetError, match="lossy-rewrite"):
        gs.convert(tmp_path / "a.csv", tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("number", "written"),
    [
        ("1.50", "1.5"),
        ("0e-400", "0.0"),
        ("-0.0", "-0.0"),
        ("5e-324", "5e-324"),
        ("0.30000000000000004", "0.30000000000000004"),
        ("0.10000000000000001", "0.1"),
        ("1.000000000000000056e-01", "0.1"),
        ("0.100000000000000000000", "0.1"),
        ("123456789012345678901234567890", "123456789012345678901234567890"),
        ('"\\u00e93.14159265358979323846"', '"é3.14159265358979323846"'),
        ('"1e-99999999999999999999999 1e999"', '"1e-99999999999999999999999 1e999"'),
    ],
)
def test_a_number_may_be_spelled_another_way(tmp_path, number, written):
    path = tmp_path / "a.jsonl"
    path.write_text(f'{{"input": 1e-400, "x": {number}}}')
    assert gs.fmt(path)
    assert path.read_text(encoding="utf-8") == f'{{"input":"1e-400","x":{written}}}\n'


def test_a_rounded_number_is_located(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"input": "a"}\n{"input": "b", "x": {"y": [1, 1e-400]}}')
    with pytest.raises(gs.DatasetError, match="1e-400") as caught:
        gs.fmt(tmp_path / "a.jsonl")
    assert [(p.line, p.path) for p in caught.value.problems] == [(2, "x.y[1]")]


@pytest.mark.filterwarnings("ignore::goldenspec.DatasetWarning")
@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('input,name\n"two\nlines",a\n\nb,-5 degrees\n', 5),
        ("input,name\n'=1,a\n=2,b\n", 3),
        ('input,context\na,"[""-x"", ""y""]"\n', 2),
        ("input,@team\na,b\n", 1),
    ],
)
def test_a_guard_is_added_only_on_request(tmp_path, text, line):
    path = tmp_path / "a.csv"
    path.write_text(text)
    goldens = gs.load(path)
    with pytest.raises(gs.DatasetError, match="--no-formula-guard") as caught:
        gs.fmt(path)
    assert [(p.code, p.line) for p in caught.value.problems] == [("lossy-rewrite", line)]
    assert path.read_text() == text
    for choice in (False, True):
        gs.fmt(path, guard_formulas=choice)
        assert path.read_bytes() == gs.dumps(goldens, format="csv", guard_formulas=choice)


@pytest.mark.filterwarnings("ignore::goldenspec.DatasetWarning")
def test_guards_that_are_there_stay(tmp_path, little_memory):
    path = tmp_path / "a.csv"
    path.write_bytes(b"'@team;input;token_cost\r\n" + b"'=1;-5;-0,5\r\n" * 500)
    assert gs.fmt(path)
    assert path.read_text() == "input,token_cost,'@team\n" + "-5,-0.5,'=1\n" * 500


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz"])
@pytest.mark.parametrize("content", [b'input,"x\n', b"text\na\n", b"\xff\xfe"])
def test_a_table_that_cannot_be_read_gives_the_reader_s_error(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(gs.DatasetError) as caught:
        gs.fmt(tmp_path / name)
    assert caught.value.problems == gs.validate(tmp_path / name)


def test_another_program_s_workbook_and_parquet_are_refused(tmp_path):
    import openpyxl
    import pyarrow
    from pyarrow import parquet

    book = openpyxl.Workbook()
    book.active.append(["input"])
    book.active.append(["a"])
    book.save(tmp_path / "a.xlsx")
    parquet.write_table(pyarrow.table({"input": ["a"]}), tmp_path / "a.parquet")
    for name in ("a.xlsx", "a.parquet"):
        with pytest.raises(gs.DatasetError, match="lossy-rewrite"):
            gs.fmt(tmp_path / name)


def test_a_duplicate_key_is_not_settled_by_rewriting(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"input": "a", "input": "b"}')
    with pytest.raises(gs.DatasetError, match="duplicate-key"):
        gs.fmt(tmp_path / "a.jsonl")


def test_an_edit_made_meanwhile_is_kept(jsonl):
    from goldenspec.io import on_progress

    path = jsonl({"input": "a"})
    token = on_progress.set(lambda *_: path.write_text('{"input": "edited"}\n'))
    with pytest.raises(OSError, match="changed while"):
        gs.fmt(path)
    on_progress.reset(token)
    assert gs.load(path) == [gs.Golden("edited")]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# yaml-language-server: $schema=s.json\n- input: a\n", None),
        ("- input: a\n  additional_metadata:\n    python: 3.10\n", None),
        (
            "- {input: a}\n# two\n- {input: b}  # mine\n# end\n",
            "- input: a\n# two\n- {input: b}  # mine\n# end\n",
        ),
        (
            "- {input: a, x: 1.50}\n- {input: 'b', x: 1.5}\n",
            "- {input: a, x: 1.50}\n- input: b\n  x: 1.5\n",
        ),
        (
            "by: me\r\ngoldens:\r\n  - {name: n, input: a}\r\n",
            'by: me\r\ngoldens:\r\n  - input: a\r\n    name: "n"\r\n',
        ),
        ("goldens:\n  - {input: '#a'}\n", '- input: "#a"\n'),
        ("input: a # c\n---\ninput: b\n", None),
        ("- {input: &q a}\n- input: *q # c\n", None),
        ("# none yet\n[]\n", None),
    ],
)
def test_yaml_keeps_its_comments_and_the_spelling_of_its_numbers(tmp_path, before, after):
    (path := tmp_path / "a.yaml").write_bytes(before.encode())
    assert gs.fmt(path) == bool(after)
    assert path.read_bytes().decode() == (after or before)
    assert not gs.fmt(path, check=True)
