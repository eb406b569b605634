import pytest


@pytest.mark.parametrize(
    ("option", "setting", "status", "cell"),
    [
        ("", "", 1, "-5 degrees"),
        ("--no-formula-guard", "", 0, "-5 degrees"),
        ("--formula-guard", "formula-guard = false", 0, "'-5 degrees"),
        ("", "formula-guard = false", 0, "-5 degrees"),
        ("", "formula-guard = true", 0, "'-5 degrees"),
    ],
)
def test_the_option_or_the_setting_chooses(run, write, option, setting, status, cell):
    write("pyproject.toml", f"[tool.goldenspec]\n{setting}\n")
    text = "input,name\n-5 degrees,\n"
    path = write("a.csv", text)
    assert run(f"fmt a.csv {option}").exit_code == status
    assert path.read_text() == f"input,name\n{cell},\n"
    piped = run(f"fmt - --from csv {option}", text)
    assert (piped.exit_code, piped.stdout) == (status, "" if status else path.read_text())
