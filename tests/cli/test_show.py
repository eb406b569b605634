from rich.cells import cell_len

import goldenspec as gs


def test_a_table(run, write):
    write("a.csv", 'input,id\n"two\nlines",a\n日本,b\n')
    assert run("show a.csv").stdout == "id  input\na   two lines\nb   日本\n"


def test_a_conversation_is_a_dialogue(run):
    turns = [gs.Turn("user", "Hi"), gs.Turn("assistant", "Yes?\nGo on")]
    gs.save([gs.ConversationalGolden("Greet", id="c", turns=turns)], "a.json")
    assert run("show a.json").stdout == (
        "id: c\nscenario: Greet\nturns:\n  user: Hi\n  assistant:\n    Yes?\n    Go on\n"
    )


def test_long_text_fits_and_stays_text(run):
    gs.save([gs.Golden("\x1b[2J" + "語" * 300, expected_output="word " * 99)] * 2, "a.json")
    for style in ("table", "full"):
        printed = run(f"show a.json --output {style}").stdout
        assert "\\x1b[2J" in printed
        assert max(map(cell_len, printed.splitlines())) <= 100
    assert (printed.count("語"), printed.count("word")) == (600, 198)


def test_wrong_selections_are_usage_errors(run, write):
    write("a.csv", "input\nq\n")
    for options in ("--head -1", "--seed 1", "--where =a", "--head 1 --sample 1"):
        assert run(f"show a.csv {options}").exit_code == 2


def test_an_id_is_never_cut(run):
    ids = ["a"] * 300 + ["b" * 50]
    gs.save([gs.Golden("q", id=id) for id in ids], "a.jsonl")
    assert [line.split()[0] for line in run("show a.jsonl").stdout.splitlines()[1:]] == ids


def test_stats_by_a_path(run, write):
    write("a.csv", "input,name,topic\nq,n,fees\nr,,fees\ns,,\n")
    words = " ".join(run("stats a.csv --by topic").stdout.replace("█", "").split())
    assert "By topic goldens fees 2 67% name 50% (no value) 1 33% name 0%" in words
