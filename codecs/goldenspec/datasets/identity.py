"""The rule of identity: which golden of one version of a dataset is which of another.

Two goldens that both have ids are the same golden if, and only if, the ids are equal. Otherwise
they are the same if they ask the same thing. An id or a question that is repeated in either version
matches nothing, except that equal goldens pair in order. Anything else is removed or added.
"""

from array import array
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import chain, compress, pairwise
from operator import xor

from msgspec.structs import replace

from goldenspec.core import json_text
from goldenspec.core.alignment import common_ends, longest_rising
from goldenspec.datasets.duplicates import comparable_lines
from goldenspec.datasets.fields import question_field, question_of
from goldenspec.model import AnyGolden

NONE = -1  # stands for the index of a golden that is not there
ASKING_FIELDS = ("name", "context", "user_description")  # with the input or the scenario

Hashes = tuple[int, int]  # the hashes of a golden's id and of its contents

_PREFIX = "g-"  # digits alone, or 12e4, would be a number to a spreadsheet
_DIGITS = 10


def id_of(golden: AnyGolden) -> str | None:
    """An id of only whitespace counts as none."""
    return golden.id if golden.id and golden.id.strip() else None


def asked(golden: AnyGolden) -> tuple[str | None, ...]:
    """What a golden asks. New ids are a hash of this, so its definition must never change."""
    context, persona = "|".join(golden.context or ()), getattr(golden, "user_description", None)
    return question_of(golden) or None, golden.name or None, context or None, persona or None


def _question_hash(golden: AnyGolden) -> int:
    return hash((question_field(golden), asked(golden)))  # so that no input matches a scenario


class Keys:
    """Columns of 64-bit hashes, with a row for each golden. 0 stands for no id.

    `contents` is the hash of everything but the id. The chance that a changed golden collides with
    any of a million others is about 1 in 10**13.
    """

    def __init__(self, goldens: Sequence[AnyGolden] = ()) -> None:
        self.ids, self.questions, self.contents = array("q"), array("q"), array("q")
        self.size = 0  # roughly the bytes of the goldens
        self.add(goldens)

    def __len__(self) -> int:
        return len(self.ids)

    def add(self, goldens: Sequence[AnyGolden]) -> None:
        ids = list(map(id_of, goldens))
        bare = (replace(g, id=None) if id else g for g, id in zip(goldens, ids, strict=True))
        lines = comparable_lines(list(bare))
        self.ids.extend([hash(id) if id else 0 for id in ids])
        self.questions.extend(map(_question_hash, goldens))
        self.contents.extend(map(hash, lines))
        self.size += sum(map(len, lines))

    def hashes_of(self, number: int) -> Hashes | None:
        """The hashes of a golden's id and contents, or None if `number` is NONE."""
        return None if number == NONE else (self.ids[number], self.contents[number])


def repeated(column: Iterable[int]) -> set[int]:
    return {key for key, after in pairwise(sorted(filter(None, column))) if key == after}


