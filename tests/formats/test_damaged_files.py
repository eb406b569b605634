"""What joining, merging, renaming and exporting do to files is named, not read as data."""

import gzip
import io
import os

import pytest

import goldenspec as gs

GOLDENS = [gs.Golden(f"Question {number}", name="n") for number in range(500)]


def problems(text, format):
    return gs.validate(io.BytesIO(text.encode()), format=format)


@pytest.mark.parametrize("header", ["input,name", '"input","name"'])
@pytest.mark.parametrize("rows", [1, 2000])
def test_the_header_of_a_joined_file_is_warned_of(header, rows):
    text = f"\ufeff{header}\n" + "a,b\n" * rows
    with pytest.warns(gs.DatasetWarning, match="repeats the header") as caught:
        gs.loads(text * 2, format="csv")
    assert [warning.message.problem.line for warning in caught] == [rows + 2]


def test_one_cell_that_equals_its_heading_is_ordinary():
    assert problems("input,name\na,name\ninput,b\n", "csv") == []


@pytest.mark.parametrize(
    "cell", ["System.Object[]", "[Document(page_content='a')]", "[np.str_('a')]", "[“a” “b”]"]
)
def test_a_printed_list_is_warned_of(cell):
    assert [p.code for p in problems(f"input,context\na,{cell}", "csv")] == ["broken-array"]


@pytest.mark.parametrize("cell", ["[1]", "[f(x)]", "int[]", "[see Smith (2020)]"])
def test_other_text_in_brackets_is_ordinary(cell):
    assert problems(f"input,context\na,{cell}", "csv") == []


@pytest.mark.parametrize(
    ("text", "format", "cause"),
    [
        ("input|name\na|b", "csv", "all in one cell"),
        ('"input,name"\n"a,b"', "csv", "all in one cell"),
        ("input,scenario\na,billing\nb,", "csv", "--map extra.label=scenario"),
        ('{"input": {"0": "a"}}', "json", 'orient="records"'),
        ('[{"turns": []}]', "json", "needs a scenario"),
        ('[{"input": "a"} // why\n]', "json", "no comments"),
        ('[\n<<<<<<< HEAD\n{"input": "a"}]', "json", "merge conflict"),
        ('{"input": "a"}\n\ufeff{"input": "b"}', "json", "byte order mark"),
        ('{"input": "a"}\n\ufeff{"input": "b"}', "jsonl", "byte order mark"),
    ],
)
def test_the_error_names_the_cause(text, format, cause):
    [error] = [problem for problem in problems(text, format) if problem.severity == "error"]
    assert cause in error.message


@pytest.mark.parametrize("format", ["csv", "json", "jsonl"])
@pytest.mark.parametrize("ending", [".csv.gz", ".csv.zst", ".xlsx", ".parquet"])
def test_a_binary_file_under_a_text_name_is_not_blamed_on_its_encoding(ending, format, tmp_path):
    gs.save(GOLDENS, file := tmp_path / f"a{ending}")
    [problem] = gs.validate(io.BytesIO(file.read_bytes()), format=format)
    assert f"end its name with {file.suffix}" in problem.message


@pytest.mark.parametrize("name", ["a.jsonl.gz", "a.csv.zst"])
def test_a_compressed_file_with_no_bytes_is_not_an_empty_dataset(name, tmp_path):
    (tmp_path / name).touch()
    assert [problem.code for problem in gs.validate(tmp_path / name)] == ["invalid-file"]


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="no names for descriptors")
def test_saving_to_a_descriptor_keeps_what_its_file_holds(tmp_path):
    (file := tmp_path / "all.jsonl").write_bytes(b'{"input":"old"}\n')
    with file.open("ab") as appending:
        gs.save([gs.Golden("new")], f"/dev/fd/{appending.fileno()}", format="jsonl")
    assert gs.load(file) == [gs.Golden("old"), gs.Golden("new")]


def test_a_file_from_gzip_open_is_compressed_only_once(tmp_path):
    with gzip.open(file := tmp_path / "a.jsonl.gz", "wb") as stream:
        gs.save(GOLDENS, stream)
    with gzip.open(file) as stream:
        assert gs.load(stream) == gs.load(file) == GOLDENS


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet", "xlsx"])
@pytest.mark.parametrize("given", [list, iter])
def test_an_unbuffered_stream_that_takes_little_at_a_time_gets_everything(given, format):
    class Narrow(io.RawIOBase):
        data = b""

        def writable(self):
            return True

        def write(self, data):
            self.data += bytes(data[:100])
            return min(len(data), 100)

    gs.save(given(GOLDENS), stream := Narrow(), format=format)
    assert not stream.closed
    assert gs.loads(stream.data, format=format) == GOLDENS


@pytest.mark.parametrize("text", ["q\ninput\nb", "q,type,x\ninput,name,id\nb,c,d"])
def test_a_first_row_with_the_mapped_name_is_the_header(text):
    goldens = gs.loads(text, format="csv", columns={"input": "q"})
    assert [golden.input for golden in goldens] == ["input", "b"]


def test_a_delimiter_for_a_misspelt_field_is_refused():
    assert gs.loads("input", format="csv", delimiters={"must_not": ";", "context": ";"}) == []
    with pytest.raises(ValueError, match='"contxt" is not a list field'):
        gs.loads("input", format="csv", delimiters={"contxt": ";"})
