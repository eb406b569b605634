"""A damaged footer is a problem to report. pyarrow ends the process on some, if asked wrongly."""

import random
import subprocess
import sys
from pathlib import Path

import pytest

import goldenspec as gs

GOLDENS = [gs.Golden(f"question {n}", context=[str(n)], token_cost=n) for n in range(4)]


def codes(function, *arguments):
    try:
        function(*arguments)
    except gs.DatasetError as error:
        return [problem.code for problem in error.problems]
    return []


def with_a_column_of_the_wrong_type(data):
    """The footer calls `input` a number, though it has the size statistics of a text."""
    at = data.index(b"\x18\x05input\x25") - 3  # the type is three bytes before the schema's name
    assert data[at] == 12
    return data[:at] + b"\x04" + data[at + 1 :]


def every_entry(path):
    data = with_a_column_of_the_wrong_type(gs.dumps(GOLDENS, format="parquet"))
    path.write_bytes(data)
    assert codes(gs.load, path) == codes(gs.load_arrow, path) == ["invalid-file"]
    assert [problem.code for problem in gs.validate(path)] == ["invalid-file"]
    for arguments in (["convert", path, path.with_suffix(".jsonl")], ["fmt", path]):
        command = [sys.executable, "-m", "goldenspec", *arguments]
        result = subprocess.run(command, capture_output=True, text=True)
        assert (result.returncode, "error[invalid-file]" in result.stderr) == (1, True)
    with pytest.raises(gs.DatasetError, match="invalid-file"):
        gs.save(GOLDENS, path)
    assert path.read_bytes() == data
    gs.save(GOLDENS, path, replace=True)
    assert gs.load(path) == GOLDENS


def changed_bits(path):
    data, chance, found = gs.dumps(GOLDENS, format="parquet"), random.Random(1), set()
    footer = range(len(data) - 8 - int.from_bytes(data[-8:-4], "little"), len(data))
    for at in chance.sample(footer, 400):
        path.write_bytes(data[:at] + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1 :])
        found.update(codes(gs.load, path))
    # A changed name or type can leave a sound file, whose records are then what is wrong.
    assert found - {"missing-field", "wrong-type"} == {"invalid-file"}


@pytest.mark.parametrize("folder", ["plain", "split=dev"])
@pytest.mark.parametrize("check", [every_entry, changed_bits])
def test_a_damaged_footer_is_an_invalid_file(check, folder, tmp_path):
    (tmp_path / folder).mkdir()
    command = [sys.executable, __file__, check.__name__, tmp_path / folder / "a.parquet"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]))
