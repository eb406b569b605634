"""The stated limits, tried in a process whose memory and processor time are capped."""

import subprocess
import sys

import pytest

import goldenspec as gs
from goldenspec.core.limits import MAX_DEPTH

CAPPED = """
import io, resource, sys
import goldenspec as gs

resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

class Endless:
    def __init__(self, start, filler):
        self.start, self.filler = io.BytesIO(start), filler
    def read(self, size):
        return self.start.read(size) or self.filler * min(size, 2**20)

def report(source, format):
    source = io.BytesIO(source) if isinstance(source, bytes) else source
    print(*(f"{p.line}:{p.code}" for p in gs.validate(source, format=format)))
"""


def capped(code):
    result = subprocess.run([sys.executable, "-c", CAPPED + code], capture_output=True, text=True)
    assert result.stderr == ""
    assert result.returncode == 0
    return result.stdout.strip()


def nested(levels):
    value = []
    for _ in range(levels - 1):
        value = [value]
    return value


@pytest.mark.parametrize("format", ["json", "jsonl", "csv"])
@pytest.mark.parametrize(
    "build",
    [
        lambda depth: gs.Golden("a", extra={"k": nested(depth - 1)}),
        lambda depth: gs.Golden("a", additional_metadata={"k": nested(depth - 2)}),
        lambda depth: gs.Golden("a", tools_called=[gs.ToolCall("t", output=nested(depth - 3))]),
    ],
)
def test_readers_and_writers_stop_at_the_same_depth(build, format):
    data = gs.dumps([build(MAX_DEPTH)], format=format)
    assert gs.loads(data, format=format) == [build(MAX_DEPTH)]
    with pytest.raises(gs.DatasetError, match="too-deep"):
        gs.loads(data.replace(b"[]", b"[[]]"), format=format)
    with pytest.raises(gs.DatasetError, match="too-deep"):
        gs.dumps([build(MAX_DEPTH + 1)], format=format)


@pytest.mark.parametrize("format", ["json", "jsonl", "csv"])
def test_a_record_of_64_mib_works_and_a_much_larger_one_is_not_written(format):
    code = f"""
goldens = [gs.Golden("a"), gs.Golden("b", name="line, " * (2**26 // 6)), gs.Golden("c")]
assert gs.loads(gs.dumps(goldens, format="{format}"), format="{format}") == goldens
goldens[1].name = "x" * (2**27 + 1)
try:
    gs.dumps(goldens, format="{format}")
except gs.DatasetError as error:
    print(error.problems[0].code, error.problems[0].record)
"""
    assert capped(code) == "too-large 1"


@pytest.mark.parametrize(
    ("source", "format", "expected"),
    [
        (r"""Endless(b'{"input": "a"}\n{"input": "', b"x")""", "jsonl", "2:too-large"),
        (r"""Endless(b'[{"input": "a"},\n{"input": "', b"x")""", "json", "2:too-large"),
        (r"""Endless(b'input\na\n"', b"x\n")""", "csv", "3:too-large"),
        (r"""Endless(b"", b"x")""", "csv", "1:too-large"),
        (r"""Endless(b'[\n{"k": ', b"[")""", "json", "2:too-deep"),
        (r"""b'input,turns:json\na,' + b"[" * 10**7""", "csv", "2:too-deep"),
        (r"""b"input,additional_metadata\na," + b"(" * 10**6""", "csv", "2:too-deep"),
        (r"""b"input" + b"," * 10**6""", "csv", "1:too-large"),
        (r"""b"input,name\na" + b"," * 10**6 + b"x" """, "csv", "2:extra-cell"),
        (r"""b"input,token_cost\na," + b"9" * 10**7""", "csv", "2:wrong-type"),
        (r"""b'{"input": "a", "k": ' + b"9" * 10**7 + b"}" """, "jsonl", "1:invalid-json"),
        (r"""b"input,context\na,\"[" + b"'a', " * 10**5 + b']"'""", "csv", "2:python-literal"),
        (r"""b"input,context\na," + b"\"" + b"| \n" * 10**6 + b"\"" """, "csv", "2:cut-table"),
        (r"""b"\n" * 10**7 + b"input\na" """, "csv", ""),
        (r"""b'[{"input": "a", "k": [' + b"NaN," * 10**5 + b"1]}]" """, "json", "1:nan"),
    ],
)
def test_extreme_input_ends_quickly_with_a_located_problem(source, format, expected):
    assert capped(f"report({source}, '{format}')") == expected


def test_a_python_literal_runs_nothing(tmp_path):
    cell = f"{{'k': open('{tmp_path}/made', 'w')}}"
    with pytest.raises(gs.DatasetError, match="invalid-json"):
        gs.loads(f'input,additional_metadata\na,"{cell}"', format="csv")
    assert list(tmp_path.iterdir()) == []


def test_one_object_past_its_limit_is_refused_without_being_held():
    code = """
report(Endless(b'{"input": "', b"a"), "json")
report(Endless(b'{"goldens": [{"input": "', b"a"), "json")
"""
    assert capped(code).split() == ["1:too-large", "1:too-large"]
