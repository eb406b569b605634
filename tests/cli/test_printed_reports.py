"""The whole text that `diff` and `stats` print for a small dataset."""

FAQ = """\
id,input,expected_output
1,Are there fees abroad?,2% of the amount
2,Can I freeze my card?,
3,Are there fees abroad?,No
"""
NEW = """\
{"id": "2", "input": "Can I freeze my card?"}
{"id": "1", "input": "Are there fees abroad?", "expected_output": "3% of the amount"}
{"id": "4", "input": "Is there an app?"}
"""
DIFF = """\
--- faq.csv
+++ new.jsonl
> moved id "2" input "Can I freeze my card?" (line 3 -> line 1)
~ changed id "1" input "Are there fees abroad?" (line 2)
    expected_output: [-2-]{+3+}% of the amount
- removed id "3" input "Are there fees abroad?" (was line 4)
    input: "Are there fees abroad?"
    expected_output: "No"
    id: "3"
+ added id "4" input "Is there an app?" (line 3)
    input: "Is there an app?"
    id: "4"
1 added, 1 removed, 1 changed, 1 moved.
"""
STATS = """\
faq.csv: 4 single-turn goldens

Fields                            goldens
  input                                 4 100%  ████████████████
  expected_output                       3  75%  ████████████
  id                                    4 100%  ████████████████

Characters in a text               min  median     p95     max  min to max
  input                             16      21      22      22  ▄    ▄█
  expected_output                    2       3      16      16  ██            █

Duplicates                        goldens
  the same golden                       0   0%
  the same id                           0   0%
  same input, other output              1  25%  ████

"""


def test_diff_shows_each_kind_of_change(run, write):
    write("faq.csv", FAQ)
    write("new.jsonl", NEW)
    assert run("diff faq.csv new.jsonl").output == DIFF


def test_stats_shows_fields_lengths_and_duplicates(run, write):
    write("faq.csv", FAQ + "4,Is there an app?,Yes\n")
    tables, unused = run("stats faq.csv").output.split("In no golden: ")
    assert [line.rstrip() for line in tables.splitlines()] == STATS.splitlines()
    assert unused.startswith("actual_output, context, ")
