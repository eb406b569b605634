"""docs/team.md is true, with real git."""

import os

import goldenspec as gs
from pages import Page, page, shell


def test_the_steps_lead_to_a_merged_dataset(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    team = page("docs/team.md")
    # Several steps show only "...", so the exit status of each is recorded.
    checked = team.replace("\n$ git ", "\n$ trap 'echo $? >> statuses' EXIT; git ")
    checked = checked.replace("\n$ goldenspec ", "\n$ trap 'echo $? >> statuses' EXIT; goldenspec ")
    Page(checked).run_steps()
    assert set(shell("cat statuses").stdout.split()) == {"0"}
    assert len(shell("git rev-list --merges main").stdout.split()) == 1
    first, *_, last = goldens = gs.load("evals/faq.jsonl")
    assert (first.expected_output, first.extra) == ("3% of the amount", {"topic": "travel"})
    assert (len(goldens), last.input) == (5, "Can I pay by phone?")
    team.run_python()