class Pairs:
    """Matches the goldens of two versions by the rule of identity.

    `in_new` has each old golden's index in the new version, or NONE, and `in_old` the reverse.
    `removed` and `added` list the unmatched ones. `among` limits the matching to some indices.
    """

    def __init__(
        self, old: Keys, new: Keys, among: tuple[Sequence[int], Sequence[int]] | None = None
    ) -> None:
        self.old, self.new = old, new
        self.in_old = array("q", [NONE]) * len(new)
        self.in_new = array("q", [NONE]) * len(old)
        self.removed, self.added = among or (range(len(old)), range(len(new)))
        if not among:  # pair the common start and end first, so that equal goldens stay in place
            start, end = common_ends(*(array("q", map(xor, k.ids, k.contents)) for k in (old, new)))
            ends = range(len(old) - end, len(old)), range(len(new) - end, len(new))
            self._pair(chain(enumerate(range(start)), zip(*ends, strict=True)))
        self.pair_unique(old.ids, new.ids)
        self.pair_unique(old.questions, new.questions)
        self._pair_equal()

    def pair_unique(self, old: Sequence[int], new: Sequence[int]) -> None:
        """Pair the unmatched goldens by a column of hashes, ignoring values that repeat."""
        if self.removed and self.added:
            shared = repeated(old) | repeated(new) | {0}
            waiting = {new[j]: j for j in self.added if new[j] not in shared}
            self._pair((i, waiting[old[i]]) for i in self.removed if old[i] in waiting)

    def _pair_equal(self) -> None:
        """Pair goldens with equal contents: first with equal ids, then where only one has an id."""
        for counts_old, counts_new in (True, True), (False, True), (True, False):
            waiting: dict[tuple[int, int], deque[int]] = defaultdict(deque)
            for i in self.removed if self.added else ():
                waiting[self.old.contents[i], self.old.ids[i] * counts_old].append(i)
            found = (
                (waiting.get((self.new.contents[j], self.new.ids[j] * counts_new)), j)
                for j in self.added
            )
            self._pair((alike.popleft(), j) for alike, j in found if alike)

    def _pair(self, pairs: Iterable[tuple[int, int]]) -> None:
        old, new = self.old.ids, self.new.ids
        for i, j in pairs:
            if old[i] == new[j] or not (old[i] and new[j]):
                self.in_new[i], self.in_old[j] = j, i
        self.removed = array("q", (i for i in self.removed if self.in_new[i] == NONE))
        self.added = array("q", (j for j in self.added if self.in_old[j] == NONE))

    def move(self, moves: Sequence[tuple[int, int]]) -> None:
        """For each (giver, taker) of old goldens, pass the giver's match to the unmatched taker."""
        for giver, taker in moves:
            self.in_new[taker], self.in_new[giver] = self.in_new[giver], NONE
            self.in_old[self.in_new[taker]] = taker
        unpaired = chain(self.removed, (giver for giver, _ in moves))
        self.removed = array("q", sorted(i for i in unpaired if self.in_new[i] == NONE))

    def is_changed(self, j: int) -> bool:
        """Whether new golden `j` differs from the old golden that it is paired with."""
        return self.old.hashes_of(self.in_old[j]) != self.new.hashes_of(j)

    def unmoved(self) -> bytearray:
        """A flag for each new golden, set for the largest set of goldens that kept their order."""
        paired = array("q", compress(range(len(self.new)), map(NONE.__ne__, self.in_old)))
        flags = bytearray(len(self.new))
        for index in longest_rising(array("q", filter(NONE.__ne__, self.in_old))):
            flags[paired[index]] = 1
        return flags


class IdMaker:
    """Makes ids from what goldens ask, so that two branches agree on them.

    Goldens that ask the same are told apart by their order. If such a golden is added later, its
    contents are hashed too, or it could get the id of a deleted one. An id is never used twice in a
    file, and two files share one only for a golden and its exact copy.
    """

    def __init__(self) -> None:
        self._owners: dict[int, int] = {}  # hash of an id -> hash of its golden's contents
        self._in_file: set[int] = set()
        self._asked: set[int] = set()  # question hashes of the file's goldens that already had ids
        self._next_try: dict[bytes, int] = {}  # so that many equal goldens take linear time

    def start_file(self, *parts: Keys) -> None:
        """Note the ids that a file has. Call this for every file before making any new id."""
        self._in_file, self._asked, self._next_try = set(), set(), {}
        for keys in parts:
            self._owners.update(zip(keys.ids, keys.contents, strict=True))
            self._in_file.update(keys.ids)
            self._asked.update(compress(keys.questions, keys.ids))

    def new_id(self, golden: AnyGolden, contents: int) -> str:
        seed = json_text.encode(asked(golden))
        if _question_hash(golden) in self._asked:
            seed += comparable_lines([golden])[0]
        attempt = self._next_try.get(seed, 0)
        while True:
            id = _PREFIX + sha256(b"%b%d" % (seed, attempt)).hexdigest()[:_DIGITS]
            if (
                hash(id) not in self._in_file
                and self._owners.setdefault(hash(id), contents) == contents
            ):
                self._in_file.add(hash(id))
                return id
            attempt = self._next_try[seed] = attempt + 1
