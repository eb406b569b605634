"""No edit reaches another golden, none vanishes without a conflict, and nothing deleted returns.

Each golden has a hidden identity, a number that every one of its values carries but that no rule
looks at. Inputs and names are shared. For a longer search, set IDENTITY_ROUNDS.
"""

import os
import random
import warnings
from collections import Counter

import pytest
from msgspec.structs import replace

import goldenspec as gs

ROUNDS = int(os.environ.get("IDENTITY_ROUNDS", 250))
FORMATS = ("jsonl", "json", "csv", "yaml")
FIELDS = ("expected_output", "comments", "source_file")
SHARES_OF_IDS = {"all": 1, "some": 0.5, "none": 0}

pytestmark = pytest.mark.filterwarnings("ignore::goldenspec.DatasetWarning")


class Team:
    """Makes a dataset and edits of it. A new question is never one that another golden has had."""

    def __init__(self, seed, ids):
        self.random, self._share, self._count = random.Random(seed), SHARES_OF_IDS[ids], 0
        self.format = self.random.choice(FORMATS)
        self.base = [self.new(["a", "b", "c"]) for _ in range(self.random.randint(1, 7))]

    def new(self, contexts=None):
        self._count += 1
        choose, who = self.random.choice, str(self._count)
        return gs.Golden(
            choose(["Summarise", "Translate"]),
            context=[choose(contexts or [f"new {who}"])],
            name=choose([None, "easy", "hard"]),
            id=f"id{who}" if self.random.random() < self._share else None,
            expected_output=choose([None, f"{who} base"]),
            extra={"who": who},
        )

    def edit(self, side, goldens, *, moves=True):
        """The new version, and the changed fields of each golden, or None if it is deleted."""
        version, edits = [], {}
        for golden in goldens:
            who, luck = golden.extra["who"], self.random.random()
            if luck < 0.12:
                edits[who] = None
                continue
            if luck < 0.5:
                field = "input" if luck < 0.22 else self.random.choice(FIELDS)
                edits[who] = {field: f"{who} {side}"}
            version.append(replace(golden, **edits.get(who, {})))
        for _ in range(self.random.choice([0, 0, 1, 2])):
            version.insert(self.random.randint(0, len(version)), self.new())
        if moves and self.random.random() < 0.2:
            self.random.shuffle(version)
        return version, edits

    def save(self, goldens, path):
        gs.save(goldens, path := path.with_suffix(f".{self.format}"), replace=True)
        return path


def by_who(goldens):
    return {golden.extra["who"]: golden for golden in goldens}


def assert_own_values(goldens):
    for golden in goldens:
        texts = [getattr(golden, field) for field in FIELDS] + [golden.input] * (
            " " in golden.input
        )
        assert {text.split()[0] for text in texts if text} <= {golden.extra["who"]}


def are_apart(team, ours, theirs):
    """Whether the sides touched different goldens or, of one with an id, different fields."""
    for who in ours.keys() & theirs.keys():
        both_edited = ours[who] and theirs[who]
        if not (
            both_edited and by_who(team.base)[who].id and ours[who].keys() != theirs[who].keys()
        ):
            return False
    return True


@pytest.mark.parametrize("ids", SHARES_OF_IDS)
def test_merge(ids, tmp_path):
    tally = Counter()
    for seed in range(ROUNDS):
        team = Team(seed, ids)
        (ours, our_edits), (theirs, their_edits) = (team.edit(s, team.base) for s in ("o", "t"))
        versions = {"base": team.base, "ours": ours, "theirs": theirs}
        paths = [team.save(goldens, tmp_path / name) for name, goldens in versions.items()]
        result, merged = gs.merge(*paths), gs.load(paths[1])
        marked = {golden.extra["who"] for golden in merged if "merge_conflict" in golden.extra}
        assert (result.fallback, result.clean) == (None, not marked), seed
        assert_own_values(merged)
        for who in by_who(team.base + ours + theirs):
            found = [golden for golden in merged if golden.extra["who"] == who]
            edits = [side.get(who, {}) for side in (our_edits, their_edits)]
            if who in marked:  # every version that has an edit is there, whole
                sides = zip((ours, theirs), edits, strict=True)
                wanted = [by_who(side)[who] for side, edit in sides if edit]
                assert all(
                    each in [replace(g, extra={"who": who}) for g in found] for each in wanted
                ), seed
            elif None in edits:
                assert (found, any(edits)) == ([], False), seed
            else:
                first = by_who(ours + theirs + team.base)[who]
                assert found == [replace(first, **edits[0] | edits[1])], seed
                assert not (edits[0].keys() & edits[1].keys()), seed
        if is_easy := are_apart(team, our_edits, their_edits):
            assert result.clean, seed
        tally["apart" if is_easy else "clean" if result.clean else "conflict"] += 1
    print(ids, dict(tally))
    assert min(tally["apart"], tally["conflict"]) > ROUNDS / 10


@pytest.mark.parametrize("with_base", [True, False])
@pytest.mark.parametrize("ids", SHARES_OF_IDS)
def test_update(ids, with_base, tmp_path, recwarn):
    tally = Counter()
    for seed in range(ROUNDS):
        team = Team(seed, ids)
        (now, since), (rows, edits) = (team.edit(side, team.base) for side in ("dataset", "sheet"))
        dataset = team.save(now, tmp_path / "dataset")
        for name, goldens in ("sent", team.base), ("returned", rows):
            gs.save(goldens, tmp_path / f"{name}.csv", replace=True)
        options = {"base": tmp_path / "sent.csv"} if with_base else {}
        asked = Counter((g.input, g.name, *g.context) for g in team.base)
        if not with_base and ids != "all" and max(asked.values()) > 1:
            tally["unknowable"] += 1  # each side may have kept another of two look-alikes
            continue
        recwarn.clear()
        warnings.simplefilter("always")
        try:
            gs.update(dataset, tmp_path / "returned.csv", add=True, **options)
        except gs.DatasetError:
            assert gs.load(dataset) == now, seed
            assert not (ids == "all" and are_apart(team, since, edits)), seed
            tally["refused"] += 1
            continue
        updated, listed = (
            gs.load(dataset),
            {
                each.message.problem.record
                for each in recwarn
                if "returned" in each.message.problem.file
            },
        )
        assert_own_values(updated)
        for before, after in zip(now, updated, strict=False):  # no newer value is undone
            newer = since.get(before.extra["who"], {})
            assert (after.extra, replace(after, **newer)) == (before.extra, after), seed
        for record, row in enumerate(rows):
            who = row.extra["who"]
            found = [golden for golden in updated if golden.extra["who"] == who]
            if edit := edits.get(who):
                assert record in listed or any(replace(g, **edit) == g for g in found), seed
            if with_base:
                assert len(found) == (since.get(who, {}) is not None) or who not in by_who(
                    team.base
                ), seed
        assert gs.update(dataset, tmp_path / "returned.csv", add=True, **options) == [], seed
        tally["listed" if listed else "applied"] += 1
    print(ids, with_base, dict(tally))
    assert tally["applied"] > ROUNDS / 20
